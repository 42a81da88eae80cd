//! What a run of changes comes to, and how many lines that is.

mod counts;
mod files;
mod hunks;
mod lines;
pub(crate) mod merge;
mod renames;
mod rough;
mod runs;
#[cfg(test)]
mod samples;
mod standing;
mod words;

pub(crate) use counts::counts_of_turn;
pub(crate) use files::{FileEdit, by_path, file_edits};
pub(crate) use hunks::{Comparison, Hunk, Sign};
pub(crate) use lines::{Lines, text_of, why_no_text};
pub(crate) use runs::{Run, runs};
pub(crate) use standing::standing;

use crate::journal::Store;
use crate::model::{Change, Tally};

/// "new", "del" or "mod".
pub(crate) fn change_word(existed: bool, exists: bool) -> &'static str {
    match (existed, exists) {
        (false, _) => "new",
        (_, false) => "del",
        _ => "mod",
    }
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
