//! A task file's fields.

use std::fmt::Display;

use jiff::tz::TimeZone;

use super::blockers::Holds;
use super::document::{Document, Field, is_nothing};
use super::{Fault, text};
use crate::server::core::limits;
use crate::server::core::names::{Agent, Invalid, Key, Pool, TaskId};
use crate::server::core::tasks::{Priority, State, Task};
use crate::server::core::time::parse_time;

const FRONTIER: &str = "frontier";

/// Fills in a [blank](Task::blank) task from its file.
pub fn read(blank: Task, document: &Document, zone: &TimeZone) -> Result<Task, Fault> {
    let state = state(document)?;
    let mut holds = Holds::read(document, state)?;
    let mut described = Described { document, ignored: Vec::new() };
    let tags = described.tags();
    let pool = restriction(document, "pool", &mut holds, str::parse)?;
    let assigned_to = restriction(document, "assigned_to", &mut holds, assignee)?.flatten();
    let also_claims = also_claims(document, &blank.id, &mut holds)?;
    Ok(Task {
        title: document.title(&blank.id),
        state,
        priority: described.parsed("priority", priority).unwrap_or_default(),
        created: described.parsed("created", |text| parse_time(text, zone)),
        waiting_since: described.parsed("waiting_since", |text| parse_time(text, zone)),
        requires: holds.requires,
        blockers: holds.blockers,
        recur: described.parsed("recur", str::parse),
        next_action: described.prose("next_action"),
        success_criterion: described.prose("success_criterion"),
        category: described.parsed("category", str::parse),
        pool: pool.unwrap_or_else(|| implied_pool(&blank.id, &tags)),
        tags,
        assigned_to,
        also_claims,
        body: text::lines(document.body, limits::BODY_BYTES),
        ignored: described.ignored,
        ..blank
    })
}

pub fn state(document: &Document) -> Result<State, Fault> {
    let Some(field) = document.decisive("state")? else { return Ok(State::default()) };
    let written = field.value.word();
    Ok(match text::keyword(&written).as_str() {
        "" | "backlog" | "new" | "paused" => State::Backlog,
        "todo" | "to_do" => State::Todo,
        "active" => State::Active,
        "ready_for_review" => State::ReadyForReview,
        "waiting" => State::Waiting,
        // A draft is filed but not released: held until a person changes it, as someday is.
        "someday" | "draft" => State::Someday,
        "done" => State::Done,
        "cancelled" | "canceled" => State::Cancelled,
        "expired" => State::Expired,
        _ => {
            return Err(field.fault(format!(
                "unknown state {}; write backlog, todo, active, ready_for_review, waiting, \
                 someday, draft, done, cancelled or expired",
                text::quoted(&written)
            )));
        }
    })
}

/// The fields that cannot release a task wrongly. An odd value is left out, with a note.
struct Described<'a> {
    document: &'a Document<'a>,
    ignored: Vec<String>,
}

impl Described<'_> {
    fn parsed<T>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, Invalid>) -> Option<T> {
        let field = self.document.get(name)?;
        parse(&field.word()?).inspect_err(|why| self.warn(field, why)).ok()
    }

    fn prose(&self, name: &str) -> Option<String> {
        let prose = self.document.get(name)?.value.prose().replace('\r', "");
        Some(text::lines(prose.trim(), limits::FIELD_BYTES)).filter(|prose| !is_nothing(prose))
    }

    /// From a list, from `a, b` or from `#a #b`.
    fn tags(&mut self) -> Vec<String> {
        let Some(field) = self.document.get("tags") else { return Vec::new() };
        let words: Vec<String> = field.value.items().iter().map(|item| item.word()).collect();
        let mut tags = Vec::new();
        let written = words.iter().flat_map(|word| word.split(',')).flat_map(|tag| tag.split(" #"));
        for (count, tag) in written.enumerate() {
            let tag = text::one_line(tag.trim().trim_start_matches('#')).to_lowercase();
            if count == limits::TAGS_PER_TASK {
                self.warn(field, format_args!("only {} tags are read", limits::TAGS_PER_TASK));
                break;
            }
            if !is_nothing(&tag) && tag.len() <= limits::NAME_BYTES && !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        tags
    }

    fn warn(&mut self, field: &Field, why: impl Display) {
        let note = format!("`{}` on line {} is ignored: {why}", field.name, field.lines.start);
        self.ignored.push(text::one_line(&note));
    }
}

fn priority(word: &str) -> Result<Priority, Invalid> {
    match text::keyword(word).as_str() {
        "urgent" => Ok(Priority::Urgent),
        "high" => Ok(Priority::High),
        "medium" => Ok(Priority::Medium),
        "low" => Ok(Priority::Low),
        _ => Err(Invalid(format!("{} is not urgent, high, medium or low", text::quoted(word)))),
    }
}

/// A field that says who may have the task. Left out, an odd value would offer it to everyone.
fn restriction<T>(
    document: &Document,
    name: &str,
    holds: &mut Holds,
    parse: fn(&str) -> Result<T, Invalid>,
) -> Result<Option<T>, Fault> {
    let Some(field) = document.decisive(name)? else { return Ok(None) };
    let Some(word) = field.word() else { return Ok(None) };
    let parsed = match field.value.scalar() {
        Some(_) => parse(&word),
        None => Err(Invalid(format!("`{name}` takes one name"))),
    };
    Ok(parsed.map_err(|why| holds.unclear(&format!("{name}: {word}"), why.0)).ok())
}

fn implied_pool(id: &TaskId, tags: &[String]) -> Pool {
    let by_id = id.split_once('-').is_some_and(|(first, _)| first.eq_ignore_ascii_case(FRONTIER));
    if by_id || tags.iter().any(|tag| tag == FRONTIER) {
        FRONTIER.parse().expect("a valid name")
    } else {
        Pool::default()
    }
}

/// In gptme workspaces `both` means the agent and its human, so it excludes nobody.
fn assignee(word: &str) -> Result<Option<Agent>, Invalid> {
    let name = word.trim_start_matches('@').split('@').next().unwrap_or_default();
    let agent: Agent = name.parse()?;
    Ok(Some(agent).filter(|agent| &**agent != "both"))
}

fn also_claims(document: &Document, id: &TaskId, holds: &mut Holds) -> Result<Vec<Key>, Fault> {
    let mut keys = Vec::new();
    for name in ["coordination_family", "upstream_coordination_id"] {
        let Some(field) = document.decisive(name)? else { continue };
        let items = field.value.items();
        if keys.len() + items.len() >= limits::KEYS_PER_SESSION {
            let most = limits::KEYS_PER_SESSION - 1;
            return Err(field.fault(format!("a task can claim at most {most} further keys")));
        }
        for word in items.iter().map(|item| item.word()).filter(|word| !is_nothing(word)) {
            // `Auth` and `auth` are one family, but scripts claim `github:Owner/repo#1` verbatim.
            let is_family_name = name == "coordination_family" && !word.contains(':');
            match if is_family_name { word.to_lowercase().parse() } else { word.parse::<Key>() } {
                Ok(key) if keys.contains(&key) || key == Key::task(id) => {}
                Ok(key) => keys.push(key),
                Err(why) => {
                    holds.unclear(&format!("{name}: {word}"), why.0);
                    break;
                }
            }
        }
    }
    Ok(keys)
}
