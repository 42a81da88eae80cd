//! What the user saves while a permission prompt is open.

use std::fs;

use serde_json::json;

use super::{wait_until, watched};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

fn has_copied_a_save(sandbox: &Sandbox) -> bool {
    let journal = rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap();
    let sql = r#"SELECT count(*) FROM calls WHERE facts LIKE '%"saves"%'"#;
    journal.query_row(sql, [], |row| row.get(0)).is_ok_and(|count: i64| count > 0)
}

/// The user runs `save` before agreeing to `command`, which then does what `work` does.
fn turn_with_a_save(sandbox: &Sandbox, command: &str, save: &str, work: &str) {
    let agent = sandbox.agent("one");
    agent.prompt("go");
    agent.around(agent.call("Bash", json!({"command": command})), || {
        sandbox.by_hand(save);
        wait_until("the save is copied", || has_copied_a_save(sandbox));
        sandbox.ok(&["gc"]);
        sandbox.by_hand(work);
    });
    agent.stop();
}

#[test]
fn a_save_that_the_call_destroys_is_kept_and_the_plan_says_so() {
    for (command, file, work) in [
        ("rm first-notes", "first-notes", "rm first-notes"),
        ("tool-that-overwrites", "first-notes", "echo agent > first-notes"),
        ("tool-that-resets", "first-notes", "echo old > first-notes"),
        ("tool-that-cleans", "new", "rm new"),
    ] {
        let sandbox = watched("echo old > first-notes");
        let before = sandbox.tree();
        turn_with_a_save(&sandbox, command, &format!("echo mine > {file}"), work);

        let plan = sandbox.ok(&["undo", "--dry-run"]);
        assert_says(&plan, &format!("if you saved it then, `takeback show s1:{file}`"));
        assert_eq!(sandbox.ok(&["show", &format!("s1:{file}")]), "mine\n");

        sandbox.ok(&["undo", "s2", "--yes"]);
        assert_eq!(sandbox.read(file), "mine\n");
        sandbox.ok(&["undo", "s1", "--yes"]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn a_save_during_a_call_that_never_returns_is_still_the_users() {
    let sandbox = watched("echo old > notes");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    agent.send("PreToolUse", agent.call("Bash", json!({"command": "tool-that-is-denied"})));
    sandbox.by_hand("echo mine > notes");
    wait_until("the save is copied", || has_copied_a_save(&sandbox));
    agent.turn(&[]);

    sandbox.takeback(&["undo", "--yes"]);
    assert_eq!(sandbox.read("notes"), "mine\n");
}

#[test]
fn an_older_process_with_the_same_command_does_not_count_as_the_calls() {
    let sandbox = watched("echo old > notes");
    let mut server = sandbox.command("sleep").arg("4711").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(50));
    turn_with_a_save(&sandbox, "rm notes && sleep 4711", "echo mine > notes", "rm notes");
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(sandbox.ok(&["show", "s1:notes"]), "mine\n");
}

#[test]
fn a_copy_of_an_excluded_file_is_no_save() {
    let sandbox = watched("");
    sandbox.configure("exclude = ['secret']");
    sandbox.by_hand("echo k3Y9xQ7v > secret");
    turn_with_a_save(
        &sandbox,
        "tool-that-waits",
        "cp secret secret.bak; rm secret; echo 1 > notes",
        ":",
    );
    assert!(crate::upkeep::files_holding(&sandbox, b"k3Y9xQ7v").is_empty());
}

#[test]
fn what_was_recorded_and_undone_meanwhile_is_not_the_waiting_calls() {
    let sandbox = watched("echo old > notes");
    let (waiting, other) = (sandbox.agent("one"), sandbox.agent("two"));
    waiting.prompt("go");
    waiting.around(waiting.call("Bash", json!({"command": "tool-that-waits"})), || {
        other.prompt("go");
        other.around(
            other.call("Write", json!({"file_path": sandbox.project.join("notes")})),
            || {
                sandbox.by_hand("echo other > notes");
                wait_until("the save is copied", || has_copied_a_save(&sandbox));
            },
        );
        other.stop();
        sandbox.ok(&["undo", "s1", "--yes"]);
    });
    assert_eq!(sandbox.json(&["log", "--all"])["steps"].as_array().unwrap().len(), 2);
}

#[test]
fn what_a_running_command_rewrites_is_one_step() {
    let sandbox = watched("echo old > notes");
    let script = "echo first > notes; sleep 0.4; echo second > notes; sleep 0.3";
    fs::write(sandbox.home.join("script"), script).unwrap();
    sandbox.agent("one").turn(&[script, "echo 3 > other", "CI=1 bash ../script $UNSET"]);
    assert!(!sandbox.ok(&["undo", "--dry-run"]).contains("if you saved it"));
}
