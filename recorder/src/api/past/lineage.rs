//! The changes to one file, under all the names that it has had.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::Recorder;
use crate::api::lookup::meant_paths;
use crate::base::error::Result;
use crate::compare::file_edits;
use crate::model::{Change, ChangeId, State, is_under};

pub(super) const END_OF_TIME: ChangeId = ChangeId(i64::MAX);

/// One change to the file.
pub(super) struct Link {
    pub change: Change,
    /// If that gave it its name: the removal of the one before.
    pub from: Option<Change>,
}

impl Link {
    pub fn before(&self) -> &State {
        &self.from.as_ref().unwrap_or(&self.change).before
    }
}

/// What some paths stand for in the history. No paths stand for everything.
#[derive(Default)]
pub(in crate::api) struct Subjects {
    pub paths: Vec<PathBuf>,
    /// Those to their files under other names.
    elsewhere: HashSet<ChangeId>,
}

impl Subjects {
    pub fn has(&self, change: &Change) -> bool {
        is_under(&change.path, &self.paths) || self.elsewhere.contains(&change.id)
    }
}

impl Recorder {
    pub(in crate::api) fn subjects(&self, directory: &Path, given: &[PathBuf]) -> Result<Subjects> {
        let mut paths = meant_paths(&self.store, directory, given)?;
        paths.dedup();

        let mut elsewhere = HashSet::new();
        for path in &paths {
            for Link { change, from } in self.lineage(&self.last_name_of(path)?, END_OF_TIME)? {
                elsewhere.extend(from.map(|from| from.id).into_iter().chain([change.id]));
            }
        }
        Ok(Subjects { paths, elsewhere })
    }

    /// For the file that was at `path` after the change `last`. Newest first.
    pub(super) fn lineage(&self, path: &Path, last: ChangeId) -> Result<Vec<Link>> {
        let (mut links, mut seen) = (Vec::new(), HashSet::new());
        let mut next = Some((path.to_owned(), last));
        while let Some((path, last)) = next.take() {
            // Names that are traded in one step would lead round in a circle.
            let changes = self.store.earlier_changes(&path, last)?;
            for change in changes.into_iter().filter(|change| seen.insert(change.id)) {
                let from = if change.before.exists() { None } else { self.other_end(&change)? };
                next = from.as_ref().map(|from| (from.path.clone(), ChangeId(from.id.0 - 1)));
                links.push(Link { change, from });
                if next.is_some() {
                    break;
                }
            }
        }
        Ok(links)
    }

    /// The last name of the file that was at `path` after the change `moment`.
    pub(in crate::api) fn name_now(&self, path: &Path, mut moment: ChangeId) -> Result<PathBuf> {
        let (mut path, mut seen) = (path.to_owned(), HashSet::new());
        while let Some(removal) =
            self.store.later_changes(&path, moment)?.into_iter().find(|it| !it.after.exists())
            && seen.insert(removal.id)
            && let Some(arrival) = self.other_end(&removal)?
        {
            (path, moment) = (arrival.path, arrival.id);
        }
        Ok(path)
    }

    /// Where the file went that was last at `path`.
    fn last_name_of(&self, path: &Path) -> Result<PathBuf> {
        let (mut path, mut seen) = (path.to_owned(), HashSet::new());
        while let Some(removal) = self.store.latest_change(&path)?
            && !removal.after.exists()
            && seen.insert(removal.id)
            && let Some(arrival) = self.other_end(&removal)?
        {
            path = arrival.path;
        }
        Ok(path)
    }

    /// Of the rename that a removal or an arrival is part of, as a diff of its step or turn has it.
    fn other_end(&self, end: &Change) -> Result<Option<Change>> {
        let is_file = end.before.file().or(end.after.file()).is_some();
        let Some(step) = self.store.step(end.step)?.filter(|_| is_file) else { return Ok(None) };

        let in_step = self.other_end_among(end, self.store.changes(step.id)?);
        Ok(match (in_step, step.turn) {
            (None, Some(turn)) => {
                self.other_end_among(end, self.store.changes_of_turn(step.workspace, turn)?)
            }
            (found, _) => found,
        })
    }

    fn other_end_among(&self, end: &Change, changes: Vec<Change>) -> Option<Change> {
        let is_opposite = |change: &&Change| {
            change.before.exists() != end.before.exists()
                && change.after.exists() != end.after.exists()
        };
        let opposites: Vec<Change> = changes.iter().filter(is_opposite).cloned().collect();
        if opposites.is_empty() {
            return None;
        }

        let other = file_edits(&self.store, changes).into_iter().find_map(|file| {
            let (from, _) = file.from?;
            match end.after.exists() {
                true => (file.path == end.path).then_some(from),
                false => (from == end.path).then_some(file.path),
            }
        })?;
        opposites.into_iter().rfind(|change| change.path == other)
    }
}
