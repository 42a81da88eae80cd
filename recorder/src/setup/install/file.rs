//! Reading and replacing a file of settings, which may be a link into someone's dotfiles.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, access};

use super::json::fault_after;
use crate::base::disk::sync_fully;
use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::show_path;

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(it) if !it.is_file() => {
            return Err(
                ErrorKind::Input.error(format!("{} is not a regular file", show_path(path)))
            );
        }
        _ => {}
    }
    String::from_utf8(fs::read(path).at(path)?).map(Some).map_err(|error| {
        let valid = error.as_bytes().utf8_chunks().next().map_or("", |it| it.valid());
        fault_after(valid, "this is not UTF-8").during(show_path(path))
    })
}

/// A rename would get past a file's own permissions, so they are asked too.
pub(super) fn check_writable(path: &Path) -> Result {
    let real = physical(path);
    for place in real.ancestors().filter(|it| it.exists()).take(1 + usize::from(real.exists())) {
        access(place, Access::WRITE_OK).map_err(io::Error::from).at(place)?;
    }
    Ok(())
}

/// Replaces what `path` leads to in one step, and keeps its mode and owner.
pub(super) fn write(path: &Path, text: &str) -> Result {
    let (real, old) = (physical(path), fs::metadata(path).ok());
    let directory = real.parent().unwrap_or(&real);
    let replace = || -> io::Result<()> {
        // A rename would leave the file's other names with the old text.
        if old.as_ref().is_some_and(|it| it.nlink() > 1) {
            return fs::write(&real, text);
        }
        fs::create_dir_all(directory)?;
        let mode = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o644 });
        let mut draft = tempfile::Builder::new()
            .prefix(".takeback")
            .permissions(mode)
            .tempfile_in(directory)?;
        draft.write_all(text.as_bytes())?;
        if let Some(old) = &old {
            fchown(draft.as_file(), Some(old.uid()), Some(old.gid())).ok();
            draft.as_file().set_permissions(old.permissions())?;
        }
        sync_fully(draft.as_file())?;
        draft.persist(&real)?;
        Ok(())
    };
    replace().at(path)
}
