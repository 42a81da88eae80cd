//! What is at a path at one moment.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Traits;

/// BLAKE3 of a file's bytes.
pub(crate) type Hash = [u8; 32];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Absent,
    File(File),
    Dir {
        mode: u32,
        traits: Traits,
    },
    Link(PathBuf, Traits),
    /// A FIFO, a socket or a device.
    Special,
}

#[derive(Clone, Debug, Eq)]
pub(crate) struct File {
    pub mode: u32,
    pub size: u64,
    pub content: Content,
    /// Its inode if it has other hard links, else 0. That alone makes no two states differ.
    pub shared: u64,
    pub traits: Traits,
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        (self.mode, self.content, &self.traits) == (other.mode, other.content, &other.traits)
    }
}

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) enum Content {
    Kept(Hash),
    /// It has not been read. Its [print](super::Stamp::print) still tells whether it has changed.
    Watched(u64, Why),
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Kept(a), Self::Kept(b)) => a == b,
            (Self::Watched(a, _), Self::Watched(b, _)) => a == b,
            _ => false,
        }
    }
}

/// Why there is no copy of a file. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Why {
    TooLarge = 0,
    OverBudget = 1,
    Unreadable = 2,
    Excluded = 3,
    Forgotten = 4,
    Damaged = 5,
    Changing = 6,
    PathTooLong = 7,
    /// None is needed: the store holds the file itself, or a clone, under its print.
    Held = 8,
    /// Nothing has named it, and the copies made just in case have reached their bound.
    PastAllowance = 9,
    /// It made room in the store.
    Dropped = 10,
    /// Said of a folder.
    TooMany = 11,
    /// Reading it would download it.
    InCloud = 12,
}

impl Why {
    pub const ALL: [Self; 13] = [
        Self::TooLarge,
        Self::OverBudget,
        Self::Unreadable,
        Self::Excluded,
        Self::Forgotten,
        Self::Damaged,
        Self::Changing,
        Self::PathTooLong,
        Self::Held,
        Self::PastAllowance,
        Self::Dropped,
        Self::TooMany,
        Self::InCloud,
    ];

    /// Whether only the cost spoke against a copy, so that a restore may keep the file after all.
    pub fn is_thrift(self) -> bool {
        matches!(self, Self::OverBudget | Self::Held | Self::PastAllowance | Self::Dropped)
    }
}

impl State {
    pub fn exists(&self) -> bool {
        *self != Self::Absent
    }

    pub fn is_dir(&self) -> bool {
        matches!(self, Self::Dir { .. })
    }

    pub fn file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn content(&self) -> Option<Content> {
        self.file().map(|file| file.content)
    }

    /// Whether both are files, and have the same content.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content().is_some() && self.content() == other.content()
    }

    pub fn hash(&self) -> Option<Hash> {
        if let Content::Kept(hash) = self.content()? { Some(hash) } else { None }
    }

    /// Why this is a file of which there is no copy.
    pub fn uncopied(&self) -> Option<Why> {
        if let Content::Watched(_, why) = self.content()? { Some(why) } else { None }
    }

    /// Why this is a file that could not be brought back.
    pub fn unprotected(&self) -> Option<Why> {
        self.uncopied().filter(|why| *why != Why::Held)
    }

    /// What a file without a copy is known by.
    pub fn print(&self) -> Option<u64> {
        if let Content::Watched(print, _) = self.content()? { Some(print) } else { None }
    }

    pub fn traits(&self) -> &Traits {
        static NONE: Traits = Traits::UNKNOWN;
        match self {
            Self::File(File { traits, .. }) | Self::Dir { traits, .. } | Self::Link(_, traits) => {
                traits
            }
            Self::Absent | Self::Special => &NONE,
        }
    }

    pub fn with_traits(mut self, new: Traits) -> Self {
        match &mut self {
            Self::File(File { traits, .. }) | Self::Dir { traits, .. } | Self::Link(_, traits) => {
                *traits = new
            }
            Self::Absent | Self::Special => {}
        }
        self
    }

    /// If it is a file.
    pub fn set_content(&mut self, content: Content) {
        if let Self::File(file) = self {
            file.content = content;
        }
    }
}
