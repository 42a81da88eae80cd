//! Functions and classes.

use std::mem::{replace, take};

use super::{CLASS, Lowering, Names};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::parser::{Lowered, field, first, has_token, parts};
use crate::programs::languages::scripting::tree::{
    Expr, Function, Name, Parameter, Shape, Statement, Takes,
};

pub(super) fn is_function(node: Node) -> bool {
    node.is_named() && (node.kind().contains("function") || node.kind() == "method_definition")
}

impl Lowering<'_> {
    fn this(&self) -> Parameter {
        let unknown =
            if self.is_in_class { Expr::Opaque(Vec::new()) } else { Expr::Builtin("this") };
        Parameter { name: "this".into(), default: Some(unknown), takes: Takes::Receiver }
    }

    pub(super) fn function(&mut self, node: Node) -> Lowered<Expr> {
        let outer = (take(&mut self.vars), take(&mut self.yields));
        let (mut function, mut locals) = (Function::default(), Names::new());
        if node.kind() != "arrow_function" {
            function.parameters.push(self.this());
        }

        let list = node.child_by_field_name("parameters").map(parts);
        for part in list.unwrap_or_else(|| Vec::from_iter(node.child_by_field_name("parameter"))) {
            let is_rest = part.kind() == "rest_pattern";
            locals.append(&mut self.names_in(part));
            let name = match self.pattern(if is_rest { first(part)? } else { part })? {
                Expr::Name(name) => name,
                pattern => {
                    let name = Name::from(format!("#{}", function.parameters.len()));
                    function.body.push(Statement::Assign(vec![pattern], Expr::Name(name.clone())));
                    name
                }
            };
            let takes = if is_rest { Takes::Rest } else { Takes::PositionOrKeyword };
            function.parameters.push(Parameter { name, default: Some(Expr::None), takes });
        }
        locals.extend(function.parameters.iter().map(|parameter| parameter.name.clone()));

        // Default values do not see the body's variables.
        let body = field(node, "body")?;
        function.body.push(if body.kind() == "statement_block" {
            let (inner, block) = self.body(&parts(body), &locals)?;
            Statement::Scoped(inner.into(), block)
        } else {
            Statement::Return(self.expression(body)?)
        });

        self.vars = outer.0;
        function.yields = replace(&mut self.yields, outer.1) || has_token(node, "*");
        function.is_async = has_token(node, "async");
        function.locals = Some(locals.into());
        Ok(self.add_function(function))
    }

    fn add_function(&mut self, function: Function) -> Expr {
        self.functions.push(function);
        Expr::Function(self.functions.len() - 1)
    }

    /// A function or class as an expression. Its name is only seen inside it.
    pub(super) fn named_value(&mut self, node: Node) -> Lowered<Expr> {
        let value = if node.kind() == "class" { self.class(node)? } else { self.function(node)? };
        let Some(name) = node.child_by_field_name("name") else { return Ok(value) };

        let name = self.name(name)?;
        let body =
            vec![Statement::assign(&name, value), Statement::Return(Expr::Name(name.clone()))];
        let maker =
            Function { body, locals: Some(Names::from([name]).into()), ..Function::default() };
        Ok(Expr::Call(self.add_function(maker).into(), Vec::new()))
    }

    pub(super) fn class(&mut self, node: Node) -> Lowered<Expr> {
        let outer = replace(&mut self.is_in_class, true);
        let class = self.constructor(node).and_then(|function| self.with_statics(node, function));
        self.is_in_class = outer;
        class
    }

    fn with_statics(&mut self, class: Node, function: Expr) -> Lowered<Expr> {
        let own_name = class.child_by_field_name("name").map_or("this", |name| self.text(name));
        let mut entries = Vec::new();
        for member in parts(field(class, "body")?).into_iter().filter(|it| has_token(*it, "static"))
        {
            // A field's value is computed before the object is there.
            let needs_class =
                ["this", own_name].iter().any(|word| self.text(member).contains(word));
            entries.push(match member.kind() {
                "method_definition" => Expr::Tuple(vec![
                    self.key(field(member, "name")?)?,
                    self.nested(|this| this.function(member))?,
                ]),
                "field_definition" if !needs_class => Expr::Tuple(vec![
                    self.key(field(member, "property")?)?,
                    self.optional(member, "value")?,
                ]),
                _ => Expr::Unsupported("a static member that uses its class".into()),
            });
        }
        if entries.is_empty() {
            return Ok(function);
        }

        entries.push(Expr::Tuple(vec![Expr::str(CLASS), function]));
        Ok(Expr::builtin("object", [Expr::Collection(Shape::Dict, entries)]))
    }

    /// A class becomes a function that puts the methods and fields on `this`.
    fn constructor(&mut self, node: Node) -> Lowered<Expr> {
        const CONSTRUCTOR: &str = "#constructor ";
        let members = parts(field(node, "body")?);
        let heritage = parts(node).into_iter().find(|part| part.kind() == "class_heritage");
        if heritage
            .is_some_and(|heritage| first(heritage).is_ok_and(|base| self.text(base) != "Error"))
        {
            return Ok(Expr::Unsupported("extends".into()));
        }

        let own = |key| Expr::index(Expr::Name("this".into()), key);
        let (mut body, mut fields, mut has_constructor) = (Vec::new(), Vec::new(), false);
        if heritage.is_some() {
            let inherited = ["cause", "message", "name", "stack"].map(|name| own(Expr::str(name)));
            body.push(Statement::Assign(inherited.into(), Expr::Opaque(Vec::new())));
        }
        for member in members {
            if ["get", "set", "static get", "decorator"].iter().any(|word| has_token(member, word))
            {
                return Ok(Expr::Unsupported("an accessor".into()));
            }
            if has_token(member, "static") {
                continue;
            }
            if member.kind() == "field_definition" {
                let key = self.key(field(member, "property")?)?;
                fields.push(Statement::Assign(vec![own(key)], self.optional(member, "value")?));
                continue;
            }

            let name = field(member, "name")?;
            let is_constructor = self.text(name).trim_matches(['"', '\'']) == "constructor";
            let key = if is_constructor { Expr::str(CONSTRUCTOR) } else { self.key(name)? };
            body.push(Statement::Assign(
                vec![own(key)],
                self.nested(|this| this.function(member))?,
            ));
            has_constructor |= is_constructor;
        }
        body.append(&mut fields);

        let rest = Parameter { name: "#arguments".into(), default: None, takes: Takes::Rest };
        if has_constructor {
            let given = vec![(None, Expr::Spread(Expr::Name(rest.name.clone()).into()))];
            body.push(Statement::Return(Expr::Call(own(Expr::str(CONSTRUCTOR)).into(), given)));
        } else if heritage.is_some() {
            body.push(Statement::Evaluate(vec![Expr::builtin(
                "Error",
                [Expr::Name(rest.name.clone())],
            )]));
        }
        let parameters = vec![self.this(), rest];
        let locals = Some(Names::from_iter(parameters.iter().map(|it| it.name.clone())).into());
        Ok(self.add_function(Function { parameters, body, locals, ..Function::default() }))
    }
}
