//! Builds a review from the journal.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Choice, File, Part, Review};
use crate::Recorder;
use crate::diff::{Comparison, Lines, Tally, edits, file_edits};
use crate::disk::{Ignores, git};
use crate::error::Result;
use crate::lookup::{is_under, meant_paths};
use crate::store::{Change, Store, bytes};

/// Which changes a review covers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bounds {
    pub session: Option<String>,
    pub paths: Vec<PathBuf>,
    /// The last change, as an earlier listing gave it. What came later has not been seen.
    pub until: Option<i64>,
}

impl Recorder {
    /// The conversation's changes that nobody has reviewed or taken back, and the external ones since
    /// the first of those. All are checked. `None` if nothing has been recorded here.
    pub(crate) fn review(&self, directory: &Path, bounds: &Bounds) -> Result<Option<Review>> {
        let _lock = self.lock_shared()?;
        if let Some(session) = self.session_in(directory, bounds.session.as_deref())? {
            self.refresh(&session.workspace, &[])?;
        }
        let Some(session) = self.session_in(directory, bounds.session.as_deref())? else {
            return Ok(None);
        };
        let until = bounds.until.map_or_else(|| self.store.last_change(), Ok)?;
        let paths = meant_paths(directory, &bounds.paths);
        let mut by_step: BTreeMap<i64, Vec<Change>> = BTreeMap::new();
        for change in self
            .store
            .unreviewed_changes(&session, until)?
            .into_iter()
            .filter(|it| is_under(&it.path, &paths))
        {
            by_step.entry(change.step).or_default().push(change);
        }
        let mut review = Review {
            session,
            files: Vec::new(),
            steps: BTreeMap::new(),
            folders: Vec::new(),
            until,
            tally: Tally::default(),
        };
        let (mut parts, mut of_calls) = (Vec::new(), Vec::new());
        for (step, changes) in by_step {
            review.steps.extend(self.store.step(step)?.map(|it| (step, it)));
            let is_external = review.is_external(step);
            if !is_external {
                of_calls.extend_from_slice(&changes);
            }
            let edits = edits(changes).into_iter().filter(|edit| edit.before != edit.after);
            parts.extend(edits.map(|edit| Part { step, edit, is_external, choice: Choice::Keep }));
        }
        parts.sort_by(|a, b| {
            (bytes(&a.edit.path), &a.edit.changes).cmp(&(bytes(&b.edit.path), &b.edit.changes))
        });
        let holders: HashSet<PathBuf> =
            parts.iter().filter_map(|part| part.edit.path.parent()).map(Path::to_owned).collect();
        let mut ignores = HashMap::new();
        for part in parts {
            let (before, after) = (&part.edit.before, &part.edit.after);
            let came_or_went =
                before.is_dir() && !after.exists() || after.is_dir() && !before.exists();
            match review.files.last_mut() {
                _ if came_or_went && holders.contains(&part.edit.path) => review.folders.push(part),
                Some(file) if file.path == part.edit.path => file.parts.push(part),
                _ => {
                    let (path, root) = (part.edit.path.clone(), &review.session.workspace.root);
                    let parent = path.parent().unwrap_or(root);
                    let rules = ignores
                        .entry(parent.to_owned())
                        .or_insert_with(|| Ignores::at(root, parent));
                    let is_ignored = rules.has(&path, before.is_dir() || after.is_dir())
                        || git::repository_holding(&path).is_some();
                    review.files.push(File { path, parts: vec![part], lines: None, is_ignored });
                }
            }
        }
        for file in &mut review.files {
            let is_external = file.is_external();
            let runs = file
                .parts
                .chunk_by(|a, b| a.is_external == b.is_external && a.edit.after == b.edit.before)
                .filter_map(|run| run.first().zip(run.last()))
                .filter(|(first, _)| first.is_external == is_external);
            file.lines = runs
                .map(|(first, last)| {
                    Lines::between(&self.store, &first.edit.before, &last.edit.after)
                })
                .sum();
        }
        review.tally = tally(&self.store, &review.files, of_calls);
        Ok(Some(review))
    }

    /// The part's own diff. `None` for a binary file, or one without a copy.
    pub(crate) fn compare(&self, part: &Part) -> Option<Comparison> {
        Comparison::of(&self.store, &part.edit.before, &part.edit.after)
    }
}

/// The rows have their counts already, so only the files that `changes` moved are compared again.
fn tally(store: &Store, files: &[File], changes: Vec<Change>) -> Tally {
    let mut moves = file_edits(store, changes);
    moves.retain(|edit| edit.from.is_some());
    let moved: HashSet<&PathBuf> =
        moves.iter().flat_map(|edit| [edit.old_path(), &edit.path]).collect();
    files
        .iter()
        .filter(|file| !file.is_external() && !file.is_dir() && !file.came_and_went())
        .filter(|file| !moved.contains(&file.path))
        .map(|file| file.lines.unwrap_or_default())
        .chain(moves.iter().map(|edit| edit.own_lines(store)))
        .collect()
}
