//! Takes back one hunk of a file, and leaves the rest of its change standing.

use std::path::Path;

use super::{Plan, Request};
use crate::Recorder;
use crate::api::changeset;
use crate::base::error::{ErrorKind, Result};
use crate::compare::Comparison;
use crate::model::{Content, File, State, edits};

impl Recorder {
    /// `request` is the undo of all of `file`, and `run` is where the hunk's first old and new lines
    /// start and end. A number could have come to mean another hunk.
    pub(crate) fn plan_hunk(
        &self,
        directory: &Path,
        request: &Request,
        file: &changeset::File,
        run: [usize; 4],
    ) -> Result<Plan> {
        let gone = || ErrorKind::Stale.error("that hunk is no longer there to take back");
        let mut selection = self.select(directory, request)?.ok_or_else(gone)?;
        let mut changes = std::mem::take(&mut selection.changes);
        changes.retain(|change| change.path == file.edit.path);
        let mut edit = edits(changes).pop().filter(|_| file.is_divisible()).ok_or_else(gone)?;

        let (before, after) = (&file.edit.before, &file.edit.after);
        let run = (run[0]..run[1], run[2]..run[3]);
        let hunks = Comparison::of(&self.store, before, after).ok_or_else(gone)?.hunks;
        let hunk =
            hunks.iter().position(|hunk| hunk.runs.first() == Some(&run)).ok_or_else(gone)?;

        edit.before = self.with_hunks_reverted(before, after, |it| it == hunk)?.ok_or_else(gone)?;
        edit.after = after.clone();
        selection.partial.extend(edit.changes.iter().copied());
        selection.spared_pieces.append(&mut selection.pieces);

        let plan = self.plan_edits(&selection, vec![edit], request)?;
        request.check(&plan).map(|()| plan)
    }

    /// What `after` would be without some of its hunks. `None` unless both are text.
    pub(in crate::api) fn with_hunks_reverted(
        &self,
        before: &State,
        after: &State,
        is_reverted: impl Fn(usize) -> bool,
    ) -> Result<Option<State>> {
        let Some((comparison, file)) = Comparison::of(&self.store, before, after).zip(after.file())
        else {
            return Ok(None);
        };
        let text = comparison.with_reverted(is_reverted);
        Ok(Some(State::File(File {
            mode: file.mode,
            size: text.len() as u64,
            content: Content::Kept(self.store.add_bytes(text)?),
            shared: before.file().map_or(0, |old| old.shared),
            traits: file.traits.clone(),
        })))
    }
}
