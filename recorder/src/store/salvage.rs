//! Builds a new journal from the rows that can still be read in a damaged one.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};

use super::lock::PATIENCE;
use super::opening::{JOURNAL, LOG, private_directory};
use super::{Lock, Store, create_private_directory, journal, now, private_file, sessions};
use crate::error::{At, Result};
use crate::state::{Hash, Known};

/// How the name of the folder starts in which a damaged journal is kept.
const DAMAGED: &str = "damaged-";
const PAGE_BYTES: usize = 4096;
const GAP: &str = "the store was damaged, and changes of this step or its turn may be missing";

type Check = fn(&Row) -> bool;

/// What a repair has saved.
#[derive(Debug)]
pub(crate) struct Salvaged {
    pub steps: usize,
    /// Those of them that now say that changes may be missing.
    pub doubtful: usize,
    /// No row of the history was lost.
    pub is_whole: bool,
    /// Where the damaged journal is kept.
    pub original: PathBuf,
}

struct Salvage {
    old: Store,
    new: Store,
}

impl Store {
    /// Replaces the journal of the store in `directory`, which need not open.
    pub fn salvage(directory: &Path) -> Result<Salvaged> {
        let directory = private_directory(directory)?;
        let lock = directory.join("lock");
        let _lock =
            Lock::take(&private_file().open(&lock).at(&lock)?, File::try_lock, 6 * PATIENCE)?;
        let original = copy_journal(&directory)?;
        let new = Self::draft(&directory)?;
        let salvage = Salvage { old: open_damaged(&original, &new.journal)?, new };
        let is_whole = salvage.new.write(|| salvage.copy_all())?;
        let Salvage { new, .. } = salvage;
        let count = |sql| Ok::<_, crate::Error>(new.number(sql, [GAP])?.unwrap_or(0) as usize);
        let steps = count("SELECT count(?) FROM steps")?;
        let doubtful = count("SELECT count(*) FROM steps WHERE instr(gaps, ?)")?;
        new.publish()?;
        Ok(Salvaged { steps, doubtful, is_whole, original })
    }

    /// Deletes the damaged journals that were put aside before `time`.
    pub(super) fn drop_damaged_journals(&self, time: i64) -> Result {
        for entry in fs::read_dir(&self.directory).at(&self.directory)?.flatten() {
            let name = entry.file_name();
            let made = name.to_str().and_then(|it| it.strip_prefix(DAMAGED)?.parse::<i64>().ok());
            if made.is_some_and(|made| made < time) {
                fs::remove_dir_all(entry.path()).at(&entry.path())?;
            }
        }
        Ok(())
    }
}

/// Gives the folder of the copy. The journal itself stays until its successor is ready.
fn copy_journal(directory: &Path) -> Result<PathBuf> {
    let mut names = (now()..).map(|time| directory.join(format!("{DAMAGED}{time}")));
    let folder = names.find(|it| !it.exists()).unwrap_or_default();
    create_private_directory(&folder)?;
    for name in [JOURNAL, LOG].into_iter().filter(|name| directory.join(name).exists()) {
        let copy = folder.join(name);
        let copied = fs::copy(directory.join(name), &copy);
        if let Err(error) = copied.and_then(|_| File::open(&copy)?.sync_all()) {
            fs::remove_dir_all(&folder).ok();
            return Err(error).at(&copy);
        }
    }
    Ok(folder)
}

/// The first page says where each table starts, which is the same in every journal. So if it is
/// lost, that of the `empty` journal stands in.
fn open_damaged(folder: &Path, empty: &Path) -> Result<Store> {
    let path = folder.join(JOURNAL);
    let open = || -> Result<Store> {
        let old = Store::connect(folder.into(), path.clone())?;
        // This makes SQLite read a file that is shorter than it says, and check each page.
        old.db.execute_batch("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON").ok();
        Ok(old)
    };
    let first_page = |path: &Path| {
        let mut page = vec![0; PAGE_BYTES];
        File::open(path).and_then(|it| it.read_exact_at(&mut page, 0)).map(|()| page)
    };
    let mut page = first_page(empty).at(empty)?;
    // SQLite would delete the log of a file that is no database.
    if first_page(&path).is_ok_and(|own| own[..18] == page[..18]) {
        let old = open()?;
        if old.number("SELECT count(sql) FROM sqlite_schema", []).is_ok_and(|it| it > Some(0)) {
            return Ok(old);
        }
    }
    // With no size of its own and no free pages.
    page[28..40].fill(0);
    let file = File::options().write(true).open(&path);
    file.and_then(|it| it.write_all_at(&page, 0)).at(&path)?;
    open()
}

impl Salvage {
    /// Whether the history is whole.
    fn copy_all(&self) -> Result<bool> {
        let (new, any): (_, Check) = (&self.new, |_| true);
        self.copy_numbered("contents", |row| row.get::<_, Hash>(0).is_ok())?;
        new.adopt_objects()?;
        let lost_steps = [
            self.copy_numbered("workspaces", any)?,
            self.copy_numbered("sessions", any)?,
            self.copy_numbered("turns", |row| sessions::turn(row).is_ok())?,
            self.copy_numbered("steps", |row| journal::step(row).is_ok())?,
        ];
        let lost_change = self.copy_numbered("changes", |row| journal::change(row).is_ok())?;
        let is_consistent = self.copy_keyed("marks", any)? & self.copy_keyed("settings", any)?;
        self.copy_keyed("notes", any)?;
        self.copy_numbered("reviewed", any)?;
        self.copy_last_ids()?;
        let last_lost = lost_change.max(self.drop_orphans()?);
        if let Some(last) = if is_consistent { last_lost } else { Some(i64::MAX) } {
            self.cast_doubt(last)?;
        }
        let is_whole = is_consistent && lost_change.is_none() && lost_steps == [None; 4];

        // With part of what was known, the rest would look newly made, and an undo would delete it.
        let has_known = self.copy_keyed("known", |row| row.get::<_, Known>(1).is_ok())?;
        let has_calls = self.copy_numbered("calls", any)?.is_none() && new.open_calls().is_ok();
        if !has_known {
            new.run("DELETE FROM known", [])?;
        }
        if !(has_known && has_calls && is_whole) {
            new.run("DELETE FROM calls", [])?;
        }
        Ok(is_whole)
    }

