//! What `takeback diff` shows: the net change of some steps, file by file, in several forms.
//!
//! Every form needs the counts of all files before it can show the first. So each file is compared
//! at once, and beyond the first few megabytes once more when it is shown.

mod html;
mod json;
mod patch;
mod readable;
mod terminal;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use terminal::Colours;

use super::past::Span;
use crate::base::error::Result;
use crate::base::text::{headline, show_relative};
use crate::compare::{Comparison, FileEdit, Lines, change_word, file_edits, standing, why_no_text};
use crate::journal::{Access, Lock, Store};
use crate::model::{Change, Gap, Id, PieceChange, State, Status, Tally, bytes, edits, is_under};
use crate::words::{gap_sentence, repository_sentences};
use crate::{Recorder, Request};

/// The most memory for comparisons that wait to be shown.
const MAX_HELD_BYTES: usize = 4 << 20;

pub(crate) struct Changeset<'s> {
    store: &'s Store,
    /// No content may be deleted between its two readings.
    _lock: Lock,
    /// `None` if nothing has been recorded here.
    pub workspace: Option<PathBuf>,
    pub title: String,
    /// All of it has been taken back.
    pub is_undone: bool,
    /// By path.
    pub files: Vec<File>,
    /// What happened in repositories.
    pub repository: Vec<String>,
    /// What the files do not tell. Like all sentences here, they are safe to print.
    pub notices: Vec<String>,
}

pub(crate) struct File {
    pub edit: FileEdit,
    /// Its counts, or why its lines cannot be shown.
    body: std::result::Result<Lines, String>,
    held: Option<Arc<Comparison>>,
    /// Why git could not apply it, although its lines can be shown.
    obstacle: Option<&'static str>,
}

impl Recorder {
    /// What `request` would take back. If its ids have been taken back already, what they did.
    pub(crate) fn changeset(&self, directory: &Path, request: &Request) -> Result<Changeset<'_>> {
        let changeset = self.empty_changeset()?;
        let Some(mut selection) = self.select(directory, request)? else { return Ok(changeset) };

        let (root, mut changes) =
            (selection.workspace.root.clone(), std::mem::take(&mut selection.changes));
        let (mut undone, mut notices) = (Vec::new(), selection.gap_notices());
        for step in &selection.steps {
            undone.append(&mut self.store.undone_changes(step.id)?);
        }
        undone.retain(|change| is_under(&change.path, &selection.paths) && !request.is_sure_only());

        let mut pieces = std::mem::take(&mut selection.pieces);
        let is_partial = |change: &Change| change.status == Status::Partial;
        if changes.is_empty() && pieces.is_empty() && selection.paths.is_empty() {
            pieces = self.store.pieces_of(&selection.steps)?;
            pieces.retain(|change| change.status == Status::Undone);
        }
        let is_all_undone =
            changes.is_empty() && pieces.iter().all(|change| change.status == Status::Undone);
        let is_undone = is_all_undone && !(undone.is_empty() && pieces.is_empty());
        if is_undone {
            notices.push("All of this has been taken back.".into());
            changes = undone;
        } else if !undone.is_empty() || changes.iter().any(is_partial) {
            notices.push("What has been taken back is left out.".into());
            changes = standing(&self.store, changes);
            notices.extend(changes.iter().filter(|it| is_partial(it)).map(|change| {
                let path = show_relative(&change.path, &root);
                format!("The hunks that a review reverted in {path} may still show")
            }));
        }
        if changes.iter().any(Change::is_work) {
            changes.retain(Change::is_work);
        }

        let running = selection.running.iter().map(|open| headline(&open.call.label(), 56));
        notices.extend(running.map(|title| format!("May still be running: {title}")));

