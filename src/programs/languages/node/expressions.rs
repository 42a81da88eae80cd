//! Expressions other than calls.

use super::machine::Machine;
use super::methods;
use super::syntax::{parts, unescape};
use super::value::{Shape, Value};
use crate::programs::framework::common::parse_tree::Node;
use crate::value::Text;

impl<'t> Machine<'t, '_, '_> {
    pub fn evaluate(&mut self, node: Node<'t>) -> Value {
        self.nested(|this| this.expression(node)).unwrap_or(Value::Plain)
    }

    pub fn field(&mut self, node: Node<'t>, field: &'static str) -> Value {
        node.child_by_field_name(field).map_or(Value::Undefined, |part| self.evaluate(part))
    }

    fn expression(&mut self, node: Node<'t>) -> Value {
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => self.look_up(self.text(node)),
            "undefined" => Value::Undefined,
            "null" => Value::Primitive,
            "regex" => Value::Own,
            "true" | "false" => Value::Bool(node.kind() == "true"),
            "number" => {
                let digits = self.text(node);
                let number = digits.parse().ok().filter(|it: &u32| it.to_string() == digits);
                number.map_or(Value::Primitive, |number| Value::Integer(Some(number)))
            }
            "string" | "template_string" => self.string(node),
            "parenthesized_expression"
            | "sequence_expression"
            | "await_expression"
            | "computed_property_name" => {
                parts(node).into_iter().fold(Value::Undefined, |_, part| self.evaluate(part))
            }
            "array" => {
                let parts = parts(node);
                let commas = node.children().filter(|it| it.kind() == ",").count();
                let next = node.children().skip_while(|it| Some(it) != parts.last()).nth(1);
                let has_last_comma = next.is_some_and(|it| it.kind() == ",");
                let has_gaps = commas + usize::from(!has_last_comma) != parts.len().max(1);
                match self.list(&parts) {
                    Some(items) if !has_gaps => self.collection(node, Shape::Array, items),
                    items => {
                        self.release_all(&items.unwrap_or_default());
                        Value::Own
                    }
                }
            }
            "object" => self.object(node),
            "arrow_function" | "function_expression" => self.closure(node),
            "call_expression" | "new_expression" => self.call_expression(node),
            "member_expression" | "subscript_expression" => {
                let (object, key) = self.object_and_key(node);
                self.member(&object, &key, node)
            }
            "binary_expression" => self.binary(node),
            "ternary_expression" => match self.field(node, "condition").truth() {
                Some(holds) => self.field(node, if holds { "consequence" } else { "alternative" }),
                None => {
                    let both = [self.field(node, "consequence"), self.field(node, "alternative")];
                    self.either(&both)
                }
            },
            "unary_expression" if self.operator(node) != "delete" => {
                let truth =
                    self.field(node, "argument").truth().filter(|_| self.operator(node) == "!");
                truth.map_or(Value::Primitive, |holds| Value::Bool(!holds))
            }
            "unary_expression" | "update_expression" => {
                parts(node).into_iter().for_each(|target| self.assign(target, &Value::Primitive));
                Value::Primitive
            }
            "assignment_expression" | "augmented_assignment_expression" => {
                let Some(target) = node.child_by_field_name("left") else { return Value::Plain };
                if matches!(self.operator(node), "||=" | "&&=" | "??=") {
                    self.evaluate(target);
                }
                let value = self.field(node, "right");
                self.assign(target, &value);
                Value::Plain
            }
            "import" => Value::builtin("import"),
            _ => self.refuse_syntax(node),
        }
    }

    fn operator(&self, node: Node) -> &'t str {
        node.child_by_field_name("operator").map_or("", |operator| self.text(operator))
    }

    fn either(&mut self, values: &[Value]) -> Value {
        self.release_all(values);
        let is_primitive = |value: &Value| {
            matches!(
                value,
                Value::Primitive | Value::String(_) | Value::Integer(_) | Value::Bool(_)
            )
        };
        if values.iter().all(is_primitive) { Value::Primitive } else { Value::Plain }
    }

    fn string(&mut self, node: Node<'t>) -> Value {
        let source = self.script.source.as_str();
        let literal =
            |range| source.get(range).and_then(unescape).map_or_else(Text::any, Text::from);
        let (mut text, mut start) = (Text::default(), node.start_byte() + 1);
        for part in parts(node).into_iter().filter(|part| part.kind() == "template_substitution") {
            text.push_text(&literal(start..part.start_byte()));
            parts(part)
                .into_iter()
                .for_each(|inner| text.push_text(&self.evaluate(inner).to_text()));
            start = part.end_byte();
        }
        self.made_string(text.plus(literal(start..node.end_byte().saturating_sub(1))))
    }

    pub fn made_string(&mut self, text: Text) -> Value {
        if self.spend(text.len() / 64) { Value::string(text) } else { Value::Primitive }
    }

    /// The items of an array literal or the arguments of a call. `None` if a spread hides them.
    pub fn list(&mut self, nodes: &[Node<'t>]) -> Option<Vec<Value>> {
        let (mut items, mut is_known) = (Vec::new(), true);
        for &node in nodes {
            if node.kind() != "spread_element" {
                items.push(self.evaluate(node));
                continue;
            }
            let spread = self.spread(node);
            match spread.sequence().filter(|more| self.spend(more.len())) {
                Some(more) => items.extend_from_slice(more),
                None => {
                    items.push(spread.clone());
                    is_known = false;
                }
            }
        }
        if !is_known {
            self.release_all(&items);
        }
        is_known.then_some(items)
    }

    fn spread(&mut self, node: Node<'t>) -> Value {
        parts(node).first().map_or(Value::Plain, |inner| self.evaluate(*inner))
    }

    fn object(&mut self, node: Node<'t>) -> Value {
        let (mut keys, mut items) = (Vec::new(), Vec::new());
        for part in parts(node) {
            let (key, value) = match (part.kind(), part.child_by_field_name("key")) {
                ("pair", Some(key)) => (self.key(key), self.field(part, "value")),
                ("spread_element", _) => {
                    keys.push(None);
                    items.push(self.spread(part));
                    continue;
                }
                _ => (Value::string(self.text(part)), self.evaluate(part)),
            };
            self.note_store(&key, &value);
            keys.push(
                key.as_str().filter(|key| !methods::is_called_by_name(key)).map(str::to_owned),
            );
            items.push(value);
        }
        match keys.into_iter().collect() {
            Some(keys) => self.collection(node, Shape::Object(keys), items),
            None => {
                self.release_all(&items);
                Value::Own
            }
        }
    }

    /// The key that stands before the colon in a literal or a pattern.
    pub fn key(&mut self, node: Node<'t>) -> Value {
        if node.kind().contains("identifier") {
            Value::string(self.text(node))
        } else {
            self.evaluate(node)
        }
    }

    pub fn object_and_key(&mut self, node: Node<'t>) -> (Value, Value) {
        let object = self.field(node, "object");
        match node.child_by_field_name("property") {
            Some(name) => (object, self.key(name)),
            None => (object, self.field(node, "index")),
        }
    }

    pub fn member(&mut self, object: &Value, key: &Value, site: Node<'t>) -> Value {
        self.check_key(key);
        if let Value::Builtin(name) = object {
            return self.builtin_member(name, key, site);
        }
        let found = match (object, key) {
            (Value::Collection(all), Value::Integer(Some(index))) if all.shape == Shape::Array => {
                Some(all.items.get(*index as usize).cloned().unwrap_or(Value::Undefined))
            }
            _ if object.elements().is_some() && key.as_str() == Some("length") => {
                Some(Value::Integer(None))
            }
            (Value::Collection(all), _) => match &all.shape {
                Shape::Object(keys) => {
                    let position = keys.iter().rposition(|own| Some(own.as_str()) == key.as_str());
                    position.and_then(|position| all.items.get(position).cloned())
                }
                _ => None,
            },
            _ => None,
        };
        found.unwrap_or_else(|| self.release(object))
    }

    pub fn check_key(&mut self, key: &Value) {
        match key.as_str() {
            Some(name) if methods::leads_outside(name) => {
                drop(self.refuse(&format!("the property {name}")))
            }
            Some(_) => {}
            None => self.hazards.reads_unknown_key |= !matches!(key, Value::Integer(_)),
        }
    }

    fn note_store(&mut self, key: &Value, value: &Value) {
        let may_be_called =
            key.as_str().map_or(!matches!(key, Value::Integer(_)), methods::is_called_by_name);
        let is_callable = matches!(value, Value::Plain | Value::Builtin(_));
        self.hazards.trusts_unknown_value |= may_be_called && is_callable;
    }

    pub fn assign(&mut self, target: Node<'t>, value: &Value) {
        self.release(value);
        self.nested(|this| match target.kind() {
            "identifier" => drop(this.evaluate(target)),
            "member_expression" | "subscript_expression" => {
                let (object, key) = this.object_and_key(target);
                match &object {
                    Value::Builtin(name)
                        if &**name == "process" && key.as_str() == Some("exitCode") => {}
                    Value::Builtin(name) => drop(this.refuse(&format!("a change to {name}"))),
                    _ => drop(this.release(&object)),
                }
                this.hazards.trusts_unknown_value |= object.may_be_foreign();
                this.note_store(&key, value);
            }
            "array_pattern" => {
                parts(target).into_iter().for_each(|part| this.assign(part, &Value::Plain))
            }
            _ => drop(this.refuse_syntax(target)),
        });
    }

    fn binary(&mut self, node: Node<'t>) -> Value {
        let (left, operator) = (self.field(node, "left"), self.operator(node));
        match (operator, left.truth()) {
            ("&&", Some(false)) | ("||" | "??", Some(true)) => return left,
            ("&&", Some(true)) | ("||", Some(false)) => return self.field(node, "right"),
            ("??", _) if matches!(left, Value::Undefined) => return self.field(node, "right"),
            _ => {}
        }
        let right = self.field(node, "right");
        let is_string = |value: &Value| matches!(value, Value::String(_));
        match (operator, left.as_str().zip(right.as_str())) {
            ("&&" | "||" | "??", _) => self.either(&[left, right]),
            ("+", _) if is_string(&left) || is_string(&right) => {
                self.made_string(left.to_text().plus(right.to_text()))
            }
            // The right side may have a hook that gets the left.
            ("instanceof", _) => self.release(&left),
            ("===" | "==", Some((left, right))) => Value::Bool(left == right),
            ("!==" | "!=", Some((left, right))) => Value::Bool(left != right),
            _ => Value::Primitive,
        }
    }
}
