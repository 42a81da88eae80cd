//! `takeback run`: one command as a turn of its own.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus};
use std::thread;

use bashpaths::Shell;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::output::{complain, open_recorder};
use crate::Recorder;
use crate::capture::{Action, Call, Event, Kind};
use crate::error::{At, Result};
use crate::places::{is_scannable, physical, project_of};
use crate::store::Life;
use crate::text::show_path;

const HOST: &str = "run";
/// As for `env` and `timeout`: the command was not run.
const NOT_RUN: u8 = 125;

/// All runs in a workspace are one conversation.
struct Conversation {
    recorder: Recorder,
    root: PathBuf,
}

pub(super) fn run(directory: &Path, words: &[OsString]) -> u8 {
    let command = script(words);
    let conversation = match Conversation::begin(directory, &command) {
        Ok(conversation) => conversation,
        Err(error) => {
            complain(error.during("the command was not run, because it cannot be recorded"));
            return NOT_RUN;
        }
    };
    let mut bash = Command::new("bash");
    bash.args(["-c", "--"]).arg(OsString::from_vec(command)).current_dir(directory);
    let status = outlive(&mut bash);
    conversation
        .end()
        .unwrap_or_else(|error| complain(error.during("the command was not recorded to its end")));
    if status.as_ref().is_ok_and(|status| status.signal() == Some(SIGINT)) {
        // A shell leaves its loop or script only if we too die of the interrupt.
        drop(conversation);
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

impl Conversation {
    fn begin(directory: &Path, command: &[u8]) -> Result<Self> {
        std::fs::metadata(directory.join(".")).at(directory)?;
        let recorder = open_recorder()?;
        let recorded =
            recorder.workspace_for(directory)?.map(|it| it.root).filter(|root| is_scannable(root));
        let this =
            Self { recorder, root: recorded.unwrap_or_else(|| project_of(&physical(directory))) };
        // A call's id is its process, so that one which was killed can be told from one that runs beside us.
        let is_gone = |key: &String| {
            key.parse()
                .ok()
                .and_then(Pid::from_raw)
                .is_none_or(|pid| test_kill_process(pid).is_err())
        };
        let calls =
            this.recorder.store.open_calls()?.into_iter().filter(|call| call.step.tool == HOST);
        this.send(Kind::Over { calls: calls.map(|call| call.key).filter(is_gone).collect() })?
            .iter()
            .for_each(complain);
        this.send(Kind::TurnStart { prompt: String::from_utf8_lossy(command).into() })?
            .iter()
            .for_each(complain);
        let call = Call::new(
            process::id().to_string(),
            HOST,
            &Action::Command(command.to_vec(), Shell::Bash),
            directory,
        );
        if !call.scope.is_empty() {
            this.send(Kind::Before(Call { life: Life::Subagent, ..call }))?
                .iter()
                .for_each(complain);
        }
        Ok(this)
    }

    fn end(&self) -> Result {
        self.send(Kind::After { call: process::id().to_string(), goes_on: false })?
            .iter()
            .for_each(complain);
        let summary = self.send(Kind::TurnEnd { is_busy: true })?;
        summary.iter().filter(|_| io::stderr().is_terminal()).for_each(complain);
        Ok(())
    }

    fn send(&self, kind: Kind) -> Result<Vec<String>> {
        let session = show_path(&self.root);
        Ok(self
            .recorder
            .record(Event { host: HOST.into(), session, cwd: self.root.clone(), kind })?
            .for_user)
    }
}
