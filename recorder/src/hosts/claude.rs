//! Claude Code.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bashpaths::Shell;
use serde_json::Value;

use super::{Host, Payload, cursor, hook_answer, is_tagged, is_writing_plugin};
use crate::base::error::Result;
use crate::base::places::physical;
use crate::decide::Ending;
use crate::git::Repository;
use crate::model::Life;
use crate::record::{Action, Asking, Event, Kind, NewCall, Reply, Tasks};

pub(super) const HOST: Host = Host { name: "claude", event, call_after: Some(call_after), answer };

/// How much of a transcript's end is searched for the turn that is under way.
const MAX_TAIL_BYTES: u64 = 1 << 20;

const INTERRUPT: Kind = Kind::TurnEnd(Ending::Interrupt { commands_go_on: false });

fn answer(payload: &Payload, reply: &Reply) -> Option<Value> {
    if cursor::is_sender(payload) { cursor::answer(reply) } else { hook_answer(payload, reply) }
}

fn event(payload: &Payload) -> Result<Option<Event>> {
    if cursor::is_sender(payload) {
        return cursor::event(payload);
    }
    let cwd = payload.directory("/cwd")?;
    let call = || payload.required("/tool_use_id").map(str::to_owned);
    let kind = match payload.required("/hook_event_name")? {
        // Its last process has ended, perhaps without a word.
        "SessionStart" if payload.text("/source") == Some("resume") => Kind::SessionEnd,
        "SessionStart" => Kind::SessionStart,
        "UserPromptSubmit" => prompt(payload),
        "PreToolUse" => match before(payload, &cwd)? {
            Some(call) => Kind::Before(call),
            None => return Ok(None),
        },
        "PostToolUseFailure"
            if payload.is_true("/is_interrupt") && payload.get("/agent_id").is_none() =>
        {
            INTERRUPT
        }
        "PostToolUse" | "PostToolUseFailure" => {
            Kind::After { call: call()?, goes_on: goes_on(payload), exit: exit(payload) }
        }
        "PostToolBatch" => {
            let ids =
                payload.list("/tool_calls").iter().filter_map(|call| call["tool_use_id"].as_str());
            Kind::Returned { calls: ids.map(Into::into).collect() }
        }
        "Stop" => stop(payload.list("/background_tasks")),
        // It does not list the background tasks, which go on.
        "StopFailure" => Kind::TurnEnd(Ending::Stop { is_busy: true }),
        "Interrupt" if payload.text("/reason") == Some("permission_denied") => Kind::Declined,
        "Interrupt" => INTERRUPT,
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

fn stop(tasks: &[Value]) -> Kind {
    if tasks.is_empty() {
        return Kind::TurnEnd(Ending::Stop { is_busy: false });
    }
    Kind::TurnEndBeside(Tasks {
        commands: tasks.iter().map(|task| task["command"].as_str().map(Into::into)).collect(),
        has_subagents: tasks.iter().any(|task| task["type"] != "shell"),
    })
}

/// Its after-hook repeats a call's input.
fn call_after(payload: &Payload) -> Option<NewCall> {
    before(payload, &payload.directory("/cwd").ok()?).ok()?.filter(|_| !cursor::is_sender(payload))
}

fn prompt(payload: &Payload) -> Kind {
    let text = payload.text("/prompt").unwrap_or_default();

    // The end of a background command is announced as if the user had typed it.
    if text.starts_with("<task-notification>") {
        let ids = text
            .split("<tool-use-id>")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once("</tool-use-id>")?.0));
        Kind::Over { calls: ids.map(Into::into).collect() }
    } else if is_queued(payload) {
        // It joins the turn: a new one would give up on the call that is running.
        Kind::Over { calls: Vec::new() }
    } else {
        let is_users = matches!(payload.text("/source"), None | Some("user" | "sdk"));
        Kind::TurnStart { prompt: text.into(), is_injected: !is_users || is_tagged(text) }
    }
}

/// A prompt that is typed during a reply is reported at once. The only sign of that is its id, which
/// is that of a prompt that the model has begun to answer.
fn is_queued(payload: &Payload) -> bool {
    let Some(id) = payload.text("/prompt_id") else { return false };
    let tail = payload.text("/transcript_path").and_then(|path| tail_of(path.as_ref()));

    String::from_utf8_lossy(&tail.unwrap_or_default())
        .split_once(&format!(r#""promptId":"{id}""#))
        .is_some_and(|(_, later)| later.contains(r#""type":"assistant""#))
}

fn tail_of(transcript: &Path) -> Option<Vec<u8>> {
    // Opening a FIFO would wait for ever.
    let mut file = transcript.is_file().then(|| File::open(transcript))?.ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(MAX_TAIL_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;

    let mut tail = Vec::new();
    file.take(MAX_TAIL_BYTES).read_to_end(&mut tail).ok()?;
    Some(tail)
}

fn removal_of_work_tree(inside: &Path) -> Option<Action> {
    let (repository, tree) = Repository::around(inside).filter(|(_, tree)| !tree.0.is_empty())?;
    Some(Action::RemoveWorkTree(repository.top(&tree)?, repository.common))
}

fn goes_on(payload: &Payload) -> bool {
    payload.get("/tool_response/backgroundTaskId").is_some()
        || payload.text("/tool_name") == Some("Monitor")
}

/// It takes some statuses for success, such as grep's 1, and then does not say which it was.
fn exit(payload: &Payload) -> Option<i64> {
    if let Some(error) = payload.text("/error") {
        return error.lines().next()?.strip_prefix("Exit code ")?.parse().ok();
    }
    let is_success = payload.get("/tool_response/stdout").is_some()
        && payload.get("/tool_response/returnCodeInterpretation").is_none()
        && !payload.is_true("/tool_response/interrupted")
        && !goes_on(payload);
    is_success.then_some(0)
}

/// Under `-p`, and in the mode `dontAsk`, it would turn the question into a denial that never ends.
fn asking(payload: &Payload) -> Asking {
    let is_headless = std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it == "sdk-cli");
    let never_asks = payload.text("/permission_mode") == Some("dontAsk");
    if is_headless || never_asks { Asking::Stop } else { Asking::ThenRun }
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
            removal_of_work_tree(&physical(cwd)).unwrap_or(Action::Unknown)
        }
        "PowerShell" => Action::Unknown,
        _ if is_writing_plugin(tool) => Action::Unknown,
        _ => return Ok(None),
    };
    let life = if payload.get("/agent_id").is_some() { Life::Subagent } else { Life::Foreground };
    Ok(Some(NewCall {
        life,
        asking: asking(payload),
        ..NewCall::new(payload.required("/tool_use_id")?.into(), tool, &action, cwd)
    }))
}
