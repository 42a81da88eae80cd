//! The store's readings of the clock, by which it knows how old things surely are.

use rusqlite::Row;

use super::Store;
use crate::base::clock::now;
use crate::base::error::Result;
use crate::decide::{Calendar, READING_SECONDS, Reading};
use crate::model::OpenCall;

fn reading(row: &Row) -> rusqlite::Result<Reading> {
    Ok(Reading { id: row.get(0)?, time: row.get(1)?, step: row.get(2)?, turn: row.get(3)? })
}

/// A new store has no earlier reading that would show a clock to be behind. This stands in.
fn time_of_installation() -> Option<i64> {
    Some(rustix::fs::stat(std::env::current_exe().ok()?).ok()?.st_ctime)
}

impl Store {
    /// It may fail, since a missing reading only keeps things for longer.
    pub fn read_clock(&self) {
        self.write(|| self.add_reading()).ok();
    }

    fn add_reading(&self) -> Result {
        let last = self.one("SELECT * FROM readings ORDER BY id DESC LIMIT 1", [], reading)?;
        if last.is_none() {
            let time = time_of_installation().unwrap_or(0);
            self.run("INSERT INTO readings VALUES (NULL, ?, 0, 0)", [time])?;
        }

        let (step, turn) = (self.last_id("steps")?, self.last_id("turns")?);
        match last.filter(|last| now().abs_diff(last.time) < READING_SECONDS.cast_unsigned()) {
            Some(last) if (last.step.0, last.turn.0) == (step, turn) => return Ok(()),
            Some(last) => self
                .run("UPDATE readings SET step = ?, turn = ? WHERE id = ?", (step, turn, last.id)),
            None => self.run("INSERT INTO readings VALUES (NULL, ?, ?, ?)", (now(), step, turn)),
        }
        .map(drop)
    }

    pub(super) fn last_id(&self, table: &str) -> Result<i64> {
        Ok(self.value("SELECT seq FROM sqlite_sequence WHERE name = ?", [table])?.unwrap_or(0))
    }

    pub(super) fn calendar(&self) -> Result<Calendar> {
        Ok(Calendar::new(&self.all("SELECT * FROM readings ORDER BY id", [], reading)?, now()))
    }

    /// Whether the call surely began `age` seconds ago.
    pub fn has_been_open_for(&self, open: &OpenCall, age: i64) -> Result<bool> {
        let had_begun =
            |then: Reading| open.turn <= then.turn && open.time < then.time + READING_SECONDS;
        Ok(now() - open.time > age && self.calendar()?.older_than(age).is_some_and(had_begun))
    }
}
