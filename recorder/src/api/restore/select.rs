//! Which recorded changes a request means.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Request, keep_staged};
use crate::Recorder;
use crate::api::lookup::{Here, meant_paths, runs_takeback};
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{is_scannable, physical};
use crate::git::Repository;
use crate::journal::Access;
use crate::model::{
    Cause, Change, ChangeId, Gap, Id, Identity, Key, Of, OpenCall, PieceChange, Reach, SessionId,
    Status, Step, StepId, Target, Turn, Verb, Watch, Workspace, comes_to_nothing, is_under,
    net_pieces, repository_holding,
};
use crate::observe::identity_at;
use crate::record::WorkspaceLock;

pub(crate) struct Selection {
    pub workspace: Workspace,
    pub session: Option<SessionId>,
    pub verb: Verb,
    /// It has no ids if there is nothing to take back.
    pub target: Target,
    pub changes: Vec<Change>,
    /// Oldest first.
    pub pieces: Vec<PieceChange>,
    /// Those that stay, since only files or some paths are asked for.
    pub spared_pieces: Vec<PieceChange>,
    /// The changes of which only some paths or hunks are taken back.
    pub partial: HashSet<ChangeId>,
    /// For a rewind: the last change that stays, and the repositories in which the user has been at work since.
    pub since: Option<ChangeId>,
    pub users_repositories: BTreeSet<PathBuf>,
    pub is_files_only: bool,
    /// All of the target's, oldest first.
    pub steps: Vec<Step>,
    /// Later turns that have nothing to take back, newest first.
    pub passed_over: Vec<Turn>,
    /// The calls that may still be running, and have to do with it.
    pub running: Vec<OpenCall>,
    pub paths: Vec<PathBuf>,
    /// The paths that were asked for, and at which nothing is selected.
    pub unmatched: Vec<PathBuf>,
    /// It is not the workspace that the person is in.
    pub is_elsewhere: bool,
    _lock: WorkspaceLock,
}

impl Selection {
    pub fn new(workspace: Workspace, lock: WorkspaceLock) -> Self {
        Self {
            workspace,
            session: None,
            verb: Verb::Undo,
            target: Target::default(),
            changes: Vec::new(),
            pieces: Vec::new(),
            spared_pieces: Vec::new(),
            partial: HashSet::new(),
            since: None,
            users_repositories: BTreeSet::new(),
            is_files_only: false,
            steps: Vec::new(),
            passed_over: Vec::new(),
            running: Vec::new(),
            paths: Vec::new(),
            unmatched: Vec::new(),
            is_elsewhere: false,
            _lock: lock,
        }
    }

    /// The steps' gaps that may lie in the paths that were asked for.
    pub fn gaps(&self) -> impl Iterator<Item = (&Step, &Gap)> {
        let is_wanted = |gap: &&Gap| {
            let (places, may_be_anywhere) = gap.places();
            let mut paths = places.iter().map(|place| self.workspace.root.join(&place.0));
            let overlaps = |path: PathBuf| {
                is_under(&path, &self.paths) || self.paths.iter().any(|own| own.starts_with(&path))
            };
            may_be_anywhere || paths.any(overlaps)
        };

        self.steps
            .iter()
            .flat_map(move |step| step.gaps.iter().filter(is_wanted).map(move |gap| (step, gap)))
    }

    fn has_work(&self) -> bool {
        !comes_to_nothing(self.changes.iter().filter(|change| change.is_work()))
            || !net_pieces(&self.pieces).is_empty()
            || self.gaps().any(|(step, gap)| gap.is_loss() && !step.is_loss_told)
    }

    fn clear(&mut self) {
        (self.target, self.steps, self.changes, self.pieces, self.spared_pieces) =
            Default::default();
    }

    /// Takes as much of these as is asked for.
    fn set_pieces(&mut self, all: Vec<PieceChange>) {
        self.pieces = if self.is_files_only { Vec::new() } else { all.clone() };
        self.spared_pieces = all;
        if !self.paths.is_empty() {
            self.partial = keep_staged(&mut self.pieces, &self.paths);
        }
        self.spared_pieces.retain(|change| self.pieces.iter().all(|own| own.id != change.id));
    }
}

