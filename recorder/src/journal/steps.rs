//! Steps, and what they lack.

use rusqlite::Row;

use super::Store;
use super::encoding::Json;
use crate::base::error::Result;
use crate::model::{Gap, SessionId, Step, StepId, TurnId, WorkspaceId};

pub(super) fn step(row: &Row) -> rusqlite::Result<Step> {
    let (Json(cause), Json(gaps)) = (row.get(5)?, row.get(6)?);
    Ok(Step {
        id: row.get(0)?,
        workspace: row.get(1)?,
        session: row.get(2)?,
        turn: row.get(3)?,
        time: row.get(4)?,
        cause,
        gaps,
        is_loss_told: row.get(7)?,
    })
}

impl Store {
    /// Gives the new step's id. The one in `step` is not used.
    pub fn add_step(&self, step: &Step) -> Result<StepId> {
        self.put_step(None, step)
    }

    pub(super) fn put_step(&self, id: Option<StepId>, step: &Step) -> Result<StepId> {
        let Step { workspace, session, turn, time, cause, gaps, is_loss_told, .. } = step;
        let values = (
            id,
            workspace,
            session,
            turn,
            time,
            Json(cause),
            Json(gaps),
            is_loss_told,
            step.kind(),
        );
        self.insert("REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(StepId)
    }

    /// Does nothing if the step has it already.
    pub fn add_gap(&self, id: StepId, gap: &Gap) -> Result {
        if let Some(mut step) = self.step(id)?.filter(|step| !step.gaps.contains(gap)) {
            step.gaps.push(gap.clone());
            step.is_loss_told &= !gap.is_loss();
            self.put_step(Some(id), &step)?;
        }
        Ok(())
    }

    pub fn mark_loss_told(&self, step: StepId) -> Result {
        self.run("UPDATE steps SET told = 1 WHERE id = ?", [step]).map(drop)
    }

    pub fn step(&self, id: StepId) -> Result<Option<Step>> {
        self.one("SELECT * FROM steps WHERE id = ?", [id], step)
    }

    /// The steps of a turn, or with `None` those of no turn. Oldest first.
    pub fn steps(&self, workspace: WorkspaceId, turn: Option<TurnId>) -> Result<Vec<Step>> {
        let sql = "SELECT * FROM steps WHERE workspace = ? AND turn IS ? ORDER BY id";
        self.all(sql, (workspace, turn), step)
    }

    /// Oldest first.
    pub fn steps_after(&self, workspace: WorkspaceId, last: StepId) -> Result<Vec<Step>> {
        let sql = "SELECT * FROM steps NOT INDEXED WHERE id > ? AND workspace = ? ORDER BY id";
        self.all(sql, (last, workspace), step)
    }

    pub fn last_step(&self, workspace: WorkspaceId) -> Result<StepId> {
        let sql = "SELECT id FROM steps NOT INDEXED WHERE workspace = ? ORDER BY id DESC LIMIT 1";
        Ok(self.value(sql, [workspace])?.unwrap_or_default())
    }

    /// A text that changes whenever a turn or a call begins or ends, or a step is made or grows.
    pub fn revision(&self) -> Result<String> {
        let sql = "SELECT concat_ws(' ', (SELECT group_concat(seq) FROM sqlite_sequence), (SELECT total(id % 1000000) FROM calls),
                   (SELECT count(finish) FROM (SELECT finish FROM turns ORDER BY id DESC LIMIT 100)))";
        Ok(self.value(sql, [])?.unwrap_or_default())
    }

    /// Has the session's model told of a restoring step at its next turn.
    pub fn add_note(&self, session: SessionId, step: StepId) -> Result {
        self.run("INSERT OR IGNORE INTO notes VALUES (?, ?)", (session, step)).map(drop)
    }

    /// Oldest first.
    pub fn take_notes(&self, session: SessionId) -> Result<Vec<StepId>> {
        let sql = "DELETE FROM notes WHERE session = ? RETURNING step";
        let mut steps: Vec<StepId> = self.all(sql, [session], |row| row.get(0))?;
        steps.sort_unstable();
        Ok(steps)
    }
}
