//! Shell patterns, matched as bash does: POSIX classes, extended globs and names in any encoding.

mod matcher;

use super::{Text, Truth};
use crate::limits::{MAX_PATTERN_STEPS, MAX_SYNTAX_NESTING};
use crate::work;
use matcher::Matcher;

/// Which extras a pattern has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Syntax {
    /// `@(a|b)` and the like.
    pub extended: bool,
    pub ignore_case: bool,
}

/// A compiled pattern. Slashes and leading dots are ordinary characters to it.
#[derive(Debug)]
pub(crate) struct Pattern {
    tokens: Vec<Token>,
    ignore_case: bool,
    /// It uses something whose meaning depends on the locale, such as `[[=a=]]`.
    unsure: bool,
}

#[derive(Debug, PartialEq)]
enum Token {
    Char(u32),
    One,
    Star,
    Set { negated: bool, members: Vec<Member> },
    Group { kind: u8, options: Vec<Vec<Token>> },
}

#[derive(Debug, PartialEq)]
enum Member {
    Range(u32, u32),
    Class(String),
}

/// Stands for a byte that is not part of a UTF-8 character.
const RAW: u32 = 0x11_0000;

fn decode(bytes: &[u8]) -> Vec<u32> {
    work::charge(work::TEXT + work::SCANNED_BYTE * bytes.len());
    let mut chars = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        chars.extend(chunk.valid().chars().map(u32::from));
        chars.extend(chunk.invalid().iter().map(|&byte| RAW + u32::from(byte)));
    }
    chars
}

fn ascii(code: u32) -> Option<u8> {
    u8::try_from(code).ok().filter(u8::is_ascii)
}

impl Pattern {
    /// Compiles a pattern in which a backslash makes the next character literal.
    pub fn new(source: &[u8], syntax: Syntax) -> Self {
        let source = decode(source);
        let mut parser = Parser { source: &source, at: 0, syntax, unsure: false, steps: 0 };
        let tokens = parser.sequence(0);
        work::charge(work::TEXT * parser.steps);
        Self { tokens, ignore_case: syntax.ignore_case, unsure: parser.unsure }
    }

    /// The one text that it matches, if it has no wildcard.
    pub fn literal(&self) -> Option<Vec<u8>> {
        let literal = !self.unsure && self.tokens.iter().all(|it| matches!(it, Token::Char(_)));
        literal.then(|| leading_literal(self.tokens.iter(), false))
    }

    /// Whether it spells out a leading dot, which globs need to match a hidden name.
    pub fn names_leading_dot(&self) -> Truth {
        match self.tokens.first() {
            Some(Token::Char(first)) => (*first == u32::from(b'.')).into(),
            Some(Token::Group { .. }) => Truth::Maybe,
            _ => Truth::No,
        }
    }

    pub fn matches(&self, text: &Text) -> Truth {
        if self.tokens == [Token::Star] {
            return Truth::Yes;
        }
        if let Some(bytes) = text.known() {
            return self.matches_bytes(bytes);
        }
        let start = leading_literal(self.tokens.iter(), false);
        let end = leading_literal(self.tokens.iter().rev(), true);
        let outline = Text::from(start).plus(Text::any()).plus(end);
        let is_literal = self.literal().is_some();
        if self.ignore_case || is_literal || outline.equals(text).is_possible() {
            Truth::Maybe
        } else {
            Truth::No
        }
    }

    pub fn matches_bytes(&self, subject: &[u8]) -> Truth {
        let whole = |chars: &[u32]| match self.ends(chars) {
            Some(ends) => ends[chars.len()].into(),
            None => Truth::Maybe,
        };
        let as_text = whole(&decode(subject));
        if subject.is_ascii() {
            return as_text;
        }
        // Outside ASCII, the locale decides what one character is and which class it is in.
        let is_plain = |token: &Token| matches!(token, Token::Char(_) | Token::Star);
        // Only these four letters have another case within ASCII.
        let folds = |it: &u32| [0x130, 0x131, 0x17F, 0x212A].contains(it);
        let is_wide = |token: &Token| matches!(token, Token::Char(0x80..));
        let case_matters = self.ignore_case
            && (self.tokens.iter().any(is_wide) || decode(subject).iter().any(folds));
        if self.tokens.iter().all(is_plain) && !case_matters { as_text } else { Truth::Maybe }
    }

