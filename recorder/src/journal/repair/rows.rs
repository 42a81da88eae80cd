//! Copies the rows that can be read. Each method says whether its table was intact.

use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};

use crate::base::clock::now;
use crate::base::error::Result;
use crate::journal::Store;

/// Whether a row makes sense.
pub(super) type Check = fn(&Row) -> bool;

pub(super) struct Copier<'c> {
    pub old: &'c Store,
    pub new: &'c Store,
    /// Tables that lost rows on their way into `old`.
    pub broken: Vec<&'static str>,
}

impl Copier<'_> {
    /// For a table that has row ids, by which it steps over what is damaged.
    pub fn numbered(&self, table: &str, check: Check) -> Result<bool> {
        let sql =
            format!("SELECT *, rowid FROM {table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid");
        let (mut next, mut last_read, mut is_intact) = (Some(1i64), 0, self.passes_check(table));
        while let Some(first) = next {
            let mut outcome = Ok(true);
            let read = self.old.all(&sql, [first], |row| {
                last_read = last_read.max(row.get(row.as_ref().column_count() - 1)?);
                self.keep(table, row, 1, check, &mut outcome);
                Ok(())
            });
            is_intact &= outcome? && read.is_ok();
            // The stride grows with the distance, so that this ends however much is lost.
            let from = first.max(last_read);
            next = from.checked_add(1 + (from - last_read) / 64).filter(|_| read.is_err());
        }
        Ok(is_intact)
    }

    /// For any other table, up to its first damaged page.
    pub fn keyed(&self, table: &str, check: Check) -> Result<bool> {
        let mut outcome = Ok(true);
        let read = self.old.all(&format!("SELECT * FROM {table}"), [], |row| {
            self.keep(table, row, 0, check, &mut outcome);
            Ok(())
        });
        Ok(outcome? && read.is_ok() && self.passes_check(table))
    }

    /// How much of their history was dropped is lost, so no rewind goes back before now.
    pub fn workspaces_from_their_index(&self) -> Result {
        let sql = "SELECT id, root FROM workspaces INDEXED BY sqlite_autoindex_workspaces_1";
        let read = |row: &Row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?));
        let horizon = self.old.last_change().unwrap_or_default();
        for (id, root) in self.old.all(sql, [], read).unwrap_or_default() {
            let sql =
                "INSERT OR IGNORE INTO workspaces (id, root, used, horizon) VALUES (?, ?, ?, ?)";
            self.new.run(sql, (id, root, now(), horizon))?;
        }
        Ok(())
    }

    /// An id that a person may have seen is not given out again.
    pub fn last_ids(&self) -> Result<bool> {
        let read = |row: &Row| Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?));
        let Ok(last_ids) = self.old.all("SELECT name, seq FROM sqlite_sequence", [], read) else {
            return Ok(false);
        };
        for (table, last) in last_ids {
            let sql = "UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1";
            if self.new.run(sql, (&table, last))? == 0 {
                self.new.run("INSERT INTO sqlite_sequence VALUES (?, ?)", (&table, last))?;
            }
        }
        Ok(self.passes_check("sqlite_sequence"))
    }

    fn passes_check(&self, table: &str) -> bool {
        let sql = format!("PRAGMA integrity_check({table})");
        let verdict = self.old.value::<String>(&sql, []);
        !self.broken.contains(&table) && verdict.is_ok_and(|verdict| verdict == Some("ok".into()))
    }

    /// Adds a row without its `extra` last columns. `outcome` becomes false if the row makes no sense,
    /// and an error if the new journal fails.
    fn keep(&self, table: &str, row: &Row, extra: usize, check: Check, outcome: &mut Result<bool>) {
        use rusqlite::ErrorCode::{ConstraintViolation, TypeMismatch};
        let Ok(is_whole) = outcome else { return };
        let columns = 0..row.as_ref().column_count() - extra;
        let values: rusqlite::Result<Vec<Value>> = columns.map(|it| row.get(it)).collect();
        let Some(values) = values.ok().filter(|_| check(row)) else { return *is_whole = false };
        let sql = format!("INSERT INTO {table} VALUES ({})", vec!["?"; values.len()].join(","));
        let insert = self.new.db.prepare_cached(&sql);
        if let Err(error) = insert.and_then(|mut it| it.execute(params_from_iter(values))) {
            *outcome = match error.sqlite_error_code() {
                Some(ConstraintViolation | TypeMismatch) => Ok(false),
                _ => Err(error.into()),
            };
        }
    }
}
