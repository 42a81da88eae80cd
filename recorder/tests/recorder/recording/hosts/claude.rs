//! Claude Code.

use std::fs;

use super::*;

#[test]
fn a_prompt_joins_the_turn_only_if_its_id_is_being_answered() {
    let sandbox = Sandbox::new("touch a b");
    let agent = sandbox.agent("one");
    let transcript = sandbox.home.join("transcript.jsonl");
    let submit = |id: &str, prompt: &str, lines: &[&Value]| {
        fs::write(&transcript, String::from_iter(lines.iter().map(|line| format!("{line}\n"))))
            .unwrap();
        let fields = json!({"prompt_id": id, "prompt": prompt, "transcript_path": transcript});
        agent.send("UserPromptSubmit", fields);
    };
    let [first, second] = ["1", "2"].map(|id| json!({"type": "user", "promptId": id}));
    let answer = json!({"type": "assistant"});

    submit("1", "tidy", &[]);
    agent.around(agent.call("Bash", json!({"command": "mystery-tool"})), || {
        sandbox.by_hand("rm a");
        submit("1", "hurry", &[&first, &answer]);
        sandbox.by_hand("rm b");
    });
    submit("2", "next", &[&first, &answer, &second]);
    agent.bash("touch c");

    assert_eq!(steps(&sandbox), "a+b c");
    assert_eq!(prompts(&sandbox), ["tidy", "next"]);
}

#[test]
fn a_background_command_outlives_a_failed_turn() {
    let sandbox = Sandbox::new("touch a");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let mut call = agent.call("Bash", json!({"command": "sleep 9; rm a"}));
    agent.send("PreToolUse", call.clone());
    call["tool_response"] = json!({"backgroundTaskId": "1"});
    agent.send("PostToolUse", call);
    agent.send("StopFailure", json!({"error": "unknown"}));

    sandbox.by_hand("rm a; touch mine");
    agent.prompt("again");
    assert_eq!(changes(&sandbox), ["observed del a", "external new mine"]);
}
