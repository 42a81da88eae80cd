//! Runs git so that it runs nothing else, and reaches no remote.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::headline;

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "protocol.allow=never",
    "gc.auto=0",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "core.warnAmbiguousRefs=false",
];

/// Of git's variables, only these say nothing about which repository is meant.
const HARMLESS: [&str; 4] =
    ["GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/// An agent may be waiting.
const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct Git {
    command: Command,
    input: Vec<u8>,
    patience: Duration,
}

impl Git {
    /// `directory` is git's own, for one work tree.
    pub(super) fn new(directory: &Path) -> Self {
        let mut command = Command::new("git");
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_")
                && !text.starts_with("GIT_COMMITTER_")
                && !HARMLESS.contains(&&*text)
            {
                command.env_remove(name);
            }
        }
        command
            .env("GIT_DIR", directory)
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_NO_REPLACE_OBJECTS", "1");
        command.args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
        command
            .current_dir(directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self { command, input: Vec::new(), patience: PATIENCE }
    }

    /// For a restore. A signal to us does not reach it, so it leaves no lock behind.
    pub fn writing(mut self) -> Self {
        self.command.process_group(0).args(["-c", "core.fsync=all"]);
        Self { patience: Duration::MAX, ..self }
    }

    /// `words` are parted by spaces.
    pub fn words(self, words: &str) -> Self {
        self.args(words.split(' '))
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn inside(mut self, directory: &Path) -> Self {
        self.command.current_dir(directory);
        self
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    pub fn input_lines(self, lines: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.input(lines.into_iter().flat_map(|line| [line.as_ref(), b"\n"].concat()).collect())
    }

    pub fn reading(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    pub(super) fn printing_to(mut self, file: File) -> Self {
        self.command.stdout(file);
        self
    }

    /// Gives what it prints.
    pub fn run(self) -> Result<Vec<u8>> {
        self.run_allowing(0)
    }

    /// `status` is no failure either.
    pub fn run_allowing(self, status: i32) -> Result<Vec<u8>> {
        let Self { mut command, input, patience } = self;
        let mut child =
            command.spawn().map_err(|error| Error::from(error).during("cannot run git"))?;
        let (stdin, id) = (child.stdin.take(), Pid::from_child(&child));

        let (running, ended) = mpsc::channel::<()>();
        let output = thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, move || {
                drop(stdin.map(|mut stdin| stdin.write_all(&input)));
                if ended.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Timeout) {
                    kill_process(id, Signal::TERM).ok();
                }
            })?;
            let output = child.wait_with_output();
            drop(running);
            output
        })?;

        if output.status.success() || output.status.code() == Some(status) {
            return Ok(output.stdout);
        }
        let complaint = headline(String::from_utf8_lossy(&output.stderr).trim(), 200);
        Err(ErrorKind::System.error(format!("git failed: {complaint}")))
    }

    /// Gives the lines that it prints, for output that is plain text.
    pub fn lines(self) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.run()?).lines().map(Into::into).collect())
    }
}
