//! The selection, as a host's own interface reaches it.

use serde_json::{Value, json};

use super::{list, worked_on};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

fn file(sandbox: &Sandbox, name: &str) -> Value {
    let (review, path) = (sandbox.json(&["review"]), json!(sandbox.project.join(name)));
    review["files"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap().clone()
}

fn revert(sandbox: &Sandbox, id: &Value) {
    sandbox.ok(&["review", "--yes", "--revert", id.as_str().unwrap()]);
}

fn unreviewed(sandbox: &Sandbox) -> usize {
    sandbox.json(&["review"])["files"].as_array().unwrap().len()
}

#[test]
fn files_hold_their_steps_and_steps_their_hunks() {
    let sandbox = worked_on();
    assert_eq!(sandbox.json(&["review"])["total"], json!({"files": 5, "added": 5, "removed": 3}));
    let list = file(&sandbox, "list");
    assert_eq!([&list["parts"][0]["step"], &list["parts"][1]["step"]], ["s1", "s2"]);
    let hunk = &list["parts"][0]["hunks"][1];
    assert_eq!(hunk["header"], "@@ -16,5 +16,5 @@");
    assert_eq!([&hunk["lines"][3], &hunk["lines"][4]], ["-line 19\n", "+line nineteen\n"]);
    assert_eq!(file(&sandbox, "a.log")["ignored"], true);
    assert_eq!(file(&sandbox, "gone")["change"], "del");
}

#[test]
fn a_hunk_goes_back_alone_in_one_step_that_can_be_undone() {
    let sandbox = worked_on();
    let before = sandbox.tree();
    revert(&sandbox, &file(&sandbox, "list")["parts"][0]["hunks"][1]["id"]);
    assert_eq!(sandbox.read("list"), list("line TWO", "line 19"));
    assert_eq!(unreviewed(&sandbox), 0);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_turn_can_still_be_undone_after_one_of_its_hunks() {
    let sandbox = worked_on();
    revert(&sandbox, &file(&sandbox, "list")["parts"][0]["hunks"][1]["id"]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("list"), list("line 2", "line 19"));
}

#[test]
fn a_reverted_hunk_no_longer_counts_and_the_model_is_told() {
    let sandbox = worked_on();
    let counts = || {
        let (diff, status) = (sandbox.json(&["diff", "t1"]), sandbox.json(&["status"]));
        let turn = &status["turns"][0];
        assert!(
            ["added", "removed"].iter().all(|it| diff["total"][it] == turn[it]),
            "{diff}{turn}"
        );
        json!([turn["added"], turn["removed"], turn["undone"]])
    };
    sandbox.agent("one").turn(&["sed 's/e 10/e ten/' list > t; mv t list"]);
    revert(&sandbox, &file(&sandbox, "list")["parts"][0]["hunks"][1]["id"]);
    assert_eq!(counts(), json!([4, 2, "partly"]));
    assert_says(&sandbox.agent("one").prompt("go on").to_string(), "- list");
    for (id, shown) in [("s1", "+line two"), ("t1", "+line TWO"), ("c1", "+line TWO +line ten")] {
        let patch = sandbox.ok(&["diff", id, "--", "list"]);
        let added: Vec<_> = patch.lines().filter(|it| it.starts_with("+line")).collect();
        assert!(added.join(" ") == shown && !patch.contains("something else"), "{patch}");
    }
    sandbox.ok(&["undo", "t1", "--yes"]);
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(counts(), json!([4, 2, "partly"]));
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(counts(), json!([5, 3, "no"]));
}

#[test]
fn a_hunk_that_went_with_a_whole_step_no_longer_counts() {
    let sandbox = worked_on();
    let hunk = file(&sandbox, "list")["parts"][0]["hunks"][1]["id"].clone();
    sandbox.ok(&["review", "--yes", "--revert", hunk.as_str().unwrap(), "s2"]);
    let lines = &sandbox.json(&["diff", "t1", "--", "list"])["files"][0];
    assert_eq!(lines["hunks"][0]["lines"][2], "+line two\n");
    assert_eq!([&lines["added"], &lines["removed"]], [1, 1]);
}

#[test]
fn a_new_folder_does_not_stay_for_files_that_are_gone() {
    for commands in [["mkdir d; touch d/t d/f", "rm d/t"], ["mkdir d; echo 1 > d/t", "mv d/t d/f"]]
    {
        let sandbox = Sandbox::new("");
        sandbox.agent("one").turn(&commands);
        revert(&sandbox, &file(&sandbox, "d/f")["id"]);
        assert_eq!(sandbox.by_hand("ls"), "", "{commands:?}");
    }
}

#[test]
fn a_new_folder_goes_with_its_last_file_and_is_up_again_after_a_redo() {
    let sandbox = worked_on();
    revert(&sandbox, &file(&sandbox, "src/new")["id"]);
    assert!(!sandbox.project.join("src").exists() && !sandbox.project.join("gone").exists());
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(unreviewed(&sandbox), 1);
}

#[test]
fn a_deleted_folder_stays_away_unless_a_file_comes_back() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&["mkdir d; echo 1 > d/x; echo 2 > other", "rm -r d"]);
    revert(&sandbox, &json!("s1"));
    assert_eq!(sandbox.by_hand("ls"), "");
}

