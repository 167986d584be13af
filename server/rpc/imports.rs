//! The calls that bring history in.

use jiff::Timestamp;

use super::fields;
use crate::proto::{self, *};
use crate::server::core::bandit::Summary;
use crate::server::core::error::Result;
use crate::server::core::imports::{self, Record, Tally};
use crate::server::core::names::{Invalid, check_text};
use crate::server::core::{Fleet, limits};

pub fn sessions(
    fleet: &mut Fleet,
    request: ImportSessionsRequest,
) -> Result<ImportSessionsResponse> {
    let back = |steps| {
        fields::optional(request.categories_before.iter().nth_back(steps).map(String::as_str))
    };
    let (agent, before) = (fields::agent(&request.agent)?, [back(1)?, back(0)?]);
    let records: Vec<_> = request.records.into_iter().map(record).collect::<Result<_>>()?;
    let tally = fleet.import_records(&agent, before, &records, request.dry_run)?;
    Ok(ImportSessionsResponse { tally: Some(tally.into()) })
}

pub fn bandit(fleet: &mut Fleet, request: ImportBanditRequest) -> Result<ImportBanditResponse> {
    let now = fleet.now().wall;
    let arms = request.arms.into_iter().map(|arm| history(arm, now)).collect::<Result<_>>()?;
    let tally = fleet.import_summaries(arms, request.was_exported, request.dry_run)?;
    Ok(ImportBanditResponse { tally: Some(tally.into()) })
}

fn record(record: SessionRecord) -> Result<Record> {
    check_text("a record's id", &record.id, limits::KEY_BYTES)?;
    Ok(Record {
        ended_at: time(record.ended_at.unwrap_or_default())?,
        arm: fields::optional(record.arm.as_deref())?,
        category: fields::optional(record.category.as_deref())?,
        outcome: fields::outcome(record.outcome)?,
        grade: record.grade.map(TryInto::try_into).transpose()?,
        cost: record.cost,
        id: record.id,
    })
}

fn history(history: ArmHistory, now: Timestamp) -> Result<imports::ArmHistory> {
    let part = |part: CategoryHistory| Ok((part.category.parse()?, summary(part.summary)?));
    Ok(imports::ArmHistory {
        arm: history.arm.parse()?,
        whole: summary(history.overall)?,
        parts: history.categories.into_iter().map(part).collect::<Result<_>>()?,
        through: history.through.map_or(Ok(now), time)?,
    })
}

fn summary(summary: Option<GradeSummary>) -> Result<Summary> {
    let GradeSummary { grades, mean, weight } = summary.unwrap_or_default();
    let most = limits::SUMMARY_GRADES;
    if grades > most || !(0.0..=most as f64).contains(&weight) {
        return Err(Invalid(format!("a summary counts from 0 to {most} grades")).into());
    }
    Ok(Summary { mean: mean.try_into()?, weight, grades })
}

fn time(time: proto::Timestamp) -> Result<Timestamp> {
    Ok(time.try_into().map_err(|_| Invalid("that time is out of range".into()))?)
}

impl From<Tally> for ImportTally {
    fn from(Tally { taken, overlapping, corrected, skipped, unknown_arms }: Tally) -> Self {
        let skipped = skipped.into_iter().map(|(why, rows)| (why.to_string(), rows)).collect();
        Self { taken, corrected, skipped, unknown_arms, overlapping }
    }
}
