//! One path at a time, never through a symlink.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;

use super::cloud;
use crate::base::birth::Birth;
use crate::base::spelling::Spellings;
use crate::model::{Identity, Known, Stamp, Why};

/// The system takes only paths that are shorter.
const PATH_MAX: usize = if cfg!(target_os = "linux") { 4096 } else { 1024 };

/// Remembers which directories are real ones, so use one for one moment only.
#[derive(Default)]
pub(crate) struct Looker {
    is_directory: HashMap<PathBuf, bool>,
    spellings: Spellings,
}

impl Looker {
    /// `None` if nothing is there under just this spelling, or a symlink has taken the place of a
    /// directory above it.
    pub fn stamp(&mut self, path: &Path) -> io::Result<Option<Stamp>> {
        if !path.parent().map_or(Ok(true), |parent| self.is_directory(parent))? {
            return Ok(None);
        }
        Ok(lstat(path)?.filter(|_| self.spellings.other(path).is_none()))
    }

    pub fn is_directory(&mut self, path: &Path) -> io::Result<bool> {
        if let Some(&known) = self.is_directory.get(path) {
            return Ok(known);
        }
        let found = self.stamp(path)?.is_some_and(|stamp| stamp.is_dir());
        self.is_directory.insert(path.to_owned(), found);
        Ok(found)
    }

    /// Spares it a new list of the directory above.
    pub fn note_directory(&mut self, made: &Path) {
        self.is_directory.insert(made.into(), true);
    }

    /// The path as the disk spells it, as far as it exists, if that differs.
    pub fn other_spelling(&mut self, path: &Path) -> Option<PathBuf> {
        let parent = path.parent()?;
        if self.is_directory(parent).ok()? {
            return self.spellings.other(path);
        }
        let below = self.other_spelling(parent)?.join(path.file_name()?);
        let is_reached = self.is_directory(below.parent()?).ok()?;
        is_reached.then(|| self.spellings.other(&below)).flatten().or(Some(below))
    }
}

fn lstat(path: &Path) -> io::Result<Option<Stamp>> {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    match rustix::fs::lstat(path).map_err(io::Error::from) {
        Ok(stat) => Ok(Some(cloud::stamp_of(&stat))),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        // It has a name that no file can have.
        Err(error) if error.kind() == InvalidFilename && path.as_os_str().len() < PATH_MAX => {
            Ok(None)
        }
        Err(error) if Errno::from_io_error(&error) == Some(Errno::ILSEQ) => Ok(None),
        Err(_) if path.file_name().is_some_and(|name| name.len() >= PATH_MAX) => Ok(None),
        Err(error) => Err(error),
    }
}

pub(crate) fn identity_at(path: &Path) -> Option<Identity> {
    Identity::of(Birth::of_entry(path).ok()?)
}

/// As after `rm -r dist; mkdir dist`. A tool that fills it again has rebuilt it.
pub(crate) fn is_made_anew_and_empty(folder: &Path, old: &Known) -> bool {
    Birth::of_entry(folder).is_ok_and(|birth| birth.time.is_some_and(|time| time > old.stamp.ctime))
        && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// The reason to give for a path that could not be opened.
pub(crate) fn why_closed(path: &Path) -> Why {
    if path.as_os_str().len() < PATH_MAX { Why::Unreadable } else { Why::PathTooLong }
}

/// Never follows a symlink and never waits for a FIFO, whatever has taken the file's place.
pub(crate) fn open_regular(path: &Path) -> io::Result<(File, Stamp)> {
    let flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let stamp = Stamp::of_file(&file)?;
    match stamp.kind() == FileType::RegularFile {
        true => Ok((file, stamp)),
        false => Err(io::Error::other("not a regular file")),
    }
}
