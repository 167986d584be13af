//! What changes in a fleet's state when it comes back from a backup.
//!
//! The fleet went on after the backup, and nothing here says how far. It granted tokens and
//! numbered events, and it may have ended any session that is live here and passed its keys on.

use serde::{Deserialize, Serialize};

use super::Fleet;
use super::cooldowns::Cause;
use super::events::Kind;
use super::names::{SessionId, Token};
use super::sessions::{EndCause, Serial};
use super::time::between;

/// Half of what a JSON number holds exactly. Microseconds reach it in the year 2112.
const HIGHEST_FLOOR: u64 = 1 << 52;

/// The latest restore.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Restore {
    /// Sessions up to this number have lost their leases.
    void_through: u64,
    /// Cursors up to this one are from before. The backup's events moved up by `shift`.
    floor: u64,
    shift: u64,
    /// The cursor of the last of those events.
    last_moved: u64,
}

/// The highest numbers that a fleet has given out.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reached {
    pub token: Token,
    pub cursor: u64,
}

impl Fleet {
    pub fn reached(&self) -> Reached {
        Reached { token: self.meta.last_token, cursor: self.events.latest() }
    }

    /// Makes a fleet that was loaded from a backup safe to serve, in place of one that had
    /// `reached` so far if that is known. With `keep_sessions`, the caller vouches that nothing
    /// was granted after the backup.
    pub fn restore(&mut self, reached: Reached, keep_sessions: bool) {
        // No fleet grants a token or makes an event every microsecond, so none outruns this.
        let clock = u64::try_from(self.now.wall.as_microsecond()).unwrap_or(0).min(HIGHEST_FLOOR);
        let own = self.reached();
        self.meta.last_token = Token(clock).max(own.token).max(reached.token);

        let floor = clock.max(own.cursor).max(reached.cursor);
        let void_through = if keep_sessions { self.meta.restore.void_through } else { own.token.0 };
        let detail = match self.sessions.live_count() {
            0 => "from a backup".into(),
            live if keep_sessions => format!("from a backup; running sessions kept: {live}"),
            live => format!("from a backup; running sessions that lost their lease: {live}"),
        };
        self.emit(Kind::Restored, "fleet", detail);
        let shift = self.events.move_above(floor);
        let last_moved = self.events.latest() - 1;
        self.meta.restore = Restore { void_through, floor, shift, last_moved };
    }

    /// Where the feed goes on for a watcher at `cursor`. One from before a restore gets what it
    /// has not seen of the backup, and then the event that tells of the restore.
    pub fn resume_cursor(&self, cursor: u64) -> u64 {
        let Restore { floor, shift, last_moved, .. } = self.meta.restore;
        if floor > 0 && cursor <= floor { (cursor + shift).min(last_moved) } else { cursor }
    }

    /// Whether a session's lease was lost in a restore. Its keys are withheld for one TTL all the
    /// same: it, or a successor that the backup does not know, may still be at work.
    pub fn is_void(&self, serial: Serial) -> bool {
        serial.0 <= self.meta.restore.void_through
    }

    /// Ends a void session whose holder is about to rely on its lease.
    pub(super) fn end_if_void(&mut self, id: &SessionId) {
        let serial = self.sessions.by_id(id).map(|session| session.serial());
        let Some(serial) = serial.filter(|serial| self.is_void(*serial)) else { return };
        let Some(lease_ends) = self.lease_ends(serial) else { return };
        let left = between(self.now.wall, lease_ends).try_into().expect("it is at most a TTL");
        for key in self.keys_of(serial) {
            self.cool(&key, left, Cause::Asked, "it was held in the backup that was restored");
        }
        self.revoke(serial, EndCause::Lapsed);
    }
}
