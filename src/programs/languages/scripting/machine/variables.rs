//! Variables, their scopes, and the joining of branches.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Machine;
use crate::programs::languages::scripting::tree::{Function, Locals, Name, Script};
use crate::programs::languages::scripting::{Atom, Value};

/// A scope and a name in it.
pub type Key = (usize, Name);

/// The working directory is kept as a global that no code can name. Empty text is the first one.
const CWD: &str = ".";

/// The variables at one point, or `None` if the code cannot get there.
#[derive(Clone, Default)]
pub struct State(Option<Rc<BTreeMap<Key, Value>>>);

/// Scope 0 is around all modules.
#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub module: usize,
    pub script: Option<Rc<Script>>,
    /// `None` for modules, blocks and comprehensions.
    pub function: Option<usize>,
    /// The same for all scopes that one place in the code makes.
    pub site: usize,
    pub locals: Option<Locals>,
    /// Variables that are only assigned once need no place in each state.
    pub constants: BTreeMap<Name, Value>,
    /// A function defined in it may outlive it.
    pub is_kept: bool,
}

impl Scope {
    pub fn function(&self) -> Option<&Function> {
        self.script.as_ref()?.functions.get(self.function?)
    }

    fn is_constant(&self, name: &Name) -> bool {
        let reassigned = self.script.as_ref().and_then(|script| script.reassigned.as_ref());
        reassigned.is_some_and(|names| !names.contains(name))
    }

    fn declares(&self, name: &Name) -> bool {
        self.locals.as_ref().is_some_and(|names| names.contains(name))
    }

    fn is_global(&self, name: &Name) -> bool {
        self.function().is_some_and(|function| function.globals.contains(name))
    }

    fn is_nonlocal(&self, name: &Name) -> bool {
        self.function().is_some_and(|function| function.nonlocals.contains(name))
    }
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

    pub fn names_in(&self, scope: usize) -> Vec<Name> {
        let keys = self.0.iter().flat_map(|all| all.keys());
        keys.filter(|key| key.0 == scope).map(|key| key.1.clone()).collect()
    }

    pub fn get(&self, key: &Key) -> Value {
        self.0.as_ref().and_then(|all| all.get(key)).cloned().unwrap_or_else(|| Atom::Unset.into())
    }

    pub fn set(&mut self, key: Key, value: Value) {
        if let Some(all) = &mut self.0 {
            Rc::make_mut(all).insert(key, value);
        }
    }

