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
mod screen;
mod sync;
mod upkeep;

use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use output::{complain, open_recorder, open_recorder_at};

use crate::api::history::Query;
use crate::base::error::{At, Result};
use crate::base::places::{absolute, physical};
use crate::hosts::Caller;
use crate::{Recorder, Request};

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
                output::json(
                    &serde_json::json!({"error": error.to_string(), "kind": error.kind()}),
                )
                .ok();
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
        let recorder = open_recorder_at(directory)?;
        // A mistyped directory would mean the workspace above it.
        given.iter().try_for_each(|given| recorder.check_exists(given, &[physical(directory)]))?;

        let mut request = session.iter().fold(request, Request::with_session);
        if request.is_open_ended() {
            request = agents_own(&recorder, directory)?.iter().fold(request, Request::with_session);
        }
        restoring::run(&recorder, directory, request, &options, json)
    };
    // Looking at another conversation does no harm, so an agent that is not known sees the latest.
    let look = || -> Result<(Recorder, Option<String>)> {
        let recorder = open_recorder_at(directory)?;
        let own = session.clone().or_else(|| agents_own(&recorder, directory).ok().flatten());
        Ok((recorder, own))
    };

    match command.unwrap_or(Command::Status(Default::default())) {
        Command::Status(range) => {
            let (recorder, own) = look()?;
            listing::status(&recorder, directory, range.query(session.is_some(), own), json)
        }
        Command::Log { range, paths } => {
            let (recorder, own) = look()?;
            let mut query = range.query(session.is_some(), own);
            // A file's history is all that any conversation did to it.
            query.all_sessions |= !paths.is_empty() && session.is_none();
            listing::log(&recorder, directory, Query { paths, with_steps: true, ..query }, json)
        }
        Command::Diff(options) => {
            let (recorder, own) = look()?;
            diff::run(recorder, directory, own, options, json)
        }
        Command::Undo { ids, named_only, options } => {
            restore(Request::undo().with_ids(ids).with_named_only(named_only), options)
        }
        Command::Redo { options } => restore(Request::redo(), options),
        Command::Rewind { id, options } => restore(Request::rewind(id), options),
        Command::Review(options) => {
            let (recorder, own) = look()?;
            review::run(&recorder, directory, own, &options, json)
        }
        Command::Run { command, yes } => Ok(run::run(directory, &command, yes)),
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

/// If an agent has started this command, the id of its conversation.
fn agents_own(recorder: &Recorder, directory: &Path) -> Result<Option<String>> {
    let Some(caller) = Caller::of_this_process() else { return Ok(None) };
    Ok(recorder.conversation_of(&caller, directory)?.map(|id| id.to_string()))
}
