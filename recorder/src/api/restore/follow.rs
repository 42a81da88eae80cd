//! Finds where the edits' files are now.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::present::Present;
use crate::Recorder;
use crate::base::error::Result;
use crate::base::places::{is_scannable, project_of};
use crate::model::{Change, ChangeId, Edit, Reach, Watch, Workspace, bytes};
use crate::observe::identity_at;
use crate::plan::{Followed, Move, World, follow_moves};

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
            Some(identity) => identity_at(&edit.path) != Some(identity),
            None => present.is_directory(&edit.path).is_none(),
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
        let mut followed = follow_moves(edits, &later, &present);
        followed.moves.extend(follow_unscanned_folders(edits, &workspace.root));
        Ok(followed)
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

/// No scan sees the rename of a folder outside the workspace, so one that is gone is sought among its siblings.
fn follow_unscanned_folders(edits: &mut [Edit], root: &Path) -> Vec<Move> {
    const MOST_SEARCHES: usize = 64;
    let is_outside = |edit: &Edit| !edit.path.starts_with(root) && !edit.is_log;
    let gone_folder = |edit: &Edit| {
        let folders = edit.path.ancestors().skip(usize::from(!edit.after.is_dir()));
        folders.take_while(|folder| folder.symlink_metadata().is_err()).last().map(Path::to_owned)
    };

    let mut renamed: HashMap<PathBuf, PathBuf> = HashMap::new();
    let witnesses = edits.iter().filter(|edit| is_outside(edit) && edit.after.exists());
    for (edit, gone) in witnesses.filter_map(|it| Some((it, gone_folder(it)?))).take(MOST_SEARCHES)
    {
        if let Entry::Vacant(slot) = renamed.entry(gone)
            && let Some(sibling) = sibling_holding(edit, slot.key())
        {
            slot.insert(sibling);
        }
    }

    let mut moves = Vec::new();
    for edit in edits.iter_mut() {
        let new_place = |(old, new): (&PathBuf, &PathBuf)| {
            Some(PathBuf::from_iter(new.iter().chain(edit.path.strip_prefix(old).ok()?)))
        };
        if let Some(to) = renamed.iter().find_map(new_place) {
            moves.push(Move { from: std::mem::replace(&mut edit.path, to.clone()), to });
        }
    }
    if !moves.is_empty() {
        edits.sort_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    }
    moves
}

/// The folder beside `gone` that has the edit's very file, in the same place.
fn sibling_holding(edit: &Edit, gone: &Path) -> Option<PathBuf> {
    let (identity, inner) = (edit.identity?, edit.path.strip_prefix(gone).ok()?);
    let entries = fs::read_dir(gone.parent()?).ok()?.flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders
        .map(|entry| entry.path())
        .find(|folder| identity_at(&folder.join(inner)) == Some(identity))
}
