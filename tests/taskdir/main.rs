//! The workspace's files: how they are read, watched and edited.

mod blockers;
mod broken;
mod fields;
mod ideas;
mod times;
mod workspace;
