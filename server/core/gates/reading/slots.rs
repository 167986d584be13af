//! The open places in a phrase, and what may fill them.

use jiff::Timestamp;

use super::Context;
use super::reference::{self, Place, Reference};
use super::vocabulary::*;
use super::words::Word;
use crate::server::core::gates::Repo;
use crate::server::core::names::TaskId;
use crate::server::core::time::parse_time;

/// "2026-06-25T08:00:00.5+02:00[Europe/Berlin]" and its like are split into this many at most.
const TIME_WORDS: usize = 14;

#[derive(Clone, Copy)]
pub enum Slot {
    /// `#12`, `owner/name#12` or a URL.
    Item,
    /// The 12 of "PR 12".
    ItemNumber,
    Repo,
    Count,
    Time,
    /// What can only be a task's id: it is quoted, or has a hyphen or an underscore.
    Slug,
    /// A slug that nothing calls a task, so it must not read as prose, as "sign-off" does.
    BareSlug,
    /// A task's id that may be an ordinary word.
    Name,
    /// A GitHub login.
    Author,
    /// A login with its `@`.
    Mention,
    /// Whoever is to merge or close something. The name is not checked.
    Person,
    /// A word of a label.
    Plain,
    /// The first word of a label, which must not make it an order.
    Opener,
}

/// What a phrase means, or a detail of that.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Merged,
    Checks,
    Closed,
    Queue,
    Calm,
    Time,
    Done,
    Pr,
    Issue,
    /// The count itself is few enough.
    Inclusive,
    /// The count must be zero.
    None,
    /// The limit is for each repository, not for their sum.
    Each,
    /// It is said to be upstream, so the configured repository cannot be assumed.
    Foreign,
    /// It is a condition only if the blocker says nothing else.
    Alone,
    /// The pull requests or issues come last, so no verb ends their list.
    Trailing,
}

#[derive(Clone)]
pub enum Value {
    Item(Reference),
    Repo(Repo),
    Count(u32),
    Time(Timestamp),
    Task(TaskId),
    Author(String),
    Mark(Mark),
    Unused,
}

impl Mark {
    pub fn named(name: &str) -> Self {
        match name {
            "merged" => Self::Merged,
            "checks" => Self::Checks,
            "closed" => Self::Closed,
            "queue" => Self::Queue,
            "calm" => Self::Calm,
            "time" => Self::Time,
            "done" => Self::Done,
            "pr" => Self::Pr,
            "issue" => Self::Issue,
            "inclusive" => Self::Inclusive,
            "none" => Self::None,
            "each" => Self::Each,
            "foreign" => Self::Foreign,
            "trailing" => Self::Trailing,
            "alone" => Self::Alone,
            _ => panic!("no mark {name}"),
        }
    }
}

impl Slot {
    pub fn named(name: &str) -> Self {
        match name {
            "item" => Self::Item,
            "item_number" => Self::ItemNumber,
            "repo" => Self::Repo,
            "count" => Self::Count,
            "time" => Self::Time,
            "slug" => Self::Slug,
            "bare_slug" => Self::BareSlug,
            "name" => Self::Name,
            "author" => Self::Author,
            "mention" => Self::Mention,
            "person" => Self::Person,
            "opener" => Self::Opener,
            "plain" => Self::Plain,
            _ => panic!("no slot {name}"),
        }
    }

    /// Each value that `words` can start with, and how many of them it takes.
    pub fn fill(self, text: &str, words: &[Word], context: &Context) -> Vec<(usize, Value)> {
        let Some(word) = words.first() else { return Vec::new() };
        let (lower, written) = (word.lower.as_str(), &text[word.span.clone()]);
        let value = match self {
            Self::Time => return times(text, words, context),
            Self::Item => reference::item(lower, context).map(Value::Item),
            Self::ItemNumber => reference::number(lower)
                .map(|number| Value::Item(Reference { number, place: Place::Unsaid, kind: None })),
            Self::Repo => reference::known_repo(lower, context).map(Value::Repo),
            Self::Count => count(lower).map(Value::Count),
            Self::Slug => task(written).filter(|_| is_slug(word)).map(Value::Task),
            Self::BareSlug => task(written).filter(|_| is_bare_slug(word)).map(Value::Task),
            Self::Name => task(written).filter(|_| is_name(word)).map(Value::Task),
            Self::Author => author(lower, written).map(Value::Author),
            Self::Mention => lower.strip_prefix('@').and_then(login).map(Value::Author),
            Self::Person => is_person(lower).then_some(Value::Unused),
            Self::Opener => (is_plain(lower) && !ORDERS.has(lower)).then_some(Value::Unused),
            Self::Plain => is_plain(lower).then_some(Value::Unused),
        };
        value.map(|value| (1, value)).into_iter().collect()
    }
}

