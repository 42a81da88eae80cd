//! Lists, sets and dicts, and what becomes of values that are no longer followed.

use std::collections::{BTreeMap, BTreeSet};

use super::Machine;
use crate::programs::languages::python::syntax::tree::Shape;
use crate::programs::languages::python::value::{Arguments, Atom, Value};

/// What a loop over something gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Members {
    pub values: Vec<Value>,
    /// Each stands once, in this order. Otherwise any may be missing or repeated.
    pub is_exact: bool,
}

struct Container {
    shape: Shape,
    /// The members, as long as it is known to be unchanged. Those of a dict are pairs.
    exact: Option<Vec<Value>>,
    all: BTreeSet<Value>,
    has_escaped: bool,
    /// Iterators over it, which see what is added later.
    views: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Heap {
    containers: Vec<Container>,
    /// In a loop, equal containers from one place in the code are one, so that the loop can settle.
    made: BTreeMap<(usize, Shape, Members), usize>,
    pub(super) site: usize,
    pub(super) loops: usize,
    pub(super) is_widening: bool,
    /// Counts changes.
    pub(super) version: usize,
    /// The lists of directories that `os.walk` has given out, and goes by.
    pub steering: BTreeSet<usize>,
    pub is_steered: bool,
    pub argv: Option<Value>,
    /// A context manager that swallows exceptions has been made.
    pub may_suppress: bool,
}

impl Members {
    pub fn exact(values: Vec<Value>) -> Self {
        Self { values, is_exact: true }
    }

    pub fn loose(values: impl IntoIterator<Item = Value>) -> Self {
        Self { values: BTreeSet::from_iter(values).into_iter().collect(), is_exact: false }
    }

    pub fn any(&self) -> Value {
        Value::any_of(self.values.iter().cloned())
    }

    pub fn append(&mut self, mut other: Self) {
        self.values.append(&mut other.values);
        self.is_exact &= other.is_exact;
    }
}

impl Machine<'_, '_, '_> {
    pub fn container(&mut self, shape: Shape, members: Members) -> Value {
        Atom::Container(self.allocate(self.heap.site, shape, members)).into()
    }

    pub fn allocate(&mut self, site: usize, shape: Shape, mut members: Members) -> usize {
        self.spend(members.values.len());
        if !members.is_exact || shape != Shape::List || self.heap.is_widening && site != 0 {
            members = Members::loose(members.values);
        }
        let id = self.heap.containers.len();
        if self.heap.loops > 0 || site == 0 {
            let known = *self.heap.made.entry((site, shape, members.clone())).or_insert(id);
            if known != id {
                return known;
            }
        }
        let all = members.values.iter().cloned().collect();
        let exact = members.is_exact.then_some(members.values);
        let views = BTreeSet::new();
        self.heap.containers.push(Container { shape, exact, all, has_escaped: false, views });
        id
    }

    /// An iterator that gives `members` as long as `sources` stay as they are.
    pub fn view_of(&mut self, sources: &[Value], members: Members) -> Value {
        let view = self.allocate(self.heap.site, Shape::List, Members::loose(members.values));
        for atom in sources.iter().flat_map(Value::atoms) {
            match atom {
                Atom::Container(id) => {
                    self.heap.containers.get_mut(*id).map(|it| it.views.insert(view));
                }
                Atom::Listing(_) => self.escape(&Atom::Container(view).into()),
                _ => {}
            }
        }
        Atom::Container(view).into()
    }

    /// Tuples nest only so deep, which bounds the work of comparing them.
    pub fn tuple(&mut self, mut members: Vec<Value>) -> Value {
        let is_tuple = |atom: &Atom| matches!(atom, Atom::Tuple(_));
        let is_deep = |atom: &Atom| match atom {
            Atom::Tuple(inner) => inner.iter().flat_map(Value::atoms).any(is_tuple),
            _ => false,
        };
        for member in members.iter_mut().filter(|it| it.atoms().iter().any(is_deep)) {
            self.escape(member);
            *member = Value::data();
        }
        Atom::Tuple(members.into()).into()
    }

    pub fn shape(&self, id: usize) -> Shape {
        self.heap.containers.get(id).map_or(Shape::List, |it| it.shape)
    }

