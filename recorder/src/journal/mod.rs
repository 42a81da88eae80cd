//! The store: a journal in SQLite, and contents by their hash. One serves all workspaces.

mod bookmarks;
mod calls;
mod changes;
mod contents;
mod copies;
mod cursors;
mod deltas;
mod echoes;
mod encoding;
mod errors;
mod excluded;
mod flags;
mod forget;
mod gc;
mod held;
mod known;
mod location;
mod lock;
mod migration;
mod network;
mod opening;
mod packer;
mod pieces;
mod purge;
mod readers;
mod readings;
mod repair;
mod repositories;
mod reviewed;
mod sessions;
mod spellings;
mod steps;
mod stops;
mod verify;
mod versions;
mod workspaces;

use std::cell::Cell;
use std::fs::{DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

pub(crate) use calls::next_call_id;
pub(crate) use contents::Blob;
pub(crate) use echoes::{Source, is_echo};
pub(crate) use encoding::state_as_bytes;
pub(crate) use errors::ErrorLog;
pub(crate) use excluded::Excluded;
pub(crate) use flags::Flag;
pub(crate) use gc::Collected;
pub(crate) use held::Hold;
pub(crate) use location::{check_place, journal_in, store_directory};
pub(crate) use lock::{Access, Lock};
pub(crate) use network::for_this_machine;
pub(crate) use packer::{Packed, Packer};
pub(crate) use purge::purge;
pub(crate) use readers::{Readers, reading_call};
pub(crate) use repair::Salvaged;
pub(crate) use repositories::{KnownPieces, KnownRepository};
pub(crate) use stops::Stops;
pub(crate) use verify::Health;

use crate::base::error::{At, Result};

pub(crate) struct Store {
    pub directory: PathBuf,
    journal: PathBuf,
    /// Of the journal that is open.
    inode: u64,
    db: Connection,
    /// Bytes of contents that this process has added.
    added: Cell<u64>,
    /// The current transaction has changes for the listener.
    has_news: Cell<bool>,
    listener: Option<fn(&Self)>,
}

pub(crate) fn create_private_directory(path: &Path) -> Result {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    // NFS grants a shared lock only on a file that is open for reading.
    options.create(true).read(true).append(true).mode(0o600);
    options
}

/// Makes the file, and its directory, if they are missing.
fn open_private(path: &Path) -> Result<File> {
    private_file().open(path).or_else(|_| {
        create_private_directory(path.parent().unwrap_or(path))?;
        private_file().open(path).at(path)
    })
}

impl Store {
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

    /// Only for reading: a write commits after its last row, and this would miss an error there.
    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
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
        self.value("SELECT value FROM settings WHERE name = ?", [name])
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

    /// For the rest of a process that writes much: its pages stay in memory, and the disk is waited
    /// for less often.
    pub fn prepare_for_bulk(&self) -> Result {
        Ok(self.db.execute_batch("PRAGMA cache_size = -8192; PRAGMA wal_autocheckpoint = 32768")?)
    }
}
