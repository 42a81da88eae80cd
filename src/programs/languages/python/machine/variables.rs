//! Variables, their scopes, and the joining of branches.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Machine;
use crate::programs::languages::python::library::names;
use crate::programs::languages::python::syntax::tree::Name;
use crate::programs::languages::python::value::{Atom, Value};

/// A scope and a name in it.
pub type Key = (usize, Name);

/// The working directory is kept as a global that no code can name. Empty text is the first one.
const CWD: &str = ".";

/// The variables at one point, or `None` if the code cannot get there.
#[derive(Clone, Default)]
pub struct State(Option<Rc<BTreeMap<Key, Value>>>);

#[derive(Clone, Copy, Default)]
pub struct Scope {
    pub parent: Option<usize>,
    /// `None` for the module and for comprehensions.
    pub function: Option<usize>,
    /// A function defined in it may outlive it.
    pub is_kept: bool,
}

/// What code that runs at an unknown time has to do with a variable.
#[derive(Default)]
pub struct Capture {
    /// It relies on the variable naming this function or module.
    code: Option<Value>,
    is_written: bool,
}

impl State {
    pub fn initial() -> Self {
        Self(Some(Rc::new([((0, CWD.into()), Atom::str("").into())].into())))
    }

    pub fn is_live(&self) -> bool {
        self.0.is_some()
    }

    pub fn size(&self) -> usize {
        self.0.iter().flat_map(|all| all.values()).map(|value| value.atoms().len()).sum()
    }

    fn get(&self, key: &Key) -> Value {
        self.0.as_ref().and_then(|all| all.get(key)).cloned().unwrap_or_else(|| Atom::Unset.into())
    }

    fn set(&mut self, key: Key, value: Value) {
        if let Some(all) = &mut self.0 {
            Rc::make_mut(all).insert(key, value);
        }
    }

    /// Adds values that the variables may have instead.
    pub fn allow(&mut self, values: &BTreeMap<Key, Value>) {
        for (key, value) in values {
            self.set(key.clone(), self.get(key).or(value));
        }
    }

    pub fn join(&mut self, other: Self) {
        let (Some(ours), Some(theirs)) = (self.0.clone(), &other.0) else {
            self.0 = self.0.take().or(other.0);
            return;
        };
        if Rc::ptr_eq(&ours, theirs) {
            return;
        }
        let only_ours = ours.keys().filter(|key| !theirs.contains_key(key));
        let differing = theirs.iter().filter(|(key, value)| ours.get(key) != Some(value));
        for key in only_ours.chain(differing.map(|it| it.0)) {
            self.set(key.clone(), self.get(key).or(&other.get(key)));
        }
    }

    /// Whether a variable of the first `scopes` has changed. With `widen`, those lose their detail.
    pub fn moved_on(&mut self, before: &Self, scopes: usize, widen: bool) -> bool {
        let all = self.0.iter().flat_map(|all| all.iter());
        let changed = all.filter(|(key, value)| key.0 < scopes && before.get(key) != **value);
        let changed: Vec<Key> = changed.map(|it| it.0.clone()).collect();
        for key in changed.iter().filter(|_| widen) {
            self.set(key.clone(), self.get(key).widened());
        }
        changed.iter().any(|key| self.get(key) != before.get(key))
    }
}

