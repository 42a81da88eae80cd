//! What a hook says, and that it never gets in the way. `Sandbox::hook` checks the exit status.

use std::fs::{self, File};

use serde_json::{Value, json};

use super::{changes, message};
use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

const FAILURE: &str = "takeback: changes may not be protected: ";

fn note(answer: Value) -> String {
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
}

#[test]
fn a_bad_payload_is_logged_and_told_once() {
    let cases: [(&str, &[u8], &str); 6] = [
        ("claude", b"", "not JSON"),
        ("claude", b"\xff{\0", "not JSON"),
        ("claude", &[b'['; 100_000], "not JSON"),
        ("claude", b"[]", "not a JSON object"),
        ("claude", br#"{"hook_event_name": "Stop", "session_id": 1}"#, "`session_id`"),
        ("--bogus", b"{}", "does not know the host `--bogus`"),
    ];
    for (host, payload, cause) in cases {
        let sandbox = Sandbox::new("");
        let said = message(sandbox.hook(host, payload));
        assert!(said.starts_with(FAILURE) && said.contains(cause), "{said}");
        assert!(sandbox.hook(host, payload).is_null());
        let log = fs::read_to_string(sandbox.store.join("errors.log")).unwrap();
        assert_eq!(log.matches(cause).count(), 2);
    }
}

#[test]
fn a_corrupt_store_is_told_once_to_each_conversation() {
    let sandbox = Sandbox::new("mkdir ../../store; seq 9999 >../../store/journal.db");
    for session in ["one", "two"] {
        let agent = sandbox.agent(session);
        assert_says(&message(agent.prompt("go")), FAILURE);
        assert_eq!(agent.bash("touch a").map(message), ["", ""]);
    }
}

#[test]
fn a_store_that_cannot_be_made_or_written_is_told() {
    let sandbox = Sandbox::new("touch ../../store");
    assert_says(&message(sandbox.agent("one").prompt("go")), FAILURE);

    let sandbox = Sandbox::new("");
    let script = format!("ulimit -f 0; exec '{}' hook generic", env!("CARGO_BIN_EXE_takeback"));
    for payload in [r#"{"event": "turn_start", "session": "one"}"#, "not JSON"] {
        let reply = reply(sandbox.command("bash").args(["-c", &script]), payload.as_bytes());
        assert_eq!(reply.status, 0, "{payload}");
        assert_says(&reply.stdout, FAILURE);
    }
}

#[test]
fn a_call_that_met_a_locked_store_is_said_to_be_unprotected() {
    let sandbox = Sandbox::new("touch a");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let lock = File::open(sandbox.store.join("lock")).unwrap();
    lock.lock().unwrap();
    let call = agent.call("Bash", json!({"command": "rm a"}));
    let [before, after] = agent.around(call, || lock.unlock().unwrap()).map(message);
    assert_says(&before, "the store is locked");
    assert_says(&after, "the last call was not protected");
}

#[test]
fn a_fifo_where_a_file_is_expected_holds_no_hook_up() {
    let sandbox = Sandbox::new("mkdir .git; mkfifo pipe .gitignore .git/HEAD .git/index");
    assert_says(&message(sandbox.agent("one").turn(&["rm pipe"])), "1 file changed");
}

#[test]
fn the_summary_counts_the_net_change() {
    let sandbox = Sandbox::new("seq 3 >a; seq 5 >b; seq 7 >c");
    let commands = [
        "echo x >a",
        "seq 4 >a",
        "mv b moved",
        "seq 9 >t",
        "rm t c; mkdir d",
        r"printf '\0\n' >bin",
    ];
    assert_eq!(message(sandbox.agent("one").turn(&commands)), "takeback: 4 files changed +1 −7");
}

#[test]
fn recorded_text_cannot_steer_a_terminal() {
    let evil = "x\x1b]0;t\x07\r\u{9b}2J";
    let sandbox = Sandbox::new(&format!("seq 100 >'big{evil}'; mkdir -p '{evil}/node_modules'"));
    sandbox.configure("max-named-file-size = 50\nmax-scanned-file-size = 50");
    let agent = sandbox.agent(evil);
    agent.prompt(evil);
    let mut shown =
        agent.bash(&format!("rm 'big{evil}'; echo 1 >'new{evil}'")).map(message).to_vec();
    shown.push(super::unknown(&sandbox, &agent, "rmdir x*/node_modules").concat());
    agent.send("PreToolUse", agent.call("Bash", json!({"command": format!("touch '{evil}'")})));
    for arguments in [&["status"][..], &["log"], &["log", "--json"], &["undo", "--yes"]] {
        let reply = sandbox.takeback(arguments);
        shown.push(reply.stdout + &reply.stderr);
    }
    shown.push(note(agent.prompt("go")));
    for text in shown {
        assert_says(&text, "]0;t");
        assert!(!text.contains(|it: char| it.is_control() && it != '\n'), "{text:?}");
    }
}

#[test]
fn the_model_is_told_of_an_undo_once() {
    let sandbox = Sandbox::new("touch a");
    let (agent, other) = (sandbox.agent("one"), sandbox.agent("two"));
    agent.turn(&["echo 1 | tee a b"]);
    sandbox.ok(&["undo", "--dry-run"]);
    assert_eq!(note(agent.prompt("go")), "");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(note(other.prompt("go")), "");
    let answer = agent.prompt("go");
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "UserPromptSubmit");
    assert_says(&note(answer.clone()), "\n- a\n- b (removed)\n");
    assert_says(&note(answer), "Read them again");
    assert_eq!(note(agent.prompt("go")), "");
    assert!(!changes(&sandbox).concat().contains("external"));
}

#[test]
fn the_model_is_told_only_of_what_differs_and_before_it_answers_a_notification() {
    let sandbox = Sandbox::new("touch a");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 1 >a"]);
    sandbox.ok(&["undo", "--yes"]);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(note(agent.prompt("go")), "");
    sandbox.ok(&["undo", "--yes"]);
    assert_says(&note(agent.prompt("<task-notification></task-notification>")), "\n- a\n");
    sandbox.ok(&["redo", "--yes"]);
    let after_redo = note(agent.prompt("go"));
    assert!(after_redo.contains("\n- a\n") && !after_redo.contains("took back"), "{after_redo}");
}

#[test]
fn a_long_note_fits_what_hosts_pass_on() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&[&format!("touch {}{{1..99}}", "n".repeat(200))]);
    sandbox.ok(&["undo", "--yes"]);
    let note = note(agent.prompt("go"));
    assert!(note.len() < 10_000 && note.contains(" more\n"), "{note}");
}
