//! Calls that are open, and those that ended without a step.

use rusqlite::Row;

use super::encoding::{Json, Watches, watches_as_bytes};
use super::{Flag, Store};
use crate::base::clock::{exact_now, now};
use crate::base::error::Result;
use crate::model::{Call, CallId, Cause, Gap, OpenCall, Step, StepId, TurnId};

/// A call that changed nothing that was seen.
pub(crate) struct QuietCall {
    pub call: Call,
    pub gaps: Vec<Gap>,
}

pub(super) fn quiet_call(row: &Row) -> rusqlite::Result<QuietCall> {
    let (Json(call), Json(gaps)) = (row.get("call")?, row.get("gaps")?);
    Ok(QuietCall { call, gaps })
}

/// An id for a call that begins while these are open. One from the clock costs no write.
pub(crate) fn next_call_id(open: &[OpenCall]) -> CallId {
    let clock = exact_now().as_micros() as i64;
    CallId(open.last().map_or(clock, |last| clock.max(last.call.id.0.saturating_add(1))))
}

impl Store {
    /// Adds it, or brings it up to date.
    pub fn save_call(&self, open: &OpenCall) -> Result {
        let watches = watches_as_bytes(&open.watches);
        let job = open.job.as_deref().map(watches_as_bytes);
        let values = (open.call.id, open.turn, open.time, open.step, Json(open), watches, job);
        self.run("REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Those of all workspaces, oldest first.
    pub fn open_calls(&self) -> Result<Vec<OpenCall>> {
        self.all("SELECT * FROM calls ORDER BY id", [], |row| {
            let Json::<OpenCall>(facts) = row.get(4)?;
            Ok(OpenCall {
                time: row.get(2)?,
                step: row.get(3)?,
                is_step_open: !facts.is_late,
                watches: row.get::<_, Watches>(5)?.0,
                job: row.get::<_, Option<Watches>>(6)?.map(|job| job.0),
                ..facts
            })
        })
    }

    /// The step that takes what the call has changed now. It is made when it is first needed.
    pub fn step_for(&self, open: &mut OpenCall) -> Result<StepId> {
        if let Some(step) = open.step.filter(|_| open.is_step_open) {
            return Ok(step);
        }

        let step = self.add_step(&Step {
            workspace: open.workspace,
            session: Some(open.session),
            turn: Some(open.turn),
            time: if open.is_late { now() } else { open.time },
            cause: Cause::Call { call: open.call.clone(), is_late: open.is_late },
            gaps: if open.step.is_none() { open.gaps.clone() } else { Vec::new() },
            ..Step::default()
        })?;
        (open.step, open.is_step_open) = (Some(step), true);
        self.run("UPDATE calls SET step = ? WHERE id = ?", (step, open.call.id))?;
        Ok(step)
    }

    pub fn close_call(&self, open: &OpenCall) -> Result {
        self.run("DELETE FROM calls WHERE id = ?", [open.call.id])?;
        if open.step.is_none() {
            self.add_quiet_call(open.turn, &open.call, &open.gaps)?;
        }
        Flag::with_name(&self.directory, &open.flag).clear();
        Ok(())
    }

    pub fn add_quiet_call(&self, turn: TurnId, call: &Call, gaps: &[Gap]) -> Result {
        let values = (turn, Json(call), Json(&gaps));
        self.run("INSERT INTO quiet_calls VALUES (NULL, ?, ?, ?)", values).map(drop)
    }

    /// Has a step tell what has been learnt of its call since it was made.
    pub fn update_call(&self, step: StepId, new: &Call) -> Result {
        let Some(mut step) = self.step(step)? else { return Ok(()) };
        if let Cause::Call { call, .. } = &mut step.cause {
            call.clone_from(new);
        }
        self.put_step(Some(step.id), &step).map(drop)
    }

    /// Oldest first.
    pub fn quiet_calls(&self, turn: TurnId) -> Result<Vec<QuietCall>> {
        self.all("SELECT * FROM quiet_calls WHERE turn = ? ORDER BY id", [turn], quiet_call)
    }
}
