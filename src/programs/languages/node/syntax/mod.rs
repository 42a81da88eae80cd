//! tree-sitter-javascript's tree, lowered to our own.

mod expressions;
mod functions;
mod modules;
mod patterns;
mod statements;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::limits::{MAX_NODE_BYTES, MAX_NODE_PARSER_ROUNDS, MAX_SCRIPT_NESTING, MAX_SCRIPT_STEPS};
use crate::programs::framework::common::parse_tree::{Node, ParseTree};
use crate::programs::languages::scripting::parser::{self, Lowered, parts, unclear};
use crate::programs::languages::scripting::tree::{Expr, Function, Name, Script, Shape, Statement};
use crate::value::Text;

/// The variable that stands for `module.exports`.
pub const EXPORTS: &str = "module.exports";

/// A class with static members is an object of those, with its function under this key.
pub const CLASS: &str = "#class ";

type Names = BTreeSet<Name>;

#[derive(Default)]
struct Lowering<'s> {
    source: &'s str,
    functions: Vec<Function>,
    reassigned: Names,
    /// Of the function whose body is being read: its `var` names, and whether it yields.
    vars: Names,
    yields: bool,
    /// The entries of an ES module's namespace.
    exports: Vec<Expr>,
    is_es_module: bool,
    /// How often each name is declared as a function or with `var`.
    hoisted: BTreeMap<Name, usize>,
    /// The code is in a class, where `this` is never the global object.
    is_in_class: bool,
    depth: usize,
    steps: usize,
}

pub fn parse(source: &Text) -> Lowered<Script> {
    if source.len() > MAX_NODE_BYTES {
        return Err("is too long".into());
    }
    let source = source.as_str().ok_or("is not UTF-8")?.trim_start_matches('\u{feff}');
    // Node and the grammar may differ on where these end a line or start a comment.
    let has_lone_return = source.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    if has_lone_return || source.contains(['\u{2028}', '\u{2029}', '\0']) {
        return Err("holds unusual characters".into());
    }
    let source = &source.replace("\r\n", "\n");

    let tree =
        parser::parse(&tree_sitter_javascript::LANGUAGE.into(), source, MAX_NODE_PARSER_ROUNDS)?;
    let tree = ParseTree::new(&tree);
    let mut lowering = Lowering { source, ..Lowering::default() };
    if lowering.holds(tree.root_node(), |node| node.kind() == "html_comment") {
        return Err("has an HTML comment".into());
    }
    lowering.count_hoisted(tree.root_node());
    let main = lowering.program(tree.root_node())?;

    let Lowering { functions, reassigned, is_es_module, .. } = lowering;
    Ok(Script { main, functions, reassigned: Some(reassigned), is_es_module })
}

impl<'s> Lowering<'s> {
    fn program(&mut self, root: Node) -> Lowered<Function> {
        let own = Names::from([EXPORTS.into(), "exports".into()]);
        self.reassigned.extend(own.iter().cloned());
        let (mut locals, mut block) = self.body(&parts(root), &Names::new())?;
        if self.is_es_module {
            locals.insert(modules::DEFAULT.into());
            block.push(Statement::assign(EXPORTS, self.namespace()));
        }

        let targets = own.iter().cloned().map(Expr::Name).collect();
        let start = Statement::Assign(targets, Expr::Collection(Shape::Dict, Vec::new()));
        let body = vec![start, Statement::Scoped(locals.into(), block)];
        // What waits at the top is told by the same mark as in a function.
        let is_async = self.waits(root);
        Ok(Function { body, locals: Some(Rc::new(own)), is_async, ..Function::default() })
    }

    fn count_hoisted(&mut self, root: Node) {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            let declared = match node.kind() {
                "function_declaration" => node.child_by_field_name("name"),
                "variable_declaration" => Some(node),
                _ => None,
            };
            for name in declared.map(|node| self.names_in(node)).unwrap_or_default() {
                *self.hoisted.entry(name).or_default() += 1;
            }
            pending.extend(node.named_children());
        }
    }

    /// Whether there is an `await` outside any function.
    fn waits(&self, root: Node) -> bool {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if node.kind() == "await" {
                return true;
            }
            pending.extend(node.children().filter(|child| !functions::is_function(*child)));
        }
        false
    }

    fn holds(&mut self, node: Node, is_wanted: impl Fn(Node) -> bool) -> bool {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            self.steps += 1;
            if is_wanted(node) {
                return true;
            }
            pending.extend(node.named_children());
        }
        false
    }

    fn text(&self, node: Node) -> &'s str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// With an escape, two spellings may be one name.
    fn name(&self, node: Node) -> Lowered<Name> {
        let text = self.text(node);
        if text.contains('\\') { Err(unclear(node)) } else { Ok(text.into()) }
    }

    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.steps += 1;
        if self.depth >= MAX_SCRIPT_NESTING || self.steps > MAX_SCRIPT_STEPS {
            return Err("is nested too deeply".into());
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }
}
