//! Records a restore as a step before any file is touched, so that one which is cut off can be finished.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Plan;
use super::present::Present;
use crate::Recorder;
use crate::base::clock::now;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::show_path;
use crate::journal::Access;
use crate::model::{
    Cause, Change, ChangeId, Id, Life, NewChange, Reach, State, Status, Step, StepId, Traits,
    Watch, Workspace, is_under,
};
use crate::observe::Looker;
use crate::plan::{Item, Verdict, World};

/// What a restore did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The step that records it, unless there was nothing to write.
    pub step: Option<Id>,
    /// The paths that could not be taken back, each with the reason.
    pub left: BTreeMap<PathBuf, String>,
}

impl Outcome {
    /// Whether all that is known to have changed went back. The plan's notices say where nobody looked.
    pub fn is_exact(&self) -> bool {
        self.left.is_empty()
    }
}

impl Recorder {
    /// Carries a plan out. If it has conflicts, or is out of date, nothing is written.
    pub fn apply(&self, mut plan: Plan) -> Result<Outcome> {
        if let Some(why) = plan.refusal() {
            return Err(ErrorKind::Conflict.error(why));
        }
        let Some(workspace) = plan.workspace.clone() else { return Ok(Outcome::default()) };

        let _lock = self.lock(workspace.id, Access::Alone)?;
        self.check_still_holds(&mut plan, &workspace)?;
        self.check_repositories(&plan)?;
        let step = self.store.write_durably(|| self.record_intent(&plan, &workspace))?;

        let mut left = std::mem::take(&mut plan.losses);
        let short = plan.items.iter().filter(|item| item.falls_short());
        left.extend(
            short.map(|item| (item.path.clone(), plan.reason(item).unwrap_or_default().into())),
        );
        for piece in &plan.pieces {
            let Some(reason) = &piece.reason else { continue };
            let reasons = left.entry(piece.repository.clone()).or_default();
            let comma = if reasons.is_empty() { "" } else { "; " };
            *reasons += &format!("{comma}{} stays: {reason}", piece.name);
        }
        let logs = plan.items.into_iter().filter(|item| item.is_log && item.now.exists());
        let logs: HashSet<PathBuf> = logs.map(|item| item.path).collect();

        if let Some(step) = step {
            let stopped =
                "the restore stopped half way, and the next takeback command will finish it";
            let unwritten = self
                .finish_restore(workspace.id, step, false)
                .map_err(|error| error.during(stopped))?;
            left.extend(unwritten.into_iter().filter(|(path, _)| !logs.contains(path)));
        }
        Ok(Outcome { step: step.map(Id::step), left })
    }

    fn check_still_holds(&self, plan: &mut Plan, workspace: &Workspace) -> Result {
        let stale = |what: String| {
            Err(ErrorKind::Stale
                .error(format!("{what} since the plan was made, so nothing was written")))
        };
        if self.store.workspace(workspace.id)?.is_none_or(|now| now.root != workspace.root) {
            return stale("the project has moved".into());
        }

        self.copy_current(workspace, plan.paths().map(|path| Watch::new(path, Reach::Entry)))?;
        let present = Present::new(&self.store);
        for item in plan.items.iter_mut().filter(|item| item.is_written()) {
            let has_changed = present.state(&item.path)? != item.now;
            if has_changed && item.is_log && item.now.file().is_some() {
                item.verdict = Verdict::Spared;
            } else if has_changed {
                return stale(format!("{} has changed", show_path(&item.path)));
            } else if !item.want.hash().map_or(Ok(true), |hash| present.has_copy(&hash))? {
                return stale(format!("the copy of {} has left the store", show_path(&item.path)));
            }
        }

        // Another restore may have taken back the same changes, and left the same files.
        let later = self.store.steps_after(workspace.id, plan.last_step)?;
        for restore in later.iter().filter(|step| step.is_restore()) {
            let marks = self.store.marks(restore.id, |_| true)?;
            let marked: HashSet<ChangeId> = marks.into_iter().map(|(change, _)| change).collect();
            if plan.items.iter().flat_map(|item| &item.changes).any(|id| marked.contains(id)) {
                return stale("some of this has been taken back".into());
            }
        }
        Ok(())
    }

    fn record_intent(&self, plan: &Plan, workspace: &Workspace) -> Result<Option<StepId>> {
        let store = &self.store;
        for mut open in store.open_calls()? {
            if plan.interrupted.contains(&open.call.id) && open.life.is_at_work() {
                (open.life, open.is_late) = (Life::Abandoned(store.last_step(workspace.id)?), true);
                store.save_call(&open)?;
            }
        }
        plan.losing_steps.iter().try_for_each(|&step| store.mark_loss_told(step))?;

        let step = Step {
            workspace: workspace.id,
            session: plan.session,
            time: now(),
            cause: Cause::Restore { verb: plan.verb, target: plan.target.clone() },
            ..Step::default()
        };
        let step = (!plan.is_empty()).then(|| store.add_step(&step)).transpose()?;
        self.mark_changes(plan, step)?;
        let Some(step) = step else { return Ok(None) };

        self.add_writes(plan, step)?;
        self.add_piece_writes(plan, step)?;
        store.outdate_counts_marked_by(step)?;
        for session in store.sessions_marked_by(step)? {
            if !plan.is_agents_own || Some(session) != plan.session {
                store.add_note(session, step)?;
            }
        }
        store.set_unfinished_restore(workspace.id, Some(step))?;
        Ok(Some(step))
    }

