//! Makes, opens and closes the store's files.

use std::cell::Cell;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::types::Value;
use rusqlite::{Connection, Row};

use super::lock::{PATIENCE, STORE_LOCK};
use super::network::{mark_as_own, with_remedy};
use super::{Access, Lock, Store, check_place, create_private_directory, private_file};
use crate::base::disk::sync_fully;
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::text::show_path;

/// The journal's `application_id` is this plus its format, so that damage is not taken for a newer one.
const FORMAT_CHECK: i64 = 0x746b_0000;

/// A release that changes the layout adds one, and migrates all earlier ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    pub number: i64,
    /// `verify` holds a journal to this text, so a migration must end with just the same.
    pub schema: &'static str,
}

impl Format {
    pub const FIRST: Self = Self { number: 1, schema: include_str!("format-1.sql") };
    pub const CURRENT: Self = Self { number: 2, schema: include_str!("schema.sql") };

    /// Those of `sqlite_schema` in a new journal.
    pub fn rows(self) -> Result<Vec<[Value; 5]>> {
        let fresh = Connection::open_in_memory()?;
        fresh.execute_batch(&format!("PRAGMA auto_vacuum = INCREMENTAL; {}", self.schema))?;
        Ok(schema_of(&fresh)?)
    }

    /// They put its number in the journal's header.
    pub fn pragmas(self) -> String {
        let (version, check) = (self.number, FORMAT_CHECK + self.number);
        format!("PRAGMA user_version = {version}; PRAGMA application_id = {check};")
    }
}

/// In the order in which they have to be read.
fn schema_of(db: &Connection) -> rusqlite::Result<Vec<[Value; 5]>> {
    let read = |row: &Row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?]);
    db.prepare("SELECT * FROM sqlite_schema ORDER BY rootpage")?.query_map([], read)?.collect()
}

/// Each process that finds the store unused reads the whole write-ahead log, so it is kept short.
/// Emptying it waits for the disk, so it is not kept shorter.
const MAX_LOG_BYTES: u64 = 512 << 10;

pub(super) const JOURNAL: &str = "journal.db";
pub(super) const LOG: &str = "journal.db-wal";

impl Store {
    /// Opens the store, creates it on first use, and migrates one of an earlier format.
    pub fn open(directory: &Path) -> Result<Self> {
        Self::open_or_create(directory).map_err(|error| with_remedy(error, directory))
    }

    fn open_or_create(directory: &Path) -> Result<Self> {
        let directory = private_directory(directory)?;
        let journal = directory.join(JOURNAL);
        // SQLite would take it for new, and delete its log.
        if fs::metadata(&journal).is_ok_and(|it| it.len() < 512) {
            return Err(Error::damage("its journal is cut short"));
        } else if !journal.exists() {
            // A lock of its own, since the store's is held for long once there is a journal.
            let _lock = Lock::take(&directory.join("creation.lock"), Access::Alone, "the store")?;
            if !journal.exists() {
                mark_as_own(&directory);
                Self::draft(&directory, Format::CURRENT)?.publish()?;
            }
        }
        let store = Self::connect(directory, journal)?;
        store.db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        store.check_format()?;
        store.db.execute_batch("PRAGMA synchronous = NORMAL")?;
        Ok(store)
    }

    pub(super) fn connect(directory: PathBuf, journal: PathBuf) -> Result<Self> {
        let inode = fs::metadata(&journal).at(&journal)?.ino();
        let db = Connection::open(&journal)?;
        db.busy_timeout(PATIENCE)?;
        // Otherwise, on macOS, what SQLite syncs stays in the drive's cache.
        db.execute_batch("PRAGMA fullfsync = ON")?;
        db.set_prepared_statement_cache_capacity(64);
        let (added, has_news) = (Cell::new(0), Cell::new(false));
        Ok(Self { directory, journal, inode, db, added, has_news, listener: None })
    }

    fn format(&self) -> Result<i64> {
        Ok(self.value("PRAGMA user_version", [])?.unwrap_or(0))
    }

    fn check_format(&self) -> Result {
        let format = self.format()?;
        if format == Format::CURRENT.number {
            return Ok(());
        }

        if self.value("PRAGMA application_id", [])? != Some(FORMAT_CHECK.saturating_add(format)) {
            Err(Error::damage("its journal has no format"))
        } else if format == Format::FIRST.number {
            self.upgrade()
        } else {
            Err(ErrorKind::Refused.error(format!(
                "the store in {} has format {format}, which needs a newer takeback",
                show_path(&self.directory)
            )))
        }
    }

    /// Waits for the processes of the earlier release, or for another that is upgrading.
    fn upgrade(&self) -> Result {
        let (path, start) = (self.directory.join(STORE_LOCK), Instant::now());
        while self.format()? == Format::FIRST.number {
            match Lock::take(&path, Access::AloneIfIdle, "the store") {
                Ok(_lock) if self.format()? == Format::FIRST.number => {
                    if !self.has_schema(Format::FIRST)? {
                        return Err(Error::damage("its journal's tables are malformed"));
                    }
                    mark_as_own(&self.directory);
                    self.migrate()?;
                    self.empty_log()?;
                }
                Err(error) if error.kind() != ErrorKind::Busy || start.elapsed() > 4 * PATIENCE => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether its tables are just those of `format`, each on its usual page.
    pub(super) fn has_schema(&self, format: Format) -> Result<bool> {
        match schema_of(&self.db) {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
                Err(error.into())
            }
            found => Ok(found.ok() == Some(format.rows()?)),
        }
    }

    /// An empty journal under another name, so that no process ever sees half of one.
    pub(super) fn draft(directory: &Path, format: Format) -> Result<Self> {
        let path = directory.join("journal.draft");
        fs::remove_file(&path).ok();
        private_file().open(&path).at(&path)?;
        let draft = Self::connect(directory.into(), path)?;
        draft.db.execute_batch(&format!(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;
             BEGIN; {} {} COMMIT;",
            format.schema,
            format.pragmas()
        ))?;
        Ok(draft)
    }

    /// Makes a draft the store's journal.
    pub(super) fn publish(self) -> Result {
        self.all("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
        let (draft, journal) = (self.journal.clone(), self.directory.join(JOURNAL));
        drop(self);
        File::open(&draft).and_then(|file| sync_fully(&file)).at(&draft)?;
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
        Ok(self.value("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(0))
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
