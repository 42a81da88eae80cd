//! What the file system says of an entry without its being read.

use std::num::NonZeroU64;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use rustix::fs::{FileType, Stat};

use super::{Content, File, State, Traits};
use crate::base::birth::Birth;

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
    #[allow(
        clippy::unnecessary_cast,
        clippy::useless_conversion,
        clippy::unnecessary_fallible_conversions
    )]
    pub fn of(stat: &Stat) -> Self {
        let nanos = |seconds: i64, rest: i64| seconds.wrapping_mul(SECOND).wrapping_add(rest);
        let ctime = nanos(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
        let directory = Self { mode: stat.st_mode.into(), ctime, ..Self::default() };
        // The rest follows its entries, which have stamps of their own.
        if directory.is_dir() {
            return directory;
        }
        Self {
            size: stat.st_size as u64,
            mtime: nanos(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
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

    pub fn is_file(&self) -> bool {
        self.kind() == FileType::RegularFile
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

    pub fn file(&self, content: Content, traits: Traits) -> State {
        let shared = if self.links > 1 { self.inode } else { 0 };
        State::File(File { mode: self.permissions(), size: self.size, content, shared, traits })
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
    pub fn of(birth: Birth) -> Option<Self> {
        NonZeroU64::new(fingerprint(&[birth.inode, birth.time?.cast_unsigned()])).map(Self)
    }
}

pub(crate) fn fingerprint(fields: &[u64]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for field in fields {
        hasher.update(&field.to_le_bytes());
    }
    hasher.finalize().as_bytes().first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
}
