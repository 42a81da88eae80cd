//! The `takeback` binary, as hosts and people use it. One test program, so that it is linked once.

#[cfg(target_os = "linux")]
mod adverse;
mod chat;
mod choosing;
mod commands;
mod concurrency;
mod crashes;
mod diffs;
mod exactness;
mod folding;
mod git;
mod held;
mod histories;
mod ignores;
mod installing;
mod keeping;
mod later_work;
mod layers;
mod library;
mod memory;
mod neovim;
mod page_calls;
mod past;
#[cfg(target_os = "linux")]
mod power;
mod property;
mod question;
mod recording;
mod released;
mod repair;
mod reviewing;
mod sandbox;
mod size_limit;
mod store;
mod timeline;
mod undoing;
mod upkeep;
#[cfg(target_os = "linux")]
mod watcher;
