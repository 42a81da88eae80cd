//! Reads bytes by bash's rules.
//!
//! Where a word ends, and whether it is reserved, depends on what is open around it. The lexer has
//! to track that, so it is also what rejects invalid text: the grammar only sees sound skeletons,
//! and its slow error recovery never runs.

mod ansi_c;
mod compound;
mod conditional;
mod excerpt;
mod here_document;
mod keyword;
mod list;
mod parameter;
mod redirect;
mod simple;
mod substitution;
mod word;

use std::cell::{Cell, RefCell};

use super::{Note, Parsed, Part, Script, Span, Spelling, SyntaxError, invalid};
use crate::limits::{MAX_LEXER_STEPS, MAX_SYNTAX_NESTING, REREAD_BYTES_PER_STEP};
use excerpt::Origin;
use list::ListState;
use word::Context;

pub(super) fn script(text: &[u8]) -> Script {
    Lexer::new(text, &Spent::default()).script()
}

/// The tokens of a valid text.
#[cfg(test)]
pub(super) fn tokens(text: &[u8]) -> Option<Vec<super::token::Token>> {
    let spent = Spent::default();
    let mut lexer = Lexer::new(text, &spent);
    lexer.read_list().ok().map(|()| lexer.list.tokens)
}

pub(super) fn expansions(text: &[u8]) -> Parsed<Vec<Part>> {
    Lexer::new(text, &Spent::default()).parts(Context::Expansions)
}

/// The budgets used and the notes made so far, by the lexers of the whole text and of its excerpts together.
#[derive(Default)]
struct Spent {
    steps: Cell<usize>,
    tokens: Cell<usize>,
    notes: RefCell<Vec<Note>>,
}

struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
    /// Where `text` comes from, if it is an excerpt.
    origin: Option<&'a Origin<'a>>,
    spent: &'a Spent,
    depth: usize,
    /// The innermost command list.
    list: ListState,
}

/// Whether the byte ends an unquoted word.
const fn is_metacharacter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

fn is_name_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')
}

/// The text as a variable's name, if it is one.
fn as_name(text: &[u8]) -> Option<&str> {
    let valid = is_name_start(*text.first()?) && text.iter().all(|&byte| is_name_byte(byte));
    str::from_utf8(text).ok().filter(|_| valid)
}

impl<'a> Lexer<'a> {
    fn new(text: &'a [u8], spent: &'a Spent) -> Self {
        Lexer { text, position: 0, origin: None, spent, depth: 0, list: ListState::default() }
    }

    /// The first position from `position` on that is not in a line continuation.
    fn past_continuations(&self, mut position: usize) -> usize {
        let text = self.text;
        while position + 1 < text.len() && text[position] == b'\\' && text[position + 1] == b'\n' {
            position += 2;
        }
        position
    }

    /// The next byte. Line continuations before it are consumed.
    fn peek(&mut self) -> Option<u8> {
        self.position = self.past_continuations(self.position);
        self.text.get(self.position).copied()
    }

