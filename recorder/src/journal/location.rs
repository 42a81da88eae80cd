//! Where the store is, and where it may not be.

use std::env;
use std::path::{Path, PathBuf};

use super::network::for_this_machine;
use super::opening::JOURNAL;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{absolute_variable, home, is_scannable, physical, project_of};
use crate::base::text::show_path;

/// The journal of the store in `directory`. There is a store once it exists.
pub(crate) fn journal_in(directory: &Path) -> PathBuf {
    directory.join(JOURNAL)
}

/// Where the user's store is, or may be made. Not even a log is put in the project that we run in.
pub(crate) fn store_directory() -> Result<PathBuf> {
    let store = for_this_machine(&chosen_store_directory()?);
    if !journal_in(&store).exists()
        && let Ok(here) = env::current_dir()
    {
        check_place(&physical(&store), &project_of(&here))?;
    }
    Ok(store)
}

fn chosen_store_directory() -> Result<PathBuf> {
    if env::var_os("TAKEBACK_HOME").is_some_and(|value| !value.is_empty()) {
        let relative = || ErrorKind::Input.error("TAKEBACK_HOME must be an absolute path");
        return absolute_variable("TAKEBACK_HOME").ok_or_else(relative);
    }
    let usual =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let state = absolute_variable("XDG_STATE_HOME").or_else(|| Some(home()?.join(usual)));
    let homeless =
        || ErrorKind::Input.error("there is no home directory for the store; set TAKEBACK_HOME");
    Ok(state.ok_or_else(homeless)?.join("takeback"))
}

/// The store is closed to others, so it needs a directory of its own, and one outside the project.
/// Both paths are physical.
pub(crate) fn check_place(store: &Path, project: &Path) -> Result {
    let fault = if !is_scannable(store) {
        "needs a directory of its own".to_owned()
    } else if store.starts_with(project) && is_scannable(project) {
        format!("lies inside the project {}", show_path(project))
    } else {
        return Ok(());
    };
    let store = show_path(store);
    Err(ErrorKind::Input
        .error(format!("the store {store} {fault}; set TAKEBACK_HOME to another place")))
}
