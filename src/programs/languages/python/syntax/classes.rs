//! Definitions, with their decorators, and classes.

use super::{Lowered, Lowering, field, first, has_token, parts, unclear};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::tree::{Expr, Function, Shape, Statement};

impl Lowering<'_> {
    pub(super) fn definition(&mut self, statement: Node) -> Lowered<Statement> {
        let node = statement.child_by_field_name("definition").unwrap_or(statement);
        if has_token(node, "async") {
            return Ok(Statement::unsupported("async"));
        }
        if node.start_position().column != statement.start_position().column {
            return Err(unclear(node));
        }

        let is_class = node.kind() == "class_definition";
        let mut value = if is_class { self.class(node)? } else { self.function(node)? };
        let decorators = parts(statement).into_iter().filter(|part| part.kind() == "decorator");
        for (count, decorator) in decorators.rev().enumerate() {
            const MAX_DECORATORS: usize = 8;
            if count >= MAX_DECORATORS {
                return Err(unclear(decorator));
            }
            value = Expr::Call(self.expression(first(decorator)?)?.into(), vec![(None, value)]);
        }
        Ok(Statement::assign(&self.name(field(node, "name")?)?, value))
    }

    /// The body becomes a function that gives a dict of the members.
    fn class(&mut self, node: Node) -> Lowered<Expr> {
        let own = Function { is_class: true, ..Function::default() };
        let outer = std::mem::replace(&mut self.current, own);
        let bases = node.child_by_field_name("superclasses").map(parts).unwrap_or_default();
        let base = bases.first().map_or(Some("object".into()), |base| self.name(*base).ok());
        let outer_base = std::mem::replace(&mut self.base, base);
        let mut body = self.suite(node, node)?;
        self.base = outer_base;

        let mut members = vec![Expr::Tuple(vec![Expr::str("fields "), self.fields(node)?])];
        for statement in &body {
            match statement {
                Statement::Evaluate(all) if all.iter().all(|it| matches!(it, Expr::Format(_))) => {}
                Statement::Assign(targets, _) if matches!(targets[..], [Expr::Name(_)]) => {
                    let [Expr::Name(name)] = &targets[..] else { continue };
                    members.push(Expr::Tuple(vec![Expr::str(name), Expr::Name(name.clone())]));
                }
                _ => members.push(Expr::Unsupported("a class with statements".into())),
            }
        }
        body.push(Statement::Return(Expr::Collection(Shape::Dict, members)));
        self.current.body = body;
        self.functions.push(std::mem::replace(&mut self.current, outer));

        let members = Expr::Call(Expr::Function(self.functions.len() - 1).into(), Vec::new());
        let bases = node.child_by_field_name("superclasses").map(|list| self.expressions(list));
        Ok(Expr::builtin(
            "class",
            [members].into_iter().chain(bases.transpose()?.unwrap_or_default()),
        ))
    }

    /// `super().method` as `Base.method`, with the `self` that it is to be called with.
    pub(super) fn inherited(&self, callee: Node) -> Option<(Expr, Expr)> {
        let object = callee.child_by_field_name("object").filter(|it| self.text(*it) == "super()");
        let base = object.and(self.base.clone()).filter(|base| !base.contains('.'))?;
        let name = self.name(callee.child_by_field_name("attribute")?).ok()?;
        let own = self.current.parameters.first().filter(|first| &*first.name == "self")?;
        Some((Expr::Attribute(Expr::Name(base).into(), name), Expr::Name(own.name.clone())))
    }

    /// The names with an annotation, which are a dataclass's fields.
    fn fields(&self, class: Node) -> Lowered<Expr> {
        let mut names = Vec::new();
        for statement in parts(field(class, "body")?) {
            let Some(node) = first(statement).ok().filter(|it| it.kind() == "assignment") else {
                continue;
            };
            let Some(annotation) = node.child_by_field_name("type") else { continue };
            if ["ClassVar", "InitVar", "KW_ONLY"]
                .iter()
                .any(|word| self.text(annotation).contains(word))
            {
                return Err(unclear(node));
            }
            names.push(Expr::str(&self.name(field(node, "left")?)?));
        }
        Ok(Expr::Tuple(names))
    }
}
