//! `serve --listen` through the real binary, on loopback.

mod listening;
mod ownership;
#[path = "../support/remote.rs"]
mod remote;
mod roles;
mod rotation;
mod running;
#[path = "../support/mod.rs"]
mod support;

use fleetcoord::client::Client;

use crate::support::{Fleet, Output, Process};

/// Reaches a running fleet over TCP, with the token that `name` names.
trait Away {
    fn address(&self) -> String;
    fn spawn_as(&self, name: &str, line: &str) -> Process;
    fn client_as(&self, name: &str) -> Client;

    #[track_caller]
    fn cli_as(&self, name: &str, line: &str) -> Output {
        self.spawn_as(name, line).wait()
    }
}

impl Away for Fleet {
    fn address(&self) -> String {
        remote::address(self.server())
    }

    fn spawn_as(&self, name: &str, line: &str) -> Process {
        self.spawn(&format!("{} {line}", remote::flags(&self.address(), name)))
    }

    fn client_as(&self, name: &str) -> Client {
        remote::client(self, &self.address(), name)
    }
}
