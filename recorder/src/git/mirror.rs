//! Keeps a repository's objects in the store, from before a call that might prune them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Up to this much is copied at a time. A second link costs nothing, but shows in the repository.
const COPIED_BYTES: u64 = 32 << 20;
const COPIED_FILES: usize = 2000;
/// Where there can be no link either.
const MOST_BYTES: u64 = 512 << 20;

struct Spent {
    bytes: u64,
    files: usize,
}

/// Has the directory `mirror` hold what `objects` does, as far as it can.
pub(super) fn update(objects: &Path, mirror: &Path) {
    let is_store = |name: &OsString| name.len() == 2 || name == "pack";
    let mut spent = Spent { bytes: 0, files: 0 };
    let folders: HashSet<OsString> = names_in(objects).filter(is_store).collect();
    for name in &folders {
        update_folder(&objects.join(name), &mirror.join(name), &mut spent).ok();
    }
    for name in names_in(mirror).filter(|name| !folders.contains(name)) {
        fs::remove_dir_all(mirror.join(name)).ok();
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name())
}

/// A folder that is up to date has the time of its original. Objects never change.
fn update_folder(original: &Path, mirror: &Path, spent: &mut Spent) -> io::Result<()> {
    let time = fs::metadata(original)?.modified()?;
    if fs::metadata(mirror).and_then(|own| own.modified()).is_ok_and(|own| own == time) {
        return Ok(());
    }
    let is_settled =
        SystemTime::now().duration_since(time).is_ok_and(|age| age > Duration::from_millis(20));
    fs::create_dir_all(mirror)?;

    let is_object = |name: &OsString| match name.to_string_lossy() {
        name if name.contains('.') => {
            name.starts_with("pack-") && (name.ends_with(".pack") || name.ends_with(".idx"))
        }
        name => !name.starts_with("tmp") && name != "multi-pack-index",
    };
    let mut stale: HashSet<OsString> = names_in(mirror).collect();
    for name in names_in(original).filter(is_object).filter(|name| !stale.remove(name)) {
        keep(&original.join(&name), &mirror.join(&name), spent).ok();
    }
    stale.iter().for_each(|name| _ = fs::remove_file(mirror.join(name)));

    if is_settled { File::open(mirror)?.set_modified(time) } else { Ok(()) }
}

fn keep(original: &Path, kept: &Path, spent: &mut Spent) -> io::Result<()> {
    let total = spent.bytes.saturating_add(fs::metadata(original)?.len());
    let is_little = total <= COPIED_BYTES && spent.files < COPIED_FILES;
    if !is_little && (fs::hard_link(original, kept).is_ok() || total > MOST_BYTES) {
        return Ok(());
    }

    (spent.bytes, spent.files) = (total, spent.files + 1);
    let draft = kept.with_file_name("tmp");
    fs::remove_file(&draft).ok();
    fs::copy(original, &draft)?;
    fs::rename(draft, kept)
}
