//! Wait gates: what a blocker means.

mod condition;
mod reading;

pub use condition::{Clause, Condition, Fact, Item, Observation, Probe, Repo};
pub use reading::{Context, read};
