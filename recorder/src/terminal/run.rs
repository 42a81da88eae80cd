//! `takeback run`: one command as a turn of its own.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::arguments::Consent;
use super::output::{complain, open_recorder, pass_on_notices};
use crate::Recorder;
use crate::base::error::{At, Error, Result};
use crate::base::places::{is_scannable, physical, project_of};
use crate::journal::store_directory;
use crate::record::{NewCall, Run};

/// As for `env` and `timeout`: the command was not run.
const NOT_RUN: u8 = 125;

pub(super) fn run(directory: &Path, words: &[OsString], yes: bool) -> u8 {
    let command = script(words);
    let (recorder, run) = match begin(directory, &command, yes) {
        Ok(begun) => begun,
        Err(error) => {
            complain(error);
            return NOT_RUN;
        }
    };
    let mut bash = Command::new("bash");
    bash.args(["-c", "--"]).arg(OsString::from_vec(command)).current_dir(directory);
    let status = outlive(&mut bash);

    let summary =
        recorder.end_run(run, status.as_ref().ok().and_then(ExitStatus::code).map(i64::from));
    pass_on_notices(&recorder);
    match summary {
        Ok(summary) => summary.iter().filter(|_| io::stderr().is_terminal()).for_each(complain),
        Err(error) => complain(error.during("the command was not recorded to its end")),
    }

    if status.as_ref().is_ok_and(|status| status.signal() == Some(SIGINT)) {
        // A shell leaves its loop or script only if we too die of the interrupt.
        drop(recorder);
        signal_hook::low_level::emulate_default_handler(SIGINT).ok();
    }
    match status {
        Ok(status) => status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .map_or(NOT_RUN, |code| code as u8),
        Err(error) => {
            complain(format!("cannot start bash: {error}"));
            NOT_RUN
        }
    }
}

/// Waits for the command whatever signal ends it, because what it has done is still to be recorded.
fn outlive(command: &mut Command) -> io::Result<ExitStatus> {
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM])?;
    let mut child = command.spawn()?;
    // Only now, so that under `nohup` the command inherits that it is ignored.
    signals.add_signal(SIGHUP).ok();
    let (pid, handle) = (Pid::from_child(&child), signals.handle());
    let pass_on = move || {
        for signal in signals.forever() {
            match signal {
                SIGTERM => kill_process(pid, Signal::TERM).ok(),
                SIGHUP => kill_process(pid, Signal::HUP).ok(),
                // The terminal sends the others to the command itself.
                _ => None,
            };
        }
    };
    thread::Builder::new().spawn(pass_on).ok();
    let status = child.wait();
    handle.close();

    // From here on a signal is meant for us. The next command finds the call open, and records it.
    let always = Arc::new(AtomicBool::new(true));
    for signal in [SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, always.clone()).ok();
    }
    status
}

/// One argument is a script. Several are a program and its arguments.
fn script(words: &[OsString]) -> Vec<u8> {
    let quote = |word: &OsString| {
        let word = word.as_bytes();
        let is_plain = !word.is_empty()
            && word.iter().all(|it| it.is_ascii_alphanumeric() || b"-_./:,+@".contains(it));
        let inside = word.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
        if is_plain { inside } else { [b"'", &inside[..], b"'"].concat() }
    };
    match words {
        [script] => script.as_bytes().to_vec(),
        _ => words.iter().map(quote).collect::<Vec<_>>().join(&b' '),
    }
}

/// Asks first if the command would destroy something for good, unless the user `is_agreed`.
fn begin(directory: &Path, command: &[u8], is_agreed: bool) -> Result<(Recorder, Run)> {
    let unrecorded =
        |error: Error| error.during("the command was not run, because it cannot be recorded");
    let begun = try_to_begin(directory, command, is_agreed).map_err(unrecorded)?;
    if let Some(begun) = begun {
        return Ok(begun);
    }

    Consent { yes: false, dry_run: false }.is_given()?;
    begin(directory, command, true)
}

/// `None` if it has shown a question.
fn try_to_begin(
    directory: &Path,
    command: &[u8],
    is_agreed: bool,
) -> Result<Option<(Recorder, Run)>> {
    std::fs::metadata(directory.join(".")).at(directory)?;
    let (call, reply) =
        NewCall::of_run(command, directory, store_directory().ok().as_deref(), is_agreed);
    reply.for_user.iter().for_each(complain);
    if reply.holds_back() {
        return Ok(None);
    }

    let recorder = open_recorder()?;
    let recorded = recorder.workspace_around(directory)?.map(|workspace| workspace.root);
    let root = recorded.filter(|root| is_scannable(root));
    let root = root.unwrap_or_else(|| project_of(&physical(directory)));

    let (run, reply) = recorder.begin_run(&root, command, call)?;
    pass_on_notices(&recorder);
    reply.for_user.iter().for_each(complain);
    if reply.holds_back() {
        return recorder.end_run(run, None).map(|_| None);
    }
    Ok(Some((recorder, run)))
}
