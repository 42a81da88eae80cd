//! Tells a file that was moved from one that was made or lost.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Candidate;
use crate::base::birth::Birth;
use crate::model::{Content, Known, Stamp, State};

/// A file server's clock may be this many seconds behind ours.
const SKEW_SECONDS: i64 = 60;

/// Both ends of the moves in one observation.
pub(crate) struct Arrivals {
    /// The inodes that the candidates had.
    left: HashSet<u64>,
    /// The prints of the new files of which there is no copy.
    arrived: HashSet<u64>,
}

impl Arrivals {
    pub fn among(candidates: &[Candidate]) -> Self {
        let old = candidates.iter().filter_map(|it| it.old.as_ref());
        let new = candidates.iter().filter(|it| it.old.is_none()).filter_map(|it| it.new.as_ref());
        let uncopied = new.filter(|it| it.state.uncopied().is_some());
        Self {
            left: old.map(|it| it.stamp.inode).collect(),
            arrived: uncopied.map(|it| it.stamp.print()).collect(),
        }
    }

    /// Whether a file with no copy has only gone to another path, from which it can be moved back.
    pub fn is_elsewhere(&self, state: &State) -> bool {
        matches!(state.content(), Some(Content::Watched(print, _)) if self.arrived.contains(&print))
    }

    /// Whether a file that is new at `path` is older than `time`, and came from nowhere that is watched.
    pub fn came_from_outside(&self, path: &Path, new: &Known, time: i64) -> bool {
        let Stamp { inode, links, mtime, .. } = new.stamp;
        let is_old = |seconds: i64| seconds < time - SKEW_SECONDS;
        new.state.file().is_some()
            && links == 1
            && is_old(mtime / 1_000_000_000)
            && !self.left.contains(&inode)
            && existed_at(path).is_some_and(is_old)
    }
}

/// The earliest time at which the file is sure to have existed.
fn existed_at(path: &Path) -> Option<i64> {
    // Elsewhere, a copy can take over the birth time of its original.
    let birth = Birth::of_entry(path).ok()?.time.filter(|_| cfg!(target_os = "linux"));
    birth
        .map(|time| time / 1_000_000_000)
        .or_else(|| Some(fs::symlink_metadata(path).ok()?.ctime()))
}
