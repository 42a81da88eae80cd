//! The helper process that follows the file system's events, and the way to it. It only says where to
//! look: what has changed is always found on the disk. docs/takeback/watcher.md has the design.

mod messages;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod system;

#[cfg(not(target_os = "linux"))]
#[path = "elsewhere.rs"]
mod system;

mod link;

use std::path::{Path, PathBuf};

pub(crate) use link::Link;
pub(crate) use messages::{Changes, Report, Tick};
pub(crate) use system::{UNAVAILABLE, check, serve};

/// What the watcher has done beside its loop. Most run on threads of their own.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "there is no watcher"))]
pub(crate) struct Chores {
    /// Takes the first copies of a workspace.
    pub prepare: fn(&Path),
    /// Gets the files that have just been saved.
    pub keep_saves: fn(Vec<PathBuf>),
    /// Whether a call in this workspace may still be waiting for the user. It runs in the loop.
    pub is_awaited: fn(&Path) -> bool,
    /// The journal has changes for the Neovim sync.
    pub follow: fn(),
}
