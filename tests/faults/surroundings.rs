//! The server is sound, and what is around it is not: connections, the disk, other processes.

use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc;
use std::{io, thread};

use fleetcoord::client::{Client, Options};
use fleetcoord::proto::WatchEventsRequest;
use fleetcoord::proto::fleet_service_client::FleetServiceClient;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tonic::transport::Endpoint;

use crate::history::{POLICY, Workload};
use crate::support::{Fleet, Process};
use crate::{fleet, seed, workload};

/// Passes connections on to the server, and hands over both ends of each to be cut.
fn relay(fleet: &Fleet) -> (Options, mpsc::Receiver<[UnixStream; 2]>) {
    let (path, socket) = (fleet.path("relay.sock"), fleet.home().socket());
    let (listener, (opened, connections)) = (UnixListener::bind(&path).unwrap(), mpsc::channel());
    thread::spawn(move || {
        for client in listener.incoming() {
            let ends = [client?, UnixStream::connect(&socket)?];
            for (from, to) in [(0, 1), (1, 0)] {
                let (mut from, mut to) = (ends[from].try_clone()?, ends[to].try_clone()?);
                thread::spawn(move || {
                    _ = io::copy(&mut from, &mut to);
                    _ = to.shutdown(Shutdown::Both);
                });
            }
            _ = opened.send(ends);
        }
        io::Result::Ok(())
    });
    let addr = Some(format!("unix:{}", path.display()));
    (Options { home: Some(fleet.path("home")), addr, ..Options::default() }, connections)
}

#[test]
fn dropped_connections_lose_nothing_and_grant_nothing_twice() {
    let fleet = fleet().started();
    let (options, connections) = relay(&fleet);
    let workload = Workload::start(seed(), || Client::new(options.clone()).unwrap());
    let mut rng = StdRng::seed_from_u64(seed());
    for _ in 0..200 {
        workload.await_answers(rng.random_range(1..12));
        let ends = connections.recv().unwrap();
        _ = ends[rng.random_range(0..2)].shutdown(Shutdown::Both);
    }
    println!("200 cuts, {}", workload.finish().assert_sound());
}

/// Lets `script` serve until the disk is full, makes room with `mend`, and serves again.
fn fill_the_disk(mut fleet: Fleet, script: &str, cause: &str, mend: &str) -> Fleet {
    let mut command = fleet.program("/bin/sh");
    command.args(["-c", &format!("{script} && exec fleetcoord serve")]);
    let server = Process::spawn(command);
    let workload = Workload::start(seed(), || fleet.client());
    workload.await_answers(50);
    server.wait().expect(1).says(cause);

    fleet.sh(mend).expect(0);
    fleet.start();
    workload.await_answers(300);
    println!("{}", workload.finish().assert_sound());
    fleet
}

#[test]
fn a_write_that_finds_no_room_ends_the_server_and_loses_nothing() {
    fill_the_disk(fleet(), "trap '' XFSZ && ulimit -f 1500", "too large", "true");
}

#[test]
#[ignore = "mounts a tmpfs, so it needs root: .ci/faults runs it"]
fn a_full_disk_ends_the_server_and_loses_nothing() {
    let mount = "mkdir home && mount -t tmpfs -o size=1m,mode=700 tmpfs home";
    let mut fleet = fill_the_disk(fleet(), mount, "No space", "mount -o remount,size=64m home");
    fleet.kill();
    fleet.sh("umount home").expect(0);
}

#[test]
fn a_second_server_on_the_same_home_or_store_is_refused_and_disturbs_nothing() {
    let fleet = fleet().started();
    let workload = workload(&fleet);
    fleet.cli("serve").expect(1).says("another server");
    fleet.sh("mkdir -m 700 other && ln -s ../home/store other/store").expect(0);
    fleet.cli("serve --home other").expect(1).says("another");
    fleet.cli("status").expect(0);
    workload.await_answers(300);
    workload.finish().assert_sound();
}

#[test]
fn a_stalled_watcher_holds_up_nobody_and_is_told_what_it_missed() {
    let fleet = fleet().with_config(&format!("sessions.keep_events = 100\n{POLICY}")).started();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let mut events = runtime.block_on(async {
        let socket = Endpoint::new(format!("unix:{}", fleet.home().socket().display())).unwrap();
        let channel = socket.initial_stream_window_size(1024).connect().await.unwrap();
        let request = WatchEventsRequest { after: Some(0), last: None, follow: true };
        FleetServiceClient::new(channel).watch_events(request).await.unwrap().into_inner()
    });
    let workload = workload(&fleet);
    workload.await_answers(2000);
    let grants = workload.finish().assert_sound().grants as u64;

    let (mut cursor, mut missed) = (0, 0);
    while cursor < grants {
        let batch = runtime.block_on(events.message()).unwrap().unwrap();
        missed += batch.missed;
        cursor += batch.missed;
        for event in batch.events {
            cursor += 1;
            assert_eq!(event.cursor, cursor);
        }
    }
    assert!(missed > 0, "the server kept all of its events for it");
}
