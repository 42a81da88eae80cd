//! `takeback run`.

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use super::changes;
use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

#[test]
fn input_output_and_status_are_passed_on() {
    let sandbox = Sandbox::new("");
    let run =
        reply(&mut sandbox.takeback_command(&["run", "tee a; echo err >&2; exit 7"]), b"in\0");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (7, "in\0", "err\n"));
    assert_eq!(changes(&sandbox), ["named new a"]);
    assert_eq!(sandbox.takeback(&["run", "kill -9 $$"]).status, 137);
    assert_eq!(sandbox.takeback(&["run", "no-such-program"]).status, 127);
}

#[test]
fn several_arguments_are_words_and_each_run_is_a_turn() {
    let sandbox = Sandbox::new("mkdir sub");
    assert_eq!(
        sandbox.ok(&["run", "printf", "%s|", "it's", "", "$HOME", "--json"]),
        "it's||$HOME|--json|"
    );
    sandbox.ok(&["run", "touch", "a b"]);
    sandbox.ok(&["-C", "sub", "run", "touch c"]);
    assert_eq!(changes(&sandbox), ["named new a b", "named new sub/c"]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("find . -type f"), "./a b\n");
}

#[test]
fn a_command_that_cannot_be_recorded_is_not_run() {
    let sandbox = Sandbox::new("echo 1 | tee a ../../store");
    let run = sandbox.takeback(&["run", "rm a"]);
    assert_says(&run.stderr, "the command was not run");
    assert_eq!((run.status, &*sandbox.read("a")), (125, "1\n"));
    assert_says(&sandbox.takeback(&["-C", "nowhere", "run", "ls"]).stderr, "nowhere: ");
}

/// Starts a command that removes `a` and then waits for input.
fn start(sandbox: &Sandbox) -> Child {
    let mut command = sandbox.takeback_command(&["run", "rm a; echo; read"]);
    let mut child =
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn a_signal_ends_the_command_and_its_work_is_recorded() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = Sandbox::new("touch a");
        let mut child = start(&sandbox);
        let _input = child.stdin.take();
        // A terminal signals the whole group, and `kill` only us.
        let (send, expected): (fn(_, _) -> _, _) = match signal {
            Signal::INT => (kill_process_group, (None, Some(2))),
            _ => (kill_process, (Some(143), None)),
        };
        send(Pid::from_child(&child), signal).unwrap();
        let status = child.wait().unwrap();
        assert_eq!((status.code(), status.signal()), expected);
        assert_eq!(changes(&sandbox), ["named del a"]);
    }
}

#[test]
fn the_next_run_settles_one_that_was_killed_and_not_one_that_runs() {
    let sandbox = Sandbox::new("touch a");
    let mut child = start(&sandbox);
    sandbox.ok(&["run", "true"]);
    assert_eq!(sandbox.json(&["status"])["running"], json!(["rm a; echo; read"]));
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    sandbox.ok(&["run", "true"]);
    assert_eq!(sandbox.json(&["status"])["running"], json!([]));
    assert_eq!(changes(&sandbox), ["observed del a"]);
}
