//! Random turns of commands, edits and hand edits: every way back gives the tree that was there.
//!
//! `TAKEBACK_SEED` is the first seed, and `TAKEBACK_HISTORIES` says how many are tried.

use std::path::Path;

use serde_json::json;

use crate::sandbox::{Sandbox, Tree};

const TURNS: usize = 5;
/// Few names, so that they collide. In the order of bytes, `a.b` lies between `a` and `a/b`.
const NAMES: [&str; 4] = ["a", "b", "a.b", "c d"];
const SETUP: &str = "mkdir -p a/b a/a; seq 9 > b; seq 5 > a/b/a; echo 1 > a/a.b; ln -s b a.b";

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % bound
    }

    pub fn pick<'a>(&mut self, items: &[&'a str]) -> &'a str {
        items[self.below(items.len())]
    }

    /// A path that exists, or a name in one. Links hold one name, so none leads out of the project.
    fn path(&mut self, tree: &Tree) -> String {
        let paths: Vec<_> = tree.keys().filter_map(|it| it.strip_prefix("project").ok()).collect();
        let path = paths[self.below(paths.len())];
        let path = match self.below(4) {
            0 => path.parent().unwrap_or(Path::new("")).join(self.pick(&NAMES)),
            1 => path.join(self.pick(&NAMES)),
            _ if path == Path::new("") => self.pick(&NAMES).into(),
            _ => path.into(),
        };
        path.to_str().unwrap().into()
    }

    fn command(&mut self, tree: &Tree) -> String {
        let (path, other) = (self.path(tree), self.path(tree));
        let (number, name) = (self.below(20), self.pick(&NAMES));
        match self.below(14) {
            0 => format!("seq {number} > '{path}'"),
            1 => format!("echo {number} >> '{path}'"),
            2 => format!(r"printf '\0\351{number}' > '{path}'"),
            3 => format!("rm -rf '{path}'"),
            4 => format!("mkdir -p '{path}/{name}'"),
            5 | 6 => format!("mv -f '{path}' '{other}'"),
            7 => format!("cp -RP '{path}' '{other}'"),
            8 => format!("ln -sfn '{name}' '{path}'"),
            9 => format!("chmod {} '{path}'", self.pick(&["700", "755", "711", "go-r", "g+w"])),
            10 => format!("rm -rf '{path}'; mkdir '{path}'; echo {number} > '{path}/{name}'"),
            11 => format!("rm -rf '{path}'; seq {number} > '{path}'"),
            12 => format!("mv -f '{path}' aside; mv -f '{other}' '{path}'; mv -f aside '{other}'"),
            _ => format!("chmod -R go-rwx '{path}'"),
        }
    }
}

struct History {
    sandbox: Sandbox,
    random: Random,
    /// Ids, each with the tree just after it.
    moments: Vec<(String, Tree)>,
    /// All that was done, for when it fails.
    story: String,
    steps: usize,
}

impl History {
    /// If the tree is not `before`, a step must have been recorded.
    fn note_step(&mut self, what: &str, before: &Tree) {
        let tree = self.sandbox.tree();
        self.story += &format!("{what}\n");
        if tree != *before {
            self.steps += 1;
            self.story += &format!("  # s{}\n", self.steps);
            self.moments.push((format!("s{}", self.steps), tree));
        }
    }

    fn call(&mut self, session: &str) {
        let before = self.sandbox.tree();
        let command = self.random.command(&before);
        let (tool, input, command) = match self.random.below(5) {
            0 => {
                let path = self.random.path(&before);
                let input = json!({"file_path": self.sandbox.project.join(&path)});
                let write = format!("mkdir -p \"$(dirname '{path}')\"; echo $$ > '{path}'");
                ("Write", input, write)
            }
            // Only a scan can tell what this does.
            1 => ("Bash", json!({"command": "unheard-of-tool"}), command),
            _ => ("Bash", json!({"command": command}), command),
        };
        let what = format!("{tool} {input}: {command}");
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": self.story.len().to_string()});
        let agent = self.sandbox.agent(session);
        agent.send("PreToolUse", call.clone());
        self.sandbox.bash(&command);
        agent.send("PostToolUse", call);
        self.note_step(&what, &before);
    }

    /// The restore must give `tree`.
    fn restore(&mut self, arguments: &[&str], tree: &Tree) {
        let before = self.sandbox.tree();
        let reply = self.sandbox.takeback(&[arguments, &["--yes"]].concat());
        self.note_step(&arguments.join(" "), &before);
        let found = self.sandbox.tree();
        let wrong: Vec<_> =
            found.keys().chain(tree.keys()).filter(|it| found.get(*it) != tree.get(*it)).collect();
        assert!(reply.status == 0 && wrong.is_empty(), "{}{wrong:?} differ\n{reply:?}", self.story);
    }
}

fn check(seed: u64) -> usize {
    let (sandbox, story) = (Sandbox::new(SETUP), format!("TAKEBACK_SEED={seed}\n"));
    let mut history =
        History { sandbox, random: Random(seed), moments: Vec::new(), story, steps: 0 };
    for turn in 1..=TURNS {
        let before = history.sandbox.tree();
        if turn > 1 && history.random.below(2) == 0 {
            let command = history.random.command(&before);
            history.sandbox.bash(&command);
            history.note_step(&format!("by hand: {command}"), &before);
        }
        let (start, session) = (history.sandbox.tree(), history.random.pick(&["one", "two"]));
        history.sandbox.agent(session).prompt("go");
        for _ in 0..=history.random.below(4) {
            history.call(session);
        }
        history.sandbox.agent(session).stop();
        let end = history.sandbox.tree();
        history.moments.push((format!("t{turn}"), end.clone()));
        if start != end && history.random.below(2) == 0 {
            history.restore(&["undo"], &start);
            if history.random.below(2) == 0 {
                history.restore(&["redo"], &end);
            }
        }
    }
    let mut moments = history.moments.clone();
    let count = moments.len();
    while !moments.is_empty() {
        let (id, tree) = moments.swap_remove(history.random.below(moments.len()));
        history.restore(&["rewind", &id], &tree);
    }
    history.sandbox.ok(&["verify"]);
    count
}

#[test]
fn rewinding_to_each_step_gives_the_tree_that_was_there() {
    let (first, histories): (u64, u64) =
        (setting("TAKEBACK_SEED", 1), setting("TAKEBACK_HISTORIES", 4));
    let rewinds: usize = (first..first + histories).map(check).sum();
    println!("{rewinds} rewinds in {histories} histories");
}
