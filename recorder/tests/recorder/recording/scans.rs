//! What a scan sees, for a call that is not understood and between turns.

use serde_json::json;

use super::{changes, is_stored, message, unknown, unknown_call};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn nested_repositories_and_small_ignored_files_come_back() {
    let sandbox = Sandbox::new(
        "mkdir -p .git lib/.git vendor/.git; printf '.env\nvendor\n' >.gitignore
         echo 1 | tee .env lib/a vendor/b",
    );
    let before = sandbox.tree();
    unknown(&sandbox, &sandbox.agent("one"), "echo 2 | tee .env lib/a vendor/b");
    assert_eq!(
        changes(&sandbox),
        ["observed mod .env", "observed mod lib/a", "observed mod vendor/b"]
    );
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn what_tools_make_and_what_is_past_a_limit_is_not_copied() {
    let sandbox = Sandbox::new(
        "mkdir .git data node_modules env ~/other; printf 'data\n*.db\n' >.gitignore; touch env/pyvenv.cfg
         for f in .git/a data/a node_modules/a env/a ../other/a large.db large.txt a; do echo $f >$f; done
         printf %0100d 1 >large.db; printf %0100d 2 >medium.txt; printf %0300d 3 >large.txt; ln -s ../other link",
    );
    sandbox.configure("max-ignored-file-size = 50\nmax-scanned-file-size = 200");
    let agent = sandbox.agent("one");
    agent.prompt("go");
    assert_eq!(unknown(&sandbox, &agent, "true"), ["", ""]);
    assert!(
        is_stored(&sandbox, "a\n")
            && is_stored(&sandbox, "data/a\n")
            && is_stored(&sandbox, &format!("{:0100}", 2))
    );
    let skipped = [".git/a\n", "node_modules/a\n", "env/a\n", "../other/a\n"];
    for content in
        skipped.map(String::from).into_iter().chain([format!("{:0100}", 1), format!("{:0300}", 3)])
    {
        assert!(!is_stored(&sandbox, &content), "{content}");
    }
}

#[test]
fn a_file_over_the_scans_cap_is_watched_and_is_copied_when_named() {
    let sandbox = Sandbox::new("seq 100 | tee a b");
    sandbox.configure("max-scanned-file-size = 50");
    let agent = sandbox.agent("one");
    let [_, after] = unknown(&sandbox, &agent, "echo >>a");
    assert_eq!(after, "takeback: a changed and cannot be taken back (too large to copy)");
    let before = sandbox.tree();
    assert_says(&message(agent.turn(&["rm b"])), "1 file changed +0 −100");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn removing_a_directory_that_is_not_scanned_is_said() {
    let sandbox =
        Sandbox::new("mkdir -p .git out; echo out >.gitignore; touch out/a package.json .git/HEAD");
    let [_, after] = unknown(&sandbox, &sandbox.agent("one"), "rm -r out .git");
    let gap = ".git, out were removed, and what they held was not watched";
    assert_says(&after, gap);
    assert_says(&sandbox.ok(&["log"]), gap);
}

#[test]
fn tracked_files_in_ignored_folders_are_scanned() {
    for version in [2, 3, 4] {
        let sandbox =
            Sandbox::new("mkdir -p out/deep dist; echo 1 | tee a package.json out/deep/b dist/c");
        if sandbox.bash("git init").status != 0 {
            return assert!(std::env::var_os("AUDIT_STRICT").is_none(), "git is missing");
        }
        sandbox.by_hand(&format!(
            "git add out; git add -N a; git update-index --index-version {version}
             printf 'out\ndist\n' >.git/info/exclude"
        ));
        unknown(&sandbox, &sandbox.agent("one"), "echo 2 | tee out/deep/b dist/c");
        assert_eq!(changes(&sandbox), ["observed mod out/deep/b"]);
    }
}

#[test]
fn files_that_an_ignore_rule_stops_hiding_were_not_created() {
    let sandbox = Sandbox::new("mkdir -p data/deep; echo 1 >data/deep/a; echo data >.gitignore");
    let (agent, before) = (sandbox.agent("one"), sandbox.tree());
    agent.prompt("go");
    unknown(&sandbox, &agent, "rm .gitignore");
    unknown(&sandbox, &agent, "true");
    agent.stop();
    assert_eq!(changes(&sandbox), ["observed del .gitignore"]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn rolling_back_an_ignore_rule_spares_what_it_hid() {
    let sandbox = Sandbox::new("touch .gitignore");
    let agent = sandbox.agent("one");
    agent.turn(&["echo data >.gitignore"]);
    sandbox.by_hand("mkdir data; echo mine >data/a");
    agent.turn(&["touch b"]);
    sandbox.ok(&["undo", "t1", "--yes"]);
    agent.prompt("go");
    unknown(&sandbox, &agent, "touch c");
    agent.stop();
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("cat .gitignore data/a; ls"), "mine\nb\ndata\n");
}

#[test]
fn a_call_cannot_hide_its_work_behind_a_new_ignore_rule() {
    let sandbox = Sandbox::new("mkdir src; echo 1 | tee src/a src/b");
    unknown(&sandbox, &sandbox.agent("one"), "echo src >.gitignore; echo 2 >src/a");
    assert_eq!(changes(&sandbox), ["observed new .gitignore", "observed mod src/a"]);
}

#[test]
fn a_change_that_keeps_size_and_mtime_is_seen() {
    let sandbox = Sandbox::new("echo 1 >a; touch -t 202001010000 a; sleep 0.05");
    let agent = sandbox.agent("one");
    unknown(&sandbox, &agent, "echo 2 >a; touch -t 202001010000 a");
    unknown(&sandbox, &agent, "touch a");
    assert_eq!(changes(&sandbox), ["observed mod a"]);
}

#[test]
fn the_home_directory_and_the_root_are_never_scanned() {
    for start in ["home", "root"] {
        let mut sandbox = Sandbox::new("mkdir ~/.git; echo private >~/a; echo named >~/b");
        sandbox.project = if start == "home" { sandbox.home.clone() } else { "/".into() };
        let agent = sandbox.agent("one");
        agent.prompt("go");
        assert_says(&unknown(&sandbox, &agent, "true")[0], "is never scanned");
        assert_eq!(unknown(&sandbox, &agent, "true"), ["", ""]);
        agent.write(sandbox.home.join("b").to_str().unwrap(), "new\n");
        assert_eq!(message(agent.stop()), "takeback: 1 file changed +1 −1");
        assert!(is_stored(&sandbox, "named\n") && !is_stored(&sandbox, "private\n"));
    }
}

#[test]
fn another_project_is_scanned_when_an_unknown_part_runs_there() {
    let sandbox = Sandbox::new("mkdir -p ~/other/.git ~/other/sub; echo 1 | tee a ~/other/b");
    let (agent, before) = (sandbox.agent("one"), sandbox.tree());
    let call = agent.call("Bash", json!({"command": "cd ../other/sub && mystery-tool"}));
    agent.around(call, || drop(sandbox.by_hand("rm a ~/other/b")));
    assert_eq!(changes(&sandbox), ["observed del ~/other/b", "observed del a"]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_workspace_is_the_top_level_above_where_the_conversation_began() {
    let mut sandbox = Sandbox::new("mkdir .git sub; echo 1 >a");
    let top = sandbox.project.clone();
    sandbox.project.push("sub");
    unknown(&sandbox, &sandbox.agent("one"), "rm ../a");
    assert_eq!(sandbox.json(&["status"])["workspace"], json!(top));
    assert_eq!(changes(&sandbox), ["observed del ~/project/a"]);
}

#[test]
fn changes_that_no_call_explains_are_external() {
    let sandbox = Sandbox::new("touch a b c");
    let agent = sandbox.agent("one");
    agent.turn(&[]);
    sandbox.by_hand("echo between-turns >a");
    agent.prompt("go");
    sandbox.by_hand("echo between-calls >b");
    agent.around(unknown_call(&agent), || drop(sandbox.by_hand("echo 1 >d")));
    sandbox.by_hand("rm c");
    assert_eq!(message(agent.stop()), "takeback: 1 file changed +1 −0");
    assert_eq!(
        changes(&sandbox),
        ["external mod a", "external mod b", "observed new d", "external del c"]
    );
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("ls; cat a b"), "a\nb\nbetween-turns\nbetween-calls\n");
}

#[test]
fn files_that_were_moved_in_from_outside_were_not_created() {
    let sandbox = Sandbox::new(
        "mkdir out src; echo out >.gitignore; echo 1 | tee package.json out/a src/b; touch -t 202001010000 */*",
    );
    let agent = sandbox.agent("one");
    let [_, after] = agent.around(unknown_call(&agent), || {
        // As if the call began an hour after the files were made.
        let journal = rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap();
        journal.execute("UPDATE calls SET time = time + 3600", []).unwrap();
        sandbox.by_hand("mv out kept; mv src moved");
    });
    assert_says(&message(after), "takeback: kept/a came from a place that was not watched");
    assert_says(&sandbox.takeback(&["undo", "--yes"]).stdout, "kept/a came from");
    assert_eq!(sandbox.by_hand("ls */*"), "kept/a\nsrc/b\n");
}

#[test]
fn a_copy_with_an_old_mtime_was_created() {
    let sandbox = Sandbox::new("touch -t 202001010000 ~/a");
    unknown(&sandbox, &sandbox.agent("one"), "cp -p ~/a .");
    assert_eq!(changes(&sandbox), ["observed new a"]);
}

#[test]
fn a_file_with_no_copy_that_is_only_moved_is_not_lost() {
    let sandbox = Sandbox::new("seq 100 >a");
    sandbox.configure("max-scanned-file-size = 50");
    let before = sandbox.tree();
    assert_eq!(unknown(&sandbox, &sandbox.agent("one"), "mv a b"), ["", ""]);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}
