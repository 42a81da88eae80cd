//! A file as it was at some moment.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::lineage::END_OF_TIME;
use crate::Recorder;
use crate::api::lookup::meant_paths;
use crate::base::error::{At, ErrorKind, Result};
use crate::base::text::{show_path, show_relative};
use crate::compare::text_of;
use crate::journal::{Access, Store};
use crate::model::{ChangeId, Id, Reach, State, Verb, Watch, Workspace, bytes};
use crate::observe::Ignores;
use crate::record::WorkspaceLock;

pub(crate) struct Version<'s> {
    store: &'s Store,
    _lock: WorkspaceLock,
    pub(super) workspace: Workspace,
    pub(super) moment: ChangeId,
    /// Its name then.
    pub path: PathBuf,
    /// A symlink, or a file of which there is a copy.
    pub state: State,
    pub notices: Vec<String>,
}

impl Version<'_> {
    /// `None` if it is binary, or too large to be held in memory.
    pub fn text(&self) -> Option<Vec<u8>> {
        text_of(self.store, &self.state)
    }

    pub fn write(&self, mut output: impl Write) -> Result {
        match (&self.state, self.state.hash()) {
            (_, Some(hash)) => self.store.copy_content(&hash, output),
            (State::Link(target, _), _) => Ok(output.write_all(bytes(target))?),
            (state, _) => {
                let held = state.file().and_then(|file| self.store.plain_file(file));
                let held = held.ok_or_else(|| ErrorKind::Damaged.error("its copy is missing"))?;
                Ok(io::copy(&mut File::open(&held).at(&held)?, &mut output).map(drop)?)
            }
        }
    }
}

impl Recorder {
    /// Just after `id`, or else now.
    pub(crate) fn version(
        &self,
        directory: &Path,
        given: &Path,
        id: Option<Id>,
    ) -> Result<Version<'_>> {
        let workspace = match id {
            Some(id) => Some(self.workspace_of(id)?),
            None => self.here(directory, None, Verb::Undo)?.map(|here| here.session.workspace),
        };
        let workspace =
            workspace.ok_or_else(|| ErrorKind::NotFound.error("nothing has been recorded here"))?;
        let lock = self.lock(workspace.id, Access::Shared)?;

        let path = self.recorded_path(directory, &workspace, given, id.is_none())?;
        let moment = id.map_or(Ok(END_OF_TIME), |id| self.kept_moment(&workspace, id))?;
        let (then, state) = self.name_and_state(&path, moment)?;

        let name = show_relative(&path, &workspace.root);
        let when = id.map_or("now".into(), |id| format!("after {id}"));
        let refusal = match (&state, state.unprotected()) {
            (State::Absent, _) => Some(format!("there is no {name} {when}")),
            (State::Dir { .. }, _) => Some(format!("{name} is a directory {when}")),
            (State::Special, _) => Some(format!("{name} is a FIFO, a socket or a device {when}")),
            (_, why) => why.map(|why| format!("there is no copy of {name} {when}: {}", why.text())),
        };
        if let Some(why) = refusal {
            return Err(ErrorKind::NotFound.error(why));
        }

        let mut notices = Vec::new();
        if then != path {
            notices.push(format!("it was {} then", show_relative(&then, &workspace.root)));
        }
        let is_ignored =
            || Ignores::at(&workspace.root, then.parent().unwrap_or(&then)).has(&then, false);
        let may_be_unscanned = id.is_some() && (!then.starts_with(&workspace.root) || is_ignored());
        if may_be_unscanned && self.store.state_after(&then, moment)?.is_none() {
            notices.push("this is the earliest that was seen of it, which may be later".into());
        }
        Ok(Version {
            store: &self.store,
            _lock: lock,
            workspace,
            moment,
            path: then,
            state,
            notices,
        })
    }

    /// A path that means nothing from `directory` may start at the workspace's top, as for git.
    fn recorded_path(
        &self,
        directory: &Path,
        workspace: &Workspace,
        given: &Path,
        wants_present: bool,
    ) -> Result<PathBuf> {
        for start in [directory, &workspace.root] {
            for path in meant_paths(&self.store, start, &[given.into()])? {
                if wants_present {
                    self.look_again(workspace, &path)?;
                }
                if self.store.first_state(&path)?.is_some() {
                    return Ok(path);
                }
            }
        }
        Err(ErrorKind::NotFound.error(format!("nothing is recorded of {}", show_path(given))))
    }

    /// A file that is new may be a renamed one, so then the whole workspace is looked at.
    fn look_again(&self, workspace: &Workspace, path: &Path) -> Result {
        if self.store.known(path)?.is_some() {
            self.copy_current(workspace, [Watch::new(path, Reach::Entry)])
        } else if path.starts_with(&workspace.root) && path.is_file() {
            self.copy_current(workspace, workspace.scan())
        } else {
            Ok(())
        }
    }

    /// A file that got its name only later is found under the one that it had.
    fn name_and_state(&self, path: &Path, moment: ChangeId) -> Result<(PathBuf, State)> {
        let state_of = |path: &Path| match self.store.state_after(path, moment)? {
            None => self.store.first_state(path).map(Option::unwrap_or_default),
            Some(state) => Ok(state),
        };

        let state = state_of(path)?;
        if !state.exists() {
            let renames = self.lineage(path, END_OF_TIME)?.into_iter().filter_map(|link| link.from);
            if let Some(removal) = renames.rev().find(|removal| removal.id > moment)
                && let former @ State::File(_) = state_of(&removal.path)?
            {
                return Ok((removal.path, former));
            }
        }
        Ok((path.into(), state))
    }
}
