//! The file-system view: the real tree, plus what earlier parts of the command may have done to it.

mod disk;
mod folding;
mod kinds;
mod overlay;
mod place;
mod place_map;
mod resolve;

use std::collections::BTreeSet;

use disk::Disk;
use folding::{Folding, fold};
pub(crate) use kinds::Kinds;
pub(crate) use overlay::Change;
use overlay::Node;
pub(crate) use place::{Place, glob_for};
pub(crate) use resolve::{Cwd, Follow};

use crate::bytes::Bytes;
use crate::context::Context;
use crate::limits::{MAX_COPY_SOURCES, MAX_FILE_VERSIONS};
use crate::os::OsStrExt;
use crate::value::{Text, Truth};
use crate::work;

/// One name in a directory. It may be missing, if the command has made or removed it.
#[derive(Clone, Debug)]
pub(crate) struct DirEntry {
    pub name: Text,
    pub kinds: Kinds,
}

pub(crate) struct View<'c> {
    disk: Disk<'c>,
    folding: Folding<'c>,
    overlay: Node,
    start_path: &'c [u8],
    start: Option<Cwd>,
    /// The last name of every entry in the overlay, folded.
    names: BTreeSet<Bytes>,
    /// Every name of a hard link that the command may have made.
    pub hard_linked: BTreeSet<Place>,
    version: usize,
    has_hard_links: bool,
    /// While it is kept, each place that a change is applied to, even one that adds nothing.
    pub journal: Option<Vec<Place>>,
}

/// Everywhere that an entry's state can come from.
#[derive(Default)]
struct Origins<'v> {
    /// The place itself, and those that it may be a copy of.
    places: Vec<Place>,
    nodes: Vec<&'v Node>,
    /// What changes to the directories above add.
    inherited: Kinds,
}

impl<'v> Origins<'v> {
    fn of(root: &'v Node, folding: &Folding, place: &Place) -> Self {
        let mut origins = Self::default();
        origins.add(root, folding, place.clone(), &mut Vec::new());
        origins
    }

    fn add(
        &mut self,
        root: &'v Node,
        folding: &Folding,
        place: Place,
        via: &mut Vec<&'v overlay::Copy>,
    ) {
        if self.places.len() >= MAX_COPY_SOURCES || !work::afford(3 * work::LOOKUP) {
            self.inherited |= Kinds::OPAQUE;
            return;
        }
        self.places.push(place.clone());
        let mut names = Vec::with_capacity(16);
        names.extend(place.names());
        let (mut level, mut next) = (vec![root], Vec::new());
        let mut at = Place::root();
        for depth in 0..=names.len() {
            let rest = &names[depth..];
            for node in &level {
                work::charge(work::LOOKUP * (1 + node.copies.len()));
                if !rest.is_empty() {
                    self.inherited |= node.below;
                }
                if node.worktree && !rest.is_empty() && !rest.contains(&&b".git"[..]) {
                    self.inherited |= Kinds::OPAQUE;
                }
                for copy in &node.copies {
                    // The source would not find a name that the copy does.
                    if !rest.is_empty()
                        && folding.folds_case(&at) == Truth::Yes
                        && folding.folds_case(&copy.source) == Truth::No
                    {
                        self.inherited |= Kinds::OPAQUE;
                    }
                    let mut source = copy.source.clone();
                    rest.iter().for_each(|name| source.push(name));
                    if !via.iter().any(|used| std::ptr::eq(*used, copy)) {
                        via.push(copy);
                        self.add(root, folding, source, via);
                        via.pop();
                    } else if copy.repeated && !self.places.contains(&source) {
                        self.inherited |= Kinds::OPAQUE;
                    }
                }
            }
            match rest.first() {
                Some(name) => {
                    level
                        .drain(..)
                        .for_each(|node| node.add_matching(&at, name, folding, &mut next));
                    at.push(name);
                    std::mem::swap(&mut level, &mut next);
                }
                None => self.nodes.extend(&level),
            }
            if level.is_empty() {
                break;
            }
        }
    }
}

