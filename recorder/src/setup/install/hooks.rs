//! Our entries in the settings of Claude Code, Codex and Gemini CLI, which share one shape:
//! `{"hooks": {EVENT: [{"hooks": [ENTRY]}]}}`.

use std::collections::BTreeMap;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use serde::Serialize;
use serde_json::json;

use super::entry;
use super::json::{Document, elements, property, text_of};
use super::programs::is_same;
use crate::base::error::Result;

/// The containers that were there but blank before we added to them: their text, by their path.
pub(super) type Blanks = BTreeMap<String, String>;

pub(super) struct Hooks<'h> {
    pub agent: &'h str,
    pub events: &'h [(&'h str, u32)],
    pub binary: &'h str,
}

/// An entry that runs takeback.
pub(super) struct Found<'d, 't> {
    pub event: &'d str,
    /// `None` if it was written by hand.
    pub binary: Option<String>,
    /// Its event is listed again further down, and agents read only the last list.
    is_hidden: bool,
    groups: &'d Value<'t>,
    group: &'d Value<'t>,
    entries: &'d Value<'t>,
    entry: &'d Value<'t>,
    command: &'d Value<'t>,
}

impl Found<'_, '_> {
    /// Whether it is for tool calls, and a `matcher` keeps it from seeing all of them.
    fn is_narrowed(&self) -> bool {
        let matcher = property(self.group, "matcher").and_then(|it| text_of(&it.value));
        self.event.contains("Tool") && matcher.is_some_and(|it| !["", "*", ".*"].contains(&it))
    }

    /// Whether taking it out gives another group a new index.
    pub fn is_ahead_of_others(&self) -> bool {
        elements(Some(self.groups)).last().is_some_and(|last| last.start() > self.group.start())
    }
}

#[derive(Serialize)]
struct Group<'g> {
    hooks: [Entry<'g>; 1],
}

#[derive(Serialize)]
struct Entry<'e> {
    r#type: &'e str,
    command: &'e str,
    timeout: u32,
}

