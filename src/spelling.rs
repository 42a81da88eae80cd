//! Names on a disk that folds letter case or Unicode normalisation, as every Mac's does.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::file_system::FileSystem;

/// How many entries are read, to find names that can be tried in another case.
const ENTRIES_READ: usize = 32;

/// The same for all the spellings that a disk may take for one name.
///
/// ```
/// assert_eq!(bashpaths::fold_name("CAFÉ"), bashpaths::fold_name("cafe\u{301}"));
/// ```
pub fn fold_name(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }

    // By way of capitals, "ß" and "ss" meet.
    let letters = name.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    letters.flat_map(char::to_lowercase).nfc().collect()
}

/// Spellings to try in the place of `name`. If none leads to an entry, its directory knows the name
/// in only one spelling.
pub fn other_spellings(name: &str) -> impl Iterator<Item = String> {
    let mut spellings = vec![other_case(name)];
    if !name.is_ascii() {
        spellings.extend([name.to_uppercase(), name.to_lowercase()]);
        spellings.extend([name.nfc().collect(), name.nfd().collect()]);
    }
    spellings.into_iter().filter(move |spelling| spelling != name)
}

/// Whether the two differ in nothing but their normalisation.
pub(crate) fn have_same_letters(a: &str, b: &str) -> bool {
    a.nfd().eq(b.nfd())
}

/// Finds out by looking up the directory's own names in another case.
pub(crate) fn folds_case(disk: &(impl FileSystem + ?Sized), directory: &Path) -> Option<bool> {
    let entries = disk.read_dir(directory, ENTRIES_READ).ok()?;
    let names: Vec<&str> = entries.iter().filter_map(|(name, _)| name.to_str()).collect();
    let mut others = names.iter().map(|name| other_case(name)).zip(&names);
    let (other, _) = others.find(|(other, name)| other != *name)?;

    if names.contains(&other.as_str()) || disk.kind(&directory.join(&other)).is_err() {
        return Some(false);
    }
    if entries.len() < ENTRIES_READ {
        return Some(true);
    }

    // It may be an entry of its own, among those that were not read.
    let all = disk.read_dir(directory, usize::MAX).ok()?;
    Some(all.iter().all(|(name, _)| *name != *other))
}

fn other_case(name: &str) -> String {
    let upper = name.to_ascii_uppercase();
    if upper == name { name.to_ascii_lowercase() } else { upper }
}

#[test]
fn spellings_fold_together() {
    let pairs = [("README", "ReadMe"), ("É", "e\u{301}"), ("STRASSE", "straße"), ("ΟΣ", "οσ")];
    for (a, b) in pairs {
        assert_eq!(fold_name(a), fold_name(b));
    }
    assert_ne!(fold_name("é"), fold_name("e"));
}
