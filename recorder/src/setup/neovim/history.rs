//! Replaces one undo file by a longer one. Neovim sees only copies, of it and of the contents.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;

use super::editor::Editor;
use crate::base::disk::sync_fully;
use crate::base::error::{At, ErrorKind, Result};
use crate::journal::{Store, create_private_directory};
use crate::model::{Hash, Stamp};

/// A history of a file that is rewritten for ever, and never opened, stops growing here.
const MAX_HISTORY_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Appended,
    /// The history is up to date, or belongs to none of the versions.
    Untouched,
    Failed(String),
}

/// `versions` are a file's contents, oldest first. Those after the one that the history ends in
/// are appended. If there is no history, one is begun.
pub(super) fn append(
    store: &Store,
    editor: &Editor,
    versions: &[Hash],
    undo_file: &Path,
    scratch: &Path,
) -> Result {
    let found = look(undo_file)?;
    if found.is_some() {
        fs::copy(undo_file, scratch.join("history")).at(undo_file)?;
    }
    for (number, hash) in (1..).zip(versions) {
        let copy = scratch.join(format!("{number}"));
        store.copy_content(hash, File::create(&copy).at(&copy)?)?;
        if found.is_none() && is_binary(&copy).at(&copy)? {
            return Ok(());
        }
    }
    match editor.append(scratch, versions.len())? {
        Answer::Appended => replace(undo_file, found, &scratch.join("result")),
        Answer::Untouched => Ok(()),
        Answer::Failed(why) => Err(ErrorKind::System.error(why)),
    }
}

/// The stamp of an undo file that we may replace, or `None` if there is no file.
fn look(undo_file: &Path) -> Result<Option<Stamp>> {
    let stat = match rustix::fs::lstat(undo_file).map_err(io::Error::from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.at(undo_file)?,
    };
    let stamp = Stamp::of(&stat);
    if stamp.kind() != rustix::fs::FileType::RegularFile
        || stat.st_uid != rustix::process::geteuid().as_raw()
    {
        Err(ErrorKind::System.error("its undo file is not a plain file of yours"))
    } else if stamp.size > MAX_HISTORY_BYTES {
        Err(ErrorKind::System.error("its undo file is too large"))
    } else {
        Ok(Some(stamp))
    }
}

fn is_binary(file: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(file)?.take(8000).read_to_end(&mut start)?;
    let is_utf_16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    Ok(start.contains(&0) && !is_utf_16)
}

/// The new file is for its owner alone, and the draft is removed on any failure.
fn replace(undo_file: &Path, found: Option<Stamp>, result: &Path) -> Result {
    let directory = undo_file.parent().unwrap_or(undo_file);
    create_private_directory(directory)?;
    let mut draft =
        tempfile::NamedTempFile::with_prefix_in(".takeback", directory).at(directory)?;
    io::copy(&mut File::open(result).at(result)?, &mut draft).at(directory)?;
    sync_fully(draft.as_file()).at(directory)?;
    // If the user has saved meanwhile, theirs is the newer history.
    if look(undo_file)? == found {
        draft.persist(undo_file).map_err(|it| it.error).at(undo_file)?;
    }
    Ok(())
}
