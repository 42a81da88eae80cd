//! The agents that can be set up: where each keeps its settings, and what goes there.

use std::env;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::extras::{Extra, SKILL, SKILL_FILE};
use super::programs::on_path;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{config_home, home, physical};

pub(crate) struct Agent {
    /// Its program, its name on our command line, and its host in the store.
    pub name: &'static str,
    pub title: &'static str,
    pub means: Means,
    pub extras: &'static [Extra],
    user_folder: fn() -> Option<PathBuf>,
    project_folder: &'static str,
    user_file: &'static str,
    /// The first is the one that `install` writes.
    project_files: &'static [&'static str],
    /// Older versions are known not to work.
    pub needs: Option<&'static str>,
    pub tested: &'static str,
    /// What the user has to do before the hooks run.
    pub to_start: &'static str,
}

pub(crate) enum Means {
    /// Events, each with its timeout in the agent's own unit. Codex's approval covers the timeout,
    /// so none may ever change.
    Hooks(&'static [(&'static str, u32)]),
    /// The source of a file that the agent loads.
    Plugin(&'static str),
}

const COMMON_EVENTS: &[(&str, u32)] = &[
    ("SessionStart", 60),
    ("UserPromptSubmit", 60),
    ("PreToolUse", 60),
    ("PostToolUse", 60),
    ("Stop", 60),
    ("SessionEnd", 60),
    ("PostToolUseFailure", 60),
];

const COMMAND: &str = include_str!("../../../plugins/gemini/commands/takeback.toml");
const MARKDOWN_COMMAND: &str =
    "---\ndescription: See or take back what the replies changed\n---\n/takeback {{args}}\n";
/// Its name leaves room for the whole extension.
const SERVER_EXTENSION: &str = r#"{
  "name": "takeback-mcp",
  "version": "0.1.0",
  "mcpServers": { "takeback": { "command": "takeback", "args": ["mcp"] } }
}
"#;

