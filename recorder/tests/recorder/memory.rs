//! Peak memory on large work. These take minutes and need python3, so they are run by name:
//! `cargo test --release -p takeback --test recorder -- --ignored --nocapture memory`.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, reply};

const MOST_MIB: u64 = 100;
const FILES: usize = 100_000;

/// Runs its arguments, and ends stderr with the most bytes that they had resident.
const METER: &str = "
import resource, subprocess, sys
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
        let mut command = self.sandbox.command("python3");
        command.args(["-c", METER, env!("CARGO_BIN_EXE_takeback")]).args(arguments);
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
        for event in ["turn_start", "before", "after"] {
            assert_eq!(send(event), Value::Null, "{event}");
        }
        send("turn_end").to_string()
    }

    fn assert_within_limit(mut self) {
        self.peaks.retain(|(_, mib)| *mib >= MOST_MIB);
        assert_eq!(self.peaks, []);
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
    metered.assert_within_limit();
}

#[test]
#[ignore = "writes 100,000 files several times"]
fn a_hundred_thousand_small_files() {
    let mut metered = Metered::new("");
    let tree = metered.sandbox.project.join("packages");
    for number in 0..FILES {
        let directory = tree.join(format!("package-{}/source/components", number / 100));
        if number % 100 == 0 {
            fs::create_dir_all(&directory).unwrap();
        }
        let text = format!("export const value = {number};\n").repeat(8);
        fs::write(directory.join(format!("component-{number}.js")), text).unwrap();
    }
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
    metered.assert_within_limit();
}
