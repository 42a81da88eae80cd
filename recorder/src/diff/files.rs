//! Changes as git lists them: one entry for each file, and one for a file that moved.

use std::path::PathBuf;

use super::lines::Lines;
use super::net::{Edit, edits};
use super::renames::renames;
use crate::state::State;
use crate::store::{Change, Store};

/// What became of one file. A directory counts as absent.
pub(crate) struct FileEdit {
    pub path: PathBuf,
    /// Where it was, and how many percent of it are the same.
    pub from: Option<(PathBuf, usize)>,
    pub before: State,
    pub after: State,
    /// If something else changed it in between: the states before and after each stretch of ours.
    pub stretches: Vec<(State, State)>,
    pub is_named: bool,
}

/// By path.
pub(crate) fn file_edits(store: &Store, changes: Vec<Change>) -> Vec<FileEdit> {
    let mut edits = edits(changes);
    for state in edits.iter_mut().flat_map(|edit| [&mut edit.before, &mut edit.after]) {
        if state.is_dir() {
            *state = State::Absent;
        }
    }
    edits.retain(|edit| edit.before != edit.after);
    let mut files: Vec<_> = edits.chunk_by(|a, b| a.path == b.path).map(FileEdit::of).collect();
    for rename in renames(store, &files) {
        if let Some((old, new)) = files[rename.old].take().zip(files[rename.new].as_mut()) {
            (new.from, new.before) = (Some((old.path, rename.percent)), old.before);
            new.is_named &= old.is_named;
        }
    }
    files.into_iter().flatten().collect()
}

impl FileEdit {
    fn of(edits: &[Edit]) -> Option<Self> {
        let (first, last) = (edits.first()?, edits.last()?);
        let stretches = edits.iter().filter(|_| edits.len() > 1);
        Some(Self {
            path: first.path.clone(),
            from: None,
            before: first.before.clone(),
            after: last.after.clone(),
            stretches: stretches.map(|edit| (edit.before.clone(), edit.after.clone())).collect(),
            is_named: edits.iter().all(|edit| edit.is_named),
        })
    }

    /// Without what something else did in between. A binary file has none.
    pub fn own_lines(&self, store: &Store) -> Vec<Lines> {
        let between = |old: &State, new: &State| Lines::between(store, old, new);
        match self.stretches.is_empty() {
            true if self.keeps_content() => Vec::new(),
            true => between(&self.before, &self.after).into_iter().collect(),
            false => self.stretches.iter().filter_map(|(old, new)| between(old, new)).collect(),
        }
    }

    /// Only its name or its mode changed.
    pub fn keeps_content(&self) -> bool {
        let content = |state: &State| state.file().map(|file| file.content);
        self.before == self.after
            || content(&self.before).is_some_and(|it| Some(it) == content(&self.after))
    }

    /// Where it was before.
    pub fn old_path(&self) -> &PathBuf {
        self.from.as_ref().map_or(&self.path, |from| &from.0)
    }
}