pub(crate) const AGENTS: &[Agent] = &[
    Agent {
        name: "claude",
        title: "Claude Code",
        means: Means::Hooks(&[
            ("SessionStart", 60),
            ("UserPromptSubmit", 60),
            ("PreToolUse", 60),
            ("PostToolUse", 60),
            ("PostToolUseFailure", 60),
            ("PostToolBatch", 60),
            ("Stop", 60),
            ("StopFailure", 60),
            ("Interrupt", 60),
            ("SessionEnd", 60),
        ]),
        // A plugin in this folder loads by itself. It has no hooks, since the settings have them.
        extras: &[
            Extra::File(
                "skills/takeback/.claude-plugin/plugin.json",
                include_str!("../../../plugins/claude/.claude-plugin/plugin.json"),
            ),
            Extra::File(
                "skills/takeback/hooks/hooks.json",
                "{ \"modules\": [\"./register.ts\"] }\n",
            ),
            Extra::File(
                "skills/takeback/hooks/register.ts",
                include_str!("../../../plugins/claude/hooks/register.ts"),
            ),
            Extra::File(
                "skills/takeback/.mcp.json",
                include_str!("../../../plugins/claude/.mcp.json"),
            ),
            Extra::File("skills/takeback/skills/undo-with-takeback/SKILL.md", SKILL),
        ],
        user_folder: || variable("CLAUDE_CONFIG_DIR").or_else(|| Some(home()?.join(".claude"))),
        project_folder: ".claude",
        user_file: "settings.json",
        // The entry holds a path of this machine, so it goes in the file that is not shared.
        project_files: &["settings.local.json", "settings.json"],
        needs: None,
        tested: "2.1.358",
        to_start: "Restart Claude Code. It runs hooks only in folders that you have trusted.",
    },
    Agent {
        name: "codex",
        title: "Codex",
        means: Means::Hooks(&[
            ("SessionStart", 60),
            ("UserPromptSubmit", 60),
            ("PreToolUse", 60),
            ("PostToolUse", 60),
            ("SubagentStop", 60),
            ("Stop", 60),
            ("Interrupt", 3),
            ("SessionEnd", 3),
        ]),
        extras: &[Extra::TomlServer("config.toml"), Extra::File(SKILL_FILE, SKILL)],
        user_folder: || variable("CODEX_HOME").or_else(|| Some(home()?.join(".codex"))),
        project_folder: ".codex",
        user_file: "hooks.json",
        project_files: &["hooks.json"],
        // Before this, a hook is not told the directory in which a command runs.
        needs: Some("0.166.0"),
        tested: "0.177.3",
        to_start: "Start Codex, type /hooks and approve takeback's. Until then it skips them silently.",
    },
    Agent {
        name: "gemini",
        title: "Gemini CLI",
        means: Means::Hooks(&[
            ("SessionStart", 60_000),
            ("BeforeAgent", 60_000),
            ("BeforeTool", 60_000),
            ("AfterTool", 60_000),
            ("AfterAgent", 60_000),
            ("SessionEnd", 60_000),
        ]),
        extras: &[
            Extra::File("commands/takeback.toml", COMMAND),
            Extra::File("extensions/takeback-mcp/gemini-extension.json", SERVER_EXTENSION),
            Extra::File(SKILL_FILE, SKILL),
        ],
        user_folder: || Some(variable("GEMINI_CLI_HOME").or_else(home)?.join(".gemini")),
        project_folder: ".gemini",
        user_file: "settings.json",
        project_files: &["settings.json"],
        needs: None,
        tested: "0.72.0",
        to_start: "Restart Gemini CLI. It runs hooks only in folders that you have trusted.",
    },
    Agent {
        name: "pi",
        title: "Pi",
        means: Means::Plugin(include_str!("../../../plugins/pi/takeback.ts")),
        extras: &[Extra::File(SKILL_FILE, SKILL)],
        user_folder: || variable("PI_CODING_AGENT_DIR").or_else(|| Some(home()?.join(".pi/agent"))),
        project_folder: ".pi",
        user_file: "extensions/takeback.ts",
        project_files: &["extensions/takeback.ts"],
        // The first that says when a turn is over, with `agent_settled`.
        needs: Some("0.80.4"),
        tested: "1.10.0",
        to_start: "Restart Pi.",
    },
    Agent {
        name: "opencode",
        title: "opencode",
        means: Means::Plugin(include_str!("../../../plugins/opencode/takeback.js")),
        extras: &[
            Extra::File(
                "takeback-tui.js",
                include_str!("../../../plugins/opencode/takeback-tui.js"),
            ),
            Extra::Listed("tui.json", "./takeback-tui.js"),
            Extra::File(SKILL_FILE, SKILL),
        ],
        user_folder: || Some(config_home()?.join("opencode")),
        project_folder: ".opencode",
        user_file: "plugins/takeback.js",
        project_files: &["plugins/takeback.js"],
        needs: None,
        tested: "1.19.5",
        to_start: "Restart opencode.",
    },
    Agent {
        name: "copilot",
        title: "Copilot CLI",
        means: Means::Hooks(COMMON_EVENTS),
        extras: &[Extra::JsonServer("mcp-config.json"), Extra::File(SKILL_FILE, SKILL)],
        user_folder: || variable("COPILOT_HOME").or_else(|| Some(home()?.join(".copilot"))),
        project_folder: ".github",
        user_file: "hooks/takeback.json",
        project_files: &["hooks/takeback.json"],
        needs: None,
        tested: "1.0.102",
        to_start: "Restart Copilot CLI.",
    },
    Agent {
        name: "qwen",
        title: "Qwen Code",
        means: Means::Hooks(COMMON_EVENTS),
        extras: &[
            Extra::File("commands/takeback.md", MARKDOWN_COMMAND),
            Extra::File("extensions/takeback-mcp/qwen-extension.json", SERVER_EXTENSION),
            Extra::File(SKILL_FILE, SKILL),
        ],
        user_folder: || variable("QWEN_HOME").or_else(|| Some(home()?.join(".qwen"))),
        project_folder: ".qwen",
        user_file: "settings.json",
        project_files: &["settings.json"],
        needs: None,
        tested: "0.24.4",
        to_start: "Restart Qwen Code.",
    },
    Agent {
        name: "droid",
        title: "Factory droid",
        // It has no event for a call that has failed.
        means: Means::Hooks(COMMON_EVENTS.split_at(COMMON_EVENTS.len() - 1).0),
        extras: &[Extra::JsonServer("mcp.json"), Extra::File(SKILL_FILE, SKILL)],
        user_folder: || Some(variable("FACTORY_HOME_OVERRIDE").or_else(home)?.join(".factory")),
        project_folder: ".factory",
        user_file: "settings.json",
        project_files: &["settings.local.json", "settings.json"],
        needs: None,
        tested: "0.215.0",
        to_start: "Restart droid.",
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    User,
    Project,
}

impl Agent {
    pub fn folder(&self, level: Level, project: &Path) -> Result<PathBuf> {
        let homeless = || ErrorKind::Input.error("there is no home directory; set HOME");
        match level {
            Level::User => (self.user_folder)().ok_or_else(homeless),
            Level::Project => Ok(project.join(self.project_folder)),
        }
    }

    /// The files that may hold our entries. The first is where new ones go.
    pub fn files(&self, level: Level, project: &Path) -> Result<Vec<PathBuf>> {
        let folder = self.folder(level, project)?;
        Ok(match level {
            Level::User => vec![folder.join(self.user_file)],
            Level::Project => self.project_files.iter().map(|it| folder.join(it)).collect(),
        })
    }

    /// The files of both levels, each once: in the home directory, the two are the same.
    pub fn all_files(&self, project: &Path) -> Result<Vec<(Level, PathBuf)>> {
        let mut all: Vec<(Level, PathBuf)> = Vec::new();
        for level in [Level::User, Level::Project] {
            for file in self.files(level, project)? {
                if !all.iter().any(|(_, seen)| physical(seen) == physical(&file)) {
                    all.push((level, file));
                }
            }
        }
        Ok(all)
    }

    pub fn is_present(&self) -> bool {
        on_path(self.name).is_some() || (self.user_folder)().is_some_and(|it| it.is_dir())
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = PathBuf::from(env::var_os(name)?);
    match value.strip_prefix("~") {
        Ok(rest) => Some(home()?.join(rest)),
        Err(_) => std::path::absolute(value).ok(),
    }
}
