//! The work that both languages' libraries map to.

pub mod data;
pub mod files;
pub mod listing;
pub mod paths;
pub mod processes;
pub mod regex;
pub mod strings;
