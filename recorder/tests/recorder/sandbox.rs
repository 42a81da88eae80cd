//! A scratch home with a project in it, and an agent to work there.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Sandbox {
    pub home: PathBuf,
    pub project: PathBuf,
    pub store: PathBuf,
    /// For `TAKEBACK_WATCH`. It is "never" unless the tests themselves have that set.
    pub watch: String,
    binary: PathBuf,
    /// The user and group that programs run as, if not our own.
    user: Option<u32>,
    scratch: TempDir,
}

#[derive(Debug)]
pub struct Reply {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    File {
        mode: u32,
        bytes: Vec<u8>,
    },
    Dir {
        mode: u32,
    },
    Link(PathBuf),
    Special,
    /// The tests themselves cannot read it.
    Closed {
        mode: Option<u32>,
    },
}

pub type Tree = BTreeMap<PathBuf, Entry>;

impl Sandbox {
    /// `setup` is bash that furnishes the project.
    pub fn new(setup: &str) -> Self {
        let scratch = TempDir::with_prefix("takeback-").unwrap();
        let root = scratch.path().canonicalize().unwrap();
        // On FUSE a store is laid out as on a network, where the tests would not find its files.
        let stores = std::env::var_os("TAKEBACK_STORES").map(PathBuf::from);
        let store =
            stores.map_or(root.clone(), |it| it.join(root.file_name().unwrap())).join("store");
        fs::create_dir_all(store.parent().unwrap()).unwrap();
        let home = root.join("home");
        let binary = env!("CARGO_BIN_EXE_takeback").into();
        let watch = std::env::var("TAKEBACK_WATCH").unwrap_or("never".into());
        let sandbox =
            Self { project: home.join("project"), home, store, watch, binary, user: None, scratch };
        fs::create_dir_all(&sandbox.project).unwrap();
        sandbox.by_hand(setup);
        sandbox
    }

    /// As [`Self::new`], but modes hold for all its programs, even if the tests run as root.
    #[cfg(target_os = "linux")]
    pub fn unprivileged(setup: &str) -> Self {
        const NOBODY: u32 = 65534;
        let mut sandbox = Self::new("");
        if rustix::process::geteuid().is_root() {
            // The build directory may be closed to others.
            let reachable = sandbox.home.with_file_name("takeback");
            let script = format!(
                r#"chown -R {NOBODY}:{NOBODY} ~/..
                   ln "$0" "$1" || cp "$0" "$1"; chmod a+rx "$1""#
            );
            let mut bash = sandbox.command("bash");
            bash.args(["-ec", &script]).args([&sandbox.binary, &reachable]);
            assert_eq!(reply(&mut bash, b"").status, 0);
            (sandbox.binary, sandbox.user) = (reachable, Some(NOBODY));
        }
        sandbox
            .by_hand("set -e; ((EUID)); touch p; chmod 000 p; if cat p; then exit 1; fi; rm -f p");
        sandbox.by_hand(setup);
        sandbox
    }

