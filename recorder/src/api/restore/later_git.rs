//! Where git has taken the files' changes since, out of an undo's reach.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{Plan, Selection};
use crate::Recorder;
use crate::base::error::Result;
use crate::base::places::project_of;
use crate::git::Repository;
use crate::model::{Bytes, ChangeId, Edit, Key, Piece, Reach, Tree, Watch, bytes, net_pieces};
use crate::plan::{Item, Obstacle, Verdict};

/// What has become of a work tree's repository since the edits.
pub(super) struct LaterGit {
    repository: Repository,
    tree: Tree,
    top: PathBuf,
    pieces: Vec<Piece>,
    /// The last change of each edit that comes to something.
    edits: HashSet<ChangeId>,
}

impl Recorder {
    /// For each work tree that holds some of the edits, and whose repository has changed since.
    pub(super) fn later_git(&self, selection: &Selection, edits: &[Edit]) -> Result<Vec<LaterGit>> {
        let Some(first) = edits.iter().map(Edit::last_change).min() else { return Ok(Vec::new()) };
        let root = &selection.workspace.root;
        let own = Repository::at(root).map(|(repository, _)| repository);
        let folders: HashSet<&Path> = edits.iter().filter_map(|edit| edit.path.parent()).collect();

        let mut all = Vec::new();
        for top in BTreeSet::from_iter(folders.into_iter().map(project_of)) {
            // To read one that is not the workspace's would begin to record it.
            let is_recorded =
                |(it, _): &(Repository, Tree)| top.starts_with(root) || own.as_ref() == Some(it);
            let Some((repository, tree)) = Repository::at(&top).filter(is_recorded) else {
                continue;
            };
            self.copy_current(&selection.workspace, [Watch::new(&top, Reach::Repository)])?;

            let pieces = self.net_since(selection, &repository, first)?;
            if !pieces.is_empty() {
                let edits = edits.iter().filter(|it| it.before != it.after).map(Edit::last_change);
                all.push(LaterGit { repository, tree, top, pieces, edits: edits.collect() });
            }
        }
        Ok(all)
    }

    /// What others than the selected steps have done after the change `first`.
    fn net_since(
        &self,
        selection: &Selection,
        repository: &Repository,
        first: ChangeId,
    ) -> Result<Vec<Piece>> {
        let mut later = self.store.later_pieces(&repository.common, first)?;
        later.retain(|it| selection.steps.binary_search_by_key(&it.step, |step| step.id).is_err());
        let mut pieces = net_pieces(&later).into_values().next().unwrap_or_default();

        // A spare name for the steps' own commit is a backup, and meant to outlast the undo.
        pieces.retain(|piece| {
            piece.key.branch().is_none()
                || selection.pieces.iter().all(|own| own.piece.after != piece.after)
        });
        Ok(pieces)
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
        let tips: BTreeMap<&str, &Key> =
            others.filter_map(|it| Some((it.after.object()?, &it.key))).collect();
        let changed = |tip| self.repository.paths_apart(&self.tree, tip).ok();
        tips.into_iter().filter_map(|(tip, key)| Some((key.clone(), changed(tip)?))).collect()
    }

    /// The files that go back while the index keeps what was staged of them since.
    pub fn staged(&self, plan: &Plan) -> Vec<PathBuf> {
        let key = Key::Index(self.tree.clone());
        let Some(index) = self.piece(&key) else { return Vec::new() };
        let mut changed: BTreeSet<&Bytes> =
            index.after.entries().iter().map(|(path, _)| path).collect();

        // The plan's own line tells of those that the steps staged.
        let planned = plan
            .pieces
            .iter()
            .filter(|it| it.repository == self.repository.common && it.item.key == key);
        for (path, _) in planned.flat_map(|piece| piece.item.now.entries()) {
            changed.remove(path);
        }

        let is_changed = |item: &&Item| self.name_of(item).is_some_and(|it| changed.contains(&it));
        let written = plan.items.iter().filter(|item| item.is_written());
        written.filter(is_changed).map(|item| item.path.clone()).collect()
    }
}
