//! One seeded run: a server, its model, and everything that can befall them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use fleetcoord::server::core::Fleet;
use fleetcoord::server::core::gates::{Fact, Probe};
use fleetcoord::server::core::names::SessionId;
use fleetcoord::server::core::rows::{Change, Row};
use fleetcoord::server::core::sessions::Claimed;
use fleetcoord::server::core::time::after;
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use crate::dice::Dice;
use crate::invariants::assert_same_rows;
use crate::model::Model;
use crate::request::Request;
use crate::world::{World, policy};

/// Clients speak only of this many ended sessions. The policy keeps more.
const REMEMBERED: usize = 40;
const RETRIED: usize = 16;

/// A real store, to which every commit goes as well.
pub trait Disk {
    fn commit(&mut self, changes: Vec<Change>);
    fn reopen(&mut self) -> Vec<Row>;
}

/// How often each thing of note happened.
pub type Counts = BTreeMap<&'static str, u64>;

pub struct Simulation {
    pub dice: Dice,
    pub world: World,
    pub fleet: Fleet,
    pub model: Model,
    /// The rows that the changes so far add up to.
    pub rows: BTreeMap<String, String>,
    pub disk: Option<Box<dyn Disk>>,
    pub counts: Counts,
    /// Requests whose senders may not have had the reply.
    sent: VecDeque<Request>,
    /// The last commit, while the server works on a batch that it will not live to commit.
    last_commit: Option<(Model, BTreeMap<String, String>)>,
    /// The latest requests, for the report of a failure.
    trail: VecDeque<(u64, Request)>,
    seed: u64,
    steps: u64,
}

pub fn load(rows: Vec<Row>, world: &World, seed: u64) -> Fleet {
    Fleet::load(rows, world.policy.clone(), TimeZone::UTC, seed, world.now).unwrap()
}

