//! Brings paths to their planned states. Every part can be run again after a crash.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, OFlags, access};
use rustix::process::geteuid;

use super::contents::{self, copy_out, fill, make_draft, starts};
use super::traits::{set_mode, set_traits};
use super::uncopied::Uncopied;
use super::{database, durable, respelled};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::show_path;
use crate::journal::Store;
use crate::model::{Change, File, Stamp, State, StepId, Traits};
use crate::observe::acl::denies_deletion;
use crate::observe::database::{is_database, is_open_database, may_be_database};
use crate::observe::{Looker, Progress, traits_at};

pub(super) struct Writer<'w> {
    store: &'w Store,
    progress: Progress<'w>,
    draft_name: String,
    /// An earlier try was cut off, perhaps before its files had reached the disk.
    is_resumed: bool,
    looker: Looker,
    uncopied: Uncopied<'w>,
    /// The folders that only get another spelling, and where each waits for it.
    respelled: HashMap<PathBuf, PathBuf>,
    /// By the inodes that they had at the step, where files with several links are now.
    links: HashMap<u64, Vec<PathBuf>>,
    pub left: BTreeMap<PathBuf, String>,
    /// What has been written, and is not quite as it was.
    pub flaws: BTreeMap<PathBuf, String>,
}

fn changed_meanwhile() -> Error {
    ErrorKind::Stale.error("it changed during the restore")
}

/// Whether we may write a file, but could not put another in its place, or not with the same owner.
fn is_only_writable(path: &Path) -> bool {
    let is_writable = |path: &Path| access(path, Access::WRITE_OK).is_ok();
    let is_anothers = || fs::symlink_metadata(path).is_ok_and(|it| it.uid() != geteuid().as_raw());
    !geteuid().is_root()
        && is_writable(path)
        && (is_anothers() || !path.parent().is_some_and(is_writable))
}

impl<'w> Writer<'w> {
    pub fn new(
        store: &'w Store,
        step: StepId,
        changes: &'w [Change],
        is_resumed: bool,
        progress: Progress<'w>,
    ) -> Result<Self> {
        let shared = changes.iter().filter_map(|change| Some(change.after.file()?.shared));
        let shared: HashSet<u64> = shared.filter(|&inode| inode != 0).collect();
        Ok(Self {
            store,
            progress,
            draft_name: super::draft_name(step),
            is_resumed,
            looker: Looker::default(),
            uncopied: Uncopied::new(store, step, changes)?,
            respelled: respelled::folders(changes, &super::draft_name(step)),
            links: store.known_by_inode(&shared)?,
            left: BTreeMap::new(),
            flaws: BTreeMap::new(),
        })
    }

    /// Brings each path to its `after`, and gives the stamps that they have then. `changes` are in
    /// the order of their paths, so a directory comes before what it holds.
    pub fn write_all(&mut self, changes: &[Change]) -> Result<Vec<Option<Stamp>>> {
        for change in changes.iter().filter(|it| it.before.is_dir() || it.after.is_dir()) {
            if let Ok(Some(stamp)) = self.looker.stamp(&change.path)
                && stamp.is_closed_dir()
            {
                set_mode(&change.path, stamp.permissions() | 0o700).ok();
            }
        }
        database::move_back_open(self.store, changes);
        self.pass("Removing", changes.iter().rev(), Self::remove)?;
        self.pass("Restoring", changes.iter(), Self::create)?;
        durable::sync(changes)?;
        self.release_uncopied(changes)?;

        // Once a directory has its mode back, it may be closed to us.
        self.looker = Looker::default();
        let mut stamps = vec![None; changes.len()];
        for (change, stamp) in changes.iter().zip(&mut stamps).rev() {
            let is_there =
                self.looker.stamp(&change.path).ok().flatten().is_some_and(|it| it.is_dir());
            if let (State::Dir { mode, traits }, _) | (_, State::Dir { mode, traits }) =
                (&change.after, &change.before)
                && is_there
            {
                let outcome = self.set_traits(&change.path, &change.path, Some(*mode), traits);
                self.settle(change, outcome)?;
            }
            *stamp = self.looker.stamp(&change.path).ok().flatten();
        }

        if changes.iter().any(|change| change.after.is_dir()) {
            durable::sync(changes)?;
        }
        Ok(stamps)
    }

