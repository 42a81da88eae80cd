//! Ignored data, and the bound on copies made just in case.

use super::FILES;
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn ignored_data_comes_back_from_code_that_cannot_be_read() {
    let sandbox = Sandbox::new(
        "mkdir -p uploads/2026 target; printf 'uploads\ntarget\n*.bin\n' > .gitignore
         seq 9 | tee uploads/2026/a target/notes; seq 400000 > model.bin",
    );
    sandbox.comes_back(FILES, || {
        drop(sandbox.agent("one").hidden_turn("rm -r uploads target; : > model.bin"))
    });
}

#[test]
fn the_config_file_has_the_last_word_on_what_is_rebuildable() {
    let sandbox = Sandbox::new(
        "mkdir dist scratch; printf 'dist\nscratch\n' > .gitignore; touch package.json dist/a scratch/b",
    );
    sandbox.configure("rebuildable = ['/scratch/', '!dist/']");
    sandbox.agent("one").hidden_turn("rm -r dist scratch");

    let undone = sandbox.takeback(&["undo", "--yes"]);
    assert_says(&undone.stdout, "scratch was removed, and what it held was not watched");
    assert_eq!((undone.status, sandbox.read("dist/a")), (3, String::new()));
}

#[test]
fn what_is_past_the_allowance_is_said_once_and_its_change_leaves_a_step() {
    let sandbox = Sandbox::new(
        "mkdir data; echo data > .gitignore; seq 900 > source; seq 9 > data/small; seq 1500 > data/large",
    );
    sandbox.configure("max-precaution-size = 8000");
    let agent = sandbox.agent("one");
    if sandbox.has_clones() {
        return assert!(agent.prompt("go").is_null());
    }
    let told = agent.prompt("go")["systemMessage"].to_string();
    assert_says(&told, "1 file of 6.2 KiB (data) will be copied only when a command names them");
    assert!(sandbox.agent("two").prompt("go").is_null());

    agent.hidden_turn("rm source data/*");
    let undone = sandbox.takeback(&["undo", "--yes"]);
    assert_says(
        &undone.stdout,
        "data/large  (there is no copy from before: past `max-precaution-size`",
    );
    assert_eq!(
        (undone.status, sandbox.by_hand("ls source data/*")),
        (3, "data/small\nsource\n".into())
    );
}

#[test]
fn files_past_the_allowance_are_moved_back_and_kept_for_a_redo() {
    for script in
        ["mv data moved", "mv data/a t; mv data/b data/a; mv t data/b", "seq 7000 > data/new"]
    {
        let sandbox = Sandbox::new(
            "mkdir data; echo data > .gitignore; seq 5000 > data/a; seq 6000 > data/b",
        );
        sandbox.configure("max-precaution-size = 100");
        sandbox.comes_back(FILES, || drop(sandbox.agent("one").hidden_turn(script)));
    }
}

#[test]
fn a_tools_marker_among_source_hides_nothing() {
    let sandbox = Sandbox::new(
        "mkdir c py; touch c/CMakeLists.txt c/CMakeCache.txt py/pyvenv.cfg; seq 9 | tee c/main.c py/app.py",
    );
    sandbox.comes_back(FILES, || drop(sandbox.agent("one").hidden_turn("rm c/main.c py/app.py")));
}

#[test]
fn changes_that_leave_the_same_states_are_said() {
    for (script, words) in [
        ("rm -r dist; sleep 0.05; mkdir dist", "dist was removed"),
        ("ln -f a b", "only the hard links of b"),
    ] {
        let sandbox = Sandbox::new(
            "mkdir dist; echo dist > .gitignore; touch package.json dist/a; seq 3 | tee a b",
        );
        sandbox.agent("one").hidden_turn(script);
        assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 3).stdout, words);
    }
}