impl Simulation {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let world = World::new(&mut dice);
        let fleet = load(Vec::new(), &world, seed);
        let (model, rows, disk, counts, sent, last_commit, trail) = Default::default();
        let mut simulation = Self {
            dice,
            world,
            fleet,
            model,
            rows,
            disk,
            counts,
            sent,
            last_commit,
            trail,
            seed,
            steps: 0,
        };
        simulation.start();
        simulation
    }

    /// Comparing the whole store with memory costs as much as dozens of steps, so a long run
    /// does it only before each restart and one step in `audit_every`.
    pub fn run(&mut self, steps: u64, audit_every: u64) {
        for _ in 0..steps {
            self.step();
            if self.steps.is_multiple_of(audit_every) {
                self.audit();
            }
        }
    }

    pub fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    pub fn stored_rows(&self) -> Vec<Row> {
        self.rows
            .iter()
            .map(|(key, value)| Row { key: key.clone(), value: value.clone() })
            .collect()
    }

    fn step(&mut self) {
        self.steps += 1;
        let (mut touched, mut was_refused) = (Vec::new(), false);
        let ended_before = self.model.ended.len();
        match self.dice.below(1000) {
            _ if self.last_commit.is_some() && self.dice.one_in(6) => return self.crash(),
            0 => return self.crash(),
            1 if self.last_commit.is_none() => {
                self.last_commit = Some((self.model.clone(), self.rows.clone()));
            }
            2 | 3 => self.reload(),
            4..10 => self.jump_wall_clock(),
            10..14 => self.stall(),
            14..170 => self.pass_time(),
            170..210 => self.edit_files(),
            210..250 => self.observe(),
            250..254 => self.hang_up(),
            254..258 => drop((self.fleet.write_backs(), self.fleet.wanted_probes())),
            roll => {
                let retry = self.dice.among(self.sent.iter()).filter(|_| roll < 360).cloned();
                let request = retry.unwrap_or_else(|| Request::any(&mut self.dice, &self.model));
                touched.extend(request.session().cloned());
                push(&mut self.sent, request.clone());
                push(&mut self.trail, (self.steps, request.clone()));
                was_refused = self.send(request).is_err();
            }
        }
        self.settle(touched, ended_before, was_refused);
    }

    fn settle(&mut self, mut touched: Vec<SessionId>, ended_before: usize, was_refused: bool) {
        self.answer_waiters();
        // A session that asks for a maximum runtime which it has already had ends at once.
        while self.model.live.iter().any(|it| it.ends_at() <= self.world.now.monotonic) {
            self.tick();
            self.answer_waiters();
        }
        touched.extend(self.model.ended.range(ended_before..).map(|session| session.id.clone()));
        self.check(&touched);
        let changes = self.fleet.take_changes();
        if let Some(disk) = self.disk.as_mut().filter(|_| self.last_commit.is_none()) {
            disk.commit(changes.clone());
        }
        for Change { key, value } in changes {
            assert!(!was_refused || self.rows.get(&key) == value.as_ref(), "a refusal wrote {key}");
            match value {
                Some(value) => self.rows.insert(key, value),
                None => self.rows.remove(&key),
            };
        }
        for (id, cause) in self.fleet.take_lost_leases() {
            assert_eq!(self.model.session(&id).unwrap().facts.end, Some(cause));
        }
        while self.model.ended.len() > REMEMBERED {
            let forgotten = self.model.ended.pop_front().unwrap().id;
            self.sent.retain(|request| request.session() != Some(&forgotten));
        }
    }

    fn answer_waiters(&mut self) {
        for (ticket, answer) in self.fleet.take_answers() {
            let waiters = &mut self.model.waiters;
            let place = waiters.iter().position(|waiter| waiter.ticket == ticket).unwrap();
            let waiter = waiters.remove(place);
            let is_new = self.model.session(&waiter.ask.session).is_none();
            let Ok(answer) = answer else {
                assert!(!is_new, "only another agent's use of its id can fail a waiter");
                continue;
            };
            if matches!(answer, Claimed::Granted { .. }) && waiter.until > self.world.now.monotonic
            {
                let mut earlier = self.model.waiters[..place].iter().map(|earlier| &earlier.ask);
                let overtook = earlier.any(|ask| {
                    ask.session != waiter.ask.session
                        && self.model.session(&ask.session).is_none()
                        && ask.keys.iter().any(|key| waiter.ask.keys.contains(key))
                });
                assert!(!(is_new && overtook), "{waiter:?} jumped the queue");
                self.count("waiters served");
            }
            self.claimed(waiter.ask, answer);
        }
    }

    fn tick(&mut self) {
        self.fleet.apply(self.world.now, |_| ());
        self.model.pass_time(&self.world);
    }

    fn advance(&mut self, by: Duration) {
        self.world.now.monotonic += by;
        self.world.now.wall = after(self.world.now.wall, by);
    }

    fn pass_time(&mut self) {
        let period = self.dice.period(10).get();
        let period = self.dice.pick(&[period, period, Duration::from_millis(500)]);
        self.advance(period);
        self.tick();
    }

    fn jump_wall_clock(&mut self) {
        let longest = self.dice.pick(&[1, 600, 86_400]);
        let jump = self.dice.period(longest).get().as_secs() as i64 * self.dice.pick(&[-1, 1, 1]);
        let wall = &mut self.world.now.wall;
        *wall = wall.checked_add(SignedDuration::from_secs(jump)).unwrap();
        self.tick();
        self.count("clock jumps");
    }

    fn stall(&mut self) {
        let length = self.dice.period(300).get();
        self.advance(length);
        self.fleet.forgive_stall(self.world.now.monotonic);
        self.model.live.iter_mut().for_each(|session| session.renew(self.world.now.monotonic));
        self.tick();
    }

    fn reload(&mut self) {
        self.world.policy = policy(&mut self.dice);
        self.fleet.apply(self.world.now, |fleet| fleet.set_policy(self.world.policy.clone()));
        self.count("reloads");
    }

    fn edit_files(&mut self) {
        let edit = if self.dice.one_in(8) { World::edit_idea } else { World::edit_task };
        let change = edit(&mut self.world, &mut self.dice);
        self.fleet.apply(self.world.now, |fleet| fleet.files_changed(vec![change]));
        self.model.read_files(&self.world);
        self.count("file edits");
    }

    fn observe(&mut self) {
        let (probe, observation) = self.world.observation(&mut self.dice);
        let answers = vec![(probe.clone(), observation.clone())];
        if self.dice.one_in(8) {
            return drop(self.fleet.apply(self.world.now, |fleet| fleet.rehearse(answers)));
        }
        self.fleet.apply(self.world.now, |fleet| fleet.observe(answers));
        if let (Probe::Pull(pr), Fact::Merged) = (&probe, &observation.fact) {
            self.model.merged.insert(pr.number);
        }
        self.model.observations.insert(probe, observation);
    }

    fn hang_up(&mut self) {
        if let Some(place) = self.dice.among(0..self.model.waiters.len()) {
            let ticket = self.model.waiters.remove(place).ticket;
            self.fleet.apply(self.world.now, |fleet| fleet.withdraw(ticket));
        }
    }

    fn crash(&mut self) {
        self.audit();
        if let Some(last_commit) = self.last_commit.take() {
            (self.model, self.rows) = last_commit;
            self.count("batches lost");
        }
        let stored = self.stored_rows();
        self.disk.iter_mut().for_each(|disk| assert_same_rows(disk.reopen(), &stored));

        let downtime = self.dice.period(300).get();
        self.advance(downtime);
        self.world.now.monotonic = Duration::ZERO;
        self.dice.maybe(3, |dice| self.world.edit_task(dice));
        self.fleet = load(stored, &self.world, self.steps);
        self.start();
        self.count("crashes");
    }

    /// As the server does once it has loaded its rows.
    fn start(&mut self) {
        self.fleet.apply(self.world.now, |fleet| fleet.files_changed(self.world.read_all()));
        self.model.restart(&self.world);
        let ended_before = self.model.ended.len();
        self.tick();
        self.settle(Vec::new(), ended_before, false);
    }
}

fn push<T>(latest: &mut VecDeque<T>, item: T) {
    latest.truncate(RETRIED - 1);
    latest.push_front(item);
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.trail.iter().rev().for_each(|(step, request)| eprintln!("{step}: {request:?}"));
            eprintln!("step {} failed; replay with FLEETCOORD_TEST_SEED={}", self.steps, self.seed);
        }
    }
}
