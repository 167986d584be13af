//! `serve --store`: what a standby, a leader and a deposed leader each do.

use std::fs;
use std::time::Duration;

use fleetcoord::proto::fleet_service_client::FleetServiceClient;
use fleetcoord::proto::*;
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::github::MockGitHub;
use crate::remote::{self, signed};
use crate::servers::Servers;
use crate::support::{Fleet, Signal, is_alive, until};

fn host() -> Fleet {
    remote::fleet("lanes = {}").with_task("fix-ci", "state: todo")
}

fn pair() -> Servers {
    Servers::start([host(), host()])
}

/// Freezes the first server, and returns once the second has taken over.
fn freeze_leader(servers: &Servers) {
    servers.hosts[0].server().signal(Signal::STOP);
    until("the standby takes over", || servers.health(1) == Some(ServingStatus::Serving));
}

fn thaw(servers: &Servers) {
    servers.hosts[0].server().signal(Signal::CONT);
    assert_eq!(servers.leader(), 1);
}

fn claim(session: &str) -> ClaimRequest {
    ClaimRequest { session: session.into(), keys: vec!["key".into()], ..Default::default() }
}

#[test]
fn a_standby_answers_unavailable_and_clients_find_the_leader() {
    let servers = pair();
    assert_eq!(servers.health(1), Some(ServingStatus::NotServing));
    servers.runtime.block_on(async {
        let mut standby = FleetServiceClient::new(servers.channel(1).await);
        let refusals = [
            standby.claim(signed("bob", claim("a"))).await.err(),
            standby.get_status(signed("bob", GetStatusRequest {})).await.err(),
            standby.attach(signed("bob", tokio_stream::pending())).await.err(),
            standby.check_gates(signed("admin", CheckGatesRequest::default())).await.err(),
        ];
        assert_eq!(refusals.map(|status| status.unwrap().code()), [Code::Unavailable; 4]);
    });

    let standby_first = format!("{},{}", servers.addresses[1], servers.addresses[0]);
    servers.hosts[0].cli(&format!("{} claim a", remote::flags(&standby_first, "bob"))).expect(0);
    servers.cli("bob", "claim a").expect(75);
}

#[test]
fn a_client_finds_the_new_leader_past_a_frozen_one_and_its_retry_is_the_same_grant() {
    let servers = pair();
    let before = servers.cli("bob", "select --json --session mine").expect(0).json();
    servers.hosts[0].server().signal(Signal::STOP);
    let after = servers.cli("bob", "select --json --session mine").expect(0).json();
    assert_eq!((&after["token"], &after["work"]), (&before["token"], &before["work"]));
}

#[test]
fn a_deposed_leader_answers_nothing_from_memory_and_ends_its_streams() {
    let mut servers = pair();
    let (channel, run) = (servers.runtime.block_on(servers.channel(0)), &servers.runtime);
    let stub = || FleetServiceClient::new(channel.clone());
    let grant = run.block_on(stub().claim(signed("bob", claim("first")))).unwrap().into_inner();

    let follow = WatchEventsRequest { follow: true, ..Default::default() };
    let mut events = run.block_on(stub().watch_events(signed("bob", follow))).unwrap().into_inner();
    run.block_on(events.message()).unwrap();
    let attach = signed("bob", tokio_stream::pending());
    let mut attached = run.block_on(stub().attach(attach)).unwrap().into_inner();
    let wait = Some(Duration::from_secs(600).into());
    let (mut waiter, request) = (stub(), signed("bob", ClaimRequest { wait, ..claim("waiter") }));
    let waiting = run.spawn(async move { waiter.claim(request).await.map(drop) });
    until("the claim waits", || servers.hosts[0].json("status")["waiters"] == 1);

    freeze_leader(&servers);
    servers.cli("bob", "release first").expect(0);
    servers.cli("bob", "claim key --session second").expect(0);
    // These wait in the frozen server's socket. Its memory would say yes to both.
    let (mut renewer, mut checker) = (stub(), stub());
    let renew = signed("bob", RenewRequest { session: "first".into() });
    let check = signed("bob", CheckRequest { key: "key".into(), token: grant.token() });
    let renewing = run.spawn(async move { renewer.renew(renew).await.map(drop) });
    let checking = run.spawn(async move { checker.check(check).await.map(drop) });
    servers.cli("bob", "check key --token 0").expect(77);
    thaw(&servers);

    for call in [renewing, checking, waiting] {
        assert_eq!(run.block_on(call).unwrap().unwrap_err().code(), Code::Unavailable);
    }
    assert_eq!(run.block_on(events.message()).unwrap_err().code(), Code::Unavailable);
    assert_eq!(run.block_on(attached.message()).unwrap(), None);

    // When it leads again, it is with what the other one wrote.
    servers.hosts[1].kill();
    servers.cli("bob", "renew first").expect(77);
    servers.cli("bob", "renew second").expect(0);
}

