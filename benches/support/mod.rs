//! What the benchmarks share: real servers on a lifelike workspace, load, and ways to measure.
//!
//! Use it with `#[path = "../support/mod.rs"] mod support;`. Servers are started by the tests'
//! own [`harness`], in the temporary directory, so `TMPDIR` chooses the disk.

#![allow(dead_code, reason = "each benchmark uses a part")]

#[path = "../../tests/support/mod.rs"]
pub mod harness;
pub mod load;
pub mod measure;
pub mod server;
pub mod sessions;
pub mod workspace;

use std::env;
use std::net::TcpListener;

use anyhow::{Result, bail};
use comfy_table::{CellAlignment, Table, presets};

/// How many sessions start together in a real fleet.
pub const BURST: usize = 43;

/// Runs a benchmark on one thread, which leaves the other cores to the servers. Under
/// `cargo test`, which does not pass `--bench`, it does nothing.
pub fn run(benchmark: impl Future<Output = Result<()>>) -> Result<()> {
    if !has_flag("--bench") {
        return Ok(());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        // Dropping the benchmark stops its servers, which a signal would leave running.
        tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c() => bail!("interrupted"),
            result = benchmark => result,
        }
    })
}

pub fn has_flag(flag: &str) -> bool {
    env::args().any(|argument| argument == flag)
}

/// Whether the command line names this part of a benchmark, or names none.
pub fn is_wanted(part: &str) -> bool {
    let named: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    named.is_empty() || named.iter().any(|name| name == part)
}

/// A loopback address that nothing listens on.
pub fn free_address() -> Result<String> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string())
}

/// Prints Markdown, with the first column to the left and the others to the right.
pub fn print_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header.to_vec()).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    println!("\n{table}");
}
