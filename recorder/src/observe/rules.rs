//! What decides which folders of a project a scan enters, and changes without an event in them.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Ignores, git};
use crate::model::Stamp;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Rules {
    /// git's config and its files of ignore rules, other than `.gitignore`.
    ignores: u64,
    /// The directories with tracked files.
    tracked: u64,
    /// While the index has this stamp, those are the same.
    index: Option<u64>,
}

pub(super) fn print_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Rules {
    pub fn at(top: &Path, last: Option<Self>) -> Self {
        let file = git::index_of(top);
        let index = match rustix::fs::stat(&file).map(|found| Stamp::of(&found)) {
            Ok(stamp) if !stamp.is_settled_at(SystemTime::now()) => None,
            found => Some(print_of((file, found.ok().map(|stamp| (stamp.print(), stamp.ctime))))),
        };

        let same = last.filter(|last| index.is_some() && last.index == index);
        let tracked = same.map(|last| last.tracked).unwrap_or_else(|| {
            let mut directories = BTreeSet::new();
            git::each_tracked_directory(top, |directory| {
                directories.insert(print_of(directory.as_os_str()));
            });
            print_of(directories)
        });
        Self { ignores: print_of(Ignores::of_project(top)), tracked, index }
    }

    pub fn agree_with(&self, other: &Self) -> bool {
        (self.ignores, self.tracked) == (other.ignores, other.tracked)
    }
}
