//! History is found wherever the project has gone, and projects do not wait for each other.

use std::fs::File;

use serde_json::json;

use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

#[test]
fn a_project_takes_its_history_along() {
    for (command, place) in [
        ("mv project renamed", "renamed"),
        ("mkdir deep; mv project deep/er", "deep/er"),
        // As to another disk.
        ("mkdir disk; cp -a project disk; rm -r project", "disk/project"),
        ("cp -a project renamed; rm -r project", "renamed"),
    ] {
        let mut sandbox = Sandbox::new("mkdir sub; echo old > f; touch g h");
        sandbox.agent("one").turn(&["echo new > f"]);
        sandbox.by_hand(&format!("cd; {command}"));
        sandbox.project = sandbox.home.join(place);

        sandbox.agent("one").turn(&["rm g"]);
        assert_eq!(
            sandbox.planned(&["undo", "-C", "sub", "c1"]),
            "revert f, restore g",
            "{command}"
        );
    }
}

#[test]
fn a_new_project_under_the_old_name_has_a_history_of_its_own() {
    let sandbox = Sandbox::new("echo old > f");
    sandbox.agent("one").turn(&["echo new > f"]);
    sandbox.by_hand("cd; mv project aside; mkdir project");
    sandbox.agent("two").turn(&["touch g"]);

    assert_eq!(sandbox.json(&["log", "--all"])["steps"].as_array().unwrap().len(), 1);
    sandbox.ok(&["-C", "../aside", "undo", "--yes"]);
    assert_eq!(sandbox.read("../aside/f"), "old\n");
}

#[test]
fn a_copy_has_no_history() {
    let sandbox = Sandbox::new("echo old > f");
    sandbox.agent("one").turn(&["echo new > f"]);
    sandbox.by_hand("cd; mkdir disk; cp -a project disk");
    assert_says(
        &sandbox.ok(&["-C", "../disk/project", "undo", "--yes"]),
        "Nothing has been recorded",
    );
}

#[test]
fn a_deleted_project_is_found_from_above_and_a_living_one_is_not() {
    let sandbox = Sandbox::new("echo 1 > f");
    let agent = sandbox.agent("one");
    let in_home = |verb| sandbox.ok(&["-C", sandbox.home.to_str().unwrap(), verb, "--yes"]);
    agent.turn(&["touch g"]);
    assert_says(&in_home("undo"), "Nothing has been recorded");

    let before = sandbox.tree();
    agent.turn(&["rm -r ~/project"]);
    in_home("undo");
    assert_eq!(sandbox.tree(), before);
    in_home("redo");
    assert!(!sandbox.project.exists());
}

#[test]
fn a_worktree_leads_to_the_turn_that_changed_it_and_comes_back_when_it_is_removed() {
    let sandbox = Sandbox::new("");
    if !sandbox.finds_git() {
        return;
    }
    sandbox.by_hand(
        "git init -q; git commit -qm one --allow-empty; git worktree add -qb topic ~/tree",
    );
    let agent = sandbox.agent("one");
    agent.turn(&["echo work > ~/tree/draft"]);
    agent.turn(&["touch unrelated"]);
    assert_says(&sandbox.ok(&["-C", "../tree", "undo", "-n"]), "tree/draft");

    let state = || sandbox.by_hand("cd ~/tree; git status -sb; git worktree list; cat draft");
    let before = state();
    agent.prompt("leave it");
    let mut call = agent.call("ExitWorktree", json!({"action": "remove"}));
    (call["session_id"], call["hook_event_name"]) = ("one".into(), "PreToolUse".into());
    call["cwd"] = json!(sandbox.home.join("tree"));
    sandbox.hook("claude", call.to_string());
    sandbox.by_hand("git worktree remove --force ~/tree; git branch -qD topic");
    agent.send("PostToolUse", call);

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(state(), before);
}

#[test]
fn a_restore_that_hangs_or_has_died_leaves_other_projects_alone() {
    let mut sandbox = Sandbox::new("seq 500000 > large; mkdir ~/other; echo 1 > ~/other/f");
    sandbox.agent("one").turn(&["rm large"]);
    let script = "ulimit -c 0 -f 2000; exec \"$0\" undo --yes";
    let mut dying = sandbox.command("bash");
    assert_ne!(reply(dying.args(["-c", script, env!("CARGO_BIN_EXE_takeback")]), b"").status, 0);

    // The locks that a restore holds.
    let locks = ["lock", "locks/1"].map(|name| File::open(sandbox.store.join(name)).unwrap());
    locks[0].lock_shared().and_then(|()| locks[1].lock()).unwrap();

    sandbox.project = sandbox.home.join("other");
    sandbox.agent("two").turn(&["rm f"]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("f"), "1\n");
    assert!(!sandbox.home.join("project/large").exists());
}

#[test]
fn a_conversation_goes_on_whatever_has_taken_its_projects_old_name() {
    for stand_in in ["ln -s renamed project", "mkdir project"] {
        let mut sandbox = Sandbox::new("echo old > f");
        sandbox.agent("one").turn(&["echo new > f"]);
        sandbox.by_hand(&format!("cd; mv project renamed; {stand_in}"));
        sandbox.project = sandbox.home.join("renamed");

        sandbox.agent("one").turn(&["touch g"]);
        assert_eq!(sandbox.planned(&["undo", "c1"]), "revert f, remove g", "{stand_in}");
    }
}

#[test]
fn the_latest_change_in_a_project_counts_whoever_made_it() {
    let mut sandbox = Sandbox::new("mkdir ../other; echo old > f");
    sandbox.agent("one").turn(&["touch good"]);
    sandbox.project = sandbox.home.join("other");
    sandbox.agent("two").turn(&["echo bad > ../project/f"]);
    sandbox.project = sandbox.home.join("project");

    assert_eq!(sandbox.planned(&["rewind", "t1"]), "revert f");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("f"), "old\n");
    assert_eq!(sandbox.planned(&["redo"]), "revert f");
    assert_eq!(sandbox.planned(&["undo"]), "remove good");
}

#[test]
fn code_in_an_ignored_work_tree_is_recorded() {
    let mut sandbox = Sandbox::new("echo old > f; echo .trees > .gitignore");
    if !sandbox.finds_git() {
        return;
    }
    sandbox.by_hand("git init -q; git add .; git commit -qm one; git worktree add -q .trees/w");
    sandbox.agent("one").turn(&["touch good"]);
    sandbox.project = sandbox.project.join(".trees/w");
    sandbox.agent("one").hidden_turn("rm f");

    assert_eq!(sandbox.planned(&["undo"]), "restore f");
}

#[test]
fn an_agent_goes_on_in_the_project_that_it_has_renamed() {
    let mut sandbox = Sandbox::new("echo old > f");
    sandbox.agent("one").turn(&["cd .. && mv project renamed"]);
    sandbox.project = sandbox.home.join("renamed");
    sandbox.agent("one").hidden_turn("echo new > f");
    sandbox.agent("one").turn(&[]);

    assert_eq!(sandbox.planned(&["undo"]), "revert f");
}
