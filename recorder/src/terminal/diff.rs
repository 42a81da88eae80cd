//! `takeback diff`: a patch for a pipe, a coloured view for a terminal, or a page.

use std::env;
use std::fs;
use std::io::{self, BufWriter, IsTerminal, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use clap::Args;
use tempfile::SpooledTempFile;

use super::output::{complain, write_json};
use crate::api::changeset::{Changeset, Colours};
use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::{count, show_path, some_of};
use crate::{Id, Recorder, Request};

/// The status with which a shell says that there is no such program.
const NOT_FOUND: i32 = 127;
/// Longer output waits in a file.
const MAX_SPOOLED_BYTES: usize = 4 << 20;

#[derive(Debug, Args)]
pub(super) struct Options {
    /// Turns (t12), steps (s40) or conversations (c3)
    #[arg(value_name = "ID")]
    ids: Vec<Id>,
    /// Only list the files, with their counts of lines
    #[arg(long)]
    stat: bool,
    /// Write one self-contained page to FILE, or with `-` to standard output
    #[arg(long, value_name = "FILE", conflicts_with = "stat")]
    html: Option<PathBuf>,
    /// Only what is at or below these
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// All that the command has to say. It is made in full before any of it is shown, because the
/// store is locked meanwhile, and a pager or a pipe can stay open for hours.
struct Answer {
    text: SpooledTempFile,
    is_paged: bool,
    complaint: Option<String>,
}

pub(super) fn run(
    recorder: Recorder,
    directory: &Path,
    session: Option<String>,
    options: Options,
    wants_json: bool,
) -> Result<u8> {
    let request = Request::undo().with_ids(options.ids.clone()).with_paths(&options.paths);
    let changeset =
        recorder.changeset(directory, &session.iter().fold(request, Request::with_session))?;
    let Answer { mut text, is_paged, complaint } =
        answer(&changeset, &recorder.store.directory, directory, &options, wants_json)?;
    drop(changeset);
    drop(recorder);

    if is_paged { page(&mut text) } else { print(&mut text) }?;
    complaint.iter().for_each(complain);
    Ok(0)
}

fn answer(
    changeset: &Changeset,
    store: &Path,
    directory: &Path,
    &Options { stat, ref html, .. }: &Options,
    wants_json: bool,
) -> Result<Answer> {
    let (mut is_paged, mut complaint) = (false, None);
    let text = match html {
        Some(file) if file == Path::new("-") && wants_json => {
            return Err(
                ErrorKind::Input.error("the page and the JSON cannot both go to standard output")
            );
        }
        Some(file) if file == Path::new("-") => spool(store, |text| changeset.write_html(text)),
        Some(file) => {
            let page = directory.join(file);
            write_privately(&page, spool(store, |text| changeset.write_html(text))?).at(file)?;
            spool(store, |text| match wants_json {
                true => write_json(text, &changeset.json(false, Some(&page))),
                false => writeln!(text, "Wrote {}: {}", show_path(file), changeset.tally()),
            })
        }
        None if wants_json => spool(store, |text| write_json(text, &changeset.json(!stat, None))),
        None if io::stdout().is_terminal() => {
            let is_plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
                || env::var_os("TERM").is_some_and(|term| term == "dumb");
            let colours = if is_plain { Colours::Off } else { Colours::On };
            is_paged = true;
            spool(store, |text| match stat {
                true => changeset.write_stat(text, colours),
                false => changeset.write_for_terminal(text, colours),
            })
        }
        None if stat => spool(store, |text| changeset.write_stat(text, Colours::Off)),
        None => {
            let missing = changeset.not_in_patch();
            if !missing.is_empty() {
                let files = count(missing.len(), "file");
                complaint = Some(format!("the patch leaves out {files}: {}", some_of(missing, 5)));
            }
            spool(store, |text| changeset.write_patch(text))
        }
    };
    Ok(Answer { text: text?, is_paged, complaint })
}

/// What `write` writes, ready to be read. If it needs a file, that has no name, and is in the
/// store's directory: it holds the same secrets, and /tmp may be memory.
fn spool(
    store: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<SpooledTempFile> {
    let mut text = BufWriter::new(tempfile::spooled_tempfile_in(MAX_SPOOLED_BYTES, store));
    write(&mut text).and_then(|()| text.rewind()).at(store)?;
    Ok(text.into_parts().0)
}

fn print(text: &mut impl Read) -> Result {
    let mut output = io::stdout().lock();
    io::copy(text, &mut output)?;
    Ok(output.flush()?)
}

/// Only the owner can read the page at any moment, since it may hold an ignored file's secrets.
fn write_privately(path: &Path, mut page: impl Read) -> io::Result<()> {
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return io::copy(&mut page, &mut fs::File::create(path)?).map(drop);
    }
    let path = physical(path);
    let directory = path.parent().unwrap_or(&path);
    // Its error would name the draft.
    let mut draft = tempfile::NamedTempFile::new_in(directory).map_err(|it| it.kind())?;
    io::copy(&mut page, &mut draft)?;
    Ok(draft.persist(&path).map(drop)?)
}

fn page(text: &mut SpooledTempFile) -> Result {
    let pager = env::var_os("PAGER").unwrap_or("less".into());
    if pager.to_string_lossy().trim().is_empty() {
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
