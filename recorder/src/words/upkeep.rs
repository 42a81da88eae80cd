//! Sentences on what the size limit has cost, and on what is kept in spite of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::base::text::{count, show_path, size, some_of};
use crate::model::Rank;

const PLACES_SHOWN: usize = 3;

impl Rank {
    fn text(self) -> &'static str {
        match self {
            Self::Rebuildable | Self::JustCleared => "files that a tool makes again",
            Self::Superseded => "earlier versions of files",
            Self::Spare => "copies of files that are still there",
            Self::Old => "files that were removed or overwritten over a day ago",
            Self::JustRemoved => "files that were removed or overwritten in the last day",
            Self::Bookmarked => "what marks need",
            Self::Present => "copies of the files in projects that are in use",
            Self::Pending => "what open calls need",
            Self::InUse => "what the newest turn needs",
        }
    }

    /// For JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rebuildable | Self::JustCleared => "rebuildable",
            Self::Superseded => "superseded",
            Self::Spare => "spare",
            Self::Old => "removed",
            Self::JustRemoved => "just_removed",
            Self::Bookmarked => "marked",
            Self::Present => "present",
            Self::Pending => "pending",
            Self::InUse => "in_use",
        }
    }
}

fn amounts(bytes: &BTreeMap<Rank, u64>) -> Vec<String> {
    bytes.iter().rev().map(|(rank, &bytes)| format!("{} of {}", size(bytes), rank.text())).collect()
}

/// It goes after a verb. `places` are the workspaces that have lost some.
pub(crate) fn what_was_dropped(
    steps: usize,
    copies: &BTreeMap<Rank, u64>,
    places: &BTreeSet<PathBuf>,
) -> String {
    let mut parts = amounts(copies);
    if steps > 0 || parts.is_empty() {
        parts.push(count(steps, "step"));
    }

    let mut text = parts.join(", and ");
    if !places.is_empty() {
        text += ", in ";
        text += &some_of(places.iter().map(|place| show_path(place)), PLACES_SHOWN);
    }
    if copies.contains_key(&Rank::JustRemoved) {
        text += ", as the disk is short of room";
    }
    text
}

pub(crate) fn why_past_limit(kept: &BTreeMap<Rank, u64>) -> String {
    let kept = if kept.is_empty() { "its journal".into() } else { amounts(kept).join(", and ") };
    format!("to keep {kept}; `takeback forget PATH` frees the room that a path takes")
}
