//! A path's state before and after.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ChangeId, Identity, State, StepId};

/// A change to a path. A step that was looked at while it ran can have several for one path.
#[derive(Clone, Debug, Default)]
pub(crate) struct Change {
    pub id: ChangeId,
    pub step: StepId,
    pub path: PathBuf,
    pub before: State,
    pub after: State,
    /// Of what is there afterwards. If nothing is, of its folder.
    pub identity: Option<Identity>,
    pub status: Status,
    /// The call said so. Otherwise it was observed, and could be the user's own save.
    pub is_named: bool,
    /// It is a tool's log or cache, in an ignored place.
    pub is_log: bool,
    /// Another conversation has a claim as good. Its step has a twin of this change, next in order.
    pub is_contested: bool,
    /// It is in a folder that a tool makes again.
    pub is_rebuildable: bool,
}

/// A change on its way into the journal.
#[derive(Clone, Copy)]
pub(crate) struct NewChange<'c> {
    pub path: &'c Path,
    pub before: &'c State,
    pub after: &'c State,
    pub identity: Option<Identity>,
    pub is_named: bool,
    pub is_log: bool,
    pub is_contested: bool,
    pub is_rebuildable: bool,
}

impl Change {
    /// False for what tools write to their logs and caches in passing.
    pub fn is_work(&self) -> bool {
        !self.is_log || self.is_named || !self.after.exists()
    }

    /// Whether both record one event, for two conversations.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.is_contested
            && other.is_contested
            && (&self.path, &self.before, &self.after) == (&other.path, &other.before, &other.after)
    }
}

/// The numbers are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    Live = 0,
    Undone = 1,
    /// An undo could not take it back, and said so.
    Skipped = 2,
    /// A review has reverted some of its hunks.
    Partial = 3,
}

/// Where git's `HEAD` is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Head {
    /// The start of its hash. A new branch has none.
    pub commit: Option<String>,
    /// `None` if it is detached.
    pub branch: Option<String>,
}
