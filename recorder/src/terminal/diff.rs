//! `takeback diff`: a patch for a pipe, a coloured view for a terminal, or a page.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use tempfile::SpooledTempFile;

use super::output::{complain, write_json};
use super::pager::{page, print, spool, terminal_colours};
use crate::api::changeset::{Changeset, Colours};
use crate::api::operands::{Operands, Prefer};
use crate::api::past::Span;
use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::{count, show_path, some_of};
use crate::{Recorder, Request};

#[derive(Debug, Default, Args)]
pub(super) struct Options {
    /// Turns (t12), steps (s40), conversations (c3), a range (t3..t7), a mark, or paths
    #[arg(value_name = "ID")]
    words: Vec<OsString>,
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

impl Options {
    /// The file that `--html` names, unless that is standard output.
    pub fn page(&self) -> Option<&Path> {
        self.html.as_deref().filter(|file| *file != Path::new("-"))
    }

    pub fn of(words: Vec<OsString>) -> Self {
        Self { words, ..Self::default() }
    }
}

/// All that the command has to say.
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
    let Operands { ids, span, paths } =
        recorder.operands(directory, &options.words, &options.paths, Prefer::Id)?;
    // A mark has changed nothing itself, so what has changed since is meant.
    let since_mark = match ids[..] {
        [id] if recorder.is_bookmark(id)? => Some(Span { from: Some(id), to: None }),
        _ => None,
    };
    let changeset = match span.or(since_mark) {
        Some(span) => recorder.changeset_between(directory, span, &paths)?,
        None => {
            let request = Request::undo().with_ids(ids).with_paths(paths);
            recorder.changeset(directory, &session.iter().fold(request, Request::with_session))?
        }
    };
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
        None if let Some(colours) = terminal_colours() => {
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

/// Only the owner can read the page at any moment, since it may hold an ignored file's secrets.
pub(super) fn write_privately(path: &Path, mut page: impl Read) -> io::Result<()> {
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
