//! Later work survives an undo.

use serde_json::json;
use takeback::{Recorder, Request};

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn the_users_later_edit_is_merged() {
    let sandbox = Sandbox::new(r"printf 'caf\351\r\n2\r\n3\r\n4\r\nend' > f");
    sandbox.agent("one").turn(&[r"printf 'agent\r\n2\r\n3\r\n4\r\nend' > f"]);
    sandbox.by_hand("printf ' of mine' >> f; chmod 600 f");
    let before = sandbox.tree();
    assert_eq!(sandbox.planned(&["undo"]), "merge f");
    sandbox.ok(&["undo", "--yes"]);
    sandbox.by_hand(r"printf 'caf\351\r\n2\r\n3\r\n4\r\nend of mine' | cmp - f");
    assert_says(&sandbox.by_hand("ls -l f"), "-rw-------");
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_users_edit_between_two_steps_survives() {
    let sandbox = Sandbox::new("printf '%s\n' a b c d e > f");
    let agent = sandbox.agent("one");
    agent.prompt("edit");
    agent.write("f", "A\nb\nc\nd\ne\n");
    sandbox.by_hand("printf '%s\n' A b mine d e > f; echo mine > other");
    agent.write("f", "A\nb\nmine\nd\nE\n");
    agent.stop();
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("f") + &sandbox.read("other"), "a\nb\nmine\nd\ne\nmine\n");
}

#[test]
fn a_conflict_writes_nothing_and_force_loses_nothing() {
    let sandbox = Sandbox::new("echo 1 > a; echo 1 > f; echo 1 > z");
    let (agent, start) = (sandbox.agent("one"), sandbox.tree());
    agent.turn(&["rm a z; echo 2 > f"]);
    agent.turn(&["echo 3 > f"]);
    let end = sandbox.tree();
    let refusal = sandbox.writes_nothing(&["undo", "t1", "--yes"], 1);
    assert_says(&refusal.stderr, "f: changed since by `echo 3 > f` in t2");
    sandbox.writes_nothing(&["undo", "t1", "--dry-run"], 1);

    assert_eq!(sandbox.planned(&["undo", "t1", "--force"]), "restore a, overwrite f, restore z");
    sandbox.ok(&["undo", "t1", "--yes", "--force"]);
    assert_eq!(sandbox.tree(), start);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.tree(), end);
}

#[test]
fn whatever_cannot_be_merged_conflicts() {
    for (command, later) in [
        ("echo new > new", "echo mine >> new"),
        ("rm text", "echo mine > text"),
        ("echo 9 >> text", "rm text"),
        ("echo 9 >> text", "rm text; ln -s binary text"),
        ("chmod 600 text", "chmod 700 text"),
        ("echo 9 >> binary", r"printf 'mine\0\n2\n3\n4\n9\n' > binary"),
        ("rm text; mkdir text", "touch text/mine"),
    ] {
        let sandbox = Sandbox::new(r"seq 5 > text; printf '\0\n2\n3\n4\n' > binary");
        sandbox.agent("one").turn(&[command]);
        sandbox.by_hand(later);
        assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 1).stdout, "conflict");
    }
}

#[test]
fn a_conflict_names_the_step_that_still_stands() {
    let sandbox = Sandbox::new("echo 1 > f");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 2 > f"]);
    for _ in 0..2 {
        agent.turn(&["echo 3 > f"]);
        sandbox.ok(&["undo", "--yes"]);
    }
    sandbox.by_hand("echo mine > f");
    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 1).stdout, "(changed since by you)");
}

#[test]
fn undo_leaves_another_conversation_alone() {
    let sandbox = Sandbox::new("seq 5 > shared");
    let (one, two) = (sandbox.agent("one"), sandbox.agent("two"));
    one.prompt("first");
    two.prompt("second");
    one.write("shared", "one\n2\n3\n4\n5\n");
    two.bash("echo two >> shared; echo two > b");
    one.bash("echo one > a");
    two.stop();
    one.stop();
    assert_eq!(sandbox.planned(&["undo", "--session", "two"]), "remove b, revert shared");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("ls; cat shared"), "b\nshared\n1\n2\n3\n4\n5\ntwo\n");
    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 0).stdout, "Nothing to undo");
}

#[test]
fn an_external_step_is_taken_back_only_if_it_is_picked() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["touch a"]);
    sandbox.by_hand("touch mine");
    agent.turn(&["touch b"]);
    assert_eq!(sandbox.planned(&["undo", "c1"]), "remove a, remove b");
    assert_eq!(sandbox.planned(&["undo", "s2"]), "remove mine");
}

#[test]
fn observed_changes_are_shown_apart_and_can_be_left_out() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.prompt("build");
    let call = agent.call("Bash", json!({"command": "touch named; ./unknown"}));
    agent.around(call, || drop(sandbox.by_hand("touch named mine")));
    agent.stop();
    let plan = sandbox.ok(&["undo", "--dry-run"]);
    let (named, observed) = plan.split_once("Observed").unwrap();
    assert!(named.contains("remove    named") && observed.contains("remove    mine"), "{plan}");
    sandbox.ok(&["undo", "--yes", "--named-only"]);
    assert_eq!(sandbox.by_hand("ls"), "mine\n");
}

#[test]
fn an_interrupted_call_is_said_and_settled() {
    for has_written in [true, false] {
        let sandbox = Sandbox::new("echo 1 > f");
        let agent = sandbox.agent("one");
        agent.turn(&["touch earlier"]);
        agent.prompt("go on");
        agent.send("PreToolUse", agent.call("Bash", json!({"command": "rm f; sleep 99"})));
        sandbox.by_hand(if has_written { "rm f" } else { "" });
        for _ in 0..2 {
            assert_says(&sandbox.ok(&["undo", "--dry-run"]), "may still be running");
        }
        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.read("f"), "1\n");

        sandbox.by_hand("echo mine > f");
        assert_eq!(sandbox.planned(&["undo"]), if has_written { "remove earlier" } else { "" });
    }
}

#[test]
fn an_edit_made_while_the_plan_is_read_stops_it() {
    let sandbox = Sandbox::new("echo 1 > a; echo 1 > f");
    sandbox.agent("one").turn(&["rm a; echo 2 > f"]);
    let recorder = Recorder::open_at(&sandbox.store).unwrap();
    let plan = recorder.plan(&sandbox.project, &Request::undo()).unwrap();
    sandbox.by_hand("echo mine > f");
    assert_says(&recorder.apply(plan).unwrap_err().to_string(), "has changed since the plan");
    assert_eq!(sandbox.by_hand("ls; cat f"), "f\nmine\n");
}
