//! Changes by where they lie in time, for questions about the past.

use std::collections::BTreeSet;
use std::path::Path;

use super::Store;
use super::changes::{CHANGES, change};
use crate::base::error::Result;
use crate::model::{Change, ChangeId, State, StepId, WorkspaceId, bytes};

impl Store {
    /// The changes to `path` up to the change `last`, newest first.
    pub fn earlier_changes(&self, path: &Path, last: ChangeId) -> Result<Vec<Change>> {
        let sql = format!("{CHANGES} AND path = ? AND id <= ? ORDER BY id DESC");
        self.all(&sql, (bytes(path), last), change)
    }

    /// What was at `path` after the change `last`, if a change up to then says so.
    pub fn state_after(&self, path: &Path, last: ChangeId) -> Result<Option<State>> {
        let sql = format!("{CHANGES} AND path = ? AND id <= ? ORDER BY id DESC");
        self.one(&sql, (bytes(path), last), |row| row.get("after"))
    }

    /// The earliest that is known of `path`.
    pub fn first_state(&self, path: &Path) -> Result<Option<State>> {
        let sql = format!("{CHANGES} AND path = ? ORDER BY id");
        match self.one(&sql, [bytes(path)], |row| row.get("before"))? {
            None => Ok(self.known(path)?.map(|known| known.state)),
            first => Ok(first),
        }
    }

    pub fn first_change_of(&self, step: StepId) -> Result<Option<ChangeId>> {
        self.value("SELECT min(id) FROM changes WHERE step = ?", [step])
    }

    /// Those with a change after `from`, and up to `to`.
    pub fn steps_between(
        &self,
        workspace: WorkspaceId,
        [from, to]: [ChangeId; 2],
    ) -> Result<BTreeSet<StepId>> {
        let sql = "SELECT step FROM changes c CROSS JOIN steps s ON s.id = step
                   WHERE c.id > ? AND c.id <= ? AND workspace = ?";
        Ok(self.all(sql, (from, to, workspace), |row| row.get(0))?.into_iter().collect())
    }
}
