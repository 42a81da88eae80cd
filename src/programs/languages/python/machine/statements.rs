//! Statements other than loops.

use std::mem::take;

use super::{Machine, Members};
use crate::programs::languages::python::syntax::tree::{Block, Expr, Shape, Statement};
use crate::programs::languages::python::value::{Atom, Value};
use crate::value::Truth;

impl Machine<'_, '_, '_> {
    pub(super) fn block(&mut self, block: &[Statement]) {
        for statement in block {
            if self.state.is_live() {
                self.nested(|this| this.statement(statement));
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Evaluate(all) => all.iter().for_each(|it| drop(self.evaluate(it))),
            Statement::Assign(targets, value) => {
                let value = self.evaluate(value);
                targets.iter().for_each(|target| self.assign(target, &value));
            }
            Statement::Update(target, operator, value) => self.update(target, operator, value),
            Statement::Delete(target) => self.assign(target, &Atom::Unset.into()),
            Statement::Import { path, name, binds_top } => {
                let mut value = self.library(path);
                if *binds_top && path != &**name {
                    value = self.library(name);
                }
                self.bind(self.scope, name, value);
            }
            Statement::If(arms, otherwise) => self.branch(arms, otherwise),
            Statement::For { target, source, body, otherwise } => {
                let source = self.evaluate(source);
                self.with_loop(otherwise, |this| {
                    this.for_each(&source, &mut |this, member| {
                        this.assign(target, member);
                        this.round(body);
                    });
                });
            }
            Statement::While { test, body, otherwise } => {
                self.with_loop(otherwise, |this| this.repeat_while(test, body));
            }
            Statement::Try { body, handlers, otherwise, finally } => {
                self.finally(finally, |this| this.attempt(body, handlers, otherwise));
            }
            Statement::With(items, body) => self.with(items, body),
            Statement::Return(value) => {
                let value = self.evaluate(value);
                self.jumps.result = self.jumps.result.or(&value);
                self.jumps.returned.join(take(&mut self.state));
            }
            Statement::Raise(values) => {
                for value in values {
                    let value = self.evaluate(value);
                    self.escape(&value);
                }
                take(&mut self.state);
            }
            Statement::Break => self.jumps.broken.join(take(&mut self.state)),
            Statement::Continue => self.jumps.continued.join(take(&mut self.state)),
        }
    }

    fn branch(&mut self, arms: &[(Expr, Block)], otherwise: &Block) {
        let mut ends = Vec::new();
        for (test, body) in arms {
            let truth = if self.state.is_live() { self.evaluate(test).truth() } else { Truth::No };
            if truth.is_possible() {
                let rest =
                    if truth == Truth::Yes { Default::default() } else { self.state.clone() };
                self.block(body);
                ends.push(std::mem::replace(&mut self.state, rest));
            }
        }
        self.block(otherwise);
        ends.into_iter().for_each(|end| self.join(end));
    }

    fn attempt(&mut self, body: &[Statement], handlers: &[Block], otherwise: &[Statement]) {
        let mut raised = self.state.clone();
        raised.allow(&self.watch(|this| this.block(body)));
        self.block(otherwise);
        for handler in handlers {
            let others = std::mem::replace(&mut self.state, raised.clone());
            self.block(handler);
            self.join(others);
        }
    }

    fn finally(&mut self, block: &Block, run: impl FnOnce(&mut Self)) {
        if block.is_empty() {
            return run(self);
        }
        let mut anywhere = self.state.clone();
        anywhere.allow(&self.watch(run));
        let after = std::mem::replace(&mut self.state, anywhere);
        let assigned = self.watch(|this| this.block(block));
        self.state = after;
        let jumps = &mut self.jumps;
        for state in [&mut self.state, &mut jumps.broken, &mut jumps.continued, &mut jumps.returned]
        {
            state.allow(&assigned);
        }
    }

    fn with(&mut self, items: &[(Expr, Option<Expr>)], body: &Block) {
        let mut raised = self.state.clone();
        let assigned = self.watch(|this| {
            for (manager, target) in items {
                let entered = this.evaluate(manager).map(|atom| match atom {
                    Atom::Temporary { path, is_dir: true } => Atom::Str(path.clone()),
                    other => other.clone(),
                });
                target.iter().for_each(|target| this.assign(target, &entered));
            }
            this.block(body);
        });
        if self.heap.may_suppress {
            raised.allow(&assigned);
            self.join(raised);
        }
    }

    fn update(&mut self, target: &Expr, operator: &str, value: &Expr) {
        let (old, value) = (self.evaluate(target), self.evaluate(value));
        let new = old.flat_map(|atom| match atom {
            Atom::Container(id) if operator == "+" && self.shape(*id) == Shape::List => {
                let added = self.members(&value);
                self.change(*id, added.values);
                atom.clone().into()
            }
            _ => self.binary(operator, &atom.clone().into(), &value),
        });
        self.assign(target, &new);
    }

    /// Assigning [`Atom::Unset`] deletes.
    pub(super) fn assign(&mut self, target: &Expr, value: &Value) {
        match target {
            Expr::Name(name) => self.bind(self.scope, name, value.clone()),
            Expr::Tuple(targets) | Expr::Collection(Shape::List, targets) => {
                self.nested(|this| this.unpack(targets, value));
            }
            Expr::Index(parts) => {
                let [subject, key] = parts.each_ref().map(|it| self.evaluate(it));
                self.put(&subject, &key, value);
            }
            Expr::Slice(parts) => {
                let [subject, ..] = parts.each_ref().map(|it| self.evaluate(it));
                for member in self.members(value).values.iter().chain([&Atom::Unset.into()]) {
                    self.put(&subject, &Value::data(), member);
                }
            }
            Expr::Attribute(subject, name) => {
                let is_sys = self.evaluate(subject) == Atom::Library("sys".into()).into();
                if !is_sys || !matches!(&**name, "stdin" | "stdout" | "stderr") {
                    self.refuse(&format!("an assignment to `.{name}`"));
                }
                self.escape(value);
            }
            _ => drop(self.refuse("an unusual assignment")),
        }
    }

    /// `subject[key] = value`
    pub fn put(&mut self, subject: &Value, key: &Value, value: &Value) {
        for atom in subject.atoms() {
            match atom {
                Atom::Container(id) if value.has(&Atom::Unset) => self.change(*id, []),
                Atom::Container(id) if self.shape(*id) == Shape::Dict => {
                    let pair = self.tuple(vec![key.clone(), value.clone()]);
                    self.change(*id, [pair]);
                }
                Atom::Container(id) => self.change(*id, [value.clone()]),
                other => [&other.clone().into(), key, value].iter().for_each(|it| self.escape(it)),
            }
        }
    }

    fn unpack(&mut self, targets: &[Expr], value: &Value) {
        let has_rest = targets.iter().any(|it| matches!(it, Expr::Spread(_)));
        let mut columns = vec![Vec::new(); targets.len()];
        for atom in value.atoms() {
            let members = match atom {
                Atom::Unset => Members::loose([value.clone()]),
                _ => self.members(&atom.clone().into()),
            };
            let is_aligned = members.is_exact && !has_rest;
            for (index, column) in columns.iter_mut().enumerate() {
                match is_aligned {
                    true => column.extend(members.values.get(index).cloned()),
                    false => column.push(members.any()),
                }
            }
        }
        for (target, column) in targets.iter().zip(columns) {
            match target {
                Expr::Spread(target) => {
                    let rest = self.container(Shape::List, Members::loose(column));
                    self.assign(target, &rest);
                }
                _ => self.assign(target, &Value::any_of(column)),
            }
        }
    }
}