        let title = self.title_of(&selection.target)?;
        Ok(Changeset { title, is_undone, notices, ..changeset }.with(root, changes, &pieces))
    }

    /// What everybody has changed between two moments.
    pub(crate) fn changeset_between(
        &self,
        directory: &Path,
        span: Span,
        paths: &[PathBuf],
    ) -> Result<Changeset<'_>> {
        let workspace = self.workspace_of_span(span)?;
        let _lock = self.lock(workspace.id, Access::Shared)?;
        let [from, to] = self.ends_of(&workspace, span)?;
        let [first, last] = [from.min(to), from.max(to)];

        let subjects = self.subjects(directory, paths)?;
        paths.iter().try_for_each(|path| self.check_exists(path, &subjects.paths))?;
        let mut changes = self.store.changes_since(&workspace, first)?;
        changes.retain(|change| {
            change.id <= last && subjects.has(change) && (change.is_work() || !paths.is_empty())
        });

        let (mut pieces, mut notices) = (Vec::new(), Vec::new());
        for id in self.store.steps_between(workspace.id, [first, last])? {
            pieces.append(&mut self.store.pieces(id)?);
            let gaps = self.store.step(id)?.into_iter().flat_map(|step| step.gaps);
            let losses = gaps.filter(|gap| gap.is_loss() && !matches!(gap, Gap::SharedWith(_)));
            notices
                .extend(losses.map(|gap| format!("In {}, {}.", Id::step(id), gap_sentence(&gap))));
        }
        pieces.retain(|piece| paths.is_empty() && from < piece.id && piece.id <= to);

        if to < from {
            for change in &mut changes {
                std::mem::swap(&mut change.before, &mut change.after);
                change.id.0 = -change.id.0;
            }
        }
        let changeset = Changeset { title: span.to_string(), notices, ..self.empty_changeset()? };
        Ok(changeset.with(workspace.root, changes, &pieces))
    }

    /// Just these, whether or not they were taken back.
    pub(crate) fn changeset_of(&self, root: &Path, changes: Vec<Change>) -> Result<Changeset<'_>> {
        Ok(self.empty_changeset()?.with(root.into(), changes, &[]))
    }

    fn empty_changeset(&self) -> Result<Changeset<'_>> {
        let (workspace, title, is_undone, files, repository, notices) = Default::default();
        let (store, _lock) = (&self.store, self.store.lock(Access::Shared)?);
        Ok(Changeset { store, _lock, workspace, title, is_undone, files, repository, notices })
    }
}

const OTHER_TRAITS: &str = "its owner, ACL or extended attributes changed";

