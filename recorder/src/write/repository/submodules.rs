//! Writes the settings that tie a submodule to its place.

use std::path::{Path, PathBuf};

use super::Restore;
use crate::base::error::Result;
use crate::base::places::physical;
use crate::git::Repository;
use crate::model::{Bytes, Piece};

/// The status of `git config` for a setting that is not there.
const NOT_SET: i32 = 5;

impl Restore<'_> {
    pub(super) fn write_submodules(&self, Piece { before, after, .. }: &Piece) -> Result {
        let config = || self.repository.git().writing().words("config --local");
        for (name, _) in before.files().iter().chain(after.files()) {
            config().args(["--unset-all".as_ref(), name.path()]).run_allowing(NOT_SET)?;
        }
        for (name, value) in after.files() {
            config().args(["--add".as_ref(), name.path(), value.path()]).run()?;
        }
        Ok(())
    }
}

/// For a submodule whose `.git` has come back to `top`. `git mv` had its repository point elsewhere,
/// and git refuses to work with a folder that is gone.
pub(in crate::write) fn point_back_at(top: &Path) -> Result {
    let Some((repository, _)) = Repository::at(top).filter(|(_, tree)| tree.0.is_empty()) else {
        return Ok(());
    };
    let config = || {
        repository.git().writing().env("GIT_WORK_TREE", top).words("config --local core.worktree")
    };
    let setting = Bytes::from(config().run_allowing(1)?.trim_ascii());
    if setting.0.is_empty()
        || physical(&repository.common.join(setting.path())).join(".git").exists()
    {
        return Ok(());
    }

    let mut way = PathBuf::new();
    for above in repository.common.ancestors() {
        if let Ok(rest) = top.strip_prefix(above) {
            return config().args([way.join(rest)]).run().map(drop);
        }
        way.push("..");
    }
    Ok(())
}
