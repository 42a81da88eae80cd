//! Finds where the disk differs from what is known, and copies those files. Nothing here writes to
//! the user's files, or decides whose a change is.

pub(crate) mod acl;
mod arrivals;
mod budget;
mod cloud;
pub(crate) mod database;
mod entry;
mod focus;
pub(crate) mod git;
mod git_config;
mod ignores;
mod look;
pub(crate) mod measure;
pub(crate) mod processes;
mod read;
mod respelled;
mod rules;
mod secrets;
mod shortcut;
mod survey;
mod thrift;
mod traits;
mod tree;
pub(crate) mod usage;
mod walk;
mod worth;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use arrivals::Arrivals;
pub(crate) use budget::{Budget, Limit};
pub(crate) use ignores::Ignores;
pub(crate) use look::{Looker, identity_at, is_made_anew_and_empty, open_regular, why_closed};
pub(crate) use respelled::Respelled;
pub(crate) use shortcut::Shortcut;
pub(crate) use survey::Candidate;
pub(crate) use thrift::Imminent;
pub(crate) use traits::traits_at;
pub(crate) use tree::{Listing, Seen, Skip, Tree};
pub(crate) use worth::is_in_rebuildable;

use crate::base::config::Config;
use crate::base::error::Result;
use crate::base::patterns::Matcher;
use crate::journal::{Blob, Store};
use crate::model::Watch;

/// Gets what is being done, how much of it is done, and how much there is.
pub(crate) type Progress<'p> = &'p dyn Fn(&str, usize, usize);

/// Paths in what was to be watched that could not be looked at, or into.
pub(crate) type Blind = BTreeMap<PathBuf, Skip>;

/// One look at the disk.
pub(crate) struct Observer<'o> {
    pub store: &'o Store,
    pub config: &'o Config,
    pub workspace: &'o Path,
    pub excluded: Matcher,
    pub rebuildable: Matcher,
    pub progress: Progress<'o>,
    pub budget: Budget,
    pub imminent: Option<Imminent<'o>>,
}

impl Observer<'_> {
    /// What may have changed, in the order of the paths' bytes, and the contents that are not in the
    /// store yet. `tops` gets the top levels of the repositories in the scans.
    pub fn look(
        &self,
        watches: &[Watch],
        blind: &mut Blind,
        tops: &mut Vec<PathBuf>,
        respelled: &mut Respelled,
        shortcuts: &mut [Shortcut],
    ) -> Result<(Vec<Candidate>, Vec<Blob>)> {
        let (mut candidates, allowance) =
            self.survey(watches, blind, tops, respelled, shortcuts)?;
        self.withhold_secrets(&mut candidates)?;
        self.save_effort(&mut candidates, allowance, respelled)?;
        let blobs = self.read_all(&mut candidates)?;
        shortcuts.iter_mut().for_each(|shortcut| shortcut.note_reading(&candidates));
        Ok((candidates, blobs))
    }
}
