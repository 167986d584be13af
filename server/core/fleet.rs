//! The state of a fleet, and the one way in which it changes.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::arms::Breaker;
use super::bandit::Bandit;
use super::cooldowns::Cooldowns;
use super::error::{Error, Result};
use super::events::{Events, Kind};
use super::gates::{Context, Gates};
use super::health::Monitor;
use super::imports::Ledger;
use super::lanes::Lanes;
use super::names::{Key, Token};
use super::policy::Policy;
use super::restore::Restore;
use super::rows::{BadRow, Change, Row, Single, Stored, is_default};
use super::select::Histories;
use super::sessions::{Sessions, Waiters};
use super::tasks::Tasks;
use super::time::{Now, between};

pub struct Fleet {
    pub(super) now: Now,
    pub(super) policy: Arc<Policy>,
    pub(super) context: Context,
    pub(super) rng: Xoshiro256PlusPlus,
    pub(super) meta: Single<Meta>,
    pub(super) sessions: Sessions,
    pub(super) waiters: Waiters,
    pub(super) cooldowns: Cooldowns,
    pub(super) tasks: Tasks,
    pub(super) gates: Gates,
    pub(super) lanes: Lanes,
    pub(super) histories: Histories,
    pub(super) bandit: Single<Bandit>,
    pub(super) breaker: Breaker,
    pub(super) monitor: Monitor,
    pub(super) events: Events,
    pub(super) imports: Ledger,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Meta {
    pub last_token: Token,
    pub paused: bool,
    /// The task directory that the stored task records are about.
    pub workspace: Option<String>,
    /// Since when Select has found no work.
    pub idle_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub restore: Restore,
}

impl Fleet {
    /// Restores a fleet from its rows. Every live session gets its full TTL again.
    pub fn load(
        rows: impl IntoIterator<Item = Row>,
        policy: Policy,
        zone: TimeZone,
        seed: u64,
        now: Now,
    ) -> std::result::Result<Self, BadRow> {
        let mut fleet = Self {
            now,
            context: policy.gate_context(zone),
            policy: Arc::new(policy),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            meta: Single::default(),
            sessions: Sessions::default(),
            waiters: Waiters::default(),
            cooldowns: Cooldowns::default(),
            tasks: Tasks::default(),
            gates: Gates::default(),
            lanes: Lanes::default(),
            histories: Histories::default(),
            bandit: Single::default(),
            breaker: Breaker::default(),
            monitor: Monitor::default(),
            events: Events::default(),
            imports: Ledger::default(),
        };
        let mut tables = fleet.tables();
        for Row { key, value } in rows {
            let (table, name) = key.split_once('/').unwrap_or_default();
            match tables.iter_mut().find(|(known, _)| *known == table) {
                Some((_, stored)) => stored.load(name, &value),
                None => Err("there is no such table".into()),
            }
            .map_err(|cause| BadRow { key, cause })?;
        }
        fleet.cooldowns.index();
        fleet.imports.index();
        fleet.resume_sessions();
        fleet.adopt_policy();
        Ok(fleet)
    }

