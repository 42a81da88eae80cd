//! `takeback status` and `log`.

use std::path::Path;

use super::output::{json, say};
use crate::Recorder;
use crate::api::history::{History, Query, StepEntry, TurnEntry};
use crate::base::clock::ago;
use crate::base::error::Result;
use crate::base::text::{headline, show, show_path, show_relative, some_of};
use crate::model::{StepKind, Undone};

const PATHS_PER_STEP: usize = 12;
const SENTENCES_PER_TURN: usize = 3;

pub(super) fn status(
    recorder: &Recorder,
    directory: &Path,
    query: Query,
    wants_json: bool,
) -> Result<u8> {
    let history = recorder.history(directory, &query)?;
    let with_git = |turn: &TurnEntry| {
        let in_git = some_of(turn.repository.iter().cloned(), SENTENCES_PER_TURN);
        [turn_line(turn)].into_iter().chain((!in_git.is_empty()).then(|| format!("     {in_git}")))
    };
    let lines = |_: &Path| history.turns.iter().flat_map(with_git).collect();
    print(&history, wants_json, lines)
}

pub(super) fn log(
    recorder: &Recorder,
    directory: &Path,
    query: Query,
    wants_json: bool,
) -> Result<u8> {
    let history = recorder.history(directory, &query)?;
    print(&history, wants_json, |root| {
        let (mut lines, mut last_turn) = (Vec::new(), None);
        for step in history.steps.iter().flatten() {
            if step.turn.is_some() && step.turn != last_turn {
                lines.extend(
                    history.turns.iter().find(|turn| Some(turn.id) == step.turn).map(turn_line),
                );
            }
            last_turn = step.turn;
            lines.extend(step_lines(step, root));
        }
        lines
    })
}

fn print(
    history: &History,
    wants_json: bool,
    lines: impl FnOnce(&Path) -> Vec<String>,
) -> Result<u8> {
    if wants_json {
        return json(history).map(|()| 0);
    }
    let Some(root) = &history.workspace else {
        return say("Nothing has been recorded here.").map(|()| 0);
    };
    let mut sessions: Vec<String> =
        history.turns.iter().map(|it| format!("{} ({})", it.session, show(&it.host))).collect();
    sessions.sort();
    sessions.dedup();
    let mut all =
        vec![format!("{}  {}", show_path(root), sessions.join(", ")).trim_end().to_owned()];
    all.extend(history.more.then(|| "… --all shows earlier turns".to_owned()));
    let mut lines = lines(root);
    all.extend(lines.is_empty().then(|| "No changes are recorded.".to_owned()));
    all.append(&mut lines);
    all.extend(
        history.running.iter().map(|call| format!("May still be running: {}", headline(call, 56))),
    );
    say(all.join("\n")).map(|()| 0)
}

fn mark(undone: Undone) -> &'static str {
    match undone {
        Undone::No => "",
        Undone::Partly => " (partly undone)",
        Undone::Yes => " (undone)",
    }
}

fn turn_line(turn: &TurnEntry) -> String {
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

fn step_lines(step: &StepEntry, root: &Path) -> Vec<String> {
    let (indent, time) = if step.turn.is_some() {
        ("  ", String::new())
    } else {
        ("", format!(", {}", ago(step.time)))
    };
    let later = if step.later { " (later)" } else { "" };
    let mut lines = vec![format!(
        "{indent}{:<4} {}{later}{}{time}",
        step.id,
        headline(&step.title, 70),
        mark(step.undone)
    )];
    for change in step.changes.iter().take(PATHS_PER_STEP) {
        let slash = if change.directory { "/" } else { "" };
        let observed =
            if change.observed && step.kind == StepKind::Call { "  (observed)" } else { "" };
        let unprotected =
            change.unprotected.map(|why| format!("  (not protected: {why})")).unwrap_or_default();
        lines.push(format!(
            "{indent}     {} {}{slash}{observed}{unprotected}",
            change.change,
            show_relative(&change.path, root)
        ));
    }
    if let more @ 1.. = step.changes.len().saturating_sub(PATHS_PER_STEP) {
        lines.push(format!("{indent}     … and {more} more"));
    }
    lines.extend(
        step.repository.iter().take(PATHS_PER_STEP).map(|change| format!("{indent}     {change}")),
    );
    if let more @ 1.. = step.repository.len().saturating_sub(PATHS_PER_STEP) {
        lines.push(format!("{indent}     … and {more} more in git"));
    }
    lines.extend(step.gaps.iter().map(|gap| format!("{indent}     ! {gap}")));
    lines
}
