//! What a person's directories, paths and ids stand for in the journal.

use std::path::{Path, PathBuf};

use crate::Recorder;
use crate::error::{Error, Result};
use crate::id::{Id, Of};
use crate::places::{is_scannable, physical, physical_entry, project_of};
use crate::store::{Session, Step, Workspace};
use crate::text::{headline, show, show_path};

/// Whether `path` is at or below one of `roots`, or there are none.
pub(crate) fn is_under(path: &Path, roots: &[PathBuf]) -> bool {
    roots.is_empty() || roots.iter().any(|root| path.starts_with(root))
}

/// What a person may mean by these paths: a symlink itself, what it leads to, or what was there
/// before a symlink took a directory's place.
pub(crate) fn meant_paths(directory: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
    let readings = |given: &PathBuf| {
        let path = directory.join(given);
        let itself = physical_entry(&path);
        itself.into_iter().chain([physical(&path), physical(directory).join(given)])
    };
    paths.iter().flat_map(readings).collect()
}

impl Recorder {
    /// The recorded workspace that `directory` is in.
    pub(crate) fn workspace_for(&self, directory: &Path) -> Result<Option<Workspace>> {
        let directory = physical(directory);
        let project = project_of(&directory);
        // The home directory is not the workspace of every repository below it.
        let is_repository = project.join(".git").exists();
        for above in directory
            .ancestors()
            .filter(|above| is_scannable(above) || !is_repository || *above == project)
        {
            if let Some(workspace) = self.store.workspace_at(above)?
                && self.store.latest_session(workspace.id)?.is_some()
            {
                return Ok(Some(workspace));
            }
        }
        Ok(None)
    }

    /// The conversation that is named by our id or its host's, or else the latest of the workspace.
    pub(crate) fn session_in(
        &self,
        directory: &Path,
        name: Option<&str>,
    ) -> Result<Option<Session>> {
        let workspace = self.workspace_for(directory)?;
        let Some(name) = name else {
            return workspace.map_or(Ok(None), |it| self.store.latest_session(it.id));
        };
        let found = match (self.store.session_with_key(name)?, name.parse()) {
            (None, Ok(Id { of: Of::Session, number })) => self.store.session(number)?,
            (found, _) => found,
        };
        found
            .map(Some)
            .ok_or_else(|| Error::new(format!("there is no conversation {}", show(name))))
    }

    /// The workspace of a step, a turn or a conversation.
    pub(crate) fn workspace_of(&self, id: Id) -> Result<Workspace> {
        let store = &self.store;
        let of_session = |number| Ok::<_, Error>(store.session(number)?.map(|it| it.workspace));
        let found = match id.of {
            Of::Session => of_session(id.number)?,
            Of::Turn => store.turn(id.number)?.map_or(Ok(None), |turn| of_session(turn.session))?,
            Of::Step => {
                store.step(id.number)?.map_or(Ok(None), |step| store.workspace(step.workspace))?
            }
        };
        found.ok_or_else(|| {
            Error::new(format!("there is no {id} in the store; `takeback log` lists what there is"))
        })
    }

    /// The steps that an id stands for, oldest first.
    pub(crate) fn steps_of(&self, id: Id) -> Result<Vec<Step>> {
        let (store, workspace) = (&self.store, self.workspace_of(id)?.id);
        Ok(match id.of {
            Of::Step => store.step(id.number)?.into_iter().collect(),
            Of::Turn => store.steps(workspace, Some(id.number))?,
            Of::Session => {
                let turns = store
                    .turns(id.number)?
                    .into_iter()
                    .rev()
                    .map(|turn| store.steps(workspace, Some(turn.id)));
                turns.collect::<Result<Vec<_>>>()?.concat()
            }
        })
    }

    /// A path that is not there, and never was, is mistyped.
    pub(crate) fn check_exists(&self, given: &Path, meant: &[PathBuf]) -> Result {
        for path in meant {
            if path.symlink_metadata().is_ok()
                || self.store.latest_change(path)?.is_some()
                || self.store.workspace_at(path)?.is_some()
            {
                return Ok(());
            }
        }
        Err(Error::new(format!(
            "{} does not exist, and no change to it is recorded",
            show_path(given)
        )))
    }

    /// The start of its prompt or command.
    pub(crate) fn describe(&self, id: Id) -> Result<String> {
        let text = match id.of {
            Of::Session => {
                self.store.session(id.number)?.map(|it| format!("a conversation with {}", it.host))
            }
            Of::Turn => self.store.turn(id.number)?.map(|turn| turn.prompt),
            Of::Step => self.store.step(id.number)?.map(|step| step.label()),
        };
        Ok(headline(&text.filter(|it| !it.is_empty()).unwrap_or("(no prompt)".into()), 60))
    }
}
