//! What a program does to the tree. Each method lists the paths and updates the view; a path that
//! is not known well enough makes the answer incomplete. A partly known name, such as `part_` and
//! a [`Hole::Name`], is listed as children of its directory.

use super::{Call, Stop};
use crate::analysis::{Op, Reason, Scope};
use crate::limits::MAX_PATH_BYTES;
use crate::unlinks::Fate;
use crate::value::{Hole, Text};
use crate::view::{Change, Cwd, Follow, Kinds, Place};

impl Call<'_, '_> {
    /// Notes that git may change the state of the repository that `directory` is in.
    pub fn note_repository(&mut self, directory: &Place) {
        let found = &mut self.host.world().findings.repositories;
        let path = directory.as_path().filter(|path| found.last().is_none_or(|last| last != path));
        found.extend(path.map(Into::into));
    }

    /// Opens a file and writes unknown contents. A symlink is followed.
    pub fn write(&mut self, path: &Text) {
        self.write_text(path, &Text::any(), false);
    }

    /// As [`Self::write`], for contents that are known.
    pub fn write_text(&mut self, path: &Text, text: &Text, append: bool) {
        for place in self.open_for_writing(path, append) {
            self.host.world().store(&place, text, append);
        }
    }

    /// Lists the files that opening `path` for writing reaches, and leaves the view to the caller.
    pub fn open_for_writing(&mut self, path: &Text, append: bool) -> Vec<Place> {
        let fate = if append { Fate::Amended } else { Fate::Rewritten };
        let mut places = self.targets(path, Follow::Yes);
        places.retain(|place| self.view().kinds(place) != Kinds::DIR);
        for index in 0..places.len() {
            let mut others = self.view().hard_links(&places[index]);
            places.append(&mut others);
        }
        for place in &places {
            self.effect(place, Op::Write, Scope::Entry, fate);
        }
        places
    }

    /// Puts a new file in the entry's place, as `sed -i` does. A symlink is replaced.
    pub fn replace(&mut self, path: &Text) {
        if !self.is_idle_glob(path) && self.kinds(path, Follow::No) != Kinds::DIR {
            self.put(path, Change::File(Text::any()));
        }
    }

    /// Puts a new file at exactly this name, whatever is there. A symlink is replaced.
    pub fn create_file(&mut self, path: &Text) {
        self.put(path, Change::File(Text::any()));
    }

    /// Creates the file if it is missing, and sets its times.
    pub fn touch(&mut self, path: &Text) {
        for place in self.targets(path, Follow::Yes) {
            if self.view().kinds(&place).may_be(Kinds::MISSING) {
                self.effect(&place, Op::Write, Scope::Entry, Fate::Amended);
                self.view().apply(&place, Change::File(Text::default()));
            } else {
                self.effect(&place, Op::Metadata, Scope::Entry, Fate::Amended);
            }
            for other in self.view().hard_links(&place) {
                self.effect(&other, Op::Metadata, Scope::Entry, Fate::Amended);
            }
        }
    }

    /// Changes the mode, owner or times of one entry.
    pub fn change_metadata(&mut self, path: &Text, follow: Follow) {
        if !self.is_idle_glob(path) {
            for place in self.targets(path, follow) {
                for name in self.view().hard_links(&place).iter().chain([&place]) {
                    self.effect(name, Op::Metadata, Scope::Entry, Fate::Amended);
                }
            }
        }
    }

    /// As [`Self::change_metadata`], for all below it too. Symlinks down there are not followed.
    pub fn change_tree_metadata(&mut self, path: &Text, follow: Follow) {
        if !self.is_idle_glob(path) {
            for place in self.targets(path, follow) {
                let scope = self.scope_of(&place);
                let others = match scope {
                    Scope::Entry => self.view().hard_links(&place),
                    _ => self.view().hard_linked.iter().cloned().collect(),
                };
                self.effect(&place, Op::Metadata, scope, Fate::Amended);
                self.spend(others.len());
                for other in others {
                    let scope = self.scope_of(&other);
                    self.effect(&other, Op::Metadata, scope, Fate::Amended);
                }
            }
        }
    }

