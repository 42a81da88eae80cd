//! The store: a journal in SQLite, and contents by their hash. One serves all workspaces.

mod calls;
mod contents;
mod cursors;
mod encoding;
mod flags;
mod forget;
mod gc;
mod journal;
mod known;
mod reviewed;
mod sessions;
mod verify;

use std::cell::Cell;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params, Row};

pub(crate) use calls::{Life, OpenCall, Reach, Watch};
pub(crate) use contents::{Blob, Packer};
pub(crate) use encoding::bytes;
pub(crate) use flags::Flag;
pub(crate) use gc::Collected;
pub(crate) use journal::{Change, Status, Step, StepKind};
pub(crate) use sessions::{Session, Workspace};
pub(crate) use verify::Health;

use crate::disk::is_scannable;
use crate::error::{At, Error, Result};
use crate::text::show_path;

/// A release that changes the layout raises this, and migrates all earlier ones.
const FORMAT: i64 = 1;

/// How long to wait for another process.
const PATIENCE: Duration = Duration::from_secs(5);

/// Each process that finds the store unused reads the whole write-ahead log, so it is kept short.
const MAX_LOG_BYTES: u64 = 1 << 20;

pub(crate) struct Store {
    pub directory: PathBuf,
    db: Connection,
    lock: File,
    /// Bytes of contents that this process has added.
    added: Cell<u64>,
    /// The current transaction has changes for the listener.
    has_news: Cell<bool>,
    listener: Option<fn(&Self)>,
}

/// Holds the store's lock until it is dropped. A crash leaves no lock behind.
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

pub(crate) fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs().cast_signed())
}

pub(crate) fn create_private_directory(path: &Path) -> Result {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).append(true).mode(0o600);
    options
}

/// The store is closed to others, so it needs a directory of its own, and one outside the project.
/// Both paths are physical.
pub(crate) fn check_place(store: &Path, project: &Path) -> Result {
    let fault = if !is_scannable(store) {
        "needs a directory of its own".to_owned()
    } else if store.starts_with(project) && is_scannable(project) {
        format!("lies inside the project {}", show_path(project))
    } else {
        return Ok(());
    };
    let store = show_path(store);
    Err(Error::new(format!("the store {store} {fault}; set TAKEBACK_HOME to another place")))
}

