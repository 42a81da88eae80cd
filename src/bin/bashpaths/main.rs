//! The `bashpaths` command: requests come from `input`, and their answers go to `output`.

mod input;
mod manuals;
mod options;
mod output;

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use bashpaths::Analysis;
use input::{Frames, Object, Request};
use options::{Format, Options};
use output::{Printer, complain};
use serde_json::value::RawValue;

/// Nothing exits with 2, which hosts take for "block this call".
const FAILURE: u8 = 1;
const INCOMPLETE: u8 = 3;

fn main() -> ExitCode {
    let options = match Options::from_arguments() {
        Ok(options) => options,
        Err(message) => {
            message.print().ok();
            return ExitCode::from(if message.use_stderr() { FAILURE } else { 0 });
        }
    };
    if let Some(written) = manuals::write(&options) {
        return written.map_err(complain).map_or(ExitCode::from(FAILURE), |()| ExitCode::SUCCESS);
    }
    let is_stream = options.command.is_none() && options.file.is_none();
    if is_stream && io::stdin().is_terminal() {
        Options::print_help().ok();
        return ExitCode::SUCCESS;
    }
    let for_a_person = !is_stream && io::stdout().is_terminal();
    let format = options.format.unwrap_or(if for_a_person { Format::Text } else { Format::Json });
    let printer = Printer::new(format, options.null);
    let mut run = Run { options: &options, printer, failed: false, incomplete: false };
    let written = if is_stream {
        run.answer_stream()
    } else {
        run.answer(None, Request::from_options(&options))
    };
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        complain(format_args!("cannot write the answer: {error}"));
        run.failed = true;
    }
    run.exit_code()
}

/// Answers requests, and remembers how they went.
struct Run<'a> {
    options: &'a Options,
    printer: Printer,
    failed: bool,
    incomplete: bool,
}

impl Run<'_> {
    fn answer_stream(&mut self) -> io::Result<()> {
        for frame in Frames::new(io::stdin().lock()) {
            match frame.as_deref().map_err(String::clone).and_then(Object::parse) {
                Ok(object) => {
                    self.answer(object.raw("id"), Request::from_json(&object, self.options))?;
                }
                Err(problem) => self.answer(None, Err(problem))?,
            }
        }
        Ok(())
    }

    fn answer(
        &mut self,
        id: Option<&RawValue>,
        request: Result<Request, String>,
    ) -> io::Result<()> {
        let outcome = request.and_then(|request| {
            let analysis =
                contain_panic(|| bashpaths::analyze(&request.command, &request.context))?;
            Ok((request, analysis))
        });
        match outcome {
            Ok((request, analysis)) => {
                self.incomplete |= !analysis.is_complete();
                self.printer.answer(id, &request, &analysis)
            }
            Err(problem) => {
                self.failed = true;
                self.printer.error(id, &problem)
            }
        }
    }

    fn exit_code(&self) -> ExitCode {
        if self.failed {
            ExitCode::from(FAILURE)
        } else if self.incomplete && self.options.require_complete {
            ExitCode::from(INCOMPLETE)
        } else {
            ExitCode::SUCCESS
        }
    }
}

/// A fault in the analyzer costs one answer, not the process that a host keeps open.
fn contain_panic(analyze: impl FnOnce() -> Analysis) -> Result<Analysis, String> {
    panic::catch_unwind(AssertUnwindSafe(analyze))
        .map_err(|_| "the analysis failed because of a bug in bashpaths".to_owned())
}

#[test]
fn a_panic_becomes_an_error() {
    assert!(contain_panic(|| panic!("on purpose")).unwrap_err().contains("a bug in bashpaths"));
}
