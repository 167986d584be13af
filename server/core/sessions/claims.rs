//! Claims: exclusive holds on keys.

use super::{Claim, EndCause, LeaseAsk, Serial, Session, Ticket};
use crate::server::core::cooldowns::Cause;
use crate::server::core::error::{Error, Result, within};
use crate::server::core::events::Kind;
use crate::server::core::names::{Agent, Invalid, Key, SessionId, Token};
use crate::server::core::obstacle::Obstacle;
use crate::server::core::time::Period;
use crate::server::core::{Fleet, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hold {
    pub holder: Serial,
    pub token: Token,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ClaimAsk {
    pub session: SessionId,
    pub agent: Agent,
    pub keys: Vec<Key>,
    pub lease: LeaseAsk,
    pub wait: Period,
    pub once: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Claimed {
    Granted {
        serial: Serial,
        token: Token,
    },
    Refused(Obstacle),
    /// The session with this id has ended, and an id is never used again.
    Ended(EndCause),
    /// The answer will come under this ticket.
    Waiting(Ticket),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Released {
    /// How the session ended, if it has.
    pub end: Option<EndCause>,
    pub keys: Vec<Key>,
}

impl Fleet {
    /// Claims all of the keys or none.
    pub fn claim(&mut self, mut ask: ClaimAsk) -> Result<Claimed> {
        ask.lease.validate()?;
        within(ask.keys.len(), limits::KEYS_PER_SESSION, "keys in a session")?;
        if ask.keys.is_empty() {
            return Err(Invalid("a claim needs at least one key".into()).into());
        }
        ask.keys.sort_unstable();
        ask.keys.dedup();
        self.end_if_void(&ask.session);

        let may_wait = ask.wait > Period::default();
        if may_wait && self.must_queue(&ask) {
            return self.enqueue(ask);
        }
        self.try_claim(&ask)
    }

    pub(super) fn try_claim(&mut self, ask: &ClaimAsk) -> Result<Claimed> {
        let session = self.sessions.by_id(&ask.session);
        if let Some(end) = session.and_then(|session| session.end) {
            return Ok(Claimed::Ended(end.cause));
        }
        if let Some(obstacle) = self.claim_obstacle(ask) {
            return Ok(Claimed::Refused(obstacle));
        }
        let new_keys: Vec<&Key> = self.wanted_keys(ask).collect();
        match session {
            Some(session) if new_keys.is_empty() => {
                let tokens = ask.keys.iter().filter_map(|key| Some(session.claim(key)?.token));
                let (serial, token) = (session.serial(), tokens.max().expect("it has keys"));
                self.rejoin(serial, ask.lease);
                return Ok(Claimed::Granted { serial, token });
            }
            Some(session) => {
                let keys = session.claims.len() + new_keys.len();
                within(keys, limits::KEYS_PER_SESSION, "keys in a session")?;
            }
            None => self.room_for_session()?,
        }
        // Giving up a lane's key starts a cooldown, and by then it is too late to refuse.
        if let Err(full) = self.room_for_cooldowns(1)
            && new_keys.iter().any(|key| self.lane_of(key).is_some())
        {
            return Err(full);
        }
        if ask.once {
            within(self.sessions.done_keys.len() + 1, limits::DONE_KEYS, "done keys")?;
        }

        let new_keys: Vec<Key> = new_keys.into_iter().cloned().collect();
        let token = self.next_token();
        let serial = self.open_session(&ask.session, &ask.agent, ask.lease, token);
        for key in new_keys {
            let name = self.sessions[serial].name.clone();
            self.emit_for(Some(name), Kind::Claimed, key.shared(), "");
            self.grant_key(serial, key, token, ask.once);
        }
        Ok(Claimed::Granted { serial, token })
    }

    /// The keys of a claim that its session does not hold yet.
    pub(super) fn wanted_keys<'a>(&'a self, ask: &'a ClaimAsk) -> impl Iterator<Item = &'a Key> {
        let session = self.sessions.by_id(&ask.session);
        ask.keys
            .iter()
            .filter(move |key| session.is_none_or(|session| session.claim(key).is_none()))
    }

    /// What most lastingly stands in a claim's way.
    pub(super) fn claim_obstacle(&self, ask: &ClaimAsk) -> Option<Obstacle> {
        let obstacle = |key| self.finished_task(key).or_else(|| self.key_obstacle(key));
        self.wanted_keys(ask).filter_map(obstacle).max_by_key(Obstacle::ending)
    }

    /// Why a key cannot be granted to anyone, whatever it stands for.
    pub fn key_obstacle(&self, key: &Key) -> Option<Obstacle> {
        if self.sessions.done_keys.contains_key(key) {
            return Some(Obstacle::Done { key: key.clone() });
        }
        self.held(key).or_else(|| self.cooling(key))
    }

    pub(in crate::server::core) fn held(&self, key: &Key) -> Option<Obstacle> {
        self.holder(key)
            .map(|holder| Obstacle::Held { key: key.clone(), holder: holder.name.clone() })
    }

    pub fn holder(&self, key: &Key) -> Option<&Session> {
        self.sessions.holds().get(key).map(|hold| &self.sessions[hold.holder])
    }

    pub(in crate::server::core) fn grant_key(
        &mut self,
        to: Serial,
        key: Key,
        token: Token,
        once: bool,
    ) {
        self.tasks.key_changed(&key);
        self.sessions.add_claim(to, Claim { key, token, once, passed_on: false });
    }

    pub(in crate::server::core) fn keys_of(&self, serial: Serial) -> Vec<Key> {
        self.sessions[serial].claims.iter().map(|claim| claim.key.clone()).collect()
    }

    /// Frees `keys`, or ends the session if none are named. A key that the session does not hold
    /// is passed over, so that a retry is safe and a successor is never touched.
    pub fn release(
        &mut self,
        id: &SessionId,
        keys: &[Key],
        cooldown: Option<Period>,
    ) -> Result<Released> {
        within(keys.len(), limits::KEYS_PER_SESSION, "keys in a session")?;
        let session = self.sessions.get(id)?;
        if let Some(end) = session.end {
            return Ok(Released { end: Some(end.cause), keys: Vec::new() });
        }
        let (serial, name) = (session.serial(), session.name.clone());
        let mut freed = self.keys_of(serial);
        freed.retain(|key| keys.is_empty() || keys.contains(key));
        if cooldown.is_some() {
            self.room_for_cooldowns(freed.len())?;
        }

        for key in &freed {
            match cooldown {
                Some(period) => {
                    self.cool(key, period, Cause::Asked, &format!("released by {name}"))
                }
                None => self.cool_lane_key(serial, key),
            }
            if !keys.is_empty() {
                self.sessions.remove_claim(serial, key);
                self.key_changed(key);
                self.emit_for(Some(name.clone()), Kind::Released, key.shared(), "");
            }
        }
        if keys.is_empty() {
            self.end_session(serial, EndCause::Released, String::new());
            self.conclude_unreported(serial, EndCause::Released);
        }
        Ok(Released { end: keys.is_empty().then_some(EndCause::Released), keys: freed })
    }

    /// Makes a done or parked key available again. Returns the key, and whether it was either.
    pub fn reopen(&mut self, key_or_task: Key) -> Result<(Key, bool)> {
        let key = self.resolve_key(key_or_task);
        let was_finished = self.reopen_task(&key)? | self.reopen_idea(&key);
        let was_done = self.sessions.done_keys.remove(&key).is_some();
        if let Some(task) = key.of_kind("task")
            && !was_done
        {
            self.tasks.get(task).map_err(|_| Error::NotFound(format!("there is no {key}")))?;
        }
        if was_finished || was_done {
            self.end_rest(&key);
            self.key_changed(&key);
            self.emit(Kind::Reopened, &key, "");
        }
        Ok((key, was_finished || was_done))
    }
}