    /// The lengths of all the prefixes of `subject` that match, shortest first, if that is sure.
    pub fn prefix_lengths(&self, subject: &[u8]) -> Option<Vec<usize>> {
        let is_plain = |token: &Token| matches!(token, Token::Char(_) | Token::Star);
        if !subject.is_ascii() && (self.ignore_case || !self.tokens.iter().all(is_plain)) {
            return None;
        }
        let chars = decode(subject);
        let ends = self.ends(&chars)?;
        let width = |code: &u32| char::from_u32(*code).map_or(1, char::len_utf8);
        let offsets = chars.iter().scan(0, |offset, code| {
            *offset += width(code);
            Some(*offset)
        });
        let offsets = std::iter::once(0).chain(offsets);
        Some(offsets.zip(ends).filter_map(|(offset, hit)| hit.then_some(offset)).collect())
    }

    /// For each position, whether the pattern can match from the start up to there.
    fn ends(&self, subject: &[u32]) -> Option<Vec<bool>> {
        let mut starts = vec![false; subject.len() + 1];
        starts[0] = true;
        let mut matcher = Matcher::new(subject, self.ignore_case);
        matcher.advance(&self.tokens, starts).filter(|_| !self.unsure)
    }
}

fn leading_literal<'a>(tokens: impl Iterator<Item = &'a Token>, reversed: bool) -> Vec<u8> {
    let code = |token: &Token| if let Token::Char(code) = token { Some(*code) } else { None };
    let mut codes: Vec<u32> = tokens.map_while(code).collect();
    if reversed {
        codes.reverse();
    }
    let mut bytes = Vec::with_capacity(codes.len());
    for code in codes {
        match char::from_u32(code) {
            Some(char) => bytes.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes()),
            None => bytes.push((code - RAW) as u8),
        }
    }
    bytes
}

struct Parser<'a> {
    source: &'a [u32],
    at: usize,
    syntax: Syntax,
    unsure: bool,
    steps: usize,
}

impl Parser<'_> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.source.get(self.at + ahead).copied().and_then(ascii)
    }

    /// The next character, which a backslash may protect.
    fn literal(&mut self) -> Option<u32> {
        self.steps += 1;
        if self.steps > MAX_PATTERN_STEPS {
            self.unsure = true;
            self.at = self.source.len();
        }
        if self.peek(0) == Some(b'\\') && self.at + 1 < self.source.len() {
            self.at += 1;
        }
        self.at += 1;
        self.source.get(self.at - 1).copied()
    }

    fn sequence(&mut self, depth: usize) -> Vec<Token> {
        let mut tokens = Vec::new();
        while self.at < self.source.len() {
            let start = self.at;
            let token = match (self.peek(0), self.peek(1)) {
                (Some(b'|' | b')'), _) if depth > 0 => break,
                (Some(kind @ (b'?' | b'*' | b'+' | b'@' | b'!')), Some(b'('))
                    if self.syntax.extended =>
                {
                    let group = self.group(kind, depth);
                    // After a star, bash mishandles a group that matches nothing.
                    let before = tokens.iter().rfind(|token| **token != Token::One);
                    self.unsure |= before == Some(&Token::Star) && may_be_empty(&group);
                    Some(group)
                }
                (Some(wildcard @ (b'*' | b'?')), _) => {
                    self.at += 1;
                    Some(if wildcard == b'*' { Token::Star } else { Token::One })
                }
                (Some(b'['), _) => self.set().or_else(|| {
                    self.at = start;
                    self.literal().map(Token::Char)
                }),
                (first, _) => {
                    self.unsure |= depth > 0 && first == Some(b'(');
                    self.literal().map(Token::Char)
                }
            };
            if token != Some(Token::Star) || tokens.last() != Some(&Token::Star) {
                tokens.extend(token);
            }
        }
        tokens
    }

    fn group(&mut self, kind: u8, depth: usize) -> Token {
        let mut options = Vec::new();
        self.at += 1;
        while matches!(self.peek(0), Some(b'(' | b'|')) && depth < MAX_SYNTAX_NESTING {
            self.at += 1;
            options.push(self.sequence(depth + 1));
        }
        self.unsure |= self.peek(0) != Some(b')');
        self.at += 1;
        Token::Group { kind, options }
    }

    /// `None` if the bracket is never closed, and so is literal.
    fn set(&mut self) -> Option<Token> {
        let negated = matches!(self.peek(1), Some(b'!' | b'^'));
        self.at += 1 + usize::from(negated);
        let mut members = Vec::new();
        while self.peek(0) != Some(b']') || members.is_empty() {
            if let Some(class) = self.class() {
                members.push(class);
                continue;
            }
            let low = self.literal()?;
            let is_range = self.peek(0) == Some(b'-') && self.peek(1) != Some(b']');
            self.at += usize::from(is_range);
            members.push(Member::Range(low, if is_range { self.literal()? } else { low }));
        }
        self.at += 1;
        Some(Token::Set { negated, members })
    }

    fn class(&mut self) -> Option<Member> {
        let mark = self.peek(1).filter(|mark| b":=.".contains(mark))?;
        self.peek(0).filter(|&first| first == b'[')?;
        let closes = |&at: &usize| self.peek(at) == Some(mark) && self.peek(at + 1) == Some(b']');
        let end = (2..24).find(closes)?;
        let name: String = (2..end).filter_map(|at| self.peek(at)).map(char::from).collect();
        self.unsure |= mark != b':' || in_class(&name, b'a').is_none();
        self.at += end + 2;
        Some(Member::Class(name))
    }
}

