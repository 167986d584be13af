//! Reads a declared blocker into clauses. Whatever is not wholly understood holds the task.
//!
//! Prose is split into [`words`], matched by [`pattern`] against the phrases in the `.grammar`
//! files, and given its [`meaning`]. [`prose`] does that for each part of a sentence, and [`held`]
//! explains the parts that are left over.

mod fields;
mod held;
mod meaning;
mod pattern;
mod prose;
mod reference;
mod slots;
mod vocabulary;
mod words;

use jiff::tz::TimeZone;

use super::{Clause, Repo};
use crate::server::core::limits::BLOCKER_BYTES;
use crate::server::core::tasks::Blocker;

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
    let texts: &[&String] = match blocker {
        Blocker::Wait(text) | Blocker::Prose(text) | Blocker::Url(text) => &[text],
        Blocker::Unclear { text, .. } => &[text],
        Blocker::Typed { kind, reference, pattern } => &[kind, reference, pattern],
    };
    if let Some(long) = texts.iter().find(|text| text.len() > BLOCKER_BYTES) {
        let start: String = long.chars().take(80).chain(['…']).collect();
        let why = format!("a blocker can have at most {BLOCKER_BYTES} bytes, not {}", long.len());
        return vec![unreadable(&start, why)];
    }
    match blocker {
        Blocker::Wait(text) => vec![fields::time(text, context)],
        Blocker::Prose(text) => prose::read(text, context),
        Blocker::Typed { kind, reference, pattern } => {
            fields::typed(kind, reference, pattern, context)
        }
        Blocker::Url(url) => vec![fields::requirement(url, context)],
        Blocker::Unclear { text, why } => vec![unreadable(text, why)],
    }
}

fn unreadable(text: &str, why: impl Into<String>) -> Clause {
    Clause::Unreadable { text: text.into(), why: why.into(), rewording: None }
}
