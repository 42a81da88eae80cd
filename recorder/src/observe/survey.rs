//! Finds the paths whose stamps differ from what is known. It reads no file and holds no lock.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::focus::Focus;
use super::thrift::wish;
use super::walk::{Style, Walk};
use super::worth::is_in_rebuildable;
use super::{
    Blind, Ignores, Limit, Listing, Looker, Observer, Respelled, Seen, Shortcut, Skip, Tree, cloud,
    database,
};
use crate::base::config::Config;
use crate::base::error::Result;
use crate::base::spelling::{fold, is_folding};
use crate::decide::Allowance;
use crate::model::{Known, Reach, Stamp, State, Watch, Why, Worth, bytes};

/// A path that may have changed.
pub(crate) struct Candidate {
    pub path: Box<Path>,
    pub old: Option<Known>,
    /// What is there now. It has only its stamp until it has been read.
    pub new: Option<Known>,
    pub listing: Listing,
    pub limit: Limit,
    pub worth: Worth,
    /// By a call that is about to run.
    pub is_named: bool,
    /// It is what was there earlier, so the disk cannot confirm it.
    pub is_past: bool,
}

impl Candidate {
    /// As one that is not there, and never was.
    pub fn at(path: &Path) -> Self {
        Self {
            path: path.into(),
            old: None,
            new: None,
            listing: Listing::NotTried,
            limit: Limit::Scanned,
            worth: Worth::Source,
            is_named: false,
            is_past: false,
        }
    }

    pub fn set_stamp(&mut self, stamp: Option<Stamp>) {
        self.new = stamp.map(|stamp| Known { state: State::Special, stamp, ..Known::default() });
    }

    pub fn stamp(&self) -> Option<Stamp> {
        self.new.as_ref().map(|new| new.stamp)
    }

    pub fn size(&self) -> u64 {
        self.stamp().map_or(0, |stamp| stamp.size)
    }

    /// Why it is not read, given its stamp.
    pub(super) fn refusal(&self, stamp: &Stamp, config: &Config) -> Option<Why> {
        let stays_away = self.limit < Limit::Named && cloud::is_placeholder(stamp);
        stays_away.then_some(Why::InCloud).or(self.limit.refuses(stamp.size, config))
    }

    /// Whether reading it would most likely only show that its copy still holds.
    pub(super) fn keeps_its_copy(&self) -> bool {
        let old = self.old.as_ref().filter(|old| old.state.hash().is_some());
        old.zip(self.stamp()).is_some_and(|(old, new)| old.stamp.print() == new.print())
    }
}

/// A tree as it is, and as it was known.
struct Walked {
    tree: Tree,
    /// The known ones, end to end.
    paths: Vec<u8>,
    known: Vec<(Range<usize>, Known)>,
}

struct Survey<'s> {
    observer: &'s Observer<'s>,
    /// The watches of the calls that are open.
    established: HashSet<(PathBuf, Reach)>,
    looker: Looker,
    found: Vec<Candidate>,
    /// The directories that were entered because a call names them. A scan may skip the same.
    named_folders: HashSet<PathBuf>,
    allowance: Allowance,
    blind: &'s mut Blind,
    tops: &'s mut Vec<PathBuf>,
    respelled: &'s mut Respelled,
    shortcuts: &'s mut [Shortcut],
}

