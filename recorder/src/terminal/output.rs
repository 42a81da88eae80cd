//! Talking to the person at the terminal, or to the program in their place.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use serde::Serialize;

use super::arguments::Consent;
use super::progress::Progress;
use crate::Recorder;
use crate::base::error::{ErrorKind, Result};

pub(super) fn say(text: impl Display) -> Result {
    let mut output = io::BufWriter::new(io::stdout().lock());
    writeln!(output, "{text}")?;
    Ok(output.flush()?)
}

pub(super) fn complain(text: impl Display) {
    writeln!(io::stderr(), "takeback: {text}").ok();
}

pub(super) fn json(value: &impl Serialize) -> Result {
    let mut output = io::BufWriter::new(io::stdout().lock());
    write_json(&mut output, value)?;
    Ok(output.flush()?)
}

/// One line of JSON: the fields of `value`, and the version of the format.
pub(super) fn write_json(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        value: T,
    }

    let mut serializer = serde_json::Serializer::with_formatter(&mut *output, EscapeControls);
    Versioned { version: 1, value }.serialize(&mut serializer)?;
    writeln!(output)
}

/// JSON lets DEL and the C1 controls stand bare, and some terminals act on them.
struct EscapeControls;

impl serde_json::ser::Formatter for EscapeControls {
    fn write_string_fragment<W>(&mut self, output: &mut W, mut text: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        while let Some((at, letter)) = text.char_indices().find(|(_, letter)| letter.is_control()) {
            write!(output, "{}\\u{:04x}", &text[..at], u32::from(letter))?;
            text = &text[at + letter.len_utf8()..];
        }
        output.write_all(text.as_bytes())
    }

    fn write_raw_fragment<W>(&mut self, output: &mut W, json: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        self.write_string_fragment(output, json)
    }
}

impl Consent {
    /// Whether to go ahead with a plan that has been shown. With nobody to ask, that is an error.
    pub fn is_given(&self) -> Result<bool> {
        if self.dry_run || self.yes {
            return Ok(!self.dry_run);
        } else if !io::stdin().is_terminal() {
            return Err(ErrorKind::Refused.error(
                "there is no terminal to ask on, so nothing was done; pass --yes to go ahead",
            ));
        }
        write!(io::stderr(), "Go ahead? [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(true),
            _ => Err(ErrorKind::Refused.error("nothing was done")),
        }
    }
}

/// The user's recorder, with a progress bar for long work at a terminal.
pub(super) fn open_recorder() -> Result<Recorder> {
    let mut recorder = Recorder::open()?;
    recorder.store.listen(crate::setup::neovim::tell_news);
    if io::stderr().is_terminal() {
        let (start, progress) = (Instant::now(), Mutex::new(Progress::default()));
        recorder = recorder.with_progress(move |what, done, total| {
            let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(text) = progress.update(start.elapsed(), what, done, total) {
                write!(io::stderr(), "{text}").ok();
            }
        });
    }
    Ok(recorder)
}

/// For a command about the history at `directory`. A restore that was cut off there is finished.
pub(super) fn open_recorder_at(directory: &Path) -> Result<Recorder> {
    let recorder = open_recorder()?;
    recorder.finish_restore_at(directory)?;
    pass_on_notices(&recorder);
    Ok(recorder)
}

pub(super) fn pass_on_notices(recorder: &Recorder) {
    recorder.notices.take().iter().for_each(complain);
}
