//! Removes a store for good.

use std::fs;
use std::path::Path;

use super::gc::files_in;
use super::lock::STORE_LOCK;
use super::{Access, Lock};
use crate::base::error::{At, Result};

/// The store's folder may have been the user's before, so only what is ours goes.
const NAMES: &[&str] = &[
    "creation.lock",
    "errors.log",
    "errors.old.log",
    "flags",
    "held",
    "installed.json",
    "journal.db",
    "journal.db-shm",
    "journal.db-wal",
    "journal.draft",
    "lock",
    "locks",
    "machine",
    "neovim",
    "neovim.lock",
    "objects",
    "readers",
    "repositories",
];

/// It works on a damaged store too.
pub(crate) fn purge(store: &Path) -> Result {
    let _lock = Lock::take(&store.join(STORE_LOCK), Access::Alone, "the store")?;
    for entry in files_in(store) {
        let name = entry.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        if NAMES.contains(&name) || name.starts_with(super::repair::DAMAGED) {
            let removal =
                if entry.is_dir() { fs::remove_dir_all(&entry) } else { fs::remove_file(&entry) };
            removal.at(&entry)?;
        }
    }
    fs::remove_dir(store).ok();
    Ok(())
}
