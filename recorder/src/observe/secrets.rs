//! Keeps what the config file excludes out of the store, under its later names too.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Candidate, Limit, Observer, cloud, database, identity_at, open_regular};
use crate::base::error::Result;
use crate::journal::Excluded;
use crate::model::{Stamp, Why, bytes};

const COMPARED_AT_A_TIME: u64 = 64 << 10;

#[derive(Default)]
struct Secrets {
    /// Each with its origin.
    by_path: HashMap<PathBuf, PathBuf>,
    by_mark: HashMap<u64, PathBuf>,
    by_size: HashMap<u64, Vec<Excluded>>,
    /// Those that have just left their paths.
    by_inode: HashMap<u64, PathBuf>,
    /// The same by their sizes and times, which a move to another disk keeps.
    by_time: HashMap<(u64, i64), PathBuf>,
    /// The folders, and the files that have just changed or gone. Their copies cannot be compared with them.
    elusive: Vec<Excluded>,
}

impl Observer<'_> {
    pub(super) fn withhold_secrets(&self, candidates: &mut [Candidate]) -> Result {
        if self.excluded.is_empty() || candidates.is_empty() {
            return Ok(());
        }

        let gone = candidates.iter().filter(|it| it.new.is_none());
        let gone: HashMap<&Path, Stamp> =
            gone.filter_map(|it| Some((&*it.path, it.old.as_ref()?.stamp))).collect();
        let is_changed = |file: &&Candidate| {
            file.old.as_ref().is_some_and(|old| Some(old.stamp) != file.stamp())
        };
        let changed: HashSet<&Path> =
            candidates.iter().filter(is_changed).map(|file| &*file.path).collect();

        let mut secrets = Secrets::default();
        for seen in self.store.excluded()? {
            if [false, true].iter().any(|&is_dir| self.excluded.has(&seen.origin, is_dir)) {
                if let Some(old) = gone.get(&*seen.path) {
                    let inode = if old.is_dir() { seen.mark } else { old.inode };
                    secrets.by_inode.insert(inode, seen.origin.clone());
                    secrets.by_time.extend(
                        (old.size > 0).then(|| ((old.size, old.mtime), seen.origin.clone())),
                    );
                }
                if changed.contains(&*seen.path) || seen.size == 0 && seen.path.is_dir() {
                    secrets.elusive.push(seen.clone());
                }
                secrets.add(seen);
            }
        }

        // Those that the patterns match come first, since the others may be their copies.
        let mut found = Vec::new();
        for is_by_pattern in [true, false] {
            for candidate in candidates.iter_mut().filter(|it| it.limit <= Limit::Named) {
                let (path, Some(stamp)) = (&*candidate.path, candidate.stamp()) else { continue };
                let origin = match is_by_pattern {
                    true => {
                        let mut names = std::iter::once(path).chain(database::main_file_for(path));
                        names.find(|name| self.excluded.has(name, stamp.is_dir())).map(Into::into)
                    }
                    false => secrets.origin_of(candidate, &stamp),
                };
                let Some(origin) = origin else { continue };

                let seen = Excluded {
                    path: path.into(),
                    mark: mark(path, &stamp),
                    size: stamp.size,
                    origin,
                };
                secrets.add(seen.clone());
                found.push(seen);
                candidate.limit = Limit::Withheld(Why::Excluded);
            }
        }
        if found.is_empty() { Ok(()) } else { self.store.add_excluded(&found) }
    }
}

/// Where the disk keeps no times of birth, that is a file's print or a folder's inode.
fn mark(path: &Path, stamp: &Stamp) -> u64 {
    let weak = || if stamp.is_dir() { inode_at(path).unwrap_or(0) } else { stamp.print() };
    identity_at(path).map_or_else(weak, |identity| identity.0.get())
}

fn inode_at(path: &Path) -> Option<u64> {
    Some(path.symlink_metadata().ok()?.ino())
}

impl Secrets {
    fn add(&mut self, seen: Excluded) {
        self.by_path.insert(seen.path.clone(), seen.origin.clone());
        self.by_mark.extend((seen.mark != 0).then(|| (seen.mark, seen.origin.clone())));
        if seen.size > 0 {
            self.by_size.entry(seen.size).or_default().push(seen);
        }
    }

    fn renamed_from(&self, path: &Path, stamp: &Stamp) -> Option<&PathBuf> {
        if let Some(identity) = identity_at(path) {
            return self.by_mark.get(&identity.0.get());
        }
        // An inode's number is soon used again, so it counts only right after a name has gone.
        let unchanged = self.by_mark.get(&stamp.print()).filter(|_| !stamp.is_dir());
        unchanged.or_else(|| self.by_inode.get(&inode_at(path)?))
    }

    /// It is one if it was there before, lies in one, has been renamed, or has been copied.
    fn origin_of(&self, Candidate { path, old, .. }: &Candidate, stamp: &Stamp) -> Option<PathBuf> {
        let was_one = old.as_ref().is_some_and(|old| old.state.uncopied() == Some(Why::Excluded));
        let mut places = path.ancestors().skip(usize::from(!was_one));
        let has_copy = old
            .as_ref()
            .is_some_and(|old| old.stamp.size == stamp.size && old.state.hash().is_some());
        let twins = self.by_size.get(&stamp.size).filter(|_| stamp.is_file() && !has_copy);
        let is_original = |seen: &&Excluded| are_equal(&seen.path, path).unwrap_or(false);
        let is_namesake = |seen: &&Excluded| old.is_none() && is_backup_name(path, &seen.path);

        let origin = places.find_map(|place| self.by_path.get(place));
        let origin = origin.or_else(|| self.renamed_from(path, stamp));
        let origin = origin.or_else(|| self.by_time.get(&(stamp.size, stamp.mtime)));
        let origin = origin.or_else(|| Some(&self.elusive.iter().find(is_namesake)?.origin));
        origin.or_else(|| Some(&twins?.iter().find(is_original)?.origin)).cloned()
    }
}

/// As `.env.bak` is to `.env`.
fn is_backup_name(path: &Path, original: &Path) -> bool {
    let ending = bytes(path).strip_prefix(bytes(original));
    ending.is_some_and(|ending| matches!(ending.first(), Some(b'.' | b'~')))
}

fn are_equal(first: &Path, second: &Path) -> Option<bool> {
    let open = |path| (!cloud::is_placeholder_at(path)).then(|| open_regular(path).ok())?;
    let files = [open(first)?.0, open(second)?.0];
    loop {
        let mut parts = [Vec::new(), Vec::new()];
        for (file, part) in files.iter().zip(&mut parts) {
            file.take(COMPARED_AT_A_TIME).read_to_end(part).ok()?;
        }
        if parts[0] != parts[1] || parts[0].is_empty() {
            return Some(parts[0] == parts[1]);
        }
    }
}
