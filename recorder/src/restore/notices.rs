//! What a plan has to say besides its paths: who is in the way, and what it cannot see or reach.

use std::path::Path;

use super::select::Selection;
use crate::Recorder;
use crate::diff::Edit;
use crate::disk::git;
use crate::error::Result;
use crate::id::Id;
use crate::store::{Status, Step, StepKind};
use crate::text::{headline, show, show_path, show_relative, some_of};

impl Recorder {
    /// Names the later steps that are in the way of taking `edit` back.
    pub(super) fn blame(&self, edit: &Edit, run: &[Edit]) -> Result<String> {
        let mut later =
            self.store.later_changes(&edit.path, edit.changes.last().copied().unwrap_or(0))?;
        later.retain(|change| !run.iter().any(|it| it.changes.contains(&change.id)));
        later.dedup_by_key(|change| change.step);
        // Work that was taken back again, and the undos that did that, are seldom the cause.
        let mut standing = Vec::new();
        for change in later.iter().filter(|it| it.status != Status::Undone) {
            if self.store.step(change.step)?.is_some_and(|it| !it.kind.is_restore()) {
                standing.push(change.clone());
            }
        }
        let culprits = if standing.is_empty() { later } else { standing };
        let names: Vec<_> =
            culprits.iter().map(|it| self.name_step(it.step)).collect::<Result<_>>()?;
        Ok(match names.is_empty() {
            true => "it has changed since".into(),
            false => format!("changed since by {}", some_of(names, 3)),
        })
    }

    /// The end of a sentence that names the last step to change `path`, if there is one.
    pub(super) fn blame_latest(&self, path: &Path) -> Result<String> {
        let latest = self.store.latest_change(path)?;
        latest.map_or(Ok(String::new()), |it| Ok(format!(", since {}", self.name_step(it.step)?)))
    }

    fn name_step(&self, step: i64) -> Result<String> {
        let id = Id::step(step);
        Ok(format!("{id} ({})", self.describe(id)?))
    }

    pub(super) fn notices_for(&self, selection: &Selection) -> Result<Vec<String>> {
        let Selection { steps, running, workspace, .. } = selection;
        let mut notices = Vec::new();
        if selection.is_elsewhere {
            notices.push(format!("This is in another workspace, {}.", show_path(&workspace.root)));
        }
        for path in &selection.unmatched {
            notices.push(format!(
                "This takes nothing back at {}.",
                show_relative(path, &workspace.root)
            ));
        }
        for call in running {
            let command = headline(&call.step.title, 50);
            notices
                .push(format!("`{command}` may still be running. Going ahead counts it as ended."));
        }
        for step in steps {
            notices
                .extend(step.gaps.lines().map(|gap| format!("In {}, {gap}.", Id::step(step.id))));
        }
        notices.extend(unread_notice(steps));
        notices.extend(self.head_notice(steps, selection.has_whole_turns, &workspace.root)?);
        Ok(notices)
    }

    fn head_notice(&self, steps: &[Step], from_turn: bool, root: &Path) -> Result<Option<String>> {
        let Some(first) = steps.iter().find(|step| step.kind == StepKind::Call) else {
            return Ok(None);
        };
        // A commit changes no file, so it has no step: only the turn knows where HEAD was before it.
        let turn =
            first.turn.filter(|_| from_turn).map_or(Ok(None), |turn| self.store.turn(turn))?;
        let (then, now) = (turn.and_then(|turn| turn.head).or(first.head.clone()), git::head(root));
        Ok(then.zip(now).filter(|(then, now)| then != now).map(|(then, now)| {
            let [then, now] = [then, now].map(show);
            format!("git's HEAD has moved from {then} to {now}. Only files go back; HEAD stays.")
        }))
    }
}

/// Names those of the steps that may have done more than was recorded.
pub(crate) fn unread_notice(steps: &[Step]) -> Option<String> {
    let unread = steps.iter().filter(|step| !step.is_complete);
    let ids = some_of(unread.map(|step| Id::step(step.id).to_string()), 5);
    (!ids.is_empty()).then(|| {
        format!(
            "{ids} ran code that could not be read. \
             What that did in ignored folders or outside the project was not seen."
        )
    })
}
