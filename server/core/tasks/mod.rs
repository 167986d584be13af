//! Tasks: what their files declare.

mod file;
mod recurrence;

pub use file::{
    Blocker, BrokenFile, Edit, FileChange, Idea, Phase, Priority, State, Task, WriteBack,
};
pub use recurrence::Recurrence;
