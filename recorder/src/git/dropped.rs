//! Keeps the objects that a change leaves behind, and names its commits.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Git, Repository};
use crate::base::error::Result;
use crate::journal::{Packed, Packer};
use crate::model::{Key, Piece, Value, bytes};

/// So many branches of one step get a note, and so many of their commits are counted.
const MOST_NOTES: usize = 8;
const MOST_COUNTED: usize = 1000;

/// The repository's objects, and those that it had before.
pub(super) struct Objects<'o> {
    pub repository: &'o Repository,
    pub mirror: &'o Path,
}

impl Objects<'_> {
    fn with_mirror(&self, git: Git) -> Git {
        let escaped = bytes(self.mirror).iter().map(|byte| format!("\\{byte:03o}"));
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{}\"", String::from_iter(escaped)))
    }

    fn git(&self) -> Git {
        self.with_mirror(self.repository.git())
    }

    pub fn add_notes(&self, pieces: &mut [Piece]) {
        let moved = pieces.iter_mut().filter(|piece| piece.key.branch().is_some());
        for Piece { before, after, note, .. } in moved.take(MOST_NOTES) {
            let Some(new) = after.object() else { continue };
            let log = |range: String, most: usize| {
                let options = format!(
                    "log --left-right --topo-order --format=%m%H%x20%s -n{most} {range} --"
                );
                self.git().words(&options).lines().unwrap_or_default()
            };

            let mut lines = before
                .object()
                .map_or(Vec::new(), |old| log(format!("{old}...{new}"), MOST_COUNTED));
            [note.lost, note.gained] =
                ['<', '>'].map(|side| lines.iter().filter(|line| line.starts_with(side)).count());
            if note.gained == 0 {
                lines = log(new.into(), 1);
            }
            let subject = |line: &String| Some(line.get(1..)?.strip_prefix(new)?.trim().to_owned());
            note.subject = lines.iter().find_map(subject);
        }
    }

    /// A pack of the objects that the pieces needed before, and that no branch or tag keeps alive now.
    /// `None` if there are none. Files for which `is_excluded` holds are left out.
    pub fn pack(
        &self,
        pieces: &[Piece],
        packer: &mut Packer,
        is_excluded: &dyn Fn(&Path) -> bool,
    ) -> Result<Option<Packed>> {
        let has_only_gained =
            |piece: &&Piece| piece.note.lost == 0 && (1..MOST_COUNTED).contains(&piece.note.gained);
        let (indexes, others): (Vec<&Piece>, Vec<&Piece>) =
            pieces.iter().partition(|piece| matches!(piece.key, Key::Index(_)));
        let living: HashSet<&str> = others.iter().flat_map(|piece| piece.after.needs()).collect();
        let left = others
            .iter()
            .filter(|piece| !has_only_gained(piece))
            .flat_map(|piece| piece.before.mentions());
        let tips: BTreeSet<&str> = left.filter(|id| !living.contains(id)).collect();

        let mut wanted = Vec::new();
        if !tips.is_empty() {
            let lines = tips
                .iter()
                .map(|id| id.to_string())
                .chain(living.iter().map(|id| format!("^{id}")));
            let options = "rev-list --objects --ignore-missing --missing=allow-any --stdin --not --branches --tags";
            wanted = self.git().words(options).input_lines(lines).run()?;
        }
        for index in indexes {
            wanted.append(&mut self.staged_only(index, pieces)?);
        }

        // Each line is an id, and perhaps a path.
        let is_kept = |line: &&[u8]| {
            let path = line.splitn(2, |&byte| byte == b' ').nth(1);
            !line.is_empty()
                && path.is_none_or(|path| !is_excluded(OsStr::from_bytes(path).as_ref()))
        };
        let lines: Vec<&[u8]> = wanted.split(|&byte| byte == b'\n').filter(is_kept).collect();
        if lines.is_empty() {
            return Ok(None);
        }

        let draft = packer.draft()?;
        self.git()
            .words("pack-objects --quiet --stdout")
            .input_lines(lines)
            .printing_to(draft.reopen()?)
            .run()?;
        let file = File::open(&draft)?;
        Ok(Some(packer.pack_file(draft.path(), &file, file.metadata()?.len(), None, &|| true)?))
    }

    /// As lines, the blobs that have left an index and are in no commit that was checked out.
    fn staged_only(&self, index: &Piece, pieces: &[Piece]) -> Result<Vec<u8>> {
        let Some(tree) = index.key.tree() else { return Ok(Vec::new()) };
        let earlier = pieces
            .iter()
            .filter(|piece| matches!(piece.key, Key::Head(_)) || piece.key.branch().is_some());
        let commits = earlier.filter_map(|piece| match &piece.before {
            Value::Symbolic(name) => Some(&name.0[..]),
            other => other.object().map(str::as_bytes),
        });
        let commits: Vec<&[u8]> = commits.take(3).chain([&b"HEAD"[..]]).collect();

        let staged: HashSet<&str> = index.after.needs().into_iter().collect();
        let entries = index
            .before
            .entries()
            .iter()
            .flat_map(|(path, entries)| entries.iter().map(move |entry| (path, &*entry.id)));
        // A line cannot hold every name, and the name is only a hint.
        let name = |path: &[u8]| {
            Vec::from_iter(path.iter().map(|&byte| if byte == b'\n' { b'?' } else { byte }))
        };
        let gone: Vec<(Vec<u8>, &str)> = entries
            .filter(|(_, id)| !staged.contains(id))
            .map(|(path, id)| (name(&path.0), id))
            .collect();
        if gone.is_empty() {
            return Ok(Vec::new());
        }

        let questions = gone.iter().flat_map(|(path, id)| {
            commits
                .iter()
                .map(move |commit| [commit, &b":"[..], path].concat())
                .chain([id.as_bytes().to_vec()])
        });
        let git = if self.repository.own(tree).is_dir() {
            self.repository.git_in(tree)
        } else {
            self.repository.git()
        };
        let answers = self
            .with_mirror(git)
            .words("cat-file --buffer --batch-check=%(objectname)")
            .input_lines(questions)
            .lines()?;

        let mut lines = Vec::new();
        for ((path, id), answers) in gone.iter().zip(answers.chunks(commits.len() + 1)) {
            // Only the last says so: it exists, and no commit has it.
            if answers.iter().position(|answer| answer == id) == Some(commits.len()) {
                lines.extend([id.as_bytes(), b" ", path, b"\n"].concat());
            }
        }
        Ok(lines)
    }
}
