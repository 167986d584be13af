//! 43 concurrent clients whose every call is recorded, and a checker for that record.
//!
//! It knows nothing of how faults are made. Serve [`POLICY`] and [`TASKS`] tasks named as
//! `Fleet::with_tasks` names them, from an empty store, and break whatever you like meanwhile.
//!
//! ```ignore
//! let mut fleet = Fleet::new().with_config(POLICY).with_tasks(TASKS).started();
//! let workload = Workload::start(seed, || fleet.client());
//! workload.await_answers(200);
//! fleet.restart();
//! workload.await_answers(200);
//! println!("{}", workload.finish().assert_sound());
//! ```

#![allow(dead_code, reason = "each test target uses a part")]

#[path = "history/check.rs"]
mod check;
#[path = "history/workload.rs"]
mod workload;

use std::time::Duration;

use fleetcoord::proto::{self, SessionState};

#[allow(unused_imports, reason = "each test target uses a part")]
pub use self::{
    check::{Guarantee, Summary, Violation},
    workload::{CLIENTS, LONGEST_TTL, POLICY, TASKS, Workload},
};

#[derive(Debug, Clone)]
pub struct History {
    pub lives: Vec<Life>,
    /// The server's list of sessions, once the clients had stopped.
    pub listed: Vec<proto::Session>,
    /// How many grades its arms had then.
    pub grades_learned: u64,
}

/// The calls that one client made with one session id, in order. The first opens the session.
#[derive(Debug, Clone)]
pub struct Life {
    pub ttl: Duration,
    pub operations: Vec<Operation>,
}

/// A call with all of its retries. Times count from the start of the workload.
#[derive(Debug, Clone)]
pub struct Operation {
    pub called: Duration,
    pub returned: Duration,
    pub call: Call,
    pub answer: Answer,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Call {
    Claim {
        keys: Vec<String>,
        once: bool,
        wait: Duration,
    },
    Select {
        task: Option<String>,
    },
    Renew,
    /// With no keys, it ends the session.
    Release {
        keys: Vec<String>,
    },
    Report {
        grade: Option<f64>,
        done: bool,
    },
    Grade(f64),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Granted(Grant),
    /// Held, cooling or idle.
    NotNow,
    /// This key is done.
    Done(String),
    State(SessionState),
    Reported {
        state: SessionState,
        grade: Option<f64>,
        done: bool,
    },
    Graded,
    /// The server judged the call and changed nothing.
    Refused(String),
    /// None came. The call may have been applied, or may yet be.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Grant {
    pub name: String,
    pub token: u64,
    pub keys: Vec<String>,
}

impl History {
    #[track_caller]
    pub fn assert_sound(&self) -> Summary {
        let violations = self.violations();
        let first = &violations[..violations.len().min(5)];
        assert!(violations.is_empty(), "{} violations, such as {first:#?}", violations.len());
        self.summary()
    }
}
