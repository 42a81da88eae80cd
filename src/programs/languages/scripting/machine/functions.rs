//! Calls, and the script's own functions.

use std::mem::{replace, take};

use super::{Entry, Machine, Members};
use crate::limits::MAX_SCRIPT_DEPTH;
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::tree::{Expr, Function, Name, Shape, Takes};
use crate::programs::languages::scripting::value::Closure;
use crate::programs::languages::scripting::{Arguments, Atom, Value};

/// Functions and methods that use up a generator before they return.
const DRAINING: &str = "all any dict extend join list max min next set sorted sum tuple writelines";

/// A call that has not returned.
pub(super) struct Running {
    site: usize,
    scope: usize,
    /// `None` if the function has escaped.
    arguments: Option<Arguments>,
    listed_before: usize,
}

impl Machine<'_, '_, '_> {
    pub(super) fn define(&mut self, function: usize) -> Value {
        let script = self.scopes[self.scope].script.clone().unwrap_or_default();
        let parameters = script.functions.get(function).into_iter().flat_map(|it| &it.parameters);
        let defaults = parameters
            .map(|it| it.default.as_ref().map(|it| self.default_value(it)).unwrap_or_default())
            .collect();

        let scope = self.enclosing();
        for id in self.chain(scope) {
            self.scopes[id].is_kept = true;
        }
        Atom::Function(Closure { function, scope, defaults }.into()).into()
    }

    /// Defaults nest only so deep, which bounds the work of comparing functions.
    fn default_value(&mut self, expr: &Expr) -> Value {
        let value = self.evaluate(expr);
        if holds_defaults(&value) { self.escaped(&value) } else { value }
    }

    /// `arguments` is empty, and says how the result is used.
    pub(super) fn call_expression(
        &mut self,
        callee: &Expr,
        given: &[(Option<Name>, Expr)],
        mut arguments: Arguments,
    ) -> Value {
        let site = self.heap.site;

        let callee = match callee {
            Expr::Index(parts) => {
                let [subject, key] = self.evaluate_all(parts);
                arguments.method = key.as_str().map(Name::from);
                self.index(arguments.receiver.insert(subject), &key)
            }
            other => self.evaluate(other),
        };
        self.gather(&callee, given, &mut arguments);

        self.heap.site = site;
        self.call_value(&callee, &arguments)
    }

    fn gather(
        &mut self,
        callee: &Value,
        given: &[(Option<Name>, Expr)],
        arguments: &mut Arguments,
    ) {
        let drains = match callee.only() {
            Some(Atom::Method(owner, _)) if matches!(**owner, Atom::Container(id) if self.shape(id) > Shape::Dict) => {
                false
            }
            Some(Atom::Library(name) | Atom::Method(_, name)) => is_among(&**name, DRAINING),
            _ => false,
        };
        let at_once = drains && given.iter().skip(1).all(is_plain);

        for (keyword, expr) in given {
            match (keyword, expr) {
                (Some(_), Expr::Spread(inner)) => {
                    let source = self.evaluate(inner);
                    for entry in self.entries_of(&source) {
                        match entry.key.as_str().filter(|_| entry.is_sure) {
                            Some(name) => arguments.keywords.push((name.into(), entry.value)),
                            None => self.add_positional(arguments, Members::loose([entry.value])),
                        }
                    }
                }
                (None, Expr::Spread(inner)) => {
                    let source = self.evaluate_at_once(inner);
                    let members = self.members(&source);
                    self.add_positional(arguments, members);
                }
                (Some(name), _) => arguments.keywords.push((name.clone(), self.evaluate(expr))),
                (None, _) => {
                    let value =
                        if at_once { self.evaluate_at_once(expr) } else { self.evaluate(expr) };
                    self.add_positional(arguments, Members::exact(vec![value]));
                }
            }
        }
    }

    fn add_positional(&mut self, arguments: &mut Arguments, mut members: Members) {
        arguments.is_open |= !members.is_exact;
        if arguments.is_open {
            members.values.iter().for_each(|value| self.escape(value));
        } else {
            arguments.positional.append(&mut members.values);
        }
    }

    pub fn call_value(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        self.either(callee.atoms(), |this, atom| match atom {
            _ if !this.is_live() => Value::default(),
            Atom::Function(closure) => this.call_function(closure, arguments),
            other => this.language().call(this, other, arguments),
        })
    }

    /// As [`Self::call_value`], for the library, which goes on with its own site afterwards.
    pub fn call_back(&mut self, callee: &Value, given: impl IntoIterator<Item = Value>) -> Value {
        let site = self.heap.site;
        let result = self.nested(|this| this.call_value(callee, &Arguments::of(given)));
        self.heap.site = site;
        result
    }

    fn call_function(&mut self, closure: &Closure, arguments: &Arguments) -> Value {
        let script = self.scopes[closure.scope].script.clone().unwrap_or_default();
        let Some(function) = script.functions.get(closure.function) else { return Value::data() };
        if self.recurs_without_bound(function, arguments) {
            self.escape_function(closure);
            arguments.receiver.iter().for_each(|receiver| self.escape(receiver));
            return self.consume(arguments);
        }

        let enter = |this: &mut Self| this.enter(function, closure, Some(arguments));
        let is_late = function.yields || function.is_async && !arguments.is_awaited;
        let result = if is_late { self.later(enter) } else { enter(self) };
        if function.is_async && !function.yields { self.promise(&result) } else { result }
    }

    /// Promises do not nest, which bounds the work of comparing them.
    pub fn promise(&mut self, value: &Value) -> Value {
        let value = value.awaited();
        let is_deep = |atom: &Atom| matches!(atom, Atom::Method(..) | Atom::Tuple(_));
        if value.atoms().iter().any(is_deep) { self.escaped(&value) } else { value }.promised()
    }

    /// Recursion is only followed call by call while it goes down a tree of directories.
    fn recurs_without_bound(&self, function: &Function, arguments: &Arguments) -> bool {
        let site = std::ptr::from_ref(function).addr();
        let mut same = self.running.iter().filter(|running| running.site == site);
        let is_stalled = |running: &Running| {
            running.listed_before == self.listed
                || running.arguments.as_ref().is_none_or(|earlier| earlier == arguments)
                || self.depth > MAX_SCRIPT_DEPTH * 3 / 4
        };
        same.any(is_stalled)
    }

    pub(super) fn escape_function(&mut self, closure: &Closure) {
        let script = self.scopes[closure.scope].script.clone().unwrap_or_default();
        let Some(function) = script.functions.get(closure.function) else { return };
        for (parameter, default) in function.parameters.iter().zip(&closure.defaults) {
            if parameter.takes != Takes::Receiver {
                self.escape(default);
            }
        }

        let own = (std::ptr::from_ref(function).addr(), closure.scope);
        let is_covered = |it: &Running| (it.site, it.scope) == own && it.arguments.is_none();
        if !self.running.iter().any(is_covered) {
            self.any_time(|this| this.enter(function, closure, None));
        }
    }

    fn enter(
        &mut self,
        function: &Function,
        closure: &Closure,
        given: Option<&Arguments>,
    ) -> Value {
        let site = std::ptr::from_ref(function).addr();
        let mut scope = self.scope_inside(closure.scope, site, function.locals.clone());
        scope.function = Some(closure.function);
        let (arguments, listed_before) = (given.cloned(), self.listed);
        self.running.push(Running { site, scope: closure.scope, arguments, listed_before });

        let result = self.in_scope(scope, |this| {
            this.bind_parameters(function, closure, given.unwrap_or(&Arguments::unknown()));
            this.body(function)
        });
        self.running.pop();
        result
    }

    /// Runs the body in the current scope, and gives what it returns or yields.
    pub(super) fn body(&mut self, function: &Function) -> Value {
        let outer = take(&mut self.jumps);
        self.block(&function.body);
        let own = replace(&mut self.jumps, outer);
        let result = if self.state.is_live() { own.result.or(&Value::none()) } else { own.result };
        self.join(own.returned);

        if !function.yields {
            return result;
        }
        self.escape(&result);
        self.heap.site = std::ptr::from_ref(function).addr();
        self.container(Shape::List, Members::loose(own.yielded))
    }

    fn bind_parameters(&mut self, function: &Function, closure: &Closure, arguments: &Arguments) {
        let mut positional = arguments.positional.iter().cloned();
        for (parameter, default) in function.parameters.iter().zip(&closure.defaults) {
            let name = &parameter.name;
            self.heap.site = std::ptr::from_ref(parameter).addr();
            let by_name = || match arguments.keyword(name) {
                Some(given) if arguments.is_open && given.has(&Atom::Data) => given.or(default),
                Some(given) => given,
                None => default.clone(),
            };

            let value = match parameter.takes {
                Takes::PositionOrKeyword => positional.next().unwrap_or_else(by_name),
                Takes::Keyword => by_name(),
                Takes::Receiver => arguments.receiver.clone().unwrap_or_else(|| default.clone()),
                Takes::Rest if arguments.is_open => self.escaped(&Value::any_of(&mut positional)),
                Takes::Rest => self.list_of(&mut positional),
                Takes::OtherKeywords => self.other_keywords(function, arguments),
            };
            self.bind(name, value);
        }
    }

    fn other_keywords(&mut self, function: &Function, arguments: &Arguments) -> Value {
        let is_named = |key: &Name| {
            let takes_one = |takes| matches!(takes, Takes::PositionOrKeyword | Takes::Keyword);
            function.parameters.iter().any(|it| it.name == *key && takes_one(it.takes))
        };
        let others = arguments.keywords.iter().filter(|(key, _)| !is_named(key));
        let entries = others.map(|(key, value)| Entry::sure(key, value.clone())).collect();
        let dict = self.dict(Shape::Dict, entries);
        if arguments.is_open { self.escaped(&dict) } else { dict }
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
fn is_plain((_, value): &(Option<Name>, Expr)) -> bool {
    matches!(value, Expr::Name(_) | Expr::Bool(_) | Expr::Int(_) | Expr::None | Expr::Function(_))
}
