//! One pass from the disk to the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Recorder;
use super::commit::{Scene, commit};
use super::pieces::Repositories;
use super::saves::commit_saves;
use crate::base::error::Result;
use crate::base::places::is_scannable;
use crate::decide::Moment;
use crate::journal::Flag;
use crate::model::{Gap, OpenCall, Reach, Sample, StepId, Watch, Why, Workspace, Worth};
use crate::observe::{
    Blind, Budget, Candidate, Imminent, Looker, Observer, Respelled, Shortcut, Skip, identity_at,
    why_closed,
};
use crate::words::{files_without_copy, gap_sentence, past_allowance};

/// Why the disk is looked at.
pub(super) enum Occasion<'o> {
    Call(Imminent<'o>),
    /// Of the moment's call.
    Return {
        exit: Option<i64>,
    },
    Event,
    Restore,
}

/// What could not be protected.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub blind: Blind,
    pub respelled: Respelled,
    /// Files that were named, or that a scan had no time for, and of which there is no copy.
    pub uncopied: BTreeMap<PathBuf, Why>,
    /// Files that a call of the event's conversation changed, with no copy from before.
    pub lost: BTreeMap<PathBuf, Why>,
    /// What has been added to those calls' steps.
    pub gaps: Vec<Gap>,
    /// Some files are held without a copy.
    pub has_held: bool,
    /// Holds what no call explains.
    pub users_step: Option<StepId>,
    /// Paths that the next scan has to look at, even if there is no event.
    pub doubts: Vec<PathBuf>,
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
            let Some(why) = why_blind(path, *skip) else { continue };
            by_reason.entry(why).or_default().push(path);
        }

        let gap = |(why, paths)| Some(Gap::Unwatched { paths: Sample::of(paths, root)?, why });
        by_reason.into_iter().filter_map(gap).collect()
    }
}

/// `None` for a folder that is left out on purpose.
pub(super) fn why_blind(path: &Path, skip: Skip) -> Option<Why> {
    match skip {
        Skip::Excluded => Some(Why::Excluded),
        Skip::Unreadable => Some(why_closed(path)),
        Skip::InCloud => Some(Why::InCloud),
        Skip::OverBudget => Some(Why::OverBudget),
        Skip::TooMany => Some(Why::TooMany),
        Skip::Restoring => Some(Why::Changing),
        Skip::ByRule | Skip::Foreign => None,
    }
}

