//! Walks the grammar's tree, fills its placeholders from the tokens, and builds our own tree.
//!
//! Every leaf must be exactly the next token, and every token must be used. Recursion follows only
//! the nesting of compound commands, which the lexer has limited.

use std::rc::Rc;

use tree_sitter::TreeCursor;

use super::grammar::{self, Rule};
use super::token::{LoopHeader, Token, TokenKind};
use super::{
    CaseArm, Chain, Command, CommandKind, List, Parsed, Pipeline, Span, SyntaxError, invalid,
};

/// The list that `tokens` spell.
pub(super) fn list(mut tokens: Vec<Token>) -> Parsed<List> {
    if let Some(Token { kind: TokenKind::Semicolon, .. }) = tokens.last() {
        tokens.pop();
    }
    let Some(span) = tokens.first().map(|first| first.span) else { return Ok(Vec::new()) };
    let tree = grammar::parse_skeleton(&tokens).ok_or_else(|| misread(span))?;
    let mut walker = Walker {
        cursor: tree.walk(),
        past_last: false,
        tokens: tokens.into_iter(),
        offset: 0,
        span,
    };
    let list = walker.inside(Walker::list).filter(|_| walker.tokens.as_slice().is_empty());
    list.ok_or_else(|| misread(walker.span))
}

pub(super) fn misread(span: Span) -> Box<SyntaxError> {
    invalid("the grammar cannot tell how these commands are grouped", span)
}

pub(super) fn whole_command(token: Token) -> Option<Command> {
    let TokenKind::Command(kind) = token.kind else { return None };
    Some(Command { kind, redirects: token.redirects, span: token.span })
}

/// Its methods start at the cursor's node and end after the last node they read. They answer `None`
/// when the tree and the tokens disagree.
struct Walker<'tree> {
    cursor: TreeCursor<'tree>,
    /// The cursor's node has been read and has no next sibling.
    past_last: bool,
    tokens: std::vec::IntoIter<Token>,
    /// Where the next token stands in the skeleton.
    offset: usize,
    /// Of the last token taken.
    span: Span,
}