#[test]
fn only_the_leader_polls_github_and_writes_back() {
    let mocks = [MockGitHub::start(), MockGitHub::start()];
    let servers = Servers::start(mocks.iter().map(|mock| {
        mock.add_repo("a/b");
        mock.open_pull("a/b", 1, "someone");
        let github = format!("github = {{ api_url = '{}', poll = '100ms' }}", mock.url());
        remote::fleet(&format!("write_back = true\nlanes = {{}}\n{github}"))
            .with_task("gated", "state: waiting\nwaiting_for: a/b#1 merged")
            .with_task("one", "state: todo")
            .with_task("two", "state: todo")
    }));
    let is_written = |host: usize, task: &str| {
        let file = servers.hosts[host].path(&format!("tasks/{task}.md"));
        fs::read_to_string(file).unwrap().contains("state: done")
    };
    let assert_only = |leader: usize, task: &str| {
        let finish = "fleetcoord report --outcome productive --done";
        servers.cli("bob", &format!("run --task {task} -- {finish}")).expect(0);
        until("the leader writes back", || is_written(leader, task));
        let mut polls = 0;
        until("the leader polls for a while", || {
            polls += mocks[leader].take_requests().len();
            polls > 20
        });
        assert!(mocks[1 - leader].take_requests().is_empty());
        assert!(!is_written(1 - leader, task));
    };

    assert_only(0, "one");
    freeze_leader(&servers);
    thaw(&servers);
    // A request that it began just before it learned of its fall may still arrive.
    servers.cli("admin", "gate check").expect(0);
    mocks.iter().for_each(|mock| drop(mock.take_requests()));
    assert_only(1, "two");
}

#[test]
fn a_standby_rotates_its_tokens_and_takes_over_with_its_files_as_they_then_are() {
    let mut servers = pair();
    let standby = &servers.hosts[1];
    let code_for = |name| {
        servers.runtime.block_on(async {
            let mut stub = FleetServiceClient::new(servers.channel(1).await);
            stub.get_status(signed(name, GetStatusRequest {})).await.unwrap_err().code()
        })
    };
    standby.write("bob.token", &remote::token("second"));
    standby.cli("reload").expect(0).prints("standing by");
    assert_eq!([code_for("bob"), code_for("second")], [Code::Unauthenticated, Code::Unavailable]);
    standby.write("bob.token", &remote::token("third"));
    standby.server().signal(Signal::HUP);
    until("SIGHUP is heard", || code_for("second") == Code::Unauthenticated);

    standby.write("bob.token", &remote::token("bob"));
    standby.write_task("urgent", "state: active");
    standby.write_config(&format!("arms.'new:arm' = {{}}\n{}{}", remote::TLS, remote::TOKENS));
    servers.hosts[0].stop_with(Signal::TERM).expect(0);
    until("it takes over", || servers.health(1) == Some(ServingStatus::Serving));
    servers.cli("bob", "select --json").expect(0).prints("task:urgent").prints("new:arm");
}

#[test]
fn a_database_belongs_to_task_directories_of_one_name_wherever_they_are() {
    let mut servers = pair();
    servers.hosts[0].kill();
    servers.cli("bob", "select").expect(0);
    servers.hosts[1].stop_with(Signal::TERM).expect(0);

    servers.hosts[1].write("chores/sweep.md", "---\nstate: todo\n---\n");
    servers.hosts[1].cli("serve --tasks chores").expect(1).says("another database");
}

#[test]
fn a_child_on_the_socket_of_a_deposed_leader_is_gone_before_its_work_is_granted_again() {
    let servers = pair();
    let run = servers.hosts[0].spawn("run --ttl 12s -- sh -c 'echo $$; exec sleep 600'");
    let child = run.first_line();
    freeze_leader(&servers);
    thaw(&servers);
    servers.cli("bob", "claim task:fix-ci --wait 50s").expect(0);
    assert!(!is_alive(&child));
}
