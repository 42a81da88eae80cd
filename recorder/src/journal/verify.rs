//! Checks the store, and takes damaged contents out of it.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::{Access, Store};
use crate::base::error::Result;
use crate::model::{ChangeId, Content, File, Hash, Known, State, Traits, Why};

#[derive(Debug, Default)]
pub(crate) struct Health {
    pub contents: usize,
    /// What SQLite finds wrong with the journal.
    pub faults: Vec<String>,
    /// Paths with a recorded content that is damaged or missing.
    pub damaged: BTreeSet<PathBuf>,
}

impl Store {
    /// Reads everything. A damaged content is dropped, so that the next look at its file copies it
    /// again. It takes the locks that it needs.
    pub fn verify(&self, progress: &dyn Fn(usize, usize)) -> Result<Health> {
        let shared = self.lock(Access::Shared)?;
        let mut faults: Vec<String> =
            self.all("PRAGMA integrity_check(20)", [], |row| row.get(0))?;
        faults.retain(|fault| fault != "ok");
        if !faults.is_empty() {
            return Ok(Health { faults, ..Health::default() });
        }
        // SQLite cannot tell whether a row makes sense.
        self.open_calls()?;
        self.all("SELECT * FROM steps", [], |row| super::steps::step(row).map(drop))?;
        self.all("SELECT * FROM changes", [], |row| super::changes::change(row).map(drop))?;
        self.all("SELECT * FROM turns", [], |row| super::sessions::turn(row).map(drop))?;
        self.all("SELECT * FROM quiet_calls", [], |row| super::calls::quiet_call(row).map(drop))?;
        let used = self.used_contents()?;
        let mut bad = HashSet::new();
        for (done, hash) in used.iter().enumerate() {
            progress(done, used.len());
            if !self.copy_if_sound(hash, io::sink())? {
                bad.insert(*hash);
            }
        }
        drop(shared);

        let mut damaged = BTreeSet::new();
        if !bad.is_empty() {
            let _alone = self.lock(Access::Alone)?;
            damaged = self.paths_with(Path::new("/"), |hash| bad.contains(hash))?;
            self.write(|| {
                for path in &damaged {
                    self.drop_copies(path, Why::Damaged, &|it| bad.contains(it))?;
                }
                self.drop_unused_contents()
            })?;
            self.reclaim()?;
        }
        Ok(Health { contents: used.len(), faults, damaged })
    }

    /// The paths at or below `root` that have a recorded content for which `wanted` holds.
    pub fn paths_with(
        &self,
        root: &Path,
        mut wanted: impl FnMut(&Hash) -> bool,
    ) -> Result<BTreeSet<PathBuf>> {
        let mut paths = BTreeSet::new();
        self.each_state(root, |path, state| {
            if state.hash().is_some_and(|hash| wanted(&hash)) && !paths.contains(path) {
                paths.insert(path.to_owned());
            }
        })?;
        Ok(paths)
    }

    /// Leaves the history of `path` as if these contents had never been copied.
    pub(super) fn drop_copies(
        &self,
        path: &Path,
        why: Why,
        is_dropped: &dyn Fn(&Hash) -> bool,
    ) -> Result {
        let known = self.known(path)?;
        let without_copy = |state: State| match (&state, state.hash()) {
            (State::File(file), Some(hash)) if is_dropped(&hash) => {
                // What is there now keeps its print, so that it is not taken for changed.
                let print = match &known {
                    Some(known) if known.state.hash() == Some(hash) => known.print(),
                    _ => {
                        hash.first_chunk().map_or(0, |start| u64::from(u32::from_le_bytes(*start)))
                    }
                };
                let content = Content::Watched(print, why);
                State::File(File { content, traits: Traits::UNKNOWN, ..*file })
            }
            _ => state,
        };
        for mut change in self.later_changes(path, ChangeId(0))? {
            (change.before, change.after) =
                (without_copy(change.before), without_copy(change.after));
            self.update_change(&change)?;
            self.outdate_counts_of(change.id)?;
        }
        // A scan would read a file that is too fresh to trust, and so copy what was just forgotten.
        let known = known.clone().map(|known| Known {
            state: without_copy(known.state.clone()),
            is_settled: known.is_settled || why == Why::Forgotten,
            ..known
        });
        self.set_known(path, known.as_ref())
    }
}
