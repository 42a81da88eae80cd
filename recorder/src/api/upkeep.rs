//! Looking after the store.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::Recorder;
use crate::base::error::Result;
use crate::git::Repository;
use crate::journal::{Access, Collected, Health};
use crate::model::Verb;

impl Recorder {
    /// Finishes a restore that was cut off in the workspace at `directory`, if there is one.
    pub(crate) fn finish_restore_at(&self, directory: &Path) -> Result {
        if !self.store.unfinished_restores()?.is_empty()
            && let Some(here) = self.here(directory, None, Verb::Undo)?
        {
            self.lock(here.session.workspace.id, Access::Shared)?;
        }
        Ok(())
    }

    /// Drops what is past the limits, or only says what that is. Also gives the size before.
    pub(crate) fn collect(&self, is_rehearsal: bool) -> Result<(u64, Collected)> {
        let _lock = self.lock_store()?;
        self.store.read_clock();
        let before = self.store.size()?;
        let collected = if is_rehearsal {
            self.store.rehearse_collection(&self.config)?
        } else {
            self.store.collect(&self.config)?
        };
        Ok((before, collected))
    }

    /// Reading everything takes long, so recording goes on meanwhile. Only damage stops it.
    pub(crate) fn verify(&self) -> Result<Health> {
        drop(self.lock_store()?);
        self.store.verify(&|done, total| self.progress("Checking", done + 1, total))
    }

    /// The paths at or below `roots` of which a content is kept.
    pub(crate) fn copied_paths(&self, roots: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        let mut paths = BTreeSet::new();
        for root in roots {
            paths.append(&mut self.store.paths_with(root, |_| true)?);
        }
        Ok(paths)
    }

    /// Erases those contents. Gives their paths, and the other paths that keep the same.
    pub(crate) fn forget(&self, roots: &[PathBuf]) -> Result<[BTreeSet<PathBuf>; 2]> {
        let _lock = self.lock_store()?;
        let paths = self.copied_paths(roots)?;
        let folders: BTreeSet<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
        let repositories =
            folders.into_iter().filter_map(Repository::around).map(|(own, _)| own.common);
        let copies = self.store.forget(&paths, &repositories.collect())?;
        Ok([paths, copies])
    }
}
