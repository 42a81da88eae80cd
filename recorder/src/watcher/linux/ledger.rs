//! Where something has happened in each workspace since its last scan. It is pure.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::watcher::Tick;

/// A scan of everything is no slower than a look at more paths than this.
const MOST_PATHS: usize = 20_000;

pub(super) struct Ledger {
    tick: Tick,
    pages: HashMap<PathBuf, Page>,
}

#[derive(Default)]
struct Page {
    /// When the last scan began, or else when the page did.
    since: Tick,
    notes: Option<String>,
    /// Each with its last event.
    paths: HashMap<PathBuf, Tick>,
}

impl Ledger {
    pub fn new(tick: Tick) -> Self {
        Self { tick, pages: HashMap::new() }
    }

    pub fn has(&self, root: &Path) -> bool {
        self.pages.contains_key(root)
    }

    pub fn has_notes(&self, root: &Path) -> bool {
        self.pages.get(root).is_some_and(|page| page.notes.is_some())
    }

    /// Anything at or below `path` may have changed.
    pub fn mark(&mut self, path: &Path) {
        self.tick += 1;
        for (root, Page { paths, .. }) in &mut self.pages {
            let is_inside = path.starts_with(root);
            if is_inside && paths.len() < MOST_PATHS {
                paths.insert(path.into(), self.tick);
            } else if is_inside || root.starts_with(path) {
                *paths = HashMap::from([(root.clone(), self.tick)]);
            }
        }
    }

    /// The present tick, the last scan's notes, and what has been marked since that began.
    pub fn read(&mut self, root: &Path) -> (Tick, Option<String>, Vec<PathBuf>) {
        self.tick += 1;
        let since = self.tick;
        let page = self.pages.entry(root.into()).or_insert(Page { since, ..Page::default() });
        (self.tick, page.notes.clone(), page.paths.keys().cloned().collect())
    }

    /// Takes the notes of a scan that began at `tick`, unless a later one has been quicker.
    pub fn settle(&mut self, root: &Path, tick: Tick, notes: Option<String>) -> bool {
        let is_news = |page: &&mut Page| (page.since..=self.tick).contains(&tick);
        let Some(page) = self.pages.get_mut(root).filter(is_news) else { return false };
        page.paths.retain(|_, last| *last > tick);
        page.paths.shrink_to_fit();
        (page.since, page.notes) = (tick, notes);
        true
    }

    pub fn close(&mut self, root: &Path) {
        self.pages.remove(root);
    }
}

#[test]
fn a_path_stays_until_a_scan_that_began_after_it_is_reported() {
    let (mut ledger, root) = (Ledger::new(100), Path::new("/p"));
    let paths = |ledger: &mut Ledger| ledger.read(root).2;

    let (slow, ..) = ledger.read(root);
    ledger.mark("/p/before".as_ref());
    let (quick, ..) = ledger.read(root);
    ledger.mark("/p/during".as_ref());
    ledger.mark("/other".as_ref());
    assert_eq!(paths(&mut ledger).len(), 2);

    assert!(!ledger.settle(root, 99, None), "it began with an earlier watcher");
    assert!(ledger.settle(root, quick, Some("quick".into())));
    assert!(!ledger.settle(root, slow, Some("slow".into())));
    assert_eq!(ledger.read(root).1.as_deref(), Some("quick"));
    assert_eq!(paths(&mut ledger), [Path::new("/p/during")]);

    ledger.mark("/".as_ref());
    assert_eq!(paths(&mut ledger), [root]);
}
