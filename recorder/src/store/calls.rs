//! Calls that have begun and are not known to be over.

use std::path::PathBuf;

use super::encoding::{bytes, path_in, stored_as_number};
use super::{Flag, Step, StepKind, Store};
use crate::error::Result;

/// How much of a path is watched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reach {
    Entry = 0,
    /// All at and below it, except the insides of repositories that are already there.
    Tree = 1,
    /// All at and below it.
    WholeTree = 2,
    /// The children whose names match the pattern, each as a whole tree.
    Children = 3,
    /// What a scan sees.
    Scan = 4,
    /// What a scan sees, for a call that named the work tree.
    Worktree = 5,
    /// Nothing: it lies in what the call named, but could not be looked into.
    Blind = 6,
}

stored_as_number!(Reach: Entry, Tree, WholeTree, Children, Scan, Worktree, Blind);

impl Reach {
    pub fn is_scan(self) -> bool {
        matches!(self, Self::Scan | Self::Worktree)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Watch {
    pub path: PathBuf,
    pub reach: Reach,
    pub pattern: String,
}

impl Watch {
    pub fn new(path: impl Into<PathBuf>, reach: Reach) -> Self {
        Self { path: path.into(), reach, pattern: String::new() }
    }
}

/// What proves that a call is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Life {
    /// Its after-hook, or the end of the turn.
    Foreground = 0,
    /// Its after-hook, or the end of a turn that leaves no work running.
    Subagent = 1,
    /// The end of the turn: it has left a job behind that the host does not know of.
    Lingering = 2,
    /// The host's word, or the end of a turn that leaves no work running.
    Background = 3,
}

stored_as_number!(Life: Foreground, Subagent, Lingering, Background);

#[derive(Clone, Debug)]
pub(crate) struct OpenCall {
    pub id: i64,
    /// The host's id for it.
    pub key: String,
    pub life: Life,
    /// Its step. The id is 0 until it has changed something.
    pub step: Step,
    /// Sorted.
    pub watches: Vec<Watch>,
}

impl Store {
    pub fn add_call(&self, call: &OpenCall) -> Result {
        let Step { session, turn, tool, title, time, head, is_complete, gaps, .. } = &call.step;
        let sql = "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)";
        let id = self.insert(
            sql,
            (session, turn, &call.key, tool, title, time, head, is_complete, gaps, call.life),
        )?;
        for Watch { path, reach, pattern } in &call.watches {
            self.run(
                "INSERT OR IGNORE INTO watches VALUES (?, ?, ?, ?)",
                (id, bytes(path), reach, pattern),
            )?;
        }
        Ok(())
    }

    /// Those of all workspaces, oldest first.
    pub fn open_calls(&self) -> Result<Vec<OpenCall>> {
        let sql = "SELECT c.id, c.key, life, step, workspace, session, turn, tool, title, c.time, head, complete, gaps
                   FROM calls c JOIN sessions s ON s.id = session ORDER BY c.id";
        let mut calls = self.all(sql, [], |row| {
            let step = Step {
                id: row.get::<_, Option<i64>>(3)?.unwrap_or(0),
                workspace: row.get(4)?,
                session: row.get(5)?,
                turn: row.get(6)?,
                kind: StepKind::Call,
                tool: row.get(7)?,
                title: row.get(8)?,
                time: row.get(9)?,
                head: row.get(10)?,
                is_complete: row.get(11)?,
                gaps: row.get(12)?,
            };
            Ok(OpenCall {
                id: row.get(0)?,
                key: row.get(1)?,
                life: row.get(2)?,
                step,
                watches: Vec::new(),
            })
        })?;
        for call in &mut calls {
            call.watches = self.all(
                "SELECT path, kind, pattern FROM watches WHERE call = ?",
                [call.id],
                |row| {
                    Ok(Watch {
                        path: path_in(row, 0)?.into(),
                        reach: row.get(1)?,
                        pattern: row.get(2)?,
                    })
                },
            )?;
            call.watches.sort_unstable();
        }
        Ok(calls)
    }

    /// The call's step, which is made when it is first needed.
    pub fn step_for(&self, call: &mut OpenCall) -> Result<i64> {
        if call.step.id == 0 {
            call.step.id = self.add_step(&call.step)?;
            self.run("UPDATE calls SET step = ? WHERE id = ?", [call.step.id, call.id])?;
        }
        Ok(call.step.id)
    }

    pub fn set_life(&self, call: i64, life: Life) -> Result {
        self.run("UPDATE calls SET life = ? WHERE id = ?", (life, call)).map(drop)
    }

    pub fn close_call(&self, call: &OpenCall) -> Result {
        self.run("DELETE FROM watches WHERE call = ?", [call.id])?;
        self.run("DELETE FROM calls WHERE id = ?", [call.id])?;
        if let Some(session) = self.session(call.step.session.unwrap_or(0))? {
            Flag::open_call(&self.directory, &session.host, &session.key, &call.key).clear();
        }
        Ok(())
    }
}
