//! `log --calls`.

use serde_json::json;

use super::column;
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;
use crate::upkeep::files_holding;

#[test]
fn every_call_is_listed_in_order_with_the_status_that_the_host_gave() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("a");
    agent.prompt("fix it");
    for (command, failure) in
        [("ls", None), ("mystery-test", Some(2)), ("touch a", None), ("cat b", Some(1))]
    {
        let mut call = agent.call("Bash", json!({"command": command}));
        agent.send("PreToolUse", call.clone());
        sandbox.bash(command);
        if let Some(status) = failure {
            call["error"] = format!("Exit code {status}\nno").into();
            agent.send("PostToolUseFailure", call);
        } else {
            call["tool_response"] = json!({"stdout": ""});
            agent.send("PostToolUse", call);
        }
    }

    let expected = "  -    ls  (exit 0)\n  -    mystery-test  (exit 2)\n  s1   touch a  (exit 0)\n       new a\n  -    cat b  (exit 1)\n";
    assert_says(&sandbox.ok(&["log", "--calls"]), expected);
    agent.stop();
    assert_says(&sandbox.ok(&["log", "--calls"]), expected);
    assert!(!sandbox.ok(&["log"]).contains("mystery"));
}

#[test]
fn runs_and_other_hosts_give_their_statuses() {
    let sandbox = Sandbox::new("");
    sandbox.takeback(&["run", "exit 4"]);
    let send = |host, mut payload: serde_json::Value| {
        (payload["session"], payload["session_id"]) = ("a".into(), "a".into());
        payload["cwd"] = json!(sandbox.project);
        sandbox.hook(host, payload.to_string());
    };

    send("generic", json!({"event": "turn_start"}));
    send("generic", json!({"event": "before", "call": "1", "command": "false"}));
    send("generic", json!({"event": "after", "call": "1", "exit": 1}));
    send("gemini", json!({"hook_event_name": "BeforeAgent"}));
    for end in ["\nExit Code: 3", "", "\nSignal: 9"] {
        let text = format!(
            "<untrusted_context>\nOutput: x{end}\nProcess Group PGID: 9\n</untrusted_context>"
        );
        for event in ["BeforeTool", "AfterTool"] {
            send(
                "gemini",
                json!({
                    "hook_event_name": event, "tool_name": "run_shell_command",
                    "tool_input": {"command": "ls"}, "tool_response": {"llmContent": text},
                }),
            );
        }
    }
    assert_eq!(column(&sandbox.json(&["log", "--all", "--calls"])["calls"], "exit"), "4 1 3 0 -");
}

#[test]
fn forgetting_a_file_forgets_the_calls_that_only_read_it() {
    let sandbox = Sandbox::new("echo k3Y9xQ7v > key");
    let agent = sandbox.agent("a");
    agent.turn(&["grep k3Y9xQ7v key"]);
    agent.prompt("again");
    agent.bash("grep -c k3Y9xQ7v key");

    sandbox.ok(&["forget", "key", "--yes"]);
    assert_eq!(files_holding(&sandbox, b"k3Y9xQ7v"), [""; 0].map(std::path::PathBuf::from));
}
