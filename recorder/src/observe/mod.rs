//! Finds where the disk differs from what is known, and copies those files. Nothing here writes to
//! the user's files, or decides whose a change is.

mod arrivals;
pub(crate) mod git;
mod ignores;
mod look;
pub(crate) mod processes;
mod read;
mod survey;
mod tree;
mod walk;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use arrivals::Arrivals;
pub(crate) use ignores::Ignores;
pub(crate) use look::{Looker, identity_at, open_regular, true_spelling, why_closed};
pub(crate) use read::{Budget, Limit};
pub(crate) use survey::Candidate;
pub(crate) use tree::{Listing, Seen, Skip, Tree};
pub(crate) use walk::{Style, Walk};

use crate::base::config::Config;
use crate::journal::Store;

/// Gets what is being done, how much of it is done, and how much there is.
pub(crate) type Progress<'p> = &'p dyn Fn(&str, usize, usize);

/// Paths in what was to be watched that could not be looked at, or into.
pub(crate) type Blind = BTreeMap<PathBuf, Skip>;

/// One look at the disk.
pub(crate) struct Observer<'o> {
    pub store: &'o Store,
    pub config: &'o Config,
    pub progress: Progress<'o>,
    pub budget: Budget,
}
