//! The server: a pure [`core`] and one folder for each edge around it.
//!
//! Data goes one way. A request, a file change or a GitHub answer goes to the [`writer`], which
//! applies it to the core and commits the rows that it changed to the [`store`]. Only then does
//! anything leave.

pub mod config;
mod connections;
pub mod core;
pub mod github;
mod leader;
mod listen;
pub mod metrics;
pub mod panics;
mod poller;
mod remote;
mod restore;
mod routes;
pub mod rpc;
mod secret;
mod serve;
pub mod store;
pub mod taskdir;
pub mod views;
pub mod web;
pub mod words;
pub mod writer;

pub use restore::{Restore, Restored};
pub use serve::{Options, serve};
