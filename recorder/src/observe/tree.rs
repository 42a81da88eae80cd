//! What a walk has found. A file takes only its name and stamp, since most turn out unchanged.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Dir, Mode, OFlags};
use rustix::io::Errno;

use super::{Ignores, cloud};
use crate::model::Stamp;

/// Why a directory was not entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    ByRule,
    /// The store, or what the kernel shows as files.
    Foreign,
    Excluded,
    Unreadable,
    InCloud,
    OverBudget,
    TooMany,
    /// A restore in another workspace is writing it.
    Restoring,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Listing {
    NotTried,
    Skipped(Skip),
    Listed,
}

pub(crate) struct Seen<'s> {
    pub path: &'s Path,
    pub stamp: Stamp,
    pub listing: Listing,
    /// Those of its directory. They are matched only for the few files that have changed.
    pub ignores: &'s Ignores,
    /// Its directory is, or lies in, one that a tool makes again.
    pub is_rebuildable: bool,
}

struct Entry {
    name: Range<usize>,
    stamp: Stamp,
    is_taken: bool,
}

/// The entries of one directory, sorted by name.
#[derive(Default)]
pub(super) struct Entries {
    names: Vec<u8>,
    list: Vec<Entry>,
}

impl Entries {
    /// All entries of a directory, or none: a part would make the rest look deleted. Those that
    /// are not `wanted` have only their names, and count as taken.
    pub fn read(
        directory: &Path,
        room: usize,
        wanted: Option<&HashSet<OsString>>,
    ) -> Result<Self, Skip> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = rustix::fs::open(directory, flags, Mode::empty()).and_then(Dir::new);
        let mut directory = opened.map_err(|_| Skip::Unreadable)?;
        let (mut names, mut list) = (Vec::with_capacity(256), Vec::with_capacity(16));
        while let Some(entry) = directory.read() {
            let entry = entry.map_err(|_| Skip::Unreadable)?;
            let name = entry.file_name();
            if name == c"." || name == c".." {
                continue;
            } else if list.len() >= room {
                return Err(Skip::TooMany);
            }
            let look = |handle| rustix::fs::statat(handle, name, AtFlags::SYMLINK_NOFOLLOW);
            let is_wanted = wanted.is_none_or(|it| it.contains(OsStr::from_bytes(name.to_bytes())));
            let stamp = match is_wanted.then(|| directory.fd().and_then(look)) {
                None => Stamp::default(),
                Some(Ok(stat)) => cloud::stamp_of(&stat),
                Some(Err(Errno::NOENT)) => continue,
                Some(Err(_)) => return Err(Skip::Unreadable),
            };
            let start = names.len();
            names.extend_from_slice(name.to_bytes());
            list.push(Entry { name: start..names.len(), stamp, is_taken: !is_wanted });
        }
        list.sort_unstable_by_key(|entry| &names[entry.name.clone()]);
        list.shrink_to_fit();
        Ok(Self { names, list })
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn has(&self, name: &str) -> bool {
        self.position(name.as_bytes()).is_some()
    }

    /// Whether a disk that folds case would find it.
    pub fn may_have(&self, name: &str) -> bool {
        self.list.iter().any(|entry| self.name(entry).eq_ignore_ascii_case(name))
    }

    pub fn directories(&self) -> impl Iterator<Item = (&OsStr, &Stamp)> {
        let directories = self.list.iter().filter(|entry| entry.stamp.is_dir());
        directories.map(|entry| (self.name(entry), &entry.stamp))
    }

    fn name(&self, entry: &Entry) -> &OsStr {
        OsStr::from_bytes(&self.names[entry.name.clone()])
    }

    fn position(&self, name: &[u8]) -> Option<usize> {
        self.list.binary_search_by_key(&name, |entry| self.name(entry).as_bytes()).ok()
    }
}

pub(super) struct Directory {
    pub entries: Entries,
    /// Those that hold for its entries.
    pub ignores: Ignores,
    pub is_rebuildable: bool,
}