    /// As [`Self::set`], where [`Atom::Unset`] leaves no entry.
    pub fn restore(&mut self, key: Key, value: Value) {
        match &mut self.0 {
            Some(all) if value.only() == Some(&Atom::Unset) => drop(Rc::make_mut(all).remove(&key)),
            _ => self.set(key, value),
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
    pub fn cwd(&mut self) -> Value {
        self.fact(CWD)
    }

    pub fn set_cwd(&mut self, cwd: Value) {
        self.set_fact(CWD, cwd);
    }

    /// Something that the library keeps, and that follows the flow of control as a variable does.
    pub fn fact(&mut self, name: &str) -> Value {
        self.read((0, name.into()))
    }

    pub fn set_fact(&mut self, name: &str, value: Value) {
        self.write((0, name.into()), value);
    }

    pub fn scope(&self) -> usize {
        self.scope
    }

    pub(super) fn join(&mut self, other: State) {
        self.spend(other.size() / 16);
        self.state.join(other);
    }

    /// A scope that is inside another.
    pub(super) fn scope_inside(&self, parent: usize, site: usize, locals: Option<Locals>) -> Scope {
        let Scope { module, script, .. } = &self.scopes[parent];
        let (module, script) = (*module, script.clone());
        Scope { parent: Some(parent), module, script, site, locals, ..Scope::default() }
    }

    /// The scope whose variables a function sees if it is defined here.
    pub(super) fn enclosing(&self) -> usize {
        let scope = &self.scopes[self.scope];
        let is_class = scope.function().is_some_and(|function| function.is_class);
        scope.parent.filter(|_| is_class).unwrap_or(self.scope)
    }

    pub(super) fn in_block(&mut self, locals: &Locals, run: impl FnOnce(&mut Self)) {
        let scope = self.scope_inside(self.scope, Rc::as_ptr(locals).addr(), Some(locals.clone()));
        self.in_scope(scope, run);
    }

    pub(super) fn in_scope<T>(&mut self, scope: Scope, run: impl FnOnce(&mut Self) -> T) -> T {
        let id = self.scopes.len();
        self.scopes.push(scope);
        let outer = std::mem::replace(&mut self.scope, id);
        let result = run(self);
        self.scope = outer;

        if !self.scopes[id].is_kept {
            self.scopes[id].constants.clear();
            let own = (id, Name::default())..(id + 1, Name::default());
            let has_own = |all: &BTreeMap<Key, Value>| all.range(own.clone()).next().is_some();
            let state = self.state.0.iter_mut().filter(|all| has_own(all)).map(Rc::make_mut);
            let mut looked_at = 0;
            for all in state.chain(self.assigned.iter_mut().filter(|all| has_own(all))) {
                looked_at += all.len();
                all.retain(|key, _| key.0 != id);
            }
            self.spend(looked_at / 16);
        }
        result
    }

    /// The scope and those around it.
    pub(super) fn chain(&self, from: usize) -> Vec<usize> {
        std::iter::successors(Some(from), |&id| self.scopes[id].parent).collect()
    }

    pub(super) fn load(&mut self, name: &Name) -> Value {
        let mut found = Value::default();
        let mut next = Some(self.scope);
        while let Some(id) = next.filter(|_| self.state.is_live()) {
            let scope = &self.scopes[id];
            if scope.is_global(name) && scope.function.is_some() {
                next = Some(self.modules[scope.module].scope);
                continue;
            }
            next = scope.parent;
            let is_declared = scope.declares(name);
            if scope.locals.is_some() && !is_declared {
                continue;
            }

            let value = self.read((id, name.clone()));
            if !value.has(&Atom::Unset) {
                return if found.atoms().is_empty() { value } else { found.or(&value) };
            }
            found = found.or(&value.filter(|atom| *atom != Atom::Unset));
            if is_declared {
                // To read it too early throws. Late code that does so races with the declaration.
                return found;
            }
        }
        found.or(&self.language().global(self, name, !found.atoms().is_empty()))
    }

    /// A variable of one scope. It may be [`Atom::Unset`].
    pub fn read(&mut self, key: Key) -> Value {
        match self.scopes[key.0].constants.get(&key.1) {
            Some(value) => value.clone(),
            None => {
                let value = self.state.get(&key);
                self.observe(key, value)
            }
        }
    }

    pub(super) fn bind(&mut self, name: &Name, value: Value) {
        let scope = &self.scopes[self.scope];
        let around = |is_owner: &dyn Fn(usize) -> bool| {
            let mut chain = std::iter::successors(Some(self.scope), |&id| self.scopes[id].parent);
            chain.find(|&id| is_owner(id)).unwrap_or(0)
        };
        let is_set = |id| !self.state.get(&(id, name.clone())).has(&Atom::Unset);

        let owner = if scope.locals.is_some() {
            around(&|id| self.scopes[id].declares(name))
        } else if scope.is_global(name) {
            self.modules[scope.module].scope
        } else if scope.is_nonlocal(name) {
            let owner = around(&|id| !self.scopes[id].is_nonlocal(name));
            if !is_set(owner) {
                self.refuse(&format!("`nonlocal {name}`"));
            }
            owner
        } else {
            self.scope
        };
        self.write((owner, name.clone()), value);
    }

    pub fn write(&mut self, key: Key, value: Value) {
        if !self.state.is_live() {
            return;
        }
        let scope = &mut self.scopes[key.0];
        if scope.is_constant(&key.1) && scope.declares(&key.1) {
            let all = scope.constants.entry(key.1.clone()).or_default();
            *all = all.or(&value);
        } else {
            self.store(key.clone(), value.clone());
        }
        self.note_assignment(&key, &value);
    }

    pub(super) fn store(&mut self, key: Key, value: Value) {
        if let Some(assigned) = &mut self.assigned {
            let all = assigned.entry(key.clone()).or_default();
            *all = all.or(&value);
        }
        self.state.set(key, value);
    }

    /// Runs code, and gives all that it assigns on the way: an exception may stop it anywhere.
    pub(super) fn watch<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> T,
    ) -> (T, BTreeMap<Key, Value>) {
        let outer = self.assigned.replace(BTreeMap::new());
        let result = run(self);
        let assigned = std::mem::replace(&mut self.assigned, outer).unwrap_or_default();
        if let Some(outer) = &mut self.assigned {
            for (key, value) in &assigned {
                let all = outer.entry(key.clone()).or_default();
                *all = all.or(value);
            }
        }
        self.spend(assigned.len() / 4);
        (result, assigned)
    }
}
