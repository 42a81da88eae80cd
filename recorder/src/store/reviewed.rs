//! Which changes a person has looked at in a review.

use super::journal::{CHANGES, change};
use super::{Change, Session, Status, StepKind, Store};
use crate::error::Result;

impl Store {
    /// Up to the change `until`: those of the conversation's calls, and the external ones after the first of those.
    pub fn unreviewed_changes(&self, session: &Session, until: i64) -> Result<Vec<Change>> {
        let list = |kind: StepKind, owner: Option<i64>, after: i64| {
            let sql = format!(
                "{CHANGES} JOIN steps s ON s.id = step WHERE workspace = ? AND kind = ? AND session IS ?
                 AND c.id > ? AND c.id <= ? AND status != ? AND c.id NOT IN reviewed ORDER BY c.id"
            );
            self.all(
                &sql,
                (session.workspace.id, kind, owner, after, until, Status::Undone),
                change,
            )
        };
        let mut changes = list(StepKind::Call, Some(session.id), 0)?;
        changes.append(&mut list(
            StepKind::External,
            None,
            changes.first().map_or(until, |it| it.id),
        )?);
        Ok(changes)
    }

    pub fn mark_reviewed(&self, mut changes: impl Iterator<Item = i64>) -> Result {
        let mark =
            |change| self.run("INSERT OR IGNORE INTO reviewed VALUES (?)", [change]).map(drop);
        self.write(|| changes.try_for_each(mark))
    }
}