    pub fn create_dir(&mut self, path: &Text) {
        for place in self.targets(&path.without_end_slashes(), Follow::No) {
            if self.view().kinds(&place).may_be(Kinds::MISSING) {
                self.effect(&place, Op::Write, Scope::Entry, Fate::Spared);
                self.view().apply(&place, Change::Dir);
            }
        }
    }

    /// Creates the directory and those above it, where they are missing.
    pub fn create_dirs(&mut self, path: &Text) {
        if self.kinds(path, Follow::Yes) == Kinds::DIR {
            return;
        }
        // Made one level at a time, a path can be longer than any that can be looked up.
        if path.len() > MAX_PATH_BYTES {
            let message = format!("{} makes a path of over {MAX_PATH_BYTES} bytes", self.name);
            return self.report(Stop::Unknown(Reason::Limit, message));
        }
        let slashes = path.outline().iter().enumerate().filter(|(_, byte)| **byte == b'/');
        for end in slashes.map(|(at, _)| at) {
            self.create_dir(&path.slice(0..end));
        }
        self.create_dir(path);
    }

    /// Puts a directory in the place of whatever else is there, and sets its mode and times.
    pub fn put_dir(&mut self, path: &Text) {
        if self.kinds(path, Follow::No) != Kinds::DIR {
            self.put(path, Change::Dir);
        }
        if self.kinds(path, Follow::Yes).may_be(Kinds::DIR) {
            self.change_metadata(path, Follow::Yes);
        }
    }

    /// Creates a FIFO or a device.
    pub fn create_special(&mut self, path: &Text) {
        self.put(path, Change::Special);
    }

    /// Creates a file or directory with a name that nothing has yet: `before`, a random part, and
    /// `after`. A `scratch` one is outside the promise, with all that is put in it.
    pub fn create_fresh(&mut self, before: &Text, after: &Text, dir: bool, scratch: bool) -> Text {
        let span = self.host.world().outer_span.map_or(0, |outer| outer.start) + self.span.start;
        let path = before.plus(Hole::Fresh((span % 127) as u8)).plus(after);
        for place in self.targets(&path, Follow::No) {
            let change = if dir { Change::Dir } else { Change::File(Text::default()) };
            self.view().make_fresh(&place, change, scratch);
            self.effect(&place, Op::Write, Scope::Entry, Fate::Spared);
        }
        path
    }

    /// Creates a symlink at `path`, in the place of whatever is there.
    pub fn symlink(&mut self, path: &Text, target: &Text) {
        self.put(path, Change::Link(target.clone()));
    }

    /// Removes one entry: a file, a symlink or an empty directory.
    pub fn remove(&mut self, path: &Text) {
        if !self.is_idle_glob(path) {
            for place in self.targets(path, Follow::No) {
                self.effect(&place, Op::Delete, Scope::Entry, Fate::Unlinked);
                self.view().apply(&place, Change::Removed);
            }
        }
    }

    /// Removes the entry and all below it.
    pub fn remove_tree(&mut self, path: &Text) {
        if !self.is_idle_glob(path) {
            for place in self.targets(path, Follow::No) {
                let scope = self.scope_of(&place);
                self.effect(&place, Op::Delete, scope, Fate::Unlinked);
                self.view().apply(&place, Change::Removed);
            }
        }
    }

    /// Makes or changes anything at or below `path`. Symlinks down there are not followed.
    pub fn write_tree(&mut self, path: &Text) {
        for place in self.targets(path, Follow::Yes) {
            self.effect(&place, Op::Write, Scope::Tree, Fate::Rewritten);
            if self.view().kinds(&place).may_be(Kinds::MISSING) {
                self.view().apply(&place, Change::Dir);
            }
            self.view().apply(&place, Change::OpaqueBelow);
        }
    }

    /// As [`Self::write_tree`], for a program that would write through the symlinks that are there.
    pub fn write_tree_through_links(&mut self, path: &Text) {
        if self.holds_links(path).is_possible() {
            let message = format!("{} may write through a symlink below {path}", self.name);
            self.report(Stop::value(message));
        }
        self.write_tree(path);
    }

    /// Makes the entry into anything at all: a file, a symlink, a tree, or nothing.
    pub fn write_anything(&mut self, path: &Text, scope: Scope) {
        for place in self.targets(path, Follow::No) {
            self.effect(&place, Op::Write, scope.clone(), Fate::Rewritten);
            self.view().apply(&place, Change::Opaque);
        }
    }

