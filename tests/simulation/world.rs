//! What lies outside the server and outlives a crash: the clocks, the files and the policy.

use std::collections::BTreeMap;
use std::time::Duration;

use fleetcoord::server::core::gates::{Fact, Item, Observation, Probe};
use fleetcoord::server::core::names::TaskId;
use fleetcoord::server::core::policy::Policy;
use fleetcoord::server::core::tasks::{
    Blocker, BrokenFile, FileChange, Idea, Phase, Priority, Recurrence, State, Task,
};
use fleetcoord::server::core::time::{Now, after};
use jiff::Timestamp;

use crate::dice::Dice;

pub const TASKS: [&str; 8] = ["t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7"];
pub const ARMS: [&str; 3] = ["a:1", "b:1", "c:1"];
pub const AGENTS: [&str; 2] = ["bob", "eve"];
pub const CATEGORIES: [&str; 3] = ["code", "content", "research"];
pub const RECURS_EVERY: Duration = Duration::from_secs(6 * 3600);
/// The `blog` lane's rolling cap.
pub const POSTS: (usize, Duration) = (2, Duration::from_secs(3600));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    After(Timestamp),
    Merged(u64),
    ChecksPassed,
    QueueBelow(usize),
    CalmBelow(usize),
    TaskDone(&'static str),
    Person(u8),
}

#[derive(Debug, Clone)]
pub enum File {
    Readable(Box<Task>, Option<Gate>),
    Broken,
}

pub struct World {
    pub now: Now,
    pub files: BTreeMap<TaskId, File>,
    pub ideas: BTreeMap<TaskId, Idea>,
    pub policy: Policy,
}

impl World {
    pub fn new(dice: &mut Dice) -> Self {
        let now = Now { wall: "2027-03-01T00:00:00Z".parse().unwrap(), monotonic: Duration::ZERO };
        let (files, ideas) = Default::default();
        let mut world = Self { now, files, ideas, policy: policy(dice) };
        for id in TASKS {
            world.files.insert(id.parse().unwrap(), task(dice, id, now.wall));
        }
        world
    }

    pub fn task(&self, id: &str) -> Option<(&Task, Option<Gate>)> {
        match self.files.get(id)? {
            File::Readable(task, gate) => Some((task, *gate)),
            File::Broken => None,
        }
    }

    /// Everything, as a starting server reads it.
    pub fn read_all(&self) -> Vec<FileChange> {
        let ideas = self.ideas.values().cloned().map(FileChange::Idea);
        self.files.keys().map(|id| self.read(id)).chain(ideas).collect()
    }

    fn read(&self, id: &TaskId) -> FileChange {
        let (id, path) = (id.clone(), format!("/tasks/{id}.md"));
        match self.files.get(&id) {
            Some(File::Readable(task, _)) => FileChange::Task(task.clone()),
            Some(File::Broken) => {
                FileChange::BrokenTask(BrokenFile { id, path, line: None, cause: "torn".into() })
            }
            None => FileChange::TaskRemoved(id),
        }
    }

    pub fn edit_task(&mut self, dice: &mut Dice) -> FileChange {
        let name = dice.pick(&TASKS);
        let id: TaskId = name.parse().unwrap();
        match (dice.below(10), self.files.get_mut(&id)) {
            (0, _) => drop(self.files.remove(&id)),
            (1, _) => drop(self.files.insert(id.clone(), File::Broken)),
            (2..5, Some(File::Readable(task, _))) => {
                (task.fingerprint, task.modified) = (dice.below(u64::MAX), self.now.wall);
                task.state = if dice.one_in(2) { state(dice) } else { task.state };
            }
            _ => drop(self.files.insert(id.clone(), task(dice, name, self.now.wall))),
        }
        self.read(&id)
    }

    pub fn edit_idea(&mut self, dice: &mut Dice) -> FileChange {
        let id: TaskId = dice.name(&["i0", "i1"]);
        if dice.one_in(5) {
            self.ideas.remove(&id);
            return FileChange::IdeaRemoved(id);
        }
        let phase = dice.pick(&[Phase::Research, Phase::Design, Phase::Pr, Phase::Done]);
        let (score, (path, title, body)) = (1 + dice.below(1000) as u32, Default::default());
        let idea = Idea { id: id.clone(), path, title, score, phase, body };
        self.ideas.insert(id, idea.clone());
        FileChange::Idea(idea)
    }

    /// An answer from GitHub, which may be an error.
    pub fn observation(&self, dice: &mut Dice) -> (Probe, Observation) {
        let repo = || "o/r".parse().unwrap();
        let (probe, fact) = match dice.below(3) {
            0 => {
                let fact = dice.pick(&[Fact::Open, Fact::Open, Fact::Closed, Fact::Merged]);
                (Probe::Pull(Item { repo: repo(), number: 1 + dice.below(20) }), fact)
            }
            1 => {
                let fact = dice.pick(&[Fact::ChecksPassed, Fact::ChecksNotPassed("red".into())]);
                (Probe::Checks(Item { repo: repo(), number: 1 }), fact)
            }
            _ => {
                let authors = vec!["bob".into(); dice.below(4) as usize];
                (Probe::OpenPulls(repo()), Fact::OpenPulls(authors))
            }
        };
        let fact = if dice.one_in(6) { Fact::Unknown("timed out".into()) } else { fact };
        (probe, Observation { fact, asked_at: self.now.wall })
    }
}

