//! Redirects.

use super::word::Context;
use super::{Lexer, as_name, is_name_byte};
use crate::syntax::{Descriptor, Parsed, Part, Redirect, RedirectOp, Word};

impl Lexer<'_> {
    /// If a redirect comes next, adds it to `redirects`, which must become the next token's.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        if !matches!(self.skip_blanks(), Some(b'0'..=b'9' | b'{' | b'<' | b'>' | b'&')) {
            return Ok(false);
        }
        let start = self.position;
        let descriptor = self.descriptor()?;
        let Some(op) = self.redirect_operator() else { return Ok(false) };
        let target = match op {
            RedirectOp::HereDocument => self.here_document(redirects.len())?,
            RedirectOp::DuplicateInput | RedirectOp::DuplicateOutput => self.duplicated()?,
            _ => self.target()?,
        };
        redirects.push(Redirect { descriptor, op, target, span: self.span_from(start) });
        Ok(true)
    }

    /// Adds the `2>&1` that `|&` stands for to the command before it.
    pub(super) fn join_standard_error(&mut self, start: usize) {
        let span = self.span_from(start);
        let target = Word { parts: vec![Part::Bare(b"1"[..].into())], span };
        let (descriptor, op) = (Descriptor::Number(2), RedirectOp::DuplicateOutput);
        if let Some(token) = self.list.tokens.last_mut() {
            token.redirects.push(Redirect { descriptor, op, target, span });
        }
    }

    /// The word after an operator. The start of another redirect will not do.
    pub(super) fn target(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        self.descriptor()?;
        self.required_word("a word after the redirect's operator")
    }

    /// The word after `<&` or `>&`, where a `-` is a word by itself.
    fn duplicated(&mut self) -> Parsed<Word> {
        let next = self.skip_blanks();
        let start = self.position;
        if self.eat(b'-') {
            Ok(Word { parts: vec![Part::Bare(b"-"[..].into())], span: self.span_from(start) })
        } else if next.is_some_and(|byte| byte.is_ascii_digit()) {
            self.word_in(Context::Word)
        } else {
            self.target()
        }
    }

    /// Consumes a number or `{name}` if `<` or `>` follows it directly.
    fn descriptor(&mut self) -> Parsed<Descriptor> {
        let start = self.position;
        let descriptor = match self.peek() {
            Some(b'0'..=b'9') => {
                let number = self.take_while(|byte| byte.is_ascii_digit()).parse::<i32>();
                number.ok().map(|number| Descriptor::Number(number.unsigned_abs()))
            }
            Some(b'{') => self.descriptor_variable()?,
            _ => return Ok(Descriptor::Default),
        };
        match descriptor {
            Some(descriptor) if self.at_angle_bracket() => Ok(descriptor),
            _ => {
                self.position = start;
                Ok(Descriptor::Default)
            }
        }
    }

    fn descriptor_variable(&mut self) -> Parsed<Option<Descriptor>> {
        let start = self.position;
        self.position += 1;
        let name = self.take_while(is_name_byte);
        if as_name(name.as_bytes()).is_none() {
            return Ok(None);
        }
        if self.peek() == Some(b'[') {
            let rest = self.parts(Context::Word)?;
            self.spend_on_rereading(self.position - start)?;
            if matches!(rest.last(), Some(Part::Bare(text)) if text.ends_with(b"]}"))
                && self.at_angle_bracket()
            {
                return Err(self.error(start, "keep the descriptor in a plain variable"));
            }
            return Ok(None);
        }
        Ok(self.eat(b'}').then_some(Descriptor::Variable(name)))
    }

    fn at_angle_bracket(&mut self) -> bool {
        matches!(self.peek(), Some(b'<' | b'>')) && !self.is_process_substitution(self.position)
    }

    fn redirect_operator(&mut self) -> Option<RedirectOp> {
        if self.eat_pair(b'&', b'>') {
            return Some(if self.eat(b'>') {
                RedirectOp::AppendBoth
            } else {
                RedirectOp::WriteBoth
            });
        }
        if !self.at_angle_bracket() {
            return None;
        }
        let first = self.text[self.position];
        self.position += 1;
        let op = match (first, self.peek()) {
            (b'<', Some(b'<')) => RedirectOp::HereDocument,
            (b'<', Some(b'>')) => RedirectOp::ReadWrite,
            (b'<', Some(b'&')) => RedirectOp::DuplicateInput,
            (b'<', _) => return Some(RedirectOp::Read),
            (_, Some(b'>')) => RedirectOp::Append,
            (_, Some(b'|')) => RedirectOp::Clobber,
            (_, Some(b'&')) => RedirectOp::DuplicateOutput,
            _ => return Some(RedirectOp::Write),
        };
        self.position += 1;
        let is_string = op == RedirectOp::HereDocument && self.eat(b'<');
        Some(if is_string { RedirectOp::HereString } else { op })
    }
}
