//! Puts the timeline's facts into words. What comes out of here is safe to print, except for labels,
//! which JSON gives whole.

mod gaps;
mod installs;
mod labels;
mod model_note;
mod pieces;
mod question;
mod upkeep;

pub(crate) use gaps::{files_without_copy, gap_sentence, past_allowance};
pub(crate) use installs::install_notices;
pub(crate) use labels::LOST_PROMPT;
pub(crate) use model_note::note_for_model;
pub(crate) use pieces::{piece_name, piece_sentence, repository_sentences, whereabouts};
pub(crate) use question::{AFTER_A_STOP, Loss};
pub(crate) use upkeep::{what_was_dropped, why_past_limit};
