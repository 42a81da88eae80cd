//! The tokens of an expression, read one ahead as bash does, so that errors come at the same point.

use super::Failure;
use super::operators::Operator;
use crate::value::{Hole, PLACEHOLDER, Text};

/// `name` or `name[subscript]`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reference {
    pub name: String,
    pub subscript: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(Option<i64>),
    Name(Reference),
    Operator(Operator),
    /// `=`, or `+=` and the like.
    Assign(Option<Operator>),
    /// `++` or `--` before a name, with what it adds.
    Before(i64),
    After(i64),
    Mark(u8),
    End,
}

#[derive(Clone)]
pub(super) struct Tokens<'t> {
    text: &'t Text,
    at: usize,
    pub next: Token,
    /// A partly known number may be malformed.
    pub may_fail: bool,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t Text) -> Result<Self, Failure> {
        let bytes = text.outline();
        // Bash expands a subscript once more, and takes quotes out of it.
        let mut subscripts = bytes.iter().skip_while(|&&byte| byte != b'[');
        // The locale decides what else is a letter.
        let foreign = bytes.iter().filter(|byte| !byte.is_ascii()).count();
        if text.holes().any(|hole| *hole != Hole::Digits)
            || foreign != text.holes().count()
            || bytes.contains(&b'"')
            || subscripts.any(|byte| b"$`'\\".contains(byte))
        {
            return Err(Failure::Opaque);
        }
        let mut tokens = Self { text, at: 0, next: Token::End, may_fail: false };
        tokens.take()?;
        Ok(tokens)
    }

    pub fn take(&mut self) -> Result<Token, Failure> {
        let following = self.read()?;
        Ok(std::mem::replace(&mut self.next, following))
    }

    pub fn eat(&mut self, mark: u8) -> Result<bool, Failure> {
        if self.next == Token::Mark(mark) { self.take().map(|_| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, wanted: &Token) -> Result<(), Failure> {
        if self.next == *wanted { self.take().map(drop) } else { Err(Failure::Error) }
    }

    /// Takes the target and the operator of an assignment, if one starts here.
    pub fn assignment(&mut self) -> Result<Option<(Reference, Option<Operator>)>, Failure> {
        if !matches!(self.next, Token::Name(_)) {
            return Ok(None);
        }
        let mut ahead = self.clone();
        let (Token::Name(target), &Token::Assign(operator)) = (ahead.take()?, &ahead.next) else {
            return Ok(None);
        };
        *self = ahead;
        self.take()?;
        Ok(Some((target, operator)))
    }

    fn read(&mut self) -> Result<Token, Failure> {
        let rest = skip_blanks(&self.text.outline()[self.at..]);
        self.at = self.text.len() - rest.len();
        let step = if rest.starts_with(b"+") { 1 } else { -1 };
        let doubled = rest.starts_with(b"++") || rest.starts_with(b"--");
        let (token, len) = match (rest, Operator::read(rest)) {
            ([], _) => (Token::End, 0),
            ([b'0'..=b'9' | PLACEHOLDER, ..], _) => self.number(rest)?,
            _ if starts_name(rest) => self.reference(rest)?,
            _ if doubled && matches!(self.next, Token::Name(_)) => (Token::After(step), 2),
            _ if doubled && starts_name(skip_blanks(&rest[2..])) => (Token::Before(step), 2),
            (_, Some((operator, len))) if operator.can_assign() && rest.get(len) == Some(&b'=') => {
                (Token::Assign(Some(operator)), len + 1)
            }
            (_, Some((operator, len))) => (Token::Operator(operator), len),
            ([b'=', ..], _) => (Token::Assign(None), 1),
            ([mark, ..], _) if b"()?:,!~".contains(mark) => (Token::Mark(*mark), 1),
            _ => return Err(Failure::Error),
        };
        self.at += len;
        Ok(token)
    }

    fn number(&mut self, rest: &[u8]) -> Result<(Token, usize), Failure> {
        let belongs = |byte: &&u8| byte.is_ascii_alphanumeric() || b"#@_\xFF".contains(byte);
        let digits = &rest[..rest.iter().take_while(belongs).count()];
        if !digits.contains(&PLACEHOLDER) {
            return Ok((Token::Number(Some(literal(digits).ok_or(Failure::Error)?)), digits.len()));
        }
        let decimal = digits.strip_prefix(b"10#");
        let is_plain =
            decimal.unwrap_or(digits).iter().all(|it| it.is_ascii_digit() || *it == PLACEHOLDER);
        self.may_fail |= !is_plain || digits[0] == b'0';
        Ok((Token::Number(None), digits.len()))
    }

    fn reference(&self, rest: &[u8]) -> Result<(Token, usize), Failure> {
        let end = rest.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
        let name = String::from_utf8_lossy(&rest[..end]).into_owned();
        match rest.get(end) {
            Some(&PLACEHOLDER) => return Err(Failure::Opaque),
            Some(b'[') => {}
            _ => return Ok((Token::Name(Reference { name, subscript: None }), end)),
        }
        let mut level = 0;
        let close = rest[end..].iter().position(|&byte| {
            level += i32::from(byte == b'[') - i32::from(byte == b']');
            level == 0
        });
        let close = end + close.ok_or(Failure::Error)?;
        // Bash warns about these and goes on, in ways that differ between versions.
        if matches!(&rest[end + 1..close], b"" | b"@" | b"*") {
            return Err(Failure::Opaque);
        }
        let subscript = Some(self.text.slice(self.at + end + 1..self.at + close));
        Ok((Token::Name(Reference { name, subscript }), close + 1))
    }
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| b" \t\n".contains(byte)).count()..]
}

fn starts_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
}

fn literal(text: &[u8]) -> Option<i64> {
    match (text, text.iter().position(|&byte| byte == b'#')) {
        ([b'0', b'x' | b'X', digits @ ..], _) => in_base(digits, 16),
        ([b'0', digits @ ..], _) => in_base(digits, 8),
        (_, None) => in_base(text, 10),
        (_, Some(at)) => {
            let base = in_base(&text[..at], 10).filter(|base| (2..=64).contains(base))?;
            in_base(&text[at + 1..], base).filter(|_| at + 1 < text.len())
        }
    }
}

fn in_base(digits: &[u8], base: i64) -> Option<i64> {
    digits.iter().try_fold(0_i64, |value, &digit| {
        let digit = i64::from(match digit {
            b'0'..=b'9' => digit - b'0',
            b'a'..=b'z' => digit - b'a' + 10,
            b'A'..=b'Z' => digit - b'A' + if base <= 36 { 10 } else { 36 },
            b'@' => 62,
            b'_' => 63,
            _ => return None,
        });
        (digit < base).then(|| value.wrapping_mul(base).wrapping_add(digit))
    })
}
