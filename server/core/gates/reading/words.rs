//! Splits prose into words and bracketed notes. Only quotes and emphasis are dropped: any other
//! sign becomes a word, which the grammar must then account for.

use std::ops::Range;

use super::reference;

pub struct Word {
    pub lower: String,
    /// Where it is in the text.
    pub span: Range<usize>,
    pub quoted: bool,
    pub starts_line: bool,
}

pub struct Note {
    /// Where it is in the text, without its brackets.
    pub span: Range<usize>,
    /// How many words come before it.
    pub position: usize,
}

const QUOTES: [char; 7] = ['`', '"', '\'', '“', '”', '‘', '’'];

pub fn split(text: &str) -> (Vec<Word>, Vec<Note>) {
    let (mut words, mut notes) = (Vec::new(), Vec::new());
    let (mut at, mut starts_line) = (0, false);
    while let Some(first) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let (length, piece) = next_piece(before, rest, first);
        let mut push = |word: &str| {
            words.push(Word {
                lower: word.to_lowercase().replace('’', "'"),
                span: at..at + length,
                quoted: before.ends_with(QUOTES) && rest[length..].starts_with(QUOTES),
                starts_line: std::mem::take(&mut starts_line),
            });
        };
        match piece {
            Piece::Nothing => starts_line |= first == '\n',
            Piece::Word(word) => push(word),
            Piece::Repo(repo) => ["in", repo].into_iter().for_each(push),
            Piece::Note => {
                notes.push(Note { span: at + 1..at + length - 1, position: words.len() });
            }
        }
        at += length;
    }
    (words, notes)
}

enum Piece<'a> {
    Nothing,
    Word(&'a str),
    /// A repository in brackets is no note: it says where.
    Repo(&'a str),
    Note,
}

fn next_piece<'a>(before: &str, rest: &'a str, first: char) -> (usize, Piece<'a>) {
    const SIGNS: &[(&str, &str)] = &[
        ("as well as ", "and"),
        ("<=", "<="),
        ("≤", "<="),
        (">=", ">="),
        ("≥", ">="),
        ("==", "=="),
        ("&&", "&"),
        ("&lt;", "<"),
        ("--", "-"),
        ("—", "-"),
        ("–", "-"),
        ("•", "-"),
        ("!=", "!="),
        ("...", "…"),
    ];
    let word = |length| (length, Piece::Word(&rest[..length]));
    if let Some((sign, meaning)) = SIGNS.iter().find(|(sign, _)| starts_with(rest, sign)) {
        return (sign.len(), Piece::Word(meaning));
    }
    match first {
        '!' if rest.trim_end() == "!" => (1, Piece::Nothing),
        '(' | '[' => bracketed(rest),
        '<' if is_url(&rest[1..]) => {
            let end = 1 + url_length(&rest[1..]);
            (end + usize::from(rest[end..].starts_with('>')), Piece::Word(&rest[1..end]))
        }
        _ if is_url(rest) => word(url_length(rest)),
        '\'' | '’' if is_possessive(rest) && !before.ends_with(char::is_whitespace) => {
            word(first.len_utf8() + 1)
        }
        _ if first.is_whitespace() || QUOTES.contains(&first) || "*\u{feff}".contains(first) => {
            (first.len_utf8(), Piece::Nothing)
        }
        _ if first.is_alphanumeric() || "#@".contains(first) => word(word_length(rest)),
        _ => word(first.len_utf8()),
    }
}

fn is_url(text: &str) -> bool {
    ["https://", "http://"].iter().any(|scheme| starts_with(text, scheme))
}

fn starts_with(text: &str, lower: &str) -> bool {
    text.get(..lower.len()).is_some_and(|start| start.eq_ignore_ascii_case(lower))
}

fn url_length(text: &str) -> usize {
    let ends = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ",;<>()[]*—".contains(c);
    text[..text.find(ends).unwrap_or(text.len())].trim_end_matches(['.', ':', '?', '!']).len()
}

fn is_possessive(text: &str) -> bool {
    let after = text.strip_prefix(['\'', '’']).and_then(|rest| rest.strip_prefix(['s', 'S']));
    after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
}

fn word_length(text: &str) -> usize {
    if let Some(kind) = ["pr#", "prs#", "issue#"].iter().find(|kind| starts_with(text, kind)) {
        return kind.len() - 1;
    }
    let mut length = 1;
    for (at, c) in text.char_indices() {
        if c.is_alphanumeric() {
            length = at + c.len_utf8();
        } else if !"-_./#@'’".contains(c) || is_possessive(&text[at..]) {
            break;
        }
    }
    // An app's login is written "dependabot[bot]".
    length + if starts_with(&text[length..], "[bot]") { "[bot]".len() } else { 0 }
}

fn bracketed(text: &str) -> (usize, Piece<'_>) {
    let Some(length) = bracket_length(text) else { return (text.len(), Piece::Word(text)) };
    let (inside, after) = (&text[1..length - 1], &text[length..]);
    if text.starts_with('[')
        && after.starts_with('(')
        && let Some(target) = bracket_length(after)
        && names_only(inside, &after[1..target - 1])
    {
        return (length + target, Piece::Word(&after[1..target - 1]));
    }
    let inside = inside.trim().trim_matches(QUOTES);
    (length, if reference::repo(inside).is_some() { Piece::Repo(inside) } else { Piece::Note })
}

fn bracket_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |byte| {
        depth += i32::from(b"([".contains(&byte)) - i32::from(b")]".contains(&byte));
        depth == 0
    };
    text.bytes().position(closes).map(|at| at + 1)
}

/// Whether a Markdown link's label says nothing that its URL does not.
fn names_only(label: &str, url: &str) -> bool {
    let url = url.to_lowercase();
    let is_said = |part: &str| {
        matches!(part, "" | "pr" | "request" | "issue") || url.split('/').any(|said| said == part)
    };
    is_url(&url) && label.to_lowercase().split([' ', '#', '/']).all(is_said)
}
