//! Claude Code.

use std::path::Path;

use bashpaths::Shell;
use serde_json::Value;

use super::{Host, Payload, cursor, hook_answer, is_writing_plugin};
use crate::base::error::Result;
use crate::base::places::physical;
use crate::decide::Ending;
use crate::model::Life;
use crate::observe::git;
use crate::record::{Action, Event, Kind, NewCall, Reply};

pub(super) const HOST: Host = Host { name: "claude", event, answer };

/// Cursor blocks a call on any output that is not of its own form.
fn answer(payload: &Payload, reply: &Reply) -> Option<Value> {
    hook_answer(payload, reply).filter(|_| !cursor::is_sender(payload))
}

fn event(payload: &Payload) -> Result<Option<Event>> {
    if cursor::is_sender(payload) {
        return cursor::event(payload);
    }
    let cwd = payload.directory("/cwd")?;
    let call = || payload.required("/tool_use_id").map(str::to_owned);
    let kind = match payload.required("/hook_event_name")? {
        "SessionStart" => Kind::SessionStart,
        "UserPromptSubmit" => prompt(payload.text("/prompt").unwrap_or_default()),
        "PreToolUse" => match before(payload, &cwd)? {
            Some(call) => Kind::Before(call),
            None => return Ok(None),
        },
        "PostToolUse" | "PostToolUseFailure" => {
            Kind::After { call: call()?, goes_on: goes_on(payload) }
        }
        "PostToolBatch" => {
            let ids =
                payload.list("/tool_calls").iter().filter_map(|call| call["tool_use_id"].as_str());
            Kind::Returned { calls: ids.map(Into::into).collect() }
        }
        "Stop" | "StopFailure" => {
            Kind::TurnEnd(Ending::Stop { is_busy: !payload.list("/background_tasks").is_empty() })
        }
        "Interrupt" => Kind::TurnEnd(Ending::Interrupt { commands_go_on: false }),
        "SessionEnd" => Kind::SessionEnd,
        _ => return Ok(None),
    };
    Ok(Some(Event {
        host: HOST.name.into(),
        session: payload.required("/session_id")?.into(),
        cwd,
        kind,
    }))
}

/// The end of a background command is announced as if the user had typed it.
fn prompt(text: &str) -> Kind {
    if !text.starts_with("<task-notification>") {
        return Kind::TurnStart { prompt: text.into() };
    }
    let ids = text
        .split("<tool-use-id>")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("</tool-use-id>")?.0));
    Kind::Over { calls: ids.map(Into::into).collect() }
}

fn goes_on(payload: &Payload) -> bool {
    payload.get("/tool_response/backgroundTaskId").is_some()
        || payload.text("/tool_name") == Some("Monitor")
}

fn before(payload: &Payload, cwd: &Path) -> Result<Option<NewCall>> {
    let tool = payload.required("/tool_name")?;
    let path = |field| {
        payload.text(field).map_or(Action::Unknown, |path| Action::Paths(vec![path.into()]))
    };
    let action = match tool {
        "Bash" | "Monitor" => payload
            .text("/tool_input/command")
            .map_or(Action::Unknown, |it| Action::Command(it.into(), Shell::User)),
        "Write" | "Edit" | "MultiEdit" => path("/tool_input/file_path"),
        "NotebookEdit" => path("/tool_input/notebook_path"),
        "ExitWorktree" if payload.text("/tool_input/action") == Some("remove") => {
            git::parts_of_worktree(&physical(cwd)).map_or(Action::Unknown, Action::Paths)
        }
        "PowerShell" => Action::Unknown,
        _ if is_writing_plugin(tool) => Action::Unknown,
        _ => return Ok(None),
    };
    let life = if payload.get("/agent_id").is_some() { Life::Subagent } else { Life::Foreground };
    Ok(Some(NewCall {
        life,
        ..NewCall::new(payload.required("/tool_use_id")?.into(), tool, &action, cwd)
    }))
}
