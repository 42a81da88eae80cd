//! Makes a journal with lost rows consistent again, and has it say what may be missing.

use crate::base::clock::now;
use crate::base::error::Result;
use crate::journal::Store;
use crate::journal::steps::step;
use crate::model::{Call, Cause, ChangeId, Gap, Step, StepKind, Title};
use crate::words::LOST_PROMPT;

impl Store {
    /// The highest id that was given out in `table` and has no row.
    pub(super) fn last_missing_id(&self, table: &str) -> Result<Option<i64>> {
        let sql = format!(
            "SELECT max(n) FROM (SELECT id - 1 AS n FROM {table}
                                 UNION ALL SELECT seq FROM sqlite_sequence WHERE name = ?)
             WHERE n > 0 AND n NOT IN (SELECT id FROM {table})"
        );
        self.value(&sql, [table])
    }

    /// The last change whose step is lost, so that its turn lacks it.
    pub(super) fn last_stray_change(&self) -> Result<Option<i64>> {
        self.value("SELECT max(id) FROM changes WHERE step NOT IN (SELECT id FROM steps)", [])
    }

    /// Makes up the steps, turns and conversations that other rows refer to. What has no workspace
    /// is dropped. True if none was lost.
    pub(super) fn replace_lost_owners(&self) -> Result<bool> {
        let (before, now, user) = (self.db.total_changes(), now(), StepKind::User as i64);
        self.db.execute_batch(&format!(
            "INSERT INTO steps SELECT step, coalesce(
                     (SELECT id FROM workspaces WHERE instr(path, root) = 1 ORDER BY length(root) DESC),
                     (SELECT max(id) FROM workspaces), 0),
                 NULL, NULL, {now}, '\"User\"', '[]', 0, {user}
                 FROM changes WHERE step NOT IN (SELECT id FROM steps) GROUP BY step;
             DELETE FROM steps WHERE workspace NOT IN (SELECT id FROM workspaces);
             DELETE FROM changes WHERE step NOT IN (SELECT id FROM steps);
             DELETE FROM sessions WHERE workspace NOT IN (SELECT id FROM workspaces);
             INSERT INTO sessions SELECT session, workspace, 'unknown', 'lost-' || session || '-{now}', min(time)
                 FROM steps WHERE session NOT NULL AND session NOT IN (SELECT id FROM sessions) GROUP BY session;
             DELETE FROM turns WHERE session NOT IN (SELECT id FROM sessions);
             INSERT INTO turns (id, session, prompt, time, start, finish)
                 SELECT turn, session, '{LOST_PROMPT}', min(time), coalesce(min(c.id) - 1, 0), max(c.id)
                 FROM steps s LEFT JOIN changes c ON step = s.id
                 WHERE session NOT NULL AND turn NOT NULL AND turn NOT IN (SELECT id FROM turns) GROUP BY turn;"
        ))?;
        Ok(self.db.total_changes() == before)
    }

    /// Lets the restores that may be half done be asked for again. Says whether there were any.
    pub(super) fn reopen_restores(&self, knows_which: bool, lacks_changes: bool) -> Result<bool> {
        let mut has_reopened = false;
        for workspace in self.workspaces()? {
            let suspect = match self.unfinished_restore(workspace.id)? {
                Some(step) if lacks_changes => step,
                None if !knows_which => self.last_step(workspace.id)?,
                _ => continue,
            };
            self.set_unfinished_restore(workspace.id, None)?;
            if !self.step(suspect)?.as_ref().is_some_and(Step::is_restore) {
                continue;
            }

            for (change, was) in self.marks(suspect, |_| true).unwrap_or_default() {
                self.set_status(change, was)?;
            }
            self.run("DELETE FROM marks WHERE step = ?", [suspect])?;
            has_reopened = true;
        }
        Ok(has_reopened)
    }

    /// Changes up to `last` may be missing. A turn that began later has all of its own.
    pub(super) fn cast_doubt(&self, last: ChangeId) -> Result {
        // If the newest are lost, an unused id stands for them.
        self.run("UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'changes'", [])?;
        let last = last.min(self.last_change()?);
        self.run("UPDATE workspaces SET horizon = max(horizon, ?)", [last])?;
        self.run("UPDATE turns SET counted = NULL", [])?;

        // A turn that has lost all its steps would look as if it had made none.
        let sql = "SELECT workspace, session, t.id, t.time FROM turns t JOIN sessions s ON s.id = session
                   WHERE start < ? AND finish IS NOT start AND t.id NOT IN (SELECT turn FROM steps WHERE turn NOT NULL)";
        let stand_in = |row: &rusqlite::Row| {
            Ok(Step {
                workspace: row.get(0)?,
                session: row.get(1)?,
                turn: row.get(2)?,
                time: row.get(3)?,
                cause: Cause::Call {
                    call: Call { title: Title::Lost, ..Call::default() },
                    is_late: false,
                },
                ..Step::default()
            })
        };
        for step in self.all(sql, [last], stand_in)? {
            self.add_step(&step)?;
        }

        let sql = "SELECT id FROM steps s WHERE coalesce(
            (SELECT start FROM turns WHERE id = turn),
            (SELECT min(id) - 1 FROM changes WHERE step = s.id), 0) < ?";
        let steps = self.all(sql, [last], |row| row.get(0))?;
        steps.into_iter().try_for_each(|step| self.add_gap(step, &Gap::Damaged))
    }

    /// All steps, and those of them in doubt.
    pub(super) fn count_doubtful(&self) -> Result<(usize, usize)> {
        let steps = self.all("SELECT * FROM steps", [], step)?;
        Ok((steps.len(), steps.iter().filter(|step| step.gaps.contains(&Gap::Damaged)).count()))
    }
}
