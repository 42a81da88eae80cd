//! Quick looks at places that may be far too large to walk.

use std::collections::VecDeque;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::decide::Child;

const PATIENCE: Duration = Duration::from_millis(300);
/// Of each child of a folder.
const SAMPLED_FILES: usize = 32;
const SAMPLED_ENTRIES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub bytes: u64,
    /// Otherwise there is more.
    pub is_whole: bool,
}

/// Shows `visit` each entry at and below `top`, the highest first, until it says to stop. Says whether
/// that was all. Other disks are left out, since one may not answer.
fn each_entry(top: &Path, mut visit: impl FnMut(PathBuf, &Metadata) -> bool) -> bool {
    let Ok(first) = fs::symlink_metadata(top) else { return false };
    if !first.is_dir() {
        visit(top.into(), &first);
        return true;
    }

    let (mut folders, mut is_all) = (VecDeque::from([top.to_owned()]), true);
    while let Some(folder) = folders.pop_front() {
        let entries = fs::read_dir(folder);
        is_all &= entries.is_ok();
        for entry in entries.into_iter().flatten().flatten() {
            let Ok(found) = entry.metadata() else { continue };
            if found.is_dir() && found.dev() != first.dev() {
                is_all = false;
            } else if found.is_dir() {
                folders.push_back(entry.path());
            }
            if !visit(entry.path(), &found) {
                return false;
            }
        }
    }
    is_all
}

/// Of the files at and below `paths`, as far as a moment allows.
pub(crate) fn size_of<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Size {
    let (start, mut size) = (Instant::now(), Size { bytes: 0, is_whole: true });
    for path in paths {
        size.is_whole &= each_entry(path, |_, found| {
            size.bytes = size.bytes.saturating_add(if found.is_file() { found.len() } else { 0 });
            start.elapsed() < PATIENCE
        });
        if start.elapsed() >= PATIENCE {
            return Size { is_whole: false, ..size };
        }
    }
    size
}

/// Whether it is known to hold no byte.
pub(crate) fn is_empty(path: &Path) -> bool {
    let (mut entries, mut has_bytes) = (0, false);
    let is_all = each_entry(path, |_, found| {
        entries += 1;
        has_bytes |= found.is_file() && found.len() > 0;
        !has_bytes && entries < SAMPLED_ENTRIES
    });
    is_all && !has_bytes
}

pub(crate) fn children_of(folder: &Path) -> Vec<Child> {
    let with_files = |path: PathBuf| {
        let (mut files, mut entries) = (Vec::new(), 0);
        each_entry(&path, |path, found| {
            files.extend(found.is_file().then_some(path));
            entries += 1;
            files.len() < SAMPLED_FILES && entries < SAMPLED_ENTRIES
        });
        Child { path, files }
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| with_files(entry.path())).collect()
}
