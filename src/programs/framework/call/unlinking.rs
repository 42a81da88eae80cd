//! What a program says about the files behind the names that it changes.

use super::Call;
use crate::limits::MAX_CLEARED;
use crate::unlinks::{Fate, Manner};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds, Place};

/// What a program does to a file whose name it removes, renames or gives to a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unlinking {
    /// It may also write the file, change its mode, or refuse one that has other links.
    Unproven,
    /// Nothing.
    Plain,
    /// Nothing, and it may leave some of the files that are listed.
    Selective,
}

impl Call<'_, '_> {
    /// Holds for the changes that this call goes on to make.
    pub fn set_unlinking(&mut self, unlinking: Unlinking) {
        self.unlinking = unlinking;
    }

    /// Notes that the program acts on the link count of the files at or below `path`, or may
    /// write them in a way that is listed as something else.
    pub fn disturbs_links(&mut self, path: &Text) {
        let resolved = self.host.world().view.resolve(&self.cwd, path, Follow::Yes);
        for place in resolved.unwrap_or_default().places {
            self.host.world().unlinks.note_touch(&place, true);
        }
    }

    /// Notes that these paths are gone if the program succeeds.
    pub fn clears(&mut self, paths: &[Arg]) {
        if self.host.world().unlinks.removals.is_none() {
            return;
        }

        let mut gone = Vec::new();
        for path in
            paths.iter().filter(|path| !path.loose && path.known().is_some()).take(MAX_CLEARED)
        {
            // `rm -f` succeeds on a spelling that leads nowhere, such as `file/` or `gone/../file`.
            let has_dots = path.ends_with("/.") || path.split(b'/').any(|name| name.is(".."));
            if has_dots || path.ends_with("/") && self.kinds(path, Follow::Yes) != Kinds::DIR {
                continue;
            }
            let places = self.sure_places(path, Follow::No);
            gone.extend(places.filter(|places| places.len() == 1).into_iter().flatten());
        }
        self.host.world().unlinks.removals.get_or_insert_default().push(gone);
    }

    pub(super) fn note_new_name(&mut self, new: &Place, old: &[Place]) {
        old.iter().for_each(|old| self.host.world().unlinks.note_new_name(new, old));
    }

    pub(super) fn manner(&mut self, fate: Fate, place: &Place) -> Manner {
        let only_unlinks =
            self.unlinking != Unlinking::Unproven && matches!(fate, Fate::Unlinked | Fate::Moved);
        let lingers = fate == Fate::Moved
            || self.unlinking == Unlinking::Selective
            || place.as_path().is_none()
            || self.may_repeat()
            || self.host.runs_beside();
        Manner { fate, only_unlinks, lingers }
    }
}
