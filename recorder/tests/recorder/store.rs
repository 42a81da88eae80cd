//! The store is private and bounded.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::sandbox::Sandbox;

const MIB: u64 = 1 << 20;

/// All at and below `path`.
fn entries(path: &Path) -> Vec<PathBuf> {
    let below =
        fs::read_dir(path).into_iter().flatten().flat_map(|it| entries(&it.unwrap().path()));
    below.chain([path.to_owned()]).collect()
}

pub fn store_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    entries(&sandbox.store).into_iter().filter(|it| it.is_file()).collect()
}

/// Without the write-ahead log, which has a small limit of its own.
fn bytes_on_disk(sandbox: &Sandbox) -> u64 {
    let files = store_files(sandbox).into_iter().filter(|it| !it.ends_with("journal.db-wal"));
    files.map(|it| it.metadata().unwrap().len()).sum()
}

pub fn journal(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap()
}

/// Makes all that is recorded so many days older.
fn pass_days(sandbox: &Sandbox, days: u32) {
    let times = [
        "steps.time",
        "turns.time",
        "calls.time",
        "sessions.time",
        "workspaces.used",
        "settings.value",
    ];
    for (table, column) in times.map(|it| it.split_once('.').unwrap()) {
        let sql = format!("UPDATE {table} SET {column} = {column} - {days} * 86400");
        journal(sandbox).execute(&sql, []).unwrap();
    }
}

/// The titles of the project's steps, oldest first.
pub fn titles(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.json(&["log", "--all"]);
    let steps = log["steps"].as_array().into_iter().flatten();
    steps.map(|step| step["title"].as_str().unwrap().into()).collect()
}

/// Files of bytes that do not compress. They are outside the project, so no scan copies them.
fn with_noise(names: &str, bytes: u64) -> Sandbox {
    Sandbox::new(&format!("for it in {names}; do head -c {bytes} /dev/urandom > ../$it; done"))
}