impl Store {
    /// Opens the store, and creates it on first use.
    pub fn open(directory: &Path) -> Result<Self> {
        create_private_directory(directory)?;
        let directory = directory.canonicalize().at(directory)?;
        let (lock_path, journal) = (directory.join("lock"), directory.join("journal.db"));
        if fs::metadata(&directory).at(&directory)?.permissions().mode() & 0o077 != 0 {
            check_place(&directory, Path::new("/"))?;
            fs::set_permissions(&directory, fs::Permissions::from_mode(0o700)).at(&directory)?;
        }
        let lock = private_file().open(&lock_path).at(&lock_path)?;
        if !journal.exists() {
            // A lock of its own, since the store's is held for long once there is a journal.
            let path = directory.join("creation.lock");
            let _lock = take(&private_file().open(&path).at(&path)?, File::try_lock, 2 * PATIENCE)?;
            if !journal.exists() {
                create(&journal)?;
            }
        }
        let db = Connection::open(&journal)?;
        db.busy_timeout(PATIENCE)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.set_prepared_statement_cache_capacity(64);
        match db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? {
            FORMAT => {}
            ..=0 => return Err(Error::damage("its journal has no format")),
            newer => {
                let place = show_path(&directory);
                return Err(Error::new(format!(
                    "the store in {place} has format {newer}, which needs a newer takeback"
                )));
            }
        }
        db.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self {
            directory,
            db,
            lock,
            added: Cell::new(0),
            has_news: Cell::new(false),
            listener: None,
        })
    }

    /// For recording, which many may do at once.
    pub fn lock_shared(&self) -> Result<Lock> {
        take(&self.lock, File::try_lock_shared, PATIENCE)
    }

    /// For restoring files and deleting contents, which no recording may see half done.
    pub fn lock_alone(&self) -> Result<Lock> {
        take(&self.lock, File::try_lock, 6 * PATIENCE)
    }

    /// As [`Self::lock_alone`], for work that can as well be done another time.
    pub fn lock_if_idle(&self) -> Option<Lock> {
        take(&self.lock, File::try_lock, Duration::from_millis(50)).ok()
    }

    /// Runs `work` as one transaction, or as part of the current one.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        let behavior = rusqlite::TransactionBehavior::Immediate;
        let transaction = rusqlite::Transaction::new_unchecked(&self.db, behavior)?;
        let result = work()?;
        transaction.commit()?;
        self.tell_listener();
        Ok(result)
    }

    /// As [`Self::write`], and all that was written so far survives a loss of power.
    pub fn write_durably<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.pragma_update(None, "synchronous", "FULL")?;
        let result = self.write(work);
        self.db.pragma_update(None, "synchronous", "NORMAL")?;
        result
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.run(sql, params)?;
        Ok(self.db.last_insert_rowid())
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn number(&self, sql: &str, params: impl Params) -> Result<Option<i64>> {
        Ok(self.one(sql, params, |row| row.get(0))?.flatten())
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<rusqlite::Result<_>>()?)
    }

    fn setting(&self, name: &str) -> Result<Option<i64>> {
        self.number("SELECT value FROM settings WHERE name = ?", [name])
    }

    fn set(&self, name: &str, value: Option<i64>) -> Result {
        match value {
            Some(value) => self.run("REPLACE INTO settings VALUES (?, ?)", (name, value))?,
            None => self.run("DELETE FROM settings WHERE name = ?", [name])?,
        };
        Ok(())
    }

    /// Runs `work` as one transaction, and keeps nothing of it.
    fn rehearse<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let behavior = rusqlite::TransactionBehavior::Immediate;
        let _rolled_back = rusqlite::Transaction::new_unchecked(&self.db, behavior)?;
        work()
    }

    /// Moves the write-ahead log into the journal. False if a reader is in the way.
    fn empty_log(&self) -> Result<bool> {
        Ok(self.number("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(0))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if fs::metadata(self.directory.join("journal.db-wal"))
            .is_ok_and(|it| it.len() > MAX_LOG_BYTES)
        {
            self.db.busy_timeout(Duration::ZERO).ok();
            self.empty_log().ok();
        }
    }
}

/// Builds the journal under another name, so that no process ever sees half of one.
fn create(journal: &Path) -> Result {
    // SQLite would replay the log of a deleted journal into the new one.
    for leftover in ["draft", "db-wal", "db-shm"] {
        fs::remove_file(journal.with_extension(leftover)).ok();
    }
    let draft = journal.with_extension("draft");
    private_file().open(&draft).at(&draft)?;
    let db = Connection::open(&draft)?;
    db.execute_batch(&format!(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;
         BEGIN; {} PRAGMA user_version = {FORMAT}; COMMIT; PRAGMA journal_mode = WAL;",
        include_str!("schema.sql")
    ))?;
    db.close().map_err(|(_, error)| error)?;
    File::open(&draft)
        .and_then(|it| it.sync_all())
        .and_then(|()| fs::rename(&draft, journal))
        .at(journal)
}

fn take(
    file: &File,
    attempt: fn(&File) -> std::result::Result<(), TryLockError>,
    patience: Duration,
) -> Result<Lock> {
    let start = Instant::now();
    loop {
        match attempt(file) {
            Ok(()) => return Ok(Lock(file.try_clone()?)),
            Err(TryLockError::Error(error)) => {
                return Err(Error::from(error).during("cannot lock the store"));
            }
            Err(TryLockError::WouldBlock) if start.elapsed() > patience => {
                return Err(Error::new("the store is locked by another process"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}
