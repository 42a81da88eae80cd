//! Whose turn an undo takes, and what it says of the rest.

use serde_json::{Value, json};
use takeback::{ErrorKind, Recorder, Request};

use super::begin;
use crate::sandbox::{Reply, Sandbox, reply};
use crate::undoing::assert_says;

fn as_agent(sandbox: &Sandbox, variable: (&str, &str), arguments: &[&str]) -> Reply {
    reply(sandbox.takeback_command(arguments).env(variable.0, variable.1), b"")
}

#[test]
fn an_agent_takes_back_its_own_conversation_or_none() {
    let sandbox = Sandbox::new("");
    let (one, two) = (sandbox.agent("one"), sandbox.agent("two"));
    one.turn(&["touch a"]);
    two.turn(&["touch b"]);

    for unclear in [("CLAUDE_CODE_SESSION_ID", "three"), ("CLAUDECODE", "1")] {
        assert_says(&as_agent(&sandbox, unclear, &["undo", "--yes"]).stderr, "--session");
    }
    let own = ("CLAUDE_CODE_SESSION_ID", "one");
    assert_says(&as_agent(&sandbox, own, &["diff"]).stdout, "a/a");
    assert_eq!(as_agent(&sandbox, own, &["undo", "--yes"]).status, 0);
    assert_eq!(sandbox.by_hand("ls"), "b\n");

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(as_agent(&sandbox, own, &["redo", "--yes"]).status, 0);
    assert_eq!(sandbox.by_hand("ls"), "a\n");
}

#[test]
fn an_agent_without_an_id_is_known_by_its_call() {
    for variable in ["CLAUDECODE", "UNKNOWN_HOST"] {
        let sandbox = Sandbox::new("");
        let (one, two) = (sandbox.agent("one"), sandbox.agent("two"));
        one.turn(&["touch a"]);
        two.turn(&["touch b"]);
        one.prompt("undo that");
        begin(&one, "takeback undo --yes");

        let said = as_agent(&sandbox, (variable, "1"), &["undo", "--yes"]).stdout;
        assert!(!said.contains("Note"), "{said}");
        assert_eq!(sandbox.by_hand("ls"), "b\n");
    }
}

#[test]
fn an_empty_file_does_not_make_another_folder_the_same() {
    let sandbox = Sandbox::new("mkdir old; touch old/__init__.py; seq 30 > old/a; seq 40 > old/b");
    sandbox.agent("one").turn(&["rm old/a; mkdir auth; touch auth/__init__.py; seq 50 > auth/m"]);
    sandbox
        .by_hand("rm -r old auth; mkdir billing shop; touch billing/__init__.py shop/__init__.py");

    assert_eq!(sandbox.planned(&["undo"]), "restore old, restore old/a");
}

#[test]
fn what_was_moved_out_of_sight_stays_and_is_said() {
    for (command, later, place) in [
        ("touch ../lib/new", "mv ../lib ../renamed", "renamed"),
        ("touch ../lib/new", "mv ../lib/new ../lib/old", "lib/old"),
        ("cp -r ../lib ../backup", "rm -r ../lib; mv ../backup ../lib", "lib"),
        ("touch src/new", "mv src ../lib/src; ln -s ../lib/src src", "lib/src/new"),
    ] {
        let sandbox = Sandbox::new("mkdir src ../lib; echo 1 > ../lib/old");
        sandbox.agent("one").turn(&[command]);
        sandbox.by_hand(later);

        let said = sandbox.writes_nothing(&["undo", "--yes"], 3).stdout;
        assert_says(&said, &format!("/{place}, where no scan looks"));
    }
}

#[test]
fn a_folder_is_followed_past_a_link_in_its_place() {
    let sandbox = Sandbox::new("mkdir d");
    sandbox.agent("one").turn(&["touch d/new"]);
    sandbox.by_hand("mv d e; ln -s e d");

    assert_eq!(sandbox.planned(&["undo"]), "remove e/new");
}

