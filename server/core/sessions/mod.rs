//! Sessions: one holder, one lease, and the keys that it holds.

mod claims;
mod grades;
mod leases;
mod outcome;
mod registry;
mod report;
mod session;
mod waiters;

pub use claims::{ClaimAsk, Claimed, Hold, Released};
pub use leases::LeaseAsk;
pub use outcome::{Exit, ExitKind, Outcome, Report};
pub use registry::Sessions;
pub use report::Reported;
pub use session::{Claim, End, EndCause, Graded, Serial, Session, SessionName, Terms};
pub use waiters::{Ticket, Waiters};
