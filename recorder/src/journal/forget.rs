//! Erases a file's contents from every file of the store.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::calls::quiet_call;
use super::copies::CopyId;
use super::encoding::Json;
use super::{Readers, Store};
use crate::base::error::{At, ErrorKind, Result};
use crate::model::{Call, Cause, ChangeId, Title, TurnId, Why};

impl Store {
    /// Erases all copies of these files. Gives the other paths that have had one of the same, or a
    /// part of one, which keep it. All objects of their `repositories` go too. The caller has the store
    /// to itself.
    pub fn forget(
        &self,
        paths: &BTreeSet<PathBuf>,
        repositories: &BTreeSet<PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        self.write(|| self.adopt_held())?;
        Readers::files(&self.directory).try_for_each(|file| fs::remove_file(&file).at(&file))?;
        let mut erased = self.copies_of(|path| paths.contains(path))?;
        self.write(|| {
            self.erase_commands(paths)?;
            self.drop_copies(Why::Forgotten, |path, _| {
                paths.contains(path) || repositories.contains(path)
            })?;
            self.drop_repositories(|common| !repositories.contains(common))?;
            self.drop_unused_copies()?;
            self.set("forgetting", Some(1))
        })?;
        self.finish_forgetting()?;

        erased.remove(&CopyId::Content(*blake3::hash(b"").as_bytes()));
        self.add_dependents(&mut erased)?;
        self.paths_with(Path::new("/"), |copy| erased.contains(copy))
    }

    /// Whether a `forget` was cut off while the bytes were still in the store's files.
    pub fn is_forgetting(&self) -> Result<bool> {
        Ok(self.setting("forgetting")?.is_some())
    }

    /// Rewrites the journal, since its log and the free space in its pages hold deleted rows.
    pub(super) fn finish_forgetting(&self) -> Result {
        self.damaged_journals().try_for_each(|folder| fs::remove_dir_all(&folder).at(&folder))?;
        self.db.execute_batch("VACUUM")?;
        if !self.reclaim()? {
            return Err(ErrorKind::Busy.error(
                "another program is reading the store, so not all is erased yet; close it and try again",
            ));
        }
        self.set("forgetting", None)
    }

    /// A command that wrote a file, or tried to, may spell out its content.
    fn erase_commands(&self, paths: &BTreeSet<PathBuf>) -> Result {
        let mut commands: HashSet<String> = HashSet::new();
        let mut steps = BTreeSet::new();
        for path in paths {
            let changes = self.later_changes(path, ChangeId(0))?;
            let writes = changes.iter().filter(|change| change.after.file().is_some());
            steps.extend(writes.map(|change| change.step));
        }
        for id in steps {
            let step = self.step(id)?;
            commands.extend(step.as_ref().and_then(|step| step.call()?.command()).map(Into::into));
        }

        // A call without a step shows no file, so its words have to do.
        let names: HashSet<_> =
            paths.iter().filter_map(|path| path.file_name()?.to_str()).collect();
        let mentions_one = |command: &&str| {
            let mut words = command.split(|letter: char| " \t\n/<>'\";&|()=".contains(letter));
            words.any(|word| names.contains(word))
        };
        let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, quiet_call(row)?.call));
        let mut quiet = self.all("SELECT * FROM quiet_calls", [], read)?;
        let mut open = self.open_calls()?;
        let stepless = open.iter().filter(|open| open.step.is_none()).map(|open| &open.call);
        let stepless = quiet.iter().map(|(_, call)| call).chain(stepless);
        commands.extend(stepless.filter_map(Call::command).filter(mentions_one).map(Into::into));

        // The same text may stand in other steps, and as the prompt of a `takeback run`.
        let erase = |call: &mut Call| {
            let is_meant = call.command().is_some_and(|command| commands.contains(command));
            is_meant.then(|| call.title = Title::Erased).is_some()
        };
        for mut step in self.all("SELECT * FROM steps", [], super::steps::step)? {
            if let Cause::Call { call, .. } = &mut step.cause
                && erase(call)
            {
                self.put_step(Some(step.id), &step)?;
            }
        }
        for (id, call) in &mut quiet {
            if erase(call) {
                self.run("UPDATE quiet_calls SET call = ? WHERE id = ?", (Json(call), *id))?;
            }
        }
        for open in &mut open {
            if erase(&mut open.call) {
                self.save_call(open)?;
            }
        }
        let read = |row: &rusqlite::Row| Ok((row.get::<_, TurnId>(0)?, row.get::<_, String>(1)?));
        for (turn, prompt) in self.all("SELECT id, prompt FROM turns", [], read)? {
            if commands.contains(&prompt) {
                self.run("UPDATE turns SET prompt = '' WHERE id = ?", [turn])?;
            }
        }
        Ok(())
    }
}
