//! The tree as it is before the command runs: cached, and read within a budget.

use std::io::{self, ErrorKind};
use std::rc::Rc;

use super::folding::{Folding, are_alike};
use super::place_map::PlaceMap;
use super::{Kinds, Place};
use crate::file_system::FileSystem;
use crate::limits::{MAX_BYTES_READ, MAX_DIRECTORY_ENTRIES, MAX_VALUE_BYTES};
use crate::os::OsStringExt;
use crate::spelling::other_spellings;
use crate::value::Text;
use crate::work;

/// Sorted by name.
pub(super) type Listing = Rc<[(Vec<u8>, Kinds)]>;

/// Files of settings are read again by each program that heeds them, so a few are kept.
const KEPT_FILES: usize = 32;
const KEPT_FILE_BYTES: usize = 16 << 10;

const KEPT_DEAD_ENDS: usize = 8;

pub(super) struct Disk<'c> {
    file_system: &'c dyn FileSystem,
    kinds: PlaceMap<Kinds>,
    listings: PlaceMap<Option<Listing>>,
    small_files: PlaceMap<Text>,
    /// It and all above it are directories.
    plain_directory: Option<Place>,
    /// Nothing is below these.
    dead_ends: Vec<Place>,
    /// Directories in which a name was not found in another case.
    heeding_case: PlaceMap<()>,
    entries_left: usize,
    bytes_left: usize,
}

fn means_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}

impl<'c> Disk<'c> {
    pub fn new(file_system: &'c dyn FileSystem) -> Self {
        Self {
            file_system,
            kinds: PlaceMap::new(),
            listings: PlaceMap::new(),
            small_files: PlaceMap::new(),
            plain_directory: None,
            dead_ends: Vec::new(),
            heeding_case: PlaceMap::new(),
            entries_left: MAX_DIRECTORY_ENTRIES,
            bytes_left: MAX_BYTES_READ,
        }
    }

    /// Takes over what an earlier reading found out, but not what that has spent.
    pub fn learn_from(&mut self, earlier: Self) {
        let Self { entries_left, bytes_left, .. } = *self;
        *self = Self { listings: PlaceMap::new(), entries_left, bytes_left, ..earlier };
    }

    /// Whether something was left unread because a budget ran out.
    pub fn is_exhausted(&self) -> bool {
        self.entries_left == 0 || self.bytes_left == 0
    }

    /// Counts work on directory entries, and says whether there was room for it.
    pub fn spend_entries(&mut self, count: usize) -> bool {
        self.entries_left = self.entries_left.saturating_sub(count);
        self.entries_left > 0 && work::afford(work::LOOKUP * count)
    }

    pub fn kind(&mut self, place: &Place) -> Kinds {
        if self.plain_directory.as_ref().is_some_and(|it| it == place || it.is_below(place)) {
            return Kinds::DIR;
        }
        if self.dead_ends.iter().any(|end| place.is_below(end)) {
            return Kinds::MISSING;
        }
        if let Some(kinds) = self.kinds.get(place) {
            return *kinds;
        }
        let Some(path) = place.as_path() else { return Kinds::MISSING };
        if let Some(kinds) = self.kind_by_parent(place) {
            return kinds;
        }
        work::charge(work::SYSTEM_CALL);
        let kinds = match self.file_system.kind(path) {
            Ok(kind) => kind.into(),
            Err(error) if means_absent(&error) => Kinds::MISSING,
            Err(_) => Kinds::OPAQUE,
        };
        self.kinds.add(place, kinds);
        kinds
    }

    /// Asks about a directory and all above it at once, and says whether none is a symlink.
    pub fn is_plain_directory(&mut self, place: &Place) -> bool {
        if self.plain_directory.is_none()
            && place.as_path().is_some_and(|path| self.file_system.is_plain_directory(path))
        {
            self.plain_directory = Some(place.clone());
        }
        self.plain_directory.as_ref() == Some(place)
    }

    /// Saves the looks below an entry that is missing, or is a file.
    pub fn note_dead_end(&mut self, place: &Place) {
        let is_covered = |end: &Place| end == place || place.is_below(end);
        if self.dead_ends.len() < KEPT_DEAD_ENDS && !self.dead_ends.iter().any(is_covered) {
            self.dead_ends.push(place.clone());
        }
    }

    /// What is known of the directory above may save a look. A name that is not in its listing may
    /// still be there, where case is ignored.
    fn kind_by_parent(&mut self, place: &Place) -> Option<Kinds> {
        let (name, mut parent) = (place.last_name()?, place.clone());
        parent.pop();
        if self.kinds.get(&parent).is_some_and(|it| it.must_be(Kinds::MISSING | Kinds::FILE)) {
            self.kinds.add(place, Kinds::MISSING);
            return Some(Kinds::MISSING);
        }
        let listing = self.listings.get(&parent)?.as_ref()?;
        let at = listing.binary_search_by(|entry| entry.0.as_slice().cmp(name)).ok()?;
        Some(listing[at].1)
    }

