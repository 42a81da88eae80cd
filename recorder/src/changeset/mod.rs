//! What `takeback diff` shows: the net change of some steps, file by file, in several forms.

mod html;
mod json;
mod patch;
mod readable;
mod terminal;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub(crate) use terminal::Colours;

use crate::diff::{
    Comparison, FileEdit, Lines, Tally, change_word, edits, file_edits, standing, why_no_text,
};
use crate::error::Result;
use crate::lookup::is_under;
use crate::restore::unread_notice;
use crate::state::State;
use crate::store::{Change, Status, Store, bytes};
use crate::text::{headline, show, show_relative};
use crate::{Recorder, Request};

#[derive(Default)]
pub(crate) struct Changeset {
    /// `None` if nothing has been recorded here.
    pub workspace: Option<PathBuf>,
    pub title: String,
    /// By path.
    pub files: Vec<File>,
    /// What the files do not tell. Like all sentences here, they are safe to print.
    pub notices: Vec<String>,
}

pub(crate) struct File {
    edit: FileEdit,
    /// Its lines, or why they cannot be shown.
    body: std::result::Result<Comparison, String>,
    /// Why git could not apply it, although its lines can be shown.
    obstacle: Option<&'static str>,
}

impl Recorder {
    /// What `request` would take back. If its ids have been taken back already, what they did.
    pub(crate) fn changeset(&self, directory: &Path, request: &Request) -> Result<Changeset> {
        let _lock = self.lock_shared()?;
        let Some(selection) = self.select(directory, request)? else {
            return Ok(Changeset::default());
        };
        let (root, mut changes) = (selection.workspace.root, selection.changes);
        let (mut undone, mut notices) = (Vec::new(), Vec::new());
        for step in &selection.steps {
            let is_wanted =
                |it: &Change| it.status == Status::Undone && is_under(&it.path, &selection.paths);
            undone.extend(self.store.changes(step.id)?.into_iter().filter(is_wanted));
            notices.extend(step.gaps.lines().map(|gap| format!("s{}: {}", step.id, show(gap))));
        }
        notices.extend(unread_notice(&selection.steps));
        let is_partial = |change: &Change| change.status == Status::Partial;
        if !undone.is_empty() && changes.is_empty() {
            notices.push("All of this has been taken back.".into());
            changes = undone;
        } else if !undone.is_empty() || changes.iter().any(is_partial) {
            notices.push("What has been taken back is left out.".into());
            changes = standing(&self.store, changes);
            notices.extend(changes.iter().filter(|it| is_partial(it)).map(|change| {
                let (step, path) = (change.step, show_relative(&change.path, &root));
                format!("s{step}: the hunks that a review reverted in {path} may still show")
            }));
        }
        let running = selection.running.iter().map(|call| headline(&call.step.title, 56));
        notices.extend(running.map(|title| format!("May still be running: {title}")));
        notices.extend(directory_notices(&changes, &root));
        // To git, a file that moves out of the workspace is deleted.
        let (inside, outside) = changes.into_iter().partition(|it| it.path.starts_with(&root));
        let mut files: Vec<File> = [inside, outside]
            .into_iter()
            .flat_map(|changes| file_edits(&self.store, changes))
            .filter(|edit| edit.from.is_some() || edit.before != edit.after)
            .map(|edit| File::new(&self.store, edit, &root))
            .collect();
        set_aside_dependents(&mut files);
        Ok(Changeset { workspace: Some(root), title: selection.title, files, notices })
    }
}

/// A patch knows directories only by the files in them.
fn directory_notices(changes: &[Change], root: &Path) -> Vec<String> {
    if !changes.iter().any(|it| it.before.is_dir() || it.after.is_dir()) {
        return Vec::new();
    }
    let mut edits = edits(changes.to_vec());
    edits.retain(|edit| edit.before != edit.after);
    let holders: HashSet<_> = edits.iter().filter_map(|edit| edit.path.parent()).collect();
    let notices = edits.iter().filter_map(|edit| {
        let what = match (&edit.before, &edit.after) {
            (State::Dir { mode: old }, State::Dir { mode: new }) => {
                format!("its mode changed from {old:o} to {new:o}")
            }
            _ if holders.contains(&*edit.path) => return None,
            (_, State::Dir { .. }) => "a directory was made".into(),
            (State::Dir { .. }, _) => "a directory was removed".into(),
            _ => return None,
        };
        Some(format!("{}/: {what}", show_relative(&edit.path, root)))
    });
    notices.collect()
}

