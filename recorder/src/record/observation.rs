//! One pass from the disk to the journal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Recorder;
use super::commit::commit;
use crate::base::error::Result;
use crate::base::places::is_scannable;
use crate::decide::Moment;
use crate::model::{Gap, OpenCall, Reach, Sample, Watch, Why, Workspace};
use crate::observe::{Blind, Budget, Observer, Skip, why_closed};
use crate::words::{files_without_copy, gap_sentence};

/// What could not be protected.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub blind: Blind,
    /// Files that were named, or that a scan had no time for, and of which there is no copy.
    pub uncopied: BTreeMap<PathBuf, Why>,
    /// Files that a call of the event's conversation changed, with no copy from before.
    pub lost: BTreeMap<PathBuf, Why>,
    /// What has been added to those calls' steps.
    pub gaps: Vec<Gap>,
}

impl Findings {
    /// What calls have done that cannot be taken back.
    pub fn losses(&self, root: &Path) -> Vec<String> {
        let mut sentences =
            files_without_copy(&self.lost, "changed and cannot be taken back", root);
        sentences.extend(self.gaps.iter().map(gap_sentence));
        sentences
    }

    /// A gap for each reason why some of the `wanted` paths could not be looked into.
    pub fn blind_spots(&self, root: &Path, wanted: impl Fn(&Path) -> bool) -> Vec<Gap> {
        let mut by_reason: BTreeMap<Why, Vec<&Path>> = BTreeMap::new();
        for (path, skip) in self.blind.iter().filter(|(path, _)| wanted(path)) {
            let why = match skip {
                Skip::Excluded => Why::Excluded,
                Skip::Unreadable => why_closed(path),
                Skip::OverBudget => Why::OverBudget,
                Skip::Restoring => Why::Changing,
                Skip::ByRule | Skip::Foreign => continue,
            };
            by_reason.entry(why).or_default().push(path);
        }

        let gap = |(why, paths)| Some(Gap::Unwatched { paths: Sample::of(paths, root)?, why });
        by_reason.into_iter().filter_map(gap).collect()
    }
}

impl Workspace {
    /// The watch for a scan of it. A root that is missing may only have moved.
    pub fn scan(&self) -> Option<Watch> {
        let can_be_scanned = is_scannable(&self.root) && self.root.is_dir();
        can_be_scanned.then(|| Watch::new(&self.root, Reach::Scan))
    }
}

impl Recorder {
    /// Records all that has changed in `watches`, within the limits of one step. `finish` gets the
    /// open calls in the same transaction, so that nobody sees a call begin or end apart from its snapshot.
    pub(super) fn observe<T>(
        &self,
        workspace: &Workspace,
        watches: &[Watch],
        moment: Moment,
        finish: impl FnOnce(Findings, &mut [OpenCall]) -> Result<T>,
    ) -> Result<T> {
        self.observe_within(Budget::of_a_step(&self.config), workspace, watches, moment, finish)
    }

    fn observe_within<T>(
        &self,
        budget: Budget,
        workspace: &Workspace,
        watches: &[Watch],
        moment: Moment,
        finish: impl FnOnce(Findings, &mut [OpenCall]) -> Result<T>,
    ) -> Result<T> {
        let progress = |what: &str, done, total| self.progress(what, done, total);
        let observer =
            Observer { store: &self.store, config: &self.config, progress: &progress, budget };
        let mut findings = Findings::default();
        let mut candidates = observer.survey(watches, &workspace.root, &mut findings.blind)?;
        let blobs = observer.read_all(&mut candidates)?;

        self.store.write(|| {
            self.store.add_blobs(blobs)?;
            let mut calls = self.store.open_calls()?;
            commit(&observer, candidates, workspace, watches, moment, &mut calls, &mut findings)?;
            finish(findings, &mut calls)
        })
    }

    /// Brings the steps of the workspace's running calls up to date, and gives those calls.
    pub(crate) fn refresh(&self, workspace: &Workspace) -> Result<Vec<OpenCall>> {
        let is_running =
            |open: &&OpenCall| open.workspace == workspace.id && !open.life.is_abandoned();
        let calls = self.store.open_calls()?;
        let running: Vec<&OpenCall> = calls.iter().filter(is_running).collect();
        if running.is_empty() {
            return Ok(Vec::new());
        }

        let watches: Vec<Watch> = running.iter().flat_map(|open| open.watches.clone()).collect();
        self.observe(workspace, &watches, Moment::default(), |_, calls| {
            Ok(calls.iter().filter(is_running).cloned().collect())
        })
    }

    /// Makes sure that what is in `watches` now is known and kept. A person who is about to overwrite
    /// it has time to wait.
    pub(crate) fn copy_current(
        &self,
        workspace: &Workspace,
        watches: impl IntoIterator<Item = Watch>,
    ) -> Result {
        let mut watches = watches.into_iter().peekable();
        // In parts, so that memory does not grow with the plan.
        while watches.peek().is_some() {
            let part: Vec<Watch> = watches.by_ref().take(4096).collect();
            self.observe_within(Budget::endless(), workspace, &part, Moment::default(), |_, _| {
                Ok(())
            })?;
        }
        Ok(())
    }
}