    /// A container's members: for a dict, its pairs.
    pub fn entries(&mut self, id: usize) -> Members {
        let Some(container) = self.heap.containers.get(id) else { return Members::default() };
        let values = container.exact.clone();
        let is_exact = values.is_some();
        let values = values.unwrap_or_else(|| container.all.iter().cloned().collect());
        self.spend(values.len() / 4);
        Members { values, is_exact }
    }

    /// The keys (0) or values (1) of a dict.
    pub fn column(&mut self, id: usize, index: i64) -> Members {
        let index = Atom::Int(Some(index)).into();
        Members::loose(self.entries(id).values.iter().map(|pair| self.index(pair, &index)))
    }

    pub fn members(&mut self, source: &Value) -> Members {
        let mut each = Vec::new();
        for atom in source.atoms() {
            each.push(match atom {
                Atom::Tuple(members) if self.spend(members.len()) => {
                    Members::exact(members.to_vec())
                }
                Atom::Container(id) if self.shape(*id) == Shape::Dict => self.column(*id, 0),
                Atom::Container(id) => self.entries(*id),
                Atom::Listing(listing) => self.list(listing),
                other => Members::loose([self.escaped(&other.clone().into())]),
            });
        }
        match each.len() {
            1 => each.pop().unwrap_or_default(),
            _ => Members::loose(each.into_iter().flat_map(|it| it.values)),
        }
    }

    /// Notes that a container has been changed, and may have gained these members.
    pub fn change(&mut self, id: usize, added: impl IntoIterator<Item = Value>) {
        let Some(container) = self.heap.containers.get_mut(id) else { return };
        let mut loose: Vec<Value> = Vec::new();
        if container.exact.take().is_some() {
            self.heap.version += 1;
            // `zip` and `enumerate` have paired its members by their old places.
            loose.extend(container.views.iter().map(|&it| Atom::Container(it).into()));
        }
        for value in added {
            if container.all.contains(&value) {
                continue;
            }
            let value = if self.heap.is_widening { value.widened() } else { value };
            if container.has_escaped {
                loose.push(value);
            } else if container.all.insert(value.clone()) {
                self.heap.version += 1;
                self.heap.is_steered |= self.heap.steering.contains(&id);
                if !container.views.is_empty() {
                    loose.push(value);
                    loose.extend(container.views.iter().map(|&it| Atom::Container(it).into()));
                }
            }
        }
        loose.iter().for_each(|value| self.escape(value));
    }

    /// Stops following a value: from now on, any [`Atom::Data`] may be it.
    pub fn escape(&mut self, value: &Value) {
        for atom in value.atoms().iter().filter(|atom| !atom.is_scalar()) {
            self.nested(|this| match atom {
                Atom::Tuple(members) => members.iter().for_each(|it| this.escape(it)),
                Atom::Container(id) => this.escape_container(*id),
                Atom::Function(closure) => this.escape_function(closure),
                Atom::Library(name) => this.escape_library(name),
                Atom::Method(receiver, name) => this.deferred(|this| {
                    this.escape(&Atom::clone(receiver).into());
                    this.method(receiver, name, &Arguments::unknown())
                }),
                _ => {}
            });
        }
    }

    pub fn escaped(&mut self, value: &Value) -> Value {
        self.escape(value);
        Value::data()
    }

    /// The result of harmless code that may keep, change or call its arguments.
    pub fn consume(&mut self, arguments: &Arguments) -> Value {
        arguments.values().for_each(|value| self.escape(value));
        Value::data()
    }

    fn escape_container(&mut self, id: usize) {
        let Some(container) = self.heap.containers.get_mut(id) else { return };
        let is_new = !std::mem::replace(&mut container.has_escaped, true);
        if is_new {
            container.exact = None;
            let all = std::mem::replace(&mut container.all, [Value::data()].into());
            let views = Value::from_iter(container.views.iter().map(|&it| Atom::Container(it)));
            self.heap.version += 1;
            self.heap.is_steered |= self.heap.steering.contains(&id);
            all.iter().chain([&views]).for_each(|value| self.escape(value));
        }
    }
}
