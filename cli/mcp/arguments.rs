//! What the tools take. The comments on the fields are what the model reads.
//!
//! Unknown fields are refused: `release` with a misspelled `keys` would give up everything.
//! Models often send blank text for what they mean to leave out, so that counts as absent.

use anyhow::Result;
use fleetcoord::proto;
use fleetcoord::server::core::time::Period;
use rmcp::schemars::{self, JsonSchema, Schema};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = plain_types)]
pub struct Select {
    /// Only work of this category, such as code or research.
    pub category: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = plain_types)]
pub struct Claim {
    /// Any text, such as research:agent-memory, task:fix-ci or github:owner/repo#12.
    pub keys: Vec<String>,
    /// Queue for the keys for this long, such as 30s.
    pub wait: Option<String>,
    /// Once you report done, the keys are never granted again.
    pub once: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = plain_types)]
pub struct Release {
    /// The keys to give up. Leave it out to give up all that you took with these tools.
    pub keys: Option<Vec<String>>,
    /// Keep the keys from being granted for this long, such as 6h.
    pub cooldown: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = plain_types)]
pub struct Report {
    /// noop means that there was nothing worth doing.
    #[schemars(extend("enum" = ["productive", "noop", "failed", "rate-limited", "outage"]))]
    pub outcome: String,
    /// The work is finished, and is not to be offered again.
    pub done: Option<bool>,
    /// A grade from 0 to 1. Leave it out unless you were told how to grade.
    pub reward: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = plain_types)]
pub struct Why {
    /// A key, a task id or a session's name. Leave it out to ask about your own session.
    pub subject: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = plain_types)]
pub struct Tasks {
    /// Only tasks with this state or status, such as ready, claimed, waiting or blocked.
    pub only: Option<String>,
    /// How many to list. The default is 50.
    pub limit: Option<usize>,
}

/// Makes `["string", "null"]` just `"string"`: gptme reads a parameter's type as one word.
fn plain_types(schema: &mut Schema) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in properties.into_iter().flat_map(|properties| properties.values_mut()) {
        if let Some(plain) = property["type"].get(0).cloned() {
            property["type"] = plain;
        }
    }
}

pub fn text(given: Option<String>) -> Option<String> {
    given.filter(|text| !text.trim().is_empty())
}

pub fn duration(given: Option<String>) -> Result<Option<proto::Duration>> {
    Ok(crate::context::wire(text(given).map(|text| text.parse::<Period>()).transpose()?))
}
