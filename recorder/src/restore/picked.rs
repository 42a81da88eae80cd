//! A plan for edits that were picked one by one.

use std::collections::HashSet;

use super::Plan;
use super::select::Selection;
use crate::Recorder;
use crate::diff::Edit;
use crate::error::Result;
use crate::store::{Session, Step, StepKind};

impl Recorder {
    /// `partial` are the changes that stay in part.
    pub(crate) fn plan_picked(
        &self,
        session: &Session,
        steps: Vec<Step>,
        edits: Vec<Edit>,
        partial: HashSet<i64>,
        force: bool,
    ) -> Result<Plan> {
        let mut running = self.refresh(&session.workspace, &[])?;
        running.retain(|call| steps.iter().any(|step| step.id == call.step.id));
        let selection = Selection {
            workspace: session.workspace.clone(),
            session: Some(session.id),
            kind: StepKind::Undo,
            title: "what a review did not keep".into(),
            changes: Vec::new(),
            steps,
            running,
            paths: Vec::new(),
            unmatched: Vec::new(),
            has_whole_turns: false,
            is_elsewhere: false,
        };
        Ok(Plan { partial, ..self.plan_edits(selection, edits, force)? })
    }
}
