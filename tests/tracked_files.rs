//! Holds `each_tracked_file` against what real git lists.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use bashpaths::each_tracked_file;
use tempfile::TempDir;

const FILES: &str = "mkdir -p a/b c many; touch top a/b/é 'c/x y' many/{100..399}; ln -s top link
    git add -A; git commit -qm first";

const SPLIT: &str = "git config splitIndex.maxPercentChange 100; git update-index --split-index
    git rm -q many/{110..290} many/333; echo new | tee top many/300 added; git add -A";

fn bash(home: &Path, script: &str) -> Vec<u8> {
    let mut bash = Command::new("bash");
    bash.args(["-ec", script]).current_dir(home).env_clear().env("HOME", home);
    bash.envs([("PATH", "/usr/bin:/bin"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    bash.envs([("GIT_AUTHOR_NAME", "a"), ("GIT_COMMITTER_NAME", "a"), ("EMAIL", "a@example.com")]);

    let output = bash.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A scratch home, with a repository in `work`.
fn repository(hash: &str, change: &str) -> TempDir {
    let home = TempDir::new().unwrap();
    bash(
        home.path(),
        &format!("git init -q --object-format={hash} work; cd work\n{FILES}\n{change}"),
    );
    home
}

fn tracked(git_directory: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    each_tracked_file(git_directory, |name| names.push(String::from_utf8_lossy(name).into()))?;
    names.sort();
    Ok(names)
}

fn listed_by_git(home: &Path, work_tree: &str) -> Vec<String> {
    let output = bash(home, &format!("git -C {work_tree} ls-files -z --sparse"));
    String::from_utf8(output).unwrap().split_terminator('\0').map(String::from).collect()
}

#[test]
fn every_form_of_index_gives_what_git_lists() {
    let changes = [
        "git update-index --index-version 2",
        "touch later; git add -N later",
        "git update-index --index-version 4",
        "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module",
        "git sparse-checkout set --cone --sparse-index a; git ls-files --sparse | grep -x many/",
        "git update-index --split-index",
        SPLIT,
        &format!("git update-index --index-version 4; {SPLIT}"),
    ];

    for hash in ["sha1", "sha256"] {
        for change in changes {
            let home = repository(hash, change);
            let found = tracked(&home.path().join("work/.git")).unwrap();
            assert_eq!(found, listed_by_git(home.path(), "work"), "{hash}: {change}");
        }
    }
}

#[test]
fn a_linked_work_tree_has_its_own_index_and_the_common_hash() {
    let home = repository("sha256", "git worktree add -q ../other; git -C ../other rm -qr many");
    let found = tracked(&home.path().join("work/.git/worktrees/other")).unwrap();
    assert_eq!(found, listed_by_git(home.path(), "other"));
}

#[test]
fn no_index_means_no_files_but_a_fifo_is_an_error() {
    let folder = TempDir::new().unwrap();
    assert!(tracked(folder.path()).unwrap().is_empty());

    bash(folder.path(), "mkfifo index");
    assert!(tracked(folder.path()).is_err());
}

#[test]
fn damage_never_panics() {
    let home = repository("sha1", &format!("git update-index --index-version 4; {SPLIT}"));
    let git_directory = home.path().join("work/.git");
    let file = git_directory.join("index");
    let index = fs::read(&file).unwrap();

    for at in (0..index.len()).filter(|at| *at < 200 || index.len() - at < 500) {
        let mut damaged = index.clone();
        damaged[at] ^= 0xFF;
        for content in [&damaged, &index[..at]] {
            fs::write(&file, content).unwrap();
            _ = each_tracked_file(&git_directory, |_| ());
        }
    }

    fs::write(&file, &index[..40]).unwrap();
    assert_eq!(tracked(&git_directory).unwrap_err().kind(), io::ErrorKind::InvalidData);
}
