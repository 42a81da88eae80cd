//! `install`, `uninstall` and `doctor`, on a machine that has only the agents that a test gives it.

mod doctor;
mod entries;
mod extras;
mod packaged;
mod settings;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Reply, Sandbox, reply};

const BINARY: &str = env!("CARGO_BIN_EXE_takeback");
const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const GEMINI: &str = ".gemini/settings.json";
const PI: &str = ".pi/agent/extensions/takeback.ts";
const OPENCODE: &str = ".config/opencode/plugins/takeback.js";

struct Machine {
    sandbox: Sandbox,
    binary: PathBuf,
}

impl Machine {
    fn new() -> Self {
        Self { sandbox: Sandbox::new("mkdir ~/bin"), binary: BINARY.into() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.sandbox.home.join(name)
    }

    fn put(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn settings(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// Puts a shell script on PATH.
    fn program(&self, name: &str, script: &str) {
        let name = format!("bin/{name}");
        self.put(&name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// From now on, takeback is called by a link in this folder.
    fn move_binary(&mut self, folder: &str) {
        self.binary = self.path(folder).join("takeback");
        fs::create_dir_all(self.path(folder)).unwrap();
        symlink(BINARY, &self.binary).unwrap();
    }

    fn command(&self, words: &str) -> Command {
        let mut command = self.sandbox.command(&self.binary);
        command.args(words.split(' ')).env("PATH", self.path("bin"));
        command
    }

    fn run(&self, words: &str) -> Reply {
        reply(&mut self.command(words), b"")
    }

    #[track_caller]
    fn ok(&self, words: &str) -> String {
        let reply = self.run(words);
        assert_eq!(reply.status, 0, "{reply:?}");
        reply.stdout
    }
}

fn command_in(settings: &Value, event: &str) -> String {
    let group = settings["hooks"][event].as_array().unwrap().last().unwrap();
    group["hooks"][0]["command"].as_str().unwrap().into()
}

#[test]
fn it_finds_agents_shows_its_plan_and_asks() {
    let machine = Machine::new();
    assert!(machine.run("install --yes").stderr.contains("no agent was found"));
    machine.program("codex", "");
    machine.put(GEMINI, "{}");
    let before = machine.sandbox.tree();
    let plan = machine.ok("install --dry-run");
    assert!(plan.contains("Codex: create") && plan.contains("Gemini CLI: change"), "{plan}");
    assert!(plan.contains("hook codex") && !plan.contains("Claude"), "{plan}");
    let unasked = machine.run("install");
    assert!(unasked.status == 1 && unasked.stderr.contains("--yes"), "{unasked:?}");
    assert_eq!(machine.run("install emacs").status, 2);
    assert_eq!((machine.sandbox.tree(), machine.sandbox.store.exists()), (before, false));
    assert!(machine.ok("install --yes").contains("/hooks"));
}

#[test]
fn all_that_it_creates_goes_away_again() {
    for level in ["", " --project"] {
        let machine = Machine::new();
        let before = machine.sandbox.tree();
        let install = format!(
            "install claude codex gemini pi opencode copilot qwen droid --yes --json{level}"
        );
        let answer: Value = serde_json::from_str(&machine.ok(&install)).unwrap();
        assert_eq!(answer["warnings"], serde_json::json!([]));
        for file in answer["files"].as_array().unwrap() {
            let path = Path::new(file["path"].as_str().unwrap());
            assert_eq!(path.starts_with(&machine.sandbox.project), !level.is_empty());
            assert!(path.is_file());
        }
        let installed = machine.sandbox.tree();
        assert!(machine.ok(&install).contains("\"applied\":false"));
        assert_eq!(machine.sandbox.tree(), installed);
        machine.ok(&format!("uninstall --yes{level}"));
        assert_eq!(machine.sandbox.tree(), before);
    }
}

#[test]
fn it_follows_each_agents_own_variable() {
    let machine = Machine::new();
    let mut install = machine.command("install --yes");
    let places = [
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("CODEX_HOME", "hooks.json"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("PI_CODING_AGENT_DIR", "extensions/takeback.ts"),
        ("XDG_CONFIG_HOME", "opencode/plugins/takeback.js"),
    ];
    for (variable, file) in places {
        fs::create_dir_all(machine.path(variable).join(file).parent().unwrap()).unwrap();
        install.env(variable, machine.path(variable));
    }
    assert_eq!(reply(&mut install, b"").status, 0);
    for (variable, file) in places {
        assert!(machine.path(variable).join(file).is_file(), "{variable}");
    }
}

#[test]
fn hooks_at_both_levels_get_a_warning() {
    let machine = Machine::new();
    assert!(!machine.ok("install claude --yes").contains("twice"));
    assert!(machine.ok("install claude --project --yes").contains("may run twice"));
    assert!(machine.ok("uninstall --yes").contains("takeback stays in"));
}

#[test]
fn what_was_set_up_by_hand_is_left_alone() {
    let machine = Machine::new();
    let own = r#"{"hooks":{"Stop":[{"hooks":[{"command":"takeback hook claude"}]}]}}"#;
    machine.put(CLAUDE, own);
    assert!(machine.ok("install claude --yes").contains("hand-made"));
    assert_eq!(command_in(&machine.settings(CLAUDE), "Stop"), "takeback hook claude");
    machine.put(OPENCODE, "// takeback, my way");
    assert!(machine.run("install opencode --yes").stderr.contains("is not takeback's"));
    machine.put("package/takeback.ts", include_str!("../../../plugins/pi/takeback.ts"));
    machine.put(".pi/agent/settings.json", r#"{"packages":["../../package"]}"#);
    assert!(machine.ok("install pi --yes").contains("as a package") && !machine.path(PI).exists());
    machine.ok("uninstall --yes");
    assert_eq!([machine.text(CLAUDE), machine.text(OPENCODE)], [own, "// takeback, my way"]);
}
