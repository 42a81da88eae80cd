//! The spellings under which a path has been recorded, on a disk that takes them for one.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Store;
use super::encoding::{below, path_in};
use crate::base::error::Result;
use crate::base::spelling::{fold, is_folding};
use crate::model::bytes;

impl Store {
    /// `path` comes first, recorded or not.
    pub fn spellings_of(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(vec![path.into()]);
        };
        let folded = |name: &OsStr| name.to_str().map(fold);
        let wanted = folded(name).filter(|_| is_folding(parent));

        let mut spellings = Vec::new();
        for directory in self.spellings_of(parent)? {
            spellings.push(directory.join(name));
            if wanted.is_some() {
                let names = self.names_recorded_in(&directory)?.into_iter();
                let others = names.filter(|other| other != name && folded(other) == wanted);
                spellings.extend(others.map(|other| directory.join(other)));
            }
        }
        Ok(spellings)
    }

    /// It steps over what lies deeper.
    fn names_recorded_in(&self, directory: &Path) -> Result<BTreeSet<OsString>> {
        let mut names = BTreeSet::new();
        for sql in [
            "SELECT path FROM known WHERE path >= ? AND path < ? ORDER BY path LIMIT 1",
            "SELECT path FROM changes WHERE path >= ? AND path < ? ORDER BY path LIMIT 1",
        ] {
            let [mut start, end] = below(directory);
            while let Some(path) =
                self.one(sql, [&start, &end], |row| Ok(path_in(row, 0)?.to_owned()))?
            {
                let is_child = |above: &&Path| above.parent() == Some(directory);
                let Some(child) = path.ancestors().find(is_child) else { break };
                names.extend(child.file_name().map(OsStr::to_owned));
                start = [bytes(child), if child == path { b"\0" } else { b"0" }].concat();
            }
        }
        Ok(names)
    }
}
