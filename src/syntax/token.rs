//! What the lexer hands to the grammar.

use super::{ArmEnd, CommandKind, Connector, Redirect, Span, Word};

pub(super) struct Token {
    pub kind: TokenKind,
    /// Of a whole command, or of the compound command that this token closes.
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

pub(super) enum TokenKind {
    /// A command with no list inside: a simple one, `(( … ))` or `[[ … ]]`.
    Command(CommandKind),
    /// What a lone `time` or `!` applies to.
    NoCommand,
    Connector(Connector),
    Pipe,
    /// `;` or a newline that ends a chain. One also stands before a reserved word that follows a
    /// compound command directly, as in `fi done`.
    Semicolon,
    Ampersand,
    /// A reserved word or a parenthesis, as the skeleton spells it.
    Mark(&'static str),
    /// What stands between `for` or `select` and the body.
    LoopHeader(LoopHeader),
    CaseSubject(Word),
    CasePatterns(Vec<Word>),
    ArmEnd(ArmEnd),
    /// The grammar allows these three before only some of the commands that bash does, so they
    /// stay out of the skeleton. Each applies to the command that follows it.
    Prefix {
        negated: bool,
        timed: bool,
    },
    FunctionName(Vec<u8>),
    Coproc,
}

pub(super) enum LoopHeader {
    Words { select: bool, name: String, words: Option<Vec<Word>> },
    Arithmetic(Box<[Word; 3]>),
}

impl TokenKind {
    /// The token's text in the skeleton: one leaf of the grammar's tree, or nothing.
    pub fn spelling(&self) -> &'static str {
        match self {
            Self::Command(_) | Self::NoCommand => "c",
            Self::Connector(Connector::And) => "&&",
            Self::Connector(Connector::Or) => "||",
            Self::Pipe => "|",
            Self::Semicolon => ";",
            Self::Ampersand => "&",
            Self::Mark(spelling) => spelling,
            Self::LoopHeader(_) | Self::CaseSubject(_) | Self::CasePatterns(_) => "w",
            Self::ArmEnd(_) => ";;",
            Self::Prefix { .. } | Self::FunctionName(_) | Self::Coproc => "",
        }
    }
}
