//! The Rust client.

mod home;
mod spool;

pub use home::Home;
pub use spool::{Spool, Spooled};
