//! What a session's processes are told in their environment.

use fleetcoord::client::Client;
use fleetcoord::proto::{ClaimResponse, SelectResponse};
use tokio::process::Command;

pub const EXIT_CODE: &str = "FLEETCOORD_EXIT_CODE";

/// Every variable that describes one session. None may pass from an enclosing one to this one.
const OF_A_SESSION: [&str; 8] = [
    "FLEETCOORD_SESSION",
    "FLEETCOORD_TOKEN",
    "FLEETCOORD_WORK",
    "FLEETCOORD_CATEGORY",
    "FLEETCOORD_HARNESS",
    "FLEETCOORD_MODEL",
    "FLEETCOORD_TASK_FILE",
    "FLEETCOORD_BRIEF",
];

pub struct Variables(Vec<(&'static str, String)>);

impl Variables {
    /// What a grant lacks is empty, not unset, for scripts under `set -u`.
    pub fn of_grant(grant: &SelectResponse) -> Self {
        let work = grant.work.clone().unwrap_or_default();
        let arm = grant.arm.clone().unwrap_or_default();
        Self::in_order(&[
            grant.session(),
            &grant.token.map(|token| token.to_string()).unwrap_or_default(),
            &work.key,
            work.category(),
            &arm.harness,
            &arm.model,
            work.file(),
            &grant.brief,
        ])
    }

    pub fn of_claim(grant: &ClaimResponse, first_key: &str) -> Self {
        Self::in_order(&[grant.session(), &grant.token().to_string(), first_key])
    }

    fn in_order(values: &[&str]) -> Self {
        // A task's text can hold a NUL, and an environment cannot.
        let values = values.iter().map(|value| value.replace('\0', "\u{fffd}"));
        Self(OF_A_SESSION.into_iter().zip(values).collect())
    }

    pub fn with_agent(mut self, agent: String) -> Self {
        self.0.push(("FLEETCOORD_AGENT", agent));
        self
    }

    pub fn set(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// Gives `command` these variables, and the way to the server that `client` uses.
    pub fn apply(&self, command: &mut Command, client: &Client) {
        for name in OF_A_SESSION.into_iter().chain([EXIT_CODE]) {
            command.env_remove(name);
        }
        command.envs(self.set());
        for (name, value) in client.environment() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