impl<'c> View<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self {
            disk: Disk::new(context.file_system()),
            folding: Folding::new(context.file_system()),
            overlay: Node::default(),
            start_path: context.cwd.as_os_str().as_bytes(),
            start: None,
            names: BTreeSet::new(),
            hard_linked: BTreeSet::new(),
            version: 0,
            has_hard_links: false,
            journal: None,
        }
    }

    /// Starts over from the real tree, and keeps what is known of that.
    pub fn restart(&mut self, context: &'c Context) {
        let earlier = std::mem::replace(self, Self::new(context));
        self.disk.learn_from(earlier.disk);
    }

    /// Grows whenever the view gains a possibility. A loop is settled once it stays the same.
    pub fn version(&self) -> usize {
        self.version
    }

    pub fn is_exhausted(&self) -> bool {
        self.disk.is_exhausted()
    }

    /// What the entry may be, without following it.
    pub fn kinds(&mut self, place: &Place) -> Kinds {
        if !work::afford(work::LOOKUP + 4 * place.as_bytes().len()) {
            return Kinds::OPAQUE;
        }
        if let Some((node, inherited)) = self.overlay.sole_origin(place) {
            let on_disk = self.disk.kind(place);
            return inherited | node.map_or(on_disk, |node| node.kinds_over(on_disk));
        }
        let origins = Origins::of(&self.overlay, &self.folding, place);
        let mut kinds = origins.inherited;
        for (index, origin) in origins.places.iter().enumerate() {
            let on_disk = self.disk.kind(origin);
            let was_never_missing = index > 0 || origins.nodes.iter().any(|node| node.fresh);
            kinds |= if was_never_missing { on_disk.without(Kinds::MISSING) } else { on_disk };
            if place::is_wild(origin.as_bytes()) {
                let may_be_directory = self.disk.may_match_directory(origin, &self.folding);
                kinds |= if may_be_directory { Kinds::FILE | Kinds::DIR } else { Kinds::FILE };
            }
        }
        origins.nodes.iter().fold(kinds, |kinds, node| kinds | node.kinds)
    }

    /// What the entry may have been before the command began.
    pub fn kinds_at_start(&mut self, place: &Place) -> Kinds {
        if place::is_wild(place.as_bytes()) { Kinds::OPAQUE } else { self.disk.kind(place) }
    }

    /// The targets that the entry may have, if it is a symlink.
    pub fn links(&mut self, place: &Place) -> Vec<Text> {
        let origins = Origins::of(&self.overlay, &self.folding, place);
        let mut links: Vec<Text> = origins.nodes.iter().flat_map(|it| it.links.clone()).collect();
        for origin in &origins.places {
            if self.disk.kind(origin) == Kinds::LINK {
                links.push(self.disk.link(origin).map_or_else(Text::any, Text::from));
            }
        }
        links.sort_unstable();
        links.dedup();
        links
    }

    /// The contents that the entry may have, if it is a file.
    pub fn contents(&mut self, place: &Place) -> Vec<Text> {
        let kinds = self.kinds(place);
        if kinds == Kinds::MISSING {
            return Vec::new();
        }
        let unreadable = kinds.may_be(Kinds::SPECIAL);
        let origins = Origins::of(&self.overlay, &self.folding, place);
        let is_wild = origins.places.iter().any(|origin| place::is_wild(origin.as_bytes()));
        if unreadable || is_wild || origins.nodes.iter().any(|node| node.writers > 0) {
            return vec![Text::any()];
        }
        let mut versions = Vec::new();
        for origin in &origins.places {
            if self.disk.kind(origin) == Kinds::FILE {
                versions.push(self.disk.read(origin));
            }
        }
        versions.extend(origins.nodes.iter().flat_map(|node| node.contents.clone()));
        versions.sort_unstable();
        versions.dedup();
        if versions.len() > MAX_FILE_VERSIONS + 1 { vec![Text::any()] } else { versions }
    }

    /// The directory's entries by name, or `None` if they cannot be known.
    pub fn list(&mut self, place: &Place) -> Option<Vec<DirEntry>> {
        if place.is_system() {
            return None;
        }
        let origins = Origins::of(&self.overlay, &self.folding, place);
        let hides = |node: &&Node| node.worktree || node.below.has(Kinds::OPAQUE);
        let is_wild = origins.places.iter().any(|origin| place::is_wild(origin.as_bytes()));
        if is_wild || origins.inherited.has(Kinds::OPAQUE) || origins.nodes.iter().any(hides) {
            return None;
        }
        if origins.nodes.is_empty() && origins.places.len() == 1 {
            let listing = self.disk.list(place)?;
            let describe = |(name, kinds): &(Vec<u8>, Kinds)| DirEntry {
                name: name.as_slice().into(),
                kinds: *kinds | origins.inherited,
            };
            let affordable = self.disk.spend_entries(listing.len() + 1);
            return affordable.then(|| listing.iter().map(describe).collect());
        }
        let mut names: BTreeSet<Bytes> =
            origins.nodes.iter().flat_map(|node| node.children.names().cloned()).collect();
        let mut unlisted = names.clone();
        for origin in &origins.places {
            for (name, _) in self.disk.list(origin)?.iter() {
                unlisted.remove(name.as_slice());
                names.insert(name.as_slice().into());
            }
        }
        work::charge(2 * work::LOOKUP * names.len());
        // Each of these takes a look-up of its own.
        if !self.disk.spend_entries(2 * names.len() + 1) {
            return None;
        }
        let describe = |name: &Bytes| {
            let entry = place.child(name);
            // The disk may find it, and yet list it under another spelling.
            let may_be_missing = unlisted.contains(name) && entry.as_path().is_some();
            let missing = if may_be_missing { Kinds::MISSING } else { Kinds::NONE };
            DirEntry { name: place::decode(name), kinds: self.kinds(&entry) | missing }
        };
        Some(names.iter().map(describe).filter(|it| it.kinds != Kinds::MISSING).collect())
    }

    /// The other names that the command may have given the file, or that it is a new name of.
    pub fn hard_links(&self, place: &Place) -> Vec<Place> {
        if !self.has_hard_links {
            return Vec::new();
        }
        let mut all = vec![place.clone()];
        let mut next = 0;
        while let Some(place) = all.get(next) {
            let nodes = Origins::of(&self.overlay, &self.folding, place).nodes;
            for other in nodes.iter().flat_map(|node| &node.hard_links) {
                if work::afford(work::SCANNED_BYTE * all.len()) && !all.contains(other) {
                    all.push(other.clone());
                }
            }
            next += 1;
        }
        all.split_off(1)
    }

    /// Whether the command may have written the entry.
    pub fn was_written(&self, place: &Place) -> bool {
        let origins = Origins::of(&self.overlay, &self.folding, place);
        let written = |kinds: Kinds| !kinds.must_be(Kinds::MISSING);
        origins.places.len() > 1
            || written(origins.inherited)
            || origins.nodes.iter().any(|node| written(node.kinds))
    }

    /// Whether the entry is one that [`Self::make_fresh`] made as scratch.
    pub fn is_scratch(&self, place: &Place) -> bool {
        self.overlay.get(place).is_some_and(|node| node.scratch)
    }

    pub fn apply(&mut self, place: &Place, change: Change) {
        // Where the command starts is settled by the tree as it was.
        self.start();
        if let Some(journal) = &mut self.journal {
            journal.push(place.clone());
        }
        self.has_hard_links |= matches!(change, Change::HardLink(_));
        if let Change::HardLink(other) = &change {
            self.hard_linked.insert(other.clone());
        }
        if self.overlay.make(place).apply(change) {
            self.version += 1;
            self.names.extend(place.last_name().map(|name| Bytes::from(&*fold(name))));
        }
    }

    /// Whether the command may have changed an entry of this name, in any directory.
    pub fn has_entry_named(&self, name: &[u8]) -> bool {
        self.names.contains(&*fold(name))
    }

    /// The same for any name with this end, which is in lower case.
    pub fn has_entry_ending(&self, end: &[u8]) -> bool {
        crate::work::charge(crate::work::SCANNED_BYTE * self.names.len());
        self.names.iter().any(|name| name.ends_with(end))
    }

    /// Records an entry that `mktemp` made.
    pub fn make_fresh(&mut self, place: &Place, change: Change, scratch: bool) {
        self.apply(place, change);
        let node = self.overlay.make(place);
        (node.fresh, node.scratch) = (true, scratch);
    }

    pub fn is_open(&self, place: &Place) -> bool {
        let has_writers = |node: &Node| node.writers > 0;
        self.overlay.get(place).is_some_and(has_writers)
            || self.has_met_spellings()
                && Origins::of(&self.overlay, &self.folding, place)
                    .nodes
                    .into_iter()
                    .any(has_writers)
    }

    /// Marks a file as being written, or as closed again. Meanwhile its contents are unknown.
    pub fn set_open(&mut self, place: &Place, open: bool) {
        self.start();
        let node = self.overlay.make(place);
        node.writers = if open { node.writers + 1 } else { node.writers.saturating_sub(1) };
        self.version += usize::from(!node.kinds.has(Kinds::FILE));
        node.kinds |= Kinds::FILE;
    }
}
