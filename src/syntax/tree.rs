//! The typed tree that the shell layer interprets. Text is bytes, as it is to bash.

use std::rc::Rc;

use crate::bytes::Bytes;

/// Byte offsets into the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

/// A parsed text. Bash runs the complete lines before an error, so those are in `list`.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub list: List,
    pub error: Option<SyntaxError>,
    pub notes: Vec<Note>,
}

/// A spelling that the tree does not show, and that matters to some shell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Note {
    pub spelling: Spelling,
    pub span: Span,
    /// It stands in a substitution or a here-document.
    pub is_inner: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// `$'…'`, `$"…"` or `$[…]`.
    DollarQuotes,
    /// `$'\u0041'`
    NumberedAscii,
    /// `[[ … ]]` with parentheses, several lines, `&&`, `||`, `<`, `>` or `=~`.
    CompoundTest,
    FunctionKeyword,
    /// `for x in a; { …; }`
    BracedLoopBody,
    /// `|&`
    PipeBoth,
    /// `! !`, `! time`, or a `!` or `time` with no command.
    OddPrefix,
    /// `$((a); b)`
    SubshellAfterDollar,
    /// `"${x:-'}'}"`
    QuotedBrace,
    /// `"${x:-\}}"`
    EscapedBrace,
    /// `${x/"/"/_}`
    SlashInPattern,
    LastBackslash,
    /// `@(a|b)` and the like.
    GlobGroup,
    /// `!(` where it negates.
    NegatedGroup,
    /// The inside and the `)` of a substitution in which a here-document, a comment or `case` may
    /// leave quotes or parentheses unpaired.
    UnevenSubstitution {
        is_quoted: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct SyntaxError {
    pub message: String,
    pub span: Span,
    /// The text may be valid, but is too large or too deep.
    pub over_limit: bool,
}

/// Chains that run one after another.
pub(crate) type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug, Default)]
pub(crate) struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    /// Ended by `&`.
    pub background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Connector {
    And,
    Or,
}

