//! Finds the command and its directory in what an agent's host sends to a before-tool hook.

use std::path::{Component, Path, PathBuf};

use super::Object;

/// After the call it is too late, and Claude Code's `cwd` is then where the command ended.
const BEFORE_EVENTS: &[&str] = &[
    "PreToolUse",           // Claude Code, Codex
    "BeforeTool",           // Gemini CLI
    "preToolUse",           // Cursor
    "beforeShellExecution", // Cursor
    "tool.execute.before",  // opencode
    "tool_call",            // Pi
];

/// Having a `command` does not make a tool a shell: Codex's `apply_patch` has one too.
const SHELL_TOOLS: &[&str] = &[
    "Bash",              // Claude Code, Codex
    "Monitor",           // Claude Code
    "run_shell_command", // Gemini CLI
    "Shell",             // Cursor
    "bash",              // opencode, Pi
];

/// The arguments by which a call moves away from the session's directory.
const DIRECTORY_ARGUMENTS: &[&str] = &[
    "dir_path",          // Gemini CLI
    "workdir",           // opencode
    "working_directory", // Cursor
    "cwd",               // Cursor
];

pub fn is_payload(fields: &Object) -> bool {
    fields.has("hook_event_name") || fields.has("tool_input") && !fields.has("command")
}

/// The command, and the directory in which it starts.
pub fn shell_call(
    payload: &Object,
    default_cwd: Option<&Path>,
) -> Result<(String, PathBuf), String> {
    let event = payload.string("hook_event_name")?;
    if let Some(event) = event.as_deref().filter(|event| !BEFORE_EVENTS.contains(event)) {
        return Err(format!("the event {event:?} does not come before a tool call"));
    }
    let (tool, arguments, session_dir) = match event.as_deref() {
        Some("tool.execute.before") => (
            part(payload, "input")?.string("tool")?,
            part(&part(payload, "output")?, "args"),
            first_directory(payload, &["directory", "cwd"])?,
        ),
        Some("tool_call") => {
            let call = part(payload, "event")?;
            let cwd = first_directory(&part(payload, "ctx")?, &["cwd"])?;
            (call.string("toolName")?, part(&call, "input"), cwd)
        }
        Some("beforeShellExecution") => (Some("Shell".to_owned()), Ok(payload.clone()), None),
        _ => {
            let cwd = first_directory(payload, &["cwd"])?;
            (payload.string("tool_name")?, part(payload, "tool_input"), cwd)
        }
    };
    let tool = tool.ok_or("the payload names no tool")?;
    if !SHELL_TOOLS.contains(&tool.as_str()) {
        return Err(format!("the tool {tool:?} is not a shell; only shell commands are analyzed"));
    }
    if payload.text("tool_target_is_remote") == Some("true") {
        return Err("the command runs on another machine".to_owned());
    }
    let arguments = arguments?;
    let command = arguments.string("command")?.ok_or("the tool call has no `command`")?;
    let session_dir = session_dir.or_else(|| only_workspace_root(payload));
    let call_dir = first_directory(&arguments, DIRECTORY_ARGUMENTS)?;
    let is_placed = session_dir.is_some()
        || default_cwd.is_some()
        || call_dir.as_deref().is_some_and(Path::is_absolute);
    // Cursor starts a user's hooks in its own directory, so this process's says nothing.
    if !is_placed && payload.has("cursor_version") {
        return Err("the payload does not say where the command starts".to_owned());
    }
    let base = default_cwd.unwrap_or(Path::new(".")).join(session_dir.unwrap_or_default());
    match call_dir {
        Some(dir) => Ok((command, without_parent_steps(&base.join(dir))?)),
        None => Ok((command, base)),
    }
}

fn part<'a>(object: &Object<'a>, name: &str) -> Result<Object<'a>, String> {
    object.object(name)?.ok_or_else(|| format!("the payload has no `{name}`"))
}

fn first_directory(object: &Object, names: &[&str]) -> Result<Option<PathBuf>, String> {
    for name in names {
        if let Some(dir) = object.string(name)?.filter(|dir| !dir.is_empty()) {
            return Ok(Some(dir.into()));
        }
    }
    Ok(None)
}

fn only_workspace_root(payload: &Object) -> Option<PathBuf> {
    let [root]: [PathBuf; 1] = serde_json::from_str(payload.text("workspace_roots")?).ok()?;
    Some(root)
}

/// A host may cancel `link/..` as text or leave it to the kernel. Refuses where the two differ.
fn without_parent_steps(dir: &Path) -> Result<PathBuf, String> {
    let mut plain = PathBuf::new();
    for component in dir.components() {
        if component != Component::ParentDir || plain.file_name().is_none() {
            plain.push(component);
        } else {
            plain.pop();
        }
    }
    if plain != dir && dir.canonicalize().is_ok_and(|real| plain.canonicalize().ok() != Some(real))
    {
        return Err(format!("the directory {dir:?} is ambiguous: it has `..` after a symlink"));
    }
    Ok(plain)
}
