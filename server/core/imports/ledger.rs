//! What is remembered of imports. A record leaves a hash, its time and its grade.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::server::core::bandit::{CORRECTABLE, Receipt};
use crate::server::core::names::{Agent, ArmId, Category, Grade};
use crate::server::core::rows::Table;
use crate::server::core::select::Before;

const RECORDS_PER_PAGE: usize = 256;
/// The latest pages also keep what it takes to correct their grades.
const CORRECTABLE_PAGES: u32 = CORRECTABLE as u32 / RECORDS_PER_PAGE as u32 + 2;

/// Pages fill in order of arrival, so a batch of records writes only the last few.
#[derive(Debug, Default)]
pub struct Ledger {
    pub(in crate::server::core) pages: Table<u32, BTreeMap<ArmId, Vec<Entry>>>,
    pub(in crate::server::core) lessons: Table<u32, BTreeMap<Hash, Lesson>>,
    pub(in crate::server::core) unmatched: Table<ArmId, Unmatched>,
    page_of: HashMap<Hash, u32>,
}

/// Stands for a record's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Hash(u64);

impl Hash {
    pub fn of(id: &str) -> Self {
        Self(xxh3_64(id.as_bytes()))
    }
}

/// A record, the Unix second of its end, and its grade.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry(Hash, i64, Grade);

/// Where a record's grade went.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lesson {
    pub agent: Agent,
    pub before: Before,
    pub category: Option<Category>,
    pub receipt: Receipt,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sum {
    pub grades: u64,
    pub total: f64,
}

impl Sum {
    pub fn and(self, other: Self) -> Self {
        Self { grades: self.grades.saturating_add(other.grades), total: self.total + other.total }
    }
}

/// Grades that came in a summary, and whose records have not come.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unmatched {
    sum: Sum,
    through: Timestamp,
}

impl Ledger {
    /// Rebuilds the index from the rows.
    pub fn index(&mut self) {
        for (&number, page) in self.pages.iter() {
            self.page_of.extend(page.values().flatten().map(|Entry(hash, ..)| (*hash, number)));
        }
    }

    pub fn records(&self) -> usize {
        self.page_of.len()
    }

    /// The arm and the grade with which a record was counted.
    pub fn find(&self, hash: Hash) -> Option<(&ArmId, Grade)> {
        self.pages[self.page_of.get(&hash)?].iter().find_map(|(arm, entries)| {
            entries.iter().find(|entry| entry.0 == hash).map(|entry| (arm, entry.2))
        })
    }

    pub fn lesson(&self, hash: Hash) -> Option<&Lesson> {
        self.lessons.get(self.page_of.get(&hash)?)?.get(&hash)
    }

    pub fn add(&mut self, hash: Hash, arm: &ArmId, at: Timestamp, grade: Grade) {
        let number = (self.records() / RECORDS_PER_PAGE) as u32;
        self.page_of.insert(hash, number);
        let entries = self.pages.or_default(&number).entry(arm.clone()).or_default();
        entries.push(Entry(hash, at.as_second(), grade));
        if let Some(stale) = number.checked_sub(CORRECTABLE_PAGES) {
            self.lessons.remove(&stale);
        }
    }

    pub fn add_lesson(&mut self, hash: Hash, lesson: Lesson) {
        self.lessons.or_default(&self.page_of[&hash]).insert(hash, lesson);
    }

    pub fn correct(&mut self, hash: Hash, grade: Grade) {
        let page = self.pages.or_default(&self.page_of[&hash]);
        let entry = page.values_mut().flatten().find(|entry| entry.0 == hash);
        entry.expect("it was indexed").2 = grade;
    }

    /// The imported grades of an arm up to `through`, under any of its `names`.
    pub fn known(&self, names: &[&ArmId], through: Timestamp) -> Sum {
        let entries = self.pages.values().flat_map(|page| names.iter().flat_map(|n| page.get(*n)));
        let recorded = (entries.flatten())
            .filter(|Entry(_, second, _)| *second <= through.as_second())
            .map(|Entry(.., grade)| Sum { grades: 1, total: grade.get() });
        let summed = names.iter().flat_map(|name| self.unmatched.get(*name)).map(|it| it.sum);
        recorded.chain(summed).fold(Sum::default(), Sum::and)
    }

    pub fn add_summary(&mut self, arm: &ArmId, mut sum: Sum, mut through: Timestamp) {
        if let Some(earlier) = self.unmatched.get(arm) {
            (sum, through) = (sum.and(earlier.sum), through.max(earlier.through));
        }
        self.unmatched.insert(arm.clone(), Unmatched { sum, through });
    }

    /// Whether a summary of the arm reaches as far as `at`.
    pub fn is_summarised(&self, arm: &ArmId, at: Timestamp) -> bool {
        self.unmatched.get(arm).is_some_and(|it| at.as_second() <= it.through.as_second())
    }

    /// Takes a record for one of the grades that came in a summary, if any is left that it can be.
    pub fn match_with_summary(&mut self, arm: &ArmId, at: Timestamp, grade: Grade) -> bool {
        let matches = self.is_summarised(arm, at) && self.unmatched[arm].sum.grades > 0;
        if matches && let Some(Unmatched { sum, .. }) = self.unmatched.get_mut(arm) {
            *sum = Sum { grades: sum.grades - 1, total: sum.total - grade.get() };
        }
        matches
    }

    /// Moves the summary kept under what is now an alias to its arm.
    pub fn adopt(&mut self, alias: &ArmId, arm: &ArmId) {
        if let Some(Unmatched { sum, through }) = self.unmatched.remove(alias) {
            self.add_summary(arm, sum, through);
        }
    }
}
