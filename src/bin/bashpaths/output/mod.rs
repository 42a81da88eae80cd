//! Writes answers in the chosen format.

mod excerpt;
mod json;
mod marks;
mod text;

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::PathBuf;

use bashpaths::Analysis;
use serde_json::value::RawValue;

use crate::input::Request;
use crate::options::Format;
use excerpt::printable;

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn complain(problem: impl Display) {
    let line = format!("bashpaths: {}\n", printable(problem.to_string().as_bytes()));
    io::stderr().write_all(line.as_bytes()).ok();
}

/// Standard output, flushed after each answer.
pub struct Printer {
    out: BufWriter<StdoutLock<'static>>,
    format: Format,
    path_end: u8,
}

impl Printer {
    pub fn new(format: Format, null: bool) -> Self {
        let path_end = if null { b'\0' } else { b'\n' };
        Self { out: BufWriter::new(io::stdout().lock()), format, path_end }
    }

    pub fn answer(
        &mut self,
        id: Option<&RawValue>,
        request: &Request,
        analysis: &Analysis,
    ) -> io::Result<()> {
        match self.format {
            Format::Json => json::write_answer(&mut self.out, id, analysis)?,
            Format::Text => text::write_answer(&mut self.out, request, analysis)?,
            Format::Paths => self.write_paths(analysis)?,
        }
        self.out.flush()
    }

    pub fn error(&mut self, id: Option<&RawValue>, problem: &str) -> io::Result<()> {
        complain(problem);
        if self.format == Format::Json {
            json::write_error(&mut self.out, id, problem)?;
        }
        self.out.flush()
    }

    fn write_paths(&mut self, analysis: &Analysis) -> io::Result<()> {
        for unknown in analysis.unknown() {
            complain(format_args!("incomplete: {}", unknown.message));
        }
        let mut paths: Vec<&PathBuf> = analysis.files().iter().chain(analysis.dirs()).collect();
        paths.sort_by_key(|path| path.as_os_str());
        for path in paths {
            let bytes = path.as_os_str().as_encoded_bytes();
            if bytes.contains(&self.path_end) {
                complain(format_args!("{} holds a newline; use -0", path.display()));
            }
            self.out.write_all(bytes)?;
            self.out.write_all(&[self.path_end])?;
        }
        Ok(())
    }
}
