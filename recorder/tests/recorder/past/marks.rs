//! Names for moments, and the ways back to one.

use super::{assert_refused, column, turns};
use crate::sandbox::Sandbox;
use crate::store::pass_days;
use crate::undoing::assert_says;

#[test]
fn a_mark_works_as_an_id_even_before_any_agent() {
    let sandbox = Sandbox::new("echo good > a");
    sandbox.ok(&["mark", "tests-pass"]);
    let then = sandbox.tree();
    turns(&sandbox, &[("break", "echo bad > a")]);
    sandbox.by_hand("echo mine > b");

    assert_eq!(sandbox.ok(&["show", "tests-pass:a"]), "good\n");
    assert_eq!(column(&sandbox.json(&["diff", "tests-pass"])["files"], "change"), "mod new");
    assert_eq!(column(&sandbox.json(&["diff", "tests-pass..t1"])["files"], "change"), "mod");
    assert_says(&sandbox.ok(&["log"]), "mark tests-pass");
    assert_refused(&sandbox, &["undo", "tests-pass"], "`takeback rewind tests-pass`");

    assert_says(&sandbox.ok(&["rewind", "tests-pass", "--yes"]), "mark tests-pass");
    assert_eq!(sandbox.tree(), then);
}

#[test]
fn a_mark_has_what_the_user_saved_before_it_and_can_be_moved_and_removed() {
    let sandbox = Sandbox::new("echo 1 > a");
    turns(&sandbox, &[("two", "echo 2 > a")]);
    for text in ["3", "4"] {
        sandbox.by_hand(&format!("echo {text} > a"));
        sandbox.ok(&["mark", "here"]);
    }
    sandbox.by_hand("echo 5 > a");
    assert_eq!(sandbox.ok(&["show", "here:a"]), "4\n");
    assert_eq!(column(&sandbox.json(&["mark"])["marks"], "name"), "here");

    sandbox.ok(&["mark", "--remove", "here"]);
    assert_refused(&sandbox, &["rewind", "here"], "nor a mark");
    assert_refused(&sandbox, &["mark", "--remove", "here"], "there is no mark here");
    for name in ["t3", "a..b", "a:b", "a/b", "\x1b", ""] {
        assert_refused(&sandbox, &["mark", name], "cannot be a mark's name");
    }
}

#[test]
fn a_marks_files_outlast_both_limits_until_it_is_removed() {
    let sandbox = Sandbox::new("head -c 2000000 /dev/urandom > noise; echo 1 > a");
    sandbox.configure("max-store-size = '1 MiB'");
    sandbox.ok(&["mark", "safe"]);
    let then = sandbox.by_hand("cksum *");
    turns(&sandbox, &[("clear", "rm noise"), ("two", "echo 2 > a"), ("three", "echo 3 > a")]);

    pass_days(&sandbox, 90);
    assert!(sandbox.json(&["gc", "--yes"])["kept_past_limit"]["marked"].as_u64() > Some(1_000_000));
    sandbox.ok(&["rewind", "safe", "--yes"]);
    assert_eq!(sandbox.by_hand("cksum *"), then);

    sandbox.ok(&["mark", "-d", "safe"]);
    pass_days(&sandbox, 90);
    assert!(sandbox.json(&["gc", "--yes"])["bytes"].as_u64() < Some(1_000_000));
}

#[test]
fn a_rewind_can_end_just_before_a_turn_or_a_step() {
    let sandbox = Sandbox::new("echo 0 > a");
    turns(&sandbox, &[("one", "echo 1 > a")]);
    sandbox.by_hand("echo mine > a");
    turns(&sandbox, &[("two", "echo 2 > a"), ("three", "echo 3 > a")]);

    for (id, text) in [("s4", "2\n"), ("t2", "mine\n"), ("c1", "0\n")] {
        assert_says(
            &sandbox.ok(&["rewind", "--before", id, "--yes"]),
            &format!("Rewind to before {id}"),
        );
        assert_eq!(sandbox.read("a"), text);
    }
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(sandbox.read("a"), "mine\n");
}

#[test]
fn a_lock_file_that_goes_back_names_its_install() {
    let sandbox = Sandbox::new("mkdir web; echo 1 > web/pnpm-lock.yaml");
    turns(&sandbox, &[("add", "echo 2 > web/pnpm-lock.yaml")]);
    assert_says(
        &sandbox.ok(&["undo", "--yes"]),
        "web/pnpm-lock.yaml goes back, so run `pnpm install`",
    );
}
