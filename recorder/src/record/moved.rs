//! Keeps a project's history with it when its folder is renamed or moved.

use std::fs;
use std::path::{Path, PathBuf};

use super::Recorder;
use crate::base::error::Result;
use crate::base::places::is_scannable;
use crate::journal::{Access, check_place};
use crate::model::{Identity, Workspace, WorkspaceId};
use crate::observe::{Looker, identity_at};

impl Recorder {
    /// The workspace for a new conversation. It is made if there is none.
    pub(super) fn workspace_to_record(&self, root: &Path) -> Result<WorkspaceId> {
        check_place(&self.store.directory, root)?;
        let _lock = self.store.lock(Access::Shared)?;

        self.workspace_now_at(root)?;
        self.store.use_workspace(root, identity_at(root))
    }

    /// The workspace of the folder that is at `root` now, under whatever name it was recorded.
    pub(crate) fn workspace_now_at(&self, root: &Path) -> Result<Option<Workspace>> {
        let identity = identity_at(root);
        if let Some(recorded) = self.store.workspace_at(root)? {
            let aside =
                (recorded.identity != identity).then(|| self.place_aside(&recorded, identity));
            let aside = aside.transpose()?.flatten();
            if !aside.map_or(Ok(false), |aside| self.relocate(&recorded, &aside))? {
                return Ok(Some(recorded));
            }
        }
        if !is_scannable(root) || !root.is_dir() {
            return Ok(None);
        }

        let mut looker = Looker::default();
        for other in self.store.workspaces()? {
            let has_moved = if looker.other_spelling(&other.root).is_some_and(|own| own == root) {
                true
            } else if identity.is_some() && other.identity == identity {
                identity_at(&other.root) != identity
            } else {
                self.has_its_files_at(&other, root)?
            };
            if has_moved {
                self.relocate(&other, root)?;
                return self.store.workspace(other.id);
            }
        }
        Ok(None)
    }

    /// Where the history goes of a folder that has left its root. `newcomer` is what is there now.
    fn place_aside(
        &self,
        recorded: &Workspace,
        newcomer: Option<Identity>,
    ) -> Result<Option<PathBuf>> {
        Ok(match recorded.identity.and_then(|own| sibling_with(&recorded.root, own)) {
            // It is gone, and another project has brought its own history there.
            None if recorded.identity.is_some() && self.has_moved_unseen(newcomer)? => {
                Some(recorded.root.with_added_extension(format!("replaced-{}", recorded.id.0)))
            }
            renamed => renamed,
        })
    }

    /// Whether this is a workspace's folder, and has left its root by no step.
    fn has_moved_unseen(&self, folder: Option<Identity>) -> Result<bool> {
        let is_it = |other: &Workspace| {
            folder.is_some() && other.identity == folder && !other.is_in_place()
        };
        let Some(owner) = self.store.workspaces()?.into_iter().find(is_it) else {
            return Ok(false);
        };
        Ok(self.store.latest_change(&owner.root)?.is_none_or(|last| last.after.exists()))
    }

    /// For a move to another disk, and for a disk that tells no folder from another.
    fn has_its_files_at(&self, workspace: &Workspace, root: &Path) -> Result<bool> {
        if workspace.root.exists() {
            return Ok(false);
        }

        let mut files = self.store.some_known_below(&workspace.root)?;
        files.retain(|(_, known)| known.state.file().is_some());
        let mut looker = Looker::default();
        let same = files.iter().filter(|(path, known)| {
            let moved = root.join(path.strip_prefix(&workspace.root).unwrap_or(path));
            looker.stamp(&moved).ok().flatten().is_some_and(|stamp| {
                (stamp.size, stamp.mtime) == (known.stamp.size, known.stamp.mtime)
            })
        });
        Ok(same.count() * 2 > files.len())
    }

    /// Says whether it did. A move that a call made is part of the history, and so is left in it.
    fn relocate(&self, workspace: &Workspace, root: &Path) -> Result<bool> {
        let store = &self.store;
        let _locks =
            (store.lock(Access::Shared)?, store.lock_workspace(workspace.id, Access::Alone)?);

        store.write(|| {
            let mut watches = store.open_calls()?.into_iter().flat_map(|open| open.watches);
            let is_part_of_history = watches.any(|watch| watch.path == root)
                || store.latest_change(&workspace.root)?.is_some_and(|last| !last.after.exists())
                || store.latest_change(root)?.is_some()
                || store.workspace_at(root)?.is_some();

            if !is_part_of_history {
                store.move_history(&workspace.root, root)?;
                store.use_workspace(root, identity_at(root))?;
            }
            Ok(!is_part_of_history)
        })
    }
}

/// Where a folder went that was renamed.
fn sibling_with(path: &Path, identity: Identity) -> Option<PathBuf> {
    let mut siblings = fs::read_dir(path.parent()?).ok()?.flatten().map(|entry| entry.path());
    siblings.find(|sibling| identity_at(sibling) == Some(identity))
}
