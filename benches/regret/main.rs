//! The regret of the shipped bandit against the usual one and UCB1, in seeded simulations.
//! Prints the tables in `docs/bandit.md`, and fails if the goal is missed.

mod players;
mod world;

use std::process::ExitCode;

use players::{Player, Shipped, Ucb1, Usual};
use world::{Event, Grades, STEADY, World};

/// The most that the ratio may be: as a geometric mean over `GRADED`, and in any one world.
const GOAL: f64 = 0.5;
const WORST: f64 = 1.15;

const DROP: World = World { event: Event::BestDrops(0.2), ..STEADY };
const COMEBACK: World = World { event: Event::Comeback(0.05), ..STEADY };
const BINARY: World = World { grades: Grades::ZeroOrOne, ..STEADY };

const GRADED: &[(&str, World)] = &[
    ("steady", STEADY),
    ("arms specialise (sd 0.08)", World { specialisation: 0.08, ..STEADY }),
    ("the best drops by 0.2", DROP),
    ("the worst comes to lead by 0.05", COMEBACK),
];

const OTHERS: &[(&str, World)] = &[
    ("0/1 rewards", BINARY),
    ("0/1 rewards, 3 arms", World { arms: 3, ..BINARY }),
    ("0/1 rewards, means 0.15 to 0.85", World { means: (0.15, 0.85), ..BINARY }),
    ("3 arms", World { arms: 3, ..STEADY }),
    ("3 arms, the worst comes to lead", World { arms: 3, ..COMEBACK }),
    ("30 arms", World { arms: 30, ..STEADY }),
    ("30 arms, the worst comes to lead", World { arms: 30, ..COMEBACK }),
    ("500 sessions", World { sessions: 500, ..STEADY }),
    ("500 sessions, the best drops", World { sessions: 500, ..DROP }),
    ("means within 0.02", World { means: (0.49, 0.51), ..STEADY }),
    ("evenly spaced means", World { evenly_spaced: true, ..STEADY }),
    ("one session at a time", World { in_flight: 1, ..STEADY }),
    ("a quarter of sessions graded", World { graded: 0.25, ..STEADY }),
    ("15% zeros", World { grades: Grades::Noisy(0.12, 0.15), ..STEADY }),
    (
        "15 categories, arms specialise (sd 0.05)",
        World { categories: 15, specialisation: 0.05, ..STEADY },
    ),
    ("a new arm leads by 0.05", World { event: Event::Newcomer(0.05), ..STEADY }),
    ("the best loses 0.5 for 150 sessions", World { event: Event::BadSpell(0.5), ..STEADY }),
    ("all arms drop by 0.2", World { event: Event::AllDrop(0.2), ..STEADY }),
    ("a category drops by 0.2", World { event: Event::CategoryDrops(0.2), ..STEADY }),
    ("all arms drift", World { event: Event::Drift, ..STEADY }),
    ("ten changes, each to a random arm", World { event: Event::Upheavals(10), ..STEADY }),
];

/// The mean over the seeds, and its standard error.
fn regret<P: Player>(world: &World, player: impl Fn() -> P) -> (f64, f64) {
    // With few arms one unlucky start is much of the regret, and a run is cheap.
    let seeds = if world.arms <= 3 { 240 } else { 60 };
    let runs: Vec<_> = (0..seeds).map(|seed| world.regret(&mut player(), seed)).collect();
    let count = runs.len() as f64;
    let mean = runs.iter().sum::<f64>() / count;
    let variance = runs.iter().map(|run| (run - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean, (variance / count).sqrt())
}

/// Prints a table. Returns the geometric mean of its ratios, and the largest.
fn compare(worlds: &[(&str, World)]) -> (f64, f64) {
    println!("| World | fleetcoord | Usual, at its best | UCB1 | Ratio |");
    println!("|---|--:|--:|--:|--:|");
    let (mut logs, mut worst) = (0.0, 0.0);
    for (name, world) in worlds {
        let (ours, error) = regret(world, || Shipped::new(world));
        let variants = Usual::VARIANTS.map(|v| regret(world, || Usual::new(world, v)).0);
        let usual = variants.into_iter().fold(f64::INFINITY, f64::min);
        let (ucb1, _) = regret(world, || Ucb1::new(world));
        let ratio = ours / usual;
        println!("| {name} | {ours:.1} ± {error:.1} | {usual:.1} | {ucb1:.1} | {ratio:.2} |");
        logs += ratio.ln();
        worst = ratio.max(worst);
    }
    let mean = (logs / worlds.len() as f64).exp();
    println!("| **geometric mean** | | | | **{mean:.2}** |\n");
    (mean, worst)
}

fn main() -> ExitCode {
    let (mean, worst_graded) = compare(GRADED);
    let (_, worst_other) = compare(OTHERS);
    if mean <= GOAL && worst_graded.max(worst_other) <= WORST {
        return ExitCode::SUCCESS;
    }
    eprintln!("missed: the first mean must be at most {GOAL}, and no ratio above {WORST}");
    ExitCode::FAILURE
}
