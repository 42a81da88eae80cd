//! Abstract values: text that may be only partly known, and lists that may be only partly sure.

pub(crate) mod escapes;
mod items;
mod path;
mod pattern;
pub(crate) mod printf;
mod text;

pub(crate) use items::{Arg, Item, surely_in_order};
pub(crate) use pattern::{Pattern, Syntax};
pub(crate) use text::{Hole, PLACEHOLDER, Text, Unit};

/// The answer to a question about something that may not be known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    #[default]
    No,
    Maybe,
    Yes,
}

impl Truth {
    pub fn and(self, other: Self) -> Self {
        self.min(other)
    }

    pub fn or(self, other: Self) -> Self {
        self.max(other)
    }

    /// What holds when either of two readings may be the real one.
    pub fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::Maybe }
    }

    pub fn is_possible(self) -> bool {
        self != Self::No
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}
