//! The core can be simulated because it has no I/O, no clock and no chance of its own.

use std::fs;
use std::path::Path;

use crate::simulation::Simulation;

/// The crates that the core may use. Every other dependency is barred.
const PURE_CRATES: [&str; 11] = [
    "croner",
    "jiff",
    "libm",
    "rand",
    "rand_distr",
    "serde",
    "serde_json",
    "thiserror",
    "toml",
    "winnow",
    "xxhash_rust",
];

/// Parts of those crates, of `std` and of this one, as whole words in a path.
const IMPURE_WORDS: [&str; 21] = [
    "fs",
    "io",
    "net",
    "os",
    "env",
    "process",
    "thread",
    "Instant",
    "SystemTime",
    "println",
    "eprintln",
    "dbg",
    "ThreadRng",
    "SysRng",
    "proto",
    "client",
    "store",
    "rpc",
    "views",
    "taskdir",
    "metrics",
];
const IMPURE_CALLS: [&str; 5] = ["::now()", "rand::rng(", "rand::random", "make_rng", "::system()"];

fn barred_crates() -> Vec<String> {
    let manifest: toml::Table = include_str!("../../Cargo.toml").parse().unwrap();
    let names = manifest["dependencies"].as_table().unwrap().keys();
    let names = names.map(|name| name.replace('-', "_"));
    names.filter(|name| !PURE_CRATES.contains(&name.as_str())).collect()
}

fn is_impure(line: &str, barred_crates: &[String]) -> bool {
    let code: String = line.split('"').step_by(2).collect();
    let code = code.split("//").next().unwrap();
    let is_import = code.trim_start().starts_with("use ");
    let mut paths = code.split(|c: char| !c.is_alphanumeric() && !"_:!".contains(c));
    IMPURE_CALLS.iter().any(|call| code.contains(call))
        || paths.any(|path| {
            let mut words = path.split([':', '!']);
            let is_barred =
                |word| IMPURE_WORDS.contains(&word) || barred_crates.contains(&word.into());
            (is_import || path.contains("::") || path.ends_with('!')) && words.any(is_barred)
        })
}

fn check(path: &Path, barred_crates: &[String]) -> usize {
    if path.is_dir() && !path.ends_with("tests") {
        let entries = fs::read_dir(path).unwrap();
        return entries.map(|entry| check(&entry.unwrap().path(), barred_crates)).sum();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return 0;
    }
    for line in fs::read_to_string(path).unwrap().lines() {
        assert!(!is_impure(line, barred_crates), "{}: {line}", path.display());
    }
    1
}

#[test]
fn the_core_imports_no_io_clock_or_chance() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/core");
    assert!(check(&core, &barred_crates()) > 0);
}

#[test]
fn each_kind_of_impurity_would_be_noticed() {
    for line in [
        "use tokio::sync::mpsc;",
        "use std::{fmt, fs};",
        "use crate::proto::Work;",
        "let at = Timestamp::now();",
        "let text = std::env::var(name);",
        "let draw: f64 = rand::random();",
        "tracing::info!(\"granted\");",
    ] {
        assert!(is_impure(line, &barred_crates()), "{line}");
    }
}

/// Each hash map has an order of its own, even within one process.
#[test]
fn a_seed_gives_the_same_rows_every_time() {
    let [first, second] = [(); 2].map(|()| {
        let mut simulation = Simulation::new(7);
        simulation.run(2000, 1000);
        simulation.stored_rows()
    });
    assert!(first == second);
}