fn times(text: &str, words: &[Word], context: &Context) -> Vec<(usize, Value)> {
    let words = &words[..words.len().min(TIME_WORDS)];
    let has_year = |word: &Word| {
        word.lower.as_bytes().windows(4).any(|four| four.iter().all(u8::is_ascii_digit))
    };
    let Some(year) = words.iter().position(has_year) else { return Vec::new() };
    let time = |last: usize| {
        let time = parse_time(&text[words[0].span.start..words[last].span.end], &context.zone);
        Some((last + 1, Value::Time(time.ok()?)))
    };
    (year..words.len()).filter_map(time).collect()
}

fn count(word: &str) -> Option<u32> {
    const SPELLED: &str = "zero one two three four five six seven eight nine ten eleven twelve \
        thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";
    let spelled = || (0..).zip(SPELLED.split(' ')).find(|(_, name)| *name == word);
    word.parse().ok().or_else(|| Some(spelled()?.0))
}

/// A task's id, or the path of its file.
pub fn task(written: &str) -> Option<TaskId> {
    let id = written.strip_prefix("tasks/").unwrap_or(written);
    id.strip_suffix(".md").unwrap_or(id).parse().ok().filter(|_| !id.contains(['/', '#']))
}

fn is_slug(word: &Word) -> bool {
    let lower = word.lower.as_str();
    is_name(word) && (word.quoted || lower.contains(['-', '_']) || lower.ends_with(".md"))
}

fn is_bare_slug(word: &Word) -> bool {
    let last = word.lower.rsplit(['-', '_']).next().unwrap_or_default();
    let is_prose = || {
        is_doubtful(&word.lower)
            || is_participle(last)
            || [&JUDGEMENT, &RELATIVE_TIMES].iter().any(|vocabulary| vocabulary.has(last))
            || word.lower.replace('_', "-") == "calm-window"
    };
    is_slug(word) && (word.quoted || !is_prose())
}

fn is_name(word: &Word) -> bool {
    let lower = word.lower.as_str();
    lower.starts_with(char::is_alphanumeric)
        && lower.chars().filter(|c| c.is_alphabetic()).nth(usize::from(is_dated(lower))).is_some()
        && (word.quoted || lower.contains(['-', '_']) || !is_doubtful(lower))
}

/// It starts as a date does, so the T of a mistyped time is not enough to make it a name.
fn is_dated(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// A wrong author has no open PRs, which would open the gate. So without an `@`, "by Friday",
/// "by bots" and a first name are all refused.
fn author(lower: &str, written: &str) -> Option<String> {
    const NO_LOGINS: &str = "bot bots agent agents hand default half merging closing";
    if let Some(name) = lower.strip_prefix('@') {
        return login(name).filter(|name| name != "me");
    }
    let refused = is_capitalised(written)
        || !lower.starts_with(char::is_alphabetic)
        || is_doubtful(lower)
        || RELATIVE_TIMES.has_part_of(lower)
        || NO_LOGINS.split(' ').any(|word| word == lower);
    login(lower).filter(|_| !refused)
}

fn login(name: &str) -> Option<String> {
    let name = name.trim_end_matches("[bot]");
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (!name.is_empty() && name.bytes().all(allowed)).then(|| name.into())
}

fn is_person(word: &str) -> bool {
    let is_name = || word.chars().all(char::is_alphabetic) && !word.ends_with("ing");
    word.starts_with('@') || (is_name() && is_plain(word))
}

fn is_capitalised(written: &str) -> bool {
    let mut letters = written.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_lowercase)
}

fn is_plain(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric)
        && !word.contains(['#', ':', '@'])
        && word.matches(|c: char| c.is_ascii_digit()).count() < 6
        && !is_participle(word)
        && !is_doubtful(word)
}

fn is_participle(word: &str) -> bool {
    word.ends_with("ed") && !word.ends_with("eed") && !word.ends_with("based")
}

fn is_doubtful(word: &str) -> bool {
    [&JUDGEMENT, &PEOPLE, &ALTERNATIVES, &NEGATIONS, &MERGE_RIGHTS, &RELATIVE_TIMES, &CLAUSAL]
        .iter()
        .any(|vocabulary| vocabulary.has(word))
}