impl Recorder {
    /// `None` if nothing has been recorded here.
    pub(crate) fn select(&self, directory: &Path, request: &Request) -> Result<Option<Selection>> {
        let entered = self.enter(directory, request.session.as_deref(), request.verb)?;
        let named = request.ids.first().map(|&id| self.workspace_of(id)).transpose()?;
        let (workspace, here, running, lock) = match (entered, named) {
            (None, None) => return Ok(None),
            (Some((here, running, lock)), named)
                if named.as_ref().is_none_or(|named| named.id == here.session.workspace.id) =>
            {
                (here.session.workspace.clone(), Some(here), running, lock)
            }
            (_, None) => return Ok(None),
            (_, Some(other)) => {
                let lock = self.lock(other.id, Access::Shared)?;
                let running = self.refresh(&other)?;
                (other, None, running, lock)
            }
        };

        let mut selection = Selection {
            is_elsewhere: !physical(directory).starts_with(&workspace.root),
            session: here.as_ref().map(|here| here.session.id),
            verb: request.verb,
            is_files_only: request.files_only,
            paths: meant_paths(&self.store, directory, &request.paths)?,
            ..Selection::new(workspace, lock)
        };
        self.select_changes(&mut selection, here.as_ref(), request)?;
        let former_names = self.former_names(&selection)?;
        if !former_names.is_empty() {
            selection.paths.extend(former_names);
            self.select_changes(&mut selection, here.as_ref(), request)?;
        }
        selection.changes.retain(|change| change.is_named || !request.named_only);
        selection.pieces.retain(|change| change.is_named || !request.named_only);

        if request.session.is_none() && request.verb != Verb::Rewind {
            let owner = selection.steps.iter().find_map(|step| step.session);
            selection.session = owner.or(selection.session);
        }
        selection.running = related_calls(running, &selection, request.ids.is_empty());

        for path in &request.paths {
            let mut meant = meant_paths(&self.store, directory, std::slice::from_ref(path))?;
            meant.extend(self.names_of_entries(&meant)?);
            if !selection.changes.iter().any(|change| is_under(&change.path, &meant)) {
                self.check_exists(path, &meant)?;
                selection.unmatched.extend(meant.into_iter().next());
            }
        }
        Ok(Some(selection))
    }

    fn select_changes(
        &self,
        selection: &mut Selection,
        here: Option<&Here>,
        request: &Request,
    ) -> Result {
        match (request.verb, &request.ids[..], here) {
            (Verb::Rewind, &[id], _) => self.select_since(selection, id),
            (Verb::Redo, ..) => self.select_last_undo(selection, request),
            (_, [], Some(here)) => {
                self.select_last_turn(selection, here)?;
                self.add_other_conversations_turns(selection, here, request)
            }
            (_, ids, _) => self.select_ids(selection, ids, true),
        }
    }

    /// Those of the wanted paths at which nothing is selected. They may have been renamed since.
    fn former_names(&self, selection: &Selection) -> Result<Vec<PathBuf>> {
        let is_matched =
            |path: &PathBuf| selection.changes.iter().any(|it| it.path.starts_with(path));
        self.names_of_entries(&Vec::from_iter(
            selection.paths.iter().filter(|path| !is_matched(path)).cloned(),
        ))
    }

    fn names_of_entries(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let identities: HashSet<Identity> =
            paths.iter().filter_map(|path| identity_at(path)).collect();
        let mut names = Vec::new();
        for identity in identities {
            names.append(&mut self.store.paths_of(identity)?);
        }
        names.retain(|name| !paths.contains(name));
        Ok(names)
    }

    /// A person who names no conversation may have meant one that has recorded nothing.
    fn add_other_conversations_turns(
        &self,
        selection: &mut Selection,
        here: &Here,
        request: &Request,
    ) -> Result {
        let Some(chosen) = selection.steps.iter().find_map(|step| step.turn) else { return Ok(()) };
        if request.session.is_some() || !selection.paths.is_empty() || here.visited.is_some() {
            return Ok(());
        }

        let workspace = selection.workspace.id;
        for other in
            self.store.sessions(workspace)?.iter().filter(|other| other.id != here.session.id)
        {
            for turn in self.store.turns(other.id)?.into_iter().take_while(|turn| turn.id > chosen)
            {
                if self.store.steps(workspace, Some(turn.id))?.is_empty()
                    && !self.store.quiet_calls(turn.id)?.is_empty()
                {
                    selection.passed_over.push(turn);
                }
            }
        }
        selection.passed_over.sort_by_key(|turn| std::cmp::Reverse(turn.id));
        Ok(())
    }

