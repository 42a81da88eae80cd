//! The hosts that send Claude Code's events, and differ from it only in names.

use std::env;

use bashpaths::Shell;

use super::Markup;

/// Fields are JSON pointers into the payload.
pub(super) struct Dialect {
    pub name: &'static str,
    /// Set for its hooks and not for its commands. It may run hooks that were written for another host.
    pub hook_variable: &'static str,
    pub shell: Shell,
    pub shell_tools: &'static [&'static str],
    /// Where a command starts, if not in `cwd`.
    pub directory: Option<&'static str>,
    /// Tools that write one file, and the field that names it.
    pub file_tools: &'static [(&'static str, &'static str)],
    /// Tools that may write anything.
    pub other_writers: &'static [&'static str],
    /// What the name of an MCP server's tool holds.
    pub plugin_mark: &'static str,
    pub has_call_ids: bool,
    /// Fields that may hold a command's output, and the words in it that come before its status.
    pub output: (&'static [&'static str], &'static str),
    /// How the output starts if the command goes on in the background.
    pub background: &'static [&'static str],
    /// Its own question is known to leave a denial standing.
    pub can_ask: bool,
    pub markup: Markup,
}

pub(super) const CLAUDE: Dialect = Dialect {
    name: "claude",
    hook_variable: "CLAUDE_PROJECT_DIR",
    shell: Shell::User,
    shell_tools: &["Bash", "Monitor"],
    directory: None,
    file_tools: &[
        ("Write", "/tool_input/file_path"),
        ("Edit", "/tool_input/file_path"),
        ("MultiEdit", "/tool_input/file_path"),
        ("NotebookEdit", "/tool_input/notebook_path"),
    ],
    other_writers: &["PowerShell"],
    plugin_mark: "mcp_",
    has_call_ids: true,
    output: (&[], ""),
    background: &[],
    can_ask: true,
    markup: Markup::None,
};

pub(super) const COPILOT: Dialect = Dialect {
    name: "copilot",
    hook_variable: "COPILOT_PROJECT_DIR",
    shell: Shell::Bash,
    shell_tools: &["Bash"],
    directory: None,
    file_tools: &[("Write", "/tool_input/path"), ("Edit", "/tool_input/path")],
    other_writers: &["apply_patch", "str_replace_editor", "write_bash"],
    plugin_mark: "-",
    has_call_ids: false,
    output: (&["/tool_result/text_result_for_llm"], " completed with exit code "),
    background: &["<command started in ", "<command with shellId: "],
    can_ask: false,
    markup: Markup::None,
};

pub(super) const QWEN: Dialect = Dialect {
    name: "qwen",
    hook_variable: "QWEN_PROJECT_DIR",
    shell: Shell::Bash,
    shell_tools: &["run_shell_command", "monitor"],
    directory: Some("/tool_input/directory"),
    file_tools: &[
        ("write_file", "/tool_input/file_path"),
        ("edit", "/tool_input/file_path"),
        ("notebook_edit", "/tool_input/notebook_path"),
    ],
    other_writers: &["exit_worktree"],
    plugin_mark: "mcp_",
    has_call_ids: true,
    output: (&["/tool_response/llmContent", "/error"], "\nExit Code: "),
    background: &["Background shell started", "Foreground command ", "Monitor started"],
    can_ask: false,
    markup: Markup::Inline,
};

pub(super) const DROID: Dialect = Dialect {
    name: "droid",
    hook_variable: "DROID_PROJECT_DIR",
    shell: Shell::User,
    shell_tools: &["Execute"],
    directory: None,
    file_tools: &[
        ("Create", "/tool_input/file_path"),
        ("Edit", "/tool_input/file_path"),
        ("MultiEdit", "/tool_input/file_path"),
    ],
    other_writers: &["ApplyPatch"],
    plugin_mark: "___",
    has_call_ids: false,
    output: (&["/tool_response"], "[Process exited with code "),
    background: &["Background process started"],
    can_ask: false,
    markup: Markup::None,
};

/// The host that is running a hook which was written for Claude Code.
pub(super) fn in_place_of_claude() -> &'static Dialect {
    let others = [&COPILOT, &QWEN, &DROID];
    others.into_iter().find(|it| env::var_os(it.hook_variable).is_some()).unwrap_or(&CLAUDE)
}
