//! Reserved words, and other words that count only when they are whole and unquoted.

use super::{Lexer, is_metacharacter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    /// Starts a compound command.
    Opener(Opener),
    /// Ends a list inside a compound command.
    Closer(&'static str),
    Not,
    Time,
    Function,
    Coproc,
    /// `in` and `]]`, which are reserved but start nothing.
    Misplaced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opener {
    Parenthesis,
    Brace,
    If,
    While,
    Until,
    For,
    Select,
    Case,
    Test,
}

/// The length of `function`.
const LONGEST: usize = 8;

impl Keyword {
    fn spelled(text: &[u8]) -> Option<Keyword> {
        Some(match text {
            b"{" => Self::Opener(Opener::Brace),
            b"if" => Self::Opener(Opener::If),
            b"while" => Self::Opener(Opener::While),
            b"until" => Self::Opener(Opener::Until),
            b"for" => Self::Opener(Opener::For),
            b"select" => Self::Opener(Opener::Select),
            b"case" => Self::Opener(Opener::Case),
            b"[[" => Self::Opener(Opener::Test),
            b"}" => Self::Closer("}"),
            b"then" => Self::Closer("then"),
            b"elif" => Self::Closer("elif"),
            b"else" => Self::Closer("else"),
            b"fi" => Self::Closer("fi"),
            b"do" => Self::Closer("do"),
            b"done" => Self::Closer("done"),
            b"esac" => Self::Closer("esac"),
            b"!" => Self::Not,
            b"time" => Self::Time,
            b"function" => Self::Function,
            b"coproc" => Self::Coproc,
            b"in" | b"]]" => Self::Misplaced,
            _ => return None,
        })
    }
}

impl Lexer<'_> {
    /// What the next token is in command position, if it is reserved, and where it ends.
    pub(super) fn peek_keyword(&mut self) -> Option<(Keyword, usize)> {
        if self.skip_blanks() == Some(b'(') {
            return Some((Keyword::Opener(Opener::Parenthesis), self.position + 1));
        }
        let mut buffer = [0; LONGEST];
        let (text, end) = self.peek_short_word(&mut buffer)?;
        Some((Keyword::spelled(text)?, end))
    }

    /// Consumes the next word if it is exactly `word`.
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.skip_blanks();
        match self.peek_short_word(&mut [0; LONGEST]) {
            Some((text, end)) if text == word.as_bytes() => {
                self.position = end;
                true
            }
            _ => false,
        }
    }

    /// The raw text up to the next metacharacter if it fits the buffer, and where it ends.
    fn peek_short_word<'b>(&self, buffer: &'b mut [u8; LONGEST]) -> Option<(&'b [u8], usize)> {
        let (mut length, mut end) = (0, self.position);
        loop {
            let next = self.past_continuations(end);
            match self.text.get(next) {
                Some(&byte) if !is_metacharacter(byte) => *buffer.get_mut(length)? = byte,
                _ if self.is_process_substitution(next) => return None,
                _ => return Some((&buffer[..length], end)),
            }
            (length, end) = (length + 1, next + 1);
        }
    }
}
