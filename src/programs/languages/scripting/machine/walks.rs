//! A loop over `os.walk`, whose body may prune the walk with `directories[:] = …`.

use super::Machine;
use super::variables::Key;
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::languages::scripting::library::listing::Listing;
use crate::programs::languages::scripting::{Atom, Value};
use crate::value::{Text, Truth};

/// The state holds what is left in the list, while the body runs.
fn key(directories: usize) -> Key {
    (0, format!("walk {directories}").into())
}

impl Machine<'_, '_, '_> {
    /// Gives whether the rounds cover the whole walk.
    pub(super) fn walk_each(
        &mut self,
        listing: &Listing,
        body: &mut dyn FnMut(&mut Self, &Value),
    ) -> bool {
        let mut is_whole = true;
        self.settle(&mut |this| {
            let mut pending = vec![(listing.root.clone(), 0)];
            while let Some((directory, depth)) = pending.pop() {
                let is_sure = depth < MAX_TREE_DEPTH && this.cwd() == listing.cwd;
                let Some(step) = is_sure.then(|| this.walk_step(&directory)).flatten() else {
                    is_whole = false;
                    break;
                };

                let (key, mut kept) = (key(step.directories), Value::data());
                let outer = this.state.get(&key);
                this.perhaps(|this| {
                    this.state.set(key.clone(), Value::data());
                    body(this, &step.member.into());
                    kept = this
                        .state
                        .get(&key)
                        .map(|atom| if *atom == Atom::Unset { Atom::Data } else { atom.clone() });
                });
                this.state.restore(key, outer);

                let is_kept = |name: &&Text| kept.equals(&Value::str(*name)) != Truth::No;
                let below = step.below.iter().filter(|_| !kept.atoms().is_empty()).filter(is_kept);
                pending.extend(below.map(|name| (directory.child(name), depth + 1)));
            }
            false
        });
        is_whole && !self.heap.is_steered
    }

    /// Notes that a list holds no more than `kept`.
    pub(super) fn prune(&mut self, list: &Value, kept: Value) {
        if let Some(Atom::Container(id)) = list.only()
            && self.heap.steering.contains(id)
        {
            self.store(key(*id), kept);
        }
    }
}
