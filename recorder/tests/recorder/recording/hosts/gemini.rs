use std::fs;

use serde_json::{Value, json};

use super::super::{changes, message};
use super::{payloads, prompts, send_quietly, steps};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

fn payload(sandbox: &Sandbox, event: &str, fields: &Value) -> Value {
    let mut payload = fields.clone();
    payload["hook_event_name"] = event.into();
    payload["session_id"] = "one".into();
    payload["cwd"] = json!(sandbox.project);
    payload
}

fn send(sandbox: &Sandbox, event: &str, fields: &Value) {
    send_quietly(sandbox, "gemini", &payload(sandbox, event, fields));
}

fn in_a_turn(setup: &str) -> Sandbox {
    let sandbox = Sandbox::new(setup);
    send(&sandbox, "BeforeAgent", &json!({"prompt": "go"}));
    sandbox
}

fn call(tool: &str, input: Value) -> Value {
    json!({"tool_name": tool, "tool_input": input})
}

/// Both hooks of a call that does what `script` does.
fn around(sandbox: &Sandbox, call: &Value, script: &str) {
    send(sandbox, "BeforeTool", call);
    sandbox.by_hand(script);
    send(sandbox, "AfterTool", call);
}

#[test]
fn a_captured_conversation_is_recorded_and_undone() {
    let sandbox = Sandbox::new("mkdir sub; echo one >a.txt");
    let before = sandbox.tree();
    for payload in payloads(&sandbox, include_str!("captured/gemini.jsonl")) {
        let (input, shown) = (&payload["tool_input"], &payload["tool_response"]["returnDisplay"]);
        if let Some(path) = shown["filePath"].as_str().map(std::path::Path::new) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, shown["newContent"].as_str().unwrap()).unwrap();
        } else if let (Some(command), false) = (input["command"].as_str(), shown.is_null()) {
            let directory = input["dir_path"].as_str().unwrap_or(".");
            sandbox.bash(&format!("sleep() {{ :; }}; cd {directory}; {command}"));
        }
        send_quietly(&sandbox, "gemini", &payload);
    }
    assert_eq!(prompts(&sandbox), ["RUN:main HOOK_CTX", "RUN:two HOOK_CTX"]);
    assert_eq!(
        steps(&sandbox),
        "new.txt sub/wd.txt fail.txt d+d/w.txt a.txt par.txt par.txt p3.txt bg.txt subst.txt \
         sub/deep+sub/deep/only.txt sub/deep/only.txt fromsub.txt new.txt"
    );
    sandbox.ok(&["undo", "c1", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_command_starts_in_its_dir_path_as_node_resolves_that() {
    let sandbox = in_a_turn("mkdir -p out far/away; ln -s far/away link; touch out/a");
    let input = json!({"command": "rm a", "dir_path": "link/../out"});
    around(&sandbox, &call("run_shell_command", input), "rm out/a");
    assert_eq!(changes(&sandbox), ["named del out/a"]);
}

#[test]
fn a_background_command_is_watched_until_the_turn_ends() {
    let mut by_the_user = call("run_shell_command", json!({"command": "rm a"}));
    by_the_user["tool_response"] =
        json!({"returnDisplay": "Command moved to background (PID: 9)."});
    let by_the_model = call("run_shell_command", json!({"command": "rm a", "is_background": true}));
    for call in [by_the_user, by_the_model] {
        let sandbox = in_a_turn("touch a");
        around(&sandbox, &call, "");
        sandbox.by_hand("rm a");
        send(&sandbox, "AfterAgent", &json!({}));
        assert_eq!(steps(&sandbox), "a");
    }
}

#[test]
fn the_end_of_a_command_does_not_end_an_equal_one_beside_it() {
    let sandbox = in_a_turn("echo old >a");
    let twin = call("run_shell_command", json!({"command": "echo x >>a"}));
    send(&sandbox, "BeforeTool", &twin);
    around(&sandbox, &twin, "echo x >>a");
    sandbox.by_hand("echo x >>a");
    send(&sandbox, "AfterTool", &twin);
    send(&sandbox, "AfterAgent", &json!({}));
    assert_eq!(steps(&sandbox), "a a");
}

#[test]
fn an_edit_that_the_user_alters_is_still_paired() {
    let sandbox = in_a_turn("");
    send(&sandbox, "BeforeTool", &call("write_file", json!({"file_path": "a", "content": "1"})));
    sandbox.by_hand("echo 2 >a");
    send(&sandbox, "AfterTool", &call("write_file", json!({"file_path": "a", "content": "2"})));
    assert_eq!(changes(&sandbox), ["named new a"]);
}

#[test]
fn an_edit_is_caught_in_another_file_than_it_names() {
    for (tool, named, edited, change) in [
        ("replace", "a b", "sub/a b", "observed mod sub/a b"),
        ("replace", "sub/a b", "sub/a b", "named mod sub/a b"),
        ("write_file", "@sub/a b", "sub/a b", "named mod sub/a b"),
        ("write_file", "sub/a%20b", "sub/a b", "named mod sub/a b"),
        ("write_file", "100%", "100%", "named new 100%"),
    ] {
        let sandbox = in_a_turn("mkdir sub; echo old >'sub/a b'");
        let edit = call(tool, json!({"file_path": named, "old_string": "old"}));
        around(&sandbox, &edit, &format!("echo new >'{edited}'"));
        assert_eq!(changes(&sandbox), [change], "{named}");
    }
}

#[test]
fn an_edit_that_lands_out_of_sight_is_told() {
    let sandbox = in_a_turn("mkdir ../other; echo old >../other/a");
    let mut edit = call("replace", json!({"file_path": "a", "old_string": "old"}));
    send(&sandbox, "BeforeTool", &edit);
    sandbox.by_hand("echo new >../other/a");
    edit["tool_response"] = json!({"returnDisplay": {"filePath": sandbox.home.join("other/a")}});
    let said = message(sandbox.hook("gemini", payload(&sandbox, "AfterTool", &edit).to_string()));
    for text in [said, sandbox.ok(&["log"])] {
        assert_says(&text, "other/a was written in place of the file that the call named");
    }
}
