//! What the user may not read or write.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::{Turn, WAYS, Way};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn the_recorder_runs_without_privileges() {
    let turn = Turn::of(Sandbox::unprivileged(""), Way::Named, "touch f");
    assert_ne!(fs::metadata(turn.sandbox.store.join("journal.db")).unwrap().uid(), 0);
}

#[test]
fn the_loss_of_an_unreadable_file_is_said_and_the_rest_comes_back() {
    for command in ["rm -f closed open", "echo 3 >> closed; rm open"] {
        for turn in Turn::each("echo 1 > closed; echo 2 > open; chmod 200 closed", command) {
            assert_says(&turn.told, "closed changed and cannot be taken back (not readable)");
            assert_says(&turn.ok(&["diff"]), "no copy from before (not readable)");
            let closed = || turn.sandbox.tree().remove(Path::new("project/closed"));
            let left = closed();
            turn.goes_back_in_part("closed was not taken back: there is no copy from before");
            assert_eq!(turn.sandbox.read("open"), "2\n");
            assert_eq!(closed(), left);
        }
    }
}

#[test]
fn an_unreadable_file_is_not_removed_without_a_copy() {
    for turn in Turn::each("", "echo 1 > new; chmod 000 new") {
        turn.goes_back_in_part("what is there now would be lost for good: not readable");
        assert_eq!(turn.sandbox.by_hand("chmod 600 new; cat new"), "1\n");
    }
}

#[test]
fn a_mode_that_closes_or_opens_goes_back() {
    let setup = "mkdir -p d/e; echo 1 > d/e/f; echo 2 > g; echo 3 > closed; chmod 000 closed";
    for command in [
        "chmod 000 g",
        "chmod 644 closed",
        "chmod 400 closed; mv closed opened",
        "chmod 000 d",
        "chmod 400 d",
        "chmod 100 d",
    ] {
        Turn::each(setup, command).for_each(|turn| turn.goes_back_and_forth());
    }
}

#[test]
fn read_only_files_and_directories_come_back() {
    let setup = "mkdir -p d/e; echo 1 > d/e/f; echo 2 > d/g; ln d/g twin; chmod -R a-w d";
    for command in [
        "chmod -R u+w d; rm -r d/e",
        "chmod u+w d/e/f; echo 3 > d/e/f; chmod u-w d/e/f",
        "chmod u+w d/g twin; echo 3 > d/g; chmod u-w d/g twin",
        "chmod u+w d; mkdir d/new; touch d/new/f; chmod -R a-w d",
        "touch new; chmod a-w .",
    ] {
        Turn::each(setup, command).for_each(|turn| turn.goes_back_and_forth());
    }
}

#[test]
fn what_is_named_in_a_directory_that_cannot_be_listed_goes_back() {
    let sandbox = Sandbox::unprivileged("mkdir d; echo 1 > d/f; chmod 300 d");
    let before = sandbox.tree();
    sandbox.takeback(&["run", "echo 2 > d/f; touch d/new; mystery-tool"]);
    assert_ne!(sandbox.tree(), before);
    sandbox.takeback(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_removal_of_a_closed_directory_is_said() {
    let setup = "mkdir d; echo 1 > d/f; chmod 000 d";
    for turn in Turn::each(setup, "chmod 700 d; rm -r d") {
        turn.is_warned_of("d was removed, and what it held was not watched", 3);
    }
}

#[test]
fn a_change_that_is_closed_in_is_said() {
    for turn in Turn::each("mkdir d; echo 1 > d/f", "echo 2 > d/f; chmod 000 d") {
        turn.is_warned_of("could not be watched (not readable)", 0);
    }
}

#[test]
fn what_came_out_of_a_closed_directory_is_not_removed() {
    let (setup, command) = ("mkdir d; echo 1 > d/f; chmod 000 d", "chmod 700 d; mv d e");
    for way in WAYS {
        let turn = Turn::doing(Sandbox::unprivileged(setup), way, command, |sandbox| {
            // As if the call began an hour after the file was made.
            let journal = rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap();
            journal.execute("UPDATE calls SET time = time + 3600", []).unwrap();
            sandbox.by_hand(command);
        });
        turn.is_warned_of("e/f came from a place that was not watched", 3);
        turn.run(&["undo", "--yes"], 3);
        assert_eq!(turn.sandbox.read("e/f"), "1\n");
    }
}

#[test]
fn what_a_closed_directory_hides_is_not_taken_for_deleted_or_new() {
    for mode in ["000", "400", "100"] {
        let setup = "mkdir d; echo 1 > d/f";
        for turn in Turn::each(setup, &format!("chmod -R {mode} d || true")) {
            assert!(!turn.ok(&["log"]).contains("del "));
        }
        let setup = format!("mkdir d; echo 1 > d/f; chmod {mode} d");
        Turn::each(&setup, "chmod -R u+rwX d").for_each(|turn| turn.goes_back());
    }
}

#[test]
fn an_undo_behind_a_directory_that_was_closed_since_is_exact_or_says_not() {
    for turn in Turn::each("mkdir -p d/e; echo 1 > d/e/f; echo 1 > d/g", "echo 2 | tee d/e/f d/g") {
        turn.sandbox.by_hand("chmod 000 d");
        turn.ok(&["undo", "--yes"]);
        assert_eq!(turn.sandbox.by_hand("stat -c %a d; chmod 700 d; cat d/e/f d/g"), "0\n1\n1\n");
    }
    for turn in Turn::each("mkdir -p d/e; echo 1 > d/e/f", "echo 2 > d/e/f") {
        turn.sandbox.by_hand("echo mine > d/e/f; chmod 000 d");
        turn.goes_back_in_part("f was not taken back");
        assert_eq!(turn.sandbox.by_hand("chmod 700 d; cat d/e/f"), "mine\n");
    }
}

/// Only root can give a file away, so this has nothing to check for anyone else.
#[test]
fn a_file_of_another_user_stays_theirs() {
    if !rustix::process::geteuid().is_root() {
        return;
    }
    for way in WAYS {
        let sandbox = Sandbox::unprivileged("mkdir theirs; echo 1 | tee shared theirs/ours");
        sandbox.by_hand("chmod 666 shared");
        for path in ["shared", "theirs"] {
            std::os::unix::fs::chown(sandbox.project.join(path), Some(0), Some(0)).unwrap();
        }
        let turn = Turn::of(sandbox, way, "echo 2 | tee shared theirs/ours");
        turn.goes_back_and_forth();
        assert_eq!(turn.sandbox.by_hand("stat -c %u:%g shared"), "0:0\n");
    }
}
