//! The checker can fail: it catches a store that forgets, and each kind of false history.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use fleetcoord::proto::SessionState;

use crate::history::Guarantee::{self, *};
use crate::history::{Answer, Call, Grant, History, Life, Operation};
use crate::{fleet, workload};

fn broken(history: &History) -> BTreeSet<Guarantee> {
    history.violations().iter().map(|violation| violation.guarantee).collect()
}

#[test]
fn a_store_that_is_rolled_back_between_kills_is_caught() {
    let mut fleet = fleet().started();
    let workload = workload(&fleet);
    fleet.kill();
    fleet.sh("rm home/*.sock && cp -Rp home earlier").expect(0);
    fleet.start();
    workload.await_answers(600);
    fleet.kill();
    fleet.sh("mv home later && mv earlier home").expect(0);
    fleet.start();
    workload.await_answers(600);

    let broken = broken(&workload.finish());
    assert!(broken.contains(&NothingLost) && broken.contains(&TokensRise), "{broken:?}");
}

static SOUND: LazyLock<History> = LazyLock::new(|| {
    let fleet = fleet().started();
    let workload = workload(&fleet);
    workload.await_answers(2000);
    let history = workload.finish();
    history.assert_sound();
    history
});

/// What the checker finds in a sound history once `doctor` has been at it.
fn after(doctor: impl FnOnce(&mut History)) -> Vec<Guarantee> {
    let mut history = SOUND.clone();
    doctor(&mut history);
    broken(&history).into_iter().collect()
}

fn grant(life: &mut Life) -> &mut Grant {
    let Answer::Granted(grant) = &mut life.operations[0].answer else { panic!("not granted") };
    grant
}

/// The first life that ends with a report for which `wanted(grade, done)` holds.
fn reported(history: &mut History, wanted: fn(Option<f64>, bool) -> bool) -> &mut Life {
    let is_wanted = |life: &&mut Life| match life.operations.last().unwrap().answer {
        Answer::Reported { state, grade, done } => {
            state == SessionState::Reported && wanted(grade, done)
        }
        _ => false,
    };
    history.lives.iter_mut().find(is_wanted).expect("the workload makes every kind of report")
}

/// Adds a session that is granted `key` at second `at` of a time after the run, for a second.
fn add_holder<'a>(history: &'a mut History, key: &str, token: u64, at: f64) -> &'a mut Life {
    let (name, keys) = (format!("late#{}", history.lives.len()), vec![key.to_owned()]);
    let session = fleetcoord::proto::Session { name, keys, ..Default::default() };
    let (name, keys) = (session.name.clone(), session.keys.clone());
    let (called, token) = (Duration::from_secs_f64(1e6 + at), 1_000_000_000 + token);
    let call = Call::Select { task: None };
    let answer = Answer::Granted(Grant { name, token, keys });
    let operations = vec![Operation { called, returned: called, call, answer }];
    history.listed.push(session);
    history.lives.push(Life { ttl: Duration::from_secs(1), operations });
    history.lives.last_mut().unwrap()
}

fn add_call(life: &mut Life, at: f64, call: Call, answer: Answer) {
    let called = Duration::from_secs_f64(1e6 + at);
    life.operations.push(Operation { called, returned: called, call, answer });
}

#[test]
fn a_key_granted_within_anothers_lease_is_caught() {
    let successor_at = |at, call: Call, answer: Answer| {
        after(|history| {
            add_call(add_holder(history, "k", 1, 0.0), 0.5, call, answer);
            add_holder(history, "k", 2, at);
        })
    };
    let renewed = || Answer::State(SessionState::Running);
    assert_eq!(successor_at(1.4, Call::Renew, renewed()), [OneHolder]);
    assert_eq!(successor_at(1.6, Call::Renew, renewed()), []);
    // A call with no answer may or may not have been applied, but not before it was made.
    assert_eq!(successor_at(1.4, Call::Renew, Answer::Unknown), []);
    assert_eq!(successor_at(0.6, Call::Release { keys: vec![] }, Answer::Unknown), []);
    assert_eq!(successor_at(0.4, Call::Release { keys: vec![] }, Answer::Unknown), [OneHolder]);
}

#[test]
fn a_token_that_falls_or_repeats_is_caught() {
    for later_token in [1, 2] {
        let broken = after(|history| {
            add_holder(history, "a", 2, 0.0);
            add_holder(history, "b", later_token, 0.1);
        });
        assert_eq!(broken, [TokensRise]);
    }
}

#[test]
fn a_lease_that_lapses_early_is_caught() {
    let broken = after(|history| {
        let lapsed = Answer::State(SessionState::Lapsed);
        add_call(add_holder(history, "k", 1, 0.0), 0.9, Call::Renew, lapsed);
        history.listed.last_mut().unwrap().set_state(SessionState::Lapsed);
    });
    assert_eq!(broken, [LeaseLasts]);
}

#[test]
fn a_lost_session_ending_or_grade_is_caught() {
    let losses: [fn(&mut fleetcoord::proto::Session); 3] = [
        |session| session.name.clear(),
        |session| session.set_state(SessionState::Running),
        |session| session.reward = Some(2.0),
    ];
    for lose in losses {
        let broken = after(|history| {
            let name = grant(reported(history, |grade, _| grade.is_some())).name.clone();
            lose(history.listed.iter_mut().find(|session| session.name == name).unwrap());
        });
        assert_eq!(broken, [NothingLost]);
    }
}

#[test]
fn a_grade_that_counts_twice_or_not_at_all_is_caught() {
    assert_eq!(after(|history| history.grades_learned += 1), [GradeCountsOnce]);
    assert_eq!(after(|history| history.grades_learned -= 1), [GradeCountsOnce]);
}

#[test]
fn done_work_that_is_granted_again_is_caught() {
    let broken = after(|history| {
        let key = grant(reported(history, |_, done| done)).keys[0].clone();
        add_holder(history, &key, 1, 0.0);
    });
    assert_eq!(broken, [DoneStaysDone]);
}
