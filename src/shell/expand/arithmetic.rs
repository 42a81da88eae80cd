//! Arithmetic over the shell's variables.

use super::parameter::{Found, first_index};
use crate::analysis::Reason;
use crate::expansion::arithmetic::{self, Failure, Subscript, Variables};
use crate::shell::Shell;
use crate::shell::state::{Flow, Opt, Value};
use crate::value::{Hole, Text, Truth};

impl Variables for Shell<'_, '_> {
    fn get(&mut self, name: &str, index: Option<&Subscript>) -> Text {
        let found = match index {
            Some(index) => self.find_element(name, index),
            None => {
                let value = self.value(name);
                self.element_of(&value, &first_index(&value))
            }
        };
        match found {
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
            Some(index) => self.set_element(name, index, value),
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
        let is_zshs = self.may_be_zsh() && differs_in_zsh(expression.outline());
        match arithmetic::evaluate(expression, self) {
            Ok(number) => (number.value.filter(|_| !is_zshs), number.may_fail),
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
            None if self.may_be_zsh() && expression.outline().contains(&b'.') => Text::any(),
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

/// Whether it has an operator that zsh binds otherwise, or a number that it does not take for octal.
fn differs_in_zsh(bytes: &[u8]) -> bool {
    bytes.chunk_by(|a, b| a == b || a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).any(
        |token| {
            matches!(token, b"&" | b"|" | b"^" | b"<<" | b">>" | b"**" | [b'0', b'0'..=b'9', ..])
        },
    )
}
