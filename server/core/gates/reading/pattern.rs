//! The notation of the `.grammar` files, and the matching of words against it.
//!
//! A rule is `NAME = …` and runs on over indented lines. It may use the rules above it.
//!
//! | Written | Matches |
//! |---|---|
//! | `word` | that word, in any letter case |
//! | `a b`, `a \| b`, `( … )` | one after the other, either, a group |
//! | `[ … ]`, `{ … }` | at most once, any number of times |
//! | `$slot` | a value, which is kept: see [`Slot`] |
//! | `!mark` | nothing, but says what the phrase means: see [`Mark`] |

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::Context;
use super::slots::{Mark, Slot, Value};
use super::words::Word;
use crate::server::core::limits;

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let mut rules = Rules::new();
    for file in [include_str!("conditions.grammar"), include_str!("notes.grammar")] {
        define(file, &mut rules);
    }
    rules
});

type Rules = BTreeMap<&'static str, (usize, Arc<Pattern>)>;

enum Pattern {
    Word(&'static str),
    Slot(Slot),
    Mark(Mark),
    /// With a number of its own.
    Rule(usize, Arc<Pattern>),
    Sequence(Vec<Pattern>),
    Choice(Vec<Pattern>),
    Optional(Box<Pattern>),
    Repeated(Box<Pattern>),
}

/// One way to read the first `length` words.
#[derive(Clone, Default)]
pub struct Match {
    pub length: usize,
    pub values: Vec<Value>,
}

/// Every length at which the start of `words`, which are from `text`, follows the rule.
///
/// It looks only so far ahead and keeps one reading for each length, so its time is bounded.
pub fn matches(rule: &str, text: &str, words: &[Word], context: &Context) -> Vec<Match> {
    let words = &words[..words.len().min(limits::CONDITION_WORDS)];
    let mut found = Vec::new();
    let mut input = Input { text, words, context, known: BTreeMap::new() };
    input.advance(&RULES[rule].1, &Match::default(), &mut found);
    found
}

/// The values in `words`, if all of them together follow the rule.
pub fn whole(rule: &str, text: &str, words: &[Word], context: &Context) -> Option<Vec<Value>> {
    let mut found = matches(rule, text, words, context).into_iter();
    found.find(|found| found.length == words.len()).map(|found| found.values)
}

struct Input<'a> {
    text: &'a str,
    words: &'a [Word],
    context: &'a Context,
    /// What each rule has matched at each word, as many phrases start with the same rule.
    known: BTreeMap<(usize, usize), Vec<Match>>,
}

impl Input<'_> {
    /// Adds to `found` each way in which `pattern` continues `from`.
    fn advance(&mut self, pattern: &Pattern, from: &Match, found: &mut Vec<Match>) {
        let rest = &self.words[from.length..];
        match pattern {
            Pattern::Word(word) => {
                if rest.first().is_some_and(|next| next.lower == *word) {
                    keep(found, from, 1, None);
                }
            }
            Pattern::Slot(slot) => {
                for (length, value) in slot.fill(self.text, rest, self.context) {
                    keep(found, from, length, Some(value));
                }
            }
            Pattern::Mark(mark) => keep(found, from, 0, Some(Value::Mark(*mark))),
            Pattern::Rule(number, rule) => {
                let key = (*number, from.length);
                if !self.known.contains_key(&key) {
                    let mut ends = Vec::new();
                    self.advance(
                        rule,
                        &Match { length: from.length, values: Vec::new() },
                        &mut ends,
                    );
                    self.known.insert(key, ends);
                }
                for end in &self.known[&key] {
                    keep(found, from, end.length - from.length, end.values.iter().cloned());
                }
            }
            Pattern::Choice(options) => {
                options.iter().for_each(|option| self.advance(option, from, found));
            }
            Pattern::Optional(inner) => {
                keep(found, from, 0, None);
                self.advance(inner, from, found);
            }
            Pattern::Sequence(steps) => {
                let Some((first, steps)) = steps.split_first() else { return };
                let mut reached = Vec::new();
                self.advance(first, from, &mut reached);
                for step in steps {
                    for from in std::mem::take(&mut reached) {
                        self.advance(step, &from, &mut reached);
                    }
                    if reached.is_empty() {
                        return;
                    }
                }
                reached.iter().for_each(|end| keep(found, end, 0, None));
            }
            Pattern::Repeated(inner) => {
                let mut reached = vec![from.clone()];
                let mut tried = 0;
                while let Some(from) = reached.get(tried).cloned() {
                    self.advance(inner, &from, &mut reached);
                    keep(found, &from, 0, None);
                    tried += 1;
                }
            }
        }
    }
}