impl Observer<'_> {
    /// The candidates, in the order of their paths' bytes, and what the copies from earlier scans leave.
    pub(super) fn survey(
        &self,
        watches: &[Watch],
        blind: &mut Blind,
        tops: &mut Vec<PathBuf>,
        respelled: &mut Respelled,
        shortcuts: &mut [Shortcut],
    ) -> Result<(Vec<Candidate>, Allowance)> {
        let mut established = HashSet::new();
        if watches.iter().any(|watch| watch.reach != Reach::Entry) {
            let open = self.store.open_calls()?.into_iter().flat_map(|call| call.watches);
            let trees = open.filter(|watch| watch.reach != Reach::Entry);
            established.extend(trees.map(|watch| (watch.path, watch.reach)));
        }
        let (looker, found, allowance) = (Looker::default(), Vec::new(), self.allowance());
        let mut survey = Survey {
            observer: self,
            established,
            looker,
            found,
            named_folders: HashSet::new(),
            allowance,
            blind,
            tops,
            respelled,
            shortcuts,
        };

        let others = survey.other_spellings(watches);
        let mut watches: Vec<&Watch> = watches.iter().chain(&others).collect();
        // What is named comes first, in case time runs out.
        watches.sort_unstable_by_key(|watch| (watch.reach, &watch.path, &watch.pattern));
        watches
            .dedup_by(|a, b| a == b || a.path == b.path && a.reach.is_scan() && b.reach.is_scan());
        for watch in watches {
            match watch.reach {
                Reach::Blind | Reach::Repository => {}
                Reach::Children => survey.children(watch)?,
                reach => survey.tree(&watch.path, reach)?,
            }
        }

        survey.drop_companions()?;
        let mut found = survey.found;
        found.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
        found.dedup_by(|later, kept| {
            let is_same = bytes(&later.path) == bytes(&kept.path);
            if is_same {
                (kept.listing, kept.limit) =
                    (kept.listing.max(later.listing), kept.limit.max(later.limit));
                kept.is_named |= later.is_named;
            }
            is_same
        });
        Ok((found, survey.allowance))
    }
}

