//! Here-documents. Their bodies follow the next newline, in the order of their operators.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use super::Lexer;
use super::excerpt::Excerpt;
use super::word::{Context, push_quoted};
use crate::syntax::{Parsed, Part, Word};

/// A here-document whose body has not been reached yet.
pub(super) struct PendingBody {
    delimiter: Vec<u8>,
    /// No part of the delimiter was quoted.
    expands: bool,
    strips_tabs: bool,
    /// The body belongs to this redirect of this token.
    token: usize,
    redirect: usize,
}

/// A line of a body, with the lines that continue it.
struct Line<'a> {
    /// Without continuations and without the newline.
    text: Cow<'a, [u8]>,
    /// The continuations, and the tabs that `<<-` strips.
    omitted: Vec<Range<usize>>,
    /// How many bytes at the start of `text` are such tabs.
    tabs: usize,
    /// Where the newline stands.
    end: usize,
}

impl<'a> Lexer<'a> {
    /// Reads the delimiter after `<<`. The empty word returned is replaced when the body is read.
    pub(super) fn here_document(&mut self, redirect: usize) -> Parsed<Word> {
        let strips_tabs = self.eat(b'-');
        let start = self.position;
        let word = self.target()?;
        let mut delimiter = Vec::new();
        if spell(&word.parts, &mut delimiter).is_none() {
            return Err(self.error(start, "put this here-document's delimiter in single quotes"));
        }
        let expands =
            !word.parts.iter().any(|part| matches!(part, Part::Quoted(_) | Part::DoubleQuoted(_)));
        let token = self.list.tokens.len();
        let pending = PendingBody { delimiter, expands, strips_tabs, token, redirect };
        self.list.pending_bodies.push(pending);
        Ok(Word { parts: Vec::new(), span: self.span_from(self.position) })
    }

    /// Consumes a newline and the bodies that follow it.
    pub(super) fn newline(&mut self) -> Parsed<()> {
        self.position += 1;
        self.spend(1)?;
        let mut bodies = mem::take(&mut self.list.pending_bodies).into_iter();
        while let Some(pending) = bodies.next() {
            let start = self.position;
            let body = self.body(&pending)?;
            self.list.tokens[pending.token].redirects[pending.redirect].target = body;
            if bodies.len() > 0 && self.peek().is_some() && self.text[self.position - 1] != b'\n' {
                return Err(self.error(start, "put this here-document's delimiter on its own line"));
            }
        }
        Ok(())
    }

    /// Reads a body and its closing line. As in bash, the end of the text closes it too.
    fn body(&mut self, pending: &PendingBody) -> Parsed<Word> {
        let start = self.position;
        let mut excerpt = Excerpt::new(self.text, start);
        let mut resume = self.text.len();
        while self.position < self.text.len() {
            let line = self.body_line(pending)?;
            if let Some(after) = self.closes_body(&line, pending)? {
                resume = after;
                break;
            }
            for range in line.omitted {
                excerpt.omit(range);
            }
            self.position = self.text.len().min(line.end + 1);
        }
        let (span, end) = (self.span_from(start), mem::replace(&mut self.position, resume));
        let mut parts = if pending.expands {
            self.read_excerpt(excerpt, end, |lexer| lexer.parts(Context::Body))?
        } else {
            vec![Part::Quoted(excerpt.take_text(end).into_owned().into())]
        };
        if end > start && self.text[end - 1] != b'\n' {
            push_quoted(&mut parts, b"\n");
        }
        Ok(Word { parts, span })
    }

    /// The line that starts here.
    fn body_line(&self, pending: &PendingBody) -> Parsed<Line<'a>> {
        let (text, mut start) = (self.text, self.position);
        let mut line = Line { text: Cow::Borrowed(&[]), omitted: Vec::new(), tabs: 0, end: start };
        loop {
            self.spend(1)?;
            line.end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |at| start + at);
            let piece = &text[start..line.end];
            if pending.strips_tabs && line.tabs == line.text.len() && piece.starts_with(b"\t") {
                let tabs = piece.iter().take_while(|&&byte| byte == b'\t').count();
                line.tabs += tabs;
                line.omitted.push(start..start + tabs);
            }
            let continues = pending.expands
                && line.end < text.len()
                && piece.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
            let piece = &piece[..piece.len() - usize::from(continues)];
            if line.text.is_empty() {
                line.text = Cow::Borrowed(piece);
            } else {
                line.text.to_mut().extend_from_slice(piece);
            }
            if !continues {
                return Ok(line);
            }
            start = line.end + 1;
            line.omitted.push(line.end - 1..start);
        }
    }

    /// Where lexing goes on, if the line closes the body.
    fn closes_body(&self, line: &Line, pending: &PendingBody) -> Parsed<Option<usize>> {
        let rest = line.text[line.tabs..].strip_prefix(pending.delimiter.as_slice());
        if rest.is_some_and(<[u8]>::is_empty) || *line.text == *pending.delimiter {
            return Ok(Some(self.text.len().min(line.end + 1)));
        }
        // In a substitution, bash also stops at `EOF)`, and indeed at `EOF anything)`.
        let Some(rest) = rest.filter(|rest| self.list.in_substitution && rest.contains(&b')'))
        else {
            return Ok(None);
        };
        if rest.trim_ascii_start().starts_with(b")") && self.text[..line.end].ends_with(rest) {
            return Ok(Some(line.end - rest.len()));
        }
        let message = "bash ends the here-document at the next line; choose another delimiter";
        Err(self.error(self.position - 1, message))
    }
}

/// Appends a delimiter's text: bash removes its quotes, but expands nothing.
fn spell(parts: &[Part], text: &mut Vec<u8>) -> Option<()> {
    for part in parts {
        match part {
            Part::Bare(bytes) | Part::Quoted(bytes) => text.extend_from_slice(bytes),
            Part::DoubleQuoted(inner) => spell(inner, text)?,
            Part::Parameter(parameter) if !parameter.braced => {
                text.push(b'$');
                text.extend_from_slice(parameter.name.as_bytes());
            }
            _ => return None,
        }
    }
    Some(())
}
