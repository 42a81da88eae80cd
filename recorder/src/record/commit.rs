//! Writes each difference into the step of whoever made it. All of this runs in one transaction.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::observation::Findings;
use super::pieces::users_step;
use crate::base::clock::now;
use crate::base::error::Result;
use crate::base::places::is_scannable;
use crate::decide::{
    Author, Claim, Moment, Sighting, author, is_named_as_a_log, looks_like_a_log, names,
};
use crate::journal::{Packer, Store};
use crate::model::{
    CallId, Change, Content, File, Gap, Known, Life, NewChange, OpenCall, Reach, Sample, StepId,
    Watch, Why, Workspace, Worth, has_name,
};
use crate::observe::{
    Arrivals, Candidate, Ignores, Listing, Looker, Observer, Skip, identity_at,
    is_made_anew_and_empty,
};
use crate::write::is_draft;

struct Commit<'c> {
    store: &'c Store,
    workspace: &'c Workspace,
    moment: Moment,
    time: i64,
    calls: &'c mut [OpenCall],
    findings: &'c mut Findings,
    /// The directories that this observation or an open call scans.
    roots: BTreeSet<PathBuf>,
    /// Whether each directory was listed before this observation. `None` if nothing was known there.
    was_listed: HashMap<PathBuf, Option<bool>>,
    ignores: HashMap<PathBuf, Ignores>,
    arrivals: Arrivals,
    /// They are written last, so that a turn which ends here can end before them.
    users_changes: Vec<Change>,
    suspects: BTreeSet<CallId>,
    /// By their prints, the files that were only watched and have been copied after all.
    first_copies: HashMap<u64, Content>,
    moved_in: BTreeMap<CallId, Vec<PathBuf>>,
    relinked: BTreeMap<CallId, Vec<PathBuf>>,
    /// By who removed them. `None` is the user.
    removed_unlisted: BTreeMap<Option<CallId>, Vec<PathBuf>>,
}

/// What an observation looks at, and when.
#[derive(Clone, Copy)]
pub(super) struct Scene<'s> {
    pub observer: &'s Observer<'s>,
    pub workspace: &'s Workspace,
    pub watches: &'s [Watch],
    pub moment: Moment,
}

pub(super) fn commit(
    &Scene { observer, workspace, watches, moment }: &Scene,
    candidates: Vec<Candidate>,
    calls: &mut [OpenCall],
    findings: &mut Findings,
) -> Result {
    if candidates.is_empty() {
        return Ok(());
    }

    // With room for more copies, files that have none get another try.
    let copied = |known: &Option<Known>| {
        known.as_ref().filter(|it| it.is_precaution).map_or(0, |it| i128::from(it.stamp.size))
    };
    let freed: i128 = candidates.iter().map(|it| copied(&it.old) - copied(&it.new)).sum();
    if freed > (observer.config.max_precaution_size / 64).into() {
        findings.doubts.push(workspace.root.clone());
    }

    let store = observer.store;
    let all_watches = watches.iter().chain(calls.iter().flat_map(|open| &open.watches));
    let scanned = all_watches.filter(|watch| watch.reach.is_scan()).map(|watch| &watch.path);
    let mut commit = Commit {
        store,
        workspace,
        moment,
        time: now(),
        roots: scanned.chain([&workspace.root]).cloned().collect(),
        calls,
        findings,
        was_listed: HashMap::new(),
        ignores: HashMap::new(),
        arrivals: Arrivals::among(&candidates),
        users_changes: Vec::new(),
        suspects: BTreeSet::new(),
        first_copies: HashMap::new(),
        moved_in: BTreeMap::new(),
        relinked: BTreeMap::new(),
        removed_unlisted: BTreeMap::new(),
    };

    let restores: Vec<StepId> =
        store.unfinished_restores()?.iter().map(|(_, step)| *step).collect();
    let (mut looker, mut packer) = (Looker::default(), Packer::new(store));
    for mut candidate in candidates {
        if is_being_restored(store, &restores, &candidate.path)? {
            commit.pass_over(&candidate.path, Skip::Restoring);
            continue;
        }

        // Other hooks and commands have run since the survey.
        let known = store.known(&candidate.path)?;
        let is_overtaken = known != candidate.old;
        candidate.old = known;

        let mut author = commit.author_of(&candidate)?;
        if !candidate.is_past && (is_overtaken || author != Author::FirstSight) {
            let Ok(stamp) = looker.stamp(&candidate.path) else {
                commit.pass_over(&candidate.path, Skip::Unreadable);
                continue;
            };
            let [old, new] = [&candidate.old, &candidate.new].map(Option::as_ref);
            let differs = old.map(|old| &old.state) != new.map(|new| &new.state);
            if stamp != new.map(|new| new.stamp) || is_overtaken && differs {
                candidate.set_stamp(stamp);
                store.add_blobs(observer.read(&mut candidate, &mut packer))?;
                author = commit.author_of(&candidate)?;
            }
        }
        commit.record(candidate, author)?;
    }
    commit.finish()
}

