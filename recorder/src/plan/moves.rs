//! Follows files and folders through renames.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::revert::{Reverted, revert};
use super::trail::{Journey, Trail};
use super::{Obstacle, World};
use crate::base::error::Result;
use crate::model::{Change, ChangeId, Edit, State, bytes};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
}

#[derive(Default)]
pub(crate) struct Followed {
    pub moves: Vec<Move>,
    /// The changes that cannot simply go back at their file's new place.
    pub obstacles: Vec<(ChangeId, Obstacle)>,
}

/// Has each edit be about the place where its file is now.
///
/// `later` are the changes that stay, oldest first. A removal and an arrival that share a step are
/// one move if their contents say so. Otherwise only their identity does.
pub(crate) fn follow_moves(edits: &mut [Edit], later: &[Change], world: &impl World) -> Followed {
    let mut trail = Trail::new(later, world);
    let (mut destinations, mut replacing) = (BTreeMap::new(), HashSet::new());
    for (index, edit) in edits.iter().enumerate().filter(|(_, edit)| !edit.is_log) {
        let to = if edit.after.exists() {
            let journey = trail.follow(&edit.path, edit.identity, edit.last_change(), &edit.before);
            let Some(Journey { to, stops }) = journey else { continue };
            let landings = || stops.iter().map(|stop| landing(edit, stop, &to, edits, &trail));
            if !edit.before.exists() && landings().any(|it| it == Landing::Home) {
                continue;
            } else if landings().any(|it| it == Landing::Taken) {
                replacing.insert(to.clone());
            }
            Some(to)
        } else {
            trail.follow_folder_of(&edit.path, edit.identity, edit.last_change())
        };
        destinations.extend(to.filter(|to| *to != edit.path).map(|to| (index, to)));
    }

    follow_own_edits(edits, &mut destinations);

    // To remove such a file would leave neither it nor the one that it replaced.
    let mut obstacles = Vec::new();
    for (&index, to) in &destinations {
        if !edits[index].before.exists() && replacing.contains(to) {
            obstacles.push((edits[index].last_change(), Obstacle::Replacing));
        }
    }

    // The name that the edits gave a file and its present one cannot both be honoured.
    let may_be_renamed_again = destinations.keys().any(|&index| !edits[index].before.exists());
    for (_, target) in if may_be_renamed_again { own_moves(edits, world) } else { Vec::new() } {
        let Some(to) = destinations.get(&target) else { continue };
        if !trail.went_with_its_folder(&edits[target], to) {
            obstacles.push((edits[target].last_change(), Obstacle::RenamedAgain));
        }
    }

    // An edit counts from when its file arrived. It may have come back to a name that the same step
    // took away, and both would otherwise add up to a removal.
    let (mut moves, mut arrivals) = (Vec::new(), HashMap::new());
    for (index, to) in destinations {
        let last = edits[index].last_change();
        let arrival = trail.next_at(&to, last).filter(|_| edits[index].after.exists());
        arrivals.extend(arrival.map(|change| (last, change.id)));
        moves.push(Move { from: std::mem::replace(&mut edits[index].path, to.clone()), to });
    }
    let time = |edit: &Edit| {
        (arrivals.get(&edit.last_change()).or(edit.changes.first()).copied(), edit.last_change())
    };
    edits.sort_by(|a, b| (bytes(&a.path), time(a)).cmp(&(bytes(&b.path), time(b))));
    moves.dedup();
    Followed { moves, obstacles }
}

/// What a new name meant to a file that was given it.
#[derive(PartialEq)]
enum Landing {
    Free,
    /// It had this content before, so the file is a backup that was put back.
    Home,
    /// It was another file's.
    Taken,
}

/// `end` is where the file is now.
fn landing(
    edit: &Edit,
    stop: &Change,
    end: &Path,
    edits: &[Edit],
    trail: &Trail<impl World>,
) -> Landing {
    let start = edits.partition_point(|other| bytes(&other.path) < bytes(&stop.path));
    let is_earlier = |other: &&Edit| other.changes.first().is_some_and(|first| *first < stop.id);
    let own = edits.get(start).filter(|other| other.path == stop.path).filter(is_earlier);
    let then = trail.state_after(&stop.path, edit.last_change());
    let Some(original) = own.map(|own| &own.before).or(then) else { return Landing::Free };

    // Where the edits themselves moved it away, that has to go back with whatever came of it.
    let has_gone_on = own.is_some_and(|own| !own.after.exists()) && stop.path != end;
    let is_something =
        |state: &State| state.exists() && state.file().is_none_or(|file| file.size > 0);

    if has_gone_on {
        Landing::Free
    } else if original.has_content_of(&edit.after) || original.is_dir() && edit.after.is_dir() {
        Landing::Home
    } else if own.is_none()
        && !edit.after.is_dir()
        && [original, &stop.before].into_iter().any(is_something)
    {
        Landing::Taken
    } else {
        Landing::Free
    }
}