    /// Gives what is taken back its new status.
    pub(super) fn mark_changes(&self, plan: &Plan, step: Option<StepId>) -> Result {
        let store = &self.store;
        let mark = |change: ChangeId, status: Status, moved_to: Option<&Path>| {
            match step {
                Some(step) => store.add_mark(step, change, moved_to)?,
                None => store.outdate_counts_of(change)?,
            }
            store.set_status(change, status)
        };
        let staying = plan.items.iter().filter(|item| {
            matches!(item.verdict, Verdict::Left(_) | Verdict::Kept | Verdict::WithItsFolder)
        });
        let held = plan
            .pieces
            .iter()
            .filter(|piece| piece.reason.is_some())
            .map(|piece| &piece.repository);
        let repositories = held.chain(&plan.spared_repositories).map(|path| &**path);
        let staying: HashSet<&Path> = staying.map(|item| &*item.path).chain(repositories).collect();

        plan.revived.iter().try_for_each(|&change| mark(change, Status::Live, None))?;

        // Taking back a restore brings back what that had taken.
        let is_reached = |path: &Path| is_under(path, &plan.paths) && !staying.contains(path);
        for &restore in plan.restores.iter().rev() {
            for (change, was) in store.marks(restore, is_reached)? {
                mark(change, was, None)?;
            }
        }

        for item in plan.items.iter().filter(|item| !staying.contains(&*item.path)) {
            for making in self.undone_makings(item)? {
                mark(making, Status::Live, None)?;
            }
        }

        for item in &plan.items {
            let moved_to = plan.followed.contains(&item.path).then_some(&*item.path);
            for &change in &item.changes {
                if plan.partial.contains(&change) {
                    if item.is_written() {
                        mark(change, Status::Partial, moved_to)?;
                    }
                } else if staying.contains(&*item.path) {
                    mark(change, Status::Skipped, moved_to)?;
                } else {
                    mark(change, Status::Undone, moved_to)?;
                }
            }
        }

        for piece in &plan.pieces {
            for &change in &piece.item.changes {
                mark(
                    change,
                    if plan.partial.contains(&change) { Status::Partial } else { piece.status() },
                    None,
                )?;
            }
        }
        Ok(())
    }

    /// What made a file is undone with nothing written while that is gone. It stands again when the
    /// file's removal goes, also if restores have come between.
    fn undone_makings(&self, item: &Item) -> Result<Vec<ChangeId>> {
        let first = item.changes.first().filter(|_| item.want.file().is_some());
        let Some(&first) = first else { return Ok(Vec::new()) };
        let past = self.store.earlier_changes(&item.path, first)?;
        let was_removed = past.first().is_some_and(|it| it.id == first && !it.after.exists());
        let arrivals = past.iter().filter(|change| was_removed && !change.before.exists());
        let has_undone = arrivals.clone().any(|change| change.status == Status::Undone);
        let Some(last) = arrivals.clone().next().filter(|_| has_undone) else {
            return Ok(Vec::new());
        };

        // If a restore brought the file back, it has marked what had made it.
        let marks = self.store.marks(last.step, |path| path == item.path)?;
        let is_its_making = |change: &&Change| {
            change.status == Status::Undone
                && (change.id == last.id || marks.contains(&(change.id, Status::Undone)))
        };
        Ok(arrivals.filter(is_its_making).map(|change| change.id).collect())
    }

    fn add_writes(&self, plan: &Plan, step: StepId) -> Result {
        let add = |path: &Path, before: &State, after: &State, is_log: bool| {
            let (identity, is_named, is_contested) = (None, true, false);
            let is_rebuildable =
                self.store.latest_change(path)?.is_some_and(|last| last.is_rebuildable);
            let write = NewChange {
                path,
                before,
                after,
                identity,
                is_named,
                is_log,
                is_contested,
                is_rebuildable,
            };
            self.store.add_change(step, write)
        };
        for item in plan.items.iter().filter(|item| item.is_written()) {
            add(&item.path, &item.now, &item.want, item.is_log)?;
        }

        // A read-only directory is opened for the while. As a change to itself, it gets its mode
        // back after a crash too.
        let mut parents: BTreeSet<&Path> = plan.paths().filter_map(Path::parent).collect();
        plan.paths().for_each(|path| _ = parents.remove(path));
        let mut looker = Looker::default();
        for parent in parents {
            if let Ok(Some(stamp)) = looker.stamp(parent)
                && stamp.is_closed_dir()
            {
                let state = State::Dir { mode: stamp.permissions(), traits: Traits::UNKNOWN };
                add(parent, &state, &state, false)?;
            }
        }
        Ok(())
    }
}
