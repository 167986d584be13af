//! Asks GitHub's REST API what the gates need to know. It judges nothing, and every failure is
//! a [`Fact::Unknown`] that names its cause.

mod api;
mod facts;
mod rate_limit;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use jiff::Timestamp;

use self::api::{Api, Pages, Visit};
use crate::server::core::gates::{Fact, Observation, Probe};
use crate::server::core::limits;

pub struct GitHub {
    api: Api,
    /// What each subject's last visit read, so that the next one's requests are conditional.
    seen: Mutex<BTreeMap<Probe, Pages>>,
}

impl GitHub {
    /// Checks the address and the token. Nothing is loaded or contacted until the first probe.
    pub fn new(api_url: &str, token: Option<String>) -> anyhow::Result<Self> {
        Ok(Self { api: Api::new(api_url, token)?, seen: Mutex::default() })
    }

    /// Replaces [`limits::GITHUB_TIMEOUT`], the time allowed for one request.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.api.timeout = timeout;
        self
    }

    /// Answers each probe as soon as it can, asking once for each distinct URL.
    pub fn observe(
        &self,
        probes: Vec<Probe>,
    ) -> impl Stream<Item = (Probe, Observation)> + Send + '_ {
        let mut subjects: BTreeMap<Probe, Vec<Probe>> = BTreeMap::new();
        for probe in probes {
            subjects.entry(subject(&probe)).or_default().push(probe);
        }
        stream::iter(subjects)
            .map(|(subject, probes)| Box::pin(self.visit(subject, probes)))
            .flatten_unordered(limits::GITHUB_CONCURRENCY)
    }

    /// Forgets what was read for every other probe.
    pub fn keep_only(&self, wanted: &BTreeSet<Probe>) {
        let wanted: BTreeSet<Probe> = wanted.iter().map(subject).collect();
        self.seen.lock().unwrap().retain(|subject, _| wanted.contains(subject));
    }

    fn visit(
        &self,
        subject: Probe,
        mut probes: Vec<Probe>,
    ) -> impl Stream<Item = (Probe, Observation)> + Send + '_ {
        // A merge is known after one request, so it does not wait for the checks.
        probes.sort();
        let before = self.seen.lock().unwrap().get(&subject).cloned().unwrap_or_default();
        let state = (Visit::new(&self.api, before), probes.into_iter(), subject, Timestamp::now());
        stream::unfold(state, move |(mut visit, mut probes, subject, asked_at)| async move {
            let Some(probe) = probes.next() else {
                self.seen.lock().unwrap().insert(subject, visit.finish());
                return None;
            };
            let fact = facts::find(&mut visit, &probe).await.unwrap_or_else(Fact::Unknown);
            Some(((probe, Observation { fact, asked_at }), (visit, probes, subject, asked_at)))
        })
    }
}

/// Probes with the same subject start from the same URL, and no others share one.
fn subject(probe: &Probe) -> Probe {
    match probe {
        Probe::Checks(pr) => Probe::Pull(pr.clone()),
        other => other.clone(),
    }
}
