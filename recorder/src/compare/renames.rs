//! Pairs removed files with new ones, in the three rounds of `git diff -M`: equal contents, equal
//! names with much in common, and the best of what has half in common.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::files::FileEdit;
use super::lines::{content_of, is_binary};
use crate::journal::Store;
use crate::model::{Content, Hash, State};

/// The score of equal files.
const WHOLE: u64 = 60_000;
const CHUNK_BYTES: usize = 64;
const CANDIDATES_PER_FILE: usize = 4;
/// Beyond either, the last round is left out. The first is git's default.
const MAX_PAIRS: usize = 1000 * 1000;
const MAX_COMPARED_BYTES: u64 = 64 << 20;

/// By their places in the list of files.
pub(super) struct Rename {
    pub old: usize,
    pub new: usize,
    pub percent: usize,
}

#[derive(Clone, Copy)]
struct Side<'f> {
    state: &'f State,
    name: Option<&'f OsStr>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Identity<'f> {
    Kept(Hash),
    Watched(u64),
    Link(&'f Path),
}

impl<'f> Side<'f> {
    fn identity(self) -> Option<Identity<'f>> {
        if let State::Link(target, _) = self.state {
            return Some(Identity::Link(target));
        }
        Some(match self.state.content()? {
            Content::Kept(hash) => Identity::Kept(hash),
            Content::Watched(print, _) => Identity::Watched(print),
        })
    }

    fn size(self) -> u64 {
        self.state.file().map_or(0, |file| file.size)
    }

    /// How many bytes it has in each distinct line, or piece of a long line.
    fn chunks(self, store: &Store) -> HashMap<u64, u64> {
        let bytes = self.state.file().and_then(|_| content_of(store, self.state));
        let (bytes, mut chunks) = (bytes.unwrap_or_default(), HashMap::new());
        let is_text = !is_binary(&bytes);
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let mended =
                line.strip_suffix(b"\r\n").filter(|_| is_text).map(|it| [it, b"\n"].concat());
            for chunk in mended.as_deref().unwrap_or(line).chunks(CHUNK_BYTES) {
                let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(chunk);
                *chunks.entry(key).or_default() += chunk.len() as u64;
            }
        }
        chunks
    }

    fn score(self, other: Self, common_bytes: u64) -> u64 {
        common_bytes * WHOLE / self.size().max(other.size()).max(1)
    }
}

/// The files that have no partner yet, and the pairs so far.
#[derive(Default)]
struct Pairing<'f> {
    old: BTreeMap<usize, Side<'f>>,
    new: BTreeMap<usize, Side<'f>>,
    renames: Vec<Rename>,
}

pub(super) fn renames(store: &Store, files: &[Option<FileEdit>]) -> Vec<Rename> {
    let mut pairing = Pairing::default();
    for (index, file) in files.iter().enumerate() {
        let Some(file) = file.as_ref().filter(|it| it.stretches.is_empty()) else { continue };
        let name = file.path.file_name();
        if !file.after.exists() {
            pairing.old.insert(index, Side { state: &file.before, name });
        } else if !file.before.exists() {
            pairing.new.insert(index, Side { state: &file.after, name });
        }
    }
    if pairing.old.is_empty() || pairing.new.is_empty() {
        return Vec::new();
    }
    pairing.by_content();
    pairing.by_name(store);
    pairing.by_likeness(store);
    pairing.renames
}

impl<'f> Pairing<'f> {
    /// Does nothing if either is taken.
    fn pair(&mut self, old: usize, new: usize, score: u64) -> bool {
        let is_free = self.old.contains_key(&old) && self.new.remove(&new).is_some();
        if is_free {
            self.old.remove(&old);
            self.renames.push(Rename { old, new, percent: (score * 100 / WHOLE) as usize });
        }
        is_free
    }

    fn by_content(&mut self) {
        // Each is filed under its name, which is preferred, and under none.
        let mut removed = BTreeSet::new();
        for (&index, side) in &self.old {
            let Some(identity) = side.identity() else { continue };
            removed.extend([side.name, None].map(|name| (identity, name, index)));
        }

        for (new, side) in self.new.clone() {
            let Some(identity) = side.identity() else { continue };
            for name in [side.name, None] {
                let equal = (identity, name, 0)..=(identity, name, usize::MAX);
                let mut candidates = removed.extract_if(equal, |_| true);
                if candidates.any(|(.., old)| self.pair(old, new, WHOLE)) {
                    break;
                }
            }
        }
    }

    fn by_name(&mut self, store: &Store) {
        let unique = |sides: &BTreeMap<usize, Side<'f>>| {
            let mut names = HashMap::new();
            for (&index, &side) in sides {
                names.entry(side.name).and_modify(|it| *it = None).or_insert(Some((index, side)));
            }
            names
        };
        let new_names = unique(&self.new);
        for (old, old_side) in unique(&self.old).into_values().flatten() {
            let Some(&Some((new, new_side))) = new_names.get(&old_side.name) else { continue };
            let theirs = new_side.chunks(store);
            let shared = |(key, bytes): (u64, u64)| theirs.get(&key).map_or(0, |it| bytes.min(*it));
            let common = old_side.chunks(store).into_iter().map(shared).sum();
            let score = old_side.score(new_side, common);
            if score >= WHOLE * 3 / 4 {
                self.pair(old, new, score);
            }
        }
    }

    fn by_likeness(&mut self, store: &Store) {
        let copied =
            self.old.values().chain(self.new.values()).filter(|it| it.state.hash().is_some());
        let bytes: u64 = copied.map(|side| side.size()).sum();
        let pairs = self.old.len().saturating_mul(self.new.len());
        if !(1..=MAX_PAIRS).contains(&pairs) || bytes > MAX_COMPARED_BYTES {
            return;
        }
        let mut holders: HashMap<u64, Vec<(usize, u64)>> = HashMap::new();
        for (place, side) in self.old.values().enumerate() {
            for (key, bytes) in side.chunks(store) {
                holders.entry(key).or_default().push((place, bytes));
            }
        }
        let mut candidates = Vec::new();
        for (&new, side) in &self.new {
            let mut common = vec![0; self.old.len()];
            for (key, bytes) in side.chunks(store) {
                for &(place, theirs) in holders.get(&key).into_iter().flatten() {
                    common[place] += bytes.min(theirs);
                }
            }
            let ranked = self.old.iter().zip(common).map(|((&old, other), common)| {
                (Reverse(side.score(*other, common)), side.name != other.name, new, old)
            });
            let mut own: Vec<_> = ranked.filter(|it| it.0.0 >= WHOLE / 2).collect();
            own.sort_unstable();
            candidates.extend(own.into_iter().take(CANDIDATES_PER_FILE));
        }
        candidates.sort_unstable();
        for (Reverse(score), _, new, old) in candidates {
            self.pair(old, new, score);
        }
    }
}
