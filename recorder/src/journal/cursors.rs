//! For those who follow the journal: how far each has come, and word of new changes.

use super::Store;
use super::changes::{CHANGES, change};
use crate::base::error::Result;
use crate::model::{Change, ChangeId};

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
    pub fn move_cursor(&self, follower: &str, last: ChangeId) -> Result {
        let sql = "UPDATE settings SET value = max(value, ?) WHERE name = ?";
        self.run(sql, (last, follower)).map(drop)
    }

    pub fn remove_cursor(&self, follower: &str) -> Result {
        self.set(follower, None)
    }

    /// It stops before an unfinished restore, whose changes are only intended.
    pub fn changes_after_cursor(&self, follower: &str, most: u32) -> Result<Vec<Change>> {
        let sql = format!(
            "{CHANGES} AND id > (SELECT value FROM settings WHERE name = ?) ORDER BY id LIMIT ?"
        );
        let mut changes = self.all(&sql, (follower, most), change)?;

        let unfinished = self.unfinished_restores()?;
        let is_intended = |change: &Change| unfinished.iter().any(|(_, step)| *step == change.step);
        changes.truncate(changes.iter().position(is_intended).unwrap_or(changes.len()));
        Ok(changes)
    }
}
