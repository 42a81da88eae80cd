//! Cuts an awk program into tokens.

use crate::value::{Hole, PLACEHOLDER, Text, Unit};
use crate::work;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'s> {
    /// A name, a keyword, a number or an operator. A newline is `;` where it ends a statement.
    Plain(&'s [u8]),
    /// Its value: [`Text::any`] if it has an escape that awks read differently.
    String(Text),
    /// What is between the slashes.
    Regex(&'s [u8]),
}

impl Token<'_> {
    /// Whether it is one of `words`, which are between blanks.
    pub fn is(&self, words: &str) -> bool {
        matches!(self, Self::Plain(own) if words.split(' ').any(|word| word.as_bytes() == *own))
    }

    pub fn name(&self) -> Option<&[u8]> {
        match self {
            Self::Plain(word @ [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]) => Some(word),
            _ => None,
        }
    }

    fn ends_operand(&self) -> bool {
        match self {
            Self::Plain([first, ..]) if is_word_byte(*first) => {
                !self.is("print printf return else do in exit")
            }
            Self::Plain(_) => self.is(") ] ++ --"),
            _ => true,
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | PLACEHOLDER)
}

/// `None` if the program is malformed, or if awks may read it differently.
pub(super) fn tokenize(source: &Text) -> Option<Vec<Token<'_>>> {
    let is_affordable = work::afford(work::SCRIPT_BYTE * source.len());
    let text = (is_affordable && source.is_tame()).then(|| source.outline())?;
    let mut tokens: Vec<Token> = Vec::new();
    // For each open parenthesis, whether it holds a statement's condition.
    let mut conditions = Vec::new();
    let mut closed_condition = false;
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let rest = &text[at..];
        let run = |holds: fn(u8) -> bool| rest.iter().take_while(|byte| holds(**byte)).count();
        let last = tokens.last();
        let (len, token) = match rest {
            [b' ' | b'\t' | b'\r', ..] => (1, None),
            [b'\\', b'\n', ..] => (2, None),
            [b'\\', b'\r', b'\n', ..] => (3, None),
            [b'#', ..] => (run(|byte| byte != b'\n'), None),
            [b'\n', ..] if last.is_none_or(|last| last.is(", && || ? :")) => (1, None),
            [b'\n', ..] => (1, Some(Token::Plain(b";"))),
            [b'"', ..] => {
                let len = string_len(rest)?;
                (len, Some(Token::String(unescape(&source.slice(at + 1..at + len - 1)))))
            }
            [b'/', ..] if !last.is_some_and(Token::ends_operand) => {
                let len = regex_len(rest)?;
                (len, Some(Token::Regex(&rest[1..len - 1])))
            }
            [b'/', ..]
                if closed_condition
                    || last.is_some_and(|last| last.is("++ -- length getline case")) =>
            {
                return None;
            }
            [b'&', b'&', ..]
            | [b'|', b'|', ..]
            | [b'+', b'+', ..]
            | [b'-', b'-', ..]
            | [b'>', b'>' | b'=', ..] => (2, Some(Token::Plain(&rest[..2]))),
            _ if is_word_byte(byte) => {
                let len = word_len(rest);
                let is_number = |hole: &Hole| *hole == Hole::Digits;
                let is_clear = !rest[..len].contains(&PLACEHOLDER)
                    || source.slice(at..at + len).holes().all(is_number);
                (is_clear.then_some(len)?, Some(Token::Plain(&rest[..len])))
            }
            _ if b"{}()[];,<>=!~+-*/%^?:$|&@".contains(&byte) => {
                (1, Some(Token::Plain(&rest[..1])))
            }
            _ => return None,
        };
        at += len;
        let Some(token) = token else { continue };
        if token.is("(") {
            conditions.push(last.is_some_and(|last| last.is("if while for")));
        }
        closed_condition = token.is(")") && conditions.pop()?;
        tokens.push(token);
    }
    Some(tokens)
}

/// A name may follow a number with no blank between, as in `1system("x")` and `1e3system("x")`.
fn word_len(text: &[u8]) -> usize {
    let run = |from: usize, holds: fn(u8) -> bool| {
        from + text[from..].iter().take_while(|byte| holds(**byte)).count()
    };
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'.' | PLACEHOLDER);
    match run(0, is_digit) {
        0 => run(0, |byte| byte != b'.' && is_word_byte(byte)),
        len => match text[len..] {
            [b'e' | b'E', b'0'..=b'9', ..] => run(len + 1, is_digit),
            [b'x' | b'X', ..] if text[..len] == *b"0" => {
                run(len + 1, |byte| byte.is_ascii_hexdigit())
            }
            _ => len,
        },
    }
}

fn string_len(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\n' => return None,
            b'\\' => 2,
            _ => 1,
        };
    }
}

/// A slash in brackets ends the pattern for older awks, but those then refuse the open bracket.
fn regex_len(text: &[u8]) -> Option<usize> {
    let (mut at, mut in_bracket) = (1, false);
    loop {
        at += match (&text[at.min(text.len())..], in_bracket) {
            ([] | [b'\n', ..], _) | ([PLACEHOLDER, ..], true) => return None,
            ([b'/', ..], false) => return Some(at + 1),
            ([b'\\', ..], _) => 2,
            ([b'[', rest @ ..], false) => {
                in_bracket = true;
                let negation = usize::from(rest.starts_with(b"^"));
                1 + negation + usize::from(rest[negation..].starts_with(b"]"))
            }
            ([b'[', b':', rest @ ..], true) => {
                let name = rest.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
                rest[name..].starts_with(b":]").then_some(name + 4)?
            }
            ([b'[', b'.' | b'=', ..], true) => return None,
            ([b']', ..], true) => {
                in_bracket = false;
                1
            }
            _ => 1,
        };
    }
}

/// The value of a string, or of an assignment on the command line.
pub(super) fn unescape(written: &Text) -> Text {
    let mut value = Text::default();
    let mut units = written.units();
    while let Some(unit) = units.next() {
        value.push(match unit {
            Unit::Byte(b'\\') => match units.next() {
                Some(Unit::Byte(b'n')) => Unit::Byte(b'\n'),
                Some(Unit::Byte(b't')) => Unit::Byte(b'\t'),
                Some(same @ Unit::Byte(b'\\' | b'"')) => same,
                _ => return Text::any(),
            },
            unit => unit,
        });
    }
    value
}
