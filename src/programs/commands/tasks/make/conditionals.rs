//! `ifeq`, `ifdef` and their kin.

use super::lines::{closing_bracket, first_word, from, trim_end, trim_start};
use super::{Make, words};
use crate::programs::Outcome;
use crate::programs::commands::tasks::files::not_followed;
use crate::value::{Text, Truth};

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// A later one may be taken.
    Waiting,
    /// No further one is.
    Over,
}

/// The conditionals that are open at a line, outermost first.
#[derive(Default)]
pub(super) struct Conditionals(Vec<Branch>);

impl Conditionals {
    pub fn skip_lines(&self) -> bool {
        self.0.last().is_some_and(|branch| *branch != Branch::Taken)
    }
}

impl Make<'_, '_, '_> {
    /// False if the line is not part of a conditional.
    pub(super) fn read_conditional(
        &mut self,
        open: &mut Conditionals,
        keyword: &str,
        rest: &Text,
    ) -> Outcome<bool> {
        let branch = match keyword {
            "ifdef" | "ifndef" | "ifeq" | "ifneq" if open.skip_lines() => Branch::Over,
            "ifdef" | "ifndef" | "ifeq" | "ifneq" => self.branch(keyword, rest)?,
            "else" | "endif" => match open.0.pop() {
                None => return Err(not_followed(self.call, format_args!("a stray {keyword}"))),
                Some(_) if keyword == "endif" => return Ok(true),
                Some(Branch::Waiting) if rest.is_empty() => Branch::Taken,
                Some(Branch::Waiting) => {
                    let (keyword, rest) = first_word(rest);
                    self.branch(keyword.as_str().unwrap_or_default(), &rest)?
                }
                Some(_) => Branch::Over,
            },
            _ => return Ok(false),
        };
        open.0.push(branch);
        Ok(true)
    }

    fn branch(&mut self, keyword: &str, rest: &Text) -> Outcome<Branch> {
        let truth = match keyword {
            "ifdef" => self.is_defined(rest)?,
            "ifndef" => !self.is_defined(rest)?,
            "ifeq" => self.compare(rest)?,
            "ifneq" => !self.compare(rest)?,
            _ => return Err(not_followed(self.call, "text after else")),
        };
        Ok(if self.decide(truth)? { Branch::Taken } else { Branch::Waiting })
    }

    fn compare(&mut self, written: &Text) -> Outcome<Truth> {
        let (left, right) = sides(written)
            .ok_or_else(|| not_followed(self.call, format_args!("the condition {written}")))?;
        Ok(words::are_equal(&self.expand(&left)?, &self.expand(&right)?))
    }
}

/// Of `(a,b)` or `"a" 'b'`.
fn sides(written: &Text) -> Option<(Text, Text)> {
    let bytes = written.outline();
    if !bytes.starts_with(b"(") {
        let (left, rest) = quoted_start(written)?;
        return Some((left, quoted_start(&trim_start(&rest))?.0));
    }

    let (end, mut comma) = (closing_bracket(bytes, 0)?, 1);
    while *bytes[..end].get(comma)? != b',' {
        comma = if bytes[comma] == b'(' { closing_bracket(bytes, comma)? } else { comma } + 1;
    }
    Some((trim_end(&written.slice(1..comma)), trim_start(&written.slice(comma + 1..end))))
}

fn quoted_start(text: &Text) -> Option<(Text, Text)> {
    let (quote, rest) = text.outline().split_first().filter(|(quote, _)| b"'\"".contains(quote))?;
    let end = 1 + rest.iter().position(|byte| byte == quote)?;
    Some((text.slice(1..end), from(text, end + 1)))
}
