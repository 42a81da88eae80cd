//! Turns a journal of format 1 into one of format 2, in one transaction.

use std::path::PathBuf;

use rusqlite::Row;

use super::Store;
use super::encoding::{Json, Watches};
use super::opening::Format;
use crate::base::error::Result;
use crate::model::{
    Call, CallId, Cause, Gap, Head, Life, OpenCall, Place, Step, StepId, Target, Title, TurnId,
    Verb,
};

/// The tables that are made anew, in the order of both schemas.
const REMADE: [&str; 7] = ["turns", "steps", "changes", "marks", "calls", "notes", "reviewed"];

/// What format 1's sentences on losses had in them.
const LOSSES: [&str; 4] = [
    "what it held was not watched",
    "came from a place that was not watched",
    "in place of the file that the call named",
    "the store was damaged",
];

impl Store {
    /// The caller has the store to itself.
    ///
    /// A repair relies on each table starting on the same page as in a new journal. When a table is
    /// dropped, SQLite moves the newest into its place, so each is replaced before the next is made.
    pub(super) fn migrate(&self) -> Result {
        let statements = || Format::CURRENT.schema.split_inclusive(";\n");
        let create = |start: &str| -> Result {
            let mut wanted = statements().filter(|statement| statement.contains(start));
            wanted.try_for_each(|statement| Ok(self.db.execute_batch(statement)?))
        };

        self.write_durably(|| {
            self.db.execute_batch(
                "DROP INDEX changes_by_path; DROP INDEX changes_by_step; DROP INDEX steps_by_turn;
                 DROP INDEX turns_by_session; DROP INDEX large_contents;
                 ALTER TABLE workspaces ADD identity INTEGER;
                 ALTER TABLE workspaces ADD restoring INTEGER;
                 UPDATE workspaces SET restoring = (SELECT s.id FROM settings JOIN steps s ON s.id = value
                     WHERE name = 'restoring' AND workspace = workspaces.id);
                 DELETE FROM settings WHERE name = 'restoring';",
            )?;

            for table in REMADE {
                self.db.execute_batch(&format!("ALTER TABLE {table} RENAME TO old"))?;
                create(&format!("CREATE TABLE {table} "))?;
                self.copy_old_rows(table)?;
                self.db.execute_batch(&format!(
                    "DELETE FROM sqlite_sequence WHERE name = '{table}';
                     UPDATE sqlite_sequence SET name = '{table}' WHERE name = 'old';
                     DROP TABLE old;"
                ))?;
                self.db.flush_prepared_statement_cache();
            }
            for table in ["quiet_calls", "held", "excluded", "readings", "repositories", "known_pieces"] {
                create(&format!("CREATE TABLE {table} "))?;
            }
            create("CREATE INDEX ")?;

            self.end_old_turns()?;
            Ok(self.db.execute_batch(&Format::CURRENT.pragmas())?)
        })
    }

    fn copy_old_rows(&self, table: &str) -> Result {
        let copy = |columns: &str| -> Result {
            Ok(self.db.execute_batch(&format!("INSERT INTO {table} SELECT {columns} FROM old"))?)
        };

        match table {
            "turns" => {
                copy("id, session, prompt, time, start, NULL, NULL, NULL, NULL")?;
                let read = |row: &Row| Ok((row.get::<_, TurnId>(0)?, old_head(row, 1)?));
                for (turn, head) in self.all("SELECT id, head FROM old", [], read)? {
                    self.run("UPDATE turns SET head = ? WHERE id = ?", (head.map(Json), turn))?;
                }
                Ok(())
            }
            "steps" => {
                let steps = self.all("SELECT * FROM old", [], old_step)?;
                steps.iter().try_for_each(|step| self.put_step(Some(step.id), step).map(drop))
            }
            "changes" => copy("*, NULL, NULL"),
            "marks" => copy("*, NULL"),
            "calls" => {
                let calls = self.all("SELECT * FROM old", [], old_call)?;
                calls.iter().try_for_each(|open| self.save_call(open))
            }
            _ => copy("*"),
        }
    }

