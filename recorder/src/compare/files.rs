//! Changes as git lists them: one entry for each file, and one for a file that moved.

use std::path::PathBuf;

use super::lines::Lines;
use super::renames::renames;
use crate::journal::Store;
use crate::model::{Change, Edit, State, bytes, edits, pop_and_shrink};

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
    let mut files = Vec::with_capacity(edits.len());
    while let Some(last) = pop_and_shrink(&mut edits) {
        let same = edits.iter().rev().take_while(|edit| edit.path == last.path).count();
        files.push(Some(FileEdit::of(&edits.split_off(edits.len() - same), last)));
    }
    files.reverse();
    for rename in renames(store, &files) {
        if let Some((old, new)) = files[rename.old].take().zip(files[rename.new].as_mut()) {
            (new.from, new.before) = (Some((old.path, rename.percent)), old.before);
            new.is_named &= old.is_named;
        }
    }
    // Unlike `flatten`, this reuses the list's memory.
    files.retain(Option::is_some);
    files.into_iter().map_while(|file| file).collect()
}

/// Each path's changes, oldest first. The list gives its memory back as it is read.
pub(crate) fn by_path(mut changes: Vec<Change>) -> impl Iterator<Item = Vec<Change>> {
    changes.sort_unstable_by(|a, b| (bytes(&b.path), b.id).cmp(&(bytes(&a.path), a.id)));

    std::iter::from_fn(move || {
        let mut own = vec![pop_and_shrink(&mut changes)?];
        while changes.last().is_some_and(|next| bytes(&next.path) == bytes(&own[0].path)) {
            own.extend(changes.pop());
        }
        Some(own)
    })
}

impl FileEdit {
    fn of(earlier: &[Edit], last: Edit) -> Self {
        let stretches = earlier.iter().chain([&last]).filter(|_| !earlier.is_empty());
        let stretches = stretches.map(|edit| (edit.before.clone(), edit.after.clone())).collect();
        Self {
            from: None,
            before: earlier.first().unwrap_or(&last).before.clone(),
            stretches,
            is_named: last.is_named && earlier.iter().all(|edit| edit.is_named),
            after: last.after,
            path: last.path,
        }
    }

    /// Without what something else did in between. A binary file has none.
    pub fn own_lines(&self, store: &Store) -> Lines {
        let between = |old: &State, new: &State| Lines::between(store, old, new);
        match self.stretches.is_empty() {
            true if self.keeps_content() => Lines::default(),
            true => between(&self.before, &self.after).unwrap_or_default(),
            false => self.stretches.iter().filter_map(|(old, new)| between(old, new)).sum(),
        }
    }

    /// Only its name or its mode changed.
    pub fn keeps_content(&self) -> bool {
        self.before == self.after || self.before.has_content_of(&self.after)
    }

    /// Where it was before.
    pub fn old_path(&self) -> &PathBuf {
        self.from.as_ref().map_or(&self.path, |from| &from.0)
    }
}
