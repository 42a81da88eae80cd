//! Which states refer to which contents and held files, and how they come to do without them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Store;
use super::changes::{CHANGES, change};
use super::encoding::{below, path_in};
use super::pieces::{PIECES, piece_change};
use crate::base::error::Result;
use crate::model::{Content, File, Hash, Known, PieceChange, Save, State, Traits, Why, bytes};

/// What the store keeps of one version of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CopyId {
    Content(Hash),
    Held(u64),
}

impl CopyId {
    /// `held` has the prints of the held files.
    pub(super) fn of(state: &State, held: &HashSet<u64>) -> Option<Self> {
        match state.content()? {
            Content::Kept(hash) => Some(Self::Content(hash)),
            Content::Watched(_, Why::Forgotten | Why::Dropped | Why::Damaged) => None,
            Content::Watched(print, _) => held.contains(&print).then_some(Self::Held(print)),
        }
    }
}

impl Store {
    /// Visits the copy of every recorded, saved or known state at or below `root`.
    pub(super) fn each_copy(&self, root: &Path, mut visit: impl FnMut(&Path, CopyId)) -> Result {
        let held = self.held_prints()?;
        let mut visit = |path: &Path, state: &State| {
            CopyId::of(state, &held).into_iter().for_each(|copy| visit(path, copy));
        };

        let [start, end] = below(root);
        let sql = "SELECT path, before, after FROM changes NOT INDEXED WHERE path = ? OR path > ? AND path < ?";
        self.all(sql, (bytes(root), start, end), |row| {
            visit(path_in(row, 0)?, &row.get(1)?);
            visit(path_in(row, 0)?, &row.get(2)?);
            Ok(())
        })?;
        for save in self.open_calls()?.iter().flat_map(|open| &open.saves) {
            let seen = Known::from_bytes(&save.seen).filter(|_| save.path.0.starts_with(root));
            seen.inspect(|seen| visit(&save.path.0, &seen.state));
        }
        self.known(root)?.inspect(|known| visit(root, &known.state));
        self.each_known_below(root, |path, Known { state, .. }| visit(path, &state))
    }

    /// The paths at or below `root` that have a copy for which `wanted` holds.
    pub fn paths_with(
        &self,
        root: &Path,
        wanted: impl Fn(&CopyId) -> bool,
    ) -> Result<BTreeSet<PathBuf>> {
        let mut paths = BTreeSet::new();
        self.each_copy(root, |path, copy| {
            if wanted(&copy) && !paths.contains(path) {
                paths.insert(path.to_owned());
            }
        })?;
        Ok(paths)
    }

    /// Those of the `wanted` paths, and what their deltas are made of.
    pub(super) fn copies_of(&self, wanted: impl Fn(&Path) -> bool) -> Result<HashSet<CopyId>> {
        let mut copies = HashSet::new();
        self.each_copy(Path::new("/"), |path, copy| copies.extend(wanted(path).then_some(copy)))?;
        for (delta, parts) in self.parts_of_deltas()? {
            if copies.contains(&CopyId::Content(delta)) {
                copies.extend(parts.into_iter().map(CopyId::Content));
            }
        }
        Ok(copies)
    }

    /// Adds the deltas that are made of one of them.
    pub(super) fn add_dependents(&self, copies: &mut HashSet<CopyId>) -> Result {
        for (delta, parts) in self.parts_of_deltas()? {
            if parts.into_iter().any(|part| copies.contains(&CopyId::Content(part))) {
                copies.insert(CopyId::Content(delta));
            }
        }
        Ok(())
    }

    /// Leaves history as if these copies had never been made. Their rows stay.
    pub(super) fn drop_copies(
        &self,
        why: Why,
        is_dropped: impl Fn(&Path, &CopyId) -> bool,
    ) -> Result {
        let held = self.held_prints()?;
        let dropped = |path: &Path, state: &State| {
            CopyId::of(state, &held).filter(|copy| is_dropped(path, copy))
        };

        for mut open in self.open_calls()?.into_iter().filter(|open| !open.saves.is_empty()) {
            open.saves.retain(|Save { path, seen, .. }| {
                Known::from_bytes(seen).is_some_and(|seen| dropped(&path.0, &seen.state).is_none())
            });
            self.save_call(&open)?;
        }

        // What is there now keeps its print, under its earlier names too, so that it is not taken
        // for changed.
        let (mut present, mut prints) = (HashMap::new(), HashMap::new());
        self.each_known_below(Path::new("/"), |path, known| {
            if let Some(copy) = dropped(path, &known.state) {
                prints.insert(copy, known.print());
                present.insert(path.to_owned(), known);
            }
        })?;
        let without_copy = |path: &Path, state: State| {
            let (Some(copy), Some(file)) = (dropped(path, &state), state.file()) else {
                return state;
            };
            let own = present.get(path).filter(|known| known.state.has_content_of(&state));
            let print = match copy {
                CopyId::Held(print) => print,
                CopyId::Content(hash) => {
                    let print = own.map(Known::print).or(prints.get(&copy).copied());
                    print
                        .unwrap_or(hash.first_chunk().map_or(0, |start| u64::from_le_bytes(*start)))
                }
            };
            let traits = if why == Why::Forgotten { Traits::UNKNOWN } else { file.traits.clone() };
            State::File(File { content: Content::Watched(print, why), traits, ..*file })
        };

        let mut touched = Vec::new();
        self.all(CHANGES, [], |row| {
            let change = change(row)?;
            let states = [&change.before, &change.after];
            if states.iter().any(|state| dropped(&change.path, state).is_some()) {
                touched.push(change);
            }
            Ok(())
        })?;

        let mut steps = HashMap::new();
        for mut change in touched {
            change.before = without_copy(&change.path, change.before);
            change.after = without_copy(&change.path, change.after);
            self.update_change(&change)?;
            steps.insert(change.step, change.id);
        }
        steps.into_values().try_for_each(|change| self.outdate_counts_of(change))?;

        for PieceChange { id, repository, dropped, .. } in self.all(PIECES, [], piece_change)? {
            if dropped.is_some_and(|pack| is_dropped(&repository, &CopyId::Content(pack))) {
                self.run("UPDATE changes SET before = ? WHERE id = ?", (State::Absent, id))?;
            }
        }

        // A scan looks again at what is not settled. It must not copy what was just forgotten.
        for (path, known) in &present {
            let state = without_copy(path, known.state.clone());
            let is_settled = why == Why::Forgotten;
            let known = Known { state, is_settled, is_precaution: false, ..known.clone() };
            self.set_known(path, Some(&known))?;
        }
        self.doubt_known().map(drop)
    }
}
