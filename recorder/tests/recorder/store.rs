//! The store is private and bounded.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::sandbox::Sandbox;

pub const MIB: u64 = 1 << 20;
pub const DAY_HOURS: i64 = 24;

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
pub fn bytes_on_disk(sandbox: &Sandbox) -> u64 {
    let files = store_files(sandbox).into_iter().filter(|it| !it.ends_with("journal.db-wal"));
    files.map(|it| it.metadata().unwrap().len()).sum()
}

pub fn journal(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.store.join("journal.db")).unwrap()
}

/// To the store, this is as if the clock were set so many hours ahead.
pub fn turn_clock(sandbox: &Sandbox, hours: i64) {
    let seconds = hours * 3600;
    let timed = ["steps", "turns", "calls", "sessions", "readings"];
    let mut updates = timed.map(|table| format!("UPDATE {table} SET time = time - ?")).to_vec();
    updates.push("UPDATE workspaces SET used = used - ?".into());
    updates
        .push("UPDATE settings SET value = value - ? WHERE name IN ('collected', 'swept')".into());
    for sql in updates {
        journal(sandbox).execute(&sql, [seconds]).unwrap();
    }

    for flag in fs::read_dir(sandbox.store.join("flags")).into_iter().flatten() {
        let flag = fs::File::open(flag.unwrap().path()).unwrap();
        let time = flag.metadata().unwrap().mtime() - seconds;
        flag.set_modified(UNIX_EPOCH + Duration::from_secs(time.cast_unsigned())).unwrap();
    }
}

/// The next hook finds that so many days have passed, and that the clock has said so for a while.
pub fn pass_days(sandbox: &Sandbox, days: i64) {
    turn_clock(sandbox, days * DAY_HOURS);
    sandbox.ok(&["gc", "--dry-run"]);
    turn_clock(sandbox, 2);
}

/// The titles of the project's steps, oldest first.
pub fn titles(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.json(&["log", "--all"]);
    let steps = log["steps"].as_array().into_iter().flatten();
    steps.map(|step| step["title"].as_str().unwrap().into()).collect()
}

/// Files of bytes that do not compress. They are outside the project, so no scan copies them.
pub fn with_noise(names: &str, bytes: u64) -> Sandbox {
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
fn a_clock_that_is_wrong_for_a_while_drops_nothing() {
    let contents = "SELECT (SELECT count(*) FROM known), (SELECT count(*) FROM calls)";
    for days in [400, -400] {
        let sandbox = Sandbox::new("echo a > a; echo b > b; echo c > c; echo d > d");
        let (agent, other) = (sandbox.agent("a"), sandbox.agent("other"));
        let before = sandbox.tree();
        agent.turn(&["rm a"]);
        other.prompt("take your time");
        other.send("PreToolUse", other.call("Bash", json!({"command": "rm d"})));

        turn_clock(&sandbox, days * DAY_HOURS);
        agent.turn(&["rm b"]);
        sandbox.hook("claude", "a failure that leaves a flag");
        let look = || {
            let rows = journal(&sandbox).query_row(contents, [], |row| <(i64, i64)>::try_from(row));
            (rows.unwrap(), sandbox.by_hand("ls $TAKEBACK_HOME/flags"))
        };
        let kept = look();
        assert_eq!(kept.0, (3, 1));
        sandbox.ok(&["gc"]);
        turn_clock(&sandbox, -days * DAY_HOURS);

        for _ in 0..4 {
            agent.turn(&[]);
            sandbox.ok(&["gc"]);
            turn_clock(&sandbox, 2);
        }
        assert_eq!(look(), kept, "{days}");
        for turn in ["t3", "t1"] {
            sandbox.ok(&["undo", turn, "--yes"]);
        }
        assert_eq!(sandbox.tree(), before, "{days}");
    }
}

#[test]
fn after_two_months_off_old_history_goes_within_hours() {
    let sandbox = Sandbox::new("touch a");
    let agent = sandbox.agent("a");
    agent.turn(&["rm a"]);
    turn_clock(&sandbox, 60 * DAY_HOURS);
    agent.turn(&["touch b"]);
    assert_eq!(titles(&sandbox), ["rm a", "touch b"]);

    turn_clock(&sandbox, 1);
    agent.turn(&[]);
    assert_eq!(titles(&sandbox), ["touch b"]);
}

#[test]
fn an_excluded_file_is_remembered_until_it_has_long_been_gone() {
    let sandbox = Sandbox::new("echo 1 > gone.pem; echo 22 > here.pem");
    sandbox.configure("exclude = ['*.pem']");
    let agent = sandbox.agent("a");
    let remembered = || {
        let sql = "SELECT count(*) FROM excluded";
        journal(&sandbox).query_row(sql, [], |row| row.get::<_, i64>(0)).unwrap()
    };
    agent.turn(&["rm gone.pem"]);

    for (days, expected) in [(2, 2), (20, 2), (20, 1), (40, 1)] {
        pass_days(&sandbox, days);
        agent.turn(&[]);
        assert_eq!(remembered(), expected, "after {days} more days");
    }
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
