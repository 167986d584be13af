//! Read-only views of the fleet.

mod arms;
mod events;
mod health;
mod lists;
mod status;
mod why;

pub use arms::Arms;
pub use events::Events;
pub use health::Health;
pub use lists::{Claims, Sessions, Tasks};
pub use status::Status;
pub use why::Why;
