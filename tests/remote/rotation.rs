//! Changing tokens and certificates under a running server.

use std::time::Duration;

use fleetcoord::client::Error;
use fleetcoord::proto::fleet_service_client::FleetServiceClient;
use fleetcoord::proto::{ClaimRequest, GetStatusRequest, RenewRequest, WatchEventsRequest};
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::Away;
use crate::remote::{self, TLS, TOKENS, signed};
use crate::support::{Fleet, Signal, until};

/// Gives `name` a new token, and keeps the old one as `old`.
fn rotate(fleet: &Fleet, name: &str) {
    std::fs::copy(fleet.path(&format!("{name}.token")), fleet.path("old.token")).unwrap();
    fleet.write(&format!("{name}.token"), &remote::token(&format!("next-{name}")));
}

#[test]
fn reload_and_sighup_rotate_a_token() {
    let fleet = remote::fleet("").started();
    rotate(&fleet, "admin");
    fleet.cli_as("old", "reload --check").expect(0);
    fleet.cli_as("admin", "status").expect(1).says("does not know that token");
    // The answer arrives, though the call revokes the token that it was made with.
    fleet.cli_as("old", "reload").expect(0);
    fleet.cli_as("old", "status").expect(1).says("does not know that token");
    fleet.cli_as("admin", "status").expect(0);

    rotate(&fleet, "bob");
    fleet.server().signal(Signal::HUP);
    until("the new token works", || fleet.cli_as("bob", "status").code == 0);
    fleet.cli_as("old", "status").expect(1);
}

#[test]
fn a_reload_that_is_refused_changes_neither_tokens_nor_policy() {
    let fleet = remote::fleet("").started();
    let policy = fleet.json("status")["policy"].clone();
    rotate(&fleet, "bob");
    fleet.write("other/a.md", "");
    for (config, cause) in [
        (format!("tasks = 'tasks'\nmax_running = 1\n{TLS}"), "needs a token"),
        (format!("tasks = 'other'\n{TLS}{TOKENS}"), "`tasks` cannot change"),
    ] {
        fleet.write("fleet.toml", &config);
        fleet.cli("reload --check").says(cause);
        fleet.cli("reload").says(cause);
    }
    assert_eq!(fleet.cli_as("old", "status --json").expect(0).json()["policy"], policy);
}

#[test]
fn reload_takes_a_new_certificate() {
    let fleet = remote::fleet("").started();
    remote::issue_certificate(&fleet);
    fleet.cli_as("read", "status").expect(69);
    fleet.cli("reload").expect(0);
    fleet.cli_as("read", "status").expect(0);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_open_calls_of_a_revoked_token_end_and_no_others_do() {
    let fleet = remote::fleet("").started();
    fleet.cli("claim busy --session holder").expect(0);
    let channel = remote::channel(&fleet, &fleet.address()).await;
    let mut stub = FleetServiceClient::new(channel.clone());

    let (his, mut losses) = fleet.client_as("bob").attach().await.unwrap();
    let (hers, _) = fleet.client_as("alice").attach().await.unwrap();
    let follow = WatchEventsRequest { follow: true, ..Default::default() };
    let mut events = stub.watch_events(signed("bob", follow)).await.unwrap().into_inner();
    let watch = signed("bob", HealthCheckRequest::default());
    let mut health = HealthClient::new(channel).watch(watch).await.unwrap().into_inner();
    let (keys, wait) = (vec!["busy".into()], Some(Duration::from_secs(600).into()));
    let claim = ClaimRequest { session: "waiter".into(), keys, wait, ..Default::default() };
    let waiting = tokio::spawn(async move { stub.claim(signed("bob", claim)).await });
    until("the claim waits", || fleet.json("status")["waiters"] == 1);

    rotate(&fleet, "bob");
    fleet.cli("reload").expect(0);

    assert_eq!(waiting.await.unwrap().unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(end_of(&mut events).await, Code::Unauthenticated);
    assert_eq!(end_of(&mut health).await, Code::Unauthenticated);
    assert!(losses.recv().await.is_none());
    let renew = || RenewRequest { session: "none".into() };
    assert!(matches!(his.renew(renew()).await, Err(Error::Denied(_))));
    hers.renew(renew()).await.unwrap();
    until("the claim is withdrawn", || fleet.json("status")["waiters"] == 0);
}

async fn end_of<T>(stream: &mut tonic::Streaming<T>) -> Code {
    loop {
        match stream.message().await {
            Ok(Some(_)) => {}
            Ok(None) => return Code::Ok,
            Err(status) => return status.code(),
        }
    }
}

#[tokio::test]
async fn a_token_whose_role_changes_loses_its_streams() {
    let fleet = remote::fleet("").started();
    let (_stream, mut losses) = fleet.client_as("admin").attach().await.unwrap();
    fleet.write_config(&format!("{TLS}{}", TOKENS.replace("role = 'admin'", "role = 'read'")));
    fleet.cli("reload").expect(0);
    assert!(losses.recv().await.is_none());
    fleet.cli_as("admin", "pause").expect(1).says("has the read role");
}

#[tokio::test]
async fn a_connected_client_takes_up_its_new_token() {
    let fleet = remote::fleet("").started();
    let client = fleet.client_as("bob");
    client.get_status(GetStatusRequest {}).await.unwrap();
    rotate(&fleet, "bob");
    fleet.cli("reload").expect(0);
    client.get_status(GetStatusRequest {}).await.unwrap();
}
