//! The session records of gptme-sessions: one JSON object a line.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{BufRead, Read};

use anyhow::{Result, ensure};
use fleetcoord::proto::{Outcome, SessionRecord};
use fleetcoord::server::core::limits;
use fleetcoord::server::core::names::{ArmId, Grade, Invalid, check_text};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{show_progress, values};

const RATE_LIMIT: &str = "rate_limit";
const OUTAGE: &str = "pre_response_api_failure";

#[derive(Default)]
pub struct Records {
    /// One for each id, oldest first.
    pub records: Vec<SessionRecord>,
    pub duplicates: u32,
    pub unreadable: u32,
    /// What is wrong with the first of those, by line.
    pub problems: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    session_id: Value,
    timestamp: Value,
    harness: Value,
    model: Value,
    category: Value,
    recommended_category: Value,
    outcome: Value,
    failure_reason: Value,
    trajectory_grade: Value,
    cost_usd: Value,
}

pub fn read(mut file: impl BufRead) -> Result<Records> {
    let mut read = Records::default();
    let mut places: HashMap<String, usize> = HashMap::new();
    let (mut bytes, mut latest) = (Vec::new(), Timestamp::UNIX_EPOCH);
    for number in 1.. {
        bytes.clear();
        if (&mut file).take(limits::IMPORT_BYTES + 1).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let most = limits::IMPORT_BYTES;
        ensure!(bytes.len() as u64 <= most, "line {number} has over {most} bytes");
        show_progress(number - 1..number, || format!("read {number} lines"));
        let line = values::without_byte_order_mark(&bytes).trim_ascii();
        if line.is_empty() {
            continue;
        }
        match parse(line).and_then(|line| line.record(&mut latest)) {
            Ok(record) => read.add(record, &mut places),
            Err(cause) => read.add_problem(number, &cause),
        }
        let most = limits::IMPORTED_RECORDS;
        ensure!(read.records.len() <= most, "it has over {most} records; import the latest ones");
    }
    read.records.sort_by_key(|record| record.ended_at);
    Ok(read)
}

impl Records {
    /// Of two records with one id the later line stands, unless only the earlier has a grade.
    fn add(&mut self, record: SessionRecord, places: &mut HashMap<String, usize>) {
        match places.entry(record.id.clone()) {
            Entry::Occupied(place) => {
                self.duplicates += 1;
                let earlier = &mut self.records[*place.get()];
                if record.grade.is_some() || earlier.grade.is_none() {
                    *earlier = record;
                }
            }
            Entry::Vacant(place) => {
                place.insert(self.records.len());
                self.records.push(record);
            }
        }
    }

    fn add_problem(&mut self, line: usize, cause: &Invalid) {
        self.unreadable += 1;
        if self.problems.len() < limits::IMPORT_PROBLEMS {
            self.problems.push(format!("line {line}: {cause}"));
        }
    }
}

fn parse(line: &[u8]) -> Result<Line, Invalid> {
    if !line.starts_with(b"{") {
        return Err(Invalid("it is not a JSON object".into()));
    }
    serde_json::from_slice(line).map_err(|error| {
        if error.is_eof() {
            return Invalid("the record is cut short".into());
        }
        let cause = error.to_string().replace(" at line 1 column", " at column");
        Invalid(format!("it is not one JSON object and a line feed: {cause}"))
    })
}

impl Line {
    /// A record without a time follows the `latest` one that had any.
    fn record(self, latest: &mut Timestamp) -> Result<SessionRecord, Invalid> {
        let time = values::time("timestamp", &self.timestamp)?;
        let arm = self.arm()?.map(|arm| arm.to_string());
        let id = match (values::text("session_id", &self.session_id)?, time) {
            (Some(id), _) => id,
            (None, Some(time)) => format!("{time} {}", arm.as_deref().unwrap_or("").to_lowercase()),
            (None, None) => return Err(Invalid("it has no session_id and no timestamp".into())),
        };
        check_text("session_id", &id, limits::KEY_BYTES)?;
        let category = match values::category("category", &self.category)? {
            None => values::category("recommended_category", &self.recommended_category)?,
            category => category,
        };
        let grade = values::number("trajectory_grade", &self.trajectory_grade)?;
        grade.map(Grade::try_from).transpose()?;

        *latest = time.unwrap_or(*latest);
        Ok(SessionRecord {
            id,
            ended_at: Some((*latest).into()),
            arm,
            category: category.map(|category| category.to_string()),
            outcome: self.outcome()?.into(),
            grade,
            cost: values::number("cost_usd", &self.cost_usd)?,
            ..Default::default()
        })
    }

    fn arm(&self) -> Result<Option<ArmId>, Invalid> {
        let Some(model) = values::name("model", &self.model)? else { return Ok(None) };
        let harness = values::text("harness", &self.harness)?;
        format!("{}:{model}", harness.as_deref().unwrap_or("unknown")).parse().map(Some)
    }

    fn outcome(&self) -> Result<Outcome, Invalid> {
        let word = |field, value| {
            let word = values::text(field, value)?.unwrap_or_default();
            Ok::<_, Invalid>(word.to_lowercase().replace([' ', '-'], "_"))
        };
        let reason = word("failure_reason", &self.failure_reason)?;
        Ok(match (&*reason, &*word("outcome", &self.outcome)?) {
            (RATE_LIMIT, _) | (_, "rate_limited") => Outcome::RateLimited,
            (OUTAGE | "auth", _) | (_, "outage") => Outcome::Outage,
            (_, "productive") => Outcome::Productive,
            (_, "noop") => Outcome::Noop,
            (_, "failed" | "violated_policy") => Outcome::Failed,
            _ => Outcome::Unspecified,
        })
    }
}

/// One line of the file.
pub fn write(record: &SessionRecord) -> Result<Value> {
    let (outcome, failure_reason) = match record.outcome() {
        Outcome::Productive => ("productive", None),
        Outcome::Noop => ("noop", None),
        Outcome::Failed => ("failed", record.timed_out.then_some("timeout")),
        Outcome::RateLimited => ("failed", Some(RATE_LIMIT)),
        Outcome::Outage => ("failed", Some(OUTAGE)),
        Outcome::Unspecified => ("unknown", None),
    };
    let (harness, model) = record.arm().split_once(':').unwrap_or(("unknown", "unknown"));
    Ok(json!({
        "session_id": record.id,
        "session_name": record.name,
        "timestamp": values::iso_format(record.ended_at.unwrap_or_default().try_into()?),
        "harness": harness,
        "model": model,
        "run_type": "autonomous",
        "category": record.category,
        "recommended_category": record.category,
        "outcome": outcome,
        "failure_reason": failure_reason,
        "trajectory_grade": record.grade,
        "duration_seconds": record.runtime.unwrap_or_default().seconds,
        "cost_usd": record.cost,
    }))
}
