//! Reports: how a session ends, and what follows for its work and its arm.

use super::{EndCause, Exit, ExitKind, Outcome, Report, Serial};
use crate::server::core::Fleet;
use crate::server::core::arms::{Blame, Crash};
use crate::server::core::cooldowns::Cause;
use crate::server::core::error::{Error, Result};
use crate::server::core::events::Kind;
use crate::server::core::names::{Invalid, Key, SessionId};
use crate::server::core::select::{Source, Work};

#[derive(Debug, Clone, PartialEq)]
pub struct Reported {
    pub serial: Serial,
    /// What followed from the report, as sentences.
    pub effects: Vec<String>,
}

/// What an ending means for the work that the session held.
#[derive(Debug, Clone, Copy)]
enum Bearing {
    /// None: the session was stopped from outside, or had lost its work before it reported.
    Nothing,
    Outcome,
    /// It failed without getting as far as judging its work, so the arm may be at fault.
    Crash(Crash),
}

impl Fleet {
    /// Records how a session went, and ends it. Under a wrapper, only the report that carries
    /// the `exit` does that; any other is held until then.
    pub fn report(
        &mut self,
        id: &SessionId,
        mut report: Report,
        exit: Option<Exit>,
    ) -> Result<Reported> {
        if report.outcome.is_none() && exit.is_none() {
            let outcomes = "productive, noop, failed, rate-limited or outage";
            return Err(Invalid(format!("a report needs an outcome: {outcomes}")).into());
        }
        if let Some(cost) = report.cost.filter(|cost| !(0.0..=1e9).contains(cost)) {
            return Err(Invalid(format!("a cost is a number of dollars from 0, not {cost}")).into());
        }
        let session = self.sessions.get(id)?;
        // The granted arm is known even if it has left the policy since.
        if let Some(ran) = report.ran.as_mut().filter(|ran| session.granted_arm() != Some(ran)) {
            *ran = self.policy.arm(ran)?.clone();
        }
        let serial = session.serial();
        let mut report = report.over(session.report.as_deref());

        match session.end {
            Some(end) if end.reported => {
                if exit.is_none() && Some(&report) != session.report.as_deref() {
                    return Err(Error::Conflict(format!(
                        "{} has already reported, and differently; `grade` corrects a grade",
                        session.name
                    )));
                }
                return Ok(Reported { serial, effects: Vec::new() });
            }
            None if session.terms.supervised && exit.is_none() => {
                self.sessions.edit(serial).report = Some(Box::new(report));
                let effects = vec!["the report is held until the session's process exits".into()];
                return Ok(Reported { serial, effects });
            }
            _ => {}
        }

        let stated = report.outcome;
        report.outcome = stated.or_else(|| exit?.outcome(&self.policy.failures));
        let interrupted = exit.is_some_and(|exit| exit.kind == ExitKind::Interrupted);
        let cancelled = session.end.is_some_and(|end| end.cause == EndCause::Cancelled);
        // A process that was told to stop may well call that a failure.
        let cut_short = cancelled || (interrupted && stated != Some(Outcome::Productive));
        let bearing = match exit {
            _ if cut_short || !session.is_live() => Bearing::Nothing,
            _ if report.outcome != Some(Outcome::Failed) => Bearing::Outcome,
            Some(Exit { kind: ExitKind::TimedOut, .. }) => Bearing::Outcome,
            Some(exit) if stated.is_none() && exit.runtime < self.policy.failures.crash_window => {
                Bearing::Crash(Crash::AtStart)
            }
            _ if stated.is_none() || report.grade.is_none() => Bearing::Crash(Crash::Later),
            _ => Bearing::Outcome,
        };

        let detail = report.outcome.map_or("interrupted".into(), |outcome| outcome.to_string());
        if session.is_live() {
            self.end_session(serial, EndCause::Reported, detail);
        } else {
            self.emit_about(
                serial,
                Kind::Reported,
                format!("{detail}, after the session had ended"),
            );
        }
        let mut effects = self.conclude(serial, report, bearing, !cut_short);
        effects.extend(self.credit_arm(serial));
        self.sessions.mark_settled(serial);
        self.sessions.edit(serial).end.as_mut().expect("it has ended").reported = true;
        Ok(Reported { serial, effects })
    }

    /// Concludes a session that ended with no last report, from a held one if there is any.
    pub(super) fn conclude_unreported(&mut self, serial: Serial, cause: EndCause) {
        let session = &self.sessions[serial];
        let mut report = session.report.as_deref().cloned().unwrap_or_default();
        if cause == EndCause::TimedOut {
            report.outcome.get_or_insert(Outcome::Failed);
        }
        if cause == EndCause::Lapsed
            && report.outcome.is_none()
            && !self.is_void(serial)
            && let Some(arm) = session.granted_arm()
        {
            self.bandit.lapse(self.policy.present_name(arm));
        }
        if report != Report::default() {
            let cancelled = cause == EndCause::Cancelled;
            let bearing = if cancelled { Bearing::Nothing } else { Bearing::Outcome };
            self.conclude(serial, report, bearing, !cancelled);
        }
    }