#[test]
fn an_undo_of_one_end_of_a_move_names_the_other() {
    let sandbox = Sandbox::new("seq 9 > old");
    sandbox.agent("one").turn(&["mv old new"]);

    assert_says(&sandbox.ok(&["undo", "-n", "new"]), "name their old paths too: old → new");
    assert!(!sandbox.ok(&["undo", "-n", "old", "new"]).contains("Note"));
}

#[test]
fn a_script_is_not_taken_for_an_agent_that_runs_another_command() {
    let sandbox = Sandbox::new("");
    let (one, two) = (sandbox.agent("one"), sandbox.agent("two"));
    one.turn(&["touch a"]);
    two.turn(&["touch b"]);
    one.prompt("test");
    begin(&one, "mystery-tool takeback");

    assert_eq!(sandbox.planned(&["undo"]), "remove b");
}

#[test]
fn a_denied_removal_does_not_take_the_users_edits() {
    let sandbox = Sandbox::new("mkdir src; echo 1 > src/f");
    let agent = sandbox.agent("one");
    agent.prompt("tidy");
    begin(&agent, "rm -rf src");
    agent.bash("touch g");
    sandbox.by_hand("echo mine | tee src/f > src/new");
    agent.stop();

    sandbox.takeback(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("ls; cat src/f src/new"), "src\nmine\nmine\n");
}

#[test]
fn a_plan_names_the_turns_that_it_passes_over() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["touch a"]);
    assert_eq!(sandbox.json(&["undo", "-n"])["plan"]["notices"], json!([]));

    agent.turn(&["mystery-tool --drop"]);
    agent.turn(&["touch scratch", "rm scratch"]);
    let plan = sandbox.ok(&["undo", "-n"]);
    for part in ["passes over t2", "`mystery-tool --drop`", "passes over t3", "`rm scratch`"] {
        assert_says(&plan, part);
    }
}

#[test]
fn a_loss_is_undone_once_and_costs_no_earlier_turn() {
    let sandbox = Sandbox::new("mkdir .git; touch .git/HEAD");
    let agent = sandbox.agent("one");
    agent.turn(&["touch good"]);
    agent.hidden_turn("rm -r .git");

    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 3).stdout, ".git was removed");
    assert_eq!(sandbox.planned(&["undo"]), "remove good");
}

#[test]
fn a_file_of_two_overlapping_calls_goes_back_for_both_or_neither() {
    let sandbox = Sandbox::new("seq 9 > f");
    let (one, two, start) = (sandbox.agent("one"), sandbox.agent("two"), sandbox.tree());
    let calls = [begin(&one, "sed -i 1d f"), begin(&two, "echo 10 >> f")];
    sandbox.by_hand("sed -i 1d f; echo 10 >> f");
    one.send("PostToolUse", calls[0].clone());
    two.send("PostToolUse", calls[1].clone());

    for (session, other) in [("one", "`echo 10 >> f` in t2"), ("two", "`sed -i 1d f` in t1")] {
        assert_says(
            &sandbox.writes_nothing(&["undo", "-y", "--session", session], 1).stdout,
            other,
        );
    }
    sandbox.ok(&["undo", "t1", "t2", "--yes"]);
    assert_eq!(sandbox.tree(), start);
}

