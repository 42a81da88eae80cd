//! Statements and definitions.

use super::{Lowered, Lowering, field, first, has_token, parts, unclear};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::tree::{
    Block, Expr, Function, Parameter, Statement, Takes,
};

impl Lowering<'_> {
    /// The statements of a block, whose indentation must bear the grammar out.
    pub(super) fn block(&mut self, node: Node, owner: Option<Node>) -> Lowered<Block> {
        let mut block = Vec::new();
        let mut column = None;
        for (index, child) in parts(node).into_iter().enumerate() {
            let start = child.start_position().column;
            let before = self.source.get(..child.start_byte()).unwrap_or_default();
            let before = before.trim_end_matches([' ', '\t']);
            let fits = if before.is_empty() || before.ends_with('\n') {
                *column.get_or_insert(start) == start
                    && !before.ends_with("\\\n")
                    && owner.is_none_or(|owner| owner.start_position().column < start)
            } else {
                column.get_or_insert(usize::MAX);
                before.ends_with(if index == 0 { ':' } else { ';' })
            };
            if !fits {
                return Err(unclear(child));
            }
            self.nested(|this| this.statement(child, &mut block))?;
        }
        Ok(block)
    }

    /// The block of a compound statement, or of one of its clauses.
    pub(super) fn suite(&mut self, clause: Node, statement: Node) -> Lowered<Block> {
        let block = parts(clause).into_iter().find(|it| it.kind() == "block");
        let is_aligned = clause.start_position().column == statement.start_position().column;
        self.block(block.filter(|_| is_aligned).ok_or_else(|| unclear(clause))?, Some(clause))
    }

    fn clause(&mut self, statement: Node, kind: &str) -> Lowered<Block> {
        let clause = parts(statement).into_iter().find(|it| it.kind() == kind);
        clause.map_or(Ok(Vec::new()), |clause| self.suite(clause, statement))
    }

    fn statement(&mut self, node: Node, block: &mut Block) -> Lowered<()> {
        let statement = match node.kind() {
            "pass_statement" | "future_import_statement" => return Ok(()),
            "import_statement" | "import_from_statement" => return self.imports(node, block),
            "global_statement" | "nonlocal_statement" => return self.declaration(node),
            "break_statement" => Statement::Break,
            "continue_statement" => Statement::Continue,
            "expression_statement" => self.simple(node)?,
            "assert_statement" => self.assertion(node)?,
            "raise_statement" => Statement::Raise(self.expressions(node)?),
            "delete_statement" => Statement::Delete(self.expression(first(node)?)?),
            "return_statement" => {
                Statement::Return(self.expressions(node)?.pop().unwrap_or(Expr::None))
            }
            _ => self.compound(node)?,
        };
        block.push(statement);
        Ok(())
    }

    fn compound(&mut self, node: Node) -> Lowered<Statement> {
        Ok(match node.kind() {
            _ if has_token(node, "async") => Statement::unsupported("async"),
            "if_statement" => {
                let others = parts(node).into_iter().filter(|it| it.kind() == "elif_clause");
                let mut arms = Vec::new();
                for arm in [node].into_iter().chain(others) {
                    arms.push((self.part(arm, "condition")?, self.suite(arm, node)?));
                }
                Statement::If(arms, self.clause(node, "else_clause")?)
            }
            "for_statement" => Statement::For {
                target: self.part(node, "left")?,
                source: self.part(node, "right")?,
                locals: None,
                body: self.suite(node, node)?,
                otherwise: self.clause(node, "else_clause")?,
            },
            "while_statement" => Statement::While {
                test: self.part(node, "condition")?,
                body: self.suite(node, node)?,
                step: Vec::new(),
                otherwise: self.clause(node, "else_clause")?,
            },
            "try_statement" => self.attempt(node)?,
            "with_statement" => {
                let mut block = Vec::new();
                for item in parts(first(node)?) {
                    let (manager, target) = self.aliased(first(item)?)?;
                    let entered = Expr::builtin("with", [manager]);
                    block.push(Statement::Assign(Vec::from_iter(target), entered));
                }
                block.append(&mut self.suite(node, node)?);
                Statement::With(block)
            }
            "function_definition" | "class_definition" | "decorated_definition" => {
                self.definition(node)?
            }
            kind => Statement::unsupported(kind),
        })
    }

    fn declaration(&mut self, node: Node) -> Lowered<()> {
        for name in parts(node) {
            let name = self.name(name)?;
            match node.kind() {
                "global_statement" => self.current.globals.push(name),
                _ => self.current.nonlocals.push(name),
            }
        }
        Ok(())
    }

    /// `python -O` skips assertions, so each is read as a branch that may be taken.
    fn assertion(&mut self, node: Node) -> Lowered<Statement> {
        let arm = (Expr::Opaque(Vec::new()), vec![Statement::Evaluate(self.expressions(node)?)]);
        Ok(Statement::If(vec![arm], Vec::new()))
    }

    fn simple(&mut self, statement: Node) -> Lowered<Statement> {
        let mut node = first(statement)?;
        if node.kind() == "augmented_assignment" {
            let operator = self.text(field(node, "operator")?).into();
            let (target, value) = (self.part(node, "left")?, self.part(node, "right")?);
            return Ok(Statement::Evaluate(vec![Expr::Update(operator, [target, value].into())]));
        }
        if node.kind() != "assignment" {
            return Ok(Statement::Evaluate(self.expressions(statement)?));
        }
        let mut targets = Vec::new();
        while node.kind() == "assignment" {
            self.check_annotation(node, "type")?;
            targets.push(self.part(node, "left")?);
            match node.child_by_field_name("right") {
                Some(right) => node = right,
                None => {
                    targets.retain(|target| !matches!(target, Expr::Name(_)));
                    return Ok(Statement::Evaluate(targets));
                }
            }
        }
        Ok(Statement::Assign(targets, self.expression(node)?))
    }

    /// Annotations are evaluated, but one without a call does nothing.
    fn check_annotation(&self, node: Node, name: &'static str) -> Lowered<()> {
        match node.child_by_field_name(name) {
            Some(it)
                if self.text(it).contains(['(', '=', '*']) || self.text(it).contains("for") =>
            {
                Err(unclear(it))
            }
            _ => Ok(()),
        }
    }

    fn imports(&mut self, node: Node, block: &mut Block) -> Lowered<()> {
        let module = node.child_by_field_name("module_name").map(|it| self.name(it)).transpose()?;
        if has_token(node, "wildcard_import") {
            let module = Expr::str(module.as_deref().unwrap_or_default());
            block.push(Statement::Evaluate(vec![Expr::builtin("from *", [module])]));
        }
        for item in node.children_by_field_name("name") {
            let alias = item.child_by_field_name("alias").map(|it| self.name(it)).transpose()?;
            let item = self.name(item.child_by_field_name("name").unwrap_or(item))?;
            let value = match &module {
                Some(module) => Expr::builtin("from", [Expr::str(module), Expr::str(&item)]),
                None => Expr::builtin("import", [Expr::str(&item), Expr::Bool(alias.is_none())]),
            };
            let top = item.split('.').next().unwrap_or_default();
            block.push(Statement::assign(alias.as_deref().unwrap_or(top), value));
        }
        Ok(())
    }

    fn attempt(&mut self, node: Node) -> Lowered<Statement> {
        let mut handlers = Vec::new();
        for clause in parts(node).into_iter().filter(|it| it.kind() == "except_clause") {
            let mut handler = Vec::new();
            let (class, alias) = match parts(clause)[..] {
                _ if has_token(clause, "*") => return Err(unclear(clause)),
                [_] => (Expr::None, None),
                [class, _] => self.aliased(class)?,
                [class, alias, _] => (self.expression(class)?, Some(self.expression(alias)?)),
                _ => return Err(unclear(clause)),
            };
            handler.push(Statement::Assign(Vec::from_iter(alias), Expr::Opaque(vec![class])));
            handler.append(&mut self.suite(clause, node)?);
            handlers.push(handler);
        }
        let (body, otherwise) = (self.suite(node, node)?, self.clause(node, "else_clause")?);
        let finally = self.clause(node, "finally_clause")?;
        Ok(Statement::Try { body, handlers, otherwise, finally })
    }

    /// `value` or `value as target`.
    fn aliased(&mut self, node: Node) -> Lowered<(Expr, Option<Expr>)> {
        if node.kind() != "as_pattern" {
            return Ok((self.expression(node)?, None));
        }
        let target = first(field(node, "alias")?)?;
        Ok((self.expression(first(node)?)?, Some(self.expression(target)?)))
    }

    pub(super) fn function(&mut self, node: Node) -> Lowered<Expr> {
        self.check_annotation(node, "return_type")?;
        let parameters = self.parameters(node)?;
        let outer =
            std::mem::replace(&mut self.current, Function { parameters, ..Function::default() });
        self.current.body = match node.kind() {
            "lambda" => vec![Statement::Return(self.part(node, "body")?)],
            _ => self.suite(node, node)?,
        };
        self.functions.push(std::mem::replace(&mut self.current, outer));
        Ok(Expr::Function(self.functions.len() - 1))
    }

    fn parameters(&mut self, function: Node) -> Lowered<Vec<Parameter>> {
        let mut parameters = Vec::new();
        let mut plain = Takes::PositionOrKeyword;
        for node in function.child_by_field_name("parameters").map(parts).unwrap_or_default() {
            self.check_annotation(node, "type")?;
            let has_more = node.kind().ends_with("_parameter");
            let head = if has_more { first(node)? } else { node };
            let (name, takes) = match head.kind() {
                "identifier" => (head, plain),
                "dictionary_splat_pattern" => (first(head)?, Takes::OtherKeywords),
                "list_splat_pattern" => {
                    plain = Takes::Keyword;
                    (first(head)?, Takes::Rest)
                }
                "keyword_separator" => {
                    plain = Takes::Keyword;
                    continue;
                }
                _ => return Err(unclear(node)),
            };
            let default = node.child_by_field_name("value").map(|it| self.expression(it));
            let default = default.transpose()?;
            parameters.push(Parameter { name: self.name(name)?, default, takes });
        }
        Ok(parameters)
    }
}
