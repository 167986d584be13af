//! A server that is reached as the peers are, over loopback TCP.

use anyhow::Result;
use fleetcoord::client::Client;

use super::harness::Fleet;

pub fn pid(fleet: &Fleet) -> u32 {
    fleet.server().child.id()
}

pub struct Listening {
    fleet: Fleet,
}

impl Listening {
    pub fn start(fleet: Fleet) -> Result<Self> {
        Ok(Self { fleet: fleet.started() })
    }

    pub fn pid(&self) -> u32 {
        pid(&self.fleet)
    }

    /// A client with a connection of its own.
    pub fn client(&self) -> Result<Client> {
        Ok(self.fleet.client())
    }
}
