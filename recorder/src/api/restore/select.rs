//! Which recorded changes a request means.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Request;
use crate::Recorder;
use crate::api::lookup::{Here, meant_paths, runs_takeback};
use crate::base::birth::Birth;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::show;
use crate::git::Repository;
use crate::journal::Access;
use crate::model::{
    Cause, Change, Id, Identity, OpenCall, PieceChange, Status, Step, Target, Verb,
    comes_to_nothing, is_under,
};
use crate::observe::identity_at;

use super::selection::{Selection, keep_paths, moves_into};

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
        if request.sure_only {
            selection.keep_sure_changes();
        }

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
            (Verb::Rewind, &[id], _) => self.select_since(selection, id, request.is_before),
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
                    && self.store.quiet_calls(turn.id)?.iter().any(|quiet| !quiet.call.only_reads)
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
        if let Some((name, _)) = steps.iter().find_map(Step::bookmark) {
            let name = show(name);
            let why = format!("{name} is a mark; `takeback rewind {name}` goes back to it");
            return Err(ErrorKind::Input.error(why));
        }
        steps.sort_by_key(|step| step.id);
        steps.dedup_by_key(|step| step.id);

        let mut changes = Vec::new();
        for step in &steps {
            changes.append(&mut self.store.changes(step.id)?);
        }
        // An agent may have sent what we print to a file.
        let own_output =
            ["/dev/fd/1", "/dev/fd/2"].map(|path| Identity::of(Birth::of_target(path).ok()?));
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
        selection.cut_moves = moves_into(&changes, &selection.paths);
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
