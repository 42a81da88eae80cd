//! The state of a tree, to find what a command changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(super) struct Snapshot(BTreeMap<PathBuf, Entry>);

#[derive(PartialEq)]
enum Entry {
    /// The inode and the time reveal a rewrite with the same bytes.
    File {
        mode: u32,
        bytes: Option<Vec<u8>>,
        inode: u64,
        modified: Option<SystemTime>,
    },
    Symlink {
        target: Option<PathBuf>,
    },
    /// A directory or a special file. The mode includes the kind.
    Other {
        mode: u32,
    },
}

impl Snapshot {
    /// What cannot be read is left out, and so counts as changed if it could be read before.
    pub fn take(root: &Path) -> Self {
        let mut entries = BTreeMap::new();
        let mut pending = vec![root.to_owned()];
        while let Some(path) = pending.pop() {
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            let mode = metadata.mode();
            let entry = if metadata.is_file() {
                let (bytes, modified) = (fs::read(&path).ok(), metadata.modified().ok());
                Entry::File { mode, bytes, inode: metadata.ino(), modified }
            } else if metadata.is_symlink() {
                Entry::Symlink { target: fs::read_link(&path).ok() }
            } else {
                Entry::Other { mode }
            };
            if metadata.is_dir() {
                let children = fs::read_dir(&path).into_iter().flatten().flatten();
                pending.extend(children.map(|child| child.path()));
            }
            entries.insert(path, entry);
        }
        Self(entries)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a Path> {
        let paths = self.0.keys().chain(other.0.keys());
        paths.filter(|&path| self.0.get(path) != other.0.get(path)).map(PathBuf::as_path).collect()
    }
}
