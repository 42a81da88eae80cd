//! Makes the planned states fit together as a tree.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::plan::{Item, Verdict};
use super::repository;
use crate::Recorder;
use crate::disk::Looker;
use crate::error::Result;
use crate::state::State;
use crate::store::bytes;
use crate::text::show_relative;

/// For a directory that has to be made, and whose mode was never seen.
const NEW_DIRECTORY_MODE: u32 = 0o755;

pub(super) fn fit(recorder: &Recorder, items: &mut Vec<Item>, force: bool, root: &Path) -> Result {
    spare_moved_specials(items);
    keep_occupied_directories(recorder, items, force)?;
    if repository::spare_used(items) {
        keep_occupied_directories(recorder, items, force)?;
    }
    provide_parents(recorder, items, force, root)
}

pub(super) fn find<'i>(items: &'i [Item], path: &Path) -> Option<&'i Item> {
    items.get(items.binary_search_by(|item| bytes(&item.path).cmp(bytes(path))).ok()?)
}

/// With `--force`, what still cannot be done is left out. Otherwise it stops everything.
fn refusal(why: String, force: bool) -> Verdict {
    if force { Verdict::Left(why.into()) } else { Verdict::Conflict(why.into()) }
}

/// A FIFO, a socket or a device cannot be made again, so one that may only have moved is not removed.
fn spare_moved_specials(items: &mut [Item]) {
    if items.iter().any(|item| item.want == State::Special && item.now != State::Special) {
        for item in items.iter_mut().filter(|it| it.is_written() && it.now == State::Special) {
            let why = "it may be a FIFO, a socket or a device that was only moved";
            item.verdict = Verdict::Left(why.into());
        }
    }
}

/// A restore removes only what the steps created, so a directory that holds anything else stays.
fn keep_occupied_directories(recorder: &Recorder, items: &mut [Item], force: bool) -> Result {
    // Each with one of the paths that stay in it.
    let mut occupied: HashMap<PathBuf, PathBuf> = HashMap::new();
    for index in (0..items.len()).rev() {
        let item = &items[index];
        if item.is_written() && item.now.is_dir() && !item.want.is_dir() {
            let entries = fs::read_dir(&item.path).into_iter().flatten().flatten();
            let stranger = || entries.map(|it| it.path()).find(|it| find(items, it).is_none());
            if let Some(occupant) = occupied.get(&item.path).cloned().or_else(stranger) {
                items[index].verdict = if item.want.exists() {
                    let blame = recorder.blame_latest(&occupant)?;
                    let why = format!("a directory that holds other files is in its place{blame}");
                    refusal(why, force)
                } else {
                    Verdict::Kept
                };
            }
        }
        let item = &items[index];
        if let Some(parent) =
            item.path.parent().filter(|it| item.end().exists() && !occupied.contains_key(*it))
        {
            occupied.insert(parent.to_owned(), item.path.clone());
        }
    }
    Ok(())
}

/// Each path that is written needs a real directory above it. A symlink there is never followed.
fn provide_parents(recorder: &Recorder, items: &mut Vec<Item>, force: bool, root: &Path) -> Result {
    let (mut looker, mut missing) = (Looker::default(), BTreeSet::new());
    for index in 0..items.len() {
        let item = &items[index];
        if !item.is_written() || !item.want.exists() || item.now.exists() {
            continue;
        }
        let (mut needed, mut blocker) = (Vec::new(), None);
        for above in item.path.ancestors().skip(1).take_while(|above| !missing.contains(*above)) {
            let is_dir = match find(items, above).map(Item::end) {
                Some(state) => state.exists().then(|| state.is_dir()),
                None => looker.stamp(above).map_or(Some(true), |stamp| stamp.map(|it| it.is_dir())),
            };
            match is_dir {
                None => needed.push(above.to_owned()),
                Some(is_dir) => {
                    blocker = (!is_dir).then_some(above);
                    break;
                }
            }
        }
        match blocker {
            Some(blocker) => {
                let (name, blame) = (show_relative(blocker, root), recorder.blame_latest(blocker)?);
                items[index].verdict =
                    refusal(format!("{name} is no longer a directory{blame}"), force)
            }
            None => missing.extend(needed),
        }
    }
    for item in items.iter_mut().filter(|item| missing.remove(&item.path)) {
        item.want = last_directory_at(recorder, &item.path)?;
    }
    for path in missing {
        let (now, want) = (State::Absent, last_directory_at(recorder, &path)?);
        items.push(Item {
            path,
            now,
            want,
            changes: Vec::new(),
            is_named: true,
            verdict: Verdict::Fine,
        });
    }
    items.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    Ok(())
}

/// A private directory must not come back open to all.
fn last_directory_at(recorder: &Recorder, path: &Path) -> Result<State> {
    let mut states = recorder.store.later_changes(path, 0)?.into_iter().map(|it| it.before);
    Ok(states.rfind(State::is_dir).unwrap_or(State::Dir { mode: NEW_DIRECTORY_MODE }))
}
