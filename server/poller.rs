//! Asks GitHub about the gates, outside the writer, so that a slow answer slows nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::SelectAll;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::core::Fleet;
use super::core::gates::{Fact, Observation, Probe};
use super::github::GitHub;
use super::metrics;
use super::writer::{Unavailable, Urgency, Writer};
use crate::proto::CheckGatesResponse;

/// A gate can also come to matter with no file changing, as when a task is reopened.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

pub struct Poller {
    writer: Writer,
    /// The client for the policy's API address. It holds the ETags and the rate limit.
    client: Mutex<Option<(String, Arc<GitHub>)>>,
    gates_changed: Notify,
}

/// What the core wants asked, and of whom.
struct Questions {
    probes: BTreeSet<Probe>,
    github: Arc<GitHub>,
    every: Duration,
}

impl Poller {
    pub fn new(writer: Writer) -> Self {
        Self { writer, client: Mutex::default(), gates_changed: Notify::new() }
    }

    pub fn gates_changed(&self) {
        self.gates_changed.notify_one();
    }

    /// Asks every question now, and says what the answers release.
    pub async fn check(&self, dry_run: bool) -> Result<CheckGatesResponse, Unavailable> {
        let Questions { probes, github, .. } = self.questions().await?;
        let answers: Vec<_> = github.observe(probes.into_iter().collect()).collect().await;
        answers.iter().for_each(|(_, observation)| metrics::observation(observation));
        let errors = answers.iter().filter_map(|(probe, observation)| match &observation.fact {
            Fact::Unknown(cause) => Some(format!("{probe}: {cause}")),
            _ => None,
        });
        let (asked, errors) = (answers.len() as u32, errors.collect());
        let apply = move |fleet: &mut Fleet| {
            if dry_run { fleet.rehearse(answers) } else { fleet.observe(answers) }
        };
        let released = self.writer.call(Urgency::Usual, apply).await?;
        Ok(CheckGatesResponse {
            asked,
            released: released.iter().map(ToString::to_string).collect(),
            errors,
        })
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            match self.questions().await {
                Ok(Questions { github, .. }) => _ = self.poll(&github).await,
                Err(_) => tokio::time::sleep(LOOK_AGAIN).await,
            }
        }
    }

    /// Asks each question once a poll, until the policy names another API. A question that is
    /// still out is not asked again, and holds up no other.
    async fn poll(&self, github: &Arc<GitHub>) -> Result<(), Unavailable> {
        // When each was last asked, or nothing while it is out.
        let mut asked: BTreeMap<Probe, Option<Instant>> = BTreeMap::new();
        let mut answers = SelectAll::new();
        loop {
            let Questions { probes, github: current, every } = self.questions().await?;
            if !Arc::ptr_eq(github, &current) {
                return Ok(());
            }
            github.keep_only(&probes);
            asked.retain(|probe, at| at.is_none() || probes.contains(probe));

            let now = Instant::now();
            let is_due = |probe: &Probe| {
                asked.get(probe).is_none_or(|at| at.is_some_and(|at| at + every <= now))
            };
            let due: Vec<Probe> = probes.into_iter().filter(is_due).collect();
            asked.extend(due.iter().map(|probe| (probe.clone(), None)));
            answers.push(
                github.observe(due).map(move |answer| (answer, now)).ready_chunks(256).boxed(),
            );

            let mut wake_at =
                asked.values().flatten().fold(now + LOOK_AGAIN, |wake, at| wake.min(*at + every));
            loop {
                let chunk = tokio::select! {
                    Some(chunk) = answers.next() => chunk,
                    () = sleep_until(wake_at) => break,
                    () = self.gates_changed.notified() => break,
                };
                for ((probe, _), at) in &chunk {
                    asked.insert(probe.clone(), Some(*at));
                    wake_at = wake_at.min(*at + every);
                }
                self.deliver(chunk.into_iter().map(|(answer, _)| answer).collect()).await?;
            }
        }
    }

    async fn deliver(&self, answers: Vec<(Probe, Observation)>) -> Result<(), Unavailable> {
        for (probe, observation) in &answers {
            metrics::observation(observation);
            if let Fact::Unknown(cause) = &observation.fact {
                tracing::debug!("no answer about {probe}: {cause}");
            }
        }
        self.writer.call(Urgency::Vital, |fleet| _ = fleet.observe(answers)).await
    }

    async fn questions(&self) -> Result<Questions, Unavailable> {
        let (probes, policy) = self
            .writer
            .call(Urgency::Usual, |fleet| (fleet.wanted_probes(), fleet.policy().clone()))
            .await?;
        let api_url = &policy.github.api_url;
        let mut client = self.client.lock().expect("nothing panics under this lock");
        client.take_if(|(url, _)| url != api_url);
        let (_, github) = client.get_or_insert_with(|| {
            let github = GitHub::new(api_url, token()).or_else(|error| {
                tracing::error!("asking GitHub without a token: {error:#}");
                GitHub::new(api_url, None)
            });
            (api_url.clone(), Arc::new(github.expect("the policy was validated")))
        });
        Ok(Questions { probes, github: github.clone(), every: policy.github.poll.get() })
    }
}

fn token() -> Option<String> {
    ["GH_TOKEN", "GITHUB_TOKEN"]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|token| !token.trim().is_empty()))
}
