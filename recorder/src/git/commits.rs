//! Which paths commits and stashes hold changes to.

use std::collections::BTreeSet;

use super::Repository;
use crate::base::error::Result;
use crate::model::{Bytes, Tree};

impl Repository {
    /// Those that differ between two commits. Without `from`, all that `to` has.
    pub fn paths_between(&self, from: Option<&str>, to: &str) -> Result<BTreeSet<Bytes>> {
        let verb = if from.is_some() { "diff-tree" } else { "ls-tree" };
        let listing =
            self.git().words(verb).words("-r -z --name-only").args(from).args([to]).run()?;
        Ok(listing.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(Bytes::from).collect())
    }

    /// Those that `tip` has changed since it parted from what the work tree has checked out.
    pub fn paths_apart(&self, tree: &Tree, tip: &str) -> Result<BTreeSet<Bytes>> {
        let base = self.git_in(tree).args(["merge-base", "HEAD", tip]).lines()?;
        self.paths_between(base.first().map(String::as_str), tip)
    }

    pub fn stashed_paths(&self, stash: &str) -> Result<BTreeSet<Bytes>> {
        let mut paths = self.paths_between(Some(&format!("{stash}^")), stash)?;
        // Its third parent, if it has one, holds the untracked files.
        paths.extend(self.paths_between(None, &format!("{stash}^3")).unwrap_or_default());
        Ok(paths)
    }
}
