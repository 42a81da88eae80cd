//! Joins changes to one path into their net effect.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Change, ChangeId, Identity, State, bytes};

/// The net effect of changes to one path that follow on each other.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edit {
    pub path: PathBuf,
    pub before: State,
    pub after: State,
    /// Of what is there afterwards. If nothing is, of its folder.
    pub identity: Option<Identity>,
    /// Oldest first.
    pub changes: Vec<ChangeId>,
    pub is_named: bool,
    pub is_log: bool,
    pub is_contested: bool,
}

impl Edit {
    pub fn last_change(&self) -> ChangeId {
        self.changes.last().copied().unwrap_or_default()
    }

    /// Adds an edit that follows on this one.
    pub fn absorb(&mut self, mut next: Self) {
        (self.after, self.identity) = (next.after, next.identity);
        self.changes.append(&mut next.changes);
        self.is_named &= next.is_named;
        self.is_log &= next.is_log;
        self.is_contested |= next.is_contested;
    }
}

/// By path, then oldest first. A path has several edits if something else changed it in between.
pub(crate) fn edits(mut changes: Vec<Change>) -> Vec<Edit> {
    changes.sort_unstable_by(|a, b| (bytes(&b.path), b.id).cmp(&(bytes(&a.path), a.id)));

    let mut edits: Vec<Edit> = Vec::with_capacity(changes.len());
    while let Some(change) = pop_and_shrink(&mut changes) {
        let Change { id, path, before, after, identity, is_named, is_log, is_contested, .. } =
            change;
        let edit = Edit {
            path,
            before,
            after,
            identity,
            changes: vec![id],
            is_named,
            is_log,
            is_contested,
        };

        // A twin ends where the change before it does.
        let follows = |last: &Edit| {
            last.after == edit.before
                || last.is_contested && edit.is_contested && last.after == edit.after
        };
        match edits.last_mut() {
            Some(last) if bytes(&last.path) == bytes(&edit.path) && follows(last) => {
                last.absorb(edit)
            }
            _ => edits.push(edit),
        }
    }
    edits
}

/// For turning one long list into another without holding both.
pub(crate) fn pop_and_shrink<T>(list: &mut Vec<T>) -> Option<T> {
    if list.capacity() - list.len() > 4096 {
        list.shrink_to_fit();
    }
    list.pop()
}

/// Whether these changes, oldest first, cancel each other out, as those to a scratch file do.
pub(crate) fn comes_to_nothing<'c>(changes: impl IntoIterator<Item = &'c Change>) -> bool {
    let mut nets: HashMap<&PathBuf, (&State, &State)> = HashMap::new();
    for Change { path, before, after, .. } in changes {
        let (first, last) = nets.entry(path).or_insert((before, before));
        if *last != before {
            // Something else came between, so what went before must have cancelled out by itself.
            if first != last {
                return false;
            }
            *first = before;
        }
        *last = after;
    }
    nets.values().all(|(first, last)| first == last)
}
