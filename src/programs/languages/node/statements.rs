//! Statements and patterns. Variables that change are not followed, so one walk through a loop's
//! body stands for all of its rounds.

use super::machine::Machine;
use super::syntax::{has_keyword, parts};
use super::value::{Shape, Value};
use crate::programs::framework::common::parse_tree::Node;

/// Whether what follows a statement may be reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    GoesOn,
    Leaves,
}

impl<'t> Machine<'t, '_, '_> {
    /// Runs statements in the current scope.
    pub fn block(&mut self, statements: &[Node<'t>]) -> Flow {
        self.hoist(statements);
        let leaves = statements.iter().any(|statement| self.statement(*statement) == Flow::Leaves);
        if leaves { Flow::Leaves } else { Flow::GoesOn }
    }

    fn hoist(&mut self, statements: &[Node<'t>]) {
        let of_kind =
            |kind: &'static str| statements.iter().filter(move |it| it.kind().ends_with(kind));
        self.spend(statements.len());
        for &declaration in of_kind("_declaration") {
            let declarators =
                parts(declaration).into_iter().filter(|it| it.kind() == "variable_declarator");
            for named in declarators.chain([declaration]) {
                named.child_by_field_name("name").into_iter().for_each(|name| self.declare(name));
            }
            let is_followed = matches!(
                declaration.kind(),
                "lexical_declaration" | "variable_declaration" | "function_declaration"
            );
            if !is_followed {
                self.refuse_syntax(declaration);
            }
        }
        for &statement in of_kind("import_statement") {
            self.import(statement);
        }
        for &statement in of_kind("export_statement") {
            self.refuse_syntax(statement);
        }
        for &declaration in statements.iter().filter(|it| it.kind() == "function_declaration") {
            let function = self.closure(declaration);
            self.bind_field(declaration, "name", function);
        }
    }

    pub fn refuse_syntax(&mut self, node: Node) -> Value {
        self.refuse(&format!("`{}`", self.text(node).lines().next().unwrap_or_default()))
    }

    fn statement(&mut self, node: Node<'t>) -> Flow {
        self.nested(|this| this.statement_of_kind(node)).unwrap_or(Flow::GoesOn)
    }

    /// Runs a part of a statement, in a scope of its own.
    fn branch(&mut self, node: Node<'t>, field: &'static str) -> Flow {
        let Some(part) = node.child_by_field_name(field) else { return Flow::GoesOn };
        self.in_scope(self.scope, |this| this.block(&[part]))
    }

    fn statement_of_kind(&mut self, node: Node<'t>) -> Flow {
        match node.kind() {
            "empty_statement" | "hash_bang_line" | "function_declaration" | "import_statement" => {}
            "expression_statement" => {
                for part in parts(node) {
                    self.evaluate(part);
                }
            }
            "lexical_declaration" | "variable_declaration" => self.declaration(node),
            "statement_block" | "else_clause" | "finally_clause" => {
                return self.in_scope(self.scope, |this| this.block(&parts(node)));
            }
            "if_statement" => {
                let truth = self.field(node, "condition").truth();
                let mut flow = Flow::Leaves;
                for (field, skipped_on) in [("consequence", false), ("alternative", true)] {
                    if truth != Some(skipped_on) && self.branch(node, field) == Flow::GoesOn {
                        flow = Flow::GoesOn;
                    }
                }
                return flow;
            }
            "for_statement" | "while_statement" | "do_statement" => {
                self.in_scope(self.scope, |this| this.plain_loop(node));
            }
            "for_in_statement" => self.loop_over(node),
            "try_statement" => {
                for field in ["body", "handler", "finalizer"] {
                    self.branch(node, field);
                }
            }
            "catch_clause" => {
                self.bind_field(node, "parameter", Value::Plain);
                self.branch(node, "body");
            }
            "return_statement" | "throw_statement" => {
                let value = parts(node).first().map_or(Value::Undefined, |it| self.evaluate(*it));
                let is_thrown = node.kind() == "throw_statement";
                let value = if is_thrown { self.release(&value) } else { value };
                self.returns.push(value);
                return Flow::Leaves;
            }
            "break_statement" | "continue_statement" => return Flow::Leaves,
            _ => drop(self.refuse_syntax(node)),
        }
        Flow::GoesOn
    }

    fn declaration(&mut self, node: Node<'t>) {
        for declarator in parts(node) {
            // A bare `var` leaves a global of that name as it is.
            if node.kind() == "variable_declaration"
                && declarator.child_by_field_name("value").is_none()
            {
                self.refuse_syntax(node);
            }
            let value = self.field(declarator, "value");
            self.bind_field(declarator, "name", value);
        }
    }

    fn plain_loop(&mut self, node: Node<'t>) {
        let body = node.child_by_field_name("body");
        for part in parts(node).into_iter().filter(|part| Some(*part) != body) {
            match part.kind().ends_with("_declaration") || part.kind().ends_with("_statement") {
                true => drop(self.block(&[part])),
                false => drop(self.evaluate(part)),
            }
        }
        self.branch(node, "body");
    }

    fn loop_over(&mut self, node: Node<'t>) {
        let Some(left) = node.child_by_field_name("left") else { return };
        if node.child_by_field_name("value").is_some() {
            self.refuse_syntax(node);
        }
        let source = self.field(node, "right");
        let items = match &source {
            _ if has_keyword(node, "in") => vec![Value::Primitive],
            Value::Builtin(name) if &**name == "process.stdin" => vec![Value::Plain],
            _ => match source.elements() {
                Some(items) => items.to_vec(),
                None => vec![self.release(&source)],
            },
        };
        for item in items {
            self.in_scope(self.scope, |this| {
                match node.child_by_field_name("kind") {
                    Some(_) => {
                        this.declare(left);
                        this.bind(left, item);
                    }
                    None => this.assign(left, &item),
                }
                this.branch(node, "body");
            });
        }
    }

    fn import(&mut self, node: Node<'t>) {
        let name = self.field(node, "source");
        let module = self.builtin_module(&name);
        let clauses = parts(node).into_iter().filter(|part| part.kind() == "import_clause");
        for part in clauses.flat_map(parts) {
            match part.kind() {
                "identifier" => self.bind(part, module.clone()),
                "namespace_import" => {
                    parts(part).into_iter().for_each(|it| self.bind(it, module.clone()))
                }
                _ => {
                    for names in parts(part).into_iter().map(parts) {
                        let (Some(&name), Some(&alias)) = (names.first(), names.last()) else {
                            continue;
                        };
                        let key = self.key(name);
                        let value = self.member(&module, &key, name);
                        self.bind(alias, value);
                    }
                }
            }
        }
    }

    pub fn bind_field(&mut self, node: Node<'t>, field: &'static str, value: Value) {
        if let Some(pattern) = node.child_by_field_name(field) {
            self.declare(pattern);
            self.bind(pattern, value);
        }
    }

    /// Gives the pattern's names their values in the current scope.
    pub fn bind(&mut self, pattern: Node<'t>, value: Value) {
        self.nested(|this| match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                this.define(this.text(pattern), value)
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                let default = this.field(pattern, "right");
                let value = match value {
                    Value::Undefined => default,
                    Value::String(_)
                    | Value::Integer(_)
                    | Value::Bool(_)
                    | Value::Collection(_) => value,
                    _ => this.release_all(&[value, default]),
                };
                this.bind_field(pattern, "left", value);
            }
            "array_pattern" => this.bind_in_order(pattern, value.sequence(), &value),
            "object_pattern" => {
                parts(pattern).into_iter().for_each(|part| this.bind_property(part, &value))
            }
            _ => drop(this.refuse_syntax(pattern)),
        });
    }

