//! All sessions, live and recently ended, and the indexes over them.

use std::collections::{BTreeMap, HashMap, VecDeque};

use jiff::Timestamp;

use super::leases::Leases;
use super::{Claim, End, EndCause, Hold, Serial, Session};
use crate::server::core::error::{Error, Result};
use crate::server::core::names::{ArmId, Key, SessionId};
use crate::server::core::rows::Table;
use crate::server::core::select::Selection;

#[derive(Debug, Default)]
pub struct Sessions {
    pub(in crate::server::core) rows: Table<Serial, Session>,
    /// Once-only keys that were reported done, and when.
    pub(in crate::server::core) done_keys: Table<Key, Timestamp>,
    pub(super) leases: Leases,
    by_id: HashMap<SessionId, Serial>,
    holds: BTreeMap<Key, Hold>,
    /// Keys that an ended session could still report done, as nobody has had them since.
    unsettled: HashMap<Key, Serial>,
    /// Live sessions opened by Select, in all and on each arm.
    running: u32,
    running_on: BTreeMap<ArmId, u32>,
    /// Oldest first. They are kept apart so that a flood of claims cannot push out a session
    /// whose grade is still to come.
    ended_selections: VecDeque<Serial>,
    ended_claims: VecDeque<Serial>,
    last_end: u64,
    /// Ended sessions whose holders may be listening.
    pub(super) to_notify: Vec<(SessionId, EndCause)>,
}

impl std::ops::Index<Serial> for Sessions {
    type Output = Session;
    fn index(&self, serial: Serial) -> &Session {
        &self.rows[&serial]
    }
}

impl Sessions {
    pub fn all(&self) -> &BTreeMap<Serial, Session> {
        &self.rows
    }

    /// Live sessions up to and including `newest`, newest first.
    pub fn live_from(&self, newest: Serial) -> impl Iterator<Item = &Session> {
        self.leases.holders(newest).map(|serial| &self[serial])
    }

    pub fn live_newest_first(&self) -> impl Iterator<Item = &Session> {
        self.live_from(Serial(u64::MAX))
    }

    pub fn live_count(&self) -> usize {
        self.leases.len()
    }

    /// Ended sessions that Select opened, the latest to end first.
    pub fn ended_selections(&self) -> impl Iterator<Item = &Session> {
        self.ended_selections.iter().rev().map(|serial| &self[*serial])
    }

    /// Once any ended session has been forgotten, the time before which selected ones may be.
    pub fn complete_since(&self) -> Option<Timestamp> {
        let kept = self.ended_selections.len() + self.ended_claims.len();
        let oldest = self.ended_selections.front().filter(|_| self.last_end > kept as u64)?;
        self[*oldest].end.map(|end| end.at)
    }

    pub fn holds(&self) -> &BTreeMap<Key, Hold> {
        &self.holds
    }

    /// How many live sessions Select opened. This is what the fleet cap and the calm window count.
    pub fn running(&self) -> u32 {
        self.running
    }

    pub fn running_on(&self, arm: &ArmId) -> u32 {
        self.running_on.get(arm).copied().unwrap_or(0)
    }

    pub fn by_id(&self, id: &str) -> Option<&Session> {
        self.by_id.get(id).map(|serial| &self[*serial])
    }

    /// Finds a session by its id, which only its holder knows.
    pub fn get(&self, id: &SessionId) -> Result<&Session> {
        self.by_id(id).ok_or_else(|| {
            Error::NotFound(match self.by_name(id) {
                Some(_) => {
                    format!("{id} is a session's name; this needs the id that its holder has")
                }
                None => {
                    "there is no session with that id: it never began, or ended long ago".into()
                }
            })
        })
    }

    /// Finds a session by its id or its name.
    pub fn find(&self, id_or_name: &str) -> Result<&Session> {
        self.by_id(id_or_name).or_else(|| self.by_name(id_or_name)).ok_or_else(|| {
            Error::NotFound(format!("there is no session {id_or_name:?}; `sessions` lists them"))
        })
    }

    fn by_name(&self, name: &str) -> Option<&Session> {
        let (agent, serial) = name.rsplit_once('#')?;
        let session = self.rows.get(&serial.parse().ok()?)?;
        (**session.agent() == agent.to_lowercase()).then_some(session)
    }

    pub(super) fn edit(&mut self, serial: Serial) -> &mut Session {
        self.rows.get_mut(&serial).expect("indexes name only stored sessions")
    }

