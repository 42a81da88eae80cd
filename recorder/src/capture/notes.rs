//! The sentences that a hook has for the user and for the model.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Gaps;
use crate::disk::{Skip, why_closed};
use crate::error::Result;
use crate::state::Why;
use crate::store::{Session, StepKind, Store};
use crate::text::{abridged, show_relative, some_of};

pub(super) const PATHS_FOR_USER: usize = 3;
const MAX_PATH_LETTERS: usize = 200;
/// Hosts cut a note at about 10,000 characters.
const MAX_NOTE_BYTES: usize = 8000;

/// A sentence for each reason why files have no copy.
pub(super) fn unprotected(what: &str, files: &BTreeMap<PathBuf, Why>, root: &Path) -> Vec<String> {
    let sentence = |why: Why| {
        let mut paths = files
            .iter()
            .filter(|file| *file.1 == why)
            .map(|file| abridged(show_relative(file.0, root), MAX_PATH_LETTERS))
            .peekable();
        paths
            .peek()
            .is_some()
            .then(|| format!("{} {what} ({})", some_of(paths, PATHS_FOR_USER), why.text()))
    };
    Why::ALL.into_iter().filter_map(sentence).collect()
}

/// What calls have done that cannot be taken back.
pub(super) fn losses(gaps: &Gaps, root: &Path) -> Vec<String> {
    [unprotected("changed and cannot be taken back", &gaps.lost, root), gaps.said.clone()].concat()
}

/// A sentence for each reason why paths could not be looked into.
pub(super) fn blind_spots(gaps: &Gaps, root: &Path) -> Vec<String> {
    let paths = gaps.blind.iter().filter_map(|(path, skip)| {
        let why = match skip {
            Skip::Excluded => Why::Excluded,
            Skip::Unreadable => why_closed(path),
            Skip::OverBudget => Why::OverBudget,
            Skip::ByRule | Skip::Foreign => return None,
        };
        Some((path.clone(), why))
    });
    unprotected("could not be watched", &paths.collect(), root)
}

/// Which files have been taken back since the session's last turn.
pub(super) fn for_model(store: &Store, session: &Session) -> Result<Option<String>> {
    let mut lines = BTreeSet::new();
    let (mut remembered, mut is_only_redone) = (BTreeMap::new(), true);
    let mut steps = store.take_notes(session.id)?;
    steps.sort_unstable();
    for step in steps {
        is_only_redone &= store.step(step)?.is_some_and(|step| step.kind == StepKind::Redo);
        for change in store.changes(step)? {
            // What was undone and then redone is as the model remembers it.
            let first = remembered.remove(&change.path).map_or(change.before, |(first, _)| first);
            if first != change.after {
                remembered.insert(change.path, (first, change.after.exists()));
            }
        }
    }
    let exists: Vec<_> = remembered.into_iter().map(|(path, (_, exists))| (path, exists)).collect();
    let mut room = MAX_NOTE_BYTES;
    for (path, exists) in &exists {
        let line = format!(
            "\n- {}{}",
            show_relative(path, &session.workspace.root),
            if *exists { "" } else { " (removed)" }
        );
        let Some(left) = room.checked_sub(line.len()) else { break };
        room = left;
        lines.insert(line);
    }
    let more = match exists.len() - lines.len() {
        0 => String::new(),
        more => format!("\n- and {more} more"),
    };
    let list: String = lines.into_iter().collect();
    let (news, advice) = match is_only_redone {
        true => ("reversed an undo with takeback, so these files changed again", ""),
        false => (
            "took back changes with takeback, so these files went back to an earlier state",
            ", and do not make the same changes again unless the user asks",
        ),
    };
    Ok((!exists.is_empty()).then(|| {
        format!(
            "The user {news}:{list}{more}\nWhat you remember of them is out of date. \
             Read them again before you rely on them or edit them{advice}."
        )
    }))
}
