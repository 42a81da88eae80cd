//! Keeps a restore out of git's own files, unless it puts back a repository that was removed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Item, Obstacle, Verdict, World, find};
use crate::model::{has_name, repository_holding};

/// What people edit in a `.git`. The rest is git's own.
const SETTINGS: [&str; 4] = ["config", "description", "hooks", "info"];
/// If one of these has been written, git has been at work.
const TRACES: [&str; 3] = ["index", "logs", "objects"];

/// Where a push writes.
const STORES: [&str; 3] = ["objects", "refs", "reftable"];

/// The `.git` that an item lies in, and its path from there.
fn place(item: &Item) -> Option<(&Path, &Path)> {
    let repository = repository_holding(&item.path)?;
    Some((repository, item.path.strip_prefix(repository).ok()?))
}

/// A call that was watched down into `.git` may have run git too, as `find -delete && git commit`
/// does. What git did stays, and so does the removal of a lock. Gives the repositories concerned.
pub(super) fn spare_gits_work(items: &mut [Item]) -> Vec<PathBuf> {
    let (mut worked_in, mut replaced) = (BTreeSet::new(), BTreeSet::new());
    for item in items.iter() {
        let Some((repository, inner)) = place(item) else { continue };
        let is_rewritten = item.now.exists() && item.now.hash() != item.want.hash();
        let is_lost = !item.now.exists() && item.want.file().is_some();
        if inner.starts_with("objects") && is_lost
            || item.path == repository && item.now.is_dir() != item.want.is_dir()
        {
            replaced.insert(repository.to_owned());
        } else if TRACES.iter().any(|name| inner.starts_with(name))
            && (is_rewritten || matches!(item.verdict, Verdict::Conflict(_)))
        {
            worked_in.insert(repository.to_owned());
        }
    }

    let mut spared = BTreeSet::new();
    for item in items {
        let Some((repository, inner)) = place(item) else { continue };
        let is_lock = inner.extension().is_some_and(|end| end == "lock") && !item.now.exists();
        if !replaced.contains(repository)
            && !SETTINGS.iter().any(|name| inner.starts_with(name))
            && (is_lock || worked_in.contains(repository))
            && (item.now != item.want || item.verdict != Verdict::Fine)
        {
            spared.insert(repository.to_owned());
            (item.want, item.verdict) = (item.now.clone(), Verdict::Fine);
        }
    }
    spared.into_iter().collect()
}

/// A scan sees a bare repository as files. Others may rely on what has been pushed to it.
pub(super) fn spare_remotes(items: &mut [Item], world: &impl World) {
    let mut remotes = BTreeSet::new();
    for item in items.iter().filter(|item| item.now.file().is_some() && item.now != item.want) {
        let is_store = |above: &&Path| STORES.iter().any(|name| has_name(above, name));
        let Some(top) = item.path.ancestors().find(is_store).and_then(Path::parent) else {
            continue;
        };

        let head = top.join("HEAD");
        if !remotes.contains(top)
            && repository_holding(top).is_none()
            && find(items, &head).is_none_or(|head| head.now.exists() && head.want.exists())
            && world.is_directory(&head) == Some(false)
            && world.is_directory(&top.join("objects")) == Some(true)
        {
            remotes.insert(top.to_owned());
        }
    }

    for top in remotes {
        let own = items.iter_mut().filter(|item| item.path.starts_with(&top));
        // One line says it all.
        for (item, number) in own.zip(0..) {
            item.verdict =
                if number == 0 { Verdict::Left(Obstacle::Remote) } else { Verdict::Fine };
            item.want = item.now.clone();
        }
    }
}

/// A linked work tree that stays in the repository needs its `.git`, and the files that were checked out.
pub(crate) fn spare_work_tree(items: &mut [Item], top: &Path) {
    let pointer = top.join(".git");
    if find(items, &pointer).is_none_or(|item| !item.is_written() || item.want.exists()) {
        return;
    }

    let line = if find(items, top).is_some() { top } else { &pointer };
    for item in items {
        if item.path == line {
            item.verdict = Verdict::Left(Obstacle::WorkTreeUsed);
        } else if item.path.starts_with(top) {
            item.verdict = Verdict::WithItsFolder;
        } else if top.starts_with(&item.path) && item.is_written() && !item.want.is_dir() {
            item.verdict = Verdict::Kept;
        }
    }
}

/// A `.git` comes back or goes only as a whole, and only if git has not used it since. Says whether
/// one stays that was to go.
pub(super) fn spare_used(items: &mut [Item], world: &impl World) -> bool {
    let mut verdicts: BTreeMap<PathBuf, Verdict> = BTreeMap::new();
    for item in items.iter() {
        let Some(repository) = repository_holding(&item.path) else { continue };
        let Some(top) = find(items, repository) else { continue };
        let is_used =
            matches!(item.verdict, Verdict::Conflict(_) | Verdict::Kept | Verdict::Left(_));
        let is_put_back =
            item.path == repository.join("HEAD") && item.is_written() && !item.now.exists();
        if is_used && top.now.is_dir() && !top.want.exists() {
            verdicts.insert(repository.into(), Verdict::Left(Obstacle::RepositoryUsed));
        } else if is_put_back
            && top.now.is_dir()
            && top.want.is_dir()
            && !world.entries(repository).is_empty()
        {
            verdicts.insert(repository.into(), Verdict::Conflict(Obstacle::RepositoryReplaced));
        }
    }

    for item in items.iter_mut() {
        if let Some((repository, verdict)) =
            repository_holding(&item.path).and_then(|top| verdicts.get_key_value(top))
        {
            // One line for the repository says it all.
            item.verdict = if item.path == *repository { verdict.clone() } else { Verdict::Fine };
            item.want = item.now.clone();
        }
    }
    !verdicts.is_empty()
}
