//! From the values in a matched phrase to its conditions.

use super::Context;
use super::reference::{Kind, Place, Reference};
use super::slots::{Mark, Value};
use crate::server::core::gates::{Condition, Item, Repo};

pub struct Phrase<'a> {
    pub values: &'a [Value],
    pub context: &'a Context,
}

/// The values of one variant, in order.
macro_rules! values {
    ($phrase:expr, $variant:ident) => {
        $phrase.values.iter().filter_map(|value| match value {
            Value::$variant(inner) => Some(inner.clone()),
            _ => None,
        })
    };
}

impl Phrase<'_> {
    pub fn has(&self, mark: Mark) -> bool {
        values!(self, Mark).any(|found| found == mark)
    }

    pub fn is_a_list(&self) -> bool {
        values!(self, Item).count() > 1
    }

    /// At least one condition, or why a well-formed phrase still cannot be checked.
    pub fn conditions(&self) -> Result<Vec<Condition>, String> {
        let mut conditions = Vec::new();
        for mark in values!(self, Mark) {
            match mark {
                Mark::Merged => conditions.extend(self.items()?.map(Condition::PrMerged)),
                Mark::Checks => conditions.extend(self.items()?.map(Condition::ChecksPassed)),
                Mark::Closed => conditions.extend(self.items()?.map(Condition::IssueClosed)),
                Mark::Queue => conditions.extend(self.queues()?),
                Mark::Calm => conditions.push(Condition::Calm { limit: self.limit()? }),
                Mark::Time => conditions.extend(values!(self, Time).map(Condition::TimePassed)),
                Mark::Done => conditions.extend(values!(self, Task).map(Condition::TaskDone)),
                _ => {}
            }
        }
        Ok(conditions)
    }

    fn items(&self) -> Result<impl Iterator<Item = Item> + use<>, String> {
        let item = |reference: Reference| {
            let repo = match (reference.kind, reference.place) {
                (Some(Kind::Issue), _) if self.has(Mark::Pr) => {
                    return Err("that is the URL of an issue, not of a pull request".into());
                }
                (Some(Kind::Pull), _) if self.has(Mark::Issue) => {
                    return Err("a pull request can be closed without being merged".into());
                }
                (_, Place::Unusable(why)) => return Err(why),
                (_, Place::Repo(repo)) if values!(self, Repo).all(|said| said == repo) => repo,
                (_, Place::Repo(_)) => return Err(WHICH_REPO.into()),
                (_, Place::Unsaid) => self.implied_repo()?,
            };
            Ok(Item { repo, number: reference.number })
        };
        Ok(values!(self, Item).map(item).collect::<Result<Vec<_>, String>>()?.into_iter())
    }

    /// Where a bare number is. In "a/b#1 and #2" that could be a/b or the configured repository.
    fn implied_repo(&self) -> Result<Repo, String> {
        let repo = values!(self, Repo).next().map_or_else(|| self.configured_repo(), Ok)?;
        let of_items = values!(self, Item).filter_map(|item| match item.place {
            Place::Repo(repo) => Some(repo),
            _ => None,
        });
        let agreed = values!(self, Repo).chain(of_items).all(|other| other == repo);
        if agreed { Ok(repo) } else { Err(WHICH_REPO.into()) }
    }

    fn configured_repo(&self) -> Result<Repo, String> {
        if self.has(Mark::Foreign) {
            return Err("it does not say which repository is upstream".into());
        }
        let unset = "it names no repository, and `repo` is not set under [github]";
        self.context.repo.clone().ok_or_else(|| unset.into())
    }

    fn queues(&self) -> Result<Vec<Condition>, String> {
        let limit = self.limit()?.ok_or("it gives no limit")?;
        let mut authors = values!(self, Author);
        let author = authors.next();
        if authors.next().is_some() {
            return Err("a queue can be counted for one author only".into());
        }
        let mut repos: Vec<Repo> = values!(self, Repo).collect();
        repos.sort();
        repos.dedup();
        if repos.is_empty() {
            repos.push(self.configured_repo()?);
        }
        let together = if self.has(Mark::Each) { 1 } else { repos.len() };
        let queue = |repos: &[Repo]| Condition::QueueBelow {
            repos: repos.into(),
            author: author.clone(),
            limit,
        };
        Ok(repos.chunks(together).map(queue).collect())
    }

    /// The lowest count that keeps the gate shut.
    fn limit(&self) -> Result<Option<u32>, String> {
        match values!(self, Count).next() {
            None => Ok(self.has(Mark::None).then_some(1)),
            Some(count) if self.has(Mark::Inclusive) => Ok(Some(count.saturating_add(1))),
            Some(0) => Err("a count is never below zero".into()),
            Some(count) => Ok(Some(count)),
        }
    }
}

const WHICH_REPO: &str = "it is unclear which repository each number is in: write owner/name#12";
