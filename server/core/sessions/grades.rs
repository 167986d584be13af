//! Grades: each counts once, for the arm that ran, in whatever order it and the report arrive.

use super::{Graded, Serial};
use crate::server::core::Fleet;
use crate::server::core::error::{Error, Result};
use crate::server::core::events::Kind;
use crate::server::core::names::{Grade, SessionId};

impl Fleet {
    /// Grades a session, or corrects its grade. Returns the grade that this one replaces.
    pub fn grade(&mut self, id: &SessionId, grade: Grade) -> Result<(Serial, Option<Grade>)> {
        let session = self.sessions.get(id)?;
        let serial = session.serial();
        if session.is_live() {
            let held = self.sessions.edit(serial).report.get_or_insert_default();
            return Ok((serial, held.grade.replace(grade)));
        }
        let previous = session.grade();
        self.learn(serial, grade)?;
        Ok((serial, previous))
    }

    /// Teaches a session's grade to all that learn from it, once however often it is given.
    pub(super) fn learn(&mut self, serial: Serial, grade: Grade) -> Result<()> {
        let session = &self.sessions[serial];
        let (name, previous) = (&session.name, session.grade());
        if previous == Some(grade) {
            return Ok(());
        }
        if let Some(outcome) = session.providers_fault() {
            return Err(Error::Conflict(format!(
                "{name} ended as {outcome}, which takes no grade"
            )));
        }

        let (policy, category) = (&self.policy.bandit, session.category());
        let taught = match session.graded.as_deref() {
            Some(Graded { grade: old, taught: Some((arm, receipt)) }) => {
                let arm = self.policy.present_name(arm);
                if !self.bandit.regrade(policy, arm, category, receipt, *old, grade) {
                    return Err(Error::Conflict(format!("{name} is too long ago to be regraded")));
                }
                Some((arm.clone(), *receipt))
            }
            _ => session.arm().map(|arm| {
                let arm = self.policy.present_name(arm);
                (arm.clone(), self.bandit.grade(policy, arm, category, grade))
            }),
        };
        if let Some(selection) = &session.selection
            && let Some(work) = &selection.work
        {
            self.histories.learn(session.agent(), &selection.after, category, grade, previous);
            self.lanes.learn(work, grade, previous);
        }
        self.sessions.edit(serial).graded = Some(Box::new(Graded { grade, taught }));
        self.emit_about(serial, Kind::Graded, format!("{:.2}", grade.get()));
        Ok(())
    }

    /// Takes a grade that came before the report from its arm, if the report shows that another
    /// arm ran or that the provider was at fault.
    pub(super) fn redirect_grade(&mut self, serial: Serial) {
        let session = &self.sessions[serial];
        let Some(&Graded { grade, ref taught }) = session.graded.as_deref() else { return };
        let (policy, category) = (&self.policy.bandit, session.category());
        let due = session.arm().filter(|_| session.providers_fault().is_none());
        let due = due.map(|arm| self.policy.present_name(arm));
        if let Some((arm, receipt)) = taught {
            let arm = self.policy.present_name(arm);
            if Some(arm) == due || !self.bandit.withdraw(policy, arm, category, receipt, grade) {
                return;
            }
        }
        let taught = due.map(|arm| (arm.clone(), self.bandit.grade(policy, arm, category, grade)));
        self.sessions.edit(serial).graded = Some(Box::new(Graded { grade, taught }));
    }
}
