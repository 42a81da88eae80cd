//! Connects takeback to other programs: agents' settings, and Neovim's undo files.

pub(crate) mod install;
pub(crate) mod neovim;
