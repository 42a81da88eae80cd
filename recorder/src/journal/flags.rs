//! Facts kept as files, mostly empty ones, for a hook that must not, or cannot, open the journal.

use std::fs;
use std::path::{Path, PathBuf};

use super::open_private;
use crate::base::clock::{DAY, now};
use crate::base::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct Flag(PathBuf);

impl Flag {
    /// A call has begun that may change something.
    pub fn open_call(store: &Path, host: &str, session: &str, call: &str) -> Self {
        Self::named(store, &["call", host, session, call])
    }

    /// The user has been given this message.
    pub fn told(store: &Path, session: &str, message: &str) -> Self {
        Self::named(store, &["told", session, message])
    }

    /// The folder has more entries than a scan lists.
    pub fn too_many(store: &Path, folder: &Path) -> Self {
        // It gets another try each day.
        Self::named(store, &["many", &folder.to_string_lossy(), &(now() / DAY).to_string()])
    }

    /// Holds what the watcher has to tell the user of this workspace.
    pub fn untold(store: &Path, root: &Path) -> Self {
        Self::named(store, &["untold", &root.to_string_lossy()])
    }

    /// A call of this conversation did not reach the machine that records it.
    pub fn outage(store: &Path, session: &str) -> Self {
        Self::named(store, &["outage", session])
    }

    /// More than one set of hooks may report this conversation.
    pub fn echoes(store: &Path, session: &str) -> Self {
        Self::named(store, &["echoes", session])
    }

    /// A plan was shown where nobody could be asked, to this `asker` in this project.
    pub fn offer(store: &Path, asker: &str, project: &Path) -> Self {
        Self::named(store, &["offer", asker, &project.to_string_lossy()])
    }

    /// The host's plugin has run a hook.
    pub fn plugin(store: &Path, host: &str) -> Self {
        Self::named(store, &["plugin", host])
    }

    /// A host's ids can hold anything, so the name is a hash.
    fn named(store: &Path, parts: &[&str]) -> Self {
        let name = blake3::hash(parts.join("\0").as_bytes()).to_hex();
        Self::with_name(store, &name[..32])
    }

    pub(super) fn with_name(store: &Path, name: &str) -> Self {
        // It may come from a damaged journal, and must not lead out of the folder.
        Self(store.join("flags").join(name.replace('/', "")))
    }

    pub fn name(&self) -> &str {
        self.0.file_name().and_then(|it| it.to_str()).unwrap_or_default()
    }

    /// For the few that hold something.
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    pub fn set(&self) -> Result {
        open_private(&self.0).map(drop)
    }

    /// Sets it, and says whether that is news.
    pub fn set_first(&self) -> bool {
        let is_first = !self.is_set();
        self.set().ok();
        is_first
    }

    pub fn clear(&self) {
        fs::remove_file(&self.0).ok();
    }
}
