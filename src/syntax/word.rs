//! Questions about a word that need no expansion.

use super::{Command, CommandKind, Fallback, Operation, Part, Subscript, Word};
use crate::bytes::{ByteSet, Bytes, byte_set};

impl Word {
    /// The word, if it is all unquoted text.
    pub fn as_bare(&self) -> Option<&[u8]> {
        (self.parts.len() == 1).then(|| self.bare_start()).filter(|bytes| !bytes.is_empty())
    }

    /// The unquoted text that it starts with.
    pub fn bare_start(&self) -> &[u8] {
        if let Some(Part::Bare(bytes)) = self.parts.first() { bytes } else { &[] }
    }

    /// Its text, if that is one piece in which nothing expands. Most words are like that.
    pub fn as_inert(&self) -> Option<&Bytes> {
        match self.parts.as_slice() {
            [Part::Bare(bytes)] if !may_expand(bytes) => Some(bytes),
            [Part::Quoted(bytes)] => Some(bytes),
            [Part::DoubleQuoted(inner)] => match inner.as_slice() {
                [Part::Quoted(bytes)] => Some(bytes),
                _ => None,
            },
            _ => None,
        }
    }

    /// The one field that it makes, if nothing in it expands once braces have.
    pub fn as_plain(&self) -> Option<Bytes> {
        let mut text = Bytes::default();
        (!self.parts.is_empty() && push_plain(&self.parts, &mut text)).then_some(text)
    }

    pub fn is_blank(&self) -> bool {
        let mut text = Bytes::default();
        push_plain(&self.parts, &mut text) && text.trim_ascii().is_empty()
    }

    /// Whether it starts as `name=`, `name+=` or `name[…]=` does.
    pub fn is_assignment(&self) -> bool {
        let start = self.bare_start();
        let name = start.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
        let closes = |part: &Part| matches!(part, Part::Bare(it) if it.windows(2).any(|it| it == b"]=" || it == b"]+"));
        name > 0
            && !start[0].is_ascii_digit()
            && match &start[name..] {
                [b'=', ..] | [b'+', b'=', ..] => true,
                [b'[', ..] => self.parts.iter().any(closes),
                _ => false,
            }
    }

    /// Whether expanding it may change a variable.
    pub fn may_assign(&self) -> bool {
        fn assigns(part: &Part) -> bool {
            match part {
                Part::DoubleQuoted(parts) => parts.iter().any(assigns),
                Part::Parameter(parameter) => {
                    let operation = &parameter.operation;
                    parameter.indirect
                        || matches!(parameter.subscript, Some(Subscript::Index(_)))
                        || matches!(
                            operation,
                            Operation::Slice { .. }
                                | Operation::Fallback { kind: Fallback::Assign, .. }
                        )
                        || operation.words().any(Word::may_assign)
                }
                part => matches!(part, Part::Arithmetic(_)),
            }
        }
        self.parts.iter().any(assigns)
    }

    /// Whether it has a command or process substitution of its own.
    pub fn has_substitution(&self) -> bool {
        fn runs(part: &Part) -> bool {
            match part {
                Part::DoubleQuoted(parts) => parts.iter().any(runs),
                part => matches!(part, Part::Command(_) | Part::Process { .. }),
            }
        }
        self.parts.iter().any(runs)
    }
}

impl Command {
    /// The first word of a simple command, if that is all unquoted text.
    pub fn name(&self) -> Option<&[u8]> {
        let CommandKind::Simple { words, .. } = &self.kind else { return None };
        words.first()?.as_bare()
    }
}

impl Operation {
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        let words = match self {
            Self::Fallback { word, .. }
            | Self::Trim { pattern: word, .. }
            | Self::Case { pattern: word, .. } => [Some(word), None],
            Self::Replace { pattern, replacement, .. } => [Some(pattern), Some(replacement)],
            Self::Slice { offset, length } => [Some(offset), length.as_ref()],
            Self::None | Self::Length | Self::Transform(_) | Self::Names => [None, None],
        };
        words.into_iter().flatten()
    }
}

fn may_match(bare: &[u8]) -> bool {
    bare.iter().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b'(' | b'~'))
}

fn may_expand(bare: &[u8]) -> bool {
    static LIVE: ByteSet = byte_set(b"*?[(~{");
    bare.iter().any(|&byte| LIVE[usize::from(byte)])
}

impl Part {
    /// Whether it is a `${…}` with a `{` inside. Bash's parser ends that at the next `}`, while its
    /// brace expansion and zsh count the braces.
    pub fn hides_open_brace(&self) -> bool {
        let opens = |word: &Word| {
            word.parts.iter().any(|part| match part {
                Self::Bare(bytes) | Self::Quoted(bytes) => bytes.contains(&b'{'),
                part => part.hides_open_brace(),
            })
        };
        let Self::Parameter(parameter) = self else { return false };
        match &parameter.operation {
            Operation::Fallback { word, .. }
            | Operation::Trim { pattern: word, .. }
            | Operation::Case { pattern: word, .. } => opens(word),
            Operation::Replace { pattern, replacement, .. } => opens(pattern) || opens(replacement),
            _ => false,
        }
    }
}

fn push_plain(parts: &[Part], text: &mut Bytes) -> bool {
    parts.iter().all(|part| match part {
        Part::Bare(bytes) if **bytes != *b"[" && may_match(bytes) => false,
        Part::Bare(bytes) if **bytes == *b"[" && parts.len() > 1 => false,
        Part::Bare(bytes) | Part::Quoted(bytes) => {
            text.extend_from_slice(bytes);
            true
        }
        Part::DoubleQuoted(inner) => push_plain(inner, text),
        _ => false,
    })
}
