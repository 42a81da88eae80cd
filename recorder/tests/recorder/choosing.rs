//! What `undo`, `redo` and `rewind` pick, how they ask, and what they answer.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// t1 is s1 and s2; t2 is s3.
fn two_turns() -> Sandbox {
    let sandbox = Sandbox::new("mkdir d; echo 1 > d/x; echo 2 > d/y");
    let agent = sandbox.agent("one");
    agent.turn(&["touch a", "rm -r d"]);
    agent.turn(&["touch b c"]);
    sandbox
}

/// What is in the project after a restore.
#[track_caller]
fn after(sandbox: &Sandbox, words: &str) -> String {
    let mut arguments: Vec<&str> = words.split(' ').collect();
    arguments.insert(1, "--yes");
    sandbox.ok(&arguments);
    sandbox.by_hand("shopt -s nullglob; echo * */*").trim().into()
}

#[test]
fn undo_and_redo_walk_through_the_turns() {
    let sandbox = two_turns();
    for _ in 0..2 {
        assert_eq!(after(&sandbox, "undo"), "a");
        assert_eq!(after(&sandbox, "undo"), "d d/x d/y");
        assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 0).stdout, "Nothing to undo");
        assert_eq!(after(&sandbox, "redo"), "a");
        assert_eq!(after(&sandbox, "redo"), "a b c");
        assert_says(&sandbox.writes_nothing(&["redo", "--yes"], 0).stdout, "Nothing to redo");
    }
}

#[test]
fn any_step_or_turn_can_be_picked() {
    let sandbox = two_turns();
    assert_eq!(sandbox.planned(&["undo", "s3", "S1", "t2"]), "remove a, remove b, remove c");
    assert_eq!(after(&sandbox, "undo s1"), "b c");
    assert_says(&sandbox.writes_nothing(&["undo", "s1", "--yes"], 0).stdout, "Nothing is left");
    assert_eq!(after(&sandbox, "undo t1"), "b c d d/x d/y");
    assert_eq!(after(&sandbox, "undo s4"), "a b c d d/x d/y");
    assert_eq!(sandbox.planned(&["undo", "t1"]), "remove a");
}

#[test]
fn some_paths_can_be_picked_and_the_rest_later() {
    let sandbox = two_turns();
    assert_eq!(sandbox.planned(&["undo", "--", "./d/"]), "restore d, restore d/x, restore d/y");
    assert_eq!(sandbox.planned(&["undo", "-C", "d", "--", "y"]), "restore d, restore d/y");
    assert_eq!(after(&sandbox, "undo -- d/x"), "a b c d d/x");
    assert_eq!(sandbox.planned(&["undo", "-C", "d", "--", "../b"]), "remove b");
    assert_eq!(after(&sandbox, "undo"), "a d d/x");
    assert_eq!(after(&sandbox, "redo -- c"), "a c d d/x");
    assert_eq!(after(&sandbox, "undo c1"), "d d/x d/y");
}

#[test]
fn a_path_that_is_left_out_or_mistyped_is_said() {
    let sandbox = two_turns();
    assert_says(&sandbox.ok(&["undo", "--dry-run", "--", "a", "b"]), "takes nothing back at a");
    let reply = sandbox.writes_nothing(&["undo", "--yes", "--", "b", "typo"], 1);
    assert_says(&reply.stderr, "typo does not exist");
}

#[test]
fn a_turn_that_came_to_nothing_is_passed_over() {
    let sandbox = two_turns();
    sandbox.agent("one").turn(&["touch scratch", "rm scratch"]);
    assert_eq!(after(&sandbox, "undo"), "a");
}

#[test]
fn a_turn_that_the_user_has_reverted_by_hand_costs_no_other() {
    let sandbox = two_turns();
    sandbox.by_hand("rm b c");
    assert_says(&sandbox.ok(&["undo", "--dry-run"]), "nothing to write");
    assert_eq!(after(&sandbox, "undo"), "a");
    assert_eq!(after(&sandbox, "undo"), "d d/x d/y");
}

#[test]
fn rewind_goes_both_ways_and_undo_goes_on_from_there() {
    let sandbox = two_turns();
    assert_eq!(after(&sandbox, "rewind s1"), "a d d/x d/y");
    assert_eq!(sandbox.planned(&["undo"]), "remove a");
    assert_eq!(after(&sandbox, "rewind t2"), "a b c");
    assert_eq!(after(&sandbox, "rewind t1 -- b"), "a c");
    assert_eq!(after(&sandbox, "redo"), "a b c");
    assert_eq!(after(&sandbox, "undo"), "a");
}

#[test]
fn rewind_reaches_recorded_files_that_no_scan_sees() {
    let sandbox = Sandbox::new("echo build > .gitignore; mkdir build");
    sandbox.agent("one").turn(&["echo 1 > build/f; echo 1 > ../outside"]);
    let then = sandbox.tree();
    sandbox.by_hand("echo 2 > build/f; rm ../outside; echo mine > new");
    let now = sandbox.tree();
    sandbox.ok(&["rewind", "t1", "--yes"]);
    assert_eq!(sandbox.tree(), then);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.tree(), now);
}