fn state(dice: &mut Dice) -> State {
    use State::*;
    let rare = dice.pick(&[ReadyForReview, Someday, Cancelled, Expired]);
    dice.pick(&[Backlog, Todo, Todo, Todo, Active, Waiting, Done, rare])
}

fn task(dice: &mut Dice, id: &str, now: Timestamp) -> File {
    let gate = dice.maybe(2, |dice| match dice.below(7) {
        0 => Gate::After(Timestamp::from_second(now.as_second() + dice.below(900) as i64).unwrap()),
        1 => Gate::Merged(1 + dice.below(20)),
        2 => Gate::ChecksPassed,
        3 => Gate::QueueBelow(2 + dice.below(3) as usize),
        4 => Gate::CalmBelow(1 + dice.below(5) as usize),
        5 => Gate::TaskDone(dice.pick(&TASKS)),
        _ => Gate::Person(dice.below(2) as u8),
    });
    let blocker = gate.map(|gate| match gate {
        Gate::After(time) => Blocker::Wait(time.to_string()),
        Gate::Merged(number) => Blocker::Prose(format!("PR o/r#{number} merged")),
        Gate::ChecksPassed => Blocker::Prose("PR o/r#1 checks passed".into()),
        Gate::QueueBelow(limit) => Blocker::Prose(format!("fewer than {limit} open PRs in o/r")),
        Gate::CalmBelow(limit) => Blocker::Prose(format!("fewer than {limit} running sessions")),
        Gate::TaskDone(other) => Blocker::Prose(format!("task {other} done")),
        Gate::Person(n) => Blocker::Prose(format!("maintainer review of o/r#{}", n + 1)),
    });
    let long_ago = Timestamp::from_second(now.as_second() - 60 * 86_400).unwrap();
    let task = Task {
        id: id.parse().unwrap(),
        path: format!("/tasks/{id}.md"),
        fingerprint: dice.below(u64::MAX),
        modified: now,
        archived: dice.one_in(30),
        title: id.into(),
        state: state(dice),
        priority: dice.pick(&[Priority::None, Priority::Low, Priority::High, Priority::Urgent]),
        created: dice
            .maybe(2, |dice| after(long_ago, Duration::from_secs(dice.below(60 * 86_400)))),
        waiting_since: None,
        requires: Vec::from_iter(dice.maybe(5, |dice| dice.name(&TASKS))),
        blockers: Vec::from_iter(blocker),
        recur: (id == "t0").then_some(Recurrence::Every(RECURS_EVERY)),
        next_action: dice.maybe(3, |_| "write the test".into()),
        success_criterion: None,
        category: dice.maybe(2, |dice| dice.name(&CATEGORIES)),
        tags: Vec::from_iter(dice.maybe(3, |_| "bug".into())),
        pool: dice.maybe(12, |dice| dice.name(&["frontier"])).unwrap_or_default(),
        assigned_to: dice.maybe(6, |dice| dice.name(&AGENTS)),
        also_claims: Vec::from_iter(dice.maybe(5, |dice| dice.name(&["k0", "k1", "task:t1"]))),
        body: String::new(),
        ignored: Vec::new(),
    };
    File::Readable(Box::new(task), gate)
}

pub fn policy(dice: &mut Dice) -> Policy {
    let mut cap = || dice.pick(&["", "max_running = 1", "max_running = 2", "max_running = 6"]);
    let (fleet, arm, chores, research) = (cap().replace('1', "9"), cap(), cap(), cap());
    let arms = match dice.below(8) {
        0 => String::new(),
        1 => "[arms.'a:1']\naliases = ['c:1']\n[arms.'b:1']".into(),
        _ => format!(
            "[arms.'a:1']\naccount = 'x'\n{arm}\n[arms.'b:1']\naccount = 'x'\n\
             [arms.'c:1']\nexcept_categories = ['research']"
        ),
    };
    let (rest, cooldown) = (dice.pick(&["0s", "20s", "15m"]), dice.pick(&["0s", "1m"]));
    let (park_after, overrides) = (1 + dice.below(4), dice.one_in(2));
    let text = format!(
        "{fleet}
        write_back = true
        github.repo = 'o/r'
        sessions = {{ keep = 100, keep_events = 20 }}
        selection = {{ overrides = {overrides}, sequence_cases = 2, noop_cooldown = '1m' }}
        agents.eve.lanes = ['chores', 'ideas']
        [failures]
        rest = '{rest}'
        park_after = {park_after}
        block_for = '2m'
        rate_limit_for = '1m'
        outage_for = '1m'
        rate_limit_exit_codes = [75]
        [lanes.chores]
        {chores}
        [lanes.blog]
        category = 'content'
        gate = 'fewer than 4 open PRs in o/r'
        rolling_cap = {{ max = 2, per = '1h' }}
        [lanes.ideas]
        ideas = true
        [lanes.research]
        supply = true
        refill = 'Find topics.'
        cooldown = '{cooldown}'
        {research}
        {arms}"
    );
    let policy: Policy = toml::from_str(&text).unwrap();
    policy.validate().unwrap();
    policy
}
