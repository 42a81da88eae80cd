//! What the tests of restoring share.

use serde_json::Value;

use crate::sandbox::{Reply, Sandbox};

impl Sandbox {
    /// Runs the commands as one turn. Undo must give the tree from before, and redo the one after.
    #[track_caller]
    pub fn goes_there_and_back(&self, commands: &[&str]) {
        let before = self.tree();
        self.agent("one").turn(commands);
        let after = self.tree();
        assert_ne!(after, before, "{commands:?} changed nothing");
        self.ok(&["undo", "--yes"]);
        assert_eq!(self.tree(), before, "after the undo of {commands:?}");
        self.ok(&["redo", "--yes"]);
        assert_eq!(self.tree(), after, "after the redo of {commands:?}");
    }

    /// Runs takeback, which must end with `status` and write no file.
    #[track_caller]
    pub fn writes_nothing(&self, arguments: &[&str], status: i32) -> Reply {
        let before = self.tree();
        let reply = self.takeback(arguments);
        assert_eq!((reply.status, self.tree()), (status, before), "{arguments:?}: {reply:?}");
        reply
    }

    /// The plan of a restore, as in "remove a, revert b".
    pub fn planned(&self, arguments: &[&str]) -> String {
        let (verb, rest) = arguments.split_at(1);
        let answer = self.json(&[verb, &["--dry-run"], rest].concat());
        let line = |entry: &Value| {
            let path = std::path::Path::new(entry["path"].as_str().unwrap());
            let path = path.strip_prefix(&self.project).unwrap_or(path);
            format!("{} {}", entry["action"].as_str().unwrap(), path.display())
        };
        answer["plan"]["paths"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join(", ")
    }

    /// False, so that the test is skipped, if there is no git.
    pub fn finds_git(&self) -> bool {
        let is_there = self.bash("git --version").status == 0;
        assert!(is_there || std::env::var_os("AUDIT_STRICT").is_none(), "git is missing");
        is_there
    }
}

#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
