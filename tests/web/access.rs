//! Who gets an answer.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use fleetcoord::server::{web, writer};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::support::Fleet;
use crate::{PAGES, Site, serve, serve_with};

const TOKEN: &str = "0123456789abcdef:0123456789abcdef";
const HOST: &str = "Host: localhost";

#[test]
fn there_is_no_dashboard_unless_it_is_asked_for() {
    let fleet = Fleet::new().started();
    assert!(!fleet.server().stderr().contains(web::ANNOUNCEMENT));
    fleet.cli("serve --web-host fleet.test").expect(2).says("--web <ADDR>");
}

#[test]
fn a_bare_port_is_on_loopback() {
    let (_fleet, site) = serve_with(Fleet::new(), "--web 0");
    assert!(site.0.ip().is_loopback());
}

#[test]
fn a_bad_address_name_or_token_stops_the_server_with_the_cause() {
    let (_other, taken) = serve(Fleet::new());
    let fleet = Fleet::new();
    fleet.write("short", "hunter2\n");
    for (flags, cause) in [
        ("0.0.0.0:0", "needs --web-token-file"),
        ("127.0.0.1:http", "is no address such as"),
        (&*taken.0.to_string(), "cannot listen on"),
        ("0 --web-host https://fleet.test/", "is no name such as"),
        ("0 --web-token-file missing", "cannot use the token in missing"),
        ("0 --web-token-file short", "must be one word"),
    ] {
        let output = fleet.cli(&format!("serve --web {flags}")).expect(1).says(cause);
        assert!(!output.stderr.contains("hunter2"));
    }
}

#[test]
fn only_hosts_that_it_was_told_of_are_answered() {
    let (_fleet, site) = serve_with(Fleet::new(), "--web 127.0.0.1:0 --web-host Fleet.test");
    let status = |path, host| site.send(&format!("GET {path}"), &[&format!("Host: {host}")]).status;
    for host in
        ["localhost", "LOCALHOST:9", "127.0.0.1", "[::1]:80", "fleet.test.", "fleet.test:443"]
    {
        assert_eq!(status("/style.css", host), 200, "{host}");
    }
    for host in ["other.test", "localhost.other.test", "a.fleet.test", "localhost@other.test", ""] {
        for path in ["/", "/metrics", "/style.css", "/nothing"] {
            assert_eq!(status(path, host), 403, "{host}{path}");
        }
    }
    assert_eq!(site.send("GET /", &[]).status, 403);
}

#[test]
fn the_token_is_a_bearer_token_or_a_password_and_is_never_logged() {
    let fleet = Fleet::new().with_variable("FLEETCOORD_LOG", "fleetcoord=trace");
    fleet.write("token", &format!("\u{feff}{TOKEN}\r\n"));
    let (fleet, site) = serve_with(fleet, "--web 127.0.0.1:0 --web-token-file token");
    let basic = |pair: String| format!("Basic {}", BASE64_STANDARD.encode(pair));
    let with = |credentials: &str| {
        site.send("GET /metrics", &[HOST, &format!("Authorization: {credentials}")]).status
    };

    for path in PAGES.into_iter().chain(["/metrics", "/why?subject=a:b", "/nothing"]) {
        let reply = site.get(path);
        assert_eq!(reply.status, 401, "{path}");
        assert_eq!(reply.header("www-authenticate"), Some(r#"Basic realm="fleetcoord""#));
    }
    for right in
        [format!("Bearer {TOKEN}"), format!("bearer {TOKEN}"), basic(format!("me:{TOKEN}"))]
    {
        assert_eq!(with(&right), 200, "{right}");
    }
    let (short, long) = (format!("Bearer {}", &TOKEN[1..]), format!("Bearer {TOKEN}0"));
    for wrong in [&*short, &long, "Bearer ", TOKEN, "Basic !", &basic("me:".into())] {
        assert_eq!(with(wrong), 401, "{wrong}");
    }
    assert!(!fleet.server().stderr().contains(TOKEN));
}

#[test]
fn every_reply_forbids_inline_and_outside_content() {
    let (_fleet, site) = serve(Fleet::new());
    let refused = site.send("GET /", &["Host: other.test"]);
    for reply in ["/", "/live.js", "/nothing"].map(|path| site.get(path)).iter().chain([&refused]) {
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
    }
}

#[test]
fn nothing_can_be_posted() {
    let (_fleet, site) = serve(Fleet::new());
    for path in PAGES {
        assert_eq!(site.send(&format!("POST {path}"), &[HOST]).status, 405);
    }
}

/// A dashboard whose writer is left to the test.
fn without_a_fleet() -> (Site, writer::Inbox) {
    let (writer, inbox) = writer::channel();
    let options = web::Options { address: "0".into(), hosts: Vec::new(), token_file: None };
    (Site(web::start(&options, writer, CancellationToken::new()).unwrap()), inbox)
}

#[tokio::test]
async fn a_standby_says_so_on_every_page_and_in_its_metrics() {
    let (site, mut inbox) = without_a_fleet();
    tokio::spawn(async move { inbox.stand_by_until(std::future::pending::<()>()).await });
    let looking = spawn_blocking(move || {
        for path in PAGES {
            let reply = site.get(path);
            assert_eq!(reply.status, 503);
            reply.shows(&["Standing by"]);
        }
        let metrics = site.page("/metrics").body;
        assert!(
            metrics.contains("\nfleetcoord_leading 0") && !metrics.contains("sessions_running")
        );
    });
    looking.await.unwrap();
}

#[tokio::test]
async fn a_server_that_is_still_loading_does_not_leave_the_page_hanging() {
    let (site, _unread) = without_a_fleet();
    let looking = spawn_blocking(move || site.get("/"));
    let reply = tokio::time::timeout(Duration::from_secs(60), looking).await.unwrap().unwrap();
    assert_eq!(reply.status, 503);
    reply.shows(&["still loading"]);
}