#[test]
fn renames_by_anyone_are_followed_and_redone() {
    for (rename, path) in [
        ("mv d/f g", "g"),
        ("mv d e", "e/f"),
        ("cp d/f g; rm d/f", "g"),
        ("mv d/f g; mkdir n; mv g n/h", "n/h"),
    ] {
        let sandbox = Sandbox::new("mkdir d; seq 9 > d/f");
        sandbox.agent("one").turn(&["sed -i 's/2/agent/' d/f"]);
        sandbox.by_hand(&format!("{rename}; sed -i 's/3/mine/' {path}"));
        let before = sandbox.tree();

        sandbox.ok(&["undo", "--yes"]);
        assert!(sandbox.read(path).starts_with("1\n2\nmine\n"), "{rename}");
        sandbox.ok(&["redo", "--yes"]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn merge_writes_markers_and_is_not_exact() {
    let sandbox = Sandbox::new("seq 3 > f");
    sandbox.agent("one").turn(&["sed -i 's/2/agent/' f"]);
    sandbox.by_hand("sed -i 's/agent/mine/' f");

    let reply = sandbox.takeback(&["undo", "--yes", "--merge"]);
    assert_eq!(reply.status, 3);
    assert_says(&reply.stdout, "Taken back in part:\n  mark      f");
    assert_says(&reply.stderr, "/f was not all taken back");
    let marked = "1\n<<<<<<< now\nmine\n=======\n2\n>>>>>>> before the agent's change\n3\n";
    assert_eq!(sandbox.read("f"), marked);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.read("f"), "1\nmine\n3\n");
}

#[test]
fn only_the_plan_that_was_seen_is_applied() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["touch a"]);
    let id = sandbox.json(&["undo", "-n"])["plan"]["id"].as_str().unwrap().to_owned();
    agent.turn(&["touch b"]);

    let refusal = sandbox.writes_nothing(&["undo", "--yes", "--json", "--plan", &id], 1);
    assert_eq!(serde_json::from_str::<Value>(&refusal.stdout).unwrap()["kind"], "stale");
    sandbox.ok(&["undo", "t1", "--yes", "--plan", &id]);
    assert_eq!(sandbox.by_hand("ls"), "b\n");
}

#[test]
fn a_plan_whose_changes_went_back_meanwhile_is_stale() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&["touch a"]);
    let recorder = Recorder::open_at(&sandbox.store).unwrap();
    let plan = recorder.plan(&sandbox.project, &Request::undo()).unwrap();
    sandbox.ok(&["undo", "--yes"]);
    sandbox.by_hand("touch a");

    assert_eq!(recorder.apply(plan).unwrap_err().kind(), ErrorKind::Stale);
}

#[test]
fn counts_follow_an_undo_and_a_redo() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&["seq 2 > a; seq 3 > b"]);
    let added = || sandbox.json(&["status"])["turns"][0]["added"].clone();
    assert_eq!(added(), 5);
    sandbox.ok(&["undo", "--yes", "--", "a"]);
    assert_eq!(added(), 3);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(added(), 5);
}

#[test]
fn a_file_is_found_by_the_name_that_it_has_now() {
    let sandbox = Sandbox::new("seq 9 > a");
    sandbox.agent("one").turn(&["echo 10 >> a; touch other"]);
    sandbox.by_hand("mv a b");
    sandbox.agent("one").turn(&[]);

    assert_eq!(sandbox.planned(&["undo", "t1", "--", "b"]), "revert b");
}

#[test]
fn an_agent_may_send_the_undos_output_to_a_file() {
    let sandbox = Sandbox::new("touch a");
    let agent = sandbox.agent("one");
    agent.turn(&["rm a"]);
    agent.turn(&[&format!("{} undo --yes > out 2>&1", env!("CARGO_BIN_EXE_takeback"))]);

    assert_says(&sandbox.read("out"), "Done: 1 file went back");
}

#[test]
fn a_rewind_to_a_turn_without_steps_leaves_an_undo_from_before_its_end() {
    let sandbox = Sandbox::new("");
    let idle = sandbox.agent("idle");
    idle.prompt("think");
    sandbox.agent("one").turn(&["touch a"]);
    sandbox.ok(&["undo", "--yes"]);
    idle.stop();
    sandbox.by_hand("touch mine");

    sandbox.ok(&["rewind", "t1", "--yes"]);
    assert_eq!(sandbox.json(&["status", "--session", "one"])["turns"][0]["undone"], "yes");
}
