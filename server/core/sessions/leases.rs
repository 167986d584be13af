//! Leases: opening, renewing and ending sessions.
//!
//! Deadlines are on the monotonic clock and live in memory only, so a renewal writes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::{EndCause, Serial, Session, SessionName, Sessions, Terms};
use crate::server::core::error::{Result, within};
use crate::server::core::events::Kind;
use crate::server::core::names::{Agent, Invalid, Key, SessionId, Token};
use crate::server::core::time::{Period, after, between};
use crate::server::core::{Fleet, limits};

/// A wrapper stops its process at the maximum runtime by itself. It keeps the lease this much
/// longer, so that the work is not granted again while that process is dying or being graded.
const TIME_TO_STOP: Duration = Duration::from_secs(360);

/// The terms that a caller asks for. The policy fills in the rest.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LeaseAsk {
    pub ttl: Option<Period>,
    pub max_runtime: Option<Period>,
    pub renewing: bool,
    pub supervised: bool,
}

impl LeaseAsk {
    pub(in crate::server::core) fn validate(&self) -> Result<()> {
        if [self.ttl, self.max_runtime].iter().flatten().any(|p| p.get() < limits::SHORTEST_TTL) {
            return Err(Invalid("a TTL or a maximum runtime must be at least 100ms".into()).into());
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy)]
struct Lease {
    lapses_at: Duration,
    times_out_at: Duration,
}

impl Lease {
    fn ends_at(self) -> Duration {
        self.lapses_at.min(self.times_out_at)
    }
}

#[derive(Debug, Default)]
pub(super) struct Leases {
    by_holder: BTreeMap<Serial, Lease>,
    by_end: BTreeSet<(Duration, Serial)>,
}

impl Leases {
    pub fn len(&self) -> usize {
        self.by_holder.len()
    }

    pub fn holders(&self, newest: Serial) -> impl Iterator<Item = Serial> {
        self.by_holder.range(..=newest).rev().map(|(serial, _)| *serial)
    }

    pub fn next_expiry(&self) -> Option<(Duration, Serial)> {
        self.by_end.first().copied()
    }

    pub fn remove(&mut self, serial: Serial) {
        if let Some(lease) = self.by_holder.remove(&serial) {
            self.by_end.remove(&(lease.ends_at(), serial));
        }
    }

    fn set(&mut self, serial: Serial, lease: Lease) {
        if let Some(old) = self.by_holder.insert(serial, lease) {
            self.by_end.remove(&(old.ends_at(), serial));
        }
        self.by_end.insert((lease.ends_at(), serial));
    }
}

impl Fleet {
    pub fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    /// Gives a live session its full TTL again. Returns the session, live or not, if it is known.
    pub fn renew(&mut self, id: &SessionId) -> Option<&Session> {
        self.end_if_void(id);
        let serial = self.sessions.by_id(id)?.serial();
        self.extend_lease(serial);
        Some(&self.sessions[serial])
    }

    /// Ends a session from outside, if it is live.
    pub fn cancel(&mut self, id_or_name: &str) -> Result<&Session> {
        let serial = self.sessions.find(id_or_name)?.serial();
        if self.sessions[serial].is_live() {
            self.revoke(serial, EndCause::Cancelled);
        }
        Ok(&self.sessions[serial])
    }

    /// Gives every lease its full TTL from `monotonic`. Call it after a stall, in which no holder
    /// could have renewed, before the next command.
    pub fn forgive_stall(&mut self, monotonic: Duration) {
        self.now.monotonic = monotonic;
        for serial in self.sessions.leases.holders(Serial(u64::MAX)).collect::<Vec<_>>() {
            self.extend_lease(serial);
        }
    }

    /// Sessions that have ended since the last call, and whose holders may not know.
    pub fn take_lost_leases(&mut self) -> Vec<(SessionId, EndCause)> {
        std::mem::take(&mut self.sessions.to_notify)
    }

    /// When a live session ends if it is not renewed.
    pub fn lease_ends(&self, serial: Serial) -> Option<Timestamp> {
        let lease = self.sessions.leases.by_holder.get(&serial)?;
        Some(after(self.now.wall, lease.ends_at().saturating_sub(self.now.monotonic)))
    }

    pub fn runtime_left(&self, session: &Session) -> Option<Duration> {
        let run = between(session.terms.timed_from.unwrap_or(session.started_at), self.now.wall);
        Some(session.terms.max_runtime?.get().saturating_sub(run))
    }

    pub(in crate::server::core) fn room_for_session(&self) -> Result<()> {
        within(self.sessions.live_count() + 1, limits::LIVE_SESSIONS, "live sessions")
    }

