//! `takeback completions` and `man`, both made from the command line's definition.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::arguments::Arguments;
use crate::base::error::{At, Result};

pub(super) fn completions(shell: Shell) -> Result<u8> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "takeback", &mut script);
    io::stdout().write_all(&script)?;
    Ok(0)
}

pub(super) fn man(directory: &Path) -> Result<u8> {
    fs::create_dir_all(directory).at(directory)?;
    clap_mangen::generate_to(Arguments::command(), directory).at(directory)?;
    Ok(0)
}
