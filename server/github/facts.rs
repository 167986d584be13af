//! Which endpoints answer each probe, and what their fields mean.

use serde::Deserialize;

use super::api::{Body, UNEXPECTED, Visit};
use crate::server::core::gates::{Fact, Item, Probe, Repo};

pub async fn find(visit: &mut Visit<'_>, probe: &Probe) -> Result<Fact, String> {
    match probe {
        Probe::Pull(pr) => Ok(visit.one::<Pull>(&path("pulls", pr)).await?.fact()),
        Probe::Issue(issue) => Ok(visit.one::<Issue>(&path("issues", issue)).await?.state.fact()),
        Probe::Checks(pr) => checks(visit, pr).await,
        Probe::OpenPulls(repo) => open_pulls(visit, repo).await,
    }
}

fn path(collection: &str, item: &Item) -> String {
    format!("repos/{}/{collection}/{}", item.repo, item.number)
}

/// From the list, because search can undercount.
async fn open_pulls(visit: &mut Visit<'_>, repo: &Repo) -> Result<Fact, String> {
    let pages = visit.list::<Vec<ListedPull>>(&format!("repos/{repo}/pulls?state=open")).await?;
    // Named as GitHub's pages name them: an app without its "[bot]", a deleted account as "ghost".
    let author = |pull: &ListedPull| match &pull.user {
        Some(user) => user.login.trim_end_matches("[bot]").to_lowercase(),
        None => "ghost".into(),
    };
    Ok(Fact::OpenPulls(pages.iter().flat_map(|page| page.iter()).map(author).collect()))
}

/// Apps report check runs and older services report statuses. A pull request shows both.
async fn checks(visit: &mut Visit<'_>, pr: &Item) -> Result<Fact, String> {
    let pull = visit.one::<Pull>(&path("pulls", pr)).await?;
    if pull.fact() == Fact::Closed {
        return Ok(Fact::Closed);
    }
    let sha = pull.head.as_ref().map(|head| &head.sha);
    let sha = sha.filter(|sha| sha.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let commit = format!("repos/{}/commits/{}", pr.repo, sha.ok_or(UNEXPECTED)?);
    let runs = visit.list::<CheckRuns>(&format!("{commit}/check-runs")).await?;
    let statuses = visit.list::<Statuses>(&format!("{commit}/status")).await?;

    let of_runs = runs.iter().flat_map(|page| &page.check_runs).map(CheckRun::verdict);
    let of_statuses = statuses.iter().flat_map(|page| &page.statuses).map(Status::verdict);
    let verdicts: Vec<Verdict> = of_runs.chain(of_statuses).collect();
    let announced = runs[0].total_count.saturating_add(statuses[0].total_count);
    if verdicts.len() < announced {
        return Err(format!("GitHub listed only {} of {announced} checks", verdicts.len()));
    }
    Ok(sum_up(&verdicts))
}

fn sum_up(verdicts: &[Verdict]) -> Fact {
    let all = verdicts.len();
    let count = |kind| verdicts.iter().filter(|verdict| **verdict == kind).count();
    match (count(Verdict::Failed), count(Verdict::Running), count(Verdict::Passed)) {
        _ if all == 0 => Fact::ChecksNotPassed("no checks".into()),
        (0, 0, 0) => Fact::ChecksNotPassed("every check was skipped".into()),
        (0, 0, _) => Fact::ChecksPassed,
        (0, running, _) => Fact::ChecksNotPassed(format!("{running} of {all} not finished")),
        (failed, _, _) => Fact::ChecksNotPassed(format!("{failed} of {all} failed")),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    /// Skipped or neutral: no obstacle to a merge, and no evidence for one.
    Abstained,
    Running,
    Failed,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

impl State {
    fn fact(&self) -> Fact {
        match self {
            Self::Open => Fact::Open,
            Self::Closed => Fact::Closed,
        }
    }
}

#[derive(Deserialize)]
struct Issue {
    state: State,
}

#[derive(Deserialize)]
struct Pull {
    state: State,
    merged: bool,
    head: Option<Head>,
}

impl Pull {
    fn fact(&self) -> Fact {
        if self.merged { Fact::Merged } else { self.state.fact() }
    }
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

#[derive(Deserialize)]
struct ListedPull {
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct CheckRuns {
    #[serde(default)]
    total_count: usize,
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    status: String,
    conclusion: Option<String>,
}

impl CheckRun {
    fn verdict(&self) -> Verdict {
        match (self.status.as_str(), self.conclusion.as_deref()) {
            ("completed", Some("success")) => Verdict::Passed,
            ("completed", Some("skipped" | "neutral")) => Verdict::Abstained,
            ("completed", _) => Verdict::Failed,
            _ => Verdict::Running,
        }
    }
}

/// The combined `state` is no use: it is "pending" for a commit that has no statuses.
#[derive(Deserialize)]
struct Statuses {
    #[serde(default)]
    total_count: usize,
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    state: String,
}

impl Status {
    fn verdict(&self) -> Verdict {
        match self.state.as_str() {
            "success" => Verdict::Passed,
            "pending" => Verdict::Running,
            _ => Verdict::Failed,
        }
    }
}

impl Body for Issue {}

impl Body for Pull {}

impl Body for Vec<ListedPull> {
    fn entries(&self) -> usize {
        self.len()
    }
}

impl Body for CheckRuns {
    fn entries(&self) -> usize {
        self.check_runs.len()
    }
}

impl Body for Statuses {
    fn entries(&self) -> usize {
        self.statuses.len()
    }
}
