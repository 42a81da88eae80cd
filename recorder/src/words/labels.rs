//! What steps, calls and totals are called.

use std::fmt;

use crate::base::text::{count, headline, show};
use crate::model::{Call, Cause, Head, Id, Step, Tally, Target, Title, Verb};

/// Stands for the prompt of a turn that a repair had to make up.
pub(crate) const LOST_PROMPT: &str = "(its prompt is lost)";

const QUOTED_LETTERS: usize = 50;

impl Call {
    pub fn label(&self) -> String {
        match &self.title {
            Title::Command(text) => text.clone(),
            Title::Paths(places) => {
                let names = places.iter().map(|place| format!(" {}", place.0.display()));
                std::iter::once(self.tool.clone()).chain(names).collect()
            }
            Title::Tool => self.tool.clone(),
            Title::Lost => "(its command is lost)".into(),
            Title::Erased => "(erased with `takeback forget`)".into(),
        }
    }

    /// For the middle of a sentence.
    pub fn quoted(&self) -> String {
        format!("`{}`", headline(&self.label(), QUOTED_LETTERS))
    }
}

impl Step {
    pub fn label(&self) -> String {
        match &self.cause {
            Cause::Call { call, .. } => call.label(),
            Cause::User => "you".into(),
            Cause::Restore { verb: Verb::Undo, target } => format!("undo {target}"),
            Cause::Restore { verb: Verb::Redo, target } => format!("redo of {target}"),
            Cause::Restore { verb: Verb::Rewind, target } => format!("rewind to {target}"),
            Cause::Bookmark { name, .. } => format!("mark {name}"),
        }
    }

    /// For the middle of a sentence.
    pub fn quoted(&self) -> String {
        match &self.cause {
            Cause::Call { call, .. } => call.quoted(),
            Cause::User => "you".into(),
            Cause::Restore { .. } | Cause::Bookmark { .. } => format!("the {}", self.label()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ids(ids) => {
                f.write_str(&Vec::from_iter(ids.iter().map(Id::to_string)).join(", "))
            }
            Self::Before(id) => write!(f, "before {id}"),
            Self::Review => f.write_str("what a review did not keep"),
        }
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&show(self.commit.as_deref().unwrap_or("no commit")))?;
        self.branch.iter().try_for_each(|branch| write!(f, " ({})", show(branch)))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} changed +{} −{}", count(self.files, "file"), self.added, self.removed)
    }
}
