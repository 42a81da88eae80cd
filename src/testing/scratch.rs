//! A throwaway home, project and temporary directory, and bash confined to them by its environment.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::sample_tree::write_sample_tree;

const TIME_OUT: Duration = Duration::from_secs(30);
const OUTPUT_KEPT: u64 = 16 << 10;
/// Longer than the tick of the clock that stamps files.
const CLOCK_TICK: Duration = Duration::from_millis(11);

pub(super) struct Scratch {
    pub root: PathBuf,
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub tmp: PathBuf,
    pub env: BTreeMap<String, String>,
    _removed_on_drop: TempDir,
}

pub(super) struct Finished {
    pub succeeded: bool,
    /// The start of standard output and standard error.
    pub output: String,
}

/// Whether `output` says that a program is not installed.
pub(super) fn lacks_program(output: &str) -> bool {
    output.contains(": command not found")
}

/// Whether a case that lacks a program fails, as in CI, rather than being skipped.
pub(super) fn is_strict() -> bool {
    std::env::var_os("AUDIT_STRICT").is_some()
}

/// The directory with stand-ins for the bash and the utilities of macOS, if one is given.
pub(super) fn macos_programs() -> Option<PathBuf> {
    std::env::var_os("MACOS_BIN").filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Scratch {
    pub fn new() -> Self {
        Self::with_tree("home", write_sample_tree)
    }

    /// `write_tree` fills the project, which is in the directory `home` of the scratch root.
    pub fn with_tree(home: &str, write_tree: fn(&Path) -> io::Result<()>) -> Self {
        let dir = TempDir::with_prefix("bashpaths-").expect("a scratch directory");
        let root = dir.path().canonicalize().expect("the scratch directory's physical path");
        let (home, tmp) = (root.join(home), root.join("tmp"));
        let cwd = home.join("project");
        std::fs::create_dir(&tmp).and_then(|()| write_tree(&cwd)).expect("the scratch tree");
        let text = |path: &Path| path.to_str().expect("a UTF-8 scratch path").to_owned();
        let env = [
            ("HOME", text(&home)),
            ("PWD", text(&cwd)),
            ("TMPDIR", text(&tmp)),
            ("LOG_FILE", text(&cwd.join("logs/app.log"))),
            ("OUT_DIR", "out".into()),
            ("USER", "user".into()),
            ("PATH", "/usr/bin:/bin".into()),
            ("LANG", "C.UTF-8".into()),
            ("GIT_AUTHOR_NAME", "user".into()),
            ("GIT_AUTHOR_EMAIL", "user@example.com".into()),
            ("GIT_COMMITTER_NAME", "user".into()),
            ("GIT_COMMITTER_EMAIL", "user@example.com".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { root, home, cwd, tmp, env, _removed_on_drop: dir }
    }

    /// Puts those stand-ins first in the `PATH`. As on macOS, `sh` is their bash too.
    pub fn prefer(&mut self, programs: &Path) {
        let own = self.root.join("bin");
        std::fs::create_dir(&own)
            .and_then(|()| std::os::unix::fs::symlink(programs.join("bash"), own.join("sh")))
            .expect("a link to bash");

        let path = format!("{}:{}:{}", programs.display(), own.display(), self.env["PATH"]);
        self.env.insert("PATH".into(), path);
    }

    /// A program that starts in the project, with nothing of this process's environment or input.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn prepare(&self, script: &str) -> Result<(), String> {
        let finished = self.bash(script)?;
        // Otherwise a rewrite of a file that the script made could get the same time.
        thread::sleep(CLOCK_TICK);
        if finished.succeeded && !lacks_program(&finished.output) {
            Ok(())
        } else {
            Err(format!("the set-up failed: {script}\n{}", finished.output))
        }
    }

    /// Runs `script`, and waits for its background jobs too.
    pub fn bash(&self, script: &str) -> Result<Finished, String> {
        // Jobs inherit the spare descriptor wherever their output goes, so the pipe outlives them.
        const WRAPPER: &str = r#"ulimit -f 50000; exec "$BASH" -c -- "$0" bash 2>&1 217>&1"#;
        let mut command = self.command("/usr/bin/env");
        command.args(["bash", "-c", WRAPPER, script]);
        Self::finish(command, TIME_OUT)
    }

    /// Runs a shell, and waits for all that holds its standard output open.
    pub fn finish(mut shell: Command, time_out: Duration) -> Result<Finished, String> {
        let mut child =
            (shell.stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn())
                .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", shell.get_program()));
        let group = child.id();
        let mut pipe = child.stdout.take().expect("stdout is piped");
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut kept = Vec::new();
            let finished = (pipe.by_ref().take(OUTPUT_KEPT).read_to_end(&mut kept))
                .and_then(|_| io::copy(&mut pipe, &mut io::sink()))
                .and_then(|_| child.wait())
                .map(|status| Finished {
                    succeeded: status.success(),
                    output: String::from_utf8_lossy(&kept).into_owned(),
                });
            // Nobody listens after a time-out.
            sender.send(finished).ok();
        });
        match receiver.recv_timeout(time_out) {
            Ok(finished) => finished.map_err(|error| format!("cannot wait for bash: {error}")),
            Err(_) => {
                let kill = format!("kill -KILL -- -{group}");
                Command::new("bash").args(["-c", &kill]).status().ok();
                Err(format!(
                    "still running after {time_out:?}; if it never ends, use analysis_only"
                ))
            }
        }
    }
}
