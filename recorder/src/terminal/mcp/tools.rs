//! What an agent can do through MCP. Nothing here forces, forgets, or reaches another's changes.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::api::changeset::Colours;
use crate::api::history::Query;
use crate::api::own::Choice;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{show, show_path, show_relative, some_of};
use crate::model::Session;
use crate::terminal::chat::fitted;
use crate::terminal::log::step_lines;
use crate::terminal::output::open_recorder;
use crate::{Id, Recorder, Request};

const RECENT_TURNS: usize = 5;
const RECENT_STEPS: usize = 30;
const MOST_NAMES: usize = 20;
const MAX_DIFF_BYTES: usize = 1 << 20;

pub(super) struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub only_reads: bool,
    /// Of [`Input`].
    fields: &'static [&'static str],
    run: fn(&Recorder, &Session, &Input) -> Result<String>,
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "log",
        description: "List your recent calls that changed files, shell commands included, with their ids.",
        only_reads: true,
        fields: &[],
        run: log,
    },
    Tool {
        name: "diff",
        description: "Show the lines that your calls changed. By default, those of the last one.",
        only_reads: true,
        fields: &["ids", "since", "paths"],
        run: diff,
    },
    Tool {
        name: "mark",
        description: "Name this moment before something risky. `diff` and `undo` take the name as `since`.",
        only_reads: false,
        fields: &["name"],
        run: mark,
    },
    Tool {
        name: "undo",
        description: "Take back what your own calls did to files and to git, by default the last one's work. \
                      Deleted and ignored files come back too. Everyone else's edits stay.",
        only_reads: false,
        fields: &["ids", "since", "paths", "dry_run"],
        run: undo,
    },
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    ids: Vec<String>,
    since: Option<String>,
    paths: Vec<PathBuf>,
    name: String,
    dry_run: bool,
}

impl Tool {
    pub fn schema(&self) -> Map<String, Value> {
        let list =
            |about| json!({"type": "array", "items": {"type": "string"}, "description": about});
        let all = json!({
            "ids": list("Steps (s40) or turns (t12), from `log`"),
            "since": {"type": "string", "description": "A mark: all your calls after it"},
            "paths": list("Only these files or folders, from the project's top"),
            "name": {"type": "string", "description": "Letters, digits and dashes"},
            "dry_run": {"type": "boolean", "description": "Only show the plan"},
        });
        let own =
            Map::from_iter(self.fields.iter().map(|&field| (field.into(), all[field].clone())));
        let required = Vec::from_iter(self.fields.iter().filter(|field| **field == "name"));
        let parts =
            [("type", json!("object")), ("properties", own.into()), ("required", json!(required))];
        parts.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }

    pub fn call(
        &self,
        input: Map<String, Value>,
        directory: &Path,
        session: Option<&str>,
    ) -> Result<String> {
        if let Some(other) = input.keys().find(|key| !self.fields.contains(&key.as_str())) {
            return Err(ErrorKind::Input.error(format!(
                "`{}` takes no `{}`",
                self.name,
                show(other)
            )));
        }
        let input = serde_json::from_value(input.into())
            .map_err(|it| ErrorKind::Input.error(it.to_string()))?;

        let recorder = open_recorder()?;
        let session = recorder.conversation_calling(self.name, directory, session)?;
        recorder.finish_restore_at(&session.workspace.root)?;
        let text = (self.run)(&recorder, &session, &input)?;
        Ok(fitted(text.lines().map(Into::into).chain(recorder.notices.take())))
    }
}

impl Input {
    fn request(&self, recorder: &Recorder, session: &Session) -> Result<Request> {
        let id = |text: &String| {
            text.parse()
                .map_err(|_| ErrorKind::Input.error(format!("{} is no id such as s40", show(text))))
        };
        let ids: Vec<Id> = self.ids.iter().map(id).collect::<Result<_>>()?;
        let choice = match (&ids[..], &self.since) {
            ([], None) => Choice::Last,
            ([], Some(mark)) => Choice::SinceMark(mark),
            (ids, None) => Choice::Ids(ids),
            _ => return Err(ErrorKind::Input.error("give `ids` or `since`, not both")),
        };

        let request = Request::undo().with_session(Id::session(session.id).to_string());
        Ok(request.with_ids(recorder.own_steps(session, &choice)?).with_paths(&self.paths))
    }
}

