//! The `takeback` command. This module is not part of the library's interface.

mod arguments;
mod background;
mod bookmarks;
mod chat;
mod diff;
mod doctor;
mod hook;
mod install;
mod listing;
mod log;
mod manuals;
mod mcp;
mod offer;
mod output;
mod pager;
mod past;
mod progress;
mod restoring;
mod review;
mod run;
mod screen;
mod ssh;
mod upkeep;
mod web;

use std::ffi::OsString;
use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use offer::Offer;
use output::{complain, open_recorder, open_recorder_at};

use crate::api::operands::{Operands, Prefer};
use crate::base::error::{At, ErrorKind, Result};
use crate::base::places::{absolute, physical};
use crate::base::text::{show_path, some_of};
use crate::hosts::Caller;
use crate::{Id, Recorder, Request};

/// Some of what was asked for could not be taken back, and the rest was.
const PARTLY: u8 = 3;

/// Makes the request for the ids that were given.
type Requester<'r> = &'r dyn Fn(Vec<Id>) -> Result<Request>;

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    // A hook must exit 0 even for arguments that make no sense, and has no time to build a parser.
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|first| first == "hook") {
        let host = words.next().unwrap_or_default();
        if host != "--help" && host != "-h" {
            hook::run(&host.to_string_lossy(), words.next().is_some_and(|it| it == "--plugin"));
        }
    }
    let arguments = Arguments::parse();
    if !matches!(arguments.command, Some(Command::Install(_) | Command::Uninstall { .. })) {
        install::upgrade_hooks();
    }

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
    if let Some(given) = &directory
        && let Some(address) = ssh::Address::parse(given.as_os_str())?
    {
        return match &command {
            Some(Command::Web(options)) => web::run(web::Backend::remote(address)?, options, json),
            Some(Command::Diff(options)) => ssh::run(&address, given, options.page(), json),
            _ => ssh::run(&address, given, None, json),
        };
    }

    let given = directory.clone();
    let directory = directory.unwrap_or(".".into());
    let directory = &absolute(&directory).at(&directory)?;
    let restore = |request: Requester, words: &[OsString], mut options: arguments::Restoring| {
        // A yes is for the last thing that was shown.
        let offer = Offer::at(directory, session.as_deref())?;
        offer.withdraw();

        let recorder = open_recorder_at(directory)?;
        // A mistyped directory would mean the workspace above it.
        given.iter().try_for_each(|given| recorder.check_exists(given, &[physical(directory)]))?;

        let Operands { ids, paths, .. } =
            recorder.operands(directory, words, &options.paths, Prefer::Id)?.without_span()?;
        options.paths = paths;

        let mut request = session.iter().fold(request(ids)?, Request::with_session);
        if request.is_open_ended() {
            request = agents_own(&recorder, directory)?.iter().fold(request, Request::with_session);
        }
        restoring::run(&recorder, directory, request, &options, &offer, json)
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
        Command::Log(options) => {
            let (recorder, own) = look()?;
            log::run(
                recorder,
                directory,
                options.range.query(session.is_some(), own),
                &options,
                session.is_some(),
                json,
            )
        }
        Command::Show { words } => past::show(open_recorder_at(directory)?, directory, words, json),
        Command::Blame { words } => {
            past::blame(open_recorder_at(directory)?, directory, &words, json)
        }
        Command::Mark { name, remove } => {
            bookmarks::run(&open_recorder_at(directory)?, directory, name, remove, json)
        }
        Command::Projects => listing::projects(&open_recorder()?, json),
        Command::Diff(options) => {
            let (recorder, own) = look()?;
            diff::run(recorder, directory, own, options, json)
        }
        Command::Undo { words, named_only, options } => {
            let undo = |ids| Ok(Request::undo().with_ids(ids).with_named_only(named_only));
            restore(&undo, &words, options)
        }
        Command::Redo { mut only, mut options } => {
            options.paths.append(&mut only);
            restore(&|_| Ok(Request::redo()), &[], options)
        }
        Command::Rewind { words, before, options } => {
            restore(&|ids| rewind(&ids, &words, before), &words, options)
        }
        Command::Review(mut options) => {
            let (recorder, own) = look()?;
            options.restoring.paths.append(&mut options.only);
            review::run(&recorder, directory, own, &options, json)
        }
        Command::Run { command, yes } => Ok(run::run(directory, &command, yes)),
        Command::Hook { host } => hook::run(&host, false),
        Command::Chat(options) => chat::run(directory, session.as_deref(), &options, json),
        Command::Web(options) => web::run(web::Backend::Local(directory.clone()), &options, json),
        Command::Calls => web::answer_lines(directory),
        Command::Serve { protocol, errand } => ssh::serve(protocol, errand.as_deref()),
        Command::Mcp => mcp::serve(directory, session),
        Command::Yes => {
            dispatch(Arguments { json, ..Offer::at(directory, session.as_deref())?.accept()? })
        }
        Command::Gc { consent } => upkeep::gc(&open_recorder()?, &consent, json),
        Command::Install(options) => install::install(directory, &options, json),
        Command::Uninstall { options, purge } => {
            install::uninstall(directory, &options, purge, json)
        }
        Command::Doctor => doctor::run(directory, json),
        Command::Completions { shell } => manuals::completions(shell),
        Command::Man { into } => manuals::man(&directory.join(into)),
        Command::SyncNeovim => Ok(background::sync_neovim()),
        Command::Watch => background::watch(),
        Command::Verify => upkeep::verify(json),
        Command::Forget { path, consent } => {
            upkeep::forget(&open_recorder()?, directory, path, &consent, json)
        }
    }
}

fn rewind(ids: &[Id], words: &[OsString], is_before: bool) -> Result<Request> {
    match *ids {
        [id] => Ok(if is_before { Request::rewind_before(id) } else { Request::rewind(id) }),
        [] => Err(ErrorKind::Input.error(format!(
            "{} is neither an id such as t12 or s40 nor a mark",
            some_of(words.iter().map(|word| show_path(word.as_ref())), 3)
        ))),
        _ => Err(ErrorKind::Input.error("give only one turn, step or mark to go back to")),
    }
}

/// If an agent has started this command, the id of its conversation.
fn agents_own(recorder: &Recorder, directory: &Path) -> Result<Option<String>> {
    let own = match Caller::of_this_process() {
        Some(caller) => recorder.conversation_of(&caller, directory)?,
        // Some hosts set no variable. A person has a terminal.
        None if stdin().is_terminal() => None,
        None => {
            let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into());
            recorder.calling_conversation(&Vec::from_iter(arguments), directory)?
        }
    };
    Ok(own.map(|id| id.to_string()))
}
