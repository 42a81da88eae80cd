//! What agents' hosts send to a before-tool hook.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::project::{Project, assert_refused};

fn call(event: &str, tool: &str, arguments: Value) -> Value {
    json!({"session_id": "s", "hook_event_name": event, "tool_name": tool, "tool_input": arguments})
}

fn with(mut payload: Value, more: Value) -> Value {
    payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    payload
}

#[test]
fn every_host_runs_the_users_shell_in_its_own_directory() {
    let project = Project::new();
    let (root, src, command) = (&project.path, project.path.join("src"), "rm ./*");
    let plain = json!({"command": command});
    let cursor =
        |arguments| with(call("preToolUse", "Shell", arguments), json!({"cursor_version": "3"}));
    for payload in [
        with(call("PreToolUse", "Bash", plain.clone()), json!({"cwd": src})),
        with(call("PreToolUse", "Monitor", plain.clone()), json!({"cwd": src})),
        json!({"tool_name": "Bash", "tool_input": plain, "cwd": src}),
        with(
            call("BeforeTool", "run_shell_command", json!({"command": command, "dir_path": "src"})),
            json!({"cwd": root}),
        ),
        cursor(json!({"command": command, "working_directory": src})),
        with(cursor(json!({"command": command, "cwd": "src"})), json!({"cwd": root})),
        with(cursor(plain.clone()), json!({"cwd": "", "workspace_roots": [src]})),
        json!({"hook_event_name": "beforeShellExecution", "command": command, "cwd": src}),
        json!({"hook_event_name": "tool.execute.before", "directory": root, "input": {"tool": "bash"},
            "output": {"args": {"command": command, "workdir": "absent/../src"}}}),
        json!({"hook_event_name": "tool_call", "ctx": {"cwd": src},
            "event": {"type": "tool_call", "toolName": "bash", "input": plain}}),
    ] {
        let files = project.files(&["-C", "build"], &payload);
        assert_eq!(files, json!(["/p/src/.hidden", "/p/src/x.py"]), "{payload}");
    }
}

#[test]
fn what_is_not_a_shell_call_about_to_run_is_refused() {
    let refused = |payload: Value, cause| assert_refused(payload.to_string(), cause);
    let harmless = || json!({"command": "true"});
    refused(call("PreToolUse", "Write", json!({"file_path": "a"})), "\"Write\" is not a shell");
    refused(call("PreToolUse", "apply_patch", harmless()), "is not a shell");
    refused(call("PreToolUse", "Bash", json!({})), "no `command`");
    refused(call("PostToolUse", "Bash", harmless()), "\"PostToolUse\" does not come before");
    refused(json!({"hook_event_name": "beforeMCPExecution", "command": "true"}), "does not come");
    refused(json!({"tool_input": harmless()}), "names no tool");
    let remote = json!({"tool_target_is_remote": true});
    refused(with(call("PreToolUse", "Bash", harmless()), remote), "another machine");
    let two_roots = json!({"cursor_version": "3", "workspace_roots": ["/a", "/b"]});
    refused(with(call("preToolUse", "Shell", harmless()), two_roots), "where the command starts");
}

#[test]
fn a_directory_with_two_readings_is_refused() {
    let project = Project::new();
    symlink("../build", project.path.join("src/link")).unwrap();
    let arguments = json!({"command": ">a", "dir_path": "src/link/.."});
    let reply = project.run(&[], call("BeforeTool", "run_shell_command", arguments).to_string());
    assert!(reply.answer()["error"].as_str().unwrap().contains("ambiguous"));
}