impl Hooks<'_> {
    pub fn find<'d, 't>(&self, document: &'d Document<'t>) -> Vec<Found<'d, 't>> {
        let mut found = Vec::new();
        let events = document.get(&["hooks"]).and_then(Value::as_object);
        for event in events.iter().flat_map(|it| &it.properties) {
            let (event, groups) = (event.name.as_str(), &event.value);
            let last = document.get(&["hooks", event]);
            let is_hidden = last.is_some_and(|it| it.start() != groups.start());
            for group in elements(Some(groups)) {
                let Some(entries) = property(group, "hooks").map(|it| &it.value) else { continue };
                for entry in elements(Some(entries)) {
                    let Some(command) = property(entry, "command").map(|it| &it.value) else {
                        continue;
                    };
                    let text = text_of(command).unwrap_or_default();
                    let binary = entry::binary_in(text, self.agent, self.binary);
                    if binary.is_some() || entry::is_hand_made(text, self.agent) {
                        found.push(Found {
                            event,
                            binary,
                            is_hidden,
                            groups,
                            group,
                            entries,
                            entry,
                            command,
                        });
                    }
                }
            }
        }
        found
    }

    pub fn missing(&self, found: &[Found]) -> Vec<(&str, u32)> {
        let is_missing =
            |(event, _): &(&str, u32)| found.iter().all(|it| it.is_hidden || it.event != *event);
        self.events.iter().copied().filter(is_missing).collect()
    }

    /// The events that reach takeback only for some tools.
    pub fn narrowed(&self, found: &[Found]) -> Vec<&str> {
        let is_narrowed = |event: &&str| {
            let mut entries = found.iter().filter(|it| !it.is_hidden && it.event == *event);
            entries.next().is_some_and(Found::is_narrowed) && entries.all(Found::is_narrowed)
        };
        self.events.iter().map(|(event, _)| *event).filter(is_narrowed).collect()
    }

    pub fn command(&self) -> String {
        entry::command(self.binary, self.agent)
    }

    /// Points our entries at this binary where they stand, and appends those that are missing.
    pub fn add(&self, text: &str, blanks: &mut Blanks) -> Result<String> {
        let (mut text, command) = (text.to_owned(), self.command());
        let original = text.clone();
        let original = Document::parse(&original)?;
        if original.root.is_none() {
            text += &root_after(&text, original.newline());
        }
        let missing = self.missing(&self.find(&original));
        // Faults are looked for first, while their places are still those in the file.
        for (event, _) in &missing {
            for path in [&[][..], &["hooks"], &["hooks", event]] {
                note_container(&original, path, blanks)?;
            }
        }
        for (event, timeout) in missing {
            let group = Group { hooks: [Entry { r#type: "command", command: &command, timeout }] };
            text = ensure(text, &[], "hooks", &json!({}))?;
            text = ensure(text, &["hooks"], event, &json!([]))?;
            let document = Document::parse(&text)?;
            if let Some(groups) = document.get(&["hooks", event]) {
                text = document.append(groups, None, &group);
            }
        }
        loop {
            let document = Document::parse(&text)?;
            let is_stale =
                |it: &Found| it.binary.as_ref().is_some_and(|it| !is_same(it, self.binary));
            let Some(stale) = self.find(&document).into_iter().find(is_stale) else {
                return Ok(text);
            };
            text = document.replace(stale.command.range(), &json!(command).to_string());
        }
    }

    /// Takes out our entries, and the containers that were made for them.
    pub fn remove(&self, text: &str, blanks: &Blanks) -> Result<String> {
        let mut text = text.to_owned();
        loop {
            let document = Document::parse(&text)?;
            let Some(found) = self.find(&document).into_iter().rfind(|it| it.binary.is_some())
            else {
                return Ok(text);
            };
            let event = found.event.to_owned();
            text = match elements(Some(found.entries)) {
                [_] => document.remove(found.groups, found.group.range()),
                _ => document.remove(found.entries, found.entry.range()),
            };
            for path in [&["hooks", &event][..], &["hooks"], &[]] {
                text = tidy(text, path, blanks)?;
            }
        }
    }
}

/// What makes an object of a text that has only blanks and comments.
fn root_after(text: &str, newline: &str) -> String {
    let is_at_line_start = text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n');
    format!("{}{{}}{newline}", if is_at_line_start { "" } else { newline })
}

/// Whether `text` is no more than what `add` and `remove` make of `blank`, which had no object.
pub(super) fn is_bare_root_of(text: &str, blank: &str) -> bool {
    ["\n", "\r\n"].iter().any(|it| text.strip_prefix(blank) == Some(&root_after(blank, it)))
}

/// Refuses a container of the wrong type, and remembers a blank one.
fn note_container(document: &Document, path: &[&str], blanks: &mut Blanks) -> Result {
    let Some(value) = document.get(path) else { return Ok(()) };
    let expected = match path {
        [_, event] => value.as_array().is_none().then(|| format!("\"{event}\" should be a list")),
        [name] => value.as_object().is_none().then(|| format!("\"{name}\" should be an object")),
        _ => value.as_object().is_none().then(|| "the settings should be an object".to_owned()),
    };
    blanks.extend(document.if_blank(value).map(|text| (path.join("/"), text.to_owned())));
    expected.map_or(Ok(()), |what| Err(document.fault(value.range(), what)))
}

fn ensure(text: String, parent: &[&str], name: &str, empty: &impl Serialize) -> Result<String> {
    let document = Document::parse(&text)?;
    let lacking = document.get(parent).filter(|it| property(it, name).is_none());
    Ok(lacking.map(|it| document.append(it, Some(name), empty)).unwrap_or(text))
}

/// A container that is left blank goes back to what it was, or else goes away.
fn tidy(text: String, path: &[&str], blanks: &Blanks) -> Result<String> {
    let document = Document::parse(&text)?;
    let Some(blank) = document.get(path).filter(|it| document.if_blank(it).is_some()) else {
        return Ok(text);
    };
    let owner = path.split_last().and_then(|(name, above)| {
        let parent = document.get(above)?;
        Some((parent, property(parent, name)?))
    });
    Ok(match (blanks.get(&path.join("/")), owner) {
        (Some(was), _) => document.replace(blank.range(), was),
        (None, Some((parent, own))) => document.remove(parent, own.range()),
        (None, None) => document.replace(blank.range(), "{}"),
    })
}
