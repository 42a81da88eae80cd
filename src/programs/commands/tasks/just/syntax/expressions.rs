//! Expressions and strings.

use super::Parser;
use crate::limits::MAX_SYNTAX_NESTING;
use crate::programs::commands::tasks::just::tree::{Comparison, Expression};

const COMPARISONS: &[(&str, Comparison)] = &[
    ("==", Comparison::Equal),
    ("!=", Comparison::Different),
    ("=~", Comparison::Regex),
    ("!~", Comparison::Regex),
];

impl Parser<'_> {
    fn nested(&mut self, read: fn(&mut Self) -> Option<Expression>) -> Option<Expression> {
        self.depth += 1;
        let expression = if self.depth <= MAX_SYNTAX_NESTING { read(self) } else { None };
        self.depth -= 1;
        expression
    }

    pub(super) fn expression(&mut self) -> Option<Expression> {
        let left = self.nested(Self::conjunction)?;
        Some(if self.take("||") {
            Expression::Or([left, self.nested(Self::expression)?].into())
        } else {
            left
        })
    }

    fn conjunction(&mut self) -> Option<Expression> {
        let left = self.concatenation()?;
        Some(if self.take("&&") {
            Expression::And([left, self.nested(Self::conjunction)?].into())
        } else {
            left
        })
    }

    fn concatenation(&mut self) -> Option<Expression> {
        let mut parts = Vec::new();
        loop {
            if self.take("/") {
                parts.push(Expression::Literal("/".to_owned()));
                continue;
            }
            if self.keyword("if") {
                parts.push(self.nested(Self::conditional)?);
                break;
            }
            parts.push(self.value()?);
            if !self.sees("/") && !self.take("+") {
                break;
            }
        }
        if parts.len() == 1 { parts.pop() } else { Some(Expression::Concatenation(parts)) }
    }

    /// After the `if`.
    fn conditional(&mut self) -> Option<Expression> {
        let left = self.expression()?;
        let (_, comparison) = COMPARISONS.iter().find(|(token, _)| self.take(token))?;
        let right = self.expression()?;

        let then = self.bracketed("{", "}")?;
        self.keyword("else").then_some(())?;
        let otherwise = if self.keyword("if") {
            self.nested(Self::conditional)?
        } else {
            self.bracketed("{", "}")?
        };
        Some(Expression::Conditional(*comparison, [left, right, then, otherwise].into()))
    }

    fn bracketed(&mut self, open: &str, close: &str) -> Option<Expression> {
        self.expect(open)?;
        self.open += 1;
        let inside = self.expression()?;
        self.expect(close)?;
        self.open -= 1;
        Some(inside)
    }

    pub(super) fn value(&mut self) -> Option<Expression> {
        if self.sees("(") {
            return self.bracketed("(", ")");
        }
        if self.sees("`") {
            return self.delimited('`').map(Expression::Backtick);
        }
        let Some(name) = self.name() else { return self.string().map(Expression::Literal) };

        if self.rest.starts_with(['"', '\'']) {
            return self.string().filter(|_| name == "x").map(Expression::Expanded);
        }
        Some(match self.take("(") {
            true => Expression::Call(name.to_owned(), self.list(")", Self::expression)?),
            false => Expression::Variable(name.to_owned()),
        })
    }

    pub(super) fn string(&mut self) -> Option<String> {
        if self.sees("'") { self.delimited('\'') } else { unescaped(&self.delimited('"')?) }
    }

    /// Between one quote on each side, or between three and then without its indentation.
    fn delimited(&mut self, quote: char) -> Option<String> {
        let triple = quote.to_string().repeat(3);
        let delimiter = if self.sees(&triple) { triple.as_str() } else { &triple[..1] };
        self.expect(delimiter)?;

        let mut is_escaped = false;
        let (end, _) = self.rest.char_indices().find(|&(at, letter)| {
            let was_escaped = std::mem::take(&mut is_escaped);
            is_escaped = quote == '"' && letter == '\\' && !was_escaped;
            !was_escaped && self.rest[at..].starts_with(delimiter)
        })?;

        let inside = &self.rest[..end];
        self.rest = &self.rest[end + delimiter.len()..];
        if delimiter.len() == 1 { Some(inside.to_owned()) } else { unindented(inside) }
    }
}

fn unescaped(written: &str) -> Option<String> {
    let (mut text, mut letters) = (String::new(), written.chars());
    while let Some(letter) = letters.next() {
        match if letter == '\\' { letters.next() } else { None } {
            None => text.push(letter),
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some(same @ ('"' | '\\')) => text.push(same),
            Some('\n') => {}
            Some(_) => return None,
        }
    }
    Some(text)
}

/// Blank lines at both ends go, and so does the indentation that all others share.
fn unindented(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_blank = |line: &str| line.trim_matches([' ', '\t', '\r', '\n']).is_empty();
    let indentations = lines
        .iter()
        .filter(|line| !is_blank(line))
        .map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let shared = indentations.min_by_key(|indentation| indentation.len()).unwrap_or_default();

    let kept = lines.iter().enumerate().map(|(index, line)| match is_blank(line) {
        true if index == 0 || index + 1 == lines.len() => Some(""),
        true => Some("\n"),
        false => line.strip_prefix(shared),
    });
    kept.collect()
}
