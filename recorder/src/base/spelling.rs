//! Names on a disk that folds letter case or Unicode normalisation, as every Mac's does.
//!
//! An entry is recorded as its directory spells it. The disk is always asked, since one system, and
//! even one disk, can have directories of both kinds.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(crate) use bashpaths::fold_name as fold;
use bashpaths::{FileSystem, RealFileSystem, other_spellings};

/// Remembers what directories hold, so use one for one moment only.
#[derive(Default)]
pub(crate) struct Spellings {
    directories: HashMap<PathBuf, Directory>,
}

/// The names in one that may fold, by what they fold to.
struct Directory(HashMap<String, Vec<String>>);

thread_local! {
    /// A hook resolves the same few directories again and again, and a directory keeps its kind.
    static HEEDING_CASE: RefCell<HashSet<PathBuf>> = RefCell::default();
}
const MOST_REMEMBERED: usize = 4096;

impl Spellings {
    /// The entry that `path` leads to, if its directory spells the last name otherwise.
    pub fn other(&mut self, path: &Path) -> Option<PathBuf> {
        let (directory, name) = (path.parent()?, path.file_name()?.to_str()?);
        let is_own = match self.directories.get(directory) {
            Some(listed) => listed.names_like(name).iter().any(|own| own == name),
            None => name.is_ascii() && HEEDING_CASE.with_borrow(|known| known.contains(directory)),
        };
        if is_own {
            return None;
        }

        let inode_of =
            |name: &str| fs::symlink_metadata(directory.join(name)).ok().map(|it| it.ino());
        let inode = inode_of(name)?;
        if !other_spellings(name).any(|other| inode_of(&other).is_some()) {
            if has_case(name) {
                HEEDING_CASE.with_borrow_mut(|known| {
                    if known.len() > MOST_REMEMBERED {
                        known.clear();
                    }
                    known.insert(directory.into());
                });
            }
            return None;
        }

        // An entry may be newer than the list.
        if self.directories.get(directory).is_none_or(|known| known.names_like(name).is_empty()) {
            self.directories.insert(directory.into(), Directory::list(directory)?);
        }
        let alike = self.directories[directory].names_like(name);
        let own = match alike {
            _ if alike.iter().any(|own| own == name) => None,
            // Some disks give each spelling an inode number of its own.
            [only] => Some(only),
            _ => alike.iter().find(|own| inode_of(own) == Some(inode)),
        };
        own.map(|own| directory.join(own))
    }
}

impl Directory {
    fn list(directory: &Path) -> Option<Self> {
        let mut names: HashMap<String, Vec<String>> = HashMap::new();
        for name in names_in(directory)? {
            names.entry(fold(&name)).or_default().push(name);
        }
        Some(Self(names))
    }

    fn names_like(&self, name: &str) -> &[String] {
        self.0.get(&fold(name)).map_or(&[], Vec::as_slice)
    }
}

/// Whether `directory` folds case. One that is missing, or has no name to try, is like its parent.
pub(crate) fn is_folding(directory: &Path) -> bool {
    let disk = RealFileSystem::default();
    directory.ancestors().find_map(|above| disk.folds_case(above)).unwrap_or(false)
}

/// No disk folds a name that is not UTF-8.
fn names_in(directory: &Path) -> Option<impl Iterator<Item = String>> {
    let entries = fs::read_dir(directory).ok()?.flatten();
    Some(entries.filter_map(|entry| entry.file_name().into_string().ok()))
}

fn has_case(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_alphabetic())
}
