//! Records each difference for the call that explains it, or else as an external change.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::moves::Moves;
use super::read::{Budget, Limit, read};
use super::scope::name_matches;
use super::survey::Candidate;
use super::{Gaps, Occasion, is_named, notes};
use crate::Recorder;
use crate::clock::now;
use crate::disk::{Listing, Looker, Skip};
use crate::error::Result;
use crate::state::{Known, State, Why};
use crate::store::{Change, Life, OpenCall, Packer, Reach, Step, Store, Watch};
use crate::text::{show_relative, some_of};

/// After this many seconds, another conversation's call no longer has first claim on what it named:
/// its agent may have died.
const CLAIM_SECONDS: i64 = 10 * 60;

impl OpenCall {
    fn watches_at<'w>(&'w self, path: &'w Path) -> impl Iterator<Item = &'w Watch> {
        let start = self.watches.partition_point(|watch| *watch.path < *path);
        self.watches.iter().skip(start).take_while(move |watch| watch.path == path)
    }

    /// Whether the call said that it may change `path`, and that was looked at before it began.
    pub(super) fn names(&self, path: &Path, was_seen: bool) -> bool {
        // An entry is looked at by its name, even in a directory that cannot be listed.
        let has = |reach| self.watches_at(path).any(|watch| watch.reach == reach);
        if has(Reach::Entry) && !has(Reach::Blind) {
            return true;
        }
        let (mut is_named, mut child) = (false, None);
        for above in path.ancestors() {
            for watch in self.watches_at(above) {
                is_named |= match watch.reach {
                    Reach::Blind if child.is_some() || !was_seen => return false,
                    Reach::Entry => child.is_none(),
                    Reach::Tree | Reach::WholeTree => true,
                    Reach::Children => {
                        child.is_some_and(|child| name_matches(&watch.pattern, child))
                    }
                    _ => false,
                };
            }
            child = Some(above);
        }
        is_named
    }
}

/// What a directory was before this observation: `None` if nothing was known there.
type WasListed = Option<bool>;

struct Attribution<'a> {
    store: &'a Store,
    calls: &'a mut [OpenCall],
    occasion: Occasion<'a>,
    /// What this observation covers with all below it.
    roots: Vec<&'a Path>,
    directories: HashMap<PathBuf, WasListed>,
    external: Option<i64>,
    moves: Moves,
    /// For each call, by its place in the list, the files that it brought in from outside.
    brought: BTreeMap<usize, Vec<Box<Path>>>,
    gaps: &'a mut Gaps,
}

