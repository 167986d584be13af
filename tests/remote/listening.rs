//! What the server needs before it listens, and what it does with connections that show no token.

use std::io::Read;
use std::net::TcpStream;
use std::time::Duration;

use fleetcoord::proto::GetStatusRequest;
use fleetcoord::proto::fleet_service_client::FleetServiceClient;
use fleetcoord::server::config::Config;
use fleetcoord::server::core::limits;

use crate::Away;
use crate::remote::{self, TLS, TOKENS};
use crate::support::{Fleet, Output, Signal};

#[track_caller]
fn refusal(fleet: &Fleet, address: &str) -> Output {
    let output = fleet.cli(&format!("serve --listen {address}")).expect(1);
    assert!(!output.stderr.contains("secret-") && !output.stderr.contains("listening on"));
    output
}

#[test]
fn it_refuses_to_listen_without_a_token() {
    refusal(&remote::fleet("").with_config(TLS), "127.0.0.1:0").says("TCP needs a token");
}

#[test]
fn it_refuses_to_listen_beyond_loopback_without_tls() {
    let fleet = remote::fleet("").with_config(TOKENS);
    for address in ["0.0.0.0:0", "[::]:0"] {
        refusal(&fleet, address).says("beyond loopback, TCP needs TLS");
    }
}

#[test]
fn it_refuses_a_token_that_is_short_malformed_shared_or_missing() {
    let fleet = remote::fleet("");
    let long = remote::token("long");
    for text in ["", "\n", "secret-short", &format!("{long}\n{long}"), &long.repeat(30)] {
        fleet.write("bob.token", text);
        refusal(&fleet, "127.0.0.1:0").says("bob.token").says("one word of 32 to 1024");
    }
    fleet.write("bob.token", &remote::token("admin"));
    refusal(&fleet, "127.0.0.1:0").says("hold the same token");
    std::fs::remove_file(fleet.path("bob.token")).unwrap();
    refusal(&fleet, "127.0.0.1:0").says("bob.token");
}

#[test]
fn it_names_what_is_wrong_with_its_settings() {
    let fleet = remote::fleet("");
    refusal(&fleet, "7443").says("write HOST:PORT");

    let key = std::fs::read_to_string(fleet.path("server.key")).unwrap();
    remote::issue_certificate(&fleet);
    fleet.write("server.key", &key);
    refusal(&fleet, "127.0.0.1:0").says("server.crt with the key in");
    fleet.write("server.key", "secret-but-not-pem");
    refusal(&fleet, "127.0.0.1:0").says("no unencrypted PEM private key");
    fleet.write("server.crt", "");
    refusal(&fleet, "127.0.0.1:0").says("no PEM certificate");

    for (config, cause) in [
        ("listen.cert_file = 'server.crt'", "go together"),
        ("listen.tokens = [{ file = 'a', role = 'agent' }]", "needs `agent = "),
        ("listen.tokens = [{ file = 'a', role = 'admin', agent = 'bob' }]", "cannot be tied"),
        ("listen.tokens = [{ file = 'a', role = 'root' }]", "`read`, `agent`, `admin`"),
    ] {
        fleet.write_config(config);
        refusal(&fleet, "127.0.0.1:0").says(cause);
    }
}

#[test]
fn loopback_needs_a_token_but_no_tls_and_the_socket_needs_neither() {
    let fleet = remote::fleet("").with_config(TOKENS).started();
    assert!(fleet.address().starts_with("http://127.0.0.1:"));
    fleet.cli_as("read", "status").expect(0);
    fleet.cli(&format!("--addr {} status", fleet.address())).expect(1).says("needs a bearer token");
    fleet.cli("pause").expect(0);
}

#[test]
fn files_are_found_beside_the_policy_however_an_editor_saved_them() {
    let fleet = remote::fleet("").with_serve_flags("--listen 127.0.0.1:0 --config etc/fleet.toml");
    fleet.write("etc/fleet.toml", "listen.tokens = [{ file = 'saved', role = 'read' }]");
    fleet.write("etc/saved", &format!("\u{feff}{} \r\n", remote::token("read")));
    fleet.started().cli_as("read", "status").expect(0);
}

#[test]
fn a_client_does_not_trust_another_authoritys_certificate() {
    let fleet = remote::fleet("").started();
    remote::issue_certificate(&fleet);
    fleet.cli_as("admin", "status").expect(69).says("certificate");
}

#[test]
fn no_token_reaches_the_log_or_the_policy() {
    let mut fleet = remote::fleet("").with_variable("FLEETCOORD_LOG", "trace").started();
    let policy = || Config { file: Some(fleet.path("fleet.toml")), tasks: None }.load().unwrap();
    let before = policy();
    fleet.cli_as("bob", "claim a").expect(0);
    fleet.write("bob.token", &remote::token("next"));
    fleet.cli_as("bob", "status").expect(1);
    fleet.cli_as("admin", "reload").expect(0);

    assert_eq!(policy(), before);
    assert!(!format!("{before:?}").contains("secret-"));
    let log = fleet.stop_with(Signal::TERM).expect(0).says("TRACE").stderr;
    assert!(!log.contains("secret-"));
}

/// Blocks until the server closes the connection.
fn await_close(mut connection: &TcpStream) {
    connection.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    connection.read_to_end(&mut Vec::new()).expect("the server closes it");
}

#[tokio::test(flavor = "multi_thread")]
async fn connections_that_show_no_token_are_closed_and_keep_nobody_out() {
    let fleet = remote::fleet("").started();
    let address = fleet.address();
    let (stream, _) = fleet.client_as("bob").attach().await.unwrap();

    let connect = |_| TcpStream::connect(address.trim_start_matches("https://")).unwrap();
    let idle: Vec<_> = (0..limits::HANDSHAKES + 50).map(connect).collect();
    let mut newcomer = FleetServiceClient::new(remote::channel(&fleet, &address).await);
    newcomer.get_status(remote::signed("read", GetStatusRequest {})).await.unwrap();

    // The oldest had to make room for the newcomer, and the rest run out of time.
    for mut oldest in &idle[..50] {
        oldest.set_nonblocking(true).unwrap();
        assert_eq!(oldest.read(&mut [0]).unwrap(), 0);
    }
    idle[50..].iter().for_each(await_close);
    stream.renew(fleetcoord::proto::RenewRequest { session: "none".into() }).await.unwrap();
}
