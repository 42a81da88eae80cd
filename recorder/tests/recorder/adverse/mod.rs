//! Files that are hard to read, to name or to write, met by a user who is not root.

mod busy;
mod names;
mod permissions;
mod special;
mod workspace;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, Tree};
use crate::undoing::assert_says;

/// How the recorder learns what a command changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    Named,
    Scanned,
}

const WAYS: [Way; 2] = [Way::Named, Way::Scanned];

/// A turn of one call that has been made.
struct Turn {
    sandbox: Sandbox,
    way: Way,
    before: Tree,
    /// All that its hooks told the user.
    told: String,
}

impl Turn {
    /// The same turn in each way, each in a sandbox of its own.
    fn each(setup: &str, command: &str) -> impl Iterator<Item = Self> {
        WAYS.into_iter().map(move |way| Self::of(Sandbox::unprivileged(setup), way, command))
    }

    fn of(sandbox: Sandbox, way: Way, command: &str) -> Self {
        Self::doing(sandbox, way, command, |sandbox| drop(sandbox.by_hand(command)))
    }

    /// `work` stands in for the command.
    fn doing(sandbox: Sandbox, way: Way, command: &str, work: impl FnOnce(&Sandbox)) -> Self {
        println!("{way:?}: {command:.200}");
        let (agent, before) = (sandbox.agent("one"), sandbox.tree());
        let shown = if way == Way::Named { command } else { "mystery-tool" };
        let mut answers = vec![agent.prompt("do it")];
        answers
            .extend(agent.around(agent.call("Bash", json!({"command": shown})), || work(&sandbox)));
        answers.push(agent.stop());
        let message = |answer: &Value| answer["systemMessage"].as_str().map(|it| format!("{it}\n"));
        let turn =
            Self { told: answers.iter().filter_map(message).collect(), sandbox, way, before };
        turn.is_listed();
        turn
    }

    /// No hook has failed, the call was taken in the way that is meant, and all listings work.
    fn is_listed(&self) {
        let sandbox = &self.sandbox;
        assert!(!sandbox.store.join("errors.log").exists(), "{}", self.told);
        let log = sandbox.json(&["-C", sandbox.project.to_str().unwrap(), "log"]);
        for step in log["steps"].as_array().unwrap().iter().filter(|it| it["kind"] == "call") {
            assert_eq!(step["complete"], self.way == Way::Named, "{step}");
        }
        for arguments in [&["status"][..], &["diff", "--html", "-"], &["review", "--json"]] {
            self.ok(arguments);
        }
    }

    /// Runs takeback for the project, which need not be there.
    fn run(&self, arguments: &[&str], status: i32) -> String {
        let place = ["-C", self.sandbox.project.to_str().unwrap()];
        let reply = self.sandbox.takeback(&[&place, arguments].concat());
        assert_eq!(reply.status, status, "{arguments:?}: {reply:?}");
        reply.stdout + &reply.stderr
    }

    fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments, 0)
    }

    #[track_caller]
    fn goes_back(&self) {
        assert_ne!(self.sandbox.tree(), self.before, "the call changed nothing");
        self.ok(&["undo", "--yes"]);
        assert_eq!(self.sandbox.tree(), self.before, "after the undo");
    }

    #[track_caller]
    fn goes_back_and_forth(&self) {
        let after = self.sandbox.tree();
        self.goes_back();
        self.ok(&["redo", "--yes"]);
        assert_eq!(self.sandbox.tree(), after, "after the redo");
    }

    /// The undo leaves something out, and says this of it.
    #[track_caller]
    fn goes_back_in_part(&self, reason: &str) {
        assert_says(&self.run(&["undo", "--yes"], 3), reason);
    }

    /// The hooks, the log, the diff and the plan all say this. The plan has this status.
    #[track_caller]
    fn is_warned_of(&self, gap: &str, status: i32) {
        assert_says(&self.told, gap);
        for arguments in [&["log"][..], &["diff", "--stat"]] {
            assert_says(&self.ok(arguments), gap);
        }
        assert_says(&self.run(&["undo", "--dry-run"], status), gap);
    }
}
