//! Joins changes to one path into their net effect.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::state::State;
use crate::store::{Change, bytes};

/// The net effect of changes to one path that follow on each other.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub path: PathBuf,
    pub before: State,
    pub after: State,
    /// The ids of the changes, oldest first.
    pub changes: Vec<i64>,
    pub is_named: bool,
}

/// By path, then oldest first. A path has several edits if something else changed it in between.
pub(crate) fn edits(mut changes: Vec<Change>) -> Vec<Edit> {
    changes.sort_unstable_by(|a, b| (bytes(&b.path), b.id).cmp(&(bytes(&a.path), a.id)));
    let mut edits: Vec<Edit> = Vec::with_capacity(changes.len());
    while let Some(Change { id, path, before, after, is_named, .. }) = pop_and_shrink(&mut changes)
    {
        match edits
            .last_mut()
            .filter(|last| bytes(&last.path) == bytes(&path) && last.after == before)
        {
            Some(last) => {
                (last.after, last.is_named) = (after, last.is_named && is_named);
                last.changes.push(id);
            }
            None => edits.push(Edit { path, before, after, changes: vec![id], is_named }),
        }
    }
    edits
}

/// For turning one long list into another without holding both.
pub(super) fn pop_and_shrink<T>(list: &mut Vec<T>) -> Option<T> {
    if list.capacity() - list.len() > 4096 {
        list.shrink_to_fit();
    }
    list.pop()
}

/// Whether these changes, oldest first, cancel each other out, as those to a scratch file do.
pub(crate) fn comes_to_nothing(changes: &[Change]) -> bool {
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