    /// Applies a report to an ended session. A later one may be applied over it.
    fn conclude(
        &mut self,
        serial: Serial,
        report: Report,
        bearing: Bearing,
        gradable: bool,
    ) -> Vec<String> {
        let Report { outcome, grade, done, .. } = report;
        let known_grade = self.sessions[serial].report.as_ref().and_then(|earlier| earlier.grade);
        let is_news = grade != known_grade || self.sessions[serial].graded.is_none();
        self.sessions.edit(serial).report = Some(Box::new(report));
        self.redirect_grade(serial);

        let mut effects = Vec::new();
        if let Some(grade) = grade.filter(|_| is_news) {
            let learned = if gradable { self.learn(serial, grade) } else { Err(cut_short()) };
            effects
                .extend(learned.err().map(|error| format!("the grade was not counted: {error}")));
        }
        if done == Some(true) {
            effects.extend(self.finish(serial));
        }
        if let Some(outcome) = outcome {
            effects.extend(self.follow_up(serial, outcome, bearing));
        }
        effects
    }

    /// Accepts a session's "done" for the keys that have not been granted since.
    fn finish(&mut self, serial: Serial) -> Option<String> {
        let session = &self.sessions[serial];
        if session.end.is_some_and(|end| end.done) {
            return None;
        }
        if let Some(lost) = session.claims.iter().find(|claim| claim.passed_on)
            && session.finishable().next().is_none()
        {
            return Some(format!("\"done\" was not accepted: {} has been granted since", lost.key));
        }
        let (name, work) = (session.name.clone(), session.work().cloned());
        for key in session.finishable().cloned().collect::<Vec<Key>>() {
            let once = self.sessions[serial].claim(&key).is_some_and(|claim| claim.once);
            if let Some(Work { source: Source::Idea { id, phase, .. }, .. }) =
                work.as_ref().filter(|work| work.key == key)
            {
                self.lanes.ideas.advance(id, *phase);
            } else if !self.finish_task(&key, work.is_some() && !once) && once {
                self.sessions.done_keys.insert(key.clone(), self.now.wall);
            }
            self.key_changed(&key);
            self.emit_for(Some(name.clone()), Kind::Done, key.shared(), "");
            self.sessions.edit(serial).end.as_mut().expect("it has ended").done = true;
        }
        None
    }

    /// Rests, strikes and cooldowns for what a session held.
    fn follow_up(&mut self, serial: Serial, outcome: Outcome, bearing: Bearing) -> Vec<String> {
        let session = &self.sessions[serial];
        let work = session.work().filter(|work| session.claim(&work.key).is_some()).cloned();
        let arm = session.arm().map(|arm| self.policy.present_name(arm).clone());
        let done = session.end.is_some_and(|end| end.done);
        let (selected, key) = (session.selection.is_some(), work.as_ref().map(|work| &work.key));

        let mut effects = Vec::new();
        let blame = match bearing {
            Bearing::Nothing => return effects,
            _ if outcome.is_providers_fault() => Blame::Arm,
            Bearing::Crash(crash) if selected && !done => {
                self.record_crash(arm.as_ref(), key, crash, &mut effects)
            }
            Bearing::Crash(_) | Bearing::Outcome => {
                if selected {
                    self.breaker.record_run(arm.as_ref(), key);
                }
                Blame::Work
            }
        };
        if blame == Blame::Arm {
            self.gates.forget_queues(serial);
            effects.extend(key.map(|key| format!("{key} is free again, with no strike")));
            return effects;
        }

        for key in self.keys_of(serial) {
            self.cool_lane_key(serial, &key);
        }
        match work {
            Some(Work { source: Source::Task { id, fingerprint }, .. }) if !done => {
                effects.extend(self.rest_task(&id, outcome, fingerprint));
            }
            Some(work) => effects.extend(self.rest_lane(serial, &work, outcome)),
            None => {}
        }
        effects
    }

    /// Tells the bandit that an arm reported back, and cools it if its provider was at fault.
    fn credit_arm(&mut self, serial: Serial) -> Option<String> {
        let session = &self.sessions[serial];
        let arm = self.policy.present_name(session.arm()?).clone();
        let report = session.report.as_deref()?;
        self.bandit.report(&arm, report.cost);
        let chosen = session.granted_arm().map(|chosen| self.policy.present_name(chosen));
        if let Some(chosen) = chosen.filter(|chosen| **chosen != arm) {
            self.bandit.substitute(chosen);
        }

        let (usual, reason) = match report.outcome? {
            Outcome::RateLimited => (self.policy.failures.rate_limit_for, "rate limit"),
            Outcome::Outage => (self.policy.failures.outage_for, "outage"),
            _ => return None,
        };
        let period = report.retry_after.unwrap_or(usual);
        let account = self.policy.arms.get(&arm).and_then(|arm| arm.account.as_ref());
        let key = account.map_or_else(|| Key::arm(&arm), Key::account);
        self.cool(&key, period, Cause::Provider, reason);
        self.emit(Kind::CooldownSet, &key, format!("for {period}: {reason}"));
        Some(format!("{key} cools down for {period}"))
    }
}

fn cut_short() -> Error {
    Error::Conflict("the session was stopped from outside".into())
}
