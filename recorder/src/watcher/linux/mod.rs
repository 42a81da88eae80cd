//! The watcher on Linux. inotify queues an event before the call that causes it returns, so an empty
//! queue proves that all earlier events have arrived.

mod chores;
mod folders;
mod ledger;
mod mappings;
mod mounts;
mod server;
mod socket;

use std::os::unix::fs::MetadataExt;
use std::{fs, io};

pub(crate) use server::serve;
pub(super) use socket::{connect, listen};

pub(crate) const UNAVAILABLE: Option<&str> = None;

/// Whether a watcher could start now.
pub(crate) fn check() -> io::Result<()> {
    folders::Folders::new(None).and_then(|_| mounts::Mounts::new()).map(drop)
}

/// Equal for processes that see the same files and the same processes.
pub(super) fn view() -> String {
    let spaces = ["mnt", "pid"].map(|space| fs::read_link(format!("/proc/self/ns/{space}")).ok());
    format!("{spaces:?} {:?}", fs::metadata("/").map(|top| (top.dev(), top.ino())).ok())
}
