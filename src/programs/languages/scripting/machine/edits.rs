//! Changes to a container that are followed exactly, such as `command.append(word)`.
//!
//! The state says which snapshot of its members a container has, so that branches and exceptions
//! are allowed for as with a variable. Where several may be current, or the container stands for
//! many, a change only adds to what it may hold.

use super::dicts::halves;
use super::variables::Key;
use super::{Machine, Members};
use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Value};

fn key(container: usize) -> Key {
    (0, format!("container {container}").into())
}

impl Machine<'_, '_, '_> {
    /// Exactly what the container holds here.
    pub(super) fn current(&self, id: usize) -> Option<Vec<Value>> {
        let container = &self.heap.containers[id];
        let first = container.exact.as_ref()?;
        if !container.is_edited {
            return Some(first.clone());
        }
        match self.state.get(&key(id)).only()? {
            Atom::Unset => Some(first.clone()),
            Atom::Int(Some(at)) => self.heap.snapshots.get(*at as usize).cloned(),
            _ => None,
        }
    }

    /// Gives the members to edit, if the edit can be followed exactly.
    fn editable(&mut self, id: usize) -> Option<Vec<Value>> {
        let container = &self.heap.containers[id];
        let is_followed = container.is_single && container.views.is_empty() && self.heap.loops == 0;
        let members = is_followed.then(|| self.current(id)).flatten()?;
        self.timing.note_container(id);
        (members.len() < MAX_SCRIPT_CANDIDATES && self.spend(members.len() / 4)).then_some(members)
    }

    fn finish_edit(&mut self, id: usize, members: Vec<Value>, added: Vec<Value>) {
        let container = &mut self.heap.containers[id];
        container.is_edited = true;
        container.all.extend(added);
        self.store(key(id), Value::int(self.heap.snapshots.len()));
        self.heap.snapshots.push(members);
        self.note_changed(id);
    }

    pub fn is_literal(&self, id: usize) -> bool {
        self.heap.containers[id].is_literal
    }

    /// Notes that an edit may be ignored.
    pub fn freeze(&mut self, id: usize) {
        self.heap.containers[id].is_single = false;
    }

    pub fn append(&mut self, id: usize, added: Members) {
        match self.editable(id).filter(|_| added.is_exact && self.shape(id) == Shape::List) {
            Some(members) => {
                self.finish_edit(id, [members, added.values.clone()].concat(), added.values)
            }
            None => self.change(id, added.values),
        }
    }

    /// Removes the member at `index`, which counts from the end if it is negative. On `None`,
    /// nothing has been done.
    pub fn take_at(&mut self, id: usize, index: Option<i64>) -> Option<Value> {
        let mut members = self.editable(id).filter(|_| self.shape(id) == Shape::List)?;
        let index =
            index.map(|index| if index < 0 { index + members.len() as i64 } else { index })?;
        let taken = members.remove(usize::try_from(index).ok().filter(|&at| at < members.len())?);
        self.finish_edit(id, members, Vec::new());
        Some(taken)
    }

    /// `container[key] = value`, where that surely happens. [`Atom::Unset`] deletes.
    pub fn overwrite(&mut self, id: usize, key: &Value, value: &Value) {
        let is_plain =
            self.shape(id).has_keys() && key.as_str().is_some() && !value.has(&Atom::Unset);
        let Some(mut pairs) = self.editable(id).filter(|_| is_plain) else {
            return self.store_in(id, key, value);
        };
        pairs.retain(|pair| halves(pair)[0] != *key);
        let pair = self.tuple(vec![key.clone(), value.clone()]);
        pairs.push(pair.clone());
        self.finish_edit(id, pairs, vec![pair]);
    }
}
