//! Every feature at the usual size and at 10 and 100 times it, and what one server can carry:
//! `cargo bench --bench features`.
//!
//! `docs/performance.md` gives the method. To run only some parts, name them: `1x`, `10x`, `100x`,
//! `restart`, `renewals`, `postgres`.

mod capacity;
#[path = "../../tests/support/github.rs"]
mod github;
mod interfaces;
mod operations;
mod piped;
#[path = "../../tests/support/postgres.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod postgres;
mod site;
#[path = "../support/mod.rs"]
mod support;

use std::time::Duration;

use anyhow::Result;

use site::Site;
use support::measure::milliseconds;
use support::{is_wanted, print_table};

const USUAL_TASKS: usize = 800;

/// How long each thing took, at one size.
type Column = Vec<(String, Duration)>;

fn main() -> Result<()> {
    support::run(async {
        let (mut headings, mut columns) = (vec!["median ms".to_owned()], Vec::new());
        for scale in [1, 10, 100].into_iter().filter(|scale| is_wanted(&format!("{scale}x"))) {
            let mut site = Site::new(USUAL_TASKS * scale).await?;
            let mut column = interfaces::time_all(&site).await?;
            column.extend(operations::time_all(&mut site).await?);
            headings.push(format!("{} tasks", site.tasks));
            columns.push(column);
        }
        print_columns(&headings, &columns);

        if is_wanted("restart") {
            let time = Site::new(10_000).await?.restart().await?;
            println!("\nA restart with 10,000 tasks serves after {} ms.", milliseconds(time));
        }
        if is_wanted("renewals") {
            capacity::renewals().await?;
        }
        if is_wanted("postgres") {
            capacity::stores().await?;
        }
        Ok(())
    })
}

fn print_columns(headings: &[String], columns: &[Column]) {
    let Some(first) = columns.first() else { return };
    let rows = first.iter().enumerate().map(|(row, (name, _))| {
        let times = columns.iter().map(|column| milliseconds(column[row].1));
        [name.clone()].into_iter().chain(times).collect()
    });
    print_table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), rows);
}
