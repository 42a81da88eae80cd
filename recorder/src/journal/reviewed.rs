//! Which changes a person has looked at in a review.

use super::Store;
use super::changes::{CHANGES_IN_STEPS, change};
use super::pieces::piece_change;
use crate::base::error::Result;
use crate::model::{Change, ChangeId, PieceChange, Session, SessionId, Status, StepKind};

impl Store {
    /// Up to the change `until`: the work of the conversation's calls, and the user's after the first of that.
    pub fn unreviewed_changes(&self, session: &Session, until: ChangeId) -> Result<Vec<Change>> {
        let list = |kind: StepKind, owner: Option<SessionId>, after: ChangeId| {
            let sql = format!(
                "{CHANGES_IN_STEPS} AND workspace = ? AND kind = ? AND session IS ?
                 AND c.id > ? AND c.id <= ? AND status != ? AND c.id NOT IN reviewed ORDER BY c.id"
            );
            let values = (session.workspace.id, kind, owner, after, until, Status::Undone);
            self.all(&sql, values, change)
        };

        let mut changes = list(StepKind::Call, Some(session.id), ChangeId(0))?;
        changes.retain(Change::is_work);
        let first = changes.first().map_or(until, |change| change.id);
        changes.append(&mut list(StepKind::User, None, first)?);
        Ok(changes)
    }

    /// The same for what its calls have done to repositories.
    pub fn unreviewed_pieces(
        &self,
        session: &Session,
        until: ChangeId,
    ) -> Result<Vec<PieceChange>> {
        let sql = "SELECT c.* FROM changes c INDEXED BY pieces_by_step JOIN steps s ON s.id = step
                   WHERE piece NOT NULL AND session = ? AND turn NOT NULL AND c.id <= ? AND status != ?
                   AND c.id NOT IN reviewed ORDER BY c.id";
        self.all(sql, (session.id, until, Status::Undone), piece_change)
    }

    pub fn mark_reviewed(&self, mut changes: impl Iterator<Item = ChangeId>) -> Result {
        let mark =
            |change| self.run("INSERT OR IGNORE INTO reviewed VALUES (?)", [change]).map(drop);
        self.write(|| changes.try_for_each(mark))
    }
}
