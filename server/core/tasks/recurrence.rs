//! When a finished task comes back.

use std::str::FromStr;
use std::time::Duration;

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::server::core::limits;
use crate::server::core::names::{Invalid, check_text};
use crate::server::core::time::Period;

#[derive(Debug, Clone, PartialEq)]
pub enum Recurrence {
    Every(Duration),
    /// At the next match on the local clock.
    Cron(Box<Cron>),
}

impl Recurrence {
    /// When a task that was done at `done` comes back, if it ever does.
    pub fn next(&self, done: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Every(period) => done.checked_add(*period).ok(),
            Self::Cron(cron) => {
                let done = Timestamp::from_second(done.as_second()).ok()?;
                let next = cron.find_next_occurrence(&done.to_zoned_datetime(zone.clone()), false);
                Some(next.ok()?.timestamp())
            }
        }
    }
}

impl FromStr for Recurrence {
    type Err = Invalid;
    fn from_str(text: &str) -> Result<Self, Invalid> {
        check_text("a recurrence", text.trim(), limits::NAME_BYTES)?;
        let plain = text.trim().to_lowercase();
        let refused = |why: &str| Invalid(format!("{text:?} is not a recurrence: {why}"));
        if plain.starts_with('@') || plain.split_whitespace().count() >= 5 {
            let cron = plain.parse::<Cron>().map_err(|error| refused(&error.to_string()))?;
            return Ok(Self::Cron(Box::new(cron)));
        }
        let period = plain.strip_prefix("every ").unwrap_or(&plain).trim_start();
        if let Some(count @ 1..=12) = period.strip_suffix('m').and_then(|n| n.parse::<u8>().ok()) {
            return Err(refused(&format!("m is ambiguous; write {count}min or {count}mo")));
        }
        let period = length_of(period)
            .filter(|period| !period.is_zero())
            .ok_or_else(|| refused("write 12h, 7d, weekly, monthly or a cron line"))?;
        Ok(Self::Every(Period::try_from(period)?.get()))
    }
}

/// A month is 30 days, as in gptodo, so that the two agree on when a task is due.
fn length_of(period: &str) -> Option<Duration> {
    let period = match period {
        "hourly" | "hour" => "1h",
        "daily" | "day" => "1d",
        "weekly" | "week" => "1w",
        "fortnightly" => "2w",
        "monthly" | "month" => "1mo",
        "quarterly" | "quarter" => "3mo",
        "yearly" | "annually" | "year" => "1y",
        other => other,
    };
    let span: Span = period.parse().ok()?;
    let days = i64::from(span.get_years()) * 365 + i64::from(span.get_months()) * 30;
    let rest = span.years(0).months(0).to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    Period::days(days.try_into().ok()?).get().checked_add(rest.try_into().ok()?)
}
