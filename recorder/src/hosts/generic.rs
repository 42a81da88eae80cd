//! The events themselves as JSON, for any other host. `docs/takeback/generic-hook.md` describes them.

use std::path::{Path, PathBuf};

use bashpaths::Shell;
use serde_json::{Value, json};

use super::{Host, Markup, Payload};
use crate::Recorder;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::home;
use crate::base::text::show;
use crate::decide::Ending;
use crate::model::Life;
use crate::record::{Action, Asking, Event, Kind, NewCall, Reply, may_matter, note_in_passing};

pub(super) const HOST: Host = Host { event, answer, ..Host::new("generic", Markup::None) };

impl Recorder {
    /// Takes one event, in the JSON that `takeback hook generic` reads.
    pub fn send(&self, json: &str) -> Result<Reply> {
        let Some(mut event) = event(&Payload::parse(json.as_bytes())?)? else {
            return Ok(Reply::default());
        };
        let store = &self.store.directory;
        let screening = event.screen(Some(store), || self.config.when_unprotected);
        if screening.holds_back() {
            return Ok(screening);
        } else if !may_matter(&event, store) {
            note_in_passing(&event, store);
            return Ok(screening);
        }

        match self.record(event) {
            Ok(reply) => Ok(screening.and(reply)),
            // The question matters more than the failure.
            Err(error) if screening.question.is_some() => Ok(screening
                .and(Reply { for_user: vec![show(error.to_string())], ..Reply::default() })),
            Err(error) => Err(error),
        }
    }
}

fn event(payload: &Payload) -> Result<Option<Event>> {
    if payload.text("/cwd").is_some_and(|cwd| cwd.starts_with("ssh://")) {
        return Err(ErrorKind::Input.error("only `takeback hook generic` records over ssh"));
    }
    let cwd = payload.directory("/cwd")?;
    let kind = match payload.required("/event")? {
        "session_start" => Kind::SessionStart,
        "turn_start" => Kind::TurnStart {
            prompt: payload.text("/prompt").unwrap_or_default().into(),
            is_injected: payload.is_true("/injected"),
        },
        "before" => Kind::Before(call(payload, &cwd)?),
        "after" => Kind::After {
            call: payload.required("/call")?.into(),
            goes_on: payload.is_true("/background"),
            exit: payload.get("/exit").and_then(Value::as_i64),
        },
        "turn_end" => Kind::TurnEnd(Ending::Stop { is_busy: payload.is_true("/busy") }),
        "interrupt" => Kind::TurnEnd(Ending::Interrupt { commands_go_on: false }),
        "outage" => Kind::Outage,
        "session_end" => Kind::SessionEnd,
        other => return Err(ErrorKind::Input.error(format!("there is no event `{}`", show(other)))),
    };
    let host = payload.text("/host").unwrap_or(HOST.name).into();
    Ok(Some(Event { host, session: payload.required("/session")?.into(), cwd, kind }))
}

/// A hook on another machine does not know where the home directory is here.
fn path_in(value: &Value) -> Option<PathBuf> {
    let in_home = || Some(home()?.join(value.get("in_home")?.as_str()?));
    value.as_str().map(Into::into).or_else(in_home)
}

fn call(payload: &Payload, cwd: &Path) -> Result<NewCall> {
    let given: Vec<&str> = ["/command", "/patch", "/paths"]
        .into_iter()
        .filter(|it| payload.get(it).is_some())
        .collect();
    let (action, tool) = match given[..] {
        [] => (Action::Unknown, "tool"),
        ["/command"] => {
            let shell = match payload.text("/shell") {
                None | Some("user") => Shell::User,
                Some("bash") => Shell::Bash,
                Some(_) => {
                    return Err(ErrorKind::Input.error("`shell` must be \"bash\" or \"user\""));
                }
            };
            (Action::Command(payload.required("/command")?.into(), shell), "shell")
        }
        ["/patch"] => (Action::Patch(payload.required("/patch")?.into()), "patch"),
        ["/paths"] => {
            let paths = payload
                .get("/paths")
                .and_then(Value::as_array)
                .and_then(|it| it.iter().map(path_in).collect());
            (
                Action::Paths(
                    paths
                        .ok_or_else(|| ErrorKind::Input.error("`paths` must be a list of texts"))?,
                ),
                "edit",
            )
        }
        _ => return Err(ErrorKind::Input.error("give only one of `command`, `patch` and `paths`")),
    };
    let life = if payload.is_true("/subagent") { Life::Subagent } else { Life::Foreground };
    let asking = match payload.text("/consent") {
        None => Asking::Unheeded,
        Some("ask") => Asking::ThenRepeat,
        Some("stop") => Asking::Stop,
        Some("given") => Asking::Done,
        Some(_) => {
            return Err(ErrorKind::Input.error("`consent` must be \"ask\", \"stop\" or \"given\""));
        }
    };
    Ok(NewCall {
        life,
        asking,
        ..NewCall::new(
            payload.required("/call")?.into(),
            payload.text("/tool").unwrap_or(tool),
            &action,
            cwd,
        )
    })
}

fn answer(_: &Payload, reply: &Reply) -> Option<Value> {
    let mut answer = json!({"version": 1, "message": reply.message(), "note": reply.for_model});
    if let Some(question) = &reply.question {
        answer["question"] = format!("takeback: {question}").into();
    }
    Some(answer)
}
