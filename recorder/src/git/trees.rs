//! Reads what each work tree has of its own, apart from its index.

use std::fs;
use std::path::{Path, PathBuf};

use super::Repository;
use super::refs::loose_value;
use super::repository::{line_in, print_of};
use crate::base::error::{ErrorKind, Result};
use crate::model::{Bytes, Key, Tree, Value, bytes};

/// With one of these, some work is in progress.
const MARKERS: [&str; 9] = [
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "MERGE_MSG",
    "SQUASH_MSG",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
    "sequencer",
];
/// These belong to it too, but git leaves some of them lying about.
const EXTRAS: [&str; 14] = [
    "AUTO_MERGE",
    "MERGE_MODE",
    "MERGE_RR",
    "MERGE_AUTOSTASH",
    "REBASE_HEAD",
    "BISECT_START",
    "BISECT_TERMS",
    "BISECT_NAMES",
    "BISECT_EXPECTED_REV",
    "BISECT_ANCESTORS_OK",
    "BISECT_HEAD",
    "BISECT_FIRST_PARENT",
    "refs/bisect",
    "refs/rewritten",
];
/// Under reftable, these are refs and no files.
pub(crate) const IN_TABLES: [&str; 7] = [
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "AUTO_MERGE",
    "MERGE_AUTOSTASH",
    "BISECT_HEAD",
    "BISECT_EXPECTED_REV",
];

/// The files and folders that a piece is made of, in its work tree's own directory.
pub(crate) fn names_of(key: &Key) -> Vec<&'static str> {
    match key {
        Key::Registration(_) => vec!["commondir", "gitdir", "locked"],
        Key::Sparse(_) => vec!["config.worktree", "info/sparse-checkout"],
        Key::Operation(_) => [&MARKERS[..], &EXTRAS].concat(),
        _ => Vec::new(),
    }
}

/// The files at and below these names.
pub(crate) fn files_at(own: &Path, names: &[&str]) -> Vec<PathBuf> {
    let (mut waiting, mut files) = (Vec::from_iter(names.iter().map(PathBuf::from)), Vec::new());
    while let Some(name) = waiting.pop() {
        match fs::symlink_metadata(own.join(&name)) {
            Ok(found) if found.is_file() => files.push(name),
            Ok(found) if found.is_dir() => {
                let entries = fs::read_dir(own.join(&name)).into_iter().flatten().flatten();
                waiting.extend(entries.map(|entry| name.join(entry.file_name())));
            }
            _ => {}
        }
    }
    files.sort_unstable();
    files
}

impl Repository {
    /// Those that a work tree has, the index aside.
    pub(super) fn keys_of(tree: &Tree) -> impl Iterator<Item = Key> {
        let registration = (!tree.0.is_empty()).then(|| Key::Registration(tree.clone()));
        [Key::Head, Key::Sparse, Key::Operation]
            .map(|key| key(tree.clone()))
            .into_iter()
            .chain(registration)
    }

    pub(super) fn tree_print(&self, key: &Key, tree: &Tree) -> u64 {
        let own = self.own(tree);
        let mut files = match key {
            Key::Head(_) => vec!["HEAD".into()],
            Key::Operation(_) if files_at(&own, &MARKERS).is_empty() => Vec::new(),
            _ => files_at(&own, &names_of(key)),
        };
        if matches!(key, Key::Head(_) | Key::Operation(_)) {
            files.push("reftable/tables.list".into());
        }
        print_of(files.iter().map(|file| own.join(file)))
    }

    /// Of any piece of a work tree but its index.
    pub fn tree_value(&self, key: &Key, tree: &Tree) -> Result<Value> {
        let own = self.own(tree);
        if !own.is_dir() {
            return Ok(Value::Absent);
        } else if let Key::Head(_) = key {
            return self.head(tree);
        }

        let mut names = names_of(key);
        // Aborting `git am` goes back to it.
        names.extend(
            own.join("rebase-apply")
                .exists()
                .then_some("ORIG_HEAD")
                .filter(|_| matches!(key, Key::Operation(_))),
        );
        let read = |name: PathBuf| {
            Some((Bytes::from(bytes(&name)), Bytes(fs::read(own.join(name)).ok()?)))
        };
        let mut files: Vec<(Bytes, Bytes)> =
            files_at(&own, &names).into_iter().filter_map(read).collect();

        if let Key::Operation(_) = key {
            files.append(&mut self.operations_refs(tree)?);
            if !files
                .iter()
                .any(|(name, _)| MARKERS.iter().any(|marker| name.path().starts_with(marker)))
            {
                files.clear();
            }
        }
        files.sort_unstable();
        Ok(Value::of_files(files))
    }

    fn head(&self, tree: &Tree) -> Result<Value> {
        let line = match self.has_reftable() {
            false => line_in(&self.own(tree).join("HEAD")),
            true => match self
                .git_in(tree)
                .words("symbolic-ref --quiet --no-recurse HEAD")
                .run_allowing(1)?
            {
                name if name.is_empty() => {
                    Some(self.git_in(tree).words("rev-parse HEAD").run()?.trim_ascii().into())
                }
                name => return Ok(Value::Symbolic(name.trim_ascii().into())),
            },
        };
        line.as_ref()
            .and_then(loose_value)
            .ok_or_else(|| ErrorKind::System.error("its HEAD makes no sense"))
    }

    /// Under reftable, as the files that they would otherwise be.
    pub fn operations_refs(&self, tree: &Tree) -> Result<Vec<(Bytes, Bytes)>> {
        if !self.has_reftable() {
            return Ok(Vec::new());
        }

        let format = "--format=%(refname) %(objectname)";
        let listing = self.git_in(tree).args(["for-each-ref", "--include-root-refs", format]);
        let lines = listing.args(IN_TABLES).args(["refs/bisect", "refs/rewritten"]).lines()?;
        let pairs = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(name, id)| (name.into(), Bytes::from(&format!("{id}\n")))).collect())
    }
}
