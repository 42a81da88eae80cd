//! Claude Code, and the hosts that send its events.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::{Value, json};

use super::dialects::{CLAUDE, COPILOT, DROID, Dialect, QWEN};
use super::{Host, Payload, call_id_of, cursor, hook_answer, is_tagged, may_write};
use crate::base::error::Result;
use crate::base::places::physical;
use crate::decide::Ending;
use crate::git::Repository;
use crate::model::Life;
use crate::record::{Action, Asking, Event, Kind, NewCall, Reply, Tasks};

pub(super) const HOSTS: [Host; 4] = [
    Host {
        event: |it| if cursor::is_sender(it) { cursor::event(it) } else { event(&CLAUDE, it) },
        call_after: Some(call_after),
        answer: |it, reply| match cursor::is_sender(it) {
            true => cursor::answer(reply),
            false => hook_answer(it, reply),
        },
        ..Host::new(CLAUDE.name, CLAUDE.markup)
    },
    Host {
        event: |it| event(&COPILOT, it),
        answer: copilot_answer,
        ..Host::new(COPILOT.name, COPILOT.markup)
    },
    Host { event: |it| event(&QWEN, it), ..Host::new(QWEN.name, QWEN.markup) },
    Host { event: |it| event(&DROID, it), ..Host::new(DROID.name, DROID.markup) },
];

/// How much of a transcript's end is searched for the turn that is under way.
const MAX_TAIL_BYTES: u64 = 1 << 20;

const INTERRUPT: Kind = Kind::TurnEnd(Ending::Interrupt { commands_go_on: false });

/// It looks for the model's note at the top.
fn copilot_answer(payload: &Payload, reply: &Reply) -> Option<Value> {
    let mut answer = hook_answer(payload, reply)?;
    answer["additionalContext"] = json!(reply.for_model.as_deref().unwrap_or_default());
    Some(answer)
}

fn event(dialect: &Dialect, payload: &Payload) -> Result<Option<Event>> {
    let cwd = payload.directory("/cwd")?;
    // In Copilot CLI a subagent has a session of its own, with prompts and stops.
    let parent = payload.text("/parent_agent_id").filter(|_| dialect.name == COPILOT.name);
    let kind = match payload.required("/hook_event_name")? {
        // Its last process has ended, perhaps without a word.
        "SessionStart" if payload.text("/source") == Some("resume") => Kind::SessionEnd,
        "SessionStart" => Kind::SessionStart,
        "UserPromptSubmit" | "Stop" if parent.is_some() => return Ok(None),
        // Qwen Code sends one with each result of a tool.
        "UserPromptSubmit" if dialect.name == QWEN.name && payload.text("/prompt") == Some("") => {
            return Ok(None);
        }
        "UserPromptSubmit" => prompt(payload),
        "PreToolUse" => match before(dialect, payload, &cwd)? {
            Some(call) => Kind::Before(call),
            None => return Ok(None),
        },
        "PostToolUseFailure"
            if payload.is_true("/is_interrupt") && payload.get("/agent_id").is_none() =>
        {
            INTERRUPT
        }
        "PostToolUse" | "PostToolUseFailure" => Kind::After {
            call: call_id(dialect, payload)?,
            goes_on: goes_on(dialect, payload),
            exit: exit(dialect, payload),
        },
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
    let session = parent.map_or_else(|| payload.required("/session_id"), Ok)?.into();
    Ok(Some(Event { host: dialect.name.into(), session, cwd, kind }))
}

fn call_id(dialect: &Dialect, payload: &Payload) -> Result<String> {
    match dialect.has_call_ids {
        true => payload.required("/tool_use_id").map(str::to_owned),
        false => Ok(call_id_of(payload, &["command", "file_path", "path"])),
    }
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
    let cwd = payload.directory("/cwd").ok().filter(|_| !cursor::is_sender(payload))?;
    before(&CLAUDE, payload, &cwd).ok()?
}

fn prompt(payload: &Payload) -> Kind {
    let text = payload.text("/submitted_prompt").or(payload.text("/prompt")).unwrap_or_default();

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

fn output<'p>(dialect: &Dialect, payload: &'p Payload) -> Option<&'p str> {
    payload.get("/tool_input/command")?;
    dialect.output.0.iter().find_map(|field| payload.text(field))
}

fn goes_on(dialect: &Dialect, payload: &Payload) -> bool {
    // Copilot CLI's word comes after the output so far.
    let ends = output(dialect, payload).into_iter().flat_map(|it| [Some(it), it.lines().last()]);
    payload.get("/tool_response/backgroundTaskId").is_some()
        || payload.text("/tool_name") == Some("Monitor")
        || ends.flatten().any(|text| dialect.background.iter().any(|it| text.starts_with(it)))
}

fn exit(dialect: &Dialect, payload: &Payload) -> Option<i64> {
    if goes_on(dialect, payload) {
        return None;
    } else if let Some(text) = output(dialect, payload) {
        let (_, rest) = text.rsplit_once(dialect.output.1)?;
        return rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
    }

    // Claude Code takes some statuses for success, such as grep's 1, and does not say which it was.
    if let Some(error) = payload.text("/error") {
        return error.lines().next()?.strip_prefix("Exit code ")?.parse().ok();
    }
    let is_success = payload.get("/tool_response/stdout").is_some()
        && payload.get("/tool_response/returnCodeInterpretation").is_none()
        && !payload.is_true("/tool_response/interrupted");
    is_success.then_some(0)
}

/// Under `-p`, and in the mode `dontAsk`, it would turn the question into a denial that never ends.
fn asking(dialect: &Dialect, payload: &Payload) -> Asking {
    let is_headless = std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|it| it == "sdk-cli");
    let never_asks = payload.text("/permission_mode") == Some("dontAsk");
    if is_headless || never_asks || !dialect.can_ask { Asking::Stop } else { Asking::ThenRun }
}

fn before(dialect: &Dialect, payload: &Payload, cwd: &Path) -> Result<Option<NewCall>> {
    let tool = payload.required("/tool_name")?;
    let action = match tool {
        _ if dialect.shell_tools.contains(&tool) => {
            payload.text("/tool_input/command").map(|it| Action::Command(it.into(), dialect.shell))
        }
        _ if let Some((_, field)) = dialect.file_tools.iter().find(|(name, _)| *name == tool) => {
            payload.text(field).map(|path| Action::Paths(vec![path.into()]))
        }
        "ExitWorktree" if payload.text("/tool_input/action") == Some("remove") => {
            removal_of_work_tree(&physical(cwd))
        }
        _ if dialect.other_writers.contains(&tool) || may_write(tool, dialect.plugin_mark) => None,
        _ => return Ok(None),
    };

    let directory = dialect.directory.and_then(|field| payload.text(field));
    let start = directory.map_or(cwd.to_owned(), |directory| cwd.join(directory));
    let life = if payload.get("/agent_id").is_some() { Life::Subagent } else { Life::Foreground };
    Ok(Some(NewCall {
        life,
        may_have_twin: !dialect.has_call_ids,
        asking: asking(dialect, payload),
        ..NewCall::new(call_id(dialect, payload)?, tool, &action.unwrap_or(Action::Unknown), &start)
    }))
}
