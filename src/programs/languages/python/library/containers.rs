//! The functions and methods of lists, sets and dicts.

use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::python::machine::{Machine, Members};
use crate::programs::languages::python::syntax::tree::Shape;
use crate::programs::languages::python::value::{Arguments, Atom, Value};

impl Machine<'_, '_, '_> {
    pub(super) fn container_function(
        &mut self,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let shape = if name == "set" { Shape::Set } else { Shape::List };
        let given = &arguments.positional[..];
        Some(match (name, given) {
            _ if arguments.is_open => return None,
            ("list" | "set", []) => self.container(shape, Members::exact(Vec::new())),
            ("list" | "set" | "tuple", [source]) => {
                let members = self.members(source);
                self.container(shape, members)
            }
            ("sorted", [source]) => {
                let members = self.members(source);
                self.order_by(arguments, &members);
                self.container(shape, Members::loose(members.values))
            }
            ("reversed", [source]) => {
                let members = self.members(source);
                self.view_of(given, members)
            }
            ("enumerate", [source, ..]) => {
                let start = arguments.get(1, "start").map_or(Some(0), |it| it.as_int());
                let members = self.members(source);
                let start = start.filter(|_| members.is_exact);
                let pairs = members.values.into_iter().zip(0..).map(|(member, index)| {
                    let number = Atom::Int(start.and_then(|it| it.checked_add(index)));
                    self.tuple(vec![number.into(), member])
                });
                let pairs = Members::loose(pairs);
                self.view_of(given, pairs)
            }
            ("zip", [left, right]) => {
                let (left, right) = (self.members(left), self.members(right));
                let pairs: Vec<_> = match left.is_exact && right.is_exact {
                    true => left.values.into_iter().zip(right.values).collect(),
                    false => vec![(left.any(), right.any())],
                };
                let pairs = Members::loose(pairs.into_iter().map(|(a, b)| self.tuple(vec![a, b])));
                self.view_of(given, pairs)
            }
            ("range", _) => self.container(shape, range(given)),
            _ => return None,
        })
    }

    /// A `key` function gets hold of the members.
    fn order_by(&mut self, arguments: &Arguments, members: &Members) {
        if let Some(key) = arguments.keyword("key") {
            members.values.iter().chain([&key]).for_each(|value| self.escape(value));
        }
    }

    pub(super) fn container_method(
        &mut self,
        id: usize,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let own = Value::from(Atom::Container(id));
        if name == "sort" {
            let members = self.entries(id);
            self.order_by(arguments, &members);
            self.change(id, []);
            return Some(Atom::None.into());
        }
        match (self.shape(id) == Shape::Dict, name, arguments.plain()?) {
            (false, "append" | "add", [added]) | (false, "insert", [_, added]) => {
                self.change(id, [added.clone()]);
            }
            (false, "extend" | "update", [source]) => {
                let added = self.members(source);
                self.change(id, added.values);
            }
            (false, "remove" | "discard" | "reverse" | "clear", _) => self.change(id, []),
            (false, "index" | "count", _) => return Some(Atom::Int(None).into()),
            (false, "pop", _) => {
                self.change(id, []);
                return Some(self.entries(id).any());
            }
            (true, "get", [key, default @ ..]) => {
                let default = default.first().cloned().unwrap_or(Atom::None.into());
                return Some(self.index(&own, key).or(&default));
            }
            (true, "items" | "keys" | "values", []) => {
                let members = match name {
                    "items" => self.entries(id),
                    _ => self.column(id, i64::from(name == "values")),
                };
                return Some(self.view_of(&[own], members));
            }
            _ => return None,
        }
        Some(Atom::None.into())
    }
}

fn range(arguments: &[Value]) -> Members {
    let bounds: Option<Vec<i64>> = arguments.iter().map(Value::as_int).collect();
    let numbers = match bounds.as_deref() {
        Some(&[end]) => Some(0..end),
        Some(&[start, end]) => Some(start..end),
        _ => None,
    };
    match numbers.filter(|it| it.clone().nth(MAX_SCRIPT_CANDIDATES).is_none()) {
        Some(numbers) => Members::exact(numbers.map(|it| Atom::Int(Some(it)).into()).collect()),
        None => Members::loose([Atom::Int(None).into()]),
    }
}
