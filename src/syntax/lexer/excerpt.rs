//! Text that bash first cuts out and only reads when it expands it: backticks, here-document
//! bodies and the like.

use std::borrow::Cow;
use std::ops::Range;

use super::Lexer;
use super::list::ListState;
use crate::syntax::{Parsed, Part, Span};

/// A range of a lexer's text, with some bytes left out.
pub(super) struct Excerpt<'a> {
    source: &'a [u8],
    start: usize,
    /// What is kept of `source[start..resume]`.
    kept: Vec<u8>,
    resume: usize,
    gaps: Vec<Gap>,
}

/// The excerpt's byte at `offset` is the source's byte at `resume`.
struct Gap {
    offset: usize,
    resume: usize,
}

/// Maps an excerpt's offsets back to the original text.
pub(super) struct Origin<'a> {
    start: usize,
    gaps: Vec<Gap>,
    parent: Option<&'a Origin<'a>>,
}

impl<'a> Excerpt<'a> {
    pub fn new(source: &'a [u8], start: usize) -> Self {
        Excerpt { source, start, kept: Vec::new(), resume: start, gaps: Vec::new() }
    }

    /// Leaves out a range that lies after all those left out so far.
    pub fn omit(&mut self, range: Range<usize>) {
        self.kept.extend_from_slice(&self.source[self.resume..range.start]);
        self.resume = range.end;
        self.gaps.push(Gap { offset: self.kept.len(), resume: range.end });
    }

    /// The excerpt's text, if it ends at `end`.
    pub fn take_text(&mut self, end: usize) -> Cow<'a, [u8]> {
        let tail = &self.source[self.resume..end];
        if self.kept.is_empty() {
            return Cow::Borrowed(tail);
        }
        self.kept.extend_from_slice(tail);
        Cow::Owned(std::mem::take(&mut self.kept))
    }
}

impl Origin<'_> {
    pub fn locate(&self, span: Span) -> Span {
        let locate = |offset: usize| match self.gaps
            [..self.gaps.partition_point(|gap| gap.offset <= offset)]
            .last()
        {
            Some(gap) => gap.resume + (offset - gap.offset),
            None => self.start + offset,
        };
        let start = locate(span.start);
        let end = if span.end > span.start { locate(span.end - 1) + 1 } else { start };
        let span = Span { start, end };
        self.parent.map_or(span, |parent| parent.locate(span))
    }
}

impl Lexer<'_> {
    /// Lets `read` lex the excerpt that ends at `end`. A syntax error in it does not stop the text
    /// around it from running, so that becomes a [`Part::Invalid`].
    pub(super) fn read_excerpt(
        &self,
        mut excerpt: Excerpt,
        end: usize,
        read: impl FnOnce(&mut Lexer) -> Parsed<Vec<Part>>,
    ) -> Parsed<Vec<Part>> {
        let text = excerpt.take_text(end);
        self.spend_on_rereading(text.len())?;
        let origin = Origin { start: excerpt.start, gaps: excerpt.gaps, parent: self.origin };
        let mut lexer = Lexer {
            text: &text,
            position: 0,
            origin: Some(&origin),
            spent: self.spent,
            depth: self.depth,
            list: ListState::default(),
        };
        match lexer.nested(read) {
            Err(error) if !error.over_limit => Ok(vec![Part::Invalid(*error)]),
            parts => parts,
        }
    }
}
