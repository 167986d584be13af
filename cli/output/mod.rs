//! Everything that is printed. Results go to stdout and diagnostics to stderr.

mod page;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

pub use fleetcoord::server::words::{
    count, decimal, length, or_dash, percent, progress, relative, tally,
};
pub use page::Page;

/// Writes to stdout. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    print_if_read(text).map(drop)
}

/// Like [`print`], and tells whether anyone is still reading.
pub fn print_if_read(text: &str) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write the result"),
    }
}

/// Writes a line to stderr, in one piece so that those of many processes do not mix.
pub fn note(message: impl Display) {
    let line = format!("fleetcoord: {}\n", printable_lines(message.to_string().trim_end()));
    // There is nowhere left to tell of a failure.
    let _ = io::stderr().write_all(line.as_bytes());
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

pub fn json_line(value: &impl Serialize) -> Result<String> {
    // JSON allows some control characters unescaped, and a terminal would obey them.
    let json = serde_json::to_string(value)?;
    Ok(escape(&json, |c| format!("\\u{:04x}", u32::from(c))).into_owned() + "\n")
}

/// Text for one line, with anything that a terminal would obey spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| c.escape_default().to_string())
}

/// Like [`printable`], but keeps line breaks and tabs.
pub fn printable_lines(text: &str) -> String {
    let spell = |c: char| match c {
        '\n' | '\t' => c.to_string(),
        _ => c.escape_default().to_string(),
    };
    escape(&text.replace("\r\n", "\n"), spell).into_owned()
}

fn escape(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(steers_terminals) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers_terminals(c) {
            escaped += &spell(c);
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Control characters, and those that reorder the text around them.
fn steers_terminals(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}b\u{202e}\r\n\tc\r";

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable(HOSTILE), r"a\u{1b}[2J\u{9b}b\u{202e}\r\n\tc\r");
        assert_eq!(printable_lines(HOSTILE), "a\\u{1b}[2J\\u{9b}b\\u{202e}\n\tc\\r");
    }

    #[test]
    fn json_escapes_them_and_reads_back_the_same() {
        let line = json_line(&HOSTILE).unwrap();
        assert!(!line.trim_end().contains(steers_terminals));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), HOSTILE);
    }
}
