//! Works out what a repository's state should be once some changes to it are taken back.

mod revert;
#[cfg(test)]
mod tests;
mod ties;

use std::collections::BTreeMap;
use ties::Planner;

use crate::base::error::Result;
use crate::model::{Bytes, ChangeId, Key, PieceChange, Setting, Tree, Value};

/// What a plan has to know of a repository.
pub(crate) trait Repository {
    /// Of every ref and every `HEAD`, and of the other pieces that the changes are about.
    fn now(&self) -> &BTreeMap<Key, Value>;
    /// Why the commits have to stay that a branch would lose. `older` are the other tips as they
    /// were at the step, and `rivals` those that have been set since.
    fn claim_on(
        &self,
        item: &PieceItem,
        older: &[&str],
        rivals: &[(&Key, &str)],
    ) -> Result<Option<Hindrance>>;
    /// Whether the folder that this registers will be a work tree after the restore.
    fn will_have_folder(&self, tree: &Tree, registration: &Value) -> bool;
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
    BuiltOn(String),
    CheckedOut,
    /// It makes sense only together with this piece, which stays or has changed since.
    TiedTo(Key),
    /// The work tree's folder does not come or go with it.
    Folder,
    /// Another conversation may have changed it. Nothing at all is written.
    Contested,
    /// One branch's files would be written into another. Nothing at all is written.
    OtherBranch,
    RepositoryGone,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct PieceRules {
    pub force: bool,
    /// The changes are takeback's own, so no commit is at stake.
    pub is_redo: bool,
    /// Every file goes back, whoever has changed it.
    pub is_rewind: bool,
}

impl PieceItem {
    pub fn is_written(&self) -> bool {
        self.now != self.want
    }

    pub fn is_conflict(&self) -> bool {
        matches!(self.hindrance, Some(Hindrance::Contested | Hindrance::OtherBranch))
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
    if !rules.is_redo {
        planner.hold_claimed_branches(repository)?;
    }
    planner.hold_heads(rules);
    planner.hold_work_trees(repository);
    planner.hold_checked_out_branches();
    planner.hold_operations();
    if rules.is_rewind {
        planner.add_users_branches();
    }
    Ok(planner
        .items
        .into_values()
        .filter(|item| !item.changes.is_empty() || item.hindrance.is_some())
        .collect())
}
