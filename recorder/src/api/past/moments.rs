//! Where ids lie among the changes.

use std::fmt;

use crate::Recorder;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::places::is_scannable;
use crate::model::{ChangeId, Id, Of, Reach, Watch, Workspace, repository_holding};

/// From just after one id to just after another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// Without it, from the start of what is kept.
    pub from: Option<Id>,
    /// Without it, until now.
    pub to: Option<Id>,
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = |id: Option<Id>| id.map(|id| id.to_string()).unwrap_or_default();
        write!(f, "{}..{}", end(self.from), end(self.to))
    }
}

fn no_moment(id: Id) -> Error {
    let why = if let Of::Step(_) = id.0 { "changed nothing" } else { "has no turns" };
    ErrorKind::Input.error(format!("{id} {why}, so it marks no moment"))
}

impl Recorder {
    /// The end of a step, a turn, or a conversation's last turn.
    pub(in crate::api) fn moment_after(&self, id: Id) -> Result<ChangeId> {
        let store = &self.store;
        let turn = match id.0 {
            Of::Step(step) => {
                let last = store.last_change_of(step)?.or(self.moment_of_bookmark(id)?);
                return last.ok_or_else(|| no_moment(id));
            }
            Of::Turn(turn) => store.turn(turn)?,
            Of::Session(session) => store.last_turn(session)?,
        };

        let turn = turn.ok_or_else(|| no_moment(id))?;
        match turn.end {
            Some(end) => Ok(end),
            None => {
                let last = store.last_change_of_turn(self.workspace_of(id)?.id, turn.id)?;
                Ok(last.unwrap_or(turn.start))
            }
        }
    }

    /// The start of a step, a turn, or a conversation's first turn.
    pub(in crate::api) fn moment_before(&self, id: Id) -> Result<ChangeId> {
        let store = &self.store;
        let moment = match id.0 {
            Of::Step(step) => match store.first_change_of(step)? {
                Some(first) => Some(ChangeId(first.0 - 1)),
                None => self.moment_of_bookmark(id)?,
            },
            Of::Turn(turn) => store.turn(turn)?.map(|turn| turn.start),
            Of::Session(session) => store.turns(session)?.last().map(|turn| turn.start),
        };
        moment.ok_or_else(|| no_moment(id))
    }

    pub(crate) fn is_bookmark(&self, id: Id) -> Result<bool> {
        Ok(self.moment_of_bookmark(id)?.is_some())
    }

    fn moment_of_bookmark(&self, id: Id) -> Result<Option<ChangeId>> {
        let Of::Step(step) = id.0 else { return Ok(None) };
        Ok(self.store.step(step)?.and_then(|step| Some(step.bookmark()?.1)))
    }

    /// As [`Self::moment_after`], if all that came after it is still there.
    pub(super) fn kept_moment(&self, workspace: &Workspace, id: Id) -> Result<ChangeId> {
        let moment = self.moment_after(id)?;
        if self.workspace_of(id)?.id != workspace.id {
            Err(ErrorKind::Input.error(format!("{id} is in another workspace")))
        } else if moment < workspace.horizon {
            Err(ErrorKind::Refused.error(format!("some of what came after {id} is no longer kept")))
        } else {
            Ok(moment)
        }
    }

    pub(in crate::api) fn workspace_of_span(&self, span: Span) -> Result<Workspace> {
        let id = span.from.or(span.to).ok_or_else(|| ErrorKind::Input.error("a range needs an id"));
        self.workspace_of(id?)
    }

    /// The first may be the later one. The caller has the workspace's lock.
    pub(in crate::api) fn ends_of(
        &self,
        workspace: &Workspace,
        Span { from, to }: Span,
    ) -> Result<[ChangeId; 2]> {
        let from = from.map_or(Ok(workspace.horizon), |id| self.kept_moment(workspace, id))?;
        let to = match to {
            Some(id) => self.kept_moment(workspace, id)?,
            None => self.catch_up(workspace).and_then(|()| self.store.last_change())?,
        };
        Ok([from, to])
    }

    /// Records what the user has changed since the last hook, so that the newest moment is now.
    pub(in crate::api) fn catch_up(&self, workspace: &Workspace) -> Result {
        let scan = is_scannable(&workspace.root).then(|| Watch::new(&workspace.root, Reach::Scan));
        self.copy_current(workspace, scan)?;

        // A recorded file that is ignored, or outside the workspace, may have been edited unseen.
        let recorded = self.store.changed_paths(workspace.id)?.into_iter();
        let recorded = recorded.filter(|path| repository_holding(path).is_none());
        self.copy_current(workspace, recorded.map(|path| Watch::new(path, Reach::Entry)))
    }
}