    /// Binds parameters or an array pattern to `items`, or else to unknown parts of `whole`.
    pub fn bind_in_order(&mut self, pattern: Node<'t>, items: Option<&[Value]>, whole: &Value) {
        if items.is_none() {
            self.release(whole);
        }
        let mut position = 0;
        for part in pattern.children().filter(|part| !part.is_extra()) {
            let rest = items.map(|items| items.get(position..).unwrap_or_default());
            match part.kind() {
                "," => position += 1,
                "rest_pattern" => {
                    let shape = Shape::Array;
                    let rest =
                        rest.map_or(Value::Own, |rest| self.collection(part, shape, rest.to_vec()));
                    parts(part).into_iter().for_each(|name| self.bind(name, rest.clone()));
                }
                _ if part.is_named() => {
                    let first = |rest: &[Value]| rest.first().cloned().unwrap_or(Value::Undefined);
                    self.bind(part, rest.map_or(Value::Plain, first));
                }
                _ => {}
            }
        }
    }

    fn bind_property(&mut self, part: Node<'t>, object: &Value) {
        if part.kind() == "rest_pattern" {
            self.release(object);
            return parts(part).into_iter().for_each(|name| self.bind(name, Value::Own));
        }
        let name =
            part.child_by_field_name("key").or(part.child_by_field_name("left")).unwrap_or(part);
        let key = self.key(name);
        let value = self.member(object, &key, part);
        self.bind(part.child_by_field_name("value").unwrap_or(part), value);
    }
}
