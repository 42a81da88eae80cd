//! Words that are valid bash, but mean something else to zsh.

use super::Chunk;
use super::fields::may_be_live;
use super::parameter::Found;
use crate::analysis::Reason;
use crate::shell::Shell;
use crate::shell::variables::is_name;
use crate::syntax::{Operation, Parameter, Part, Word};
use crate::value::Text;

/// The letters of modifiers, as in `$file:h`.
const MODIFIERS: &[u8] = b"aAcefFghlPqQrsStuwWx&";

/// Whether a word with no expansion in it is as plain to zsh.
pub(super) fn is_plain(word: &Word) -> bool {
    word.parts.iter().all(|part| match part {
        Part::Bare(bytes) => !may_name_program(bytes) && !has_flagged_parameter(bytes),
        Part::DoubleQuoted(inner) => !inner.iter().filter_map(literal).any(has_flagged_parameter),
        _ => true,
    })
}

pub(in crate::shell) fn may_glob(text: &Text) -> bool {
    text.outline().iter().any(|byte| b"*?[(".contains(byte))
}

/// Whether the text means more than its characters between a pattern's `[` and `]`.
pub(super) fn acts_in_brackets(text: &Text) -> bool {
    text.outline().iter().any(|byte| b"-!^]:".contains(byte))
}

/// `[$range]`, where zsh takes the value for plain characters.
pub(super) fn has_value_in_brackets(chunks: &[Chunk]) -> bool {
    let mut is_open = false;
    chunks.iter().any(|chunk| match chunk {
        Chunk::Bare(text) => {
            is_open |= text.outline().contains(&b'[');
            false
        }
        Chunk::Split { text, .. } => is_open && acts_in_brackets(text),
        Chunk::Items { items, splits } => {
            is_open && *splits && items.iter().any(|item| acts_in_brackets(&item.text))
        }
        Chunk::Quoted(_) => false,
    })
}

fn literal(part: &Part) -> Option<&[u8]> {
    match part {
        Part::Bare(bytes) | Part::Quoted(bytes) => Some(bytes),
        _ => None,
    }
}

/// `=ls` is the path of `ls`.
fn names_program(bytes: &[u8]) -> bool {
    matches!(bytes, [b'=', next, ..] if next.is_ascii_alphanumeric())
}

/// Even `==` is looked up, and not found.
fn may_name_program(bytes: &[u8]) -> bool {
    matches!(bytes, [b'=', _, ..])
}

/// `$=x`, `$~x`, `$^x` and `$+x`.
fn has_flagged_parameter(bytes: &[u8]) -> bool {
    bytes
        .windows(3)
        .any(|it| it[0] == b'$' && b"=~^+".contains(&it[1]) && !it[2].is_ascii_whitespace())
}

/// `$x[1]`, `$x:h`, `$xé` and `$#x`.
fn continues_parameter(pair: &[Part]) -> bool {
    let [Part::Parameter(parameter), next] = pair else { return false };
    !parameter.braced
        && match literal(next) {
            None => parameter.name == "#",
            Some([b'[' | 0x80.., ..]) => true,
            Some([b':', letter, ..]) => MODIFIERS.contains(letter),
            Some([first, ..]) if parameter.name == "#" => {
                first.is_ascii_alphanumeric() || b"_@*?$#-:{".contains(first)
            }
            Some([first, ..]) => first.is_ascii_digit() && parameter.name.parse::<u8>().is_ok(),
            _ => false,
        }
}

impl Shell<'_, '_> {
    /// Whether this run takes a reading of zsh's that is not followed.
    pub(super) fn zsh_reads_otherwise(&mut self, parts: &[Part], quoted: bool) -> bool {
        let bare = parts.iter().filter(|part| quoted || matches!(part, Part::Bare(_)));
        let mut bare = bare.filter_map(literal);
        if !quoted && bare.clone().any(|bytes| bytes.windows(2).any(|pair| pair == b"(e")) {
            self.unknown(Reason::Syntax, "zsh may take this for a glob qualifier that runs code");
        }
        let start = if let Some(Part::Bare(bytes)) = parts.first() { &bytes[..] } else { &[] };
        let differs = bare.any(has_flagged_parameter)
            || names_program(start)
            || start == b"=" && parts.len() > 1
            || parts.iter().any(|part| matches!(part, Part::BashOnly) || part.hides_open_brace())
            || parts.windows(2).any(continues_parameter);
        if differs || may_name_program(start) {
            self.may_err();
        }
        differs && self.as_zsh()
    }

    /// To zsh, a `[` that nothing closes is an error.
    pub(super) fn check_pattern(&mut self, pattern: &Text) {
        if !self.may_be_zsh() {
            return;
        }
        let bytes = pattern.outline();
        let is_open = |at: usize| {
            let first = at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'!' | b'^')));
            let rest = bytes.get(first..).unwrap_or_default();
            !rest.windows(2).any(|it| it[0] != b'\\' && it[1] == b']')
        };
        if memchr::memrchr_iter(b'[', bytes).find(|at| may_be_live(bytes, *at)).is_some_and(is_open)
        {
            self.may_err();
        }
    }

    /// Whether these may give several fields. Zsh expands braces afterwards, in each on its own.
    pub(super) fn may_give_list(&self, parts: &[Part], quoted: bool) -> bool {
        parts.iter().any(|part| match part {
            Part::Command(_) => !quoted,
            Part::DoubleQuoted(inner) => self.may_give_list(inner, true),
            Part::Parameter(it) => {
                matches!(it.name.as_str(), "@" | "*")
                    || self.variable(&it.name).value.is_array()
                    || matches!(&it.operation, Operation::Fallback { word, .. }
                        if self.may_give_list(&word.parts, quoted))
            }
            _ => false,
        })
    }

    /// Whether this run takes a reading of `${…}` in another shell that is not followed.
    pub(super) fn operates_otherwise(
        &mut self,
        parameter: &Parameter,
        found: &Found,
        quoted: bool,
    ) -> bool {
        let operation = &parameter.operation;
        let is_edit = matches!(operation, Operation::Trim { .. } | Operation::Replace { .. });
        let is_bashs = parameter.indirect
            || matches!(
                operation,
                Operation::Case { .. } | Operation::Transform(_) | Operation::Names
            );
        let is_beyond_posix = parameter.subscript.is_some()
            || matches!(operation, Operation::Replace { .. } | Operation::Slice { .. });
        if is_bashs || is_beyond_posix && !self.may_be_zsh() {
            self.may_err();
        }
        // Inside double quotes, zsh leaves other quotes and backslashes in a replacement.
        let keeps_quotes = matches!(operation, Operation::Replace { replacement, .. }
            if quoted && replacement.parts.iter().any(|part| matches!(part, Part::Quoted(_))));
        let differs = match found {
            _ if keeps_quotes => true,
            // `${!#}` is `$!` with nothing trimmed.
            _ if parameter.indirect => !is_name(parameter.name.as_bytes()),
            // They join the items before they edit them.
            Found::Many { items, star } if is_edit && (*star || !self.may_be_zsh()) => {
                !matches!(items.as_slice(), [only] if !only.loose)
            }
            Found::Unset => matches!(operation, Operation::Replace { .. }),
            _ => false,
        };
        differs && (!self.may_be_zsh() || self.as_zsh())
    }

    /// Whether splitting or matching could change the text.
    pub(super) fn may_split(&mut self, text: &Text) -> bool {
        let Some(separators) = self.separators() else { return true };
        text.is_tame()
            && (may_glob(text) || text.outline().iter().any(|it| separators.contains(it)))
    }
}
