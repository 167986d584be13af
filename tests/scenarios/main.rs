//! Failures that real fleets have had, each with the right behaviour, on the core in virtual time.

#[path = "../support/world.rs"]
mod world;

mod arms;
mod claims;
mod corners;
mod crashes;
mod diversity;
mod gates;
mod health;
mod lanes;
mod policy;
mod reports;
mod selection;
mod tasks;
