//! Expressions.

use super::{EXPORTS, Lowering};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::parser::{
    Lowered, field, first, has_token, parts, unclear,
};
use crate::programs::languages::scripting::tree::{Expr, Logic, Shape};
use crate::value::Text;

fn logic(operator: &str) -> Option<Logic> {
    match operator {
        "&&" => Some(Logic::And),
        "||" => Some(Logic::Or),
        "??" => Some(Logic::OrIfMissing),
        _ => None,
    }
}

fn literal(written: &str) -> Expr {
    Expr::Str(unescape(written).map_or_else(Text::any, Text::from).into())
}

impl Lowering<'_> {
    pub(super) fn part(&mut self, node: Node, name: &'static str) -> Lowered<Expr> {
        self.expression(field(node, name)?)
    }

    pub(super) fn optional(&mut self, node: Node, name: &'static str) -> Lowered<Expr> {
        node.child_by_field_name(name).map_or(Ok(Expr::None), |part| self.expression(part))
    }

    pub(super) fn expressions(&mut self, node: Node) -> Lowered<Vec<Expr>> {
        parts(node).into_iter().map(|part| self.expression(part)).collect()
    }

    pub(super) fn expression(&mut self, node: Node) -> Lowered<Expr> {
        self.nested(|this| match node.kind() {
            "arrow_function" => this.function(node),
            "function_expression" | "generator_function" | "class" => this.named_value(node),
            "call_expression" | "new_expression" => this.call(node),
            "object" => this.object(node),
            "array" => this.array(node),
            "template_string" => this.template(node),
            "unary_expression" => this.unary(node),
            "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
                this.assignment(node)
            }
            _ => this.plain(node),
        })
    }

    fn plain(&mut self, node: Node) -> Lowered<Expr> {
        let text = self.text(node);
        Ok(match node.kind() {
            "identifier" | "this" => Expr::Name(self.name(node)?),
            "undefined" => Expr::None,
            "null" => Expr::Null,
            "true" | "false" => Expr::Bool(text == "true"),
            "number" => match text.parse::<i32>() {
                Ok(number) if text == "0" || !text.starts_with('0') => Expr::Int(number.into()),
                _ => Expr::Opaque(Vec::new()),
            },
            "string" => literal(text.get(1..text.len() - 1).unwrap_or_default()),
            "regex" => {
                let flags = node.child_by_field_name("flags").map_or("", |flags| self.text(flags));
                Expr::builtin("RegExp", [self.text(field(node, "pattern")?), flags].map(Expr::str))
            }
            "parenthesized_expression" => self.expression(first(node)?)?,
            "sequence_expression" => Expr::Sequence(self.expressions(node)?),
            "member_expression" if text == EXPORTS => Expr::Name(EXPORTS.into()),
            "member_expression" => {
                Expr::index(self.part(node, "object")?, self.key(field(node, "property")?)?)
            }
            "subscript_expression" => {
                Expr::index(self.part(node, "object")?, self.part(node, "index")?)
            }
            "meta_property" if text == "import.meta" => Expr::builtin("import.meta", []),
            "import" => Expr::Builtin("import"),
            // No other class can be extended.
            "super" => Expr::Builtin("Error"),
            "spread_element" => Expr::Spread(self.expression(first(node)?)?.into()),
            "await_expression" => Expr::Await(self.expression(first(node)?)?.into()),
            "yield_expression" => {
                self.yields = true;
                let value = self.expressions(node)?.pop().unwrap_or(Expr::None);
                Expr::Yield(vec![if has_token(node, "*") {
                    Expr::Spread(value.into())
                } else {
                    value
                }])
            }
            "ternary_expression" => {
                let (test, yes) = (self.part(node, "condition")?, self.part(node, "consequence")?);
                Expr::Conditional([yes, test, self.part(node, "alternative")?].into())
            }
            "binary_expression" => {
                let operator = field(node, "operator")?.kind();
                let sides = [self.part(node, "left")?, self.part(node, "right")?].into();
                match logic(operator) {
                    Some(logic) => Expr::Logic(logic, sides),
                    None => Expr::Binary(operator.into(), sides),
                }
            }
            kind => Expr::Unsupported(kind.replace('_', " ")),
        })
    }

    /// The name of a property.
    pub(super) fn key(&mut self, node: Node) -> Lowered<Expr> {
        Ok(match node.kind() {
            "string" => self.expression(node)?,
            "number" => Expr::Format(vec![self.expression(node)?]),
            "computed_property_name" => Expr::Format(self.expressions(node)?),
            _ => Expr::str(&self.name(node)?),
        })
    }

    fn template(&mut self, node: Node) -> Lowered<Expr> {
        let (mut pieces, mut at) = (Vec::new(), node.start_byte() + 1);
        let source = self.source;
        let between = |start, end| source.get(start..end).map(literal).ok_or_else(|| unclear(node));
        for slot in parts(node).into_iter().filter(|part| part.kind() == "template_substitution") {
            pieces.push(between(at, slot.start_byte())?);
            pieces.push(self.expression(first(slot)?)?);
            at = slot.end_byte();
        }
        pieces.push(between(at, node.end_byte() - 1)?);
        Ok(Expr::Format(pieces))
    }

    fn array(&mut self, node: Node) -> Lowered<Expr> {
        let (mut items, mut has_item) = (Vec::new(), false);
        for part in node.children().filter(|part| !part.is_extra()) {
            if part.is_named() {
                items.push(self.expression(part)?);
            } else if part.kind() == "," && !has_item {
                return Ok(Expr::Unsupported("an array with holes".into()));
            }
            has_item = part.is_named();
        }
        Ok(Expr::Collection(Shape::List, items))
    }

    fn object(&mut self, node: Node) -> Lowered<Expr> {
        let mut entries = Vec::new();
        for part in parts(node) {
            entries.push(match part.kind() {
                "pair" => {
                    Expr::Tuple(vec![self.key(field(part, "key")?)?, self.part(part, "value")?])
                }
                "shorthand_property_identifier" => {
                    Expr::Tuple(vec![self.key(part)?, Expr::Name(self.name(part)?)])
                }
                "method_definition" if !has_token(part, "get") && !has_token(part, "set") => {
                    Expr::Tuple(vec![self.key(field(part, "name")?)?, self.function(part)?])
                }
                _ => self.expression(part)?,
            });
        }
        Ok(Expr::builtin("object", [Expr::Collection(Shape::Dict, entries)]))
    }

    fn call(&mut self, node: Node) -> Lowered<Expr> {
        let given = match node.child_by_field_name("arguments") {
            Some(list) if list.kind() != "arguments" => {
                return Ok(Expr::Unsupported("a tagged template".into()));
            }
            Some(list) => self.expressions(list)?,
            None => Vec::new(),
        };
        if node.kind() == "new_expression" {
            return Ok(Expr::builtin(
                "new",
                [self.part(node, "constructor")?].into_iter().chain(given),
            ));
        }

        let given = given.into_iter().map(|argument| (None, argument)).collect();
        Ok(Expr::Call(self.part(node, "function")?.into(), given))
    }

    fn unary(&mut self, node: Node) -> Lowered<Expr> {
        Ok(match (field(node, "operator")?.kind(), self.part(node, "argument")?) {
            ("!", operand) => Expr::Not(operand.into()),
            ("-", operand) => Expr::binary("-", Expr::Int(0), operand),
            ("+", operand) => Expr::builtin("Number", [operand]),
            ("typeof", operand) => Expr::builtin("typeof", [operand]),
            ("void", operand) => Expr::Sequence(vec![operand, Expr::None]),
            ("delete", Expr::Index(parts)) => Expr::builtin("delete", *parts),
            ("delete", _) => Expr::Unsupported("delete".into()),
            (_, operand) => Expr::Opaque(vec![operand]),
        })
    }

    fn assignment(&mut self, node: Node) -> Lowered<Expr> {
        if node.kind() == "update_expression" {
            // A subtraction makes a number of anything.
            let (operand, step) =
                (field(node, "argument")?, if has_token(node, "++") { -1 } else { 1 });
            let new = Expr::Update("-=".into(), [self.target(operand)?, Expr::Int(step)].into());
            let gives_old = operand.start_byte() == node.start_byte();
            return Ok(if gives_old { Expr::binary("-", new, Expr::Int(-step)) } else { new });
        }

        let left = field(node, "left")?;
        let sides = [self.target(left)?, self.part(node, "right")?].into();
        let Some(operator) = node.child_by_field_name("operator") else {
            return Ok(Expr::Assign(sides));
        };
        Ok(match logic(operator.kind().trim_end_matches('=')) {
            // The target is evaluated twice.
            Some(_) if ["++", "--", "="].iter().any(|change| self.text(left).contains(change)) => {
                return Err(unclear(left));
            }
            Some(logic) => Expr::Logic(logic, [self.expression(left)?, Expr::Assign(sides)].into()),
            None => Expr::Update(operator.kind().into(), sides),
        })
    }
}

/// What the inside of a string literal means, or `None` for the rare escapes.
fn unescape(written: &str) -> Option<String> {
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
