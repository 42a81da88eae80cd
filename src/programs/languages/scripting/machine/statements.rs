//! Statements other than loops.

use std::mem::take;

use super::variables::State;
use super::{Machine, Members};
use crate::programs::languages::scripting::tree::{Block, Expr, Shape, Statement};
use crate::programs::languages::scripting::{Arguments, Atom, Value};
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
            Statement::Delete(target) => self.assign(target, &Atom::Unset.into()),
            Statement::Scoped(locals, block) => self.in_block(locals, |this| this.block(block)),
            Statement::If(arms, otherwise) => self.branch(arms, otherwise),
            Statement::Switch(cases) => self.switch(cases),
            Statement::For { target, source, locals, body, otherwise } => {
                let source = self.evaluate(source);
                self.with_loop(otherwise, |this| {
                    this.for_each(&source, &mut |this, member| {
                        let round = |this: &mut Self| {
                            this.assign(target, member);
                            this.round(body);
                        };
                        match locals {
                            Some(locals) => this.in_block(locals, round),
                            None => round(this),
                        }
                    });
                });
            }
            Statement::While { test, body, step, otherwise } => {
                self.with_loop(otherwise, |this| this.repeat_while(test, body, step));
            }
            Statement::Try { body, handlers, otherwise, finally } => {
                self.finally(finally, |this| this.attempt(body, handlers, otherwise));
            }
            Statement::With(body) => self.with(body),
            Statement::Return(value) => {
                let value = self.evaluate(value);
                if self.state.is_live() {
                    self.jumps.result = self.jumps.result.or(&value);
                }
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
            let truth = if self.state.is_live() { self.holds(test) } else { Truth::No };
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

    fn switch(&mut self, cases: &[(Option<Expr>, Block)]) {
        let mut entries = Vec::new();
        for (test, _) in cases {
            let truth = test.as_ref().map_or(Truth::No, |test| self.holds(test));
            entries.push(match truth {
                Truth::Yes => take(&mut self.state),
                Truth::Maybe => self.state.clone(),
                Truth::No => State::default(),
            });
        }

        let mut unmatched = take(&mut self.state);
        let outer = take(&mut self.jumps.broken);
        for ((test, body), entry) in cases.iter().zip(entries) {
            self.join(if test.is_none() { take(&mut unmatched) } else { entry });
            self.block(body);
        }
        let broken = std::mem::replace(&mut self.jumps.broken, outer);
        self.join(broken);
        self.join(unmatched);
    }

    fn attempt(&mut self, body: &[Statement], handlers: &[Block], otherwise: &[Statement]) {
        let mut raised = self.state.clone();
        raised.allow(&self.watch(|this| this.block(body)).1);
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
        anywhere.allow(&self.watch(run).1);
        let after = std::mem::replace(&mut self.state, anywhere);
        let ((), assigned) = self.watch(|this| this.block(block));
        self.state = after;
        let jumps = &mut self.jumps;
        for state in [&mut self.state, &mut jumps.broken, &mut jumps.continued, &mut jumps.returned]
        {
            state.allow(&assigned);
        }
    }

    fn with(&mut self, body: &Block) {
        let mut raised = self.state.clone();
        let ((), assigned) = self.watch(|this| this.block(body));
        if self.heap.may_suppress {
            raised.allow(&assigned);
            self.join(raised);
        }
    }

    /// The language gets the operator with its `=`.
    pub(super) fn update(&mut self, operator: &str, [target, value]: &[Expr; 2]) -> Value {
        let combine = |this: &mut Self, old: &Value| {
            let [value] = this.evaluate_all(std::array::from_ref(value));
            this.language().operate(this, operator, old, &value)
        };
        if let Expr::Index(parts) = target {
            let [subject, key] = self.evaluate_all(parts);
            let old = self.index(&subject, &key);
            let new = combine(self, &old);
            self.put(&subject, &key, &new);
            return new;
        }

        let [old] = self.evaluate_all(std::array::from_ref(target));
        let new = combine(self, &old);
        self.assign(target, &new);
        new
    }

    /// Assigning [`Atom::Unset`] deletes.
    pub(super) fn assign(&mut self, target: &Expr, value: &Value) {
        self.heap.site = std::ptr::from_ref(target).addr();
        match target {
            Expr::Name(name) => self.bind(name, value.clone()),
            Expr::Tuple(targets) | Expr::Collection(Shape::List, targets) => {
                self.nested(|this| this.unpack(targets, value));
            }
            Expr::Pattern(entries) => {
                for [key, target] in entries {
                    let (whole, key) = (matches!(key, Expr::None), self.evaluate(key));
                    let found = if whole { value.clone() } else { self.index(value, &key) };
                    self.nested(|this| this.assign(target, &found));
                }
            }
            Expr::Default(parts) => {
                let [target, default] = &**parts;
                let mut given = value.filter(|atom| *atom != Atom::None);
                if value.equals(&Value::none()).is_possible() {
                    self.perhaps(|this| given = given.or(&this.evaluate(default)));
                }
                self.assign(target, &given);
            }
            Expr::Through(builtin, more, target) => {
                let more: Vec<_> = more.iter().map(|argument| self.evaluate(argument)).collect();
                let arguments = Arguments::of([value.clone()].into_iter().chain(more));
                let value = self.call_value(&Value::library(builtin), &arguments);
                self.assign(target, &value);
            }
            Expr::Index(parts) => {
                let [subject, key] = self.evaluate_all(parts);
                self.put(&subject, &key, value);
            }
            Expr::Slice(parts) => {
                let [subject, bounds @ ..] = self.evaluate_all(parts);
                let members = self.members(value);
                for member in members.values.iter().chain([&Atom::Unset.into()]) {
                    self.put(&subject, &Value::data(), member);
                }
                if bounds.iter().all(Value::is_none) {
                    self.prune(&subject, members.any());
                }
            }
            Expr::Attribute(subject, name) => {
                let arguments =
                    Arguments::of([self.evaluate(subject), Value::str(&**name), value.clone()]);
                self.call_value(&Value::library(".="), &arguments);
            }
            _ => drop(self.refuse("an unusual assignment")),
        }
    }

    /// `subject[key] = value`
    pub fn put(&mut self, subject: &Value, key: &Value, value: &Value) {
        self.either(subject.atoms(), |this, atom| {
            this.language().put(this, atom, key, value);
            Value::none()
        });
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