impl Survey<'_> {
    fn other_spellings(&mut self, watches: &[Watch]) -> Vec<Watch> {
        let mut others = Vec::new();
        for watch in watches.iter().filter(|watch| watch.reach != Reach::Blind) {
            if let Some(path) = self.looker.other_spelling(&watch.path) {
                let own = Watch { path, ..watch.clone() };
                self.respelled.add(watch, own.clone());
                others.push(own);
            }
        }
        others
    }

    fn children(&mut self, watch: &Watch) -> Result {
        let mut children: Vec<PathBuf> = match fs::read_dir(&watch.path) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(error) => {
                if error.kind() == io::ErrorKind::PermissionDenied {
                    self.blind.insert(watch.path.clone(), Skip::Unreadable);
                }
                Vec::new()
            }
        };
        self.observer.store.each_known_below(&watch.path, |path, _| {
            let below = path.strip_prefix(&watch.path).ok().and_then(|it| it.iter().next());
            let child = watch.path.join(below.unwrap_or_default());
            if children.last() != Some(&child) {
                children.push(child);
            }
        })?;
        children.sort_unstable();
        children.dedup();

        // A program that makes names of this pattern overwrites their other spellings.
        let folded = is_folding(&watch.path)
            .then(|| Watch { pattern: fold(&watch.pattern), ..watch.clone() });
        children.retain(|child| {
            if watch.matches(child) {
                return true;
            }
            let is_alike = |folded: &Watch| folded.matches(fold(&child.to_string_lossy()).as_ref());
            let is_meant = folded.as_ref().is_some_and(is_alike);
            if is_meant {
                self.respelled.add(watch, Watch::new(child, Reach::WholeTree));
            }
            is_meant
        });
        children.iter().try_for_each(|child| self.tree(child, Reach::WholeTree))
    }

    fn tree(&mut self, root: &Path, reach: Reach) -> Result {
        let store = &self.observer.store;
        if root.starts_with(&store.directory) {
            return Ok(());
        }
        let Ok(stamp) = self.looker.stamp(root) else {
            self.blind.insert(root.to_owned(), Skip::Unreadable);
            return Ok(());
        };
        let old = store.known(root)?;
        if let Some(stamp) = stamp.filter(|it| it.is_dir() && reach != Reach::Entry) {
            return self.directory(root, stamp, old, reach);
        }
        let goes_below = reach != Reach::Entry
            || !stamp.is_some_and(|it| it.is_dir())
                && old.as_ref().is_none_or(|it| it.state.is_dir());
        match stamp {
            Some(stamp) => self.compare_top(root, stamp, Listing::NotTried, old, reach),
            None => old.into_iter().for_each(|old| self.gone(root, old)),
        }
        if goes_below {
            store.each_known_below(root, |path, old| self.gone(path, old))?;
        }
        Ok(())
    }

    fn directory(&mut self, root: &Path, stamp: Stamp, old: Option<Known>, reach: Reach) -> Result {
        let Walked { mut tree, paths, known } = match reach.is_scan() {
            true => self.scan(root, reach)?,
            false => self.walk_and_load(root, reach, None)?,
        };

        self.compare_top(root, stamp, tree.listing(root), old, reach);
        for (place, old) in known {
            let path = Path::new(OsStr::from_bytes(&paths[place]));
            let found = tree.take(path, |new| self.compare(new, Some(&old), reach));
            if found.is_none() && tree.has_looked_for(path) {
                self.gone(path, old);
            }
        }
        tree.each_untaken(|new| self.compare(new, None, reach));
        Ok(())
    }

    /// Walks a tree, and meanwhile loads what is known of it.
    fn walk_and_load(&self, root: &Path, reach: Reach, focus: Option<&Focus>) -> Result<Walked> {
        let (mut paths, mut known, mut loaded) = (Vec::new(), Vec::new(), Ok(()));
        let load = |path: &Path, old| {
            let start = paths.len();
            paths.extend_from_slice(bytes(path));
            known.push((start..paths.len(), old));
        };
        let tree = self.walk(root, reach, focus, || {
            loaded = match focus {
                Some(focus) => focus.each_known(self.observer.store, load),
                None => self.observer.store.each_known_below(root, load),
            };
        });
        loaded.map(|()| Walked { tree, paths, known })
    }

    /// As [`Self::walk_and_load`], for a scan. It counts the copies and finds the repositories.
    fn scan(&mut self, root: &Path, reach: Reach) -> Result<Walked> {
        let all = std::mem::take(&mut self.shortcuts);
        let mut shortcut = all.iter_mut().find(|shortcut| shortcut.root == root);
        let mut focus = shortcut.as_mut().map_or(Ok(None), |it| it.focus(self.observer))?;
        let mut walked = self.walk_and_load(root, reach, focus.as_ref())?;
        if focus.is_some() && shortcut.as_ref().is_some_and(|it| it.has_new_links(&walked.tree)) {
            (focus, walked) = (None, self.walk_and_load(root, reach, None)?);
        }

        match &mut shortcut {
            Some(shortcut) => self.tops.extend(shortcut.note_walk(&walked.tree, focus.as_ref())),
            None => self.tops.append(&mut walked.tree.repositories),
        }
        if focus.is_some() {
            shortcut.iter_mut().for_each(|it| it.count_as_last_time(&mut self.allowance));
        } else {
            for (_, old) in walked.known.iter().filter(|(_, old)| old.is_precaution) {
                self.allowance.count(old.worth, old.stamp.size);
                shortcut.iter_mut().for_each(|shortcut| shortcut.count(old));
            }
        }
        self.shortcuts = all;
        Ok(walked)
    }

    fn walk(
        &self,
        root: &Path,
        reach: Reach,
        focus: Option<&Focus>,
        meanwhile: impl FnOnce(),
    ) -> Tree {
        let Observer { store, workspace, excluded, rebuildable, budget, .. } = self.observer;
        let style = match reach {
            Reach::Scan | Reach::Worktree => Style::Scan,
            Reach::Tree => Style::Tree,
            _ => Style::WholeTree,
        };
        let parent = root.parent().filter(|_| style != Style::Scan);
        let ignores = parent.map(|it| Ignores::at(workspace, it)).unwrap_or_default();
        let is_rebuildable = parent.is_some_and(|it| is_in_rebuildable(it, workspace, rebuildable));
        let is_open = |reach| self.established.contains(&(root.to_owned(), reach));
        let is_established = if reach.is_scan() {
            is_open(Reach::Scan) || is_open(Reach::Worktree)
        } else {
            is_open(reach)
        };
        // What was watched when a call began stays watched, whatever it does to the ignore rules. A
        // repository that it makes is its work too, unless that is the workspace's own.
        let insists = |directory: &Path| match is_established.then(|| store.known(directory)) {
            Some(Ok(Some(known))) => {
                known.is_listed && (style == Style::Tree || !directory.ends_with(".git"))
            }
            Some(Ok(None)) => style == Style::Tree && directory.parent() != Some(workspace),
            _ => false,
        };
        Walk {
            style,
            excluded,
            rebuildable,
            store: &store.directory,
            may_download: self.limit(reach, Worth::Source) == Limit::Named,
            deadline: budget.walking_deadline(),
            focus,
        }
        .run(root, (ignores, is_rebuildable), insists, meanwhile)
    }

    fn gone(&mut self, path: &Path, old: Known) {
        self.found.push(Candidate { worth: old.worth, old: Some(old), ..Candidate::at(path) });
    }

    fn compare_top(
        &mut self,
        path: &Path,
        stamp: Stamp,
        listing: Listing,
        old: Option<Known>,
        reach: Reach,
    ) {
        // The rules are not read for the sake of one entry.
        let worth = old.as_ref().map_or(Worth::Source, |old| old.worth);
        let ignores = if worth == Worth::Source { &Ignores::Nothing } else { &Ignores::Everything };
        let is_rebuildable = worth == Worth::Rebuildable;
        self.compare(Seen { path, stamp, listing, ignores, is_rebuildable }, old.as_ref(), reach);
    }

    fn compare(&mut self, seen: Seen, old: Option<&Known>, reach: Reach) {
        let Seen { path, stamp, listing, ignores, is_rebuildable } = seen;
        if let Listing::Skipped(skip) = listing
            && (!reach.is_scan() || skip >= Skip::Unreadable)
        {
            self.blind.insert(path.to_path_buf(), skip);
        }

        if listing == Listing::Listed && !reach.is_scan() {
            self.named_folders.insert(path.into());
        }

        let same = old.filter(|old| {
            old.stamp == stamp
                && old.is_settled
                && (listing == Listing::NotTried || old.is_listed == (listing == Listing::Listed))
                && old.database.as_ref().is_none_or(|own| own.log == database::log_print(path))
        });
        if same.is_some_and(|old| !self.gets_another_try(old, reach)) {
            return;
        }

        let worth = match is_rebuildable {
            true => Worth::Rebuildable,
            false if stamp.is_file() && ignores.has(path, false) => Worth::Data,
            false => Worth::Source,
        };
        let limit = self.limit(reach, worth);
        let mut candidate = Candidate {
            path: path.into(),
            old: old.cloned(),
            new: None,
            listing: if self.named_folders.contains(path) { Listing::Listed } else { listing },
            limit,
            worth,
            is_named: limit == Limit::Named,
            is_past: false,
        };
        candidate.set_stamp(Some(stamp));
        self.found.push(candidate);
    }

    fn limit(&self, reach: Reach, worth: Worth) -> Limit {
        match reach.is_scan() {
            true if worth == Worth::Source => Limit::Scanned,
            true => Limit::Ignored,
            false if self.observer.imminent.is_some() => Limit::Named,
            false => Limit::Outcome,
        }
    }

    /// Whether an unchanged file has no copy, and could get one now.
    fn gets_another_try(&self, old: &Known, reach: Reach) -> bool {
        let size = old.stamp.size;
        match old.state.uncopied() {
            None => false,
            Some(_) if !reach.is_scan() => true,
            Some(Why::Forgotten | Why::Unreadable | Why::Held | Why::InCloud) => false,
            Some(Why::PastAllowance | Why::Dropped) => {
                self.allowance.has_room_for(wish(old.worth, size, Some(old)))
            }
            Some(_) => self.limit(reach, old.worth).refuses(size, self.observer.config).is_none(),
        }
    }

    /// What lies beside a database is part of it.
    fn drop_companions(&mut self) -> Result {
        let mut parts = HashSet::new();
        for Candidate { path, .. } in &self.found {
            let Some(main) = database::main_file_for(path) else { continue };
            let known = self.observer.store.known(main)?;
            if known.is_some_and(|known| known.database.is_some()) || database::is_database(main) {
                parts.insert(path.clone());
            }
        }
        if !parts.is_empty() {
            self.found.retain(|candidate| !parts.contains(&candidate.path));
        }
        Ok(())
    }
}
