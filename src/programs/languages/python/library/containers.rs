//! The functions and methods of lists, sets and dicts.

use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Members, Value};

impl Machine<'_, '_, '_> {
    pub(super) fn container_function(
        &mut self,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let shape = if name.ends_with("set") { Shape::Set } else { Shape::List };
        let given = &arguments.positional[..];
        Some(match (name, given) {
            _ if arguments.is_open => return None,
            ("list" | "set", []) => self.container(shape, Members::exact(Vec::new())),
            ("list" | "set" | "frozenset" | "tuple", [source]) => self.copy_of(source, shape),
            ("len", [source]) => source.map(|atom| match atom {
                Atom::Container(id) => {
                    let members = self.entries(*id);
                    Atom::Int(members.is_exact.then_some(members.values.len() as i64))
                }
                _ => Atom::Int(atom.as_str().filter(|it| it.is_ascii()).map(|it| it.len() as i64)),
            }),
            ("dict", [] | [_]) if given.iter().all(|source| self.is_mapping(source)) => {
                let mut entries = given.first().map(|it| self.entries_of(it)).unwrap_or_default();
                entries.extend(
                    arguments.keywords.iter().map(|(key, it)| Entry::sure(key, it.clone())),
                );
                self.dict(Shape::Dict, entries)
            }
            ("max" | "min" | "next", [source, ..]) if name == "next" || given.len() == 1 => {
                let members = self.members(source);
                self.order_by(arguments, &members);
                members.any().or(&arguments.get(1, "default").unwrap_or_default())
            }
            ("map" | "filter", [function, source]) => {
                let apply = |this: &mut Self| this.apply(function, source, name == "filter");
                let members = if arguments.is_drained {
                    apply(self)
                } else {
                    Members::loose(self.later(apply).values)
                };
                self.container(shape, members)
            }
            ("sorted", [source]) => {
                let members = self.members(source);
                self.order_by(arguments, &members);
                self.container(shape, Members::loose(members.values))
            }
            ("itertools.chain", sources) => self.later(|this| {
                let members: Vec<_> =
                    sources.iter().flat_map(|it| this.members(it).values).collect();
                this.container(shape, Members::loose(members))
            }),
            ("itertools.product", sources) if arguments.keywords.is_empty() => {
                let members = sources.iter().map(|source| self.members(source).any()).collect();
                let combination = self.tuple(members);
                self.container(shape, Members::loose([combination]))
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

    /// `map` or `filter`. What takes their members may stop at any of them.
    fn apply(&mut self, function: &Value, source: &Value, is_filter: bool) -> Members {
        let (mut values, site) = (Vec::new(), self.heap.site);
        let is_exact = self.for_each(source, &mut |this, member| {
            let mut result = member.clone();
            if !function.is_none() {
                this.perhaps(|this| result = this.call_back(function, [member.clone()]));
            }
            if !is_filter {
                values.push(result);
            } else if this.truth(&result).is_possible() {
                values.push(member.clone());
            }
        });
        self.heap.site = site;
        Members { values, is_exact: is_exact && !is_filter }
    }

    fn is_mapping(&self, source: &Value) -> bool {
        source.atoms().iter().all(|atom| match atom {
            Atom::Container(id) => self.shape(*id) == Shape::Dict,
            other => Self::is_environment(other),
        })
    }

    /// A `key` function is called with each member.
    fn order_by(&mut self, arguments: &Arguments, members: &Members) {
        let Some(key) = arguments.keyword("key").filter(|key| !key.is_none()) else { return };
        if key.has(&Atom::Data) {
            return self.escape(&key.or(&members.any()));
        }
        let source = self.container(Shape::List, Members::loose(members.values.clone()));
        self.for_each(&source, &mut |this, member| drop(this.call_back(&key, [member.clone()])));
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
            (false, "append" | "add", [added]) => {
                self.append(id, Members::exact(vec![added.clone()]))
            }
            (false, "insert", [_, added]) => self.change(id, [added.clone()]),
            (false, "extend" | "update", [source]) => {
                let added = self.members(source);
                self.append(id, added);
            }
            (false, "remove" | "discard" | "reverse" | "clear", _) => self.shrink(id),
            (false, "copy", []) => return Some(self.copy_of(&own, self.shape(id))),
            (true, "copy", []) => return self.container_function("dict", &Arguments::of([own])),
            (true, "update", [source]) if self.is_mapping(source) => {
                for entry in self.entries_of(source) {
                    self.store_in(id, &entry.key, &entry.value);
                }
            }
            (true, "setdefault", [key, default]) => {
                self.store_in(id, key, default);
                return Some(self.look_up(id, key));
            }
            (false, "index" | "count", _) => return Some(Atom::Int(None).into()),
            (false, "pop", [] | [_])
                if let Some(taken) =
                    self.take_at(id, arguments.get(0, "").map_or(Some(-1), |it| it.as_int())) =>
            {
                return Some(taken);
            }
            (false, "pop", _) => {
                self.shrink(id);
                return Some(self.entries(id).any());
            }
            (true, "get", [key, default @ ..]) => {
                let default = default.first().cloned().unwrap_or(Atom::None.into());
                return Some(self.look_up_or(id, key, &default));
            }
            (true, "items" | "keys" | "values", []) => {
                let members = match name {
                    "items" => self.entries(id),
                    _ => self.column(id, usize::from(name == "values")),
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
