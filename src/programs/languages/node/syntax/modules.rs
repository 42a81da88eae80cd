//! `import` and `export`.

use super::{Lowering, Names};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::languages::scripting::parser::{Lowered, field, first, has_token, parts};
use crate::programs::languages::scripting::tree::{Block, Expr, Shape, Statement};

/// The variable that holds what `export default` gives.
pub(super) const DEFAULT: &str = "#default";

impl Lowering<'_> {
    fn imported(&mut self, statement: Node) -> Lowered<Expr> {
        self.is_es_module = true;
        Ok(Expr::builtin("import from", [self.part(statement, "source")?]))
    }

    pub(super) fn import(&mut self, node: Node, locals: &mut Names) -> Lowered<Statement> {
        let clause = parts(node).into_iter().find(|part| part.kind() == "import_clause");
        let mut targets = Vec::new();
        let mut bind = |this: &Self, name: Node| {
            let name = this.name(name)?;
            locals.insert(name.clone());
            Lowered::Ok(Expr::Name(name))
        };

        for part in clause.map(parts).unwrap_or_default() {
            match part.kind() {
                "identifier" => {
                    targets.push(Expr::Pattern(vec![[Expr::str("default"), bind(self, part)?]]))
                }
                "namespace_import" => targets.push(bind(self, first(part)?)?),
                _ => {
                    for specifier in parts(part) {
                        let name = field(specifier, "name")?;
                        let alias = specifier.child_by_field_name("alias").unwrap_or(name);
                        targets.push(Expr::Pattern(vec![[self.key(name)?, bind(self, alias)?]]));
                    }
                }
            }
        }
        Ok(Statement::Assign(targets, self.imported(node)?))
    }

    /// Notes what is exported. What comes from another module is imported in `hoisted`.
    pub(super) fn export(
        &mut self,
        node: Node,
        hoisted: &mut Block,
        block: &mut Block,
    ) -> Lowered<()> {
        self.is_es_module = true;
        let entry = |key, value| Expr::Tuple(vec![key, value]);
        let is_default = has_token(node, "default");

        if let Some(declaration) = node.child_by_field_name("declaration") {
            for name in self.names_in(
                declaration
                    .child_by_field_name("name")
                    .filter(|_| !declaration.kind().starts_with(['l', 'v']))
                    .unwrap_or(declaration),
            ) {
                let key = Expr::str(if is_default { "default" } else { &name });
                self.exports.push(entry(key, Expr::Name(name)));
            }
            return Ok(());
        }
        if is_default {
            block.push(Statement::assign(DEFAULT, self.part(node, "value")?));
            self.exports.push(entry(Expr::str("default"), Expr::Name(DEFAULT.into())));
            return Ok(());
        }

        let has_source = node.child_by_field_name("source").is_some();
        if has_source {
            hoisted.push(Statement::Evaluate(vec![self.imported(node)?]));
        }
        let clause = first(node)?;
        match clause.kind() {
            "export_clause" => {
                for specifier in parts(clause) {
                    let name = field(specifier, "name")?;
                    let value = match has_source {
                        true => Expr::index(self.imported(node)?, self.key(name)?),
                        false => Expr::Name(self.name(name)?),
                    };
                    let key = self.key(specifier.child_by_field_name("alias").unwrap_or(name))?;
                    self.exports.push(entry(key, value));
                }
            }
            "namespace_export" => {
                let all = entry(self.key(first(clause)?)?, self.imported(node)?);
                self.exports.push(all);
            }
            // The module's own names take the place of these.
            _ => {
                let all = Expr::Spread(self.imported(node)?.into());
                self.exports.insert(0, all);
            }
        }
        Ok(())
    }

    /// An importer would see later assignments to a variable, so one that has any is not followed.
    pub(super) fn namespace(&mut self) -> Expr {
        let mut entries = std::mem::take(&mut self.exports);
        for entry in &mut entries {
            if let Expr::Tuple(pair) = entry
                && matches!(&pair[1], Expr::Name(name) if self.reassigned.contains(name))
            {
                pair[1] = Expr::Unsupported("an exported variable that changes".into());
            }
        }
        Expr::Collection(Shape::Dict, entries)
    }
}
