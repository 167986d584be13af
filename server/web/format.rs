//! Values as the templates write them. These are methods because templates pass references freely.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::proto::{Outcome, Session, SessionState, Timestamp};
use crate::server::words;

pub const NOTHING: &str = "–";

pub trait Subject {
    /// The address of its explanation.
    fn why(&self) -> String;
    fn spaced(&self) -> String;
    /// With a capital and a full stop.
    fn sentence(&self) -> String;
}

impl Subject for str {
    fn why(&self) -> String {
        format!("/why?subject={}", utf8_percent_encode(self, NON_ALPHANUMERIC))
    }

    fn spaced(&self) -> String {
        self.replace('_', " ")
    }

    fn sentence(&self) -> String {
        let mut letters = self.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).chain(['.']).collect()
    }
}

pub trait Figure {
    fn decimal(&self) -> String;
    fn percent(&self) -> String;
}

impl<T: Copy + Into<Option<f64>>> Figure for T {
    fn decimal(&self) -> String {
        (*self).into().map_or(NOTHING.into(), words::decimal)
    }

    fn percent(&self) -> String {
        (*self).into().map_or(NOTHING.into(), words::percent)
    }
}

pub trait Count: ToString {
    /// `10,000`.
    fn grouped(&self) -> String {
        let mut digits = self.to_string();
        (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
        digits
    }

    /// `1 task` or `10,000 tasks`.
    fn of(&self, noun: &str) -> String {
        words::count(self.grouped(), noun)
    }
}

impl Count for u32 {}
impl Count for u64 {}
impl Count for usize {}

pub trait When {
    fn relative(&self) -> String;
    fn exact(&self) -> String;
}

impl When for Option<Timestamp> {
    fn relative(&self) -> String {
        self.map_or(NOTHING.into(), words::relative)
    }

    fn exact(&self) -> String {
        self.map(|time| time.to_string()).unwrap_or_default()
    }
}

pub trait Progress {
    fn progress(&self) -> String;
    /// The class that colours it.
    fn tone(&self) -> &'static str;
}

impl Progress for Session {
    fn progress(&self) -> String {
        words::progress(self).spaced()
    }

    fn tone(&self) -> &'static str {
        match (self.state(), self.outcome()) {
            (SessionState::Running, _) => "busy",
            (_, Outcome::Productive) => "good",
            (_, Outcome::RateLimited | Outcome::Outage) => "warn",
            (_, Outcome::Failed) | (SessionState::Lapsed | SessionState::TimedOut, _) => "bad",
            _ => "quiet",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_in_thousands() {
        let shown = [0_u32, 999, 1000, 200_000, 1_234_567].map(|count| count.grouped());
        assert_eq!(shown, ["0", "999", "1,000", "200,000", "1,234,567"]);
    }
}
