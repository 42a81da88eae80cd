//! What a step's record lacks.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Place, StepId, Why};

/// Something that a call changed, or may have changed, and that cannot be taken back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Gap {
    /// These could not be looked at, or into.
    Unwatched { paths: Sample, why: Why },
    /// Code that cannot be read ran in the home directory, or in one of the system's.
    NeverScanned(Place),
    /// The host ran the call on another machine.
    Remote,
    /// Codex did not say where the command runs. Without a transcript, that is only a suspicion.
    UnknownDirectory { is_certain: bool },
    /// Directories are gone, and their entries were never listed.
    RemovedUnlisted(Sample),
    /// Files were moved in from a place that was not watched, so removing them would lose them.
    MovedIn(Sample),
    /// Files have the contents that they had, and other hard links.
    Relinked(Sample),
    /// The tool wrote this in place of the file that it named.
    Stray(Place),
    /// The call did not report its end, so this step of the user's may hold some of its work.
    SharedWith(StepId),
    /// This step has them as they were while its call seemed to wait, so it may be the user's work.
    Saved { paths: Sample, step: StepId },
    /// Calls of this turn or a later one were not reported.
    Outage,
    /// git could not tell the state of this repository.
    UnreadRepository(Place),
    /// A repair may have lost some of the step's changes.
    Damaged,
    /// Format 1 kept only the sentence.
    Sentence { text: String, is_loss: bool },
}

/// The first of some paths, and how many more there are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub first: Vec<Place>,
    pub more: usize,
}

impl Sample {
    const KEPT: usize = 20;

    /// `None` if there are no paths.
    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>, root: &Path) -> Option<Self> {
        let mut paths = paths.into_iter();
        let kept = paths.by_ref().take(Self::KEPT);
        let first: Vec<Place> = kept.map(|path| Place::new(path.as_ref(), root)).collect();
        (!first.is_empty()).then(|| Self { first, more: paths.count() })
    }
}

impl Gap {
    /// Whether an undo is known to fall short. The other gaps only say where nobody looked.
    pub fn is_loss(&self) -> bool {
        match self {
            Self::Unwatched { .. }
            | Self::NeverScanned(_)
            | Self::Remote
            | Self::Saved { .. }
            | Self::UnknownDirectory { .. } => false,
            Self::RemovedUnlisted(_)
            | Self::MovedIn(_)
            | Self::Relinked(_)
            | Self::Stray(_)
            | Self::SharedWith(_)
            | Self::UnreadRepository(_)
            | Self::Outage
            | Self::Damaged => true,
            Self::Sentence { is_loss, .. } => *is_loss,
        }
    }

    /// The paths that it is about, and whether it may be about others too.
    pub fn places(&self) -> (&[Place], bool) {
        match self {
            Self::Unwatched { paths, .. }
            | Self::RemovedUnlisted(paths)
            | Self::Saved { paths, .. }
            | Self::MovedIn(paths)
            | Self::Relinked(paths) => (&paths.first, paths.more > 0),
            Self::NeverScanned(place) | Self::Stray(place) | Self::UnreadRepository(place) => {
                (std::slice::from_ref(place), false)
            }
            _ => (&[], true),
        }
    }
}
