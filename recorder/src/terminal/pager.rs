//! Long output. It is made in full before any of it is shown, because the store is locked
//! meanwhile, and a pager or a pipe can stay open for hours.

use std::env;
use std::io::{self, BufWriter, IsTerminal, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use crate::api::changeset::Colours;
use crate::base::error::{At, Result};

/// The status with which a shell says that there is no such program.
const NOT_FOUND: i32 = 127;
/// Longer output waits in a file.
const MAX_SPOOLED_BYTES: usize = 4 << 20;

/// `None` if the output is no terminal.
pub(super) fn terminal_colours() -> Option<Colours> {
    let is_plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdout().is_terminal().then_some(if is_plain { Colours::Off } else { Colours::On })
}

/// What `write` writes, ready to be read. If it needs a file, that has no name, and is in the
/// store's directory: it holds the same secrets, and /tmp may be memory.
pub(super) fn spool(
    store: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<SpooledTempFile> {
    let mut text = BufWriter::new(tempfile::spooled_tempfile_in(MAX_SPOOLED_BYTES, store));
    write(&mut text).and_then(|()| text.rewind()).at(store)?;
    Ok(text.into_parts().0)
}

pub(super) fn print(text: &mut impl Read) -> Result {
    let mut output = io::stdout().lock();
    io::copy(text, &mut output)?;
    Ok(output.flush()?)
}

/// Only on a terminal.
pub(super) fn page(text: &mut SpooledTempFile) -> Result {
    let pager = env::var_os("PAGER").unwrap_or("less".into());
    if pager.to_string_lossy().trim().is_empty() || !io::stdout().is_terminal() {
        return print(text);
    }
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(pager).stdin(Stdio::piped());
    // Whatever else the user wants of less, it has to let colours through.
    let mut options = std::ffi::OsString::from("-R ");
    options.push(env::var_os("LESS").unwrap_or("-FX".into()));
    if env::var_os("PAGER").is_none() {
        command.stderr(Stdio::null());
    }
    let Ok(mut child) = command.env("LESS", options).spawn() else {
        return print(text);
    };
    // Ctrl-C is the pager's. If it ended us, the shell and the pager would share the terminal.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    // The reader may quit before the end.
    child.stdin.take().map(|mut input| io::copy(text, &mut input));
    if child.wait()?.code() != Some(NOT_FOUND) {
        return Ok(());
    }

    text.rewind()?;
    print(text)
}