/// `a/b` cannot come or go while a file `a` that is not in the patch stays, nor the other way round.
fn set_aside_dependents(files: &mut [File]) {
    let mut aside = BTreeSet::<PathBuf>::new();
    loop {
        let known = aside.len();
        let left_out = files.iter().filter(|file| !file.is_in_patch());
        aside.extend(left_out.flat_map(|file| file.paths().map(Path::to_owned)));
        if aside.len() == known {
            return;
        }
        let collides = |path: &Path| {
            let next = aside.range(path.to_owned()..).next();
            path.ancestors().any(|it| aside.contains(it))
                || next.is_some_and(|it| it.starts_with(path))
        };
        for file in
            files.iter_mut().filter(|it| it.is_in_patch() && it.paths().into_iter().any(collides))
        {
            file.obstacle = Some("it trades places with a file that a patch cannot hold");
        }
    }
}

impl Changeset {
    pub fn tally(&self) -> Tally {
        self.files.iter().map(|file| file.lines().unwrap_or_default()).collect()
    }

    /// The names of the files that the patch has only as comments.
    pub fn not_in_patch(&self) -> Vec<String> {
        self.files.iter().filter(|it| !it.is_in_patch()).map(|it| self.name(it)).collect()
    }

    fn root(&self) -> &Path {
        self.workspace.as_deref().unwrap_or(Path::new(""))
    }

    fn name(&self, file: &File) -> String {
        let [old, new] = file.paths().map(|path| show_relative(path, self.root()));
        if file.edit.from.is_some() { format!("{old} → {new}") } else { new }
    }
}

impl File {
    fn new(store: &Store, edit: FileEdit, root: &Path) -> Self {
        let body = match edit.keeps_content() {
            true => Ok(Comparison::new(Vec::new(), Vec::new())),
            false => Comparison::of(store, &edit.before, &edit.after)
                .ok_or_else(|| why_no_text(store, &edit.before, &edit.after)),
        };
        let obstacle = |path: &PathBuf| match path.strip_prefix(root) {
            Ok(relative) => is_gits_own(relative).then_some("git keeps this name for itself"),
            Err(_) => Some("outside the workspace"),
        };
        Self { obstacle: obstacle(&edit.path).or(obstacle(edit.old_path())), edit, body }
    }

    fn paths(&self) -> [&Path; 2] {
        [self.edit.old_path(), &self.edit.path]
    }

    fn is_in_patch(&self) -> bool {
        self.body.is_ok() && self.obstacle.is_none()
    }

    /// "new", "del", "mod" or "ren".
    fn change(&self) -> &'static str {
        let FileEdit { from, before, after, .. } = &self.edit;
        if from.is_some() { "ren" } else { change_word(before.exists(), after.exists()) }
    }

    fn lines(&self) -> Option<Lines> {
        let runs = self.body.as_ref().ok()?.hunks.iter().flat_map(|hunk| &hunk.runs);
        let removed = runs.clone().map(|run| run.0.len()).sum();
        Some(Lines { added: runs.map(|run| run.1.len()).sum(), removed })
    }

    /// What its lines do not tell.
    fn notes(&self) -> Vec<String> {
        let FileEdit { before, after, stretches, .. } = &self.edit;
        let mut notes = Vec::from_iter(self.body.as_ref().err().cloned());
        notes.extend(self.obstacle.map(Into::into));
        notes.extend(match (before, after) {
            (State::File(old), State::File(new)) if old.mode != new.mode => {
                Some(format!("mode {:o} → {:o}", old.mode, new.mode))
            }
            (State::File(_), State::Link(_)) => Some("a file became a symlink".into()),
            (State::Link(_), State::File(_)) => Some("a symlink became a file".into()),
            (State::Link(_), _) | (_, State::Link(_)) => Some("symlink".into()),
            _ => None,
        });
        if !stretches.is_empty() {
            notes.push("includes what something else changed between the steps".into());
        }
        notes
    }
}

/// `git apply` refuses these, with the spellings that mean `.git` on other file systems.
fn is_gits_own(relative: &Path) -> bool {
    bytes(relative).split(|byte| b"/\\".contains(byte)).any(|name| {
        let name = name.to_ascii_lowercase();
        let rest = name.strip_prefix(b".git").or(name.strip_prefix(b"git~1"));
        rest.is_some_and(|it| {
            it.iter().find(|byte| !b". ".contains(byte)).is_none_or(|it| *it == b':')
        })
    })
}
