//! What is counted over the simulated months.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Default)]
pub struct Tally {
    pub idle: u32,
    pub grants: u32,
    pub overrides: u32,
    pub grade_sum: f64,
    pub grades: u32,
    pub categories: BTreeMap<String, u32>,
    /// Idle answers while the simulation's own books showed a ready task.
    pub idle_with_work: u32,
    pub cooling_topics_granted: u32,
    /// Weeks in which a category had supply at some time and got no session.
    pub starved_weeks: u32,
}

impl Tally {
    pub const HEADINGS: &str = "selector                 no work   grade  spread  overrides  false idle  cooling  starved weeks";

    fn override_rate(&self) -> f64 {
        f64::from(self.overrides) / f64::from(self.grants)
    }

    /// How many equally common categories would be as varied.
    fn spread(&self) -> f64 {
        let total = f64::from(self.categories.values().sum::<u32>());
        let shares = self.categories.values().map(|count| f64::from(*count) / total);
        shares.map(|share| -share * share.ln()).sum::<f64>().exp()
    }

    pub fn missed_goals(&self) -> impl Iterator<Item = &'static str> {
        let goals = [
            (self.idle_with_work == 0, "no idle answer while eligible work exists"),
            (self.cooling_topics_granted == 0, "no grant of a cooling topic"),
            (self.starved_weeks == 0, "every category with supply worked on each week"),
            (self.override_rate() < 0.15, "overrides in under 15% of selections"),
        ];
        goals.into_iter().filter(|(met, _)| !met).map(|(_, goal)| goal)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:>7.1}%{:>8.3}{:>8.1}{:>10.1}%{:>12}{:>9}{:>15}",
            100.0 * f64::from(self.idle) / f64::from(self.idle + self.grants),
            self.grade_sum / f64::from(self.grades),
            self.spread(),
            100.0 * self.override_rate(),
            self.idle_with_work,
            self.cooling_topics_granted,
            self.starved_weeks,
        )
    }
}
