//! Suspicions that an arm has changed sharply, held with their odds until one is confirmed.

use serde::{Deserialize, Serialize};

use super::normal::{Normal, square};

/// The chance that an arm changes while the fleet gets one grade.
const HAZARD: f32 = 0.00002;
/// Bad spells end, so one change makes another likelier: by `RELAPSE / (SETTLING + its age)`.
const RELAPSE: f32 = 0.2;
const SETTLING: f32 = 100.0;
/// After a change, an arm may be anywhere around the fleet's average: this is the deviation.
const JUMP: f32 = 0.3;
/// About how many grades that guess is worth.
const PRIOR_GRADES: f32 = 0.4;
/// The most that one grade adds to the log-odds: a few stray zeros are not a change.
const STRONGEST_EVIDENCE: f32 = 2.0;
const CONFIRMING_ODDS: f32 = 50.0;
const NEGLIGIBLE_ODDS: f32 = 1e-9;
const KEPT: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Against there having been no change.
    odds: f32,
    /// The number of the first grade after it.
    pub since: u64,
    /// How much better the arm is than its record says.
    pub shift: Normal,
    /// The weight of any one grade in `shift`.
    pub gain: f32,
}

impl Change {
    fn merged(self, other: Self) -> Self {
        let odds = self.odds + other.odds;
        Self {
            odds,
            gain: (self.odds * self.gain + other.odds * other.gain) / odds,
            since: if self.odds >= other.odds { self.since } else { other.since },
            shift: Normal::blend([self, other].iter().map(|change| (change.odds, change.shift))),
        }
    }

    /// Runnalls' bound on the information lost by merging two parts of a mixture.
    fn loss_if_merged(self, other: Self) -> f32 {
        let var = self.merged(other).shift.var;
        self.odds * (var / self.shift.var).ln() + other.odds * (var / other.shift.var).ln()
    }
}

/// Oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Suspicions(Vec<Change>);

/// The chance of a change between two grade numbers, given that of the arm's last known one.
pub fn chance_of_change(from: u64, to: u64, changed: Option<u64>) -> f32 {
    let idle = to.saturating_sub(from) as f32;
    let relapses = |at| RELAPSE * (idle / (SETTLING + from.saturating_sub(at) as f32)).ln_1p();
    -(-HAZARD * idle - changed.map_or(0.0, relapses)).exp_m1()
}

/// The quality of an arm that has changed, before any grade shows how.
pub fn after_change(average: f32) -> Normal {
    Normal::new(average, square(JUMP))
}

impl Suspicions {
    /// Each account of the arm's shift with its odds, first that there is none.
    /// `doubt` is the variance of the record itself.
    fn accounts(&self, doubt: f32) -> impl Iterator<Item = (f32, Normal)> + Clone {
        let changes = self.0.iter().map(|change| (change.odds, change.shift));
        std::iter::once((1.0, Normal::new(0.0, doubt))).chain(changes)
    }

    fn odds(&self) -> f32 {
        self.0.iter().map(|change| change.odds).sum()
    }

    /// The shift over all accounts. The chance of an `unseen` change widens it and no more.
    pub fn shift(&self, doubt: f32, unseen: f32) -> Normal {
        Normal::blend(self.accounts(doubt)).widened(unseen * square(JUMP))
    }

    /// The shift in one account, picked by its odds with `luck` from 0 to 1.
    pub fn pick(&self, luck: f32) -> Option<Normal> {
        let mut left = luck * (1.0 + self.odds());
        let found = self.0.iter().find(|change| {
            left -= change.odds;
            left < 0.0
        });
        found.map(|change| change.shift)
    }

    /// Suspects a change by `shift` just before grade number `now`.
    pub fn suspect(&mut self, shift: Normal, chance: f32, now: u64) {
        let chance = chance.clamp(NEGLIGIBLE_ODDS, 0.5);
        let odds = (1.0 + self.odds()) * chance / (1.0 - chance);
        self.0.push(Change { odds, since: now, shift, gain: 1.0 / PRIOR_GRADES });
    }

    /// Weighs a grade that was `surprise.mean` above the record, with noise of `surprise.var`.
    pub fn weigh(&mut self, doubt: f32, surprise: Normal) {
        let fit = |shift: Normal| shift.widened(surprise.var).log_density(surprise.mean);
        let unchanged = fit(Normal::new(0.0, doubt));
        for change in &mut self.0 {
            change.odds *= (fit(change.shift) - unchanged).min(STRONGEST_EVIDENCE).exp();
            change.shift = change.shift.given(surprise);
            change.gain /= 1.0 + change.gain;
        }
        self.0.retain(|change| change.odds > NEGLIGIBLE_ODDS);
        if self.0.len() > KEPT {
            let losses = self.0.windows(2).map(|pair| pair[0].loss_if_merged(pair[1]));
            let (at, _) = losses.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("a pair");
            let later = self.0.remove(at + 1);
            self.0[at] = self.0[at].merged(later);
        }
    }

    /// The record moved up by `step`, so that much less is left to explain.
    pub fn rebase(&mut self, step: f32) {
        self.0.iter_mut().for_each(|change| change.shift.mean -= step);
    }

    /// Grade number `number` was really higher by `step`.
    pub fn correct(&mut self, number: u64, step: f32) {
        for change in self.0.iter_mut().filter(|change| change.since <= number) {
            change.shift.mean += step * change.gain;
        }
    }

    /// Takes the change out once it is all but certain.
    pub fn confirm(&mut self) -> Option<Change> {
        if self.odds() < CONFIRMING_ODDS {
            return None;
        }
        self.0.drain(..).reduce(Change::merged)
    }
}
