//! Words, and every other kind of text in which quotes and expansions count.

use super::excerpt::Excerpt;
use super::{Lexer, is_metacharacter};
use crate::bytes::{ByteSet, byte_set};
use crate::syntax::{Parsed, Part, Spelling, Word};

/// What kind of text is being read. That decides where it ends and what quotes mean in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// An unquoted word.
    Word,
    /// The word after `=~`, in which `|` and any parentheses are plain text.
    Regex,
    /// In `name[…]=` or `([…]=`.
    Subscript,
    /// In `${name[…]}`.
    ParameterSubscript,
    /// The rest of a `${…}`, read as unquoted text.
    Operand,
    /// The pattern of `${name/…/…}`.
    ReplacedPattern,
    /// The word of `"${name:-…}"`, which stays quoted.
    QuotedOperand,
    /// The same where it may be in a here-document, in which bash does not decode `$'…'`.
    BodyOperand,
    DoubleQuotes,
    /// `"…"` inside a quoted operand, where a backslash escapes any byte.
    InnerQuotes,
    /// All of a here-document's body.
    Body,
    /// All of a text, like a body but for `"…"` being quotes.
    Expansions,
    /// In `((…))`.
    Arithmetic,
    /// In `$[…]`.
    BracketArithmetic,
    /// One third of `for ((…;…;…))`.
    LoopExpression,
    /// The offset of `${name:…:…}`.
    SliceOffset,
    SliceLength,
}

const UNPROTECTED: &str = "these quotes may not protect their text here";

// The bytes that interrupt a run of plain text.
static BODY_SPECIALS: ByteSet = byte_set(b"\\$`");
static QUOTED_SPECIALS: ByteSet = byte_set(b"\\$`\"");
static WORD_SPECIALS: ByteSet = byte_set(b"\\$`\"' \t\n;&|()<>");
static ENCLOSED_SPECIALS: ByteSet = byte_set(b"\\$`\"'()[]}<>;:?/");

impl Context {
    /// Whether plain text is [`Part::Bare`].
    pub fn is_unquoted(self) -> bool {
        matches!(self, Self::Word | Self::Regex | Self::Operand | Self::ReplacedPattern)
            || self.is_subscript()
    }

    fn is_subscript(self) -> bool {
        matches!(self, Self::Subscript | Self::ParameterSubscript)
    }

    pub fn is_quoted_operand(self) -> bool {
        matches!(self, Self::QuotedOperand | Self::BodyOperand)
    }

    /// Whether `'` is a byte like any other.
    pub fn ignores_single_quotes(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::InnerQuotes | Self::Body | Self::Expansions)
    }

    fn specials(self) -> &'static ByteSet {
        match self {
            Self::Word | Self::Regex => &WORD_SPECIALS,
            Self::Body => &BODY_SPECIALS,
            Self::DoubleQuotes | Self::InnerQuotes | Self::Expansions => &QUOTED_SPECIALS,
            _ => &ENCLOSED_SPECIALS,
        }
    }

    /// The pair of bytes that nests in this text.
    fn brackets(self) -> Option<(u8, u8)> {
        match self {
            Self::Word | Self::Regex | Self::Arithmetic | Self::LoopExpression => {
                Some((b'(', b')'))
            }
            Self::Subscript | Self::ParameterSubscript | Self::BracketArithmetic => {
                Some((b'[', b']'))
            }
            Self::SliceOffset => Some((b'?', b':')),
            _ => None,
        }
    }

    /// Whether `byte` ends the text, when `open` of its brackets are open.
    fn ends_at(self, byte: u8, open: usize) -> bool {
        match self {
            Self::Word => open == 0 && is_metacharacter(byte),
            Self::Regex => open == 0 && is_metacharacter(byte) && !matches!(byte, b'(' | b'|'),
            Self::Subscript | Self::BracketArithmetic => open == 0 && byte == b']',
            Self::ParameterSubscript => byte == b'}' || (open == 0 && byte == b']'),
            Self::Operand | Self::QuotedOperand | Self::BodyOperand | Self::SliceLength => {
                byte == b'}'
            }
            Self::ReplacedPattern => matches!(byte, b'}' | b'/'),
            Self::DoubleQuotes | Self::InnerQuotes => byte == b'"',
            Self::Body | Self::Expansions => false,
            Self::Arithmetic => open == 0 && byte == b')',
            Self::LoopExpression => open == 0 && matches!(byte, b';' | b')'),
            Self::SliceOffset => byte == b'}' || (open == 0 && byte == b':'),
        }
    }

    /// Whether a backslash before `byte` is removed.
    fn escapes(self, byte: u8) -> bool {
        match byte {
            b'$' | b'`' | b'\\' => true,
            b'"' => self != Self::Body,
            b'}' if self.is_quoted_operand() => true,
            _ => self.is_unquoted() || self == Self::InnerQuotes,
        }
    }

    pub fn push_plain(self, parts: &mut Vec<Part>, text: &[u8]) {
        if self.is_unquoted() { push_bare(parts, text) } else { push_quoted(parts, text) }
    }
}

