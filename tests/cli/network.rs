//! The client over TCP, through a relay to the server's socket that can be made to go silent.

use std::convert::Infallible;
use std::net::TcpListener;

use tokio::io::copy_bidirectional;
use tokio::net::UnixStream;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::http::Request;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use crate::stopping::FAMILY;
use crate::support::{Fleet, is_alive};
use crate::{HOLD, let_go, newest_session, small_fleet};

struct Network {
    runtime: Runtime,
    cut: watch::Sender<bool>,
}

impl Network {
    fn new() -> Self {
        Self { runtime: Runtime::new().unwrap(), cut: watch::Sender::new(false) }
    }

    fn listen(&self) -> (tokio::net::TcpListener, String) {
        let listener = self.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        (listener, address)
    }

    /// Once cut, it keeps connections open and carries nothing, as a partition does.
    fn relay_to(&self, fleet: &Fleet) -> String {
        let (listener, address) = self.listen();
        let (socket, cut) = (fleet.home().socket(), self.cut.subscribe());
        self.runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let Ok(mut server) = UnixStream::connect(&socket).await else { continue };
                let mut cut = cut.clone();
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        true = async { cut.wait_for(|cut| *cut).await.is_ok() } => {
                            std::future::pending().await
                        }
                        _ = copy_bidirectional(&mut client, &mut server) => {}
                    }
                });
            }
        });
        address
    }

    /// A server that fails every call with the status that `answer` makes of its bearer token.
    fn failing(&self, answer: fn(&str) -> Status) -> String {
        let (listener, address) = self.listen();
        let service = tower::service_fn(move |request: Request<Body>| async move {
            let header =
                request.headers().get("authorization").map(|value| value.to_str().unwrap());
            Ok::<_, Infallible>(answer(header.unwrap_or_default()).into_http::<Body>())
        });
        let incoming = TcpIncoming::from(listener);
        self.runtime.spawn(Server::builder().serve_with_incoming(service, incoming));
        address
    }
}

#[test]
fn the_leader_is_found_behind_a_frozen_a_missing_and_a_standby_server() {
    let (fleet, network) = (Fleet::new().started(), Network::new());
    let frozen = TcpListener::bind("127.0.0.1:0").unwrap();
    let frozen = format!("http://{}", frozen.local_addr().unwrap());
    let standby = network.failing(|_| Status::unavailable("a standby"));
    let leader = network.relay_to(&fleet);
    fleet.json(&format!("claim k --addr {frozen},unix:missing.sock,{standby},{leader}"));
    assert_eq!(fleet.list("claims").len(), 1);
}

#[test]
fn the_token_file_is_sent_as_a_bearer_token() {
    let (fleet, network) = (Fleet::new(), Network::new());
    let server = network.failing(|header| Status::unauthenticated(format!("got [{header}]")));
    fleet.write("token", "secret\r\n");
    let line = format!("status --addr {server} --token-file token");
    fleet.cli(&line).expect(1).says("got [Bearer secret]").says("--token-file");
}

#[test]
fn in_a_partition_the_child_is_gone_before_its_work_is_granted_again() {
    let (fleet, network) = (small_fleet(), Network::new());
    let relay = network.relay_to(&fleet);
    let script = format!("trap \"\" TERM; {FAMILY}");
    let run =
        fleet.spawn(&format!("run --addr {relay} --home remote --ttl 9s -- sh -c '{script}'"));
    let pids = run.first_line();
    network.cut.send_replace(true);
    fleet.json("claim task:t000 --wait 1m");
    assert!(!pids.split(' ').any(is_alive));
    run.wait().expect(77).says("could not be reached");
}

#[test]
fn a_restart_behind_tcp_does_not_stop_the_child() {
    let (mut fleet, network) = (small_fleet(), Network::new());
    let relay = network.relay_to(&fleet);
    let run = fleet.spawn(&format!("run --addr {relay} --home remote -- sh -c 'echo; {HOLD}'"));
    run.first_line();
    fleet.kill();
    let_go(&fleet);
    fleet.start();
    run.wait().expect(0);
    assert_eq!(newest_session(&fleet)["outcome"], "productive");
}
