//! How much one look at the disk may copy.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::base::config::Config;
use crate::model::Why;

/// No disk is copied faster, so a file that would need more is not begun.
const MOST_BYTES_A_SECOND: u64 = 1 << 30;
/// For so little, nobody asks how full the disk is.
const TRIFLE_BYTES: u64 = 16 << 20;

/// Why a file is looked at, and so whether it is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    Ignored,
    Scanned,
    /// It was named, and nothing is about to change it.
    Outcome,
    /// A call that is about to run has named it.
    Named,
    Withheld(Why),
}

impl Limit {
    pub fn refuses(self, size: u64, config: &Config) -> Option<Why> {
        let most = match self {
            Self::Ignored => config.max_ignored_file_size.min(config.max_scanned_file_size),
            Self::Scanned => config.max_scanned_file_size,
            Self::Outcome | Self::Named => config.max_named_file_size,
            Self::Withheld(why) => return Some(why),
        };
        (size > most).then_some(Why::TooLarge)
    }
}

pub(crate) struct Budget {
    start: Instant,
    time: Duration,
    bytes_left: AtomicU64,
}

impl Budget {
    /// For when an agent is waiting.
    pub fn of_a_step(config: &Config) -> Self {
        let in_time = config.max_step_seconds * MOST_BYTES_A_SECOND;
        Self::new(config.max_step_seconds, config.max_step_size.min(in_time))
    }

    pub fn endless() -> Self {
        Self::new(u32::MAX.into(), u64::MAX)
    }

    fn new(seconds: u64, bytes: u64) -> Self {
        Self { start: Instant::now(), time: Duration::from_secs(seconds), bytes_left: bytes.into() }
    }

    /// Leaves half of the room on the store's disk to others.
    pub(super) fn fit_to_disk(&self, store: &Path, wanted: u64) {
        if wanted > TRIFLE_BYTES
            && let Ok(disk) = rustix::fs::statvfs(store)
            // Some disks that a program serves do not tell their size.
            && disk.f_blocks > 0
        {
            let room = disk.f_bavail.saturating_mul(disk.f_frsize) / 2;
            self.bytes_left.fetch_min(room.max(TRIFLE_BYTES), Ordering::Relaxed);
        }
    }

    /// A walk may take half of the time, so that some of what it finds gets copied.
    pub fn walking_deadline(&self) -> Instant {
        self.start + self.time / 2
    }

    pub(super) fn has_time(&self) -> bool {
        self.start.elapsed() < self.time
    }

    pub(super) fn take(&self, size: u64) -> bool {
        let take = |left: u64| left.checked_sub(size);
        self.has_time()
            && self.bytes_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
    }
}
