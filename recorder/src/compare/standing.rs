//! What is left of changes after undos, and after reviews that reverted single hunks.

use std::collections::{BTreeMap, HashSet};

use super::lines::merge;
use crate::journal::Store;
use crate::model::{Change, ChangeId, Content, File, State, Status};

/// A write that took hunks out of a file, or put them back.
struct Revert {
    write: Change,
    /// The oldest change to that file which it took back, in whole or in part.
    first: ChangeId,
}

/// The changes as they would be had the reverted ones never been made. One stays
/// [`Status::Partial`] only if its reverted hunks could not be told from the rest.
pub(crate) fn standing(store: &Store, mut changes: Vec<Change>) -> Vec<Change> {
    changes.retain(|change| change.status != Status::Undone);
    let partial = changes.iter().filter(|change| change.status == Status::Partial);
    let reverts: BTreeMap<ChangeId, Revert> =
        partial.flat_map(|it| Revert::all_of(store, it)).map(|it| (it.write.id, it)).collect();
    let (mut told_apart, mut blurred) = (HashSet::new(), HashSet::new());
    for revert in reverts.values() {
        let Revert { write, first } = revert;
        let is_reached = |it: &Change| it.path == write.path && (*first..write.id).contains(&it.id);
        for change in changes.iter_mut().filter(|it| is_reached(it)) {
            if change.id > *first
                && let Some(before) = revert.applied_to(store, &change.before)
            {
                change.before = before;
            }
            match revert.applied_to(store, &change.after) {
                Some(after) => change.after = after,
                None => _ = blurred.insert(change.id),
            }
            if change.status == Status::Partial {
                told_apart.insert(change.id);
            }
        }
    }

    let is_clear = |id| told_apart.contains(&id) && !blurred.contains(&id);
    changes.iter_mut().filter(|it| is_clear(it.id)).for_each(|it| it.status = Status::Live);
    changes
}

impl Revert {
    /// The last one that found `change` whole, and those after it.
    fn all_of(store: &Store, change: &Change) -> Vec<Self> {
        let mut reverts = Vec::new();
        for write in store.later_changes(&change.path, change.id).unwrap_or_default() {
            let marks = store.marks(write.step, |path| path == change.path).unwrap_or_default();
            let Some(&(_, was)) = marks.iter().find(|mark| mark.0 == change.id) else { continue };
            if matches!(was, Status::Live | Status::Skipped) {
                reverts.clear();
            }
            let first = marks.iter().map(|mark| mark.0).min().unwrap_or(change.id);
            reverts.push(Self { write, first });
        }
        reverts
    }

    fn applied_to(&self, store: &Store, state: &State) -> Option<State> {
        let Change { before, after, .. } = &self.write;
        if state == before {
            return Some(after.clone());
        }
        let (file, text) = (state.file()?, merge(store, before, state, after)?);
        let size = text.len() as u64;
        Some(State::File(File {
            size,
            content: Content::Kept(store.add_bytes(text).ok()?),
            ..file.clone()
        }))
    }
}
