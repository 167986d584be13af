//! The demo's verdict: what the clients were told, set against what the server has on record.

use std::collections::BTreeSet;

use fleetcoord::proto::Session;
use serde::Serialize;

use super::worker::Finished;
use super::workspace::GATED;
use crate::output::Page;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    sessions: usize,
    granted_twice: usize,
    tokens_reused: usize,
    gated_granted: usize,
    leases_lost: usize,
    reports_lost: usize,
}

impl Tally {
    pub fn count(finished: &[Finished], on_record: &[Session]) -> Self {
        let work: BTreeSet<_> = finished.iter().map(|ended| ended.grant.work.clone()).collect();
        let tokens: BTreeSet<_> = finished.iter().map(|ended| ended.grant.token).collect();
        let recorded = |ended: &Finished| {
            on_record.iter().any(|session| {
                session.work.as_ref().is_some_and(|work| work.key == ended.grant.work)
                    && session.arm() == ended.grant.arm
                    && session.reward == Some(ended.grade)
                    && session.done
            })
        };
        Self {
            sessions: finished.len(),
            granted_twice: finished.len() - work.len(),
            tokens_reused: finished.len() - tokens.len(),
            gated_granted: GATED
                .iter()
                .filter(|(id, _)| work.contains(&format!("task:{id}")))
                .count(),
            leases_lost: finished.iter().filter(|ended| !ended.kept_lease).count(),
            reports_lost: finished.iter().filter(|ended| !recorded(ended)).count(),
        }
    }

    pub fn is_clean(&self) -> bool {
        *self == Self { sessions: self.sessions, ..Self::default() }
    }

    pub fn describe(&self, page: &mut Page) {
        page.line(format!(
            "\u{2500}\u{2500} {} sessions and one kill -9 \u{2500}\u{2500}",
            self.sessions
        ));
        page.columns(
            [
                ("  tasks granted twice", self.granted_twice),
                ("  fencing tokens reused", self.tokens_reused),
                ("  gated tasks granted", self.gated_granted),
                ("  leases lost", self.leases_lost),
                ("  reports lost", self.reports_lost),
            ]
            .map(|(fault, count)| [fault.into(), count.to_string()]),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::super::worker::Grant;
    use super::*;

    #[test]
    fn every_kind_of_fault_is_counted() {
        let grant = Grant { work: "task:rotate-keys".into(), token: 1, arm: "a:b".into() };
        let ended = |kept_lease| Finished { grant: grant.clone(), grade: 0.5, kept_lease };
        let tally = Tally::count(&[ended(true), ended(false)], &[]);
        let expected = Tally {
            sessions: 2,
            granted_twice: 1,
            tokens_reused: 1,
            gated_granted: 1,
            leases_lost: 1,
            reports_lost: 2,
        };
        assert_eq!(tally, expected);
        assert!(!tally.is_clean());
    }
}
