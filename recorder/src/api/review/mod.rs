//! What has not been reviewed yet, as a checklist of files, their steps, and the hunks of those.
//! Every interface offers the same review through this.

mod apply;
mod gather;
mod json;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(crate) use gather::Bounds;

use crate::base::error::{ErrorKind, Result};
use crate::base::text::show;
use crate::compare::Lines;
use crate::model::{Cause, ChangeId, Edit, Id, Of, PieceChange, Session, Step, StepId, Tally};

pub(crate) struct Review {
    pub session: Session,
    /// By path.
    pub files: Vec<File>,
    pub steps: BTreeMap<StepId, Step>,
    /// Changes to directories that hold listed files. They follow what is done with those.
    folders: Vec<Part>,
    /// What calls did to repositories. It goes back with a turn of which nothing is kept.
    pieces: Vec<PieceChange>,
    /// The same in words.
    pub repository: Vec<String>,
    /// The last change that it covers.
    pub until: ChangeId,
    /// Of the files that calls changed. A moved file has two rows, and counts once.
    pub tally: Tally,
}

pub(crate) struct File {
    /// Oldest first. There is at least one.
    pub parts: Vec<Part>,
    /// The net change, without external ones unless all are. `None` for a binary file, or one without a copy.
    pub lines: Option<Lines>,
    pub is_ignored: bool,
}

/// What one step did to one file.
pub(crate) struct Part {
    pub step: StepId,
    pub edit: Edit,
    pub is_external: bool,
    pub choice: Choice,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Choice {
    #[default]
    Keep,
    /// Revert the hunks at these places, which are neither none nor all.
    Hunks(BTreeSet<usize>),
    Revert,
}

/// The state of a checkbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checked {
    Yes,
    Partly,
    No,
}

impl Checked {
    /// Of a box that stands for these.
    pub fn of_all(mut each: impl Iterator<Item = Self>) -> Self {
        each.next().filter(|first| each.all(|it| it == *first)).unwrap_or(Self::Partly)
    }
}

impl Part {
    /// A scan found it during a call, so it could be the user's own save.
    pub fn is_observed(&self) -> bool {
        !self.is_external && !self.edit.is_named
    }

    pub fn id(&self) -> String {
        format!("p{}", self.edit.changes.first().map_or(0, |change| change.0))
    }

    pub fn checked(&self) -> Checked {
        match self.choice {
            Choice::Keep => Checked::Yes,
            Choice::Hunks(_) => Checked::Partly,
            Choice::Revert => Checked::No,
        }
    }

    pub fn set_kept(&mut self, is_kept: bool) {
        self.choice = if is_kept { Choice::Keep } else { Choice::Revert };
    }

    pub fn keeps_hunk(&self, index: usize) -> bool {
        match &self.choice {
            Choice::Hunks(reverted) => !reverted.contains(&index),
            choice => *choice == Choice::Keep,
        }
    }

    /// The part has `total` hunks. A new or a deleted file has one, which stands for the whole part.
    pub fn set_hunk_kept(&mut self, index: usize, total: usize, is_kept: bool) {
        let is_reverted =
            |other: &usize| if *other == index { !is_kept } else { !self.keeps_hunk(*other) };
        self.choice = match (0..total).filter(is_reverted).collect::<BTreeSet<_>>() {
            reverted if reverted.is_empty() => Choice::Keep,
            reverted if reverted.len() == total => Choice::Revert,
            reverted => Choice::Hunks(reverted),
        };
    }
}

impl File {
    pub fn path(&self) -> &Path {
        self.parts.first().map_or(Path::new(""), |part| &part.edit.path)
    }

    pub fn id(&self) -> String {
        self.parts.first().map(|part| part.id().replace('p', "f")).unwrap_or_default()
    }

    fn existed(&self) -> bool {
        self.parts.first().is_some_and(|it| it.edit.before.exists())
    }

    fn exists(&self) -> bool {
        self.parts.last().is_some_and(|it| it.edit.after.exists())
    }

