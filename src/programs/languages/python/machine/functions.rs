//! Calls, and the script's own functions.

use std::mem::{replace, take};

use super::variables::Scope;
use super::{Machine, Members};
use crate::programs::languages::python::library::names;
use crate::programs::languages::python::syntax::tree::{Expr, Function, Name, Takes};
use crate::programs::languages::python::value::{Arguments, Atom, Closure, Value};

impl Machine<'_, '_, '_> {
    pub(super) fn define(&mut self, function: usize) -> Value {
        let script = self.script;
        let parameters = script.functions.get(function).into_iter().flat_map(|it| &it.parameters);
        let defaults = parameters
            .map(|it| it.default.as_ref().map(|it| self.default_value(it)).unwrap_or_default())
            .collect();
        for id in self.chain(self.scope) {
            if let Some(scope) = self.scopes.get_mut(id) {
                scope.is_kept = true;
            }
        }
        Atom::Function(Closure { function, scope: self.scope, defaults }.into()).into()
    }

    /// Defaults nest only so deep, which bounds the work of comparing functions.
    fn default_value(&mut self, expr: &Expr) -> Value {
        let value = self.evaluate(expr);
        if holds_defaults(&value) { self.escaped(&value) } else { value }
    }

    pub(super) fn call_expression(
        &mut self,
        callee: &Expr,
        given: &[(Option<Name>, Expr)],
    ) -> Value {
        let site = self.heap.site;
        let callee = self.evaluate(callee);
        let drains = matches!(callee.only(), Some(Atom::Library(name) | Atom::Method(_, name)) if names::drains(name));
        let mut arguments = Arguments::default();
        for (keyword, expr) in given {
            match (keyword, expr) {
                (_, Expr::Spread(inner)) => {
                    let value = self.evaluate_at_once(inner);
                    let members = self.members(&value);
                    if keyword.is_some() {
                        self.escape(&value);
                    }
                    self.add_positional(
                        &mut arguments,
                        Members { is_exact: members.is_exact && keyword.is_none(), ..members },
                    );
                }
                (Some(name), _) => arguments.keywords.push((name.clone(), self.evaluate(expr))),
                (None, _) => {
                    let at_once = drains && given.iter().skip(1).all(is_plain_keyword);
                    let value =
                        if at_once { self.evaluate_at_once(expr) } else { self.evaluate(expr) };
                    self.add_positional(&mut arguments, Members::exact(vec![value]));
                }
            }
        }
        let (start, mut ends) = (self.state.clone(), Vec::new());
        let result = callee.flat_map(|atom| {
            self.heap.site = site;
            let result = match atom {
                Atom::Function(closure) => self.call_function(closure, &arguments),
                Atom::Library(name) => self.call_library(name, &arguments),
                Atom::Method(receiver, name) => self.method(receiver, name, &arguments),
                _ => self.refuse("a function that is only known at run time"),
            };
            ends.push(replace(&mut self.state, start.clone()));
            result
        });
        if let Some(last) = ends.pop() {
            self.state = last;
        }
        ends.into_iter().for_each(|end| self.join(end));
        result
    }

    fn add_positional(&mut self, arguments: &mut Arguments, mut members: Members) {
        arguments.is_open |= !members.is_exact;
        if arguments.is_open {
            members.values.iter().for_each(|value| self.escape(value));
        } else {
            arguments.positional.append(&mut members.values);
        }
    }

    fn call_function(&mut self, closure: &Closure, arguments: &Arguments) -> Value {
        let script = self.script;
        let Some(function) = script.functions.get(closure.function) else { return Value::data() };
        if function.yields || self.running.iter().any(|it| it.0 == closure.function) {
            self.escape_function(closure);
            return self.consume(arguments);
        }
        self.enter(function, closure, arguments, false)
    }

    pub(super) fn escape_function(&mut self, closure: &Closure) {
        let script = self.script;
        closure.defaults.iter().for_each(|value| self.escape(value));
        if let Some(function) = script.functions.get(closure.function)
            && !self.running.contains(&(closure.function, closure.scope, true))
        {
            self.deferred(|this| this.enter(function, closure, &Arguments::unknown(), true));
        }
    }

    /// Checks code that may run at any later time, any number of times. Its result escapes.
    pub fn deferred(&mut self, run: impl FnOnce(&mut Self) -> Value) {
        let outer = self.deferred_from.replace(self.scopes.len());
        let before = self.state.clone();
        let result = run(self);
        self.escape(&result);
        self.state = before;
        self.deferred_from = outer;
    }

    fn enter(
        &mut self,
        function: &Function,
        closure: &Closure,
        arguments: &Arguments,
        has_escaped: bool,
    ) -> Value {
        if self.deferred_from.is_some() {
            closure.defaults.iter().for_each(|value| self.escape(value));
        }
        let scope =
            Scope { parent: Some(closure.scope), function: Some(closure.function), is_kept: false };
        self.running.push((closure.function, closure.scope, has_escaped));
        let (jumps, before) = (take(&mut self.jumps), self.state.clone());
        self.in_scope(scope, |this| {
            this.bind_parameters(function, closure, arguments);
            this.block(&function.body);
            if this.state.is_live() {
                this.jumps.result = this.jumps.result.or(&Atom::None.into());
            }
            let returned = take(&mut this.jumps.returned);
            this.join(returned);
        });
        // After a function that always raises, going on only adds to the answer.
        if !self.state.is_live() {
            self.state = before;
        }
        self.running.pop();
        replace(&mut self.jumps, jumps).result
    }

    fn bind_parameters(&mut self, function: &Function, closure: &Closure, arguments: &Arguments) {
        let mut positional = arguments.positional.iter();
        for (parameter, default) in function.parameters.iter().zip(&closure.defaults) {
            let name = &parameter.name;
            let by_position =
                (parameter.takes == Takes::PositionOrKeyword).then(|| positional.next());
            let value = match by_position.flatten().cloned().or_else(|| arguments.keyword(name)) {
                _ if parameter.takes == Takes::Rest => {
                    let is_named = |key: &Name| {
                        function
                            .parameters
                            .iter()
                            .any(|it| it.name == *key && it.takes != Takes::Rest)
                    };
                    let others = arguments.keywords.iter().filter(|it| !is_named(&it.0));
                    others.map(|it| &it.1).chain(&mut positional).for_each(|it| self.escape(it));
                    Value::data()
                }
                Some(given) if arguments.is_open && given.has(&Atom::Data) => given.or(default),
                Some(given) => given,
                None => default.clone(),
            };
            self.bind(self.scope, name, value);
        }
    }
}

fn holds_defaults(value: &Value) -> bool {
    value.atoms().iter().any(|atom| match atom {
        Atom::Function(closure) => closure.defaults.iter().any(|it| !it.atoms().is_empty()),
        Atom::Tuple(members) => members.iter().any(holds_defaults),
        _ => false,
    })
}

/// Whether the argument surely changes nothing that a generator before it will read.
fn is_plain_keyword((keyword, value): &(Option<Name>, Expr)) -> bool {
    keyword.is_some()
        && matches!(
            value,
            Expr::Name(_) | Expr::Bool(_) | Expr::Int(_) | Expr::None | Expr::Function(_)
        )
}
