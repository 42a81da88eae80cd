//! Restores are exact.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[track_caller]
fn check(setup: &str, commands: &[&str]) {
    Sandbox::new(setup).goes_there_and_back(commands);
}

#[test]
fn bytes_come_back_in_any_encoding() {
    let setup = r"printf 'caf\351\r\n' > latin; printf '\0\377\376\1' > binary; : > empty
                  printf '\357\273\277no end' > marked; head -c 300000 /dev/urandom > large";
    check(setup, &["rm latin binary empty marked large"]);
    check(setup, &["for f in latin binary empty marked large; do echo x >> $f; done"]);
}

#[test]
fn odd_names_come_back() {
    let setup = r#"mkdir d; cd d; touch -- -rf 'a b' $'new\nline' é "$(printf 'x%.0s' {1..255})""#;
    check(setup, &["rm -r d"]);
}

#[test]
fn modes_come_back() {
    let setup = "mkdir -m 700 d; mkdir -m 1777 e; echo 1 > d/key; echo 2 > run; echo 3 > fixed
                 chmod 600 d/key; chmod 4755 run; chmod 444 fixed";
    check(setup, &["rm -rf d e run fixed"]);
    check(setup, &["chmod -R 755 d e run fixed"]);
    check(setup, &["echo new > new; mv new d/key"]);
}

#[test]
fn a_read_only_directory_is_no_obstacle() {
    let sandbox = Sandbox::new("mkdir -p d/e; echo 1 > d/e/f; echo 2 > d/g; chmod 555 d/e d");
    sandbox.goes_there_and_back(&["echo more >> d/g"]);
    sandbox.goes_there_and_back(&["chmod -R u+w d; rm -r d"]);
}

#[test]
fn what_was_made_unreadable_comes_back() {
    for command in ["chmod 000 d/f", "chmod 000 d", "chmod 600 d"] {
        let sandbox = Sandbox::new("mkdir d; echo 1 > d/f");
        let before = sandbox.tree();
        sandbox.agent("one").turn(&[command]);
        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.tree(), before, "{command}");
    }
}

#[test]
fn symlinks_come_back_as_symlinks() {
    let setup = "echo 1 > ../outside; ln -s ../outside link; ln -s nowhere dangling";
    check(setup, &["rm link dangling"]);
    check(setup, &["echo 2 > link; echo 3 > dangling"]);
    check(setup, &["ln -sfn other link"]);
}

#[test]
fn every_kind_of_entry_can_replace_every_other() {
    let kinds = ["echo 1 > x", "mkdir x", "mkdir -p x/y; echo 2 > x/y/z", "ln -s .. x"];
    for (old, new) in kinds.iter().flat_map(|old| kinds.iter().map(move |new| (old, new))) {
        if old != new {
            check(old, &[&format!("rm -r x; {new}")]);
        }
    }
}

#[test]
fn a_moved_directory_is_in_one_place_only() {
    let setup = "mkdir -p dir/empty dir/sub; echo 1 > dir/sub/f; echo 2 > Name";
    check(setup, &["mv dir other"]);
    check(setup, &["mv dir other", "mkdir dir; mv other dir/inner"]);
    check(setup, &["mv Name name; mv dir DIR"]);
}

#[test]
fn two_edits_to_one_file_go_back_to_the_first_state() {
    let sandbox = Sandbox::new("echo first > f");
    let agent = sandbox.agent("one");
    agent.prompt("edit");
    agent.write("f", "middle\n");
    agent.write("f", "last\n");
    agent.stop();
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("f"), "first\n");
}

#[test]
fn thousands_of_removed_files_all_come_back() {
    let sandbox = Sandbox::new(
        "echo big > .gitignore; mkdir -p big/{1..30}
         for d in big/*; do for f in {1..100}; do echo $d $f > $d/$f; done; done",
    );
    let before = sandbox.tree();
    sandbox.agent("one").turn(&["rm -rf big"]);
    assert_says(&sandbox.ok(&["undo", "--dry-run"]), "big/9/99");
    let said = sandbox.ok(&["undo", "--yes"]);
    assert_says(&said, "3000 files went back");
    assert!(said.lines().count() < 50, "{said}");
    assert!(sandbox.tree() == before);
}

#[test]
fn a_restored_file_has_a_fresh_mtime() {
    let sandbox = Sandbox::new("echo 1 > a; echo 2 > b; touch -t 200101010000 a b");
    let mtime = |name| fs::metadata(sandbox.project.join(name)).unwrap().mtime();
    let old = mtime("a");
    sandbox.agent("one").turn(&["rm a; echo 3 > b; touch -t 200101010000 b"]);
    sandbox.ok(&["undo", "--yes"]);
    assert!(mtime("a") > old && mtime("b") > old);
}

#[test]
fn a_file_with_other_hard_links_is_rewritten_in_place() {
    let sandbox = Sandbox::new("echo old > f; ln f ../twin; ln f near");
    sandbox.goes_there_and_back(&["echo new > f"]);
    sandbox.by_hand("test f -ef ../twin && test f -ef near");
}

#[test]
fn a_hard_link_that_the_step_made_carries_nothing_to_its_source() {
    check("echo a > a; echo b > b", &["ln -f a b"]);
}

#[test]
fn a_symlink_in_a_directorys_place_is_never_followed() {
    let sandbox = Sandbox::new("mkdir d ../away; echo 1 > d/old; echo theirs > ../away/new");
    let agent = sandbox.agent("one");
    agent.turn(&["rm d/old; echo theirs > d/new"]);
    sandbox.agent("two").turn(&["rm -r d; ln -s ../away d"]);
    let refusal = sandbox.writes_nothing(&["undo", "t1", "--yes"], 1);
    assert_says(&refusal.stderr, "d is no longer a directory, because of `rm -r d;");
    sandbox.writes_nothing(&["undo", "t1", "--yes", "--force"], 3);
}

#[test]
fn only_what_the_step_created_is_removed() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").turn(&["mkdir -p d/e; touch d/e/made"]);
    sandbox.by_hand("echo mine > d/mine");
    assert_eq!(sandbox.planned(&["undo"]), "keep d, remove d/e, remove d/e/made");
    sandbox.ok(&["undo", "--yes", "--force"]);
    assert_eq!(sandbox.by_hand("find d"), "d\nd/mine\n");

    sandbox.by_hand("rm d/mine");
    assert_eq!(sandbox.planned(&["undo", "t1"]), "remove d");
}

#[test]
fn a_private_directory_that_is_needed_again_is_private_again() {
    let sandbox = Sandbox::new("mkdir -m 700 secret; echo 1 > secret/key");
    let (agent, before) = (sandbox.agent("one"), sandbox.tree());
    agent.turn(&["rm secret/key", "rmdir secret"]);
    sandbox.ok(&["undo", "s1", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn what_cannot_come_back_is_said_and_the_rest_does() {
    let sandbox = Sandbox::new("mkfifo pipe; echo 1 > f");
    sandbox.agent("one").turn(&["rm pipe f"]);
    sandbox.writes_nothing(&["undo", "--dry-run"], 3);
    let reply = sandbox.takeback(&["undo", "--yes"]);
    assert_says(&reply.stderr, "pipe was not taken back: it was a FIFO");
    assert_eq!((reply.status, sandbox.read("f")), (3, "1\n".into()));
}
