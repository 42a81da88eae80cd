//! Lets a scan pass over what the watcher has seen no event in. It still looks at all that events say
//! nothing of, and at everything whenever there is doubt.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::focus::Focus;
use super::rules::{Rules, print_of};
use super::{Candidate, Listing, Observer, Skip, Tree};
use crate::base::config::Watching;
use crate::base::error::Result;
use crate::decide::Allowance;
use crate::journal::Store;
use crate::model::{ChangeId, Known, Place, Why, Worth};
use crate::watcher::{Changes, Link, Report, Tick};

/// A workspace with fewer entries is always scanned as a whole.
const LARGE: usize = 2000;
/// With more, there would be little to gain.
const MOST_RESTLESS: usize = 10_000;

/// What a scan leaves with the watcher for the next.
#[derive(Default, Serialize, Deserialize)]
struct Notes {
    /// Of what is known.
    version: i64,
    /// A journal that has less has been put back from a copy.
    last_change: ChangeId,
    config: u64,
    /// The root and the repositories in it. `None` if the scan came across one unprepared.
    projects: Vec<(Place, Option<Rules>)>,
    /// These are looked at every time: files with other hard links, and what has to be tried again.
    restless: Vec<Place>,
    /// For each file with other links, a print of its path, its inode and their number.
    links: HashSet<u64>,
    /// The bytes of the copies that were made just in case, of source and of the rest.
    copied: [u64; 2],
}

/// One scan of one root, from the watcher's answer to the report.
pub(crate) struct Shortcut {
    pub(super) root: PathBuf,
    tick: Tick,
    last: Option<Notes>,
    changed: Vec<PathBuf>,

    version: i64,
    config: u64,
    /// As they were before the walk.
    projects: BTreeMap<PathBuf, Option<Rules>>,
    restless: HashSet<PathBuf>,
    links: HashSet<u64>,
    /// The folders that the rules have kept it out of.
    skipped: HashSet<PathBuf>,
    copied: [u64; 2],
    /// `None` until it has been walked.
    folders: Option<Vec<PathBuf>>,
    is_worth_it: bool,
}

/// Where a copy counts in [`Notes::copied`], and how much.
fn share_of(known: &Known) -> (usize, u64) {
    (usize::from(known.worth != Worth::Source), known.stamp.size * u64::from(known.is_precaution))
}

impl Shortcut {
    /// `None` if no watcher answers.
    pub fn ask(watcher: &Link, root: &Path) -> Result<Option<Self>> {
        Ok(watcher.changes(root)?.map(|Changes { tick, notes, paths, .. }| Self {
            root: root.into(),
            tick,
            last: notes.and_then(|notes| serde_json::from_str(&notes).ok()),
            changed: paths.into_iter().map(|path| path.0).collect(),
            version: 0,
            config: 0,
            projects: BTreeMap::from([(root.into(), None)]),
            restless: HashSet::new(),
            links: HashSet::new(),
            skipped: HashSet::new(),
            copied: [0; 2],
            folders: None,
            is_worth_it: false,
        }))
    }

    /// `None` if the scan has to look at everything.
    pub(super) fn focus(&mut self, observer: &Observer) -> Result<Option<Focus>> {
        let Observer { store, config, workspace, .. } = observer;
        self.version = store.known_version()?;
        self.config = print_of((format!("{config:?}"), workspace));
        self.is_worth_it = config.watching() == Watching::Always;
        let Some(last) = &self.last else { return Ok(None) };

        for (Place(top), old) in &last.projects {
            let new = Rules::at(top, *old);
            if old.is_none_or(|old| !old.agree_with(&new)) {
                self.changed.push(top.clone());
            }
            self.projects.insert(top.clone(), Some(new));
        }

        if (last.version, last.config) != (self.version, self.config)
            || last.last_change > store.last_change()?
        {
            return Ok(None);
        }
        self.changed.extend(last.restless.iter().map(|path| path.0.clone()));
        Focus::on(&self.changed, &self.root, store)
    }

    /// Whether a file has got another hard link. The other name may be anywhere, and has had no event.
    pub(super) fn has_new_links(&self, tree: &Tree) -> bool {
        let is_old = |print| self.last.as_ref().is_some_and(|last| last.links.contains(&print));
        !tree.linked_files().map(print_of).all(is_old)
    }

