//! Puts back the commits and blobs that git has pruned.

use super::Restore;
use crate::base::error::{ErrorKind, Result};
use crate::journal::{Packer, Store};
use crate::model::Value;

impl Restore<'_> {
    pub(super) fn bring_back_objects(&self, store: &Store) -> Result {
        let mut packs = store.packs_of(&self.repository.common)?.into_iter();
        while !self.has(Value::mentions) {
            let Some(pack) = packs.next() else {
                // What a file mentions need not be an object at all.
                let why = "git has pruned commits or files that it needs, and the store does not have them";
                return if self.has(Value::needs) {
                    Ok(())
                } else {
                    Err(ErrorKind::NotFound.error(why))
                };
            };
            let draft = Packer::new(store).draft()?;
            if store.copy_content(&pack, &draft).is_ok() {
                self.repository
                    .git()
                    .writing()
                    .words("unpack-objects -q")
                    .reading(draft.reopen()?)
                    .run()?;
            }
        }
        Ok(())
    }

    /// Whether these objects of the wanted values are there, with all that they point to.
    fn has(&self, objects: fn(&Value) -> Vec<&str>) -> bool {
        let ids: Vec<&str> = self.pieces.iter().flat_map(|piece| objects(&piece.after)).collect();
        let options = "rev-list --objects --quiet --exclude-promisor-objects --stdin --not --branches --tags --remotes";
        ids.is_empty() || self.repository.git().words(options).input_lines(ids).run().is_ok()
    }
}
