//! The workspace's files: how they are read, watched and edited.

mod blockers;
mod broken;
mod fields;
mod ideas;
mod properties;
mod times;
mod watching;
mod workspace;
mod write_back;
