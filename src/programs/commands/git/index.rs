//! The tracked files, as far as the index tells them.

use super::Git;
use super::repository::sure_content;
use crate::git_index::{self, Mode};
use crate::limits::MAX_PATH_BYTES;

pub(super) struct Tracked {
    /// From the top of the work tree.
    pub path: Vec<u8>,
    pub mode: Mode,
}

impl Git<'_, '_, '_> {
    /// The tracked files, sorted, if they can be known. One in conflict stands once for each side.
    pub fn tracked(&mut self) -> Option<Vec<Tracked>> {
        let repository = self.repository().ok()?;
        if self.other_index().ok()?.is_some() {
            return None;
        }
        let content = sure_content(self.call, &repository.store.as_ref()?.own, "index")?;
        if !self.call.spend(content.len() / 1024) {
            return None;
        }

        // Neither a sparse nor a split index names all files itself.
        let mut tracked = Vec::new();
        let extensions =
            git_index::parse(content.known()?, repository.hash_bytes(), |path, mode, _| {
                let is_usable = mode != Mode::Directory && path.len() <= MAX_PATH_BYTES;
                is_usable.then(|| tracked.push(Tracked { path: path.to_vec(), mode }))
            })?;
        extensions.link.is_none().then_some(tracked)
    }
}
