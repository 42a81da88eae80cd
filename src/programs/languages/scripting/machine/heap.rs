//! Lists, sets and dicts, and what becomes of values that are no longer followed.

use std::collections::{BTreeMap, BTreeSet};

use super::Machine;
use super::dicts::{halves, known_key};
use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Value};

/// What a loop over something gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Members {
    pub values: Vec<Value>,
    /// Each stands once, in this order. Otherwise any may be missing or repeated.
    pub is_exact: bool,
}

pub(super) struct Container {
    shape: Shape,
    site: usize,
    /// The keys that a dict or set was made with, as long as none may have been removed.
    pub sure_keys: BTreeSet<Value>,
    /// Late code has looked into it.
    is_relied_on: bool,
    /// The members that it was made with, as long as each change has been followed exactly. Those
    /// of a dict are pairs.
    pub exact: Option<Vec<Value>>,
    /// It stands for one object, and not for all that some rounds of a loop make.
    pub is_single: bool,
    pub is_edited: bool,
    /// It is no tuple, which is held as a list if its members are computed.
    pub is_literal: bool,
    pub all: BTreeSet<Value>,
    has_escaped: bool,
    /// Iterators over it, which see what is added later.
    pub views: BTreeSet<usize>,
}

#[derive(Default)]
pub struct Heap {
    pub(super) containers: Vec<Container>,
    /// In a loop, equal containers from one place in the code are one, so that the loop can settle.
    made: BTreeMap<(usize, Shape, Members), usize>,
    pub site: usize,
    pub(super) loops: usize,
    /// How deep we are in code that stands for any number of calls.
    pub(super) callbacks: usize,
    /// What exact edits have left in containers.
    pub(super) snapshots: Vec<Vec<Value>>,
    pub(super) is_widening: bool,
    /// Counts changes.
    pub(super) version: usize,
    /// The lists of directories that `os.walk` has given out, and goes by.
    pub steering: BTreeSet<usize>,
    pub is_steered: bool,
    /// Containers of which a program has one, such as its arguments.
    singles: BTreeMap<&'static str, usize>,
    /// Calls that the library goes back to, each with the one before it.
    pub journal: Vec<(Option<usize>, String, Arguments)>,
    /// A context manager that swallows exceptions has been made.
    pub may_suppress: bool,
    /// In JavaScript, [`Atom::Data`] may be `Function` or a prototype.
    pub may_hold_inherited: bool,
    /// In JavaScript, [`Atom::Data`] may get called or changed.
    pub trusts_data: bool,
}

impl Heap {
    pub(super) fn rely_on(&mut self, id: usize) {
        self.containers[id].is_relied_on = true;
    }

    /// A container from [`Machine::single`], if the program has asked for it.
    pub fn single(&self, name: &str) -> Option<usize> {
        self.singles.get(name).copied()
    }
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

