//! An undo takes back the change that was meant, and only the agent's.

mod finding;
mod hooks;
mod jobs;
mod meant;

use serde_json::{Value, json};

use crate::sandbox::Agent;

/// Sends only the before-hook.
fn begin(agent: &Agent, command: &str) -> Value {
    let call = agent.call("Bash", json!({"command": command}));
    agent.send("PreToolUse", call.clone());
    call
}
