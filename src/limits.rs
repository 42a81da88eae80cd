//! Every budget of an analysis. They are counts, not clocks, so that answers are repeatable.

/// The longest command that is analyzed, in bytes. A longer one is answered with [`Reason::Limit`].
///
/// [`Reason::Limit`]: crate::Reason::Limit
pub const MAX_COMMAND_BYTES: usize = 16 << 20;

/// How deep compound commands, substitutions and `${…}` may stand inside one another.
pub(crate) const MAX_SYNTAX_NESTING: usize = 64;

/// How many simple commands, operators and reserved words a text may hold. A line of an ordinary
/// script has two or three.
pub(crate) const MAX_TOKENS: usize = 50_000;

/// How many pipes one chain of `&&` and `||` may hold. The grammar reads pipes ambiguously, and
/// slows down on long runs of them.
pub(crate) const MAX_PIPES: usize = 500;

/// How much work the lexer may do. A step is a run of plain text, a quote, an escape or an
/// expansion, or [`REREAD_BYTES_PER_STEP`] bytes that have to be read once more.
pub(crate) const MAX_LEXER_STEPS: usize = 600_000;

/// Backticks and here-documents are read twice, and so is a `((` that turns out to open subshells.
/// This rate lets the longest command be one here-document.
pub(crate) const REREAD_BYTES_PER_STEP: usize = 32;
