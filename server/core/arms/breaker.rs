//! Whose fault is a crash: the arm's or the work's?
//!
//! An expired API key crashes every task on one arm, and must not park the backlog. A bad task
//! crashes on every arm, and must not block them all. One crash looks the same either way, so
//! the work is blamed only on evidence, and the blame is lifted if the arm's breaker trips.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::server::core::Fleet;
use crate::server::core::bandit::Candidate;
use crate::server::core::cooldowns::Cause;
use crate::server::core::events::Kind;
use crate::server::core::names::{ArmId, Key};
use crate::server::core::rows::Table;
use crate::server::core::time::{Period, after};

/// How long a crash is held against some work that has not been tried since.
const SUSPECT_FOR: Period = Period::days(7);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Crash {
    /// In the first seconds, before any work can have been done.
    AtStart,
    Later,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    Arm,
    Work,
}

#[derive(Debug, Default)]
pub struct Breaker {
    /// Each arm's crashes since it last ran properly. A fleet without arms has one unnamed run.
    pub runs: Table<String, Vec<Crashed>>,
    pub suspects: Table<Key, Suspect>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Crashed {
    work: Option<Key>,
    /// The strikes that the work got from this run.
    strikes: u32,
}

/// Work whose latest sessions crashed at their start.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    arms: Vec<String>,
    crashes: u32,
    blamed: bool,
    last: Timestamp,
}

fn run_name(arm: Option<&ArmId>) -> String {
    arm.map_or_else(String::new, ArmId::to_string)
}

impl Breaker {
    /// A session ran properly, which clears both its arm and its work.
    pub fn record_run(&mut self, arm: Option<&ArmId>, work: Option<&Key>) {
        if !self.runs.is_empty() {
            self.runs.remove(&run_name(arm));
        }
        if let Some(work) = work {
            self.suspects.remove(work);
        }
    }

    /// Work that keeps crashing goes last, so that other work can show whether the arm is sound.
    pub fn goes_last(&self, work: &Key) -> bool {
        self.suspects.get(work).is_some_and(|suspect| suspect.crashes >= 2)
    }

    /// Leaves out the arms that have crashed on this work, unless that is all of them.
    pub fn prefer_untried(&self, work: &Key, candidates: &mut Vec<Candidate>) {
        let Some(suspect) = self.suspects.get(work) else { return };
        let is_untried =
            |candidate: &Candidate| !suspect.arms.iter().any(|arm| **arm == **candidate.arm);
        if candidates.iter().any(is_untried) {
            candidates.retain(is_untried);
        }
    }
}

impl Fleet {
    pub(in crate::server::core) fn record_crash(
        &mut self,
        arm: Option<&ArmId>,
        work: Option<&Key>,
        crash: Crash,
        effects: &mut Vec<String>,
    ) -> Blame {
        match arm {
            // It was already in flight when the breaker tripped.
            Some(arm) if self.is_cooling(&Key::arm(arm), Cause::Breaker) => return Blame::Arm,
            None if crash == Crash::Later => return Blame::Work,
            _ => {}
        }
        let name = run_name(arm);
        let mut run = self.breaker.runs.get(&name).cloned().unwrap_or_default();
        let earlier =
            run.iter().position(|crashed| work.is_some() && crashed.work.as_ref() == work);

        let blame = match (crash, work) {
            (Crash::Later, _) => Blame::Work,
            (Crash::AtStart, None) => Blame::Arm,
            (Crash::AtStart, Some(work)) => {
                // The arm has run other work properly since, or is doing so now.
                let arm_works =
                    earlier.is_none() || arm.is_some_and(|arm| self.is_under_way_on(arm));
                self.suspect(work, &name, arm_works)
            }
        };
        let strikes = u32::from(blame == Blame::Work);
        match earlier {
            // Work that takes the blame counts against an arm only once.
            Some(earlier) if blame == Blame::Work => run[earlier].strikes += 1,
            _ => run.push(Crashed { work: work.cloned(), strikes }),
        }
        if run.len() < self.policy.failures.block_after {
            self.breaker.runs.insert(name, run);
            return blame;
        }

        // This crash's own strike is never given, so it is not among those to void.
        let latest = earlier.filter(|_| blame == Blame::Work).unwrap_or(run.len() - 1);
        run[latest].strikes -= strikes;
        self.breaker.runs.remove(&name);
        effects.extend(self.trip(arm, run));
        Blame::Arm
    }

    /// Whether some session on this arm has lived past its first seconds.
    fn is_under_way_on(&self, arm: &ArmId) -> bool {
        let started = |at| after(at, self.policy.failures.crash_window) <= self.now.wall;
        (self.sessions.live_newest_first())
            .any(|session| session.granted_arm() == Some(arm) && started(session.started_at))
    }

    /// Notes a crash at the start of `work`, and blames the work if it has crashed before on
    /// another arm, or on this one though the arm works.
    fn suspect(&mut self, work: &Key, arm: &str, arm_works: bool) -> Blame {
        let suspect = self.breaker.suspects.or_default(work);
        let on_this_arm = suspect.arms.iter().any(|known| known == arm);
        let on_another = suspect.arms.iter().any(|known| known != arm);
        suspect.blamed |= on_another || (on_this_arm && arm_works);
        suspect.crashes += 1;
        suspect.last = self.now.wall;
        if !on_this_arm {
            suspect.arms.push(arm.into());
        }
        let blame = if suspect.blamed { Blame::Work } else { Blame::Arm };
        self.tasks.key_changed(work);
        blame
    }

    /// Blocks an arm, and voids what its run of crashes did to the work.
    fn trip(&mut self, arm: Option<&ArmId>, run: Vec<Crashed>) -> Option<String> {
        let reason = format!("{} crashes in a row", run.len());
        for Crashed { work, strikes } in run {
            let Some(work) = work else { continue };
            self.breaker.suspects.remove(&work);
            self.void_strikes(&work, strikes);
        }
        let (key, period) = (Key::arm(arm?), self.policy.failures.block_for);
        self.cool(&key, period, Cause::Breaker, &reason);
        self.emit(Kind::ArmBlocked, &key, format!("for {period}: {reason}"));
        Some(format!("{key} is blocked for {period} after {reason}"))
    }

    pub(in crate::server::core) fn forget_old_suspects(&mut self) {
        let is_old = |suspect: &Suspect| after(suspect.last, SUSPECT_FOR) <= self.now.wall;
        let old = self.breaker.suspects.iter().filter(|(_, suspect)| is_old(suspect));
        for work in old.map(|(work, _)| work.clone()).collect::<Vec<_>>() {
            self.breaker.suspects.remove(&work);
            self.tasks.key_changed(&work);
        }
    }
}
