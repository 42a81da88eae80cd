//! Taking changes back: `select` picks them, `plan` has each path's new state worked out, `explain`
//! and `report` put that into words, and `apply` records the intent and has it carried out.

mod apply;
mod by_host;
mod explain;
mod follow;
mod hunk;
mod later_git;
mod live;
mod pieces;
mod plan;
mod present;
mod report;
mod rewind;
mod select;
mod selection;
mod version;

use std::path::PathBuf;

pub use apply::Outcome;
pub(crate) use pieces::keep_staged;
pub use plan::Plan;
pub(crate) use selection::Selection;

use crate::base::error::{ErrorKind, Result};
use crate::base::text::show;
use crate::model::{Id, Verb};

/// What to take back.
#[derive(Clone, Debug, Default)]
pub struct Request {
    verb: Verb,
    /// For a rewind, the one to go back to.
    ids: Vec<Id>,
    is_before: bool,
    paths: Vec<PathBuf>,
    session: Option<String>,
    force: bool,
    writes_markers: bool,
    named_only: bool,
    /// Only what cannot be anybody else's work.
    sure_only: bool,
    files_only: bool,
    plan: Option<String>,
}

impl Request {
    /// Takes back the last turn that changed something and has not been taken back.
    pub fn undo() -> Self {
        Self::default()
    }

    /// Takes back the last undo or rewind.
    pub fn redo() -> Self {
        Self { verb: Verb::Redo, ..Self::default() }
    }

    /// Puts every recorded file as it was just after a step or a turn.
    pub fn rewind(to: Id) -> Self {
        Self { verb: Verb::Rewind, ids: vec![to], ..Self::default() }
    }

    /// Puts every recorded file as it was just before a step, a turn or a conversation.
    pub fn rewind_before(id: Id) -> Self {
        Self { is_before: true, ..Self::rewind(id) }
    }

    /// Has an undo take back these steps, turns or conversations.
    #[must_use]
    pub fn with_ids(self, ids: impl IntoIterator<Item = Id>) -> Self {
        if self.verb == Verb::Undo { Self { ids: ids.into_iter().collect(), ..self } } else { self }
    }

    /// Takes back only what is at or below these paths. Relative ones start in the plan's directory.
    #[must_use]
    pub fn with_paths(self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..self }
    }

    /// Looks in this conversation, named by our id or its host's, and not in the workspace's latest.
    #[must_use]
    pub fn with_session(self, session: impl Into<String>) -> Self {
        Self { session: Some(session.into()), ..self }
    }

    /// Whether to overwrite later changes that conflict. What is overwritten is kept.
    #[must_use]
    pub fn with_force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Whether to leave out the changes that were only observed, and so could be the user's own.
    #[must_use]
    pub fn with_named_only(self, named_only: bool) -> Self {
        Self { named_only, ..self }
    }

    /// Whether to leave repositories as they are: their `HEAD`, branches, tags, index and stashes.
    #[must_use]
    pub fn with_files_only(self, files_only: bool) -> Self {
        Self { files_only, ..self }
    }

    /// Whether to write conflict markers where later changes touch the same lines.
    #[must_use]
    pub fn with_merge(self, writes_markers: bool) -> Self {
        Self { writes_markers, ..self }
    }

    /// Has planning fail as [stale](ErrorKind::Stale) unless it gives the plan with this [id](Plan::id).
    /// That way, what a person has seen and agreed to is what is done.
    #[must_use]
    pub fn with_plan(self, id: impl Into<String>) -> Self {
        Self { plan: Some(id.into()), ..self }
    }

    /// Whether it leaves the choice of what to take back to us.
    pub(crate) fn is_open_ended(&self) -> bool {
        self.ids.is_empty() && self.session.is_none()
    }

    pub(crate) fn with_sure_only(self) -> Self {
        Self { sure_only: true, named_only: true, ..self }
    }

    pub(crate) fn is_sure_only(&self) -> bool {
        self.sure_only
    }

    pub(crate) fn ids(&self) -> &[Id] {
        &self.ids
    }

    pub(crate) fn is_files_only(&self) -> bool {
        self.files_only
    }

    pub(crate) fn check(&self, plan: &Plan) -> Result {
        match self.plan.as_ref().filter(|id| **id != plan.id()) {
            Some(id) => Err(ErrorKind::Stale.error(format!(
                "the plan {} no longer holds, so nothing was written; look at the new one",
                show(id)
            ))),
            None => Ok(()),
        }
    }
}
