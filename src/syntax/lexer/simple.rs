//! Simple commands, with their assignments and arrays.

use super::list::Place;
use super::word::{Context, append, push_bare};
use super::{Lexer, as_name, is_name_byte, is_name_start};
use crate::syntax::token::{Token, TokenKind};
use crate::syntax::{ArrayElement, Assignment, CommandKind, Parsed, Part, Word};

const USUAL_WORDS: usize = 8;

/// What stands where an assignment may.
enum Leading {
    Assignment(Assignment),
    Word(Word),
}

impl Lexer<'_> {
    /// Reads a simple command, or the start of a function's definition.
    pub(super) fn simple_command(&mut self) -> Parsed<()> {
        let start = self.position;
        let mut span = self.span_from(start);
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let mut interrupted = false;
        loop {
            if let Some(word) = self.plain_word(words.is_empty())? {
                span.end = self.span_from(start).end;
                words.reserve(if words.is_empty() { USUAL_WORDS } else { 1 });
                words.push(word);
                continue;
            }
            if self.redirect(&mut redirects)? {
                interrupted = !assignments.is_empty();
                span.end = redirects.last().map_or(span.end, |redirect| redirect.span.end);
                continue;
            }
            if !self.at_word() {
                break;
            }
            match words.first() {
                Some(name) => words.push(self.argument(name)?),
                None => match self.leading_word(interrupted)? {
                    Leading::Assignment(assignment) => assignments.push(assignment),
                    Leading::Word(word) => words.push(word),
                },
            }
            span.end = self.span_from(start).end;
        }
        match (words.as_slice(), assignments.is_empty() && redirects.is_empty()) {
            ([], true) => return Err(self.unexpected("a command")),
            ([name], true) if self.eat_empty_parentheses() => {
                return self.function_body(name, start);
            }
            _ => {}
        }
        self.list.place = Place::AfterCommand;
        let kind = TokenKind::Command(CommandKind::Simple { assignments, words });
        self.push_token(Token { kind, redirects, span })
    }

    /// Reads an assignment or the command's name. Once a redirect has `interrupted` the
    /// assignments, bash no longer keeps a subscript or an array together.
    fn leading_word(&mut self, interrupted: bool) -> Parsed<Leading> {
        let start = self.position;
        if !self.peek().is_some_and(is_name_start) {
            return self.word_in(Context::Word).map(Leading::Word);
        }
        let name = self.take_while(is_name_byte);
        let index = self.assigned_subscript()?;
        let operator = self.assignment_operator();
        let is_array = operator.is_some() && self.peek() == Some(b'(');
        if interrupted && (index.is_some() || is_array) {
            return Err(self.error(start, "put the redirect after the array's assignment"));
        }
        let Some(append) = operator else {
            let head = vec![Part::Bare(name.as_bytes().into())];
            return self.finish_word(head, index, start).map(Leading::Word);
        };
        let value = if is_array {
            let start = self.position;
            Word { parts: vec![self.array()?], span: self.span_from(start) }
        } else {
            self.word_in(Context::Word)?
        };
        Ok(Leading::Assignment(Assignment { name, index, append, value }))
    }

    /// `[…]`, in which blanks and operators are plain text.
    fn assigned_subscript(&mut self) -> Parsed<Option<Word>> {
        let start = self.position;
        if !self.eat(b'[') {
            return Ok(None);
        }
        let index = self.word_in(Context::Subscript)?;
        if self.eat(b']') { Ok(Some(index)) } else { Err(self.unclosed(start, "[", "]")) }
    }

    /// Consumes `=` or `+=`, and says whether it appends.
    fn assignment_operator(&mut self) -> Option<bool> {
        if self.eat(b'=') { Some(false) } else { self.eat_pair(b'+', b'=').then_some(true) }
    }

    /// Reads the rest of a word that only began like an assignment.
    fn finish_word(
        &mut self,
        mut parts: Vec<Part>,
        index: Option<Word>,
        start: usize,
    ) -> Parsed<Word> {
        if let Some(index) = index {
            push_bare(&mut parts, b"[");
            append(&mut parts, index.parts);
            push_bare(&mut parts, b"]");
        }
        self.read_parts(&mut parts, Context::Word)?;
        Ok(Word { parts, span: self.span_from(start) })
    }

    fn argument(&mut self, command: &Word) -> Parsed<Word> {
        let start = self.position;
        let mut word = self.word_in(Context::Word)?;
        if self.peek() != Some(b'(') || !awaits_value(&word) {
            return Ok(word);
        }
        let array = match command.as_bare() {
            Some(b"declare" | b"typeset" | b"local" | b"export" | b"readonly") => self.array()?,
            // These get the array as one string, which bash puts together anew from its words.
            Some(b"alias" | b"eval" | b"let") => {
                self.array()?;
                self.invalid_part(start, "quote the parentheses in this argument")
            }
            _ => return Ok(word),
        };
        word.parts.push(array);
        word.span = self.span_from(start);
        Ok(word)
    }

    /// Reads `(…)`.
    fn array(&mut self) -> Parsed<Part> {
        let start = self.position;
        self.position += 1;
        let mut elements = Vec::new();
        loop {
            match self.skip_blanks() {
                None => return Err(self.unclosed(start, "(", ")")),
                Some(b')') => break,
                Some(b'\n') if self.list.pending_bodies.is_empty() => self.newline()?,
                Some(_) => elements.push(self.array_element()?),
            }
        }
        self.position += 1;
        if self.word_goes_on() {
            self.word_in(Context::Word)?;
            return Ok(self.invalid_part(start, "text directly after `)` makes this no array"));
        }
        Ok(Part::Array(elements.into()))
    }

    fn array_element(&mut self) -> Parsed<ArrayElement> {
        if !self.at_word() {
            return Err(self.unexpected("an array's element or `)`"));
        }
        let start = self.position;
        let index = self.assigned_subscript()?;
        if index.is_some()
            && let Some(append) = self.assignment_operator()
        {
            return Ok(ArrayElement { index, append, value: self.word_in(Context::Word)? });
        }
        let value = self.finish_word(Vec::new(), index, start)?;
        Ok(ArrayElement { index: None, append: false, value })
    }
}

/// Whether the word is `name=` or `name+=`, with or without a subscript.
fn awaits_value(word: &Word) -> bool {
    let (Some(Part::Bare(first)), Some(Part::Bare(last))) = (word.parts.first(), word.parts.last())
    else {
        return false;
    };
    let Some(target) = last.strip_suffix(b"+=").or_else(|| last.strip_suffix(b"=")) else {
        return false;
    };
    match memchr::memchr(b'[', first) {
        Some(bracket) => as_name(&first[..bracket]).is_some() && target.ends_with(b"]"),
        None => word.parts.len() == 1 && as_name(target).is_some(),
    }
}
