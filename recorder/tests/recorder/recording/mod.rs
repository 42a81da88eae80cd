//! What hooks and `run` record, and what they say.

mod calls;
mod config;
mod generic;
mod hooks;
mod hosts;
mod named;
mod run;
mod scans;

use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Agent, Sandbox};

/// Every recorded change, oldest first, as in "named mod a", "observed del b" or "external new c".
fn changes(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.json(&["log", "--all"]);
    let mut lines = Vec::new();
    for step in log["steps"].as_array().unwrap() {
        for change in step["changes"].as_array().unwrap() {
            let how = match step["kind"].as_str().unwrap() {
                "call" if change["observed"] == true => "observed",
                "call" => "named",
                other => other,
            };
            let what = change["change"].as_str().unwrap();
            lines.push(format!("{how} {what} {}", short(sandbox, &change["path"])));
        }
    }
    lines
}

/// Relative to the project, or else to the home directory.
fn short(sandbox: &Sandbox, path: &Value) -> String {
    let path = path.as_str().unwrap();
    let below = |base: &Path| format!("{}/", base.display());
    path.replace(&below(&sandbox.project), "").replace(&below(&sandbox.home), "~/")
}

/// The call of a program that the analyzer knows nothing about.
fn unknown_call(agent: &Agent) -> Value {
    agent.call("Bash", json!({"command": "mystery-tool"}))
}

/// Such a call, which does what `script` does. Gives what each of its hooks tells the user.
fn unknown(sandbox: &Sandbox, agent: &Agent, script: &str) -> [String; 2] {
    agent.around(unknown_call(agent), || drop(sandbox.by_hand(script))).map(message)
}

fn message(answer: Value) -> String {
    answer["systemMessage"].as_str().unwrap_or_default().into()
}

/// Whether the store has a copy of a file with this content.
fn is_stored(sandbox: &Sandbox, content: &str) -> bool {
    let journal = rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap();
    let hash = blake3::hash(content.as_bytes());
    let sql = "SELECT count(*) > 0 FROM contents WHERE hash = ?";
    journal.query_row(sql, [hash.as_bytes()], |row| row.get(0)).unwrap()
}
