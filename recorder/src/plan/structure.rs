//! Makes the planned states fit together as a tree.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::{Item, Obstacle, Verdict, World, find, repository, spelling};
use crate::base::error::Result;
use crate::model::{State, Traits, bytes};

/// For a directory that has to be made, and whose mode was never seen.
const NEW_DIRECTORY: State = State::Dir { mode: 0o755, traits: Traits::UNKNOWN };

pub(super) fn fit(items: &mut Vec<Item>, world: &impl World, force: bool) -> Result {
    spare_moved_specials(items);
    keep_occupied_directories(items, world, force)?;
    if repository::spare_used(items, world) {
        keep_occupied_directories(items, world, force)?;
    }
    spelling::rename_occupied_folders(items, world);
    provide_parents(items, world, force)?;
    spelling::refuse_taken_names(items, world);
    Ok(())
}

/// With `--force`, what still cannot be done is left out. Otherwise it stops everything.
fn refusal(item: &Item, obstacle: Obstacle, force: bool) -> Verdict {
    if force || item.is_log { Verdict::Left(obstacle) } else { Verdict::Conflict(obstacle) }
}

/// A FIFO, a socket or a device cannot be made again, so one that may only have moved is not removed.
fn spare_moved_specials(items: &mut [Item]) {
    if items.iter().any(|item| item.want == State::Special && item.now != State::Special) {
        for item in items.iter_mut().filter(|item| item.is_written() && item.now == State::Special)
        {
            item.verdict = Verdict::Left(Obstacle::MayBeMovedSpecial);
        }
    }
}

/// A restore removes only what the steps created, so a directory that holds anything else stays.
fn keep_occupied_directories(items: &mut [Item], world: &impl World, force: bool) -> Result {
    // Each with one of the paths that stay in it.
    let mut occupied: HashMap<PathBuf, PathBuf> = HashMap::new();
    for index in (0..items.len()).rev() {
        let item = &items[index];
        let stranger =
            || world.entries(&item.path).into_iter().find(|entry| find(items, entry).is_none());

        if item.is_written()
            && item.now.is_dir()
            && !item.want.is_dir()
            && let Some(occupant) = occupied.get(&item.path).cloned().or_else(stranger)
        {
            items[index].verdict = if item.want.exists() {
                refusal(item, Obstacle::Occupied(occupant.into()), force)
            } else if item.is_log {
                Verdict::Spared
            } else if item.is_named || world.is_listed(&item.path)? {
                Verdict::Kept
            } else {
                Verdict::Left(Obstacle::Unlisted)
            };
        }

        let item = &items[index];
        if let Some(parent) = item.path.parent()
            && item.end().exists()
            && !occupied.contains_key(parent)
        {
            occupied.insert(parent.to_owned(), item.path.clone());
        }
    }
    Ok(())
}

/// Each path that is written needs a real directory above it. A symlink there is never followed.
fn provide_parents(items: &mut Vec<Item>, world: &impl World, force: bool) -> Result {
    let mut missing = BTreeSet::new();
    for index in 0..items.len() {
        let item = &items[index];
        if !item.is_written() || !item.want.exists() || item.now.exists() {
            continue;
        }

        let (mut needed, mut blocker) = (Vec::new(), None);
        for above in item.path.ancestors().skip(1).take_while(|above| !missing.contains(*above)) {
            let is_dir = match find(items, above).map(Item::end) {
                Some(state) => state.exists().then(|| state.is_dir()),
                None => world.is_directory(above),
            };
            if let Some(is_dir) = is_dir {
                blocker = (!is_dir).then_some(above);
                break;
            }
            needed.push(above.to_owned());
        }

        match blocker {
            Some(path) => {
                items[index].verdict = refusal(item, Obstacle::NoDirectory(path.into()), force)
            }
            None => missing.extend(needed),
        }
    }

    // A private directory must not come back open to all.
    let directory_at =
        |path: &Path| world.former_directory(path).map(|state| state.unwrap_or(NEW_DIRECTORY));
    for item in items.iter_mut().filter(|item| missing.remove(&item.path)) {
        item.want = directory_at(&item.path)?;
    }
    for path in missing {
        items.push(Item {
            now: State::Absent,
            want: directory_at(&path)?,
            path,
            changes: Vec::new(),
            is_named: true,
            is_log: false,
            verdict: Verdict::Fine,
        });
    }
    items.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    Ok(())
}
