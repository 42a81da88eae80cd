//! For those who follow the journal: how far each has come, and word of new changes.

use super::Store;
use super::journal::{CHANGES, Change, change};
use crate::error::Result;

impl Store {
    /// `listener` is called whenever this process has committed changes.
    pub fn listen(&mut self, listener: fn(&Self)) {
        self.listener = Some(listener);
    }

    pub(super) fn tell_listener(&self) {
        if let (true, Some(listener)) = (self.has_news.take(), self.listener) {
            listener(self);
        }
    }

    /// The last change that the follower has dealt with.
    pub fn cursor(&self, follower: &str) -> Result<Option<i64>> {
        self.setting(follower)
    }

    /// A new cursor starts at the journal's end. One that exists stays where it is.
    pub fn add_cursor(&self, follower: &str) -> Result {
        let sql = "INSERT OR IGNORE INTO settings VALUES (?, ?)";
        self.run(sql, (follower, self.last_change()?)).map(drop)
    }

    /// A cursor that has been removed meanwhile does not come back.
    pub fn move_cursor(&self, follower: &str, last: i64) -> Result {
        let sql = "UPDATE settings SET value = max(value, ?) WHERE name = ?";
        self.run(sql, (last, follower)).map(drop)
    }

    pub fn remove_cursor(&self, follower: &str) -> Result {
        self.set(follower, None)
    }

    /// The changes of an unfinished restore are left out: they are the newest, and only intended.
    pub fn changes_after_cursor(&self, follower: &str, most: u32) -> Result<Vec<Change>> {
        let sql = format!(
            "{CHANGES} WHERE id > (SELECT value FROM settings WHERE name = ?)
             AND step IS NOT (SELECT value FROM settings WHERE name = 'restoring') ORDER BY id LIMIT ?"
        );
        self.all(&sql, (follower, most), change)
    }

    pub fn count_changes(&self, step: i64) -> Result<i64> {
        Ok(self.number("SELECT count(*) FROM changes WHERE step = ?", [step])?.unwrap_or(0))
    }
}
