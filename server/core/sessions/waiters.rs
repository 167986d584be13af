//! Claims that wait their turn, in order of arrival. They live in memory only: after a restart,
//! a waiting client asks again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{ClaimAsk, Claimed};
use crate::server::core::error::{Error, Result, within};
use crate::server::core::names::{Key, SessionId};
use crate::server::core::obstacle::Obstacle;
use crate::server::core::{Fleet, limits};

/// A place in the queue. Earlier ones are lower.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

#[derive(Debug, Default)]
pub struct Waiters {
    last_ticket: u64,
    queue: BTreeMap<Ticket, (ClaimAsk, Duration)>,
    by_key: BTreeMap<Key, BTreeSet<Ticket>>,
    by_timeout: BTreeSet<(Duration, Ticket)>,
    /// Those whose answer may have changed.
    stirred: BTreeSet<Ticket>,
    answers: Vec<(Ticket, Result<Claimed>)>,
}

impl Waiters {
    pub(in crate::server::core) fn next_timeout(&self) -> Option<Duration> {
        self.by_timeout.first().map(|(at, _)| *at)
    }

    pub(in crate::server::core) fn key_changed(&mut self, key: &Key) {
        self.stirred.extend(self.by_key.get(key).into_iter().flatten());
    }

    pub(super) fn session_ended(&mut self, id: &SessionId) {
        let its_own = self.queue.iter().filter(|(_, (ask, _))| ask.session == *id);
        self.stirred.extend(its_own.map(|(ticket, _)| ticket));
    }

    fn remove(&mut self, ticket: Ticket) -> Option<ClaimAsk> {
        let (ask, timeout) = self.queue.remove(&ticket)?;
        self.by_timeout.remove(&(timeout, ticket));
        for key in &ask.keys {
            let tickets = self.by_key.get_mut(key).expect("it was indexed");
            tickets.remove(&ticket);
            if tickets.is_empty() {
                self.by_key.remove(key);
            }
            self.key_changed(key);
        }
        Some(ask)
    }
}

impl Fleet {
    pub fn waiting(&self) -> usize {
        self.waiters.queue.len()
    }

    pub fn is_waiting(&self, ticket: Ticket) -> bool {
        self.waiters.queue.contains_key(&ticket)
    }

    /// The answers to waiting claims since the last call.
    pub fn take_answers(&mut self) -> Vec<(Ticket, Result<Claimed>)> {
        std::mem::take(&mut self.waiters.answers)
    }

    /// Takes a claim out of the queue because its caller has gone.
    pub fn withdraw(&mut self, ticket: Ticket) {
        self.waiters.remove(ticket);
    }

    pub(super) fn must_queue(&self, ask: &ClaimAsk) -> bool {
        self.must_wait(ask, Ticket(u64::MAX))
    }

    /// Whether a claim is held up by something that will pass, or by an earlier waiter.
    fn must_wait(&self, ask: &ClaimAsk, ticket: Ticket) -> bool {
        let session = self.sessions.by_id(&ask.session);
        if session.is_some_and(|session| !session.is_live()) {
            return false;
        }
        if let Some(obstacle) = self.claim_obstacle(ask) {
            return !matches!(obstacle, Obstacle::Done { .. });
        }
        // Letting a waiter go first that needs one of this session's keys would stall both.
        let needs_ours = |earlier: &ClaimAsk| {
            earlier.session == ask.session
                || session
                    .is_some_and(|ours| earlier.keys.iter().any(|key| ours.claim(key).is_some()))
        };
        (self.wanted_keys(ask).filter_map(|key| self.waiters.by_key.get(key)))
            .flat_map(|tickets| tickets.range(..ticket))
            .any(|earlier| !needs_ours(&self.waiters.queue[earlier].0))
    }

    pub(super) fn enqueue(&mut self, mut ask: ClaimAsk) -> Result<Claimed> {
        within(self.waiting() + 1, limits::WAITERS, "waiting claims")?;
        if let Some(session) = self.sessions.by_id(&ask.session) {
            ask.agent = session.agent().clone();
        }
        let waiters = &mut self.waiters;
        waiters.last_ticket += 1;
        let (ticket, timeout) = (Ticket(waiters.last_ticket), self.now.monotonic + ask.wait.get());
        for key in &ask.keys {
            waiters.by_key.entry(key.clone()).or_default().insert(ticket);
        }
        waiters.by_timeout.insert((timeout, ticket));
        waiters.queue.insert(ticket, (ask, timeout));
        Ok(Claimed::Waiting(ticket))
    }

    pub(in crate::server::core) fn serve_waiters(&mut self) {
        loop {
            let ticket = if let Some(ticket) = self.waiters.stirred.pop_first() {
                match self.waiters.queue.get(&ticket) {
                    Some((ask, _)) if !self.must_wait(ask, ticket) => ticket,
                    _ => continue,
                }
            } else {
                match self.waiters.by_timeout.first() {
                    Some(&(timeout, ticket)) if timeout <= self.now.monotonic => ticket,
                    _ => return,
                }
            };
            let ask = self.waiters.remove(ticket).expect("it is queued");
            let answer = match self.sessions.by_id(&ask.session) {
                Some(session) if *session.agent() != ask.agent => Err(Error::Conflict(
                    "another agent opened a session with this id while the claim waited".into(),
                )),
                _ => self.try_claim(&ask),
            };
            self.waiters.answers.push((ticket, answer));
        }
    }
}
