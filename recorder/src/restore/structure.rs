//! Makes the planned states fit together as a tree, and keeps a restore out of repositories in use.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::plan::{Item, Verdict};
use crate::disk::{Looker, git};
use crate::state::State;
use crate::store::bytes;
use crate::text::show_relative;

/// For a directory that has to be made although no step removed it.
const NEW_DIRECTORY_MODE: u32 = 0o755;

pub(super) fn fit(items: &mut Vec<Item>, force: bool, root: &Path) {
    keep_occupied_directories(items, force);
    if spare_repositories(items) {
        keep_occupied_directories(items, force);
    }
    provide_parents(items, force, root);
}

fn find<'i>(items: &'i [Item], path: &Path) -> Option<&'i Item> {
    items.get(items.binary_search_by(|item| bytes(&item.path).cmp(bytes(path))).ok()?)
}

/// With `--force`, what still cannot be done is left out. Otherwise it stops everything.
fn refusal(why: String, force: bool) -> Verdict {
    if force { Verdict::Left(why.into()) } else { Verdict::Conflict(why.into()) }
}

/// A restore removes only what the steps created, so a directory that holds anything else stays.
fn keep_occupied_directories(items: &mut [Item], force: bool) {
    let mut occupied: HashSet<PathBuf> = HashSet::new();
    for index in (0..items.len()).rev() {
        let item = &items[index];
        if item.is_written() && item.now.is_dir() && !item.want.is_dir() {
            let mut entries = fs::read_dir(&item.path).into_iter().flatten().flatten();
            if occupied.contains(&item.path)
                || entries.any(|entry| find(items, &entry.path()).is_none())
            {
                items[index].verdict = match item.want.exists() {
                    true => {
                        refusal("a directory that holds other files is in its place".into(), force)
                    }
                    false => Verdict::Kept,
                };
            }
        }
        let item = &items[index];
        if let Some(parent) =
            item.path.parent().filter(|it| item.end().exists() && !occupied.contains(*it))
        {
            occupied.insert(parent.to_owned());
        }
    }
}

/// A `.git` comes back or goes only as a whole, and only if git has not used it since. Says whether
/// one stays that was to go.
fn spare_repositories(items: &mut [Item]) -> bool {
    let mut verdicts: BTreeMap<PathBuf, Verdict> = BTreeMap::new();
    for item in items.iter() {
        let Some(repository) = git::repository_holding(&item.path) else { continue };
        let Some(top) = find(items, repository) else { continue };
        let is_used =
            matches!(item.verdict, Verdict::Conflict(_) | Verdict::Kept | Verdict::Left(_));
        let is_put_back =
            item.path == repository.join("HEAD") && item.is_written() && !item.now.exists();
        if is_used && top.now.is_dir() && !top.want.exists() {
            verdicts.insert(
                repository.into(),
                Verdict::Left("git has used this repository since".into()),
            );
        } else if is_put_back
            && top.now.is_dir()
            && top.want.is_dir()
            && fs::read_dir(repository).is_ok_and(|mut it| it.next().is_some())
        {
            verdicts.insert(
                repository.into(),
                Verdict::Conflict("something else is in its place; move that away first".into()),
            );
        }
    }
    for item in items.iter_mut() {
        if let Some((repository, verdict)) =
            git::repository_holding(&item.path).and_then(|it| verdicts.get_key_value(it))
        {
            // One line for the repository says it all.
            item.verdict = if item.path == *repository { verdict.clone() } else { Verdict::Fine };
            item.want = item.now.clone();
        }
    }
    !verdicts.is_empty()
}

/// Each path that is written needs a real directory above it. A symlink there is never followed.
fn provide_parents(items: &mut Vec<Item>, force: bool, root: &Path) {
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
                    blocker = (!is_dir).then(|| show_relative(above, root));
                    break;
                }
            }
        }
        match blocker {
            Some(blocker) => {
                items[index].verdict = refusal(format!("{blocker} is no longer a directory"), force)
            }
            None => missing.extend(needed),
        }
    }
    let want = State::Dir { mode: NEW_DIRECTORY_MODE };
    for item in items.iter_mut().filter(|item| missing.remove(&item.path)) {
        item.want = want.clone();
    }
    if !missing.is_empty() {
        let new = |path| Item {
            path,
            now: State::Absent,
            want: want.clone(),
            changes: Vec::new(),
            is_named: true,
            verdict: Verdict::Fine,
        };
        items.extend(missing.into_iter().map(new));
        items.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
    }
}
