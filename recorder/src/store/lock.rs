//! The store's lock. It is a `flock`, so a crash leaves none behind.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use super::Store;
use crate::error::{Error, Result};

/// How long to wait for another process.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);

type Attempt = fn(&File) -> std::result::Result<(), TryLockError>;

/// Holds a lock until it is dropped.
pub(crate) struct Lock(File);

impl Lock {
    pub(super) fn take(file: &File, attempt: Attempt, patience: Duration) -> Result<Self> {
        let start = Instant::now();
        loop {
            match attempt(file) {
                Ok(()) => return Ok(Self(file.try_clone()?)),
                Err(TryLockError::Error(error)) => {
                    return Err(Error::from(error).during("cannot lock the store"));
                }
                Err(TryLockError::WouldBlock) if start.elapsed() > patience => {
                    return Err(Error::new("the store is locked by another process"));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

impl Store {
    /// For recording, which many may do at once.
    pub fn lock_shared(&self) -> Result<Lock> {
        self.take_lock(File::try_lock_shared, PATIENCE)
    }

    /// For restoring files and deleting contents, which no recording may see half done.
    pub fn lock_alone(&self) -> Result<Lock> {
        self.take_lock(File::try_lock, 6 * PATIENCE)
    }

    /// As [`Self::lock_alone`], for work that can as well be done another time.
    pub fn lock_if_idle(&self) -> Option<Lock> {
        self.take_lock(File::try_lock, Duration::from_millis(50)).ok()
    }

    fn take_lock(&self, attempt: Attempt, patience: Duration) -> Result<Lock> {
        let lock = Lock::take(&self.lock, attempt, patience)?;
        match self.is_replaced() {
            true => Err(Error::new("the store's journal has been replaced since it was opened")),
            false => Ok(lock),
        }
    }
}