    fn pass<'c>(
        &mut self,
        what: &str,
        changes: impl ExactSizeIterator<Item = &'c Change>,
        work: fn(&mut Self, &Change) -> Result,
    ) -> Result {
        self.looker = Looker::default();
        let total = changes.len();
        for (change, done) in changes.zip(1..) {
            if !self.left.contains_key(&change.path) {
                let result = work(self, change);
                self.settle(change, result)?;
            }
            (self.progress)(what, done, total);
        }
        Ok(())
    }

    /// A full disk stops everything, since it will pass. Any other failure costs one path.
    fn settle(&mut self, change: &Change, result: Result) -> Result {
        match result {
            Err(error) if error.kind() == ErrorKind::DiskFull => {
                return Err(error.during(show_path(&change.path)));
            }
            Err(error) if change.before != change.after => {
                _ = self.left.insert(change.path.clone(), error.to_string())
            }
            _ => {}
        }
        Ok(())
    }

    fn release_uncopied(&mut self, changes: &[Change]) -> Result {
        let written = changes.iter().filter(|change| !self.left.contains_key(&change.path));
        let placed: HashSet<u64> = written.filter_map(|change| change.after.print()).collect();
        for (origin, place) in self.uncopied.release(|print| placed.contains(&print))? {
            let why = format!("it could not be moved back, and is at {}", show_path(place));
            self.left.insert(origin.into(), why);
        }
        Ok(())
    }

    fn holds(&self, path: &Path, stamp: &Stamp, state: &State) -> Result<bool> {
        contents::holds(self.store, path, stamp, state)
    }

    /// `entry` is at `path`, or is about to be.
    fn set_traits(
        &mut self,
        path: &Path,
        entry: &Path,
        mode: Option<u32>,
        traits: &Traits,
    ) -> Result {
        self.flaws.extend(set_traits(entry, mode, traits)?.map(|flaw| (path.into(), flaw)));
        Ok(())
    }

    /// Clears away what the new state cannot simply be renamed over.
    fn remove(&mut self, change @ Change { path, before, after, .. }: &Change) -> Result {
        let is_replaced = after.exists() && before.is_dir() == after.is_dir();
        if !before.exists() || is_replaced && before.print().is_none() {
            return Ok(());
        }
        let Some(stamp) = self.looker.stamp(path)? else { return Ok(()) };
        if !self.holds(path, &stamp, before)? {
            return if is_replaced || self.holds(path, &stamp, after)? {
                Ok(())
            } else {
                Err(changed_meanwhile())
            };
        }

        if stamp.is_dir() {
            return Ok(match self.respelled.get(path) {
                Some(place) => fs::rename(path, place),
                None => fs::remove_dir(path),
            }?);
        }
        self.uncopied.secure(change, &stamp)?;
        if is_replaced {
            return Ok(());
        } else if may_be_database(&stamp) && is_database(path) {
            database::clear_companions(path);
        }
        match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => Ok(removed?),
        }
    }

    fn create(&mut self, change @ Change { path, before, after, .. }: &Change) -> Result {
        let (true, Some(parent)) = (after.exists(), path.parent()) else { return Ok(()) };
        if !self.looker.is_directory(parent)? {
            return Err(ErrorKind::Stale.error("the directory that held it is not there"));
        }

        let (stamp, draft) = (self.looker.stamp(path)?, parent.join(&self.draft_name));
        if let Some(other) = stamp.is_none().then(|| self.looker.other_spelling(path)).flatten() {
            return Err(ErrorKind::Stale.error(format!("{} is in its place", show_path(&other))));
        } else if let Some(stamp) = &stamp
            && !self.holds(path, stamp, before)?
        {
            if self.holds(path, stamp, after)? {
                let Some(file) = after.file() else { return Ok(()) };
                return self.set_traits(path, path, Some(file.mode), &file.traits);
            }
            let cut_off = after
                .file()
                .filter(|file| self.is_resumed && stamp.is_file() && stamp.size < file.size);
            if !cut_off.map_or(Ok(false), |file| starts(self.store, path, file))? {
                return Err(changed_meanwhile());
            }
        }

        let written = match after {
            State::Dir { .. } if stamp.is_some() => return Ok(()),
            State::Dir { .. } => return self.make_directory(change),
            State::Link(target, traits) => self.write_link(path, &draft, target, traits),
            State::File(file) => self.write_file(path, &draft, file, before, stamp),
            State::Absent | State::Special => {
                Err(ErrorKind::NotFound.error("there is no copy of it"))
            }
        };
        if written.is_err() {
            fs::remove_file(&draft).ok();
        }
        written
    }

    fn make_directory(&mut self, change @ Change { path, .. }: &Change) -> Result {
        let waiting = respelled::waiting_place(path, &self.draft_name, change);
        if waiting.is_dir() {
            let stranded = |error: io::Error| {
                Error::from(error).during(format!("what it held is in {}", show_path(&waiting)))
            };
            fs::rename(&waiting, path).map_err(stranded)?;
        } else {
            DirBuilder::new().mode(0o700).create(path)?;
        }
        self.looker.note_directory(path);
        Ok(())
    }

    fn write_link(&mut self, path: &Path, draft: &Path, target: &Path, traits: &Traits) -> Result {
        fs::remove_file(draft).ok();
        symlink(target, draft)?;
        self.set_traits(path, draft, None, traits)?;
        Ok(fs::rename(draft, path)?)
    }

    /// `stamp` is that of what it replaces.
    fn write_file(
        &mut self,
        path: &Path,
        draft: &Path,
        file: &File,
        before: &State,
        stamp: Option<Stamp>,
    ) -> Result {
        let replaced = stamp.filter(Stamp::is_file);
        if !replaced.map_or(Ok(false), |stamp| self.update_in_place(path, &stamp, before, file))? {
            let is_database =
                replaced.is_some_and(|old| may_be_database(&old) && is_database(path));
            if is_database && is_open_database(path) {
                let flaw = "a program has the newer one open, and must be restarted";
                self.flaws.insert(path.into(), flaw.into());
            }
            let entry = self.make_file(draft, file)?;
            let (mode, traits) = match file.traits.details() {
                Some(_) => (file.mode, file.traits.clone()),
                None if replaced.is_some() => (file.mode, traits_at(path)),
                // Nobody knows whose rights a set-id bit gave.
                None if geteuid().is_root() => (file.mode & 0o1777, Traits::UNKNOWN),
                None => (file.mode, Traits::UNKNOWN),
            };
            let is_pinned = denies_deletion(&traits);
            if !is_pinned {
                self.set_traits(path, &entry, Some(mode), &traits)?;
            }

            if is_database || database::is_database_content(self.store, file) {
                database::clear_companions(path);
            }
            fs::rename(entry, path)?;
            if is_pinned {
                self.set_traits(path, path, Some(mode), &traits)?;
            }
        } else {
            self.set_traits(path, path, Some(file.mode), &file.traits)?;
        }

        if file.shared != 0 {
            self.links.entry(file.shared).or_default().insert(0, path.into());
        }
        Ok(())
    }

    /// Gives the path at which the file now is, ready to be renamed.
    fn make_file(&mut self, draft: &Path, file: &File) -> Result<PathBuf> {
        let state = State::File(file.clone());
        let original = state.print().and_then(|print| self.uncopied.original(file, print));
        let is_its_link = |other: &&PathBuf| {
            let stamp = Looker::default().stamp(other).ok().flatten();
            stamp.is_some_and(|stamp| {
                stamp.permissions() == file.mode
                    && self.holds(other, &stamp, &state).unwrap_or(false)
            })
        };
        let other_name = self.links.get(&file.shared).into_iter().flatten().find(is_its_link);

        if let Some(same) = original.as_ref().or(other_name) {
            fs::remove_file(draft).ok();
            if fs::hard_link(same, draft).is_ok() {
                return Ok(draft.into());
            }
        }
        match original.filter(|original| !original.starts_with(&self.store.directory)) {
            // The disk has no links.
            Some(waiting) => Ok(waiting),
            None => make_draft(self.store, file, draft, self.progress).map(|()| draft.into()),
        }
    }

    /// Gives the file that is there its content, if it should stay the same file. Says whether it did.
    fn update_in_place(
        &self,
        path: &Path,
        stamp: &Stamp,
        before: &State,
        file: &File,
    ) -> Result<bool> {
        let keeps_content = before.content() == Some(file.content);
        let was_shared = stamp.links > 1 && file.shared == stamp.inode;
        // A link that was made since the step must not carry the old content to its other name.
        if stamp.links > 1 && !was_shared && !(keeps_content && before.print().is_some()) {
            return Ok(false);
        } else if keeps_content || database::restore_if_open(self.store, path, file)? {
            return Ok(true);
        } else if !was_shared
            && !denies_deletion(before.traits())
            && (stamp.permissions() != file.mode || !is_only_writable(path))
        {
            return Ok(false);
        }

        // There is no draft to throw away, so the copy is checked first.
        copy_out(self.store, file, &mut io::sink())?;
        if stamp.mode & 0o200 == 0 {
            set_mode(path, stamp.permissions() | 0o200)?;
        }
        if may_be_database(stamp) && is_database(path) {
            database::clear_companions(path);
        }
        let flags = OFlags::NOFOLLOW.bits().cast_signed();
        let target =
            OpenOptions::new().write(true).truncate(true).custom_flags(flags).open(path)?;
        fill(self.store, file, target, self.progress).map(|()| true)
    }
}