    /// Changes any file below `root` that git tracks or does not ignore.
    pub fn write_worktree(&mut self, root: &Text) {
        for place in self.targets(root, Follow::Yes) {
            self.effect(&place, Op::Write, Scope::Worktree, Fate::Unlinked);
            self.view().apply(&place, Change::OpaqueWorktree);
        }
    }

    /// As [`Self::write_worktree`], for ignored files too. `root` may be new.
    pub fn write_whole_worktree(&mut self, root: &Text) {
        for place in self.targets(root, Follow::Yes) {
            self.effect(&place, Op::Write, Scope::Tree, Fate::Unlinked);
            self.view().apply(&place, Change::Dir);
            self.view().apply(&place, Change::OpaqueWorktree);
        }
    }

    /// As [`Self::write_worktree`], for files that end up as they have been at some time.
    pub fn list_worktree(&mut self, root: &Text) {
        for place in self.targets(root, Follow::Yes) {
            self.effect(&place, Op::Write, Scope::Worktree, Fate::Rewritten);
        }
    }

    /// Lists a tree, and leaves the view to the caller.
    pub fn list_tree(&mut self, root: &Text) {
        for place in self.targets(root, Follow::Yes) {
            self.effect(&place, Op::Write, Scope::Tree, Fate::Rewritten);
        }
    }

    /// Updates the view without listing anything, for changes that the promise leaves out.
    pub fn note_unlisted(&mut self, path: &Text, change: &Change) {
        for place in self.sure_places(path, Follow::No).unwrap_or_default() {
            self.view().apply(&place, change.clone());
        }
    }

    fn put(&mut self, path: &Text, change: Change) {
        // Not every program that is said to put a new file there really makes one.
        let fate = if matches!(change, Change::Link(_)) { Fate::Unlinked } else { Fate::Rewritten };
        for place in self.targets(path, Follow::No) {
            self.effect(&place, Op::Write, Scope::Entry, fate);
            self.view().apply(&place, change.clone());
        }
    }

    /// A glob that matched nothing reaches the program as written, and names no file.
    pub(super) fn is_idle_glob(&mut self, path: &Text) -> bool {
        path.outline().iter().any(|byte| b"*?[".contains(byte))
            && self.kinds(path, Follow::No) == Kinds::MISSING
    }

    /// The scope that covers the entry and all below it.
    fn scope_of(&mut self, place: &Place) -> Scope {
        let kinds = self.view().kinds(place);
        if kinds.may_be(Kinds::DIR) || kinds == Kinds::MISSING { Scope::Tree } else { Scope::Entry }
    }

    pub(super) fn effect(&mut self, place: &Place, op: Op, scope: Scope, fate: Fate) {
        let manner = self.manner(fate, place);
        self.host.world().effect(place, op, scope, manner, self.name, self.span);
    }

    /// The places that a change to `path` reaches.
    pub(super) fn targets(&mut self, path: &Text, follow: Follow) -> Vec<Place> {
        if path.is("/dev/null") || !self.spend(1) {
            return Vec::new();
        }
        let name = self.name;
        let Some(resolved) = self.host.world().view.resolve(&self.cwd, path, follow) else {
            self.report(Stop::value(match path.is_tame() && self.cwd == Cwd::Unknown {
                true => {
                    format!("{name} changes {path} in a directory that is only known at run time")
                }
                false if path.len() == 1 => {
                    format!("{name} changes a path that is only known at run time")
                }
                false => format!("{name} changes {path}, part of which is only known at run time"),
            }));
            return Vec::new();
        };
        let mut doubtful = resolved.doubtful;
        let mut places = Vec::new();
        for place in resolved.places {
            match place.descriptor().filter(|_| follow == Follow::Yes) {
                Some(descriptor) => match self.host.reopen_descriptor(descriptor) {
                    Some(mut open) => places.append(&mut open),
                    None => doubtful = true,
                },
                None if place.is_system() => {}
                None => places.push(place),
            }
        }
        if doubtful {
            let message = format!(
                "{name} changes {path}, which may lead through a symlink that cannot be read beforehand"
            );
            self.report(Stop::value(message));
        }
        places
    }
}
