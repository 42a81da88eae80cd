//! Files as lines of text.

use std::fs;
use std::io::Read;

use super::runs::runs;
use crate::journal::Store;
use crate::model::{Content, State, Why, bytes};

/// A larger file is treated as binary, so that memory stays bounded.
const MAX_TEXT_BYTES: u64 = 16 << 20;
/// As for git, a file is binary if there is a NUL byte this near its start.
const SNIFFED_BYTES: usize = 8000;
/// Of a larger file, that start is looked at before the rest is read.
const LARGE_BYTES: u64 = 64 << 10;

/// The text at a path: none for a directory, and its target for a symlink. `None` if it is binary,
/// or there is no copy.
pub(crate) fn text_of(store: &Store, state: &State) -> Option<Vec<u8>> {
    let is_large = state.file().is_some_and(|file| file.size > LARGE_BYTES);
    if is_large && is_binary(&start_of(store, state, SNIFFED_BYTES as u64)?) {
        return None;
    }
    content_of(store, state).filter(|bytes| !is_binary(bytes))
}

pub(super) fn content_of(store: &Store, state: &State) -> Option<Vec<u8>> {
    match state {
        State::Absent | State::Dir { .. } => Some(Vec::new()),
        State::Link(target, _) => Some(bytes(target).to_vec()),
        State::File(file) if file.size <= MAX_TEXT_BYTES => match file.content {
            Content::Kept(hash) => store.content(&hash).ok(),
            Content::Watched(..) => start_of(store, state, file.size),
        },
        _ => None,
    }
}

fn start_of(store: &Store, state: &State, most: u64) -> Option<Vec<u8>> {
    let file = state.file()?;
    let from = match file.content {
        Content::Kept(hash) => store.open_content(&hash).ok()??,
        Content::Watched(print, _) => {
            Box::new(fs::File::open(store.held(print, file.size)?.0).ok()?)
        }
    };

    let mut start = Vec::new();
    from.take(most).read_to_end(&mut start).ok().map(|_| start)
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0)
}

/// Why two states that are not both text cannot be compared.
pub(crate) fn why_no_text(store: &Store, before: &State, after: &State) -> String {
    let fault = |state: &State, side: &str| match state {
        State::Special => Some("a FIFO, a socket or a device".to_owned()),
        State::File(file) => match state.unprotected() {
            Some(why) => Some(format!("no copy from {side} ({})", why.text())),
            None if file.size > MAX_TEXT_BYTES => Some("too large to compare".into()),
            None if state.uncopied().is_some() => {
                start_of(store, state, 0).is_none().then(|| Why::Held.text().into())
            }
            None => content_of(store, state).is_none().then(|| Why::Damaged.text().into()),
        },
        _ => None,
    };
    fault(before, "before").or_else(|| fault(after, "after")).unwrap_or("binary file".into())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lines {
    pub added: usize,
    pub removed: usize,
}

impl std::iter::Sum for Lines {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |sum, it| Self {
            added: sum.added + it.added,
            removed: sum.removed + it.removed,
        })
    }
}

impl Lines {
    /// `None` unless both are text.
    pub fn between(store: &Store, before: &State, after: &State) -> Option<Self> {
        let (old, new) = (text_of(store, before)?, text_of(store, after)?);
        if old.is_empty() || new.is_empty() {
            let lines = |text: &[u8]| text.split_inclusive(|&byte| byte == b'\n').count();
            return Some(Self { added: lines(&new), removed: lines(&old) });
        }

        let runs = runs(&old, &new);
        Some(runs.iter().map(|run| Self { added: run.new.len(), removed: run.old.len() }).sum())
    }
}

/// The text that has what both sides did to `base`. `None` if they conflict, or one is not text.
pub(crate) fn merge(store: &Store, base: &State, ours: &State, theirs: &State) -> Option<Vec<u8>> {
    let [base, ours, theirs] = [base, ours, theirs].map(|state| text_of(store, state));
    let merged = super::merge::merge(&base?, &ours?, &theirs?, ["", ""]);
    (!merged.has_conflicts).then_some(merged.text)
}
