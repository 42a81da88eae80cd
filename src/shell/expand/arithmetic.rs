//! Arithmetic over the shell's variables.

use std::collections::BTreeSet;

use super::parameter::{Found, first_index};
use crate::analysis::Reason;
use crate::expansion::arithmetic::{self, Failure, Subscript, Variables};
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::state::{Flow, Opt, Value};
use crate::shell::variables::is_name;
use crate::value::{Hole, Text, Truth};

impl Variables for Shell<'_, '_> {
    fn get(&mut self, name: &str, index: Option<&Subscript>) -> Text {
        let found = match index {
            Some(index) => {
                let index = self.as_this_shell_counts(index.clone());
                self.find_element(name, &index)
            }
            None => {
                let value = self.value(name);
                self.element_of(&value, &first_index(&value))
            }
        };
        match found {
            Found::One(text)
                if self.may(Difference::OwnArithmetic)
                    && text.is_number()
                    && differs_in_zsh(text.outline()) =>
            {
                Hole::Digits.into()
            }
            Found::One(text) => text,
            Found::Unset => {
                if self.option(Opt::NoUnset).is_possible() {
                    self.may_leave(Flow::Exit, Truth::No);
                }
                Text::default()
            }
            Found::Unknown | Found::Many { .. } => Text::any(),
        }
    }

    fn set(&mut self, name: &str, index: Option<&Subscript>, value: Text) {
        let is_done = match index {
            Some(index) => {
                let index = self.as_this_shell_counts(index.clone());
                self.set_element(name, &index, value)
            }
            None if self.variable(name).value.is_array() => {
                self.set_first_element(name, value, false)
            }
            None => self.set_value(name, Value::scalar(value)),
        };
        if !is_done {
            self.may_abort();
            self.may_leave(Flow::Next, Truth::No);
        }
    }

    fn is_associative(&mut self, name: &str) -> bool {
        self.value(name).is_keyed()
    }
}

impl Shell<'_, '_> {
    /// The expression's value if that is known, and whether it may be an error instead.
    fn evaluate(&mut self, expression: &Text) -> (Option<i64>, bool) {
        self.spend(expression.len() / 64);
        let is_zshs = self.may(Difference::OwnArithmetic) && differs_in_zsh(expression.outline());
        let may_be_refused = self.may(Difference::LacksArithmeticOperators)
            && tokens(expression.outline())
                .any(|it| matches!(it, [b'+', b'+', ..] | [b'-', b'-', ..] | b"**" | b"," | b"#"));
        let holds = |bytes: &[u8]| expression.outline().iter().any(|byte| bytes.contains(byte));
        let may_be_refused = may_be_refused
            || self.may(Difference::DividesWhereSkipped)
                && holds(b"/%")
                && holds(b"?&|")
                && self.takes(Difference::DividesWhereSkipped);
        let result = arithmetic::evaluate(expression, self);
        if is_zshs || may_be_refused {
            self.doubt_assigned_in(expression.outline());
        }
        match result {
            Ok(number) if is_zshs || may_be_refused => {
                (None, number.may_fail || may_be_refused || self.takes(Difference::OwnArithmetic))
            }
            Ok(number) => (number.value, number.may_fail),
            // A key that came from an expansion may hold a bracket, which bash takes literally.
            Err(Failure::Error) if expression.outline().contains(&b'[') => {
                self.unknown(Reason::Value, "a subscript in this arithmetic is not understood");
                (None, true)
            }
            Err(Failure::Error) => (None, true),
            Err(Failure::Opaque) => {
                let message = "arithmetic on text that is only known at run time may run code";
                let is_known = expression.outline().iter().any(|byte| b"$`".contains(byte));
                self.unknown(if is_known { Reason::Code } else { Reason::Value }, message);
                (None, false)
            }
        }
    }

    /// Lets each variable that an expression may assign be any number, or stay as it is.
    fn doubt_assigned_in(&mut self, expression: &[u8]) {
        let tokens: Vec<&[u8]> = tokens(expression).collect();
        let has_assignment = tokens.iter().any(|token| *token == b"=" || is_step(token));
        for (at, name) in tokens.iter().enumerate().filter(|(_, token)| is_name(token)) {
            let is_stepped = at.checked_sub(1).is_some_and(|before| is_step(tokens[before]));
            let has_subscript = tokens.get(at + 1).is_some_and(|next| *next == b"[");
            if is_stepped || assigns(&tokens[at + 1..]) || has_subscript && has_assignment {
                let name = String::from_utf8_lossy(name);
                let earlier = self.state.variables.clone();
                let is_array = has_subscript || self.variable(&name).value.is_array();
                self.set_value(
                    &name,
                    if is_array { Value::Unknown } else { Value::scalar(Hole::Digits) },
                );
                self.doubt_changes_since(&earlier);
            }
        }
    }

    pub(in crate::shell) fn arithmetic(&mut self, expression: &Text) -> Option<i64> {
        let (value, may_fail) = self.evaluate(expression);
        if may_fail {
            self.may_abort();
        }
        value
    }

    pub(in crate::shell) fn arithmetic_text(&mut self, expression: &Text) -> Text {
        match self.arithmetic(expression) {
            Some(number) => number.to_string().into(),
            None if self.may(Difference::OwnArithmetic) && expression.outline().contains(&b'.') => {
                Text::any()
            }
            None => Hole::Digits.into(),
        }
    }

    /// The status of `(( … ))`, where an error is only a failure.
    pub(in crate::shell) fn arithmetic_status(&mut self, expression: &Text) -> Truth {
        let (value, may_fail) = self.evaluate(expression);
        let status = value.map_or(Truth::Maybe, |value| (value != 0).into());
        if may_fail { status.and(Truth::Maybe) } else { status }
    }
}

/// Names, numbers, and runs of one other byte.
fn tokens(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let runs = bytes.chunk_by(move |a, b| a == b || in_name(a) && in_name(b));
    runs.filter(|run| !run.trim_ascii().is_empty())
}

fn is_step(token: &[u8]) -> bool {
    token.starts_with(b"++") || token.starts_with(b"--")
}

/// Whether these tokens, after a name, assign to it.
fn assigns(after: &[&[u8]]) -> bool {
    match after {
        [b"=", ..] => true,
        [operator, b"=", ..] if !matches!(*operator, b"<" | b">" | b"!") => true,
        [operator, ..] => is_step(operator),
        [] => false,
    }
}

/// Zsh binds some operators otherwise, takes no number for octal, and takes any `--` for one
/// operator. And it reads a variable only when it is used, which may be after an assignment to it.
fn differs_in_zsh(bytes: &[u8]) -> bool {
    let tokens: Vec<&[u8]> = tokens(bytes).collect();
    let is_name_at =
        |at: Option<usize>| at.and_then(|at| tokens.get(at)).is_some_and(|it| is_name(it));
    let mut read = BTreeSet::new();
    tokens.iter().enumerate().any(|(at, &token)| match token {
        b"&" | b"|" | b"^" | b"<<" | b">>" | b"**" | [b'0', b'0'..=b'9', ..] => true,
        // It cuts the least number short.
        b"9223372036854775808" => true,
        _ if is_step(token) => {
            token.len() > 2 || is_name_at(at.checked_sub(1)) == is_name_at(Some(at + 1))
        }
        _ if is_name(token) => {
            let is_assigned = assigns(&tokens[at + 1..]) || at > 0 && is_step(tokens[at - 1]);
            !read.insert(token) && is_assigned
        }
        _ => false,
    })
}
