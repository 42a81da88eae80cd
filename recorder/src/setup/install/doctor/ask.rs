//! Asking an agent's own program, which may be slow or never answer.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::base::error::{At, ErrorKind, Result};
use crate::base::text::show;

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

struct Running {
    child: Child,
    lines: Receiver<String>,
    start: Instant,
}

impl Running {
    fn start(program: &Path, argument: &str, directory: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command.arg(argument).current_dir(directory).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().at(program)?;
        let (sender, lines) = mpsc::channel();
        if let Some(output) = child.stdout.take() {
            let lines = BufReader::new(output.take(MAX_OUTPUT_BYTES)).lines();
            thread::spawn(move || lines.map_while(|it| it.ok()).try_for_each(|it| sender.send(it)));
        }
        Ok(Self { child, lines, start: Instant::now() })
    }

    /// If it has ended, the wait for its answer says so.
    fn send(&mut self, message: &Value) {
        self.child.stdin.as_mut().map(|input| writeln!(input, "{message}").ok());
    }

    fn first<T>(&self, read: impl Fn(&str) -> Option<T>) -> Result<T> {
        loop {
            match self.lines.recv_timeout(PATIENCE.saturating_sub(self.start.elapsed())) {
                Ok(line) => match read(&line) {
                    Some(answer) => return Ok(answer),
                    None => continue,
                },
                Err(RecvTimeoutError::Timeout) => {
                    return Err(ErrorKind::System.error("it did not answer in time"));
                }
                Err(_) => return Err(ErrorKind::System.error("it ended without an answer")),
            }
        }
    }

    fn call(&mut self, id: u32, method: &str, params: Value) -> Result<Value> {
        self.send(&json!({"id": id, "method": method, "params": params}));
        let is_answer = |it: &Value| it["id"] == id && it["method"].is_null();
        let answer = self.first(|line| serde_json::from_str(line).ok().filter(is_answer))?;
        match answer["error"]["message"].as_str() {
            Some(message) => Err(ErrorKind::System.error(show(message))),
            None => Ok(answer["result"].clone()),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // The program is often a script that has started the real one.
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        self.child.wait().ok();
    }
}

/// The numbers of the first version in a text, such as `codex-cli 0.177.3`.
pub(super) fn version_in(text: &str) -> Option<Vec<u64>> {
    text.split(|it: char| !it.is_ascii_digit() && it != '.').find_map(|word| {
        let numbers: Vec<u64> = word.split('.').map_while(|it| it.parse().ok()).collect();
        (numbers.len() >= 3).then_some(numbers)
    })
}

pub(super) fn version(program: &Path, directory: &Path) -> Result<Vec<u64>> {
    let mut running = Running::start(program, "--version", directory)?;
    running.child.stdin.take();
    running.first(version_in)
}

/// The hooks that Codex sees from `directory`, each with its trust. This only reads.
pub(super) fn codex_hooks(program: &Path, directory: &Path) -> Result<Vec<Value>> {
    let mut server = Running::start(program, "app-server", directory)?;
    let client = json!({"name": "takeback", "version": env!("CARGO_PKG_VERSION")});
    server.call(1, "initialize", json!({"clientInfo": client}))?;
    server.send(&json!({"method": "initialized"}));
    let list = server.call(2, "hooks/list", json!({"cwds": [directory.to_string_lossy()]}))?;
    let hooks = list["data"][0]["hooks"].as_array();
    hooks.cloned().ok_or_else(|| ErrorKind::System.error("its answer has no list of hooks"))
}
