//! From bash text to a typed tree.
//!
//! On raw text tree-sitter-bash misreads words and here-documents, drops commands without an error
//! and can crash. So the [`lexer`] reads everything whose meaning depends on single bytes, and
//! hands on a [`token`] for each simple command, operator and reserved word, and [`chains`] groups
//! them. For a compound command, the [`grammar`] parses a skeleton of its tokens, and [`lower`]
//! builds the [`tree`] from the grammar's, checking each leaf against its token.

mod chains;
mod grammar;
mod lexer;
mod lower;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod word;

pub(crate) use tree::*;

/// The error is boxed to keep the frames of the recursive readers small.
type Parsed<T> = Result<T, Box<SyntaxError>>;

/// Parses a command or a script.
pub(crate) fn parse(text: &[u8]) -> Script {
    if let Err(error) = refuse_nul(text) {
        return Script { error: Some(*error), ..Script::default() };
    }
    let mut script = lexer::script(text);
    if let Some(error @ SyntaxError { over_limit: false, .. }) = &mut script.error
        && memchr::memmem::find(text, b"\r\n").is_some()
    {
        error.message.push_str(" (lines end in CRLF, and bash takes the CR for part of a word)");
    }
    script
}

/// Reads `text` like the inside of double quotes, as bash does with an array's subscript. Text that
/// cannot be read becomes a [`Part::Invalid`].
pub(crate) fn parse_expansions(text: &[u8]) -> Word {
    let parts = refuse_nul(text).and_then(|()| lexer::expansions(text));
    let parts = parts.unwrap_or_else(|error| vec![Part::Invalid(*error)]);
    Word { parts, span: Span { start: 0, end: text.len() } }
}

fn refuse_nul(text: &[u8]) -> Parsed<()> {
    match memchr::memchr(0, text) {
        Some(start) => {
            Err(invalid("a command cannot hold a NUL byte", Span { start, end: start + 1 }))
        }
        None => Ok(()),
    }
}

fn invalid(message: impl Into<String>, span: Span) -> Box<SyntaxError> {
    Box::new(SyntaxError { message: message.into(), span, over_limit: false })
}
