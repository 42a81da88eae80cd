//! Command lists: operators, and what may come after what.

use std::mem;

use super::Lexer;
use super::compound::Frame;
use super::here_document::PendingBody;
use super::keyword::Keyword;
use crate::limits::{MAX_PIPES, MAX_TOKENS};
use crate::syntax::token::{Token, TokenKind};
use crate::syntax::{ArmEnd, Connector, Parsed, Script, Spelling, chains};

/// The tokens of a script or of one substitution, and what is open at their end.
#[derive(Default)]
pub(super) struct ListState {
    pub tokens: Vec<Token>,
    /// The open compound commands, outermost first.
    pub frames: Vec<Frame>,
    pub pending_bodies: Vec<PendingBody>,
    pub place: Place,
    /// The list ends at a `)`.
    pub in_substitution: bool,
    /// How many pipes the current chain has.
    pub pipes: usize,
    /// How many of the tokens make up complete top-level lines.
    complete: usize,
}

/// What the last token was.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Place {
    /// The list may go on or end.
    #[default]
    BetweenChains,
    /// A pipeline must follow.
    BeforePipeline,
    /// A command must follow.
    AfterPipe,
    /// An operator must follow, or something that ends the list.
    AfterCommand,
}

impl Lexer<'_> {
    /// Reads the whole text.
    pub(super) fn script(&mut self) -> Script {
        let error = self.read_list().err();
        let mut tokens = mem::take(&mut self.list.tokens);
        if error.is_some() {
            tokens.truncate(self.list.complete);
        }
        let notes = self.spent.notes.take();
        match chains::list(tokens) {
            Ok(list) => Script { list, error: error.map(|error| *error), notes },
            Err(error) => Script { error: Some(*error), ..Script::default() },
        }
    }

    /// Reads tokens up to the end of the text, or up to the `)` that ends a substitution.
    pub(super) fn read_list(&mut self) -> Parsed<()> {
        loop {
            let next = self.skip_blanks();
            let start = self.position;
            match next {
                None => return self.end_list(),
                Some(b')') if self.list.in_substitution && self.list.frames.is_empty() => {
                    return self.end_list();
                }
                Some(b')') => self.close(")", start + 1)?,
                Some(b'\n') => self.end_line()?,
                Some(b';') => self.semicolon()?,
                Some(b'&') if self.peek_second() != Some(b'>') => self.ampersand()?,
                Some(b'|') => self.bar()?,
                Some(_) => match self.peek_keyword() {
                    Some((Keyword::Closer(closer), end)) => self.close(closer, end)?,
                    keyword => self.stage(keyword)?,
                },
            }
        }
    }

    pub(super) fn push(&mut self, kind: TokenKind, start: usize) -> Parsed<()> {
        self.push_token(Token { kind, redirects: Vec::new(), span: self.span_from(start) })
    }

    pub(super) fn push_token(&mut self, token: Token) -> Parsed<()> {
        self.spent.tokens.set(self.spent.tokens.get() + 1);
        if self.spent.tokens.get() > MAX_TOKENS {
            let message = format!("the text has more than {MAX_TOKENS} commands and operators");
            return Err(self.over_limit(message));
        }
        self.list.tokens.push(token);
        Ok(())
    }

    /// Checks that the list may end here, and ends its last chain.
    pub(super) fn end_chain(&mut self) -> Parsed<()> {
        match self.list.place {
            Place::BetweenChains => Ok(()),
            Place::AfterCommand => self.separator(TokenKind::Semicolon, self.position),
            Place::BeforePipeline | Place::AfterPipe => Err(self.unexpected("a command")),
        }
    }

    fn separator(&mut self, kind: TokenKind, start: usize) -> Parsed<()> {
        self.list.place = Place::BetweenChains;
        self.list.pipes = 0;
        self.push(kind, start)
    }

    fn end_list(&mut self) -> Parsed<()> {
        if let Some(frame) = self.list.frames.pop() {
            return Err(self.unclosed_frame(&frame));
        }
        self.end_chain()
    }

    fn end_line(&mut self) -> Parsed<()> {
        if self.list.place == Place::AfterCommand {
            self.end_chain()?;
        }
        self.newline()?;
        if self.list.place == Place::BetweenChains && self.list.frames.is_empty() {
            self.list.complete = self.list.tokens.len();
        }
        Ok(())
    }

    /// Consumes the first byte of an operator, which must follow a command.
    fn start_operator(&mut self) -> Parsed<usize> {
        if self.list.place != Place::AfterCommand {
            return Err(self.unexpected("a command"));
        }
        self.position += 1;
        Ok(self.position - 1)
    }

    fn semicolon(&mut self) -> Parsed<()> {
        if !matches!(self.peek_second(), Some(b';' | b'&')) {
            let start = self.start_operator()?;
            return self.separator(TokenKind::Semicolon, start);
        }
        self.end_chain()?;
        let start = self.position;
        self.position += 1;
        let end = match (self.eat(b';'), self.eat(b'&')) {
            (true, true) => ArmEnd::TestNext,
            (true, false) => ArmEnd::Break,
            (false, _) => ArmEnd::FallThrough,
        };
        self.end_arm(end, start)
    }

    fn ampersand(&mut self) -> Parsed<()> {
        let start = self.start_operator()?;
        if self.eat(b'&') {
            return self.connector(Connector::And, start);
        }
        if self.eat(b'|') || self.eat(b'!') {
            return Err(self.error(start, "`&|` and `&!` are zsh syntax; use `& disown`"));
        }
        self.separator(TokenKind::Ampersand, start)
    }

    fn bar(&mut self) -> Parsed<()> {
        let start = self.start_operator()?;
        if self.eat(b'|') {
            return self.connector(Connector::Or, start);
        }
        if self.eat(b'&') {
            self.note(Spelling::PipeBoth, start);
            self.join_standard_error(start);
        }
        self.list.pipes += 1;
        if self.list.pipes > MAX_PIPES {
            return Err(self.over_limit(format!("a chain has more than {MAX_PIPES} pipes")));
        }
        self.list.place = Place::AfterPipe;
        self.push(TokenKind::Pipe, start)
    }

    fn connector(&mut self, connector: Connector, start: usize) -> Parsed<()> {
        self.list.place = Place::BeforePipeline;
        self.push(TokenKind::Connector(connector), start)
    }

    /// Reads the start of a pipeline's stage. `keyword` is what `peek_keyword` has found there.
    fn stage(&mut self, mut keyword: Option<(Keyword, usize)>) -> Parsed<()> {
        if self.list.place == Place::AfterCommand {
            return Err(self.unexpected("`;`, a newline or an operator"));
        }
        if self.list.place != Place::AfterPipe
            && let Some((Keyword::Not | Keyword::Time, _)) = keyword
        {
            self.pipeline_prefix()?;
            if matches!(self.skip_blanks(), None | Some(b'\n' | b';')) {
                self.note(Spelling::OddPrefix, self.position);
                self.list.place = Place::AfterCommand;
                return self.push(TokenKind::NoCommand, self.position);
            }
            keyword = self.peek_keyword();
        }
        match keyword {
            // After a pipe, `time` is the program of that name.
            None | Some((Keyword::Time, _)) => self.simple_command(),
            Some((Keyword::Opener(opener), end)) => self.open(opener, end),
            Some((Keyword::Function, end)) => self.function_keyword(end),
            Some((Keyword::Coproc, end)) => self.coproc(end),
            Some((Keyword::Not | Keyword::Closer(_) | Keyword::Misplaced, _)) => {
                Err(self.unexpected("a command"))
            }
        }
    }

    /// Any run of `!` and `time`.
    fn pipeline_prefix(&mut self) -> Parsed<()> {
        let start = self.position;
        let (mut negated, mut timed, mut count) = (false, false, 0);
        loop {
            self.spend(1)?;
            if self.eat_negation() {
                negated = !negated;
            } else if self.eat_word("time") {
                timed = true;
                self.eat_word("-p");
                count += usize::from(self.eat_word("--"));
                // `$(time <file)` must not be taken for `$(<file)`.
                let is_inner = self.list.in_substitution || self.origin.is_some();
                if is_inner && matches!(self.skip_blanks(), Some(b'<' | b'0')) {
                    return Err(self.error(start, "put the redirect after the timed command"));
                }
            } else {
                break;
            }
            count += 1;
        }

        if count > 1 {
            self.note(Spelling::OddPrefix, start);
        }
        if negated || timed {
            self.push(TokenKind::Prefix { negated, timed }, start)?;
        }
        Ok(())
    }
}
