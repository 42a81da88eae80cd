//! The last that was seen of each path. A change is a difference from this, so it is recorded once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Store;
use super::encoding::{below, path_in};
use crate::base::clock::exact_now;
use crate::base::error::Result;
use crate::model::{Known, bytes};

impl Store {
    pub fn known(&self, path: &Path) -> Result<Option<Known>> {
        self.one("SELECT seen FROM known WHERE path = ?", [bytes(path)], |row| row.get(0))
    }

    /// Visits all below `directory`, in the order of the paths' bytes.
    pub fn each_known_below(
        &self,
        directory: &Path,
        mut visit: impl FnMut(&Path, Known),
    ) -> Result {
        let sql = "SELECT path, seen FROM known WHERE path > ? AND path < ? ORDER BY path";
        self.all(sql, below(directory), |row| {
            visit(path_in(row, 0)?, row.get(1)?);
            Ok(())
        })?;
        Ok(())
    }

    /// The first few paths below `directory`.
    pub fn some_known_below(&self, directory: &Path) -> Result<Vec<(PathBuf, Known)>> {
        let sql = "SELECT path, seen FROM known WHERE path > ? AND path < ? ORDER BY path LIMIT 64";
        self.all(sql, below(directory), |row| Ok((path_in(row, 0)?.into(), row.get(1)?)))
    }

    /// The paths at which files with these inodes were last seen.
    pub fn known_by_inode(&self, inodes: &HashSet<u64>) -> Result<HashMap<u64, Vec<PathBuf>>> {
        let mut paths: HashMap<u64, Vec<PathBuf>> = HashMap::new();
        if !inodes.is_empty() {
            self.each_known_below(Path::new("/"), |path, Known { stamp, .. }| {
                if inodes.contains(&stamp.inode) {
                    paths.entry(stamp.inode).or_default().push(path.into());
                }
            })?;
        }
        Ok(paths)
    }

    /// It changes whenever what is known does in a way that no event on the disk accounts for.
    pub fn known_version(&self) -> Result<i64> {
        self.setting("known")?.map_or_else(|| self.doubt_known(), Ok)
    }

    /// Has the next scans look at everything. Gives the new version, which no other journal has had.
    pub fn doubt_known(&self) -> Result<i64> {
        let version = exact_now().as_nanos() as i64;
        self.set("known", Some(version)).map(|()| version)
    }

    pub fn set_known(&self, path: &Path, known: Option<&Known>) -> Result {
        match known {
            Some(known) => self.run("REPLACE INTO known VALUES (?, ?)", (bytes(path), known))?,
            None => self.run("DELETE FROM known WHERE path = ?", [bytes(path)])?,
        };
        Ok(())
    }
}
