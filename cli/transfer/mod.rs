//! `import` and `export`, in the formats of gptme-sessions.

mod export;
mod import;
mod records;
mod state;
mod values;

pub use export::Export;
pub use import::Import;

use crate::output;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A Thompson sampling state, in JSON
    Bandit,
    /// Session records, in JSON Lines
    Sessions,
}

/// Tells of progress each time `done` passes a round number.
fn show_progress(done: std::ops::Range<usize>, tell: impl FnOnce() -> String) {
    const EVERY: usize = 20_000;
    if done.start / EVERY != done.end / EVERY {
        output::note(tell());
    }
}
