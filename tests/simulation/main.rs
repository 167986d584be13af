//! A seeded simulation of the core and the store, checked against a model after every step.
//!
//! `FLEETCOORD_TEST_STEPS` makes it longer, and `FLEETCOORD_TEST_SEED` sets its first seed.

mod commands;
mod dice;
mod eligibility;
mod invariants;
mod model;
mod on_sled;
mod purity;
mod request;
mod runs;
mod simulation;
mod world;
