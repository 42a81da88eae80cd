//! Which recorded changes a request means.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Request, Verb};
use crate::Recorder;
use crate::diff::comes_to_nothing;
use crate::disk::git;
use crate::error::{Error, Result};
use crate::id::{Id, Of};
use crate::lookup::{is_under, meant_paths};
use crate::places::{is_scannable, physical};
use crate::store::{Change, OpenCall, Reach, Session, Status, Step, StepKind, Watch, Workspace};

pub(crate) struct Selection {
    pub workspace: Workspace,
    pub session: Option<i64>,
    pub kind: StepKind,
    /// What is being taken back, for a person.
    pub title: String,
    pub changes: Vec<Change>,
    /// Those that the changes belong to, and those beside them that could not see all they did.
    pub steps: Vec<Step>,
    /// Their calls that may still be running.
    pub running: Vec<OpenCall>,
    pub paths: Vec<PathBuf>,
    /// The paths that were asked for, and at which nothing is selected.
    pub unmatched: Vec<PathBuf>,
    pub has_whole_turns: bool,
    /// An id has led out of the workspace that the person is in.
    pub is_elsewhere: bool,
}

impl Recorder {
    /// `None` if nothing has been recorded here.
    pub(crate) fn select(&self, directory: &Path, request: &Request) -> Result<Option<Selection>> {
        let session = self.session_in(directory, request.session.as_deref())?;
        let named = if let Verb::Rewind(id) = request.verb {
            Some(id)
        } else {
            request.ids.first().copied()
        };
        let workspace = match (named, &session) {
            (Some(id), _) => self.workspace_of(id)?,
            (None, Some(session)) => session.workspace.clone(),
            (None, None) => return Ok(None),
        };
        let scans = matches!(request.verb, Verb::Rewind(_)) && is_scannable(&workspace.root);
        let running = self.refresh(
            &workspace,
            &Vec::from_iter(scans.then(|| Watch::new(&workspace.root, Reach::Scan))),
        )?;
        // An interrupted call may just have got its step, and so have made its conversation the latest.
        let session = self
            .session_in(directory, request.session.as_deref())?
            .filter(|it| it.workspace.id == workspace.id);
        if let Verb::Rewind(_) = request.verb {
            self.look_where_scans_do_not(&workspace)?;
        }
        let mut selection = Selection {
            is_elsewhere: !physical(directory).starts_with(&workspace.root),
            unmatched: Vec::new(),
            workspace,
            session: session.as_ref().map(|it| it.id),
            kind: StepKind::Undo,
            title: String::new(),
            changes: Vec::new(),
            steps: Vec::new(),
            running,
            paths: meant_paths(directory, &request.paths),
            has_whole_turns: request.ids.iter().all(|id| id.of != Of::Step),
        };
        match (request.verb, session) {
            (Verb::Rewind(id), _) => self.select_since(&mut selection, id)?,
            (Verb::Redo, _) => self.select_last_undo(&mut selection, request)?,
            (Verb::Undo, Some(session)) if request.ids.is_empty() => {
                self.select_last_turn(&mut selection, &session, request)?
            }
            (Verb::Undo, _) => self.select_ids(&mut selection, &request.ids, request, true)?,
        }
        let turns: BTreeSet<_> = selection.steps.iter().filter_map(|step| step.turn).collect();
        let (kind, session) = (selection.kind, selection.session);
        // The call that a person has just interrupted may not have changed anything yet.
        let is_latest = kind == StepKind::Undo && request.ids.is_empty();
        selection.running.retain(|OpenCall { step, .. }| {
            kind == StepKind::Rewind
                || step.turn.is_some_and(|turn| turns.contains(&turn))
                || is_latest && step.session == session && step.turn >= turns.first().copied()
        });
        for path in &request.paths {
            let meant = meant_paths(directory, std::slice::from_ref(path));
            if !selection.changes.iter().any(|change| is_under(&change.path, &meant)) {
                self.check_exists(path, &meant)?;
                selection.unmatched.extend(meant.into_iter().next());
            }
        }
        Ok(Some(selection))
    }

    /// A recorded file that is ignored, or outside the workspace, may have been edited unseen.
    fn look_where_scans_do_not(&self, workspace: &Workspace) -> Result {
        let paths = self.store.changed_paths(workspace.id)?;
        let paths = paths.iter().filter(|path| git::repository_holding(path).is_none());
        self.copy_current(workspace, paths.map(PathBuf::as_path))
    }