/// Workspaces can overlap, and a restore in another has no lock on this one.
fn is_being_restored(store: &Store, restores: &[StepId], path: &Path) -> Result<bool> {
    if restores.is_empty() {
        return Ok(false);
    }
    Ok(restores.iter().any(|&step| is_draft(path, step))
        || store.latest_change(path)?.is_some_and(|change| restores.contains(&change.step)))
}

fn listed(known: Option<&Known>) -> Option<bool> {
    known.map(|known| known.is_listed || !known.state.is_dir())
}

/// Another file has taken its place, and differs only in the names that it shares its content with.
fn is_relinked(old: &Known, new: &Known) -> bool {
    let shared = |known: &Known| known.state.file().map(|file| file.shared);
    old.state == new.state && old.stamp.inode != new.stamp.inode && shared(old) != shared(new)
}

impl Commit<'_> {
    fn pass_over(&mut self, path: &Path, skip: Skip) {
        self.findings.blind.insert(path.into(), skip);
        self.findings.doubts.push(path.into());
    }

    fn author_of(&mut self, candidate: &Candidate) -> Result<Author> {
        let roots = std::mem::take(&mut self.roots);
        let mut scanned_from = Vec::new();
        for root in &roots {
            if self.would_have_seen(root, &candidate.path)? {
                scanned_from.push(root.as_path());
            }
        }

        let file = candidate.new.as_ref().filter(|new| !new.stamp.is_dir());
        let sighting = Sighting {
            path: &candidate.path,
            was_known: candidate.old.is_some(),
            is_there: candidate.new.is_some(),
            is_ignored: candidate.worth != Worth::Source,
            time: file.map_or(self.time, |new| new.stamp.ctime / 1_000_000_000),
            scanned_from: &scanned_from,
            git_in: None,
        };
        let author = author(&sighting, self.calls, self.moment);
        self.roots = roots;
        Ok(author)
    }

    /// Whether the last scan of `root` would have seen `path`.
    fn would_have_seen(&mut self, root: &Path, path: &Path) -> Result<bool> {
        if !path.starts_with(root) || self.was_listed(root)? != Some(true) {
            return Ok(false);
        }

        let is_below_root = |above: &&Path| above.as_os_str().len() > root.as_os_str().len();
        for above in path.ancestors().skip(1).take_while(is_below_root) {
            if self.was_listed(above)? == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn was_listed(&mut self, directory: &Path) -> Result<Option<bool>> {
        if let Some(&was) = self.was_listed.get(directory) {
            return Ok(was);
        }
        let was = listed(self.store.known(directory)?.as_ref());
        self.was_listed.insert(directory.to_owned(), was);
        Ok(was)
    }

    fn call(&mut self, id: CallId) -> Option<&mut OpenCall> {
        self.calls.iter_mut().find(|open| open.call.id == id)
    }

    fn record(&mut self, mut candidate: Candidate, author: Author) -> Result {
        self.update_known(&mut candidate, &author)?;

        let Candidate { path, old, new, listing, worth, .. } = candidate;
        let was_unlisted = listed(old.as_ref()) == Some(false);
        if let (Author::Calls(claims), Some(old), Some(new)) = (&author, &old, &new) {
            for claim in claims {
                if was_unlisted && is_made_anew_and_empty(&path, old) {
                    self.removed_unlisted
                        .entry(Some(claim.call))
                        .or_default()
                        .push(path.to_path_buf());
                } else if is_relinked(old, new) && worth != Worth::Rebuildable {
                    self.relinked.entry(claim.call).or_default().push(path.to_path_buf());
                }
            }
        }

        let before = old.map(|old| old.state).unwrap_or_default();
        if new.as_ref().map_or(!before.exists(), |new| new.is(&before)) {
            return Ok(());
        }
        if let (Author::Calls(claims), Some(new), false) = (&author, &new, before.exists())
            && self.was_moved_in(&path, new, claims)
        {
            return Ok(());
        }

        // Putting back or taking away the bare directory would only do harm.
        let after = new.map(|new| new.state).unwrap_or_default();
        let is_bare = listing == Listing::Skipped(Skip::ByRule) || was_unlisted;
        let is_repository = is_bare && has_name(&path, ".git");
        if author == Author::FirstSight
            || is_bare && has_name(&path, "__pycache__")
            || is_repository && after.exists()
        {
            return Ok(());
        }

        let is_log = self.is_log(&path, is_bare, before.is_dir() || after.is_dir());
        let is_rebuildable = worth == Worth::Rebuildable;
        let change = Change {
            path: path.into(),
            before,
            after,
            is_log,
            is_rebuildable,
            ..Change::default()
        };
        let is_unlisted_removal = was_unlisted && !change.after.is_dir();
        match author {
            Author::Calls(claims) => {
                for &claim in &claims {
                    self.note_losses(&change, claim.call, is_unlisted_removal);
                    if !is_repository {
                        self.add_to_call(&change, claim, claims.len() > 1)?;
                    }
                }
            }
            Author::User { suspects } if change.is_work() => {
                self.suspects.extend(suspects);
                if is_unlisted_removal {
                    self.removed_unlisted.entry(None).or_default().push(change.path.clone());
                }
                self.users_changes.extend((!is_repository).then_some(change));
            }
            _ => {}
        }
        Ok(())
    }

    fn update_known(&mut self, candidate: &mut Candidate, author: &Author) -> Result {
        let Candidate { path, old, new, listing, is_named, .. } = candidate;
        if [&old, &new].iter().any(|known| known.as_ref().is_some_and(|own| own.state.is_dir())) {
            self.was_listed.entry(path.to_path_buf()).or_insert(listed(old.as_ref()));
        }

        if let Some(new) = new {
            let is_listed = match listing {
                // Where there was no directory, there was nothing in it.
                Listing::NotTried => listed(old.as_ref()).unwrap_or(*author != Author::FirstSight),
                // Another call's scan begins there, and relies on what it has listed.
                Listing::Skipped(Skip::ByRule) if self.roots.contains(&**path) => {
                    listed(old.as_ref()) == Some(true)
                }
                _ => *listing == Listing::Listed,
            };
            new.is_listed = new.state.is_dir() && is_listed;

            let is_worth_saying = |why: &Why| *is_named || *why == Why::OverBudget;
            if let Some(why) = new.state.unprotected().filter(is_worth_saying) {
                self.findings.uncopied.insert(path.to_path_buf(), why);
            }
            let is_held = new.state.uncopied() == Some(Why::Held);
            self.findings.has_held |= is_held;

            let is_relisted = |old: &Known| old.state.is_dir() && old.is_listed != new.is_listed;
            if new.state.is_dir() && old.as_ref().is_some_and(is_relisted)
                || is_held && new.stamp.links > 1
            {
                self.findings.doubts.push(path.to_path_buf());
            }

            if let Some(print) = old.as_ref().and_then(|old| old.state.print())
                && let Some(hash) = new.state.hash().filter(|_| new.print() == print)
            {
                self.first_copies.insert(print, Content::Kept(hash));
            }
        }

        let [old_why, new_why] = [&old, &new].map(|known| known.as_ref()?.state.uncopied());
        let has_traits = old.as_ref().is_some_and(|old| old.state.traits().details().is_some());
        if old == new && old_why == new_why && has_traits {
            Ok(())
        } else {
            self.store.set_known(path, new.as_ref())
        }
    }

    /// A call did not make such a file, and removing it would leave it nowhere.
    fn was_moved_in(&mut self, path: &Path, new: &Known, claims: &[Claim]) -> bool {
        let is_first_claimant =
            |open: &&OpenCall| claims.first().is_some_and(|claim| claim.call == open.call.id);
        let Some(open) = self.calls.iter().find(is_first_claimant) else { return false };
        let was_moved_in = self.arrivals.came_from_outside(path, new, open.time)
            && (!names(open, path, true)
                || open.watches.iter().any(|watch| watch.reach == Reach::Blind));

        if was_moved_in {
            self.moved_in.entry(open.call.id).or_default().push(path.into());
        }
        was_moved_in
    }

    fn is_log(&mut self, path: &Path, is_skipped: bool, is_dir: bool) -> bool {
        let root = &self.workspace.root;
        let Some(parent) = path.parent() else { return false };
        let is_a_jobs =
            |open: &OpenCall| (open.life.is_job() || open.job.is_some()) && names(open, path, true);
        if !is_dir
            && is_named_as_a_log(path)
            && (!is_scannable(parent) && parent != root || self.calls.iter().any(is_a_jobs))
        {
            return true;
        }
        let Ok(relative) = path.strip_prefix(root) else { return false };
        if !looks_like_a_log(relative) {
            return false;
        }

        let rules = self.ignores.entry(parent.into()).or_insert_with(|| Ignores::at(root, parent));
        is_skipped || rules.has(path, is_dir)
    }

    fn note_losses(&mut self, change: &Change, call: CallId, is_unlisted_removal: bool) {
        let Change { path, before, after, .. } = change;
        let Some(open) = self.calls.iter().find(|open| open.call.id == call) else { return };

        // A call that names the directory has had its entries listed.
        if is_unlisted_removal && !names(open, path, false) {
            self.removed_unlisted.entry(Some(call)).or_default().push(path.clone());
        }

        let is_only_moved = !after.exists() && self.arrivals.is_elsewhere(before);
        let is_held =
            |file: &File| before.print().and_then(|print| self.store.held(print, file.size));
        if let Some(why) = before.uncopied()
            && before.file().and_then(is_held).is_none()
            && self.moment.session == Some(open.session)
            && !(is_only_moved || before.has_content_of(after) || change.is_log && after.exists())
        {
            self.findings.lost.insert(path.clone(), why);
        }
    }

    fn add_to_call(&mut self, change: &Change, claim: Claim, is_contested: bool) -> Result {
        let store = self.store;
        let Some(open) = self.call(claim.call) else { return Ok(()) };
        // A server would otherwise leave a step at every hook.
        if open.life.is_job() && !change.is_work() {
            return Ok(());
        }

        let new = NewChange { is_named: claim.is_named, is_contested, ..as_new(change) };
        store.add_change(store.step_for(open)?, new)
    }

    fn finish(mut self) -> Result {
        self.store.relabel(&self.first_copies)?;
        self.first_copies.keys().try_for_each(|&print| self.store.drop_held(print))?;

        let root = &self.workspace.root;
        let users_removals = self.removed_unlisted.remove(&None).unwrap_or_default();

        let mut gaps = Vec::new();
        for (call, paths) in &self.moved_in {
            gaps.extend(Sample::of(paths, root).map(|paths| (*call, Gap::MovedIn(paths))));
        }
        for (call, paths) in &self.relinked {
            gaps.extend(Sample::of(paths, root).map(|paths| (*call, Gap::Relinked(paths))));
        }
        for (call, paths) in &self.removed_unlisted {
            gaps.extend(call.zip(Sample::of(paths, root).map(Gap::RemovedUnlisted)));
        }

        if !self.users_changes.is_empty() || !users_removals.is_empty() {
            let step = users_step(self.store, self.workspace, self.findings)?;
            if let Some(paths) = Sample::of(users_removals, root) {
                self.store.add_gap(step, &Gap::RemovedUnlisted(paths))?;
            }
            for change in &self.users_changes {
                self.store.add_change(step, as_new(change))?;
            }
            gaps.extend(self.suspects.iter().map(|&call| (call, Gap::SharedWith(step))));
        }

        let (store, session) = (self.store, self.moment.session);
        for (call, gap) in gaps {
            let Some(open) = self.call(call) else { continue };
            store.add_gap(store.step_for(open)?, &gap)?;

            if session == Some(open.session) {
                self.findings.gaps.push(gap);
            } else if let Gap::SharedWith(step) = gap
                && open.life.is_at_work()
            {
                // Its agent has probably died, so it is not suspected again and again.
                (open.life, open.is_late) = (Life::Abandoned(step), true);
                store.save_call(open)?;
            }
        }
        Ok(())
    }
}

fn as_new(change: &Change) -> NewChange<'_> {
    let Change { path, before, after, is_log, is_rebuildable, .. } = change;
    let identity = if after.exists() { Some(&**path) } else { path.parent() }.and_then(identity_at);
    NewChange {
        path,
        before,
        after,
        identity,
        is_named: false,
        is_log: *is_log,
        is_contested: false,
        is_rebuildable: *is_rebuildable,
    }
}
