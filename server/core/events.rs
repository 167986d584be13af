//! A bounded feed of what happened, which watchers pull by cursor.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::rows::{Table, is_default};
use super::sessions::SessionName;
use super::{Fleet, limits};

/// Keeps rows small however much one commit does.
const EVENTS_PER_ROW: usize = 128;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    pub kind: Kind,
    pub subject: Arc<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub session: Option<SessionName>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Selected,
    Claimed,
    Released,
    Reported,
    Lapsed,
    Cancelled,
    TimedOut,
    Graded,
    Done,
    Parked,
    Reopened,
    CooldownSet,
    CooldownCleared,
    SupplySet,
    GateCleared,
    GateApproved,
    ArmBlocked,
    AlertOpened,
    AlertResolved,
    Paused,
    Resumed,
    PolicyChanged,
    Restored,
}

impl Kind {
    /// Every session makes some of these.
    pub fn is_routine(self) -> bool {
        use Kind::*;
        matches!(self, Selected | Claimed | Released | Reported | Graded | Done)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Cursors count events without gaps: from 1, and after a restore from higher than before.
#[derive(Debug, Default)]
pub struct Events {
    /// The events of one commit share a row, under the cursor of the first.
    pub(super) rows: Table<u64, Vec<Event>>,
    unsealed: Vec<Event>,
}

impl Events {
    /// The cursor of the newest event that has been handed to the store.
    pub fn latest(&self) -> u64 {
        self.rows.last_key_value().map_or(0, |(first, events)| first + events.len() as u64 - 1)
    }

    /// The events that are still kept after `cursor`, oldest first.
    pub fn after(&self, cursor: u64) -> impl Iterator<Item = (u64, &Event)> {
        let start = self.rows.range(..=cursor).next_back().map_or(0, |(first, _)| *first);
        (self.rows.range(start..))
            .flat_map(|(first, events)| (*first..).zip(events))
            .skip_while(move |(position, _)| *position <= cursor)
    }

    /// Numbers the events afresh from just above `floor`, and tells by how much they moved.
    pub(super) fn move_above(&mut self, floor: u64) -> u64 {
        self.seal(u64::MAX);
        let firsts = Vec::from_iter(self.rows.keys().copied());
        let shift = firsts.first().map_or(0, |first| floor + 1 - first);
        for first in firsts.iter().rev() {
            let events = self.rows.remove(first).expect("it was just listed");
            self.rows.insert(first + shift, events);
        }
        shift
    }

    /// Moves new events into rows, and drops the rows that lie wholly before the last `keep`.
    pub(super) fn seal(&mut self, keep: u64) {
        // The next commit is likely to be as busy.
        let room = Vec::with_capacity(self.unsealed.len().min(EVENTS_PER_ROW));
        let mut unsealed = std::mem::replace(&mut self.unsealed, room).into_iter().peekable();
        while unsealed.peek().is_some() {
            self.rows.insert(self.latest() + 1, unsealed.by_ref().take(EVENTS_PER_ROW).collect());
        }
        while let Some((&first, events)) = self.rows.first_key_value()
            && self.latest() + 1 - (first + events.len() as u64) >= keep.max(1)
        {
            self.rows.remove(&first);
        }
    }
}

impl Fleet {
    pub fn events(&self) -> &Events {
        &self.events
    }

    pub(super) fn emit(&mut self, kind: Kind, subject: &str, detail: impl Into<String>) {
        self.emit_for(None, kind, subject.into(), detail);
    }

    pub(super) fn emit_for(
        &mut self,
        session: Option<SessionName>,
        kind: Kind,
        subject: Arc<str>,
        detail: impl Into<String>,
    ) {
        let (at, mut detail) = (self.now.wall, detail.into());
        detail.truncate(detail.floor_char_boundary(limits::EVENT_BYTES));
        self.events.unsealed.push(Event { at, kind, subject, session, detail });
    }
}
