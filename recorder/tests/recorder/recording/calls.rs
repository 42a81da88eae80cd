//! Calls that fail, never return, overlap, or outlive their turn.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::{changes, message, short, unknown_call};
use crate::sandbox::{Agent, Sandbox};
use crate::undoing::assert_says;

/// Sends only the before-hook.
fn begin(agent: &Agent, command: &str) -> Value {
    let call = agent.call("Bash", json!({"command": command}));
    agent.send("PreToolUse", call.clone());
    call
}

fn running(sandbox: &Sandbox) -> Value {
    sandbox.json(&["status"])["running"].clone()
}

#[test]
fn a_failed_call_is_recorded_and_a_denied_one_claims_nothing_later() {
    let sandbox = Sandbox::new("touch a b");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let failed = begin(&agent, "rm a; false");
    sandbox.by_hand("rm a");
    agent.send("PostToolUseFailure", failed);
    agent.send("PostToolBatch", json!({"tool_calls": [begin(&agent, "rm b")]}));
    sandbox.by_hand("echo mine >b");
    agent.stop();
    assert_eq!(changes(&sandbox), ["named del a", "external mod b"]);
}

#[test]
fn an_interrupted_call_is_settled_by_whatever_proves_it_over() {
    for event in ["Stop", "StopFailure", "Interrupt", "UserPromptSubmit", "SessionEnd"] {
        let sandbox = Sandbox::new("touch ~/a");
        let agent = sandbox.agent("one");
        begin(&agent, "rm ~/a");
        sandbox.agent("other").turn(&[]);
        assert_eq!(running(&sandbox), json!(["rm ~/a"]));
        sandbox.by_hand("rm ~/a");
        agent.send(event, json!({}));
        sandbox.by_hand("echo mine >~/a");
        assert_eq!(running(&sandbox), json!([]), "{event}");
        assert_eq!(changes(&sandbox), ["observed del ~/a"], "{event}");
    }
}

#[test]
fn a_loss_that_is_found_late_is_said_too() {
    for event in ["Stop", "Interrupt", "PreToolUse"] {
        let sandbox = Sandbox::new("seq 100 >big");
        sandbox.configure("max-scanned-file-size = 50");
        let agent = sandbox.agent("one");
        agent.send("PreToolUse", unknown_call(&agent));
        sandbox.by_hand("rm big");
        let answer = agent.send(event, unknown_call(&agent));
        assert_says(&message(answer), "big changed and cannot be taken back");
    }
}

#[test]
fn overlapping_calls_each_get_what_they_named() {
    let sandbox = Sandbox::new("touch a b");
    let (one, two) = (sandbox.agent("one"), sandbox.agent("two"));
    let (first, second) = (begin(&one, "rm a"), unknown_call(&two));
    two.send("PreToolUse", second.clone());
    sandbox.by_hand("rm a b");
    two.send("PostToolUse", second);
    one.send("PostToolUse", first);
    assert_eq!(changes(&sandbox), ["named del a", "observed del b"]);
    sandbox.ok(&["undo", "--session", "two", "--yes"]);
    assert_eq!(sandbox.by_hand("ls"), "b\n");
}

#[test]
fn a_background_command_keeps_its_turn_until_the_host_announces_its_end() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.prompt("start it");
    let mut call = begin(&agent, "sleep 9; echo 1 >a");
    call["tool_response"] = json!({"backgroundTaskId": "b1"});
    agent.send("PostToolUse", call.clone());
    agent.send("PostToolBatch", json!({"tool_calls": [call]}));
    agent.send("Stop", json!({"background_tasks": [{"id": "b1"}]}));
    agent.prompt("meanwhile");
    sandbox.by_hand("echo 1 >a");
    agent.prompt("<task-notification>\n<tool-use-id>call-1</tool-use-id>\n</task-notification>");
    sandbox.by_hand("echo mine >>a");
    agent.stop();
    assert_eq!(changes(&sandbox), ["observed new a", "external mod a"]);
    assert_eq!(sandbox.json(&["status"])["turns"][0]["prompt"], "start it");
}

