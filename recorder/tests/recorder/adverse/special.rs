//! FIFOs and sockets. To open one would be to wait for ever.

use std::os::unix::fs::lchown;
use std::os::unix::net::UnixListener;

use super::{Turn, WAYS};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// `d` holds a FIFO, a socket and a file.
fn furnished() -> Sandbox {
    let sandbox = Sandbox::unprivileged("mkdir d; mkfifo d/pipe; echo 1 > d/f");
    let socket = sandbox.project.join("d/socket");
    UnixListener::bind(&socket).unwrap();
    lchown(&socket, sandbox.by_hand("id -u").trim().parse().ok(), None).unwrap();
    sandbox
}

#[test]
fn those_that_a_call_leaves_alone_are_no_obstacle() {
    for way in WAYS {
        Turn::of(furnished(), way, "chmod -R u+x d").goes_back_and_forth();
    }
}

#[test]
fn removed_ones_are_said_to_be_lost() {
    for way in WAYS {
        let turn = Turn::of(furnished(), way, "rm -r d");
        assert_says(&turn.ok(&["diff"]), "d/socket (del) is not in this patch: a FIFO, a socket");
        let said = turn.run(&["undo", "--yes"], 3);
        for name in ["pipe", "socket"] {
            assert_says(&said, &format!("{name} was not taken back: it was a FIFO, a socket"));
        }
        assert_eq!(turn.sandbox.by_hand("ls d; cat d/f"), "f\n1\n");
    }
}

#[test]
fn moved_ones_are_not_destroyed() {
    for way in WAYS {
        let turn = Turn::of(furnished(), way, "mv d e");
        turn.goes_back_in_part("e/socket was not taken back");
        turn.sandbox.by_hand("test -p e/pipe && test -S e/socket && test -f d/f && ! test -e e/f");
    }
}

#[test]
fn one_that_a_call_made_goes_and_the_file_that_it_replaced_comes_back() {
    Turn::each("echo 1 > f", "rm f; mkfifo f g").for_each(|turn| turn.goes_back());
}

#[test]
fn one_that_has_taken_a_files_place_since_is_in_the_way() {
    for turn in Turn::each("echo 1 > f", "echo 2 > f") {
        turn.sandbox.by_hand("rm f; mkfifo f");
        turn.sandbox.writes_nothing(&["undo", "--yes"], 1);
    }
}

#[test]
fn one_in_the_place_of_settings_or_a_script_is_not_waited_for() {
    let setup = "mkdir -p .git/info; echo 1 > f
                 mkfifo .gitignore script .git/{HEAD,index,config,commondir,info/exclude}";
    Turn::each(setup, "rm f").for_each(|turn| turn.goes_back());
    let command = "bash script; source script; xargs rm < script; rm $(cat script)";
    let sandbox = Sandbox::unprivileged(setup);
    let agent = sandbox.agent("one");
    let call = agent.call("Bash", serde_json::json!({"command": command}));
    agent.around(call, || drop(sandbox.by_hand("rm f")));
    assert_eq!(sandbox.planned(&["undo"]), "restore f");
}
