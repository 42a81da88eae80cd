//! `takeback diff`: a patch for a pipe, a coloured view for a terminal, or a page.

use std::env;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use clap::Args;

use super::output::{complain, json, say};
use crate::changeset::Colours;
use crate::error::{At, Error, Result};
use crate::places::physical;
use crate::text::{count, show_path, some_of};
use crate::{Id, Recorder, Request};

/// The status with which a shell says that there is no such program.
const NOT_FOUND: i32 = 127;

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

pub(super) fn run(
    recorder: Recorder,
    directory: &Path,
    session: Option<String>,
    Options { ids, stat, html, paths }: Options,
    wants_json: bool,
) -> Result<u8> {
    let request = Request::undo().with_ids(ids).with_paths(paths);
    let changeset =
        recorder.changeset(directory, &session.iter().fold(request, Request::with_session))?;
    // A pager can stay open for hours.
    drop(recorder);
    match html {
        Some(file) if file == Path::new("-") && wants_json => {
            return Err(Error::new("the page and the JSON cannot both go to standard output"));
        }
        Some(file) if file == Path::new("-") => print(changeset.html().as_bytes())?,
        Some(file) => {
            let page = directory.join(&file);
            write_privately(&page, &changeset.html()).at(&file)?;
            if wants_json {
                let mut answer = changeset.json(false);
                answer["page"] = page.to_string_lossy().into();
                json(&answer)?;
            } else {
                say(format!("Wrote {}: {}", show_path(&file), changeset.tally()))?;
            }
        }
        None if wants_json => json(&changeset.json(!stat))?,
        None if io::stdout().is_terminal() => {
            let is_plain = env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty())
                || env::var_os("TERM").is_some_and(|it| it == "dumb");
            let colours = if is_plain { Colours::Off } else { Colours::On };
            page(&if stat { changeset.stat(colours) } else { changeset.for_terminal(colours) })?;
        }
        None if stat => print(changeset.stat(Colours::Off).as_bytes())?,
        None => {
            print(&changeset.patch())?;
            let missing = changeset.not_in_patch();
            if !missing.is_empty() {
                let files = count(missing.len(), "file");
                complain(format!("the patch leaves out {files}: {}", some_of(missing, 5)));
            }
        }
    }
    Ok(0)
}

fn print(bytes: &[u8]) -> Result {
    let mut output = io::stdout().lock();
    output.write_all(bytes)?;
    Ok(output.flush()?)
}

/// Only the owner can read the page at any moment, since it may hold an ignored file's secrets.
fn write_privately(path: &Path, page: &str) -> io::Result<()> {
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return fs::write(path, page);
    }
    let path = physical(path);
    let directory = path.parent().unwrap_or(&path);
    // Its error would name the draft.
    let mut draft = tempfile::NamedTempFile::new_in(directory).map_err(|it| it.kind())?;
    draft.write_all(page.as_bytes())?;
    Ok(draft.persist(&path).map(drop)?)
}

fn page(text: &str) -> Result {
    let pager = env::var_os("PAGER").unwrap_or("less".into());
    if pager.to_string_lossy().trim().is_empty() {
        return print(text.as_bytes());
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
        return print(text.as_bytes());
    };
    // Ctrl-C is the pager's. If it ended us, the shell and the pager would share the terminal.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    // The reader may quit before the end.
    child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    if child.wait()?.code() == Some(NOT_FOUND) { print(text.as_bytes()) } else { Ok(()) }
}
