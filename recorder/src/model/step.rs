//! Workspaces, their conversations, the turns of those, and steps.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    Call, Change, ChangeId, Gap, Head, Id, Identity, PieceChange, SessionId, Status, StepId,
    TurnId, WorkspaceId,
};

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    pub id: WorkspaceId,
    pub root: PathBuf,
    /// Of the root, by which it is known again after a move.
    pub identity: Option<Identity>,
    /// The last change that was dropped from its history.
    pub horizon: ChangeId,
}

/// A conversation.
#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub id: SessionId,
    pub host: String,
    /// The host's own id for it.
    pub key: String,
    pub workspace: Workspace,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Turn {
    pub id: TurnId,
    pub session: SessionId,
    pub prompt: String,
    pub time: i64,
    /// The last change before it began.
    pub start: ChangeId,
    /// The last change before it ended, once it has.
    pub end: Option<ChangeId>,
    pub head: Option<Head>,
}

/// Changes that one cause made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub id: StepId,
    pub workspace: WorkspaceId,
    pub session: Option<SessionId>,
    /// Only calls belong to a turn.
    pub turn: Option<TurnId>,
    pub time: i64,
    pub cause: Cause,
    pub gaps: Vec<Gap>,
    /// An undo has been over it, and has said what is lost.
    pub is_loss_told: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Cause {
    /// If it `is_late`, the call had returned or its turn had ended.
    Call {
        call: Call,
        is_late: bool,
    },
    /// No call explains it.
    #[default]
    User,
    Restore {
        verb: Verb,
        target: Target,
    },
    /// A name for the moment after the change `last`. Its step has no changes.
    Bookmark {
        name: String,
        last: ChangeId,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Verb {
    #[default]
    Undo,
    Redo,
    Rewind,
}

/// What a restore takes back, or rewinds to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Target {
    Ids(Vec<Id>),
    /// The moment before it began.
    Before(Id),
    /// What a review did not keep.
    Review,
}

impl Default for Target {
    fn default() -> Self {
        Self::Ids(Vec::new())
    }
}

/// A [`Cause`] without its details. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StepKind {
    Call = 0,
    #[serde(rename = "external")]
    User = 1,
    Undo = 2,
    Redo = 3,
    Rewind = 4,
    #[serde(rename = "mark")]
    Bookmark = 5,
}

impl Step {
    pub fn kind(&self) -> StepKind {
        match self.cause {
            Cause::Call { .. } => StepKind::Call,
            Cause::User => StepKind::User,
            Cause::Restore { verb: Verb::Undo, .. } => StepKind::Undo,
            Cause::Restore { verb: Verb::Redo, .. } => StepKind::Redo,
            Cause::Restore { verb: Verb::Rewind, .. } => StepKind::Rewind,
            Cause::Bookmark { .. } => StepKind::Bookmark,
        }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Cause::Call { call, .. } = &self.cause { Some(call) } else { None }
    }

    /// If it is one: its name, and the last change before it.
    pub fn bookmark(&self) -> Option<(&str, ChangeId)> {
        if let Cause::Bookmark { name, last } = &self.cause { Some((name, *last)) } else { None }
    }

    pub fn is_late(&self) -> bool {
        matches!(self.cause, Cause::Call { is_late: true, .. })
    }

    pub fn is_restore(&self) -> bool {
        matches!(self.cause, Cause::Restore { .. })
    }
}

/// The totals, as `git diff --stat` counts them: directories are no files, and a moved file is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Undone {
    No,
    Partly,
    Yes,
}

impl Undone {
    pub fn of(changes: &[Change]) -> Self {
        Self::among(changes.iter().map(|change| change.status)).unwrap_or(Self::No)
    }

    fn among(statuses: impl Iterator<Item = Status>) -> Option<Self> {
        let each = statuses.map(|status| match status {
            Status::Live | Status::Skipped => Self::No,
            Status::Partial => Self::Partly,
            Status::Undone => Self::Yes,
        });
        each.reduce(Self::and)
    }

    fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Partly }
    }

    /// `files` is `None` if no file has changed.
    pub fn with_pieces(files: Option<Self>, pieces: &[PieceChange]) -> Self {
        let pieces = Self::among(pieces.iter().map(|change| change.status));
        files.into_iter().chain(pieces).reduce(Self::and).unwrap_or(Self::No)
    }
}

/// What a turn comes to. It is kept, since counting lines reads every file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Counts {
    /// Of what has not been taken back, or of all if all has been.
    pub tally: Tally,
    pub undone: Undone,
    /// False if it only wrote to logs.
    pub has_work: bool,
}
