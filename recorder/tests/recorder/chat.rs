//! `/takeback` in a chat, `takeback yes`, and a host's own rewind.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

fn chat(sandbox: &Sandbox, words: &[&str]) -> Value {
    sandbox.json(&[&["--session", "one", "chat"], words].concat())
}

fn kinds(sandbox: &Sandbox) -> Vec<Value> {
    let log = sandbox.json(&["log"]);
    log["steps"].as_array().unwrap().iter().map(|step| step["kind"].clone()).collect()
}

/// A time between the calls before it and those after it.
fn cut() -> String {
    std::thread::sleep(Duration::from_millis(2));
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis().to_string()
}

#[test]
fn a_yes_is_for_the_plan_that_was_shown() {
    let sandbox = Sandbox::new("echo 1 > a");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 2 > a"]);
    assert_says(&sandbox.takeback(&["yes"]).stderr, "no plan is waiting");
    assert_says(&sandbox.takeback(&["undo"]).stderr, "`takeback yes`");

    agent.turn(&["touch b"]);
    assert_says(&sandbox.takeback(&["yes"]).stderr, "no longer holds");
    assert_eq!(sandbox.takeback(&["undo", "t1"]).status, 1);
    sandbox.ok(&["undo", "t2", "--dry-run"]);
    assert_says(&sandbox.takeback(&["yes"]).stderr, "no plan is waiting");
    assert_eq!(sandbox.takeback(&["undo", "t1", "--", "a"]).status, 1);
    assert_says(&sandbox.ok(&["yes"]), "Done");
    assert_eq!(sandbox.by_hand("cat a b"), "1\n");
    assert_eq!(sandbox.takeback(&["yes"]).status, 1);
}

#[test]
fn each_conversation_has_its_own_plan_and_line() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&["echo 1 > a"]);
    sandbox.agent("two").turn(&["touch b c"]);

    let plan = chat(&sandbox, &["undo"]);
    assert_eq!((&plan["asks"], &plan["line"]), (&json!(true), &json!("1 file changed +1 −0")));
    assert_says(&sandbox.ok(&["--session", "two", "chat", "yes"]), "no plan is waiting");
    assert_eq!(chat(&sandbox, &["yes"])["line"], Value::Null);
    assert_eq!(sandbox.by_hand("ls"), "b\nc\n");
}

#[test]
fn what_is_typed_or_shown_runs_nothing_else() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&[r"printf '\033[2J\n' > a; seq 100000 > b"]);
    for typed in ["run touch x", "mark $(touch x); touch x", "uninstall --purge -y", "'"] {
        assert_eq!(chat(&sandbox, &[typed])["asks"], false);
    }
    assert_eq!(sandbox.by_hand("ls"), "a\nb\n");

    let text = chat(&sandbox, &["diff"])["text"].as_str().unwrap().to_owned();
    assert!(text.len() < 9000 && !text.contains('\x1b') && text.contains("more lines"), "{text}");
}

#[test]
fn the_command_is_no_prompt() {
    let sandbox = Sandbox::new("");
    let send = |event: &str, prompt: &str| {
        let (cwd, session) = (&sandbox.project, "one");
        let payload =
            json!({"hook_event_name": event, "session_id": session, "cwd": cwd, "prompt": prompt});
        let mut hook = sandbox.takeback_command(&["hook", "gemini"]);
        reply(&mut hook, payload.to_string().as_bytes()).stdout
    };
    send("BeforeAgent", "work");
    send("AfterAgent", "");

    assert_says(
        &send("BeforeAgent", "/takeback mark green"),
        r#""deny","reason":"Marked. /takeback"#,
    );
    assert_eq!(send("BeforeAgent", "/takebacks"), "");
    assert_eq!(sandbox.json(&["projects"])["projects"][0]["conversations"][0]["turns"], 2);
    assert_eq!(sandbox.json(&["mark"])["marks"][0]["name"], "green");
}

#[test]
fn what_the_host_has_put_back_is_an_undo_and_the_rest_is_offered() {
    let sandbox = Sandbox::new("echo 1 | tee a b c mine");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 2 > c"]);
    let cut = cut();
    agent.turn(&["echo 2 > a; touch new", "echo 2 > b"]);
    sandbox.by_hand("echo 1 > a; rm new; echo 3 > mine");

    let answer = chat(&sandbox, &["--rewound", &cut]);
    assert_eq!(
        answer["text"].as_str().unwrap().lines().skip(1).collect::<Vec<_>>(),
        ["  revert    b"]
    );
    assert_eq!(kinds(&sandbox), ["call", "call", "call", "external", "undo"]);
    chat(&sandbox, &["yes"]);
    assert_eq!(sandbox.by_hand("cat a b c mine"), "1\n1\n2\n3\n");
    assert_eq!(chat(&sandbox, &["--rewound", &cut])["text"], "");

    sandbox.ok(&["redo", "--yes"]);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.by_hand("cat a b new"), "2\n2\n");
    sandbox.ok(&["verify"]);
}

#[test]
fn a_plugin_beside_the_installed_hooks_records_nothing_twice() {
    let sandbox = Sandbox::new("");
    let send = |event: &str| {
        let payload = json!({
            "hook_event_name": event, "session_id": "one", "cwd": sandbox.project, "prompt": "go",
            "tool_name": "Bash", "tool_input": {"command": "touch a"},
        });
        for words in
            [&["hook", "claude", "--plugin"][..], &["hook", "claude"], &["hook", "copilot"]]
        {
            let mut command = sandbox.takeback_command(words);
            assert_eq!(
                reply(command.env("COPILOT_PROJECT_DIR", "1"), payload.to_string().as_bytes())
                    .status,
                0
            );
        }
    };
    for event in ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"] {
        send(event);
        if event == "PreToolUse" {
            sandbox.by_hand("touch a");
        }
    }

    let conversations = &sandbox.json(&["projects"])["projects"][0]["conversations"];
    assert_eq!(
        (&conversations[0]["host"], &conversations[0]["turns"]),
        (&json!("copilot"), &json!(1))
    );
    assert_eq!(kinds(&sandbox), ["call"]);
    assert!(!sandbox.store.join("errors.log").exists());
}
