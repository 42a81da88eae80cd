//! From events to steps.
//!
//! Every event that needs to, observes: it finds where the disk differs from what is known
//! (`survey`), copies those files (`read`), and records each difference for the call that explains it
//! (`attribute`).

mod attribute;
mod calls;
mod events;
mod jobs;
mod moves;
mod notes;
mod read;
mod record;
mod scope;
mod survey;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use events::Reply;
pub(crate) use events::{Action, Call, Event, Kind, may_matter};
pub(crate) use scope::Scope;

use crate::Recorder;
use crate::disk::Skip;
use crate::error::Result;
use crate::state::Why;
use crate::store::{OpenCall, Watch, Workspace};

/// Who is looking, and why.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'o> {
    pub workspace: &'o Workspace,
    pub session: Option<i64>,
    /// The call whose after-hook this is.
    pub after: Option<i64>,
    /// Time and bytes are bounded, because an agent is waiting.
    pub is_bounded: bool,
}

/// What could not be protected.
#[derive(Debug, Default)]
pub(crate) struct Gaps {
    /// Paths in what was to be watched that could not be looked at, or into.
    pub blind: BTreeMap<PathBuf, Skip>,
    /// Files that were named, or that a scan had no time for, and of which there is no copy.
    pub uncopied: BTreeMap<PathBuf, Why>,
    /// Files that a call of [`Occasion::session`] changed, with no copy from before.
    pub lost: BTreeMap<PathBuf, Why>,
    /// What else has been added to those calls' steps.
    pub said: Vec<String>,
}

impl Recorder {
    /// Records all that has changed in `watches`. `finish` runs in the same transaction, so that no
    /// other process sees a call begin or end apart from its snapshot.
    pub(crate) fn observe<T>(
        &self,
        watches: &[Watch],
        occasion: Occasion,
        finish: impl FnOnce(Gaps, &mut [OpenCall]) -> Result<T>,
    ) -> Result<T> {
        let budget = read::Budget::new(&self.config, occasion.is_bounded);
        let mut gaps = Gaps::default();
        let mut candidates =
            survey::survey(self, watches, &occasion.workspace.root, &budget, &mut gaps)?;
        let blobs = read::read_all(self, &mut candidates, &budget)?;
        self.store.write(|| {
            self.store.add_blobs(blobs)?;
            let mut calls = self.store.open_calls()?;
            attribute::record(self, candidates, watches, &mut calls, occasion, &budget, &mut gaps)?;
            finish(gaps, &mut calls)
        })
    }

    /// Brings the steps of the workspace's open calls up to date, and gives those calls. A person
    /// who is about to overwrite `more` has time to wait for all of it to be copied.
    pub(crate) fn refresh(&self, workspace: &Workspace, more: &[Watch]) -> Result<Vec<OpenCall>> {
        let is_here = |call: &&OpenCall| call.step.workspace == workspace.id;
        let calls = self.store.open_calls()?;
        let mut watches: Vec<Watch> =
            calls.iter().filter(is_here).flat_map(|it| it.watches.clone()).collect();
        watches.extend_from_slice(more);
        if watches.is_empty() {
            return Ok(Vec::new());
        }
        let occasion =
            Occasion { workspace, session: None, after: None, is_bounded: more.is_empty() };
        self.observe(&watches, occasion, |_, calls| {
            Ok(calls.iter().filter(is_here).cloned().collect())
        })
    }
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own == name)
}
