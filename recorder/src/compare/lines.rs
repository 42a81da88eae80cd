//! Files as lines of text.

use super::runs::runs;
use crate::journal::Store;
use crate::model::{State, Why, bytes};

/// A larger file is treated as binary, so that memory stays bounded.
const MAX_TEXT_BYTES: u64 = 16 << 20;
/// As for git, a file is binary if there is a NUL byte this near its start.
const SNIFFED_BYTES: usize = 8000;

/// The text at a path: none for a directory, and its target for a symlink. `None` if it is binary,
/// or there is no copy.
pub(crate) fn text_of(store: &Store, state: &State) -> Option<Vec<u8>> {
    content_of(store, state).filter(|bytes| !is_binary(bytes))
}

pub(super) fn content_of(store: &Store, state: &State) -> Option<Vec<u8>> {
    match state {
        State::Absent | State::Dir { .. } => Some(Vec::new()),
        State::Link(target) => Some(bytes(target).to_vec()),
        State::File(file) if file.size <= MAX_TEXT_BYTES => store.content(&state.hash()?).ok(),
        _ => None,
    }
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0)
}

/// Why two states that are not both text cannot be compared.
pub(crate) fn why_no_text(store: &Store, before: &State, after: &State) -> String {
    let fault = |state: &State, side: &str| match state {
        State::Special => Some("a FIFO, a socket or a device".to_owned()),
        State::File(file) => match state.uncopied() {
            Some(why) => Some(format!("no copy from {side} ({})", why.text())),
            None if file.size > MAX_TEXT_BYTES => Some("too large to compare".into()),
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
