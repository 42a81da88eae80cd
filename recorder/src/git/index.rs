//! The index, by way of gitoxide.

use std::cmp::Ordering;
use std::path::Path;

use gix_hash::Kind;
use gix_index::entry::Flags;
use gix_index::{Entry, File, State};

use crate::base::error::{Error, ErrorKind, Result};
use crate::model::{Bytes, Entries, IndexEntry, Value};

/// The rest only saves git work.
const MEANINGFUL: Flags = Flags::STAGE_MASK
    .union(Flags::ASSUME_VALID)
    .union(Flags::INTENT_TO_ADD)
    .union(Flags::SKIP_WORKTREE);

/// `settings` is the value of [`crate::model::Key::Settings`].
pub(crate) fn hash_kind(settings: &Value) -> Kind {
    let is_long = settings.file("extensions.objectformat").is_some_and(|name| name.0 == b"sha256");
    if is_long { Kind::Sha256 } else { Kind::Sha1 }
}

pub(crate) fn failure(error: impl std::fmt::Display) -> Error {
    ErrorKind::System.error(format!("its index cannot be read or written: {error}"))
}

/// One that is missing is empty.
pub(crate) fn open(path: &Path, kind: Kind) -> Result<State> {
    if !path.is_file() {
        return Ok(State::new(kind));
    }
    File::at(path, kind, true, Default::default()).map(State::from).map_err(failure)
}

fn plain(entries: &[Entry]) -> Vec<IndexEntry> {
    let convert = |entry: &Entry| IndexEntry {
        mode: entry.mode.bits(),
        id: entry.id.to_string(),
        flags: (entry.flags & MEANINGFUL).bits(),
    };
    entries.iter().map(convert).collect()
}

/// What each has at the paths where they differ.
pub(super) fn difference(old: &State, new: &State) -> (Entries, Entries) {
    let [mut olds, mut news] = [old, new].map(|index| {
        index.entries().chunk_by(move |a, b| a.path(index) == b.path(index)).peekable()
    });
    let gist = |entry: &Entry| (entry.mode, entry.id, entry.flags & MEANINGFUL);

    let (mut before, mut after) = (Vec::new(), Vec::new());
    loop {
        let paths =
            (olds.peek().map(|own| own[0].path(old)), news.peek().map(|own| own[0].path(new)));
        let (path, order) = match paths {
            (Some(a), Some(b)) => (a.min(b), a.cmp(b)),
            (Some(a), None) => (a, Ordering::Less),
            (None, Some(b)) => (b, Ordering::Greater),
            (None, None) => return (before, after),
        };
        let was = olds.next_if(|_| order.is_le()).unwrap_or_default();
        let is = news.next_if(|_| order.is_ge()).unwrap_or_default();
        if !was.iter().map(gist).eq(is.iter().map(gist)) {
            before.push((Bytes::from(path), plain(was)));
            after.push((Bytes::from(path), plain(is)));
        }
    }
}

/// What it has at these paths.
pub(crate) fn entries_at<'p>(index: &State, paths: impl IntoIterator<Item = &'p Bytes>) -> Value {
    let at = |path: &Bytes| {
        let range = index.entry_range(path.0[..].into()).unwrap_or_default();
        (path.clone(), plain(&index.entries()[range]))
    };
    Value::Entries(paths.into_iter().map(at).collect())
}
