//! The steps that are names for moments.

use super::Store;
use super::steps::step;
use crate::base::error::Result;
use crate::model::{Step, StepId, StepKind, WorkspaceId};

impl Store {
    /// Oldest first.
    pub fn bookmarks(&self, workspace: WorkspaceId) -> Result<Vec<Step>> {
        let sql =
            "SELECT * FROM steps WHERE workspace = ? AND turn IS NULL AND kind = ? ORDER BY id";
        self.all(sql, (workspace, StepKind::Bookmark), step)
    }

    /// Those of every workspace, oldest first.
    pub(super) fn all_bookmarks(&self) -> Result<Vec<Step>> {
        self.all("SELECT * FROM steps WHERE kind = ? ORDER BY id", [StepKind::Bookmark], step)
    }

    pub fn remove_bookmark(&self, id: StepId) -> Result {
        self.run("DELETE FROM steps WHERE id = ? AND kind = ?", (id, StepKind::Bookmark)).map(drop)
    }
}
