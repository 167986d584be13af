//! The workspace's files: how they are read, watched and edited.

mod times;
