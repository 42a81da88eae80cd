//! The folders in which damaged journals are kept.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::base::clock::now;
use crate::base::disk::sync_fully;
use crate::base::error::{At, Result};
use crate::journal::copies::CopyId;
use crate::journal::gc::files_in;
use crate::journal::held::print_in_name;
use crate::journal::opening::{JOURNAL, LOG};
use crate::journal::{Store, create_private_directory};

pub(in crate::journal) const DAMAGED: &str = "damaged-";

/// Gives the folder of the copy. The journal itself stays until its successor is ready.
pub(super) fn put_aside(directory: &Path) -> Result<PathBuf> {
    let mut names = (now()..).map(|time| directory.join(format!("{DAMAGED}{time}")));
    let folder = names.find(|it| !it.exists()).unwrap_or_default();
    create_private_directory(&folder.join("objects"))?;
    for name in [JOURNAL, LOG].into_iter().filter(|name| directory.join(name).exists()) {
        let copy = folder.join(name);
        let copied = fs::copy(directory.join(name), &copy);
        if let Err(error) = copied.and_then(|_| sync_fully(&File::open(&copy)?)) {
            fs::remove_dir_all(&folder).ok();
            return Err(error).at(&copy);
        }
    }
    // A large content would otherwise go with the lost rows that refer to it.
    for object in files_in(&directory.join("objects")) {
        let name = object.file_name().unwrap_or_default();
        fs::hard_link(&object, folder.join("objects").join(name)).ok();
    }
    Ok(folder)
}

impl Store {
    pub(in crate::journal) fn damaged_journals(&self) -> impl Iterator<Item = PathBuf> {
        let made = |folder: &Path| -> Option<i64> {
            folder.file_name()?.to_str()?.strip_prefix(DAMAGED)?.parse().ok()
        };
        files_in(&self.directory).filter(move |folder| made(folder).is_some())
    }

    /// Moves the held files that only lost rows referred to. A second link would make each look as
    /// if it still had its own name.
    pub(super) fn put_held_aside(&self, folder: &Path) -> Result {
        self.release_lost_links()?;
        let (used, aside) = (self.copies_of(|_| true)?, folder.join("held"));

        for file in files_in(&self.held_directory()) {
            if print_in_name(&file).is_some_and(|print| !used.contains(&CopyId::Held(print))) {
                create_private_directory(&aside)?;
                fs::rename(&file, aside.join(file.file_name().unwrap_or_default())).at(&file)?;
            }
        }
        Ok(())
    }
}
