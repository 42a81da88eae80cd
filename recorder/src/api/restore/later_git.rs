//! Where git has taken the files' changes since, out of an undo's reach.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::Selection;
use crate::Recorder;
use crate::base::error::Result;
use crate::git::Repository;
use crate::model::{
    Bytes, ChangeId, Edit, Key, Piece, Reach, Tree, Verb, Watch, bytes, net_pieces,
};
use crate::plan::{Item, Obstacle, Verdict};

/// What has become of the workspace's repository since the edits.
pub(super) struct LaterGit {
    repository: Repository,
    tree: Tree,
    top: PathBuf,
    pieces: Vec<Piece>,
    /// The last change of each edit that comes to something.
    edits: HashSet<ChangeId>,
}

impl Recorder {
    /// `None` if there is nothing to tell.
    pub(super) fn later_git(
        &self,
        selection: &Selection,
        edits: &[Edit],
    ) -> Result<Option<LaterGit>> {
        let root = &selection.workspace.root;
        let first =
            edits.iter().map(Edit::last_change).min().filter(|_| selection.verb == Verb::Undo);
        let Some((first, (repository, tree))) = first.zip(Repository::at(root)) else {
            return Ok(None);
        };
        self.copy_current(&selection.workspace, [Watch::new(root, Reach::Repository)])?;

        let mut later = self.store.later_pieces(&repository.common, first)?;
        later.retain(|it| selection.steps.binary_search_by_key(&it.step, |step| step.id).is_err());
        let Some(mut pieces) = net_pieces(&later).into_values().next() else { return Ok(None) };
        // A spare name for the steps' own commit is a backup, and meant to outlast the undo.
        pieces.retain(|piece| {
            piece.key.branch().is_none()
                || selection.pieces.iter().all(|own| own.piece.after != piece.after)
        });

        let edits = edits.iter().filter(|edit| edit.before != edit.after).map(Edit::last_change);
        Ok(Some(LaterGit { repository, tree, top: root.clone(), pieces, edits: edits.collect() }))
    }
}

impl LaterGit {
    fn piece(&self, key: &Key) -> Option<&Piece> {
        self.pieces.iter().find(|piece| piece.key == *key)
    }

    fn name_of(&self, item: &Item) -> Option<Bytes> {
        item.path.strip_prefix(&self.top).ok().map(|path| bytes(path).into())
    }

    /// A file that is as it was before may only have been stashed, or committed on a branch that has
    /// been left. Its change would come back unannounced.
    pub fn mark_set_aside(&self, items: &mut [Item]) {
        let is_gone = |item: &Item| {
            item.verdict == Verdict::Fine
                && item.now == item.want
                && item.changes.iter().any(|change| self.edits.contains(change))
        };
        if !items.iter().any(is_gone) {
            return;
        }

        for (key, paths) in self.stashed().into_iter().chain(self.left_behind()) {
            for item in items.iter_mut().filter(|item| is_gone(item)) {
                if self.name_of(item).is_some_and(|name| paths.contains(&name)) {
                    item.verdict = Verdict::Left(Obstacle::SetAside(key.clone().into()));
                }
            }
        }
    }

    fn stashed(&self) -> Option<(Key, BTreeSet<Bytes>)> {
        let Piece { before, after, .. } = self.piece(&Key::Stash)?;
        let new = after.stashes().iter().filter(|stash| !before.stashes().contains(stash));
        Some((
            Key::Stash,
            new.flat_map(|it| self.repository.stashed_paths(&it.id)).flatten().collect(),
        ))
    }

    /// The branches that have got commits and are not checked out, with what those changed.
    fn left_behind(&self) -> Vec<(Key, BTreeSet<Bytes>)> {
        let head = self.repository.tree_value(&Key::Head(self.tree.clone()), &self.tree);
        let current = head.ok().and_then(|head| head.target());
        let others = self
            .pieces
            .iter()
            .filter(|piece| piece.key.branch().is_some() && Some(&piece.key) != current.as_ref());
        let changed =
            |piece: &Piece| self.repository.paths_apart(&self.tree, piece.after.object()?).ok();
        others.filter_map(|piece| Some((piece.key.clone(), changed(piece)?))).collect()
    }

    /// The files that go back while the index keeps what was staged of them since.
    pub fn staged(&self, items: &[Item]) -> Vec<PathBuf> {
        let Some(index) = self.piece(&Key::Index(self.tree.clone())) else { return Vec::new() };
        let changed: BTreeSet<&Bytes> =
            index.after.entries().iter().map(|(path, _)| path).collect();
        let is_changed = |item: &&Item| self.name_of(item).is_some_and(|it| changed.contains(&it));
        let written = items.iter().filter(|item| item.is_written());
        written.filter(is_changed).map(|item| item.path.clone()).collect()
    }
}