/// Runs with the journal locked.
pub(super) fn record(
    recorder: &Recorder,
    candidates: Vec<Candidate>,
    watches: &[Watch],
    calls: &mut [OpenCall],
    occasion: Occasion,
    budget: &Budget,
    gaps: &mut Gaps,
) -> Result {
    let store = &recorder.store;
    let scanned = watches.iter().filter(|watch| watch.reach.is_scan()).map(|watch| &*watch.path);
    let roots = scanned.chain([&*occasion.workspace.root]).collect();
    let mut attribution = Attribution {
        store,
        calls,
        occasion,
        roots,
        directories: HashMap::new(),
        external: None,
        moves: Moves::among(&candidates),
        brought: BTreeMap::new(),
        gaps,
    };
    let (mut looker, mut packer) = (Looker::default(), Packer::new(&store.directory));
    for mut candidate in candidates {
        // Other hooks and commands have run since the survey.
        let known = store.known(&candidate.path)?;
        let is_overtaken = known != candidate.old;
        candidate.old = known;
        let mut claim = attribution.claim(&candidate)?;
        if is_overtaken || claim != Claim::FirstSight {
            let Ok(stamp) = looker.stamp(&candidate.path) else {
                attribution.gaps.blind.insert(candidate.path.into(), Skip::Unreadable);
                continue;
            };
            let differs = |a: &Option<Known>, b: &Option<Known>| {
                a.as_ref().map(|it| &it.state) != b.as_ref().map(|it| &it.state)
            };
            if stamp != candidate.new.as_ref().map(|new| new.stamp)
                || is_overtaken && differs(&candidate.old, &candidate.new)
            {
                candidate.set_stamp(stamp);
                store.add_blobs(read(&mut candidate, &mut packer, &recorder.config, budget))?;
                claim = attribution.claim(&candidate)?;
            }
        }
        attribution.record(candidate, claim)?;
    }
    attribution.say_what_was_brought()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Claim {
    /// Nobody knows what was there before, as when an ignore rule has changed.
    FirstSight,
    External,
    /// The call, by its place in the list, and whether it named the path.
    Call(usize, bool),
}

impl Attribution<'_> {
    fn claim(&mut self, candidate: &Candidate) -> Result<Claim> {
        let (path, was_seen) = (&*candidate.path, candidate.old.is_some());
        let mut best = None;
        for index in 0..self.calls.len() {
            let call = &self.calls[index];
            let (is_own, is_foreground) =
                (Some(call.id) == self.occasion.after, call.life < Life::Lingering);
            let is_near = call.step.session == self.occasion.session;
            let is_fresh = is_own || is_near || now() - call.step.time < CLAIM_SECONDS;
            let names = call.names(path, was_seen);
            let scans = call
                .watches
                .iter()
                .filter(|watch| watch.reach.is_scan() && path.starts_with(&watch.path));
            let scans: Vec<Watch> = if names { Vec::new() } else { scans.cloned().collect() };
            let mut is_worktree = false;
            let mut is_watched = names;
            for scan in scans {
                if self.was_watched(path, &scan.path)? {
                    is_watched = true;
                    is_worktree |= scan.reach == Reach::Worktree && !candidate.is_ignored;
                }
            }
            let rank = (names && is_fresh, is_own, is_foreground, is_near, index);
            if is_watched && best.is_none_or(|(other, _)| rank > other) {
                best = Some((
                    rank,
                    Claim::Call(index, is_own && is_foreground && (names || is_worktree)),
                ));
            }
        }
        if let Some((_, claim)) = best {
            return Ok(claim);
        }
        let mut is_news = was_seen;
        for index in 0..self.roots.len() {
            is_news = is_news || self.was_watched(path, self.roots[index])?;
        }
        Ok(if is_news { Claim::External } else { Claim::FirstSight })
    }

    /// Whether the last scan of `root` would have seen `path`.
    fn was_watched(&mut self, path: &Path, root: &Path) -> Result<bool> {
        if !path.starts_with(root) || self.was_listed(root)? != Some(true) {
            return Ok(false);
        }
        for above in path
            .ancestors()
            .skip(1)
            .take_while(|above| above.as_os_str().len() > root.as_os_str().len())
        {
            if self.was_listed(above)? == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn was_listed(&mut self, directory: &Path) -> Result<WasListed> {
        if let Some(&was) = self.directories.get(directory) {
            return Ok(was);
        }
        let was = listed(self.store.known(directory)?.as_ref());
        self.directories.insert(directory.to_owned(), was);
        Ok(was)
    }

    fn record(&mut self, candidate: Candidate, claim: Claim) -> Result {
        let Candidate { path, old, mut new, listing, limit, .. } = candidate;
        let is_dir = |known: &Option<Known>| known.as_ref().is_some_and(|it| it.state.is_dir());
        if is_dir(&old) || is_dir(&new) {
            self.directories.entry(path.to_path_buf()).or_insert(listed(old.as_ref()));
        }
        if let Some(new) = &mut new {
            new.is_listed = new.state.is_dir()
                && match listing {
                    // Where there was no directory, there was nothing in it.
                    Listing::NotTried => listed(old.as_ref()).unwrap_or(claim != Claim::FirstSight),
                    _ => listing == Listing::Listed,
                };
            if let Some(why) =
                new.state.uncopied().filter(|&why| limit == Limit::Named || why == Why::OverBudget)
            {
                self.gaps.uncopied.insert(path.to_path_buf(), why);
            }
        }
        if old != new {
            self.store.set_known(&path, new.as_ref())?;
        }
        let was_unlisted = listed(old.as_ref()) == Some(false);
        let before = old.map(|old| old.state).unwrap_or_default();
        if new.as_ref().map_or(!before.exists(), |new| new.is(&before)) {
            return self.complete_history(&path, &before, new);
        }
        // The call did not make it, and removing it would leave it nowhere.
        if let (Claim::Call(index, _), Some(new), false) = (claim, &new, before.exists())
            && self.moves.came_from_outside(&path, new, self.calls[index].step.time)
            && (!self.calls[index].names(&path, true)
                || self.calls[index].watches.iter().any(|it| it.reach == Reach::Blind))
        {
            self.brought.entry(index).or_default().push(path);
            return Ok(());
        }
        let after = new.map(|new| new.state).unwrap_or_default();
        // Putting back or taking away the bare directory would only do harm.
        let is_bare = listing == Listing::Skipped(Skip::ByRule) || was_unlisted;
        let is_mere_shell = is_bare && (is_named(&path, ".git") || is_named(&path, "__pycache__"));
        let (step, is_near, is_named) = match claim {
            Claim::FirstSight => return Ok(()),
            _ if is_mere_shell && (after.exists() || !is_named(&path, ".git")) => return Ok(()),
            Claim::External => (self.external_step()?, false, false),
            Claim::Call(index, is_named) => {
                let call = &mut self.calls[index];
                (self.store.step_for(call)?, call.step.session == self.occasion.session, is_named)
            }
        };
        if let Some(why) = before.uncopied().filter(|_| {
            is_near
                && (after.exists() || !self.moves.is_elsewhere(&before))
                && !before.has_content_of(&after)
        }) {
            self.gaps.lost.insert(path.to_path_buf(), why);
        }
        let was_only_emptied =
            matches!(claim, Claim::Call(index, _) if self.calls[index].names(&path, false));
        if was_unlisted && !after.is_dir() && !was_only_emptied {
            let gap = format!(
                "{} was removed, and what it held was not watched",
                show_relative(&path, &self.occasion.workspace.root)
            );
            self.store.add_gap(step, &gap)?;
            self.gaps.said.extend(is_near.then_some(gap));
        }
        if !is_mere_shell {
            self.store.add_change(step, &path, &before, &after, is_named)?;
        }
        Ok(())
    }

    fn say_what_was_brought(self) -> Result {
        for (index, paths) in self.brought {
            let paths = paths.iter().map(|it| show_relative(it, &self.occasion.workspace.root));
            let paths = some_of(paths, notes::PATHS_FOR_USER);
            let gap = format!("{paths} came from a place that was not watched, and will stay");
            let call = &mut self.calls[index];
            self.store.add_gap(self.store.step_for(call)?, &gap)?;
            self.gaps.said.extend((call.step.session == self.occasion.session).then_some(gap));
        }
        Ok(())
    }

    /// A file that was only watched has been copied after all, so the change that made it has its content.
    fn complete_history(&self, path: &Path, before: &State, new: Option<Known>) -> Result {
        let Some(new) = new.filter(|new| before.uncopied().is_some() && new.state.hash().is_some())
        else {
            return Ok(());
        };
        match self.store.latest_change(path)?.filter(|change| change.after == *before) {
            Some(change) => self.store.update_change(&Change { after: new.state, ..change }),
            None => Ok(()),
        }
    }

    fn external_step(&mut self) -> Result<i64> {
        if let Some(step) = self.external {
            return Ok(step);
        }
        let step = Step {
            workspace: self.occasion.workspace.id,
            time: now(),
            is_complete: true,
            ..Step::default()
        };
        Ok(*self.external.insert(self.store.add_step(&step)?))
    }
}

fn listed(known: Option<&Known>) -> WasListed {
    known.map(|known| known.is_listed || !known.state.is_dir())
}
