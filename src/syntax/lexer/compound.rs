//! The reserved words of compound commands, and the headers that follow them.

use std::mem;

use super::keyword::{Keyword, Opener};
use super::list::Place;
use super::word::Context;
use super::{Lexer, as_name, is_name_byte};
use crate::syntax::token::{LoopHeader, Token, TokenKind};
use crate::syntax::{ArmEnd, CommandKind, Parsed, Spelling, SyntaxError, Word};

/// A compound command that has not been closed yet.
pub(super) struct Frame {
    opener: &'static str,
    start: usize,
    section: Section,
    /// How many pipes the chain around the command had before it.
    outer_pipes: usize,
}

/// Which of a compound command's lists is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Subshell,
    Group,
    IfCondition,
    Then,
    Else,
    LoopCondition,
    LoopBody,
    /// The body in `for x in a; { …; }`.
    BracedLoopBody,
    CaseArm,
}

impl Section {
    fn closer(self) -> &'static str {
        match self {
            Self::Subshell => ")",
            Self::Group | Self::BracedLoopBody => "}",
            Self::IfCondition => "then",
            Self::Then | Self::Else => "fi",
            Self::LoopCondition => "do",
            Self::LoopBody => "done",
            Self::CaseArm => "esac",
        }
    }

    /// The section that `word` starts, if it may end this one without ending the command.
    fn followed_by(self, word: &str) -> Option<Section> {
        match (self, word) {
            (Self::IfCondition, "then") => Some(Self::Then),
            (Self::Then, "elif") => Some(Self::IfCondition),
            (Self::Then, "else") => Some(Self::Else),
            (Self::LoopCondition, "do") => Some(Self::LoopBody),
            _ => None,
        }
    }
}

