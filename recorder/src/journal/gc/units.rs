//! History goes by whole turns, since half a turn could not be undone exactly.

use std::collections::HashMap;

use super::Collected;
use crate::base::error::Result;
use crate::journal::Store;
use crate::model::{Step, StepId, TurnId, WorkspaceId};

/// A whole turn, or one step that belongs to none.
pub(super) struct Unit {
    pub workspace: WorkspaceId,
    pub turn: Option<TurnId>,
    /// Oldest first.
    pub steps: Vec<StepId>,
    /// It has an open call, is an unfinished restore, or a rewind to a bookmark would take it back.
    pub must_stay: bool,
}

impl Unit {
    pub fn last_step(&self) -> StepId {
        self.steps.last().copied().unwrap_or_default()
    }
}

impl Store {
    /// Oldest first.
    pub(super) fn units(&self) -> Result<Vec<Unit>> {
        let sql = "SELECT id, workspace, turn, turn NOT NULL AND turn IN (SELECT turn FROM calls)
                       OR id IN (SELECT restoring FROM workspaces WHERE restoring NOT NULL)
                   FROM steps ORDER BY id";
        let mut units = HashMap::new();
        self.all(sql, [], |row| {
            let (step, turn): (StepId, Option<TurnId>) = (row.get(0)?, row.get(2)?);
            let unit = Unit { workspace: row.get(1)?, turn, steps: vec![], must_stay: row.get(3)? };
            units.entry(turn.ok_or(step)).or_insert(unit).steps.push(step);
            Ok(())
        })?;

        let mut units: Vec<Unit> = units.into_values().collect();
        units.sort_unstable_by_key(Unit::last_step);

        let bookmarks = self.all_bookmarks()?;
        for unit in &mut units {
            let oldest = bookmarks.iter().find(|step| step.workspace == unit.workspace);
            if let Some((step, (_, last))) = oldest.zip(oldest.and_then(Step::bookmark)) {
                unit.must_stay |= unit.last_step() >= step.id
                    || self.last_change_of(unit.last_step())? > Some(last);
            }
        }
        Ok(units)
    }

    pub(super) fn drop_unit(&self, unit: &Unit, collected: &mut Collected) -> Result {
        for &step in &unit.steps {
            let sql = "UPDATE workspaces SET horizon = max(horizon, ?) WHERE id = ?";
            self.run(sql, (self.last_change_of(step)?.unwrap_or_default(), unit.workspace))?;
            for sql in [
                "DELETE FROM reviewed WHERE change IN (SELECT id FROM changes WHERE step = ?)",
                "DELETE FROM changes WHERE step = ?",
                "DELETE FROM marks WHERE step = ?",
                "DELETE FROM notes WHERE step = ?",
                "DELETE FROM steps WHERE id = ?",
            ] {
                self.run(sql, [step])?;
            }
        }
        self.run("DELETE FROM turns WHERE id = ?", [unit.turn])?;
        self.run("DELETE FROM quiet_calls WHERE turn = ?", [unit.turn])?;

        collected.steps += unit.steps.len();
        collected.workspaces.extend(self.workspace(unit.workspace)?.map(|own| own.root));
        Ok(())
    }
}
