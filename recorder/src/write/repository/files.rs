//! Writes the pieces that are plain files in a work tree's own directory.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::Restore;
use super::refs::changed_meanwhile;
use crate::base::disk::sync_fully;
use crate::base::error::{At, ErrorKind, Result};
use crate::git::trees::{IN_TABLES, files_at, names_of};
use crate::model::{Bytes, Key, Piece, Tree, Value, bytes};

/// Where a work tree's own directory is while it is made or removed.
const ASIDE: &str = "takeback-tree";

fn write_whole(path: &Path, content: &[u8], draft: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = File::create(draft)?;
    file.write_all(content)?;
    sync_fully(&file)?;
    fs::rename(draft, path)
}

impl Restore<'_> {
    fn registrations(&self) -> impl Iterator<Item = (&Tree, &Piece)> {
        self.pieces.iter().filter_map(|&piece| {
            if let Key::Registration(tree) = &piece.key { Some((tree, piece)) } else { None }
        })
    }

    pub(super) fn register_trees(&self) -> Result {
        for (tree, piece) in self.registrations().filter(|(_, piece)| piece.after != Value::Absent)
        {
            let (own, aside) = (self.repository.own(tree), self.repository.common.join(ASIDE));
            if own.exists() {
                self.write_files(tree, piece)?;
                continue;
            }

            // Its real `HEAD` follows with the other refs.
            let mut files = piece.after.files().to_vec();
            let head = self.pieces.iter().find(|other| other.key == Key::Head(tree.clone()));
            let line =
                match head.map(|head| &head.after).filter(|_| !self.repository.has_reftable()) {
                    Some(Value::Symbolic(name)) => [b"ref: ", &name.0[..], b"\n"].concat(),
                    Some(Value::Object(id)) => format!("{id}\n").into(),
                    _ => b"ref: refs/heads/.invalid\n".into(),
                };
            files.push(("HEAD".into(), Bytes(line)));
            if self.repository.has_reftable() {
                files.extend(
                    ["reftable/tables.list", "refs/heads"]
                        .map(|name| (name.into(), Bytes::default())),
                );
            }

            fs::remove_dir_all(&aside).ok();
            for (name, content) in files {
                write_whole(&aside.join(name.path()), &content.0, &aside.join("draft"))
                    .at(&aside)?;
            }
            fs::create_dir_all(own.parent().unwrap_or(&own))
                .and_then(|()| fs::rename(&aside, &own))
                .at(&own)?;
        }
        Ok(())
    }

    pub(super) fn unregister_trees(&self) -> Result {
        for (tree, _) in self.registrations().filter(|(_, piece)| piece.after == Value::Absent) {
            let (own, aside) = (self.repository.own(tree), self.repository.common.join(ASIDE));
            if own.join("modules").exists() {
                return Err(
                    ErrorKind::Refused.error("a work tree has submodules, so it stays registered")
                );
            }

            fs::remove_dir_all(&aside).ok();
            if own.exists() {
                fs::rename(&own, &aside).and_then(|()| fs::remove_dir_all(&aside)).at(&own)?;
            }
            fs::remove_dir(self.repository.common.join("worktrees")).ok();
        }
        Ok(())
    }

    pub(super) fn write_files(
        &self,
        tree: &Tree,
        Piece { key, before, after, .. }: &Piece,
    ) -> Result {
        let (own, now) = (self.repository.own(tree), self.repository.tree_value(key, tree)?);
        if now == *after && !self.is_resumed {
            return Ok(());
        } else if now != *before && !self.is_resumed {
            return Err(changed_meanwhile(key));
        }

        let is_wanted = |name: &[u8]| after.files().iter().any(|(own, _)| own.0 == name);
        let git = || self.repository.git_in(tree).writing().words("update-ref --no-deref");
        if let Key::Operation(_) = key {
            for (name, _) in self
                .repository
                .operations_refs(tree)?
                .iter()
                .filter(|(name, _)| !is_wanted(&name.0))
            {
                git().args(["-d".as_ref(), name.path()]).run()?;
            }
        }
        for name in files_at(&own, &names_of(key)).iter().filter(|name| !is_wanted(bytes(name))) {
            fs::remove_file(own.join(name)).at(&own)?;
        }
        // To git, an empty folder is a rebase in progress.
        for name in names_of(key).into_iter().filter(|name| files_at(&own, &[name]).is_empty()) {
            fs::remove_dir_all(own.join(name)).ok();
        }

        for (name, content) in after.files().iter().rev() {
            let is_ref = name.0.starts_with(b"refs/")
                || IN_TABLES.iter().any(|other| name.0 == other.as_bytes());
            if is_ref && self.repository.has_reftable() {
                let written =
                    git().args([name.path(), Bytes::from(content.0.trim_ascii()).path()]).run();
                // git prunes this one's tree even while the merge goes on.
                written.or_else(|error| {
                    if name.0 == b"AUTO_MERGE" { Ok(Vec::new()) } else { Err(error) }
                })?;
            } else {
                write_whole(&own.join(name.path()), &content.0, &own.join("takeback-draft"))
                    .at(&own)?;
            }
        }
        Ok(())
    }
}
