//! Erases a file's contents from every file of the store.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{StepKind, Store};
use crate::error::{Error, Result};
use crate::state::Why;

const ERASED_TITLE: &str = "(erased with `takeback forget`)";

impl Store {
    /// Erases all contents of these files. Gives the other paths that have had one
    /// of the same, which keep it. The caller has the store to itself.
    pub fn forget(&self, paths: &BTreeSet<PathBuf>) -> Result<BTreeSet<PathBuf>> {
        let mut erased = HashSet::new();
        self.each_state(Path::new("/"), |path, state| {
            erased.extend(state.hash().filter(|_| paths.contains(path)))
        })?;
        self.write(|| {
            self.erase_titles(paths)?;
            paths.iter().try_for_each(|path| self.drop_copies(path, Why::Forgotten, &|_| true))?;
            self.drop_unused_contents()?;
            self.set("forgetting", Some(1))
        })?;
        self.finish_forgetting()?;
        erased.remove(blake3::hash(b"").as_bytes());
        self.paths_with(Path::new("/"), |hash| erased.contains(hash))
    }

    /// Whether a `forget` was cut off while the bytes were still in the store's files.
    pub fn is_forgetting(&self) -> Result<bool> {
        Ok(self.setting("forgetting")?.is_some())
    }

    /// Rewrites the journal, since its log and the free space in its pages hold deleted rows.
    pub(super) fn finish_forgetting(&self) -> Result {
        self.drop_damaged_journals(i64::MAX)?;
        self.db.execute_batch("VACUUM")?;
        if !self.reclaim()? {
            return Err(Error::new(
                "another program is reading the store, so not all is erased yet; close it and try again",
            ));
        }
        self.set("forgetting", None)
    }

    /// A command that wrote a file may spell out its content, and an undo quotes the command.
    fn erase_titles(&self, paths: &BTreeSet<PathBuf>) -> Result {
        let mut steps = BTreeSet::new();
        for path in paths {
            let changes = self.later_changes(path, 0)?;
            steps.extend(changes.iter().map(|it| (it.step, it.after.file().is_some())));
        }
        for (id, has_written) in steps {
            let Some(step) = self.step(id)? else { continue };
            let title = match step.kind {
                // An edit tool's title is only its name and paths.
                StepKind::Call
                    if has_written && !step.title.starts_with(&format!("{} ", step.tool)) =>
                {
                    ERASED_TITLE
                }
                StepKind::Call | StepKind::External => continue,
                _ => step.title.split(": ").next().unwrap_or_default(),
            };
            self.run("UPDATE steps SET title = ? WHERE id = ?", (title, id))?;
            self.run("UPDATE calls SET title = ? WHERE step = ?", (title, id))?;
        }
        Ok(())
    }
}