    /// Whether a directory on the way from `start` to the place may spell a name otherwise. Only the
    /// innermost that has an entry to try is asked, so an ordinary disk pays one look for it.
    pub fn may_respell(&mut self, place: &Place, start: &Place) -> bool {
        let mut at = place.clone();
        while !start.is_within(at.as_bytes()) {
            if let Some(is_found) = self.is_found_otherwise(&at) {
                return is_found;
            }
            at.pop();
        }
        false
    }

    /// Whether another spelling of the last name leads anywhere. `None` if that says nothing.
    fn is_found_otherwise(&mut self, place: &Place) -> Option<bool> {
        let (name, mut directory) = (str::from_utf8(place.last_name()?).ok()?, place.clone());
        directory.pop();
        if name.is_ascii() && self.heeding_case.get(&directory).is_some() {
            return Some(false);
        }
        if self.kind(place).may_be(Kinds::MISSING) {
            return None;
        }

        let mut others = other_spellings(name).peekable();
        others.peek()?;
        let is_found =
            others.any(|other| self.kind(&directory.child(other.as_bytes())) != Kinds::MISSING);
        if !is_found && name.is_ascii() {
            self.heeding_case.add(&directory, ());
        }
        Some(is_found)
    }

    /// The entry that the place leads to, if its directory spells the last name otherwise.
    pub fn own_spelling(&mut self, place: &Place) -> Option<Place> {
        self.is_found_otherwise(place)?.then_some(())?;
        let (name, mut directory) = (place.last_name()?, place.clone());
        directory.pop();

        let listing = self.list(&directory)?;
        listing.binary_search_by(|entry| entry.0.as_slice().cmp(name)).err()?;
        work::charge(work::SCANNED_BYTE * listing.len());
        let (own, _) = listing.iter().find(|(own, _)| are_alike(own, name))?;
        Some(directory.child(own))
    }

    /// Whether a place that is only partly known may be a directory, or a symlink to one.
    pub fn may_match_directory(&mut self, place: &Place, folding: &Folding) -> bool {
        let Some(name) = place.last_name() else { return true };
        let mut parent = place.clone();
        parent.pop();
        if parent.as_path().is_none() || parent.is_system() {
            return true;
        }

        let Some(listing) = self.list(&parent) else { return true };
        let mut others = listing.iter().filter(|(_, kinds)| *kinds != Kinds::FILE);
        !work::afford(work::SCANNED_BYTE * listing.len())
            || others.any(|(own, _)| {
                !work::afford(work::LOOKUP) || folding.may_match(&parent, own, name)
            })
    }

    pub fn link(&self, place: &Place) -> Option<Vec<u8>> {
        work::charge(work::SYSTEM_CALL);
        Some(self.file_system.read_link(place.as_path()?).ok()?.into_os_string().into_vec())
    }

    /// Empty for what is not a directory, and `None` for one that cannot be read.
    pub fn list(&mut self, place: &Place) -> Option<Listing> {
        let Some(path) = place.as_path() else { return Some(Listing::default()) };
        if let Some(listing) = self.listings.get(place) {
            return listing.clone();
        }
        if !work::afford(4 * work::SYSTEM_CALL) {
            return None;
        }
        let listing = match self.file_system.read_dir(path, self.entries_left) {
            Ok(entries) if entries.len() < self.entries_left => {
                work::charge(work::ENTRY * entries.len());
                let describe =
                    |(name, kind): (std::ffi::OsString, _)| (name.into_vec(), Kinds::from(kind));
                let mut entries: Vec<_> = entries.into_iter().map(describe).collect();
                entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                Some(entries.into())
            }
            Ok(_) => {
                self.entries_left = 0;
                None
            }
            Err(error) => means_absent(&error).then(Listing::default),
        };
        self.listings.add(place, listing.clone());
        listing
    }

    pub fn read(&mut self, place: &Place) -> Text {
        if !work::afford(2 * work::SYSTEM_CALL) {
            return Text::any();
        }
        let limit = self.bytes_left.min(MAX_VALUE_BYTES);
        let kept = self.small_files.get(place).filter(|text| text.len() < limit).cloned();
        let is_new = kept.is_none();
        let read = || Some(self.file_system.read(place.as_path()?, limit).ok()?.into());
        let Some(text) = kept.or_else(read) else { return Text::any() };
        // Opening a file costs about as much as reading a page of it.
        self.bytes_left = self.bytes_left.saturating_sub(text.len().max(4096));
        if text.len() >= limit {
            return Text::any();
        }
        if is_new && self.small_files.len() < KEPT_FILES && text.len() <= KEPT_FILE_BYTES {
            self.small_files.add(place, text.clone());
        }
        text
    }
}