    /// Rebuilds the indexes from the rows.
    pub(super) fn index(&mut self) {
        let mut ended = Vec::new();
        let rows = std::mem::take(&mut self.rows);
        for (&serial, session) in rows.iter() {
            self.by_id.insert(session.id.clone(), serial);
            if let Some(end) = session.end {
                ended.push((end.order, session));
                continue;
            }
            for claim in &session.claims {
                self.holds.insert(claim.key.clone(), Hold { holder: serial, token: claim.token });
            }
            session.selection.iter().for_each(|selection| self.count(selection, 1));
        }
        ended.sort_unstable_by_key(|(order, _)| *order);
        for (order, session) in ended {
            self.last_end = order;
            self.file_as_ended(session);
        }
        self.rows = rows;
    }

    pub(super) fn insert(&mut self, session: Session) {
        self.by_id.insert(session.id.clone(), session.serial());
        self.rows.insert(session.serial(), session);
    }

    pub(in crate::server::core) fn attach(&mut self, serial: Serial, selection: Box<Selection>) {
        self.count(&selection, 1);
        self.edit(serial).selection = Some(selection);
    }

    fn count(&mut self, selection: &Selection, change: i32) {
        self.running = self.running.strict_add_signed(change);
        if let Some(arm) = &selection.arm {
            let running = self.running_on.entry(arm.clone()).or_default();
            *running = running.strict_add_signed(change);
        }
    }

    pub(super) fn add_claim(&mut self, serial: Serial, claim: Claim) {
        if let Some(predecessor) = self.unsettled.remove(&claim.key) {
            let mut claims = self.edit(predecessor).claims.iter_mut();
            claims.find(|old| old.key == claim.key).expect("it was indexed").passed_on = true;
        }
        let previous =
            self.holds.insert(claim.key.clone(), Hold { holder: serial, token: claim.token });
        assert!(previous.is_none(), "{} was granted twice", claim.key);
        let claims = &mut self.edit(serial).claims;
        // Most sessions have one key, and thousands of ended ones are kept.
        claims.reserve_exact(1);
        claims.push(claim);
    }

    pub(super) fn remove_claim(&mut self, serial: Serial, key: &Key) {
        self.holds.remove(key);
        self.edit(serial).claims.retain(|claim| claim.key != *key);
    }

    /// Ends a live session and frees its keys. Of its kind, only the last `keep` are remembered.
    pub(super) fn close(&mut self, serial: Serial, cause: EndCause, at: Timestamp, keep: usize) {
        self.leases.remove(serial);
        self.last_end += 1;
        let mut rows = std::mem::take(&mut self.rows);
        let session = rows.get_mut(&serial).expect("a live session is stored");
        session.end = Some(End { cause, at, order: self.last_end, reported: false, done: false });
        for claim in &session.claims {
            self.holds.remove(&claim.key);
        }
        session.selection.iter().for_each(|selection| self.count(selection, -1));
        if session.terms.renewing || !matches!(cause, EndCause::Reported | EndCause::Released) {
            self.to_notify.push((session.id.clone(), cause));
        }
        self.file_as_ended(session);
        let selected = session.selection.is_some();
        self.rows = rows;

        while self.ended(selected).len() > keep {
            let oldest = self.ended(selected).pop_front().expect("it is not empty");
            self.mark_settled(oldest);
            let forgotten = self.rows.remove(&oldest).expect("an ended session is stored");
            self.by_id.remove(&forgotten.id);
        }
    }

    fn ended(&mut self, selected: bool) -> &mut VecDeque<Serial> {
        if selected { &mut self.ended_selections } else { &mut self.ended_claims }
    }

    fn file_as_ended(&mut self, session: &Session) {
        self.ended(session.selection.is_some()).push_back(session.serial());
        if session.end.is_some_and(|end| !end.reported) {
            self.unsettled.extend(session.finishable().map(|key| (key.clone(), session.serial())));
        }
    }

    /// Notes that no further report can come from an ended session.
    pub(super) fn mark_settled(&mut self, serial: Serial) {
        for key in self.rows[&serial].finishable() {
            if self.unsettled.get(key) == Some(&serial) {
                self.unsettled.remove(key);
            }
        }
    }

    pub(in crate::server::core) fn next_expiry(&self) -> Option<std::time::Duration> {
        self.leases.next_expiry().map(|(at, _)| at)
    }
}
