//! What a run of changes comes to, and how many lines that is.

mod hunks;
mod lines;
mod net;
mod words;

use std::fmt;

pub(crate) use hunks::Comparison;
pub(crate) use lines::{Lines, merge};
pub(crate) use net::{Edit, comes_to_nothing, edits};

use crate::state::State;
use crate::store::{Change, Status, Store};
use crate::text::count;

/// "new", "del" or "mod".
pub(crate) fn change_word(existed: bool, exists: bool) -> &'static str {
    match (existed, exists) {
        (false, _) => "new",
        (_, false) => "del",
        _ => "mod",
    }
}

/// The totals, as `git diff --stat` counts them: directories are no files, and a moved file is one.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct Tally {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

impl Tally {
    /// Of those changes that have not been taken back.
    pub fn of_live(store: &Store, mut changes: Vec<Change>) -> Self {
        changes.retain(|change| change.status != Status::Undone);
        Self::of(store, changes)
    }

    pub fn of(store: &Store, changes: Vec<Change>) -> Self {
        let is_file = |state: &State| state.exists() && !state.is_dir();
        let mut edits = edits(changes);
        edits.retain(|edit| {
            edit.before != edit.after && (is_file(&edit.before) || is_file(&edit.after))
        });
        let mut tally =
            Self { files: edits.chunk_by(|a, b| a.path == b.path).count(), ..Self::default() };
        let moves = net::moves(&edits);
        tally.files -= moves.len().min(tally.files);
        let moved: std::collections::HashSet<usize> =
            moves.into_iter().flat_map(<[usize; 2]>::from).collect();
        for (_, edit) in edits.iter().enumerate().filter(|(index, _)| !moved.contains(index)) {
            let Lines { added, removed } =
                Lines::between(store, &edit.before, &edit.after).unwrap_or_default();
            tally.added += added;
            tally.removed += removed;
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} changed +{} −{}", count(self.files, "file"), self.added, self.removed)
    }
}
