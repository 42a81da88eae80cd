//! Keeps what is checked and reverts the rest, as one step.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Choice, Part, Review};
use crate::api::restore::{Selection, keep_staged};
use crate::base::error::{ErrorKind, Result};
use crate::base::text::show_path;
use crate::journal::Access;
use crate::model::{ChangeId, Edit, PieceChange, State, StepId, Target, bytes};
use crate::{Outcome, Plan, Recorder, Request};

impl Review {
    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.files.iter().flat_map(|file| &file.parts)
    }

    /// Those of the turns of which nothing is kept, and what others staged of the files that go back.
    fn reverted_pieces(&self) -> (Vec<PieceChange>, HashSet<ChangeId>) {
        let turn_of = |step: &StepId| self.steps.get(step).and_then(|step| step.turn);
        let turns = |is_reverted: bool| -> HashSet<_> {
            self.parts()
                .filter(|part| (part.choice == Choice::Revert) == is_reverted)
                .filter_map(|part| turn_of(&part.step))
                .collect()
        };
        let (reverted, kept) = (turns(true), turns(false));
        let goes = |change: &PieceChange| {
            !reverted.is_empty() && kept.is_empty()
                || turn_of(&change.step)
                    .is_some_and(|turn| reverted.contains(&turn) && !kept.contains(&turn))
        };
        let (mut whole, mut rest): (Vec<_>, Vec<_>) = self.pieces.iter().cloned().partition(goes);

        let files = self
            .files
            .iter()
            .filter(|file| file.parts.iter().all(|part| part.choice == Choice::Revert));
        let paths: Vec<PathBuf> = files.map(|file| file.path().into()).collect();
        rest.retain(|_| !paths.is_empty());
        let partial = keep_staged(&mut rest, &paths);
        whole.append(&mut rest);
        whole.sort_by_key(|change| change.id);
        (whole, partial)
    }

    /// A deleted directory comes back with any of its files. A new one goes once none of them stays,
    /// but one that the user made only goes with a file that the user made.
    fn reverted_folders(&self) -> impl Iterator<Item = &Part> {
        let above = |is_meant: fn(&Part) -> bool| -> HashSet<&Path> {
            let parts = self.parts().filter(|part| is_meant(part));
            parts.flat_map(|part| part.edit.path.ancestors()).collect()
        };
        let kept = above(|part| part.choice != Choice::Revert);
        let reverted = above(|part| part.choice == Choice::Revert);
        let external = above(|part| part.choice == Choice::Revert && part.is_external);
        let restored = above(|part| part.choice == Choice::Revert && part.edit.before.exists());
        let staying = self.files.iter().filter(|file| file.will_exist());
        let occupied: HashSet<&Path> = staying.flat_map(|file| file.path().ancestors()).collect();
        self.folders.iter().filter(move |folder| {
            let path = &*folder.edit.path;
            if folder.is_external { &external } else { &reverted }.contains(path)
                && match folder.edit.before.exists() {
                    true => restored.contains(path) || !kept.contains(path),
                    false => !occupied.contains(path),
                }
        })
    }
}

impl Recorder {
    /// What applying the review would write. A step that a kept one builds on shows as a conflict.
    pub(crate) fn plan_review(&self, review: &Review, request: &Request) -> Result<Plan> {
        let workspace = &review.session.workspace;
        let lock = self.lock(workspace.id, Access::Shared)?;
        let mut parts: Vec<&Part> = review
            .parts()
            .filter(|it| it.choice != Choice::Keep)
            .chain(review.reverted_folders())
            .collect();
        parts.sort_by_key(|part| (bytes(&part.edit.path), &part.edit.changes));
        let (mut edits, mut partial) = (Vec::<Edit>::new(), HashSet::new());
        for part in &parts {
            let mut edit = part.edit.clone();
            if matches!(part.choice, Choice::Hunks(_)) {
                edit.before = self.without_hunks(part)?;
                partial.extend(edit.changes.iter().copied());
            }
            // Steps that follow on each other go back in one move, which cannot conflict half way.
            match edits
                .last_mut()
                .filter(|last| last.path == edit.path && last.after == edit.before)
            {
                Some(last) => last.absorb(edit),
                None => edits.push(edit),
            }
        }

        let picked: HashSet<StepId> = parts.iter().map(|part| part.step).collect();
        let mut running = self.refresh(workspace)?;
        running.retain(|open| open.step.is_some_and(|step| picked.contains(&step)));
        let mut selection = Selection::new(workspace.clone(), lock);
        (selection.session, selection.target) = (Some(review.session.id), Target::Review);
        selection
            .steps
            .extend(review.steps.values().filter(|step| picked.contains(&step.id)).cloned());
        selection.running = running;
        // A loss at another path of a step is not part of what was picked.
        for step in &mut selection.steps {
            step.gaps.retain(|gap| {
                let (places, may_be_anywhere) = gap.places();
                let is_picked = |path: PathBuf| edits.iter().any(|edit| edit.path == path);
                may_be_anywhere
                    || places.iter().any(|place| is_picked(workspace.root.join(&place.0)))
            });
        }

        if !request.is_files_only() {
            (selection.pieces, selection.partial) = review.reverted_pieces();
        }
        selection.partial.extend(partial);
        if !edits.is_empty() {
            let stays =
                |change: &&PieceChange| selection.pieces.iter().all(|own| own.id != change.id);
            selection.spared_pieces = review.pieces.iter().filter(stays).cloned().collect();
        }

        let plan = self.plan_edits(&selection, edits, request)?;
        request.check(&plan)?;
        Ok(plan)
    }

    /// What the part would have come to without its unchecked hunks.
    fn without_hunks(&self, part: &Part) -> Result<State> {
        let no_text = || {
            ErrorKind::Input
                .error(format!("{} has no hunks to pick from", show_path(&part.edit.path)))
        };
        let Edit { before, after, .. } = &part.edit;
        self.with_hunks_reverted(before, after, |index| !part.keeps_hunk(index))?
            .ok_or_else(no_text)
    }

    /// Applies the review's plan, and marks what stays as reviewed. What is reverted is not marked,
    /// so that it is up for review again if this is undone.
    pub(crate) fn apply_review(&self, review: &Review, plan: Plan) -> Result<Outcome> {
        let outcome = if plan.has_work() { self.apply(plan)? } else { Outcome::default() };
        let reverted: HashSet<&[ChangeId]> =
            review.reverted_folders().map(|part| &part.edit.changes[..]).collect();
        let folders =
            review.folders.iter().filter(|part| !reverted.contains(&part.edit.changes[..]));
        let kept = review.parts().filter(|part| part.choice != Choice::Revert).chain(folders);
        self.store.mark_reviewed(kept.flat_map(|part| part.edit.changes.iter().copied()))?;
        let (reverted, _) = review.reverted_pieces();
        let kept =
            review.pieces.iter().filter(|change| reverted.iter().all(|own| own.id != change.id));
        self.store.mark_reviewed(kept.map(|change| change.id))?;
        Ok(outcome)
    }
}
