//! Numbers and times as people read them, on the command line and on the dashboard.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use crate::proto::{Outcome, Session, SessionState, Timestamp};

/// `in 5m`, `3h 20m ago` or `now`.
pub fn relative(time: Timestamp) -> String {
    let Ok(time) = jiff::Timestamp::try_from(time) else { return time.to_string() };
    let ahead = time.duration_since(jiff::Timestamp::now());
    match ahead.unsigned_abs() {
        distance if distance < Duration::from_secs(1) => "now".into(),
        distance if ahead.is_positive() => format!("in {}", length(distance)),
        distance => format!("{} ago", length(distance)),
    }
}

/// A duration rounded to its two largest units.
pub fn length(duration: Duration) -> String {
    const UNITS: [(u128, &str); 4] =
        [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let millis = duration.as_millis();
    if millis < 1000 {
        return format!("{millis}ms");
    }
    let step = UNITS.windows(2).find(|pair| millis >= pair[0].0).map_or(1000, |pair| pair[1].0);
    let mut left = (millis + step / 2) / step * step;
    let mut parts = Vec::new();
    for (size, unit) in UNITS {
        if left >= size {
            parts.push(format!("{}{unit}", left / size));
            left %= size;
        }
    }
    parts.join(" ")
}

/// `1 task` or `3 tasks`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `12 waiting, 5 cooling`: largest first, and `None` if all are zero.
pub fn tally(counts: &BTreeMap<String, u32>) -> Option<String> {
    let mut counts: Vec<_> = counts.iter().filter(|(_, count)| **count > 0).collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let parts: Vec<_> =
        counts.iter().map(|(what, count)| format!("{count} {}", what.replace('_', " "))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// `running`, `productive, done` or `lapsed, failed`.
pub fn progress(session: &Session) -> String {
    let done = if session.done { ", done" } else { "" };
    match (session.state(), session.outcome()) {
        (state, Outcome::Unspecified) => format!("{state}{done}"),
        (SessionState::Reported, outcome) => format!("{outcome}{done}"),
        (state, outcome) => format!("{state}, {outcome}{done}"),
    }
}

pub fn decimal(value: f64) -> String {
    format!("{value:.2}")
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_round_to_two_units() {
        let cases = [
            (250, "250ms"),
            (59_700, "1m"),
            (90_000, "1m 30s"),
            (3_599_990, "1h"),
            (12_010_000, "3h 20m"),
            (604_799_000, "7d"),
        ];
        for (millis, shown) in cases {
            assert_eq!(length(Duration::from_millis(millis)), shown);
        }
    }
}