    /// Opens the session that `token` is being granted to, or renews it if it is already live.
    pub(in crate::server::core) fn open_session(
        &mut self,
        id: &SessionId,
        agent: &Agent,
        lease: LeaseAsk,
        token: Token,
    ) -> Serial {
        if let Some(serial) = self.sessions.by_id(id).map(Session::serial) {
            self.rejoin(serial, lease);
            return serial;
        }
        let serial = Serial(token.0);
        self.sessions.insert(Session {
            id: id.clone(),
            name: SessionName(agent.clone(), serial),
            started_at: self.now.wall,
            terms: self.terms(lease, None),
            claims: Vec::new(),
            selection: None,
            report: None,
            graded: None,
            end: None,
        });
        self.start_lease(serial);
        serial
    }

    /// Renews a live session for a retry, or for a worker that was handed its id and may ask
    /// for other terms.
    pub(in crate::server::core) fn rejoin(&mut self, serial: Serial, lease: LeaseAsk) {
        let old = self.sessions[serial].terms;
        let mut new = self.terms(lease, Some(old));
        // The time that the session waited for this worker is not the worker's.
        let is_taken_over = new.supervised && !old.supervised;
        if new.max_runtime.is_some() && (is_taken_over || new.max_runtime != old.max_runtime) {
            new.timed_from = Some(self.now.wall);
        }
        if new == old {
            self.extend_lease(serial);
        } else {
            self.sessions.edit(serial).terms = new;
            self.start_lease(serial);
        }
    }

    fn terms(&self, ask: LeaseAsk, old: Option<Terms>) -> Terms {
        let defaults = &self.policy.sessions;
        let renewing = ask.renewing || ask.supervised;
        let usual_ttl = match old {
            Some(old) if old.renewing || !renewing => old.ttl,
            _ if renewing => defaults.renewed_ttl,
            _ => defaults.ttl,
        };
        Terms {
            ttl: ask.ttl.unwrap_or(usual_ttl),
            max_runtime: ask.max_runtime.or(old.and_then(|old| old.max_runtime)),
            timed_from: old.and_then(|old| old.timed_from),
            renewing: renewing || old.is_some_and(|old| old.renewing),
            supervised: ask.supervised || old.is_some_and(|old| old.supervised),
        }
    }

    fn start_lease(&mut self, serial: Serial) {
        let session = &self.sessions[serial];
        let slack = if session.terms.supervised { TIME_TO_STOP } else { Duration::ZERO };
        let lease = Lease {
            lapses_at: self.now.monotonic + session.terms.ttl.get(),
            times_out_at: (self.runtime_left(session))
                .map_or(Duration::MAX, |left| self.now.monotonic + left + slack),
        };
        self.sessions.leases.set(serial, lease);
    }

    fn extend_lease(&mut self, serial: Serial) {
        if let Some(&lease) = self.sessions.leases.by_holder.get(&serial) {
            let lapses_at = self.now.monotonic + self.sessions[serial].terms.ttl.get();
            self.sessions.leases.set(serial, Lease { lapses_at, ..lease });
        }
    }

    pub(in crate::server::core) fn resume_sessions(&mut self) {
        self.sessions.index();
        let live = self.sessions.all().values().filter(|session| session.is_live());
        for serial in live.map(Session::serial).collect::<Vec<_>>() {
            self.start_lease(serial);
            if let Some(selection) = &self.sessions[serial].selection {
                self.gates.enter_queues(serial, &selection.queues);
            }
        }
    }

    pub(in crate::server::core) fn expire_sessions(&mut self) {
        while let Some((at, serial)) = self.sessions.leases.next_expiry()
            && at <= self.now.monotonic
        {
            let timed_out = self.sessions.leases.by_holder[&serial].times_out_at == at;
            self.revoke(serial, if timed_out { EndCause::TimedOut } else { EndCause::Lapsed });
        }
    }

    /// Ends a session without a word from its holder.
    pub(in crate::server::core) fn revoke(&mut self, serial: Serial, cause: EndCause) {
        self.end_session(serial, cause, String::new());
        self.conclude_unreported(serial, cause);
    }

    /// Frees all of a live session's keys together.
    pub(super) fn end_session(&mut self, serial: Serial, cause: EndCause, detail: String) {
        self.sessions.close(serial, cause, self.now.wall, self.policy.sessions.keep);
        self.gates.leave_queues(serial, self.now.wall);
        self.waiters.session_ended(&self.sessions[serial].id);
        for key in self.keys_of(serial) {
            self.key_changed(&key);
        }
        let kind = match cause {
            EndCause::Reported => Kind::Reported,
            EndCause::Released => Kind::Released,
            EndCause::Lapsed => Kind::Lapsed,
            EndCause::Cancelled => Kind::Cancelled,
            EndCause::TimedOut => Kind::TimedOut,
        };
        self.emit_about(serial, kind, detail);
    }

    pub(in crate::server::core) fn emit_about(
        &mut self,
        serial: Serial,
        kind: Kind,
        detail: String,
    ) {
        let session = &self.sessions[serial];
        let (name, subject) = (session.name.clone(), session.subject().map(Key::shared));
        self.emit_for(Some(name), kind, subject.unwrap_or_default(), detail);
    }
}