fn log(recorder: &Recorder, session: &Session, _: &Input) -> Result<String> {
    let (root, name) = (&session.workspace.root, Id::session(session.id).to_string());
    let query =
        Query { session: Some(name), most: RECENT_TURNS, with_steps: true, ..Query::default() };
    let mut steps = recorder.history(root, &query)?.steps.unwrap_or_default();
    steps.retain(|step| step.turn.is_some());
    if steps.is_empty() {
        return Ok("None of your calls has changed anything.".into());
    }

    let recent =
        steps.iter().rev().take(RECENT_STEPS).flat_map(|step| step_lines(step, root, true));
    Ok(format!("Newest first:\n{}", Vec::from_iter(recent).join("\n")))
}

/// Of what may be another's work, it gives only the names.
fn diff(recorder: &Recorder, session: &Session, input: &Input) -> Result<String> {
    let (root, request) = (&session.workspace.root, input.request(recorder, session)?);
    let whole = recorder.changeset(root, &request)?;
    let own = recorder.changeset(root, &request.with_sure_only())?;

    // An answer is cut long before this is full.
    let mut text = io::Cursor::new(vec![0; MAX_DIFF_BYTES]);
    let written = own.write_for_terminal(&mut text, Colours::Off);
    written.or_else(
        |error| if error.kind() == io::ErrorKind::WriteZero { Ok(()) } else { Err(error) },
    )?;
    let mut text = String::from_utf8_lossy(text.get_ref()).trim_end_matches('\0').to_owned();

    let shown: HashSet<&Path> = own.files.iter().map(|file| &*file.edit.path).collect();
    let others = whole.files.iter().filter(|file| !shown.contains(&*file.edit.path));
    let names = some_of(
        others.map(|file| format!("{} {}", file.change(), show_relative(&file.edit.path, root))),
        MOST_NAMES,
    );
    if !names.is_empty() {
        text += &format!("\nNot shown, as they are undone or could be another's work: {names}");
    }
    Ok(text)
}

fn mark(recorder: &Recorder, session: &Session, Input { name, .. }: &Input) -> Result<String> {
    // It may be the user's.
    if recorder.bookmark_named(&session.workspace.root, name)?.is_some() {
        return Err(ErrorKind::Refused
            .error(format!("there is a mark {} already; pick another name", show(name))));
    }
    recorder.add_bookmark(&session.workspace.root, name)?;
    Ok(format!("Marked. To come back, call `undo` with `since` set to {name}."))
}

/// What may be a save of the user's, only a person can take back.
fn undo(recorder: &Recorder, session: &Session, input: &Input) -> Result<String> {
    let (root, request) = (&session.workspace.root, input.request(recorder, session)?);
    let whole = recorder.plan(root, &request)?;
    let mut plan = recorder.plan(root, &request.clone().with_sure_only())?;
    plan.is_agents_own = true;

    let mut text = plan.to_string();
    if plan.has_conflicts() {
        let advice = "Later changes are in the way, so nothing was written. Only the user can overrule that.";
        return Err(ErrorKind::Conflict.error(fitted(text.lines().chain([advice]).map(Into::into))));
    }

    let mut left = Vec::new();
    if whole.id() != plan.id() {
        let written: HashSet<&Path> = plan.paths().collect();
        let others =
            whole.paths().filter(|path| !written.contains(path)).map(|it| show_relative(it, root));
        let names = some_of(others, MOST_NAMES);
        left.push(format!(
            "Some changes stay, because they could be the user's{}{names}. \
             The user can take them back with `takeback undo {}`.",
            if names.is_empty() { "" } else { ": " },
            Vec::from_iter(request.ids().iter().map(Id::to_string)).join(" ")
        ));
    }

    let mut is_written = false;
    if !input.dry_run && plan.has_work() {
        let outcome = recorder.apply(plan)?;
        left.extend(
            outcome.left.iter().map(|(path, why)| format!("{} stays: {why}", show_path(path))),
        );
        is_written = outcome.step.is_some();
    }
    text.extend(left.iter().map(|line| format!("{line}\n")));
    Ok(text
        + match (is_written, left.is_empty()) {
            (false, _) => "Nothing was written.",
            (true, true) => "Done. Read these files again before you rely on them.",
            (true, false) => "Partly done. Read these files again before you rely on them.",
        })
}
