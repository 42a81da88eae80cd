//! What is left of changes after undos, and after reviews that reverted single hunks.

use std::collections::BTreeMap;

use super::lines::merge;
use crate::journal::Store;
use crate::model::{Change, ChangeId, Content, File, State, Status};

/// The write by which a review took hunks out of a file.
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
        partial.filter_map(|it| Revert::of(store, it)).map(|it| (it.write.id, it)).collect();
    for revert in reverts.values() {
        let Revert { write, first } = revert;
        let is_reached = |it: &Change| it.path == write.path && (*first..write.id).contains(&it.id);
        for change in changes.iter_mut().filter(|it| is_reached(it)) {
            if change.id > *first
                && let Some(before) = revert.applied_to(store, &change.before)
            {
                change.before = before;
            }
            if let Some(after) = revert.applied_to(store, &change.after) {
                (change.after, change.status) = (after, Status::Live);
            }
        }
    }
    changes
}

impl Revert {
    /// The last one that found `change` whole.
    fn of(store: &Store, change: &Change) -> Option<Self> {
        let later = store.later_changes(&change.path, change.id).ok()?;
        later.into_iter().rev().find_map(|write| {
            let marks = store.marks(write.step, |path| path == change.path).ok()?;
            let was_whole = |was| matches!(was, Status::Live | Status::Skipped);
            marks.iter().find(|&&(id, was)| id == change.id && was_whole(was))?;
            Some(Self { write, first: marks.iter().map(|mark| mark.0).min()? })
        })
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