    /// Copies a table that has row ids, and steps over what is damaged. Gives the highest id that may be lost.
    fn copy_numbered(&self, table: &str, check: Check) -> Result<Option<i64>> {
        let sql =
            format!("SELECT *, rowid FROM {table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid");
        let (mut next, mut last_read, mut lost) = (0i64, 0, None);
        loop {
            let mut failure = None;
            let mut is_after_damage = lost == Some(i64::MAX);
            let read = self.old.all(&sql, [next], |row| {
                let id: i64 = row.get(row.as_ref().column_count() - 1)?;
                let is_kept = self.keep(table, row, 1, check).unwrap_or_else(|error| {
                    failure = Some(error);
                    false
                });
                if std::mem::take(&mut is_after_damage) || !is_kept {
                    lost = Some(id);
                }
                (last_read, next) = (id, next.max(id.saturating_add(1)));
                Ok(())
            });
            failure.map_or(Ok(()), Err)?;
            if read.is_ok() {
                return Ok(lost);
            }
            lost = Some(i64::MAX);
            // The stride grows with the distance, so that this ends however much is lost.
            match next.checked_add(1 + next.saturating_sub(last_read).max(0) / 64) {
                Some(further) => next = further,
                None => return Ok(lost),
            }
        }
    }

    /// Copies a table up to its first damaged page. Whether that was all of it.
    fn copy_keyed(&self, table: &str, check: Check) -> Result<bool> {
        let read = self
            .old
            .all(&format!("SELECT * FROM {table}"), [], |row| Ok(self.keep(table, row, 0, check)));
        let Ok(rows) = read else { return Ok(false) };
        rows.into_iter().try_fold(true, |is_whole, is_kept| Ok(is_kept? && is_whole))
    }

    /// Adds a row without its `extra` last columns. False if it makes no sense.
    fn keep(&self, table: &str, row: &Row, extra: usize, check: Check) -> Result<bool> {
        let columns = 0..row.as_ref().column_count() - extra;
        let values: rusqlite::Result<Vec<Value>> = columns.map(|it| row.get(it)).collect();
        let Some(values) = values.ok().filter(|_| check(row)) else { return Ok(false) };
        let sql = format!("INSERT INTO {table} VALUES ({})", vec!["?"; values.len()].join(","));
        let Ok(mut insert) = self.new.db.prepare_cached(&sql) else { return Ok(false) };
        match insert.execute(params_from_iter(values)) {
            Err(error) if !is_refusal(&error) => Err(error.into()),
            inserted => Ok(inserted.is_ok()),
        }
    }

    /// An id that a person may have seen is not given out again.
    fn copy_last_ids(&self) -> Result {
        let read = |row: &Row| Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?));
        let last_ids = self.old.all("SELECT name, seq FROM sqlite_sequence", [], read);
        for (table, last) in last_ids.unwrap_or_default() {
            let sql = "UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1";
            if self.new.run(sql, (&table, last))? == 0 {
                self.new.run("INSERT INTO sqlite_sequence VALUES (?, ?)", (&table, last))?;
            }
        }
        Ok(())
    }

    /// Drops the rows whose owner is lost. Gives the last change among them.
    fn drop_orphans(&self) -> Result<Option<i64>> {
        self.new.db.execute_batch(
            "DELETE FROM sessions WHERE workspace NOT IN (SELECT id FROM workspaces);
             DELETE FROM turns WHERE session NOT IN (SELECT id FROM sessions);
             DELETE FROM steps WHERE workspace NOT IN (SELECT id FROM workspaces)
                 OR turn NOT NULL AND turn NOT IN (SELECT id FROM turns);",
        )?;
        let sql = "DELETE FROM changes WHERE step NOT IN (SELECT id FROM steps) RETURNING id";
        Ok(self.new.all(sql, [], |row| row.get(0))?.into_iter().max())
    }

    /// Changes up to `last` may be missing. A turn that began later has all of its own.
    fn cast_doubt(&self, last: i64) -> Result {
        // If the newest are lost, an unused id stands for them.
        self.new.run("UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'changes'", [])?;
        let last = last.min(self.new.last_change()?);
        self.new.run("UPDATE workspaces SET horizon = max(horizon, ?)", [last])?;
        let sql = "SELECT id FROM steps s WHERE coalesce(
            (SELECT start FROM turns WHERE id = turn),
            (SELECT min(id) - 1 FROM changes WHERE step = s.id), 0) < ?";
        let steps: Vec<i64> = self.new.all(sql, [last], |row| row.get(0))?;
        steps.into_iter().try_for_each(|step| self.new.add_gap(step, GAP))
    }
}

/// Whether the new journal has refused a row, rather than failed.
fn is_refusal(error: &rusqlite::Error) -> bool {
    use rusqlite::ErrorCode::{ConstraintViolation, TypeMismatch};
    matches!(error.sqlite_error_code(), Some(ConstraintViolation | TypeMismatch))
}
