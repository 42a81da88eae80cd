//! Words that are valid bash, but mean something else to zsh.

use crate::analysis::Reason;
use crate::shell::Shell;
use crate::syntax::{Part, Word};
use crate::value::Text;

/// The letters of modifiers, as in `$file:h`.
const MODIFIERS: &[u8] = b"aAcefFghlPqQrsStuwWx&";

/// Whether a word with no expansion in it is as plain to zsh.
pub(super) fn is_plain(word: &Word) -> bool {
    word.parts.iter().all(|part| match part {
        Part::Bare(bytes) => !names_program(bytes) && !has_flagged_parameter(bytes),
        Part::DoubleQuoted(inner) => !inner.iter().filter_map(literal).any(has_flagged_parameter),
        _ => true,
    })
}

pub(super) fn may_glob(text: &Text) -> bool {
    text.outline().iter().any(|byte| b"*?[(".contains(byte))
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

/// `$=x`, `$~x`, `$^x` and `$+x`.
fn has_flagged_parameter(bytes: &[u8]) -> bool {
    bytes
        .windows(3)
        .any(|it| it[0] == b'$' && b"=~^+".contains(&it[1]) && !it[2].is_ascii_whitespace())
}

/// `$x[1]`, `$x:h` and `$#x`.
fn continues_parameter(pair: &[Part]) -> bool {
    let [Part::Parameter(parameter), next] = pair else { return false };
    !parameter.braced
        && match literal(next) {
            Some([b'[', ..]) => true,
            Some([b':', letter, ..]) => MODIFIERS.contains(letter),
            Some([first, ..]) if parameter.name == "#" => first.is_ascii_alphabetic(),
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
        let differs = bare.any(has_flagged_parameter)
            || matches!(parts.first(), Some(Part::Bare(bytes)) if names_program(bytes))
            || parts.windows(2).any(continues_parameter);
        differs && self.as_zsh()
    }

    /// Whether splitting or matching could change the text.
    pub(super) fn may_split(&mut self, text: &Text) -> bool {
        let Some(separators) = self.separators() else { return true };
        text.is_tame()
            && (may_glob(text) || text.outline().iter().any(|it| separators.contains(it)))
    }
}
