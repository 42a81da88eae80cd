//! Completions and the man page, both made from the command line's definition.

use std::fs;
use std::io::{self, Write};

use clap::CommandFactory;

use crate::options::Options;

/// `None` if the options ask for neither.
pub fn write(options: &Options) -> Option<Result<(), String>> {
    if let Some(directory) = &options.man {
        let written = fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(Options::command(), directory));
        return Some(written.map_err(|error| format!("{}: {error}", directory.display())));
    }
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(
        options.completions?,
        &mut Options::command(),
        "bashpaths",
        &mut script,
    );
    Some(match io::stdout().write_all(&script) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(()),
    })
}
