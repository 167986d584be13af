//! Coordination for fleets of autonomous coding agents.
//!
//! [`client`] talks to a running server through the messages in [`proto`]. The `server`
//! feature, on by default, adds the server itself.

pub mod client;
pub mod proto;
#[cfg(feature = "server")]
pub mod server;
