//! From bash text to a typed tree.

mod tree;

pub(crate) use tree::*;

/// Parses a command or a script.
pub(crate) fn parse(text: &[u8]) -> Script {
    let span = Span { start: 0, end: text.len() };
    let message = "the parser is not written yet".to_owned();
    Script { list: Vec::new(), error: Some(SyntaxError { message, span, over_limit: false }) }
}
