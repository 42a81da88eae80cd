//! The program's own functions, and calls.

use super::machine::Machine;
use super::statements::Flow;
use super::syntax::{has_keyword, parts};
use super::value::Value;
use crate::programs::framework::common::parse_tree::Node;

pub(super) struct Closure<'t> {
    node: Node<'t>,
    scope: usize,
    is_running: bool,
    /// It has been walked with unknown arguments, which covers every call.
    is_released: bool,
}

impl<'t> Machine<'t, '_, '_> {
    pub fn closure(&mut self, node: Node<'t>) -> Value {
        self.closures.push(Closure {
            node,
            scope: self.scope,
            is_running: false,
            is_released: false,
        });
        Value::Function(self.closures.len() - 1)
    }

    pub fn release_function(&mut self, index: usize) {
        if !std::mem::replace(&mut self.closures[index].is_released, true) {
            let result = self.walk_function(index, None);
            self.release(&result);
        }
    }

    pub fn call_expression(&mut self, node: Node<'t>) -> Value {
        let callee =
            node.child_by_field_name("function").or(node.child_by_field_name("constructor"));
        let Some(callee) = callee else { return self.refuse_syntax(node) };
        let (target, key) = match callee.kind() {
            "member_expression" | "subscript_expression" => {
                let (object, key) = self.object_and_key(callee);
                match object {
                    Value::Builtin(_) => (self.member(&object, &key, callee), None),
                    _ => (object, Some(key)),
                }
            }
            _ => (self.evaluate(callee), None),
        };
        let args = match node.child_by_field_name("arguments") {
            Some(list) if list.kind() != "arguments" => return self.refuse("a tagged template"),
            Some(list) => self.list(&parts(list)),
            None => Some(Vec::new()),
        };
        let args = args.as_deref();
        match (key, &target) {
            (Some(key), _) => self.call_method(node, &target, &key, args),
            (None, Value::Function(_)) if node.kind() == "new_expression" => {
                self.refuse_syntax(node)
            }
            (None, _) => self.call_value(node, &target, args),
        }
    }

    /// `args` is `None` if not even their number is known.
    pub fn call_value(&mut self, site: Node<'t>, callee: &Value, args: Option<&[Value]>) -> Value {
        match callee {
            Value::Builtin(name) => self.call_builtin(site, name, args),
            Value::Function(index) if !self.closures[*index].is_running => {
                self.walk_function(*index, args)
            }
            _ => {
                self.hazards.trusts_unknown_value |= callee.may_be_foreign();
                self.release(callee);
                self.release_all(args.unwrap_or_default())
            }
        }
    }

    fn walk_function(&mut self, index: usize, args: Option<&[Value]>) -> Value {
        let Closure { node, scope, is_running, .. } = self.closures[index];
        self.closures[index].is_running = true;
        let outer_returns = std::mem::take(&mut self.returns);
        self.in_scope(scope, |this| {
            if node.kind() == "function_expression" {
                this.bind_field(node, "name", Value::Function(index));
            }
            this.in_scope(this.scope, |this| this.enter_function(node, args));
        });
        self.closures[index].is_running = is_running;
        match std::mem::replace(&mut self.returns, outer_returns).as_slice() {
            [only] if !has_keyword(node, "async") => only.clone(),
            several => self.release_all(several),
        }
    }

    fn enter_function(&mut self, node: Node<'t>, args: Option<&[Value]>) {
        let first =
            args.map_or(Value::Plain, |args| args.first().cloned().unwrap_or(Value::Undefined));
        self.bind_field(node, "parameter", first);
        if let Some(parameters) = node.child_by_field_name("parameters") {
            self.declare(parameters);
            self.bind_in_order(parameters, args, &Value::Plain);
        }
        // Default values do not see the body's variables.
        self.in_scope(self.scope, |this| this.function_body(node));
    }

    fn function_body(&mut self, node: Node<'t>) {
        let result = match node.child_by_field_name("body") {
            Some(body) if body.kind() == "statement_block" => match self.block(&parts(body)) {
                Flow::Leaves => return,
                Flow::GoesOn => Value::Undefined,
            },
            _ => self.field(node, "body"),
        };
        self.returns.push(result);
    }
}
