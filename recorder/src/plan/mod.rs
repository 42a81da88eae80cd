//! Works out what each path should hold once some edits are taken back. It touches no disk and no
//! journal: all that it knows comes from its arguments and from a [`World`].

mod copies;
mod moves;
pub(crate) mod pieces;
mod repository;
mod revert;
mod spelling;
mod structure;
#[cfg(test)]
mod tests;
mod trail;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub(crate) use moves::{Followed, Move, carry_later_edits, follow_moves};
pub(crate) use repository::spare_work_tree;
pub(crate) use spelling::follow_spellings;

use crate::base::error::Result;
use crate::model::{Change, ChangeId, Edit, Hash, Key, State, Why, bytes};

/// What a plan has to know of the present.
pub(crate) trait World {
    /// For a path that an edit is about.
    fn state(&self, path: &Path) -> Result<State>;
    /// For any path. `None` if nothing is there.
    fn is_directory(&self, path: &Path) -> Option<bool>;
    /// The path as the disk spells it, as far as it exists, if that differs.
    fn other_spelling(&self, _: &Path) -> Option<PathBuf> {
        None
    }
    fn entries(&self, directory: &Path) -> Vec<PathBuf>;
    /// Whether scans look into it.
    fn is_listed(&self, directory: &Path) -> Result<bool>;
    /// Whether an undo has removed it, in following a rename.
    fn was_undone(&self, path: &Path) -> Result<bool>;
    /// The last directory that was there.
    fn former_directory(&self, path: &Path) -> Result<Option<State>>;

    /// `None` if it is binary, or there is no copy.
    fn text(&self, state: &State) -> Option<Vec<u8>>;
    fn has_copy(&self, hash: &Hash) -> Result<bool>;
    /// Whether the store has the file with this print, although it has no copy of it.
    fn is_held(&self, print: u64, size: u64) -> bool;
    /// Holds a merged text until the plan is applied.
    fn keep(&self, text: Vec<u8>) -> Result<Hash>;
    /// The files that these changes removed and made again elsewhere, as a diff would pair them.
    fn renames(&self, changes: Vec<Change>) -> Vec<Move>;
}

#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// Later changes are among the edits, so nothing is merged.
    pub is_rewind: bool,
    /// What conflicts is overwritten.
    pub force: bool,
    /// Texts that conflict get markers.
    pub writes_markers: bool,
    /// The changes of which only some hunks go.
    pub partial: HashSet<ChangeId>,
    /// The changes that conflict, whatever their files hold.
    pub blocked: HashMap<ChangeId, Obstacle>,
}

/// What becomes of one path.
#[derive(Debug)]
pub(crate) struct Item {
    pub path: PathBuf,
    pub now: State,
    pub want: State,
    /// Those that it takes back, oldest first.
    pub changes: Vec<ChangeId>,
    pub is_named: bool,
    pub is_log: bool,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// `want` is written, unless it is there already.
    Fine,
    /// The same, and it keeps later changes.
    Merged,
    /// The same, and it has conflict markers.
    Marked,
    /// The same, and it overwrites later changes.
    Forced,
    /// A directory stays, for what others have put in it.
    Kept,
    /// A log or a cache stays, since it has been written again.
    Spared,
    /// It stays with a directory above it, whose verdict says why.
    WithItsFolder,
    /// It cannot be taken back, and the rest can.
    Left(Obstacle),
    /// Nothing at all is written.
    Conflict(Obstacle),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// Something after this change touches the same lines, or cannot be merged.
    ChangedSince(ChangeId),
    /// This change is another conversation's too.
    Contested(ChangeId),
    RenamedAgain,
    /// The steps made the file, and it has been moved over another.
    Replacing,
    /// The steps made it, and it has been moved here, where no scan looks.
    MovedAway(Box<Path>),
    /// The change is no longer in the file, and may be in this stash or branch.
    SetAside(Box<Key>),
    NoCopyFromBefore(Why),
    NoCopyOfNow(Why),
    CopyMissing,
    WasSpecial,
    MayBeMovedSpecial,
    /// A log was emptied or removed, and has been written since.
    LogInUse,
    /// The steps made a directory into which scans do not look.
    Unlisted,
    /// A directory is in the way, and this stays in it.
    Occupied(Box<Path>),
    /// This was a directory above it.
    NoDirectory(Box<Path>),
    /// The disk takes this entry for the same, and it stays.
    Respelled(Box<Path>),
    /// It is in a bare repository that has received commits.
    Remote,
    RepositoryUsed,
    RepositoryReplaced,
    WorkTreeUsed,
}

impl Item {
    pub fn is_written(&self) -> bool {
        matches!(self.verdict, Verdict::Fine | Verdict::Merged | Verdict::Marked | Verdict::Forced)
            && self.now != self.want
    }

    pub fn is_conflict(&self) -> bool {
        matches!(self.verdict, Verdict::Conflict(_))
    }

    /// Whether some of its changes stay, although the rest of the plan goes ahead.
    pub fn falls_short(&self) -> bool {
        matches!(self.verdict, Verdict::Left(_) | Verdict::Marked)
    }

    /// What is there after the restore.
    fn end(&self) -> &State {
        if self.is_written() { &self.want } else { &self.now }
    }
}

pub(crate) struct Items {
    /// In the order of the paths' bytes.
    pub items: Vec<Item>,
    /// The repositories in which git's own files stay as they are.
    pub spared_repositories: Vec<PathBuf>,
}

/// `edits` are by path, then oldest first.
pub(crate) fn items(mut edits: Vec<Edit>, world: &impl World, rules: &Rules) -> Result<Items> {
    let mut items = Vec::new();
    for run in edits.chunk_by_mut(|a, b| a.path == b.path) {
        items.extend(revert::item(run, world, rules)?);
    }
    drop(edits);

    copies::check(&mut items, world);
    let spared_repositories = repository::spare_gits_work(&mut items);
    repository::spare_remotes(&mut items, world);
    structure::fit(&mut items, world, rules.force)?;
    Ok(Items { items, spared_repositories })
}

pub(crate) fn find<'i>(items: &'i [Item], path: &Path) -> Option<&'i Item> {
    items.get(items.binary_search_by(|item| bytes(&item.path).cmp(bytes(path))).ok()?)
}