    /// A change that an earlier undo had to skip is only tried again if `retries`.
    fn select_ids(
        &self,
        selection: &mut Selection,
        ids: &[Id],
        request: &Request,
        retries: bool,
    ) -> Result {
        let mut steps = Vec::new();
        for &id in ids {
            if self.workspace_of(id)?.id != selection.workspace.id {
                return Err(Error::new(format!("{id} is in another workspace; give it by itself")));
            }
            steps.append(&mut self.steps_of(id)?);
        }
        steps.sort_by_key(|step| step.id);
        steps.dedup_by_key(|step| step.id);
        let mut changes = Vec::new();
        for step in &steps {
            changes.append(&mut self.store.changes(step.id)?);
        }
        changes.retain(|it| {
            (matches!(it.status, Status::Live | Status::Partial)
                || retries && it.status == Status::Skipped)
                && (it.is_named || !request.named_only)
        });
        keep_paths(&mut changes, &selection.paths);
        selection.title = match ids {
            [id] => format!("{id}: {}", self.describe(*id)?),
            _ => ids.iter().map(Id::to_string).collect::<Vec<_>>().join(", "),
        };
        (selection.steps, selection.changes) = (steps, changes);
        Ok(())
    }

    fn select_last_turn(
        &self,
        selection: &mut Selection,
        session: &Session,
        request: &Request,
    ) -> Result {
        // A later turn may have changed things unseen, and that has to be said.
        let mut blind = Vec::new();
        for turn in self.store.turns(session.id)? {
            self.select_ids(selection, &[Id::turn(turn.id)], request, false)?;
            if !comes_to_nothing(&selection.changes) {
                selection.steps.append(&mut blind);
                return Ok(());
            }
            selection.changes.clear();
            for step in selection.steps.drain(..).filter(|step| !step.gaps.is_empty()) {
                blind.extend(self.store.changes(step.id)?.is_empty().then_some(step));
            }
        }
        (selection.steps, selection.title) = (blind, String::new());
        Ok(())
    }

    fn select_last_undo(&self, selection: &mut Selection, request: &Request) -> Result {
        selection.kind = StepKind::Redo;
        let session = selection.session.filter(|_| request.session.is_some());
        let steps = self.store.steps(selection.workspace.id, None)?.into_iter().rev();
        let is_undo = |step: &Step| {
            matches!(step.kind, StepKind::Undo | StepKind::Rewind)
                && session.is_none_or(|it| step.session == Some(it))
        };
        for step in steps.filter(is_undo) {
            self.select_ids(selection, &[Id::step(step.id)], request, false)?;
            if !selection.changes.is_empty() {
                return Ok(());
            }
        }
        (selection.steps, selection.title) = (Vec::new(), String::new());
        Ok(())
    }

    fn select_since(&self, selection: &mut Selection, id: Id) -> Result {
        let (store, workspace) = (&self.store, &selection.workspace);
        let mut last = None;
        for step in self.steps_of(id)? {
            last = last.max(store.last_change_of(step.id)?);
        }
        let turn = if id.of == Of::Turn { store.turn(id.number)? } else { None };
        let last = last
            .or(turn.map(|turn| turn.start))
            .ok_or_else(|| Error::new(format!("{id} changed nothing, so it marks no moment")))?;
        if last < workspace.horizon {
            return Err(Error::new(format!(
                "some of what came after {id} is no longer kept, so a rewind would not be exact"
            )));
        }
        let mut changes = store.changes_since(workspace.id, last)?;
        for step in changes.iter().map(|change| change.step).collect::<BTreeSet<_>>() {
            selection.steps.extend(store.step(step)?);
        }
        // What git did in a repository is never rewound.
        let external: BTreeSet<i64> = selection
            .steps
            .iter()
            .filter(|it| it.kind == StepKind::External)
            .map(|it| it.id)
            .collect();
        changes.retain(|it| {
            !(external.contains(&it.step) && git::repository_holding(&it.path).is_some())
        });
        keep_paths(&mut changes, &selection.paths);
        selection.title = format!("to {id}: {}", self.describe(id)?);
        (selection.kind, selection.changes) = (StepKind::Rewind, changes);
        Ok(())
    }
}

/// Keeps the changes at or below `paths`, and the removal of the directories that those were in.
fn keep_paths(changes: &mut Vec<Change>, paths: &[PathBuf]) {
    if changes.iter().any(|change| is_under(&change.path, paths)) {
        let held_one = |it: &Change| {
            it.before.is_dir()
                && !it.after.exists()
                && paths.iter().any(|path| path.starts_with(&it.path))
        };
        changes.retain(|change| is_under(&change.path, paths) || held_one(change));
    } else {
        changes.clear();
    }
}
