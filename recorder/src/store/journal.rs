//! Steps and their changes.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::Store;
use super::encoding::{bytes, path_in, stored_as_number};
use crate::error::Result;
use crate::state::State;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StepKind {
    Call = 0,
    /// A change that no call explains.
    #[default]
    External = 1,
    Undo = 2,
    Redo = 3,
    Rewind = 4,
}

impl StepKind {
    pub fn is_restore(self) -> bool {
        !matches!(self, Self::Call | Self::External)
    }
}

stored_as_number!(StepKind: Call, External, Undo, Redo, Rewind);

#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub id: i64,
    pub workspace: i64,
    pub session: Option<i64>,
    /// Only calls belong to a turn.
    pub turn: Option<i64>,
    pub kind: StepKind,
    pub tool: String,
    /// The command, or what else says what it did.
    pub title: String,
    pub time: i64,
    /// Where git's `HEAD` was when it began.
    pub head: Option<String>,
    /// The call named all that it could change.
    pub is_complete: bool,
    /// What could not be watched, one sentence a line.
    pub gaps: String,
}

impl Step {
    /// What it was, for a person.
    pub fn label(&self) -> String {
        match self.kind {
            StepKind::Call => self.title.clone(),
            StepKind::External => "external: no call explains it".into(),
            StepKind::Undo => format!("undo {}", self.title),
            StepKind::Redo => format!("redo of {}", self.title),
            StepKind::Rewind => format!("rewind {}", self.title),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Live = 0,
    Undone = 1,
    /// An undo could not take it back, and said so.
    Skipped = 2,
    /// A review has reverted some of its hunks.
    Partial = 3,
}

stored_as_number!(Status: Live, Undone, Skipped, Partial);

/// One path's state before and after. A step that was looked at while it ran can have several for a path.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub id: i64,
    pub step: i64,
    pub path: PathBuf,
    pub before: State,
    pub after: State,
    /// The call said so. Otherwise it was observed, and could be the user's own save.
    pub is_named: bool,
    pub status: Status,
}

const STEPS: &str =
    "SELECT id, workspace, session, turn, kind, tool, title, time, head, complete, gaps FROM steps";
pub(super) const CHANGES: &str =
    "SELECT c.id, step, path, before, after, named, status FROM changes c";

pub(super) fn step(row: &Row) -> rusqlite::Result<Step> {
    Ok(Step {
        id: row.get(0)?,
        workspace: row.get(1)?,
        session: row.get(2)?,
        turn: row.get(3)?,
        kind: row.get(4)?,
        tool: row.get(5)?,
        title: row.get(6)?,
        time: row.get(7)?,
        head: row.get(8)?,
        is_complete: row.get(9)?,
        gaps: row.get(10)?,
    })
}

pub(super) fn change(row: &Row) -> rusqlite::Result<Change> {
    Ok(Change {
        id: row.get(0)?,
        step: row.get(1)?,
        path: path_in(row, 2)?.into(),
        before: row.get(3)?,
        after: row.get(4)?,
        is_named: row.get(5)?,
        status: row.get(6)?,
    })
}

impl Store {
    /// Gives the new step's id. The one in `step` is not used.
    pub fn add_step(&self, step: &Step) -> Result<i64> {
        let Step {
            workspace, session, turn, kind, tool, title, time, head, is_complete, gaps, ..
        } = step;
        let sql = "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.insert(
            sql,
            (workspace, session, turn, kind, tool, title, time, head, is_complete, gaps),
        )
    }

    pub fn add_gap(&self, step: i64, gap: &str) -> Result {
        let sql =
            "UPDATE steps SET gaps = gaps || ?2 || char(10) WHERE id = ?1 AND instr(gaps, ?2) = 0";
        self.run(sql, (step, gap)).map(drop)
    }

    pub fn step(&self, id: i64) -> Result<Option<Step>> {
        self.one(&format!("{STEPS} WHERE id = ?"), [id], step)
    }

    /// The steps of a turn, or with `None` those of no turn. Oldest first.
    pub fn steps(&self, workspace: i64, turn: Option<i64>) -> Result<Vec<Step>> {
        self.all(
            &format!("{STEPS} WHERE workspace = ? AND turn IS ? ORDER BY id"),
            (workspace, turn),
            step,
        )
    }