fn may_be_empty(token: &Token) -> bool {
    match token {
        Token::Group { kind: b'@' | b'+', options } => {
            options.iter().any(|option| option.iter().all(may_be_empty))
        }
        other => matches!(other, Token::Star | Token::Group { .. }),
    }
}

fn in_class(name: &str, byte: u8) -> Option<bool> {
    Some(match name {
        "alnum" => byte.is_ascii_alphanumeric(),
        "alpha" => byte.is_ascii_alphabetic(),
        "ascii" => true,
        "blank" => matches!(byte, b' ' | b'\t'),
        "cntrl" => byte.is_ascii_control(),
        "digit" => byte.is_ascii_digit(),
        "graph" => byte.is_ascii_graphic(),
        "lower" => byte.is_ascii_lowercase(),
        "print" => byte.is_ascii_graphic() || byte == b' ',
        "punct" => byte.is_ascii_punctuation(),
        "space" => byte.is_ascii_whitespace() || byte == 0x0B,
        "upper" => byte.is_ascii_uppercase(),
        "word" => byte.is_ascii_alphanumeric() || byte == b'_',
        "xdigit" => byte.is_ascii_hexdigit(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn matches_as_bash_does() {
        let patterns = [
            "*",
            "a*",
            "*.txt",
            "?",
            "a?c",
            "[ab]*",
            "[!a]*",
            "[^a]*",
            "[]a]",
            "[a-]",
            "[a-c]bc",
            "x[*",
            "[[:digit:]]*",
            "[![:alpha:]]",
            "\\*",
            "a**c",
            "@(a|abc)",
            "!(a)",
            "!(*.txt)",
            "+(a|b)c",
            "*(a)",
            "?(a)bc",
            "a!(b)c",
            "@(+(a)|1*)",
            "",
        ];
        let subjects = ["", "a", "abc", "ac", "aac", "bc", "a.txt", "1x", "*", "]", "-", "x[y"];
        let script = r#"shopt -s extglob; n=$1; shift
            for p in "${@:1:n}"; do for s in "${@:n+1}"; do
                case $s in $p) printf y;; *) printf n;; esac
            done; done"#;
        let mut bash = Command::new("bash");
        bash.args(["-c", script, "_", &patterns.len().to_string()]).args(patterns).args(subjects);
        let mut truth = bash.output().unwrap().stdout.into_iter();
        for pattern in patterns {
            let syntax = Syntax { extended: true, ignore_case: false };
            for subject in subjects {
                let ours = Pattern::new(pattern.as_bytes(), syntax).matches(&subject.into());
                assert_eq!(ours, (truth.next().unwrap() == b'y').into(), "{pattern} on {subject}");
            }
        }
    }

    #[test]
    fn what_depends_on_the_locale_is_a_maybe() {
        let matches = |pattern: &str, subject: &[u8]| {
            Pattern::new(pattern.as_bytes(), Syntax::default()).matches_bytes(subject)
        };
        assert_eq!(matches("?", "é".as_bytes()), Truth::Maybe);
        assert_eq!(matches("[[=e=]]", b"x"), Truth::Maybe);
        assert_eq!(matches("*.tmp", b"bad\xff.tmp"), Truth::Yes);
    }
}
