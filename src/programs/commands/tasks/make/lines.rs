//! The lexical rules of a makefile.

use crate::value::Text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    /// `=`
    Recursive,
    /// `:=`
    Simple,
    /// `::=`, which make 3.81 lacks.
    PosixSimple,
    /// `+=`
    Append,
    /// `?=`
    IfUnset,
    /// `!=`, which make 3.81 lacks.
    Shell,
}

const OPERATORS: &[(&str, Operator)] = &[
    ("=", Operator::Recursive),
    (":=", Operator::Simple),
    ("::=", Operator::PosixSimple),
    ("+=", Operator::Append),
    ("?=", Operator::IfUnset),
    ("!=", Operator::Shell),
];

#[derive(Clone)]
pub(super) struct Assignment {
    pub name: Text,
    pub operator: Operator,
    pub value: Text,
}

pub(super) fn from(text: &Text, start: usize) -> Text {
    text.slice(start.min(text.len())..text.len())
}

pub(super) fn is_space(byte: &u8) -> bool {
    b" \t\n\r\x0b\x0c".contains(byte)
}

pub(super) fn trim_start(text: &Text) -> Text {
    from(text, text.outline().iter().take_while(|byte| is_space(byte)).count())
}

pub(super) fn trim_end(text: &Text) -> Text {
    text.slice(0..text.outline().iter().rposition(|byte| !is_space(byte)).map_or(0, |at| at + 1))
}

pub(super) fn trim(text: &Text) -> Text {
    trim_end(&trim_start(text))
}

/// The first word, and what follows the blanks after it.
pub(super) fn first_word(text: &Text) -> (Text, Text) {
    let text = trim_start(text);
    let end = text.outline().iter().position(is_space).unwrap_or(text.len());
    (text.slice(0..end), trim_start(&from(&text, end)))
}

fn backslashes_before(bytes: &[u8], at: usize) -> usize {
    bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count()
}

/// The lines of a text. One that ends in a backslash goes on, and keeps that and its newline.
pub(super) fn logical_lines(text: &Text) -> Vec<Text> {
    let bytes = text.outline();
    let ends = memchr::memchr_iter(b'\n', bytes)
        .filter(|&at| backslashes_before(bytes, at).is_multiple_of(2));

    let mut start = 0;
    ends.chain([bytes.len()])
        .map(|end| text.slice(std::mem::replace(&mut start, end + 1)..end))
        .collect()
}

/// Puts one blank for each backslash and newline, and the blanks around them.
pub(super) fn without_continuations(line: &Text) -> Text {
    let mut pieces = line.split(b'\n').peekable();
    let (mut joined, mut is_first) = (Text::default(), true);
    while let Some(piece) = pieces.next() {
        let mut piece = if std::mem::take(&mut is_first) { piece } else { trim_start(&piece) };
        if pieces.peek().is_some() {
            let backslashes = backslashes_before(piece.outline(), piece.len());
            piece = trim_end(&piece.slice(0..piece.len() - backslashes.div_ceil(2)));
            piece.push_bytes(if piece.is_empty() && !joined.is_empty() { "" } else { " " });
        }
        joined.push_text(&piece);
    }
    joined
}

/// Where the bracket at `open` is closed. Only brackets of its own kind count.
pub(super) fn closing_bracket(bytes: &[u8], open: usize) -> Option<usize> {
    let opener = *bytes.get(open).filter(|byte| b"({".contains(byte))?;
    let closer = if opener == b'(' { b')' } else { b'}' };

    let mut depth = 0_usize;
    let closes = |byte: &u8| {
        depth = depth + usize::from(*byte == opener) - usize::from(*byte == closer);
        depth == 0
    };
    let length = bytes[open..].iter().position(closes);
    crate::work::charge(length.unwrap_or(bytes.len() - open));
    Some(open + length?)
}

/// Just past the reference that starts with the `$` at `at`.
fn after_reference(bytes: &[u8], at: usize) -> usize {
    match bytes.get(at + 1) {
        Some(b'(' | b'{') => closing_bracket(bytes, at + 1).map_or(bytes.len(), |end| end + 1),
        _ => at + 2,
    }
}

/// The first of `stops` from `at` on that is outside any reference.
fn find_from(bytes: &[u8], mut at: usize, stops: &[u8]) -> Option<usize> {
    loop {
        match bytes.get(at)? {
            b'$' => at = after_reference(bytes, at),
            byte if stops.contains(byte) => return Some(at),
            _ => at += 1,
        }
    }
}

/// The first of `stops` that is outside any reference, and that no backslash quotes.
pub(super) fn find_unquoted(text: &Text, stops: &[u8]) -> Option<usize> {
    let (bytes, mut start) = (text.outline(), 0);
    loop {
        let at = find_from(bytes, start, stops)?;
        if backslashes_before(bytes, at).is_multiple_of(2) {
            return Some(at);
        }
        start = at + 1;
    }
}

/// Before make 4.3, a `#` starts a comment inside a reference too.
pub(super) fn without_comment(line: &Text, skips_references: bool) -> Text {
    let (bytes, mut kept, mut start) = (line.outline(), Text::default(), 0);
    let next = |start: usize| match skips_references {
        true => find_from(bytes, start, b"#"),
        false => memchr::memchr(b'#', &bytes[start..]).map(|at| start + at),
    };

    while let Some(at) = next(start) {
        let backslashes = backslashes_before(bytes, at);
        kept.push_text(&line.slice(start..at - backslashes.div_ceil(2)));
        if backslashes.is_multiple_of(2) {
            return kept;
        }
        kept.push_bytes("#");
        start = at + 1;
    }
    kept.plus(from(line, start))
}

/// The parts of `NAME = value`, if the text is that.
pub(super) fn split_assignment(text: &Text) -> Option<Assignment> {
    let text = trim_start(text);
    let bytes = text.outline();

    let mut name_end = 0;
    loop {
        name_end = find_from(bytes, name_end, b" \t=:+?!#")?;
        let at = name_end + bytes[name_end..].iter().take_while(|byte| is_space(byte)).count();
        if let Some((spelling, operator)) =
            OPERATORS.iter().find(|(spelling, _)| bytes[at..].starts_with(spelling.as_bytes()))
        {
            let value = trim_start(&from(&text, at + spelling.len()));
            return Some(Assignment { name: text.slice(0..name_end), operator: *operator, value });
        }
        if !b"+?!".contains(&bytes[name_end]) {
            return None;
        }
        name_end += 1;
    }
}
