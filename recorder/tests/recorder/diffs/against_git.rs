//! Random turns: git applies the patch in both directions, and counts as we do.
//!
//! `TAKEBACK_SEED` is the first seed, and `TAKEBACK_HISTORIES` says how many are tried.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::property::{Random, setting};
use crate::sandbox::{Entry, Sandbox};

const NAMES: [&[u8]; 9] =
    [b"a", b"b", b"a.b", b"c d", b"end ", b"q\"\\", b"t\tn\n", "é".as_bytes(), b"-x b"];
const ODD_LINES: [&[u8]; 8] =
    [b"\n", b"}\n", b"crlf\r\n", b"\xe9\n", b"-- a/a\n", b"@@ -1 +1 @@\n", b"\\ No\n", b" \n"];
/// The repository is beside the project, so that it is no part of what is recorded.
const GIT: &str = "export GIT_DIR=~/git GIT_WORK_TREE=$PWD; set -e;";
const TREE: &str = "git add -A; git write-tree";

struct Editor<'s> {
    sandbox: &'s Sandbox,
    random: Random,
}

impl Editor<'_> {
    fn line(&mut self) -> Vec<u8> {
        match self.random.below(4) {
            0 => ODD_LINES[self.random.below(ODD_LINES.len())].into(),
            _ => format!("{}{}\n", "word ".repeat(self.random.below(18)), self.random.below(99))
                .into(),
        }
    }

    /// Up to `most` lines come or go, and perhaps the last newline.
    fn edited(&mut self, text: &[u8], most: usize) -> Vec<u8> {
        let mut lines: Vec<_> = text.split_inclusive(|&it| it == b'\n').map(Vec::from).collect();
        for _ in 0..self.random.below(most) {
            let at = self.random.below(lines.len() + 1);
            match at < lines.len() && !text.is_empty() && self.random.below(2) == 0 {
                true => drop(lines.remove(at)),
                false => lines.insert(at, self.line()),
            }
        }
        let mut text = lines.concat();
        text.pop_if(|_| self.random.below(5) == 0);
        text
    }

    /// A path with nothing at it. What was in its way is gone.
    fn cleared_path(&mut self) -> PathBuf {
        let mut path = self.sandbox.project.clone();
        for _ in 0..=self.random.below(2) {
            path.push(OsStr::from_bytes(NAMES[self.random.below(NAMES.len())]));
            fs::remove_file(&path).ok();
            fs::create_dir_all(&path).unwrap();
        }
        fs::remove_dir_all(&path).unwrap();
        path
    }

    fn create(&mut self) {
        let (path, most) = (self.cleared_path(), [1, 5, 60, 60][self.random.below(4)]);
        match self.random.below(6) {
            0 => symlink(self.random.pick(&["nowhere", "no where"]), path).unwrap(),
            _ => fs::write(path, self.edited(b"", most)).unwrap(),
        }
    }

    fn change(&mut self) {
        let mut tree = self.sandbox.tree();
        tree.retain(|path, it| path.starts_with("project") && !matches!(it, Entry::Dir { .. }));
        let place = self.random.below(tree.len() + 1);
        let Some((path, entry)) = tree.into_iter().nth(place) else { return self.create() };
        let path = self.sandbox.home.join(path);
        match (self.random.below(8), entry) {
            (0, _) => self.create(),
            (1, _) => fs::remove_file(path).unwrap(),
            (2, Entry::File { mode, .. }) => set_mode(&path, mode ^ 0o111),
            (3 | 4, Entry::File { bytes, .. }) => fs::write(path, self.edited(&bytes, 9)).unwrap(),
            (5 | 6, Entry::File { bytes, mode }) => {
                fs::remove_file(path).unwrap();
                let (path, most) = (self.cleared_path(), 1 + self.random.below(20));
                fs::write(&path, self.edited(&bytes, most)).unwrap();
                set_mode(&path, mode);
            }
            (choice, _) => {
                fs::remove_file(&path).unwrap();
                match choice % 2 {
                    0 => fs::write(path, "nowhere").unwrap(),
                    _ => symlink("elsewhere", path).unwrap(),
                }
            }
        }
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Our files as `git diff --numstat -z` has them.
fn numstat(sandbox: &Sandbox, answer: &Value) -> String {
    let root = format!("{}/", sandbox.project.display());
    let name = |path: &Value| path.as_str().map(|it| it.replace(&root, "") + "\0");
    let files = answer["files"].as_array().unwrap().iter().map(|file| {
        let from = name(&file["from"]).map(|it| format!("\0{it}")).unwrap_or_default();
        format!("{}\t{}\t{from}{}", file["added"], file["removed"], name(&file["path"]).unwrap())
    });
    files.collect()
}

fn check(seed: u64) -> String {
    let sandbox = Sandbox::new("git init -q --bare ~/git");
    let git = |script: &str| sandbox.bash(&format!("{GIT} {script}"));
    let mut editor = Editor { sandbox: &sandbox, random: Random(seed) };
    (0..16).for_each(|_| editor.create());
    let before = git(TREE).stdout;
    let agent = sandbox.agent("one");
    agent.prompt("go");
    for _ in 0..2 {
        let call = agent.call("Bash", json!({"command": "unheard-of-tool"}));
        agent.around(call, || (0..8).for_each(|_| editor.change()));
    }
    let after = git(TREE).stdout;
    let patch = sandbox.takeback_command(&["diff"]).output().unwrap().stdout;
    fs::write(sandbox.home.join("patch"), &patch).unwrap();
    let story = format!("TAKEBACK_SEED={seed}\n{}", String::from_utf8_lossy(&patch));

    let answer = sandbox.json(&["diff", "--stat"]);
    let theirs = git(&format!("git diff -M --numstat -z {} {}", before.trim(), after.trim()));
    assert_eq!(numstat(&sandbox, &answer), theirs.stdout, "{story}");
    let turn = &sandbox.json(&["status"])["turns"][0];
    for field in ["files", "added", "removed"] {
        assert_eq!(turn[field], answer["total"][field], "{story}");
    }
    // Empty directories are nothing to git, but can stand in its way.
    let prune = "find . -mindepth 1 -type d -empty -delete";
    let applied = git(&format!("{prune}; git apply -R ~/patch; {TREE}; git apply ~/patch; {TREE}"));
    assert_eq!(applied.stdout, before + &after, "{story}{}", applied.stderr);
    story
}

#[test]
fn git_applies_the_patch_both_ways_and_counts_the_same() {
    if !Sandbox::new("").finds_git() {
        return;
    }
    let first: u64 = setting("TAKEBACK_SEED", 1);
    let patches: String = (first..first + setting("TAKEBACK_HISTORIES", 12)).map(check).collect();
    let kinds =
        ["rename to", "index 100%", "index 8", "old mode", "mode 120000", "\\ No newline", "\"a/"];
    assert!(first != 1 || kinds.iter().all(|kind| patches.contains(kind)), "a kind is not covered");
}
