//! Works out what a repository's state should be once some changes to it are taken back.

mod branches;
mod revert;
mod staged;
#[cfg(test)]
mod tests;
mod ties;
mod work_trees;

use std::collections::{BTreeMap, BTreeSet};
use ties::Planner;

use crate::base::error::Result;
use crate::model::{Bytes, ChangeId, Key, PieceChange, Rival, Setting, Tree, Value};

/// What a plan has to know of a repository.
pub(crate) trait Repository {
    /// Of every ref and every `HEAD`, and of the other pieces that the changes are about.
    fn now(&self) -> &BTreeMap<Key, Value>;
    /// The remote's branch that has got a commit which the item's branch would lose.
    fn pushed_to(&self, item: &PieceItem, selected: &[&PieceChange]) -> Option<String>;
    /// Those that differ between two commits. `None` if git cannot tell.
    fn paths_between(&self, from: Option<&str>, to: &str) -> Option<BTreeSet<Bytes>>;
    /// The first of the `rivals` that relies on a commit which `now` has, and none of the `older` tips.
    fn built_on(&self, now: &str, older: &[&str], rivals: &[Rival]) -> Result<Option<Key>>;
    /// Whether the folder that this registers will be a work tree after the restore.
    fn will_have_folder(&self, tree: &Tree, registration: &Value) -> bool;
    /// Whether that folder holds files which stay, and which git does not ignore.
    fn has_new_files(&self, tree: &Tree, registration: &Value) -> bool;
}

/// What becomes of one piece.
#[derive(Clone, Debug)]
pub(crate) struct PieceItem {
    pub key: Key,
    pub now: Value,
    pub want: Value,
    /// Those that it takes back, oldest first.
    pub changes: Vec<ChangeId>,
    pub is_named: bool,
    /// For a branch that comes back.
    pub settings: Vec<Setting>,
    pub hindrance: Option<Hindrance>,
}

/// Why a piece stays, or some of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Hindrance {
    /// It no longer has the value that the step gave it.
    Changed,
    /// These paths stay, and the rest of the index goes back.
    StagedSince(Vec<Bytes>),
    Pushed(String),
    BuiltOn(Key),
    CheckedOut,
    /// It makes sense only together with this piece, which stays or has changed since.
    TiedTo(Key),
    /// The work tree's folder does not come or go with it.
    Folder,
    /// Someone else has been at work in the work tree.
    InUse,
    /// Another conversation may have changed it. Nothing at all is written.
    Contested,
    /// One branch's files would be written into another. Nothing at all is written.
    OtherBranch,
    /// A merge or the like has begun on it since. Nothing at all is written.
    InProgress,
    /// A stash that was to go may have the only copy of a file that does not come back.
    HasFiles,
    RepositoryGone,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct PieceRules {
    pub force: bool,
    /// The changes are takeback's own, so nobody's commits were made by them.
    pub is_redo: bool,
    /// Every file goes back, whoever has changed it.
    pub is_rewind: bool,
    /// Some files do not come back.
    pub leaves_files: bool,
}

impl PieceItem {
    /// For a change that goes with nothing to write.
    pub fn moot(change: &PieceChange) -> Self {
        let item = revert::revert(&change.piece.key, &[change], &change.piece.after);
        Self { want: item.now.clone(), ..item }
    }

    pub fn is_written(&self) -> bool {
        self.now != self.want
    }

    pub fn is_conflict(&self) -> bool {
        matches!(
            self.hindrance,
            Some(Hindrance::Contested | Hindrance::OtherBranch | Hindrance::InProgress)
        )
    }

    fn hold(&mut self, hindrance: Hindrance) {
        (self.want, self.hindrance) = (self.now.clone(), Some(hindrance));
    }
}

/// `selected` are taken back, and `others` are the rest from about then on. Both are oldest first.
pub(crate) fn piece_items(
    selected: &[&PieceChange],
    others: &[PieceChange],
    repository: &impl Repository,
    rules: PieceRules,
) -> Result<Vec<PieceItem>> {
    let mut planner = Planner::new(selected, others, repository.now(), rules);
    planner.hold_branches_in_progress(rules);
    if !rules.is_redo {
        planner.hold_branches_built_on(repository)?;
    }
    planner.hold_pushed_branches(selected, repository);
    planner.hold_indexes_of_other_branches(rules);
    planner.hold_heads(rules);
    if !rules.is_rewind && !rules.force {
        planner.refuse_visits_to_moved_branches(selected);
    }
    planner.hold_work_trees(repository, rules);
    planner.hold_checked_out_branches();
    planner.hold_operations();
    if rules.leaves_files {
        planner.keep_stashes();
    }
    if rules.is_rewind {
        planner.add_users_branches();
    } else {
        planner.hold_committed_paths(repository);
    }
    Ok(planner
        .items
        .into_values()
        .filter(|item| !item.changes.is_empty() || item.hindrance.is_some())
        .collect())
}
