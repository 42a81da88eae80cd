//! Peak memory on large work. These take minutes and need python3, so they are run by name:
//! `cargo test --release -p takeback --test recorder -- --ignored --nocapture memory`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, reply};

const MOST_MIB: u64 = 100;
/// `diff` and `review` hold a row for each file.
const MOST_MIB_TO_SHOW: u64 = 150;
const FILES: usize = 100_000;

/// Runs its arguments, and ends stderr with the most bytes that they had resident. After
/// `--at-terminal` they get one, and a screen is left after its first frame.
const METER: &str = r"
import contextlib, os, resource, subprocess, sys
if sys.argv[1] == '--at-terminal':
    keyboard, terminal = os.openpty()
    environment = dict(os.environ, TERM='xterm', PAGER='')
    child = subprocess.Popen(sys.argv[2:], stdin=terminal, stdout=terminal, env=environment)
    os.close(terminal)
    with contextlib.suppress(OSError):
        shown = b''
        while more := os.read(keyboard, 1 << 16):
            shown = shown[-8:] + more
            if shown.endswith(b'\x1b[?2026l'):
                os.write(keyboard, b'q')
    status = child.wait()
else:
    status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak * (1 if sys.platform == 'darwin' else 1024), file=sys.stderr)
sys.exit(status)";

struct Metered {
    sandbox: Sandbox,
    peaks: Vec<(String, u64)>,
}

impl Metered {
    /// A slow machine must not pass by copying less, so steps get all the time that they may have.
    fn new(setup: &str) -> Self {
        let sandbox = Sandbox::new(setup);
        sandbox.configure("max-step-seconds = 30");
        Self { sandbox, peaks: Vec::new() }
    }

    fn run(&mut self, label: &str, arguments: &[&str], input: &str) -> String {
        self.run_with(&[], label, arguments, input)
    }

    fn run_with(&mut self, flags: &[&str], label: &str, arguments: &[&str], input: &str) -> String {
        let mut command = self.sandbox.command("python3");
        command.args(["-c", METER]).args(flags).arg(env!("CARGO_BIN_EXE_takeback")).args(arguments);
        let reply = reply(&mut command, input.as_bytes());
        assert_eq!(reply.status, 0, "{label}: {}", reply.stderr);
        let mib = reply.stderr.lines().last().unwrap().parse::<u64>().unwrap().div_ceil(1 << 20);
        println!("{mib:4} MiB  {label}");
        self.peaks.push((label.into(), mib));
        reply.stdout
    }

    fn takeback(&mut self, arguments: &[&str]) {
        self.run(&arguments.join(" "), arguments, "");
    }

    fn at_terminal(&mut self, command: &str) {
        self.run_with(&["--at-terminal"], &format!("{command} at a terminal"), &[command], "");
    }

    /// One turn of one command, all of which must be protected. Gives its summary.
    fn turn(&mut self, command: &str) -> String {
        let mut send = |event: &str| {
            let payload = json!({
                "event": event, "session": "1", "call": "a", "cwd": self.sandbox.project, "command": command,
            });
            let label = format!("{event}: {command}");
            let answer = self.run(&label, &["hook", "generic"], &payload.to_string());
            if event == "before" {
                self.sandbox.by_hand(command);
            }
            serde_json::from_str::<Value>(&answer).unwrap()["message"].take()
        };
        send("turn_start");
        for event in ["before", "after"] {
            assert_eq!(send(event), Value::Null, "{event}");
        }
        send("turn_end").to_string()
    }

    fn assert_below(mut self, most_mib: u64) {
        self.peaks.retain(|(_, mib)| *mib >= most_mib);
        assert_eq!(self.peaks, []);
    }
}

fn write_small_files(tree: &Path) {
    for number in 0..FILES {
        let directory = tree.join(format!("package-{}/source/components", number / 100));
        if number % 100 == 0 {
            fs::create_dir_all(&directory).unwrap();
        }
        let text = format!("export const value = {number};\n").repeat(8);
        fs::write(directory.join(format!("component-{number}.js")), text).unwrap();
    }
}

#[test]
#[ignore = "writes several GiB"]
fn one_file_of_a_gibibyte() {
    let mut metered = Metered::new("head -c $((1 << 30)) /dev/urandom > big");
    let sum = metered.sandbox.by_hand("cksum big");
    assert!(metered.turn("rm big").contains("1 file changed"));
    metered.takeback(&["undo", "--yes"]);
    assert_eq!(metered.sandbox.by_hand("cksum big"), sum);
    metered.takeback(&["verify"]);
    metered.takeback(&["redo", "--yes"]);
    assert!(!metered.sandbox.project.join("big").exists());
    metered.assert_below(MOST_MIB);
}

#[test]
#[ignore = "writes 100,000 files several times"]
fn a_hundred_thousand_small_files() {
    let mut metered = Metered::new("");
    let tree = metered.sandbox.project.join("packages");
    write_small_files(&tree);
    let before = metered.sandbox.tree();
    assert!(metered.turn("rm -rf packages").contains("files changed +0 −800"));
    metered.takeback(&["status"]);
    metered.takeback(&["undo", "--dry-run"]);
    metered.takeback(&["undo", "--yes", "--json"]);
    assert!(metered.sandbox.tree() == before);
    metered.takeback(&["redo", "--yes"]);
    assert!(!tree.exists());
    // This turn starts with the note for the model.
    metered.turn("touch other");
    metered.takeback(&["verify"]);
    metered.takeback(&["gc"]);
    metered.assert_below(MOST_MIB);
}

#[test]
#[ignore = "writes 100,000 files"]
fn showing_a_hundred_thousand_small_files() {
    let mut metered = Metered::new("");
    write_small_files(&metered.sandbox.project.join("packages"));
    assert!(metered.turn("rm -rf packages").contains("files changed +0 −800"));

    metered.takeback(&["diff"]);
    metered.takeback(&["diff", "--stat"]);
    metered.takeback(&["diff", "--json"]);
    metered.takeback(&["diff", "--html", "../page.html"]);
    metered.at_terminal("diff");

    metered.takeback(&["review", "--json"]);
    metered.at_terminal("review");
    metered.takeback(&["review", "--keep-all"]);
    metered.assert_below(MOST_MIB_TO_SHOW);
}
