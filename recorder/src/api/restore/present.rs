//! The disk and the store, as a plan sees them.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::compare::{file_edits, text_of};
use crate::journal::Store;
use crate::model::{Change, ChangeId, Hash, State, Status, StepKind};
use crate::observe::{Looker, database};
use crate::plan::{Move, World};

/// The paths of the plan's edits have just been observed, so what is known of them holds.
pub(super) struct Present<'p> {
    store: &'p Store,
    looker: RefCell<Looker>,
}

impl<'p> Present<'p> {
    pub fn new(store: &'p Store) -> Self {
        Self { store, looker: RefCell::default() }
    }
}

impl World for Present<'_> {
    fn state(&self, path: &Path) -> Result<State> {
        Ok(self.store.known(path)?.map(|known| known.state).unwrap_or_default())
    }

    fn is_directory(&self, path: &Path) -> Option<bool> {
        // Of a path that is closed to us, the restore itself will tell more.
        let stamp = self.looker.borrow_mut().stamp(path);
        stamp.map_or(Some(true), |stamp| stamp.map(|stamp| stamp.is_dir()))
    }

    fn other_spelling(&self, path: &Path) -> Option<PathBuf> {
        self.looker.borrow_mut().other_spelling(path)
    }

    fn entries(&self, directory: &Path) -> Vec<PathBuf> {
        let entries =
            fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
        // What lies beside a database goes with it.
        entries
            .filter(|path| !database::main_file_for(path).is_some_and(database::is_database))
            .collect()
    }

    fn is_listed(&self, directory: &Path) -> Result<bool> {
        Ok(self.store.known(directory)?.is_some_and(|known| known.is_listed))
    }

    fn was_undone(&self, path: &Path) -> Result<bool> {
        let Some(removal) = self.store.latest_change(path)? else { return Ok(false) };
        let step = self.store.step(removal.step)?;
        Ok(removal.status == Status::Live && step.is_some_and(|step| step.kind() == StepKind::Undo))
    }

    fn former_directory(&self, path: &Path) -> Result<Option<State>> {
        let changes = self.store.later_changes(path, ChangeId(0))?;
        Ok(changes.into_iter().map(|change| change.before).rfind(State::is_dir))
    }

    fn text(&self, state: &State) -> Option<Vec<u8>> {
        text_of(self.store, state)
    }

    fn has_copy(&self, hash: &Hash) -> Result<bool> {
        self.store.has_content(hash)
    }

    fn is_held(&self, print: u64, size: u64) -> bool {
        self.store.held(print, size).is_some()
    }

    fn keep(&self, text: Vec<u8>) -> Result<Hash> {
        self.store.add_bytes(text)
    }

    fn renames(&self, changes: Vec<Change>) -> Vec<Move> {
        let files = file_edits(self.store, changes).into_iter();
        files.filter_map(|file| Some(Move { from: file.from?.0, to: file.path })).collect()
    }
}
