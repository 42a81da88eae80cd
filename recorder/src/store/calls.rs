//! Calls that have begun and are not known to be over.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use super::encoding::{Watches, stored_as_number, watches_as_bytes};
use super::journal::step;
use super::{Flag, Step, Store};
use crate::error::Result;

/// How much of a path is watched. The numbers are stored.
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

impl Reach {
    pub const ALL: [Self; 7] = [
        Self::Entry,
        Self::Tree,
        Self::WholeTree,
        Self::Children,
        Self::Scan,
        Self::Worktree,
        Self::Blind,
    ];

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
    /// It is set while the call is open.
    pub flag: Flag,
    pub life: Life,
    /// It will go on after it has returned, though the host does not say so.
    pub leaves_a_job: bool,
    /// Its step. The id is 0 until it has changed something.
    pub step: Step,
    /// Sorted.
    pub watches: Vec<Watch>,
}

impl Store {
    /// `open` are the calls that are open now. The id in `call` is not used.
    pub fn add_call(&self, call: &OpenCall, open: &[OpenCall]) -> Result {
        // An id must not come round again, and one from the clock costs no write.
        let clock = UNIX_EPOCH.elapsed().map_or(0, |it| it.as_micros() as i64);
        let id = open.last().map_or(clock, |last| clock.max(last.id.saturating_add(1)));
        let OpenCall { key, flag, life, leaves_a_job, step, watches, .. } = call;
        let Step {
            workspace, session, turn, kind, tool, title, time, head, is_complete, gaps, ..
        } = step;
        let sql = "INSERT INTO calls VALUES (0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (flag, watches) = (flag.name(), watches_as_bytes(watches));
        let values = rusqlite::params![
            workspace,
            session,
            turn,
            kind,
            tool,
            title,
            time,
            head,
            is_complete,
            gaps,
            id,
            key,
            flag,
            life,
            leaves_a_job,
            watches
        ];
        self.run(sql, values).map(drop)
    }

    /// Those of all workspaces, oldest first.
    pub fn open_calls(&self) -> Result<Vec<OpenCall>> {
        self.all("SELECT * FROM calls ORDER BY id", [], |row| {
            let Watches(mut watches) = row.get(16)?;
            watches.sort_unstable();
            Ok(OpenCall {
                step: step(row)?,
                id: row.get(11)?,
                key: row.get(12)?,
                flag: Flag::with_name(&self.directory, &row.get::<_, String>(13)?),
                life: row.get(14)?,
                leaves_a_job: row.get(15)?,
                watches,
            })
        })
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
        self.run("DELETE FROM calls WHERE id = ?", [call.id])?;
        call.flag.clear();
        Ok(())
    }
}
