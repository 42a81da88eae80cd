//! What `$`, backticks, `<(` and `((` start.

use std::mem;
use std::rc::Rc;

use super::excerpt::Excerpt;
use super::list::ListState;
use super::word::Context;
use super::{Lexer, ansi_c, is_name_byte};
use crate::syntax::token::{Token, TokenKind};
use crate::syntax::{List, Parsed, Part, RedirectOp, Spelling, Word, chains};

impl Lexer<'_> {
    pub(super) fn dollar(&mut self, parts: &mut Vec<Part>, context: Context) -> Parsed<()> {
        let start = self.position;
        self.position += 1;
        match self.peek() {
            Some(b'(') if self.peek_second() == Some(b'(') => {
                parts.extend(self.nested(|lexer| lexer.double_parentheses(start))?);
            }
            Some(b'(') => parts.push(self.substitution(start, "$(", context, Part::Command)?),
            Some(b'[') => parts.push(self.nested(|lexer| lexer.bracket_arithmetic(start))?),
            Some(b'{') => parts.push(self.nested(|lexer| lexer.braced_parameter(start, context))?),
            Some(b'"') if context.is_unquoted() => {
                parts.extend([self.double_quotes(context)?, Part::BashOnly]);
                self.note(Spelling::DollarQuotes, start);
            }
            Some(b'\'') if !context.ignores_single_quotes() => {
                self.ansi_c_quotes(parts, context, start)?;
                self.note(Spelling::DollarQuotes, start);
            }
            _ => match self.plain_parameter() {
                parameter if self.joins_across_quotes(context, parameter.is_some()) => {
                    parts.push(self.invalid_part(start, "write `${name}` or `\\$` here"));
                }
                Some(parameter) => parts.push(parameter),
                None => context.push_plain(parts, b"$"),
            },
        }
        Ok(())
    }

    /// Bash strips the inner quotes of `"${x:-"$a"b}"` before it expands the word, and so finds
    /// `$ab`. Says whether that may happen to the `$` or `$name` just read.
    fn joins_across_quotes(&self, context: Context, has_name: bool) -> bool {
        if !context.is_quoted_operand() && context != Context::InnerQuotes {
            return false;
        }
        let rest = &self.text[self.position..];
        let stripped = rest.iter().take_while(|byte| b"\"\\\n".contains(byte)).count();
        stripped > 0 && rest.get(stripped).is_some_and(|&byte| !has_name || is_name_byte(byte))
    }

    fn ansi_c_quotes(
        &mut self,
        parts: &mut Vec<Part>,
        context: Context,
        start: usize,
    ) -> Parsed<()> {
        self.position += 1;
        let inside = self.position;
        while self.find_escape_or(b'\'')?.ok_or_else(|| self.unclosed(start, "$'", "'"))? != b'\'' {
            self.position += 2;
        }
        self.position += 1;
        let written = &self.text[inside..self.position - 1];
        match ansi_c::decode(written) {
            Some(text) => {
                self.push_literal(parts, &text, context, start);
                let by_number = written.windows(2).any(|it| matches!(it, br"\u" | br"\U"));
                match (by_number, text.is_ascii()) {
                    (true, true) => self.note(Spelling::NumberedAscii, start),
                    (true, false) => parts.push(Part::Utf8Only),
                    (false, _) => {}
                }
            }
            None => parts.push(self.invalid_part(start, "this escape names no character")),
        }
        // To `read`, zsh's NUL and bash's nothing are the same delimiter.
        let before = self.text[..start].trim_ascii_end();
        let is_delimiter =
            written == br"\0" && (before.ends_with(b"-d") || before.ends_with(b"-rd"));
        if !is_delimiter && !ansi_c::is_portable(written) {
            parts.push(Part::BashOnly);
        }
        Ok(())
    }

    /// Moves to `closer` or to a backslash that has a byte after it, and returns which.
    fn find_escape_or(&mut self, closer: u8) -> Parsed<Option<u8>> {
        self.spend(1)?;
        let rest = &self.text[self.position..];
        let found = memchr::memchr2(b'\\', closer, rest);
        let found = found.filter(|&index| rest[index] == closer || index + 1 < rest.len());
        self.position += found.unwrap_or(0);
        Ok(found.map(|index| rest[index]))
    }

    pub(super) fn backticks(&mut self, context: Context) -> Parsed<Vec<Part>> {
        let start = self.position;
        self.position += 1;
        let mut excerpt = Excerpt::new(self.text, self.position);
        let mut ambiguous = false;
        while self.find_escape_or(b'`')?.ok_or_else(|| self.unclosed(start, "`", "`"))? != b'`' {
            let backslash = self.position;
            self.position += 2;
            match (self.text[backslash + 1], context) {
                (b'$' | b'`' | b'\\', _) | (b'"', Context::DoubleQuotes) => {
                    excerpt.omit(backslash..backslash + 1);
                }
                (b'\n', _) => excerpt.omit(backslash..backslash + 2),
                (b'"', Context::Word | Context::Body) => {}
                (b'"', _) | (_, Context::InnerQuotes) => ambiguous = true,
                _ => {}
            }
        }
        self.position += 1;
        if ambiguous {
            let message = "backslashes in backticks are unreliable here; use `$(…)`";
            return Ok(vec![self.invalid_part(start, message)]);
        }
        self.deferred_commands(excerpt, self.position - 1)
    }

    /// Commands that bash parses only when it runs them.
    fn deferred_commands(&self, excerpt: Excerpt, end: usize) -> Parsed<Vec<Part>> {
        self.read_excerpt(excerpt, end, |lexer| {
            lexer.read_list()?;
            let list = chains::list(mem::take(&mut lexer.list.tokens))?;
            Ok(vec![Part::Command(Rc::new(list))])
        })
    }

    pub(super) fn is_process_substitution(&self, position: usize) -> bool {
        matches!(self.text.get(position), Some(b'<' | b'>'))
            && self.text.get(self.past_continuations(position + 1)) == Some(&b'(')
    }

    pub(super) fn process_substitution(&mut self, context: Context) -> Parsed<Part> {
        let start = self.position;
        let reads = self.text[start] == b'>';
        self.position += 1;
        let opener = if reads { ">(" } else { "<(" };
        let part =
            self.substitution(start, opener, context, |list| Part::Process { reads, list })?;
        Ok(match context {
            Context::Word | Context::Regex | Context::Operand | Context::ReplacedPattern => part,
            _ => self.invalid_part(start, "bash reads this both as text and as a command"),
        })
    }

    /// Reads a list in parentheses.
    fn substitution(
        &mut self,
        start: usize,
        opener: &str,
        context: Context,
        part: impl FnOnce(Rc<List>) -> Part,
    ) -> Parsed<Part> {
        self.eat(b'(');
        let inside = self.position;
        let outer = mem::take(&mut self.list);
        self.list.in_substitution = true;
        let result = self.nested(Self::read_list);
        let ListState { tokens, pending_bodies, .. } = mem::replace(&mut self.list, outer);
        result?;
        if !self.eat(b')') {
            return Err(self.unclosed(start, opener, ")"));
        }
        if !pending_bodies.is_empty() {
            return Err(self.error(start, "put the here-document's body before the closing `)`"));
        }
        let has_arm = tokens.iter().any(|token| matches!(token.kind, TokenKind::CasePatterns(_)));
        if has_arm || memchr::memchr2(b'#', b'<', &self.text[inside..self.position]).is_some() {
            self.note(Spelling::UnevenSubstitution { is_quoted: !context.is_unquoted() }, inside);
        }
        if is_misprinted(&tokens) {
            let message = "bash 5.2 can misread commands after a here-document in a substitution";
            return Ok(self.invalid_part(start, message));
        }
        Ok(part(Rc::new(chains::list(tokens)?)))
    }

    fn bracket_arithmetic(&mut self, start: usize) -> Parsed<Part> {
        self.position += 1;
        let expression = self.word_in(Context::BracketArithmetic)?;
        if !self.eat(b']') {
            return Err(self.unclosed(start, "$[", "]"));
        }
        self.note(Spelling::DollarQuotes, start);
        Ok(Part::Arithmetic(Rc::new(expression)))
    }

    /// After `$`: arithmetic, or commands that start with a subshell, as in `$((a); b)`.
    fn double_parentheses(&mut self, start: usize) -> Parsed<Vec<Part>> {
        self.position += 1;
        let inside = self.position;
        if let Some(expression) = self.arithmetic(start)? {
            return Ok(vec![Part::Arithmetic(Rc::new(expression))]);
        }
        // Bash finds the end by counting parentheses, whatever they turn out to mean.
        self.parts(Context::Arithmetic)?;
        if !self.eat(b')') {
            return Err(self.unclosed(start, "$(", ")"));
        }
        self.note(Spelling::SubshellAfterDollar, start);
        self.deferred_commands(Excerpt::new(self.text, inside), self.position - 1)
    }

    /// After `(` in command position: the rest of `((…))`, or nothing if that opened a subshell.
    pub(super) fn arithmetic_command(&mut self) -> Parsed<Option<Word>> {
        let inside = self.position;
        if self.peek() != Some(b'(') {
            return Ok(None);
        }
        let expression = self.arithmetic(inside - 1)?;
        if expression.is_none() {
            let text = &self.text[inside..self.position];
            self.spend_on_rereading(text.len())?;
            // Bash reads this text again from a copy, but takes bodies from the lines after it.
            let has_body =
                !self.list.pending_bodies.is_empty() || memchr::memmem::find(text, b"<<").is_some();
            if has_body && text.contains(&b'\n') {
                return Err(self.error(inside - 1, "write `( (` to open two subshells here"));
            }
            self.position = inside;
        }
        Ok(expression)
    }

    /// Reads `(…)`, which is an expression if a second `)` follows directly.
    fn arithmetic(&mut self, start: usize) -> Parsed<Option<Word>> {
        self.eat(b'(');
        let expression = self.word_in(Context::Arithmetic)?;
        if !self.eat(b')') {
            return Err(self.unclosed(start, "((", "))"));
        }
        Ok(self.eat(b')').then_some(expression))
    }
}

/// Bash 5.2 prints a substitution's commands and parses that text again. After a here-document it
/// can leave out a `;` or put an operator on the wrong line. It gets two places right: the last
/// command, and the first if the whole list is one chain.
fn is_misprinted(tokens: &[Token]) -> bool {
    let has_body =
        |token: &Token| token.redirects.iter().any(|each| each.op == RedirectOp::HereDocument);
    let ends_chain =
        |token: &Token| matches!(token.kind, TokenKind::Semicolon | TokenKind::Ampersand);
    match tokens {
        [first, between @ .., _last, _terminator] => {
            between.iter().any(has_body) || (has_body(first) && between.iter().any(ends_chain))
        }
        _ => false,
    }
}
