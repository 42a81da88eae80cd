//! What every other room stands on: errors, times, safe text, places and the user's config.

pub(crate) mod background;
pub(crate) mod birth;
pub(crate) mod clock;
pub(crate) mod config;
pub(crate) mod disk;
pub(crate) mod error;
pub(crate) mod patterns;
pub(crate) mod places;
pub(crate) mod spelling;
pub(crate) mod text;
