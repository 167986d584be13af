//! The GitHub edge, against a mock on loopback.

mod facts;
mod failures;
#[path = "../support/github.rs"]
mod mock;
mod requests;

use fleetcoord::server::core::gates::{Fact, Item, Probe};
use fleetcoord::server::github::GitHub;
use futures_util::StreamExt;

use crate::mock::MockGitHub;

const REPO: &str = "o/r";
const TOKEN: &str = "ghp_secret";

fn start() -> (MockGitHub, GitHub) {
    let mock = MockGitHub::start();
    mock.require_token(TOKEN);
    let github = GitHub::new(&mock.url(), Some(TOKEN.into())).unwrap();
    (mock, github)
}

fn item(number: u64) -> Item {
    Item { repo: REPO.parse().unwrap(), number }
}

fn pull(number: u64) -> Probe {
    Probe::Pull(item(number))
}

fn queue() -> Probe {
    Probe::OpenPulls(REPO.parse().unwrap())
}

async fn ask(github: &GitHub, probe: Probe) -> Fact {
    let mut answers: Vec<_> = github.observe(vec![probe.clone()]).collect().await;
    assert_eq!(Vec::from_iter(answers.iter().map(|(probe, _)| probe)), [&probe]);
    answers.remove(0).1.fact
}

async fn queue_length(github: &GitHub) -> usize {
    match ask(github, queue()).await {
        Fact::OpenPulls(authors) => authors.len(),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_unknown(fact: Fact, cause: &str) {
    let Fact::Unknown(why) = fact else { panic!("{fact:?} is not unknown for {cause:?}") };
    assert!(why.contains(cause) && !why.contains(TOKEN), "{why:?} should say {cause:?}");
}

/// The status of each request since the last call.
fn statuses(mock: &MockGitHub) -> Vec<u16> {
    mock.take_requests().iter().filter_map(|request| request.status).collect()
}
