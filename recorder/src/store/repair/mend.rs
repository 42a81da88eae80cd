//! Makes a journal with lost rows consistent again, and has it say what may be missing.

use crate::clock::now;
use crate::error::Result;
use crate::store::{StepKind, Store};

const GAP: &str = "the store was damaged, and changes of this step or its turn may be missing";

impl Store {
    /// The highest id that was given out in `table` and has no row.
    pub(super) fn last_missing_id(&self, table: &str) -> Result<Option<i64>> {
        let sql = format!(
            "SELECT max(n) FROM (SELECT id - 1 AS n FROM {table}
                                 UNION ALL SELECT seq FROM sqlite_sequence WHERE name = ?)
             WHERE n > 0 AND n NOT IN (SELECT id FROM {table})"
        );
        self.number(&sql, [table])
    }

    /// The last change whose step is lost, so that its turn lacks it.
    pub(super) fn last_stray_change(&self) -> Result<Option<i64>> {
        self.number("SELECT max(id) FROM changes WHERE step NOT IN (SELECT id FROM steps)", [])
    }

    /// Makes up the steps, turns and conversations that other rows refer to. What has no workspace
    /// is dropped. True if none was lost.
    pub(super) fn replace_lost_owners(&self) -> Result<bool> {
        let (before, now, external) = (self.db.total_changes(), now(), StepKind::External as i64);
        self.db.execute_batch(&format!(
            "INSERT INTO steps SELECT step, coalesce(
                     (SELECT id FROM workspaces WHERE instr(path, root) = 1 ORDER BY length(root) DESC),
                     (SELECT max(id) FROM workspaces), 0),
                 NULL, NULL, {external}, '', '', {now}, NULL, 1, ''
                 FROM changes WHERE step NOT IN (SELECT id FROM steps) GROUP BY step;
             DELETE FROM steps WHERE workspace NOT IN (SELECT id FROM workspaces);
             DELETE FROM changes WHERE step NOT IN (SELECT id FROM steps);
             DELETE FROM sessions WHERE workspace NOT IN (SELECT id FROM workspaces);
             INSERT INTO sessions SELECT session, workspace, 'unknown', 'lost-' || session || '-{now}', min(time)
                 FROM steps WHERE session NOT NULL AND session NOT IN (SELECT id FROM sessions) GROUP BY session;
             DELETE FROM turns WHERE session NOT IN (SELECT id FROM sessions);
             INSERT INTO turns SELECT turn, session, '(its prompt is lost)', min(time), coalesce(min(c.id) - 1, 0), NULL
                 FROM steps s LEFT JOIN changes c ON step = s.id
                 WHERE session NOT NULL AND turn NOT NULL AND turn NOT IN (SELECT id FROM turns) GROUP BY turn;"
        ))?;
        Ok(self.db.total_changes() == before)
    }

    /// If the last step is a restore, which may be half done, lets it be asked for again.
    pub(super) fn reopen_last_restore(&self) -> Result<bool> {
        self.set_unfinished_step(None)?;
        let last = self.number("SELECT max(id) FROM steps", [])?.unwrap_or(0);
        if !self.step(last)?.is_some_and(|step| step.kind.is_restore()) {
            return Ok(false);
        }
        for (change, was) in self.marks(last, |_| true).unwrap_or_default() {
            self.mark(None, change, was)?;
        }
        self.run("DELETE FROM marks WHERE step = ?", [last])?;
        Ok(true)
    }

    /// Changes up to `last` may be missing. A turn that began later has all of its own.
    pub(super) fn cast_doubt(&self, last: i64) -> Result {
        // If the newest are lost, an unused id stands for them.
        self.run("UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'changes'", [])?;
        let last = last.min(self.last_change()?);
        self.run("UPDATE workspaces SET horizon = max(horizon, ?)", [last])?;
        // A turn that has lost all its changes would look as if it had made none.
        let sql = "UPDATE turns SET prompt = ?1 || prompt WHERE start < ?2 AND instr(prompt, ?1) = 0
            AND id NOT IN (SELECT turn FROM steps s JOIN changes ON step = s.id WHERE turn NOT NULL)";
        self.run(sql, ("(the store was damaged, and its changes may be lost) ", last))?;
        let sql = "SELECT id FROM steps s WHERE coalesce(
            (SELECT start FROM turns WHERE id = turn),
            (SELECT min(id) - 1 FROM changes WHERE step = s.id), 0) < ?";
        let steps: Vec<i64> = self.all(sql, [last], |row| row.get(0))?;
        steps.into_iter().try_for_each(|step| self.add_gap(step, GAP))
    }

    /// All steps, and those of them in doubt.
    pub(super) fn count_doubtful(&self) -> Result<(usize, usize)> {
        let marked: Vec<bool> =
            self.all("SELECT instr(gaps, ?) > 0 FROM steps", [GAP], |row| row.get(0))?;
        Ok((marked.len(), marked.iter().filter(|&&it| it).count()))
    }
}
