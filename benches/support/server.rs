//! A server that is reached as the peers are, over loopback TCP and without TLS. Unlike them, it
//! checks a token on every call.

use std::fs;

use anyhow::Result;
use fleetcoord::client::{Client, Options, new_session_id};

use super::free_address;
use super::harness::Fleet;

const TOKEN: &str = "[[listen.tokens]]\nfile = 'bob.token'\nrole = 'agent'\nagent = 'bob'\n";

pub fn pid(fleet: &Fleet) -> u32 {
    fleet.server().child.id()
}

pub struct Listening {
    fleet: Fleet,
    address: String,
}

impl Listening {
    pub fn start(fleet: Fleet) -> Result<Self> {
        let (policy, address) = (fs::read_to_string(fleet.path("fleet.toml"))?, free_address()?);
        fleet.write("fleet.toml", &(policy + TOKEN));
        fleet.write("bob.token", &new_session_id());
        let fleet = fleet.with_serve_flags(&format!("--listen {address}")).started();
        Ok(Self { fleet, address })
    }

    pub fn pid(&self) -> u32 {
        pid(&self.fleet)
    }

    /// A client with a connection of its own.
    pub fn client(&self) -> Result<Client> {
        Ok(Client::new(Options {
            home: Some(self.fleet.path("away")),
            addr: Some(format!("http://{}", self.address)),
            token_file: Some(self.fleet.path("bob.token")),
            ..Options::default()
        })?)
    }
}