    /// The byte after the one that `peek` has just returned.
    fn peek_second(&self) -> Option<u8> {
        self.text.get(self.past_continuations(self.position + 1)).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn eat_pair(&mut self, first: u8, second: u8) -> bool {
        self.peek() == Some(first)
            && self.peek_second() == Some(second)
            && self.eat(first)
            && self.eat(second)
    }

    /// Consumes ASCII bytes for as long as they are `wanted`.
    fn take_while(&mut self, wanted: fn(u8) -> bool) -> String {
        let mut taken = String::new();
        while self.peek().is_some_and(wanted) {
            let (text, start) = (self.text, self.position);
            while self.position < text.len() && wanted(text[self.position]) {
                self.position += 1;
            }
            taken.push_str(str::from_utf8(&text[start..self.position]).unwrap_or_default());
        }
        taken
    }

    /// Skips blanks and a comment, and returns the byte after them.
    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            let text = self.text;
            while self.position < text.len() && matches!(text[self.position], b' ' | b'\t') {
                self.position += 1;
            }
            match self.peek() {
                Some(b' ' | b'\t') => {}
                Some(b'#') => self.position = self.find(b'\n').unwrap_or(text.len()),
                next => return next,
            }
        }
    }

    /// Skips blanks, comments and newlines, and returns the byte after them.
    fn skip_lines(&mut self) -> Parsed<Option<u8>> {
        loop {
            match self.skip_blanks() {
                Some(b'\n') => self.newline()?,
                next => return Ok(next),
            }
        }
    }

    /// Where `byte` next occurs, whatever quotes it.
    fn find(&self, byte: u8) -> Option<usize> {
        memchr::memchr(byte, &self.text[self.position..]).map(|index| self.position + index)
    }

    /// From `start` to here, in the original text.
    fn span_from(&self, start: usize) -> Span {
        let span = Span { start, end: self.position };
        self.origin.map_or(span, |origin| origin.locate(span))
    }

    /// Notes the spelling of the text from `start` to here.
    fn note(&self, spelling: Spelling, start: usize) {
        let is_inner = self.list.in_substitution || self.origin.is_some();
        let note = Note { spelling, span: self.span_from(start), is_inner };
        self.spent.notes.borrow_mut().push(note);
    }

    /// Consumes a `!` that negates.
    fn eat_negation(&mut self) -> bool {
        let is_there = self.eat_word("!");
        if is_there && self.peek() == Some(b'(') {
            self.note(Spelling::NegatedGroup, self.position - 1);
        }
        is_there
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Box<SyntaxError> {
        invalid(message, self.span_from(start))
    }

    fn invalid_part(&self, start: usize, message: &str) -> Part {
        Part::Invalid(*self.error(start, message))
    }

    fn unclosed(&mut self, start: usize, opener: &str, closer: &str) -> Box<SyntaxError> {
        self.position = self.text.len();
        match opener {
            "`" => self.error(start, "this backtick is never closed"),
            _ => self.error(start, format!("`{opener}` has no closing `{closer}`")),
        }
    }

    /// Complains of the word or operator that comes next.
    fn unexpected(&mut self, expected: &str) -> Box<SyntaxError> {
        const LONGEST_QUOTE: usize = 40;
        let next = self.skip_blanks();
        let (start, rest) = (self.position, &self.text[self.position..]);
        let found = match next {
            None => "the end of the text".to_owned(),
            Some(b'\n') => "the end of the line".to_owned(),
            Some(first) => {
                let continues = |byte: u8| match is_metacharacter(first) {
                    true => byte == first,
                    false => !is_metacharacter(byte),
                };
                let length = rest.iter().take(LONGEST_QUOTE).take_while(|&&b| continues(b)).count();
                self.position += length;
                format!("`{}`", String::from_utf8_lossy(&rest[..length]).replace('\r', "\\r"))
            }
        };
        self.error(start, format!("expected {expected}, but found {found}"))
    }

    fn over_limit(&self, message: String) -> Box<SyntaxError> {
        let span = self.span_from(self.position.saturating_sub(1));
        Box::new(SyntaxError { message, span, over_limit: true })
    }

    fn spend(&self, steps: usize) -> Parsed<()> {
        let total = self.spent.steps.get() + steps;
        self.spent.steps.set(total);
        if total > MAX_LEXER_STEPS {
            return Err(self.over_limit("the text has too many words, quotes or expansions".into()));
        }
        Ok(())
    }

    fn spend_on_rereading(&self, bytes: usize) -> Parsed<()> {
        self.spend(bytes / REREAD_BYTES_PER_STEP)
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_SYNTAX_NESTING {
            let message = format!("the text is nested more than {MAX_SYNTAX_NESTING} levels deep");
            return Err(self.over_limit(message));
        }
        Ok(())
    }

    /// Runs `read` one level deeper. All recursion goes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.descend()?;
        let value = read(self)?;
        self.depth -= 1;
        Ok(value)
    }
}
