//! Finds where the edits' files are now.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::present::Present;
use crate::Recorder;
use crate::base::error::Result;
use crate::base::places::{is_scannable, physical, project_of};
use crate::model::{Change, ChangeId, Edit, Reach, Watch, Workspace};
use crate::observe::identity_at;
use crate::plan::{Followed, Item, Move, Obstacle, Verdict, World, follow_moves};

impl Recorder {
    /// Has the edits follow later renames. The rest of the history is read only if one may have moved.
    pub(super) fn follow(&self, workspace: &Workspace, edits: &mut [Edit]) -> Result<Followed> {
        let present = Present::new(&self.store);
        let removed: HashSet<&Path> =
            edits.iter().filter(|edit| edit.before.is_dir()).map(|edit| &*edit.path).collect();
        let has_lost_its_folder = |edit: &Edit| {
            let folder = edit.path.ancestors().skip(1).find(|above| !removed.contains(above));
            folder.is_some_and(|folder| present.is_directory(folder).is_none())
        };
        let may_have_moved = |edit: &Edit| match edit.identity {
            _ if edit.is_log => false,
            _ if !edit.after.exists() => has_lost_its_folder(edit),
            _ if present.is_directory(&edit.path).is_none() => true,
            Some(identity) => identity_at(&edit.path) != Some(identity),
            None => false,
        };
        let suspects = edits.iter().filter(|edit| may_have_moved(edit));
        let Some(since) = suspects.clone().map(Edit::last_change).min() else {
            return Ok(Followed::default());
        };

        // The user may have moved it since the last hook, and both ends have to be seen together.
        let outside = suspects.filter(|edit| !edit.path.starts_with(&workspace.root));
        let folders: HashSet<&Path> = outside.filter_map(|edit| edit.path.parent()).collect();
        let others = folders
            .into_iter()
            .map(project_of)
            .filter(|top| top.join(".git").exists() && is_scannable(top));
        let scans = others.map(|top| Watch::new(top, Reach::Scan)).chain(workspace.scan());
        self.copy_current(workspace, scans)?;

        let selected: HashSet<ChangeId> =
            edits.iter().flat_map(|edit| &edit.changes).copied().collect();
        let mut later = self.store.changes_since(workspace, since)?;
        later.retain(|change| !selected.contains(&change.id));
        later.dedup_by(|next, last| next.is_twin_of(last));
        self.join_steps(workspace, &mut later)?;
        Ok(follow_moves(edits, &later, &present))
    }

    /// An agent may copy a file in one call and remove the original in the next. One end of the
    /// user's rename may be seen by a call that names it, and the other only when a turn begins.
    fn join_steps(&self, workspace: &Workspace, changes: &mut [Change]) -> Result {
        let starts = self.store.turn_starts(workspace.id)?;
        let (mut joined, mut firsts) = (HashMap::new(), HashMap::new());
        for change in changes {
            change.step = match joined.entry(change.step) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let step = self.store.step(change.step)?.filter(|step| !step.is_restore());
                    let stretch = starts.partition_point(|&start| start < change.id);
                    let group = step.map(|step| step.turn.ok_or(stretch));
                    let first = group.map(|group| *firsts.entry(group).or_insert(change.step));
                    *new.insert(first.unwrap_or(change.step))
                }
            };
        }
        Ok(())
    }
}

/// What the edits made, and has been moved where no scan looks: each gone entry, with its new place.
/// That may have replaced something, so it is not followed.
pub(super) fn moved_out_of_sight(edits: &[Edit], root: &Path, world: &impl World) -> Vec<Move> {
    const MOST_SEARCHES: usize = 64;
    let (mut moves, mut searched) = (Vec::new(), HashSet::new());
    for edit in edits.iter().filter(|it| !it.before.exists() && it.after.exists() && !it.is_log) {
        let Some(identity) = edit.identity else { continue };
        let missing = edit.path.ancestors().take_while(|it| world.is_directory(it).is_none());
        let Some(gone) = missing.last() else { continue };

        if identity_at(&edit.path) == Some(identity) {
            // A symlink has taken the place of a folder above it.
            moves.push(Move { from: edit.path.clone(), to: physical(&edit.path) });
        } else if !gone.starts_with(root) && searched.len() < MOST_SEARCHES && searched.insert(gone)
        {
            // One that the edits took away is merely back.
            let is_news = |to: &PathBuf| edits.iter().all(|it| it.path != *to || it.after.exists());
            moves.extend(
                sibling_holding(edit, gone)
                    .filter(is_news)
                    .map(|to| Move { from: gone.into(), to }),
            );
        }
    }
    moves
}

/// The entry beside `gone` that is the edit's very file, or has it in the same place.
fn sibling_holding(edit: &Edit, gone: &Path) -> Option<PathBuf> {
    let inner = edit.path.strip_prefix(gone).ok()?;
    let holds_it = |sibling: &PathBuf| {
        identity_at(&PathBuf::from_iter(sibling.iter().chain(inner))) == edit.identity
    };
    let entries = fs::read_dir(gone.parent()?).ok()?.flatten();
    let real = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    real.map(|entry| entry.path()).find(holds_it)
}

/// Says of each that it stays, although nothing is left at its old place.
pub(super) fn mark_moved(items: &mut [Item], moves: Vec<Move>) {
    let mut places: HashMap<PathBuf, Option<PathBuf>> =
        moves.into_iter().map(|Move { from, to }| (from, Some(to))).collect();
    if places.is_empty() {
        return;
    }

    let is_gone = |item: &&mut Item| item.verdict == Verdict::Fine && !item.want.exists();
    for item in items.iter_mut().filter(is_gone) {
        let from = item.path.ancestors().find(|above| places.contains_key(*above));
        if let Some(to) = from.and_then(|from| places.get_mut(from)) {
            // One line for each says it all.
            let obstacle = to.take().map(|to| Obstacle::MovedAway(to.into()));
            item.verdict = obstacle.map_or(Verdict::WithItsFolder, Verdict::Left);
        }
    }
}
