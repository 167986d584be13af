//! Exit codes.

use std::process::ExitCode;

use fleetcoord::client::{self, Loss};
use fleetcoord::proto::SessionState;

use crate::output;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const DONE: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const NO_WORK: Self = Self(66);
    pub const UNREACHABLE: Self = Self(69);
    /// Held, cooling down or already done.
    pub const REFUSED: Self = Self(75);
    pub const LEASE_LOST: Self = Self(77);

    /// Prints the error, and gives its code.
    pub fn explaining(error: &anyhow::Error) -> Self {
        output::note(format!("error: {error:#}"));
        if error.is::<Usage>() {
            Self::USAGE
        } else if error.downcast_ref().is_some_and(client::Error::is_unreachable) {
            Self::UNREACHABLE
        } else {
            Self::ERROR
        }
    }

    /// For a call that ends a session: says so if the lease had been lost first.
    pub fn after_ending(state: SessionState) -> Self {
        match state {
            SessionState::Running | SessionState::Reported | SessionState::Released => Self::DONE,
            state => Self::lease_lost(Loss::Ended(state)),
        }
    }

    pub fn lease_lost(loss: Loss) -> Self {
        output::note(format!("lease lost: {loss}"));
        Self::LEASE_LOST
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.0.into()
    }
}

/// A mistake on the command line that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
