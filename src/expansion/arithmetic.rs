//! Bash's arithmetic, over numbers that may not be known.

mod operators;
mod tokens;

use operators::Operator;
use tokens::{Reference, Token, Tokens};

use super::Budget;
use crate::limits::MAX_SYNTAX_NESTING;
use crate::value::{Hole, Text, Truth};

pub(crate) trait Variables {
    /// Empty for what is unset.
    fn get(&mut self, name: &str, index: Option<&Subscript>) -> Text;
    fn set(&mut self, name: &str, index: Option<&Subscript>, value: Text);
    fn is_associative(&mut self, name: &str) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Subscript {
    Number(Option<i64>),
    Key(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// Bash reports an error, or may, and runs no code.
    Error,
    /// It could run code or assign anything, or a budget ran out.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub value: Option<i64>,
    /// It may be an error instead, such as a division by zero.
    pub may_fail: bool,
}

/// `None` is a number that is not known.
type Evaluated = Result<Option<i64>, Failure>;

/// What one byte of an expression counts against the budget.
const STEPS_PER_BYTE: usize = 128;

/// Evaluates an expression whose `$` expansions are done. An assignment that may not take place
/// stores what fits both the old value and the new.
pub(crate) fn evaluate(
    expression: &Text,
    variables: &mut dyn Variables,
) -> Result<Number, Failure> {
    let budget = Budget::default();
    let mut machine = Machine { variables, live: Truth::Yes, may_fail: false, depth: 0, budget };
    let value = machine.text(expression)?;
    Ok(Number { value, may_fail: machine.may_fail })
}

/// Evaluates as it parses, as bash does: assignments before an error stay made.
struct Machine<'v> {
    variables: &'v mut dyn Variables,
    /// Whether the part being read is evaluated, or only skipped over.
    live: Truth,
    may_fail: bool,
    depth: usize,
    budget: Budget,
}

fn truth(value: Option<i64>) -> Truth {
    value.map_or(Truth::Maybe, |value| (value != 0).into())
}

impl Machine<'_> {
    fn text(&mut self, text: &Text) -> Evaluated {
        self.budget.spend((text.len() + 1) * STEPS_PER_BYTE).ok_or(Failure::Opaque)?;
        let mut tokens = Tokens::new(text)?;
        if tokens.next == Token::End {
            return Ok(Some(0));
        }
        let value = self.list(&mut tokens)?;
        tokens.expect(&Token::End)?;
        self.may_fail |= tokens.may_fail;
        Ok(value)
    }

    /// A variable's value or a subscript, in which an error counts only if it is evaluated.
    fn inner_text(&mut self, text: &Text) -> Evaluated {
        match self.under(Truth::Yes, |machine| machine.text(text)) {
            Err(Failure::Error) => self.fail(),
            other => other,
        }
    }

    fn fail(&mut self) -> Evaluated {
        self.may_fail |= self.live.is_possible();
        if self.live == Truth::Yes { Err(Failure::Error) } else { Ok(None) }
    }

    /// Reads one level deeper, where evaluation also needs `condition`.
    fn under(&mut self, condition: Truth, read: impl FnOnce(&mut Self) -> Evaluated) -> Evaluated {
        if self.depth >= MAX_SYNTAX_NESTING {
            return Err(Failure::Opaque);
        }
        let outer = (self.live, self.depth);
        (self.live, self.depth) = (self.live.and(condition), self.depth + 1);
        let value = read(self);
        (self.live, self.depth) = outer;
        value
    }

    fn list(&mut self, tokens: &mut Tokens) -> Evaluated {
        let mut value = self.assignment(tokens)?;
        while tokens.eat(b',')? {
            value = self.assignment(tokens)?;
        }
        Ok(value)
    }

    fn assignment(&mut self, tokens: &mut Tokens) -> Evaluated {
        let Some((target, operator)) = tokens.assignment()? else {
            let value = self.conditional(tokens)?;
            return if let Token::Assign(_) = tokens.next {
                Err(Failure::Error)
            } else {
                Ok(value)
            };
        };
        let Some(operator) = operator else {
            let value = self.under(Truth::Yes, |machine| machine.assignment(tokens))?;
            let index = self.subscript(&target)?;
            self.store(&target, index.as_ref(), value);
            return Ok(value);
        };
        let index = self.subscript(&target)?;
        let old = self.load(&target, index.as_ref())?;
        let operand = self.under(Truth::Yes, |machine| machine.assignment(tokens))?;
        let value = self.apply(operator, old, operand)?;
        self.store(&target, index.as_ref(), value);
        Ok(value)
    }

