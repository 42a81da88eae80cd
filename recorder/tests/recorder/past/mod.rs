//! Questions about the past.

mod calls;
mod lines;
mod marks;
mod store;

use serde_json::Value;

use crate::sandbox::Sandbox;

/// One turn for each prompt and command.
fn turns(sandbox: &Sandbox, turns: &[(&str, &str)]) {
    let agent = sandbox.agent("a");
    for (prompt, command) in turns {
        agent.prompt(prompt);
        agent.bash(command);
        agent.stop();
    }
}

/// One field of each object in a list, with "-" for null.
fn column(list: &Value, field: &str) -> String {
    let text = |value: &Value| match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    Vec::from_iter(list.as_array().unwrap().iter().map(|item| text(&item[field]))).join(" ")
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, arguments: &[&str], why: &str) {
    let reply = sandbox.takeback(arguments);
    assert!(reply.status == 1 && reply.stderr.contains(why), "{reply:?}");
}
