//! Looks after held files, whose rows may say more or less than is on the disk.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::files_in;
use crate::base::error::Result;
use crate::journal::held::print_in_name;
use crate::journal::{Hold, Store};
use crate::model::{Known, Stamp, Why};

impl Store {
    /// Gives a row to each that has none. A scan may have taken up what a killed one had left.
    pub(in crate::journal) fn adopt_held(&self) -> Result {
        let prints = self.held_prints()?;
        for file in files_in(&self.held_directory()) {
            if let Some(print) = print_in_name(&file).filter(|print| !prints.contains(print))
                && let Ok(found) = fs::symlink_metadata(&file)
            {
                let sql = "INSERT OR IGNORE INTO held VALUES (?, ?, NULL)";
                self.run(sql, (print.cast_signed(), found.len().cast_signed()))?;
            }
        }
        Ok(())
    }

    /// Those that have links and are neither an open call nor, possibly, an unfinished restore.
    pub(super) fn lost_holders(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT holder FROM held WHERE holder NOT NULL
                   AND NOT EXISTS (SELECT 1 FROM workspaces WHERE restoring NOT NULL)";
        let mut holders: Vec<String> = self.all(sql, [], |row| row.get(0))?;
        if !holders.is_empty() {
            let calls = self.open_calls()?;
            holders.retain(|holder| calls.iter().all(|open| open.flag != *holder));
        }
        Ok(holders)
    }

    pub(in crate::journal) fn release_lost_links(&self) -> Result {
        self.lost_holders()?.iter().try_for_each(|holder| self.release_links(holder))
    }

    /// Has scans look again at the files that are known as held and are not.
    pub(super) fn unsettle_unheld(&self) -> Result {
        let mut unheld = Vec::new();
        self.each_known_below(Path::new("/"), |path, known| {
            let is_gone = |print| self.held(print, known.stamp.size).is_none();
            if known.state.uncopied() == Some(Why::Held) && known.state.print().is_some_and(is_gone)
            {
                unheld.push((path.to_owned(), Known { is_settled: false, ..known }));
            }
        })?;
        unheld.iter().try_for_each(|(path, known)| self.set_known(path, Some(known)))
    }

    /// The prints and the bytes of those that take room of their own.
    pub(super) fn sizes_of_held(&self) -> Result<Vec<(u64, u64)>> {
        let prints = self.held_prints()?;
        if prints.is_empty() {
            return Ok(Vec::new());
        }

        let mut unchanged = HashSet::new();
        self.each_known_below(Path::new("/"), |path, known| {
            if known.state.print().is_some_and(|print| prints.contains(&print)) {
                unchanged.extend(rustix::fs::lstat(path).map(|stat| Stamp::of(&stat).print()));
            }
        })?;

        let size = |print: u64| {
            let of_hold = |hold| {
                let found = fs::symlink_metadata(self.held_path(print, hold)).ok()?;
                let is_shared = match hold {
                    Hold::Link => found.nlink() > 1,
                    Hold::Clone => unchanged.contains(&print),
                };
                (!is_shared).then(|| found.len().min(found.blocks() * 512))
            };
            Some((print, of_hold(Hold::Link).or_else(|| of_hold(Hold::Clone))?))
        };
        Ok(prints.into_iter().filter_map(size).collect())
    }
}
