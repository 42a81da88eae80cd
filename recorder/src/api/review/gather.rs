//! Builds a review from the journal.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Choice, File, Part, Review};
use crate::Recorder;
use crate::api::lookup::meant_paths;
use crate::base::error::Result;
use crate::compare::{Comparison, Lines, by_path, file_edits};
use crate::journal::Store;
use crate::model::{
    Change, ChangeId, Session, State, Tally, Verb, edits, is_under, repository_holding,
};
use crate::observe::Ignores;
use crate::words::repository_sentences;

/// Which changes a review covers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bounds {
    pub session: Option<String>,
    pub paths: Vec<PathBuf>,
    /// The last change, as an earlier listing gave it. What came later has not been seen.
    pub until: Option<ChangeId>,
}

impl Recorder {
    /// The conversation's changes that nobody has reviewed or taken back, and the external ones since
    /// the first of those. All are checked. `None` if nothing has been recorded here.
    pub(crate) fn review(&self, directory: &Path, bounds: &Bounds) -> Result<Option<Review>> {
        let Some((here, _, _lock)) =
            self.enter(directory, bounds.session.as_deref(), Verb::Undo)?
        else {
            return Ok(None);
        };
        let session = here.session;
        let until = bounds.until.map_or_else(|| self.store.last_change(), Ok)?;
        let paths = meant_paths(&self.store, directory, &bounds.paths)?;
        let read_changes = |session: &Session| -> Result<Vec<Change>> {
            let mut changes = self.store.unreviewed_changes(session, until)?;
            changes.retain(|change| is_under(&change.path, &paths));
            Ok(changes)
        };
        let mut changes = read_changes(&session)?;

        let mut pieces = self.store.unreviewed_pieces(&session, until)?;
        pieces.retain(|_| paths.is_empty());

        let mut review = Review {
            repository: repository_sentences(&pieces, &session.workspace.root),
            pieces,
            session,
            files: Vec::new(),
            steps: BTreeMap::new(),
            folders: Vec::new(),
            until,
            tally: Tally::default(),
        };
        let of_pieces = review.pieces.iter().map(|change| change.step);
        for step in
            changes.iter().map(|change| change.step).chain(of_pieces).collect::<BTreeSet<_>>()
        {
            review.steps.extend(self.store.step(step)?.map(|found| (step, found)));
        }

        let mut moves = Moves::default();
        if may_hold_moves(&changes) {
            // Reading them again takes less memory than a copy would.
            changes.retain(|change| !review.is_external(change.step));
            moves = Moves::among(&self.store, changes);
            changes = read_changes(&review.session)?;
        }

        review.files = by_path(changes).map(|changes| review.file_of(changes)).collect();
        review.set_folders_aside();
        review.mark_ignored();
        for file in &mut review.files {
            file.lines = file.count_lines(&self.store);
        }
        review.tally = moves.tally_with(&review.files);
        Ok(Some(review))
    }

    /// The part's own diff. `None` for a binary file, or one without a copy.
    pub(crate) fn compare(&self, part: &Part) -> Option<Comparison> {
        Comparison::of(&self.store, &part.edit.before, &part.edit.after)
    }
}

impl Review {
    /// `changes` are those to one path. If they come to nothing, it has no parts.
    fn file_of(&self, mut changes: Vec<Change>) -> File {
        changes.sort_by_key(|change| change.step);

        let mut parts = Vec::with_capacity(1);
        for own in changes.chunk_by(|a, b| a.step == b.step) {
            let (step, is_external) = (own[0].step, self.is_external(own[0].step));
            let edits = edits(own.to_vec()).into_iter().filter(|edit| edit.before != edit.after);
            parts.extend(edits.map(|edit| Part { step, edit, is_external, choice: Choice::Keep }));
        }
        parts.sort_by(|a, b| a.edit.changes.cmp(&b.edit.changes));
        parts.shrink_to_fit();

        File { parts, lines: None, is_ignored: false }
    }

    /// Also drops the files that have no parts.
    fn set_folders_aside(&mut self) {
        let parents = self.files.iter().filter_map(|file| file.path().parent());
        let holders: HashSet<PathBuf> = parents.map(Path::to_owned).collect();

        let came_or_went = |part: &mut Part| {
            let (before, after) = (&part.edit.before, &part.edit.after);
            before.is_dir() && !after.exists() || after.is_dir() && !before.exists()
        };
        for file in self.files.iter_mut().filter(|file| holders.contains(file.path())) {
            self.folders.extend(file.parts.extract_if(.., came_or_went));
        }
        self.files.retain(|file| !file.parts.is_empty());
    }

    fn mark_ignored(&mut self) {
        let (root, mut ignores) = (&self.session.workspace.root, HashMap::new());
        for file in &mut self.files {
            let Some(Part { edit, .. }) = file.parts.first() else { continue };
            let parent = edit.path.parent().unwrap_or(root);
            let rules =
                ignores.entry(parent.to_owned()).or_insert_with(|| Ignores::at(root, parent));

            file.is_ignored = rules.has(&edit.path, edit.before.is_dir() || edit.after.is_dir())
                || repository_holding(&edit.path).is_some();
        }
    }
}

impl File {
    fn count_lines(&self, store: &Store) -> Option<Lines> {
        let is_external = self.is_external();
        self.parts
            .chunk_by(|a, b| a.is_external == b.is_external && a.edit.after == b.edit.before)
            .filter_map(|run| run.first().zip(run.last()))
            .filter(|(first, _)| first.is_external == is_external)
            .map(|(first, last)| Lines::between(store, &first.edit.before, &last.edit.after))
            .sum()
    }
}

/// The files that calls moved. Each has two rows, and counts once.
#[derive(Default)]
struct Moves {
    paths: HashSet<PathBuf>,
    lines: Vec<Lines>,
}

fn may_hold_moves(changes: &[Change]) -> bool {
    let is_file = |state: &State| state.exists() && !state.is_dir();
    changes.iter().any(|change| is_file(&change.before) && !is_file(&change.after))
        && changes.iter().any(|change| !is_file(&change.before) && is_file(&change.after))
}

impl Moves {
    fn among(store: &Store, changes: Vec<Change>) -> Self {
        let mut moves = Self::default();
        for edit in file_edits(store, changes) {
            if edit.from.is_some() {
                moves.lines.push(edit.own_lines(store));
                moves.paths.extend(edit.from.map(|from| from.0).into_iter().chain([edit.path]));
            }
        }
        moves
    }

    fn tally_with(self, files: &[File]) -> Tally {
        files
            .iter()
            .filter(|file| !file.is_external() && !file.is_dir() && !file.came_and_went())
            .filter(|file| !self.paths.contains(file.path()))
            .map(|file| file.lines.unwrap_or_default())
            .chain(self.lines)
            .collect()
    }
}
