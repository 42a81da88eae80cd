//! JavaScript's text: parsing, string literals, and which names are ever assigned to.

use std::collections::HashSet;
use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::limits::{MAX_NODE_BYTES, MAX_NODE_PARSER_ROUNDS};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::{Outcome, Stop};
use crate::work;

pub(super) fn parse(source: &str) -> Result<Tree, &'static str> {
    if source.len() > MAX_NODE_BYTES {
        return Err("node's code is too long to follow");
    }
    let unreadable = "node's code could not be parsed";
    // Node and the grammar may differ on where these end a line or start a comment.
    let has_lone_return = source.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    if has_lone_return || source.contains(['\u{2028}', '\u{2029}', '\0']) {
        return Err(unreadable);
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).map_err(|_| unreadable)?;
    let mut rounds = 0;
    let mut progress = |state: &ParseState| {
        rounds += 1;
        if rounds > MAX_NODE_PARSER_ROUNDS || state.has_error() || !work::afford(work::PARSER_ROUND)
        {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    tree.filter(|tree| !tree.root_node().has_error()).ok_or(unreadable)
}

/// The named children, without comments.
pub(super) fn parts(node: Node) -> Vec<Node> {
    node.named_children().filter(|part| !part.is_extra()).collect()
}

pub(super) fn has_keyword(node: Node, keyword: &str) -> bool {
    node.children().any(|child| child.kind() == keyword)
}

pub(super) fn text<'t>(source: &'t str, node: Node) -> &'t str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The names that a pattern binds or assigns to.
pub(super) fn names_in<'t>(source: &'t str, pattern: Node) -> Vec<&'t str> {
    let (mut names, mut pending) = (Vec::new(), vec![pattern]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" | "undefined" => {
                names.push(text(source, node));
            }
            "pair_pattern" => pending.extend(node.child_by_field_name("value")),
            "assignment_pattern" | "object_assignment_pattern" => {
                pending.extend(node.child_by_field_name("left"));
            }
            "member_expression" | "subscript_expression" => {}
            _ => pending.extend(parts(node)),
        }
    }
    names
}

/// Names whose value may change, in any scope. All others keep the value that they are given.
#[derive(Default)]
pub(super) struct Changing<'t> {
    pub assigned: HashSet<&'t str>,
    /// By `++` or `--`.
    pub counted: HashSet<&'t str>,
}

impl<'t> Changing<'t> {
    pub fn find(source: &'t str, root: Node) -> Outcome<Self> {
        let mut found = Self::default();
        // Each node, with whether it stands directly in a function's body or the program.
        let mut pending = vec![(root, true)];
        while let Some((node, is_top)) = pending.pop() {
            let names = |node: Node, field: &'static str| {
                node.child_by_field_name(field).map_or(Vec::new(), |it| names_in(source, it))
            };
            let kind = node.kind();
            match kind {
                "assignment_expression" | "augmented_assignment_expression" => {
                    found.assigned.extend(names(node, "left"));
                }
                "update_expression" => found.counted.extend(names(node, "argument")),
                "for_in_statement" if !has_keyword(node, "const") && !has_keyword(node, "let") => {
                    found.assigned.extend(names(node, "left"));
                }
                // These reach beyond their block.
                "variable_declaration" if !is_top => {
                    found.assigned.extend(parts(node).into_iter().flat_map(|it| names(it, "name")));
                }
                "function_declaration" if !is_top => found.assigned.extend(names(node, "name")),
                "html_comment" => return Err(Stop::code("node's code has an HTML comment")),
                _ if kind.contains("identifier") && text(source, node).contains('\\') => {
                    return Err(Stop::code("node's code has an escape in a name"));
                }
                _ => {}
            }
            let holds_top = kind == "program"
                || kind.contains("function")
                || kind == "statement_block" && is_top;
            for child in node.named_children() {
                let is_inner_block =
                    child.kind() == "statement_block" && !kind.contains("function");
                pending.push((child, holds_top && !is_inner_block));
            }
        }
        Ok(found)
    }
}

/// What the inside of a string literal means, or `None` for the rare escapes.
pub(super) fn unescape(written: &str) -> Option<String> {
    let mut meant = String::new();
    let mut rest = written.chars();
    while let Some(letter) = rest.next() {
        meant.push(match letter {
            '\r' => return None,
            '\\' => match rest.next()? {
                '\n' => continue,
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                mark @ ('x' | 'u') => {
                    let digits: String =
                        rest.by_ref().take(if mark == 'x' { 2 } else { 4 }).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                '0'..='9' | 'b' | 'f' | 'v' | '\r' => return None,
                other => other,
            },
            other => other,
        });
    }
    Some(meant)
}
