//! `takeback sync-neovim`, the worker that hooks and commands start. Nobody sees its output, so it logs.

use crate::base::error::Error;
use crate::base::text::show;
use crate::journal::{ErrorLog, store_directory};
use crate::setup::neovim;

pub(super) fn neovim() -> u8 {
    let report = |error: Error| {
        let message = format!("Neovim sync: {}", show(error.to_string()));
        store_directory().and_then(|store| ErrorLog { store: &store }.add(&message)).ok();
    };
    u8::from(neovim::work(report).map_err(report).is_err())
}