impl Machine<'_, '_, '_> {
    pub fn cwd(&self) -> Value {
        self.state.get(&(0, CWD.into()))
    }

    pub fn set_cwd(&mut self, cwd: Value) {
        self.store((0, CWD.into()), cwd);
    }

    pub(super) fn join(&mut self, other: State) {
        self.spend(other.size() / 16);
        self.state.join(other);
    }

    pub(super) fn in_scope<T>(&mut self, scope: Scope, run: impl FnOnce(&mut Self) -> T) -> T {
        let id = self.scopes.len();
        self.scopes.push(scope);
        let outer = std::mem::replace(&mut self.scope, id);
        let result = run(self);
        self.scope = outer;
        if !self.scope_at(id).is_kept {
            self.spend(self.state.size() / 16);
            for all in self.state.0.iter_mut().map(Rc::make_mut).chain(&mut self.assigned) {
                all.retain(|key, _| key.0 != id);
            }
        }
        result
    }

    pub(super) fn scope_at(&self, id: usize) -> Scope {
        self.scopes.get(id).copied().unwrap_or_default()
    }

    /// The scope and those around it.
    pub(super) fn chain(&self, from: usize) -> Vec<usize> {
        std::iter::successors(Some(from), |&id| self.scope_at(id).parent).collect()
    }

    fn declares(&self, scope: usize, name: &Name) -> (bool, bool) {
        let function = self.scope_at(scope).function.and_then(|it| self.script.functions.get(it));
        function
            .map_or((false, false), |it| (it.globals.contains(name), it.nonlocals.contains(name)))
    }

    pub(super) fn load(&mut self, name: &Name) -> Value {
        let mut found = Value::default();
        let mut is_global = false;
        for scope in self.chain(self.scope) {
            is_global |= self.declares(scope, name).0;
            if is_global && scope != 0 {
                continue;
            }
            let value = self.read((scope, name.clone()));
            found = found.or(&value.filter(|atom| *atom != Atom::Unset));
            if !value.has(&Atom::Unset) {
                return found;
            }
        }
        match self.builtin(name) {
            Some(builtin) => found.or(&builtin),
            None if found.atoms().is_empty() || names::is_other_builtin(name) => {
                found.or(&self.refuse(&format!("`{name}`")))
            }
            None => found,
        }
    }

    fn read(&mut self, key: Key) -> Value {
        let mut value = self.state.get(&key);
        if self.captures.get(&key).is_some_and(|it| it.is_written) {
            value = value.or(&Value::data());
        }
        if self.deferred_from.is_none_or(|own| key.0 >= own) {
            return value;
        }
        let is_code = |it: &Atom| matches!(it, Atom::Function(_) | Atom::Library(_) | Atom::Unset);
        let (code, data) = (value.filter(is_code), value.filter(|it| !is_code(it)));
        // A global that is not there yet is most likely data that is assigned later.
        let comes_later =
            key.0 == 0 && code.only() == Some(&Atom::Unset) && self.builtin(&key.1).is_none();
        let capture = self.captures.entry(key).or_default();
        if data.atoms().is_empty() && !comes_later {
            // With two meanings, no assignment can keep both.
            let is_same = capture.code.as_ref().is_none_or(|earlier| *earlier == code);
            capture.code = Some(if is_same { code.clone() } else { Value::default() });
            return code;
        }
        self.escape(&data);
        code.or(&Value::data())
    }

    pub(super) fn bind(&mut self, scope: usize, name: &Name, value: Value) {
        let owner = match self.declares(scope, name) {
            (true, _) => Some(0),
            (_, true) => self.chain(scope).into_iter().skip(1).find(|&outer| {
                let is_set = !self.state.get(&(outer, name.clone())).has(&Atom::Unset);
                is_set || !self.declares(outer, name).1
            }),
            _ => Some(scope),
        };
        let key = (owner.unwrap_or(0), name.clone());
        if self.declares(scope, name).1 && self.state.get(&key).has(&Atom::Unset) {
            self.refuse(&format!("`nonlocal {name}`"));
        }
        if self.deferred_from.is_some_and(|own| key.0 < own) {
            let capture = self.captures.entry(key.clone()).or_default();
            self.heap.version += usize::from(!std::mem::replace(&mut capture.is_written, true));
        }
        let code = self.captures.get(&key).map(|it| it.code.clone());
        self.store(key, value.clone());
        match code {
            Some(Some(code)) if code != value => {
                self.refuse(&format!("a new meaning for `{name}`, which a callback relies on"));
            }
            Some(None) => self.escape(&value),
            _ => {}
        }
    }

    fn store(&mut self, key: Key, value: Value) {
        if let Some(assigned) = &mut self.assigned {
            let all = assigned.entry(key.clone()).or_default();
            *all = all.or(&value);
        }
        self.state.set(key, value);
    }

    /// Runs code, and gives all that it assigns on the way: an exception may stop it anywhere.
    pub(super) fn watch(&mut self, run: impl FnOnce(&mut Self)) -> BTreeMap<Key, Value> {
        let outer = self.assigned.replace(BTreeMap::new());
        run(self);
        let assigned = std::mem::replace(&mut self.assigned, outer).unwrap_or_default();
        if let Some(outer) = &mut self.assigned {
            for (key, value) in &assigned {
                let all = outer.entry(key.clone()).or_default();
                *all = all.or(value);
            }
        }
        assigned
    }
}
