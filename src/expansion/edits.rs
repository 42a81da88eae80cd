//! What the operators of `${…}` make of one value. In patterns and replacements, a backslash makes
//! the next byte literal.

use std::ops::Range;

use super::glob::has_wildcard;
use super::{Budget, escaped_units, unescape};
use crate::syntax::ReplacePlace;
use crate::value::{Hole, Pattern, Syntax, Text, Truth, Unit};

/// `#`, `##`, `%` and `%%`.
pub(crate) fn trim(
    value: &Text,
    pattern: &Text,
    suffix: bool,
    longest: bool,
    syntax: Syntax,
) -> Text {
    if value.is_empty() {
        return Text::default();
    }
    let without = |len| value.slice(if suffix { 0..value.len() - len } else { len..value.len() });
    match match_at_end(value, pattern, suffix, longest, syntax) {
        Reach::Nothing => value.clone(),
        Reach::Exactly(len) => without(len),
        Reach::AtMost(len) if suffix => without(len).plus(Hole::Any),
        Reach::AtMost(len) => Text::any().plus(without(len)),
    }
}

/// How many positions at one end of a value a pattern takes.
enum Reach {
    Nothing,
    Exactly(usize),
    AtMost(usize),
}

fn match_at_end(
    value: &Text,
    pattern: &Text,
    suffix: bool,
    longest: bool,
    syntax: Syntax,
) -> Reach {
    let verdicts = source(pattern).and_then(|source| match simple_tokens(pattern, syntax) {
        Some(tokens) => simple_verdicts(value, tokens, suffix),
        None => general_verdicts(value.known()?, source, suffix, syntax),
    });
    let Some(verdicts) = verdicts else { return Reach::AtMost(value.len()) };
    let mut possible = (0..verdicts.len()).filter(|&len| verdicts[len].is_possible());
    let last = possible.clone().next_back();
    match if longest { last } else { possible.next() } {
        None => Reach::Nothing,
        Some(len) if verdicts[len] == Truth::Yes => Reach::Exactly(len),
        Some(len) if longest => Reach::AtMost(len),
        Some(len) => {
            Reach::AtMost(possible.find(|&it| verdicts[it] == Truth::Yes).or(last).unwrap_or(len))
        }
    }
}

/// The pattern's bytes, unless they are unknown, may match half a character, or end in a lone
/// backslash, which bash reads in several ways.
fn source(pattern: &Text) -> Option<&[u8]> {
    let dangles = escaped_units(pattern).last() == Some((Unit::Byte(b'\\'), false));
    pattern.as_str().filter(|_| !dangles).map(str::as_bytes)
}

/// The pattern as literal bytes and, as `None`, stars, if that is all it has.
fn simple_tokens(pattern: &Text, syntax: Syntax) -> Option<Vec<Option<u8>>> {
    let token = |unit| match unit {
        (Unit::Hole(_), _) | (Unit::Byte(b'?' | b'['), false) => None,
        (Unit::Byte(b'('), false) if syntax.extended => None,
        (Unit::Byte(b'*'), false) => Some(None),
        (Unit::Byte(byte), _) => (!syntax.ignore_case).then_some(Some(byte)),
    };
    escaped_units(pattern).map(token).collect()
}

fn may_hold(hole: &Hole, byte: u8) -> bool {
    match hole {
        Hole::Digits => byte.is_ascii_digit() || byte == b'-',
        Hole::Name | Hole::Fresh(_) => !b"/ \t\n".contains(&byte),
        _ => true,
    }
}

/// For each number of positions from one end, whether the pattern matches just those. A match that
/// may end inside a hole is a `Maybe` for the length that includes the hole.
fn simple_verdicts(value: &Text, mut tokens: Vec<Option<u8>>, suffix: bool) -> Option<Vec<Truth>> {
    Budget::default().spend(value.len().saturating_mul(tokens.len() + 1))?;
    let mut units: Vec<Unit> = value.units().collect();
    if suffix {
        units.reverse();
        tokens.reverse();
    }
    // Whether the first so many tokens match what has been read.
    let mut states = vec![Truth::Yes];
    for (at, token) in tokens.iter().enumerate() {
        states.push(states[at].and(token.is_none().into()));
    }
    let mut verdicts = vec![states[tokens.len()]];
    for unit in units {
        let mut before = states[0];
        let may_be_empty = matches!(unit, Unit::Hole(hole) if !hole.is_tame());
        let survives = |state: Truth| state.and(Truth::Maybe).and(may_be_empty.into());
        states[0] = survives(before);
        for (at, token) in tokens.iter().enumerate() {
            let old = states[at + 1];
            states[at + 1] = match (*token, unit) {
                (None, _) => old.or(states[at]),
                (Some(wanted), Unit::Byte(byte)) => before.and((wanted == byte).into()),
                (Some(wanted), Unit::Hole(hole)) => {
                    let fits = Truth::Maybe.and(may_hold(hole, wanted).into());
                    before.or(states[at]).and(fits).or(survives(old))
                }
            };
            before = old;
        }
        verdicts.push(states[tokens.len()]);
    }
    Some(verdicts)
}