    /// The stored schema: each table's name, and the state that it holds.
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("agent", &mut self.histories.agents),
            ("alert", &mut self.monitor.alerts),
            ("bandit", &mut self.bandit),
            ("cooldown", &mut self.cooldowns.rows),
            ("crashes", &mut self.breaker.runs),
            ("done", &mut self.sessions.done_keys),
            ("events", &mut self.events.rows),
            ("fleet", &mut self.meta),
            ("idea", &mut self.lanes.ideas.progress),
            ("import", &mut self.imports.pages),
            ("import-lesson", &mut self.imports.lessons),
            ("import-sum", &mut self.imports.unmatched),
            ("lane", &mut self.lanes.records),
            ("session", &mut self.sessions.rows),
            ("supply", &mut self.lanes.supplies),
            ("suspect", &mut self.breaker.suspects),
            ("task", &mut self.tasks.records),
            ("transition", &mut self.histories.transitions),
        ]
    }

    pub fn table_names(&mut self) -> Vec<&'static str> {
        self.tables().into_iter().map(|(name, _)| name).collect()
    }

    /// Runs a command or a query at `now`. What has come due happens before it, and what follows
    /// from it happens before the next one.
    pub fn apply<R>(&mut self, now: Now, command: impl FnOnce(&mut Self) -> R) -> R {
        if now.wall < self.now.wall {
            // The wall clock was set back, so what was due may be due no longer.
            self.tasks.recheck_all();
        }
        self.now = now;
        self.expire_sessions();
        self.expire_cooldowns();
        self.settle();
        self.review_when_due();
        let result = command(self);
        self.settle();
        result
    }

    fn settle(&mut self) {
        self.serve_waiters();
        self.refresh_tasks();
    }

    /// How long it is until something comes due that a client is waiting for.
    pub fn next_deadline(&self) -> Option<Duration> {
        let monotonic = [self.sessions.next_expiry(), self.waiters.next_timeout()];
        let monotonic =
            monotonic.into_iter().flatten().map(|at| at.saturating_sub(self.now.monotonic));
        monotonic.chain(self.cooldowns.next_end().map(|at| between(self.now.wall, at))).min()
    }

    /// The rows that changed since the last call. Commit them before any reply leaves.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.events.seal(self.policy.sessions.keep_events);
        let mut changes = Vec::new();
        for (table, stored) in self.tables() {
            stored.take_changes(table, &mut changes);
        }
        changes
    }

    /// Every row, as the store holds them once the changes are committed.
    pub fn rows(&mut self) -> Vec<Row> {
        self.rows_after(None, usize::MAX)
    }

    /// About `bytes` of the rows that follow the one with the key `last`, or none at the end.
    pub fn rows_after(&mut self, last: Option<&str>, mut bytes: usize) -> Vec<Row> {
        let last = last.and_then(|key| key.split_once('/'));
        let tables = self.tables();
        let is_past = |table| last.is_some_and(|(current, _)| current != table);
        (tables.iter().skip_while(|(table, _)| is_past(*table)))
            .flat_map(|(table, stored)| {
                let name = last.filter(|(current, _)| current == table).map(|(_, name)| name);
                stored.rows_after(table, name)
            })
            .take_while(|row| {
                let has_room = bytes > 0;
                bytes = bytes.saturating_sub(row.key.len() + row.value.len());
                has_room
            })
            .collect()
    }

    pub fn now(&self) -> Now {
        self.now
    }

    pub fn policy(&self) -> &Arc<Policy> {
        &self.policy
    }

    /// Puts a validated policy in force. Running sessions keep what they hold.
    pub fn set_policy(&mut self, policy: Policy) {
        self.emit(Kind::PolicyChanged, &policy.id, format!("it replaces {}", self.policy.id));
        let context = policy.gate_context(self.context.zone.clone());
        let old = std::mem::replace(&mut self.policy, Arc::new(policy));
        if context != self.context {
            self.context = context;
            self.reread_gates();
        }
        self.adopt_policy();
        // With many tasks this is slow, and no other section bears on a task's place in the queue.
        if (&old.failures, &old.github) != (&self.policy.failures, &self.policy.github) {
            self.rejudge_tasks();
        }
    }

    fn adopt_policy(&mut self) {
        self.adopt_aliases();
        self.lanes.configure(&self.policy, &self.context);
        self.recategorise_tasks();
    }

    pub fn is_paused(&self) -> bool {
        self.meta.paused
    }

    pub fn set_paused(&mut self, paused: bool) {
        if self.meta.paused != paused {
            self.meta.paused = paused;
            self.emit(if paused { Kind::Paused } else { Kind::Resumed }, "fleet", "");
        }
    }

    pub fn workspace(&self) -> Option<&str> {
        self.meta.workspace.as_deref()
    }

    /// Ties the state to one task directory: in another, the same ids would mean other tasks.
    pub fn bind_workspace(&mut self, directory: &str, has_moved: bool) -> Result<()> {
        match self.workspace() {
            Some(bound) if bound == directory => {}
            Some(bound) if !has_moved => {
                return Err(Error::Conflict(format!(
                    "this home belongs to the tasks in {bound}, not {directory}. If that workspace \
                     has moved, serve once with --moved; for another workspace, use another --home, \
                     or with --store another database"
                )));
            }
            _ => self.meta.workspace = Some(directory.into()),
        }
        Ok(())
    }

    pub(super) fn next_token(&mut self) -> Token {
        self.meta.last_token.0 += 1;
        self.meta.last_token
    }

    /// Tells those who depend on a key that it was claimed, freed, cooled or finished.
    pub(super) fn key_changed(&mut self, key: &Key) {
        self.waiters.key_changed(key);
        self.tasks.key_changed(key);
    }
}
