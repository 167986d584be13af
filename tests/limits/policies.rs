//! Fuzzes `fleet.toml`: any text is refused, or is a policy under which a fleet can run.

use fleetcoord::server::core::sessions::{Outcome, Report};
use fleetcoord::server::{config, views};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::seeded;
use crate::world::{World, bob, exited, graded, outcome, task};

const TABLES: [&str; 11] = [
    "",
    "sessions.",
    "failures.",
    "selection.",
    "health.",
    "bandit.",
    "github.",
    "arms.'a:1'.",
    "lanes.chores.",
    "agents.bob.",
    "agents.bob.selection.",
];
const VALUES: [&str; 22] = [
    "0",
    "1",
    "2",
    "-1",
    "1000",
    "4294967295",
    "9223372036854775807",
    "0.0",
    "1e-300",
    "1.0",
    "1e300",
    "nan",
    "inf",
    "true",
    "''",
    "'0s'",
    "'1ns'",
    "'3660d'",
    "\"\\u001b:é\"",
    "[]",
    "['code']",
    "{ max = 1, per = '0s' }",
];

/// The parser lists the settings of a table when it meets one that it does not know.
fn settings_in(table: &str) -> Vec<String> {
    let refusal = config::parse(&format!("{table}no_such = 1")).unwrap_err().to_string();
    let (_, known) = refusal.split_once("expected").unwrap();
    known.split('`').skip(1).step_by(2).map(|name| format!("{table}{name}")).collect()
}

fn run_a_fleet(policy: &str) {
    let tasks = (0..4).map(|n| task(&format!("t{n}")).category(["code", "content"][n / 3]));
    let mut world = World::new(policy).with(tasks);
    for round in 0..12 {
        if let Ok(grant) = world.try_select(&bob()) {
            match round % 4 {
                0 => drop(world.try_report(&grant.id, Report::default(), exited(1, "1s"))),
                1 => drop(world.try_report(&grant.id, outcome(Outcome::Noop), None)),
                _ => {
                    let report = Report { cost: Some(1.0), ..graded(f64::from(round % 2)) };
                    drop(world.try_report(&grant.id, report, None));
                }
            }
        }
        world.pass("20m");
    }
    world.restart_after("1d");
    world.run(|fleet| {
        views::health(fleet, Default::default()).unwrap();
        views::arms(fleet, Default::default()).unwrap();
        views::supply(fleet, Default::default()).unwrap();
    });
}

#[test]
fn a_fleet_runs_under_any_settings_that_are_accepted() {
    let settings = TABLES.iter().flat_map(|table| settings_in(table));
    let lines = settings.flat_map(|name| VALUES.map(|value| format!("{name} = {value}\n")));
    let base = "arms.'b:1' = {}\nlanes.other = {}\n";
    let is_accepted = |lines: &str| config::parse(&format!("{base}{lines}")).is_ok();
    let accepted: Vec<String> = lines.filter(|line| is_accepted(line)).collect();
    assert!(accepted.len() > 100, "{accepted:?}");

    let mut rng = seeded();
    for first in &accepted {
        let mut lines = first.clone();
        for line in accepted.sample(&mut rng, 3) {
            if is_accepted(&format!("{lines}{line}")) {
                lines += line;
            }
        }
        let ran = std::panic::catch_unwind(|| run_a_fleet(&format!("{base}{lines}")));
        assert!(ran.is_ok(), "under this policy:\n{lines}");
    }
}

#[test]
fn no_damage_to_a_policy_file_panics_its_parser() {
    let sound = include_str!("../../server/core/policy/lanes.toml");
    let (deep, dotted) = ("[".repeat(100_000), "a.".repeat(100_000));
    let pieces = ["", "\"", "'''", "[", "]]", "{", "=", "\r", "\0", "\\u", "é", &deep, &dotted];
    let mut rng = seeded();
    let refused = (0..300).filter(|_| {
        let mut text = sound.to_owned();
        let start = text.floor_char_boundary(rng.random_range(0..text.len()));
        let end = text.floor_char_boundary(start + rng.random_range(0..20));
        text.replace_range(start..end, pieces.choose(&mut rng).unwrap());
        config::parse(&text).is_err()
    });
    assert!((1..300).contains(&refused.count()));
}