#[test]
fn a_conflict_or_a_wrong_id_writes_and_marks_nothing() {
    let sandbox = worked_on();
    let before = sandbox.tree();
    for (ids, cause) in
        [("s1,s3", "changed since by `Write list`"), ("s3,p1.9", "no p1.9"), ("f0", "no f0")]
    {
        let reply = sandbox.takeback(&["review", "--yes", "--revert", ids]);
        assert!(reply.status == 1 && reply.stderr.contains(cause), "{reply:?}");
    }
    assert!(sandbox.takeback(&["review", "--keep-all", "--", "lsit"]).stderr.contains("lsit"));
    assert_eq!(sandbox.ok(&["review", "--keep-all", "--dry-run"]), "Would keep 5 files.\n");
    assert_eq!((sandbox.tree(), unreviewed(&sandbox)), (before, 5));
}

#[test]
fn reverting_all_spares_what_the_user_did() {
    let sandbox = worked_on();
    sandbox.by_hand("mkdir mine; echo note > note; sed 's/e 10/e ten/' list > t; mv t list");
    sandbox.agent("one").turn(&["echo x > mine/theirs"]);
    assert_eq!(file(&sandbox, "note")["external"], true);
    assert_eq!(file(&sandbox, "list")["added"], 2);
    revert(&sandbox, &json!("all"));
    assert_eq!(sandbox.read("list"), list("line 2", "line 19").replace("e 10", "e ten"));
    assert_eq!(sandbox.by_hand("find * | sort"), "gone\nlist\nmine\nnote\n");
}

#[test]
fn what_came_after_the_listing_stays_unreviewed() {
    let sandbox = worked_on();
    let until = sandbox.json(&["review", "--stat"])["until"].to_string();
    sandbox.agent("one").turn(&["echo x > later"]);
    assert_eq!(sandbox.json(&["review", "--keep-all", "--until", &until])["applied"], true);
    assert_eq!((unreviewed(&sandbox), &file(&sandbox, "later")["change"]), (1, &json!("new")));
}

#[test]
fn a_name_that_a_file_had_on_its_way_comes_back() {
    let sandbox = Sandbox::new("echo text > a");
    sandbox.agent("one").turn(&["mv a b", "mv b c"]);
    assert_eq!(file(&sandbox, "b")["change"], "del");
    revert(&sandbox, &json!("s2"));
    assert_eq!(sandbox.by_hand("ls; cat b"), "b\ntext\n");
}

#[test]
fn a_moved_file_has_two_rows_and_counts_once() {
    let sandbox = Sandbox::new("seq 9 > a; seq 20 40 > b");
    sandbox.agent("one").turn(&["mv a c", "mv b d; echo 41 >> d", "echo new > e"]);
    let total = json!({"files": 3, "added": 2, "removed": 0});
    assert_eq!(sandbox.json(&["diff"])["total"], total);
    assert_eq!(sandbox.json(&["review"])["total"], total);
    assert_eq!(unreviewed(&sandbox), 5);
}

#[test]
fn without_a_terminal_it_points_to_diff_and_undo() {
    let reply = worked_on().takeback(&["review"]);
    assert!(reply.status == 1 && reply.stderr.contains("`takeback diff` and `takeback undo`"));
}
