//! Wait gates: what a blocker means.

mod condition;

pub use condition::{Clause, Condition, Fact, Item, Observation, Probe, Repo};
