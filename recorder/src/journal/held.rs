//! Files that are kept without being read, under their prints.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use super::contents::DRAFT;
use super::{Store, create_private_directory};
use crate::base::disk;
use crate::base::error::Result;
use crate::model::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    /// A second link to the file itself. Whatever writes to the file would spoil it.
    Link,
    /// A file of its own, which shares the other's blocks where the disk can.
    Clone,
}

pub(super) fn print_in_name(file: &Path) -> Option<u64> {
    let name = file.file_stem()?.to_str().filter(|name| name.len() == 16)?;
    u64::from_str_radix(name, 16).ok()
}

/// A clone has no hash, and a print of its own. Its time is cut to whole seconds, so a write shows.
fn seal(clone: &Path) -> io::Result<()> {
    fs::set_permissions(clone, fs::Permissions::from_mode(0o600))?;
    let file = fs::File::open(clone)?;
    file.set_modified(UNIX_EPOCH + Duration::from_secs(file.metadata()?.mtime().unsigned_abs()))
}

fn is_sealed(clone: &Stamp) -> bool {
    clone.mtime % 1_000_000_000 == 0
}

impl Store {
    pub(super) fn held_directory(&self) -> PathBuf {
        self.directory.join("held")
    }

    pub(super) fn held_path(&self, print: u64, hold: Hold) -> PathBuf {
        let end = if hold == Hold::Clone { ".clone" } else { "" };
        self.held_directory().join(format!("{print:016x}{end}"))
    }

    /// Where the file with this print is held, if it is still as it was.
    pub fn held(&self, print: u64, size: u64) -> Option<(PathBuf, Hold)> {
        [Hold::Link, Hold::Clone].into_iter().find_map(|hold| {
            let path = self.held_path(print, hold);
            let stamp = Stamp::of(&rustix::fs::lstat(&path).ok()?);
            let is_intact = match hold {
                Hold::Link => stamp.print() == print,
                Hold::Clone => is_sealed(&stamp),
            };
            (is_intact && stamp.size == size).then_some((path, hold))
        })
    }

    pub(super) fn held_prints(&self) -> Result<HashSet<u64>> {
        let read = |row: &rusqlite::Row| Ok(row.get::<_, i64>(0)?.cast_unsigned());
        Ok(self.all("SELECT print FROM held", [], read)?.into_iter().collect())
    }

    /// Comes before any link is made, so that none is ever left behind unknown.
    pub fn expect_held<'s>(
        &self,
        files: impl IntoIterator<Item = &'s Stamp>,
        holder: Option<&str>,
    ) -> Result {
        create_private_directory(&self.held_directory())?;
        self.write(|| {
            for stamp in files {
                let values = (stamp.print().cast_signed(), stamp.size.cast_signed(), holder);
                self.run("REPLACE INTO held VALUES (?, ?, ?)", values)?;
                self.added.set(self.added.get().saturating_add(stamp.size));
            }
            Ok(())
        })
    }

    /// Has [`Self::release_links`] for `holder` look at these files too.
    pub fn claim_links(&self, prints: HashSet<u64>, holder: &str) -> Result {
        let sql = "UPDATE held SET holder = ? WHERE print = ?";
        self.write(|| {
            prints
                .iter()
                .try_for_each(|print| self.run(sql, (holder, print.cast_signed())).map(drop))
        })
    }

    /// The caller has seen to it that nothing else is a link to the file.
    pub fn hold_by_link(&self, path: &Path, stamp: &Stamp) -> bool {
        let linked = fs::hard_link(path, self.held_path(stamp.print(), Hold::Link));
        let is_there = linked.is_ok() || stamp.links > 1;
        is_there && self.held(stamp.print(), stamp.size).is_some()
    }

    /// Fails where the disk has no clones.
    pub fn hold_by_clone(&self, path: &Path, stamp: &Stamp) -> io::Result<()> {
        self.hold_by(path, stamp, |draft| disk::clone(path, draft))
    }

    pub fn hold_by_copy(&self, path: &Path, stamp: &Stamp) -> io::Result<()> {
        self.hold_by(path, stamp, |draft| {
            disk::clone_or_copy(path, draft)?;
            seal(draft)?;
            disk::sync_fully(&fs::File::open(draft)?)
        })
    }

    fn hold_by(
        &self,
        path: &Path,
        stamp: &Stamp,
        make: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        // Drafts are looked for at every turn, and objects/ is the shorter list.
        let objects = self.directory.join("objects");
        for directory in [&objects, &self.held_directory()] {
            create_private_directory(directory).map_err(io::Error::other)?;
        }
        let draft = objects.join(format!("{DRAFT}{}-{:x}", std::process::id(), stamp.print()));

        let held = make(&draft).and_then(|()| {
            if Stamp::of(&rustix::fs::lstat(path)?).print() != stamp.print() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            seal(&draft)?;
            fs::rename(&draft, self.held_path(stamp.print(), Hold::Clone))
        });
        held.inspect_err(|_| _ = fs::remove_file(&draft))
    }

    /// A file that was made from a clone has a print of its own, and the clone serves for that too.
    pub fn hold_again(&self, print: u64, made: &Stamp) -> Result {
        let [old, new] = [print, made.print()].map(|print| self.held_path(print, Hold::Clone));
        if fs::hard_link(old, new).is_ok() {
            self.expect_held([made], None)?;
        }
        Ok(())
    }

    /// Takes the second link off each file that has kept a name, since no program may meet one.
    pub fn release_links(&self, holder: &str) -> Result {
        let read = |row: &rusqlite::Row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?));
        let files = self.all("SELECT print, size FROM held WHERE holder = ?", [holder], read)?;
        if files.is_empty() {
            return Ok(());
        }

        self.write(|| {
            for (print, size) in files {
                let link = self.held_path(print.cast_unsigned(), Hold::Link);
                if rustix::fs::lstat(&link).is_ok_and(|stat| stat.st_nlink > 1) {
                    fs::remove_file(link).ok();
                }
                if self.held(print.cast_unsigned(), size.cast_unsigned()).is_none() {
                    self.drop_held(print.cast_unsigned())?;
                }
            }
            self.run("UPDATE held SET holder = NULL WHERE holder = ?", [holder]).map(drop)
        })
    }

    pub fn drop_held(&self, print: u64) -> Result {
        if self.run("DELETE FROM held WHERE print = ?", [print.cast_signed()])? > 0 {
            for hold in [Hold::Link, Hold::Clone] {
                fs::remove_file(self.held_path(print, hold)).ok();
            }
        }
        Ok(())
    }
}
