//! YAML as a tree of text, which keeps what YAML itself would drop as a comment.
//!
//! No scalar is given a type: `007` and `2026-06-25` stay as they were written.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span};

use super::{Fault, text};
use crate::server::core::limits;

#[derive(Debug, Clone)]
pub struct Node<'a> {
    pub value: Value<'a>,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    Scalar(Scalar<'a>),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Scalar<'a> {
    /// What YAML reads. Empty for a null.
    pub text: std::borrow::Cow<'a, str>,
    /// The rest of the line from its `#`, after a value that has no quotes.
    pub tail: Option<&'a str>,
}

/// A comment that is no scalar's tail.
#[derive(Debug)]
pub struct Comment<'a> {
    pub line: usize,
    /// What precedes it on its line.
    pub before: &'a str,
    /// From its `#`.
    pub text: &'a str,
}

impl Scalar<'_> {
    /// For prose: the whole line. Only `# remark` in place of a value is taken for a comment.
    pub fn whole(&self) -> String {
        match self.tail {
            Some(tail) if !self.text.is_empty() => format!("{} {tail}", self.text),
            _ => self.word().to_owned(),
        }
    }

    /// For a keyword, name or date: YAML's reading, unless that loses a value such as `#12`.
    pub fn word(&self) -> &str {
        match self.tail {
            Some(tail) if self.text.is_empty() && !is_remark(tail) => tail,
            _ => self.text.trim(),
        }
    }
}

/// `# like this`, as against `#12` and `#tag`.
pub fn is_remark(comment: &str) -> bool {
    comment.trim_start_matches('#').chars().next().is_none_or(char::is_whitespace)
}

/// `#12`, which is a PR or an issue wherever it stands.
pub fn is_reference(comment: &str) -> bool {
    comment.as_bytes().get(1).is_some_and(u8::is_ascii_digit)
}

impl<'a> Node<'a> {
    pub fn line(&self) -> usize {
        self.span.start.line()
    }

    /// The entries of a list, however deeply nested, or else the node itself.
    pub fn items(&self) -> Vec<&Node<'a>> {
        match &self.value {
            Value::List(items) => items.iter().flat_map(Node::items).collect(),
            _ => vec![self],
        }
    }

    /// The scalar, also where it is a list's only entry.
    pub fn scalar(&self) -> Option<&Scalar<'a>> {
        match &self.value {
            Value::Scalar(scalar) => Some(scalar),
            Value::List(items) if items.len() == 1 => items[0].scalar(),
            _ => None,
        }
    }

    /// Any node as prose. `- Ask Ada: is it safe?` is a map only by accident.
    pub fn prose(&self) -> String {
        let parts: Vec<String> = match &self.value {
            Value::Scalar(scalar) => return scalar.whole(),
            Value::List(items) => items.iter().map(Node::prose).collect(),
            Value::Map(pairs) => {
                pairs.iter().map(|(key, value)| [key.prose(), value.prose()].join(": ")).collect()
            }
        };
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
    }

    /// Any node as one keyword, name or date.
    pub fn word(&self) -> String {
        self.scalar().map_or_else(|| self.prose(), |scalar| scalar.word().to_owned())
    }
}

/// Nodes are equal if they say the same, wherever they stand.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Reads one document, whose lines end in LF.
pub fn parse(source: &str) -> Result<(Option<Node<'_>>, Vec<Comment<'_>>), Fault> {
    let mut builder = Builder { source, ..Builder::default() };
    for event in Parser::new_from_str(source) {
        let (event, span) = event.map_err(|error| bad_yaml(&error))?;
        builder.take(event, span).map_err(|cause| Fault::at(span.start.line(), cause))?;
    }
    builder.tails.sort_unstable();
    builder.comments.retain(|comment| builder.tails.binary_search(&comment.line).is_err());
    Ok((builder.root, builder.comments))
}

fn bad_yaml(error: &ScanError) -> Fault {
    let (what, hint) = (text::one_line(&error.info()), "put quotes around text with `: ` or `#`");
    let what = text::cut(what, limits::NAME_BYTES);
    Fault::at(error.marker().line(), format!("bad YAML: {what} (check indentation, and {hint})"))
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a str,
    open: Vec<Open<'a>>,
    root: Option<Node<'a>>,
    /// Each anchor's node and its size.
    anchors: HashMap<usize, (Node<'a>, usize)>,
    /// The bytes that the tree takes, counting every copy that an anchor or alias makes.
    size: usize,
    comments: Vec<Comment<'a>>,
    /// The lines whose comment is a scalar's tail.
    tails: Vec<usize>,
}

/// A list or map whose end is still to come.
struct Open<'a> {
    children: Vec<Node<'a>>,
    span: Span,
    anchor: usize,
    size_before: usize,
}