    /// Format 1 did not say when a turn ended, but it had by the time that the next one began.
    fn end_old_turns(&self) -> Result {
        self.db.execute_batch(
            "UPDATE turns SET finish = (
                SELECT coalesce((SELECT max(c.id) FROM steps s JOIN changes c ON c.step = s.id
                    WHERE s.workspace = (SELECT workspace FROM sessions WHERE id = turns.session)
                    AND s.turn = turns.id AND c.id <= next.start), turns.start)
                FROM turns next WHERE next.session = turns.session AND next.id > turns.id
                ORDER BY next.id LIMIT 1)",
        )?;

        for mut open in self.open_calls()? {
            let has_ended = self.turn(open.turn)?.is_some_and(|turn| turn.end.is_some());
            open.is_late = has_ended || open.life.is_job();
            // The last turn may have ended too.
            if open.life.is_job() {
                open.watches.retain(|watch| !watch.reach.is_scan());
            }
            self.save_call(&open)?;
        }
        Ok(())
    }
}

/// It was written as "1a2b3c4d5e6f (main)".
fn old_head(row: &Row, column: usize) -> rusqlite::Result<Option<Head>> {
    Ok(row.get::<_, Option<String>>(column)?.map(|text| {
        let on_branch = text.strip_suffix(')').and_then(|text| text.split_once(" ("));
        let (commit, branch) = on_branch.map_or((&*text, None), |(at, name)| (at, Some(name)));
        Head {
            commit: (commit != "no commit").then(|| commit.into()),
            branch: branch.map(Into::into),
        }
    }))
}

/// The first columns of `calls` were those of `steps`.
pub(super) fn old_step(row: &Row) -> rusqlite::Result<Step> {
    let (id, title): (StepId, String) = (row.get(0)?, row.get(6)?);
    let restore = |verb| Cause::Restore { verb, target: old_target(&title) };
    let cause = match row.get(4)? {
        0 => Cause::Call { call: old_facts(row, CallId(id.0))?, is_late: false },
        1 => Cause::User,
        2 => restore(Verb::Undo),
        3 => restore(Verb::Redo),
        4 => restore(Verb::Rewind),
        other => return Err(rusqlite::Error::IntegralValueOutOfRange(4, other)),
    };
    let gap = |text: &str| Gap::Sentence {
        is_loss: LOSSES.iter().any(|words| text.contains(words)),
        text: text.into(),
    };

    Ok(Step {
        id,
        workspace: row.get(1)?,
        session: row.get(2)?,
        turn: row.get(3)?,
        time: row.get(7)?,
        cause,
        gaps: row.get::<_, String>(10)?.lines().map(gap).collect(),
        is_loss_told: false,
    })
}

/// It was written as "t3: its prompt", "to s7: its command" or "s1, s2".
fn old_target(title: &str) -> Target {
    let ids = title.split(": ").next().unwrap_or_default().trim_start_matches("to ").split(", ");
    ids.map(str::parse).collect::<Result<_>>().map_or(Target::Review, Target::Ids)
}

fn old_facts(row: &Row, id: CallId) -> rusqlite::Result<Call> {
    let (tool, text): (String, String) = (row.get(5)?, row.get(6)?);
    let title = match text.strip_prefix(&tool) {
        Some("") => Title::Tool,
        Some(rest) if rest.starts_with(' ') && !["run", "shell"].contains(&&*tool) => {
            Title::Paths(vec![Place(PathBuf::from(&rest[1..]))])
        }
        _ => Title::Command(text),
    };
    Ok(Call {
        id,
        tool,
        title,
        head: old_head(row, 8)?,
        is_complete: row.get(9)?,
        ..Call::default()
    })
}

pub(super) fn old_call(row: &Row) -> rusqlite::Result<OpenCall> {
    let (step, Watches(watches)) = (old_step(row)?, row.get(16)?);
    let life = match row.get(14)? {
        0 => Life::Foreground,
        1 => Life::Subagent,
        2 => Life::Lingering,
        3 => Life::Background,
        other => return Err(rusqlite::Error::IntegralValueOutOfRange(14, other)),
    };

    Ok(OpenCall {
        call: old_facts(row, row.get(11)?)?,
        workspace: step.workspace,
        session: row.get(2)?,
        turn: row.get(3)?,
        time: step.time,
        key: row.get(12)?,
        flag: row.get(13)?,
        life,
        gaps: step.gaps,
        step: (step.id.0 != 0).then_some(step.id),
        job: row.get::<_, bool>(15)?.then(|| watches.clone()),
        watches,
        ..OpenCall::default()
    })
}
