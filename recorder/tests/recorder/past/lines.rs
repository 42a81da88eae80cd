//! `show`, `blame`, ranges and `log -p`.

use super::{assert_refused, column, turns};
use crate::property::Random;
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// `a` gets a new second line, becomes `b`, and gets a new fourth. The user changes the fifth.
fn renamed_file() -> Sandbox {
    let sandbox = Sandbox::new("seq 6 > a; echo still > other");
    turns(&sandbox, &[("say two", "sed -i.0 s/2/two/ a; rm a.0"), ("rename", "mv a b")]);
    sandbox.by_hand("sed -i.0 s/5/five/ b; rm b.0");
    turns(&sandbox, &[("say four", "sed -i.0 s/4/four/ b; rm b.0; echo new > c")]);
    sandbox
}

#[test]
fn a_file_is_shown_as_it_was_under_any_of_its_names() {
    let sandbox = renamed_file();
    for words in [&["t1:a"][..], &["t1:b"], &["t2:./b"], &["t1", "a"], &["a", "s1"]] {
        assert_eq!(sandbox.ok(&[&["show"], words].concat()), "1\ntwo\n3\n4\n5\n6\n", "{words:?}");
    }
    assert_eq!(sandbox.ok(&["show", "t3:b"]), sandbox.read("b"));
    assert_eq!(sandbox.json(&["show", "t1:other"])["text"], "still\n");
    assert_says(&sandbox.ok(&["show", "t1"]), "+two");

    assert_refused(&sandbox, &["show", "t1:c"], "there is no c after t1");
    assert_refused(&sandbox, &["show", "t2:a"], "there is no a after t2");
    assert_refused(&sandbox, &["show", "t9:a"], "there is no t9");
    assert_refused(&sandbox, &["show", "t1:typo"], "nothing is recorded of typo");
}

#[test]
fn what_is_shown_is_exact_or_refused() {
    let sandbox =
        Sandbox::new("head -c 3000000 /dev/urandom > large; cp large ../copy; echo 1 > key");
    sandbox.configure("exclude = ['key']");
    turns(&sandbox, &[("look", "true"), ("clear", "rm large; echo 2 > key")]);

    sandbox.by_hand(&format!("{} show t1:large | cmp - ../copy", env!("CARGO_BIN_EXE_takeback")));
    assert_refused(&sandbox, &["blame", "t1:large"], "binary");
    assert_eq!(sandbox.takeback(&["show", "t1:key"]).status, 1);
}

#[test]
fn blame_follows_renames_and_knows_the_user() {
    let sandbox = renamed_file();
    sandbox.by_hand("printf '\\033[2J\\n' >> b");

    let blame = sandbox.json(&["blame", "b"]);
    assert_eq!(column(&blame["lines"], "turn"), "- t1 - t3 - - -");
    assert_eq!(column(&blame["steps"], "kind"), "call external call external");
    let text = sandbox.ok(&["blame", "b"]);
    assert_says(&text, "t1   say two   2  two\n-              3  3\n");
    assert_says(&text, "you            7  \\u{1b}[2J\n");
    assert_eq!(column(&sandbox.json(&["blame", "t2:b"])["lines"], "turn"), "- t1 - - - -");
}

#[test]
fn lines_that_an_undo_brings_back_keep_their_author() {
    let sandbox = Sandbox::new("seq 2 > a");
    turns(&sandbox, &[("add", "echo 3 >> a"), ("wreck", "rm a")]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(column(&sandbox.json(&["blame", "a"])["lines"], "turn"), "- - t1");
}

#[test]
fn blame_names_the_turn_that_wrote_each_line() {
    let sandbox = Sandbox::new("");
    let (agent, mut random, mut lines) = (sandbox.agent("a"), Random(7), Vec::<String>::new());
    for turn in 1..=25 {
        for number in 0..=random.below(4) {
            lines.insert(random.below(lines.len() + 1), format!("t{turn} {number}\n"));
        }
        lines.remove(random.below(lines.len()));
        agent.prompt("go");
        agent.write("f", lines.concat());
        agent.stop();
    }

    let expected = Vec::from_iter(lines.iter().filter_map(|line| line.split(' ').next()));
    assert_eq!(column(&sandbox.json(&["blame", "f"])["lines"], "turn"), expected.join(" "));
}

#[test]
fn a_range_is_a_patch_from_one_moment_to_the_other() {
    let sandbox = renamed_file();
    let files = &sandbox.json(&["diff", "t1..t3"])["files"];
    assert_eq!([column(files, "change"), column(files, "added")], ["ren new", "2 1"]);
    for name in ["a", "b"] {
        assert_eq!(column(&sandbox.json(&["diff", "t1..t3", name])["files"], "change"), "ren");
    }

    sandbox.by_hand("echo later >> other");
    let (now, takeback) = (sandbox.tree(), env!("CARGO_BIN_EXE_takeback"));
    assert_says(&sandbox.ok(&["diff", "t3.."]), "+later");
    sandbox.by_hand(&format!("{takeback} diff t3..t1 | git apply"));
    assert_eq!(sandbox.by_hand("ls; cat a"), "a\nother\n1\ntwo\n3\n4\n5\n6\n");
    sandbox.by_hand(&format!("{takeback} diff t1..t3 | git apply"));
    assert_eq!(sandbox.tree(), now);
    assert_refused(&sandbox, &["undo", "t1..t3"], "only `diff` and `log` take a range");
}

#[test]
fn the_log_of_a_file_has_its_lines_under_all_its_names() {
    let sandbox = renamed_file();
    let log = sandbox.ok(&["log", "-p", "b"]);
    for part in ["say two", "+two", "rename from a", "+five", "+four"] {
        assert_says(&log, part);
    }
    assert!(!log.contains("+new"), "{log}");

    let steps = &sandbox.json(&["log", "-p", "t2"])["steps"];
    assert_eq!(
        (column(steps, "id"), column(&steps[0]["files"], "change")),
        ("s2".into(), "ren".into())
    );
    assert_eq!(column(&sandbox.json(&["log", "t2..t3"])["steps"], "id"), "s3 s4");
}

#[test]
fn a_path_needs_no_dashes_and_may_look_like_an_id() {
    let sandbox = Sandbox::new("");
    turns(&sandbox, &[("make", "touch one t7 t1; echo x > two")]);
    assert_eq!(column(&sandbox.json(&["diff", "two"])["files"], "added"), "1");

    sandbox.ok(&["undo", "one", "t7", "--yes"]);
    assert_eq!(sandbox.by_hand("ls"), "t1\ntwo\n");
    sandbox.ok(&["redo", "one", "--yes"]);
    sandbox.ok(&["undo", "t1", "two", "--yes"]);
    assert_eq!(sandbox.by_hand("ls"), "one\nt1\n");
    assert_refused(&sandbox, &["undo", "typo", "--yes"], "typo does not exist");
}

#[test]
fn lines_that_leave_and_return_within_a_turn_keep_their_authors() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("one");
    agent.turn(&["seq 2 > f"]);
    agent.turn(&[": > f", "seq 2 > f"]);
    agent.turn(&["rm f", "seq 3 > f"]);

    let blame = sandbox.json(&["blame", "f"]);
    let turns = Vec::from_iter(blame["lines"].as_array().unwrap().iter().map(|line| &line["turn"]));
    assert_eq!(turns, ["t1", "t1", "t3"]);
}