impl<'a> Builder<'a> {
    fn take(&mut self, event: Event<'a>, span: Span) -> Result<(), String> {
        if event.tag().is_some_and(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").is_none()) {
            return Err("YAML takes a word that starts with `!` for a tag; put it in quotes".into());
        }
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                let omitted = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                let span = if omitted { Span::empty(span.start) } else { span };
                let null = plain && (value == "~" || value.eq_ignore_ascii_case("null"));
                let tail = plain.then(|| self.tail(span)).flatten();
                self.tails.extend(tail.map(|_| span.end.line()));
                let size_before = self.size;
                self.grow(size_of::<Node>() + value.len() + tail.map_or(0, str::len))?;
                let text = if null { "".into() } else { value };
                let node = Node { value: Value::Scalar(Scalar { text, tail }), span };
                self.finish(node, anchor_id, size_before)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if self.open.len() == limits::YAML_DEPTH {
                    return Err(format!("YAML can nest at most {} deep", limits::YAML_DEPTH));
                }
                let size_before = self.size;
                self.open.push(Open { children: Vec::new(), span, anchor: anchor_id, size_before });
                self.grow(size_of::<Node>())
            }
            Event::SequenceEnd { .. } => self.close(Value::List),
            Event::MappingEnd { .. } => self.close(|children| {
                let mut children = children.into_iter();
                Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
            }),
            Event::Alias { anchor_id, .. } => {
                let (node, size) =
                    self.anchors.get(&anchor_id).ok_or("an alias contains itself")?;
                let (node, size) = (Node { value: node.value.clone(), span }, *size);
                self.grow(size)?;
                self.finish(node, 0, 0)
            }
            Event::Comment { .. } => {
                let (before, text) = self.source.split_at(self.offset(span.start));
                let before = before.rsplit('\n').next().unwrap_or_default();
                let text = text.lines().next().unwrap_or_default();
                self.comments.push(Comment { line: span.start.line(), before, text });
                self.grow(size_of::<Comment>())
            }
            Event::DocumentStart { .. } if self.root.is_some() => {
                Err("the front matter holds more than one YAML document".into())
            }
            _ => Ok(()),
        }
    }

    fn offset(&self, marker: Marker) -> usize {
        self.source.floor_char_boundary(marker.byte_offset().unwrap_or(usize::MAX))
    }

    fn tail(&self, span: Span) -> Option<&'a str> {
        let end = self.offset(span.end);
        let rest = match self.source[end..].strip_prefix(':') {
            // An omitted value is placed at its colon, or else somewhere on its dash's line.
            Some(rest) if span.is_empty() => rest,
            None if span.is_empty() && self.source[end..].starts_with(['#', '\n']) => {
                let line = self.source[..end].rfind('\n').map_or(0, |at| at + 1);
                self.source[line..].trim_start_matches([' ', '-'])
            }
            _ => &self.source[end..],
        };
        let rest = rest.trim_start_matches([' ', '\t']);
        rest.starts_with('#').then(|| rest.lines().next().unwrap_or_default().trim_end())
    }

    fn grow(&mut self, bytes: usize) -> Result<(), String> {
        self.size += bytes;
        if self.size > limits::YAML_BYTES {
            return Err("the front matter has too many values, or its aliases make too many".into());
        }
        Ok(())
    }

    fn close(&mut self, value: impl FnOnce(Vec<Node<'a>>) -> Value<'a>) -> Result<(), String> {
        let open = self.open.pop().ok_or("bad YAML")?;
        let node = Node { value: value(open.children), span: open.span };
        self.finish(node, open.anchor, open.size_before)
    }

    fn finish(&mut self, node: Node<'a>, anchor: usize, size_before: usize) -> Result<(), String> {
        if anchor != 0 {
            if self.anchors.len() == limits::YAML_ANCHORS {
                return Err(format!("YAML can have at most {} anchors", limits::YAML_ANCHORS));
            }
            let size = self.size - size_before;
            self.grow(size)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.root = Some(node),
        }
        Ok(())
    }
}
