//! Appends each recorded change to Neovim's persistent undo history, which an outside write would end.

mod editor;
mod history;
mod worker;

use std::{env, fs};

use editor::Editor;
pub(crate) use worker::{tell_news, work};

use crate::base::config::Config;
use crate::base::error::Result;
use crate::base::places::config_home;
use crate::base::text::show_path;
use crate::journal::{Store, journal_in, store_directory};

/// Its name for `install`, of its directory in the store, and of the cursor that it has while it is on.
pub(crate) const NAME: &str = "neovim";

/// A change to the sync that has been planned.
pub(crate) struct Switch(Option<Editor>);

impl Switch {
    /// Asks Neovim for its settings. `None` if the sync is on, with those.
    pub fn on() -> Result<Option<Self>> {
        let config = Config::of_user()?;
        let editor = Editor::find(&config)?;
        let saved =
            syncing_store()?.and_then(|it| Editor::load(&it.directory.join(NAME), &config).ok());
        Ok((!saved.is_some_and(|it| it.agrees_with(&editor))).then_some(Self(Some(editor))))
    }

    /// As [`Self::on`], for a user who has not asked, and may have no Neovim or no undo files.
    pub fn offer() -> Option<Self> {
        // Without a config `undofile` is off, and merely starting Neovim would create its directories.
        let name = env::var_os("NVIM_APPNAME").unwrap_or("nvim".into());
        config_home()?.join(name).metadata().ok()?;
        Self::on().ok()?
    }

    pub fn off() -> Option<Self> {
        is_on().then_some(Self(None))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn describe(&self) -> String {
        match self.0.as_ref().and_then(|it| it.undo_directories.first()) {
            Some(it) => {
                format!("append each recorded change to the undo files in {}", show_path(it))
            }
            None => "stop appending to its undo files".into(),
        }
    }

    pub fn apply(&self) -> Result {
        let store = Store::open(&store_directory()?)?;
        let directory = store.directory.join(NAME);
        if let Some(editor) = &self.0 {
            editor.save(&directory)?;
            return store.add_cursor(NAME);
        }
        store.remove_cursor(NAME)?;
        fs::remove_dir_all(directory).ok();
        Ok(())
    }
}

pub(crate) fn is_on() -> bool {
    matches!(syncing_store(), Ok(Some(_)))
}

/// The user's store, if the sync is on. None is created.
fn syncing_store() -> Result<Option<Store>> {
    let directory = store_directory()?;
    if !journal_in(&directory).exists() {
        return Ok(None);
    }
    let store = Store::open(&directory)?;
    Ok(store.cursor(NAME)?.map(|_| store))
}
