//! When an entry came to be.

use std::io;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Birth {
    pub inode: u64,
    /// In nanoseconds since 1970. `None` on a file system that keeps no such times.
    pub time: Option<i64>,
}

impl Birth {
    /// Of a symlink itself.
    pub fn of_entry(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::read(path.as_ref(), false)
    }

    /// Of what a symlink leads to.
    pub fn of_target(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::read(path.as_ref(), true)
    }

    /// With musl, `std` does not ask the kernel for the time.
    #[cfg(target_os = "linux")]
    fn read(path: &Path, follows: bool) -> io::Result<Self> {
        use rustix::fs::{AtFlags, CWD, StatxFlags, statat, statx};

        let flags = if follows { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW };
        match statx(CWD, path, flags, StatxFlags::INO | StatxFlags::BTIME) {
            Ok(found) => {
                let time = nanoseconds(found.stx_btime.tv_sec, found.stx_btime.tv_nsec.into());
                let is_given = found.stx_mask & StatxFlags::BTIME.bits() != 0;
                Ok(Self { inode: found.stx_ino, time: time.filter(|_| is_given) })
            }
            // Old kernels and some sandboxes lack the call.
            Err(rustix::io::Errno::NOSYS) => {
                Ok(Self { inode: statat(CWD, path, flags)?.st_ino, time: None })
            }
            Err(error) => Err(error.into()),
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn read(path: &Path, follows: bool) -> io::Result<Self> {
        let found = if follows { rustix::fs::stat(path) } else { rustix::fs::lstat(path) }?;
        let time = nanoseconds(found.st_birthtime, found.st_birthtime_nsec);
        Ok(Self { inode: found.st_ino, time })
    }
}

fn nanoseconds(seconds: i64, rest: i64) -> Option<i64> {
    seconds.checked_mul(1_000_000_000)?.checked_add(rest).filter(|&time| time > 0)
}

#[test]
fn it_is_what_stat_prints() {
    let scratch = tempfile::tempdir().unwrap();
    let (file, link) = (scratch.path().join("file"), scratch.path().join("link"));
    std::fs::write(&file, "").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();

    let format = if cfg!(target_os = "linux") { ["-c", "%i %W"] } else { ["-f", "%i %B"] };
    let printed = std::process::Command::new("stat").args(format).arg(&file).output().unwrap();
    let Birth { inode, time } = Birth::of_target(&link).unwrap();
    let seconds = time.unwrap_or(0) / 1_000_000_000;
    assert_eq!(String::from_utf8_lossy(&printed.stdout), format!("{inode} {seconds}\n"));
    assert_ne!(Birth::of_entry(&link).unwrap().inode, inode);
}
