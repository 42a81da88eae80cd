//! The recorded changes that a restore is about.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::keep_staged;
use crate::model::{
    Change, ChangeId, Gap, OpenCall, PieceChange, SessionId, Step, Target, Turn, Verb, Workspace,
    comes_to_nothing, is_under, net_pieces,
};
use crate::plan::Move;
use crate::record::WorkspaceLock;

pub(crate) struct Selection {
    pub workspace: Workspace,
    pub session: Option<SessionId>,
    pub verb: Verb,
    /// It has no ids if there is nothing to take back.
    pub target: Target,
    pub changes: Vec<Change>,
    /// Oldest first.
    pub pieces: Vec<PieceChange>,
    /// Those that stay, since only files or some paths are asked for.
    pub spared_pieces: Vec<PieceChange>,
    /// The changes of which only some paths or hunks are taken back.
    pub partial: HashSet<ChangeId>,
    /// For a rewind: the last change that stays, and the repositories in which the user has been at work since.
    pub since: Option<ChangeId>,
    pub users_repositories: BTreeSet<PathBuf>,
    /// For a rewind: where the user's own work is among the changes.
    pub users_paths: HashSet<PathBuf>,
    pub is_files_only: bool,
    /// All of the target's, oldest first.
    pub steps: Vec<Step>,
    /// Later turns that have nothing to take back, newest first.
    pub passed_over: Vec<Turn>,
    /// The calls that may still be running, and have to do with it.
    pub running: Vec<OpenCall>,
    pub paths: Vec<PathBuf>,
    /// The paths that were asked for, and at which nothing is selected.
    pub unmatched: Vec<PathBuf>,
    /// The moves of which those paths cover only the arrival.
    pub cut_moves: Vec<Move>,
    /// It is not the workspace that the person is in.
    pub is_elsewhere: bool,
    pub(super) _lock: WorkspaceLock,
}

impl Selection {
    pub fn new(workspace: Workspace, lock: WorkspaceLock) -> Self {
        Self {
            workspace,
            session: None,
            verb: Verb::Undo,
            target: Target::default(),
            changes: Vec::new(),
            pieces: Vec::new(),
            spared_pieces: Vec::new(),
            partial: HashSet::new(),
            since: None,
            users_repositories: BTreeSet::new(),
            users_paths: HashSet::new(),
            is_files_only: false,
            steps: Vec::new(),
            passed_over: Vec::new(),
            running: Vec::new(),
            paths: Vec::new(),
            unmatched: Vec::new(),
            cut_moves: Vec::new(),
            is_elsewhere: false,
            _lock: lock,
        }
    }

    /// The steps' gaps that may lie in the paths that were asked for.
    pub fn gaps(&self) -> impl Iterator<Item = (&Step, &Gap)> {
        let is_wanted = |gap: &&Gap| {
            let (places, may_be_anywhere) = gap.places();
            let mut paths = places.iter().map(|place| self.workspace.root.join(&place.0));
            let overlaps = |path: PathBuf| {
                is_under(&path, &self.paths) || self.paths.iter().any(|own| own.starts_with(&path))
            };
            // To a rewind it makes no difference whose a change is.
            let is_settled = |shared| {
                self.verb == Verb::Rewind
                    || self.steps.binary_search_by_key(shared, |step| step.id).is_ok()
            };
            !matches!(gap, Gap::SharedWith(shared) if is_settled(shared))
                && (may_be_anywhere || paths.any(overlaps))
        };

        self.steps
            .iter()
            .flat_map(move |step| step.gaps.iter().filter(is_wanted).map(move |gap| (step, gap)))
    }

    pub(super) fn has_work(&self) -> bool {
        !comes_to_nothing(self.changes.iter().filter(|change| change.is_work()))
            || !net_pieces(&self.pieces).is_empty()
            || self.gaps().any(|(step, gap)| gap.is_loss() && !step.is_loss_told)
    }

    /// Code that cannot be read may run for long, while the user works on what the rest of its call
    /// named. Of such a call only removals are left, since taking those back destroys nothing.
    pub(super) fn keep_sure_changes(&mut self) {
        let read =
            self.steps.iter().filter(|step| step.call().is_some_and(|call| call.is_complete));
        let read: HashSet<_> = read.map(|step| step.id).collect();
        self.changes.retain(|change| {
            !change.is_contested && (read.contains(&change.step) || !change.after.exists())
        });
        self.spared_pieces
            .extend(self.pieces.extract_if(.., |change| !read.contains(&change.step)));
    }

    pub(super) fn clear(&mut self) {
        (self.target, self.steps, self.changes, self.pieces, self.spared_pieces) =
            Default::default();
    }

    /// Takes as much of these as is asked for.
    pub(super) fn set_pieces(&mut self, all: Vec<PieceChange>) {
        self.pieces = if self.is_files_only { Vec::new() } else { all.clone() };
        self.spared_pieces = all;
        if !self.paths.is_empty() {
            self.partial = keep_staged(&mut self.pieces, &self.paths);
        }
        self.spared_pieces.retain(|change| self.pieces.iter().all(|own| own.id != change.id));
    }
}

/// The files that these changes moved unchanged to `paths` from elsewhere.
pub(super) fn moves_into(changes: &[Change], paths: &[PathBuf]) -> Vec<Move> {
    let removed = changes.iter().filter(|it| !it.after.exists() && !is_under(&it.path, paths));
    let sources: HashMap<_, _> =
        removed.filter_map(|it| Some((it.before.hash()?, &it.path))).collect();

    let arrival = |Change { path, before, after, .. }: &Change| {
        let from =
            sources.get(&after.hash()?).filter(|_| !before.exists() && is_under(path, paths))?;
        Some(Move { from: from.into(), to: path.clone() })
    };
    changes.iter().filter_map(arrival).collect()
}

/// Keeps the changes at or below `paths`, and the removal of the directories that those were in.
pub(super) fn keep_paths(changes: &mut Vec<Change>, paths: &[PathBuf]) {
    let held_one = |change: &Change| {
        change.before.is_dir()
            && !change.after.exists()
            && paths.iter().any(|path| path.starts_with(&change.path))
    };

    if changes.iter().any(|change| is_under(&change.path, paths)) {
        changes.retain(|change| is_under(&change.path, paths) || held_one(change));
    } else {
        changes.clear();
    }
}
