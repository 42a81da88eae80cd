//! Where a repository and its work trees are.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Git;
use crate::base::places::physical;
use crate::model::{Bytes, Stamp, Tree, fingerprint, repository_holding};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Repository {
    /// The directory that all its work trees share.
    pub common: PathBuf,
}

/// One of the files of one line by which git points from one place to another.
pub(super) fn line_in(file: &Path) -> Option<Bytes> {
    // Anything but a file could block.
    Some(file.is_file().then(|| fs::read(file).ok())??.trim_ascii().into())
}

/// Changes with any of these entries. 0 if one is too fresh for that to be sure.
pub(super) fn print_of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> u64 {
    let (moment, mut fields) = (SystemTime::now(), Vec::new());
    for path in paths {
        let stamp =
            rustix::fs::stat(path.as_ref()).map(|stat| Stamp::of(&stat)).unwrap_or_default();
        if !stamp.is_settled_at(moment) {
            return 0;
        }
        fields.extend([
            stamp.size,
            stamp.inode,
            stamp.mtime.cast_unsigned(),
            stamp.ctime.cast_unsigned(),
        ]);
    }
    fingerprint(&fields)
}

impl Repository {
    /// The one that git would find from `directory`, with the work tree.
    pub fn around(directory: &Path) -> Option<(Self, Tree)> {
        directory
            .ancestors()
            .find_map(|above| Self::at(above).or_else(|| Self::of_own_directory(above)))
    }

    /// The one whose top level is `top`.
    pub fn at(top: &Path) -> Option<(Self, Tree)> {
        let dot_git = top.join(".git");
        let pointer =
            line_in(&dot_git).and_then(|line| Some(Bytes::from(line.0.strip_prefix(b"gitdir: ")?)));
        Self::of_own_directory(&pointer.map_or(dot_git, |pointer| top.join(pointer.path())))
    }

    fn of_own_directory(own: &Path) -> Option<(Self, Tree)> {
        if !own.join("HEAD").is_file() {
            return None;
        }
        let own = physical(own);
        let found = match line_in(&own.join("commondir")) {
            Some(common) => (
                Self { common: physical(&own.join(common.path())) },
                own.file_name()?.as_bytes().into(),
            ),
            None => (Self { common: own }, Tree::default()),
        };
        found.0.exists().then_some(found)
    }

    pub fn exists(&self) -> bool {
        self.common.join("HEAD").is_file()
            && ["objects", "refs"].iter().all(|name| self.common.join(name).is_dir())
    }

    pub fn is_bare(directory: &Path) -> bool {
        repository_holding(directory).is_none() && Self { common: directory.into() }.exists()
    }

    pub fn has_reftable(&self) -> bool {
        self.common.join("reftable").is_dir()
    }

    /// The directory with the work tree's `HEAD` and index.
    pub fn own(&self, tree: &Tree) -> PathBuf {
        if tree.0.is_empty() {
            self.common.clone()
        } else {
            self.common.join("worktrees").join(tree.path())
        }
    }

    /// The main one first.
    pub fn trees(&self) -> Vec<Tree> {
        let entries = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        let linked = entries.filter(|entry| entry.path().join("HEAD").is_file());
        std::iter::once(Tree::default())
            .chain(linked.map(|entry| entry.file_name().as_bytes().into()))
            .collect()
    }

    /// The work tree's top level. A bare repository has none.
    pub fn top(&self, tree: &Tree) -> Option<PathBuf> {
        if !tree.0.is_empty() {
            return Some(self.linked_top(tree, &line_in(&self.own(tree).join("gitdir"))?));
        } else if self.common.ends_with(".git") {
            return self.common.parent().map(Into::into);
        }
        let setting = self.git().words("config core.worktree").run().ok()?;
        Some(physical(&self.common.join(Bytes::from(setting.trim_ascii()).path())))
    }

    /// `pointer` is what its file `gitdir` holds.
    pub fn linked_top(&self, tree: &Tree, pointer: &Bytes) -> PathBuf {
        let dot_git = self.own(tree).join(Bytes::from(pointer.0.trim_ascii()).path());
        physical(dot_git.parent().unwrap_or(&dot_git))
    }

    pub fn git(&self) -> Git {
        Git::new(&self.common)
    }

    pub fn git_in(&self, tree: &Tree) -> Git {
        Git::new(&self.own(tree))
    }
}
