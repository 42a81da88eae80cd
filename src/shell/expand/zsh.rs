//! Words that are valid bash, but mean something else to zsh.

use super::Chunk;
use crate::shell::dialect::Difference;

use crate::shell::Shell;

use crate::syntax::{Operation, Part, Word};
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
        let start = if let Some(Part::Bare(bytes)) = parts.first() { &bytes[..] } else { &[] };
        let differs = bare.any(has_flagged_parameter)
            || names_program(start)
            || start == b"=" && parts.len() > 1
            || parts.iter().any(|part| matches!(part, Part::BashOnly) || part.hides_open_brace())
            || parts.windows(2).any(continues_parameter);
        if differs || may_name_program(start) {
            self.may_err();
        }
        differs && self.takes(Difference::OwnWords)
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

    /// Whether splitting or matching could change the text.
    pub(super) fn may_split(&mut self, text: &Text) -> bool {
        let Some(separators) = self.separators() else { return true };
        text.is_tame()
            && (may_glob(text) || text.outline().iter().any(|it| separators.contains(it)))
    }
}
