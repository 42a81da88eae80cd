//! Checks the store, and takes damaged contents out of it.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::copies::CopyId;
use super::pieces::{PIECES, piece_change};
use super::{Access, Hold, Store};
use crate::base::error::{At, Result};
use crate::model::Why;

#[derive(Debug, Default)]
pub(crate) struct Health {
    pub contents: usize,
    /// What SQLite finds wrong with the journal.
    pub faults: Vec<String>,
    /// Paths with a recorded content that is damaged or missing.
    pub damaged: BTreeSet<PathBuf>,
}

impl Store {
    /// Reads everything. A damaged content is dropped, so that the next look at its file copies it
    /// again. It takes the locks that it needs.
    pub fn verify(&self, progress: &dyn Fn(usize, usize)) -> Result<Health> {
        let shared = self.lock(Access::Shared)?;
        let mut faults: Vec<String> =
            self.all("PRAGMA integrity_check(20)", [], |row| row.get(0))?;
        faults.retain(|fault| fault != "ok");
        if !faults.is_empty() {
            return Ok(Health { faults, ..Health::default() });
        }
        // SQLite cannot tell whether a row makes sense.
        self.open_calls()?;
        self.all("SELECT * FROM steps", [], |row| super::steps::step(row).map(drop))?;
        self.all("SELECT * FROM changes", [], |row| super::changes::change(row).map(drop))?;
        self.all(PIECES, [], |row| piece_change(row).map(drop))?;
        self.all("SELECT * FROM turns", [], |row| super::sessions::turn(row).map(drop))?;
        self.all("SELECT * FROM quiet_calls", [], |row| super::calls::quiet_call(row).map(drop))?;
        self.calendar()?;

        let (used, mut bad) = (self.copies_of(|_| true)?, HashSet::new());
        for (done, copy) in used.iter().enumerate() {
            progress(done, used.len());
            if !self.is_sound(copy)? {
                bad.insert(*copy);
            }
        }
        drop(shared);

        let damaged = if bad.is_empty() { BTreeSet::new() } else { self.drop_damaged(bad)? };
        Ok(Health { contents: used.len(), faults, damaged })
    }

    fn is_sound(&self, copy: &CopyId) -> Result<bool> {
        let print = match copy {
            CopyId::Content(hash) => return self.copy_if_sound(hash, io::sink()),
            CopyId::Held(print) => *print,
        };

        // While it has a holder, it may not be made yet, or be the user's own file.
        let sql = "SELECT size FROM held WHERE print = ? AND holder IS NULL";
        let size = self.value(sql, [print.cast_signed()])?.map(i64::cast_unsigned);
        if size.is_none_or(|size| self.held(print, size).is_some()) {
            return Ok(true);
        }
        // That it cannot be looked at just now is no damage.
        for path in [Hold::Link, Hold::Clone].map(|hold| self.held_path(print, hold)) {
            path.try_exists().at(&path)?;
        }
        Ok(false)
    }

    /// Gives the paths that had them.
    fn drop_damaged(&self, mut bad: HashSet<CopyId>) -> Result<BTreeSet<PathBuf>> {
        let _alone = self.lock(Access::Alone)?;
        // A damaged part must go even if a delta does not read the damage, or it would be used again.
        self.add_dependents(&mut bad)?;
        let paths = self.paths_with(Path::new("/"), |copy| bad.contains(copy))?;

        self.write(|| {
            self.adopt_held()?;
            self.drop_copies(Why::Damaged, |_, copy| bad.contains(copy))?;
            self.drop_unused_copies()
        })?;
        self.reclaim()?;
        Ok(paths)
    }
}
