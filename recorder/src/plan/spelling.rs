//! On a disk that folds case or normalisation, one entry is one subject under every spelling.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Item, Obstacle, Verdict, World, find};
use crate::model::{Edit, bytes};

/// Has each edit be about its entry as the disk spells it now. Where the edits have several spellings
/// of an entry, or of a folder above it, they have renamed it, and each keeps its own.
pub(crate) fn follow_spellings(edits: &mut [Edit], world: &impl World) {
    let others: Vec<_> = edits.iter().map(|edit| world.other_spelling(&edit.path)).collect();
    if others.iter().all(Option::is_none) {
        return;
    }

    let mut spellings: HashMap<&Path, Vec<&Path>> = HashMap::new();
    let paths: Vec<PathBuf> = edits.iter().map(|edit| edit.path.clone()).collect();
    for (path, other) in paths.iter().zip(&others) {
        spellings.entry(other.as_ref().unwrap_or(path)).or_default().push(path);
    }

    for (edit, other) in edits.iter_mut().zip(&others) {
        let Some(other) = other else { continue };
        let mut used = other.ancestors().filter_map(|above| spellings.get(above)).flatten();
        if used.all(|spelling| edit.path.starts_with(spelling)) {
            edit.path = other.clone();
        }
    }
    edits.sort_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
}

fn arrives(item: &Item) -> bool {
    item.is_written() && !item.now.exists()
}

/// A folder that would stay for what others have put in it can still get its spelling back.
pub(super) fn rename_occupied_folders(items: &mut [Item], world: &impl World) {
    let arriving = items.iter().filter(|item| arrives(item) && item.want.is_dir());
    for present in Vec::from_iter(arriving.filter_map(|item| world.other_spelling(&item.path))) {
        if let Ok(index) = items.binary_search_by(|item| bytes(&item.path).cmp(bytes(&present)))
            && let Item { verdict, want, now, .. } = &mut items[index]
            && now.is_dir()
            && !want.exists()
            && matches!(
                verdict,
                Verdict::Kept | Verdict::Spared | Verdict::Left(Obstacle::Unlisted)
            )
        {
            *verdict = Verdict::Fine;
        }
    }
}

/// Nothing can be made under a name whose other spelling stays. Force is no way out: the rest of a
/// rename would go ahead, and leave the file under neither name.
pub(super) fn refuse_taken_names(items: &mut [Item], world: &impl World) {
    for index in 0..items.len() {
        let stays = |other: &PathBuf| match find(items, other) {
            Some(item) => item.end().exists(),
            None => world.is_directory(other).is_some(),
        };
        if arrives(&items[index])
            && let Some(other) = world.other_spelling(&items[index].path).filter(stays)
        {
            items[index].verdict = Verdict::Conflict(Obstacle::Respelled(other.into()));
        }
    }
}