    fn conditional(&mut self, tokens: &mut Tokens) -> Evaluated {
        let condition = self.binary(tokens, 0)?;
        if !tokens.eat(b'?')? {
            return Ok(condition);
        }
        let holds = truth(condition);
        let then = self.under(holds, |machine| machine.list(tokens))?;
        tokens.expect(&Token::Mark(b':'))?;
        let otherwise = self.under(!holds, |machine| machine.conditional(tokens))?;
        Ok(match holds {
            Truth::Yes => then,
            Truth::No => otherwise,
            Truth::Maybe => then.filter(|_| then == otherwise),
        })
    }

    /// Reads operators that bind at least as tightly as `least`.
    fn binary(&mut self, tokens: &mut Tokens, least: u8) -> Evaluated {
        let mut left = self.unary(tokens)?;
        while let Token::Operator(operator) = tokens.next
            && operator.precedence() >= least
        {
            tokens.take()?;
            let needed = match operator {
                Operator::And => truth(left),
                Operator::Or => !truth(left),
                _ => Truth::Yes,
            };
            let tighter = operator.precedence() + u8::from(operator != Operator::Power);
            let right = self.under(needed, |machine| machine.binary(tokens, tighter))?;
            left = self.apply(operator, left, if needed == Truth::No { left } else { right })?;
        }
        Ok(left)
    }

    fn apply(&mut self, operator: Operator, left: Option<i64>, right: Option<i64>) -> Evaluated {
        let divides = matches!(operator, Operator::Divide | Operator::Remainder);
        let raises = operator == Operator::Power;
        // Bash checks an exponent even where it skips, with 0 for each variable.
        self.may_fail |= raises && right.is_none_or(|exponent| exponent < 0);
        self.may_fail |= divides && right.is_none() && self.live.is_possible();
        match right {
            Some(right) if divides && right == 0 || raises && right < 0 => self.fail(),
            _ => Ok(left.zip(right).map(|(left, right)| operator.apply(left, right))),
        }
    }

    fn unary(&mut self, tokens: &mut Tokens) -> Evaluated {
        let change: fn(i64) -> i64 = match tokens.next {
            Token::Operator(Operator::Add) => |value| value,
            Token::Operator(Operator::Subtract) => i64::wrapping_neg,
            Token::Mark(b'!') => |value| (value == 0).into(),
            Token::Mark(b'~') => |value| !value,
            _ => {
                let value = self.operand(tokens)?;
                // Bash evaluates a name as soon as it sees it, even one that is out of place.
                if let Token::Name(stray) = &tokens.next {
                    let index = self.subscript(stray)?;
                    self.load(stray, index.as_ref())?;
                }
                return Ok(value);
            }
        };
        tokens.take()?;
        Ok(self.under(Truth::Yes, |machine| machine.unary(tokens))?.map(change))
    }

    fn operand(&mut self, tokens: &mut Tokens) -> Evaluated {
        match tokens.take()? {
            Token::Number(value) => Ok(value),
            Token::Mark(b'(') => {
                let value = self.under(Truth::Yes, |machine| machine.list(tokens))?;
                tokens.expect(&Token::Mark(b')'))?;
                Ok(value)
            }
            Token::Before(step) => {
                let Token::Name(target) = tokens.take()? else { return Err(Failure::Error) };
                let index = self.subscript(&target)?;
                let new = self.load(&target, index.as_ref())?.map(|old| old.wrapping_add(step));
                self.store(&target, index.as_ref(), new);
                if let Token::After(_) = tokens.next { Err(Failure::Error) } else { Ok(new) }
            }
            Token::Name(target) if tokens.next != Token::Assign(None) => {
                let index = self.subscript(&target)?;
                let old = self.load(&target, index.as_ref())?;
                if let Token::After(step) = tokens.next {
                    self.store(&target, index.as_ref(), old.map(|old| old.wrapping_add(step)));
                    tokens.take()?;
                }
                Ok(old)
            }
            _ => Err(Failure::Error),
        }
    }

    fn subscript(&mut self, target: &Reference) -> Result<Option<Subscript>, Failure> {
        let Some(text) = target.subscript.as_ref().filter(|_| self.live.is_possible()) else {
            return Ok(None);
        };
        Ok(Some(match self.variables.is_associative(&target.name) {
            true if text.starts_with("~") => Subscript::Key(Text::any()),
            true => Subscript::Key(text.clone()),
            false => Subscript::Number(self.inner_text(text)?),
        }))
    }

    fn load(&mut self, target: &Reference, index: Option<&Subscript>) -> Evaluated {
        if self.live == Truth::No {
            return Ok(None);
        }
        let text = self.variables.get(&target.name, index);
        self.inner_text(&text)
    }

    fn store(&mut self, target: &Reference, index: Option<&Subscript>, value: Option<i64>) {
        if self.live == Truth::No {
            return;
        }
        let mut text = value.map_or(Hole::Digits.into(), |value| Text::from(value.to_string()));
        if self.live == Truth::Maybe || self.may_fail {
            text = text.widen(&self.variables.get(&target.name, index));
        }
        self.variables.set(&target.name, index, text);
    }
}
