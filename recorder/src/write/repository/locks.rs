//! git's own locks.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::Restore;
use crate::base::error::{At, Error, ErrorKind, Result};
use crate::base::text::show_path;
use crate::git::Repository;
use crate::model::Key;

/// An editor's `git status` holds one for a moment.
const PATIENCE: Duration = Duration::from_secs(1);
/// Our `index.lock` is a link to this, so that another try knows it for ours.
const MARKER: &str = "takeback-lock";

fn held(lock: &Path) -> Error {
    ErrorKind::Busy.error(format!("git is at work, or was cut off and left {}", show_path(lock)))
}

fn waits_for(mut is_done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        sleep(Duration::from_millis(10));
    }
    true
}

/// Those that git takes to write a piece, apart from the index's.
fn locks_for(repository: &Repository, key: &Key) -> Vec<PathBuf> {
    let own = key.tree().map_or(repository.common.clone(), |tree| repository.own(tree));
    let names = match key {
        Key::Ref(name) => {
            vec![name.path(), "packed-refs".as_ref(), "HEAD".as_ref(), "config".as_ref()]
        }
        Key::Submodules => vec!["config".as_ref()],
        Key::Stash => vec!["refs/stash".as_ref(), "packed-refs".as_ref()],
        Key::Head(_) => vec!["HEAD".as_ref()],
        _ => return Vec::new(),
    };
    let names = names.into_iter().chain(["reftable/tables.list".as_ref()]);
    names.map(|name: &Path| own.join(name).with_added_extension("lock")).collect()
}

/// The work trees' own directories in which these pieces are written. Refs count for the main one.
fn directories<'k>(repository: &Repository, keys: impl Iterator<Item = &'k Key>) -> Vec<PathBuf> {
    let mut own: Vec<PathBuf> =
        keys.map(|key| repository.own(&key.tree().cloned().unwrap_or_default())).collect();
    own.sort_unstable();
    own.dedup();
    own
}

/// Before anything is written.
pub(crate) fn check_unlocked(repository: &Repository, keys: &[&Key]) -> Result {
    let of_indexes =
        directories(repository, keys.iter().copied()).into_iter().map(|own| own.join("index.lock"));
    let mut locks = of_indexes.chain(keys.iter().flat_map(|key| locks_for(repository, key)));
    locks.find(|lock| !waits_for(|| !lock.exists())).map_or(Ok(()), |lock| Err(held(&lock)))
}

/// Holds one work tree's `index.lock`, which keeps most of git's commands out.
pub(super) struct IndexLock(PathBuf);

impl IndexLock {
    fn take(own: PathBuf) -> Result<Self> {
        let (lock, marker) = (own.join("index.lock"), own.join(MARKER));
        let inode = File::create(&marker).and_then(|file| file.metadata()).at(&marker)?.ino();
        let tries = || match fs::hard_link(&marker, &lock) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                fs::metadata(&lock).is_ok_and(|found| found.ino() == inode)
            }
            // The disk has no links.
            Err(_) => File::create_new(&lock).is_ok(),
            Ok(()) => true,
        };

        if waits_for(tries) {
            return Ok(Self(own));
        }
        fs::remove_file(marker).ok();
        Err(held(&lock))
    }
}

impl Drop for IndexLock {
    fn drop(&mut self) {
        for name in ["index.lock", MARKER] {
            fs::remove_file(self.0.join(name)).ok();
        }
    }
}

impl Restore<'_> {
    pub(super) fn lock_indexes(&self) -> Result<Vec<IndexLock>> {
        let keys = || self.pieces.iter().map(|piece| &piece.key);
        // git holds these only for an instant, so they are those of a git that died with us.
        for lock in
            keys().filter(|_| self.is_resumed).flat_map(|key| locks_for(self.repository, key))
        {
            if !waits_for(|| !lock.exists()) {
                fs::remove_file(lock).ok();
            }
        }

        let existing = directories(self.repository, keys()).into_iter().filter(|own| own.is_dir());
        existing.map(IndexLock::take).collect()
    }
}
