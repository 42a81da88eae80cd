//! Follows the journal, in the watcher or in a process of its own. One works at a time, and never holds the store's lock.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::fs::{self, TryLockError};
use std::path::Path;
use std::process::{Command, Stdio};

use super::editor::Editor;
use super::{NAME, history, syncing_store};
use crate::base::background::start_detached;
use crate::base::config::Config;
use crate::base::error::{At, Error, Result};
use crate::base::text::show_path;
use crate::journal::{Store, create_private_directory, private_file};
use crate::model::{Change, ChangeId, Hash, State, StepId, repository_holding};
use crate::watcher::Link;

/// How many changes are taken from the journal at once.
const BATCH: u32 = 256;
const MAX_FILE_BYTES: u64 = 4 << 20;
/// A step that changes more is a checkout or a generator, and begins no histories.
const MAX_CHANGES_OF_AN_EDIT: i64 = 200;

/// Has the watcher, or else a worker, catch up with the journal. If that fails, the next one does.
pub(crate) fn tell_news(store: &Store) {
    let is_on = matches!(store.cursor(NAME), Ok(Some(_)));
    if !Link::to(&store.directory).tell_news(is_on)
        && is_on
        && let Ok(program) = env::current_exe()
    {
        let mut command = Command::new(program);
        command.arg("sync-neovim").env("TAKEBACK_HOME", &store.directory);
        start_detached(command, Stdio::null());
    }
}

/// Works until the cursor is at the journal's end. `report` hears of each history that a fault left behind.
pub(crate) fn work(report: impl Fn(Error)) -> Result {
    let Some(store) = syncing_store()? else { return Ok(()) };
    let lock_path = store.directory.join("neovim.lock");
    let lock = private_file().open(&lock_path).at(&lock_path)?;
    // Whoever has the lock looks again after giving it up, so the others can simply leave.
    while !store.changes_after_cursor(NAME, 1)?.is_empty() {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => break,
            Err(TryLockError::Error(error)) => return Err(error).at(&lock_path),
            Ok(()) => follow(&store, &report)?,
        }
        lock.unlock().at(&lock_path)?;
    }
    Ok(())
}

/// Takes the next batch. An error leaves the cursor where it is.
fn follow(store: &Store, report: &impl Fn(Error)) -> Result {
    let changes = store.changes_after_cursor(NAME, BATCH)?;
    let Some(last) = changes.last() else { return Ok(()) };
    let (config, directory) = (Config::of_user()?, store.directory.join(NAME));
    let mut batch =
        Batch { store, editor: Editor::load(&directory, &config)?, sizes: HashMap::new() };
    let mut files = BTreeMap::<&Path, Vec<&Change>>::new();
    let excluded = config.exclude.in_workspace(Path::new("/"));
    for change in changes.iter().filter(|it| !excluded.has(&it.path, false)) {
        files.entry(&change.path).or_default().push(change);
    }
    let scratch = directory.join("scratch");
    // A worker that was killed leaves its copies behind.
    fs::remove_dir_all(&scratch).ok();
    for (path, mut changes) in files {
        changes.dedup_by(|next, last| next.is_twin_of(last));
        let synced = batch.sync(path, &changes, &scratch);
        fs::remove_dir_all(&scratch).ok();
        if let Err(error) = synced {
            report(error.during(format!("the history of {} was left as it is", show_path(path))));
        }
    }
    store.move_cursor(NAME, last.id)
}

struct Batch<'s> {
    store: &'s Store,
    editor: Editor,
    /// The number of changes in each step.
    sizes: HashMap<StepId, i64>,
}

impl Batch<'_> {
    fn sync(&mut self, path: &Path, changes: &[&Change], scratch: &Path) -> Result {
        let (Some(first), Some(undo_file)) = (changes.first(), self.editor.undo_file(path)) else {
            return Ok(());
        };
        let mut versions = Vec::new();
        match undo_file.symlink_metadata() {
            // Neovim cannot keep a history under that name either.
            Err(error) if error.kind() == std::io::ErrorKind::InvalidFilename => return Ok(()),
            Err(_) if !self.deserves_history(changes)? => return Ok(()),
            // The file was deleted and is back, and its history ends in what it held before.
            Ok(_) if version(&first.before).is_none() => {
                let earlier = self.store.later_changes(path, ChangeId(0))?;
                let earlier = earlier.iter().take_while(|it| it.id < first.id);
                versions.extend(earlier.flat_map(versions_in).last());
            }
            _ => {}
        }
        versions.extend(changes.iter().copied().flat_map(versions_in));
        versions.dedup();
        if versions.len() < 2 {
            return Ok(());
        }
        create_private_directory(scratch)?;
        history::append(self.store, &self.editor, &versions, &undo_file, scratch)
    }

    /// Whether to begin a history for a file that has none. It would hold the old text for good.
    fn deserves_history(&mut self, changes: &[&Change]) -> Result<bool> {
        let is_private = |state: &State| state.file().is_some_and(|it| it.mode & 0o044 == 0);
        if changes.iter().any(|it| is_private(&it.before) || repository_holding(&it.path).is_some())
        {
            return Ok(false);
        }
        for change in changes {
            let size = match self.sizes.get(&change.step) {
                Some(&size) => size,
                None => self.store.count_changes(change.step)?,
            };
            self.sizes.insert(change.step, size);
            if size <= MAX_CHANGES_OF_AN_EDIT {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn version(state: &State) -> Option<Hash> {
    state.hash().filter(|_| state.file().is_some_and(|it| it.size <= MAX_FILE_BYTES))
}

fn versions_in(change: &Change) -> impl Iterator<Item = Hash> {
    [&change.before, &change.after].into_iter().filter_map(version)
}
