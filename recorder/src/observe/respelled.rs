//! What a watch covers although the disk spells it otherwise.

use std::collections::BTreeMap;
use std::path::Path;

use crate::model::Watch;

/// For each such watch, those with the disk's spelling.
#[derive(Debug, Default)]
pub(crate) struct Respelled(BTreeMap<Watch, Vec<Watch>>);

impl Respelled {
    pub(super) fn add(&mut self, given: &Watch, own: Watch) {
        self.0.entry(given.clone()).or_default().push(own);
    }

    /// Has a call watch both spellings, since an entry may end up with either. Says whether that is new.
    pub fn extend(&self, watches: &mut Vec<Watch>) -> bool {
        if self.0.is_empty() {
            return false;
        }

        // What is added may have other spellings too: a pattern's directory, and then its matches.
        let (count, mut next) = (watches.len(), 0);
        while let Some(watch) = watches.get(next) {
            let others = self.0.get(watch).into_iter().flatten();
            watches.extend(others.cloned());
            next += 1;
        }
        watches.sort_unstable();
        watches.dedup();
        watches.len() != count
    }

    /// Whether `path` was named under another spelling.
    pub(super) fn covers(&self, path: &Path) -> bool {
        self.0.values().flatten().any(|own| own.covers(path))
    }
}
