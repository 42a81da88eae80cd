//! One adapter for each host turns its payloads into events. Nothing else knows about hosts.

mod caller;
mod claude;
mod codex;
mod cursor;
mod dialects;
mod gemini;
mod generic;
mod markup;
mod payload;

pub(crate) use caller::Caller;
pub(crate) use markup::Markup;
pub(crate) use payload::Payload;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::record::{Asking, Event, NewCall, Reply};

#[derive(Clone, Copy)]
pub(crate) struct Host {
    /// As in `takeback hook NAME`.
    pub name: &'static str,
    /// `None` for a payload that means nothing to the recorder.
    pub event: fn(&Payload) -> Result<Option<Event>>,
    /// The call that has returned, if the payload says what it was.
    pub call_after: Option<fn(&Payload) -> Option<NewCall>>,
    /// What to print, if anything. It never approves a call.
    pub answer: fn(&Payload, &Reply) -> Option<Value>,
    /// What it makes of the text that a hook shows.
    pub markup: Markup,
}

impl Host {
    const fn new(name: &'static str, markup: Markup) -> Self {
        Self { name, event: |_| Ok(None), call_after: None, answer: hook_answer, markup }
    }

    /// The one that is running `takeback hook NAME`.
    pub fn running(name: &str) -> Option<Self> {
        let name = if name == "claude" { dialects::in_place_of_claude().name } else { name };
        let mut all = claude::HOSTS.into_iter().chain([codex::HOST, gemini::HOST, generic::HOST]);
        all.find(|host| host.name == name)
    }

    /// The answer that shows `text`, and keeps the prompt from the model.
    pub fn in_place_of_prompt(&self, text: &str) -> Value {
        let decision = if self.name == gemini::HOST.name { "deny" } else { "block" };
        json!({"decision": decision, "reason": self.markup.inert(text)})
    }
}

/// What stands for input that cannot be parsed. Cursor must get no answer even then.
pub(crate) fn stand_in(input: &[u8]) -> Payload {
    let is_cursors = String::from_utf8_lossy(input).contains("\"cursor_version\"");
    let text = if is_cursors { r#"{"cursor_version": ""}"# } else { "{}" };
    Payload::parse(text.as_bytes()).unwrap_or_default()
}

/// Words in the name of a plug-in's tool which suggest that it changes files.
const WRITING_WORDS: &[&str] =
    &["write", "edit", "replace", "patch", "insert", "move", "rename", "delete", "create"];

/// `mark` is in the names of all plug-ins' tools. A call of our own is watched too: that is how
/// `takeback mcp` knows whose it is.
fn may_write(tool: &str, mark: &str) -> bool {
    let tool = tool.to_lowercase();
    tool.contains(mark) && WRITING_WORDS.iter().chain(&["takeback"]).any(|word| tool.contains(word))
}

/// For a host whose calls have no ids: they are paired by the `fields` that say what they act on.
/// The text of an edit is none, because the user may alter it between the two hooks.
fn call_id_of(payload: &Payload, fields: &[&str]) -> String {
    let input = Vec::from_iter(fields.iter().map(|it| payload.get(&format!("/tool_input/{it}"))));
    let call = json!([payload.get("/tool_name"), input]);
    blake3::hash(call.to_string().as_bytes()).to_string()
}

/// Hosts wrap the prompts that they make up in a tag, such as `<task-notification>`.
fn is_tagged(prompt: &str) -> bool {
    let tag = prompt.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    tag.is_some_and(|name| name.contains(['-', '_']))
}

impl Reply {
    /// The question, and for a call that is stopped, what the model should do.
    fn reason(&self) -> Option<String> {
        let advice = self.for_model.as_ref().map(|text| format!(" {text}")).unwrap_or_default();
        Some(format!("takeback: {}.{advice}", self.question.as_ref()?))
    }

    /// The lines for the user as one message.
    fn message(&self) -> Option<String> {
        (!self.for_user.is_empty())
            .then(|| format!("takeback: {}", self.for_user.join("\ntakeback: ")))
    }
}

/// The form of answer that Claude Code set, and other hosts that run commands as hooks follow.
pub(crate) fn hook_answer(payload: &Payload, reply: &Reply) -> Option<Value> {
    let mut answer = serde_json::Map::new();
    answer.extend(reply.message().map(|message| ("systemMessage".into(), message.into())));
    if let Some(reason) = reply.reason() {
        let output = json!({
            "hookEventName": payload.text("/hook_event_name"),
            "permissionDecision": if reply.asking == Asking::ThenRun { "ask" } else { "deny" },
            "permissionDecisionReason": reason,
        });
        answer.insert("hookSpecificOutput".into(), output);
    } else if let Some(note) = &reply.for_model {
        let output =
            json!({"hookEventName": payload.text("/hook_event_name"), "additionalContext": note});
        answer.insert("hookSpecificOutput".into(), output);
    }
    (!answer.is_empty()).then(|| answer.into())
}