fn general_verdicts(value: &[u8], source: &[u8], suffix: bool, how: Syntax) -> Option<Vec<Truth>> {
    let pattern = Pattern::new(source, how);
    if suffix {
        Budget::default().spend(value.len().saturating_mul(cost(value, source, how)))?;
        let starts = (0..=value.len()).rev();
        return Some(starts.map(|start| pattern.matches_bytes(&value[start..])).collect());
    }
    let mut verdicts = vec![Truth::No; value.len() + 1];
    for len in pattern.prefix_lengths(value)? {
        verdicts[len] = Truth::Yes;
    }
    Some(verdicts)
}

/// About how much work one match is.
fn cost(value: &[u8], source: &[u8], syntax: Syntax) -> usize {
    let rounds = if syntax.extended && source.contains(&b'(') { value.len() } else { 1 };
    value.len().saturating_mul(source.len()).saturating_mul(rounds)
}

/// `/`, `//`, `/#` and `/%`.
pub(crate) fn replace(
    value: &Text,
    pattern: &Text,
    replacement: &Text,
    place: ReplacePlace,
    syntax: Syntax,
) -> Text {
    let Some(ranges) = occurrences(value, pattern, place, syntax) else { return Text::any() };
    // From bash 5.2 on it stands for the match.
    let has_ampersand = escaped_units(replacement).any(|unit| unit == (Unit::Byte(b'&'), false));
    let replacement = if has_ampersand { Text::any() } else { unescape(replacement) };
    if Budget::default().spend(ranges.len().saturating_mul(replacement.len())).is_none() {
        return Text::any();
    }
    let (mut result, mut done) = (Text::default(), 0);
    for range in ranges {
        result.push_text(&value.slice(done..range.start));
        result.push_text(&replacement);
        done = range.end;
    }
    result.push_text(&value.slice(done..value.len()));
    result
}

fn occurrences(
    value: &Text,
    pattern: &Text,
    place: ReplacePlace,
    syntax: Syntax,
) -> Option<Vec<Range<usize>>> {
    let source = source(pattern).filter(|source| !is_misjudged(source, value))?;
    let most = match place {
        ReplacePlace::First => 1,
        ReplacePlace::All => usize::MAX,
        ReplacePlace::Start | ReplacePlace::End => {
            let suffix = place == ReplacePlace::End;
            let range = |len| if suffix { value.len() - len..value.len() } else { 0..len };
            return match match_at_end(value, pattern, suffix, true, syntax) {
                Reach::Nothing => Some(Vec::new()),
                // Whether a group may match nothing at an end depends on how bash searches.
                Reach::Exactly(0) if source.contains(&b'(') => None,
                Reach::Exactly(len) => Some(vec![range(len)]),
                Reach::AtMost(_) => None,
            };
        }
    };
    if source.is_empty() {
        return Some(Vec::new());
    }
    if syntax.ignore_case || has_wildcard(pattern, syntax.extended) {
        return search(value.known()?, source, most, syntax);
    }
    let literal = unescape(pattern);
    let literal = literal.known()?;
    let may_overlap = |hole| literal.iter().any(|&byte| may_hold(hole, byte));
    if value.holes().any(may_overlap) {
        return None;
    }
    let starts = memchr::memmem::find_iter(value.outline(), literal).take(most);
    Some(starts.map(|start| start..start + literal.len()).collect())
}