/// `|&` is a last `2>&1` on the stage before it.
#[derive(Debug, Default)]
pub(crate) struct Pipeline {
    pub negated: bool,
    pub timed: bool,
    /// Empty only for a lone `time` or `!`.
    pub stages: Vec<Command>,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub kind: CommandKind,
    /// In the order written.
    pub redirects: Vec<Redirect>,
    /// Includes the redirects, but no here-document's body.
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum CommandKind {
    /// An argument of `declare`, `local`, `export` and the like stays a word; in `x=(a b)` that
    /// word ends with a [`Part::Array`].
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Subshell(List),
    Group(List),
    /// Each branch is a condition and its body.
    If {
        branches: Vec<(List, List)>,
        otherwise: Option<List>,
    },
    While {
        until: bool,
        condition: List,
        body: List,
    },
    /// `words` is `None` without `in`.
    For {
        select: bool,
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    /// The three expressions are read like the inside of double quotes.
    ArithmeticFor {
        init: Word,
        condition: Word,
        step: Word,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    /// The definition's redirects are the body's.
    Function {
        name: Vec<u8>,
        body: Rc<Command>,
    },
    /// `(( … ))`, read like the inside of double quotes.
    Arithmetic(Word),
    /// `[[ … ]]`.
    Test(Test),
    Coproc(Box<Command>),
}

#[derive(Debug)]
pub(crate) struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub end: ArmEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArmEnd {
    /// `;;`, or nothing.
    Break,
    /// `;&`
    FallThrough,
    /// `;;&`
    TestNext,
}

#[derive(Debug)]
pub(crate) enum Test {
    Word(Word),
    /// An operator such as `-f`, and its operand.
    Unary(String, Word),
    /// An operator such as `==`, `<`, `=~` or `-eq`, between its operands.
    Binary(Word, String, Word),
    Not(Box<Test>),
    /// Flat, so that a long chain is not a deep tree.
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// `name=value`, `name+=value` or `name[index]=value`.
#[derive(Debug)]
pub(crate) struct Assignment {
    pub name: String,
    pub index: Option<Word>,
    pub append: bool,
    /// For `name=(a b)`, a single [`Part::Array`].
    pub value: Word,
}

/// One word of `(a [5]=b [k]+=c)`.
#[derive(Debug)]
pub(crate) struct ArrayElement {
    pub index: Option<Word>,
    pub append: bool,
    pub value: Word,
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub descriptor: Descriptor,
    pub op: RedirectOp,
    /// For a here-document, its body: only quoted parts and expansions, with `<<-` tabs removed.
    pub target: Word,
    pub span: Span,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Descriptor {
    Default,
    Number(u32),
    /// `{name}>file`
    Variable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RedirectOp {
    /// `<`
    Read,
    /// `>`
    Write,
    /// `>|`
    Clobber,
    /// `>>`
    Append,
    /// `<>`
    ReadWrite,
    /// `&>`
    WriteBoth,
    /// `&>>`
    AppendBoth,
    /// `<&`
    DuplicateInput,
    /// `>&`, whose target may also be `-` or a file.
    DuplicateOutput,
    /// `<<` and `<<-`
    HereDocument,
    /// `<<<`
    HereString,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    pub parts: Vec<Part>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    /// Unquoted text, in which braces, `~` and globs (extended ones too) are live. Never empty,
    /// and never beside another `Bare`.
    Bare(Bytes),
    /// Text from `'…'`, `$'…'`, a backslash or the inside of `"…"`, with its escapes decoded.
    Quoted(Bytes),
    /// `"…"` or `$"…"`. It holds no `Bare` part.
    DoubleQuoted(Vec<Part>),
    Parameter(Rc<Parameter>),
    /// `$(…)` or backticks.
    Command(Rc<List>),
    /// `<(…)`, or `>(…)` when the command reads what is written to it.
    Process {
        reads: bool,
        list: Rc<List>,
    },
    /// `$((…))` or `$[…]`, read like the inside of double quotes.
    Arithmetic(Rc<Word>),
    Array(Rc<[ArrayElement]>),
    /// Stands for nothing. It follows quotes that zsh reads otherwise: `$"…"`, and some `$'…'`.
    BashOnly,
    /// Stands for nothing. It follows a `$'…'` that is decoded right only for a UTF-8 locale.
    Utf8Only,
    /// Text that bash rejects or reads only on expanding it, such as `${(U)x}` or backticks around
    /// a syntax error, and text that it is known to misread.
    Invalid(SyntaxError),
}

/// `$name` or `${…}`.
#[derive(Debug)]
pub(crate) struct Parameter {
    /// A variable's name, digits, or one of `@ * # ? - $ !`.
    pub name: String,
    pub subscript: Option<Subscript>,
    /// `${!name}`. With `[@]` or `[*]` that means the keys.
    pub indirect: bool,
    pub operation: Operation,
    pub braced: bool,
}

#[derive(Debug)]
pub(crate) enum Subscript {
    /// `[@]`
    At,
    /// `[*]`
    Star,
    Index(Word),
}

/// In patterns and replacements, unquoted text is `Bare` even inside double quotes. In the word of
/// a `Fallback` inside double quotes, it is `Quoted`.
#[derive(Debug)]
pub(crate) enum Operation {
    None,
    /// `${#name}`
    Length,
    /// `-`, `=`, `?` and `+`. With `colon`, an empty value counts as unset.
    Fallback {
        kind: Fallback,
        colon: bool,
        word: Word,
    },
    /// `#`, `##`, `%` and `%%`.
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Word,
    },
    /// `/`, `//`, `/#` and `/%`.
    Replace {
        place: ReplacePlace,
        pattern: Word,
        replacement: Word,
    },
    /// `:offset` and `:offset:length`, read like the inside of double quotes.
    Slice {
        offset: Word,
        length: Option<Word>,
    },
    /// `^`, `^^`, `,` and `,,`.
    Case {
        upper: bool,
        all: bool,
        pattern: Word,
    },
    /// `@Q`, `@U`, `@P` and so on.
    Transform(u8),
    /// `${!prefix*}` and `${!prefix@}`.
    Names,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fallback {
    Default,
    Assign,
    Error,
    Alternative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReplacePlace {
    First,
    All,
    Start,
    End,
}
