//! What a program finds in the tree. Nothing here makes the answer incomplete.

use std::path::Path;

use super::{Call, Outcome, Stop};
use crate::analysis::Scope;
use crate::context::Userland;
use crate::expansion::glob::{self, Globbing};
use crate::limits::MAX_TREE_DEPTH;
use crate::value::{Item, Text, Truth};
use crate::view::{DirEntry, Follow, Kinds, Place};
use crate::work;

impl Call<'_, '_> {
    /// What may be at `path`. One that is not known is [`Kinds::OPAQUE`].
    pub fn kinds(&mut self, path: &Text, follow: Follow) -> Kinds {
        self.host.world().view.kinds_at(&self.cwd, path, follow)
    }

    /// Whether anything may be at `path`, counting what an unknown part may have made.
    pub fn may_exist(&mut self, path: &Text, follow: Follow) -> bool {
        self.kinds(path, follow) != Kinds::MISSING || !self.all_known_so_far()
    }

    /// The entries of a directory, by name: none if it is not one, `None` if they are unknown.
    pub fn list(&mut self, path: &Text) -> Option<Vec<DirEntry>> {
        self.host.world().view.list_at(&self.cwd, path)
    }

    /// The absolute paths, free of symlinks, that `path` may mean, if those are all known.
    pub fn physical(&mut self, path: &Text, follow: Follow) -> Option<Vec<Text>> {
        Some(self.sure_places(path, follow)?.iter().map(Place::to_text).collect())
    }

    /// The targets that `path` may have as a symlink, as they are written.
    pub fn link_targets(&mut self, path: &Text) -> Vec<Text> {
        if self.kinds(path, Follow::No).has(Kinds::OPAQUE) {
            return vec![Text::any()];
        }
        let places = self.sure_places(path, Follow::No).unwrap_or_default();
        places.iter().flat_map(|place| self.view().links(place)).collect()
    }

    /// Whether the command may have written `path` before now.
    pub fn was_written(&mut self, path: &Text) -> bool {
        let places = self.sure_places(path, Follow::Yes);
        places.is_none_or(|places| places.iter().any(|place| self.view().was_written(place)))
    }

    /// As [`Self::was_written`], and counting a change to its times or mode.
    pub fn may_have_changed(&mut self, path: &Text) -> bool {
        let places = self.sure_places(path, Follow::Yes).unwrap_or_default();
        let effects = &self.host.world().findings.effects;
        work::charge(work::LOOKUP * effects.len());

        let is_listed = |path: &Path| {
            effects.iter().any(|effect| match effect.scope {
                Scope::Entry => effect.path == path,
                _ => path.starts_with(&effect.path),
            })
        };
        places.iter().any(|place| place.as_path().is_none_or(is_listed)) || self.was_written(path)
    }

    /// Whether both are files, and `other` will surely not be newer when the program looks.
    pub fn is_surely_as_new(&mut self, path: &Text, other: &Text) -> bool {
        // A new time is no new possibility for the view, so nothing is repeated on its account.
        if self.may_repeat() || self.host.runs_beside() || !self.all_known_so_far() {
            return false;
        }
        let mut time_of = |path: &Text| {
            let [place] = <[Place; 1]>::try_from(self.sure_places(path, Follow::Yes)?).ok()?;
            if self.kinds(path, Follow::Yes) != Kinds::FILE || self.may_have_changed(path) {
                return None;
            }
            work::charge(work::SYSTEM_CALL);
            self.host.world().context.file_system().modified(place.as_path()?)
        };
        time_of(path).is_some_and(|own| time_of(other).is_some_and(|other| own >= other))
    }

    /// Whether the tree shows that the kernel is Linux.
    pub fn runs_on_linux(&mut self) -> bool {
        work::charge(work::SYSTEM_CALL);
        let context = self.host.world().context;
        let name = || context.file_system().read(Path::new("/proc/sys/kernel/ostype"), 16);
        context.userland == Userland::Gnu && name().is_ok_and(|name| name == b"Linux\n")
    }

    /// The paths that match a glob, or `None` if they cannot be known.
    pub fn glob(&mut self, pattern: &Text, how: Globbing) -> Option<Vec<Item>> {
        Some(glob::expand(&mut self.host.world().view, &self.cwd, pattern, how)?.items)
    }

    /// Whether the command may have made an entry of this name in any directory.
    pub fn made_entry_named(&mut self, name: &[u8]) -> bool {
        self.view().has_entry_named(name)
    }

    pub fn made_entry_ending(&mut self, end: &str) -> bool {
        self.view().has_entry_ending(end.as_bytes())
    }

    /// Every content that the file may have: none if it is surely not a readable file.
    pub fn contents(&mut self, path: &Text) -> Vec<Text> {
        let Some(places) = self.sure_places(path, Follow::Yes) else { return vec![Text::any()] };
        let mut versions = Vec::new();
        for place in &places {
            match place.descriptor() {
                Some(descriptor) => versions.push(self.host.read_descriptor(descriptor)),
                None if place.as_bytes() == b"/dev/null" => versions.push(Text::default()),
                None if place.is_system() => versions.push(Text::any()),
                None => versions.append(&mut self.view().contents(place)),
            }
        }
        work::charge(versions.iter().map(|text| work::SCANNED_BYTE * text.len()).sum());
        versions
    }

    /// The file's content, or `None` if there is no such file. Each possibility gets a run.
    #[track_caller]
    pub fn read(&mut self, path: &Text) -> Option<Text> {
        let mut versions: Vec<_> = self.contents(path).into_iter().map(Some).collect();
        if self.kinds(path, Follow::Yes).has(Kinds::MISSING | Kinds::DIR) {
            versions.push(None);
        }
        self.pick(versions).flatten()
    }

    /// The text of a script or a patch that the program will act on. Each version gets a run.
    /// A file that is not there counts as unknown: the command was meant for a tree that has it.
    #[track_caller]
    pub fn read_code(&mut self, path: &Text) -> Outcome<Vec<u8>> {
        let versions = self.contents(path);
        let why = match self.pick(versions) {
            Some(text) => match text.known() {
                Some(bytes) => return Ok(bytes.to_vec()),
                None => "cannot be read before the command runs",
            },
            None if self.is_optional_script(path) => return Err(Stop::Done),
            None => "was not found",
        };
        Err(Stop::code(format!("{}: {path} {why}", self.name)))
    }

    /// A hook was meant for this very tree, so a shell script that it looks for may well be absent.
    fn is_optional_script(&mut self, path: &Text) -> bool {
        *self.hook_depth() > 0
            && [".", "source", "sh", "bash"].contains(&self.name)
            && path.outline().contains(&b'/')
            && self.all_known_so_far()
    }

    /// Whether there is a symlink anywhere below the directory.
    pub fn holds_links(&mut self, path: &Text) -> Truth {
        let mut pending = vec![(path.clone(), 0)];
        while let Some((directory, depth)) = pending.pop() {
            let Some(entries) = self.list(&directory).filter(|_| depth < MAX_TREE_DEPTH) else {
                return Truth::Maybe;
            };
            for entry in entries {
                if entry.kinds.may_be(Kinds::LINK) {
                    return entry.kinds.is(Kinds::LINK);
                }
                if entry.kinds.may_be(Kinds::DIR) {
                    pending.push((directory.child(entry.name), depth + 1));
                }
            }
        }
        Truth::No
    }

    pub(super) fn sure_places(&mut self, path: &Text, follow: Follow) -> Option<Vec<Place>> {
        let resolved = self.host.world().view.resolve(&self.cwd, path, follow)?;
        (!resolved.doubtful).then_some(resolved.places)
    }
}
