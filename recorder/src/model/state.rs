//! What is at a path at one moment.

use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use rustix::fs::{FileType, Stat};
use serde::{Deserialize, Serialize};

/// BLAKE3 of a file's bytes.
pub(crate) type Hash = [u8; 32];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Absent,
    File(File),
    Dir {
        mode: u32,
    },
    Link(PathBuf),
    /// A FIFO, a socket or a device.
    Special,
}

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct File {
    pub mode: u32,
    pub size: u64,
    pub content: Content,
    /// Its inode if it has other hard links, else 0. That alone makes no two states differ.
    pub shared: u64,
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        (self.mode, self.content) == (other.mode, other.content)
    }
}

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) enum Content {
    Kept(Hash),
    /// There is no copy. The [`Stamp::print`] still tells whether it has changed.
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
}

impl Why {
    pub const ALL: [Self; 8] = [
        Self::TooLarge,
        Self::OverBudget,
        Self::Unreadable,
        Self::Excluded,
        Self::Forgotten,
        Self::Damaged,
        Self::Changing,
        Self::PathTooLong,
    ];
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

    /// Whether both are files, and differ at most in their modes.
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
}

/// What `lstat` says, as far as it shows that an entry has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub size: u64,
    pub mtime: i64,
    pub ctime: i64,
    pub inode: u64,
    /// With the bits for its type.
    pub mode: u32,
    pub links: u32,
}

const SECOND: i64 = 1_000_000_000;

impl Stamp {
    // The fields' types differ between systems.
    #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
    pub fn of(stat: &Stat) -> Self {
        let directory = Self { mode: stat.st_mode.into(), ..Self::default() };
        // A directory's times follow its entries, which have stamps of their own.
        if directory.is_dir() {
            return directory;
        }
        let nanos = |seconds: i64, rest: i64| seconds.wrapping_mul(SECOND).wrapping_add(rest);
        Self {
            size: stat.st_size as u64,
            mtime: nanos(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            ctime: nanos(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            inode: stat.st_ino as u64,
            links: u32::try_from(stat.st_nlink).unwrap_or(u32::MAX),
            ..directory
        }
    }

    pub fn of_file(file: &fs::File) -> io::Result<Self> {
        Ok(Self::of(&rustix::fs::fstat(file)?))
    }

    pub fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as rustix::fs::RawMode)
    }

    pub fn is_dir(&self) -> bool {
        self.kind() == FileType::Directory
    }

    /// A directory whose owner may not list, enter or change it.
    pub fn is_closed_dir(&self) -> bool {
        self.is_dir() && self.mode & 0o700 != 0o700
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }

    /// Changes with the content, and survives a rename or a new mode.
    pub fn print(&self) -> u64 {
        fingerprint(&[self.size, self.mtime.cast_unsigned(), self.inode])
    }

    pub fn file(&self, content: Content) -> State {
        let shared = if self.links > 1 { self.inode } else { 0 };
        State::File(File { mode: self.permissions(), size: self.size, content, shared })
    }

    /// Whether a write after `moment` is sure to change the stamp. One within the same tick of the
    /// file system's clock would not.
    pub fn is_settled_at(&self, moment: SystemTime) -> bool {
        let now = moment.duration_since(UNIX_EPOCH).map_or(0, |it| it.as_nanos() as i64);
        let tick = if self.ctime % SECOND == 0 { 3 * SECOND } else { SECOND / 50 };
        now.saturating_sub(self.ctime) > tick && now.abs_diff(self.mtime) > tick as u64
    }
}

/// Stays with a file or a directory when it is renamed. An inode's number alone is soon used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity(pub NonZeroU64);

impl Identity {
    /// `None` on a file system that keeps no times of birth.
    pub fn of(metadata: &fs::Metadata) -> Option<Self> {
        let birth = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos() as u64;
        NonZeroU64::new(fingerprint(&[metadata.ino(), birth])).filter(|_| birth > 0).map(Self)
    }
}

fn fingerprint(fields: &[u64]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for field in fields {
        hasher.update(&field.to_le_bytes());
    }
    hasher.finalize().as_bytes().first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
}

/// The last that was seen of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Known {
    pub state: State,
    pub stamp: Stamp,
    /// While the stamp is the same, so is the state.
    pub is_settled: bool,
    /// For a directory: every entry in it is known too, so that one which is not must be new.
    pub is_listed: bool,
}

impl Known {
    /// Whether it is in `state`, of which there may be no copy.
    pub fn is(&self, state: &State) -> bool {
        let as_watched = |why| self.stamp.file(Content::Watched(self.stamp.print(), why));
        self.state == *state
            || self.state.file().is_some()
                && state.uncopied().is_some_and(|why| as_watched(why) == *state)
    }
}
