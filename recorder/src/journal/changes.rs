//! The changes of steps, and the marks that restores leave on them. Lists are oldest first.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::Store;
use super::encoding::{below, path_in};
use crate::base::error::Result;
use crate::base::places::is_scannable;
use crate::model::{
    Change, ChangeId, Content, Identity, NewChange, SessionId, State, Status, StepId, StepKind,
    TurnId, Workspace, WorkspaceId, bytes,
};

pub(super) const NAMED: u8 = 1;
const LOG: u8 = 2;
pub(super) const CONTESTED: u8 = 4;
pub(super) const REBUILDABLE: u8 = 8;

/// Those to paths. A query goes on with `AND`.
pub(super) const CHANGES: &str = "SELECT * FROM changes WHERE piece IS NULL";
/// The same, with the columns of their steps at hand.
pub(super) const CHANGES_IN_STEPS: &str =
    "SELECT c.* FROM changes c JOIN steps s ON s.id = step WHERE piece IS NULL";

pub(super) fn change(row: &Row) -> rusqlite::Result<Change> {
    let flags: u8 = row.get(5)?;
    Ok(Change {
        id: row.get(0)?,
        step: row.get(1)?,
        path: path_in(row, 2)?.into(),
        before: row.get(3)?,
        after: row.get(4)?,
        status: row.get(6)?,
        identity: row.get(7)?,
        is_named: flags & NAMED != 0,
        is_log: flags & LOG != 0,
        is_contested: flags & CONTESTED != 0,
        is_rebuildable: flags & REBUILDABLE != 0,
    })
}

fn flags(is_named: bool, is_log: bool, is_contested: bool, is_rebuildable: bool) -> u8 {
    u8::from(is_named) * NAMED
        + u8::from(is_log) * LOG
        + u8::from(is_contested) * CONTESTED
        + u8::from(is_rebuildable) * REBUILDABLE
}