    /// Whether it is there once the review has been applied.
    fn will_exist(&self) -> bool {
        let reverted = self.parts.iter().rev().take_while(|part| part.choice == Choice::Revert);
        reverted.last().map_or(self.exists(), |oldest| oldest.edit.before.exists())
    }

    /// A scratch file. It is listed all the same, because one of its steps may be reverted alone.
    pub fn came_and_went(&self) -> bool {
        !self.existed() && !self.exists()
    }

    /// "new", "del" or "mod".
    pub fn change(&self) -> &'static str {
        crate::compare::change_word(self.existed() || self.came_and_went(), self.exists())
    }

    pub fn is_dir(&self) -> bool {
        self.parts.iter().all(|part| {
            [&part.edit.before, &part.edit.after].iter().all(|it| it.is_dir() || !it.exists())
        })
    }

    /// No call changed it.
    pub fn is_external(&self) -> bool {
        self.parts.iter().all(|part| part.is_external)
    }

    pub fn is_observed(&self) -> bool {
        self.parts.iter().any(Part::is_observed)
    }

    pub fn checked(&self) -> Checked {
        Checked::of_all(self.parts.iter().map(Part::checked))
    }

    /// Reverting a file that a call changed leaves the user's own edits to it alone.
    pub fn set_kept(&mut self, is_kept: bool) {
        let reaches_external = is_kept || self.is_external();
        self.parts
            .iter_mut()
            .filter(|part| reaches_external || !part.is_external)
            .for_each(|part| part.set_kept(is_kept));
    }

    /// As one of many. An external change is reverted only if it is picked by itself.
    pub fn set_kept_with_all(&mut self, is_kept: bool) {
        if is_kept || !self.is_external() {
            self.set_kept(is_kept);
        }
    }
}

impl Review {
    /// The command or tool behind a part.
    pub fn title_of(&self, part: &Part) -> String {
        self.steps.get(&part.step).map(Step::label).unwrap_or_default()
    }

    /// Unchecks a file (`f7`), a part (`p9`), a hunk (`p9.2`), a step, a turn, or `all`.
    /// `hunks_in` counts a part's hunks.
    pub fn revert(&mut self, id: &str, hunks_in: impl Fn(&Part) -> usize) -> Result {
        let missing = || {
            ErrorKind::NotFound.error(format!(
                "there is no {} in this review; `takeback review --json` lists the ids",
                show(id)
            ))
        };
        if id == "all" {
            self.files.iter_mut().for_each(|file| file.set_kept_with_all(false));
            return Ok(());
        } else if id.starts_with('f') {
            self.files.iter_mut().find(|file| file.id() == id).ok_or_else(missing)?.set_kept(false);
            return Ok(());
        }
        let (own, hunk) = id.split_once('.').map_or((id, None), |(own, hunk)| (own, Some(hunk)));
        let (steps, whole) = (&self.steps, own.parse::<Id>().ok().filter(|_| hunk.is_none()));
        let is_meant = |part: &&mut Part| match whole {
            Some(Id(Of::Step(number))) => part.step == number,
            Some(Id(Of::Turn(number))) => {
                steps.get(&part.step).is_some_and(|step| step.turn == Some(number))
            }
            _ => part.id() == own,
        };
        let mut parts =
            self.files.iter_mut().flat_map(|file| &mut file.parts).filter(is_meant).peekable();
        let first = parts.peek_mut().ok_or_else(missing)?;
        let Some(hunk) = hunk else {
            parts.for_each(|part| part.set_kept(false));
            return Ok(());
        };
        let total = hunks_in(first);
        let index = hunk
            .parse::<usize>()
            .ok()
            .filter(|number| (1..=total).contains(number))
            .ok_or_else(missing)?
            - 1;
        first.set_hunk_kept(index, total, false);
        Ok(())
    }

    fn is_external(&self, step: StepId) -> bool {
        self.steps.get(&step).is_some_and(|step| step.cause == Cause::User)
    }
}
