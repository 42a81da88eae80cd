//! Servers, jobs, interrupts and logs.

use serde_json::{Value, json};

use super::begin;
use crate::sandbox::{Agent, Sandbox};
use crate::undoing::assert_says;

fn start_in_background(agent: &Agent, command: &str) {
    let mut call = begin(agent, command);
    call["tool_response"] = json!({"backgroundTaskId": "b1"});
    agent.send("PostToolUse", call);
}

fn stop_while_busy(agent: &Agent) -> Value {
    agent.send("Stop", json!({"background_tasks": [{"id": "b1"}]}))
}

#[test]
fn a_server_takes_neither_the_users_saves_nor_later_turns() {
    let sandbox = Sandbox::new("echo 0 > app; echo '*.log' > .gitignore");
    let agent = sandbox.agent("one");
    agent.prompt("serve");
    start_in_background(&agent, "mystery-tool serve > dev.log");
    agent.bash("echo 1 > app");
    stop_while_busy(&agent);

    sandbox.by_hand("echo mine > notes; echo request >> dev.log");
    agent.prompt("more");
    agent.bash("echo 2 > later");
    stop_while_busy(&agent);

    assert_eq!(sandbox.planned(&["undo", "t1"]), "revert app");
    assert_eq!(sandbox.planned(&["rewind", "t1"]), "remove later, remove notes");
}

#[test]
fn what_a_job_writes_later_is_a_later_step_of_its_call() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.prompt("start it");
    start_in_background(&agent, "while true; do date >> out; done");
    sandbox.by_hand("echo 1 > out");
    stop_while_busy(&agent);
    sandbox.by_hand("echo 2 >> out");

    let steps = sandbox.json(&["log"])["steps"].clone();
    assert_eq!((&steps[1]["turn"], &steps[1]["later"]), (&json!("t1"), &json!(true)));
    assert_eq!(steps[0]["call"], steps[1]["call"]);
    assert_eq!(sandbox.json(&["status"])["turns"][0]["added"], 2);

    sandbox.ok(&["rewind", "t1", "--yes"]);
    assert_eq!(sandbox.read("out"), "1\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_is_blamed_after_its_return_only_if_it_left_a_process() {
    let waits = "(cat ~/go; echo late > f; echo > ~/done) > /dev/null 2>&1 &";
    for (script, is_the_agents) in [(waits, true), ("", false)] {
        let sandbox = Sandbox::new("mkfifo ~/go ~/done");
        let agent = sandbox.agent("one");
        agent.prompt("go");
        let call = agent.call("Bash", json!({"command": "mystery-tool"}));
        agent.around(call, || drop(sandbox.by_hand(script)));

        sandbox.by_hand(if is_the_agents { "echo > ~/go; cat ~/done" } else { "echo mine > f" });
        agent.stop();
        assert_eq!(sandbox.planned(&["undo"]), if is_the_agents { "remove f" } else { "" });
    }
}

#[test]
fn saves_after_an_interrupt_are_the_users() {
    for event in ["Interrupt", "StopFailure"] {
        let sandbox = Sandbox::new("");
        let agent = sandbox.agent("one");
        agent.prompt("go");
        begin(&agent, "mystery-tool");
        sandbox.by_hand("touch half-done");
        agent.send(event, json!({}));

        sandbox.by_hand("touch mine");
        agent.turn(&[]);
        assert_eq!(sandbox.planned(&["undo"]), "remove half-done");
        assert_says(&sandbox.ok(&["log"]), "s2   you");
    }
}

#[test]
fn work_that_cannot_be_told_from_the_users_stays_and_is_said() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["touch good"]);
    agent.prompt("go");
    begin(&agent, "mystery-tool");
    sandbox.by_hand("touch either");
    agent.turn(&[]);

    assert_says(
        &sandbox.writes_nothing(&["undo", "--yes"], 3).stdout,
        "`takeback undo s2` takes it",
    );
    assert_eq!(sandbox.planned(&["undo", "s2"]), "remove either");
    assert_eq!(sandbox.planned(&["undo"]), "remove good");
}

#[test]
fn logs_are_no_work_and_block_nothing() {
    let sandbox = Sandbox::new("echo 0 > app; echo 1 > dev.log; echo '*.log' > .gitignore");
    let agent = sandbox.agent("one");
    let summary = agent.hidden_turn("echo 1 > app; echo 2 >> dev.log");
    assert_eq!(summary["systemMessage"], "takeback: 1 file changed +1 −1");
    assert_eq!(agent.hidden_turn("echo 3 >> dev.log"), Value::Null);

    assert_eq!(sandbox.planned(&["undo"]), "revert app, keep dev.log");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("app") + &sandbox.read("dev.log"), "0\n1\n2\n3\n");
}

#[test]
fn work_after_the_end_of_a_turn_is_another_turn() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["touch a"]);
    agent.bash("touch b");
    agent.stop();
    assert_eq!(sandbox.planned(&["undo"]), "remove b");
}

#[test]
fn what_a_job_did_on_its_way_is_the_users_to_edit() {
    let sandbox = Sandbox::new("echo KEY= > example");
    let agent = sandbox.agent("one");
    agent.prompt("serve");
    start_in_background(&agent, "cp example .env && mystery-tool serve");
    sandbox.by_hand("cp example .env");
    stop_while_busy(&agent);
    sandbox.by_hand("echo KEY=mine > .env");

    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 1).stdout, "changed since by you");
}

#[test]
fn what_a_job_had_no_need_to_do_on_its_way_is_the_users_too() {
    let sandbox = Sandbox::new("echo KEY= | tee example > .env");
    let agent = sandbox.agent("one");
    agent.prompt("serve");
    agent.bash("touch f");
    start_in_background(&agent, "cp example .env && mystery-tool serve");
    stop_while_busy(&agent);
    sandbox.by_hand("echo KEY=mine > .env");

    assert_eq!(sandbox.takeback(&["undo", "--yes"]).status, 3);
    assert_eq!(sandbox.by_hand("ls; cat .env"), "example\nKEY=mine\n");
}

#[test]
fn starting_a_server_with_a_log_is_no_work() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["touch f"]);
    agent.prompt("serve");
    let mut call = begin(&agent, "mystery-tool > dev.log");
    sandbox.by_hand("echo started > dev.log");
    call["tool_response"] = json!({"backgroundTaskId": "b1"});
    agent.send("PostToolUse", call);
    stop_while_busy(&agent);

    assert_eq!(sandbox.planned(&["undo"]), "remove f");
}
