//! What each template is given. Templates escape everything that they print.

use std::collections::BTreeSet;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

use super::charts::{GRADES, Pulse, Stock};
use super::format::{Count, Figure, NOTHING, Progress, Subject, When};
use super::source::{Gates, Holdup, Part, ROWS, Snapshot};
use crate::proto::*;

const TABS: [(&str, &str); 6] = [
    ("/", "Overview"),
    ("/sessions", "Sessions"),
    ("/tasks", "Tasks"),
    ("/gates", "Gates"),
    ("/supply", "Supply"),
    ("/arms", "Arms"),
];

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a, T: Template> {
    tab: &'a str,
    title: &'a str,
    page: &'a T,
}

impl<T: Template> Layout<'_, T> {
    fn is_on(&self, tab: &str) -> bool {
        self.tab == tab
    }
}

pub fn draw(tab: &str, title: &str, page: &impl Template) -> Response {
    match (Layout { tab, title, page }).render() {
        Ok(html) => Html(html).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

#[derive(Template)]
#[template(path = "overview.html")]
pub struct Overview<'a> {
    pub fleet: &'a Snapshot,
    pub gates: &'a Gates,
}

impl Overview<'_> {
    const BLOCKERS_SHOWN: usize = 4;
    const RUNNING_SHOWN: usize = 60;

    /// A tone, and the state of the fleet in a few words.
    pub fn headline(&self) -> (&'static str, String) {
        let Snapshot { status, heartbeat, .. } = self.fleet;
        let (tone, words) = match heartbeat.state() {
            _ if !status.alerts.is_empty() => return ("bad", status.alerts.len().of("open alert")),
            _ if status.paused => ("warn", "Paused"),
            HeartbeatState::Approaching => ("warn", "Grades are near the threshold"),
            _ if status.sessions == 0 => ("quiet", "Idle"),
            HeartbeatState::Healthy => ("good", "Healthy"),
            _ => ("busy", "Running"),
        };
        (tone, words.into())
    }

    fn tasks(&self, status: &str) -> usize {
        self.fleet.status.tasks.get(status).map_or(0, |count| *count as usize)
    }

    /// How many tasks only a person can get moving.
    fn stuck(&self) -> usize {
        self.gates.for_a_person().count() + self.tasks("parked") + self.tasks("unreadable")
    }

    fn needs_a_person(&self) -> bool {
        let GetStatusResponse { alerts, paused, broken_files, .. } = &self.fleet.status;
        self.stuck() > 0 || *paused || !alerts.is_empty() || !broken_files.is_empty()
    }

    fn pulse_tone(&self) -> &'static str {
        match self.fleet.heartbeat.state() {
            HeartbeatState::Healthy => "good",
            HeartbeatState::Approaching => "warn",
            HeartbeatState::Drifting => "bad",
            _ => "quiet",
        }
    }

    /// Those with grades, the worst first, each with the length of its bar.
    fn categories(&self) -> Vec<(&CategoryHealth, f64)> {
        let all = self.fleet.health.categories.iter();
        let mut graded: Vec<_> = all.filter_map(|it| Some((it, GRADES.at(it.mean?)))).collect();
        graded.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        graded
    }
}

#[derive(Template)]
#[template(path = "sessions.html")]
pub struct SessionsPage<'a> {
    pub fleet: &'a Snapshot,
    pub list: &'a ListSessionsResponse,
    pub part: Part,
}

#[derive(Template)]
#[template(path = "tasks.html")]
pub struct TasksPage<'a> {
    pub fleet: &'a Snapshot,
    pub list: &'a ListTasksResponse,
    pub part: Part,
}

impl TasksPage<'_> {
    fn total(&self) -> u32 {
        self.fleet.status.tasks.values().sum()
    }

    /// Each status that some task has, with their number and whether it is the one shown.
    fn statuses(&self) -> Vec<(&str, u32, bool)> {
        let counts = self.fleet.status.tasks.iter().filter(|(_, count)| **count > 0);
        let mut statuses: Vec<_> =
            counts.map(|(status, count)| (&**status, *count, *status == self.part.only)).collect();
        statuses.sort_by_key(|(status, ..)| *status != "ready");
        statuses
    }
}

#[derive(Template)]
#[template(path = "gates.html")]
pub struct GatesPage<'a> {
    gates: &'a Gates,
    only: Option<Holdup>,
    shown: Vec<&'a Gate>,
    /// The address of the next page.
    next: Option<String>,
}

impl<'a> GatesPage<'a> {
    pub fn new(gates: &'a Gates, only: Option<Holdup>, skip: usize) -> Self {
        let is_wanted = |gate: &&Gate| only.is_none_or(|only| Holdup::of(gate) == only);
        let mut rest = gates.0.iter().filter(is_wanted).skip(skip);
        let shown = rest.by_ref().take(ROWS).collect();
        let filter = only.map(|only| format!("only={}&", only.word())).unwrap_or_default();
        let next = rest.next().map(|_| format!("/gates?{filter}skip={}", skip + ROWS));
        Self { gates, only, shown, next }
    }

    /// Each heading, with the number of its gates and whether it is the one shown.
    fn headings(&self) -> [(String, usize, bool); 6] {
        Holdup::ALL.map(|it| (it.word(), self.gates.count(it), Some(it) == self.only))
    }
}

#[derive(Template)]
#[template(path = "supply.html")]
pub struct SupplyPage<'a> {
    pub fleet: &'a Snapshot,
    pub list: &'a ListCooldownsResponse,
}

#[derive(Template)]
#[template(path = "arms.html")]
pub struct ArmsPage<'a> {
    pub fleet: &'a Snapshot,
    pub detail: &'a [ArmStanding],
}

impl ArmsPage<'_> {
    fn categories(&self) -> BTreeSet<&str> {
        self.detail.iter().flat_map(|arm| &arm.categories).map(|it| &*it.category).collect()
    }

    /// An arm's estimate for each of the categories, and the tone of one that is clearly to one
    /// side of the heartbeat's threshold.
    fn cells(&self, arm: &str) -> Vec<Option<(&CategoryStanding, &'static str)>> {
        let known = self.detail.iter().filter(|it| it.id == arm).flat_map(|it| &it.categories);
        let threshold = self.fleet.heartbeat.threshold;
        let cell = |category| match known.clone().find(|it| it.category == category)? {
            it if it.low > threshold => Some((it, "good")),
            it if it.high < threshold => Some((it, "bad")),
            it => Some((it, "")),
        };
        self.categories().into_iter().map(cell).collect()
    }
}

#[derive(Template)]
#[template(path = "why.html")]
pub struct WhyPage<'a> {
    pub why: &'a WhyResponse,
}

#[derive(Template)]
#[template(path = "notice.html")]
pub struct Notice<'a> {
    pub title: &'a str,
    pub text: &'a str,
}
