//! What the code for any program stands on: finding it, reading its options, and recording its effects.

mod bins;
pub(super) mod call;
pub(super) mod common;
mod daemons;
mod described;
pub(super) mod getopt;
#[cfg(test)]
mod help_check;
pub(super) mod index;
pub(super) mod launch;
mod link_counts;
#[cfg(test)]
mod listing;
pub(super) mod roles;
#[cfg(test)]
pub(crate) mod tables;
