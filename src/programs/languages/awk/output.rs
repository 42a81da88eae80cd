//! Works out what the most trivial programs print.

use std::ops::RangeInclusive;

use super::tokens::Token;
use crate::programs::framework::common::posix_regex::{Dialect, Regex};
use crate::value::{Item, Text, Truth};

/// `separator` is the value of `-F`. `None` if the program is not that simple.
pub(super) fn printed(tokens: &[Token], separator: Option<&Text>, input: &Text) -> Option<Text> {
    let ends = |token: Option<&Token>| token.is_none_or(|token| token.is("; }"));
    let is_idle = |at: usize| {
        tokens[at].is(";") && (ends(tokens.get(at + 1)) || at > 0 && tokens[at - 1].is("{"))
    };
    let tokens: Vec<&Token> =
        (0..tokens.len()).filter(|at| !is_idle(*at)).map(|at| &tokens[at]).collect();
    let brace = tokens.iter().position(|token| token.is("{")).unwrap_or(tokens.len());
    let (pattern, action) = tokens.split_at(brace);
    if !only_tests(pattern) {
        return None;
    }

    let (statement, exits) = match action {
        [] => (None, false),
        [_, body @ .., end, exit, close] if end.is(";") && exit.is("exit") && close.is("}") => {
            (Some(body), true)
        }
        [_, body @ .., close] if close.is("}") => (Some(body), false),
        _ => return None,
    };
    let field = match statement {
        None => None,
        Some([print]) if print.is("print") => None,
        Some([print, dollar, Token::Plain(field)]) if print.is("print") && dollar.is("$") => {
            Some(*field)
        }
        Some(_) => return None,
    };
    let separator = match separator.map(Text::known) {
        None | Some(Some(b" ")) => None,
        // Some awks take `t` for a tab.
        Some(Some(&[byte])) if byte.is_ascii() && !b"t\\".contains(&byte) => Some(byte),
        Some(_) => return field.is_none().then(|| input.loosened(b'\n')),
    };

    let test = Test::of(pattern);
    let (mut items, mut is_counted, mut may_have_ended) = (Vec::new(), true, false);
    for (record, number) in input.records(b'\n').into_iter().zip(1..) {
        is_counted &= !record.loose;
        let passes = test.passes(&record.text, is_counted.then_some(number), separator);
        if passes == Truth::No {
            continue;
        }

        let is_sure = passes == Truth::Yes && !record.loose;
        let text = match field {
            Some(field) => select(record.text.known()?, field, separator)?.into(),
            None => record.text,
        };
        // Some awks cut a line short at a NUL.
        if text.outline().contains(&0) {
            return None;
        }
        items.push(Item { text, loose: !is_sure || may_have_ended });
        if exits && is_sure {
            break;
        }
        may_have_ended |= exits;
    }
    Some(Text::from_records(items, b'\n'))
}

/// Which records a pattern picks.
enum Test<'t> {
    Always,
    Matches(Box<Regex>),
    FieldIs(&'t [u8], &'t [u8]),
    NumberIn(RangeInclusive<usize>),
    Unsure,
}

impl<'t> Test<'t> {
    fn of(pattern: &[&'t Token]) -> Self {
        let is_equals = |a: &Token, b: &Token| a.is("=") && b.is("=");
        let number = |digits: &[u8]| {
            let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('0'))?;
            digits.parse::<u32>().ok().map(|number| number as usize)
        };

        let test = match *pattern {
            [] => Some(Self::Always),
            [Token::Regex(source)] => portable_regex(source).map(Box::new).map(Self::Matches),
            [dollar, Token::Plain(field), a, b, Token::String(text)]
                if dollar.is("$") && is_equals(a, b) =>
            {
                let text = text.known().filter(|text| text.is_ascii());
                text.map(|text| Self::FieldIs(field, text))
            }
            [count, a, b, Token::Plain(digits)] if count.is("NR FNR") && is_equals(a, b) => {
                number(digits).map(|only| Self::NumberIn(only..=only))
            }
            [count, above, Token::Plain(digits)] if count.is("NR FNR") && above.is(">") => {
                number(digits).map(|last| Self::NumberIn(last.saturating_add(1)..=usize::MAX))
            }
            _ => None,
        };
        test.unwrap_or(Self::Unsure)
    }

    fn passes(&self, record: &Text, number: Option<usize>, separator: Option<u8>) -> Truth {
        let line = record.known().filter(|line| line.is_ascii() && !line.contains(&0));
        let passes = match self {
            Self::Always => Some(Truth::Yes),
            Self::Matches(regex) => line.map(|line| regex.is_match(line)),
            Self::FieldIs(field, text) => line
                .and_then(|line| select(line, field, separator))
                .map(|own| (own == *text).into()),
            Self::NumberIn(range) => number.map(|number| range.contains(&number).into()),
            Self::Unsure => None,
        };
        passes.unwrap_or(Truth::Maybe)
    }
}

/// Awks differ on escapes, intervals and classes.
fn portable_regex(source: &[u8]) -> Option<Regex> {
    let is_portable = source.is_ascii()
        && !source.iter().any(|byte| b"\\{".contains(byte))
        && !source.windows(2).any(|pair| pair == b"[:");
    is_portable.then(|| Regex::new(source, Dialect { extended: true, ..Dialect::default() }))?
}

/// Whether the pattern leaves the record and the separators as they are.
fn only_tests(pattern: &[&Token]) -> bool {
    let is =
        |at: Option<usize>, words| at.and_then(|at| pattern.get(at)).is_some_and(|it| it.is(words));
    if let [not, array, rest @ ..] = pattern
        && not.is("!")
        && array.name().is_some()
        && rest.len() == 5
        && rest.iter().zip(["[", "$", "0 1 2 NF", "]", "++"]).all(|(token, words)| token.is(words))
    {
        // `!seen[$0]++` drops repeated lines.
        return true;
    }
    pattern.iter().enumerate().all(|(at, token)| match token.name() {
        Some(_) => token.is("NR FNR NF length"),
        None if token.is("=") => is(at.checked_sub(1), "= ! <") || is(Some(at + 1), "="),
        None => !token.is("++ -- ;"),
    })
}

fn select<'l>(line: &'l [u8], field: &[u8], separator: Option<u8>) -> Option<&'l [u8]> {
    // Awks differ on which control characters are blanks.
    if line.iter().any(|byte| byte.is_ascii_control() && *byte != b'\t') {
        return None;
    }
    let fields = line.split(|byte| separator.map_or(b" \t".contains(byte), |own| own == *byte));
    let mut fields = fields.filter(|field| separator.is_some() || !field.is_empty());
    match field {
        b"0" => Some(line),
        b"NF" => Some(fields.next_back().unwrap_or(line)),
        [b'1'..=b'9', ..] => {
            let number: usize = str::from_utf8(field).ok()?.parse().ok()?;
            Some(fields.nth(number - 1).unwrap_or_default())
        }
        _ => None,
    }
}