/// Before it searches, bash guesses a match's length and first character, and for these it errs.
fn is_misjudged(source: &[u8], value: &Text) -> bool {
    let holds = |piece: &[u8]| memchr::memmem::find(source, piece).is_some();
    let bare =
        |at: &usize| source[..*at].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 0;
    let last = |byte| memchr::memrchr_iter(byte, source).find(bare);
    let unclosed = last(b'[').is_some_and(|open| last(b']').is_none_or(|close| close < open + 2));
    let seems_starred = source.starts_with(b"*") && source.ends_with(b"\\*");
    unclosed
        || seems_starred
        || holds(b"[!]")
        || holds(b"[^]")
        || holds(b"(") && value.least_len() == 0
}

/// The longest match at each place, from the left.
fn search(value: &[u8], source: &[u8], most: usize, syntax: Syntax) -> Option<Vec<Range<usize>>> {
    let pattern = Pattern::new(source, syntax);
    let (mut ranges, mut start, mut budget) = (Vec::new(), 0, Budget::default());
    while ranges.len() < most && start < value.len().max(1) {
        budget.spend(cost(&value[start..], source, syntax))?;
        match pattern.prefix_lengths(&value[start..])?.last() {
            // Versions of bash differ in where an empty match counts.
            Some(0) => return None,
            Some(len) => {
                ranges.push(start..start + len);
                start += len;
            }
            None => start += 1,
        }
    }
    Some(ranges)
}

/// `:offset` and `:offset:length`. A number that is `None` is not known.
pub(crate) fn slice(value: &Text, offset: Option<i64>, length: Option<Option<i64>>) -> Text {
    let part = match (offset, length) {
        (Some(offset), None) => slice_at(value, offset, None),
        (Some(offset), Some(Some(length))) => slice_at(value, offset, Some(length)),
        _ => None,
    };
    part.unwrap_or_else(Text::any)
}

fn slice_at(value: &Text, offset: i64, length: Option<i64>) -> Option<Text> {
    // Only in these stretches is a position sure to be one character.
    let head = value.outline().iter().take_while(|byte| byte.is_ascii()).count();
    let tail = value.outline().iter().rev().take_while(|byte| byte.is_ascii()).count();
    let (len, size) = (value.len(), |it: i64| usize::try_from(it.unsigned_abs()).ok());
    let start = match size(offset)? {
        skipped if skipped > len && head == len => return Some(Text::default()),
        skipped if offset >= 0 => (skipped <= head).then_some(skipped)?,
        kept => (kept <= tail).then(|| len - kept)?,
    };
    let Some(length) = length else { return Some(value.slice(start..len)) };
    let count = size(length)?;
    if length < 0 {
        // An end before the start is an error.
        return (count <= tail && start + count <= len).then(|| value.slice(start..len - count));
    }
    if start + tail >= len || start.saturating_add(count) <= head {
        return Some(value.slice(start..start.saturating_add(count).min(len)));
    }
    match value.as_hole()? {
        Hole::Digits if count > 1 => Some(Hole::Digits.into()),
        Hole::Name | Hole::Fresh(_) => Some(Hole::Name.into()),
        _ => None,
    }
}

/// `^`, `^^`, `,` and `,,`. An empty pattern matches any character.
pub(crate) fn change_case(value: &Text, pattern: &Text, upper: bool, all: bool) -> Text {
    let fits = Budget::default().spend(value.len().saturating_mul(pattern.len())).is_some();
    // What a group means depends on an option that is not known here.
    let Some(source) = source(pattern).filter(|it| fits && !it.contains(&b'(')) else {
        return Text::any();
    };
    let pattern = Pattern::new(if source.is_empty() { b"*" } else { source }, Syntax::default());
    let mut result = Text::default();
    for (at, unit) in value.units().enumerate() {
        match unit {
            _ if at > 0 && !all => result.push(unit),
            Unit::Byte(byte) if byte.is_ascii() => match pattern.matches_bytes(&[byte]) {
                Truth::Yes if upper => result.push_bytes([byte.to_ascii_uppercase()]),
                Truth::Yes => result.push_bytes([byte.to_ascii_lowercase()]),
                Truth::No => result.push(unit),
                Truth::Maybe => return Text::any(),
            },
            Unit::Hole(Hole::Digits) => result.push(unit),
            Unit::Hole(hole) if hole.is_tame() => result.push_hole(Hole::Name),
            _ if all => result.push_hole(Hole::Any),
            _ => return Text::any(),
        }
    }
    result
}

/// `${#name}`. Outside ASCII, the locale decides what one character is.
pub(crate) fn length(value: &Text) -> Text {
    if value.outline().is_ascii() { value.len().to_string().into() } else { Hole::Digits.into() }
}
