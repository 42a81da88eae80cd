//! Talking to the person at the terminal, or to the program in their place.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use serde::Serialize;

use super::arguments::Consent;
use super::progress::Progress;
use crate::Recorder;
use crate::error::{Error, Result};

pub(super) fn say(text: impl Display) -> Result {
    let mut output = io::BufWriter::new(io::stdout().lock());
    writeln!(output, "{text}")?;
    Ok(output.flush()?)
}

pub(super) fn complain(text: impl Display) {
    writeln!(io::stderr(), "takeback: {text}").ok();
}

/// One line of JSON: the fields of `value`, and the version of the format.
pub(super) fn json(value: &impl Serialize) -> Result {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        value: T,
    }
    let text = serde_json::to_string(&Versioned { version: 1, value })?;
    // JSON lets these stand bare, and some terminals act on them.
    let is_control = |letter: char| ('\u{7f}'..='\u{9f}').contains(&letter);
    match text.contains(is_control) {
        true => say(text
            .chars()
            .map(|it| if is_control(it) { format!("\\u{:04x}", it as u32) } else { it.into() })
            .collect::<String>()),
        false => say(text),
    }
}

impl Consent {
    /// Whether to go ahead with a plan that has been shown. With nobody to ask, that is an error.
    pub fn is_given(&self) -> Result<bool> {
        if self.dry_run || self.yes {
            return Ok(!self.dry_run);
        } else if !io::stdin().is_terminal() {
            return Err(Error::new(
                "there is no terminal to ask on, so nothing was done; pass --yes to go ahead",
            ));
        }
        write!(io::stderr(), "Go ahead? [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(true),
            _ => Err(Error::new("nothing was done")),
        }
    }
}

/// The user's recorder, with a progress bar for long work at a terminal. A restore that was cut off
/// is finished here, whatever the command.
pub(super) fn open_recorder() -> Result<Recorder> {
    let mut recorder = Recorder::open()?;
    recorder.store.listen(crate::neovim::start);
    if io::stderr().is_terminal() {
        let (start, progress) = (Instant::now(), Mutex::new(Progress::default()));
        recorder = recorder.with_progress(move |what, done, total| {
            let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(text) = progress.update(start.elapsed(), what, done, total) {
                write!(io::stderr(), "{text}").ok();
            }
        });
    }
    recorder.lock_shared()?;
    recorder.notices.take().iter().for_each(complain);
    Ok(recorder)
}
