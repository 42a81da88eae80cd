//! The regular expressions that mean the same to Python, JavaScript and the `regex` crates.

use std::ops::Range;

// The parser of the full crates links Unicode tables, which every start would have to relocate.
use regex_lite::RegexBuilder;

use crate::limits::MAX_REGEX_BYTES;
use crate::programs::languages::scripting::{Machine, Value};

pub struct Regex {
    machine: regex_lite::Regex,
    /// A bound on its compiled size, and so on the work for a byte of text.
    size: usize,
    /// Python's `$` also matches before a last newline.
    needs_one_line: bool,
}

pub struct Match<'t> {
    pub range: Range<usize>,
    /// The whole match comes first.
    pub groups: Vec<Option<&'t str>>,
}

impl Match<'_> {
    pub fn values(&self) -> Vec<Value> {
        self.groups.iter().map(|group| group.map_or_else(Value::none, Value::str)).collect()
    }
}

fn is_common(source: &str) -> bool {
    let (mut bytes, mut in_class) = (source.bytes().peekable(), false);
    while let Some(byte) = bytes.next() {
        let next = bytes.peek().copied().unwrap_or_default();
        let is_common = match byte {
            b'\\' => bytes.next().is_some_and(|escaped| {
                let is_mark = escaped.is_ascii_punctuation() && !b"<>".contains(&escaped);
                is_mark || b"dDsSwWnrt ".contains(&escaped) || escaped == b'b' && !in_class
            }),
            b'[' => !std::mem::replace(&mut in_class, true),
            b']' => std::mem::take(&mut in_class),
            b'&' | b'-' | b'~' if in_class => next != byte,
            _ if in_class => true,
            b'(' if next == b'?' => bytes.nth(1) == Some(b':'),
            // They differ in what a repeated group captures, and in possessive repeats.
            b')' => !b"*+{".contains(&next),
            b'*' | b'+' | b'?' | b'}' => !b"+*{".contains(&next),
            _ => true,
        };
        if !is_common {
            return false;
        }
    }
    source.is_ascii() && !["[]", "[^]", "{ ", ", ", " }"].iter().any(|odd| source.contains(odd))
}

impl Machine<'_, '_, '_> {
    /// `flags` are among `i`, `m` and `s`.
    pub fn regex(&mut self, source: &str, flags: &str) -> Option<Regex> {
        const STEPS_TO_COMPILE: usize = 32;
        let is_followed = source.len() <= MAX_REGEX_BYTES && is_common(source);
        if !is_followed || !self.spend(STEPS_TO_COMPILE + source.len()) {
            return None;
        }

        let size = 2048 + 128 * source.len();
        let machine = RegexBuilder::new(source)
            .case_insensitive(flags.contains('i'))
            .multi_line(flags.contains('m'))
            .dot_matches_new_line(flags.contains('s'))
            .size_limit(size)
            .build()
            .ok()?;
        Some(Regex { machine, size, needs_one_line: source.contains('$') && !flags.contains('m') })
    }

    /// The first `count` matches. `None` where the languages may differ.
    pub fn matches<'t>(
        &mut self,
        regex: &Regex,
        text: &'t str,
        count: usize,
    ) -> Option<Vec<Match<'t>>> {
        let is_plain = |byte: u8| {
            matches!(byte, b' '..=b'~' | b'\t') || byte == b'\n' && !regex.needs_one_line
        };
        if !text.bytes().all(is_plain) {
            return None;
        }

        let cost = 1 + text.len() * regex.size / 8192;
        let (mut all, mut found) = (regex.machine.captures_iter(text), Vec::new());
        while found.len() < count {
            self.spend(cost).then_some(())?;
            let Some(captures) = all.next() else { break };
            let range = captures.get(0)?.range();
            if range.is_empty() && count > 1 {
                return None;
            }
            let groups = captures.iter().map(|group| Some(group?.as_str())).collect();
            found.push(Match { range, groups });
        }
        Some(found)
    }
}

/// Replaces each match. In `template`, `mark` and a digit stand for a group.
pub fn substitute(text: &str, matches: &[Match], template: &str, mark: char) -> Option<String> {
    let (mut result, mut end) = (String::new(), 0);
    for found in matches {
        result.push_str(text.get(end..found.range.start)?);
        end = found.range.end;

        let mut pieces = template.split(mark);
        result.push_str(pieces.next()?);
        for piece in pieces {
            let digits = piece.bytes().take_while(u8::is_ascii_digit).count();
            let index: usize =
                piece.get(..digits)?.parse().ok().filter(|&it| it > 0 && digits == 1)?;
            result.push_str(found.groups.get(index)?.unwrap_or_default());
            result.push_str(piece.get(digits..)?);
            if result.len() > MAX_REGEX_BYTES {
                return None;
            }
        }
        if result.len() > MAX_REGEX_BYTES {
            return None;
        }
    }
    Some(result + text.get(end..)?)
}
