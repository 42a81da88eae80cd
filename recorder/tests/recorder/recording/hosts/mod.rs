//! What is peculiar to each host. `captured/` holds what published clients sent to a hook.

mod claude;
mod codex;
mod cursor;
mod gemini;

use serde_json::{Value, json};

use super::{changes, message, short};
use crate::sandbox::Sandbox;

/// Captured payloads, moved into the sandbox.
fn payloads(sandbox: &Sandbox, captured: &str) -> Vec<Value> {
    let lines = captured.replace("/home/user", sandbox.home.to_str().unwrap());
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Sends a payload that must cause no warning.
fn send_quietly(sandbox: &Sandbox, host: &str, payload: &Value) {
    let said = message(sandbox.hook(host, payload.to_string()));
    assert!(said.is_empty() || said.contains(" changed +") && !said.contains('\n'), "{said}");
}

fn prompts(sandbox: &Sandbox) -> Vec<Value> {
    let log = sandbox.json(&["log", "--all"]);
    log["turns"].as_array().unwrap().iter().map(|turn| turn["prompt"].clone()).collect()
}

/// The paths of each step, as in "a+b c". Every step must be a call's, and every call over.
fn steps(sandbox: &Sandbox) -> String {
    assert!(!changes(sandbox).concat().contains("external"), "{:?}", changes(sandbox));
    let log = sandbox.json(&["log", "--all"]);
    assert_eq!(log["running"], json!([]));
    let paths = |step: &Value| {
        let changes = step["changes"].as_array().unwrap().iter();
        changes.map(|it| short(sandbox, &it["path"])).collect::<Vec<_>>().join("+")
    };
    log["steps"].as_array().unwrap().iter().map(paths).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_events_of_pi_and_opencode_mean_nothing_to_a_hook() {
    let sandbox = Sandbox::new("");
    let captured = [include_str!("captured/pi.jsonl"), include_str!("captured/opencode.jsonl")];
    for payload in payloads(&sandbox, &captured.concat()) {
        for host in ["claude", "codex", "gemini"] {
            assert_eq!(sandbox.hook(host, payload.to_string()), Value::Null, "{payload}");
        }
    }
    assert!(!sandbox.store.exists());
}
