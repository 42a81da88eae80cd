//! Gemini CLI.

use std::path::{Component, Path, PathBuf};

use bashpaths::Shell;
use serde_json::{Value, json};

use super::{Host, Markup, Payload, call_id_of, hook_answer, is_tagged, may_write};
use crate::base::error::Result;
use crate::base::places::physical;
use crate::decide::Ending;
use crate::record::{Action, Event, Kind, NewCall, Reply};

pub(super) const HOST: Host = Host { event, answer, ..Host::new("gemini", Markup::Inline) };

/// Its own question would replace a denial by the user's policy, so a call is stopped instead.
fn answer(payload: &Payload, reply: &Reply) -> Option<Value> {
    match reply.reason() {
        Some(reason) => {
            Some(json!({"decision": "deny", "reason": reason, "systemMessage": reply.message()}))
        }
        None => hook_answer(payload, reply),
    }
}

fn event(payload: &Payload) -> Result<Option<Event>> {
    let cwd = payload.directory("/cwd")?;
    let kind = match payload.required("/hook_event_name")? {
        "SessionStart" => Kind::SessionStart,
        "BeforeAgent" => {
            let prompt = as_typed(payload.text("/prompt").unwrap_or_default());
            Kind::TurnStart { prompt: prompt.into(), is_injected: is_injected(prompt) }
        }
        "BeforeTool" => match before(payload, &cwd)? {
            Some(call) => Kind::Before(call),
            None => return Ok(None),
        },
        "AfterTool" => match stray(payload, &cwd) {
            Some(path) => Kind::Strayed { call: call_id(payload), path },
            None => Kind::After {
                call: call_id(payload),
                goes_on: goes_on(payload),
                exit: exit(payload),
            },
        },
        // The end of a background command is never reported, so its call ends with the turn.
        "AfterAgent" => Kind::TurnEnd(Ending::Stop { is_busy: false }),
        "SessionEnd" => Kind::SessionEnd,
        _ => return Ok(None),
    };
    let session = payload.required("/session_id")?.into();
    Ok(Some(Event { host: HOST.name.into(), session, cwd, kind }))
}

/// The prompt without what other hooks have put before it.
fn as_typed(mut prompt: &str) -> &str {
    while let Some((_, rest)) =
        prompt.strip_prefix("<hook_context>").and_then(|it| it.split_once("</hook_context>"))
    {
        prompt = rest.trim_start();
    }
    prompt
}

/// A hint that was typed during the last reply is no answer either.
fn is_injected(prompt: &str) -> bool {
    let starts = ["Background execution update:", "User steering update:", "System: "];
    is_tagged(prompt) || starts.iter().any(|start| prompt.starts_with(start))
}

fn call_id(payload: &Payload) -> String {
    call_id_of(payload, &["command", "dir_path", "is_background", "file_path"])
}

/// The user, too, can send a command to the background.
fn goes_on(payload: &Payload) -> bool {
    let shown = payload.text("/tool_response/returnDisplay").unwrap_or_default();
    payload.is_true("/tool_input/is_background") || shown.starts_with("Command moved to background")
}

/// It stands between the output and the process group, unless it is 0.
fn exit(payload: &Payload) -> Option<i64> {
    let text = payload.text("/tool_response/llmContent").filter(|_| !goes_on(payload))?;
    let (before, _) = text.rsplit_once("\nProcess Group PGID: ")?;
    let last = before.lines().rfind(|line| !line.starts_with("Background PIDs: "))?;
    match last.strip_prefix("Exit Code: ") {
        Some(number) => number.parse().ok(),
        None => (!last.starts_with("Signal: ")).then_some(0),
    }
}

/// The file that an edit has changed, if that is not one that it named.
fn stray(payload: &Payload, cwd: &Path) -> Option<PathBuf> {
    let written = physical(payload.text("/tool_response/returnDisplay/filePath")?.as_ref());
    let named = readings(cwd, payload.text("/tool_input/file_path")?);
    named.iter().all(|path| physical(path) != written).then_some(written)
}

fn before(payload: &Payload, cwd: &Path) -> Result<Option<NewCall>> {
    let tool = payload.required("/tool_name")?;
    let call = |action, cwd: &Path| NewCall::new(call_id(payload), tool, &action, cwd);
    let (command, file) =
        (payload.text("/tool_input/command"), payload.text("/tool_input/file_path"));
    Ok(Some(match (tool, command, file) {
        ("run_shell_command", Some(command), _) => {
            let start = resolve(cwd, payload.text("/tool_input/dir_path").unwrap_or_default());
            NewCall {
                may_have_twin: true,
                ..call(Action::Command(command.into(), Shell::Bash), &start)
            }
        }
        ("write_file" | "replace", _, Some(file)) => {
            let mut call = call(Action::Paths(readings(cwd, file)), cwd);
            // It then searches the project for a file whose path ends that way.
            let searches = tool == "replace"
                && payload.text("/tool_input/old_string") != Some("")
                && Path::new(file).is_relative()
                && !resolve(cwd, file).exists();
            if searches {
                call.scope.add_unknown(cwd);
            }
            call
        }
        ("run_shell_command" | "write_file" | "replace", ..) => call(Action::Unknown, cwd),
        _ if may_write(tool, "mcp_") => {
            NewCall { may_have_twin: true, ..call(Action::Unknown, cwd) }
        }
        _ => return Ok(None),
    }))
}

/// The files that an edit tool may take `written` for: it can drop a leading `@`, and decodes `%20`.
fn readings(cwd: &Path, written: &str) -> Vec<PathBuf> {
    let written = written.replace('\0', "");
    let bare = written.strip_prefix('@').map(|it| it.trim_start_matches(['/', '\\']));
    let mut paths = Vec::new();
    for name in [Some(&*written), bare].into_iter().flatten().filter(|name| !name.is_empty()) {
        let path = resolve(cwd, name);
        let decoded = path.to_str().and_then(percent_decoded).map(|it| resolve(cwd, &it));
        paths.push(path);
        paths.extend(decoded);
    }
    paths.dedup();
    paths
}

/// `None` if an escape is malformed, which makes Gemini CLI take the path as it stands.
fn percent_decoded(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend_from_slice(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

/// As Node does it: `..` cancels the name before it, even that of a symlink.
fn resolve(cwd: &Path, path: &str) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in cwd.join(path).components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    resolved
}
