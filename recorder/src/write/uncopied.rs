//! Files that were never read. One that a restore wants under another name is moved, and any other
//! that it would destroy is held first.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::draft_name;
use crate::base::error::{ErrorKind, Result};
use crate::journal::{Hold, Store};
use crate::model::{Change, File, Stamp, StepId};
use crate::observe::usage::{Use, is_in_use};
use crate::observe::{database, open_regular};

pub(super) struct Uncopied<'u> {
    store: &'u Store,
    /// The name under which the store has links for this restore.
    holder: String,
    /// By their prints: where moved files wait for their new names, and where they came from.
    waiting: HashMap<u64, (PathBuf, &'u Path)>,
}

/// The print of the file that the change takes away, if that has no copy.
fn leaving(change: &Change) -> Option<u64> {
    change.before.print().filter(|_| !change.before.has_content_of(&change.after))
}

fn arriving(change: &Change) -> Option<u64> {
    change.after.print().filter(|_| !change.before.has_content_of(&change.after))
}

impl<'u> Uncopied<'u> {
    /// It depends only on the changes, so that another try finds the files that wait.
    pub fn new(store: &'u Store, step: StepId, changes: &'u [Change]) -> Result<Self> {
        let wanted: HashSet<u64> = changes.iter().filter_map(arriving).collect();
        let going =
            changes.iter().filter(|change| change.before.is_dir() && !change.after.is_dir());
        let going: HashSet<&Path> = going.map(|change| &*change.path).collect();

        let (holder, mut waiting, mut held) = (draft_name(step), HashMap::new(), Vec::new());
        for change in changes {
            let Some(print) = leaving(change) else { continue };
            let folder = change.path.ancestors().skip(1).find(|above| !going.contains(above));
            if let Some(folder) = folder.filter(|_| wanted.contains(&print)) {
                waiting.insert(print, (folder.join(format!("{holder}{print:x}")), &*change.path));
            } else {
                held.extend(rustix::fs::lstat(&change.path).map(|stat| Stamp::of(&stat)));
            }
        }

        if !held.is_empty() {
            store.expect_held(&held, Some(&holder))?;
        }
        // What comes back from a link has two until the end.
        store.claim_links(wanted, &holder)?;
        Ok(Self { store, holder, waiting })
    }

    /// Sees to it that the file survives the change. `stamp` is its own.
    pub fn secure(&self, change: &Change, stamp: &Stamp) -> Result {
        let Some(print) = leaving(change) else { return Ok(()) };
        let path = &change.path;
        if database::log_of(path).is_some() {
            return Err(
                ErrorKind::Refused.error("it is a database in use, of which there is no copy")
            );
        } else if print != stamp.print() {
            return Ok(());
        } else if let Some((place, _)) = self.waiting.get(&print) {
            return Ok(fs::rename(path, place)?);
        } else if self.store.held(print, stamp.size).is_some() {
            return Ok(());
        } else if !change.before.uncopied().is_some_and(|why| why.is_thrift()) {
            return Err(ErrorKind::Refused.error("what is there now would be lost for good"));
        }

        let is_alone = |(file, _)| stamp.links == 1 && is_in_use(&file, Use::Writing) != Some(true);
        if open_regular(path).is_ok_and(is_alone) && self.store.hold_by_link(path, stamp) {
            return Ok(());
        }
        // A full store must not leave the restore unfinished for good.
        self.store.hold_by_copy(path, stamp).map_err(|error| {
            ErrorKind::Refused.error(format!("what is there now could not be kept: {error}"))
        })
    }

    /// The file itself, if it only needs its name back.
    pub fn original(&self, file: &File, print: u64) -> Option<PathBuf> {
        let waiting = self.waiting.get(&print).map(|(place, _)| place.clone());
        let linked = || self.store.held(print, file.size).filter(|(_, hold)| *hold == Hold::Link);
        waiting.filter(|place| place.exists()).or_else(|| Some(linked()?.0))
    }

    /// Takes away the second names. Gives the files that found no place, with where they are.
    pub fn release(&self, is_placed: impl Fn(u64) -> bool) -> Result<Vec<(&'u Path, &Path)>> {
        self.store.release_links(&self.holder)?;

        let mut strays = Vec::new();
        for (&print, (place, origin)) in
            self.waiting.iter().filter(|(_, (place, _))| place.exists())
        {
            if is_placed(print) {
                fs::remove_file(place)?;
            } else if origin.symlink_metadata().is_err() && fs::rename(place, origin).is_ok() {
                strays.push((*origin, *origin));
            } else {
                strays.push((*origin, &**place));
            }
        }
        Ok(strays)
    }
}
