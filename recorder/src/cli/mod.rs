//! The `takeback` command. This module is not part of the library's interface.

mod arguments;
mod diff;
mod doctor;
mod hook;
mod install;
mod listing;
mod manuals;
mod output;
mod progress;
mod restoring;
mod review;
mod run;
mod sync;
mod upkeep;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use output::{complain, open_recorder};

use crate::Request;
use crate::error::{At, Result};
use crate::places::{absolute, physical};

/// Some of what was asked for could not be taken back, and the rest was.
const PARTLY: u8 = 3;

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    // A hook must exit 0 even for arguments that make no sense, and has no time to build a parser.
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|first| first == "hook") {
        let host = words.next().unwrap_or_default();
        if host != "--help" && host != "-h" {
            hook::run(&host.to_string_lossy());
        }
    }
    let arguments = Arguments::parse();
    let wants_json = arguments.json;
    match dispatch(arguments) {
        Ok(status) => ExitCode::from(status),
        Err(error) if error.is_broken_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            if wants_json {
                output::json(&serde_json::json!({"error": error.to_string()})).ok();
            }
            complain(&error);
            ExitCode::FAILURE
        }
    }
}

fn dispatch(Arguments { directory, session, json, command }: Arguments) -> Result<u8> {
    let given = directory.clone();
    let directory = directory.unwrap_or(".".into());
    let directory = &absolute(&directory).at(&directory)?;
    let restore = |request: Request, options: arguments::Restoring| {
        let request = session.iter().fold(request, Request::with_session);
        let recorder = open_recorder()?;
        // A mistyped directory would mean the workspace above it.
        given.iter().try_for_each(|given| recorder.check_exists(given, &[physical(directory)]))?;
        restoring::run(&recorder, directory, request, &options, json)
    };
    match command.unwrap_or(Command::Status(Default::default())) {
        Command::Status(range) => {
            listing::status(&open_recorder()?, directory, range.query(session), json)
        }
        Command::Log { range, paths } => {
            listing::log(&open_recorder()?, directory, range.query(session), paths, json)
        }
        Command::Diff(options) => diff::run(open_recorder()?, directory, session, options, json),
        Command::Undo { ids, named_only, options } => {
            restore(Request::undo().with_ids(ids).with_named_only(named_only), options)
        }
        Command::Redo { options } => restore(Request::redo(), options),
        Command::Rewind { id, options } => restore(Request::rewind(id), options),
        Command::Review(options) => {
            review::run(&open_recorder()?, directory, session, &options, json)
        }
        Command::Run { command } => Ok(run::run(directory, &command)),
        Command::Hook { host } => hook::run(&host),
        Command::Gc { consent } => upkeep::gc(&open_recorder()?, &consent, json),
        Command::Install(options) => install::install(directory, &options, json),
        Command::Uninstall(options) => install::uninstall(directory, &options, json),
        Command::Doctor => doctor::run(directory, json),
        Command::Completions { shell } => manuals::completions(shell),
        Command::Man { into } => manuals::man(&directory.join(into)),
        Command::SyncNeovim => Ok(sync::neovim()),
        Command::Verify => upkeep::verify(json),
        Command::Forget { path, consent } => {
            upkeep::forget(&open_recorder()?, directory, path, &consent, json)
        }
    }
}
