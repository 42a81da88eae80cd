//! How each contestant is called around a tool call.

use std::cell::Cell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Result;
use crate::project::Project;
use crate::timing::time;

#[derive(Clone)]
pub struct Programs {
    pub bashpaths: PathBuf,
    pub takeback: PathBuf,
    /// A Rust program that does nothing.
    pub empty: PathBuf,
    pub doover: Option<PathBuf>,
    scratch: PathBuf,
}

impl Programs {
    /// Ours are in `binaries`. The empty one is built here, with the same `RUSTFLAGS`.
    pub fn prepare(binaries: &Path, scratch: &Path) -> Result<Self> {
        let [bashpaths, takeback] = ["bashpaths", "takeback"].map(|name| binaries.join(name));
        if let Some(missing) = [&bashpaths, &takeback].into_iter().find(|it| !it.is_file()) {
            return Err(format!("{} is not built; use benches/run", missing.display()).into());
        }
        fs::create_dir(scratch.join("home"))?;
        let empty = build_empty(scratch.join("empty"))?;
        let path = env::var_os("PATH").unwrap_or_default();
        let doover = env::split_paths(&path).map(|it| it.join("doover")).find(|it| it.is_file());
        Ok(Self { bashpaths, takeback, empty, doover, scratch: scratch.to_owned() })
    }

    pub fn with_takeback(&self, takeback: PathBuf) -> Self {
        Self { takeback, ..self.clone() }
    }

    /// With a scratch home, and no other environment.
    pub fn command(&self, program: impl AsRef<OsStr>, directory: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(directory).env_clear().env("HOME", self.scratch.join("home"));
        command.env("PATH", "/usr/local/bin:/usr/bin:/bin").env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

fn build_empty(program: PathBuf) -> Result<PathBuf> {
    let mut rustc = Command::new("rustc");
    rustc.args(["-O", "-Cstrip=debuginfo", "-"]);
    rustc.args(env::var("RUSTFLAGS").unwrap_or_default().split_whitespace());
    time(rustc.arg("-o").arg(&program), "fn main() {}")?;
    Ok(program)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A Rust program that does nothing, for each hook.
    Empty,
    Takeback,
    /// takeback without its watcher.
    Scanning,
    Doover,
    /// A snapshot into a git directory of its own, for each hook.
    ShadowGit,
    /// The same with git's untracked cache.
    CachingGit,
}

/// A contestant with its own store, for one project.
pub struct Hooks<'h> {
    kind: Kind,
    programs: &'h Programs,
    pub project: &'h Project,
    pub store: TempDir,
    calls: Cell<usize>,
}

impl<'h> Hooks<'h> {
    pub fn new(kind: Kind, programs: &'h Programs, project: &'h Project) -> Result<Self> {
        let store = TempDir::new_in(&programs.scratch)?;
        let hooks = Self { kind, programs, project, store, calls: Cell::new(0) };
        if matches!(kind, Kind::ShadowGit | Kind::CachingGit) {
            let is_caching = (kind == Kind::CachingGit).to_string();
            time(hooks.command("git").args(["init", "-q"]), "")?;
            time(hooks.command("git").args(["config", "core.untrackedCache", &is_caching]), "")?;
        }
        Ok(hooks)
    }

    /// As [`Self::new`], with a turn begun: takeback and shadow git have their first snapshot.
    pub fn started(kind: Kind, programs: &'h Programs, project: &'h Project) -> Result<Self> {
        let hooks = Self::new(kind, programs, project)?;
        hooks.start_turn()?;
        Ok(hooks)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.programs.command(program, &self.project.root);
        match self.kind {
            Kind::Empty | Kind::Takeback => command.env("TAKEBACK_HOME", self.store.path()),
            Kind::Scanning => {
                command.env("TAKEBACK_HOME", self.store.path()).env("TAKEBACK_WATCH", "never")
            }
            Kind::Doover => command.env("DOOVER_HOME", self.store.path()),
            Kind::ShadowGit | Kind::CachingGit => {
                command.env("GIT_DIR", self.store.path()).env("GIT_WORK_TREE", &self.project.root)
            }
        };
        command
    }

    /// As Claude Code sends it.
    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = "bench".into();
        fields["cwd"] = json!(self.project.root);
        fields.to_string()
    }

    pub fn start_turn(&self) -> Result<Duration> {
        match self.kind {
            Kind::Doover => Ok(Duration::ZERO),
            _ => self.send("UserPromptSubmit", json!({"prompt": "go on"})),
        }
    }

    /// The before-hook plus the after-hook. `work` stands in for the command, and is not timed.
    pub fn call(&self, command: &str, work: impl FnOnce() -> Result) -> Result<Duration> {
        let id = format!("call-{}", self.calls.replace(self.calls.get() + 1));
        let mut fields =
            json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}});
        let before = self.send("PreToolUse", fields.clone())?;
        work()?;
        fields["tool_response"] = json!({"stdout": "", "stderr": "", "interrupted": false});
        Ok(before + self.send("PostToolUse", fields)?)
    }

    pub fn send(&self, event: &str, fields: Value) -> Result<Duration> {
        let payload = self.payload(event, fields);
        let run = |program: &Path, arguments: &[&str]| -> Result<Duration> {
            Ok(time(self.command(program).args(arguments), &payload)?.0)
        };
        match self.kind {
            Kind::Empty => run(&self.programs.empty, &[]),
            Kind::Takeback | Kind::Scanning => run(&self.programs.takeback, &["hook", "claude"]),
            Kind::Doover => {
                let doover = self.programs.doover.as_ref().ok_or("doover is not installed")?;
                run(doover, &["hook", if event == "PreToolUse" { "pre" } else { "post" }])
            }
            Kind::ShadowGit | Kind::CachingGit => {
                Ok(run("git".as_ref(), &["add", "-A"])? + run("git".as_ref(), &["write-tree"])?)
            }
        }
    }

    /// A hook that fails is quick and exits 0, so a time counts only with this.
    pub fn check_recorded(&self, calls: usize) -> Result {
        if let Ok(errors) = fs::read_to_string(self.store.path().join("errors.log")) {
            return Err(format!("a hook failed: {errors}").into());
        }
        let mut log = self.command(&self.programs.takeback);
        let log: Value = serde_json::from_str(&time(log.args(["--json", "log", "--all"]), "")?.1)?;
        let steps = log["steps"].as_array().ok_or("the log has no steps")?;
        match steps.iter().filter(|step| step["kind"] == "call").count() {
            // No command runs, so the watcher may take a half-written file for a save of its own.
            found if (calls..=calls + calls / 20).contains(&found) => Ok(()),
            found => Err(format!("{found} calls were recorded, of {calls}").into()),
        }
    }
}
