//! Explains words that were not understood: whether they wait for a person, why they cannot be
//! checked, and what could be written instead. All of this is guesswork, and none of it releases.

use super::reference::{Kind, Place};
use super::slots::{Slot, Value};
use super::vocabulary::*;
use super::words::{self, Word};
use super::{Context, prose};
use crate::server::core::gates::Clause;

/// `why` is the cause, if the grammar knows it.
pub fn clause(text: &str, why: Option<String>, context: &Context) -> Clause {
    let text = text.trim();
    let unbracketed = text.replace(['(', ')', '[', ']'], " ");
    let words = words::split(&unbracketed).0;
    let held = Held { text: &unbracketed, words: &words, context };
    let names_a_person = || held.uses(&PEOPLE) || words.iter().any(|w| w.lower.starts_with('@'));
    if held.uses(&JUDGEMENT) || (why.is_none() && names_a_person()) {
        return Clause::Human { text: text.into() };
    }
    let rewording = held.rewording().filter(|rewording| prose::is_understood(rewording, context));
    Clause::Unreadable {
        text: text.into(),
        why: why.unwrap_or_else(|| held.why().into()),
        rewording,
    }
}

struct Held<'a> {
    text: &'a str,
    words: &'a [Word],
    context: &'a Context,
}

impl Held<'_> {
    fn uses(&self, vocabulary: &Vocabulary) -> bool {
        self.words.iter().any(|word| vocabulary.has_part_of(&word.lower))
    }

    fn says(&self, any: &[&str]) -> bool {
        self.words.iter().any(|word| any.contains(&&*word.lower))
    }

    /// The first value that fits the slot, at its longest.
    fn find(&self, slot: Slot) -> Option<Value> {
        let at = |start| slot.fill(self.text, &self.words[start..], self.context).pop();
        (0..self.words.len()).find_map(at).map(|(_, value)| value)
    }

    fn why(&self) -> &'static str {
        let is_date_like = |word: &Word| {
            let numbers = word.lower.split(['/', '.', '-']);
            numbers.map(|part| part.parse::<u16>().map(|_| 1)).sum::<Result<u16, _>>() == Ok(3)
        };
        let has_time = self.find(Slot::Time).is_some();
        if self.uses(&ALTERNATIVES) {
            "it has an alternative or an exception, and a gate can only join conditions with \"and\""
        } else if self.uses(&MERGE_RIGHTS) {
            "being allowed to merge is not being merged, and cannot be checked"
        } else if self.uses(&NEGATIONS) {
            "it is negated: say what must become true"
        } else if self.says(&["queue", "prs"]) && self.says(&["by", "from", "my", "our", "'s"]) {
            "it is unclear whose pull requests count: give a GitHub login with its @"
        } else if !has_time && self.words.iter().any(is_date_like) {
            "the date is ambiguous or does not exist: write it as 2026-06-25"
        } else if !has_time && self.uses(&RELATIVE_TIMES) {
            "the time depends on when it was written: give a whole date, as in 2026-06-25"
        } else {
            "it is not a condition that can be checked"
        }
    }

    fn rewording(&self) -> Option<String> {
        (self.about_an_item().or_else(|| self.about_a_time()))
            .or_else(|| self.about_a_count())
            .or_else(|| self.about_a_task())
    }

    /// " in owner/name", with a placeholder if no repository is named or configured.
    fn place(&self) -> String {
        match self.find(Slot::Repo) {
            Some(Value::Repo(repo)) => format!(" in {repo}"),
            _ if self.context.repo.is_none() || self.says(&["upstream"]) => " in OWNER/REPO".into(),
            _ => String::new(),
        }
    }

    fn about_an_item(&self) -> Option<String> {
        let Value::Item(item) = self.find(Slot::Item)? else { return None };
        let name = match item.place {
            Place::Repo(repo) => format!("{repo}#{}", item.number),
            Place::Unsaid => format!("#{}{}", item.number, self.place()),
            Place::Unusable(_) if item.kind.is_some() => return None,
            Place::Unusable(_) => format!("OWNER/REPO#{}", item.number),
        };
        Some(if item.kind == Some(Kind::Issue) || self.says(&["issue", "bug"]) {
            format!("issue {name} closed")
        } else if self.says(&["ci", "checks", "tests", "green", "build"]) {
            format!("PR {name} checks passed")
        } else {
            format!("PR {name} merged")
        })
    }

    fn about_a_time(&self) -> Option<String> {
        let Value::Time(time) = self.find(Slot::Time)? else { return None };
        let local = self.context.zone.to_datetime(time);
        Some(if local.time() == jiff::civil::Time::midnight() {
            format!("after {}", local.date())
        } else {
            format!("after {time}")
        })
    }

    fn about_a_count(&self) -> Option<String> {
        let is_queue = self.says(&["queue", "prs"]);
        match self.find(Slot::Count) {
            Some(Value::Count(limit)) if is_queue => {
                let author = if self.says(&["by", "from", "my", "'s"]) { " by @LOGIN" } else { "" };
                Some(format!("PR queue below {limit}{}{author}", self.place()))
            }
            Some(Value::Count(limit)) if self.says(&["sessions"]) => {
                Some(format!("fewer than {limit} running sessions"))
            }
            _ => self.says(&["calm", "quiet"]).then(|| "calm window open".into()),
        }
    }

    fn about_a_task(&self) -> Option<String> {
        let Value::Task(task) = self.find(Slot::Slug)? else { return None };
        (self.words.len() == 1 || self.says(&["task"])).then(|| format!("task {task} done"))
    }
}
