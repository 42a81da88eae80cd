//! These payloads follow Cursor's documentation. None was captured.

use serde_json::{Value, json};

use super::super::changes;
use crate::sandbox::Sandbox;

/// Any output could block the call.
fn send(sandbox: &Sandbox, event: &str, mut payload: Value) {
    payload["hook_event_name"] = event.into();
    payload["cursor_version"] = "3.32.0".into();
    payload["conversation_id"] = "one".into();
    payload["cwd"] = "".into();
    payload["workspace_roots"] = json!([sandbox.project]);
    assert_eq!(sandbox.hook("claude", payload.to_string()), Value::Null);
}

#[test]
fn calls_are_recorded_in_silence() {
    let sandbox = Sandbox::new("mkdir sub; touch a b sub/c");
    let before = sandbox.tree();
    send(&sandbox, "beforeSubmitPrompt", json!({"prompt": "go"}));
    let sub = sandbox.project.join("sub");
    for (tool, input, script) in [
        ("Shell", json!({"command": "touch d", "working_directory": sub}), "touch sub/d"),
        ("Shell", json!({"command": "rm c"}), "rm sub/c"),
        ("Write", json!({"file_path": "a"}), "echo x >a"),
        ("Delete", json!({"path": "b"}), "rm b"),
    ] {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": "a\n../b"});
        send(&sandbox, "preToolUse", call.clone());
        sandbox.by_hand(script);
        send(&sandbox, "postToolUse", call);
    }
    send(&sandbox, "stop", json!({}));
    let expected = ["named new sub/d", "observed del sub/c", "named mod a", "observed del b"];
    assert_eq!(changes(&sandbox), expected);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
    send(&sandbox, "beforeSubmitPrompt", json!({"prompt": "again"}));
}

#[test]
fn a_failure_is_only_logged() {
    let sandbox = Sandbox::new("");
    send(&sandbox, "preToolUse", json!({}));
    assert!(sandbox.store.join("errors.log").exists());
}

#[test]
fn input_that_cannot_be_parsed_gets_no_answer_either() {
    let sandbox = Sandbox::new("");
    let (open, close) = ("[".repeat(200), "]".repeat(200));
    let too_deep = format!(r#"{{"cursor_version": "3.32.0", "tool_input": {open}{close}}}"#);
    assert_eq!(sandbox.hook("claude", too_deep), Value::Null);
    assert!(sandbox.store.join("errors.log").exists());
}
