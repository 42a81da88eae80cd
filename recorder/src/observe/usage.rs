//! Whether other programs have a file open.

use std::fs::File;

/// What they would have it open for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Any,
    Writing,
}

/// `None` if the system does not tell. We have it open only as `file`, for reading.
///
/// Linux refuses a lease on a file that is open, even in a container.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn is_in_use(file: &File, what_for: Use) -> Option<bool> {
    use std::os::fd::AsRawFd;
    const F_SETSIG: i32 = 10;

    let control = |command: i32, value: i32| {
        // SAFETY: no safe crate offers leases. The file is open, and these commands take a number.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, value) };
        if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    };
    // Whoever opens the file during the lease has us sent a signal. This one is ignored by default.
    control(F_SETSIG, libc::SIGURG).ok()?;

    let lease = if what_for == Use::Any { libc::F_WRLCK } else { libc::F_RDLCK };
    match control(libc::F_SETLEASE, lease) {
        Ok(()) => control(libc::F_SETLEASE, libc::F_UNLCK).ok().map(|()| false),
        Err(error) => (error.kind() == std::io::ErrorKind::WouldBlock).then_some(true),
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_in_use(_: &File, _: Use) -> Option<bool> {
    None
}
