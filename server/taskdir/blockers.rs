//! The fields that hold a task back. Nothing in them is dropped: what is in doubt holds it too.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;

use super::document::{Document, Field, is_nothing};
use super::yaml::{self, Comment, Node, Scalar, Value};
use super::{Fault, text};
use crate::server::core::limits;
use crate::server::core::names::TaskId;
use crate::server::core::tasks::{Blocker, State};
use crate::server::core::time::parse_time;

const QUOTE_IT: &str = "YAML reads from `#` on as a comment, which may be part of the blocker; \
    put the blocker in quotes, and a comment on an unindented line of its own";

/// The parts of a `{type, ref}` map that only describe it.
const NOTES: [&str; 5] = ["note", "notes", "description", "reason", "comment"];

#[derive(Default)]
pub struct Holds {
    pub requires: Vec<TaskId>,
    pub blockers: Vec<Blocker>,
}

impl Holds {
    pub fn read(document: &Document, state: State) -> Result<Self, Fault> {
        let mut holds = Self::default();
        holds.field(document, "wait", Self::wait)?;
        let waits = holds.blockers.len();
        holds.field(document, "waiting_for", Self::waiting_for)?;
        if state == State::Waiting {
            holds.field(document, "gate", Self::gate)?;
            if holds.blockers[waits..].iter().all(|blocker| matches!(blocker, Blocker::Wait(_))) {
                holds.undescribed_wait(document);
            }
        }
        let before = holds.len();
        holds.field(document, "requires", Self::requirement)?;
        if holds.len() == before {
            holds.field(document, "depends", Self::requirement)?;
        }
        let mut seen = BTreeSet::new();
        holds.requires.retain(|id| seen.insert(id.clone()));
        Ok(holds)
    }

    fn len(&self) -> usize {
        self.requires.len() + self.blockers.len()
    }

    fn field(
        &mut self,
        document: &Document,
        name: &str,
        read: fn(&mut Self, &Field, &Node),
    ) -> Result<(), Fault> {
        let Some(field) = document.decisive(name)? else { return Ok(()) };
        let before = self.len();
        for item in field.value.items() {
            read(self, field, item);
            self.check_limits(field)?;
        }
        let is_blank_prose = name == "waiting_for" && self.len() == before;
        let lost = document.comments_in(field).find(|comment| may_be_text(comment, is_blank_prose));
        if let Some(comment) = lost {
            self.unclear(comment.text, QUOTE_IT);
        }
        Ok(())
    }

    fn check_limits(&self, field: &Field) -> Result<(), Fault> {
        if self.blockers.len() > limits::BLOCKERS_PER_TASK {
            Err(field
                .fault(format!("a task can have at most {} blockers", limits::BLOCKERS_PER_TASK)))
        } else if self.requires.len() > limits::REQUIREMENTS_PER_TASK {
            let most = limits::REQUIREMENTS_PER_TASK;
            Err(field.fault(format!("a task can require at most {most} others")))
        } else {
            Ok(())
        }
    }

    pub fn unclear(&mut self, written: &str, why: impl Into<String>) {
        let text = text::cut(text::one_line(written), limits::BLOCKER_BYTES);
        self.push(Blocker::Unclear { text, why: why.into() });
    }

    fn push(&mut self, blocker: Blocker) {
        if !self.blockers.contains(&blocker) {
            self.blockers.push(blocker);
        }
    }

    /// Adds a blocker made of `parts`, unless it is too long: cut short, it could mean less.
    fn add<const N: usize>(&mut self, parts: [&str; N], make: fn([String; N]) -> Blocker) {
        let parts = parts.map(text::one_line);
        if parts.iter().map(String::len).sum::<usize>() > limits::BLOCKER_BYTES {
            let why = format!("a blocker can have at most {} bytes", limits::BLOCKER_BYTES);
            self.unclear(&parts.join(" "), why);
        } else if parts.iter().any(|part| !part.is_empty()) {
            self.push(make(parts));
        }
    }

    fn add_wait(&mut self, time: &str) {
        self.add([time], |[time]| Blocker::Wait(time));
    }

    fn add_prose(&mut self, prose: &str) {
        self.add([prose], |[prose]| Blocker::Prose(prose));
    }

    fn add_typed(&mut self, kind: &str, reference: &str, pattern: &str) {
        self.add([kind, reference, pattern], |[kind, reference, pattern]| Blocker::Typed {
            kind,
            reference,
            pattern,
        });
    }

    fn wait(&mut self, _: &Field, item: &Node) {
        self.add_wait(&name_or_date(item));
    }

    fn waiting_for(&mut self, _: &Field, item: &Node) {
        match &item.value {
            Value::Scalar(scalar) => self.sentence(scalar, item),
            Value::Map(pairs) => self.condition(pairs, item),
            Value::List(_) => unreachable!("items are never lists"),
        }
    }

    fn sentence(&mut self, scalar: &Scalar, item: &Node) {
        let written_null = scalar.text.is_empty() && !item.span.is_empty();
        match scalar.tail {
            Some(tail) if yaml::is_remark(tail) && written_null => {}
            Some(tail) if yaml::is_remark(tail) => {
                self.unclear(&format!("{} {tail}", scalar.text), QUOTE_IT);
            }
            None if scalar.text.eq_ignore_ascii_case("false") => {}
            _ => {
                let prose = scalar.whole();
                match recurrence_gate(&prose) {
                    Some(time) => self.add_wait(time),
                    None => self.add_prose(&prose),
                }
            }
        }
    }

