//! `/takeback` in an agent's chat. It runs the command itself, so a chat has a terminal's words.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use clap::Args;
use serde::Serialize;

use super::offer::{HINT, Offer};
use super::output::{json, open_recorder_at, say};
use crate::api::history::Query;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{abridged, show, show_line};
use crate::model::Undone;

const COMMANDS: &[(&str, &str)] = &[
    ("status", "what each reply changed"),
    ("diff", "the lines that the last reply changed"),
    ("undo", "take back the last reply that changed something"),
    ("redo", "take back the last undo"),
    ("mark", "give this moment a name: mark NAME"),
    ("rewind", "put the files as they were at a turn or a mark: rewind ID"),
    ("log", "each reply's commands and files"),
    ("show", "a file as it was: show ID:PATH"),
    ("blame", "the reply behind each line: blame PATH"),
    ("yes", "go ahead with the plan that was just shown"),
];
/// Hosts cut a hook's text at about 10,000 characters.
const MAX_ANSWER_BYTES: usize = 8000;
const MAX_LINE_LETTERS: usize = 400;
/// Of longer output the rest is not even counted.
const MAX_OUTPUT_BYTES: u64 = 4 << 20;

#[derive(Debug, Args)]
pub(super) struct Options {
    /// What was typed after /takeback
    #[arg(default_value = "", allow_hyphen_values = true)]
    text: String,
    /// The host has rewound its conversation to this time, in milliseconds since 1970
    #[arg(long, value_name = "TIME", conflicts_with = "text")]
    rewound: Option<i64>,
    /// Give only the line for the last reply
    #[arg(long, conflicts_with_all = ["text", "rewound"])]
    line: bool,
}

#[derive(Default, Serialize)]
pub(super) struct Answer {
    /// Plain lines, which cannot steer a terminal.
    text: String,
    /// The text is a plan, and `yes` carries it out.
    asks: bool,
    /// What the last reply changed, unless that has been taken back.
    line: Option<String>,
}

impl Answer {
    /// For a chat that has no dialog.
    pub fn in_words(&self) -> String {
        let question =
            if self.asks { "\nNothing is written yet. To go ahead: /takeback yes" } else { "" };
        format!("{}{question}", self.text)
    }
}

/// What follows `/takeback`, if the prompt is that command.
pub(super) fn typed_in(prompt: &str) -> Option<&str> {
    let rest = prompt.trim().strip_prefix("/takeback")?;
    (rest.is_empty() || rest.starts_with(' ')).then_some(rest)
}

pub(super) fn run(
    directory: &Path,
    session: Option<&str>,
    options: &Options,
    wants_json: bool,
) -> Result<u8> {
    let mut answer = match (options.rewound, session) {
        _ if options.line => Answer::default(),
        (Some(cut), Some(session)) => after_rewind(directory, session, cut),
        (Some(_), None) => return Err(ErrorKind::Input.error("--rewound needs --session")),
        _ => answer(directory, session, &options.text),
    };
    answer.line = last_reply(directory, session).ok().flatten();
    match wants_json {
        true => json(&answer),
        false if options.line => say(answer.line.unwrap_or_default()),
        false => say(answer.in_words()),
    }
    .map(|()| 0)
}

pub(super) fn answer(directory: &Path, session: Option<&str>, typed: &str) -> Answer {
    let unclosed = || ErrorKind::Input.error("a quote is not closed");
    let words = shlex::split(typed).ok_or_else(unclosed);
    words.and_then(|words| obey(directory, session, &words)).unwrap_or_else(failure)
}

fn after_rewind(directory: &Path, session: &str, cut: i64) -> Answer {
    let offer_undo = || {
        Offer::at(directory, Some(session))?.withdraw();
        let ids = open_recorder_at(directory)?.follow_host(directory, session, cut)?;
        let words =
            Vec::from_iter(["undo".into()].into_iter().chain(ids.iter().map(ToString::to_string)));
        if ids.is_empty() { Ok(Answer::default()) } else { obey(directory, Some(session), &words) }
    };
    offer_undo().unwrap_or_else(failure)
}

fn failure(error: crate::Error) -> Answer {
    Answer { text: show(error.to_string()), ..Answer::default() }
}

fn obey(directory: &Path, session: Option<&str>, words: &[String]) -> Result<Answer> {
    let command = words.first().map_or("status", String::as_str);
    if COMMANDS.iter().all(|(name, _)| *name != command) {
        let rows = COMMANDS.iter().map(|(name, what)| format!("/takeback {name:<7} {what}"));
        return Ok(Answer { text: Vec::from_iter(rows).join("\n"), ..Answer::default() });
    }

    if words.iter().any(|word| word.starts_with("--session") || word.starts_with("-C")) {
        return Err(ErrorKind::Input
            .error("a chat is about its own conversation; name others' turns by their ids"));
    }

    let output = output_of(directory, session, words)?;
    let is_restore = ["undo", "redo", "rewind"].contains(&command);
    let asks = is_restore && output.contains(HINT) && Offer::at(directory, session)?.stands();

    let is_content = ["diff", "show", "blame", "log"].contains(&command);
    let lines =
        output.lines().filter(|line| !(asks && line.contains(HINT))).map(|line| match is_content {
            true => line.to_owned(),
            false => with_slashes(line.trim_start_matches("takeback: ")),
        });
    let mut text = fitted(lines);
    if text.is_empty() {
        text = "There is nothing to show.".into();
    }
    Ok(Answer { text, asks, line: None })
}

/// Has the commands that a line suggests look as they are typed in a chat.
fn with_slashes(line: &str) -> String {
    let mut parts = line.split("`takeback ");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |line, rest| format!("{line}/takeback {}", rest.replacen('`', "", 1)))
}

/// Both streams, as a terminal would have them.
fn output_of(directory: &Path, session: Option<&str>, words: &[String]) -> Result<String> {
    let (reader, writer) = io::pipe()?;
    let mut child = Command::new(std::env::current_exe()?)
        .arg("-C")
        .arg(directory)
        .args(session.map(|session| format!("--session={session}")))
        .args(words)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;

    let mut output = Vec::new();
    reader.take(MAX_OUTPUT_BYTES).read_to_end(&mut output)?;
    child.wait()?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// As many lines as a chat has room for. A restore says last how it went, so the last line stays.
pub(super) fn fitted(lines: impl Iterator<Item = String>) -> String {
    let mut lines = lines.map(|line| abridged(show_line(&line), MAX_LINE_LETTERS));
    let mut text = String::new();
    while text.len() < MAX_ANSWER_BYTES
        && let Some(line) = lines.next()
    {
        text += &(line + "\n");
    }

    match lines.enumerate().last() {
        Some((0, last)) => text + &last,
        Some((hidden, last)) => {
            format!("{text}… {hidden} more lines, which takeback shows in a terminal\n{last}")
        }
        None => text.trim_end().to_owned(),
    }
}

fn last_reply(directory: &Path, session: Option<&str>) -> Result<Option<String>> {
    let query = Query { session: session.map(Into::into), most: 1, ..Query::default() };
    let turn = crate::Recorder::open()?.history(directory, &query)?.turns.pop();
    let standing = turn.filter(|turn| turn.undone != Undone::Yes && turn.tally.files > 0);
    Ok(standing.map(|turn| turn.tally.to_string()))
}
