//! An open store with the user's limits: what every event and command starts from.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::config::{Config, Watching};
use crate::base::error::Result;
use crate::base::text::show_path;
use crate::journal::{Access, Flag, Lock, Store, for_this_machine, store_directory};
use crate::model::{Id, Session, StepId, WorkspaceId};
use crate::watcher::Link;
use crate::write;

type Progress = Box<dyn Fn(&str, usize, usize) + Send>;

/// The recorder. Any number of them, in any number of processes, may share a store.
pub struct Recorder {
    pub(crate) store: Store,
    pub(crate) config: Config,
    pub(super) progress: Option<Progress>,
    /// It does a chore in the watcher.
    pub(super) is_watchers_own: bool,
    /// What the user should hear of, and has not asked about.
    pub(crate) notices: RefCell<Vec<String>>,
}

/// A workspace's lock, and a share of the store's.
pub(crate) struct WorkspaceLock {
    _workspace: Lock,
    _store: Lock,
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
        Self::new(&for_this_machine(directory.as_ref()), Config::default())
    }

    /// Replaces the limits and exclusions with those in `toml`, which has the form of the config file.
    pub fn with_config(self, toml: &str) -> Result<Self> {
        Ok(Self { config: Config::parse(toml)?, ..self })
    }

    fn new(directory: &Path, config: Config) -> Result<Self> {
        let store = Store::open(directory)?;
        Ok(Self {
            store,
            config,
            progress: None,
            is_watchers_own: false,
            notices: RefCell::default(),
        })
    }

    /// `report` gets what is being done, how much of it is done, and how much there is.
    pub(crate) fn with_progress(
        self,
        report: impl Fn(&str, usize, usize) + Send + 'static,
    ) -> Self {
        Self { progress: Some(Box::new(report)), ..self }
    }

    /// `None` if the user wants none.
    pub(crate) fn watcher(&self) -> Option<Link> {
        let link = if self.is_watchers_own { Link::of_a_chore } else { Link::to };
        (self.config.watching() != Watching::Never).then(|| link(&self.store.directory))
    }

    pub(crate) fn progress(&self, what: &str, done: usize, total: usize) {
        self.progress.iter().for_each(|report| report(what, done, total));
    }

    /// For what holds for call after call, or for as long as a background command runs.
    pub(super) fn tell_once(&self, session: &Session, sentences: impl IntoIterator<Item = String>) {
        let is_news = |sentence: &String| {
            Flag::told(&self.store.directory, &session.key, sentence).set_first()
        };
        self.notices.borrow_mut().extend(sentences.into_iter().filter(is_news));
    }

    /// Shared for reading and recording, or alone for restoring. A restore that was cut off in this
    /// workspace is finished first.
    pub(crate) fn lock(&self, workspace: WorkspaceId, access: Access) -> Result<WorkspaceLock> {
        loop {
            let store = self.store.lock(Access::Shared)?;
            let own = self.store.lock_workspace(workspace, access)?;
            match self.store.unfinished_restore(workspace)? {
                Some(_) if access == Access::Shared => {
                    drop((own, store));
                    self.lock(workspace, Access::Alone)?;
                    continue;
                }
                Some(step) => self.finish_interrupted_restore(workspace, step)?,
                None => {}
            }
            return Ok(WorkspaceLock { _workspace: own, _store: store });
        }
    }

    /// For deleting contents. Restores that were cut off are finished first, where they can be.
    pub(crate) fn lock_store(&self) -> Result<Lock> {
        let lock = self.store.lock(Access::Alone)?;
        for (workspace, step) in self.store.unfinished_restores()? {
            match self.finish_interrupted_restore(workspace, step) {
                Err(error) if error.as_damage().is_some() => return Err(error),
                Err(error) => self.notices.borrow_mut().push(error.to_string()),
                Ok(()) => {}
            }
        }
        Ok(lock)
    }

    fn finish_interrupted_restore(&self, workspace: WorkspaceId, step: StepId) -> Result {
        let id = Id::step(step);
        let left = self
            .finish_restore(workspace, step, true)
            .map_err(|error| error.during(format!("cannot finish the interrupted restore {id}")))?;

        let mut notices = self.notices.borrow_mut();
        notices.push(format!("finished the interrupted restore {id}"));
        for (path, why) in left {
            notices.push(format!("{} was left as it is: {why}", show_path(&path)));
        }
        Ok(())
    }

    /// Writes what a restoring step intends, and gives the paths that had to be left.
    pub(crate) fn finish_restore(
        &self,
        workspace: WorkspaceId,
        step: StepId,
        is_resumed: bool,
    ) -> Result<BTreeMap<PathBuf, String>> {
        let progress = |what: &str, done, total| self.progress(what, done, total);
        let root = self.store.workspace(workspace)?.map(|own| own.root).unwrap_or_default();
        write::finish(
            &self.store,
            workspace,
            step,
            is_resumed,
            &self.config.exclude.in_workspace(&root),
            &progress,
        )
    }
}