/// A patch knows directories only by the files in them.
fn directory_notices(changes: &[Change], root: &Path) -> Vec<String> {
    if !changes.iter().any(|change| change.before.is_dir() || change.after.is_dir()) {
        return Vec::new();
    }

    let mut sorted: Vec<&Change> = changes.iter().collect();
    sorted.sort_unstable_by_key(|change| bytes(&change.path));

    // Path by path, so that there is never a copy of all changes.
    let (mut holders, mut directories) = (HashSet::new(), Vec::new());
    for own in sorted.chunk_by(|a, b| bytes(&a.path) == bytes(&b.path)) {
        let mut edits = edits(own.iter().copied().cloned().collect());
        edits.retain(|edit| edit.before != edit.after);
        if !edits.is_empty() {
            holders.extend(own[0].path.parent());
        }
        edits.retain(|edit| edit.before.is_dir() || edit.after.is_dir());
        directories.append(&mut edits);
    }

    let notices = directories.iter().filter_map(|edit| {
        let what = match (&edit.before, &edit.after) {
            (State::Dir { mode: old, .. }, State::Dir { mode: new, .. }) if old != new => {
                format!("its mode changed from {old:o} to {new:o}")
            }
            (State::Dir { .. }, State::Dir { .. }) => OTHER_TRAITS.into(),
            _ if holders.contains(&*edit.path) => return None,
            (_, State::Dir { .. }) => "a directory was made".into(),
            _ => "a directory was removed".into(),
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

impl Changeset<'_> {
    fn with(mut self, root: PathBuf, mut changes: Vec<Change>, pieces: &[PieceChange]) -> Self {
        self.repository = repository_sentences(pieces, &root);
        self.notices.extend(self.repository.iter().map(|sentence| format!("In git: {sentence}")));
        self.notices.extend(directory_notices(&changes, &root));

        // To git, a file that moves out of the workspace is deleted.
        let outside = changes.extract_if(.., |change| !change.path.starts_with(&root)).collect();
        let (store, mut room) = (self.store, MAX_HELD_BYTES);
        for changes in [changes, outside] {
            let mut edits = file_edits(store, changes);
            edits.retain(|edit| edit.from.is_some() || edit.before != edit.after);
            self.files.extend(edits.into_iter().map(|it| File::new(store, it, &root, &mut room)));
        }
        set_aside_dependents(&mut self.files);

        Self { workspace: Some(root), ..self }
    }

    pub fn tally(&self) -> Tally {
        self.files.iter().map(|file| file.lines().unwrap_or_default()).collect()
    }

    /// The names of the files that the patch has only as comments.
    pub fn not_in_patch(&self) -> Vec<String> {
        self.files.iter().filter(|it| !it.is_in_patch()).map(|it| self.name(it)).collect()
    }

    /// `None` if the file's lines cannot be shown.
    fn comparison(&self, file: &File) -> io::Result<Option<Arc<Comparison>>> {
        if file.body.is_err() || file.held.is_some() {
            return Ok(file.held.clone());
        }

        let failed = |why| io::Error::other(format!("{}: {why}", self.name(file)));
        Ok(Some(compare(self.store, &file.edit).map_err(failed)?.into()))
    }

    pub fn root(&self) -> &Path {
        self.workspace.as_deref().unwrap_or(Path::new(""))
    }

    fn name(&self, file: &File) -> String {
        let [old, new] = file.paths().map(|path| show_relative(path, self.root()));
        if file.edit.from.is_some() { format!("{old} → {new}") } else { new }
    }
}

/// Its lines, or why they cannot be shown.
fn compare(store: &Store, edit: &FileEdit) -> std::result::Result<Comparison, String> {
    if edit.keeps_content() {
        return Ok(Comparison::new(Vec::new(), Vec::new()));
    }
    Comparison::of(store, &edit.before, &edit.after)
        .ok_or_else(|| why_no_text(store, &edit.before, &edit.after))
}

impl File {
    /// It holds on to its comparison if there is `room` for that.
    fn new(store: &Store, edit: FileEdit, root: &Path, room: &mut usize) -> Self {
        let mut held = None;
        let body = compare(store, &edit).map(|comparison| {
            let lines = comparison.changed_lines();
            if let Some(left) = room.checked_sub(comparison.memory()) {
                (*room, held) = (left, Some(comparison.into()));
            }
            lines
        });

        let obstacle = |path: &PathBuf| match path.strip_prefix(root) {
            Ok(relative) => is_gits_own(relative).then_some("git keeps this name for itself"),
            Err(_) => Some("outside the workspace"),
        };
        Self { obstacle: obstacle(&edit.path).or(obstacle(edit.old_path())), edit, body, held }
    }

    fn paths(&self) -> [&Path; 2] {
        [self.edit.old_path(), &self.edit.path]
    }

    fn is_in_patch(&self) -> bool {
        self.body.is_ok() && self.obstacle.is_none()
    }

    /// "new", "del", "mod" or "ren".
    pub fn change(&self) -> &'static str {
        let FileEdit { from, before, after, .. } = &self.edit;
        if from.is_some() { "ren" } else { change_word(before.exists(), after.exists()) }
    }

    /// Whether its hunks can be taken back one by one. Nobody else's edits are among them.
    pub fn is_divisible(&self) -> bool {
        let FileEdit { before, after, stretches, .. } = &self.edit;
        before.file().is_some() && after.file().is_some() && stretches.is_empty()
    }

    pub fn lines(&self) -> Option<Lines> {
        self.body.as_ref().ok().copied()
    }

    /// What its lines do not tell.
    pub fn notes(&self) -> Vec<String> {
        let FileEdit { before, after, stretches, .. } = &self.edit;
        let mut notes = Vec::from_iter(self.body.as_ref().err().cloned());
        notes.extend(self.obstacle.map(Into::into));
        notes.extend(match (before, after) {
            (State::File(old), State::File(new)) if old.mode != new.mode => {
                Some(format!("mode {:o} → {:o}", old.mode, new.mode))
            }
            (State::File(_), State::Link(..)) => Some("a file became a symlink".into()),
            (State::Link(..), State::File(_)) => Some("a symlink became a file".into()),
            (State::Link(..), _) | (_, State::Link(..)) => Some("symlink".into()),
            _ => None,
        });
        notes.extend((before.traits() != after.traits()).then(|| OTHER_TRAITS.into()));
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
