//! What a scrape says.

use std::collections::BTreeMap;

use fleetcoord::client::new_session_id;
use fleetcoord::proto::{ClaimRequest, SelectRequest};

use crate::github::MockGitHub;
use crate::support::{Fleet, until};
use crate::{Site, serve};

fn scrape(site: Site) -> BTreeMap<String, f64> {
    let text = site.page("/metrics").body;
    let samples = text.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let (series, value) = line.strip_prefix("fleetcoord_").unwrap().rsplit_once(' ').unwrap();
        (series.into(), value.parse().unwrap())
    });
    samples.collect()
}

#[track_caller]
fn expect(site: Site, expected: &[(&str, f64)]) {
    for (series, value) in expected {
        until(&format!("{series} is {value}"), || scrape(site).get(*series) == Some(value));
    }
}

#[tokio::test]
async fn calls_are_counted_and_timed_alone_and_on_a_stream() {
    let (fleet, site) = serve(Fleet::new().with_tasks(2));
    fleet.json("select");
    fleet.json("claim a:b");
    fleet.cli("select --arm no:such").expect(1);
    let (stream, _) = fleet.client().attach().await.unwrap();
    stream.select(SelectRequest { session: new_session_id(), ..Default::default() }).await.unwrap();
    let (session, keys) = (new_session_id(), vec!["c:d".into()]);
    stream.claim(ClaimRequest { session, keys, ..Default::default() }).await.unwrap();

    expect(
        site,
        &[
            (r#"requests_total{method="Select",code="Ok"}"#, 2.0),
            (r#"requests_total{method="Claim",code="Ok"}"#, 2.0),
            (r#"request_duration_seconds_count{method="Select"}"#, 3.0),
            (r#"events_total{kind="selected"}"#, 2.0),
            ("sessions_running", 2.0),
            ("sessions_live", 4.0),
            (r#"supply{tier="2",lane="",state="claimed"}"#, 2.0),
            ("leading", 1.0),
        ],
    );
    let scraped = scrape(site);
    assert!(scraped["commit_duration_seconds_count"] >= 4.0);
    assert!(scraped["commit_duration_seconds_sum"] > 0.0);
}

#[test]
fn nothing_that_a_caller_makes_up_becomes_a_label() {
    let fleet = Fleet::new().with_config("[arms.\"a:b\"]");
    let (fleet, site) = serve(fleet.with_task("zz-task", "state: todo\ncategory: zz-category"));
    let grant = fleet.json("select --agent zz-agent");
    fleet.json(&format!("report {} --outcome productive --reward 0.25", grant["session"]));
    fleet.json("claim zz:key");
    expect(
        site,
        &[("heartbeat_mean", 0.25), ("claims", 1.0), (r#"arm_available{arm="a:b"}"#, 1.0)],
    );
    assert!(!site.page("/metrics").body.contains("zz"));
}

#[test]
fn a_question_that_github_cannot_answer_is_an_error_and_an_unknown_gate() {
    let github = MockGitHub::start();
    github.open_pull("o/r", 1, "someone");
    let fleet = Fleet::new()
        .with_config(&format!("lanes = {{}}\n[github]\napi_url = \"{}\"", github.url()))
        .with_task("known", "state: waiting\nwaiting_for: PR o/r#1 merged")
        .with_task("unknown", "state: waiting\nwaiting_for: PR o/r#2 merged");
    let (_fleet, site) = serve(fleet);
    until("both are counted", || {
        let scraped = scrape(site);
        scraped["github_errors_total"] >= 1.0 && scraped["github_answers_total"] >= 1.0
    });
    expect(site, &[(r#"gates{state="unknown"}"#, 1.0), (r#"gates{state="machine"}"#, 1.0)]);
}
