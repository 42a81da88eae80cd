//! Taking changes back: `select` picks them, `plan` works out each path's new state, `structure` fits
//! those together, and `apply` records the intent and has it carried out.

mod apply;
mod notices;
mod picked;
mod plan;
mod report;
mod repository;
mod select;
mod structure;

use std::path::PathBuf;

pub use apply::Outcome;
pub(crate) use notices::unread_notice;
pub use plan::Plan;

use crate::id::Id;

/// What to take back.
#[derive(Clone, Debug, Default)]
pub struct Request {
    verb: Verb,
    ids: Vec<Id>,
    paths: Vec<PathBuf>,
    session: Option<String>,
    force: bool,
    named_only: bool,
}

#[derive(Clone, Copy, Debug, Default)]
enum Verb {
    #[default]
    Undo,
    Redo,
    Rewind(Id),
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
        Self { verb: Verb::Rewind(to), ..Self::default() }
    }

    /// Has an undo take back these steps, turns or conversations.
    #[must_use]
    pub fn with_ids(self, ids: impl IntoIterator<Item = Id>) -> Self {
        Self { ids: ids.into_iter().collect(), ..self }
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
}
