//! When a finished task comes back.

use jiff::Timestamp;
use jiff::tz::TimeZone;

#[derive(Debug, Clone, PartialEq)]
pub enum Recurrence {
    Every(std::time::Duration),
}

impl Recurrence {
    /// When a task that was done at `done` comes back, if it ever does.
    pub fn next(&self, done: Timestamp, _zone: &TimeZone) -> Option<Timestamp> {
        let Self::Every(period) = self;
        done.checked_add(*period).ok()
    }
}