/// Of two readings with one length, the one that the grammar lists first stands.
fn keep(
    found: &mut Vec<Match>,
    from: &Match,
    words: usize,
    values: impl IntoIterator<Item = Value>,
) {
    let length = from.length + words;
    if found.iter().all(|other| other.length != length) {
        found.push(Match { length, values: from.values.iter().cloned().chain(values).collect() });
    }
}

/// The files are part of the program, so a mistake in one is a panic that any test meets.
fn define(file: &'static str, rules: &mut Rules) {
    let mut definitions: Vec<Vec<&str>> = Vec::new();
    for line in file.lines().filter(|line| !line.starts_with("//")) {
        if line.starts_with(char::is_uppercase) {
            definitions.push(Vec::new());
        }
        if let Some(definition) = definitions.last_mut() {
            definition.extend(symbols(line));
        }
    }
    for definition in definitions {
        let [name, "=", body @ ..] = &definition[..] else { panic!("no rule: {definition:?}") };
        let pattern = choice(&mut body.iter().copied(), None, rules);
        assert!(
            rules.insert(name, (rules.len(), pattern.into())).is_none(),
            "{name} is defined twice"
        );
    }
}

fn symbols(line: &str) -> impl Iterator<Item = &str> {
    const BRACKETS: [char; 6] = ['(', ')', '[', ']', '{', '}'];
    (line.split_whitespace())
        .flat_map(|chunk| chunk.split_inclusive(BRACKETS))
        .flat_map(|piece| {
            <[&str; 2]>::from(piece.split_at(piece.find(BRACKETS).unwrap_or(piece.len())))
        })
        .filter(|symbol| !symbol.is_empty())
}

fn choice(
    symbols: &mut impl Iterator<Item = &'static str>,
    closer: Option<&str>,
    rules: &Rules,
) -> Pattern {
    let (mut options, mut steps) = (Vec::new(), Vec::new());
    loop {
        let step = match symbols.next() {
            symbol if symbol == closer || symbol == Some("|") => {
                options.push(match steps.len() {
                    1 => steps.remove(0),
                    _ => Pattern::Sequence(std::mem::take(&mut steps)),
                });
                if symbol == closer {
                    return Pattern::Choice(options);
                }
                continue;
            }
            None | Some(")" | "]" | "}") => panic!("the grammar's brackets do not pair up"),
            Some("(") => choice(symbols, Some(")"), rules),
            Some("[") => Pattern::Optional(choice(symbols, Some("]"), rules).into()),
            Some("{") => Pattern::Repeated(choice(symbols, Some("}"), rules).into()),
            Some(name) if name.starts_with('$') => Pattern::Slot(Slot::named(&name[1..])),
            Some(name) if name.starts_with('!') => Pattern::Mark(Mark::named(&name[1..])),
            Some(name) if name.starts_with(char::is_uppercase) => {
                let (number, rule) = rules.get(name).unwrap_or_else(|| panic!("no rule {name}"));
                Pattern::Rule(*number, rule.clone())
            }
            Some(word) => Pattern::Word(word),
        };
        steps.push(step);
    }
}
