//! Waits until what a restore wrote would survive a loss of power.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::base::disk::{is_unsupported, sync_fully};
use crate::model::Change;
use crate::observe::open_regular;

pub(super) fn sync(changes: &[Change]) -> io::Result<()> {
    let files =
        changes.iter().filter(|change| change.after.file().is_some()).map(|change| &*change.path);
    let own = changes.iter().filter(|change| change.after.is_dir()).map(|change| &*change.path);
    let folders: BTreeSet<&Path> =
        changes.iter().filter_map(|change| change.path.parent()).chain(own).collect();
    let opened = || folders.iter().filter(|folder| folder.is_dir()).flat_map(File::open);

    // One wait for each disk is then shorter than one for each file.
    #[cfg(target_os = "linux")]
    if changes.len() > 64 || files.clone().any(|path| open_regular(path).is_err()) {
        let mut disks = BTreeSet::new();
        let synced = opened().try_for_each(|folder| {
            let is_new = disks.insert(rustix::fs::fstat(&folder)?.st_dev);
            if is_new { rustix::fs::syncfs(&folder) } else { Ok(()) }
        });
        // It also fails for what other programs could not write.
        if synced.is_ok() {
            return Ok(());
        }
    }

    for file in files.flat_map(open_regular).map(|(file, _)| file).chain(opened()) {
        unless_unsupported(rustix::fs::fsync(&file).map_err(Into::into))?;
    }

    // On macOS, only this reaches past a drive's own cache.
    let mut disks = BTreeSet::new();
    for folder in opened() {
        if disks.insert(rustix::fs::fstat(&folder)?.st_dev) {
            unless_unsupported(sync_fully(&folder))?;
        }
    }
    Ok(())
}

fn unless_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}