    /// A change that an earlier undo had to skip is only tried again if `retries`.
    fn select_ids(&self, selection: &mut Selection, ids: &[Id], retries: bool) -> Result {
        let mut steps = Vec::new();
        for &id in ids {
            if self.workspace_of(id)?.id != selection.workspace.id {
                let why = format!("{id} is in another workspace; give it by itself");
                return Err(ErrorKind::Input.error(why));
            }
            steps.append(&mut self.steps_of(id)?);
        }
        steps.sort_by_key(|step| step.id);
        steps.dedup_by_key(|step| step.id);

        let mut changes = Vec::new();
        for step in &steps {
            changes.append(&mut self.store.changes(step.id)?);
        }
        // An agent may have sent what we print to a file.
        let own_output =
            ["/dev/fd/1", "/dev/fd/2"].map(|path| Identity::of(&fs::metadata(path).ok()?));
        let is_open = |status| {
            matches!(status, Status::Live | Status::Partial) || retries && status == Status::Skipped
        };
        let mut pieces = self.store.pieces_of(&steps)?;
        pieces.retain(|change| is_open(change.status));
        selection.set_pieces(pieces);
        changes.retain(|change| {
            is_open(change.status)
                && (change.identity.is_none() || !own_output.contains(&change.identity))
        });
        changes.sort_unstable_by_key(|change| change.id);
        keep_paths(&mut changes, &selection.paths);

        (selection.target, selection.steps, selection.changes) =
            (Target::Ids(ids.to_vec()), steps, changes);
        Ok(())
    }

    fn select_last_turn(&self, selection: &mut Selection, here: &Here) -> Result {
        let is_here = |change: &Change| is_under(&change.path, here.visited.as_slice());
        let own = here.visited.as_deref().and_then(Repository::at);
        let is_its_state = |change: &PieceChange| {
            own.as_ref().is_some_and(|(own, tree)| {
                own.common == change.repository
                    && change.piece.key.tree().is_none_or(|it| it == tree)
            })
        };
        let mut only_logs = None;
        for turn in self.store.turns(here.session.id)? {
            self.select_ids(selection, &[Id::turn(turn.id)], false)?;
            let is_elsewhere = here.visited.is_some()
                && !selection.changes.iter().any(is_here)
                && !selection.pieces.iter().any(is_its_state);
            if !is_elsewhere && selection.has_work() {
                return Ok(());
            } else if is_elsewhere {
                continue;
            }

            if !comes_to_nothing(&selection.changes) {
                only_logs = only_logs.or(Some(turn.id));
            }
            if selection.paths.is_empty() && !self.was_taken_back(selection)? {
                selection.passed_over.push(turn);
            }
        }

        // With no work left, there is nothing else that an undo could mean.
        let Some(turn) = only_logs else {
            selection.clear();
            return Ok(());
        };
        selection.passed_over.retain(|later| later.id > turn);
        self.select_ids(selection, &[Id::turn(turn)], false)
    }

