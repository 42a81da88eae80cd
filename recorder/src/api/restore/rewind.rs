//! Selects all that came after a moment.

use std::collections::BTreeSet;

use crate::Recorder;
use crate::base::error::{ErrorKind, Result};
use crate::git::Repository;
use crate::model::{Cause, Id, Key, Of, PieceChange, StepId, Target, repository_holding};

use super::selection::{Selection, keep_paths};

impl Recorder {
    pub(super) fn select_since(
        &self,
        selection: &mut Selection,
        id: Id,
        is_before: bool,
    ) -> Result {
        let (store, workspace) = (&self.store, &selection.workspace);
        let last = if is_before { self.moment_before(id) } else { self.moment_after(id) }?;
        if last < workspace.horizon {
            return Err(ErrorKind::Refused.error(format!(
                "some of what came after {id} is no longer kept, so a rewind would not be exact"
            )));
        }
        self.catch_up(workspace)?;

        let mut changes = store.changes_since(workspace, last)?;
        let changing: BTreeSet<StepId> = changes.iter().map(|change| change.step).collect();
        let until = self.last_staying_step(id, is_before, &changing)?;
        let mut steps = Vec::new();
        for step in store.steps_after(workspace.id, until)? {
            if store.last_change_of(step.id)?.is_none_or(|own| own > last) {
                steps.push(step);
            }
        }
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
        let by_user = changes.iter().filter(|it| users.contains(&it.step) && it.is_work());
        selection.users_paths = by_user.map(|change| change.path.clone()).collect();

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

        selection.target = if is_before { Target::Before(id) } else { Target::Ids(vec![id]) };
        (selection.steps, selection.changes) = (steps, changes);
        Ok(())
    }

    /// A step that only lost something has no change by which to date it, so it goes by its number.
    fn last_staying_step(
        &self,
        id: Id,
        is_before: bool,
        changing: &BTreeSet<StepId>,
    ) -> Result<StepId> {
        let own = self.steps_of(id)?.into_iter().filter(|step| !step.is_late()).map(|step| step.id);
        let last = if is_before { own.min().map(|first| StepId(first.0 - 1)) } else { own.max() };
        if let Some(last) = last {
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
