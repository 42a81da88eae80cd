//! Makes, opens and closes the store's files.

use std::cell::Cell;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::lock::PATIENCE;
use super::{Lock, Store, check_place, create_private_directory, private_file};
use crate::error::{At, Error, Result};
use crate::text::show_path;

/// A release that changes the layout raises this, and migrates all earlier ones.
const FORMAT: i64 = 1;
/// The journal's `application_id` is this plus its format, so that damage is not taken for a newer one.
const FORMAT_CHECK: i64 = 0x746b_0000;
/// `verify` holds a journal to this text, so a migration must end with just the same.
pub(super) const SCHEMA: &str = include_str!("schema.sql");

/// Each process that finds the store unused reads the whole write-ahead log, so it is kept short.
/// Emptying it waits for the disk, so it is not kept shorter.
const MAX_LOG_BYTES: u64 = 512 << 10;

pub(super) const JOURNAL: &str = "journal.db";
pub(super) const LOG: &str = "journal.db-wal";

impl Store {
    /// Opens the store, and creates it on first use.
    pub fn open(directory: &Path) -> Result<Self> {
        let directory = private_directory(directory)?;
        let journal = directory.join(JOURNAL);
        // SQLite would take it for new, and delete its log.
        if fs::metadata(&journal).is_ok_and(|it| it.len() < 512) {
            return Err(Error::damage("its journal is cut short"));
        } else if !journal.exists() {
            // A lock of its own, since the store's is held for long once there is a journal.
            let path = directory.join("creation.lock");
            let file = private_file().open(&path).at(&path)?;
            let _lock = Lock::take(&file, File::try_lock, 2 * PATIENCE)?;
            if !journal.exists() {
                Self::draft(&directory)?.publish()?;
            }
        }
        let store = Self::connect(directory, journal)?;
        store.db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        store.check_format()?;
        store.db.execute_batch("PRAGMA synchronous = NORMAL")?;
        Ok(store)
    }

    pub(super) fn connect(directory: PathBuf, journal: PathBuf) -> Result<Self> {
        let lock = directory.join("lock");
        let lock = private_file().open(&lock).at(&lock)?;
        let inode = fs::metadata(&journal).at(&journal)?.ino();
        let db = Connection::open(&journal)?;
        db.busy_timeout(PATIENCE)?;
        db.set_prepared_statement_cache_capacity(64);
        let (added, has_news) = (Cell::new(0), Cell::new(false));
        Ok(Self { directory, journal, inode, db, lock, added, has_news, listener: None })
    }

    fn check_format(&self) -> Result {
        let is_confirmed = |format| {
            self.number("PRAGMA application_id", [])
                .is_ok_and(|it| it == Some(FORMAT_CHECK + format))
        };
        match self.number("PRAGMA user_version", [])?.unwrap_or(0) {
            FORMAT => Ok(()),
            other if !is_confirmed(other) => Err(Error::damage("its journal has no format")),
            newer => Err(Error::new(format!(
                "the store in {} has format {newer}, which needs a newer takeback",
                show_path(&self.directory)
            ))),
        }
    }

    /// An empty journal under another name, so that no process ever sees half of one.
    pub(super) fn draft(directory: &Path) -> Result<Self> {
        let path = directory.join("journal.draft");
        fs::remove_file(&path).ok();
        private_file().open(&path).at(&path)?;
        let draft = Self::connect(directory.into(), path)?;
        draft.db.execute_batch(&format!(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;
             BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; PRAGMA application_id = {}; COMMIT;",
            FORMAT_CHECK + FORMAT
        ))?;
        Ok(draft)
    }

    /// Makes a draft the store's journal.
    pub(super) fn publish(self) -> Result {
        self.all("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
        let (draft, journal) = (self.journal.clone(), self.directory.join(JOURNAL));
        drop(self);
        File::open(&draft).and_then(|it| it.sync_all()).at(&draft)?;
        // SQLite would replay the log of the last journal into the new one.
        for leftover in ["db-wal", "db-shm"] {
            fs::remove_file(journal.with_extension(leftover)).ok();
        }
        fs::rename(&draft, &journal).at(&journal)
    }

    /// Whether the file that this process has open is no longer the journal, as after a repair.
    pub(super) fn is_replaced(&self) -> bool {
        !fs::metadata(&self.journal).is_ok_and(|it| it.ino() == self.inode)
    }

    /// Moves the write-ahead log into the journal. False if a reader is in the way.
    pub(super) fn empty_log(&self) -> Result<bool> {
        Ok(self.number("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(0))
    }

    /// Closes it sooner than a drop would, for a process that is about to end.
    pub fn abandon(self) {
        self.shorten_log();
        std::mem::forget(self);
    }

    fn shorten_log(&self) {
        let is_long =
            fs::metadata(self.directory.join(LOG)).is_ok_and(|it| it.len() > MAX_LOG_BYTES);
        if is_long && !self.is_replaced() {
            self.db.busy_timeout(Duration::ZERO).ok();
            self.empty_log().ok();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.shorten_log();
    }
}

/// Its physical path. It is made if it is missing, and closed to others if it is not.
pub(super) fn private_directory(path: &Path) -> Result<PathBuf> {
    let found = fs::metadata(path).ok().filter(|it| it.is_dir());
    if found.is_none() {
        create_private_directory(path)?;
    }
    let directory = path.canonicalize().at(path)?;
    if found.is_some_and(|it| it.permissions().mode() & 0o077 != 0) {
        check_place(&directory, Path::new("/"))?;
        fs::set_permissions(&directory, fs::Permissions::from_mode(0o700)).at(&directory)?;
    }
    Ok(directory)
}
