//! Every rule of the product, and no I/O.
//!
//! The core has no clock, no source of randomness and no disk: [`Fleet::load`] is given rows and
//! a seed, and [`Fleet::apply`] the time. What a command did is then taken out as changed rows
//! ([`Fleet::take_changes`]), answers to waiting claims ([`Fleet::take_answers`]) and lost leases
//! ([`Fleet::take_lost_leases`]). Each module adds the commands and queries of one concept.

pub mod arms;
mod average;
pub mod bandit;
pub mod cooldowns;
pub mod error;
pub mod events;
mod fleet;
pub mod gates;
pub mod health;
pub mod imports;
pub mod lanes;
pub mod limits;
pub mod names;
pub mod obstacle;
pub mod policy;
pub mod restore;
pub mod rows;
pub mod select;
pub mod sessions;
pub mod tasks;
pub mod time;

pub use fleet::Fleet;
