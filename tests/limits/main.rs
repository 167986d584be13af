//! Every input has a limit, no input panics the server, and nothing grows without end.
//!
//! `FLEETCOORD_TEST_SEED` gives the fuzzers another seed.

#[path = "../support/mod.rs"]
mod support;
#[path = "../support/world.rs"]
mod world;

mod policies;
mod process;
mod refusals;
mod requests;
mod retention;

use rand::SeedableRng;
use rand::rngs::StdRng;

fn seeded() -> StdRng {
    let seed = std::env::var("FLEETCOORD_TEST_SEED").map_or(1, |text| text.parse().unwrap());
    println!("FLEETCOORD_TEST_SEED={seed}");
    StdRng::seed_from_u64(seed)
}
