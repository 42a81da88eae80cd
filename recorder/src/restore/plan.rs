//! Works out what each path should hold once the selected changes are taken back.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::select::Selection;
use super::{Request, repository, structure};
use crate::Recorder;
use crate::diff::{Edit, edits, merge};
use crate::disk::git;
use crate::error::Result;
use crate::state::{Content, File, Hash, State};
use crate::store::{OpenCall, Reach, StepKind, Watch, Workspace};

/// What a restore would do. Nothing is written until it is given to [`Recorder::apply`].
///
/// It displays as text for a person, and serializes as the JSON of `takeback undo --json`.
#[derive(Debug, Default)]
pub struct Plan {
    pub(super) workspace: Option<Workspace>,
    pub(super) session: Option<i64>,
    pub(super) kind: StepKind,
    pub(super) title: String,
    /// In the order of the paths' bytes.
    pub(super) items: Vec<Item>,
    pub(super) notices: Vec<String>,
    pub(super) running: Vec<OpenCall>,
    /// The earlier restores among what is taken back, oldest first.
    pub(super) restores: Vec<i64>,
    /// What the request was limited to.
    pub(super) paths: Vec<PathBuf>,
    /// The changes of which only some hunks are taken back.
    pub(super) partial: HashSet<i64>,
    pub(super) is_forced: bool,
}

#[derive(Debug)]
pub(super) struct Item {
    pub path: PathBuf,
    pub now: State,
    pub want: State,
    pub changes: Vec<i64>,
    pub is_named: bool,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// `want` is written, unless it is there already.
    Fine,
    /// The same, and it keeps later changes.
    Merged,
    /// The same, and it overwrites later changes.
    Forced,
    /// A directory stays, for what others have put in it.
    Kept,
    /// It cannot be taken back, and the rest can.
    Left(Box<str>),
    /// Nothing at all is written.
    Conflict(Box<str>),
}

impl Item {
    pub fn is_written(&self) -> bool {
        matches!(self.verdict, Verdict::Fine | Verdict::Merged | Verdict::Forced)
            && self.now != self.want
    }

    /// What is there after the restore.
    pub fn end(&self) -> &State {
        if self.is_written() { &self.want } else { &self.now }
    }
}

impl Plan {
    /// Whether it would write nothing.
    pub fn is_empty(&self) -> bool {
        !self.items.iter().any(Item::is_written)
    }

    /// Whether later changes are in the way, so that it cannot be applied.
    pub fn has_conflicts(&self) -> bool {
        self.items.iter().any(|item| matches!(item.verdict, Verdict::Conflict(_)))
    }

    /// The paths that it would write or remove.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter(|item| item.is_written()).map(|item| &*item.path)
    }
}

impl Recorder {
    /// Works out a restore, for the workspace that `directory` is in.
    pub fn plan(&self, directory: impl AsRef<Path>, request: &Request) -> Result<Plan> {
        let _lock = self.lock_shared()?;
        match self.select(directory.as_ref(), request)? {
            Some(mut selection) => {
                let edits = edits(std::mem::take(&mut selection.changes));
                self.plan_edits(selection, edits, request.force)
            }
            None => Ok(Plan::default()),
        }
    }

    /// `edits` are sorted as [`edits`] sorts them.
    pub(super) fn plan_edits(
        &self,
        selection: Selection,
        mut edits: Vec<Edit>,
        force: bool,
    ) -> Result<Plan> {
        let mut notices = self.notices_for(&selection)?;
        let Selection { workspace, session, kind, title, steps, running, paths, .. } = selection;
        self.copy_current(&workspace, edits.iter().map(|edit| &*edit.path))?;
        self.find_missing_copies(&mut edits)?;
        let mut items = Vec::new();
        for run in edits.chunk_by_mut(|a, b| a.path == b.path) {
            items.extend(self.item(run, kind == StepKind::Rewind, force)?);
        }
        drop(edits);
        notices.append(&mut repository::spare_gits_work(&mut items, &workspace.root));
        structure::fit(self, &mut items, force, &workspace.root)?;
        let restores = steps.iter().filter(|it| it.kind.is_restore()).map(|it| it.id).collect();
        Ok(Plan {
            workspace: Some(workspace),
            session,
            kind,
            title,
            items,
            notices,
            running,
            restores,
            paths,
            partial: HashSet::new(),
            is_forced: force,
        })
    }

