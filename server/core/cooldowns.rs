//! Cooldowns: any key can be kept from being granted until a time on the wall clock.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::error::{Error, Result, within};
use super::events::Kind;
use super::names::{Invalid, Key, check_text};
use super::obstacle::Obstacle;
use super::rows::{Table, is_default};
use super::time::{Period, after};
use super::{Fleet, limits};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cooldown {
    pub until: Timestamp,
    pub cause: Cause,
    pub reason: String,
    /// The end of a shorter cooldown that somebody asked for, which outlasts a rest that ends early.
    #[serde(default, skip_serializing_if = "is_default")]
    asked_until: Option<Timestamp>,
}

impl Cooldown {
    fn new(until: Timestamp, cause: Cause, reason: &str) -> Self {
        Self { until, cause, reason: reason.into(), asked_until: None }
    }

    fn asked_until(&self) -> Option<Timestamp> {
        if self.cause == Cause::Asked { Some(self.until) } else { self.asked_until }
    }

    /// The longer of the two, which remembers what was asked for in either.
    fn and(self, other: Self) -> Self {
        let asked_until = self.asked_until().max(other.asked_until());
        let longer = if other.until > self.until { other } else { self };
        Self { asked_until: asked_until.filter(|_| longer.cause != Cause::Asked), ..longer }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// An operator or a holder asked for it.
    Asked,
    /// The pause after a session on some work.
    Rest,
    /// A rate limit or an outage.
    Provider,
    /// A run of crashes on an arm.
    Breaker,
}

#[derive(Debug, Default)]
pub(super) struct Cooldowns {
    pub rows: Table<Key, Cooldown>,
    by_end: BTreeSet<(Timestamp, Key)>,
}

impl Cooldowns {
    pub fn index(&mut self) {
        self.by_end =
            self.rows.iter().map(|(key, cooldown)| (cooldown.until, key.clone())).collect();
    }

    pub fn next_end(&self) -> Option<Timestamp> {
        self.by_end.first().map(|(until, _)| *until)
    }
}

impl Fleet {
    pub fn cooldowns(&self) -> &BTreeMap<Key, Cooldown> {
        &self.cooldowns.rows
    }

    /// Sets a cooldown, replacing any that the key has. Returns the key under its proper name.
    pub fn set_cooldown(
        &mut self,
        key: Key,
        until: Timestamp,
        reason: Option<String>,
    ) -> Result<Key> {
        let key = self.policy.proper_key(key)?;
        let reason = reason.unwrap_or_else(|| "set by hand".into());
        check_text("a reason", &reason, limits::REASON_BYTES)?;
        if until <= self.now.wall {
            return Err(Error::from(Invalid(format!("{until:.0} is not in the future"))));
        }
        self.room_for_cooldowns(1)?;
        self.emit(Kind::CooldownSet, &key, format!("until {until:.0}: {reason}"));
        self.replace_cooldown(&key, Some(Cooldown::new(until, Cause::Asked, &reason)));
        Ok(key)
    }

    /// Returns whether the key was cooling down.
    pub fn clear_cooldown(&mut self, key: Key) -> Result<bool> {
        // The arm or account may have left the policy since its cooldown was set.
        let key =
            if self.cooldowns().contains_key(&key) { key } else { self.policy.proper_key(key)? };
        let cleared = self.replace_cooldown(&key, None).is_some();
        if cleared {
            self.emit(Kind::CooldownCleared, &key, "");
        }
        Ok(cleared)
    }

    pub(super) fn room_for_cooldowns(&self, more: usize) -> Result<()> {
        within(self.cooldowns().len() + more, limits::COOLDOWNS, "cooldowns")
    }

    /// Cools a key for at least `period`: a longer cooldown is left alone.
    pub(super) fn cool(&mut self, key: &Key, period: Period, cause: Cause, reason: &str) {
        if period.get().is_zero() {
            return;
        }
        let new = Cooldown::new(after(self.now.wall, period), cause, reason);
        let both = self.cooldowns().get(key).cloned().into_iter().chain([new]);
        self.replace_cooldown(key, both.reduce(Cooldown::and));
    }

    /// Ends a rest early. A cooldown that somebody asked for stays.
    pub(super) fn end_rest(&mut self, key: &Key) {
        if self.is_cooling(key, Cause::Rest) {
            let asked_until = self.cooldowns()[key].asked_until.filter(|at| *at > self.now.wall);
            let asked = asked_until.map(|until| Cooldown::new(until, Cause::Asked, "asked for"));
            self.replace_cooldown(key, asked);
        }
    }

    pub(super) fn is_cooling(&self, key: &Key, cause: Cause) -> bool {
        self.cooldowns().get(key).is_some_and(|cooldown| cooldown.cause == cause)
    }

    pub(super) fn cooling(&self, key: &Key) -> Option<Obstacle> {
        let Cooldown { until, reason, .. } = self.cooldowns().get(key)?;
        Some(Obstacle::Cooling { key: key.clone(), until: *until, reason: reason.clone() })
    }

    pub(super) fn expire_cooldowns(&mut self) {
        while let Some((until, key)) = self.cooldowns.by_end.first()
            && *until <= self.now.wall
        {
            self.replace_cooldown(&key.clone(), None);
        }
    }

    fn replace_cooldown(&mut self, key: &Key, cooldown: Option<Cooldown>) -> Option<Cooldown> {
        let Cooldowns { rows, by_end } = &mut self.cooldowns;
        let old = rows.remove(key);
        if let Some(old) = &old {
            by_end.remove(&(old.until, key.clone()));
        }
        if let Some(cooldown) = cooldown {
            by_end.insert((cooldown.until, key.clone()));
            rows.insert(key.clone(), cooldown);
        }
        self.key_changed(key);
        old
    }
}
