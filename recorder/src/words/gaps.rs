//! Sentences on what cannot be taken back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::text::{abridged, count, show, show_path, size};
use crate::model::{Gap, Id, Sample, Why};

const PATHS_SHOWN: usize = 3;
const MAX_PATH_LETTERS: usize = 200;

impl Why {
    pub fn text(self) -> &'static str {
        match self {
            Self::TooLarge => "too large to copy",
            Self::OverBudget => "the step ran out of time or space",
            Self::Unreadable => "not readable",
            Self::Excluded => "excluded in the config file",
            Self::Forgotten => "erased with `takeback forget`",
            Self::Damaged => "its copy in the store is damaged",
            Self::Changing => "it changed while it was read",
            Self::PathTooLong => "its path is too long",
            Self::Held => "the store no longer holds it as it was",
            Self::PastAllowance => {
                "past `max-precaution-size`, the limit on copies made just in case"
            }
            Self::Dropped => "dropped to keep the store within `max-store-size`",
            Self::TooMany => "too many files to scan",
            Self::InCloud => "it is only in the cloud",
        }
    }
}

pub(super) fn listed(sample: &Sample) -> String {
    let shown = sample.first.iter().take(PATHS_SHOWN);
    let names: Vec<String> =
        shown.map(|place| abridged(show_path(&place.0), MAX_PATH_LETTERS)).collect();

    match sample.first.len() - names.len() + sample.more {
        0 => names.join(", "),
        more => format!("{}, and {more} more", names.join(", ")),
    }
}

/// It starts in lower case and has no full stop, so that it can be part of another.
pub(crate) fn gap_sentence(gap: &Gap) -> String {
    match gap {
        Gap::Unwatched { paths, why } => {
            format!("{} could not be watched ({})", listed(paths), why.text())
        }
        Gap::NeverScanned(place) => format!(
            "{} is never scanned, so only the paths that a command names are protected there",
            show_path(&place.0)
        ),
        Gap::Outage => "this machine was out of reach for a while, so what the agent did then \
                        is filed as yours, or was not seen"
            .into(),
        Gap::Remote => "what Codex changes on another machine is not recorded".into(),
        Gap::UnknownDirectory { is_certain } => {
            let cause = if *is_certain {
                "this conversation began in a Codex older than 0.166, which does"
            } else {
                "there is no transcript to show Codex's version, and those before 0.166 do"
            };
            format!(
                "{cause} not say where a command runs, so changes in ignored directories or \
                 outside the project may be missed"
            )
        }
        Gap::RemovedUnlisted(paths) if paths.first.len() == 1 => {
            format!("{} was removed, and what it held was not watched", listed(paths))
        }
        Gap::RemovedUnlisted(paths) => {
            format!("{} were removed, and what they held was not watched", listed(paths))
        }
        Gap::MovedIn(paths) => {
            format!("{} came from a place that was not watched, and will stay", listed(paths))
        }
        Gap::Relinked(paths) => {
            format!("only the hard links of {} changed, and they will stay so", listed(paths))
        }
        Gap::Stray(place) => format!(
            "{} was written in place of the file that the call named, and cannot be taken back",
            show_path(&place.0)
        ),
        Gap::SharedWith(step) => format!(
            "takeback could not tell this call's work from yours, and filed it as yours; \
             `takeback diff {0}` shows it, and if it is the agent's, `takeback undo {0}` takes it back",
            Id::step(*step)
        ),
        Gap::Saved { paths, step } => format!(
            "{} changed while the call seemed to be waiting, as for your permission; if you saved it \
             then, `takeback show {}:{}` prints your version",
            listed(paths),
            Id::step(*step),
            paths.first.first().map(|place| show_path(&place.0)).unwrap_or_default()
        ),
        Gap::UnreadRepository(place) => format!(
            "git could not read the repository {}, so what changed in it cannot be taken back",
            show_path(&place.0)
        ),
        Gap::Damaged => {
            "the store was damaged, and changes of this step or its turn may be missing".into()
        }
        Gap::Sentence { text, .. } => show(text),
    }
}

/// A sentence for each reason why files have no copy. `what` says what follows from that.
pub(crate) fn files_without_copy(
    files: &BTreeMap<PathBuf, Why>,
    what: &str,
    root: &Path,
) -> Vec<String> {
    let sentence = |why: Why| {
        let paths = files.iter().filter(|(_, own)| **own == why).map(|(path, _)| path);
        Some(format!("{} {what} ({})", listed(&Sample::of(paths, root)?), why.text()))
    };
    Why::ALL.into_iter().filter_map(sentence).collect()
}

/// `places` are where those files are.
pub(crate) fn past_allowance(files: usize, bytes: u64, places: &Sample) -> String {
    format!(
        "{} of {} ({}) will be copied only when a command names them, so what other code does to \
         them cannot be taken back; to include them, raise `max-precaution-size` in the config file",
        count(files, "file"),
        size(bytes),
        listed(places)
    )
}
