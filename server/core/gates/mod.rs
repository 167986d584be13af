//! Wait gates: what a blocker means, and whether it has cleared.
//!
//! A false release wastes a whole session, so any doubt holds the task.

mod condition;
mod judge;
mod observations;
mod reading;
mod task_gate;

pub use condition::{Clause, Condition, Fact, Item, Observation, Probe, Repo};
pub use judge::{Judgement, Verdict};
pub use observations::Gates;
pub use reading::{Context, read};
pub use task_gate::{Class, GateRecord};
