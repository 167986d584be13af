//! A Markdown file with YAML front matter.

use std::borrow::Cow;
use std::ops::Range;

use super::yaml::{self, Comment, Node, Value};
use super::{Fault, text};
use crate::server::core::limits;

pub const BYTE_ORDER_MARK: char = '\u{feff}';
const CONFLICT_START: &str = "<<<<<<<";
const CONFLICT_END: &str = ">>>>>>> ";

pub struct Document<'a> {
    pub fields: Vec<Field<'a>>,
    /// The line of the closing `---`. Lines count from 1, at the top of the file.
    pub closing_line: usize,
    comments: Vec<Comment<'a>>,
    pub body: &'a str,
}

pub struct Field<'a> {
    /// As a [`text::keyword`].
    pub name: String,
    pub value: Node<'a>,
    /// Up to the next field.
    pub lines: Range<usize>,
}

/// The file's text, without a byte-order mark and with lines that end in LF.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let text = str::from_utf8(bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
        Fault::at(line, "the file is not UTF-8; save it as UTF-8")
    })?;
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    })
}

impl<'a> Document<'a> {
    /// `None` if the text has no front matter, and shows no sign of having lost it.
    pub fn parse(text: &'a str) -> Result<Option<Self>, Fault> {
        if text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '-')).is_empty()
            && text.lines().filter(|line| is_rule(line)).count() < 2
        {
            return Err(Fault::at(1, "the file is empty; is it half written?"));
        }
        let mut lines = numbered_lines(text).skip_while(|line| line.text.trim().is_empty());
        let Some(opening) = lines.next() else { return Ok(None) };
        check_merged(&opening)?;
        if !is_rule(opening.text.trim_start()) {
            return Ok(None);
        }
        let closing = loop {
            let Some(line) = lines.next() else {
                let cause = "the front matter has no closing `---`; is it half written?";
                return Err(Fault::at(opening.number, cause));
            };
            check_merged(&line)?;
            if line.text.contains('\0') {
                return Err(Fault::at(line.number, "a NUL byte; is the file half written?"));
            }
            if is_rule(line.text) {
                break line;
            }
        };
        let body = &text[closing.end()..];
        if body.contains(CONFLICT_START) || body.contains(CONFLICT_END) {
            outside_code(lines).try_for_each(|line| check_merged(&line))?;
        }

        let source = &text[opening.end()..closing.start];
        let in_file = |fault: Fault| Fault {
            line: fault.line.map(|line| (line + opening.number).min(closing.number)),
            ..fault
        };
        let (root, mut comments) = yaml::parse(source).map_err(in_file)?;
        let mut fields = fields(root).map_err(in_file)?;
        if fields.is_empty() && starts_with_field(body) {
            return Err(Fault::at(
                closing.number,
                "this `---` ends the front matter before its fields",
            ));
        }
        let mut end = closing.number;
        for field in fields.iter_mut().rev() {
            field.lines = field.lines.start + opening.number..end;
            end = field.lines.start;
        }
        comments.iter_mut().for_each(|comment| comment.line += opening.number);
        Ok(Some(Self { fields, closing_line: closing.number, comments, body }))
    }

    /// A field that only describes. Given twice, the last one counts, as in gptodo.
    pub fn get(&self, name: &str) -> Option<&Field<'a>> {
        self.fields.iter().rfind(|field| field.name == name)
    }

    /// A field that decides who may have the work and when. It must not say two things.
    pub fn decisive(&self, name: &str) -> Result<Option<&Field<'a>>, Fault> {
        let mut given = self.fields.iter().filter(|field| field.name == name);
        let Some(first) = given.next() else { return Ok(None) };
        match given.find(|other| other.value != first.value) {
            Some(other) => Err(Fault::at(
                other.lines.start,
                format!("`{name}` is also given on line {}; keep one", first.lines.start),
            )),
            None => Ok(Some(first)),
        }
    }

    /// The comments in a field's lines that are not the tail of one of its values.
    pub fn comments_in(&self, field: &Field) -> impl Iterator<Item = &Comment<'a>> {
        self.comments.iter().filter(|comment| field.lines.contains(&comment.line))
    }

    /// The `title` field, else the first heading, else `id`.
    pub fn title(&self, id: &str) -> String {
        let declared = self.get("title").map(|field| field.value.prose());
        let title = [declared.as_deref(), first_heading(self.body), Some(id)]
            .into_iter()
            .flatten()
            .map(text::one_line)
            .find(|title| !title.is_empty());
        text::cut(title.unwrap_or_default(), limits::TITLE_BYTES)
    }
}

