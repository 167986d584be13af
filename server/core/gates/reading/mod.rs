//! Reads a declared blocker into clauses. Whatever is not wholly understood holds the task.

use jiff::tz::TimeZone;

use super::{Clause, Condition, Repo};
use crate::server::core::tasks::Blocker;
use crate::server::core::time::parse_time;

/// What a blocker leaves unsaid.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Context {
    /// What a bare "#12" and "PR queue" mean.
    pub repo: Option<Repo>,
    /// The web host whose URLs can be checked.
    pub host: String,
    pub zone: TimeZone,
}

/// The clauses of a blocker, of which there is at least one.
pub fn read(blocker: &Blocker, context: &Context) -> Vec<Clause> {
    let unreadable = |text: &str, why: &str| Clause::Unreadable {
        text: text.into(),
        why: why.into(),
        rewording: None,
    };
    vec![match blocker {
        Blocker::Wait(text) => match parse_time(text, &context.zone) {
            Ok(time) => Clause::Machine(Condition::TimePassed(time)),
            Err(why) => unreadable(text, &why.0),
        },
        Blocker::Unclear { text, why } => unreadable(text, why),
        Blocker::Prose(text) | Blocker::Url(text) | Blocker::Typed { reference: text, .. } => {
            unreadable(text, "it is not a condition that can be checked")
        }
    }]
}