    pub fn add_change(
        &self,
        step: i64,
        path: &Path,
        before: &State,
        after: &State,
        is_named: bool,
    ) -> Result<i64> {
        self.has_news.set(true);
        let sql = "INSERT INTO changes (step, path, before, after, named) VALUES (?, ?, ?, ?, ?)";
        self.insert(sql, (step, bytes(path), before, after, is_named))
    }

    pub fn update_change(&self, change: &Change) -> Result {
        let sql = "UPDATE changes SET before = ?, after = ?, named = ? WHERE id = ?";
        self.run(sql, (&change.before, &change.after, change.is_named, change.id)).map(drop)
    }

    pub fn remove_change(&self, id: i64) -> Result {
        self.run("DELETE FROM changes WHERE id = ?", [id]).map(drop)
    }

    /// Oldest first, as all lists of changes are.
    pub fn changes(&self, step: i64) -> Result<Vec<Change>> {
        self.all(&format!("{CHANGES} WHERE step = ? ORDER BY id"), [step], change)
    }

    pub fn changes_of_turn(&self, workspace: i64, turn: i64) -> Result<Vec<Change>> {
        let sql = format!(
            "{CHANGES} JOIN steps s ON s.id = step WHERE workspace = ? AND turn = ? ORDER BY c.id"
        );
        self.all(&sql, [workspace, turn], change)
    }

    pub fn changes_since(&self, workspace: i64, last: i64) -> Result<Vec<Change>> {
        let sql = format!(
            "{CHANGES} CROSS JOIN steps s ON s.id = step WHERE workspace = ? AND c.id > ? ORDER BY c.id"
        );
        self.all(&sql, [workspace, last], change)
    }

    /// Every path that a step of the workspace has changed, in order.
    pub fn changed_paths(&self, workspace: i64) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM changes JOIN steps s ON s.id = step WHERE workspace = ? ORDER BY path";
        self.all(sql, [workspace], |row| Ok(path_in(row, 0)?.into()))
    }

    pub fn latest_change(&self, path: &Path) -> Result<Option<Change>> {
        self.one(
            &format!("{CHANGES} WHERE path = ? ORDER BY id DESC LIMIT 1"),
            [bytes(path)],
            change,
        )
    }

    /// The changes to `path` after the change `last`.
    pub fn later_changes(&self, path: &Path, last: i64) -> Result<Vec<Change>> {
        self.all(
            &format!("{CHANGES} WHERE path = ? AND id > ? ORDER BY id"),
            (bytes(path), last),
            change,
        )
    }

    pub fn last_change_of(&self, step: i64) -> Result<Option<i64>> {
        self.number("SELECT max(id) FROM changes WHERE step = ?", [step])
    }

    pub fn last_change(&self) -> Result<i64> {
        Ok(self.number("SELECT seq FROM sqlite_sequence WHERE name = 'changes'", [])?.unwrap_or(0))
    }

    /// Gives a change a new status, and remembers the old one for when the step `by` is taken back.
    pub fn mark(&self, by: Option<i64>, change: i64, status: Status) -> Result {
        if let Some(by) = by {
            self.run(
                "INSERT OR IGNORE INTO marks SELECT ?, id, status FROM changes WHERE id = ?",
                [by, change],
            )?;
        }
        self.run("UPDATE changes SET status = ? WHERE id = ?", (status, change)).map(drop)
    }

    /// Visits each change that a step marked, with its path and the status that it had before.
    pub fn marks(
        &self,
        step: i64,
        mut wanted: impl FnMut(&Path) -> bool,
    ) -> Result<Vec<(i64, Status)>> {
        let sql = "SELECT change, was, path FROM marks m JOIN changes c ON c.id = change WHERE m.step = ?";
        let read = |row: &Row| {
            wanted(path_in(row, 2)?).then(|| Ok((row.get(0)?, row.get(1)?))).transpose()
        };
        Ok(self.all(sql, [step], read)?.into_iter().flatten().collect())
    }

    /// The conversations whose changes a step marked.
    pub fn sessions_marked_by(&self, step: i64) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT session FROM marks m JOIN changes c ON c.id = change JOIN steps s ON s.id = c.step
                   WHERE m.step = ? AND session NOT NULL";
        self.all(sql, [step], |row| row.get(0))
    }

    /// The restoring step that has begun to write and has not ended.
    pub fn unfinished_step(&self) -> Result<Option<i64>> {
        self.setting("restoring")
    }

    pub fn set_unfinished_step(&self, step: Option<i64>) -> Result {
        self.has_news.set(step.is_none());
        self.set("restoring", step)
    }
}