impl Walker<'_> {
    fn rule(&self) -> Option<Rule> {
        if self.past_last { None } else { Rule::of(self.cursor.node()) }
    }

    fn advance(&mut self) {
        self.past_last = !self.cursor.goto_next_sibling();
    }

    fn enter(&mut self) -> Option<()> {
        (!self.past_last && self.cursor.goto_first_child()).then_some(())
    }

    fn leave(&mut self) -> Option<()> {
        (self.past_last && self.cursor.goto_parent()).then(|| self.advance())
    }

    /// Lets `read` go through all the children of the node.
    fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.enter()?;
        let value = read(self)?;
        self.leave()?;
        Some(value)
    }

    fn next_kind(&self) -> Option<&TokenKind> {
        self.tokens.as_slice().first().map(|token| &token.kind)
    }

    fn take_token(&mut self) -> Option<Token> {
        let token = self.tokens.next()?;
        self.offset += token.kind.spelling().len() + 1;
        self.span = token.span;
        Some(token)
    }

    /// Takes the next token, which must be all that the node covers.
    fn leaf(&mut self) -> Option<Token> {
        let start = self.offset;
        let token = self.take_token()?;
        if self.past_last || self.cursor.node().byte_range() != (start..self.offset - 1) {
            return None;
        }
        self.advance();
        Some(token)
    }

    /// A leaf that the grammar must have read as an operator or a reserved word, not as a word.
    fn punctuation(&mut self) -> Option<Token> {
        if self.cursor.node().is_named() { None } else { self.leaf() }
    }

    fn mark(&mut self, spelling: &str) -> Option<Token> {
        self.punctuation().filter(|token| token.kind.spelling() == spelling)
    }

    fn list(&mut self) -> Option<List> {
        let mut list = Vec::new();
        while !matches!(self.rule(), None | Some(Rule::Elif | Rule::Else | Rule::DoGroup)) {
            let mut chain = self.chain()?;
            if let Some(TokenKind::Semicolon | TokenKind::Ampersand) = self.next_kind() {
                chain.background = matches!(self.punctuation()?.kind, TokenKind::Ampersand);
            }
            list.push(chain);
        }
        Some(list)
    }

    /// Visits the commands and operators of one statement from left to right, and groups them by
    /// bash's precedence. A long chain is a deep tree, so this does not recurse.
    fn chain(&mut self) -> Option<Chain> {
        let mut chain = Chain::default();
        let mut depth = 0_usize;
        loop {
            while self.rule() == Some(Rule::Sequence) {
                self.enter()?;
                depth += 1;
            }
            self.stage(chain.rest.last_mut().map_or(&mut chain.first, |(_, last)| last))?;
            while depth > 0 && self.past_last {
                self.leave()?;
                depth -= 1;
            }
            if depth == 0 {
                return Some(chain);
            }
            match self.punctuation()?.kind {
                TokenKind::Connector(connector) => {
                    chain.rest.push((connector, Pipeline::default()))
                }
                TokenKind::Pipe => {}
                _ => return None,
            }
        }
    }

    fn stage(&mut self, pipeline: &mut Pipeline) -> Option<()> {
        if let &TokenKind::Prefix { negated, timed } = self.next_kind()? {
            self.take_token();
            (pipeline.negated, pipeline.timed) = (negated, timed);
        }
        let command = match self.next_kind()? {
            TokenKind::NoCommand => return self.leaf().map(drop),
            TokenKind::FunctionName(_) | TokenKind::Coproc => self.prefixed_command()?,
            _ => self.command()?,
        };
        pipeline.stages.push(command);
        Some(())
    }

    fn prefixed_command(&mut self) -> Option<Command> {
        let prefix = self.take_token()?;
        let body = self.command()?;
        let span = Span { start: prefix.span.start, end: body.span.end };
        let kind = match prefix.kind {
            TokenKind::FunctionName(name) => CommandKind::Function { name, body: Rc::new(body) },
            _ => CommandKind::Coproc(Box::new(body)),
        };
        Some(Command { kind, redirects: Vec::new(), span })
    }

    fn command(&mut self) -> Option<Command> {
        let start = self.tokens.as_slice().first()?.span.start;
        let (kind, closer) = match self.rule()? {
            Rule::Command => return whole_command(self.leaf()?),
            Rule::Subshell => {
                self.enclosed("(", ")").map(|(list, closer)| (CommandKind::Subshell(list), closer))
            }
            Rule::Group => {
                self.enclosed("{", "}").map(|(list, closer)| (CommandKind::Group(list), closer))
            }
            Rule::If => self.inside(Self::if_command),
            Rule::While => self.inside(Self::while_command),
            Rule::For => self.inside(Self::for_command),
            Rule::Case => self.inside(Self::case_command),
            Rule::Sequence | Rule::Elif | Rule::Else | Rule::DoGroup | Rule::CaseItem => None,
        }?;
        let span = Span { start, end: closer.span.end };
        Some(Command { kind, redirects: closer.redirects, span })
    }

    /// A node that is a list between two marks, and the closing one.
    fn enclosed(&mut self, open: &str, close: &str) -> Option<(List, Token)> {
        self.inside(|walker| Some((walker.list_after(open)?, walker.mark(close)?)))
    }

    fn list_after(&mut self, mark: &str) -> Option<List> {
        self.mark(mark)?;
        self.list()
    }

    fn branch(&mut self, mark: &str) -> Option<(List, List)> {
        Some((self.list_after(mark)?, self.list_after("then")?))
    }

    fn if_command(&mut self) -> Option<(CommandKind, Token)> {
        let mut branches = vec![self.branch("if")?];
        while self.rule() == Some(Rule::Elif) {
            branches.push(self.inside(|walker| walker.branch("elif"))?);
        }
        let otherwise = match self.rule() {
            Some(Rule::Else) => Some(self.inside(|walker| walker.list_after("else"))?),
            _ => None,
        };
        Some((CommandKind::If { branches, otherwise }, self.mark("fi")?))
    }

    fn while_command(&mut self) -> Option<(CommandKind, Token)> {
        let until = self.punctuation()?.kind.spelling() == "until";
        let condition = self.list()?;
        let (body, done) = self.enclosed("do", "done")?;
        Some((CommandKind::While { until, condition, body }, done))
    }

    fn for_command(&mut self) -> Option<(CommandKind, Token)> {
        self.mark("for")?;
        let TokenKind::LoopHeader(header) = self.leaf()?.kind else { return None };
        self.mark(";")?;
        let (body, done) = self.enclosed("do", "done")?;
        let kind = match header {
            LoopHeader::Words { select, name, words } => {
                CommandKind::For { select, name, words, body }
            }
            LoopHeader::Arithmetic(expressions) => {
                let [init, condition, step] = *expressions;
                CommandKind::ArithmeticFor { init, condition, step, body }
            }
        };
        Some((kind, done))
    }

    fn case_command(&mut self) -> Option<(CommandKind, Token)> {
        self.mark("case")?;
        let TokenKind::CaseSubject(subject) = self.leaf()?.kind else { return None };
        self.mark("in")?;
        let mut arms = Vec::new();
        while self.rule() == Some(Rule::CaseItem) {
            arms.push(self.inside(Self::case_arm)?);
        }
        Some((CommandKind::Case { subject, arms }, self.mark("esac")?))
    }

    fn case_arm(&mut self) -> Option<CaseArm> {
        let TokenKind::CasePatterns(patterns) = self.leaf()?.kind else { return None };
        let body = self.list_after(")")?;
        let TokenKind::ArmEnd(end) = self.punctuation()?.kind else { return None };
        Some(CaseArm { patterns, body, end })
    }
}
