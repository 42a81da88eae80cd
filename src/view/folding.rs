//! Directories in which two spellings are one entry.
//!
//! A place keeps the spelling that the command gave it. The disk finds it under any, and the overlay
//! is searched under all that are alike. Whether a directory folds is asked only once two have met.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use super::place::may_be_same;
use super::place_map::PlaceMap;
use super::{Cwd, Kinds, Origins, Place, View};
use crate::file_system::{FileKind, FileSystem};
use crate::limits::MAX_SPELLINGS;
use crate::spelling::{fold_name, have_same_letters};
use crate::value::Truth;
use crate::work;

/// [`fold_name`] for any bytes.
pub(super) fn fold(name: &[u8]) -> Cow<'_, [u8]> {
    if name.iter().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return name.into();
    }

    work::charge(work::TEXT + work::SCANNED_BYTE * name.len());
    str::from_utf8(name)
        .map_or_else(|_| name.to_ascii_lowercase(), |name| fold_name(name).into())
        .into()
}

/// Whether the two are different spellings of one name.
pub(super) fn are_alike(a: &[u8], b: &[u8]) -> bool {
    a != b
        && if a.is_ascii() && b.is_ascii() { a.eq_ignore_ascii_case(b) } else { fold(a) == fold(b) }
}

pub(super) struct Folding<'c> {
    file_system: &'c dyn FileSystem,
    verdicts: RefCell<PlaceMap<Truth>>,
    has_met: Cell<bool>,
}

impl<'c> Folding<'c> {
    pub fn new(file_system: &'c dyn FileSystem) -> Self {
        Self { file_system, verdicts: RefCell::new(PlaceMap::new()), has_met: Cell::new(false) }
    }

    /// Whether two names that are alike may be one entry of the directory.
    pub fn may_be_one(&self, directory: &Place, a: &[u8], b: &[u8]) -> bool {
        // A disk that heeds case may still fold these, and most directories have no name to try.
        let texts = str::from_utf8(a).ok().zip(str::from_utf8(b).ok());
        let may_be_one = texts.is_some_and(|(a, b)| have_same_letters(a, b))
            || self.folds_case(directory).is_possible();

        self.has_met.set(self.has_met.get() || may_be_one);
        may_be_one
    }

    /// The same for any two names, which may be only partly known.
    pub fn may_match(&self, directory: &Place, a: &[u8], b: &[u8]) -> bool {
        let differs_by_spelling = || {
            let (folded_a, folded_b) = (fold(a), fold(b));
            (*folded_a != *a || *folded_b != *b) && may_be_same(&folded_a, &folded_b)
        };
        may_be_same(a, b) || differs_by_spelling() && self.may_be_one(directory, a, b)
    }

    /// A directory that the command makes is like the one above it. One with no name to try may
    /// be the top of another disk.
    pub fn folds_case(&self, directory: &Place) -> Truth {
        if let Some(verdict) = self.verdicts.borrow().get(directory) {
            return *verdict;
        }

        let mut at = directory.clone();
        let verdict = loop {
            if !work::afford(6 * work::SYSTEM_CALL) {
                break Truth::Maybe;
            }
            let path = at.as_path();
            if let Some(folds) = path.and_then(|path| self.file_system.folds_case(path)) {
                break folds.into();
            }
            let kind = path.and_then(|path| self.file_system.kind(path).ok());
            if kind == Some(FileKind::Dir) || at.last_name().is_none() {
                break Truth::Maybe;
            }
            at.pop();
        };
        self.verdicts.borrow_mut().add(directory, verdict);
        verdict
    }
}

impl View<'_> {
    /// Whether the command may have reached one entry under two spellings.
    pub fn has_met_spellings(&self) -> bool {
        self.folding.has_met.get()
    }

    /// How directories may spell the place when it is changed, unless that is just as written.
    pub fn spellings(&mut self, place: &Place) -> Option<Vec<Place>> {
        let start = self.locate(&Cwd::Start).map_or_else(Place::root, |(start, _)| start);
        if self.overlay.sole_origin(place).is_some() && !self.disk.may_respell(place, &start) {
            return None;
        }

        let mut all = vec![Place::root()];
        for name in place.names() {
            let directories = std::mem::take(&mut all);
            for directory in &directories {
                let written = directory.child(name);
                match start.is_within(written.as_bytes()) {
                    true => all.push(written),
                    false => self.add_spellings(directory, name, &mut all),
                }
            }
            all.sort_unstable();
            all.dedup();
            all.truncate(MAX_SPELLINGS);
        }
        Some(all)
    }

    fn add_spellings(&mut self, directory: &Place, name: &[u8], all: &mut Vec<Place>) {
        let written = directory.child(name);
        let own = self.disk.own_spelling(&written);
        self.folding.has_met.set(self.has_met_spellings() || own.is_some());
        all.push(own.unwrap_or_else(|| written.clone()));

        // What the command makes is spelled as by the part that comes first.
        if self.kinds(&written).may_be(Kinds::MISSING) {
            let nodes = Origins::of(&self.overlay, &self.folding, directory).nodes;
            let others = nodes.iter().flat_map(|node| node.children.alike(name));
            let others = others.filter(|other| self.folding.may_be_one(directory, other, name));
            all.extend(others.map(|other| directory.child(other)).chain([written]));
        }
    }
}
