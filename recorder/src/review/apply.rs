//! Keeps what is checked and reverts the rest, as one step.

use std::collections::HashSet;
use std::path::Path;

use super::{Choice, Part, Review};
use crate::diff::Edit;
use crate::error::{Error, Result};
use crate::state::{Content, File, State};
use crate::store::bytes;
use crate::text::show_path;
use crate::{Outcome, Plan, Recorder};

impl Review {
    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.files.iter().flat_map(|file| &file.parts)
    }

    /// A deleted directory comes back with any of its files. A new one goes once none of them stays,
    /// but one that the user made only goes with a file that the user made.
    fn reverted_folders(&self) -> impl Iterator<Item = &Part> {
        let above = |is_meant: fn(&Part) -> bool| -> HashSet<&Path> {
            let parts = self.parts().filter(|part| is_meant(part));
            parts.flat_map(|part| part.edit.path.ancestors()).collect()
        };
        let kept = above(|part| part.choice != Choice::Revert);
        let reverted = above(|part| part.choice == Choice::Revert);
        let external = above(|part| part.choice == Choice::Revert && part.is_external);
        let restored = above(|part| part.choice == Choice::Revert && part.edit.before.exists());
        let staying = self.files.iter().filter(|file| file.will_exist());
        let occupied: HashSet<&Path> = staying.flat_map(|file| file.path.ancestors()).collect();
        self.folders.iter().filter(move |folder| {
            let path = &*folder.edit.path;
            if folder.is_external { &external } else { &reverted }.contains(path)
                && match folder.edit.before.exists() {
                    true => restored.contains(path) || !kept.contains(path),
                    false => !occupied.contains(path),
                }
        })
    }
}

impl Recorder {
    /// What applying the review would write. A step that a kept one builds on shows as a conflict.
    pub(crate) fn plan_review(&self, review: &Review, force: bool) -> Result<Plan> {
        let _lock = self.lock_shared()?;
        let mut parts: Vec<&Part> = review
            .parts()
            .filter(|it| it.choice != Choice::Keep)
            .chain(review.reverted_folders())
            .collect();
        parts.sort_by_key(|part| (bytes(&part.edit.path), &part.edit.changes));
        let (mut edits, mut partial) = (Vec::<Edit>::new(), HashSet::new());
        for part in &parts {
            let mut edit = part.edit.clone();
            if matches!(part.choice, Choice::Hunks(_)) {
                edit.before = self.without_hunks(part)?;
                partial.extend(edit.changes.iter().copied());
            }
            // Steps that follow on each other go back in one move, which cannot conflict half way.
            match edits
                .last_mut()
                .filter(|last| last.path == edit.path && last.after == edit.before)
            {
                Some(last) => {
                    (last.after, last.is_named) = (edit.after, last.is_named && edit.is_named);
                    last.changes.append(&mut edit.changes);
                }
                None => edits.push(edit),
            }
        }
        let picked: HashSet<i64> = parts.iter().map(|part| part.step).collect();
        let steps =
            review.steps.values().filter(|step| picked.contains(&step.id)).cloned().collect();
        self.plan_picked(&review.session, steps, edits, partial, force)
    }

    /// What the part would have come to without its unchecked hunks.
    fn without_hunks(&self, part: &Part) -> Result<State> {
        let no_text =
            || Error::new(format!("{} has no hunks to pick from", show_path(&part.edit.path)));
        let (comparison, file) =
            self.compare(part).zip(part.edit.after.file()).ok_or_else(no_text)?;
        let text = comparison.with_reverted(|index| !part.keeps_hunk(index));
        let (size, shared) =
            (text.len() as u64, part.edit.before.file().map_or(0, |old| old.shared));
        Ok(State::File(File {
            mode: file.mode,
            size,
            content: Content::Kept(self.store.add_bytes(text)?),
            shared,
        }))
    }

    /// Applies the review's plan, and marks what stays as reviewed. What is reverted is not marked,
    /// so that it is up for review again if this is undone.
    pub(crate) fn apply_review(&self, review: &Review, plan: Plan) -> Result<Outcome> {
        let outcome = if plan.has_items() { self.apply(plan)? } else { Outcome::default() };
        let reverted: HashSet<&[i64]> =
            review.reverted_folders().map(|part| &part.edit.changes[..]).collect();
        let folders =
            review.folders.iter().filter(|part| !reverted.contains(&part.edit.changes[..]));
        let kept = review.parts().filter(|part| part.choice != Choice::Revert).chain(folders);
        self.store.mark_reviewed(kept.flat_map(|part| part.edit.changes.iter().copied()))?;
        Ok(outcome)
    }
}