pub(super) fn push_bare(parts: &mut Vec<Part>, text: &[u8]) {
    match parts.last_mut() {
        Some(Part::Bare(last)) => last.extend_from_slice(text),
        _ => parts.push(Part::Bare(text.into())),
    }
}

pub(super) fn push_quoted(parts: &mut Vec<Part>, text: &[u8]) {
    match parts.last_mut() {
        Some(Part::Quoted(last)) => last.extend_from_slice(text),
        _ => parts.push(Part::Quoted(text.into())),
    }
}

/// Adds `more`, joining text that meets text of the same kind.
pub(super) fn append(parts: &mut Vec<Part>, more: Vec<Part>) {
    for part in more {
        match part {
            Part::Bare(text) => push_bare(parts, &text),
            Part::Quoted(text) => push_quoted(parts, &text),
            part => parts.push(part),
        }
    }
}

/// Whether a `(` after these parts opens an extended glob.
fn awaits_glob_group(parts: &[Part]) -> bool {
    let Some(Part::Bare(text)) = parts.last() else { return false };
    matches!(text.last(), Some(b'@' | b'!' | b'*' | b'+' | b'?'))
}

fn nests_quotes(part: &Part) -> bool {
    matches!(part, Part::Command(_)) || matches!(part, Part::Parameter(it) if it.braced)
}

/// Brace expansion knows that quotes nest in `"$(…)"`, but not that they do in backticks or `${…}`.
/// Says whether it finds a list or a range outside what it takes for the quotes of `text`, or is out
/// of step where the word `goes_on`.
fn misleads_braces(text: &[u8], goes_on: bool) -> bool {
    let (mut rest, mut is_quoted, mut is_open, mut depth) = (text, false, false, 0_usize);
    let mut has_other_quote = false;
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        match (byte, after) {
            (b'\\', [_, after @ ..]) | (b'$', [b'{', after @ ..]) => rest = after,
            (b'$', [b'(', after @ ..]) => (rest, depth) = (after, depth + 1),
            (b'(', _) if depth > 0 => depth += 1,
            (b')', _) if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            (b'"', _) => is_quoted = !is_quoted,
            _ if is_quoted => {}
            (b'{', _) => is_open = true,
            (b',', _) | (b'.', [b'.', ..]) if is_open => return true,
            (b'\'' | b'`', _) => has_other_quote = true,
            _ => {}
        }
    }
    goes_on && (is_quoted || is_open || has_other_quote)
}

