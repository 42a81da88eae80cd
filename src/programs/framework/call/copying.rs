//! Changes that carry an entry's nature from one path to another: copies, moves and hard links.

use super::Call;
use crate::analysis::{Op, Scope};
use crate::limits::MAX_TREE_DEPTH;
use crate::unlinks::Fate;
use crate::value::Text;
use crate::view::{Change, Follow, Kinds, Place};

/// How [`Call::copy`] treats directories and symlinks. The default is plain `cp`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Copying {
    pub recursive: bool,
    /// A source that is itself a symlink is copied as one.
    pub keep_named_link: bool,
    /// Symlinks below a source are copied as what they point to.
    pub follow_inner_links: bool,
    /// A symlink at the destination is replaced, not written through.
    pub replace: bool,
    /// Directories that are already there get the source's mode and times.
    pub preserve: bool,
}

impl Call<'_, '_> {
    /// Copies `from` to exactly `to`, merging a directory into one that is there.
    pub fn copy(&mut self, from: &Text, to: &Text, how: Copying) {
        if !self.is_idle_glob(from) {
            self.copy_at_depth(from, to, how, 0);
        }
    }

    /// Moves `from` to exactly `to`.
    pub fn rename(&mut self, from: &Text, to: &Text) {
        if self.is_idle_glob(from) {
            return;
        }
        let kinds = self.kinds(from, Follow::No);
        let unseen = kinds == Kinds::MISSING && !self.all_known_so_far();
        let scope = if kinds.may_be(Kinds::DIR) || unseen { Scope::Tree } else { Scope::Entry };
        let sources = self.sure_places(from, Follow::No);
        let destinations = self.targets(to, Follow::No);
        for place in self.targets(from, Follow::No) {
            self.effect(&place, Op::Delete, scope.clone(), Fate::Moved);
            self.view().apply(&place, Change::Moved);
        }
        for place in destinations {
            self.effect(&place, Op::Write, scope.clone(), Fate::Unlinked);
            self.note_new_name(&place, sources.as_deref().unwrap_or_default());
            self.become_copy(&place, sources.as_deref());
        }
    }

    /// Makes `path` one more name of `existing`.
    pub fn hard_link(&mut self, path: &Text, existing: &Text, follow: Follow) {
        let sources = self.sure_places(existing, follow);
        for place in self.targets(path, Follow::No) {
            self.effect(&place, Op::Write, Scope::Entry, Fate::Unlinked);
            self.note_new_name(&place, sources.as_deref().unwrap_or_default());
            self.become_copy(&place, sources.as_deref());
            for source in sources.iter().flatten() {
                self.view().apply(&place, Change::HardLink(source.clone()));
                self.view().apply(source, Change::HardLink(place.clone()));
            }
        }
    }

    fn copy_at_depth(&mut self, from: &Text, to: &Text, how: Copying, depth: usize) {
        let follow = if how.keep_named_link { Follow::No } else { Follow::Yes };
        let kinds = self.kinds(from, follow);
        let sources = self.sure_places(from, follow);
        if how.recursive && (kinds.may_be(Kinds::DIR) || kinds == Kinds::MISSING) {
            self.copy_directory(from, to, how, depth);
        }
        if kinds.without(Kinds::MISSING) == Kinds::DIR {
            return;
        }
        // Whatever cannot be seen into, plain `cp` makes a plain file of.
        let as_bytes = follow == Follow::Yes && kinds.may_be(Kinds::SPECIAL);
        let mut places = Vec::new();
        if !how.replace && kinds != Kinds::LINK {
            places = self.open_for_writing(to, false);
        }
        if how.replace || follow == Follow::No && kinds.may_be(Kinds::LINK | Kinds::SPECIAL) {
            for place in self.targets(to, Follow::No) {
                self.effect(&place, Op::Write, Scope::Entry, Fate::Rewritten);
                places.push(place);
            }
        }
        for place in places {
            if as_bytes {
                for text in self.contents(from) {
                    self.view().apply(&place, Change::File(text));
                }
            } else {
                self.become_copy(&place, sources.as_deref());
            }
        }
    }

    fn copy_directory(&mut self, from: &Text, to: &Text, how: Copying, depth: usize) {
        let there = self.kinds(to, Follow::Yes);
        if there.may_be(Kinds::DIR) {
            self.merge(from, to, how, depth);
        }
        if there.may_be(Kinds::MISSING) || how.replace && self.kinds(to, Follow::No) != Kinds::DIR {
            let changes_nature = how.follow_inner_links && self.holds_links(from).is_possible();
            let sources = self.sure_places(from, Follow::Yes).filter(|_| !changes_nature);
            for place in self.targets(to, Follow::No) {
                self.effect(&place, Op::Write, Scope::Tree, Fate::Rewritten);
                self.become_copy(&place, sources.as_deref());
            }
        }
    }

    fn merge(&mut self, from: &Text, to: &Text, how: Copying, depth: usize) {
        let Some(entries) = self.list(from).filter(|_| depth < MAX_TREE_DEPTH) else {
            return self.write_tree_through_links(to);
        };
        if how.preserve {
            self.change_metadata(to, Follow::Yes);
        }
        let how = Copying { keep_named_link: !how.follow_inner_links, ..how };
        for entry in entries {
            if self.spend(4) {
                self.copy_at_depth(
                    &from.child(&entry.name),
                    &to.child(&entry.name),
                    how,
                    depth + 1,
                );
            }
        }
    }

    fn become_copy(&mut self, place: &Place, sources: Option<&[Place]>) {
        let Some(sources) = sources else { return self.view().apply(place, Change::Opaque) };
        for source in sources.iter().filter(|source| *source != place) {
            self.view().apply(place, Change::CopyOf(source.clone()));
        }
    }
}
