//! The targets of declarations and assignments.

use super::{Lowering, Names};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::parser::{Lowered, field, first, parts, unclear};
use crate::programs::languages::scripting::tree::Expr;

impl Lowering<'_> {
    /// The names that a pattern binds or assigns to.
    pub(super) fn names_in(&self, pattern: Node) -> Names {
        let (mut names, mut pending) = (Names::new(), vec![pattern]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "identifier" | "shorthand_property_identifier_pattern" => {
                    names.insert(self.text(node).into());
                }
                "variable_declarator" => pending.extend(node.child_by_field_name("name")),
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

    /// The target of an assignment that is no declaration.
    pub(super) fn target(&mut self, node: Node) -> Lowered<Expr> {
        self.reassigned.append(&mut self.names_in(node));
        self.pattern(node)
    }

    pub(super) fn pattern(&mut self, node: Node) -> Lowered<Expr> {
        self.nested(|this| match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                Ok(Expr::Name(this.name(node)?))
            }
            "member_expression" | "subscript_expression" => this.expression(node),
            "parenthesized_expression" => this.pattern(first(node)?),
            "assignment_pattern" | "object_assignment_pattern" => Ok(Expr::Default(
                [this.pattern(field(node, "left")?)?, this.part(node, "right")?].into(),
            )),
            "object_pattern" => this.object_pattern(node),
            "array_pattern" => this.array_pattern(node),
            _ => Err(unclear(node)),
        })
    }

    fn object_pattern(&mut self, node: Node) -> Lowered<Expr> {
        let mut entries: Vec<[Expr; 2]> = Vec::new();
        for part in parts(node) {
            entries.push(match part.kind() {
                "pair_pattern" => {
                    [self.key(field(part, "key")?)?, self.pattern(field(part, "value")?)?]
                }
                "rest_pattern" => {
                    let taken = entries.iter().map(|[key, _]| match key {
                        Expr::Str(key) => Ok(Expr::Str(key.clone())),
                        _ => Err(unclear(part)),
                    });
                    let taken = taken.collect::<Lowered<_>>()?;
                    [
                        Expr::None,
                        Expr::Through(
                            "other properties",
                            taken,
                            self.pattern(first(part)?)?.into(),
                        ),
                    ]
                }
                _ => {
                    let name = part.child_by_field_name("left").unwrap_or(part);
                    [Expr::str(&self.name(name)?), self.pattern(part)?]
                }
            });
        }
        Ok(Expr::Pattern(entries))
    }

    fn array_pattern(&mut self, node: Node) -> Lowered<Expr> {
        let (mut entries, mut position) = (Vec::new(), 0);
        for part in node.children().filter(|part| !part.is_extra()) {
            match part.kind() {
                "," => position += 1,
                "[" | "]" => {}
                "rest_pattern" => {
                    let target = self.pattern(first(part)?)?.into();
                    entries.push([
                        Expr::None,
                        Expr::Through("other items", vec![Expr::Int(position)], target),
                    ]);
                }
                _ => entries.push([Expr::Int(position), self.pattern(part)?]),
            }
        }
        Ok(Expr::Through("items", Vec::new(), Expr::Pattern(entries).into()))
    }
}
