//! Syncs and clones, which need more care on macOS than `std` and `reflink_copy` take.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::io::Errno;

/// Waits until the file, and all that was synced on its disk before, is past the drive's own cache.
///
/// On macOS that is a request of its own. A file system that lacks it gets a plain `fsync`.
pub(crate) fn sync_fully(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        outcome => outcome,
    }
}

/// Whether the file system lacks what it was asked for. On macOS, `ENOTSUP` has no `ErrorKind`.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    let numbers = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::NOTTY, Errno::OPNOTSUPP];
    Errno::from_io_error(error).is_some_and(|number| numbers.contains(&number))
}

/// Fails where the disk has no clones.
pub(crate) fn clone(original: &Path, draft: &Path) -> io::Result<()> {
    refuse_locked(original)?;
    reflink_copy::reflink(original, draft)
}

pub(crate) fn clone_or_copy(original: &Path, draft: &Path) -> io::Result<()> {
    refuse_locked(original)?;
    reflink_copy::reflink_or_copy(original, draft).map(drop)
}

/// A clone gets its original's flags. With one of these it could be neither renamed nor removed.
#[cfg(target_os = "macos")]
fn refuse_locked(path: &Path) -> io::Result<()> {
    // `UF_IMMUTABLE`, `UF_APPEND`, and their twins that only root may set.
    const LOCKS: u32 = 0x0006_0006;

    let is_locked = rustix::fs::stat(path)?.st_flags & LOCKS != 0;
    if is_locked { Err(Errno::PERM.into()) } else { Ok(()) }
}

#[cfg(not(target_os = "macos"))]
fn refuse_locked(_: &Path) -> io::Result<()> {
    Ok(())
}

#[test]
fn a_failure_of_the_disk_is_not_taken_for_a_missing_feature() {
    assert!(is_unsupported(&Errno::NOTSUP.into()));
    assert!(!is_unsupported(&Errno::IO.into()));
    assert!(!is_unsupported(&Errno::NOSPC.into()));
}
