//! Systems without a watcher. macOS tells of a write only once the file is closed, so its events would
//! miss what a server writes.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::Chores;

pub(crate) const UNAVAILABLE: Option<&str> =
    Some("this system does not report writes to files that are still open");

pub(super) fn connect(_name: &str) -> io::Result<UnixStream> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn listen(_name: &str) -> io::Result<OwnedFd> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn check() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn view() -> String {
    String::new()
}

pub(crate) fn serve(_store: &Path, _most_watches: Option<usize>, _: Chores) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
