//! Patterns and `${…}` that another shell refuses, or expands to something else.

use super::Chunk;
use super::fields::may_be_live;
use super::parameter::Found;
use crate::analysis::Reason;
use crate::expansion::arithmetic::Subscript;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::variables::is_name;
use crate::syntax::{Operation, Parameter, Part, Word};
use crate::value::{Item, Text};

impl Shell<'_, '_> {
    pub(super) fn check_pattern(&mut self, pattern: &Text) {
        let bytes = pattern.outline();
        let brackets = || memchr::memrchr_iter(b'[', bytes).filter(|at| may_be_live(bytes, *at));
        if brackets().any(|at| bytes.get(at + 1) == Some(&b'^')) {
            self.give_up_on(Difference::CaretIsPlain, Reason::Syntax);
        }

        let is_open = |at: usize| {
            let first = at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'!' | b'^')));
            let rest = bytes.get(first..).unwrap_or_default();
            !rest.windows(2).any(|pair| pair[0] != b'\\' && pair[1] == b']')
        };
        if self.may(Difference::OwnPatterns) && brackets().next().is_some_and(is_open) {
            self.may_err();
        }
    }

    /// Whether this run takes a reading of `${…}` that is not followed.
    pub(super) fn operates_otherwise(
        &mut self,
        parameter: &Parameter,
        found: &Found,
        quoted: bool,
    ) -> bool {
        if self.may_refuse(parameter) {
            self.may_err();
        }

        let operation = &parameter.operation;
        if let Operation::Replace { replacement, .. } = operation {
            let has_quotes = |part: &Part| matches!(part, Part::Quoted(_));
            let is_old_only = |part: &Part| matches!(part, Part::DoubleQuoted(_));
            let differs = replacement.parts.iter().any(has_quotes)
                || self.may(Difference::KeepsMoreInReplacement)
                    && (replacement.parts.iter().any(is_old_only)
                        || replacement.bare_start().starts_with(b"~"));
            if quoted && differs && self.takes(Difference::KeepsQuotesInReplacement)
                || matches!(found, Found::Unset) && self.takes(Difference::OwnEdits)
            {
                return true;
            }
        }

        let changes_case = matches!(operation, Operation::Case { .. } | Operation::Transform(_));
        if changes_case
            && parameter.subscript.is_some()
            && self.takes(Difference::IgnoresCaseOperators)
        {
            return true;
        }

        // To zsh, `${!#}` is `$!` with nothing trimmed.
        if parameter.indirect && !is_name(parameter.name.as_bytes()) {
            return self.takes(Difference::LacksIndirection);
        }

        let Found::Many { items, star } = found else { return false };
        let is_edit = matches!(operation, Operation::Trim { .. } | Operation::Replace { .. });
        let is_single = matches!(items.as_slice(), [only] if !only.loose);
        if is_edit
            && !is_single
            && (self.takes(Difference::EditsJoinedItems)
                || *star && self.takes(Difference::OwnEdits))
        {
            return true;
        }

        let is_changed = is_edit || matches!(operation, Operation::Slice { .. });
        let may_be_emptied = quoted && *star && matches!(operation, Operation::Replace { .. });
        is_changed
            && self.may(Difference::GarblesEditedItems)
            && (may_be_emptied
                || items.iter().any(|item| item.text.is_empty())
                || !is_single && self.separators().is_none_or(|all| !all.starts_with(b" ")))
            && self.takes(Difference::GarblesEditedItems)
    }

    /// Whether this run takes a replacement in a here-document as if it stood in double quotes.
    pub(super) fn keeps_quotes_in_document(&mut self, body: &Word) -> bool {
        let is_quoted = |part: &Part| matches!(part, Part::Quoted(_) | Part::DoubleQuoted(_));
        let has_quotes = |part: &Part| {
            matches!(part, Part::Parameter(parameter)
                if matches!(&parameter.operation, Operation::Replace { replacement, .. }
                    if replacement.parts.iter().any(is_quoted)))
        };
        self.may(Difference::KeepsQuotesInReplacement)
            && body.parts.iter().any(has_quotes)
            && self.takes(Difference::KeepsQuotesInReplacement)
    }

    /// Whether this run makes other fields of the word than those that are followed.
    pub(super) fn joins_fields(&mut self, chunks: &[Chunk]) -> bool {
        let is_empty = |chunk: &Chunk| matches!(chunk, Chunk::Quoted(text) if text.is_empty());
        let may_part = |chunk: &Chunk| matches!(chunk, Chunk::Split { .. } | Chunk::Items { .. });
        self.may(Difference::EmptyQuotesJoin)
            && chunks.iter().any(is_empty)
            && chunks.iter().any(may_part)
            && self.takes(Difference::EmptyQuotesJoin)
    }

    /// Whether this run splits the items of an unquoted `$@` before it joins them.
    pub(super) fn splits_anyway(&mut self, items: &[Item]) -> bool {
        self.may(Difference::SplitsJoinedItems)
            && items.iter().any(|item| item.text.is_empty() || self.may_split(&item.text))
            && self.takes(Difference::SplitsJoinedItems)
    }

    fn may_refuse(&self, parameter: &Parameter) -> bool {
        let difference = match parameter.operation {
            Operation::Case { .. } | Operation::Transform(_) => Difference::LacksCaseOperators,
            Operation::Names => Difference::LacksIndirection,
            _ if parameter.indirect => Difference::LacksIndirection,
            Operation::Replace { .. } | Operation::Slice { .. } => Difference::LacksArrays,
            _ if parameter.subscript.is_some() => Difference::LacksArrays,
            _ => return false,
        };
        self.may(difference)
    }

    /// Where no index counts from the end, a negative one is out of every array's range.
    pub(super) fn as_this_shell_counts(&mut self, index: Subscript) -> Subscript {
        let is_negative = matches!(index, Subscript::Number(Some(..0)));
        if is_negative && self.takes(Difference::LacksNegativeIndex) {
            self.may_err();
            return Subscript::Number(Some(i64::MIN));
        }
        index
    }
}
