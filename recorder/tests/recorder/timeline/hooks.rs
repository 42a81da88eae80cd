//! Hooks that are missing, late, or say only in passing that work has stopped.

use serde_json::json;

use super::begin;
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn a_call_without_its_before_hook_is_not_passed_over() {
    let sandbox = Sandbox::new("echo old > f");
    let agent = sandbox.agent("one");
    agent.turn(&["touch good"]);
    agent.prompt("go");
    sandbox.by_hand("echo new > f");
    agent.send("PostToolUse", agent.call("Bash", json!({"command": "echo new > f"})));
    agent.stop();

    assert_says(
        &sandbox.writes_nothing(&["undo", "--yes"], 3).stdout,
        "could not tell this call's work",
    );
}

#[test]
fn hooks_that_are_installed_twice_change_nothing() {
    let sandbox = Sandbox::new("echo old > f");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let call = begin(&agent, "echo new > f");
    sandbox.by_hand("echo new > f");
    for _ in 0..2 {
        agent.send("PostToolUse", call.clone());
    }
    agent.stop();

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("f"), "old\n");
}

#[test]
fn a_save_after_any_sign_of_a_stop_is_the_users() {
    for (event, fields) in [
        ("PostToolUseFailure", json!({"is_interrupt": true, "tool_use_id": "call-1"})),
        ("SessionStart", json!({"source": "resume"})),
        ("PostToolBatch", json!({"tool_calls": [{"tool_use_id": "call-1"}]})),
    ] {
        let sandbox = Sandbox::new("echo old > f");
        let agent = sandbox.agent("one");
        agent.prompt("go");
        begin(&agent, "mystery-tool");
        agent.send(event, fields);
        sandbox.by_hand("echo mine > f");

        sandbox.writes_nothing(&["undo", "--yes"], 0);
    }
}

#[test]
fn a_save_during_a_prompt_that_was_denied_is_the_users() {
    let sandbox = Sandbox::new("echo old > f");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    begin(&agent, "sed -i s/old/new/ f");
    sandbox.by_hand("echo mine > f");
    agent.send("PostToolBatch", json!({"tool_calls": [{"tool_use_id": "call-1"}]}));
    agent.stop();

    sandbox.writes_nothing(&["undo", "--yes"], 3);
}

#[test]
fn what_a_call_named_is_its_own_if_it_returns_after_an_interrupt() {
    let sandbox = Sandbox::new("echo old > f");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let call = begin(&agent, "echo new > f; mystery-tool");
    agent.send("Interrupt", json!({}));
    sandbox.by_hand("echo new > f; touch mine");
    agent.send("PostToolUse", call);

    assert_eq!(sandbox.planned(&["undo"]), "revert f");
}

#[test]
fn work_that_the_host_no_longer_lists_takes_no_saves() {
    let sandbox = Sandbox::new("echo old > f");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let mut job = begin(&agent, "mystery-tool > f");
    job["tool_response"] = json!({"backgroundTaskId": "b1"});
    agent.send("PostToolUse", job);
    let mut subagents = agent.call("Bash", json!({"command": "mystery-tool"}));
    subagents["agent_id"] = "a1".into();
    agent.send("PreToolUse", subagents);
    agent.send("Stop", json!({"background_tasks": [{"type": "shell", "command": "serve"}]}));
    sandbox.by_hand("echo mine | tee f g");

    sandbox.writes_nothing(&["undo", "--yes"], 0);
}

#[test]
fn looking_at_a_plan_that_writes_nothing_does_not_use_up_its_turn() {
    let sandbox = Sandbox::new("mkdir .git; touch .git/HEAD");
    let agent = sandbox.agent("one");
    agent.turn(&["touch good"]);
    agent.hidden_turn("rm -r .git");

    sandbox.writes_nothing(&["undo"], 3);
    sandbox.writes_nothing(&["undo", "--yes"], 3);
}

#[test]
fn a_rewind_to_a_turn_without_steps_says_what_was_lost_since() {
    let sandbox = Sandbox::new("mkdir .git; touch .git/HEAD");
    sandbox.agent("one").turn(&[]);
    sandbox.agent("one").hidden_turn("rm -r .git");

    assert_says(&sandbox.writes_nothing(&["rewind", "t1", "--yes"], 3).stdout, ".git was removed");
}
