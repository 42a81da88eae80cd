//! Edits to JSON text that leave every other byte alone. `remove` is the exact inverse of `append`,
//! except in a container that was blank.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, Scanner};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::base::error::{Error, ErrorKind, Result};

/// No agent reads any looser JSON than this.
const COMMENTS_ONLY: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parsed text. Each edit gives a new text, since it moves all that follows.
pub(super) struct Document<'t> {
    /// The byte order mark, or nothing.
    mark: &'t str,
    text: &'t str,
    /// `None` if there are only blanks and comments.
    pub root: Option<Value<'t>>,
}

/// Of two with the same name, agents take the last.
pub(super) fn property<'v, 't>(object: &'v Value<'t>, name: &str) -> Option<&'v ObjectProp<'t>> {
    object.as_object()?.properties.iter().rfind(|it| it.name.as_str() == name)
}

pub(super) fn elements<'v, 't>(array: Option<&'v Value<'t>>) -> &'v [Value<'t>] {
    array.and_then(Value::as_array).map_or(&[], |it| &it.elements)
}

pub(super) fn text_of<'v>(value: &'v Value) -> Option<&'v str> {
    value.as_string_lit().map(|it| &*it.value)
}

fn children(container: &Value) -> Vec<Range> {
    match container {
        Value::Object(object) => object.properties.iter().map(Ranged::range).collect(),
        _ => elements(Some(container)).iter().map(Ranged::range).collect(),
    }
}

/// An error at the place that follows `before`.
pub(super) fn fault_after(before: &str, what: impl std::fmt::Display) -> Error {
    let line = 1 + before.matches('\n').count();
    let column = 1 + before.chars().rev().take_while(|&it| it != '\n').count();
    ErrorKind::Input.error(format!("line {line}, column {column}: {what}"))
}

impl<'t> Document<'t> {
    pub fn parse(whole: &'t str) -> Result<Self> {
        let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
        let mark = whole.strip_suffix(text).unwrap_or_default();
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: false };
        let blank = Self { mark, text, root: None };
        match jsonc_parser::parse_to_ast(text, &collect, &COMMENTS_ONLY) {
            Ok(parsed) => Ok(Self { root: parsed.value, ..blank }),
            Err(error) => Err(blank.fault(error.range(), error.kind())),
        }
    }

    pub fn fault(&self, at: Range, what: impl std::fmt::Display) -> Error {
        fault_after(self.part(0, at.start), what)
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value<'t>> {
        path.iter().try_fold(self.root.as_ref()?, |value, name| Some(&property(value, name)?.value))
    }

    pub fn has_comments(&self) -> bool {
        let options = ParseOptions { allow_comments: false, ..COMMENTS_ONLY };
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: false };
        jsonc_parser::parse_to_ast(self.text, &collect, &options).is_err()
    }

    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The text of an object or array that holds nothing, not even a comment.
    pub fn if_blank(&self, container: &Value) -> Option<&'t str> {
        let Range { start, end } = container.range();
        let is_container = matches!(container, Value::Object(_) | Value::Array(_));
        (is_container && self.part(start + 1, end - 1).trim().is_empty())
            .then(|| self.part(start, end))
    }

    pub fn replace(&self, at: Range, with: &str) -> String {
        self.splice(&[(at, with)])
    }

    /// Adds a last element, or with a `name` a last property, laid out as its neighbours are.
    pub fn append(&self, container: &Value, name: Option<&str>, value: &impl Serialize) -> String {
        let Range { start, end } = container.range();
        let (newline, last) = (self.newline(), children(container).pop());
        let outer = self.indent_at(start);
        let indent = match last.map(|it| self.indent_at(it.start)) {
            Some(own) if own.len() > outer.len() => own.to_owned(),
            _ => format!("{outer}{}", self.indent_unit()),
        };
        let name = name.map(|it| format!("\"{it}\": ")).unwrap_or_default();
        let on_lines = format!("\n{name}{}", pretty(value, self.indent_unit()))
            .replace('\n', &format!("{newline}{indent}"));
        let filled = self.part(0, end - 1).trim_end().len();
        let is_spread = self.root.as_ref().is_some_and(|root| {
            root.start() == start || self.part(root.start(), root.end()).contains('\n')
        });
        let (at, added) = match self.part(filled, end).find(['\r', '\n']) {
            Some(line_end) => (filled + line_end, on_lines),
            None if is_spread && self.if_blank(container).is_some() => {
                (filled, format!("{on_lines}{newline}{outer}"))
            }
            None => (filled, name + &serde_json::to_string(value).unwrap_or_default()),
        };
        let comma = last.map(|it| (Range::from_byte_index(it.end), ","));
        let added = (Range::from_byte_index(at), &*added);
        self.splice(&Vec::from_iter(comma.into_iter().chain([added])))
    }

    /// Takes out one of a container's children with its comma, and its line if it has one to itself.
    pub fn remove(&self, container: &Value, child: Range) -> String {
        let siblings = children(container);
        let previous = siblings.iter().rfind(|it| it.end <= child.start);
        let next = siblings.iter().find(|it| it.start >= child.end);
        let before = self.part(0, child.start).trim_end_matches([' ', '\t']);
        let line_start = before.strip_suffix("\r\n").or(before.strip_suffix('\n'));
        // Whatever else is on the line must not end up in a comment on the line above.
        let rest = self.part(child.end, self.text.len()).trim_start_matches([' ', '\t', ',']);
        let line_start = line_start.filter(|_| rest.starts_with(['\r', '\n']));
        let own = (Range::new(line_start.map_or(child.start, str::len), child.end), "");
        match (previous, next) {
            (_, Some(_)) => self.splice(&[own, (self.comma_after(child.end), "")]),
            (Some(previous), None) => self.splice(&[(self.comma_after(previous.end), ""), own]),
            (None, None) => self.splice(&[own]),
        }
    }

    fn comma_after(&self, start: usize) -> Range {
        let mut scanner = Scanner::new(self.part(start, self.text.len()), &Default::default());
        while let Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) = scanner.scan() {}
        Range::new(start + scanner.token_start(), start + scanner.token_end())
    }

    fn part(&self, start: usize, end: usize) -> &'t str {
        self.text.get(start..end).unwrap_or_default()
    }

    /// `edits` are in order, and do not overlap.
    fn splice(&self, edits: &[(Range, &str)]) -> String {
        let (mut text, mut done) = (self.mark.to_owned(), 0);
        for (range, with) in edits {
            text.extend([self.part(done, range.start), with]);
            done = range.end;
        }
        text + self.part(done, self.text.len())
    }

    fn indent_at(&self, offset: usize) -> &'t str {
        let line = self.part(0, offset).rsplit('\n').next().unwrap_or_default();
        line.strip_suffix(line.trim_start_matches([' ', '\t'])).unwrap_or_default()
    }

    fn indent_unit(&self) -> &'t str {
        let first = self.root.as_ref().and_then(|root| children(root).first().copied());
        first.map(|it| self.indent_at(it.start)).filter(|it| !it.is_empty()).unwrap_or("  ")
    }
}

fn pretty(value: &impl Serialize, indent: &str) -> String {
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut serializer).ok();
    String::from_utf8_lossy(&serializer.into_inner()).into_owned()
}
