//! Puts a file's bytes on the disk, and tells whether they are there.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::FileType;

use crate::base::disk;
use crate::base::error::{ErrorKind, Result};
use crate::journal::{Hold, Store};
use crate::model::{Content, File, Hash, Stamp, State};
use crate::observe::{Progress, database, open_regular};

const BLOCK_BYTES: usize = 4096;
/// A file of this size takes long enough to have its own progress.
const SLOW_BYTES: u64 = 256 << 20;

/// Writes out what the store has of a file.
pub(super) fn copy_out(store: &Store, file: &File, to: &mut impl Write) -> Result {
    match file.content {
        Content::Kept(hash) => store.copy_content(&hash, to),
        Content::Watched(print, _) => {
            let missing = || ErrorKind::NotFound.error("there is no copy of it");
            let (held, _) = store.held(print, file.size).ok_or_else(missing)?;
            Ok(io::copy(&mut fs::File::open(held)?, to).map(drop)?)
        }
    }
}

/// Makes a private file at `draft`, in place of any that an earlier try has left.
pub(super) fn make_draft(store: &Store, file: &File, draft: &Path, progress: Progress) -> Result {
    if let Some(original) = store.plain_file(file) {
        fs::remove_file(draft).ok();
        if disk::clone(&original, draft).is_ok() {
            return Ok(());
        }
    }

    let create = || OpenOptions::new().write(true).create_new(true).mode(0o600).open(draft);
    let target = create()
        .or_else(|error| fs::remove_file(draft).map_err(|_| error).and_then(|()| create()))?;
    fill(store, file, target, progress)
}

/// `target` is empty.
pub(super) fn fill(store: &Store, file: &File, target: fs::File, progress: Progress) -> Result {
    let has_holes = file.traits.details().is_some_and(|details| details.has_holes);
    let mut filler = Filler { target, has_holes, done: 0, size: file.size, progress };
    copy_out(store, file, &mut filler)?;
    if has_holes {
        filler.target.set_len(filler.done)?;
    }
    Ok(())
}

struct Filler<'f> {
    target: fs::File,
    /// Blocks of zeros are stepped over.
    has_holes: bool,
    done: u64,
    size: u64,
    progress: Progress<'f>,
}

impl Write for Filler<'_> {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        let mut is_hole = false;
        if self.has_holes {
            let is_empty = |block: &[u8]| block == &[0; BLOCK_BYTES][..block.len()];
            is_hole = bytes.chunks(BLOCK_BYTES).next().is_some_and(is_empty);
            let alike = bytes.chunks(BLOCK_BYTES).take_while(|block| is_empty(block) == is_hole);
            bytes = &bytes[..alike.map(<[u8]>::len).sum()];
        }
        if is_hole {
            self.target.seek_relative(bytes.len() as i64)?;
        } else {
            self.target.write_all(bytes)?;
        }

        self.done += bytes.len() as u64;
        if self.size > SLOW_BYTES {
            (self.progress)(
                "Writing a large file, in MiB:",
                (self.done >> 20) as usize,
                (self.size >> 20) as usize,
            );
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether the entry has the kind and the content of `state`, whatever its mode and traits.
pub(super) fn holds(store: &Store, path: &Path, stamp: &Stamp, state: &State) -> Result<bool> {
    Ok(match (stamp.kind(), state) {
        (FileType::Directory, _) => state.is_dir(),
        (FileType::Symlink, State::Link(target, _)) => *target == fs::read_link(path)?,
        (FileType::RegularFile, State::File(file)) => match file.content {
            Content::Kept(hash) => has_content(store, path, stamp, file.size, &hash)?,
            Content::Watched(print, _) => {
                let is_cloned = || matches!(store.held(print, file.size), Some((_, Hold::Clone)));
                print == stamp.print() ^ database::log_print(path)
                    || file.size == stamp.size && is_cloned() && starts(store, path, file)?
            }
        },
        (FileType::RegularFile | FileType::Symlink, _) => false,
        _ => *state == State::Special,
    })
}

fn has_content(store: &Store, path: &Path, stamp: &Stamp, size: u64, hash: &Hash) -> Result<bool> {
    let known = store.known(path)?.filter(|known| {
        known.stamp == *stamp
            && known.state.hash() == Some(*hash)
            && known.database.as_ref().is_none_or(|own| own.log == database::log_print(path))
    });
    if known.as_ref().is_some_and(|known| known.is_settled) {
        return Ok(true);
    } else if database::may_be_database(stamp) && database::is_database(path) {
        return super::database::has_rows(store, path, hash);
    } else if size != stamp.size {
        return Ok(false);
    }

    match open_regular(path) {
        Ok((file, _)) => Ok(blake3::Hasher::new().update_reader(file)?.finalize() == *hash),
        // Of a file that is closed to us, the stamp is all that can be known.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && known.is_some() => {
            Ok(true)
        }
        Err(error) => Err(error.into()),
    }
}

/// Whether what is at `path` is the start of this file, as it is if writing it was cut off.
pub(super) fn starts(store: &Store, path: &Path, file: &File) -> Result<bool> {
    let mut comparer = Comparer { file: open_regular(path)?.0, agrees: true };
    copy_out(store, file, &mut comparer)?;
    Ok(comparer.agrees && comparer.file.read(&mut [0])? == 0)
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