    /// Takes in a walk, and gives the tops of the repositories, those that it passed over too.
    pub(super) fn note_walk(&mut self, tree: &Tree, focus: Option<&Focus>) -> Vec<PathBuf> {
        let is_passed_over = |top: &Path| focus.is_some_and(|focus| !focus.has(top));
        let found: HashSet<&PathBuf> = tree.repositories.iter().collect();
        self.projects
            .retain(|top, _| *top == self.root || found.contains(top) || is_passed_over(top));
        for top in found {
            self.projects.entry(top.clone()).or_default();
        }

        let mut folders = Vec::new();
        for (path, skip) in tree.directories() {
            self.skipped.extend((skip == Some(Skip::ByRule)).then(|| path.into()));
            match skip {
                // Something in a folder that is skipped may end that.
                None | Some(Skip::ByRule) if !path.ends_with(".git") => folders.push(path.into()),
                Some(skip) if skip >= Skip::Unreadable => drop(self.restless.insert(path.into())),
                _ => {}
            }
        }
        self.folders = Some(folders);
        self.restless.extend(tree.insisted.iter().cloned());
        for file in tree.linked_files() {
            self.links.insert(print_of(&file));
            self.restless.insert(file.0);
        }
        self.is_worth_it |= focus.is_some() || tree.entries >= LARGE;
        self.projects.keys().cloned().collect()
    }

    /// For a scan that sees all that is known.
    pub(super) fn count(&mut self, known: &Known) {
        let (place, size) = share_of(known);
        self.copied[place] = self.copied[place].saturating_add(size);
    }

    /// For one that does not.
    pub(super) fn count_as_last_time(&mut self, allowance: &mut Allowance) {
        self.copied = self.last.as_ref().map_or([0; 2], |last| last.copied);
        allowance.count(Worth::Source, self.copied[0]);
        allowance.count(Worth::Data, self.copied[1]);
    }

    /// Takes in the candidates once they have been read.
    pub(super) fn note_reading(&mut self, candidates: &[Candidate]) {
        for Candidate { path, old, new, listing, .. } in candidates {
            if !path.starts_with(&self.root) {
                continue;
            }
            if let Some((place, size)) = old.as_ref().map(share_of) {
                self.copied[place] = self.copied[place].saturating_sub(size);
            }
            let Some(new) = new else { continue };
            self.count(new);

            // It stays listed only while a call names it, or scans from there.
            let is_listed =
                *listing == Listing::Listed || old.as_ref().is_some_and(|it| it.is_listed);
            if is_listed && self.skipped.contains(&**path) {
                self.restless.insert(path.to_path_buf());
            }
            // Those wait for room, and a scan of everything follows when there is more.
            if new.state.uncopied().is_some_and(|why| why != Why::PastAllowance) {
                self.restless.insert(path.to_path_buf());
            }
        }
    }

    /// In the scan's transaction, once it has made what is known go from one version to another
    /// because of `doubts`. Its notes still hold if the next scan looks at those.
    pub fn note_doubts(&mut self, doubts: &[PathBuf], [old, new]: [i64; 2]) {
        if self.version == old {
            self.version = new;
            self.restless
                .extend(doubts.iter().filter(|path| path.starts_with(&self.root)).cloned());
        }
    }

    /// Once the scan has been committed.
    pub fn report(self, watcher: &Link, store: &Store) -> Result {
        let Some(folders) = self.folders else { return Ok(()) };
        let has_notes = self.is_worth_it && self.restless.len() <= MOST_RESTLESS;
        let notes = Notes {
            version: self.version,
            last_change: store.last_change()?,
            config: self.config,
            projects: self.projects.into_iter().map(|(top, rules)| (Place(top), rules)).collect(),
            restless: self.restless.into_iter().map(Place).collect(),
            links: self.links,
            copied: self.copied,
        };
        watcher.report(Report {
            root: Place(self.root),
            tick: self.tick,
            notes: has_notes.then(|| serde_json::to_string(&notes)).transpose()?,
            folders: folders.into_iter().map(Place).collect(),
        });
        Ok(())
    }
}
