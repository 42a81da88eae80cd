//! Expressions, and the targets of assignments.

use super::{Lowered, Lowering, field, first, has_token, parts, unclear};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::tree::{Clause, Comprehension, Expr, Logic, Shape};

impl Lowering<'_> {
    pub(super) fn part(&mut self, node: Node, name: &'static str) -> Lowered<Expr> {
        self.expression(field(node, name)?)
    }

    pub(super) fn expressions(&mut self, node: Node) -> Lowered<Vec<Expr>> {
        parts(node).into_iter().map(|part| self.expression(part)).collect()
    }

    pub(super) fn expression(&mut self, node: Node) -> Lowered<Expr> {
        self.nested(|this| match node.kind() {
            "string" | "concatenated_string" => this.string(node),
            "lambda" => this.function(node),
            "call" => this.call(node),
            "subscript" => this.subscript(node),
            "list_comprehension" => this.comprehension(node, Some(Shape::List)),
            "set_comprehension" => this.comprehension(node, Some(Shape::Set)),
            "dictionary_comprehension" => this.comprehension(node, Some(Shape::Dict)),
            "generator_expression" => this.comprehension(node, None),
            kind if kind.ends_with("_operator") => this.operator(node),
            _ => this.plain(node),
        })
    }

    fn plain(&mut self, node: Node) -> Lowered<Expr> {
        Ok(match node.kind() {
            "identifier" => Expr::Name(self.name(node)?),
            "integer" => match self.text(node) {
                octal if octal.len() > 1 && octal.starts_with('0') => Expr::Opaque(Vec::new()),
                digits => digits.parse().map_or(Expr::Opaque(Vec::new()), Expr::Int),
            },
            "float" | "ellipsis" => Expr::Opaque(Vec::new()),
            "true" | "false" => Expr::Bool(node.kind() == "true"),
            "none" => Expr::None,
            "attribute" => {
                let name = self.name(field(node, "attribute")?)?;
                Expr::Attribute(self.part(node, "object")?.into(), name)
            }
            "parenthesized_expression" => self.expression(first(node)?)?,
            "tuple_pattern" if parts(node).len() == 1 && !has_token(node, ",") => {
                self.expression(first(node)?)?
            }
            "tuple" | "expression_list" | "pattern_list" | "tuple_pattern" | "list_pattern"
            | "pair" => Expr::Tuple(self.expressions(node)?),
            "list" => Expr::Collection(Shape::List, self.expressions(node)?),
            "set" => Expr::Collection(Shape::Set, self.expressions(node)?),
            "dictionary" => Expr::Collection(Shape::Dict, self.expressions(node)?),
            "list_splat" | "list_splat_pattern" | "dictionary_splat" => {
                Expr::Spread(self.expression(first(node)?)?.into())
            }
            "conditional_expression" => Expr::Conditional(self.operands(node)?),
            "named_expression" => {
                Expr::Assign([self.part(node, "name")?, self.part(node, "value")?].into())
            }
            "yield" => {
                self.current.yields = true;
                let value = self.expressions(node)?.pop().unwrap_or(Expr::None);
                Expr::Yield(vec![if has_token(node, "from") {
                    Expr::Spread(value.into())
                } else {
                    value
                }])
            }
            _ => return Err(unclear(node)),
        })
    }

    /// In Python, a bare `:=` or `lambda` on the left would take the whole operation as its value.
    fn operands<const N: usize>(&mut self, node: Node) -> Lowered<Box<[Expr; N]>> {
        if matches!(first(node)?.kind(), "named_expression" | "lambda") {
            return Err(unclear(node));
        }
        self.expressions(node)?.try_into().map_err(|_| unclear(node))
    }

    fn operator(&mut self, node: Node) -> Lowered<Expr> {
        let operator = node.child_by_field_name("operator").map_or("", |it| it.kind());
        Ok(match node.kind() {
            "not_operator" => Expr::Not(self.part(node, "argument")?.into()),
            "binary_operator" => Expr::Binary(operator.into(), self.operands(node)?),
            "boolean_operator" => {
                let logic = if operator == "and" { Logic::And } else { Logic::Or };
                Expr::Logic(logic, self.operands(node)?)
            }
            "unary_operator" => match self.part(node, "argument")? {
                Expr::Int(number) if operator == "-" => Expr::Int(-number),
                other => Expr::Opaque(vec![other]),
            },
            _ if parts(node).len() == 2 => {
                Expr::Binary(field(node, "operators")?.kind().into(), self.operands(node)?)
            }
            // A chain of comparisons may stop after any of them.
            _ => {
                let perhaps = |it| Expr::Logic(Logic::And, [Expr::Opaque(Vec::new()), it].into());
                Expr::Opaque(self.expressions(node)?.into_iter().map(perhaps).collect())
            }
        })
    }

    fn call(&mut self, node: Node) -> Lowered<Expr> {
        let list = field(node, "arguments")?;
        let mut arguments = Vec::new();
        for part in if list.kind() == "argument_list" { parts(list) } else { vec![list] } {
            arguments.push(match part.kind() {
                "keyword_argument" => {
                    (Some(self.name(field(part, "name")?)?), self.part(part, "value")?)
                }
                "dictionary_splat" => (Some("**".into()), self.expression(part)?),
                _ => (None, self.expression(part)?),
            });
        }
        if let Some((method, own)) = self.inherited(field(node, "function")?) {
            arguments.insert(0, (None, own));
            return Ok(Expr::Call(method.into(), arguments));
        }
        Ok(match self.part(node, "function")? {
            // The grammar may read `*f(x)` as `(*f)(x)`.
            Expr::Spread(callee) => Expr::Spread(Expr::Call(callee, arguments).into()),
            callee => Expr::Call(callee.into(), arguments),
        })
    }

    fn subscript(&mut self, node: Node) -> Lowered<Expr> {
        let subject = self.part(node, "value")?;
        let indices = parts(node).split_off(1);
        let index = match indices[..] {
            _ if has_token(node, ",") => {
                Expr::Tuple(indices.iter().map(|&it| self.expression(it)).collect::<Lowered<_>>()?)
            }
            [slice] if slice.kind() == "slice" => {
                let mut all = [subject, Expr::None, Expr::None, Expr::None];
                let mut at = 1;
                for child in slice.children().filter(|it| !it.is_extra()) {
                    match all.get_mut(at) {
                        Some(bound) if child.is_named() => *bound = self.expression(child)?,
                        _ => at += 1,
                    }
                }
                return Ok(Expr::Slice(all.into()));
            }
            [index] => self.expression(index)?,
            _ => return Err(unclear(node)),
        };
        Ok(Expr::Index([subject, index].into()))
    }

    fn comprehension(&mut self, node: Node, shape: Option<Shape>) -> Lowered<Expr> {
        let mut clauses = Vec::new();
        for clause in parts(node).into_iter().skip(1) {
            clauses.push(match parts(clause)[..] {
                [test] => Clause::If(self.expression(test)?),
                [target, source] if !has_token(clause, "async") && !has_token(clause, ",") => {
                    Clause::For(self.expression(target)?, self.expression(source)?)
                }
                _ => return Err(unclear(clause)),
            });
        }
        let member = self.part(node, "body")?;
        Ok(Expr::Comprehension(Comprehension { shape, member, clauses }.into()))
    }
}
