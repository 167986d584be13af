//! The Rust client. It finds the server, retries safely and keeps leases; it holds no rules.
//!
//! ```no_run
//! use fleetcoord::client::{Client, new_session_id};
//! use fleetcoord::proto::{Outcome, ReportRequest, SelectRequest, SelectResult};
//!
//! # async fn example() -> Result<(), fleetcoord::client::Error> {
//! let fleet = Client::from_env()?;
//! let session = new_session_id();
//! let request = SelectRequest { session: session.clone(), ..Default::default() };
//! if fleet.select(request).await?.result() == SelectResult::Granted {
//!     let _keeper = fleet.keep(&session).await?;
//!     // Do the work, and stop if `_keeper.lost()` resolves.
//!     let outcome = Outcome::Productive.into();
//!     fleet.report(ReportRequest { session, outcome, ..Default::default() }).await?;
//! }
//! # Ok(()) }
//! ```

mod address;
mod attach;
mod backup;
mod calls;
mod connection;
mod error;
mod events;
mod home;
mod keeper;
mod options;
mod reports;
mod spool;

pub use attach::{Attached, Losses};
pub use backup::Backup;
pub use connection::{Bearer, Client, Stub};
pub use error::{Error, Result};
pub use events::Events;
pub use home::Home;
pub use keeper::{Keeper, Loss};
pub use options::Options;
pub use reports::Delivery;
pub use spool::{Spool, Spooled};

/// A session id that nobody can guess. Make it once, and use it for every attempt.
pub fn new_session_id() -> String {
    format!("{:032x}", rand::random::<u128>())
}
