//! Records a restore as a step before any file is touched, so that one which is cut off can be finished.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::is_under;
use super::plan::{Item, Plan, Verdict};
use super::write::Writer;
use crate::Recorder;
use crate::disk::Looker;
use crate::error::{Error, Result};
use crate::id::Id;
use crate::state::State;
use crate::store::{Status, Step, Workspace, bytes, now};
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
    /// Whether everything was taken back.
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
                && stamp.is_dir()
                && stamp.mode & 0o700 != 0o700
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

    /// Writes what a restoring step intends, from wherever an earlier try stopped. Gives the paths
    /// that had to be left. The caller has the store to itself.
    pub(crate) fn finish_restore(&self, step: i64) -> Result<BTreeMap<PathBuf, String>> {
        let store = &self.store;
        let mut changes = store.changes(step)?;
        changes.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
        let mut writer = Writer::new(self, step);
        let stamps = writer.write_all(&changes)?;
        store.write(|| {
            for (change, stamp) in changes.iter().zip(stamps) {
                if change.before == change.after || writer.left.contains_key(&change.path) {
                    store.remove_change(change.id)?;
                    continue;
                }
                let was_listed = !change.before.is_dir()
                    || store.known(&change.path)?.is_some_and(|it| it.is_listed);
                let known =
                    stamp.filter(|_| change.after.exists()).map(|stamp| crate::state::Known {
                        state: match &change.after {
                            State::File(file) => stamp.file(file.content),
                            other => other.clone(),
                        },
                        stamp,
                        is_settled: change.after.hash().is_none(),
                        is_listed: change.after.is_dir() && was_listed,
                    });
                store.set_known(&change.path, known.as_ref())?;
            }
            for (change, was) in store.marks(step, |path| writer.left.contains_key(path))? {
                store.mark(None, change, was)?;
            }
            store.set_unfinished_step(None)
        })?;
        Ok(writer.left)
    }
}
