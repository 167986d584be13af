//! How blockers are read: which become conditions, and which hold their task.

mod fields;
mod labelled;
mod properties;
mod prose;

use fleetcoord::server::core::gates::{Clause, Context, read};
use fleetcoord::server::core::tasks::Blocker;
use jiff::tz::TimeZone;

fn context() -> Context {
    Context { repo: "o/r".parse().ok(), host: "github.com".into(), zone: TimeZone::UTC }
}

fn prose(text: &str) -> Vec<Clause> {
    read(&Blocker::Prose(text.into()), &context())
}

fn is_machine(clauses: &[Clause]) -> bool {
    clauses.iter().all(|clause| matches!(clause, Clause::Machine(_)))
}

/// Each condition in its standard wording, and each other clause as its class.
fn summary(clauses: &[Clause]) -> String {
    let word = |clause: &Clause| match clause {
        Clause::Machine(condition) => condition.to_string(),
        Clause::Human { .. } => "human".into(),
        Clause::Unreadable { .. } => "unreadable".into(),
    };
    clauses.iter().map(word).collect::<Vec<_>>().join("; ")
}
