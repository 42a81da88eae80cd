//! What a run of changes comes to, and how many lines that is.

mod files;
mod hunks;
mod lines;
mod net;
mod renames;
mod standing;
mod words;

use std::fmt;

pub(crate) use files::{FileEdit, file_edits};
pub(crate) use hunks::{Comparison, Hunk, Sign};
pub(crate) use lines::{Lines, merge, why_no_text};
pub(crate) use net::{Edit, comes_to_nothing, edits};
pub(crate) use standing::standing;

use crate::store::{Change, Store};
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
    pub fn of_live(store: &Store, changes: Vec<Change>) -> Self {
        Self::of(store, standing(store, changes))
    }

    pub fn of(store: &Store, changes: Vec<Change>) -> Self {
        file_edits(store, changes).iter().map(|file| file.own_lines(store)).collect()
    }
}

/// Each item is one file's.
impl FromIterator<Lines> for Tally {
    fn from_iter<I: IntoIterator<Item = Lines>>(files: I) -> Self {
        files.into_iter().fold(Self::default(), |sum, lines| Self {
            files: sum.files + 1,
            added: sum.added + lines.added,
            removed: sum.removed + lines.removed,
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} changed +{} −{}", count(self.files, "file"), self.added, self.removed)
    }
}
