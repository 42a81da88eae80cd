//! Workspaces: where they are, whether one is being restored, and moving one.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::Store;
use super::encoding::{below, path_in};
use crate::base::clock::now;
use crate::base::error::Result;
use crate::model::{Identity, StepId, Workspace, WorkspaceId, bytes};

const WORKSPACES: &str = "SELECT id, root, horizon, identity FROM workspaces";

pub(super) fn workspace(row: &Row) -> rusqlite::Result<Workspace> {
    Ok(Workspace {
        id: row.get(0)?,
        root: path_in(row, 1)?.into(),
        horizon: row.get(2)?,
        identity: row.get(3)?,
    })
}

impl Store {
    pub fn workspace_at(&self, root: &Path) -> Result<Option<Workspace>> {
        self.one(&format!("{WORKSPACES} WHERE root = ?"), [bytes(root)], workspace)
    }

    pub fn workspace(&self, id: WorkspaceId) -> Result<Option<Workspace>> {
        self.one(&format!("{WORKSPACES} WHERE id = ?"), [id], workspace)
    }

    /// The last used first.
    pub fn workspaces(&self) -> Result<Vec<Workspace>> {
        self.all(&format!("{WORKSPACES} ORDER BY used DESC, id DESC"), [], workspace)
    }

    /// Notes that what is known below `root` is in use. It keeps its identity if none is given.
    pub fn use_workspace(&self, root: &Path, identity: Option<Identity>) -> Result<WorkspaceId> {
        let sql = "INSERT INTO workspaces (root, used, identity) VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET used = ?2, identity = coalesce(?3, identity) RETURNING id";
        let mut ids = self.all(sql, (bytes(root), now(), identity), |row| row.get(0))?;
        Ok(ids.pop().unwrap_or_default())
    }

    /// The restoring steps that have begun to write and have not ended.
    pub fn unfinished_restores(&self) -> Result<Vec<(WorkspaceId, StepId)>> {
        let sql = "SELECT id, restoring FROM workspaces WHERE restoring NOT NULL";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn unfinished_restore(&self, workspace: WorkspaceId) -> Result<Option<StepId>> {
        let unfinished = self.unfinished_restores()?;
        Ok(unfinished.into_iter().find(|(own, _)| *own == workspace).map(|(_, step)| step))
    }

    pub fn set_unfinished_restore(&self, workspace: WorkspaceId, step: Option<StepId>) -> Result {
        self.has_news.set(step.is_none());
        self.run("UPDATE workspaces SET restoring = ? WHERE id = ?", (step, workspace)).map(drop)
    }

    /// Has all that was recorded at or below `old` be about `new`, where nothing is recorded yet.
    pub fn move_history(&self, old: &Path, new: &Path) -> Result {
        let ([start, end], rest) = (below(old), bytes(old).len() as i64 + 1);
        let [new_start, new_end] = below(new);

        self.write(|| {
            let sql = "DELETE FROM known WHERE path = ? OR path > ? AND path < ?";
            self.run(sql, (bytes(new), new_start, new_end))?;
            self.doubt_known()?;

            let columns =
                [("known", "path"), ("changes", "path"), ("marks", "moved"), ("repositories", "path"),
("excluded", "path"), ("excluded", "origin"), ("workspaces", "root")];
            for (table, column) in columns {
                let sql = format!(
                    "UPDATE OR IGNORE {table} SET {column} = unhex(hex(?1) || hex(substr({column}, ?2)))
                     WHERE {column} = ?3 OR {column} > ?4 AND {column} < ?5"
                );
                self.run(&sql, (bytes(new), rest, bytes(old), &start, &end))?;
            }

            for mut open in self.open_calls()? {
                for watch in open.watches.iter_mut().chain(open.job.iter_mut().flatten()) {
                    if let Ok(rest) = watch.path.strip_prefix(old) {
                        watch.path = new.components().chain(rest.components()).collect::<PathBuf>();
                    }
                }
                self.save_call(&open)?;
            }
            Ok(())
        })
    }
}
