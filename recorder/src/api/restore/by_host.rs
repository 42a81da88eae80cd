//! Follows a host that has taken its conversation back, and perhaps some files with it.

use std::path::{Path, PathBuf};

use super::{Plan, Request};
use crate::Recorder;
use crate::base::clock::now;
use crate::base::error::Result;
use crate::journal::Access;
use crate::model::{Cause, Change, Id, Session, Step, StepKind, Verb};

impl Recorder {
    /// The conversation now ends at `cut`, in milliseconds since 1970. What the host has done to files
    /// is recorded as an undo or a redo. Gives what would have to be undone for the rest to follow.
    pub(crate) fn follow_host(&self, directory: &Path, name: &str, cut: i64) -> Result<Vec<Id>> {
        let Some((here, ..)) = self.enter(directory, Some(name), Verb::Undo)? else {
            return Ok(Vec::new());
        };
        let (dropped, undos) = self.around_cut(&here.session, cut)?;

        let mut is_redone = false;
        for &undo in undos.iter().rev() {
            is_redone |= self.adopt(directory, name, &[undo], Verb::Redo)?;
        }
        if !dropped.is_empty() {
            self.adopt(directory, name, &dropped, Verb::Undo)?;
        }

        let rest = if dropped.is_empty() && is_redone { undos } else { dropped };
        let request = Request::undo().with_session(name).with_ids(rest.clone());
        Ok(if !rest.is_empty() && self.plan(directory, &request)?.has_work() {
            rest
        } else {
            Vec::new()
        })
    }

    /// The turns or steps whose calls began after `cut`, and the undos since the last prompt.
    fn around_cut(&self, session: &Session, cut: i64) -> Result<(Vec<Id>, Vec<Id>)> {
        let (store, workspace) = (&self.store, session.workspace.id);
        let is_dropped = |step: &&Step| step.call().is_some_and(|call| call.id.0 / 1000 >= cut);
        let turns = store.turns(session.id)?;

        let mut dropped = Vec::new();
        for turn in turns.iter().rev() {
            let steps = store.steps(workspace, Some(turn.id))?;
            let late = Vec::from_iter(steps.iter().filter(is_dropped).map(|it| Id::step(it.id)));
            let is_whole = !late.is_empty() && late.len() == steps.len();
            dropped.extend(if is_whole { vec![Id::turn(turn.id)] } else { late });
        }

        let prompted = turns.first().map_or(0, |turn| turn.time);
        let undos = store.steps(workspace, None)?.into_iter().filter(|step| {
            step.kind() == StepKind::Undo
                && step.session == Some(session.id)
                && step.time >= prompted
        });
        Ok((dropped, undos.map(|step| Id::step(step.id)).collect()))
    }

    /// Records an undo of `ids` for the files that are already as it would leave them. False if none is.
    fn adopt(&self, directory: &Path, name: &str, ids: &[Id], verb: Verb) -> Result<bool> {
        let request =
            Request::undo().with_session(name).with_ids(ids.iter().copied()).with_files_only(true);
        let reverts = self.reverts_in(&self.plan(directory, &request)?)?;
        if reverts.is_empty() {
            return Ok(false);
        }

        let paths: Vec<PathBuf> = reverts.iter().map(|change| change.path.clone()).collect();
        let mut plan = self.plan(directory, &request.with_paths(&paths))?;
        plan.items.retain(|item| paths.binary_search(&item.path).is_ok());
        let Some(workspace) = &plan.workspace else { return Ok(false) };

        let (store, _lock) = (&self.store, self.lock(workspace.id, Access::Alone)?);
        store.write_durably(|| {
            let step = store.add_step(&Step {
                workspace: workspace.id,
                session: plan.session,
                time: now(),
                cause: Cause::Restore { verb, target: plan.target.clone() },
                ..Step::default()
            })?;
            self.mark_changes(&plan, Some(step))?;
            reverts.iter().try_for_each(|change| store.give_to_restore(change, step))?;
            store.outdate_counts_marked_by(step).map(|()| true)
        })
    }

    /// The changes, filed as the user's, that did exactly what the plan was going to. By path.
    fn reverts_in(&self, plan: &Plan) -> Result<Vec<Change>> {
        let mut reverts = Vec::new();
        for item in plan.items.iter().filter(|it| it.now == it.want && plan.reason(it).is_none()) {
            let Some(&own) = item.changes.last() else { continue };
            if let Some(last) = self.store.later_changes(&item.path, own)?.pop()
                && self.store.step(last.step)?.is_some_and(|step| step.cause == Cause::User)
            {
                reverts.push(last);
            }
        }
        reverts.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(reverts)
    }
}
