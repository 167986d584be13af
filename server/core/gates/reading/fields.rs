//! Blockers whose field says what they are: `wait`, a URL in `requires`, and `{type, ref}` maps.

use super::meaning::Phrase;
use super::reference::{self, Kind, Place};
use super::slots::{self, Mark, Value};
use super::{Context, pattern, prose, unreadable, words};
use crate::server::core::gates::{Clause, Condition, Item};
use crate::server::core::time::parse_time;

pub fn time(text: &str, context: &Context) -> Clause {
    match parse_time(text, &context.zone) {
        Ok(time) => Clause::Machine(Condition::TimePassed(time)),
        Err(why) => unreadable(text, why.0),
    }
}

/// A required pull request must be merged, and a required issue closed.
pub fn requirement(url: &str, context: &Context) -> Clause {
    let Some(found) = reference::item(&url.trim().to_lowercase(), context) else {
        return unreadable(url, "it is not the URL of a pull request or an issue");
    };
    let item = |repo| Item { repo, number: found.number };
    match (found.kind, found.place) {
        (Some(Kind::Pull), Place::Repo(repo)) => Clause::Machine(Condition::PrMerged(item(repo))),
        (Some(Kind::Issue), Place::Repo(repo)) => {
            Clause::Machine(Condition::IssueClosed(item(repo)))
        }
        (_, Place::Unusable(why)) => unreadable(url, why),
        _ => unreadable(url, "it could be a pull request or an issue: give its URL"),
    }
}

pub fn typed(kind: &str, reference: &str, pattern: &str, context: &Context) -> Vec<Clause> {
    let (kind, reference, pattern) = (kind.trim(), reference.trim(), pattern.trim());
    let text = format!("{kind} {reference}");
    let text = text.trim();
    let mut clauses = match &*kind.to_lowercase().replace(['-', ' '], "_") {
        "comment" => {
            let saying =
                if pattern.is_empty() { "".into() } else { format!(" saying {pattern:?}") };
            return vec![Clause::Human { text: format!("a comment on {reference}{saying}") }];
        }
        "" | "task" | "time" | "pr_merged" | "pr_ci" if reference.is_empty() => {
            vec![unreadable(text, "it has no `ref`")]
        }
        "pr_merged" => pulls(Mark::Merged, reference, context),
        "pr_ci" => pulls(Mark::Checks, reference, context),
        "time" => vec![time(reference, context)],
        // gptodo takes a map without a type for a task, and saves prose as one.
        "" | "task" => match slots::task(reference) {
            Some(id) if !id.contains(' ') => vec![Clause::Machine(Condition::TaskDone(id))],
            _ => prose::read(reference, context),
        },
        _ => {
            let known = "pr_merged, pr_ci, time, task or comment";
            return vec![unreadable(text, format!("the type {kind:?} is unknown: use {known}"))];
        }
    };
    if !pattern.is_empty() {
        clauses.push(unreadable(pattern, "only a `comment` gate takes a `pattern`"));
    }
    clauses
}

fn pulls(wanted: Mark, text: &str, context: &Context) -> Vec<Clause> {
    let (words, notes) = words::split(text);
    let found = pattern::whole("PR_REF", text, &words, context).filter(|_| notes.is_empty());
    let Some(mut values) = found else {
        return vec![unreadable(text, "a pull request is written owner/name#12, or as its URL")];
    };
    values.push(Value::Mark(wanted));
    match (Phrase { values: &values, context }).conditions() {
        Ok(conditions) => conditions.into_iter().map(Clause::Machine).collect(),
        Err(why) => vec![unreadable(text, why)],
    }
}
