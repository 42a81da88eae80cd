//! Names that are not UTF-8, and names and paths at and past the system's limits.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{Turn, WAYS, Way};
use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

const PATH_MAX: usize = 4096;

#[test]
fn names_that_are_not_utf8_come_back_and_stay_apart() {
    let setup =
        r"mkdir $'d\xff'; cd $'d\xff'; echo 1 > $'a\xfe'; echo 2 > $'a\xfd'; ln -s $'\xfc' l";
    for command in [r"rm -r $'d\xff'", r"mv $'d\xff' $'d\xfe'", r"echo 3 > $'d\xff/a\xfe'"] {
        for turn in Turn::each(setup, command) {
            assert_says(&turn.ok(&["log"]), r"d\xff/a\xfe");
            assert_says(&turn.ok(&["diff"]), r"d\377/a\376");
            turn.goes_back_and_forth();
        }
    }
}

#[test]
fn such_a_name_picks_what_is_taken_back() {
    for turn in Turn::each(r"touch $'a\xfe' $'a\xfd'", "rm a*") {
        let mut undo = turn.sandbox.takeback_command(&["undo", "--yes", "--"]);
        assert_eq!(reply(undo.arg(OsStr::from_bytes(b"a\xfe")), b"").status, 0);
        assert_eq!(turn.sandbox.by_hand("LC_ALL=C ls -b"), "a\\376\n");
    }
}

/// JSON cannot hold such a name, so a host sends U+FFFD for its odd bytes, or else no true JSON.
#[test]
fn a_name_that_the_host_cannot_spell_is_protected() {
    for odd in [&b"\xff"[..], "\u{fffd}".as_bytes()] {
        for action in [r#""command": "rm a?""#, r#""paths": ["a?"]"#, r#""command": "rm b""#] {
            let sandbox = Sandbox::unprivileged(r"mkdir $'d\xff'; touch $'d\xff'/{$'a\xff',b}");
            let before = sandbox.tree();
            let send = |event: &str| {
                let cwd = sandbox.project.display();
                let fields = format!(r#""session": "1", "call": "a", "cwd": "{cwd}/d?", {action}"#);
                let text = format!(r#"{{"event": "{event}", {fields}}}"#);
                let parts: Vec<&[u8]> = text.split('?').map(str::as_bytes).collect();
                assert!(sandbox.hook("generic", parts.join(odd))["message"].is_null());
            };
            send("before");
            sandbox.by_hand(if action.contains("rm b") { "rm d*/b" } else { "rm d*/a*" });
            send("after");
            let mut undo = sandbox.takeback_command(&["undo", "--yes", "-C"]);
            assert_eq!(reply(undo.arg(OsStr::from_bytes(b"d\xff")), b"").status, 0);
            assert_eq!(sandbox.tree(), before, "{action}");
        }
    }
}

#[test]
fn runs_in_two_such_workspaces_are_not_mixed_up() {
    let sandbox = Sandbox::unprivileged(r"mkdir $'\xfe' $'\xff'; touch $'\xfe/f' $'\xff/f'");
    let before = sandbox.tree();
    for arguments in [["run", "rm f"], ["undo", "--yes"]] {
        for name in [b"\xfe", b"\xff"] {
            let mut command = sandbox.takeback_command(&arguments);
            command.current_dir(sandbox.project.join(OsStr::from_bytes(name)));
            assert_eq!(reply(&mut command, b"").status, 0);
        }
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn names_of_255_bytes_come_back() {
    let [plain, wide] = ["x".repeat(255), "€".repeat(85)];
    let setup = format!("mkdir {wide}; echo 1 > {wide}/{plain}; ln -s {plain} {wide}/{wide}");
    for command in [format!("rm -r {wide}"), format!("mv {wide} {plain}")] {
        Turn::each(&setup, &command).for_each(|turn| turn.goes_back_and_forth());
    }
}

#[test]
fn a_name_that_no_file_can_have_costs_nothing_else() {
    let command = format!("touch {}; rm f", "x".repeat(256));
    Turn::each("echo 1 > f", &command).for_each(|turn| turn.goes_back_and_forth());
}

/// Makes a directory whose whole path has `length` bytes, and gives its path from the project.
fn deep_directory(sandbox: &Sandbox, length: usize) -> String {
    let room = length - sandbox.project.as_os_str().len() - "/deep/".len();
    let path = (1..room).map(|at| if at % 200 == 0 { '/' } else { 'x' }).chain(['x']);
    let path = format!("deep/{}", String::from_iter(path));
    sandbox.by_hand(&format!("mkdir -p {path}"));
    path
}

#[test]
fn the_longest_path_that_can_be_opened_comes_back() {
    for way in WAYS {
        let sandbox = Sandbox::unprivileged("");
        let name = "y".repeat(20);
        let deep = deep_directory(&sandbox, PATH_MAX - name.len() - "/f\0".len());
        sandbox.by_hand(&format!("echo 1 > {deep}/{name}f; ln -s f {deep}/{name}l"));
        Turn::of(sandbox, way, "rm -r deep").goes_back_and_forth();
    }
}

#[test]
fn a_file_that_leaves_no_room_for_a_draft_beside_it_is_said_to_stay_away() {
    let sandbox = Sandbox::unprivileged("");
    let deep = deep_directory(&sandbox, PATH_MAX - "/f\0".len());
    sandbox.by_hand(&format!("echo 1 > {deep}/f"));
    let turn = Turn::of(sandbox, Way::Named, "rm -r deep");
    let name = if cfg!(target_env = "musl") { "Filename" } else { "File name" };
    turn.goes_back_in_part(&format!("/f was not taken back: {name} too long"));
}

#[test]
fn a_change_past_the_longest_path_is_said() {
    let name = "y".repeat(20);
    for command in ["rm NAME", "echo 2 > NAME", "touch NAME.new", "rm NAME.d/f"] {
        for way in WAYS {
            let sandbox = Sandbox::unprivileged("echo 1 > near");
            let deep = deep_directory(&sandbox, PATH_MAX - 10);
            sandbox.by_hand(&format!("cd {deep}; mkdir {name}.d; echo 1 | tee {name} {name}.d/f"));
            let command = format!("rm near; cd {deep} && {}", command.replace("NAME", &name));
            let turn = Turn::of(sandbox, way, &command);
            turn.is_warned_of("could not be watched (its path is too long)", 0);
            assert!(turn.told.len() < PATH_MAX, "{}", turn.told);
            turn.ok(&["undo", "--yes"]);
            assert_eq!(turn.sandbox.read("near"), "1\n");
        }
    }
}

#[test]
fn a_tree_that_goes_past_the_longest_path_comes_back_as_far_as_it_can() {
    for way in WAYS {
        let sandbox = Sandbox::unprivileged("");
        let deep = deep_directory(&sandbox, PATH_MAX - 10);
        sandbox.by_hand(&format!("echo 1 > deep/f; cd {deep}; echo 2 > {}", "y".repeat(20)));
        let turn = Turn::of(sandbox, way, "rm -r deep");
        assert_says(&turn.told, "changed and cannot be taken back (its path is too long)");
        turn.goes_back_in_part("there is no copy from before: its path is too long");
        assert_eq!(turn.sandbox.by_hand(&format!("cat deep/f; ls {deep}")), "1\n");
    }
}