#[test]
fn only_its_owner_can_read_it() {
    let sandbox = Sandbox::new("echo a > small; head -c 2000000 /dev/urandom > large");
    sandbox.by_hand("mkdir -m 777 $TAKEBACK_HOME");
    sandbox.agent("a").turn(&["rm small large"]);
    sandbox.hook("claude", "not JSON");
    sandbox.by_hand("chmod 755 $TAKEBACK_HOME");
    sandbox.ok(&["status"]);
    assert!(["objects", "errors.log"].iter().all(|it| sandbox.store.join(it).exists()));
    for path in entries(&sandbox.store) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn nothing_of_it_is_put_in_the_project_or_loose_in_the_home_directory() {
    for (place, fault) in [
        ("project/.store", "inside the project"),
        ("link/.store", "inside the project"),
        (".", "a directory of its own"),
    ] {
        let mut sandbox = Sandbox::new("ln -s project ../link");
        sandbox.store = sandbox.home.join(place);
        let before = sandbox.tree();
        let answer = sandbox.agent("a").prompt("do it").to_string();
        assert!(answer.contains(fault), "{answer}");
        assert!(sandbox.takeback(&["status"]).stderr.contains(fault));
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn equal_contents_are_kept_once() {
    for bytes in [MIB / 2, 2 * MIB] {
        let sandbox = with_noise("a", bytes);
        sandbox.by_hand("for it in 1 2 3 4; do cp ../a $it; done");
        sandbox.agent("a").turn(&["rm 1 2", "cp 3 5", "rm ../a"]);
        sandbox.ok(&["gc"]);
        assert!((bytes..bytes * 3 / 2).contains(&bytes_on_disk(&sandbox)));
    }
}

#[test]
fn old_turns_go_unasked_with_their_contents() {
    let sandbox = with_noise("old recent", 2 * MIB);
    let agent = sandbox.agent("a");
    agent.turn(&["rm ../old"]);
    pass_days(&sandbox, 2);
    let before = sandbox.tree();
    agent.turn(&["rm ../recent"]);
    assert_eq!(titles(&sandbox), ["rm ../old", "rm ../recent"]);
    pass_days(&sandbox, 29);
    agent.prompt("anything");
    assert_eq!(titles(&sandbox), ["rm ../recent"]);
    assert!(bytes_on_disk(&sandbox) < 3 * MIB);
    sandbox.ok(&["undo", "--yes"]);
    assert!(sandbox.tree() == before);
}

#[test]
fn the_size_cap_drops_the_oldest_unasked() {
    // As rows of the journal, and as files of their own.
    for bytes in [MIB * 3 / 4, 2 * MIB] {
        let sandbox = with_noise("1 2 3 4 5", bytes);
        let (agent, cap) = (sandbox.agent("a"), bytes * 7 / 2);
        sandbox.configure(&format!("max-store-size = {cap}"));
        for number in 1..=5 {
            agent.turn(&[&format!("rm ../{number}")]);
            assert!(bytes_on_disk(&sandbox) <= cap);
        }
        let titles = titles(&sandbox);
        assert!(
            titles.len() < 4 && titles.ends_with(&["rm ../4".into(), "rm ../5".into()]),
            "{titles:?}"
        );
        sandbox.ok(&["verify"]);
    }
}

#[test]
fn an_idle_workspace_gives_way_before_newer_history() {
    let mut sandbox = with_noise("1 2", 2 * MIB);
    sandbox.configure("max-store-size = '7 MiB'");
    sandbox.by_hand("head -c 4000000 /dev/urandom > scanned; mkdir ../other");
    sandbox.agent("idle").turn(&[]);
    pass_days(&sandbox, 10);
    sandbox.project = sandbox.home.join("other");
    sandbox.agent("a").turn(&["rm ../1"]);
    sandbox.agent("a").turn(&["rm ../2"]);
    assert_eq!(titles(&sandbox), ["rm ../1", "rm ../2"]);
    assert!(bytes_on_disk(&sandbox) < 5 * MIB);
}

#[test]
fn the_newest_turn_outlasts_the_cap_even_after_an_edit_by_hand() {
    let sandbox = with_noise("1", 2 * MIB);
    sandbox.agent("a").turn(&["rm ../1"]);
    sandbox.by_hand("echo mine > mine");
    sandbox.agent("a").prompt("anything");
    sandbox.configure("max-store-size = '1 MiB'");
    assert!(sandbox.ok(&["gc"]).contains("newest turn"));
    sandbox.ok(&["undo", "--yes"]);
    assert!(sandbox.home.join("1").exists());
}

#[test]
fn a_dry_run_of_gc_says_what_would_go() {
    let sandbox = with_noise("1 2 3 4", 2 * MIB);
    let agent = sandbox.agent("a");
    agent.turn(&["rm ../1", "touch a"]);
    for command in ["rm ../2", "rm ../3", "rm ../4"] {
        agent.turn(&[command]);
    }
    sandbox.configure("max-store-size = '5 MiB'");
    let text = sandbox.ok(&["gc", "--dry-run"]);
    assert!(text.contains("Would drop 3 steps") && text.contains("would hold 4.1 MiB"), "{text}");
    let mut foretold = sandbox.json(&["gc", "--dry-run"]);
    assert_eq!(foretold["workspaces"], json!([sandbox.project]));
    assert_eq!(titles(&sandbox).len(), 5);
    sandbox.ok(&["verify"]);
    foretold["applied"] = true.into();
    assert_eq!(sandbox.json(&["gc"]), foretold);
    assert_eq!(titles(&sandbox), ["rm ../3", "rm ../4"]);
}

#[test]
fn what_a_killed_hook_left_goes_unasked_and_files_of_others_stay() {
    let sandbox = Sandbox::new("");
    sandbox.agent("a").turn(&[]);
    sandbox.by_hand("cd $TAKEBACK_HOME; mkdir objects; echo a | tee objects/{draftAbc123,mine}");
    sandbox.agent("a").turn(&[]);
    assert_eq!(sandbox.by_hand("ls $TAKEBACK_HOME/objects"), "mine\n");
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let sandbox = Sandbox::new("echo a > a");
    sandbox.agent("a").turn(&["rm a"]);
    journal(&sandbox).pragma_update(None, "user_version", 1000).unwrap();
    journal(&sandbox).pragma_update(None, "application_id", 0x746b_0000 + 1000).unwrap();
    let before = fs::read(sandbox.store.join("journal.db")).unwrap();
    for command in [&["undo", "--yes"][..], &["gc"], &["verify"], &["forget", "a", "--yes"]] {
        let reply = sandbox.takeback(command);
        assert!(reply.status == 1 && reply.stderr.contains("needs a newer takeback"), "{reply:?}");
    }
    assert!(sandbox.agent("a").prompt("more").to_string().contains("needs a newer takeback"));
    assert!(fs::read(sandbox.store.join("journal.db")).unwrap() == before);
}