    /// A program in the project, with only the sandbox's environment.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(if self.project.is_dir() { &self.project } else { &self.home })
            .env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        command.env("TAKEBACK_HOME", &self.store).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("TAKEBACK_WATCH", &self.watch);
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "user")
                .env(format!("GIT_{role}_EMAIL"), "user@example.com");
        }
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub fn takeback_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command.args(arguments);
        command
    }

    pub fn takeback(&self, arguments: &[&str]) -> Reply {
        reply(&mut self.takeback_command(arguments), b"")
    }

    /// Runs takeback, which must succeed, and gives what it prints.
    pub fn ok(&self, arguments: &[&str]) -> String {
        let reply = self.takeback(arguments);
        assert_eq!(reply.status, 0, "takeback {arguments:?}:\n{}{}", reply.stdout, reply.stderr);
        reply.stdout
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], arguments].concat())).unwrap()
    }

    /// Sends a payload to a hook, which must exit 0 and decide nothing but the one question. Gives its answer, or null.
    pub fn hook(&self, host: &str, payload: impl AsRef<[u8]>) -> Value {
        let reply = reply(&mut self.takeback_command(&["hook", host]), payload.as_ref());
        let says = |text: &str| reply.stdout.contains(text);
        let is_question = says("this command may") && (says("\"ask\"") || says("\"deny\""));
        assert!(reply.status == 0 && (is_question || !says("ecision\"")), "{reply:?}");
        if reply.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&reply.stdout).unwrap()
        }
    }

    pub fn bash(&self, script: &str) -> Reply {
        reply(self.command("bash").args(["-c", script]), b"")
    }

    /// What the user does, with no hook around it. It must succeed.
    pub fn by_hand(&self, script: &str) -> String {
        let reply = self.bash(script);
        assert_eq!(reply.status, 0, "{script}: {}", reply.stderr);
        reply.stdout
    }

    /// Writes the user's config file.
    pub fn configure(&self, text: &str) {
        let directory = self.home.join(".config/takeback");
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("config.toml"), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.project.join(path))
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// All in the home directory, the project included.
    pub fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        add_entries(&self.home, &self.home, &mut tree);
        tree
    }

    pub fn agent(&self, session: &str) -> Agent<'_> {
        Agent { sandbox: self, session: session.into(), calls: Cell::new(0) }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if fs::remove_dir_all(self.scratch.path()).is_err() {
            // An ordinary user has to open a directory before the next try can empty it.
            Command::new("chmod").args(["-R", "u+rwx"]).arg(&self.home).output().ok();
        }
    }
}

pub fn reply(command: &mut Command, input: &[u8]) -> Reply {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).ok();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Reply {
        status: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

fn add_entries(directory: &Path, base: &Path, tree: &mut Tree) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let entry = entry_at(&path);
        if let Entry::Dir { .. } = entry {
            add_entries(&path, base, tree);
        }
        tree.insert(path.strip_prefix(base).unwrap().into(), entry);
    }
}

fn entry_at(path: &Path) -> Entry {
    let Ok(metadata) = fs::symlink_metadata(path) else { return Entry::Closed { mode: None } };
    let mode = metadata.permissions().mode() & 0o7777;
    let entry = if metadata.is_dir() {
        fs::read_dir(path).map(|_| Entry::Dir { mode })
    } else if metadata.is_file() {
        fs::read(path).map(|bytes| Entry::File { mode, bytes })
    } else {
        Ok(fs::read_link(path).map_or(Entry::Special, Entry::Link))
    };
    entry.unwrap_or(Entry::Closed { mode: Some(mode) })
}

/// One conversation of Claude Code's.
pub struct Agent<'s> {
    sandbox: &'s Sandbox,
    session: String,
    calls: Cell<usize>,
}

impl Agent<'_> {
    pub fn send(&self, event: &str, mut fields: Value) -> Value {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = self.session.as_str().into();
        fields["cwd"] = json!(self.sandbox.project);
        self.sandbox.hook("claude", fields.to_string())
    }

    pub fn prompt(&self, prompt: &str) -> Value {
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    pub fn stop(&self) -> Value {
        self.send("Stop", json!({}))
    }

    /// The fields of a new call, for its before-hook and its after-hook.
    pub fn call(&self, tool: &str, input: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", self.calls.get())})
    }

    /// Gives the answers of both hooks.
    pub fn around(&self, call: Value, work: impl FnOnce()) -> [Value; 2] {
        let before = self.send("PreToolUse", call.clone());
        work();
        [before, self.send("PostToolUse", call)]
    }

    pub fn bash(&self, command: &str) -> [Value; 2] {
        self.around(self.call("Bash", json!({"command": command})), || {
            drop(self.sandbox.bash(command))
        })
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> [Value; 2] {
        let path = self.sandbox.project.join(path);
        self.around(self.call("Write", json!({"file_path": path})), || {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).unwrap();
        })
    }

    /// A whole turn, in which a program that cannot be read does what `script` does.
    pub fn hidden_turn(&self, script: &str) -> Value {
        self.prompt("do it");
        let call = self.call("Bash", json!({"command": "mystery-tool"}));
        self.around(call, || drop(self.sandbox.by_hand(script)));
        self.stop()
    }

    /// A whole turn of commands. Gives the answer at its end.
    pub fn turn(&self, commands: &[&str]) -> Value {
        self.prompt("do it");
        commands.iter().for_each(|command| drop(self.bash(command)));
        self.stop()
    }
}
