//! The tree as it is before the command runs: cached, and read within a budget.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::rc::Rc;

use super::{Kinds, Place};
use crate::file_system::FileSystem;
use crate::limits::{MAX_BYTES_READ, MAX_DIRECTORY_ENTRIES, MAX_VALUE_BYTES};
use crate::value::Text;

/// Sorted by name.
pub(super) type Listing = Rc<[(Vec<u8>, Kinds)]>;

pub(super) struct Disk<'c> {
    file_system: &'c dyn FileSystem,
    kinds: BTreeMap<Place, Kinds>,
    listings: BTreeMap<Place, Option<Listing>>,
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
            kinds: BTreeMap::new(),
            listings: BTreeMap::new(),
            entries_left: MAX_DIRECTORY_ENTRIES,
            bytes_left: MAX_BYTES_READ,
        }
    }

    /// Whether something was left unread because a budget ran out.
    pub fn is_exhausted(&self) -> bool {
        self.entries_left == 0 || self.bytes_left == 0
    }

    /// Counts work on directory entries, and says whether there was room for it.
    pub fn spend_entries(&mut self, count: usize) -> bool {
        self.entries_left = self.entries_left.saturating_sub(count);
        self.entries_left > 0
    }

    pub fn kind(&mut self, place: &Place) -> Kinds {
        let Some(path) = place.as_path() else { return Kinds::MISSING };
        if let Some(kinds) = self.kinds.get(place) {
            return *kinds;
        }
        let kinds = match self.file_system.kind(path) {
            Ok(kind) => kind.into(),
            Err(error) if means_absent(&error) => Kinds::MISSING,
            Err(_) => Kinds::OPAQUE,
        };
        self.kinds.insert(place.clone(), kinds);
        kinds
    }

    pub fn link(&self, place: &Place) -> Option<Vec<u8>> {
        Some(self.file_system.read_link(place.as_path()?).ok()?.into_os_string().into_vec())
    }

    /// Empty for what is not a directory, and `None` for one that cannot be read.
    pub fn list(&mut self, place: &Place) -> Option<Listing> {
        let Some(path) = place.as_path() else { return Some(Listing::default()) };
        if let Some(listing) = self.listings.get(place) {
            return listing.clone();
        }
        let listing = match self.file_system.read_dir(path, self.entries_left) {
            Ok(entries) if entries.len() < self.entries_left => {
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
        self.listings.insert(place.clone(), listing.clone());
        listing
    }

    pub fn read(&mut self, place: &Place) -> Text {
        let limit = self.bytes_left.min(MAX_VALUE_BYTES);
        let Some(Ok(bytes)) = place.as_path().map(|path| self.file_system.read(path, limit)) else {
            return Text::any();
        };
        // Opening a file costs about as much as reading a page of it.
        self.bytes_left = self.bytes_left.saturating_sub(bytes.len().max(4096));
        if bytes.len() < limit { bytes.into() } else { Text::any() }
    }
}