    /// Makes sure that what is at these paths now is known and kept.
    pub(super) fn copy_current<'p>(
        &self,
        workspace: &Workspace,
        paths: impl Iterator<Item = &'p Path>,
    ) -> Result {
        let mut watches = paths.map(|path| Watch::new(path, Reach::Entry)).peekable();
        // In parts, so that memory does not grow with the plan.
        while watches.peek().is_some() {
            self.refresh(workspace, &watches.by_ref().take(4096).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// A file that had no copy may have one now, perhaps under the name that it was moved to.
    fn find_missing_copies(&self, edits: &mut [Edit]) -> Result {
        if edits.iter().all(|edit| edit.before.uncopied().or(edit.after.uncopied()).is_none()) {
            return Ok(());
        }
        let mut by_print: HashMap<u64, Hash> = HashMap::new();
        for edit in edits.iter() {
            by_print.extend(
                self.store
                    .known(&edit.path)?
                    .and_then(|it| Some((it.stamp.print(), it.state.hash()?))),
            );
        }
        for state in edits.iter_mut().flat_map(|edit| [&mut edit.before, &mut edit.after]) {
            if let State::File(File { content, .. }) = state
                && let Content::Watched(print, _) = content
                && let Some(hash) = by_print.get(print)
            {
                *content = Content::Kept(*hash);
            }
        }
        Ok(())
    }

    /// `run` is all the edits of one path.
    fn item(&self, run: &mut [Edit], is_rewind: bool, force: bool) -> Result<Option<Item>> {
        let (Some(oldest), Some(newest)) = (run.first(), run.last()) else { return Ok(None) };
        let known = self.store.known(&oldest.path)?;
        let (now, mut verdict) =
            (known.as_ref().map(|it| it.state.clone()).unwrap_or_default(), Verdict::Fine);
        let is_gits = git::repository_holding(&oldest.path).is_some();
        let mut want = now.clone();
        if is_rewind && (!is_gits || now == newest.after) {
            want = oldest.before.clone();
        } else {
            for edit in run.iter().rev() {
                match self.revert(edit, &want, !is_gits)? {
                    Some(state) => {
                        let is_merged =
                            state != edit.before && state != want && verdict == Verdict::Fine;
                        (want, verdict) =
                            (state, if is_merged { Verdict::Merged } else { verdict });
                    }
                    None if force && !is_gits || edit.before.uncopied().is_some() => {
                        (want, verdict) = (edit.before.clone(), Verdict::Forced)
                    }
                    None => {
                        verdict = Verdict::Conflict(self.blame(edit, run)?.into());
                        break;
                    }
                }
            }
        }
        if let (State::File(want), State::File(now)) = (&mut want, &now) {
            // A hard link that the step itself made must not carry the old content to the other file.
            let was_linked_by_step =
                newest.after.file().is_some_and(|it| it.shared != 0 && it.shared != want.shared);
            want.shared = if was_linked_by_step { 0 } else { now.shared };
        }
        if let Some(why) =
            self.obstacle(&now, &want)?.filter(|_| !matches!(verdict, Verdict::Conflict(_)))
        {
            verdict = Verdict::Left(why.into());
        }
        let is_named = run.iter().all(|edit| edit.is_named);
        let changes = run.iter_mut().flat_map(|edit| std::mem::take(&mut edit.changes)).collect();
        Ok(run.first_mut().map(|it| Item {
            path: std::mem::take(&mut it.path),
            now,
            want,
            changes,
            is_named,
            verdict,
        }))
    }

    /// `state` without what `edit` did. `None` if later changes conflict with that.
    fn revert(&self, edit: &Edit, state: &State, may_merge: bool) -> Result<Option<State>> {
        let Edit { before, after, .. } = edit;
        fn pick<T: PartialEq + Clone>(before: &T, after: &T, now: &T) -> Option<T> {
            (now == after)
                .then_some(before)
                .or((now == before || before == after).then_some(now))
                .cloned()
        }
        Ok(match (before, after, state) {
            _ if let Some(picked) = pick(before, after, state) => Some(picked),
            (_, State::Dir { .. }, State::Dir { .. }) if !before.is_dir() => Some(before.clone()),
            // Someone has made the directory again.
            (State::Dir { .. }, State::Absent, State::Dir { .. }) => Some(state.clone()),
            (State::File(old), State::File(new), State::File(now)) if may_merge => {
                let Some(mode) = pick(&old.mode, &new.mode, &now.mode) else { return Ok(None) };
                let picked = pick(
                    &(old.content, old.size),
                    &(new.content, new.size),
                    &(now.content, now.size),
                );
                let (content, size) = match picked {
                    Some(picked) => picked,
                    None => {
                        let Some(text) = merge(&self.store, after, state, before) else {
                            return Ok(None);
                        };
                        let size = text.len() as u64;
                        (Content::Kept(self.store.add_bytes(text)?), size)
                    }
                };
                Some(State::File(File { mode, size, content, shared: old.shared }))
            }
            _ => None,
        })
    }

    /// Why `want` cannot take the place of `now`.
    fn obstacle(&self, now: &State, want: &State) -> Result<Option<String>> {
        Ok(if now == want || now.has_content_of(want) {
            None
        } else if let Some(why) = want.uncopied() {
            Some(format!("there is no copy from before: {}", why.text()))
        } else if let Some(why) = now.uncopied() {
            Some(format!("what is there now would be lost for good: {}", why.text()))
        } else if *want == State::Special {
            Some("it was a FIFO, a socket or a device".into())
        } else if !want.hash().map_or(Ok(true), |hash| self.store.has_content(&hash))? {
            Some("its copy is missing from the store; run `takeback verify`".into())
        } else {
            None
        })
    }
}