    /// The member at `index`, which counts from the end if it is negative.
    pub fn at(&self, index: Option<i64>) -> Value {
        let Some(index) = index.filter(|_| self.is_exact) else { return self.any() };
        let at = if index < 0 { index + self.values.len() as i64 } else { index };
        usize::try_from(at).ok().and_then(|at| self.values.get(at)).cloned().unwrap_or_default()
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

    /// An array or list with exactly these members.
    pub fn list_of(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        self.container(Shape::List, Members::exact(values.into_iter().collect()))
    }

    /// A new container with what a loop would get from `source`.
    pub fn copy_of(&mut self, source: &Value, shape: Shape) -> Value {
        let members = self.members(source);
        self.container(shape, members)
    }

    /// The one container of this name, which starts with these members.
    pub fn single(
        &mut self,
        name: &'static str,
        shape: Shape,
        members: impl FnOnce(&mut Self) -> Members,
    ) -> usize {
        if let Some(id) = self.heap.single(name) {
            return id;
        }
        // No expression has so low an address.
        let site = name.bytes().map(usize::from).sum();
        let (members, was_widening) = (members(self), std::mem::take(&mut self.heap.is_widening));
        let id = self.allocate(site, shape, members);
        self.heap.is_widening = was_widening;
        self.heap.singles.insert(name, id);
        id
    }

    /// The program's arguments.
    pub fn argv(&mut self) -> Value {
        let argv = &self.launch.argv;
        let members = |_: &mut Self| Members {
            values: argv.iter().map(|item| Value::outside(item.text.clone())).collect(),
            is_exact: argv.iter().all(|item| !item.loose),
        };
        Atom::Container(self.single("argv", Shape::List, members)).into()
    }

    pub fn allocate(&mut self, site: usize, shape: Shape, mut members: Members) -> usize {
        self.spend(members.values.len());
        let mut sure_keys = BTreeSet::new();
        if shape.has_keys() && members.is_exact {
            sure_keys = members.values.iter().filter_map(known_key).collect();
        }
        if shape == Shape::Set && members.is_exact {
            let is_known = |member: &&Value| member.as_str().is_some();
            sure_keys = members.values.iter().filter(is_known).cloned().collect();
        }
        let is_exact = members.is_exact
            && (shape == Shape::List
                || shape.has_keys() && sure_keys.len() == members.values.len())
            && (!self.heap.is_widening || site == 0);
        if !is_exact || shape != Shape::List {
            members = Members { is_exact, ..Members::loose(members.values) };
        }

        let id = self.heap.containers.len();
        if self.heap.loops > 0 || site == 0 {
            let known = *self.heap.made.entry((site, shape, members.clone())).or_insert(id);
            if known != id {
                self.heap.containers[known].sure_keys.retain(|key| sure_keys.contains(key));
                return known;
            }
        }

        self.heap.containers.push(Container {
            shape,
            site,
            sure_keys,
            is_relied_on: false,
            is_single: self.heap.loops + self.heap.callbacks == 0 && site != 0,
            is_edited: false,
            is_literal: false,
            all: members.values.iter().cloned().collect(),
            exact: members.is_exact.then_some(members.values),
            has_escaped: false,
            views: BTreeSet::new(),
        });
        if self.memory.races.containers.contains(&site) {
            self.escape_container(id);
        }
        id
    }

    pub(super) fn note_changed(&mut self, id: usize) {
        self.heap.version += 1;
        let container = &self.heap.containers[id];
        if container.is_relied_on {
            self.memory.races.containers.insert(container.site);
        }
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

    pub fn has_escaped(&self, id: usize) -> bool {
        self.heap.containers[id].has_escaped
    }

    /// A container's members: for a dict, its pairs.
    pub fn entries(&mut self, id: usize) -> Members {
        self.timing.note_container(id);
        let values = self.current(id);
        let is_exact = values.is_some() && self.shape(id) == Shape::List;
        let values =
            values.unwrap_or_else(|| self.heap.containers[id].all.iter().cloned().collect());
        self.spend(values.len() / 4);
        Members { values, is_exact }
    }

    /// The keys (0) or values (1) of a dict.
    pub fn column(&mut self, id: usize, index: usize) -> Members {
        let pairs = self.entries(id).values;
        Members::loose(pairs.iter().map(|pair| halves(pair)[index].clone()))
    }

    pub fn members(&mut self, source: &Value) -> Members {
        let mut each = Vec::new();
        for atom in source.atoms() {
            each.push(match atom {
                Atom::Tuple(members) if self.spend(members.len()) => {
                    Members::exact(members.to_vec())
                }
                Atom::Container(id) if self.shape(*id).has_keys() => self.column(*id, 0),
                Atom::Container(id) => self.entries(*id),
                Atom::Listing(listing) => self.list(listing),
                Atom::Str(text)
                    if let Some(short) = text
                        .as_str()
                        .filter(|it| it.is_ascii() && it.len() <= MAX_SCRIPT_CANDIDATES) =>
                {
                    Members::exact(short.matches(|_| true).map(Value::str).collect())
                }
                // A loop over these throws.
                Atom::None | Atom::Null => continue,
                other => (self.language().members(self, other))
                    .unwrap_or_else(|| Members::loose([self.escaped(&other.clone().into())])),
            });
        }
        match each.len() {
            1 => each.pop().unwrap_or_default(),
            _ => Members::loose(each.into_iter().flat_map(|it| it.values)),
        }
    }

    /// Notes that a container has been changed, and may have gained these members.
    pub fn change(&mut self, id: usize, added: impl IntoIterator<Item = Value>) {
        let container = &mut self.heap.containers[id];
        let mut loose: Vec<Value> = Vec::new();
        let mut is_changed = container.exact.take().is_some();
        if is_changed {
            // `zip` and `enumerate` have paired its members by their old places.
            loose.extend(container.views.iter().map(|&it| Atom::Container(it).into()));
        }
        let mut may_gain = false;
        for value in added {
            may_gain = true;
            if container.all.contains(&value) {
                continue;
            }
            let value = if self.heap.is_widening { value.widened() } else { value };
            if container.has_escaped {
                loose.push(value);
            } else if container.all.insert(value.clone()) {
                is_changed = true;
                self.heap.is_steered |= self.heap.steering.contains(&id);
                if !container.views.is_empty() {
                    loose.push(value);
                    loose.extend(container.views.iter().map(|&it| Atom::Container(it).into()));
                }
            }
        }
        if is_changed {
            self.note_changed(id);
        }
        if may_gain {
            self.prune(&Atom::Container(id).into(), Value::data());
        }
        loose.iter().for_each(|value| self.escape(value));
    }

    /// Notes that a container may have lost members.
    pub fn shrink(&mut self, id: usize) {
        if !std::mem::take(&mut self.heap.containers[id].sure_keys).is_empty() {
            self.note_changed(id);
        }
        self.change(id, []);
    }

    /// Stops following a value: from now on, any [`Atom::Data`] may be it.
    pub fn escape(&mut self, value: &Value) {
        for atom in value.atoms().iter().filter(|atom| !atom.is_scalar()) {
            self.nested(|this| match atom {
                Atom::Tuple(members) => members.iter().for_each(|it| this.escape(it)),
                Atom::Container(id) => this.escape_container(*id),
                Atom::Function(closure) => this.escape_function(closure),
                Atom::Listing(_) | Atom::Unset => {}
                _ => this.language().escape(this, atom),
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
        let container = &mut self.heap.containers[id];
        let is_new = !std::mem::replace(&mut container.has_escaped, true);
        if is_new {
            container.exact = None;
            container.sure_keys.clear();
            let all = std::mem::replace(&mut container.all, [Value::data()].into());
            let views = Value::from_iter(container.views.iter().map(|&it| Atom::Container(it)));
            self.note_changed(id);
            self.heap.is_steered |= self.heap.steering.contains(&id);
            all.iter().chain([&views]).for_each(|value| self.escape(value));
        }
    }
}
