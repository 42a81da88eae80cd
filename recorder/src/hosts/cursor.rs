//! Cursor, which runs the hooks in Claude Code's settings with payloads of its own.

use std::path::{Path, PathBuf};

use bashpaths::Shell;
use serde_json::{Value, json};

use super::{Payload, is_tagged};
use crate::base::error::Result;
use crate::decide::Ending;
use crate::record::{Action, Event, Kind, NewCall, Reply};

pub(super) fn is_sender(payload: &Payload) -> bool {
    payload.get("/cursor_version").is_some()
}

/// Cursor blocks a call on any output that is not of its own form, so only a stop is printed.
pub(super) fn answer(reply: &Reply) -> Option<Value> {
    let reason = reply.reason()?;
    Some(json!({"permission": "deny", "user_message": reply.message(), "agent_message": reason}))
}

pub(super) fn event(payload: &Payload) -> Result<Option<Event>> {
    // Hooks start in Cursor's own directory, so this process's says nothing.
    let Some(cwd) = directory(payload, &["/workspace_roots/0", "/cwd"]) else { return Ok(None) };
    let kind = match &*payload.required("/hook_event_name")?.to_ascii_lowercase() {
        "sessionstart" => Kind::SessionStart,
        "beforesubmitprompt" | "userpromptsubmit" => {
            let prompt = payload.text("/prompt").unwrap_or_default();
            Kind::TurnStart { prompt: prompt.into(), is_injected: is_tagged(prompt) }
        }
        "pretooluse" => match before(payload, &cwd)? {
            Some(call) => Kind::Before(call),
            None => return Ok(None),
        },
        "posttooluse" | "posttoolusefailure" => Kind::After {
            call: payload.required("/tool_use_id")?.into(),
            goes_on: false,
            exit: None,
        },
        "stop" => Kind::TurnEnd(Ending::Stop { is_busy: false }),
        "sessionend" => Kind::SessionEnd,
        _ => return Ok(None),
    };
    let session = payload.required("/conversation_id")?.into();
    Ok(Some(Event { host: "cursor".into(), session, cwd, kind }))
}

fn before(payload: &Payload, root: &Path) -> Result<Option<NewCall>> {
    let tool = payload.required("/tool_name")?;
    let action = match tool {
        "Shell" => {
            payload.text("/tool_input/command").map(|it| Action::Command(it.into(), Shell::User))
        }
        "Write" | "Delete" => {
            payload.text("/tool_input/file_path").map(|it| Action::Paths(vec![it.into()]))
        }
        _ => return Ok(None),
    };
    let start = directory(payload, &["/tool_input/working_directory", "/tool_input/cwd", "/cwd"]);
    let id = payload.required("/tool_use_id")?.into();
    let cwd = start.as_deref().unwrap_or(root);
    let mut call = NewCall::new(id, tool, &action.unwrap_or(Action::Unknown), cwd);
    if tool == "Shell" {
        // An earlier `cd` may still hold.
        call.scope.add_unknown(cwd);
    }
    Ok(Some(call))
}

/// The first of these fields that holds an absolute path.
fn directory(payload: &Payload, fields: &[&str]) -> Option<PathBuf> {
    fields.iter().filter_map(|it| payload.text(it)).map(PathBuf::from).find(|it| it.is_absolute())
}
