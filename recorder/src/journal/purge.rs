//! Removes a store for good.

use std::fs;
use std::path::Path;

use super::gc::files_in;
use super::lock::STORE_LOCK;
use super::repair::DAMAGED;
use super::{Access, Lock};
use crate::base::error::{At, Result};

/// The store's folder may have been the user's before, so only what is ours goes.
const FILES: &[&str] = &[
    "creation.lock",
    "errors.log",
    "errors.old.log",
    "installed.json",
    "journal.db",
    "journal.db-shm",
    "journal.db-wal",
    "journal.draft",
    "lock",
    "machine",
    "neovim.lock",
    "open.html",
];
/// What we put in these is named by a number or a hash, or else as in `OTHERS`.
const FOLDERS: &[&str] =
    &["flags", "held", "locks", "neovim", "objects", "readers", "repositories"];
const OTHERS: &[&str] = &[super::contents::DRAFT, "editor.json", "scratch"];

/// It works on a damaged store too.
pub(crate) fn purge(store: &Path) -> Result {
    let _lock = Lock::take(&store.join(STORE_LOCK), Access::Alone, "the store")?;
    let has_recorded = ["creation.lock", "journal.db"].iter().any(|name| store.join(name).exists());
    for entry in files_in(store) {
        let name = name_of(&entry);
        if FOLDERS.contains(&name) && (has_recorded || name == "flags") {
            files_in(&entry).filter(|it| is_ours(name_of(it))).try_for_each(|it| remove(&it))?;
            fs::remove_dir(&entry).ok();
        } else if FILES.contains(&name) && entry.is_file()
            || name.starts_with(DAMAGED) && has_recorded
        {
            remove(&entry)?;
        }
    }
    fs::remove_dir(store).ok();
    Ok(())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_ours(name: &str) -> bool {
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    let is_hash = stem.len() >= 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash || stem.parse::<u64>().is_ok() || OTHERS.iter().any(|start| name.starts_with(start))
}

fn remove(path: &Path) -> Result {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.at(path)
}
