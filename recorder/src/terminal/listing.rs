//! `takeback status` and `projects`, and the lines that `log` shares with them.

use std::path::Path;

use super::output::{json, say};
use crate::Recorder;
use crate::api::history::{History, Query, TurnEntry};
use crate::api::projects::Project;
use crate::base::clock::ago;
use crate::base::error::Result;
use crate::base::text::{count, headline, show, show_path, size, some_of};
use crate::model::Undone;

const SENTENCES_PER_TURN: usize = 3;
const CONVERSATIONS_PER_PROJECT: usize = 5;

pub(super) fn status(
    recorder: &Recorder,
    directory: &Path,
    query: Query,
    wants_json: bool,
) -> Result<u8> {
    let history = recorder.history(directory, &query)?;
    if wants_json {
        return json(&history).map(|()| 0);
    }

    let mut lines = heading(&history, history.turns.is_empty());
    for turn in &history.turns {
        lines.push(turn_line(turn));
        let in_git = some_of(turn.repository.iter().cloned(), SENTENCES_PER_TURN);
        lines.extend((!in_git.is_empty()).then(|| format!("     {in_git}")));
    }
    lines.extend(footing(&history));
    say(lines.join("\n")).map(|()| 0)
}

pub(super) fn projects(recorder: &Recorder, wants_json: bool) -> Result<u8> {
    let all = recorder.projects()?;
    if wants_json {
        return json(&all).map(|()| 0);
    }

    let mut lines = Vec::new();
    for Project { workspace, exists, bytes, conversations } in &all.projects {
        let gone = if *exists { "" } else { " (no longer there)" };
        lines.push(format!("{}{gone}  {}", show_path(workspace), size(*bytes)));
        for it in conversations.iter().take(CONVERSATIONS_PER_PROJECT) {
            let (turns, prompt) = (count(it.turns, "turn"), headline(&it.prompt, 40));
            lines.push(format!(
                "  {:<4} {}, {turns}, {}  {prompt}",
                it.id,
                show(&it.host),
                ago(it.time)
            ));
        }
        if let more @ 1.. = conversations.len().saturating_sub(CONVERSATIONS_PER_PROJECT) {
            lines.push(format!("  … and {more} more (--json lists them all)"));
        }
    }
    lines.push(match all.projects.is_empty() {
        true => "Nothing has been recorded.".into(),
        false => format!("The store holds {}.", size(all.bytes)),
    });
    say(lines.join("\n")).map(|()| 0)
}

/// It `is_empty` if nothing is going to be listed.
pub(super) fn heading(history: &History, is_empty: bool) -> Vec<String> {
    let Some(root) = &history.workspace else {
        return vec!["Nothing has been recorded here.".into()];
    };
    let mut sessions: Vec<String> =
        history.turns.iter().map(|it| format!("{} ({})", it.session, show(&it.host))).collect();
    sessions.sort();
    sessions.dedup();

    let mut lines =
        vec![format!("{}  {}", show_path(root), sessions.join(", ")).trim_end().to_owned()];
    lines.extend(history.more.then(|| "… --all shows earlier turns".to_owned()));
    lines.extend(is_empty.then(|| "No changes are recorded.".to_owned()));
    lines
}

pub(super) fn footing(history: &History) -> impl Iterator<Item = String> {
    let others = (history.other_conversations > 0).then(|| {
        format!("--all also shows {}.", count(history.other_conversations, "other conversation"))
    });
    let running = history.running.iter().map(|call| headline(call, 56));
    running.map(|call| format!("May still be running: {call}")).chain(others)
}

pub(super) fn mark(undone: Undone) -> &'static str {
    match undone {
        Undone::No => "",
        Undone::Partly => " (partly undone)",
        Undone::Yes => " (undone)",
    }
}

pub(super) fn turn_line(turn: &TurnEntry) -> String {
    let line = format!(
        "{:<4} {}{}, {}  {}",
        turn.id,
        turn.tally,
        mark(turn.undone),
        ago(turn.time),
        headline(&turn.prompt, 48)
    );
    line.trim_end().to_owned()
}