impl Workspace {
    /// Whether its folder is still at its root.
    pub fn is_in_place(&self) -> bool {
        self.identity.map_or_else(|| self.root.exists(), |own| identity_at(&self.root) == Some(own))
            && Looker::default().other_spelling(&self.root).is_none()
    }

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
        self.observe_for(Occasion::Event, workspace, watches, moment, finish)
    }

    pub(super) fn observe_for<T>(
        &self,
        occasion: Occasion,
        workspace: &Workspace,
        watches: &[Watch],
        moment: Moment,
        finish: impl FnOnce(Findings, &mut [OpenCall]) -> Result<T>,
    ) -> Result<T> {
        let (store, root) = (&self.store, &workspace.root);
        let scanned: BTreeSet<&Path> =
            watches.iter().filter(|watch| watch.reach.is_scan()).map(|it| &*it.path).collect();
        let watcher = scanned.first().and_then(|_| self.watcher());
        let mut shortcuts = Vec::new();
        if let Some(watcher) = &watcher {
            for root in scanned {
                shortcuts.extend(Shortcut::ask(watcher, root)?);
            }
        }

        let config = &self.config;
        let (budget, imminent, exit) = match occasion {
            Occasion::Call(call) => (Budget::of_a_step(config), Some(call), None),
            Occasion::Return { exit } => (Budget::of_a_step(config), None, exit),
            Occasion::Event => (Budget::of_a_step(config), None, None),
            Occasion::Restore => (Budget::endless(), None, None),
        };
        let progress = |what: &str, done, total| self.progress(what, done, total);
        let observer = Observer { progress: &progress, imminent, ..self.observer(root, budget) };

        let mut findings = Findings::default();
        let mut tops = Vec::new();
        let Findings { blind, respelled, .. } = &mut findings;
        let (mut candidates, blobs) =
            observer.look(watches, blind, &mut tops, respelled, &mut shortcuts)?;
        let mut repositories = Repositories::read(&observer, watches, tops)?;
        if moment.session.is_some() || self.is_watchers_own {
            self.tell_of_allowance(&candidates, root);
        }
        let result = store.write(|| {
            store.add_blobs(blobs)?;
            let mut calls = store.open_calls()?;
            for open in &mut calls {
                if Some(open.call.id) == moment.returning {
                    open.call.exit = exit;
                }
                if findings.respelled.extend(&mut open.watches) {
                    store.save_call(open)?;
                }
            }
            let scene = Scene { observer: &observer, workspace, watches, moment };
            commit_saves(&scene, &mut candidates, &mut calls, &mut findings)?;
            commit(&scene, candidates, &mut calls, &mut findings)?;
            if !findings.doubts.is_empty() {
                let versions = [store.known_version()?, store.doubt_known()?];
                shortcuts.iter_mut().for_each(|it| it.note_doubts(&findings.doubts, versions));
            }
            repositories.commit(store, workspace, moment, &mut calls, &mut findings)?;
            finish(findings, &mut calls)
        })?;
        repositories.release();
        if let Some(watcher) = &watcher {
            shortcuts.into_iter().try_for_each(|shortcut| shortcut.report(watcher, store))?;
        }
        Ok(result)
    }

    pub(super) fn observer<'o>(&'o self, root: &'o Path, budget: Budget) -> Observer<'o> {
        Observer {
            store: &self.store,
            config: &self.config,
            workspace: root,
            excluded: self.config.exclude.in_workspace(root),
            rebuildable: self.config.rebuildable.in_workspace(root),
            progress: &|_, _, _| (),
            budget,
            imminent: None,
        }
    }

    /// Once for each place in the workspace's top.
    fn tell_of_allowance(&self, candidates: &[Candidate], root: &Path) {
        let is_refused = |file: &&Candidate| {
            file.new.as_ref().is_some_and(|new| new.state.uncopied() == Some(Why::PastAllowance))
        };
        let mut places: BTreeMap<&Path, (usize, u64)> = BTreeMap::new();
        for file in candidates.iter().filter(is_refused).filter(|it| it.worth != Worth::Rebuildable)
        {
            let top = file.path.ancestors().find(|above| above.parent() == Some(root));
            let (files, bytes) = places.entry(top.unwrap_or(&file.path)).or_default();
            (*files, *bytes) = (*files + 1, bytes.saturating_add(file.size()));
        }

        let directory = &self.store.directory;
        places.retain(|place, _| {
            Flag::told(directory, "allowance", &place.to_string_lossy()).set_first()
        });
        if let Some(sample) = Sample::of(places.keys(), root) {
            let (files, bytes): (Vec<usize>, Vec<u64>) = places.into_values().unzip();
            let bytes = bytes.into_iter().fold(0, u64::saturating_add);
            self.notices.borrow_mut().push(past_allowance(files.iter().sum(), bytes, &sample));
        }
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

    /// Makes sure that what is in `watches` now is known. A person who is about to overwrite it has
    /// time to wait.
    pub(crate) fn copy_current(
        &self,
        workspace: &Workspace,
        watches: impl IntoIterator<Item = Watch>,
    ) -> Result {
        let mut watches = watches.into_iter().peekable();
        // In parts, so that memory does not grow with the plan.
        while watches.peek().is_some() {
            let part: Vec<Watch> = watches.by_ref().take(4096).collect();
            self.observe_for(
                Occasion::Restore,
                workspace,
                &part,
                Moment::default(),
                |_, _| Ok(()),
            )?;
        }
        Ok(())
    }
}
