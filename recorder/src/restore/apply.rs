//! Records a restore as a step before any file is touched, so that one which is cut off can be finished.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::plan::{Item, Plan, Verdict};
use crate::Recorder;
use crate::clock::now;
use crate::disk::Looker;
use crate::error::{Error, Result};
use crate::id::Id;
use crate::lookup::is_under;
use crate::state::State;
use crate::store::{Status, Step, Workspace};
use crate::text::show_path;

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
    /// Whether all that was recorded was taken back. The plan's notices say what was not recorded.
    pub fn is_exact(&self) -> bool {
        self.left.is_empty()
    }
}

impl Recorder {
    /// Carries a plan out. If it has conflicts, or one of its files has changed since, nothing is written.
    pub fn apply(&self, plan: Plan) -> Result<Outcome> {
        if let Some(why) = plan.refusal() {
            return Err(Error::new(why));
        }
        let Some(workspace) = &plan.workspace else { return Ok(Outcome::default()) };
        let _lock = self.lock_alone()?;
        self.copy_current(workspace, plan.paths())?;
        for item in plan.items.iter().filter(|item| item.is_written()) {
            if self.store.known(&item.path)?.map(|known| known.state).unwrap_or_default()
                != item.now
            {
                let path = show_path(&item.path);
                return Err(Error::new(format!(
                    "{path} has changed since the plan was made, so nothing was written"
                )));
            }
            if let Some(hash) = item.want.hash()
                && !self.store.has_content(&hash)?
            {
                let path = show_path(&item.path);
                return Err(Error::new(format!(
                    "the copy of {path} has left the store since the plan was made, so nothing was written"
                )));
            }
        }
        let step = self.store.write_durably(|| self.record_intent(&plan, workspace))?;
        let left = |item: Item| {
            if let Verdict::Left(why) = item.verdict { Some((item.path, why.into())) } else { None }
        };
        let mut left: BTreeMap<_, _> = plan.items.into_iter().filter_map(left).collect();
        if let Some(step) = step {
            let stopped =
                "the restore stopped half way, and the next takeback command will finish it";
            left.append(&mut self.finish_restore(step).map_err(|error| error.during(stopped))?);
        }
        Ok(Outcome { step: step.map(Id::step), left })
    }

    fn record_intent(&self, plan: &Plan, workspace: &Workspace) -> Result<Option<i64>> {
        let store = &self.store;
        plan.running.iter().try_for_each(|call| store.close_call(call))?;
        let (session, kind, title) = (plan.session, plan.kind, plan.title.clone());
        let step = Step {
            workspace: workspace.id,
            session,
            kind,
            title,
            time: now(),
            is_complete: true,
            ..Step::default()
        };
        let step = (!plan.is_empty()).then(|| store.add_step(&step)).transpose()?;
        let left: HashSet<&Path> = plan
            .items
            .iter()
            .filter(|it| matches!(it.verdict, Verdict::Left(_) | Verdict::Kept))
            .map(|it| &*it.path)
            .collect();
        for &restore in plan.restores.iter().rev() {
            for (change, was) in
                store.marks(restore, |path| is_under(path, &plan.paths) && !left.contains(path))?
            {
                store.mark(step, change, was)?;
            }
        }
        for item in &plan.items {
            for &change in &item.changes {
                let status = match plan.partial.contains(&change) {
                    true if item.is_written() => Status::Partial,
                    true => continue,
                    false if left.contains(&*item.path) => Status::Skipped,
                    false => Status::Undone,
                };
                store.mark(step, change, status)?;
            }
        }
        let Some(step) = step else { return Ok(None) };
        for item in plan.items.iter().filter(|item| item.is_written()) {
            store.add_change(step, &item.path, &item.now, &item.want, true)?;
        }
        // A read-only directory is opened for the while. As a change to itself, it gets its mode back after a crash too.
        let mut parents: BTreeSet<&Path> = plan.paths().filter_map(Path::parent).collect();
        plan.paths().for_each(|path| _ = parents.remove(path));
        let mut looker = Looker::default();
        for parent in parents {
            if let Ok(Some(stamp)) = looker.stamp(parent)
                && stamp.is_closed_dir()
            {
                let state = State::Dir { mode: stamp.permissions() };
                store.add_change(step, parent, &state, &state, true)?;
            }
        }
        for session in store.sessions_marked_by(step)? {
            store.add_note(session, step)?;
        }
        store.set_unfinished_step(Some(step))?;
        Ok(Some(step))
    }
}
