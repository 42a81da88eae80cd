//! A store that a release has written opens, whole, in every later one.
//!
//! Each folder in `released/` is such a store. Never change one. For a new format, add one with
//! `cargo test -p takeback --test recorder -- --ignored released::write`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, Tree};
use crate::store::{journal, store_files};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorder/released");
const CONFIG: &str = "keep-days = 100000\nexclude = ['*.pem']";

/// Something in each kind of state.
const SETUP: &str = r"umask 022; mkdir -p tree/empty; echo 1 > tree/file; ln -s file tree/link
    seq 300 > text; echo 2 > script; yes | head -c 2000000 > large; echo 3 > key.pem; echo 4 > open";
const FIRST_TURN: [&str; 3] = ["rm -r tree large", "echo more >> text", "chmod 755 script"];
const BY_HAND: &str = "umask 022; echo mine > mine";
const UNDONE_TURN: &str = "echo again >> text";
const LOSS: &str = "rm key.pem";
const INTERRUPTED: &str = "echo changed > open";

/// A store holds absolute paths. Each project's is of one length, so that swapping it moves no byte.
const ROOT_BYTES: usize = 128;

fn padded(start: &Path) -> String {
    format!("{:x<ROOT_BYTES$}", start.join("project-").display().to_string())
}

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new("");
    sandbox.project = padded(&sandbox.home).into();
    fs::create_dir(&sandbox.project).unwrap();
    sandbox.configure(CONFIG);
    sandbox.by_hand(SETUP);
    sandbox
}

fn copy(from: &Path, to: &Path, [old, new]: [&str; 2]) {
    let mut bytes = fs::read(from).unwrap();
    while let Some(at) = bytes.windows(ROOT_BYTES).position(|it| it == old.as_bytes()) {
        bytes[at..][..ROOT_BYTES].copy_from_slice(new.as_bytes());
    }
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::write(to, bytes).unwrap();
}

#[test]
#[ignore = "it adds a store for a new format"]
fn write() {
    let sandbox = sandbox();
    let agent = sandbox.agent("conversation");
    agent.turn(&FIRST_TURN);
    sandbox.ok(&["review", "--keep-all"]);
    sandbox.by_hand(BY_HAND);
    agent.turn(&[LOSS]);
    agent.turn(&[UNDONE_TURN]);
    agent.prompt("be interrupted");
    sandbox.ok(&["undo", "--yes"]);
    agent.send("PreToolUse", agent.call("Bash", json!({"command": INTERRUPTED})));
    let log = sandbox.store.with_file_name("log.json");
    fs::write(&log, format!("{:#}\n", sandbox.json(&["log", "--all"]))).unwrap();

    let db = journal(&sandbox);
    let format: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    // This leaves no old bytes in free space, and closing moves the log into the journal.
    db.execute_batch("VACUUM").unwrap();
    drop(db);
    let folder = Path::new(STORES).join(format!("format-{format}"));
    fs::create_dir(&folder).unwrap();
    let roots = [padded(&sandbox.home), padded(Path::new("/"))];
    for file in store_files(&sandbox).iter().chain([&log]) {
        let name = file.strip_prefix(log.parent().unwrap()).unwrap();
        copy(file, &folder.join(name), [&roots[0], &roots[1]]);
    }
}

/// Later releases may add fields.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, it)| includes(&now[name], it)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

/// Puts a released store, and the files that it knows, into a sandbox. Gives the tree before its first turn.
pub fn unpack(name: &str) -> (Sandbox, Tree) {
    let mut sandbox = sandbox();
    sandbox.by_hand(&format!("{BY_HAND}; {LOSS}"));
    let at_the_start = sandbox.tree();
    sandbox.by_hand(&FIRST_TURN.join(";"));

    let folder = Path::new(STORES).join(name);
    let store = std::mem::replace(&mut sandbox.store, folder.clone());
    let roots = [padded(Path::new("/")), padded(&sandbox.home)];
    for file in store_files(&sandbox) {
        let name = file.strip_prefix(&folder).unwrap();
        copy(&file, &store.with_file_name(name), [&roots[0], &roots[1]]);
    }
    sandbox.store = store;
    (sandbox, at_the_start)
}

/// The store must be whole: its history, its open call, its notes and its contents.
pub fn check(sandbox: &Sandbox, at_the_start: &Tree) {
    sandbox.ok(&["verify"]);
    let then = fs::read_to_string(sandbox.store.with_file_name("log.json")).unwrap();
    let then = then.replace("external: no call explains it", "you");
    let now = sandbox.json(&["log", "--all"]);
    assert!(includes(&now, &serde_json::from_str(&then).unwrap()), "{now:#}");
    let unreviewed = sandbox.json(&["review", "--stat"]).to_string();
    assert!(unreviewed.contains("key.pem") && !unreviewed.contains("script"), "{unreviewed}");

    // As if the interrupted call had begun just now.
    journal(sandbox).execute("UPDATE calls SET time = unixepoch()", []).unwrap();
    sandbox.by_hand(INTERRUPTED);
    let note = sandbox.agent("conversation").prompt("go on").to_string();
    assert!(note.contains("text"), "the model was not told of the undo: {note}");
    sandbox.ok(&["redo", "--yes"]);
    assert!(sandbox.read("text").ends_with("more\nagain\n"));
    let undo = sandbox.takeback(&["undo", "c1", "--yes"]);
    assert!(undo.status == 3 && undo.stderr.contains("excluded"), "{undo:?}");
    assert!(sandbox.tree() == *at_the_start);
}

#[test]
fn each_released_store_gives_its_history_and_its_files_back() {
    let folders: Vec<_> =
        fs::read_dir(STORES).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let (sandbox, at_the_start) = unpack(folder.to_str().unwrap());
        check(&sandbox, &at_the_start);
    }
}

#[test]
fn many_processes_may_meet_an_earlier_format_at_once() {
    let (sandbox, at_the_start) = unpack("format-1");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| sandbox.ok(&["status"]));
        }
    });
    check(&sandbox, &at_the_start);
}

#[test]
fn a_migrated_journal_keeps_its_tables_in_place_when_it_is_rewritten() {
    let (sandbox, _) = unpack("format-1");
    sandbox.ok(&["forget", "large", "--yes"]);
    sandbox.ok(&["verify"]);
}

#[test]
fn a_damaged_journal_of_an_earlier_format_is_repaired() {
    let (sandbox, at_the_start) = unpack("format-1");
    sandbox.by_hand("dd if=/dev/zero of=$TAKEBACK_HOME/journal.db bs=4096 count=1 conv=notrunc");

    let reply = sandbox.takeback(&["verify"]);
    assert!(reply.status == 1 && reply.stdout.contains("all of its history"), "{reply:?}");
    check(&sandbox, &at_the_start);
}
