//! Brings paths to their planned states. Every part can be run again after a crash.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{
    DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink,
};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, FileType, OFlags, access};
use rustix::process::geteuid;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::show_path;
use crate::journal::Store;
use crate::model::{Change, Content, File, Hash, Stamp, State, StepId};
use crate::observe::{Looker, Progress, open_regular};

pub(super) struct Writer<'w> {
    store: &'w Store,
    progress: Progress<'w>,
    draft_name: String,
    looker: Looker,
    pub left: BTreeMap<PathBuf, String>,
}

fn changed_meanwhile() -> Error {
    ErrorKind::Stale.error("it changed during the restore")
}

fn set_mode(path: &Path, mode: u32) -> Result {
    Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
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
    pub fn new(store: &'w Store, step: StepId, progress: Progress<'w>) -> Self {
        Self {
            store,
            progress,
            draft_name: super::draft_name(step),
            looker: Looker::default(),
            left: BTreeMap::new(),
        }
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
        self.pass("Removing", changes.iter().rev(), Self::remove)?;
        self.pass("Restoring", changes.iter(), Self::create)?;
        // Once a directory has its mode back, it may be closed to us.
        let mut stamps: Vec<_> =
            changes.iter().map(|it| self.looker.stamp(&it.path).ok().flatten()).collect();
        for (change, stamp) in changes.iter().zip(&mut stamps).rev() {
            let (Some(stamp), (State::Dir { mode }, _) | (_, State::Dir { mode })) =
                (stamp, (&change.after, &change.before))
            else {
                continue;
            };
            if stamp.is_dir() && stamp.permissions() != *mode {
                stamp.mode = stamp.mode & !0o7777 | mode;
                self.settle(change, set_mode(&change.path, *mode))?;
            }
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

    /// Clears away what the new state cannot simply be renamed over.
    fn remove(&mut self, Change { path, before, after, .. }: &Change) -> Result {
        if !before.exists() || after.exists() && before.is_dir() == after.is_dir() {
            return Ok(());
        }
        match self.looker.stamp(path)? {
            Some(stamp) if self.holds(path, &stamp, before)? => {
                Ok(if stamp.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }?)
            }
            Some(stamp) if !self.holds(path, &stamp, after)? => Err(changed_meanwhile()),
            _ => Ok(()),
        }
    }

    fn create(&mut self, Change { path, before, after, .. }: &Change) -> Result {
        let (true, Some(parent)) = (after.exists(), path.parent()) else { return Ok(()) };
        if !self.looker.is_directory(parent)? {
            return Err(ErrorKind::Stale.error("the directory that held it is not there"));
        }
        let (stamp, draft) = (self.looker.stamp(path)?, parent.join(&self.draft_name));
        if let (Some(stamp), State::File(file)) = (&stamp, after)
            && self.update_existing(path, stamp, before, file)?
        {
            return Ok(());
        }
        let is_replaceable = stamp.as_ref().map_or(Ok(true), |it| self.holds(path, it, before))?;
        let is_done = !is_replaceable
            && stamp.as_ref().map_or(Ok(false), |it| self.holds(path, it, after))?;
        let written = match after {
            _ if is_done => Ok(()),
            _ if !is_replaceable => Err(changed_meanwhile()),
            State::Dir { .. } if stamp.is_some() => return Ok(()),
            State::Dir { .. } => return Ok(DirBuilder::new().mode(0o700).create(path)?),
            State::Link(target) => {
                fs::remove_file(&draft).ok();
                symlink(target, &draft).and_then(|()| fs::rename(&draft, path)).map_err(Error::from)
            }
            _ => self.write_file(path, &draft, after, stamp.is_some()),
        };
        if written.is_err() {
            fs::remove_file(&draft).ok();
        }
        written
    }

    /// Changes the file that is there, if it should stay the same file. Says whether it did.
    fn update_existing(
        &self,
        path: &Path,
        stamp: &Stamp,
        before: &State,
        file: &File,
    ) -> Result<bool> {
        let is_shared = stamp.links > 1 && file.shared == stamp.inode;
        if stamp.kind() != FileType::RegularFile || !is_shared && stamp.links > 1 {
            return Ok(false);
        }
        let keeps_content = before.content() == Some(file.content);
        let keeps_mode = stamp.permissions() == file.mode;
        if !(keeps_content || is_shared || keeps_mode && is_only_writable(path)) {
            return Ok(false);
        }
        let is_as_planned = self.holds(path, stamp, before)?;
        match file.content {
            Content::Kept(hash)
                if !keeps_content && (is_as_planned || self.starts(path, &hash)?) =>
            {
                // There is no draft to throw away, so the copy is checked first.
                self.store.copy_content(&hash, io::sink())?;
                if stamp.mode & 0o200 == 0 {
                    set_mode(path, stamp.permissions() | 0o200)?;
                }
                let flags = OFlags::NOFOLLOW.bits().cast_signed();
                let target =
                    OpenOptions::new().write(true).truncate(true).custom_flags(flags).open(path)?;
                self.store.copy_content(&hash, target)?;
            }
            _ if keeps_content && is_as_planned => {}
            _ => return Err(changed_meanwhile()),
        }
        if fs::symlink_metadata(path)?.mode() & 0o7777 != file.mode {
            set_mode(path, file.mode)?;
        }
        Ok(true)
    }

    fn write_file(&self, path: &Path, draft: &Path, state: &State, replaces: bool) -> Result {
        let (Some(file), Some(hash)) = (state.file(), state.hash()) else {
            return Err(ErrorKind::NotFound.error("there is no copy of it"));
        };
        let create = || OpenOptions::new().write(true).create_new(true).mode(0o600).open(draft);
        let target = create()
            .or_else(|error| fs::remove_file(draft).map_err(|_| error).and_then(|()| create()))?;
        self.store.copy_content(&hash, &target)?;
        if let Some(old) = replaces.then(|| fs::symlink_metadata(path).ok()).flatten() {
            // Only root can give a file away, but its group may be one of ours.
            fchown(&target, None, Some(old.gid())).ok();
            fchown(&target, Some(old.uid()), None).ok();
        }
        target.set_permissions(Permissions::from_mode(file.mode))?;
        Ok(fs::rename(draft, path)?)
    }

    /// Whether the entry has the kind and the content of `state`, whatever its mode.
    fn holds(&self, path: &Path, stamp: &Stamp, state: &State) -> Result<bool> {
        Ok(match (stamp.kind(), state) {
            (FileType::Directory, _) => state.is_dir(),
            (FileType::Symlink, _) => *state == State::Link(fs::read_link(path)?),
            (FileType::RegularFile, State::File(file)) if file.size == stamp.size => {
                match file.content {
                    Content::Watched(print, _) => print == stamp.print(),
                    Content::Kept(hash) => self.has_content(path, stamp, hash)?,
                }
            }
            (FileType::RegularFile, _) => false,
            _ => *state == State::Special,
        })
    }

    fn has_content(&self, path: &Path, stamp: &Stamp, hash: Hash) -> Result<bool> {
        let known = self.store.known(path)?;
        let known = known.filter(|it| it.stamp == *stamp && it.state.hash() == Some(hash));
        if known.as_ref().is_some_and(|it| it.is_settled) {
            return Ok(true);
        }
        match open_regular(path) {
            Ok((file, _)) => Ok(blake3::Hasher::new().update_reader(file)?.finalize() == hash),
            // Of a file that is closed to us, the stamp is all that can be known.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && known.is_some() => {
                Ok(true)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Whether the file is the start of this content, as it is if a rewrite in place was cut off.
    fn starts(&self, path: &Path, hash: &Hash) -> Result<bool> {
        let mut comparer = Comparer { file: open_regular(path)?.0, agrees: true };
        self.store.copy_content(hash, &mut comparer)?;
        Ok(comparer.agrees && comparer.file.read(&mut [0])? == 0)
    }
}

/// Compares what is written to it with a file, as far as that goes.
struct Comparer {
    file: fs::File,
    agrees: bool,
}

impl Write for Comparer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut found = Vec::with_capacity(bytes.len());
        (&self.file).take(bytes.len() as u64).read_to_end(&mut found)?;
        self.agrees &= bytes.starts_with(&found);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