#[test]
fn a_job_that_a_command_leaves_behind_is_watched_for_the_turn() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let call = begin(&agent, "cat <<E\nhi\nE\n(sleep 9; echo 1 >~/a) &");
    agent.send("PostToolUse", call);
    sandbox.by_hand("echo 1 >~/a");
    agent.stop();
    assert_eq!(
        (changes(&sandbox), running(&sandbox)),
        (vec!["observed new ~/a".into()], json!([]))
    );
}

#[test]
fn a_subagents_call_outlives_its_parents_turn() {
    let sandbox = Sandbox::new("touch a");
    let agent = sandbox.agent("one");
    let mut call = agent.call("Bash", json!({"command": "rm a"}));
    call["agent_id"] = "sub".into();
    agent.around(call, || {
        agent.send("Stop", json!({"background_tasks": [{"id": "sub"}]}));
        agent.prompt("meanwhile");
        sandbox.by_hand("rm a");
    });
    assert_eq!(changes(&sandbox), ["named del a"]);
}

/// Does what the host did for a call, except to wait.
fn perform(sandbox: &Sandbox, call: &Value) {
    let input = &call["tool_input"];
    match call["tool_name"].as_str().unwrap() {
        "Bash" => {
            let (cwd, command) = (&call["cwd"], input["command"].as_str().unwrap());
            sandbox.bash(&format!("sleep() {{ :; }}; python3() {{ :; }}; cd {cwd}; {command}"));
        }
        "Write" | "Edit" | "NotebookEdit" => {
            let path = input["file_path"].as_str().or(input["notebook_path"].as_str());
            fs::write(path.unwrap(), "written\n").unwrap();
        }
        _ => {}
    }
}

#[test]
fn captured_conversations_of_claude_code_are_recorded_and_taken_back() {
    let sandbox = Sandbox::new("mkdir sub; echo one | tee a.txt n.ipynb denied.txt");
    let before = sandbox.tree();
    let lines =
        include_str!("claude-code.jsonl").replace("/home/user", sandbox.home.to_str().unwrap());
    let (mut begun, mut background) = (BTreeMap::new(), Vec::new());
    for line in lines.lines() {
        let payload: Value = serde_json::from_str(line).unwrap();
        let id = payload["tool_use_id"].as_str().unwrap_or_default().to_owned();
        match payload["hook_event_name"].as_str().unwrap() {
            "PreToolUse" => drop(begun.insert(id, payload)),
            "PostToolUse" if payload["tool_response"]["backgroundTaskId"].is_string() => {
                background.push(id)
            }
            "PostToolUse" | "PostToolUseFailure" => perform(&sandbox, &begun[&id]),
            "UserPromptSubmit" => background
                .extract_if(.., |id| line.contains(id.as_str()))
                .for_each(|id| perform(&sandbox, &begun[&id])),
            _ => {}
        }
        let said = message(sandbox.hook("claude", line));
        assert!(said.is_empty() || said.contains(" changed +"), "{said}");
    }
    let log = sandbox.json(&["log", "--all"]);
    let list = |value: &Value| value.as_array().unwrap().clone();
    let prompts: Vec<_> = list(&log["turns"]).iter().map(|turn| turn["prompt"].clone()).collect();
    assert_eq!(prompts, ["RUN:main HOOK_CTX", "RUN:two HOOK_CTX", "RUN:perm HOOK_CTX"]);
    let paths =
        |step: &Value| list(&step["changes"]).into_iter().map(|it| short(&sandbox, &it["path"]));
    let steps: Vec<_> =
        list(&log["steps"]).iter().map(|it| paths(it).collect::<Vec<_>>().join("+")).collect();
    assert_eq!(
        steps.join(" "),
        "new.txt sub/rel.txt fail.txt w.txt relw.txt tilde.txt a.txt n.ipynb par.txt par.txt p3.txt \
         bg.txt fromsub.txt to.txt new.txt perm_allow"
    );
    assert_eq!(log["running"], json!([]));
    sandbox.ok(&["undo", "c1", "c2", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}
