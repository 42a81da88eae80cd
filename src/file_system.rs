//! What the analyzer may ask of a file system, and the real one.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

/// What a directory entry is, without following it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// A regular file.
    File,
    /// A directory.
    Dir,
    /// A symbolic link.
    Symlink,
    /// A FIFO, a socket or a device.
    Special,
}

/// The read-only questions that an analysis asks. Implement it to analyze against a remote or an
/// in-memory tree.
///
/// Paths are absolute. Report a path that does not exist with [`io::ErrorKind::NotFound`]; most
/// other errors make the answer incomplete. On a disk that folds case or normalisation, find an
/// entry under any spelling, and list it under its own.
pub trait FileSystem: Send + Sync {
    /// The kind of the entry at `path`. A symlink there is not followed.
    fn kind(&self, path: &Path) -> io::Result<FileKind>;

    /// The target of the symlink at `path`, as it is written.
    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;

    /// At most `limit` of the entries of the directory at `path`, in any order.
    fn read_dir(&self, path: &Path, limit: usize) -> io::Result<Vec<(OsString, FileKind)>>;

    /// At most the first `limit` bytes of the regular file at `path`.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// When the regular file at `path` was last written. With `None`, a target of make's is never
    /// taken to be up to date.
    fn modified(&self, _path: &Path) -> Option<SystemTime> {
        None
    }

    /// Whether `path` is surely a directory, with no symlink on the way to it. This only saves
    /// asking for the [kind](Self::kind) of each name, so `false` is always right.
    fn is_plain_directory(&self, _path: &Path) -> bool {
        false
    }

    /// Whether names that differ only in case are one entry of the directory at `path`, if that can
    /// be told. By default one of its names is looked up in another case, so an empty one gives `None`.
    fn folds_case(&self, path: &Path) -> Option<bool> {
        crate::spelling::folds_case(self, path)
    }
}

/// A file system together with the variables of the process that starts the shell. Implement it
/// where `std` does not reach the machine, as in WebAssembly.
pub trait Machine: FileSystem {
    /// The value of a variable. `None` makes it unknown, since the shell's rc files may set it.
    fn var(&self, name: &str) -> Option<OsString>;

    /// The names of all variables.
    fn var_names(&self) -> Vec<OsString>;
}

/// The file system of this machine.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RealFileSystem;

impl FileSystem for RealFileSystem {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(kind_of(fs::symlink_metadata(path)?.file_type()))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn read_dir(&self, path: &Path, limit: usize) -> io::Result<Vec<(OsString, FileKind)>> {
        let describe = |entry: fs::DirEntry| Ok((entry.file_name(), kind_of(entry.file_type()?)));
        fs::read_dir(path)?.take(limit).map(|entry| describe(entry?)).collect()
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        // Opening a FIFO or a device can block, or have effects of its own.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(limit as u64) as usize);
        fs::File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn modified(&self, path: &Path) -> Option<SystemTime> {
        fs::metadata(path).ok()?.modified().ok()
    }

    #[cfg(target_os = "linux")]
    fn is_plain_directory(&self, path: &Path) -> bool {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).is_ok()
    }
}

impl Machine for RealFileSystem {
    fn var(&self, name: &str) -> Option<OsString> {
        env::var_os(name)
    }

    fn var_names(&self) -> Vec<OsString> {
        env::vars_os().map(|(name, _)| name).collect()
    }
}

fn kind_of(kind: fs::FileType) -> FileKind {
    if kind.is_file() {
        FileKind::File
    } else if kind.is_dir() {
        FileKind::Dir
    } else if kind.is_symlink() {
        FileKind::Symlink
    } else {
        FileKind::Special
    }
}

#[test]
fn a_directory_behind_a_symlink_is_not_plain() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    fs::create_dir_all(root.join("real/inner")).unwrap();
    fs::write(root.join("file"), "").unwrap();
    std::os::unix::fs::symlink("real", root.join("link")).unwrap();
    for name in ["link", "link/inner", "file", "missing"] {
        assert!(!RealFileSystem.is_plain_directory(&root.join(name)), "{name}");
    }
}
