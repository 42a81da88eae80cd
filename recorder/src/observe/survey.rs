//! Finds the paths whose stamps differ from what is known. It reads no file and holds no lock.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::FileType;

use super::{
    Blind, Ignores, Limit, Listing, Looker, Observer, Seen, Skip, Style, Tree, Walk, true_spelling,
};
use crate::base::error::Result;
use crate::model::{Known, Reach, Stamp, State, Watch, Why, bytes};

/// A path that may have changed.
pub(crate) struct Candidate {
    pub path: Box<Path>,
    pub old: Option<Known>,
    /// What is there now. It has only its stamp until it has been read.
    pub new: Option<Known>,
    pub listing: Listing,
    pub limit: Limit,
    pub is_ignored: bool,
}

impl Candidate {
    pub fn set_stamp(&mut self, stamp: Option<Stamp>) {
        self.new = stamp.map(|stamp| Known {
            state: State::Special,
            stamp,
            is_settled: true,
            is_listed: false,
        });
    }
}

struct Survey<'s> {
    observer: &'s Observer<'s>,
    workspace: &'s Path,
    /// The watches of the calls that are open.
    established: HashSet<(PathBuf, Reach)>,
    looker: Looker,
    found: Vec<Candidate>,
    blind: &'s mut Blind,
}

impl Observer<'_> {
    /// The candidates, in the order of their paths' bytes.
    pub fn survey(
        &self,
        watches: &[Watch],
        workspace: &Path,
        blind: &mut Blind,
    ) -> Result<Vec<Candidate>> {
        let mut established = HashSet::new();
        if watches.iter().any(|watch| watch.reach != Reach::Entry) {
            let open = self.store.open_calls()?.into_iter().flat_map(|call| call.watches);
            let trees = open.filter(|watch| watch.reach != Reach::Entry);
            established.extend(trees.map(|watch| (watch.path, watch.reach)));
        }
        let (looker, found) = (Looker::default(), Vec::new());
        let mut survey = Survey { observer: self, workspace, established, looker, found, blind };

        let mut watches: Vec<&Watch> = watches.iter().collect();
        // What is named comes first, in case time runs out.
        watches.sort_unstable_by_key(|watch| (watch.reach, &watch.path, &watch.pattern));
        watches.dedup();
        for watch in watches {
            match watch.reach {
                Reach::Blind => {}
                Reach::Children => survey.children(watch)?,
                reach => survey.tree(&watch.path, reach)?,
            }
        }

        let mut found = survey.found;
        found.sort_unstable_by(|a, b| bytes(&a.path).cmp(bytes(&b.path)));
        found.dedup_by(|later, kept| {
            let is_same = bytes(&later.path) == bytes(&kept.path);
            if is_same {
                (kept.listing, kept.limit) =
                    (kept.listing.max(later.listing), kept.limit.max(later.limit));
            }
            is_same
        });
        Ok(found)
    }
}

impl Survey<'_> {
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
        children.retain(|child| watch.matches(child));
        children.sort_unstable();
        children.dedup();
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
        if let Some(spelled) = stamp.is_none().then(|| true_spelling(root)).flatten() {
            self.tree(&spelled, reach)?;
        }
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
        let (mut paths, mut known, mut loaded) = (Vec::new(), Vec::new(), Ok(()));
        let mut tree = self.walk(root, reach, || {
            loaded = self.observer.store.each_known_below(root, |path, old| {
                let start = paths.len();
                paths.extend_from_slice(bytes(path));
                known.push((start..paths.len(), old));
            });
        });
        loaded?;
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

    fn walk(&self, root: &Path, reach: Reach, meanwhile: impl FnOnce()) -> Tree {
        let Observer { store, config, budget, .. } = self.observer;
        let style = match reach {
            Reach::Scan | Reach::Worktree => Style::Scan,
            Reach::Tree => Style::Tree,
            _ => Style::WholeTree,
        };
        let parent = root.parent().filter(|_| style != Style::Scan);
        let ignores = parent.map(|it| Ignores::at(self.workspace, it)).unwrap_or_default();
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
            Some(Ok(None)) => style == Style::Tree && directory.parent() != Some(self.workspace),
            _ => false,
        };
        Walk { style, config, store: &store.directory, deadline: budget.walking_deadline() }
            .run(root, ignores, insists, meanwhile)
    }

    fn gone(&mut self, path: &Path, old: Known) {
        let (listing, limit) = (Listing::NotTried, Limit::Scanned);
        self.found.push(Candidate {
            path: path.into(),
            old: Some(old),
            new: None,
            listing,
            limit,
            is_ignored: false,
        });
    }

    fn compare_top(
        &mut self,
        path: &Path,
        stamp: Stamp,
        listing: Listing,
        old: Option<Known>,
        reach: Reach,
    ) {
        self.compare(
            Seen { path, stamp, listing, ignores: &Ignores::Nothing },
            old.as_ref(),
            reach,
        );
    }

    fn compare(&mut self, seen: Seen, old: Option<&Known>, reach: Reach) {
        let Seen { path, stamp, listing, ignores } = seen;
        if let Listing::Skipped(skip) = listing
            && (!reach.is_scan() || skip >= Skip::Unreadable)
        {
            self.blind.insert(path.to_path_buf(), skip);
        }
        let is_same = old.is_some_and(|old| {
            let is_listed = listing == Listing::Listed;
            old.stamp == stamp
                && old.is_settled
                && (listing == Listing::NotTried || old.is_listed == is_listed)
        });
        let uncopied = old.and_then(|old| old.state.uncopied());
        if is_same && uncopied.is_none() {
            return;
        }
        let config = &self.observer.config;
        let is_ignored = stamp.kind() == FileType::RegularFile && ignores.has(path, false);
        let limit = match reach {
            _ if config.excludes(path, false) => Limit::Excluded,
            Reach::Scan | Reach::Worktree if is_ignored => Limit::Ignored,
            Reach::Scan | Reach::Worktree => Limit::Scanned,
            _ => Limit::Named,
        };
        // A file without a copy gets another try, if that could now succeed.
        let stays_uncopied = limit.refuses(stamp.size, config).is_some()
            || matches!(uncopied, Some(Why::Forgotten | Why::Unreadable));
        if !is_same || !reach.is_scan() || !stays_uncopied {
            let mut candidate = Candidate {
                path: path.into(),
                old: old.cloned(),
                new: None,
                listing,
                limit,
                is_ignored,
            };
            candidate.set_stamp(Some(stamp));
            self.found.push(candidate);
        }
    }
}