#[test]
fn a_rewind_names_the_users_edits_that_it_takes_back() {
    let sandbox = Sandbox::new("echo 1 > as-before");
    let agent = sandbox.agent("one");
    agent.turn(&["echo 1 > both"]);
    sandbox.by_hand("echo 2 > as-before; echo 2 > both; touch mine");
    agent.turn(&["echo 1 > as-before; echo 3 > both; touch agents"]);

    let said = sandbox.writes_nothing(&["rewind", "t1", "--dry-run"], 0).stdout;
    assert_says(&said, "Note: This also takes back your own edits to both, mine.");
    let said = sandbox.writes_nothing(&["rewind", "--before", "t2", "--dry-run"], 0).stdout;
    assert!(!said.contains("your own"), "{said}");
}

#[test]
fn without_a_terminal_or_yes_it_shows_the_plan_and_refuses() {
    let sandbox = two_turns();
    sandbox.ok(&["undo", "s1", "--yes"]);
    for verb in [&["undo"][..], &["redo"], &["rewind", "s1"]] {
        let reply = sandbox.writes_nothing(verb, 1);
        assert_says(&reply.stderr, "--yes");
        let dry_run = sandbox.writes_nothing(&[verb, &["--dry-run", "--yes"]].concat(), 0);
        assert_eq!(reply.stdout, dry_run.stdout);
    }
    let piped = crate::sandbox::reply(&mut sandbox.takeback_command(&["undo"]), b"y\n");
    assert_eq!(piped.status, 1);
}

#[test]
fn at_a_terminal_only_yes_goes_ahead() {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let sandbox = two_turns();
    for (typed, goes_ahead) in [("\n", false), ("no\n", false), ("\x04", false), (" Y\n", true)] {
        let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
        let name = ptsname(&keyboard, Vec::new()).unwrap();
        let terminal = rustix::fs::open(name, flags, rustix::fs::Mode::empty()).unwrap();
        let mut keyboard = File::from(keyboard);
        keyboard.write_all(typed.as_bytes()).unwrap();
        let output = sandbox.takeback_command(&["undo"]).stdin(terminal).output().unwrap();
        assert_says(&String::from_utf8_lossy(&output.stderr), "Go ahead?");
        let is_undone = !sandbox.project.join("b").exists();
        assert_eq!((output.status.success(), is_undone), (goes_ahead, goes_ahead), "{typed:?}");
    }
}

#[test]
fn json_gives_the_plan_and_what_became_of_it() {
    let sandbox = two_turns();
    let path = sandbox.project.join("a");
    let entry = json!({"path": path, "action": "remove", "directory": false, "observed": false});
    let id = &sandbox.json(&["undo", "s1", "--dry-run"])["plan"]["id"];
    let plan = json!({"id": id, "title": "s1: touch a", "exact": true, "paths": [entry], "repository": [], "notices": []});
    let answer = |applied, step: Value| json!({"version": 1, "plan": plan, "applied": applied, "step": step, "left": []});
    assert_eq!(sandbox.json(&["undo", "s1", "--dry-run"]), answer(false, Value::Null));
    for (id, error) in [("s1", "--yes"), ("s9", "there is no s9")] {
        let reply = sandbox.writes_nothing(&["undo", id, "--json"], 1);
        let refusal: Value = serde_json::from_str(&reply.stdout).unwrap();
        assert_says(refusal["error"].as_str().unwrap(), error);
    }
    assert_eq!(sandbox.json(&["undo", "s1", "--yes"]), answer(true, "s4".into()));
}

#[test]
fn errors_name_their_cause() {
    let sandbox = two_turns();
    for (arguments, status, cause) in [
        (&["undo", "t9", "--yes"][..], 1, "there is no t9"),
        (&["rewind", "s9", "--yes"], 1, "there is no s9"),
        (&["undo", "--session", "nobody", "--yes"], 1, "there is no conversation nobody"),
        (&["-C", "typo", "undo", "--yes"], 1, "typo does not exist"),
        (&["undo", "x12", "--yes"], 1, "x12 does not exist"),
    ] {
        assert_says(&sandbox.writes_nothing(arguments, status).stderr, cause);
    }
    assert_says(&Sandbox::new("").ok(&["undo"]), "Nothing has been recorded here");
}

#[test]
fn an_id_from_another_workspace_is_pointed_out() {
    let sandbox = two_turns();
    sandbox.by_hand("mkdir ../other");
    assert_says(&sandbox.ok(&["-C", "../other", "undo", "t2", "-n"]), "in another workspace");
    assert!(!sandbox.ok(&["undo", "t2", "-n"]).contains("another workspace"));
}

#[test]
fn a_reader_that_has_left_hides_no_failure() {
    let sandbox = two_turns();
    let status = |arguments: &[&str]| {
        // The reading end is dropped at once, but a child of another test may hold it for a moment.
        let mut writer = std::io::pipe().unwrap().1;
        while writer.write_all(b" ").is_ok() {}
        let mut command = sandbox.takeback_command(arguments);
        command.stdin(Stdio::null()).stdout(writer).output().unwrap().status.code()
    };
    assert_eq!(status(&["undo", "--dry-run"]), Some(0));
    assert_eq!(status(&["undo", "--json"]), Some(1));
    assert_eq!(status(&["undo", "--yes"]), Some(1));
    assert!(sandbox.project.join("b").exists());
}

#[test]
fn a_plan_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.prompt("\x1b[2Jprompt");
    agent.bash("echo 1 > '\x1b[2J\u{9b}'");
    agent.turn(&["echo 2 > '\x1b[2J\u{9b}'"]);
    for format in ["--yes", "--json"] {
        let reply = sandbox.writes_nothing(&["undo", "t1", format], 1);
        let said = reply.stdout + &reply.stderr;
        assert!(said.contains("[2J") && !said.contains(['\x1b', '\u{9b}']), "{said:?}");
    }
}
