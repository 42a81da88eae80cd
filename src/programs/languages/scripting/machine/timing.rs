//! *Late* code, whose time is not known: callbacks, generators, and what nobody awaits.
//!
//! It is followed on the spot, which is the earliest that it can run, and what it reads is noted.
//! If nothing changes that afterwards, it would do the same at any other time. If something does,
//! the two *race*, and the program is followed again with that variable or container as unknown.
//! Where the same happens to the tree, the program is repeated until the view is stable.

use std::collections::{BTreeMap, BTreeSet};

use super::Machine;
use super::variables::Key;
use crate::programs::languages::scripting::Value;
use crate::programs::languages::scripting::tree::Name;

/// A variable in every run: the site of its scope, and its name.
type Declaration = (usize, Name);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hidden {
    /// From late code that starts inside its scope.
    FromInner,
    FromAllLateCode,
}

#[derive(Default)]
pub(super) struct Races {
    variables: BTreeSet<(Declaration, Hidden)>,
    /// By their sites.
    pub containers: BTreeSet<usize>,
    /// Even late code that is inside no other may find the tree changed by what follows it.
    outermost_is_unordered: bool,
}

/// Late code that is being followed.
#[derive(Default)]
struct Section {
    first_scope: usize,
    reads: BTreeSet<(Key, Value)>,
    containers: BTreeSet<usize>,
    uses_tree: bool,
}

#[derive(Default)]
pub(super) struct Timing {
    open: Vec<Section>,
    /// What late code has found in variables, and what it has put there.
    relied_on: BTreeMap<Key, BTreeSet<Value>>,
    written: BTreeMap<Key, Value>,
    /// How deep the outermost late code stood that has used the tree.
    pending: Option<usize>,
    changes: usize,
    pub is_unordered: bool,
    /// The variables to hide from the next run on.
    raced: BTreeSet<(Declaration, Hidden)>,
}

impl Races {
    pub fn learn(&mut self, timing: &mut Timing) {
        self.variables.append(&mut timing.raced);
    }

    pub fn count(&self) -> usize {
        self.variables.len() + self.containers.len() + usize::from(self.outermost_is_unordered)
    }
}

impl Timing {
    pub fn note_look(&mut self) {
        if let Some(section) = self.open.last_mut() {
            section.uses_tree = true;
        }
    }

    pub fn note_container(&mut self, id: usize) {
        if let Some(section) = self.open.last_mut() {
            section.containers.insert(id);
        }
    }
}

impl Machine<'_, '_, '_> {
    /// Follows code that runs once or not at all, from now on, perhaps in several parts.
    pub fn later<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let first_scope = self.scopes.len();
        self.timing.open.push(Section { first_scope, ..Section::default() });
        let before = self.state.clone();
        let (result, mut assigned) = self.watch(run);
        let section = self.timing.open.pop().unwrap_or_default();

        let lives_on = |key: &Key| key.0 < first_scope || self.scopes[key.0].is_kept;
        assigned.retain(|key, _| lives_on(key));
        for (key, value) in section.reads.into_iter().filter(|read| lives_on(&read.0)) {
            self.timing.relied_on.entry(key).or_default().insert(value);
        }
        section.containers.iter().for_each(|&id| self.heap.rely_on(id));
        if section.uses_tree {
            let depth = self.timing.open.len();
            self.timing.pending = Some(self.timing.pending.map_or(depth, |other| other.min(depth)));
        }

        self.state = before;
        self.state.allow(&assigned);
        for (key, value) in assigned {
            let all = self.timing.written.entry(key).or_default();
            *all = all.or(&value);
        }
        result
    }

    /// Follows code that may run at any time from now on, any number of times. Its result escapes.
    pub fn any_time(&mut self, mut run: impl FnMut(&mut Self) -> Value) {
        let mut once = |this: &mut Self| {
            this.later(|this| {
                let result = run(this);
                this.escape(&result);
            });
        };
        let before = (self.state.clone(), self.heap.version, self.timing.changes);
        let scopes = self.scopes.len();
        self.heap.callbacks += 1;
        once(self);

        // A second round shows where it races with itself.
        let has_assigned = self.state.moved_on(&before.0, scopes, false);
        if has_assigned || (before.1, before.2) != (self.heap.version, self.timing.changes) {
            once(self);
        }
        self.heap.callbacks -= 1;
    }

    pub(super) fn note_change(&mut self) {
        self.timing.changes += 1;
        self.timing.is_unordered |= self.timing.pending.is_some();
        self.memory.races.outermost_is_unordered |= self.timing.pending == Some(0);
    }

    /// Whether the code surely finds the tree as it was when the program started.
    pub fn finds_tree_untouched(&self) -> bool {
        let safe_depth = usize::from(!self.memory.races.outermost_is_unordered);
        self.timing.changes == 0 && self.timing.open.len() <= safe_depth
    }

    fn declaration(&self, key: &Key) -> Declaration {
        (self.scopes[key.0].site, key.1.clone())
    }

    fn is_hidden(&self, key: &Key, how: Hidden) -> bool {
        let races = &self.memory.races.variables;
        !races.is_empty() && races.contains(&(self.declaration(key), how))
    }

    /// What a variable may hold, given the `value` that the flow of control has brought here.
    pub(super) fn observe(&mut self, key: Key, mut value: Value) -> Value {
        if let Some(written) = self.timing.written.get(&key) {
            value = value.or(written);
        }
        let Some(section) = self.timing.open.last() else { return value };

        let is_outer = key.0 < section.first_scope;
        if self.is_hidden(&key, if is_outer { Hidden::FromInner } else { Hidden::FromAllLateCode })
        {
            return value.or(&Value::data());
        }
        if let Some(section) = self.timing.open.last_mut() {
            section.reads.insert((key, value.clone()));
        }
        value
    }

    pub(super) fn note_assignment(&mut self, key: &Key, value: &Value) {
        let is_hidden = self.is_hidden(key, Hidden::FromInner);
        let readings = self.timing.relied_on.get(key);
        if readings.is_some_and(|all| all.iter().any(|seen| seen.or(value) != *seen)) {
            let declaration = self.declaration(key);
            let how = if is_hidden { Hidden::FromAllLateCode } else { Hidden::FromInner };
            self.timing.raced.insert((declaration, how));
        }
        if is_hidden {
            self.escape(value);
        }
    }
}
