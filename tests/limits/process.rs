//! The limits of the real process, and what reaches its log.

use std::io::Read;
use std::os::unix::net::UnixStream;

use fleetcoord::client::Error;
use fleetcoord::proto::*;
use fleetcoord::server::core::limits;
use tokio::runtime::Runtime;

use crate::support::{Fleet, Process, Signal, until};

fn serve_after(fleet: &Fleet, script: &str) -> Process {
    let mut command = fleet.program("/bin/sh");
    command.args(["-c", &format!("{script} && exec fleetcoord serve")]);
    let server = Process::spawn(command);
    until("it serves", || fleet.cli("status").code == 0);
    server
}

/// Opens idle connections. Returns those that the server greets, and does not close.
fn crowd(fleet: &Fleet, count: usize) -> Vec<UnixStream> {
    let connections = (0..count).map(|_| UnixStream::connect(fleet.home().socket()).unwrap());
    connections.filter(|mut stream| stream.read(&mut [0]).is_ok_and(|read| read > 0)).collect()
}

#[test]
fn the_server_raises_its_own_limit_on_open_files() {
    let fleet = Fleet::new();
    let _server = serve_after(&fleet, "ulimit -Sn 100");
    assert_eq!(crowd(&fleet, 150).len(), 150);
}

#[test]
fn connections_past_the_limit_are_closed_and_leave_the_server_files_to_work_with() {
    let fleet = Fleet::new();
    let server = serve_after(&fleet, "ulimit -n 128");
    let (runtime, client) = (Runtime::new().unwrap(), fleet.client());
    runtime.block_on(client.get_status(Default::default())).unwrap();

    let crowd = crowd(&fleet, 150);
    assert!(crowd.len() < 128 - limits::SPARE_FILES as usize);
    assert!(server.stderr().contains("turning connections away"));
    fleet.write_task("new", "state: todo");
    until("the new task is granted", || {
        runtime.block_on(client.select(Default::default())).unwrap().work.is_some()
    });
    drop(crowd);
    fleet.cli("status").expect(0);
}

#[tokio::test]
async fn a_request_that_is_too_large_is_refused() {
    let fleet = Fleet::new().started();
    let request = CheckRequest { key: "k".repeat(limits::REQUEST_BYTES), token: 1 };
    let refusal = fleet.client().check(request).await.unwrap_err();
    assert!(matches!(&refusal, Error::Limit(text) if text.contains("4194304")), "{refusal:?}");
    fleet.cli("claim k").expect(0);
}

#[tokio::test]
async fn watchers_past_the_limit_are_refused_until_one_leaves() {
    let fleet = Fleet::new().started();
    let request = WatchEventsRequest { follow: true, ..Default::default() };
    let (clients, mut watchers) = ([(); 4].map(|()| fleet.client()), Vec::new());
    let watch =
        |n: usize| clients[n % 4].call(|mut it| async move { it.watch_events(request).await });
    for n in 0..limits::WATCHERS {
        watchers.push(watch(n).await.unwrap());
    }
    assert!(matches!(watch(0).await, Err(Error::Limit(_))));
    fleet.cli("claim k").expect(0);
    watchers.pop();
    let admitted = async { while watch(0).await.is_err() {} };
    tokio::time::timeout(std::time::Duration::from_secs(60), admitted).await.unwrap();
}

#[test]
fn control_characters_never_reach_the_log_raw() {
    let mut fleet = Fleet::new().with_variable("FLEETCOORD_LOG", "fleetcoord=debug").started();
    fleet.cli("claim 'key\x1b[2J'").says("control characters");
    fleet.cli("claim 'key\u{202e}reversed'").expect(0);
    fleet.write_task("file\x1b[2J\rname", "state: todo");
    fleet.write_task("odd", "state: todo\npriority: \"\\e[2J\\u009b\"");
    fleet.write_config("\"setting\\r\\e[2J\\nforged\" = 1");
    fleet.server().signal(Signal::HUP);
    let logged = ["reversed", "name.md", "task odd", "forged"];
    until("all is logged", || logged.iter().all(|text| fleet.server().stderr().contains(text)));

    let log = fleet.stop_with(Signal::TERM).stderr;
    assert!(!log.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'), "{log:?}");
    assert!(log.lines().all(|line| line.starts_with("20")), "a line has no time: {log}");
}