/// The trail lacks the edits themselves, so it may end at one. The file goes on where that one does.
fn follow_own_edits(edits: &[Edit], destinations: &mut BTreeMap<usize, PathBuf>) {
    let mut newest_first = Vec::from_iter((0..edits.len()).filter(|_| !destinations.is_empty()));
    newest_first.sort_unstable_by_key(|&index| std::cmp::Reverse(edits[index].last_change()));

    // For each place, where the next edit there leads.
    let mut onward: HashMap<&Path, Option<PathBuf>> = HashMap::new();
    for index in newest_first {
        let edit = &edits[index];
        let end = destinations.get(&index).unwrap_or(&edit.path);
        if let Some(Some(to)) = onward.get(&**end).filter(|_| edit.after.exists()) {
            destinations.insert(index, to.clone());
        }
        onward
            .insert(&edit.path, destinations.get(&index).filter(|_| edit.before.exists()).cloned());
    }
}

/// The files that the edits themselves moved, as the places of both ends among them.
fn own_moves(edits: &[Edit], world: &impl World) -> Vec<(usize, usize)> {
    let has_text = |state: &State| state.file().is_some_and(|file| file.size > 0);
    let (mut ends, mut places, mut start) = (Vec::new(), HashMap::new(), 0);
    for run in edits.chunk_by(|a, b| a.path == b.path) {
        let (first, last) = (start, start + run.len() - 1);
        start += run.len();
        let place = match (edits[first].before.exists(), edits[last].after.exists()) {
            (true, false) => last,
            (false, true) => first,
            _ => continue,
        };

        let Edit { path, before, after, is_log, .. } = &edits[place];
        if !is_log && (has_text(before) || has_text(after)) {
            places.insert(path, place);
            let (path, before, after) = (path.clone(), before.clone(), after.clone());
            ends.push(Change { path, before, after, ..Change::default() });
        }
    }

    let moves = world.renames(ends);
    moves
        .iter()
        .filter_map(|Move { from, to }| Some((*places.get(from)?, *places.get(to)?)))
        .collect()
}

/// Where the edits moved a file that has been changed since, those changes go back with it. Gives
/// these moves.
pub(crate) fn carry_later_edits(edits: &mut [Edit], world: &impl World) -> Result<Vec<Move>> {
    let mut changed_since = HashMap::new();
    for (index, edit) in edits.iter().enumerate().filter(|(_, edit)| !edit.before.exists()) {
        let mut now = world.state(&edit.path)?;
        // What the same steps went on to do is taken back first.
        let own = edits[index + 1..].iter().take_while(|later| later.path == edit.path).count();
        for later in edits[index + 1..][..own].iter().rev() {
            if let Reverted::Cleanly(state) = revert(later, &now, true, world)? {
                now = state;
            }
        }

        let has_changed = if now.exists() {
            now.file().is_some() && now != edit.after
        } else {
            world.was_undone(&edit.path)?
        };
        changed_since.extend(has_changed.then_some((index, now)));
    }
    if changed_since.is_empty() {
        return Ok(Vec::new());
    }

    let mut carried = Vec::new();
    for (source, target) in own_moves(edits, world) {
        let (before, after) = (edits[source].before.clone(), edits[target].after.clone());
        let whole = Edit { before, after, ..Edit::default() };
        let Some(now) = changed_since.remove(&target) else { continue };
        if !now.exists() {
            // What made the file has been taken back.
            edits[source].before = now;
        } else if !world.state(&edits[source].path)?.exists()
            && let Reverted::Cleanly(state) = revert(&whole, &now, true, world)?
        {
            (edits[source].before, edits[target].after) = (state, now);
            carried.push(Move { from: edits[source].path.clone(), to: edits[target].path.clone() });
        }
    }
    Ok(carried)
}
