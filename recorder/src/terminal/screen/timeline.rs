//! The history view's rows: turns and their steps, newest first.

use std::collections::HashMap;

use super::state::{Cursor, Setting};
use crate::api::history::{Query, StepEntry, TurnEntry};
use crate::base::error::Result;
use crate::{Id, Recorder};

/// Turns that are read at first. Reaching the end reads as many again.
pub(super) const FIRST_TURNS: usize = 20;

pub(super) enum Moment {
    Turn(TurnEntry),
    Step(StepEntry),
}

impl Moment {
    pub fn id(&self) -> Id {
        match self {
            Self::Turn(turn) => turn.id,
            Self::Step(step) => step.id,
        }
    }
}

#[derive(Default)]
pub(super) struct Timeline {
    pub rows: Vec<Moment>,
    pub cursor: Cursor,
    pub turns: usize,
    pub has_more: bool,
}

impl Timeline {
    pub fn current(&self) -> Option<&Moment> {
        self.rows.get(self.cursor.at)
    }

    /// Reads the last `most` turns.
    pub fn read(&mut self, recorder: &Recorder, setting: &Setting, most: usize) -> Result {
        let (session, paths) = (Some(setting.session.clone()), setting.paths.clone());
        let query = Query { session, paths, most, with_steps: true, ..Query::default() };
        let history = recorder.history(&setting.directory, &query)?;
        (self.turns, self.has_more, self.rows) = (most, history.more, Vec::new());
        let mut turns: HashMap<_, _> = history.turns.into_iter().map(|it| (it.id, it)).collect();
        for step in history.steps.into_iter().flatten().rev() {
            self.rows.extend(step.turn.and_then(|id| turns.remove(&id)).map(Moment::Turn));
            self.rows.push(Moment::Step(step));
        }
        Ok(())
    }
}
