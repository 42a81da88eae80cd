//! Codex.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use bashpaths::Shell;

use super::{Host, Markup, Payload, is_tagged, may_write};
use crate::base::error::Result;
use crate::decide::Ending;
use crate::model::{Gap, Life};
use crate::record::{Action, Event, Kind, NewCall};

pub(super) const HOST: Host = Host { event, ..Host::new("codex", Markup::None) };

/// From this version on, `cwd` is where a command starts. Before it, that is lost.
const FIRST_WITH_WORKDIR: (u32, u32) = (0, 166);
/// A transcript's first line holds the model's instructions too.
const MAX_HEADER_BYTES: u64 = 1 << 20;

fn event(payload: &Payload) -> Result<Option<Event>> {
    let cwd = payload.directory("/cwd")?;
    let kind = match payload.required("/hook_event_name")? {
        "SessionStart" => Kind::SessionStart,
        "UserPromptSubmit" if subagent(payload).is_none() => {
            let prompt = payload.text("/prompt").unwrap_or_default();
            Kind::TurnStart { prompt: prompt.into(), is_injected: is_tagged(prompt) }
        }
        "PreToolUse" => match before(payload, &cwd)? {
            Some(call) => Kind::Before(call),
            None => return Ok(None),
        },
        "PostToolUse" => Kind::After { call: call_id(payload)?, goes_on: false, exit: None },
        "SubagentStop" => match subagent(payload) {
            Some(prefix) => Kind::SubagentEnd { prefix },
            None => return Ok(None),
        },
        // Codex does not say whether subagents are still at work.
        "Stop" => Kind::TurnEnd(Ending::Stop { is_busy: true }),
        "SessionEnd" => Kind::SessionEnd,
        "Interrupt" => Kind::TurnEnd(Ending::Interrupt { commands_go_on: true }),
        _ => return Ok(None),
    };
    let session = payload.required("/session_id")?.into();
    Ok(Some(Event { host: HOST.name.into(), session, cwd, kind }))
}

/// What the ids of this subagent's calls start with.
fn subagent(payload: &Payload) -> Option<String> {
    payload.text("/agent_id").map(|agent| format!("{agent}/"))
}

/// Codex applies `apply_patch <<EOF` itself, as a nested call, and never reports the end of the shell
/// call around it. So the nested call takes over that one's id.
fn call_id(payload: &Payload) -> Result<String> {
    let id = match (payload.text("/tool_name"), payload.text("/parent_tool_use_id")) {
        (Some("apply_patch"), Some(parent)) => parent,
        _ => payload.required("/tool_use_id")?,
    };
    Ok(subagent(payload).unwrap_or_default() + id)
}

fn before(payload: &Payload, cwd: &Path) -> Result<Option<NewCall>> {
    let tool = payload.required("/tool_name")?;
    let is_remote = payload.is_true("/tool_target_is_remote");
    let action = match (tool, payload.text("/tool_input/command")) {
        ("Bash" | "apply_patch", _) if is_remote => Action::Paths(Vec::new()),
        ("Bash", Some(command)) => Action::Command(command.into(), Shell::User),
        ("apply_patch", Some(patch)) => Action::Patch(patch.into()),
        ("Bash" | "apply_patch", None) => Action::Unknown,
        _ if may_write(tool, "mcp_") => Action::Unknown,
        _ => return Ok(None),
    };
    let mut call = NewCall::new(call_id(payload)?, tool, &action, cwd);
    if subagent(payload).is_some() {
        call.life = Life::Subagent;
    }
    if is_remote {
        call.scope.add_gap(Gap::Remote);
    } else if tool == "Bash" {
        let version = payload.text("/transcript_path").and_then(|it| version_in(it.as_ref()));
        if version.is_none_or(|version| version < FIRST_WITH_WORKDIR) {
            call.scope.add_unknown(cwd);
            call.scope.add_gap(Gap::UnknownDirectory { is_certain: version.is_some() });
        }
    }
    Ok(Some(call))
}

/// The payloads of all versions look alike, but a transcript begins by naming its writer.
fn version_in(transcript: &Path) -> Option<(u32, u32)> {
    // Opening a FIFO would wait for ever.
    let file = transcript.is_file().then(|| File::open(transcript))?.ok()?;
    let mut header = Vec::new();
    BufReader::new(file.take(MAX_HEADER_BYTES)).read_until(b'\n', &mut header).ok()?;
    let header = Payload::parse(&header).ok()?;
    let mut numbers = header.text("/payload/cli_version")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