    /// Whether an undo has been over the selected steps.
    fn was_taken_back(&self, selection: &Selection) -> Result<bool> {
        for step in &selection.steps {
            if step.is_loss_told || self.store.has_marked_changes(step.id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn select_last_undo(&self, selection: &mut Selection, request: &Request) -> Result {
        let session = selection.session.filter(|_| request.session.is_some());
        let is_undo = |step: &Step| {
            matches!(step.cause, Cause::Restore { verb: Verb::Undo | Verb::Rewind, .. })
                && (session.is_none() || step.session == session)
        };

        for step in
            self.store.steps(selection.workspace.id, None)?.into_iter().rev().filter(is_undo)
        {
            self.select_ids(selection, &[Id::step(step.id)], false)?;
            if !selection.changes.is_empty() || !selection.pieces.is_empty() {
                return Ok(());
            }
        }
        selection.clear();
        Ok(())
    }

    fn select_since(&self, selection: &mut Selection, id: Id) -> Result {
        let (store, workspace) = (&self.store, &selection.workspace);
        let last = self.moment_after(id)?;
        if last < workspace.horizon {
            return Err(ErrorKind::Refused.error(format!(
                "some of what came after {id} is no longer kept, so a rewind would not be exact"
            )));
        }

        // A recorded file that is ignored, or outside the workspace, may have been edited unseen.
        let scan = is_scannable(&workspace.root).then(|| Watch::new(&workspace.root, Reach::Scan));
        self.copy_current(workspace, scan)?;
        let recorded = store.changed_paths(workspace.id)?.into_iter();
        let recorded = recorded.filter(|path| repository_holding(path).is_none());
        self.copy_current(workspace, recorded.map(|path| Watch::new(path, Reach::Entry)))?;

        let mut changes = store.changes_since(workspace, last)?;
        let changing: BTreeSet<StepId> = changes.iter().map(|change| change.step).collect();
        let until = self.last_step_before(id, &changing)?;
        let mut steps = store.steps_after(workspace.id, until)?;
        for &earlier in changing.range(..=until) {
            steps.extend(store.step(earlier)?);
        }
        steps.sort_by_key(|step| step.id);

        // A repository's own files go back only as its state.
        let users = steps.iter().filter(|step| step.cause == Cause::User);
        let users: BTreeSet<StepId> = users.map(|step| step.id).collect();
        changes.retain(|change| {
            !users.contains(&change.step) || repository_holding(&change.path).is_none()
        });
        keep_paths(&mut changes, &selection.paths);

        // The user's commits, branches and stashes stay, and so does what is done in other work trees.
        let mut pieces = store.pieces_of(&steps)?;
        pieces.retain(|change| change.id > last);
        let own = Repository::at(&workspace.root).map(|(_, tree)| tree).unwrap_or_default();
        let stays = |PieceChange { step, piece, .. }: &mut PieceChange| {
            users.contains(step)
                && (piece.key.tree() != Some(&own) || matches!(piece.key, Key::Registration(_)))
        };
        let staying: Vec<PieceChange> = pieces.extract_if(.., stays).collect();
        if !selection.is_files_only && selection.paths.is_empty() {
            selection.users_repositories =
                staying.into_iter().map(|change| change.repository).collect();
        }
        selection.set_pieces(pieces);
        selection.since = Some(last);

        (selection.target, selection.steps, selection.changes) =
            (Target::Ids(vec![id]), steps, changes);
        Ok(())
    }

    /// The last change before the end of a step, a turn, or a conversation's last turn.
    fn moment_after(&self, id: Id) -> Result<ChangeId> {
        let store = &self.store;
        let turn = match id.0 {
            Of::Step(step) => {
                let why = || format!("{id} changed nothing, so it marks no moment");
                return store.last_change_of(step)?.ok_or_else(|| ErrorKind::Input.error(why()));
            }
            Of::Turn(turn) => store.turn(turn)?,
            Of::Session(session) => store.last_turn(session)?,
        };

        let turn = turn.ok_or_else(|| ErrorKind::Input.error(format!("{id} has no turns")))?;
        match turn.end {
            Some(end) => Ok(end),
            None => {
                let last = store.last_change_of_turn(self.workspace_of(id)?.id, turn.id)?;
                Ok(last.unwrap_or(turn.start))
            }
        }
    }

    /// A step that only lost something has no change by which to date it, so it goes by its number.
    fn last_step_before(&self, id: Id, changing: &BTreeSet<StepId>) -> Result<StepId> {
        let own = self.steps_of(id)?.into_iter().filter(|step| !step.is_late()).map(|step| step.id);
        if let Some(last) = own.max() {
            return Ok(last);
        }

        let turn = match id.0 {
            Of::Session(session) => self.store.last_turn(session)?.map(|turn| turn.id),
            Of::Turn(turn) => Some(turn),
            Of::Step(_) => None,
        };
        let steps = self.store.steps_after(self.workspace_of(id)?.id, StepId(0))?;
        let of_later_turns = steps.iter().filter(|step| step.turn > turn).map(|step| step.id);
        let first = of_later_turns.chain(changing.first().copied()).min();
        Ok(StepId(first.map_or(i64::MAX, |first| first.0 - 1)))
    }
}

/// Those of the selected turns, and the ones that a person may just have interrupted.
fn related_calls(
    mut calls: Vec<OpenCall>,
    selection: &Selection,
    is_latest: bool,
) -> Vec<OpenCall> {
    let turns: BTreeSet<_> = selection.steps.iter().filter_map(|step| step.turn).collect();
    let is_later = |open: &OpenCall| {
        Some(open.session) == selection.session && Some(&open.turn) >= turns.first()
    };

    calls.retain(|open| match selection.verb {
        _ if open.life.is_at_work() && runs_takeback(&open.call) => false,
        Verb::Rewind => open.life.is_at_work(),
        Verb::Undo if is_latest && open.life.is_at_work() && is_later(open) => true,
        _ => turns.contains(&open.turn),
    });
    calls
}

/// Keeps the changes at or below `paths`, and the removal of the directories that those were in.
fn keep_paths(changes: &mut Vec<Change>, paths: &[PathBuf]) {
    let held_one = |change: &Change| {
        change.before.is_dir()
            && !change.after.exists()
            && paths.iter().any(|path| path.starts_with(&change.path))
    };

    if changes.iter().any(|change| is_under(&change.path, paths)) {
        changes.retain(|change| is_under(&change.path, paths) || held_one(change));
    } else {
        changes.clear();
    }
}
