//! The files that may be staged: where the index differs from `HEAD`, and what the command adds.

use std::collections::{BTreeMap, BTreeSet};

use super::Git;
use super::marks::{mark, marked};
use super::objects::{Head, hexadecimal};
use super::paths::parents;
use super::pathspec::is_within;
use super::repository::{Store, inside};
use super::unignored::unignored_files;
use crate::git_index::{self, Mode, cached_trees};
use crate::limits::MAX_PATH_BYTES;
use crate::programs::{Call, Outcome};
use crate::value::{Arg, Text};

/// What a subcommand takes from the work tree into the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Adding {
    Tracked,
    /// Also those that only `HEAD` has.
    Committed,
    NewFilesToo,
}

impl Adding {
    fn name(self) -> &'static str {
        match self {
            Self::Tracked => "tracked",
            Self::Committed => "committed",
            Self::NewFilesToo => "new",
        }
    }
}

/// Paths are from the top of the work tree.
#[derive(Default)]
pub(super) struct Staged {
    /// Those that the index may have in another version than `HEAD`.
    pub changed: BTreeSet<Vec<u8>>,
    /// Those that only `HEAD` has. `None` if a part of it cannot be read.
    pub deleted: Option<BTreeSet<Vec<u8>>>,
    /// The ids of the changed files' contents in the index on disk.
    pub blobs: Vec<(Vec<u8>, String)>,
    /// All that the index on disk has.
    pub tracked: BTreeSet<Vec<u8>>,
}

/// As much of the commit at `HEAD` as a comparison needs, and can be read.
#[derive(Default)]
struct Committed {
    files: BTreeMap<Vec<u8>, (usize, Vec<u8>)>,
    /// Directories that the index is known to have just so.
    unchanged: BTreeSet<Vec<u8>>,
    has_gaps: bool,
}

impl Committed {
    fn read(call: &mut Call, store: &Store, cached: &BTreeMap<Vec<u8>, &[u8]>) -> Self {
        let top = match store.head(call) {
            Some(Head::Unborn) => return Self::default(),
            Some(Head::At(commit)) => store.tree_of(call, &commit),
            None => None,
        };
        let mut committed = Self { has_gaps: top.is_none(), ..Self::default() };

        let mut pending = Vec::from_iter(top.map(|id| (Vec::new(), id)));
        while let Some((directory, id)) = pending.pop() {
            if cached.get(&directory).is_some_and(|cached| hexadecimal(cached) == id) {
                committed.unchanged.insert(directory);
                continue;
            }

            let entries = store.tree(call, &id).filter(|_| directory.len() < MAX_PATH_BYTES);
            committed.has_gaps |= entries.is_none();
            for entry in entries.unwrap_or_default() {
                let path = Text::from(directory.as_slice()).child(entry.name.as_slice());
                let path = path.prefix().to_vec();
                if entry.is_directory() {
                    pending.push((path, hexadecimal(&entry.id)));
                } else {
                    committed.files.insert(path, (entry.mode, entry.id));
                }
            }
        }
        committed
    }

    fn has(&self, path: &[u8], mode: usize, id: &[u8]) -> bool {
        self.files.get(path).is_some_and(|file| file.0 == mode && file.1 == id)
            || parents(path).chain([&[][..]]).any(|above| self.unchanged.contains(above))
    }
}

impl Staged {
    /// An empty `index` stands for a missing one.
    fn compare(call: &mut Call, store: &Store, index: &[u8], hash_bytes: usize) -> Option<Self> {
        let (mut entries, mut cached) = (Vec::new(), BTreeMap::new());
        if !index.is_empty() {
            let extensions = git_index::parse(index, hash_bytes, |path, mode, object| {
                let is_usable = mode != Mode::Directory && path.len() <= MAX_PATH_BYTES;
                (is_usable && call.spend(1)).then(|| entries.push((path.to_vec(), object)))
            });
            let extensions = extensions.filter(|extensions| extensions.link.is_none())?;
            cached = cached_trees(extensions.trees, hash_bytes).unwrap_or_default();
        }
        let committed = Committed::read(call, store, &cached);

        let mut staged = Self::default();
        for (path, object) in entries {
            if object.is_in_conflict || !committed.has(&path, object.mode, object.id) {
                staged.blobs.push((path.clone(), hexadecimal(object.id)));
                staged.changed.insert(path.clone());
            }
            staged.tracked.insert(path);
        }

        let gone = committed.files.into_keys().filter(|path| !staged.tracked.contains(path));
        staged.deleted = (!committed.has_gaps).then_some(gone.collect());
        Some(staged)
    }
}

impl Git<'_, '_, '_> {
    /// As [`Self::changes_index`], where only what `operands` select is taken in: all, if there are none.
    pub fn stages(&mut self, operands: &[Arg], adding: Adding) -> Outcome {
        if !self.call.goes_deep() || self.other_index()?.is_some() {
            return self.changes_index();
        }

        let mut places: Vec<Text> =
            self.pathspecs(operands)?.into_iter().map(|spec| spec.base.into()).collect();
        if operands.iter().all(|operand| operand.loose) && adding != Adding::NewFilesToo
            || operands.is_empty()
        {
            places = vec![Text::default()];
        }

        let kind = Text::from(adding.name());
        self.note_in_store("index", mark([kind].into_iter().chain(places)))
    }

    /// After a commit the index has no new names, but `HEAD` is another.
    pub fn commits(&mut self) -> Outcome {
        if !self.call.goes_deep() || self.other_index()?.is_some() {
            return self.changes_index();
        }
        self.note_in_store("index", mark([Adding::Tracked.name().into()]))?;
        self.changes_references()
    }

    pub fn staged(&mut self) -> Option<Staged> {
        let repository = self.repository().ok()?;
        let (store, root) = (repository.store.as_ref()?, repository.root.as_ref()?);
        if self.other_index().ok()?.is_some() {
            return None;
        }

        let versions = inside(self.call, &store.own, |call| call.contents(&"index".into()));
        let (additions, on_disk): (Vec<&Text>, Vec<&Text>) =
            versions.iter().partition(|version| marked(version).is_some());
        let index = match on_disk[..] {
            [] => &[][..],
            [only] => only.known()?,
            _ => return None,
        };
        let mut staged = Staged::compare(self.call, store, index, repository.hash_bytes())?;
        // The command may have removed the index, and with it all files from it.
        if !index.is_empty() && self.may_lack_index(store) {
            staged.deleted = None;
            staged.changed = staged.tracked.clone();
        }

        let ignored_too = self.may_track_ignored();
        for addition in additions {
            let (kind, places) = marked(addition)?.split_first()?;
            for place in places.iter().map(Text::prefix) {
                let below = staged.tracked.iter().filter(|path| is_within(path, place));
                staged.changed.extend(below.cloned());
                if !self.call.spend(staged.tracked.len() / 16) {
                    return None;
                }

                let is_committed = kind.is(Adding::Committed.name());
                if is_committed && let Some(deleted) = &staged.deleted {
                    let below = deleted.iter().filter(|path| is_within(path, place));
                    staged.changed.extend(below.cloned());
                } else if is_committed || kind.is(Adding::NewFilesToo.name()) {
                    let ignored_too = ignored_too || is_committed;
                    let walk = |call: &mut Call| unignored_files(call, place, ignored_too);
                    staged.changed.extend(inside(self.call, root, walk)?);
                }
            }
        }
        Some(staged)
    }
}
