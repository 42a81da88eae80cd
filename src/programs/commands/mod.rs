//! Programs whose arguments say what they do, by family.

pub(super) mod archives;
pub(super) mod data;
pub(super) mod files;
pub(super) mod find;
pub(super) mod formatters;
pub(super) mod gh;
pub(super) mod git;
pub(super) mod network;
pub(super) mod output;
pub(super) mod patch;
pub(super) mod readers;
pub(super) mod rsync;
pub(super) mod runners;
pub(super) mod services;
pub(super) mod tasks;
pub(super) mod text;
pub(super) mod toolchains;
