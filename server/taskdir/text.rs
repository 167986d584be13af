//! Users' text, made safe for a terminal and an environment variable.

const QUOTED_BYTES: usize = 80;

/// One line, with single spaces and no control characters.
pub fn one_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").replace(char::is_control, "\u{fffd}")
}

/// Lines that end in LF, with no other control characters than tabs, in at most `max_bytes`.
pub fn lines(text: &str, max_bytes: usize) -> String {
    let text = cut(text.trim_start_matches('\n').trim_end().to_owned(), max_bytes);
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

/// At most `max_bytes`, ending in an ellipsis if anything was left out.
pub fn cut(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes - '…'.len_utf8()));
        text.push('…');
        text.shrink_to_fit();
    }
    text
}

/// A value as a message shows it.
pub fn quoted(text: &str) -> String {
    format!("{:?}", cut(one_line(text), QUOTED_BYTES))
}

/// A field's name or a keyword, whatever its case and however its words are joined.
pub fn keyword(text: &str) -> String {
    let joined = |c: char| if matches!(c, '-' | ' ') { '_' } else { c.to_ascii_lowercase() };
    text.trim().chars().map(joined).collect()
}
