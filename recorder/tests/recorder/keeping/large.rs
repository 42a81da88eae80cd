//! Size is no reason to lose a file, or to store it twice.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use super::FILES;
use crate::sandbox::Sandbox;

/// Two files outside the project, so that no scan copies them.
const TWO_LARGE_FILES: &str =
    "mkdir ../data; for f in a b; do yes $f | head -c 17000000 > ../data/$f; done";
const THOSE_FILES: &str = "cd ..; find . -type f | sort | while read f; do echo $(ls -l $f | cut -d' ' -f1,2) $(cksum $f); done";

impl Sandbox {
    pub fn has_clones(&self) -> bool {
        let [original, clone] = ["original", "clone"].map(|name| self.home.with_file_name(name));
        fs::write(&original, "text").unwrap();
        reflink_copy::reflink(original, clone).is_ok()
    }

    fn has_objects(&self) -> bool {
        fs::read_dir(self.store.join("objects")).is_ok_and(|mut files| files.next().is_some())
    }
}

#[test]
fn what_is_only_removed_renamed_or_replaced_is_not_copied() {
    for command in ["rm -rf ../data", "mv ../data ../moved", "mv ../data/a ../data/b"] {
        let sandbox = Sandbox::new(TWO_LARGE_FILES);
        sandbox.comes_back(THOSE_FILES, || drop(sandbox.agent("one").turn(&[command])));
        assert!(!sandbox.has_objects(), "{command}");
    }
}

#[test]
fn no_program_meets_a_second_link() {
    let sandbox = Sandbox::new(TWO_LARGE_FILES);
    let links = || fs::metadata(sandbox.home.join("data/a")).unwrap().nlink();
    let agent = sandbox.agent("one");
    agent.prompt("go");
    let announce =
        |command: &str| agent.send("PreToolUse", agent.call("Bash", json!({"command": command})));

    // The user turns each of them down.
    announce("rm -r ../data");
    announce("gzip ../data/a");
    assert_eq!(links(), 1);
    agent.stop();
    assert_eq!(fs::metadata(sandbox.home.join("data/b")).unwrap().nlink(), 1);
}

#[test]
fn a_file_that_is_open_for_writing_is_copied() {
    let sandbox = Sandbox::new(TWO_LARGE_FILES);
    let before = sandbox.by_hand(THOSE_FILES);
    let open = fs::File::options().write(true).open(sandbox.home.join("data/a")).unwrap();
    sandbox.agent("one").turn(&["rm -r ../data"]);
    open.set_len(0).unwrap();

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand(THOSE_FILES), before);
}

#[test]
fn a_file_that_changes_in_part_costs_what_changed() {
    let sandbox = Sandbox::new("head -c 3000000 /dev/urandom > f");
    let agent = sandbox.agent("one");
    let mut versions = Vec::new();
    for command in [
        "seq 9 >> f",
        "seq 999 >> f",
        "printf x | dd of=f bs=1 seek=1500000 conv=notrunc",
        "seq 5 | cat - f > ../g; mv ../g f",
        "tail -c 2500000 f > ../g; mv ../g f",
    ] {
        versions.push(sandbox.by_hand(FILES));
        agent.turn(&[command]);
    }

    let stored = sandbox.stored_bytes();
    assert!(stored < 4_800_000, "{stored}");
    sandbox.ok(&["verify"]);
    while let Some(version) = versions.pop() {
        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.by_hand(FILES), version);
    }
}

#[test]
fn holes_stay_holes() {
    let sandbox = Sandbox::new("");
    let path = sandbox.project.join("f");
    sandbox.by_hand("printf middle | dd of=f bs=1 seek=3000000");
    fs::File::options().write(true).open(&path).unwrap().set_len(8_000_000).unwrap();
    let blocks = fs::metadata(&path).unwrap().blocks();

    sandbox.comes_back(FILES, || drop(sandbox.agent("one").turn(&[": > f"])));
    assert!(fs::metadata(&path).unwrap().blocks() <= blocks + 16);
}
