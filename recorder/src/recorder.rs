//! An open store with the user's limits: what every command starts from.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::Result;
use crate::id::Id;
use crate::store::{Lock, Store, store_directory};
use crate::text::show_path;
use crate::write;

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

    fn new(directory: &Path, config: Config) -> Result<Self> {
        Ok(Self {
            store: Store::open(directory)?,
            config,
            progress: None,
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

    /// Writes what a restoring step intends, and gives the paths that had to be left.
    pub(crate) fn finish_restore(&self, step: i64) -> Result<BTreeMap<PathBuf, String>> {
        write::finish(&self.store, step, &|what, done, total| self.progress(what, done, total))
    }
}
