//! `[[ text =~ pattern ]]`, and the BASH_REMATCH that it sets.

use crate::programs::{Regex, RegexDialect};
use crate::shell::dialect::Difference;
use crate::shell::state::{Opt, Value, Variable};
use crate::shell::{Attempt, Shell};
use crate::syntax::Word;
use crate::value::{Item, Text, Truth};

const REMATCH: &str = "BASH_REMATCH";

impl Shell<'_, '_> {
    pub(super) fn search(&mut self, subject: &Text, pattern: &Word) -> Attempt<Truth> {
        let pattern = self.expand_regex(pattern)?;
        let is_followed =
            !self.may(Difference::OwnRegex) && self.option(Opt::NoCaseMatch) == Truth::No;
        let texts = subject.known().zip(pattern.known()).filter(|_| is_followed);
        let found = texts.and_then(|(subject, pattern)| first_match(subject, pattern));

        let status = found.as_ref().map_or(Truth::Maybe, |items| (!items.is_empty()).into());
        let variable = found.map(|items| Variable::plain(Value::list(items)));
        if variable.is_some() || self.state.variables.visible.contains_key(REMATCH) {
            self.state.variables_mut().put(REMATCH, variable);
        }
        Ok(status)
    }
}

/// The match and its groups, or nothing if there is none. `None` if that is not sure.
fn first_match(subject: &[u8], pattern: &[u8]) -> Option<Vec<Item>> {
    if has_empty_branch(pattern) || has_backslash_in_brackets(pattern) {
        return None;
    }
    let dialect = RegexDialect { extended: true, ..RegexDialect::default() };
    let matches = Regex::new(pattern, dialect)?.matches(subject)?;
    let Some(first) = matches.first() else { return Some(Vec::new()) };

    let ranges = [&first.range].into_iter().chain(&first.groups);
    let mut items: Vec<Item> = ranges.map(|range| Item::sure(&subject[range.clone()])).collect();
    if first.groups.is_empty() && pattern.contains(&b'(') {
        items.push(Item::anything());
    }
    Some(items)
}

/// The BSDs refuse that.
fn has_empty_branch(pattern: &[u8]) -> bool {
    let closed = [b"(", pattern, b")"].concat();
    closed.windows(2).any(|pair| matches!(pair, [b'(' | b'|', b'|' | b')']))
}

/// Versions of bash differ in whether they pass it on.
fn has_backslash_in_brackets(mut pattern: &[u8]) -> bool {
    let mut depth = 0_usize;
    loop {
        pattern = match (depth, pattern) {
            (_, []) => return false,
            (1.., [b'\\', ..]) => return true,
            (0, [b'\\', _, rest @ ..]) => rest,
            (0, [b'[', b']', rest @ ..] | [b'[', b'^', b']', rest @ ..] | [b'[', rest @ ..])
            | (1, [b'[', b':', rest @ ..]) => {
                depth += 1;
                rest
            }
            (_, [byte, rest @ ..]) => {
                depth = depth.saturating_sub(usize::from(*byte == b']'));
                rest
            }
        };
    }
}
