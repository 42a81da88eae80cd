//! The failures of hooks and workers, whose output nobody may see. It is a plain file, since the
//! journal may be what has failed.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{create_private_directory, private_file};
use crate::base::clock::now;
use crate::base::error::Result;

const MAX_BYTES: u64 = 1 << 20;

pub(crate) struct ErrorLog<'s> {
    pub store: &'s Path,
}

impl ErrorLog<'_> {
    pub fn path(&self) -> PathBuf {
        self.store.join("errors.log")
    }

    /// `message` is one line.
    pub fn add(&self, message: &str) -> Result {
        create_private_directory(self.store)?;
        let path = self.path();
        if fs::metadata(&path).is_ok_and(|it| it.len() > MAX_BYTES) {
            fs::rename(&path, self.store.join("errors.old.log"))?;
        }
        Ok(private_file().open(path)?.write_all(format!("{} {message}\n", now()).as_bytes())?)
    }

    /// The messages from after `since` with their times, newest first.
    pub fn after(&self, since: i64) -> Vec<(i64, String)> {
        let bytes = fs::read(self.path()).unwrap_or_default();
        let entry = |line: &str| {
            let (time, message) = line.split_once(' ')?;
            Some((time.parse().ok().filter(|&time| time > since)?, message.to_owned()))
        };
        String::from_utf8_lossy(&bytes).lines().rev().filter_map(entry).collect()
    }
}
