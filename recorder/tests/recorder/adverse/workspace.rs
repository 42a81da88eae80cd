//! A workspace that is gone.

use super::{Turn, Way};
use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

const SETUP: &str = "mkdir -m 700 d; echo 1 > d/f; echo 2 > g; chmod 750 .";

#[test]
fn one_that_a_call_removed_or_replaced_comes_back() {
    for command in [
        "rm -r ~/project",
        "cd; rm -r project; echo 3 > project",
        "cd; rm -r project; mkdir project; touch project/new",
    ] {
        Turn::each(SETUP, command).for_each(|turn| turn.goes_back_and_forth());
    }
}

#[test]
fn it_comes_back_for_a_shell_that_is_still_in_it() {
    let sandbox = Sandbox::unprivileged(SETUP);
    let (before, binary) = (sandbox.tree(), sandbox.takeback_command(&[]).get_program().to_owned());
    // The events have no `cwd`, so the hooks have only their own, which is gone.
    let script = r#"send() { echo '{"session": "1", "call": "a", '"$1}" | "$0" hook generic; }
        send '"event": "before", "command": "rm -r ~/project"'
        rm -r ~/project
        send '"event": "after"'
        send '"event": "turn_end"'
        "$0" status; "$0" diff --stat; "$0" undo --yes"#;
    let reply = reply(sandbox.command("bash").args(["-ec", script]).arg(binary), b"");
    assert_says(&reply.stdout, r#""message":"takeback: 2 files changed +0 −2""#);
    assert_eq!((reply.status, sandbox.tree()), (0, before), "{reply:?}");
}

#[test]
fn a_repository_that_only_a_scan_saw_is_said_to_be_lost() {
    let sandbox = Sandbox::unprivileged("mkdir .git; touch .git/HEAD; echo 1 > f");
    let turn = Turn::of(sandbox, Way::Scanned, "rm -r ~/project");
    turn.is_warned_of(".git was removed, and what it held was not watched", 3);
    turn.run(&["undo", "--yes"], 3);
    assert_eq!(turn.sandbox.by_hand("ls -A"), "f\n");
}

#[test]
fn one_that_the_user_removed_is_not_made_again_by_an_undo_but_by_a_rewind() {
    for turn in Turn::each(SETUP, "echo 3 > g") {
        let after = turn.sandbox.tree();
        turn.sandbox.by_hand("rm -r ~/project");
        assert_says(&turn.ok(&["status"]), "1 file changed");
        assert_says(&turn.run(&["undo", "--yes"], 1), "later changes are in the way");
        assert!(!turn.sandbox.project.exists());
        turn.ok(&["rewind", "t1", "--yes"]);
        assert_eq!(turn.sandbox.tree(), after);
    }
}

#[test]
fn recording_goes_on_without_it() {
    for turn in Turn::each(SETUP, "rm -r ~/project") {
        let agent = turn.sandbox.agent("one");
        agent.turn(&["mkdir ~/project; echo new > ~/project/new"]);
        assert!(!turn.sandbox.store.join("errors.log").exists());
        turn.ok(&["undo", "--yes"]);
        assert!(!turn.sandbox.project.exists());
        turn.goes_back();
    }
}
