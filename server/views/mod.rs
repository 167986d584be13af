//! The core's state as the API's messages, for gRPC and for the dashboard alike.
//!
//! Views hold no rules. They run in the writer, so a long list is given a page at a time.

mod arms;
mod exports;
mod fleet;
mod lanes;
mod sessions;
mod tasks;
mod trends;
mod why;

pub use arms::arms;
pub use exports::{export_bandit, export_sessions};
pub use fleet::{calm, events, health, status};
pub use lanes::{supply, supply_of};
pub use sessions::{claims, cooldown, cooldowns, outcome, session, sessions, state, work};
pub use tasks::{gate, gates, task, tasks, tiers, waits_for};
pub use trends::{ArmShares, arm_shares, ended};
pub use why::why;

/// How many items one page looks at.
const PAGE: usize = 250;

/// Takes a page from `items`. Returns what `view` makes of it, and the token of the next page.
fn page<K: ToString, I, V>(
    items: impl Iterator<Item = (K, I)>,
    mut view: impl FnMut(&K, I) -> Option<V>,
) -> (Vec<V>, String) {
    let (mut items, mut shown, mut last) = (items.peekable(), Vec::new(), None);
    for (key, item) in items.by_ref().take(PAGE) {
        shown.extend(view(&key, item));
        last = Some(key);
    }
    (shown, last.filter(|_| items.peek().is_some()).map(|key| key.to_string()).unwrap_or_default())
}

fn text(name: Option<&impl ToString>) -> Option<String> {
    name.map(ToString::to_string)
}
