//! `takeback watch` and `takeback sync-neovim`, which hooks and commands start. Nobody sees their
//! output, so they log.

use std::path::Path;

use crate::Recorder;
use crate::base::config::Config;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::show;
use crate::journal::{ErrorLog, journal_in, store_directory};
use crate::setup::neovim;
use crate::watcher::{self, Chores};

pub(super) fn sync_neovim() -> u8 {
    let report = |error| log("Neovim sync", &error);
    u8::from(neovim::work(report).map_err(report).is_err())
}

/// If it cannot start, hooks scan, and `doctor` says so.
pub(super) fn watch() -> Result<u8> {
    let chores = Chores {
        prepare: |root: &Path| chore(|recorder| recorder.prepare(root)),
        keep_saves: |files| chore(|recorder| recorder.keep_saves(&files)),
        is_awaited: |root| {
            Recorder::open().and_then(|recorder| recorder.has_a_waiting_call(root)).unwrap_or(false)
        },
        follow: || _ = sync_neovim(),
    };
    watcher::serve(&store_directory()?, Config::of_user()?.max_watches, chores)?;
    Ok(0)
}

/// A store that has been removed is not made again. If it cannot be opened, a hook says so.
fn chore(work: impl FnOnce(&Recorder) -> Result) {
    let has_store = || store_directory().is_ok_and(|store| journal_in(&store).exists());
    if has_store()
        && let Ok(recorder) = Recorder::open_for_a_chore()
        && recorder.watcher().is_some()
        && let Err(error) = work(&recorder)
        && !matches!(error.kind(), ErrorKind::Busy | ErrorKind::Stale)
        && has_store()
    {
        log("the watcher", &error);
    }
}

fn log(who: &str, error: &Error) {
    let message = format!("{who}: {}", show(error.to_string()));
    store_directory().and_then(|store| ErrorLog { store: &store }.add(&message)).ok();
}
