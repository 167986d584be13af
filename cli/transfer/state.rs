//! The Thompson sampling state of gptme-sessions: a Beta distribution for each arm.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Result, anyhow, ensure};
use fleetcoord::proto::{ArmHistory, CategoryHistory, GradeSummary};
use fleetcoord::server::core::limits;
use fleetcoord::server::core::names::{ArmId, Category, Invalid};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::values;

/// What `alpha` and `beta` are before any grade.
const PRIOR: f64 = 1.0;
/// An export is known by its `created`, the only mark that survives a save by gptme.
const EXPORTED: Timestamp = Timestamp::UNIX_EPOCH;

#[derive(Default)]
pub struct State {
    pub arms: Vec<ArmHistory>,
    pub was_exported: bool,
    /// What is wrong with each entry that cannot be an arm.
    pub problems: Vec<String>,
}

#[derive(Deserialize)]
struct File {
    arms: BTreeMap<String, Beta>,
    contextual_arms: Option<BTreeMap<String, BTreeMap<Context, Beta>>>,
    #[serde(default)]
    created: Value,
    #[serde(default)]
    last_updated: Value,
}

#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
struct Beta {
    summary: GradeSummary,
    last_updated: Option<Timestamp>,
}

impl TryFrom<Map<String, Value>> for Beta {
    type Error = Invalid;
    fn try_from(fields: Map<String, Value>) -> Result<Self, Invalid> {
        let get = |field| fields.get(field).unwrap_or(&Value::Null);
        let count = |field, least: f64| match values::number(field, get(field))? {
            Some(count) if !(least..=limits::SUMMARY_GRADES as f64).contains(&count) => {
                let most = limits::SUMMARY_GRADES;
                Err(Invalid(format!("{field} is a number from {least} to {most}, not {count}")))
            }
            count => Ok(count.map(|count| count - least)),
        };
        let Some((good, bad)) = count("alpha", PRIOR)?.zip(count("beta", PRIOR)?) else {
            return Err(Invalid("an arm needs both alpha and beta".into()));
        };
        let weight = good + bad;
        let grades = count("total_selections", 0.0)?.filter(|grades| *grades > 0.0);
        let summary = GradeSummary {
            grades: grades.unwrap_or(weight).round() as u64,
            mean: if weight > 0.0 { good / weight } else { 0.0 },
            weight,
        };
        Ok(Self { summary, last_updated: values::time("last_updated", get("last_updated"))? })
    }
}

/// A JSON array inside a string: a category and a model, one of the two, or null.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Context(Vec<Option<Category>>, String);

impl TryFrom<String> for Context {
    type Error = Invalid;
    fn try_from(key: String) -> Result<Self, Invalid> {
        let words: Option<Vec<Value>> = serde_json::from_str(&key)
            .map_err(|_| Invalid(format!("the context {key:.80} is neither an array nor null")))?;
        let words = words.iter().flatten().map(|word| values::category("a context", word));
        Ok(Self(words.collect::<Result<_, _>>()?, key))
    }
}

impl Context {
    fn category(&self, arm: &ArmId) -> Option<&Category> {
        match &self.0[..] {
            [Some(only)] if only.eq_ignore_ascii_case(arm.harness_and_model().1) => None,
            words => words.first()?.as_ref(),
        }
    }
}

/// A fault in any number refuses the whole file, with its line.
pub fn read(file: impl Read) -> Result<State> {
    let mut bytes = Vec::new();
    file.take(limits::IMPORT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= limits::IMPORT_BYTES,
        "it has over {} bytes",
        limits::IMPORT_BYTES
    );
    let file: File =
        serde_json::from_slice(values::without_byte_order_mark(&bytes)).map_err(|error| {
            anyhow!("{}{error}", if error.is_data() { "" } else { "it is not valid JSON: " })
        })?;
    let saved = values::time("last_updated", &file.last_updated)?;
    let was_exported = values::time("created", &file.created) == Ok(Some(EXPORTED));

    let mut state = State { was_exported, ..State::default() };
    let mut contextual = file.contextual_arms.unwrap_or_default();
    for (name, Beta { summary, last_updated }) in file.arms {
        let contexts = contextual.remove(&name).unwrap_or_default();
        let arm = match name.trim().parse::<ArmId>() {
            Ok(arm) => arm,
            Err(cause) => {
                state.problems.push(cause.to_string());
                continue;
            }
        };
        let categories = contexts.iter().filter_map(|(context, beta)| {
            let category = context.category(&arm)?.to_string();
            Some(CategoryHistory { category, summary: Some(beta.summary), above_half: 0 })
        });
        state.arms.push(ArmHistory {
            arm: arm.to_string(),
            overall: Some(summary),
            categories: categories.collect(),
            through: saved.max(last_updated).map(Into::into),
            above_half: 0,
        });
    }
    let orphans = contextual.keys().map(|name| format!("{name:.80} has contexts, but no arm"));
    state.problems.extend(orphans);
    Ok(state)
}

/// gptme's loader discards the whole file if an arm has a key that it does not know.
pub fn write(histories: &[ArmHistory]) -> Result<Value> {
    let through = histories.iter().find_map(|history| history.through);
    let time = values::iso_format(through.map_or(Ok(EXPORTED), Timestamp::try_from)?);
    let (mut arms, mut contextual_arms, mut total_sessions) = (Map::new(), Map::new(), 0);
    for ArmHistory { arm, overall, categories, above_half, .. } in histories {
        let beta = |summary: Option<GradeSummary>, above_half: u64| {
            let GradeSummary { grades, mean, weight } = summary.unwrap_or_default();
            json!({
                "arm_id": arm,
                "alpha": PRIOR + weight * mean,
                "beta": PRIOR + weight * (1.0 - mean),
                "total_selections": grades,
                "total_rewards": above_half,
                "last_updated": time,
            })
        };
        let contexts = categories
            .iter()
            .map(|part| (context_key(&part.category), beta(part.summary, part.above_half)));
        contextual_arms.insert(arm.clone(), contexts.collect());
        arms.insert(arm.clone(), beta(*overall, *above_half));
        total_sessions += overall.unwrap_or_default().grades;
    }
    Ok(json!({
        "arms": arms,
        "contextual_arms": contextual_arms,
        "total_sessions": total_sessions,
        "created": values::iso_format(EXPORTED),
        "last_updated": time,
    }))
}

/// gptme looks a context up by the very text that `json.dumps` gives, which is all ASCII. It falls
/// back from a category and a model to the category alone.
fn context_key(category: &str) -> String {
    let spell = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json!([category]).to_string().encode_utf16().map(spell).collect()
}
