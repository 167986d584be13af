//! The server's process is killed, stopped or frozen.

use std::thread::sleep;
use std::time::Duration;

use fleetcoord::proto::SessionState;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::history::{Answer, LONGEST_TTL};
use crate::support::Signal;
use crate::{fleet, number_from, seed, workload};

/// The workload's server forgets no session, so each start takes longer than the last.
const ROUNDS_PER_STORE: u64 = 20;

#[test]
fn kill_9_loses_nothing_and_grants_nothing_twice() {
    let (mut rng, mut operations) = (StdRng::seed_from_u64(seed()), 0);
    let rounds = number_from("FLEETCOORD_ROUNDS").unwrap_or(5);
    for first in (0..rounds).step_by(ROUNDS_PER_STORE as usize) {
        let mut fleet = fleet().started();
        let (workload, end) = (workload(&fleet), rounds.min(first + ROUNDS_PER_STORE));
        for round in first..end {
            fleet.kill();
            if round % 4 == 3 {
                // Another is killed as it recovers.
                let _starting = fleet.spawn("serve");
                sleep(Duration::from_millis(rng.random_range(0..200)));
            }
            fleet.start();
            workload.await_answers(rng.random_range(1..400));
        }
        let summary = workload.finish().assert_sound();
        println!("rounds {} to {end}: {summary}", first + 1);
        operations += summary.operations;
    }
    println!("{rounds} rounds, {operations} operations checked");
}

#[test]
fn a_stop_and_a_start_under_load_lose_nothing() {
    let mut fleet = fleet().started();
    let workload = workload(&fleet);
    fleet.stop_with(Signal::TERM).expect(0);
    fleet.start();
    workload.await_answers(300);
    workload.finish().assert_sound();
}

#[test]
fn a_server_frozen_for_longer_than_the_ttl_takes_no_lease_away() {
    let fleet = fleet().started();
    let workload = workload(&fleet);
    fleet.server().signal(Signal::STOP);
    let frozen = workload.now();
    sleep(2 * LONGEST_TTL);
    let thawed = workload.now();
    fleet.server().signal(Signal::CONT);
    workload.await_answers(300);
    let history = workload.finish();
    history.assert_sound();

    // Those who were safe when it froze, and were answered within a TTL of the thaw.
    let mut survivors = 0;
    for life in &history.lives {
        let opening = &life.operations[0];
        let was_safe = opening.returned < frozen && opening.called + life.ttl > frozen;
        let soon_after = thawed..thawed + life.ttl;
        for it in life.operations.iter().filter(|it| was_safe && soon_after.contains(&it.returned))
        {
            if let Answer::State(state) | Answer::Reported { state, .. } = it.answer {
                assert_ne!(state, SessionState::Lapsed, "{life:#?}");
                survivors += 1;
            }
        }
    }
    println!("{survivors} calls found their lease as it was");
    assert!(fleet.server().stderr().contains("the server stalled"));
}
