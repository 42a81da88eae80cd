//! The watcher: hooks that use it record what those that scan do.

mod life;
mod saves;
mod silent;
mod storm;
mod storms;

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::sandbox::Sandbox;

/// With a watcher that follows the project, and whose word is taken although that is small.
fn watched(setup: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(setup);
    sandbox.watch = "always".into();
    warm_up(&sandbox);
    sandbox
}

/// One scan says what to watch, and one finds what has changed until then.
fn warm_up(sandbox: &Sandbox) {
    let agent = sandbox.agent("first");
    wait_until("a watcher follows the project", || {
        agent.turn(&[]);
        let said = doctor(sandbox);
        said.contains("follows") && !said.contains("follows 0")
    });
    agent.turn(&[]);
}

fn doctor(sandbox: &Sandbox) -> String {
    let mut command = sandbox.takeback_command(&["--json", "doctor"]);
    let output = command.env("PATH", "/nowhere").output().unwrap().stdout;
    let report: Value = serde_json::from_slice(&output).unwrap();
    let own = report["findings"].as_array().unwrap().iter().find(|it| it["check"] == "watcher");
    own.unwrap()["text"].as_str().unwrap().into()
}

fn process_of(sandbox: &Sandbox) -> Pid {
    let mut id = None;
    wait_until("the watcher answers", || {
        id = doctor(sandbox).split([' ', ',']).find_map(|word| word.parse().ok());
        id.is_some()
    });
    Pid::from_raw(id.unwrap()).unwrap()
}

/// Its state's letter in `/proc`, if it is there.
fn state_of(process: Pid) -> Option<char> {
    let text = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    text.rsplit(") ").next()?.chars().next().filter(|&state| state != 'Z')
}

fn send(process: Pid, signal: Signal) {
    kill_process(process, signal).unwrap();
    wait_until("the signal has arrived", || match signal {
        Signal::KILL => state_of(process).is_none(),
        _ => (state_of(process) == Some('T')) == (signal == Signal::STOP),
    });
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A turn in which a program that cannot be read runs `script`. Its undo must put all back.
fn assert_undone(sandbox: &Sandbox, script: &str) {
    let before = sandbox.tree();
    sandbox.agent("one").hidden_turn(script);
    assert_ne!(sandbox.tree(), before, "{script}");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before, "{script}");
}
