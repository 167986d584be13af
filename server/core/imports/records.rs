//! Importing the records of single sessions.

use jiff::Timestamp;

use super::ledger::{Hash, Lesson};
use super::{Skip, Tally};
use crate::server::core::error::{Result, within};
use crate::server::core::names::{Agent, ArmId, Category, Grade};
use crate::server::core::select::Before;
use crate::server::core::sessions::{Outcome, Session};
use crate::server::core::{Fleet, limits};

const EXPORTED: &str = "fleetcoord-";

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub id: String,
    pub ended_at: Timestamp,
    /// As the record spells it.
    pub arm: Option<ArmId>,
    pub category: Option<Category>,
    pub outcome: Option<Outcome>,
    pub grade: Option<Grade>,
    pub cost: Option<f64>,
}

/// What a session is called in an export. Its start tells it from those of other fleets.
pub fn record_id(session: &Session) -> String {
    format!("{EXPORTED}{}-{:x}", session.serial(), session.started_at.as_microsecond())
}

enum Verdict {
    New(ArmId, Grade),
    Correction { arm: ArmId, lesson: Lesson, old: Grade, new: Grade },
    UnknownArm(ArmId),
    Skip(Skip),
}

impl Fleet {
    /// Learns from `records`, which are oldest first and follow sessions of the categories
    /// `before`. Only a record that teaches something is remembered, so one that is skipped
    /// is taken by a later import if it has gained a grade or an alias.
    pub fn import_records(
        &mut self,
        agent: &Agent,
        mut before: Before,
        records: &[Record],
        dry_run: bool,
    ) -> Result<Tally> {
        within(records.len(), limits::IMPORT_BATCH, "records in one request")?;
        let room = limits::IMPORTED_RECORDS.saturating_sub(self.imports.records());
        if records.len() > room {
            let new = records.iter().filter(|it| matches!(self.judge_record(it), Verdict::New(..)));
            let count = self.imports.records() + new.count();
            within(count, limits::IMPORTED_RECORDS, "imported records")?;
        }

        let mut tally = Tally::default();
        for record in records {
            match self.judge_record(record) {
                Verdict::New(arm, grade) => {
                    tally.take(1, self.imports.is_summarised(&arm, record.ended_at));
                    if !dry_run {
                        self.learn_record(agent, &before, record, &arm, grade);
                    }
                }
                Verdict::Correction { arm, lesson, old, new } => {
                    tally.corrected += 1;
                    if !dry_run {
                        let Lesson { agent, before, category, receipt } = &lesson;
                        let category = category.as_ref();
                        self.bandit.regrade(&self.policy.bandit, &arm, category, receipt, old, new);
                        self.histories.learn(agent, before, category, new, Some(old));
                        self.imports.correct(Hash::of(&record.id), new);
                    }
                }
                Verdict::UnknownArm(name) => tally.skip_unknown(&name),
                Verdict::Skip(reason) => tally.skip(1, reason),
            }
            before = [before[1].take(), record.category.clone()];
        }
        Ok(tally)
    }

    fn judge_record(&self, record: &Record) -> Verdict {
        if record.outcome.is_some_and(Outcome::is_providers_fault) {
            return Verdict::Skip(Skip::ProviderFault);
        }
        let Some(new) = record.grade else { return Verdict::Skip(Skip::Ungraded) };
        if self.is_own(record) {
            return Verdict::Skip(Skip::AlreadyCounted);
        }

        let hash = Hash::of(&record.id);
        if let Some((arm, old)) = self.imports.find(hash) {
            let arm = self.policy.arm(arm).unwrap_or(arm).clone();
            let lesson = self.imports.lesson(hash).filter(|it| self.bandit.is_recent(&it.receipt));
            return match lesson {
                _ if old == new => Verdict::Skip(Skip::AlreadyCounted),
                Some(lesson) => Verdict::Correction { arm, lesson: lesson.clone(), old, new },
                None => Verdict::Skip(Skip::TooOldToRegrade),
            };
        }
        let Some(name) = &record.arm else { return Verdict::Skip(Skip::NoModel) };
        match self.policy.imported_arm(name) {
            Some(arm) => Verdict::New(arm.clone(), new),
            None => Verdict::UnknownArm(name.clone()),
        }
    }

    /// Whether it is an export of a session of this fleet, or of one that it may have forgotten.
    fn is_own(&self, record: &Record) -> bool {
        let serial = record.id.strip_prefix(EXPORTED).and_then(|rest| rest.split_once('-'));
        let Some(serial) = serial.and_then(|(serial, _)| serial.parse().ok()) else { return false };
        match self.sessions.all().get(&serial) {
            Some(session) => record_id(session) == record.id,
            None => {
                serial.0 <= self.meta.last_token.0
                    && self.sessions.complete_since().is_some_and(|since| record.ended_at <= since)
            }
        }
    }

    fn learn_record(
        &mut self,
        agent: &Agent,
        before: &Before,
        record: &Record,
        arm: &ArmId,
        grade: Grade,
    ) {
        let (hash, category) = (Hash::of(&record.id), record.category.as_ref());
        self.imports.add(hash, arm, record.ended_at, grade);
        self.histories.learn(agent, before, category, grade, None);
        self.bandit.report(arm, record.cost);
        if !self.imports.match_with_summary(arm, record.ended_at, grade) {
            let receipt = self.bandit.grade(&self.policy.bandit, arm, category, grade);
            let (agent, before, category) = (agent.clone(), before.clone(), category.cloned());
            self.imports.add_lesson(hash, Lesson { agent, before, category, receipt });
        }
    }
}
