//! Reading the user's files. Nothing here writes.

pub(crate) mod git;
mod ignores;
mod look;
mod tree;
mod walk;

pub(crate) use ignores::Ignores;
pub(crate) use look::{Looker, open_regular, true_spelling, why_closed};
pub(crate) use tree::{Listing, Seen, Skip, Tree};
pub(crate) use walk::{Style, Walk};