/// Every directory that a walk has met, entered or not.
#[derive(Default)]
pub(crate) struct Tree {
    directories: HashMap<OsString, Result<Directory, Skip>>,
    /// Those that have a `.git`.
    pub(super) repositories: Vec<PathBuf>,
    /// Those that were entered only because the caller insisted.
    pub(super) insisted: Vec<PathBuf>,
    pub(super) entries: usize,
}

impl Tree {
    pub(super) fn add(&mut self, path: PathBuf, directory: Result<Directory, Skip>) {
        self.directories.insert(path.into(), directory);
    }

    pub(super) fn append(&mut self, other: Self) {
        self.directories.extend(other.directories);
    }

    /// Whether time or room ran out.
    pub(super) fn is_cut_short(&self) -> bool {
        self.directories
            .values()
            .any(|found| matches!(found, Err(Skip::OverBudget | Skip::TooMany)))
    }

    /// Each with the reason why it was not entered.
    pub(super) fn directories(&self) -> impl Iterator<Item = (&Path, Option<Skip>)> {
        self.directories
            .iter()
            .map(|(path, found)| (Path::new(path), found.as_ref().err().copied()))
    }

    /// Each with its inode, and the number of its links.
    pub(super) fn linked_files(&self) -> impl Iterator<Item = (PathBuf, u64, u32)> {
        let entered =
            self.directories.iter().filter_map(|(path, it)| Some((path, it.as_ref().ok()?)));
        entered.flat_map(|(parent, Directory { entries, .. })| {
            let linked = entries.list.iter().filter(|entry| entry.stamp.links > 1);
            linked.map(move |it| {
                (Path::new(parent).join(entries.name(it)), it.stamp.inode, it.stamp.links)
            })
        })
    }

    pub fn listing(&self, directory: &Path) -> Listing {
        match self.directories.get(directory.as_os_str()) {
            Some(Ok(_)) => Listing::Listed,
            Some(&Err(skip)) => Listing::Skipped(skip),
            None => Listing::NotTried,
        }
    }

    /// The stamp at `path`, which [`Self::each_untaken`] then leaves out.
    pub fn take(&mut self, path: &Path, visit: impl FnOnce(Seen)) -> Option<()> {
        let bytes = path.as_os_str().as_bytes();
        let slash = bytes.iter().rposition(|&byte| byte == b'/')?;
        let parent = OsStr::from_bytes(&bytes[..slash.max(1)]);
        let Directory { entries, ignores, is_rebuildable } =
            self.directories.get_mut(parent)?.as_mut().ok()?;
        let index = entries.position(&bytes[slash + 1..])?;
        entries.list[index].is_taken = true;
        let (stamp, is_rebuildable) = (entries.list[index].stamp, *is_rebuildable);
        if stamp.is_dir() {
            // Ignore rules are only matched against files.
            visit(Seen {
                path,
                stamp,
                listing: self.listing(path),
                ignores: &Ignores::Nothing,
                is_rebuildable,
            });
        } else {
            visit(Seen { path, stamp, listing: Listing::NotTried, ignores, is_rebuildable });
        }
        Some(())
    }

    /// In no order.
    pub fn each_untaken(&self, mut visit: impl FnMut(Seen)) {
        for (parent, directory) in &self.directories {
            let Ok(Directory { entries, ignores, is_rebuildable }) = directory else { continue };
            for entry in entries.list.iter().filter(|entry| !entry.is_taken) {
                let (path, stamp) = (&Path::new(parent).join(entries.name(entry)), entry.stamp);
                let listing = if stamp.is_dir() { self.listing(path) } else { Listing::NotTried };
                visit(Seen { path, stamp, listing, ignores, is_rebuildable: *is_rebuildable });
            }
        }
    }

    /// Whether a path that is not here would have been, had it existed.
    pub fn has_looked_for(&self, path: &Path) -> bool {
        let mut above = path.ancestors().skip(1).map(|above| self.listing(above));
        above.find(|&listing| listing != Listing::NotTried) == Some(Listing::Listed)
    }
}
