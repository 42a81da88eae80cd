//! Which effects only take names away from files, with nothing else in the command touching them.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Scope;
use crate::limits::MAX_PATH_BYTES;
use crate::view::{Kinds, Place, View};
use crate::work;

/// What a change means for the file that had the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It loses the name, which may go to another file.
    Unlinked,
    Moved,
    /// It is appended to, or its mode or times change.
    Amended,
    /// Anything may happen to it.
    Rewritten,
    /// The change fails if there is such a file.
    Spared,
}

impl Fate {
    pub fn is_destructive(self) -> bool {
        matches!(self, Self::Unlinked | Self::Rewritten)
    }
}

/// How a change is made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Manner {
    pub fate: Fate,
    /// The program is known to work on the name alone.
    pub only_unlinks: bool,
    /// The files may still be there for the parts that follow in the text.
    pub lingers: bool,
}

/// All the changes that one effect stands for.
struct Record {
    only_unlinks: bool,
    lingers: bool,
    latest: usize,
}

/// A place where files may be written, or have their links counted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Touch {
    place: Place,
    is_tree: bool,
    /// The files that began there are surely gone by then.
    is_cleared: bool,
}

#[derive(Default)]
pub(crate) struct Unlinks {
    /// What has surely been removed when the current command runs.
    pub cleared: Vec<Place>,
    /// While it is kept, what each run of `rm` has removed if it succeeds.
    pub removals: Option<Vec<Vec<Place>>>,
    /// One for each effect.
    records: Vec<Record>,
    touches: BTreeSet<Touch>,
    /// Each name that the command gives to a file or a tree, and the name that it had.
    new_names: BTreeSet<(Place, Place)>,
    /// Counts changes.
    clock: usize,
    first_unknown: Option<usize>,
}

impl Unlinks {
    pub fn now(&self) -> usize {
        self.clock
    }

    pub fn note_effect(&mut self, position: usize, Manner { only_unlinks, lingers, .. }: Manner) {
        let latest = self.clock;
        self.clock += 1;
        match self.records.get_mut(position) {
            Some(record) => {
                record.only_unlinks &= only_unlinks;
                record.lingers |= lingers;
                record.latest = latest;
            }
            None => self.records.push(Record { only_unlinks, lingers, latest }),
        }
    }

    pub fn note_touch(&mut self, place: &Place, is_tree: bool) {
        work::charge(work::LOOKUP + work::SCANNED_BYTE * self.cleared.len());
        let is_cleared = self.cleared.iter().any(|gone| place.is_within(gone.as_bytes()));
        self.touches.insert(Touch { place: place.clone(), is_tree, is_cleared });
    }

    pub fn note_new_name(&mut self, new: &Place, old: &Place) {
        work::charge(work::LOOKUP);
        self.new_names.insert((new.clone(), old.clone()));
    }

    /// Notes a part that is not understood, and that may come before all changes `since` then.
    pub fn note_unknown(&mut self, since: usize) {
        self.first_unknown = Some(self.first_unknown.map_or(since, |first| first.min(since)));
    }

    /// The positions of the effects that only unlink, and whether an unknown part may meet their
    /// files. There are none if the budget does not reach.
    pub fn settle<'e>(
        &self,
        effects: impl Iterator<Item = (usize, &'e Place, &'e Scope)>,
        view: &mut View,
    ) -> Vec<(usize, bool)> {
        if !self.records.iter().any(|record| record.only_unlinks) {
            return Vec::new();
        }
        let Some(touches) = self.touches_by_first_name() else { return Vec::new() };
        let touches = Index::of(touches.iter().map(|touch| (&touch.place, touch)));

        let mut found = Vec::new();
        for (position, place, scope) in effects {
            let record = &self.records[position];
            let is_tree = *scope != Scope::Entry;
            if record.only_unlinks
                && !touches.near(place).any(|touch| touch.meets(place, is_tree, view))
            {
                let is_met = |first| record.lingers || first <= record.latest;
                found.push((position, self.first_unknown.is_some_and(is_met)));
            }
            if work::is_spent() {
                return Vec::new();
            }
        }
        found.sort_unstable();
        found
    }

    /// The touches, under each name that their files may have had when the command began.
    fn touches_by_first_name(&self) -> Option<Vec<Touch>> {
        let mut all = self.touches.clone();
        let mut pending = Vec::from_iter(all.iter().cloned());
        let names = self.new_names.iter().filter(|_| !pending.is_empty());
        let names = Index::of(names.map(|names| (&names.0, names)));

        while let Some(touch) = pending.pop() {
            for (new, old) in names.near(&touch.place) {
                // A tree that is moved into itself has names without end.
                if !work::afford(work::STEP) || touch.place.as_bytes().len() > MAX_PATH_BYTES {
                    return None;
                }
                let earlier = touch.before_renaming(old, new);
                pending.extend(earlier.filter(|earlier| all.insert(earlier.clone())));
            }
        }
        Some(all.into_iter().filter(|touch| !touch.is_cleared).collect())
    }
}

impl Touch {
    fn before_renaming(&self, old: &Place, new: &Place) -> Option<Self> {
        let depth = new.names().count();
        let reaches = self.is_tree || self.place.names().count() >= depth;
        (reaches && self.place.may_be_in_line_with(new)).then(|| {
            let mut place = old.clone();
            self.place.names().skip(depth).for_each(|name| place.push(name));
            Self { place, is_tree: self.is_tree, is_cleared: false }
        })
    }

    fn meets(&self, place: &Place, is_tree: bool, view: &mut View) -> bool {
        work::charge(work::LOOKUP);
        if !self.place.may_be_in_line_with(place) {
            return false;
        }
        let (own_depth, depth) = (self.place.names().count(), place.names().count());
        if own_depth <= depth {
            return self.is_tree || own_depth == depth;
        }

        let harmless = if self.is_tree { Kinds::MISSING } else { Kinds::MISSING | Kinds::DIR };
        is_tree && !view.kinds_at_start(&self.place).must_be(harmless)
    }
}

/// Items by the part of their place that is known, so that each is compared with only a few.
struct Index<T>(BTreeMap<Vec<u8>, Vec<T>>);

impl<T: Copy> Index<T> {
    fn of<'p>(items: impl Iterator<Item = (&'p Place, T)>) -> Self {
        let mut index = BTreeMap::<_, Vec<T>>::new();
        items.for_each(|(place, item)| index.entry(Self::key(place)).or_default().push(item));
        Self(index)
    }

    /// It ends in a slash, so that it starts the keys of all below it and no others.
    fn key(place: &Place) -> Vec<u8> {
        let known = place.split_at_symbol().map_or_else(|| place.clone(), |(known, _)| known);
        known.child(b"").as_bytes().to_vec()
    }

    /// Those that may be at, above or below `place`.
    fn near(&self, place: &Place) -> impl Iterator<Item = T> {
        let key = if self.0.is_empty() { Vec::new() } else { Self::key(place) };
        let slashes = memchr::memchr_iter(b'/', &key).filter(|at| at + 1 < key.len());
        let above: Vec<_> = slashes.filter_map(|at| self.0.get(&key[..=at])).collect();
        let below = self.0.range(key.clone()..).take_while(move |(own, _)| own.starts_with(&key));
        above.into_iter().chain(below.map(|(_, items)| items)).flatten().copied()
    }
}