impl Lexer<'_> {
    /// Reads the opener that ends at `end`, and whatever comes before the command's first list.
    pub(super) fn open(&mut self, opener: Opener, end: usize) -> Parsed<()> {
        let start = self.position;
        self.position = end;
        let (mark, section) = match opener {
            Opener::Parenthesis => match self.arithmetic_command()? {
                Some(word) => return self.push_whole(CommandKind::Arithmetic(word), start),
                None => ("(", Section::Subshell),
            },
            Opener::Brace => ("{", Section::Group),
            Opener::If => ("if", Section::IfCondition),
            Opener::While => ("while", Section::LoopCondition),
            Opener::Until => ("until", Section::LoopCondition),
            Opener::For | Opener::Select => return self.open_for(opener == Opener::Select, start),
            Opener::Case => return self.open_case(start),
            Opener::Test => {
                let test = self.conditional()?;
                return self.push_whole(CommandKind::Test(test), start);
            }
        };
        self.push(TokenKind::Mark(mark), start)?;
        self.push_frame(mark, start, section)
    }

    /// Reads `word`, which ends at `end` and must end the innermost section.
    pub(super) fn close(&mut self, word: &'static str, end: usize) -> Parsed<()> {
        let Some(mut frame) = self.list.frames.pop() else {
            let start = mem::replace(&mut self.position, end);
            return Err(self.error(start, format!("`{word}` has nothing to close or continue")));
        };
        let next = frame.section.followed_by(word);
        if next.is_none() && word != frame.section.closer() {
            return Err(self.unexpected(&format!("`{}`", frame.section.closer())));
        }
        self.end_chain()?;
        let start = mem::replace(&mut self.position, end);
        if let Some(next) = next {
            frame.section = next;
            self.list.frames.push(frame);
            self.list.place = Place::BeforePipeline;
            return self.push(TokenKind::Mark(word), start);
        }
        if frame.section == Section::CaseArm && self.in_arm() {
            self.push(TokenKind::ArmEnd(ArmEnd::Break), start)?;
        }
        self.depth -= 1;
        self.list.pipes = frame.outer_pipes;
        let mark = if frame.section == Section::BracedLoopBody { "done" } else { word };
        self.push_ending(TokenKind::Mark(mark), start)
    }

    pub(super) fn unclosed_frame(&mut self, frame: &Frame) -> Box<SyntaxError> {
        self.unclosed(frame.start, frame.opener, frame.section.closer())
    }

    fn push_frame(&mut self, opener: &'static str, start: usize, section: Section) -> Parsed<()> {
        let outer_pipes = mem::take(&mut self.list.pipes);
        self.list.frames.push(Frame { opener, start, section, outer_pipes });
        self.list.place = Place::BeforePipeline;
        self.descend()
    }

    fn push_whole(&mut self, kind: CommandKind, start: usize) -> Parsed<()> {
        self.push_ending(TokenKind::Command(kind), start)
    }

    /// Pushes the last token of a compound command, with the redirects that follow it.
    fn push_ending(&mut self, kind: TokenKind, start: usize) -> Parsed<()> {
        let mut token = Token { kind, redirects: Vec::new(), span: self.span_from(start) };
        while self.redirect(&mut token.redirects)? {}
        if let Some(last) = token.redirects.last() {
            token.span.end = last.span.end;
            // After a redirect no word is reserved.
            if self.at_word() {
                return Err(self.unexpected("`;`, a newline or an operator"));
            }
        }
        self.list.place = Place::AfterCommand;
        self.push_token(token)
    }

    fn open_for(&mut self, select: bool, start: usize) -> Parsed<()> {
        self.push(TokenKind::Mark("for"), start)?;
        self.skip_blanks();
        let header = if !select && self.eat_pair(b'(', b'(') {
            self.arithmetic_header()?
        } else {
            self.words_header(select)?
        };
        self.push(TokenKind::LoopHeader(header), start)?;
        self.push(TokenKind::Semicolon, self.position)?;
        self.skip_lines()?;
        let body = self.position;
        let section = if self.eat_word("do") {
            Section::LoopBody
        } else if self.eat_word("{") {
            self.note(Spelling::BracedLoopBody, body);
            Section::BracedLoopBody
        } else {
            return Err(self.unexpected("`do`"));
        };
        self.push(TokenKind::Mark("do"), body)?;
        self.push_frame(if select { "select" } else { "for" }, start, section)
    }

    fn arithmetic_header(&mut self) -> Parsed<LoopHeader> {
        let mut expression = |closer: u8| {
            let word = self.word_in(Context::LoopExpression)?;
            if self.eat(closer) {
                Ok(word)
            } else {
                Err(self.unexpected("`((start; test; step))`"))
            }
        };
        let expressions = [expression(b';')?, expression(b';')?, expression(b')')?];
        if !self.eat(b')') {
            return Err(self.unexpected("`))`"));
        }
        self.skip_blanks();
        self.eat(b';');
        Ok(LoopHeader::Arithmetic(Box::new(expressions)))
    }

    fn words_header(&mut self, select: bool) -> Parsed<LoopHeader> {
        let start = self.position;
        let variable = self.required_word("a variable's name")?;
        let Some(name) = variable.as_bare().and_then(as_name).map(str::to_owned) else {
            return Err(self.error(start, "a loop's variable must be a plain name"));
        };
        match self.skip_blanks() {
            Some(b'{') => return Err(self.unexpected("`in` or `do`")),
            Some(b';') => {
                self.position += 1;
                return Ok(LoopHeader::Words { select, name, words: None });
            }
            _ => self.skip_lines()?,
        };
        if !self.eat_word("in") {
            return Ok(LoopHeader::Words { select, name, words: None });
        }
        let mut words = Vec::new();
        while self.skip_blanks() != Some(b'\n') && !self.eat(b';') {
            words.push(self.required_word("a word, `;` or a newline")?);
        }
        Ok(LoopHeader::Words { select, name, words: Some(words) })
    }

    fn open_case(&mut self, start: usize) -> Parsed<()> {
        self.push(TokenKind::Mark("case"), start)?;
        let subject = self.required_word("a word")?;
        self.push(TokenKind::CaseSubject(subject), start)?;
        self.skip_lines()?;
        if !self.eat_word("in") {
            return Err(self.unexpected("`in`"));
        }
        self.push(TokenKind::Mark("in"), start)?;
        self.push_frame("case", start, Section::CaseArm)?;
        self.start_arm()
    }

    /// Inside `case`: whether an arm has begun and lacks its terminator.
    fn in_arm(&self) -> bool {
        let last = self.list.tokens.last().map(|token| &token.kind);
        !matches!(last, Some(TokenKind::ArmEnd(_) | TokenKind::Mark("in")))
    }

    /// Goes on after `;;`, `;&` or `;;&`.
    pub(super) fn end_arm(&mut self, end: ArmEnd, start: usize) -> Parsed<()> {
        if self.list.frames.last().is_none_or(|frame| frame.section != Section::CaseArm) {
            return Err(self.error(start, "this operator can only end an arm of `case`"));
        }
        self.push(TokenKind::ArmEnd(end), start)?;
        self.start_arm()
    }

    /// Reads an arm's patterns, or `esac`.
    fn start_arm(&mut self) -> Parsed<()> {
        self.skip_lines()?;
        self.list.place = Place::BetweenChains;
        if let Some((Keyword::Closer("esac"), end)) = self.peek_keyword() {
            return self.close("esac", end);
        }
        let start = self.position;
        self.eat(b'(');
        let mut patterns = vec![self.required_word("a pattern or `esac`")?];
        while self.skip_blanks() == Some(b'|') {
            self.position += 1;
            patterns.push(self.required_word("a pattern")?);
        }
        if !self.eat(b')') {
            return Err(self.unexpected("`)` after the pattern"));
        }
        self.push(TokenKind::CasePatterns(patterns), start)?;
        self.push(TokenKind::Mark(")"), start)
    }

    /// Reads a definition that starts with `function`, which ends at `end`.
    pub(super) fn function_keyword(&mut self, end: usize) -> Parsed<()> {
        let start = mem::replace(&mut self.position, end);
        self.note(Spelling::FunctionKeyword, start);
        let name = self.required_word("a function's name")?;
        self.eat_empty_parentheses();
        self.function_body(&name, start)
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        self.skip_blanks();
        let start = self.position;
        let found = self.eat(b'(') && self.skip_blanks() == Some(b')');
        self.position = if found { self.position + 1 } else { start };
        found
    }

    pub(super) fn function_body(&mut self, name: &Word, start: usize) -> Parsed<()> {
        let Some(name) = name.as_bare() else {
            return Err(self.error(start, "a function's name cannot hold quotes or expansions"));
        };
        self.push(TokenKind::FunctionName(name.to_vec()), start)?;
        self.skip_lines()?;
        match self.peek_keyword() {
            Some((Keyword::Opener(opener), end)) => self.open(opener, end),
            _ => Err(self.unexpected("a function's body, such as `{ …; }`")),
        }
    }

    /// Reads the command after `coproc`, which ends at `end`.
    pub(super) fn coproc(&mut self, end: usize) -> Parsed<()> {
        let start = mem::replace(&mut self.position, end);
        self.push(TokenKind::Coproc, start)?;
        let mut keyword = self.peek_keyword();
        let command = self.position;
        // The first word names the coprocess only if a compound command follows.
        if keyword.is_none()
            && !self.take_while(is_name_byte).is_empty()
            && matches!(self.peek(), Some(b' ' | b'\t' | b'('))
        {
            keyword = self.peek_keyword();
        }
        match keyword {
            Some((Keyword::Opener(opener), end)) => self.open(opener, end),
            None | Some((Keyword::Time, _)) => {
                self.position = command;
                self.simple_command()
            }
            Some(_) => Err(self.unexpected("a command")),
        }
    }
}
