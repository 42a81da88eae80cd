//! `$name` and `${…}`.

use std::rc::Rc;

use super::word::{Context, push_bare};
use super::{Lexer, is_name_byte, is_name_start};
use crate::syntax::{
    Fallback, Operation, Parameter, Parsed, Part, ReplacePlace, Spelling, Subscript, Word,
};

fn is_special(byte: u8) -> bool {
    matches!(byte, b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!')
}

impl Lexer<'_> {
    /// After `$`: a parameter without braces, if there is one.
    pub(super) fn plain_parameter(&mut self) -> Option<Part> {
        let name = self.parameter_name(false)?;
        let operation = Operation::None;
        let parameter =
            Parameter { name, subscript: None, indirect: false, operation, braced: false };
        Some(Part::Parameter(Rc::new(parameter)))
    }

    /// After `$`: `{…}`.
    pub(super) fn braced_parameter(&mut self, start: usize, outer: Context) -> Parsed<Part> {
        self.position += 1;
        if let Some(parameter) = self.inside_braces(outer)?
            && self.eat(b'}')
        {
            return Ok(Part::Parameter(Rc::new(parameter)));
        }
        self.parts(Context::Operand)?;
        if !self.eat(b'}') {
            return Err(self.unclosed(start, "${", "}"));
        }
        Ok(self.invalid_part(start, "this `${…}` is not a form that bash documents"))
    }

    fn parameter_name(&mut self, braced: bool) -> Option<String> {
        match self.peek()? {
            byte if is_name_start(byte) => Some(self.take_while(is_name_byte)),
            b'0'..=b'9' if braced => Some(self.take_while(|byte| byte.is_ascii_digit())),
            byte if byte.is_ascii_digit() || is_special(byte) => {
                self.position += 1;
                Some(char::from(byte).to_string())
            }
            _ => None,
        }
    }

    /// Reads as far as the text is valid, and answers `None` if that is no parameter.
    fn inside_braces(&mut self, outer: Context) -> Parsed<Option<Parameter>> {
        let length = self.eat_length_sign();
        let indirect = !length
            && self.peek() == Some(b'!')
            && self.peek_second().is_some_and(|b| is_name_byte(b) || b"#?@*".contains(&b))
            && self.eat(b'!');
        // In `${$(…)}` and the like, the `$` starts an expansion that may hide a `}`.
        if self.peek() == Some(b'$') && matches!(self.peek_second(), Some(b'(' | b'{' | b'\'')) {
            return Ok(None);
        }
        let is_variable = self.peek().is_some_and(is_name_start);
        let Some(name) = self.parameter_name(true) else { return Ok(None) };
        let mut parameter =
            Parameter { name, subscript: None, indirect, operation: Operation::None, braced: true };
        if is_variable && self.eat(b'[') {
            let Some(subscript) = self.subscript()? else { return Ok(None) };
            parameter.subscript = Some(subscript);
        } else if is_variable
            && indirect
            && matches!(self.peek(), Some(b'*' | b'@'))
            && self.peek_second() == Some(b'}')
        {
            self.position += 1;
            return Ok(Some(Parameter {
                indirect: false,
                operation: Operation::Names,
                ..parameter
            }));
        }
        let operation = if length { Some(Operation::Length) } else { self.operation(outer)? };
        Ok(operation.map(|operation| Parameter { operation, ..parameter }))
    }

    /// Consumes a `#` that asks for a length, but not the parameter `#` of `${#}` or `${#-1}`.
    fn eat_length_sign(&mut self) -> bool {
        let start = self.position;
        let found = self.eat(b'#')
            && self.peek().is_some_and(|byte| {
                is_name_byte(byte) || (is_special(byte) && self.peek_second() == Some(b'}'))
            });
        if !found {
            self.position = start;
        }
        found
    }

    fn subscript(&mut self) -> Parsed<Option<Subscript>> {
        let index = self.word_in(Context::ParameterSubscript)?;
        if index.parts.is_empty() || !self.eat(b']') {
            return Ok(None);
        }
        Ok(Some(match index.as_bare() {
            Some(b"@") => Subscript::At,
            Some(b"*") => Subscript::Star,
            _ => Subscript::Index(index),
        }))
    }

    fn operation(&mut self, outer: Context) -> Parsed<Option<Operation>> {
        let colon = self.eat(b':');
        let Some(operator) = self.peek() else { return Ok(None) };
        let kind = match operator {
            b'-' => Fallback::Default,
            b'=' => Fallback::Assign,
            b'?' => Fallback::Error,
            b'+' => Fallback::Alternative,
            b'}' => return Ok((!colon).then_some(Operation::None)),
            _ if colon => return self.slice().map(Some),
            b'#' | b'%' | b'^' | b',' => return self.trim_or_case(operator).map(Some),
            b'/' => return self.replacement().map(Some),
            b'@' => return Ok(self.transform()),
            _ => return Ok(None),
        };
        self.position += 1;
        let word = self.word_in(match outer {
            Context::Body | Context::BodyOperand | Context::InnerQuotes | Context::Expansions => {
                Context::BodyOperand
            }
            _ if outer.is_unquoted() => Context::Operand,
            _ => Context::QuotedOperand,
        })?;
        Ok(Some(Operation::Fallback { kind, colon, word }))
    }

    fn slice(&mut self) -> Parsed<Operation> {
        let offset = self.word_in(Context::SliceOffset)?;
        let length = if self.eat(b':') { Some(self.word_in(Context::SliceLength)?) } else { None };
        Ok(Operation::Slice { offset, length })
    }

    fn trim_or_case(&mut self, operator: u8) -> Parsed<Operation> {
        self.position += 1;
        let doubled = self.eat(operator);
        let pattern = self.word_in(Context::Operand)?;
        Ok(match operator {
            b'#' | b'%' => Operation::Trim { suffix: operator == b'%', longest: doubled, pattern },
            _ => Operation::Case { upper: operator == b'^', all: doubled, pattern },
        })
    }

    fn replacement(&mut self) -> Parsed<Operation> {
        self.position += 1;
        let place = match self.peek() {
            Some(b'/') => ReplacePlace::All,
            Some(b'#') => ReplacePlace::Start,
            Some(b'%') => ReplacePlace::End,
            _ => ReplacePlace::First,
        };
        self.position += usize::from(place != ReplacePlace::First);
        let start = self.position;
        let mut parts = Vec::new();
        // `${x////_}` replaces slashes: after `//` the pattern cannot be empty.
        if place == ReplacePlace::All && self.eat(b'/') {
            push_bare(&mut parts, b"/");
        }
        let rest = self.position;
        self.read_parts(&mut parts, Context::ReplacedPattern)?;
        let written = &self.text[rest..self.position];
        if written.windows(2).any(|pair| pair[1] == b'/' && pair[0] != b'\\') {
            self.note(Spelling::SlashInPattern, start);
        }

        let pattern = Word { parts, span: self.span_from(start) };
        self.eat(b'/');
        Ok(Operation::Replace { place, pattern, replacement: self.word_in(Context::Operand)? })
    }

    fn transform(&mut self) -> Option<Operation> {
        self.position += 1;
        let letter = self.peek().filter(|letter| b"UuLQEPAKak".contains(letter))?;
        self.position += 1;
        Some(Operation::Transform(letter))
    }
}