impl Field<'_> {
    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::at(self.lines.start, cause)
    }

    /// Its keyword, name or date, unless it is blank or says `none`.
    pub fn word(&self) -> Option<String> {
        Some(self.value.word()).filter(|word| !is_nothing(word))
    }
}

/// `none` is how gptodo's command line clears a field, and people write it in files too.
pub fn is_nothing(word: &str) -> bool {
    word.trim().is_empty() || word.eq_ignore_ascii_case("none")
}

fn fields(root: Option<Node<'_>>) -> Result<Vec<Field<'_>>, Fault> {
    let Some(root) = root else { return Ok(Vec::new()) };
    let first_line = root.line();
    let pairs = match root.value {
        Value::Map(pairs) => pairs,
        Value::Scalar(scalar) if scalar.text.is_empty() => Vec::new(),
        _ => return Err(Fault::at(first_line, "front matter is lines of `name: value`")),
    };
    let fields = pairs.into_iter().map(|(key, value)| match text::keyword(&key.word()) {
        name if name == "<<" => {
            Err(Fault::at(key.line(), "`<<` is not read; write the fields out"))
        }
        name => Ok(Field { name, value, lines: key.line()..key.line() }),
    });
    fields.collect()
}

struct Line<'a> {
    number: usize,
    start: usize,
    /// With its LF.
    text: &'a str,
}

impl Line<'_> {
    fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

fn numbered_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    text.split_inclusive('\n').zip(1..).scan(0, |next, (text, number)| {
        let start = std::mem::replace(next, *next + text.len());
        Some(Line { number, start, text })
    })
}

/// Leaves out fenced code, where a `#` is no heading and a conflict marker may be an example.
fn outside_code<'a>(lines: impl Iterator<Item = Line<'a>>) -> impl Iterator<Item = Line<'a>> {
    let mut open: Option<&str> = None;
    lines.filter(move |line| {
        let text = line.text.trim();
        let (fence, rest) = text.split_at(text.len() - text.trim_start_matches(['`', '~']).len());
        match open {
            None if fence.len() >= 3 && !rest.contains('`') => open = Some(fence),
            None => return true,
            Some(opening) if fence.starts_with(opening) && rest.is_empty() => open = None,
            Some(_) => {}
        }
        false
    })
}

fn starts_with_field(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_lowercase() || c == '_';
    text.trim_start().trim_start_matches(is_in_name).starts_with(": ")
}

fn is_rule(line: &str) -> bool {
    line.starts_with("---") && line.trim_end().bytes().all(|byte| byte == b'-')
}

fn check_merged(line: &Line) -> Result<(), Fault> {
    let marker =
        line.text.strip_prefix(CONFLICT_START).or_else(|| line.text.strip_prefix(CONFLICT_END));
    if marker.is_some_and(|rest| !rest.starts_with('<')) {
        return Err(Fault::at(line.number, "git conflict markers; finish the merge"));
    }
    Ok(())
}

fn first_heading(body: &str) -> Option<&str> {
    let mut previous = "";
    outside_code(numbered_lines(body)).find_map(|line| {
        let text = line.text.trim();
        let above = std::mem::replace(&mut previous, text);
        if text.starts_with('#') && yaml::is_remark(text) {
            let heading = text.trim_start_matches('#');
            let closed = heading.trim_end_matches('#');
            Some(if closed.ends_with(' ') { closed } else { heading })
        } else {
            let underlined = is_rule(text) || (text.len() >= 3 && text.bytes().all(|b| b == b'='));
            (underlined && !above.is_empty()).then_some(above)
        }
    })
}
