//! Restores an SQLite database so that a program which has it open sees the old rows.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::contents::copy_out;
use crate::base::error::{ErrorKind, Result};
use crate::journal::{Packer, Store};
use crate::model::{Change, Content, Database, File, Hash};
use crate::observe::database::{
    companions, connect, copy_rows, counters_in, has_index, has_pages, has_rows_of, is_damage,
    is_open_database, is_split, log_print, snapshot,
};
use crate::observe::open_regular;
use crate::observe::usage::{Use, is_in_use};

const PATIENCE: Duration = Duration::from_secs(5);

/// What is known of a database that has been given this content. `None` if the content is none.
pub(super) fn describe(store: &Store, path: &Path, hash: &Hash) -> Result<Option<Database>> {
    let Some(counters) = store.open_content(hash)?.and_then(counters_in) else { return Ok(None) };
    let found = open_regular(path).ok().and_then(|(file, _)| counters_in(file));
    let is_recounted = found != Some(counters) || is_split(path);
    Ok(Some(Database { log: log_print(path), counters, is_recounted }))
}

pub(super) fn has_rows(store: &Store, path: &Path, hash: &Hash) -> Result<bool> {
    let Some(counters) = store.open_content(hash)?.and_then(counters_in) else { return Ok(false) };
    let whole = if is_split(path) { snapshot(path, &Packer::new(store))? } else { None };
    let (file, _) = open_regular(whole.as_ref().map_or(path, |draft| draft.path()))?;
    Ok(has_rows_of(&file, hash, &counters)?)
}

pub(super) fn is_database_content(store: &Store, file: &File) -> bool {
    let Content::Kept(hash) = file.content else { return false };
    file.size.is_multiple_of(512)
        && store.open_content(&hash).ok().flatten().and_then(counters_in).is_some()
}

/// Says whether it did. If nobody has the file open, replacing it gives back the very same bytes.
pub(super) fn restore_if_open(store: &Store, path: &Path, file: &File) -> Result<bool> {
    let is_open = |(found, _)| is_in_use(&found, Use::Any) != Some(false);
    if !is_database_content(store, file) || !open_regular(path).is_ok_and(is_open) {
        return Ok(false);
    }

    let mut draft = Packer::new(store).draft()?;
    copy_out(store, file, &mut draft)?;
    let restored = Connection::open(draft.path()).and_then(|from| {
        copy_rows(&from, &mut connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE, PATIENCE)?)
    });
    match restored {
        Ok(()) => Ok(true),
        Err(error) if is_damage(&error) => Ok(false),
        Err(error) => Err(ErrorKind::System.error(format!("SQLite could not write it: {error}"))),
    }
}

/// Before its main file is replaced or removed: SQLite would apply the old log to the next one.
pub(super) fn clear_companions(path: &Path) {
    // With all rows in the main file, a crash from here on leaves it as it was.
    if is_split(path)
        && let Ok(connection) = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE, PATIENCE)
    {
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).ok();
    }
    companions(path).iter().for_each(|companion| _ = fs::remove_file(companion));
}

/// Renames the databases that are open and only need their old names, so that their programs keep them.
pub(super) fn move_back_open(store: &Store, changes: &[Change]) {
    let is_going = |change: &&Change| {
        change.before.hash().is_some() && !change.after.exists() && has_pages(&change.before)
    };
    for going in changes.iter().filter(is_going).filter(|change| is_open_database(&change.path)) {
        // `mv` of the main file alone leaves the others at the old name.
        let is_split_from = |path: &Path| has_index(path) && !has_index(&going.path);
        let is_origin = |change: &&Change| {
            !change.before.exists()
                && change.after.file().is_some_and(|file| is_database_content(store, file))
                && (change.after.has_content_of(&going.before) || is_split_from(&change.path))
                && change.path.symlink_metadata().is_err()
        };
        let Some(origin) = changes.iter().find(is_origin) else { continue };

        if fs::rename(&going.path, &origin.path).is_ok() {
            for (from, to) in companions(&going.path).iter().zip(companions(&origin.path)) {
                fs::rename(from, to).ok();
            }
        }
    }
}
