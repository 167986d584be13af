//! Every rule of the product, and no I/O.

pub mod bandit;
pub mod gates;
pub mod limits;
pub mod names;
pub mod rows;
pub mod tasks;
pub mod time;
