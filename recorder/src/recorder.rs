//! An open store with the user's limits: what every command starts from.

use std::cell::RefCell;
use std::path::Path;

use crate::capture::{Reply, may_matter};
use crate::config::{Config, store_directory};
use crate::disk::{is_scannable, physical, project_of};
use crate::error::{Error, Result};
use crate::hosts::{self, Payload};
use crate::id::{Id, Of};
use crate::store::{Lock, Session, Store, Workspace};
use crate::text::{show, show_path};

type Progress = Box<dyn Fn(&str, usize, usize) + Send>;

/// The recorder. Any number of them, in any number of processes, may share a store.
pub struct Recorder {
    pub(crate) store: Store,
    pub(crate) config: Config,
    progress: Option<Progress>,
    /// What was done unasked, and the user should hear of.
    pub(crate) notices: RefCell<Vec<String>>,
}

impl Recorder {
    /// Opens the store that the `takeback` command uses, with the limits and exclusions in the user's
    /// config file.
    pub fn open() -> Result<Self> {
        Self::new(&store_directory()?, Config::of_user()?)
    }

    /// Opens a store of the caller's own in `directory`, and creates it if there is none.
    ///
    /// The user's config file is not read: the limits are the defaults and nothing is excluded, unless
    /// [`Self::with_config`] says otherwise. For the user's store, use [`Self::open`].
    pub fn open_at(directory: impl AsRef<Path>) -> Result<Self> {
        Self::new(directory.as_ref(), Config::default())
    }

    /// Replaces the limits and exclusions with those in `toml`, which has the form of the config file.
    pub fn with_config(self, toml: &str) -> Result<Self> {
        Ok(Self { config: Config::parse(toml)?, ..self })
    }

    pub(crate) fn new(directory: &Path, config: Config) -> Result<Self> {
        Ok(Self {
            store: Store::open(directory)?,
            config,
            progress: None,
            notices: RefCell::default(),
        })
    }

    /// Takes one event, in the JSON that `takeback hook generic` reads.
    pub fn send(&self, event: &str) -> Result<Reply> {
        let event = hosts::generic::event(&Payload::parse(event.as_bytes())?)?;
        let event = event.filter(|event| may_matter(event, &self.store.directory));
        event.map_or(Ok(Reply::default()), |event| self.record(event))
    }

    /// `report` gets what is being done, how much of it is done, and how much there is.
    pub(crate) fn with_progress(
        self,
        report: impl Fn(&str, usize, usize) + Send + 'static,
    ) -> Self {
        Self { progress: Some(Box::new(report)), ..self }
    }

    pub(crate) fn progress(&self, what: &str, done: usize, total: usize) {
        self.progress.iter().for_each(|report| report(what, done, total));
    }

    /// The lock for reading and recording. A restore that was cut off is finished first.
    pub(crate) fn lock_shared(&self) -> Result<Lock> {
        loop {
            let lock = self.store.lock_shared()?;
            if self.store.unfinished_step()?.is_none() {
                return Ok(lock);
            }
            drop(lock);
            self.lock_alone()?;
        }
    }

    /// The lock for restoring and deleting. A restore that was cut off is finished first.
    pub(crate) fn lock_alone(&self) -> Result<Lock> {
        let lock = self.store.lock_alone()?;
        if let Some(step) = self.store.unfinished_step()? {
            let id = Id::step(step);
            let left = self
                .finish_restore(step)
                .map_err(|it| it.during(format!("cannot finish the interrupted restore {id}")))?;
            let mut notices = self.notices.borrow_mut();
            notices.push(format!("finished the interrupted restore {id}"));
            notices.extend(
                left.iter()
                    .map(|(path, why)| format!("{} was left as it is: {why}", show_path(path))),
            );
        }
        Ok(lock)
    }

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
}
