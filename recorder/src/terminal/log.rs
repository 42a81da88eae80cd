//! `takeback log`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::Range;
use super::listing::{footing, heading, mark, turn_line};
use super::output::json;
use super::pager::{page, print, spool, terminal_colours};
use crate::api::history::{CallEntry, History, Query, StepEntry};
use crate::api::operands::{Operands, Prefer};
use crate::base::clock::ago;
use crate::base::error::Result;
use crate::base::text::{headline, show_relative};
use crate::model::StepKind;
use crate::{Id, Recorder};

const PATHS_PER_STEP: usize = 12;

#[derive(Debug, Args)]
pub(super) struct Options {
    #[command(flatten)]
    pub range: Range,
    /// Also show the lines that each step changed
    #[arg(short, long)]
    patch: bool,
    /// Also show the calls that changed nothing, and exit statuses
    #[arg(long)]
    calls: bool,
    /// Only what changed at or below these paths, or only these ids or this range (t3..t7)
    #[arg(value_name = "PATH")]
    words: Vec<OsString>,
    /// Paths that look like ids
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Row<'h> {
    Step(&'h StepEntry),
    Call(&'h CallEntry),
}

pub(super) fn run(
    recorder: Recorder,
    directory: &Path,
    query: Query,
    options: &Options,
    is_session_named: bool,
    wants_json: bool,
) -> Result<u8> {
    let Operands { ids, span, paths } =
        recorder.operands(directory, &options.words, &options.paths, Prefer::Path)?;
    // A file's history is all that any conversation did to it.
    let all_sessions = query.all_sessions || !paths.is_empty() && !is_session_named;
    let (with_steps, with_calls) = (true, options.calls);
    let query = Query { ids, span, paths, all_sessions, with_steps, with_calls, ..query };
    let history = recorder.history(directory, &query)?;

    if wants_json {
        let answer =
            if options.patch { json(&with_files(&recorder, &history)?) } else { json(&history) };
        return answer.map(|()| 0);
    }
    let mut text =
        spool(&recorder.store.directory, |text| write_log(text, &recorder, &history, options))?;
    drop(recorder);
    if options.patch { page(&mut text) } else { print(&mut text) }.map(|()| 0)
}

/// Each step gets the `files` of a diff.
fn with_files(recorder: &Recorder, history: &History) -> Result<serde_json::Value> {
    let mut answer = serde_json::to_value(history)?;
    let root = history.workspace.clone().unwrap_or_default();
    for (index, step) in history.steps.iter().flatten().enumerate() {
        let mut diff =
            serde_json::to_value(recorder.changeset_of_entry(&root, step)?.json(true, None))?;
        answer["steps"][index]["files"] = diff["files"].take();
    }
    Ok(answer)
}

/// The steps, with the calls that left none in their places among them.
fn rows(history: &History) -> Vec<Row<'_>> {
    let (mut calls, mut rows) = (history.calls.iter().flatten().peekable(), Vec::new());
    for step in history.steps.iter().flatten() {
        let is_earlier = |quiet: &&CallEntry| match step.call.filter(|_| !step.later) {
            Some(call) => quiet.call < call,
            None => quiet.time < step.time,
        };
        rows.extend(std::iter::from_fn(|| calls.next_if(is_earlier)).map(Row::Call));
        rows.push(Row::Step(step));
    }
    rows.extend(calls.map(Row::Call));
    rows
}

fn write_log(
    output: &mut dyn Write,
    recorder: &Recorder,
    history: &History,
    options: &Options,
) -> io::Result<()> {
    let (rows, root) = (rows(history), history.workspace.clone().unwrap_or_default());
    let turns: HashMap<Id, _> = history.turns.iter().map(|turn| (turn.id, turn)).collect();
    writeln!(output, "{}", heading(history, rows.is_empty()).join("\n"))?;

    let mut last_turn = None;
    for row in rows {
        let (turn, lines) = match row {
            Row::Step(step) => (step.turn, step_lines(step, &root, options.calls)),
            Row::Call(call) => {
                let line = format!("  -    {}{}", headline(&call.title, 70), exit(call.exit));
                (Some(call.turn), vec![line])
            }
        };
        if let Some(turn) = turn.filter(|_| turn != last_turn).and_then(|id| turns.get(&id)) {
            writeln!(output, "{}", turn_line(turn))?;
        }
        last_turn = turn;
        writeln!(output, "{}", lines.join("\n"))?;

        if let (Row::Step(step), true) = (row, options.patch) {
            let changeset = recorder.changeset_of_entry(&root, step).map_err(io::Error::other)?;
            match terminal_colours() {
                Some(colours) => changeset.write_files(output, colours),
                None => changeset.write_patch(output),
            }?;
            writeln!(output)?;
        }
    }
    footing(history).try_for_each(|line| writeln!(output, "{line}"))
}

fn exit(status: Option<i64>) -> String {
    status.map(|status| format!("  (exit {status})")).unwrap_or_default()
}

pub(super) fn step_lines(step: &StepEntry, root: &Path, with_exit: bool) -> Vec<String> {
    let (indent, time) = if step.turn.is_some() {
        ("  ", String::new())
    } else {
        ("", format!(", {}", ago(step.time)))
    };
    let later = if step.later { " (later)" } else { "" };
    let mut lines = vec![format!(
        "{indent}{:<4} {}{later}{}{time}{}",
        step.id,
        headline(&step.title, 70),
        mark(step.undone),
        exit(step.exit.filter(|_| with_exit))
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
