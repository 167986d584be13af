//! Tasks: what their files declare, what the server remembers of them, and which can be granted.

mod catalog;
mod eligibility;
mod file;
mod queue;
mod record;
mod recurrence;
mod score;

pub use catalog::{Entry, Tasks};
pub use eligibility::{Asker, Shelf};
pub use file::{
    Blocker, BrokenFile, Edit, FileChange, Idea, Phase, Priority, State, Task, WriteBack,
};
pub use queue::{Rank, Tally};
pub use record::TaskRecord;
pub use recurrence::Recurrence;
pub use score::Score;
