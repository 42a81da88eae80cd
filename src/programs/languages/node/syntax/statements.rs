//! Blocks and statements.

use super::functions::is_function;
use super::{Lowering, Names};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::parser::{
    Lowered, field, first, has_token, parts, unclear,
};
use crate::programs::languages::scripting::tree::{Block, Expr, Statement};

fn scoped(locals: Names, block: Block) -> Block {
    if locals.is_empty() { block } else { vec![Statement::Scoped(locals.into(), block)] }
}

impl Lowering<'_> {
    /// The body of a function or a file, with the names that it declares.
    pub(super) fn body(&mut self, nodes: &[Node], parameters: &Names) -> Lowered<(Names, Block)> {
        let (mut locals, mut hoisted) = (Names::new(), Block::new());
        let mut block = self.statements(nodes, &mut locals, &mut hoisted)?;

        let mut vars = std::mem::take(&mut self.vars);
        vars.retain(|name| !parameters.contains(name));
        let mut all =
            vec![Statement::Assign(vars.iter().cloned().map(Expr::Name).collect(), Expr::None)];
        locals.append(&mut vars);
        // `module.exports` is told by its spelling.
        if (locals.contains("module") || parameters.contains("module"))
            && self.source.contains("module.exports")
        {
            all.push(Statement::unsupported("a variable named module"));
        }

        all.append(&mut hoisted);
        all.append(&mut block);
        Ok((locals, all))
    }

    /// Functions are hoisted, and imports after them.
    fn statements(
        &mut self,
        nodes: &[Node],
        locals: &mut Names,
        hoisted: &mut Block,
    ) -> Lowered<Block> {
        let (mut block, mut imports) = (Block::new(), Block::new());
        for &statement in nodes {
            let mut node = statement;
            if node.kind() == "export_statement" {
                self.export(node, &mut imports, &mut block)?;
                let Some(declaration) = node.child_by_field_name("declaration") else { continue };
                node = declaration;
            }

            match node.kind() {
                "import_statement" => imports.push(self.import(node, locals)?),
                "function_declaration" | "generator_function_declaration" => {
                    let name = self.name(field(node, "name")?)?;
                    hoisted
                        .push(Statement::assign(&name, self.nested(|this| this.function(node))?));
                    locals.insert(name);
                }
                "class_declaration" => {
                    let name = self.name(field(node, "name")?)?;
                    block.push(Statement::assign(&name, self.class(node)?));
                    locals.insert(name);
                }
                "lexical_declaration" => {
                    locals.append(&mut self.names_in(node));
                    block.append(&mut self.declaration(node)?);
                }
                _ => block.append(&mut self.nested(|this| this.statement(node))?),
            }
        }
        hoisted.append(&mut imports);
        Ok(block)
    }

    fn block(&mut self, nodes: &[Node]) -> Lowered<Block> {
        let (mut locals, mut all) = (Names::new(), Block::new());
        let mut block = self.statements(nodes, &mut locals, &mut all)?;

        // Outside strict mode, such a function is also assigned to a `var` of its name.
        for node in nodes.iter().filter(|node| node.kind() == "function_declaration") {
            let name = self.name(field(*node, "name")?)?;
            if self.hoisted.get(&name) > Some(&1) {
                all.push(Statement::unsupported("two functions of one name"));
            }
        }
        all.append(&mut block);
        Ok(scoped(locals, all))
    }

    fn branch(&mut self, node: Node, name: &'static str) -> Lowered<Block> {
        node.child_by_field_name(name).map_or(Ok(Block::new()), |body| self.block(&[body]))
    }

    fn declaration(&mut self, node: Node) -> Lowered<Block> {
        let is_var = node.kind() == "variable_declaration";
        if is_var {
            self.vars.append(&mut self.names_in(node));
        }

        let mut block = Block::new();
        for declarator in parts(node) {
            let name = field(declarator, "name")?;
            if is_var && declarator.child_by_field_name("value").is_none() {
                self.reassigned.append(&mut self.names_in(name));
                continue;
            }
            let target = if is_var { self.target(name)? } else { self.pattern(name)? };
            block.push(Statement::Assign(vec![target], self.optional(declarator, "value")?));
        }
        Ok(block)
    }

    fn statement(&mut self, node: Node) -> Lowered<Block> {
        let is_labeled = node.child_by_field_name("label").is_some();
        Ok(vec![match node.kind() {
            "empty_statement" | "hash_bang_line" => return Ok(Block::new()),
            "statement_block" => return self.block(&parts(node)),
            "variable_declaration" => return self.declaration(node),
            "for_statement" => return self.counting_loop(node),
            "switch_statement" => return self.switch(node),
            _ if is_labeled => Statement::unsupported("a label"),
            "expression_statement" => Statement::Evaluate(self.expressions(node)?),
            "return_statement" => {
                Statement::Return(self.expressions(node)?.pop().unwrap_or(Expr::None))
            }
            "throw_statement" => Statement::Raise(self.expressions(node)?),
            "break_statement" => Statement::Break,
            "continue_statement" => Statement::Continue,
            "if_statement" => self.conditional(node)?,
            "for_in_statement" => self.loop_over(node)?,
            "while_statement" | "do_statement" => {
                let (mut test, mut step) = (self.part(node, "condition")?, Block::new());
                if node.kind() == "do_statement" {
                    let goes_on = std::mem::replace(&mut test, Expr::Bool(true));
                    step.push(Statement::If(vec![(goes_on, Block::new())], vec![Statement::Break]));
                }
                Statement::While {
                    test,
                    body: self.branch(node, "body")?,
                    step,
                    otherwise: Block::new(),
                }
            }
            "try_statement" => self.attempt(node)?,
            kind => Statement::unsupported(kind),
        }])
    }

    /// A chain of `else if` stays flat.
    fn conditional(&mut self, mut node: Node) -> Lowered<Statement> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.part(node, "condition")?, self.branch(node, "consequence")?));
            let Some(clause) = node.child_by_field_name("alternative") else {
                return Ok(Statement::If(arms, Block::new()));
            };
            node = first(clause)?;
            if node.kind() != "if_statement" {
                return Ok(Statement::If(arms, self.block(&[node])?));
            }
        }
    }

    fn loop_over(&mut self, node: Node) -> Lowered<Statement> {
        let (left, mut source) = (field(node, "left")?, self.part(node, "right")?);
        if has_token(node, "in") {
            source = Expr::builtin("Object.keys", [source]);
        }
        if has_token(node, "var") {
            self.vars.append(&mut self.names_in(left));
        }
        if node.child_by_field_name("value").is_some() || has_token(node, "using") {
            return Err(unclear(node));
        }

        let is_lexical = has_token(node, "const") || has_token(node, "let");
        let target = if is_lexical { self.pattern(left)? } else { self.target(left)? };
        let locals = is_lexical.then(|| self.names_in(left).into());
        Ok(Statement::For {
            target,
            source,
            locals,
            body: self.branch(node, "body")?,
            otherwise: Block::new(),
        })
    }

    fn counting_loop(&mut self, node: Node) -> Lowered<Block> {
        let start = field(node, "initializer")?;
        let locals =
            if start.kind() == "lexical_declaration" { self.names_in(start) } else { Names::new() };
        let mut block = match start.kind() {
            "lexical_declaration" | "variable_declaration" => self.declaration(start)?,
            "empty_statement" => Block::new(),
            _ => vec![Statement::Evaluate(vec![self.expression(start)?])],
        };

        let test = field(node, "condition")?;
        let test = if test.kind() == "empty_statement" {
            Expr::Bool(true)
        } else {
            self.expression(test)?
        };
        let step = vec![Statement::Evaluate(vec![self.optional(node, "increment")?])];
        let body = self.round(field(node, "body")?, &locals)?;
        block.push(Statement::While { test, body, step, otherwise: Block::new() });
        Ok(scoped(locals, block))
    }

    /// Each round has its own copy of the loop's variables, which shows if a function keeps one.
    fn round(&mut self, node: Node, variables: &Names) -> Lowered<Block> {
        let outer = std::mem::take(&mut self.reassigned);
        let mut body = self.block(&[node])?;
        let is_assigned = !self.reassigned.is_disjoint(variables);
        self.reassigned.extend(outer);

        let (mut pending, mut is_kept, source) = (vec![node], false, self.source);
        while let Some(node) = pending.pop() {
            self.steps += 1;
            if !is_function(node) {
                pending.extend(node.named_children());
                continue;
            }
            let is_variable =
                |node: Node| variables.contains(source.get(node.byte_range()).unwrap_or_default());
            is_kept |=
                self.holds(node, |node| node.kind().contains("identifier") && is_variable(node));
        }
        if !is_kept {
            return Ok(body);
        }
        if is_assigned {
            return Ok(vec![Statement::unsupported(
                "a loop variable that is both kept and changed",
            )]);
        }

        let all = || Expr::Tuple(variables.iter().cloned().map(Expr::Name).collect());
        body.insert(0, Statement::Assign(vec![all()], Expr::Name("#round".into())));
        let copy = vec![
            Statement::assign("#round", all()),
            Statement::Scoped(variables.clone().into(), body),
        ];
        Ok(scoped(Names::from(["#round".into()]), copy))
    }

    fn switch(&mut self, node: Node) -> Lowered<Block> {
        const SUBJECT: &str = "#switch";
        let subject = Statement::assign(SUBJECT, self.part(node, "value")?);
        let (mut locals, mut block, mut cases) = (Names::new(), Block::new(), Vec::new());
        for case in parts(field(node, "body")?) {
            let test = case
                .child_by_field_name("value")
                .map(|value| self.expression(value))
                .transpose()?;
            let test = test.map(|value| Expr::binary("===", Expr::Name(SUBJECT.into()), value));
            let body = parts(case).split_off(usize::from(test.is_some()));
            cases.push((test, self.statements(&body, &mut locals, &mut block)?));
        }

        block.push(Statement::Switch(cases));
        let mut all = vec![subject];
        all.append(&mut scoped(locals, block));
        Ok(scoped(Names::from([SUBJECT.into()]), all))
    }

    fn attempt(&mut self, node: Node) -> Lowered<Statement> {
        let mut handlers = Vec::new();
        if let Some(clause) = node.child_by_field_name("handler") {
            let (mut locals, mut block) = (Names::new(), self.branch(clause, "body")?);
            if let Some(error) = clause.child_by_field_name("parameter") {
                locals = self.names_in(error);
                block.insert(
                    0,
                    Statement::Assign(vec![self.pattern(error)?], Expr::Opaque(Vec::new())),
                );
            }
            handlers.push(scoped(locals, block));
        }

        let finally =
            node.child_by_field_name("finalizer").map(|clause| self.branch(clause, "body"));
        let (body, finally) =
            (self.branch(node, "body")?, finally.transpose()?.unwrap_or_default());
        Ok(Statement::Try { body, handlers, otherwise: Block::new(), finally })
    }
}
