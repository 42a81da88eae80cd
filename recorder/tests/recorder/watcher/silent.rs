//! Changes of which no event tells.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use super::{assert_undone, warm_up, watched};
use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

#[test]
fn a_write_through_a_mapping_is_found_while_that_lasts() {
    let sandbox = watched("mkdir d; echo before | tee d/f ../g");
    let script = "import mmap; f, g = open('d/f', 'r+b'), open('../g', 'r+b'); m = mmap.mmap(g.fileno(), 0); print()
input(); m.close(); m = mmap.mmap(f.fileno(), 0); m[:6] = b'after!'; print(); input()";
    let mut python = sandbox.command("python3");
    python.args(["-uc", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = python.spawn().unwrap();
    let mut said = BufReader::new(server.stdout.take().unwrap()).lines();
    said.next();

    let agent = sandbox.agent("one");
    agent.prompt("go");
    agent.around(agent.call("Bash", json!({"command": "mystery-tool"})), || {
        writeln!(server.stdin.as_ref().unwrap()).unwrap();
        said.next();
    });
    assert_says(&agent.stop().to_string(), "1 file changed");
    server.wait().unwrap();
}

#[test]
fn a_write_through_another_hard_link_is_found() {
    let sandbox = watched("mkdir d e; echo 1 > d/f; echo 1 > d/g; ln d/f ../outside");
    let changed = |script| sandbox.agent("one").hidden_turn(script).to_string();
    assert_says(&changed("echo 2 >> ../outside"), "1 file changed");
    assert_says(&changed("ln d/g e/g; echo 2 >> e/g"), "2 files changed");
    assert_says(&changed("touch d/h; : >> d/h"), "1 file changed");
    assert_says(&changed("ln -f d/h e/g; echo 2 >> e/g"), "2 files changed");
}

#[test]
fn rules_from_outside_the_watched_folders_count() {
    let manifest = "git init -q; touch package.json; mkdir -p web/dist dist; echo 1 > dist/f";
    for (ignoring, no_longer) in [
        ("echo dist > .git/info/exclude", ": > .git/info/exclude"),
        ("mkdir -p ~/.config/git; echo dist > ~/.config/git/ignore", "rm ~/.config/git/ignore"),
        (
            "echo dist > ~/list; git config core.excludesFile ~/list",
            "git config --unset core.excludesFile",
        ),
        ("echo dist > .gitignore", "git add -f dist/f"),
        ("echo dist > .gitignore", "rm package.json"),
        ("touch dist/CACHEDIR.TAG", "rm dist/CACHEDIR.TAG"),
    ] {
        let sandbox = watched(&format!("{manifest}; {ignoring}"));
        sandbox.by_hand(no_longer);
        assert_undone(&sandbox, "echo 2 > dist/f");
    }
}

#[test]
fn a_project_in_the_place_of_another_is_watched_anew() {
    let mut sandbox = Sandbox::new("mkdir -p above/project/d; echo 1 > above/project/d/f");
    (sandbox.project, sandbox.watch) = (sandbox.project.join("above/project"), "always".into());
    warm_up(&sandbox);
    sandbox.by_hand("cd ../..; mv above old; cp -a old above");
    warm_up(&sandbox);
    assert_undone(&sandbox, "echo 2 > d/f");
}

#[test]
fn a_copy_that_the_store_has_dropped_is_made_again() {
    let sandbox = watched("mkdir d; echo 1 > d/f");
    let journal = rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap();
    journal.execute("UPDATE contents SET data = x'00'", []).unwrap();
    drop(journal);
    assert_eq!(sandbox.takeback(&["verify"]).status, 1);
    assert_undone(&sandbox, "echo 2 > d/f");
}

/// Runs `script` as root of namespaces of its own, where `turn COMMAND` prints a hidden turn's summary.
fn in_a_namespace(script: &str) -> String {
    let mut sandbox =
        Sandbox::new("mkdir -p d/e ../other; echo 1 | tee d/e/f g ../other/f ../single");
    sandbox.watch = "always".into();
    let script = format!(
        r#"takeback() {{ '{}' "$@"; }}
        hook() {{ echo '{{"event": "'$1'", "session": "1", "call": "a", "cwd": "'$PWD'"}}' | takeback hook generic; }}
        turn() {{ hook turn_start; hook before; eval "$1"; hook after; hook turn_end; }}
        {script}"#,
        env!("CARGO_BIN_EXE_takeback")
    );
    let mut unshare = sandbox.command("unshare");
    let reply = reply(unshare.args(["-Urmpf", "--mount-proc", "bash", "-ec", &script]), b"");
    assert_eq!(reply.status, 0, "{reply:?}");
    reply.stdout
}

#[test]
#[ignore = "needs user namespaces"]
fn mounts_are_followed_and_can_be_unmounted() {
    let said = in_a_namespace(
        "turn :; turn :; mount -t tmpfs none d/e; mount --bind ../single g; turn :; turn :
        turn 'echo 2 > d/e/new; echo 2 > ../single'; umount d/e; turn :; turn :
        turn 'echo 3 > d/e/f'",
    );
    let summaries = Vec::from_iter(said.lines().filter(|line| line.contains("changed")));
    assert!(summaries.len() == 2 && summaries[0].contains("2 files changed"), "{said}");
}

#[test]
#[ignore = "needs user namespaces"]
fn when_the_system_runs_out_of_watches_it_gives_its_own_back() {
    let said = in_a_namespace(
        "echo 3 > /proc/sys/user/max_inotify_watches; turn :; turn :
        turn 'echo 2 > d/e/f'; PATH= takeback doctor || true",
    );
    assert_says(&said, "1 file changed");
    assert_says(&said, "follows 0 folders");
    assert_says(&said, "the system has no inotify watches left");
}
