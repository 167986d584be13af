//! The server: a pure [`core`] and one folder for each edge around it.
//!
//! Data goes one way. A request, a file change or a GitHub answer is applied to the core, the
//! rows that it changed are committed to the [`store`], and only then does anything leave.

pub mod core;

pub mod github;
pub mod store;
pub mod taskdir;
