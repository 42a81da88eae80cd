//! What `install` has made that its entries do not show, so that `uninstall` can be exact.
//! Without it, the entries still go, and at worst an empty object or folder stays.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file;
use super::hooks::Blanks;
use crate::base::error::Result;
use crate::base::places::physical;
use crate::journal::{create_private_directory, store_directory};

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Receipt {
    files: BTreeMap<String, Origin>,
    made_directories: BTreeSet<String>,
}

/// How a file was before the first entry went in.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Origin {
    pub was_absent: bool,
    /// Its text, if that held no JSON value.
    pub blank_text: Option<String>,
    pub blanks: Blanks,
    /// What taking an extra out leaves of the text, and what that was.
    pub replacement: Option<[String; 2]>,
    /// Of an extra: the hash of a whole file as we wrote it, or else the binary that our entry names.
    pub written: Option<String>,
}

fn place() -> Result<PathBuf> {
    Ok(store_directory()?.join("installed.json"))
}

fn key(path: &Path) -> String {
    physical(path).to_string_lossy().into_owned()
}

impl Receipt {
    pub fn load() -> Self {
        let text = place().and_then(|it| file::read(&it)).ok().flatten();
        text.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default()
    }

    pub fn save(&self) -> Result {
        if self.files.is_empty() && self.made_directories.is_empty() {
            place().map(fs::remove_file).ok();
            return Ok(());
        }
        create_private_directory(&store_directory()?)?;
        let text = serde_json::to_string(self)?;
        file::write(&place()?, &text)
    }

    pub fn origin(&self, path: &Path) -> Origin {
        self.files.get(&key(path)).cloned().unwrap_or_default()
    }

    /// To be called before the file is written.
    pub fn add(&mut self, path: &Path, origin: Origin) {
        let real = physical(path);
        let missing = real.ancestors().skip(1).take_while(|it| !it.exists());
        self.made_directories.extend(missing.map(key));
        self.files.insert(key(path), origin);
    }

    /// Forgets a file, and removes the directories that were made for it if they are empty.
    pub fn settle(&mut self, path: &Path) {
        self.files.remove(&key(path));
        for directory in physical(path).ancestors().skip(1) {
            if self.made_directories.contains(&key(directory)) && fs::remove_dir(directory).is_ok()
            {
                self.made_directories.remove(&key(directory));
            }
        }
    }
}