impl Lexer<'_> {
    /// Skips blanks, and says whether a word starts after them.
    pub(super) fn at_word(&mut self) -> bool {
        self.skip_blanks();
        self.word_goes_on()
    }

    /// Whether the next byte belongs to a word.
    pub(super) fn word_goes_on(&mut self) -> bool {
        self.peek().is_some_and(|byte| !is_metacharacter(byte))
            || self.is_process_substitution(self.position)
    }

    /// Skips blanks, and reads the next word if it is like most: plain text that can start no
    /// redirect, array or function.
    pub(super) fn plain_word(&mut self, is_first: bool) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let (start, rest) = (self.position, &self.text[self.position..]);
        let length = rest.iter().position(|&byte| WORD_SPECIALS[usize::from(byte)]);
        let (text, after) = rest.split_at(length.unwrap_or(rest.len()));
        if matches!(text, [] | [b'{', ..])
            || !matches!(after, [] | [b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b')', ..])
            || is_first && text.iter().any(|byte| matches!(byte, b'=' | b'['))
        {
            return Ok(None);
        }
        self.position += text.len();
        self.spend(usize::from(!is_first))?;
        Ok(Some(Word { parts: vec![Part::Bare(text.into())], span: self.span_from(start) }))
    }

    pub(super) fn required_word(&mut self, expected: &str) -> Parsed<Word> {
        if self.at_word() { self.word_in(Context::Word) } else { Err(self.unexpected(expected)) }
    }

    pub(super) fn word_in(&mut self, context: Context) -> Parsed<Word> {
        let start = self.position;
        let parts = self.parts(context)?;
        Ok(Word { parts, span: self.span_from(start) })
    }

    pub(super) fn parts(&mut self, context: Context) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        self.read_parts(&mut parts, context)?;
        Ok(parts)
    }

    /// Reads up to the byte that ends the context, or to the end of the text.
    pub(super) fn read_parts(&mut self, parts: &mut Vec<Part>, context: Context) -> Parsed<()> {
        let start = self.position;
        let specials = context.specials();
        let mut open = 0_usize;
        while let Some(byte) = self.peek() {
            match byte {
                _ if !specials[usize::from(byte)] => self.plain_text(parts, context),
                b'<' | b'>' if self.starts_process_in(context) => {
                    parts.push(self.process_substitution(context)?);
                }
                b'(' if context == Context::Word && awaits_glob_group(parts) => {
                    self.note(Spelling::GlobGroup, start);
                    open += 1;
                    self.plain_byte(parts, context);
                }
                _ if context.ends_at(byte, open) => return Ok(()),
                b'\\' => self.escape(parts, context),
                b'\'' => self.single_quotes(parts, context)?,
                b'"' => parts.push(self.double_quotes(context)?),
                b'$' => self.dollar(parts, context)?,
                b'`' => parts.extend(self.backticks(context)?),
                _ => {
                    match context.brackets() {
                        Some((opener, _)) if byte == opener => open += 1,
                        Some((_, closer)) if byte == closer => open -= 1,
                        _ => {}
                    }
                    self.plain_byte(parts, context);
                }
            }
            self.spend(1)?;
        }
        match context {
            Context::Word | Context::Regex if open > 0 => Err(self.unclosed(start, "(", ")")),
            _ => Ok(()),
        }
    }

    fn starts_process_in(&self, context: Context) -> bool {
        (context.is_unquoted() || context.is_quoted_operand())
            && self.is_process_substitution(self.position)
    }

    fn plain_text(&mut self, parts: &mut Vec<Part>, context: Context) {
        let (text, start, specials) = (self.text, self.position, context.specials());
        let mut end = start;
        while end < text.len() && !specials[text[end] as usize] {
            end += 1;
        }
        self.position = end;
        context.push_plain(parts, &text[start..end]);
    }

    fn plain_byte(&mut self, parts: &mut Vec<Part>, context: Context) {
        context.push_plain(parts, &self.text[self.position..=self.position]);
        self.position += 1;
    }

    fn escape(&mut self, parts: &mut Vec<Part>, context: Context) {
        let (start, end) = (self.position, self.text.len().min(self.position + 2));
        self.position = end;
        match &self.text[start..end] {
            &[_, byte] if context.escapes(byte) => push_quoted(parts, &[byte]),
            text => push_quoted(parts, text),
        }
        if context.is_quoted_operand() && self.text[start..end].ends_with(b"}") {
            self.note(Spelling::EscapedBrace, start);
        }
        if end == start + 1 {
            self.note(Spelling::LastBackslash, start);
        }
    }

    fn single_quotes(&mut self, parts: &mut Vec<Part>, context: Context) -> Parsed<()> {
        let start = self.position;
        self.position += 1;
        let Some(end) = self.find(b'\'') else { return Err(self.unclosed(start, "'", "'")) };
        self.position = end + 1;
        if context.is_unquoted() {
            self.push_literal(parts, &self.text[start + 1..end], context, start);
        } else if memchr::memchr2(b'"', b'\\', &self.text[start..end]).is_some() {
            parts.push(self.invalid_part(start, UNPROTECTED));
        } else {
            // Here the quotes only hide the closing byte. They stay, and what they hold is expanded.
            if self.text[start..end].contains(&b'}') {
                self.note(Spelling::QuotedBrace, start);
            }
            let excerpt = Excerpt::new(self.text, start);
            let read = |lexer: &mut Lexer| lexer.parts(Context::Body);
            append(parts, self.read_excerpt(excerpt, end + 1, read)?);
        }
        Ok(())
    }

    /// Adds the text of `'…'` or `$'…'`, unless bash may go on to expand it.
    pub(super) fn push_literal(
        &self,
        parts: &mut Vec<Part>,
        text: &[u8],
        context: Context,
        start: usize,
    ) {
        let live: &[u8] = match context {
            _ if context.is_subscript() => b"$`",
            _ if context.is_unquoted() => return push_quoted(parts, text),
            _ => b"$`\"'\\}",
        };
        if context == Context::BodyOperand || live.iter().any(|byte| text.contains(byte)) {
            parts.push(self.invalid_part(start, UNPROTECTED));
        } else {
            push_quoted(parts, text);
        }
    }

    pub(super) fn double_quotes(&mut self, outer: Context) -> Parsed<Part> {
        let start = self.position;
        self.position += 1;
        let inner =
            if outer.is_quoted_operand() { Context::InnerQuotes } else { Context::DoubleQuotes };
        let parts = self.parts(inner)?;
        if !self.eat(b'"') {
            return Err(self.unclosed(start, "\"", "\""));
        }
        if outer == Context::Word && parts.iter().any(nests_quotes) {
            self.spend_on_rereading(self.position - start)?;
            let goes_on = self.text.get(self.position).is_some_and(|it| !b" \t\n;&|)".contains(it));
            if misleads_braces(&self.text[start..self.position], goes_on) {
                return Ok(self.invalid_part(start, "bash expands the braces in the inner quotes"));
            }
        }
        Ok(Part::DoubleQuoted(parts))
    }
}
