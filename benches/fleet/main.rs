//! A month of a made-up fleet, driven through the real core in virtual time, under three
//! selectors. It shows how the rules behave; it says nothing of what real agents would score.

mod month;
mod tally;
#[path = "../../tests/support/world.rs"]
mod world;

use std::process::ExitCode;

use month::Conditions;
use tally::Tally;

const SEEDS: u64 = 5;
const GITHUB: &str = "[github]\nrepo = 'acme/app'\npoll = '1h'\n";

const SELECTORS: [(&str, &str); 3] = [
    ("greedy, Tiers 1 and 2", "lanes = {}\n[selection]\noverrides = false\n"),
    ("CASCADE, overrides off", "[selection]\noverrides = false\n"),
    ("CASCADE", ""),
];

const WORLDS: [(&str, Conditions); 3] = [
    ("Scarce: 110 tasks a day", Conditions { tasks_a_day: 110.0, streak_cost: 0.0 }),
    ("Plentiful: 240 tasks a day", Conditions { tasks_a_day: 240.0, streak_cost: 0.0 }),
    ("Plentiful, and a streak costs 0.1", Conditions { tasks_a_day: 240.0, streak_cost: 0.1 }),
];

fn main() -> ExitCode {
    let mut misses = Vec::new();
    for (world, conditions) in WORLDS {
        println!("\n{world} (simulated, 30 days, {SEEDS} seeds)\n{}", Tally::HEADINGS);
        for (selector, config) in SELECTORS {
            let mut tally = Tally::default();
            (0..SEEDS).for_each(|seed| {
                month::run(&format!("{config}{GITHUB}"), conditions, seed, &mut tally)
            });
            println!("{selector:<24}{tally}");
            if config.is_empty() {
                misses.extend(tally.missed_goals().map(|goal| format!("{world}: {goal}")));
            }
        }
    }
    misses.iter().for_each(|miss| println!("missed: {miss}"));
    ExitCode::from(u8::from(!misses.is_empty()))
}
