//! Who may work at the same time. The locks are `flock`s, so a crash leaves none behind.
//!
//! Recording shares a workspace's lock, and restoring holds it alone. Both share the store's lock,
//! which only those who delete contents or change the format hold alone.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::network::with_remedy;
use super::{Store, open_private};
use crate::base::error::{Error, ErrorKind, Result};
use crate::model::WorkspaceId;

/// How long a hook waits for another process.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
/// How long a person does.
const LONG_PATIENCE: Duration = Duration::from_secs(30);

pub(super) const STORE_LOCK: &str = "lock";
pub(super) const WORKSPACE_LOCKS: &str = "locks";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Shared,
    Alone,
    /// Alone, for work that can as well be done another time.
    AloneIfIdle,
}

/// Holds a lock until it is dropped.
pub(crate) struct Lock(File);

impl Lock {
    /// `what` is named if the lock is not to be had.
    pub(super) fn take(path: &Path, access: Access, what: &str) -> Result<Self> {
        let (file, start) = (open_private(path)?, Instant::now());
        let patience = match access {
            Access::Shared => PATIENCE,
            Access::Alone => LONG_PATIENCE,
            Access::AloneIfIdle => Duration::from_millis(50),
        };

        loop {
            let attempt =
                if access == Access::Shared { file.try_lock_shared() } else { file.try_lock() };
            match attempt {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => {
                    let error = Error::from(error).during(format!("cannot lock {what}"));
                    return Err(with_remedy(error, path));
                }
                Err(TryLockError::WouldBlock) if start.elapsed() > patience => {
                    return Err(
                        ErrorKind::Busy.error(format!("{what} is locked by another process"))
                    );
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child that is being started may have the file open too.
        self.0.unlock().ok();
    }
}

impl Store {
    pub fn lock(&self, access: Access) -> Result<Lock> {
        let lock = Lock::take(&self.directory.join(STORE_LOCK), access, "the store")?;
        if self.is_replaced() {
            let why = "the store's journal has been replaced since it was opened";
            return Err(ErrorKind::Stale.error(why));
        }
        Ok(lock)
    }

    /// The caller has the store's lock.
    pub fn lock_workspace(&self, workspace: WorkspaceId, access: Access) -> Result<Lock> {
        let path = self.directory.join(WORKSPACE_LOCKS).join(workspace.0.to_string());
        Lock::take(&path, access, "this project's history")
    }
}

/// NFS turns an `flock` into a lock on all bytes, which needs the file open for that use.
#[test]
fn a_lock_file_takes_the_locks_of_nfs() {
    use rustix::fs::{FlockOperation, fcntl_lock};

    let scratch = tempfile::tempdir().unwrap();
    let file = open_private(&scratch.path().join(STORE_LOCK)).unwrap();
    for operation in [FlockOperation::LockShared, FlockOperation::LockExclusive] {
        assert_eq!(fcntl_lock(&file, operation), Ok(()));
    }
}