impl Store {
    pub fn add_change(&self, step: StepId, new: NewChange) -> Result {
        self.has_news.set(true);
        let flags = flags(new.is_named, new.is_log, new.is_contested, new.is_rebuildable);
        let sql = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, NULL)";
        self.run(sql, (step, bytes(new.path), new.before, new.after, flags, new.identity)).map(drop)
    }

    pub fn update_change(&self, change: &Change) -> Result {
        let flags =
            flags(change.is_named, change.is_log, change.is_contested, change.is_rebuildable);
        let sql = "UPDATE changes SET before = ?, after = ?, flags = ?, identity = ? WHERE id = ?";
        self.run(sql, (&change.before, &change.after, flags, change.identity, change.id)).map(drop)
    }

    /// Has all history know the files with these prints by other contents.
    pub fn relabel(&self, contents: &HashMap<u64, Content>) -> Result {
        if contents.is_empty() {
            return Ok(());
        }

        // Of all states, those of files without a copy start with the highest byte.
        let sql = format!("{CHANGES} AND max(before, after) >= x'77'");
        let mut steps = HashMap::new();
        for mut change in self.all(&sql, [], change)? {
            let mut is_touched = false;
            for state in [&mut change.before, &mut change.after] {
                if let Some(&content) = state.print().and_then(|print| contents.get(&print)) {
                    state.set_content(content);
                    is_touched = true;
                }
            }
            if is_touched {
                self.update_change(&change)?;
                steps.insert(change.step, change.id);
            }
        }
        steps.into_values().try_for_each(|change| self.outdate_counts_of(change))
    }

    /// Files a change that was taken for the user's under a restore. A step that this empties goes.
    pub fn give_to_restore(&self, change: &Change, restore: StepId) -> Result {
        let sql = "UPDATE changes SET step = ?, flags = flags | ? WHERE id = ?";
        self.run(sql, (restore, NAMED, change.id))?;
        let sql = "DELETE FROM steps WHERE id = ?1 AND gaps = '[]'
                   AND NOT EXISTS (SELECT 1 FROM changes WHERE step = ?1)";
        self.run(sql, [change.step]).map(drop)
    }

    pub fn remove_change(&self, id: ChangeId) -> Result {
        self.run("DELETE FROM changes WHERE id = ?", [id]).map(drop)
    }

    pub fn changes(&self, step: StepId) -> Result<Vec<Change>> {
        self.all(&format!("{CHANGES} AND step = ? ORDER BY id"), [step], change)
    }

    pub fn undone_changes(&self, step: StepId) -> Result<Vec<Change>> {
        let sql = format!("{CHANGES} AND step = ? AND status = ? ORDER BY id");
        self.all(&sql, (step, Status::Undone), change)
    }

    pub fn count_changes(&self, step: StepId) -> Result<i64> {
        Ok(self.value("SELECT count(*) FROM changes WHERE step = ?", [step])?.unwrap_or(0))
    }

    /// Whether a restore has been over any of the step's changes.
    pub fn has_marked_changes(&self, step: StepId) -> Result<bool> {
        let sql = "SELECT 1 FROM changes WHERE step = ? AND status != ?";
        Ok(self.value(sql, (step, Status::Live))?.unwrap_or(false))
    }

    /// The same event, as it was recorded for other conversations.
    pub fn twins_of(&self, id: ChangeId) -> Result<Vec<Change>> {
        let own = self.one(&format!("{CHANGES} AND id = ?"), [id], change)?;
        let Some(own) = own.filter(|own| own.is_contested) else { return Ok(Vec::new()) };

        let chain = self.later_changes(&own.path, ChangeId(0))?;
        let mut events = chain.chunk_by(Change::is_twin_of);
        let event = events.find(|event| event.iter().any(|change| change.id == id));
        Ok(event.into_iter().flatten().filter(|change| change.id != id).cloned().collect())
    }

    pub fn changes_of_turn(&self, workspace: WorkspaceId, turn: TurnId) -> Result<Vec<Change>> {
        let sql = format!("{CHANGES_IN_STEPS} AND workspace = ? AND turn = ?");
        let mut changes = self.all(&sql, (workspace, turn), change)?;
        changes.sort_unstable_by_key(|change| change.id);
        Ok(changes)
    }

    /// Those of its steps, and what workspaces outside it have changed in it.
    pub fn changes_since(&self, workspace: &Workspace, last: ChangeId) -> Result<Vec<Change>> {
        let sql = format!(
            "{CHANGES_IN_STEPS} AND c.id > ?2 AND (+workspace = ?1 OR +path > ?3 AND +path < ?4
                AND +workspace NOT IN (SELECT id FROM workspaces WHERE root > ?3 AND root < ?4)) ORDER BY c.id"
        );
        let [start, end] = below(&workspace.root);
        let end = if is_scannable(&workspace.root) { end } else { start.clone() };
        self.all(&sql, (workspace.id, last, start, end), change)
    }

    /// Every path that a step of the workspace has changed, in order.
    pub fn changed_paths(&self, workspace: WorkspaceId) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM changes JOIN steps s ON s.id = step
                   WHERE workspace = ? AND piece IS NULL ORDER BY path";
        self.all(sql, [workspace], |row| Ok(path_in(row, 0)?.into()))
    }

    /// The names that one file or directory has had.
    pub fn paths_of(&self, identity: Identity) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM changes WHERE identity = ? AND after IS NOT ?";
        self.all(sql, (identity, State::Absent), |row| Ok(path_in(row, 0)?.into()))
    }

    pub fn latest_change(&self, path: &Path) -> Result<Option<Change>> {
        self.one(&format!("{CHANGES} AND path = ? ORDER BY id DESC LIMIT 1"), [bytes(path)], change)
    }

    /// The changes to `path` after the change `last`.
    pub fn later_changes(&self, path: &Path, last: ChangeId) -> Result<Vec<Change>> {
        let sql = format!("{CHANGES} AND path = ? AND id > ? ORDER BY id");
        self.all(&sql, (bytes(path), last), change)
    }

    /// The conversations that have changed something below `directory`, the latest first.
    pub fn sessions_at_work_below(&self, directory: &Path) -> Result<Vec<SessionId>> {
        let sql = "SELECT session FROM changes c CROSS JOIN steps s ON s.id = step
                   WHERE path > ? AND path < ? AND turn NOT NULL GROUP BY session ORDER BY max(c.id) DESC";
        self.all(sql, below(directory), |row| row.get(0))
    }

    pub fn last_change_of(&self, step: StepId) -> Result<Option<ChangeId>> {
        self.value("SELECT max(id) FROM changes WHERE step = ?", [step])
    }

    pub fn last_change_of_turn(
        &self,
        workspace: WorkspaceId,
        turn: TurnId,
    ) -> Result<Option<ChangeId>> {
        let sql = "SELECT max((SELECT max(id) FROM changes WHERE step = s.id)) FROM steps s
                   WHERE workspace = ? AND turn = ?";
        self.value(sql, (workspace, turn))
    }

    pub fn last_change(&self) -> Result<ChangeId> {
        let sql = "SELECT seq FROM sqlite_sequence WHERE name = 'changes'";
        Ok(self.value(sql, [])?.unwrap_or_default())
    }

    /// Remembers a change's status, for when the step `by` is taken back or cannot write its file.
    pub fn add_mark(&self, by: StepId, change: ChangeId, moved_to: Option<&Path>) -> Result {
        let sql = "INSERT OR IGNORE INTO marks SELECT ?, id, status, ? FROM changes WHERE id = ?";
        self.run(sql, (by, moved_to.map(bytes), change)).map(drop)
    }

    pub fn set_status(&self, change: ChangeId, status: Status) -> Result {
        self.run("UPDATE changes SET status = ? WHERE id = ?", (status, change)).map(drop)
    }

    /// What had happened to `path` before the change `first`, newest first, back to when a restore
    /// wrote it or it was made. Nothing, unless some of that counts as undone.
    pub fn undone_past(&self, path: &Path, first: ChangeId) -> Result<Vec<Change>> {
        let sql = format!(
            "{CHANGES} AND path = ?1 AND id < ?2
             AND EXISTS (SELECT 1 FROM changes WHERE path = ?1 AND id < ?2 AND +status = ?3)
             AND id > ifnull((SELECT max(c.id) FROM changes c CROSS JOIN steps s ON s.id = step
                              WHERE path = ?1 AND c.id < ?2 AND (kind >= ?4 OR after = ?5)), 0)
             ORDER BY id DESC"
        );
        self.all(&sql, (bytes(path), first, Status::Undone, StepKind::Undo, State::Absent), change)
    }

    /// The changes that a step marked at the `wanted` paths, with the statuses that they had before.
    pub fn marks(
        &self,
        step: StepId,
        mut wanted: impl FnMut(&Path) -> bool,
    ) -> Result<Vec<(ChangeId, Status)>> {
        let sql =
            "SELECT change, was, coalesce(moved, path) FROM marks m JOIN changes c ON c.id = change
                   WHERE m.step = ?";
        let read = |row: &Row| {
            wanted(path_in(row, 2)?).then(|| Ok((row.get(0)?, row.get(1)?))).transpose()
        };
        Ok(self.all(sql, [step], read)?.into_iter().flatten().collect())
    }

    /// The conversations whose changes a step marked.
    pub fn sessions_marked_by(&self, step: StepId) -> Result<Vec<SessionId>> {
        let sql = "SELECT DISTINCT session FROM marks m JOIN changes c ON c.id = change JOIN steps s ON s.id = c.step
                   WHERE m.step = ? AND session NOT NULL";
        self.all(sql, [step], |row| row.get(0))
    }
}