    fn condition(&mut self, pairs: &[(Node, Node)], item: &Node) {
        let names: Vec<String> = pairs.iter().map(|(key, _)| text::keyword(&key.word())).collect();
        let mut parts = [("type", None), ("ref", None), ("pattern", None)];
        if !names.iter().any(|name| name == "type" || name == "ref") {
            return self.add_prose(&item.prose());
        }
        for (name, (_, value)) in names.iter().zip(pairs) {
            match parts.iter_mut().find(|(part, _)| part == name) {
                Some((_, part @ None)) if name == "pattern" => *part = Some(value.prose()),
                Some((_, part @ None)) => *part = Some(name_or_date(value)),
                None if NOTES.contains(&name.as_str()) => {}
                _ => {
                    let why = "a condition has one `type`, one `ref` and at most one `pattern`; \
                        start each further condition with `- `";
                    return self.unclear(&item.prose(), why);
                }
            }
        }
        match parts.map(|(_, part)| part.unwrap_or_default()) {
            [kind, reference, _] if kind.is_empty() && reference.is_empty() => {
                self.unclear(&item.prose(), "the condition has no `type` and no `ref`");
            }
            [kind, reference, pattern] => self.add_typed(&kind, &reference, &pattern),
        }
    }

    /// The `gate: {kind, ref, deadline}` of newer gptodo.
    fn gate(&mut self, _: &Field, item: &Node) {
        let part = |name: &str| match &item.value {
            Value::Map(pairs) => (pairs.iter().find(|(key, _)| text::keyword(&key.word()) == name))
                .map_or_else(String::new, |(_, value)| name_or_date(value)),
            _ => String::new(),
        };
        // Here alone, gptodo takes a time without a zone to be in UTC.
        let deadline = parse_time(&part("deadline"), &TimeZone::UTC);
        match (text::keyword(&part("kind")).as_str(), deadline) {
            ("pr", _) => self.add_typed("pr_merged", &part("ref"), ""),
            ("task", _) => self.add_typed("task", &part("ref"), ""),
            ("issue", _) => self.add_prose(&format!("issue {} closed", part("ref"))),
            ("time", Ok(deadline)) => self.add_typed("time", &deadline.to_string(), ""),
            _ if is_nothing(&item.prose()) => {}
            _ => self.unclear(&item.prose(), "only a person can tell whether this `gate` is open"),
        }
    }

    /// A `wait` is only a date to look again if the file shows that it waits for something else.
    fn undescribed_wait(&mut self, document: &Document) {
        let word = |name| document.get(name).and_then(Field::word);
        if let Some(probe) = word("probe") {
            let why = "a probe is never run; say in `waiting_for` what it checks";
            self.unclear(&format!("probe: {probe}"), why);
        } else if let Some(kind) = word("wait_kind").filter(|kind| text::keyword(kind) != "machine")
        {
            let why = "the task waits for more than a time; say in `waiting_for` for what";
            self.unclear(&format!("wait_kind: {kind}"), why);
        }
    }

    fn requirement(&mut self, field: &Field, item: &Node) {
        let written = name_or_date(item);
        // Commas part a lone value only: in a list they are part of the entry.
        let is_list = matches!(field.value.value, Value::List(_));
        for entry in written.split(|c| c == ',' && !is_list).map(str::trim) {
            if self.check_limits(field).is_err() {
                return;
            }
            if entry.contains("://") || entry.to_lowercase().starts_with("github.com/") {
                self.add([entry], |[url]| Blocker::Url(url));
            } else if !is_nothing(entry) {
                match task_id(entry).filter(|_| item.scalar().is_some()) {
                    Some(id) => self.requires.push(id),
                    None => self.unclear(entry, "a requirement is a task's id or a GitHub URL"),
                }
            }
        }
    }
}

/// Whether a comment inside a field, beside none of its values, may have been meant as one.
fn may_be_text(comment: &Comment, is_blank_prose: bool) -> bool {
    let is_disabled_entry = comment.text.trim_start_matches(['#', ' ']).starts_with("- ");
    let opens_the_value = comment.before.trim_end().ends_with(':');
    let in_place_of_value =
        opens_the_value || (comment.before.trim().is_empty() && !is_disabled_entry);
    !comment.before.is_empty()
        && (yaml::is_reference(comment.text)
            || (opens_the_value && !yaml::is_remark(comment.text))
            || (is_blank_prose && in_place_of_value))
}

/// After a name or date, ` # why` is a comment, but ` #12` is part of the value.
fn name_or_date(node: &Node) -> String {
    match node.scalar() {
        Some(scalar) if scalar.tail.is_some_and(yaml::is_reference) => scalar.whole(),
        _ => node.word(),
    }
}

/// The time in what gptodo writes into `waiting_for` when it parks a recurring task.
fn recurrence_gate(prose: &str) -> Option<&str> {
    let time = prose.trim().strip_prefix("next recurrence gate (wait: ")?.strip_suffix(')')?;
    Some(time).filter(|time| !time.trim().is_empty())
}

/// A task's id, or the path of its file.
fn task_id(entry: &str) -> Option<TaskId> {
    let id = match entry.strip_suffix(".md") {
        Some(path) => path.rsplit('/').next()?,
        None => entry.strip_prefix("tasks/").unwrap_or(entry),
    };
    if id.contains('/') || id.starts_with('#') || id.contains(" #") {
        return None;
    }
    id.parse().ok()
}
