//! The decisions of recording, as functions of plain data: no disk, no journal, no clock.

mod allowance;
mod attribution;
mod calendar;
mod eviction;
mod lifetime;
mod logs;
mod question;
mod rebuildable;

pub(crate) use allowance::{Allowance, Wish};
pub(crate) use attribution::{Author, Claim, Moment, Sighting, author, names};
pub(crate) use calendar::{Calendar, READING_SECONDS, Reading};
pub(crate) use eviction::{Circumstances, Lot, Room, evict, ranks};
pub(crate) use lifetime::{Ending, Fate, fate};
pub(crate) use logs::{is_named_as_a_log, looks_like_a_log};
pub(crate) use question::{
    Child, Danger, Excuses, Harm, Surroundings, Threat, Threats, Unkept, Vital, danger, loss,
};
#[cfg(target_os = "linux")]
pub(crate) use rebuildable::bears_on_rebuildable;
pub(crate) use rebuildable::{is_marked_as_rebuildable, is_named_as_rebuildable};
