//! Import, export, backup and restore, through the real binary.

mod backup;
mod export;
mod formats;
mod records;
mod restore;
mod state;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};

use crate::support::Fleet;

const OPUS: &str = "claude-code:opus";
const GPT: &str = "codex:gpt-5.5";
const ARMS: &str = r#"
lanes = {}
arms."claude-code:opus" = { aliases = ["claude-code:claude-opus-4-6"] }
arms."codex:gpt-5.5" = { aliases = [] }
"#;

fn fleet() -> Fleet {
    Fleet::new().with_config(ARMS).started()
}

/// A time that rises with `minute`, as Python writes it.
fn at(minute: usize) -> String {
    let time = jiff::Timestamp::from_second(1_780_000_000 + 60 * minute as i64).unwrap();
    time.strftime("%Y-%m-%dT%H:%M:%S.250000+00:00").to_string()
}

/// The record of a productive session on [`OPUS`] that ended at `minute`.
fn record(minute: usize, grade: impl Into<Value>) -> Value {
    json!({
        "session_id": format!("{minute:08x}"), "timestamp": at(minute),
        "harness": "claude-code", "model": "opus", "category": "code", "outcome": "productive",
        "failure_reason": null, "trajectory_grade": grade.into(), "deliverables": [],
    })
}

fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

impl Fleet {
    /// Imports `text`. The `kind` may have flags after it.
    #[track_caller]
    fn import(&self, kind: &str, text: &str) -> Value {
        self.write("input", text);
        self.json(&format!("import {kind} input"))
    }

    #[track_caller]
    fn export(&self, kind: &str) -> String {
        self.cli(&format!("export {kind}")).expect(0).stdout
    }

    /// An arm's count of grades, and their mean to two places.
    #[track_caller]
    fn standing(&self, arm: &str) -> (u64, f64) {
        let arm = self.list("arms").into_iter().find(|listed| listed["id"] == arm).unwrap();
        (arm["grades"].as_u64().unwrap(), (arm["mean"].as_f64().unwrap() * 100.0).round() / 100.0)
    }

    /// Runs a session of code on an arm, and returns its id.
    #[track_caller]
    fn session(&self, arm: &str, report: &str) -> String {
        let grant = self.json(&format!("select --arm-only --category code --arm {arm}"));
        let session = grant["session"].as_str().unwrap().to_owned();
        self.cli(&format!("report {session} {report}")).expect(0);
        session
    }
}
