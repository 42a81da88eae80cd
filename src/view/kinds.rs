//! What an entry may be.

use std::ops::{BitOr, BitOrAssign};

use crate::file_system::FileKind;
use crate::value::Truth;

/// A set of possibilities for one entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const MISSING: Self = Self(1);
    pub const FILE: Self = Self(2);
    pub const DIR: Self = Self(4);
    pub const LINK: Self = Self(8);
    pub const SPECIAL: Self = Self(16);
    /// Anything, even a symlink to anywhere.
    pub const OPAQUE: Self = Self(32);

    pub fn may_be(self, kinds: Self) -> bool {
        self.has(kinds | Self::OPAQUE)
    }

    /// Whether it is surely one of `kinds`.
    pub fn must_be(self, kinds: Self) -> bool {
        self.without(kinds) == Self::NONE
    }

    pub fn is(self, kinds: Self) -> Truth {
        match (self.may_be(kinds), self.must_be(kinds)) {
            (false, _) => Truth::No,
            (true, false) => Truth::Maybe,
            (true, true) => Truth::Yes,
        }
    }

    pub fn exists(self) -> Truth {
        !self.is(Self::MISSING)
    }

    /// Whether one of `kinds` is named. Unlike [`Self::may_be`], opaque does not count for all.
    pub fn has(self, kinds: Self) -> bool {
        self.0 & kinds.0 != 0
    }

    pub fn without(self, kinds: Self) -> Self {
        Self(self.0 & !kinds.0)
    }
}

impl From<FileKind> for Kinds {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::File => Self::FILE,
            FileKind::Dir => Self::DIR,
            FileKind::Symlink => Self::LINK,
            FileKind::Special => Self::SPECIAL,
        }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
