//! On a disk that folds case and Unicode normalisation, as a Mac's does.
//!
//! Elsewhere these need `--include-ignored`, and such a disk as `TMPDIR`.

use serde_json::json;

use crate::property::{Random, setting};
use crate::sandbox::Sandbox;

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";
const SETUP: &str = "mkdir -p src/lib; seq 9 > src/a; seq 5 > src/lib/b; seq 20 > README";

fn project(setup: &str) -> Sandbox {
    let sandbox = Sandbox::new(&format!("{SETUP}; {setup}"));
    assert!(sandbox.project.join("readme").exists(), "TMPDIR must be on a disk that folds case");
    sandbox
}

/// An undo puts back all that the turn does, spellings included, and a redo does it again.
fn comes_back(sandbox: &Sandbox, what: &str, turn: impl FnOnce()) {
    let before = sandbox.tree();
    turn();
    let after = sandbox.tree();
    assert_ne!(before, after, "{what} changed nothing");

    for (verb, tree) in [("undo", &before), ("redo", &after), ("undo", &before)] {
        let reply = sandbox.takeback(&[verb, "--yes"]);
        let found = sandbox.tree();
        assert!(reply.status == 0 && found == *tree, "{what}: {reply:?}\n{:?}", found.keys());
    }
}

fn names(sandbox: &Sandbox) -> String {
    sandbox.by_hand("find * -type f | LC_ALL=C sort | xargs").trim().into()
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn commands_come_back_under_any_spelling() {
    let sandbox = project(&format!("echo 1 > {COMPOSED}; echo 2 > xaa; echo 3 > ../Notes"));
    for command in [
        "rm readme",
        "rm readme; echo new > ReadMe",
        "echo new > readme",
        "sed -i.bak s/1/one/ readme",
        "echo new >> SRC/LIB/B",
        "echo new > Src/new",
        "rm -r SRC",
        "rm -r SRC/*",
        "cd SRC && rm A",
        "rm ../PROJECT/src/a ../notes",
        "split -l 30 README X",
        "mv README t; mv t readme",
        "mv src t && mv t Src",
        "mv src t && mv t Src && rm SRC/a && echo new > SRC/c",
        "mv src/lib t && mv t src/Lib && mv src t && mv t SRC",
        "rm -r src; echo file > SRC",
        "rm README; mkdir readme; echo 1 > README/a",
        "rm -r src; ln -s README Src",
        &format!("rm {DECOMPOSED}"),
        &format!("echo new > {}", DECOMPOSED.to_uppercase()),
        &format!("mv {COMPOSED} t; mv t {DECOMPOSED}"),
    ] {
        let agent = sandbox.agent("one");
        comes_back(&sandbox, command, || drop(agent.turn(&[command])));
        if !command.contains("notes") {
            comes_back(&sandbox, command, || drop(agent.hidden_turn(command)));
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn a_direct_rename_comes_back() {
    let sandbox = project("");
    for (from, to) in [("README", "readme"), ("src", "Src"), ("src/lib", "SRC/LIB")] {
        // On Linux, `mv` takes the second for a move into the folder.
        let rename = format!("perl -e 'rename shift, shift' {from} {to}");
        for said in [&format!("mv {from} {to}"), "mystery-tool"] {
            let agent = sandbox.agent("one");
            comes_back(&sandbox, said, || {
                agent.prompt("rename it");
                let call = agent.call("Bash", json!({"command": said}));
                agent.around(call, || drop(sandbox.by_hand(&rename)));
                agent.stop();
            });
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn an_edit_tool_may_spell_any_part_otherwise() {
    let mut sandbox = project("");
    sandbox.project = sandbox.home.with_file_name("HOME").join("Project");
    for path in ["readme", "SRC/Lib/b", "SRC/new/c"] {
        let agent = sandbox.agent("one");
        comes_back(&sandbox, path, || {
            agent.prompt("write it");
            agent.write(path, "new");
            agent.stop();
        });
    }

    sandbox.agent("one").turn(&["rm readme"]);
    sandbox.project = sandbox.home.join("project");
    assert!(sandbox.ok(&["diff"]).contains("--- a/README\n"));
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn the_users_file_under_another_spelling_is_a_conflict() {
    for (command, own) in [
        ("rm README", "echo mine > readme"),
        ("rm -r src", "mkdir SRC; echo mine > SRC/A"),
        ("rm -r src", "echo mine > SRC"),
        ("echo 1 > new", "rm new; echo mine > NEW"),
        ("mv src t; mv t Src; rm Src/a", "echo mine > Src/A"),
        (&format!("rm {COMPOSED}"), &format!("echo mine > {DECOMPOSED}")),
    ] {
        let sandbox = project(&format!("echo 1 > {COMPOSED}"));
        sandbox.agent("one").turn(&[command]);
        sandbox.by_hand(own);

        let tree = sandbox.tree();
        let reply = sandbox.takeback(&["undo", "--yes"]);
        assert!(reply.status == 1 && sandbox.tree() == tree, "{command}; {own}: {reply:?}");
    }
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn later_work_survives_under_any_spelling() {
    for (command, own, expected) in [
        ("rm -r src", "mkdir SRC; echo 1 > SRC/c", "README SRC/a SRC/c SRC/lib/b"),
        ("echo 1 > new", "mv new t; mv t NEW", "README src/a src/lib/b"),
        ("echo 1 > ../new", "mv ../new t; mv t ../NEW", "README src/a src/lib/b"),
        ("rm src/a", "mv src t; mv t SRC", "README SRC/a SRC/lib/b"),
        ("mv src t; mv t Src", "echo 1 > Src/lib/c", "README src/a src/lib/b src/lib/c"),
        ("mv src t; mv t Src", "mv Src t; mv t src", "README src/a src/lib/b"),
        ("mv src t; mv t Src", "mv Src t; mv t SRC", "README src/a src/lib/b"),
    ] {
        let sandbox = project("");
        sandbox.agent("one").turn(&[command]);
        sandbox.by_hand(own);

        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(names(&sandbox), expected, "{command}; {own}");
        assert!(!sandbox.home.join("new").exists());
    }
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn half_of_a_rename_is_refused_even_by_force() {
    let sandbox = project("");
    sandbox.agent("one").turn(&["mv src t; mv t Src"]);

    let tree = sandbox.tree();
    let reply = sandbox.takeback(&["undo", "--yes", "--force", "--", "src/a"]);
    assert!(reply.status == 1 && sandbox.tree() == tree, "{reply:?}");
    assert!(reply.stderr.contains("Src is in its place"), "{reply:?}");
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn a_person_may_spell_a_path_otherwise() {
    let sandbox = project("");
    sandbox.agent("one").turn(&["rm -r README src/lib; echo new > src/a"]);

    let diff = sandbox.ok(&["diff", "--", "SRC/LIB/B"]);
    assert!(diff.contains("--- a/src/lib/b\n") && !diff.contains("README"), "{diff}");
    sandbox.ok(&["undo", "--yes", "--", "readme"]);
    assert_eq!(names(&sandbox), "README src/a");

    sandbox.ok(&["forget", "--yes", "Src/Lib"]);
    assert_eq!(sandbox.takeback(&["undo", "--yes", "t1"]).status, 3);
    assert_eq!(names(&sandbox), "README src/a");
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn an_exclusion_holds_under_any_spelling() {
    let files = format!("Key.PEM Private/a {DECOMPOSED} Public.pem");
    let sandbox = project(&format!("mkdir Private; for f in {files}; do echo was $f > $f; done"));
    sandbox.configure(&format!("exclude = ['*.pem', '!PUBLIC.*', '/PRIVATE', '{COMPOSED}']"));
    sandbox.agent("one").turn(&[&format!("rm {files}")]);

    sandbox.takeback(&["undo", "--yes"]);
    assert_eq!(names(&sandbox), "Public.pem README src/a src/lib/b");
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn a_file_without_a_copy_gets_its_spelling_back() {
    let sandbox = project("");
    sandbox.configure("max-scanned-file-size = 4\nmax-named-file-size = 4");
    for command in ["mv README t; mv t readme", "mv src t; mv t Src"] {
        comes_back(&sandbox, command, || drop(sandbox.agent("one").turn(&[command])));
        comes_back(&sandbox, command, || drop(sandbox.agent("one").hidden_turn(command)));
    }
}

#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn history_stays_with_a_project_that_is_renamed_by_case() {
    for goes_on in [false, true] {
        let sandbox = project("");
        let agent = sandbox.agent("one");
        agent.hidden_turn("rm README");
        sandbox.by_hand("cd ..; mv project t; mv t Project");
        if goes_on {
            agent.turn(&["rm src/a"]);
            sandbox.ok(&["undo", "--yes"]);
        }

        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(names(&sandbox), "README src/a src/lib/b");
    }
}

/// This needs no such disk.
#[test]
fn a_folder_that_the_user_has_renamed_back_is_not_removed() {
    let sandbox = Sandbox::new(SETUP);
    let before = sandbox.tree();
    sandbox.agent("one").turn(&["mv src code"]);
    sandbox.by_hand("mv code src");

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

fn random_command(random: &mut Random) -> String {
    let mut path = || {
        let names = ["src", "Src", "SRC", "a", "A", "lib", "LIB", "readme"];
        Vec::from_iter((0..=random.below(2)).map(|_| random.pick(&names))).join("/")
    };
    let (path, other, number) = (path(), path(), random.below(20));
    match random.below(7) {
        0 => format!("seq {number} > {path}"),
        1 => format!("rm -rf {path}"),
        2 => format!("rm -rf {path}; mkdir -p {path}; seq {number} > {path}/A"),
        3 => format!("rm -rf {path}; seq {number} > {path}"),
        4 => format!("mv {path} {other}"),
        5 => format!("cp -R {path} {other}"),
        _ => format!("mv {path} t && mv t {}", path.to_uppercase()),
    }
}

/// `TAKEBACK_SEED` is the first seed, and `TAKEBACK_HISTORIES` says how many are tried.
#[test]
#[cfg_attr(not(target_os = "macos"), ignore = "needs a disk that folds case")]
fn random_turns_come_back() {
    let first: u64 = setting("TAKEBACK_SEED", 1);
    for seed in first..first + setting("TAKEBACK_HISTORIES", 3) {
        let (sandbox, mut random) = (project(""), Random(seed));
        let (agent, mut story) = (sandbox.agent("one"), format!("TAKEBACK_SEED={seed}"));
        let mut trees = vec![sandbox.tree()];
        for _ in 0..6 {
            let commands = [(); 3].map(|()| random_command(&mut random));
            story += &format!("\n{commands:?}");
            if random.below(3) == 0 {
                story += " unread";
                agent.hidden_turn(&format!("{}; true", commands.join("; ")));
            } else {
                agent.turn(&commands.each_ref().map(String::as_str));
            }
            trees.push(sandbox.tree());
        }

        for turn in (1..trees.len()).rev().filter(|&turn| trees[turn] != trees[turn - 1]) {
            let reply = sandbox.takeback(&["undo", "--yes", &format!("t{turn}")]);
            let is_back = reply.status == 0 && sandbox.tree() == trees[turn - 1];
            assert!(is_back, "{story}\nt{turn}: {reply:?}");
        }
    }
}
