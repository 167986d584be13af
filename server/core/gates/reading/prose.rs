//! Divides a sentence into the conditions that the grammar knows and the stretches that it does not.

use std::ops::Range;

use super::meaning::Phrase;
use super::slots::Mark;
use super::vocabulary::ALTERNATIVES;
use super::words::{self, Note, Word};
use super::{Context, held, pattern};
use crate::server::core::gates::{Clause, Condition};
use crate::server::core::limits;

pub fn read(text: &str, context: &Context) -> Vec<Clause> {
    let parts = Sentence::new(text, context).parts();
    let clause = |part| match part {
        Part::Known(condition) => Clause::Machine(condition),
        Part::Unknown { span, why } => held::clause(&text[span], why, context),
    };
    parts.into_iter().map(clause).collect()
}

pub fn is_understood(text: &str, context: &Context) -> bool {
    Sentence::new(text, context).parts().iter().all(|part| matches!(part, Part::Known(_)))
}

enum Part {
    Known(Condition),
    Unknown { span: Range<usize>, why: Option<String> },
}

struct Sentence<'a> {
    text: &'a str,
    words: Vec<Word>,
    notes: Vec<Note>,
    context: &'a Context,
}

impl<'a> Sentence<'a> {
    fn new(text: &'a str, context: &'a Context) -> Self {
        let (words, notes) = words::split(text);
        Self { text, words, notes, context }
    }

    fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut notes = self.notes.iter().peekable();
        let mut at = self.skip_joiners(0);
        let mut allowed = 0..limits::BLOCKER_PARTS;
        while at < self.words.len() {
            if allowed.next().is_none() {
                let why = format!("a blocker can have at most {} parts", limits::BLOCKER_PARTS);
                return vec![Part::Unknown { span: 0..self.text.len(), why: Some(why) }];
            }
            let (end, reading) = self.clause_at(at);
            let next = self.skip_joiners(end);
            let own_notes = std::iter::from_fn(|| notes.next_if(|note| note.position <= end));
            let mut span = self.words[at].span.start..self.words[end - 1].span.end;
            match reading {
                Ok(conditions) => {
                    let doubtful: Vec<&Note> =
                        own_notes.filter(|note| !self.is_harmless(note, &conditions[0])).collect();
                    parts.extend(conditions.into_iter().map(Part::Known));
                    parts.extend(doubtful.into_iter().map(doubt));
                }
                Err(why) => {
                    for note in own_notes {
                        span = span.start.min(note.span.start - 1)..span.end.max(note.span.end + 1);
                    }
                    match parts.last_mut() {
                        // "review of #1 and #2" is one thing to wait for, not two.
                        Some(Part::Unknown { span: last, why: None }) if why.is_none() => {
                            last.end = span.end;
                        }
                        _ => parts.push(Part::Unknown { span, why }),
                    }
                }
            }
            at = next;
        }
        parts.extend(notes.map(doubt));
        if parts.is_empty() || self.is_left_hanging() || parts.iter().any(|p| self.unsettles(p)) {
            return vec![Part::Unknown { span: 0..self.text.len(), why: None }];
        }
        parts
    }

    /// Where the clause that starts at a word ends, and its conditions or what is wrong with it.
    fn clause_at(&self, start: usize) -> (usize, Result<Vec<Condition>, Option<String>>) {
        let found = pattern::matches("CONDITION", self.text, &self.words[start..], self.context);
        let found = found.iter().filter(|found| self.is_boundary(start + found.length));
        if let Some(longest) = found.max_by_key(|found| found.length) {
            let end = start + longest.length;
            let phrase = Phrase { values: &longest.values, context: self.context };
            if phrase.has(Mark::Trailing)
                && phrase.is_a_list()
                && self.starts_with_an_item(self.skip_joiners(end))
            {
                let why = "it is unclear where the list ends: give each number its own condition";
                return (end, Err(Some(why.into())));
            }
            // gptodo reads a lone id as a task. Among other words it could be anything.
            let is_alone = start == 0 && self.skip_joiners(end) == self.words.len();
            if is_alone || !phrase.has(Mark::Alone) {
                return match phrase.conditions() {
                    Ok(conditions) => (self.past_tally(end, &conditions[0]), Ok(conditions)),
                    Err(why) => (end, Err(Some(why))),
                };
            }
        }
        let end = (start + 1..).find(|end| self.is_boundary(*end));
        (end.unwrap_or(self.words.len()), Err(None))
    }

    /// After "merge of #1, #2 and", it leaves open whether #2 goes with #1 or with what follows.
    fn starts_with_an_item(&self, at: usize) -> bool {
        !pattern::matches("PR", self.text, &self.words[at..], self.context).is_empty()
    }

    /// Takes in the ", currently 9" after a count, which is a note without its brackets.
    fn past_tally(&self, end: usize, condition: &Condition) -> usize {
        let start = self.skip_joiners(end);
        let is_dated = |word: &Word| matches!(&*word.lower, "currently" | "now" | "was");
        let is_count = matches!(condition, Condition::QueueBelow { .. } | Condition::Calm { .. });
        if !is_count || !self.words.get(start).is_some_and(is_dated) {
            return end;
        }
        let found = pattern::matches("TALLY", self.text, &self.words[start..], self.context);
        let ends = found.iter().map(|found| start + found.length);
        ends.filter(|end| self.is_boundary(*end)).max().unwrap_or(end)
    }

    fn is_harmless(&self, note: &Note, condition: &Condition) -> bool {
        let text = &self.text[note.span.clone()];
        let (words, inner_notes) = words::split(text);
        inner_notes.is_empty()
            && pattern::whole(note_rule(condition), text, &words, self.context).is_some()
    }

    /// "A or B" needs neither A nor B for certain, so no part of it is a condition.
    fn unsettles(&self, part: &Part) -> bool {
        let Part::Unknown { span, .. } = part else { return false };
        let mut words = self.text[span.clone()].split(|c: char| !c.is_alphanumeric());
        words.any(|word| ALTERNATIVES.has(&word.to_lowercase()))
    }

    /// It ends in "and", so something is missing.
    fn is_left_hanging(&self) -> bool {
        let mut last = self.words.iter().rev().take_while(|word| is_joiner(word));
        last.any(|word| !matches!(&*word.lower, "." | ";" | ","))
    }

    fn is_boundary(&self, at: usize) -> bool {
        self.words.get(at).is_none_or(|word| word.starts_line || is_joiner(word))
    }

    fn skip_joiners(&self, from: usize) -> usize {
        from + self.words[from..].iter().take_while(|word| is_joiner(word)).count()
    }
}

fn is_joiner(word: &Word) -> bool {
    matches!(&*word.lower, "and" | "&" | "+" | "plus" | "also" | "then" | "," | ";" | "." | "-")
}

fn note_rule(condition: &Condition) -> &'static str {
    match condition {
        Condition::QueueBelow { .. } => "QUEUE_NOTE",
        Condition::Calm { .. } => "CALM_NOTE",
        Condition::TimePassed(_) => "TIME_NOTE",
        _ => "ITEM_NOTE",
    }
}

fn doubt(note: &Note) -> Part {
    let why = "this note could be a further condition: if it is not, move it to the task's body";
    Part::Unknown { span: note.span.start - 1..note.span.end + 1, why: Some(why.into()) }
}
