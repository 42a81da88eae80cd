//! Writes branches, tags, `HEAD` and the stashes, through git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Restore;
use crate::base::error::{Error, ErrorKind, Result};
use crate::git::Git;
use crate::model::{Bytes, Key, Piece, Tree, Value};
use crate::words::piece_name;

pub(super) fn changed_meanwhile(key: &Key) -> Error {
    ErrorKind::Stale.error(format!("{} changed during the restore", piece_name(key)))
}

impl Restore<'_> {
    /// `HEAD` never names a branch that is missing on the way.
    pub(super) fn write_refs(&self) -> Result {
        let mut pending: Vec<(&Bytes, &Piece)> = Vec::new();
        if self.pieces.iter().any(|piece| matches!(piece.key, Key::Ref(_))) {
            self.carry_logs();
            let now = self.repository.refs()?;
            for &piece in &self.pieces {
                let value = now.get(&piece.key).map(|seen| seen.value.clone()).unwrap_or_default();
                match &piece.key {
                    Key::Ref(name) if value == piece.before => pending.push((name, piece)),
                    Key::Ref(_) if value != piece.after => {
                        return Err(changed_meanwhile(&piece.key));
                    }
                    _ => {}
                }
            }
        }

        let (deletions, updates): (Vec<_>, Vec<_>) =
            pending.into_iter().partition(|(_, piece)| piece.after == Value::Absent);
        let is_in_the_way = |(name, _): &(&Bytes, &Piece)| {
            updates.iter().any(|(other, _)| {
                name.path().starts_with(other.path()) || other.path().starts_with(name.path())
            })
        };
        let (first, last): (Vec<_>, Vec<_>) = deletions.into_iter().partition(is_in_the_way);

        self.update(&first)?;
        self.update(&updates)?;
        for piece in self.pieces.iter().filter(|piece| !self.is_in_removed_tree(piece)) {
            if let Key::Head(tree) = &piece.key {
                self.write_head(tree, piece)?;
            }
        }
        self.update(&last)?;
        self.write_settings()
    }

    /// A branch that gets its old name back keeps its reflog, which a copy carries along.
    fn carry_logs(&self) {
        let branches = || {
            self.pieces
                .iter()
                .filter_map(|piece| Some((OsStr::from_bytes(piece.key.branch()?), piece)))
        };
        for (going, removal) in branches().filter(|(_, piece)| piece.after == Value::Absent) {
            let is_heir =
                |piece: &Piece| piece.before == Value::Absent && piece.after == removal.before;
            let Some((coming, _)) = branches().find(|(_, piece)| is_heir(piece)) else { continue };

            let log = self
                .repository
                .git()
                .words("log --walk-reflogs -n1 --format=%gs")
                .args([going, "--".as_ref()]);
            if log.run().is_ok_and(|last| last.starts_with(b"Branch: ")) {
                self.repository
                    .git()
                    .writing()
                    .words("branch --copy --")
                    .args([going, coming])
                    .run()
                    .ok();
            }
        }
    }

    fn logged(&self, git: Git, verb: &str) -> Git {
        git.writing().args([verb, "-m", &self.message])
    }

    /// In one transaction, and only if each still has its old value.
    fn update(&self, refs: &[(&Bytes, &Piece)]) -> Result {
        let mut input = Vec::new();
        for (name, Piece { before, after, .. }) in refs {
            let old = before.object().unwrap_or_default().as_bytes();
            input.extend(match (before, after) {
                (_, Value::Symbolic(target)) => {
                    self.logged(self.repository.git(), "symbolic-ref")
                        .args([name.path(), target.path()])
                        .run()?;
                    continue;
                }
                (Value::Absent, Value::Object(new)) => {
                    [b"create ", &name.0[..], b"\0", new.as_bytes(), b"\0"].concat()
                }
                (_, Value::Object(new)) => {
                    [b"update ", &name.0[..], b"\0", new.as_bytes(), b"\0", old, b"\0"].concat()
                }
                _ => [b"delete ", &name.0[..], b"\0", old, b"\0"].concat(),
            });
        }

        if !input.is_empty() {
            // Without the last word, as when we die, it does nothing.
            let input = [&b"start\0"[..], &input, b"commit\0"].concat();
            self.logged(self.repository.git(), "update-ref")
                .words("--no-deref -z --stdin")
                .input(input)
                .run()?;
        }
        Ok(())
    }

    fn write_head(&self, tree: &Tree, piece: &Piece) -> Result {
        let now = self.repository.tree_value(&piece.key, tree).ok();
        if now.as_ref() == Some(&piece.after) {
            return Ok(());
        } else if piece.before != Value::Absent && now.as_ref() != Some(&piece.before) {
            return Err(changed_meanwhile(&piece.key));
        }

        let git = self.repository.git_in(tree);
        let command = match &piece.after {
            Value::Symbolic(name) => {
                self.logged(git, "symbolic-ref").args(["HEAD".as_ref(), name.path()])
            }
            other => self.logged(git, "update-ref").args([
                "--no-deref",
                "HEAD",
                other.object().unwrap_or_default(),
            ]),
        };
        command.run().map(drop)
    }

    /// A branch's upstream comes and goes with it.
    fn write_settings(&self) -> Result {
        let config = || self.repository.git().writing().words("config --local");
        for Piece { key, after, note, .. } in &self.pieces {
            if let Some(branch) = key.branch().filter(|_| *after == Value::Absent) {
                let section = Bytes([b"branch.", branch].concat());
                // Most have none.
                config()
                    .args([OsStr::new("--remove-section"), section.path().as_os_str()])
                    .run()
                    .ok();
            } else {
                for (name, value) in &note.settings {
                    config()
                        .args([
                            OsStr::new("--replace-all"),
                            name.path().as_os_str(),
                            value.path().as_os_str(),
                        ])
                        .run()?;
                }
            }
        }
        Ok(())
    }

    /// git only adds on top, so all above the first difference is taken off and put back.
    pub(super) fn write_stashes(&self, Piece { before, after, .. }: &Piece) -> Result {
        let now = self.repository.stashes()?;
        let is_foreign =
            |stash: &&_| !before.stashes().contains(stash) && !after.stashes().contains(stash);
        let want: Vec<_> =
            after.stashes().iter().chain(now.stashes().iter().filter(is_foreign)).collect();
        let same =
            now.stashes().iter().zip(&want).take_while(|(own, wanted)| own == *wanted).count();

        let git = || self.repository.git().writing();
        if same == 0 {
            git().words("update-ref -d refs/stash").run()?;
        } else if same < now.stashes().len() {
            let tops = vec!["refs/stash@{0}"; now.stashes().len() - same];
            git().words("reflog delete --updateref --rewrite").args(tops).run()?;
        }

        for stash in &want[same..] {
            let message = Some(stash.message.path()).filter(|_| !stash.message.0.is_empty());
            let reason = message.into_iter().flat_map(|message| ["-m".as_ref(), message]);
            git()
                .words("update-ref --create-reflog")
                .args(reason)
                .args(["refs/stash", &stash.id])
                .run()?;
        }
        Ok(())
    }
}
