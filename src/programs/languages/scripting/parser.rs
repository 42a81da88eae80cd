//! Running tree-sitter, and looking at its nodes.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use crate::programs::framework::common::parse_tree::Node;
use crate::work;

/// The error ends the sentence "Python's code …".
pub type Lowered<T> = Result<T, String>;

/// The parser reports once in about a hundred operations, which is one of its `rounds`.
pub fn parse(grammar: &Language, source: &str, mut rounds: usize) -> Lowered<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).map_err(|error| error.to_string())?;

    // Recovery from an error is slow, and of no use.
    let mut progress = |state: &ParseState| {
        rounds = rounds.saturating_sub(1);
        if rounds > 0 && !state.has_error() && work::afford(work::PARSER_ROUND) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();

    let tree = parser.parse_with_options(&mut read, None, Some(options));
    tree.filter(|tree| !tree.root_node().has_error()).ok_or_else(|| "cannot be parsed".into())
}

/// The named children, without comments.
pub fn parts(node: Node) -> Vec<Node> {
    node.named_children().filter(|child| !child.is_extra()).collect()
}

pub fn field<'t>(node: Node<'t>, name: &'static str) -> Lowered<Node<'t>> {
    node.child_by_field_name(name).ok_or_else(|| unclear(node))
}

pub fn first(node: Node) -> Lowered<Node> {
    node.named_children().find(|child| !child.is_extra()).ok_or_else(|| unclear(node))
}

pub fn has_token(node: Node, token: &str) -> bool {
    node.children().any(|child| child.kind() == token)
}

pub fn unclear(node: Node) -> String {
    format!("cannot be read with certainty at line {}", node.start_position().row + 1)
}
