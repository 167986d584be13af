//! The two clocks, and times and periods as people write them.

mod spelling;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::fmt::StdFmtWrite;
use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Serialize, Serializer};

pub use self::spelling::parse_time;
use super::limits;
use super::names::Invalid;

/// One reading of both clocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Now {
    /// Cooldowns and time gates run on this one. It can jump either way.
    pub wall: Timestamp,
    /// Leases run on this one: the time since the process began.
    pub monotonic: Duration,
}

/// `at` plus `period`, stopping at the end of time.
pub fn after(at: Timestamp, period: impl Into<Duration>) -> Timestamp {
    at.checked_add(period.into()).unwrap_or(Timestamp::MAX)
}

/// How long it is from `earlier` to `later`, or zero if they are the other way round.
pub fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(earlier).try_into().unwrap_or_default()
}

/// A length of time that is written with units (`500ms`, `90s`, `2h`, `7d`) and is within limits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Period(Duration);

impl Period {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn minutes(minutes: u64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub const fn hours(hours: u64) -> Self {
        Self::minutes(hours * 60)
    }

    pub const fn days(days: u64) -> Self {
        Self::hours(days * 24)
    }

    pub const fn get(self) -> Duration {
        self.0
    }
}

impl From<Period> for Duration {
    fn from(period: Period) -> Self {
        period.0
    }
}

impl TryFrom<Duration> for Period {
    type Error = Invalid;
    fn try_from(duration: Duration) -> Result<Self, Invalid> {
        if duration > limits::LONGEST_PERIOD {
            return Err(Invalid("a duration can be at most 10 years".into()));
        }
        Ok(Self(duration))
    }
}

impl FromStr for Period {
    type Err = Invalid;
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let duration = (text.trim().to_lowercase().parse::<Span>())
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .and_then(Duration::try_from);
        let hint = "give a number and a unit, as in 500ms, 90s, 15m, 2h or 7d";
        duration.map_err(|_| Invalid(format!("{text:?} is not a duration: {hint}")))?.try_into()
    }
}

impl TryFrom<String> for Period {
    type Error = Invalid;
    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = jiff::fmt::friendly::SpanPrinter::new();
        printer.print_unsigned_duration(&self.0, StdFmtWrite(f)).map_err(|_| fmt::Error)
    }
}
