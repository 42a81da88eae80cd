//! tree-sitter-bash, run on a skeleton that holds none of the user's text.
//!
//! The skeleton of `for f in *; do cd x && rm $f; done >log` is `for w ; do c && c ; done`.

use std::cell::RefCell;
use std::sync::LazyLock;

use tree_sitter::{Language, Node, Parser, Tree};

use super::token::Token;

/// The grammar's rules that a skeleton can use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Command,
    /// A `list` or a `pipeline`. The grammar nests the two wrongly, so both are flattened.
    Sequence,
    Subshell,
    Group,
    If,
    Elif,
    Else,
    While,
    For,
    DoGroup,
    Case,
    CaseItem,
}

const RULE_NAMES: [(&str, Rule); 13] = [
    ("command", Rule::Command),
    ("list", Rule::Sequence),
    ("pipeline", Rule::Sequence),
    ("subshell", Rule::Subshell),
    ("compound_statement", Rule::Group),
    ("if_statement", Rule::If),
    ("elif_clause", Rule::Elif),
    ("else_clause", Rule::Else),
    ("while_statement", Rule::While),
    ("for_statement", Rule::For),
    ("do_group", Rule::DoGroup),
    ("case_statement", Rule::Case),
    ("case_item", Rule::CaseItem),
];

static RULE_IDS: LazyLock<[(u16, Rule); 13]> = LazyLock::new(|| {
    let language = language();
    RULE_NAMES.map(|(name, rule)| (language.id_for_node_kind(name, true), rule))
});

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(new_parser());
}

impl Rule {
    pub fn of(node: Node) -> Option<Rule> {
        let kind = node.kind_id();
        RULE_IDS.iter().find(|(id, _)| *id == kind).map(|&(_, rule)| rule)
    }
}

/// The grammar's tree, unless it has an error. In the skeleton a blank follows every spelling.
pub(super) fn parse_skeleton(tokens: &[Token]) -> Option<Tree> {
    let mut skeleton = String::with_capacity(tokens.len() * 4);
    for token in tokens {
        skeleton.push_str(token.kind.spelling());
        skeleton.push(' ');
    }
    let tree = PARSER.with_borrow_mut(|parser| parser.parse(skeleton.trim_end(), None))?;
    (!tree.root_node().has_error()).then_some(tree)
}

fn language() -> Language {
    tree_sitter_bash::LANGUAGE.into()
}

fn new_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&language()).expect("the linked grammar suits the linked tree-sitter");
    parser
}
