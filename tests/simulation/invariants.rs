//! What holds after every step.

use std::collections::BTreeMap;

use fleetcoord::server::core::Fleet;
use fleetcoord::server::core::names::{ArmId, SessionId};
use fleetcoord::server::core::rows::Row;
use fleetcoord::server::core::tasks::Asker;

use crate::eligibility::unhindered;
use crate::model::Model;
use crate::simulation::{Simulation, load};
use crate::world::ARMS;

impl Simulation {
    /// `touched` are the sessions that the step named or ended.
    pub fn check(&mut self, touched: &[SessionId]) {
        check_holders(&self.fleet, &self.model);
        self.check_sessions(touched);
        self.check_waiters();

        let (fleet, anyone) = (&self.fleet, Asker::default());
        let mut ready = BTreeMap::new();
        unhindered(fleet, &anyone)
            .for_each(|it| *ready.entry(fleet.task_tier(it)).or_default() += 1);
        assert_eq!(fleet.tally_tasks(&anyone).ready, ready, "the queue is out of date");

        for (key, until) in &self.model.cooldowns {
            let kept = fleet.cooldowns().get(key).map(|cooldown| cooldown.until);
            assert!(kept >= Some(*until), "{key} was to cool until {until}, not {kept:?}");
        }
        if let Some(next_end) = self.model.live.iter().map(|session| session.ends_at()).min() {
            let wakes_at = self.world.now.monotonic + fleet.next_deadline().unwrap();
            assert!(wakes_at <= next_end, "the writer would sleep through a lapse");
        }
    }

    fn check_sessions(&mut self, touched: &[SessionId]) {
        let (mut newly_graded, mut withdrawn) = (0, 0);
        for id in touched {
            let (real, modelled) = (self.fleet.sessions().by_id(id), self.model.session_mut(id));
            assert_eq!(real.is_some(), modelled.is_some(), "{id} is lost or made up");
            let Some((real, facts)) = real.zip(modelled.map(|it| &mut it.facts)) else { continue };
            let end = real.end.map(|end| (end.cause, end.done));
            assert_eq!(end, facts.end.map(|cause| (cause, facts.is_done)), "{real:?}");
            assert!(real.grade().is_none() || facts.was_given_a_grade, "a missing grade counted");
            let taught = real.graded.as_ref().and_then(|graded| Some(&graded.taught.as_ref()?.0));
            let is_gradable = !real.outcome().is_some_and(|it| it.is_providers_fault());
            let due = real.arm().filter(|_| is_gradable && real.grade().is_some());
            assert_eq!(taught.map(alike), due.map(alike), "graded the wrong arm: {real:?}");
            let was_counted = std::mem::replace(&mut facts.is_counted, taught.is_some());
            newly_graded += u64::from(facts.is_counted && !was_counted);
            withdrawn += u64::from(was_counted && !facts.is_counted);
        }
        self.model.grades = self.model.grades + newly_graded - withdrawn;
        (0..newly_graded).for_each(|_| self.count("grades"));
        let mut touched = touched.iter().filter_map(|id| self.model.session(id));
        if touched.any(|it| it.facts.was_given_a_grade) {
            assert_eq!(grades_learned(&self.fleet), self.model.grades, "a grade counts once");
        }
    }

    /// Nobody waits past their time, or for keys that are theirs for the taking.
    fn check_waiters(&self) {
        let waiters = &self.model.waiters;
        assert_eq!(self.fleet.waiting(), waiters.len());
        for (place, waiter) in waiters.iter().enumerate() {
            let is_in_the_way = |key| {
                self.fleet.key_obstacle(key).is_some()
                    || waiters[..place].iter().any(|earlier| earlier.ask.keys.contains(key))
            };
            assert!(waiter.until > self.world.now.monotonic, "{waiter:?} is overdue");
            assert!(waiter.ask.keys.iter().any(is_in_the_way), "{waiter:?} waits for nothing");
        }
    }

    /// The store holds just what is in memory, and loading it gives the same again.
    pub fn audit(&mut self) {
        let stored = self.stored_rows();
        assert_same_rows(self.fleet.rows(), &stored);
        let mut loaded = load(stored.clone(), &self.world, 0);
        assert_same_rows(loaded.rows(), &stored);
        check_holders(&loaded, &self.model);
        assert_eq!(grades_learned(&loaded), self.model.grades);
        assert_eq!(loaded.bandit(), self.fleet.bandit());
        assert_eq!(loaded.sessions().all(), self.fleet.sessions().all());
        assert!(loaded.sessions().ended_selections().eq(self.fleet.sessions().ended_selections()));
        self.count("audits");
    }
}

fn check_holders(fleet: &Fleet, model: &Model) {
    let (sessions, mut claims) = (fleet.sessions(), 0);
    for session in &model.live {
        for claim in &session.claims {
            let hold = sessions.holds().get(&claim.key);
            let hold = hold.map(|hold| (&sessions[hold.holder].id, hold.token));
            assert_eq!(hold, Some((&session.id, claim.token)), "the holder of {}", claim.key);
            claims += 1;
        }
    }
    assert_eq!(sessions.holds().len(), claims);
    assert_eq!(sessions.live_count(), model.live.len());
    assert_eq!(sessions.running() as usize, model.running(|_| true));
    for arm in fleet.policy().arms.keys() {
        let running = model.running(|facts| facts.arm.as_ref() == Some(arm));
        assert_eq!(sessions.running_on(arm) as usize, running);
    }
}

/// Under one of the policies, `c:1` is another name for `a:1`.
fn alike(arm: &ArmId) -> &str {
    if &**arm == "c:1" { "a:1" } else { arm }
}

fn grades_learned(fleet: &Fleet) -> u64 {
    let of = |arm: ArmId| fleet.bandit().standings(&fleet.policy().bandit, &[&arm], None)[0].grades;
    ARMS.iter().map(|arm| of(arm.parse().unwrap())).sum()
}

#[track_caller]
pub fn assert_same_rows(mut rows: Vec<Row>, stored: &[Row]) {
    rows.sort();
    rows.iter().zip(stored).for_each(|(row, stored)| assert_eq!(row, stored));
    assert_eq!(rows.len(), stored.len());
}
