//! A repository as it is now, for planning its pieces.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::text::show;
use crate::decide::looks_like_a_log;
use crate::git::{Repository, index, submodules_in};
use crate::model::{Bytes, Key, Piece, PieceChange, Rival, Tree, Value};
use crate::observe::Ignores;
use crate::plan::pieces::{self, PieceItem};
use crate::plan::{Item, Verdict, find};

pub(super) struct Live<'l> {
    pub repository: Repository,
    pub now: BTreeMap<Key, Value>,
    pub files: &'l [Item],
}

impl Live<'_> {
    /// The remote's branch of the same name, if it has since got what one of these changes brought.
    fn namesake_with(&self, own: &[&Piece]) -> Option<String> {
        self.now.iter().find_map(|(key, value)| {
            let (Key::Ref(name), Some(tip)) = (key, value.object()) else { return None };
            let has_got = |piece: &&Piece| {
                key.is_namesake_of(&piece.key) && self.repository.has_passed_on(piece, tip)
            };
            name.0.strip_prefix(b"refs/remotes/").filter(|_| own.iter().any(has_got)).map(show)
        })
    }
}

impl pieces::Repository for Live<'_> {
    fn now(&self) -> &BTreeMap<Key, Value> {
        &self.now
    }

    fn pushed_to(&self, item: &PieceItem, selected: &[&PieceChange]) -> Option<String> {
        let (own, others): (Vec<&Piece>, Vec<&Piece>) =
            selected.iter().map(|change| &change.piece).partition(|piece| piece.key == item.key);
        let mut commits = unpushed_of(&own);
        let is_new_work = item.want == Value::Absent && !commits.is_empty();
        let branch = item.key.branch().filter(|_| is_new_work);

        // What the steps committed on another branch may have come to this one by way of a remote.
        if let Some((now, want)) = item.now.object().zip(item.want.object()) {
            commits.extend(self.repository.lost_among(unpushed_of(&others), now, want));
        }

        let remote = self.repository.remote_with(&commits);
        let remote = remote.or_else(|| self.repository.untracked_upstream(branch?));
        remote.map(show).or_else(|| self.namesake_with(&own))
    }

    fn paths_between(&self, from: Option<&str>, to: &str) -> Option<BTreeSet<Bytes>> {
        self.repository.paths_between(from, to).ok()
    }

    fn built_on(&self, now: &str, older: &[&str], rivals: &[Rival]) -> Result<Option<Key>> {
        if self.repository.exists() {
            self.repository.built_on(now, older, rivals)
        } else {
            Ok(None)
        }
    }

    fn will_have_folder(&self, tree: &Tree, registration: &Value) -> bool {
        folder_of(&self.repository, tree, registration)
            .is_some_and(|top| will_exist(self.files, &top.join(".git")))
    }

    fn has_new_files(&self, tree: &Tree, registration: &Value) -> bool {
        let Some(top) = folder_of(&self.repository, tree, registration) else { return false };
        let holds_one = |folder: &Item| {
            let rules = Ignores::at(&top, &folder.path);
            let entries = fs::read_dir(&folder.path).into_iter().flatten().flatten();
            entries.map(|entry| entry.path()).any(|path| {
                find(self.files, &path).is_none()
                    && !path.strip_prefix(&top).is_ok_and(looks_like_a_log)
                    && !rules.has(&path, path.is_dir())
                    && fs::read_dir(&path).map_or(true, |mut entries| entries.next().is_some())
            })
        };
        let kept = self.files.iter().filter(|item| item.verdict == Verdict::Kept);
        kept.filter(|item| item.path.starts_with(&top)).any(holds_one)
    }
}

/// The work tree that this registers.
pub(super) fn folder_of(
    repository: &Repository,
    tree: &Tree,
    registration: &Value,
) -> Option<PathBuf> {
    registration.file("gitdir").map(|pointer| repository.linked_top(tree, pointer))
}

fn unpushed_of<'p>(pieces: &[&'p Piece]) -> Vec<&'p str> {
    pieces.iter().flat_map(|piece| &piece.note.unpushed).map(String::as_str).collect()
}

pub(super) fn will_exist(files: &[Item], path: &Path) -> bool {
    let written = files.iter().find(|item| item.path == path && item.is_written());
    written.map_or_else(|| path.exists(), |item| item.want.exists())
}

/// The values of these pieces, of all refs, and of each work tree's `HEAD` and work in progress.
pub(super) fn values_now<'p>(
    repository: &Repository,
    pieces: impl Iterator<Item = (&'p Key, &'p Value)>,
) -> Result<BTreeMap<Key, Value>> {
    let own = repository
        .trees()
        .into_iter()
        .flat_map(|tree| [Key::Head(tree.clone()), Key::Operation(tree)]);
    let mut wanted: BTreeMap<Key, BTreeSet<&Bytes>> =
        own.map(|key| (key, BTreeSet::new())).collect();
    for (key, value) in pieces.filter(|(key, _)| !matches!(key, Key::Ref(_))) {
        wanted.entry(key.clone()).or_default().extend(value.entries().iter().map(|(path, _)| path));
    }

    let mut now: BTreeMap<Key, Value> =
        repository.refs()?.into_iter().map(|(key, seen)| (key, seen.value)).collect();
    for (key, paths) in wanted {
        let value = match (&key, key.tree()) {
            (Key::Index(tree), _) => {
                let kind = index::hash_kind(&repository.known_settings()?);
                index::entries_at(&index::open(&repository.own(tree).join("index"), kind)?, paths)
            }
            (_, Some(tree)) => repository.tree_value(&key, tree)?,
            (Key::Submodules, _) => submodules_in(&repository.known_settings()?),
            _ => repository.stashes()?,
        };
        now.insert(key, value);
    }
    Ok(now)
}
