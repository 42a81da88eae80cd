//! Removes the rows and the files that nothing refers to.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::disk::sync_fully;
use crate::base::error::{At, Result};
use crate::journal::Store;
use crate::journal::contents::{is_draft, is_object};
use crate::journal::copies::CopyId;
use crate::journal::held::print_in_name;
use crate::journal::opening::LOG;

impl Store {
    /// What a killed hook left of a large copy counts in no size.
    pub(super) fn has_drafts(&self) -> bool {
        files_in(&self.directory.join("objects")).any(|file| is_draft(&file))
    }

    /// Deletes only their rows.
    pub(in crate::journal) fn drop_unused_copies(&self) -> Result {
        let (used, mut unused) = (self.copies_of(|_| true)?, Vec::new());
        self.all("SELECT hash FROM contents", [], |row| {
            unused.extend(Some(CopyId::Content(row.get(0)?)).filter(|copy| !used.contains(copy)));
            Ok(())
        })?;
        // A restore says only at its end which files it has had held.
        let sql = "SELECT print FROM held WHERE holder IS NULL
                   OR NOT EXISTS (SELECT 1 FROM workspaces WHERE restoring NOT NULL)";
        let held =
            self.all(sql, [], |row| Ok(CopyId::Held(row.get::<_, i64>(0)?.cast_unsigned())))?;
        unused.extend(held.into_iter().filter(|copy| !used.contains(copy)));

        for copy in unused {
            match copy {
                CopyId::Content(hash) => self.run("DELETE FROM contents WHERE hash = ?", [hash]),
                CopyId::Held(print) => {
                    self.run("DELETE FROM held WHERE print = ?", [print.cast_signed()])
                }
            }?;
        }
        Ok(())
    }

    /// Gives the space of deleted rows back. False if a reader keeps them in the journal's files.
    pub(in crate::journal) fn reclaim(&self) -> Result<bool> {
        // The rows must be gone for good before their files go.
        let log = self.directory.join(LOG);
        fs::File::open(&log).and_then(|file| sync_fully(&file)).at(&log)?;

        let sql = "SELECT hash, compressed FROM contents WHERE data IS NULL";
        let objects = self.all(sql, [], |row| Ok(self.object_path(&row.get(0)?, row.get(1)?)))?;
        let objects: HashSet<PathBuf> = objects.into_iter().collect();
        remove_files(&self.directory.join("objects"), |file| {
            is_object(file) && !objects.contains(file)
        });
        let held = self.held_prints()?;
        remove_files(&self.held_directory(), |file| {
            print_in_name(file).is_some_and(|print| !held.contains(&print))
        });

        // This needs room on the disk, which the files may just have made.
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.empty_log()
    }
}

pub(in crate::journal) fn files_in(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn remove_files(directory: &Path, is_stray: impl Fn(&Path) -> bool) {
    for file in files_in(directory).filter(|file| is_draft(file) || is_stray(file)) {
        fs::remove_file(file).ok();
    }
}
