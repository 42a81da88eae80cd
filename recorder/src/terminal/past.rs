//! `takeback show` and `blame`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::diff;
use super::output::{complain, json};
use super::pager::{page, spool};
use crate::api::operands::{Operands, Prefer};
use crate::api::past::{Blame, Version};
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{headline, show_line, show_path};
use crate::model::{State, StepKind};
use crate::{Id, Recorder};

const AUTHOR_WIDTH: usize = 28;

/// Takes `ID:PATH` as well as both apart.
fn operands(recorder: &Recorder, directory: &Path, words: &[OsString]) -> Result<Operands> {
    if let [word] = words
        && let Some(colon) = word.as_bytes().iter().position(|&byte| byte == b':')
        && let (name, [_, path @ ..]) = word.as_bytes().split_at(colon)
        && let Some(id) = recorder.id_named(directory, &String::from_utf8_lossy(name))?
    {
        return Ok(Operands {
            ids: vec![id],
            span: None,
            paths: vec![OsStr::from_bytes(path).into()],
        });
    }
    recorder.operands(directory, words, &[], Prefer::Id)
}

fn one_file(operands: Operands) -> Result<(PathBuf, Option<Id>)> {
    match (&operands.paths[..], &operands.ids[..], operands.span) {
        ([path], [] | [_], None) => Ok((path.clone(), operands.ids.first().copied())),
        _ => {
            Err(ErrorKind::Input.error("give one file, and at most one id, as in t12:src/main.rs"))
        }
    }
}

pub(super) fn show(
    recorder: Recorder,
    directory: &Path,
    words: Vec<OsString>,
    wants_json: bool,
) -> Result<u8> {
    let operands = operands(&recorder, directory, &words)?;
    if operands.paths.is_empty() {
        return diff::run(recorder, directory, None, diff::Options::of(words), wants_json);
    }
    let (path, id) = one_file(operands)?;
    let version = recorder.version(directory, &path, id)?;
    if wants_json {
        return json(&version_json(&version)).map(|()| 0);
    }

    version.notices.iter().for_each(complain);
    if !io::stdout().is_terminal() {
        let mut output = io::BufWriter::new(io::stdout().lock());
        version.write(&mut output)?;
        return Ok(output.flush().map(|()| 0)?);
    }

    let refusal =
        || format!("{} is binary or very large; send it to a file with >", show_path(&path));
    let text = version.text().ok_or_else(|| ErrorKind::Refused.error(refusal()))?;
    drop(version);
    page(&mut spool(&recorder.store.directory, |output| {
        String::from_utf8_lossy(&text)
            .lines()
            .try_for_each(|line| writeln!(output, "{}", show_line(line)))
    })?)
    .map(|()| 0)
}

fn version_json(version: &Version) -> serde_json::Value {
    let file = version.state.file();
    json!({
        "path": version.path.to_string_lossy(),
        "symlink": matches!(version.state, State::Link(..)),
        "mode": file.map(|file| format!("{:o}", file.mode)),
        "size": file.map(|file| file.size),
        "text": version.text().and_then(|text| String::from_utf8(text).ok()),
        "notices": version.notices,
    })
}

pub(super) fn blame(
    recorder: Recorder,
    directory: &Path,
    words: &[OsString],
    wants_json: bool,
) -> Result<u8> {
    // Alone, a word can only be the file.
    let (path, id) = match (operands(&recorder, directory, words)?, words) {
        (operands, [word]) if operands.paths.is_empty() => (word.into(), None),
        (operands, _) => one_file(operands)?,
    };
    let blame = recorder.blame_file(directory, &path, id)?;
    if wants_json {
        return json(&blame).map(|()| 0);
    }

    page(&mut spool(&recorder.store.directory, |output| write_blame(output, &blame))?)?;
    blame.notices.iter().for_each(complain);
    Ok(0)
}

fn write_blame(output: &mut dyn Write, blame: &Blame) -> io::Result<()> {
    let mut authors = HashMap::new();
    for step in &blame.steps {
        let name = match (step.kind, step.turn.unwrap_or(step.id)) {
            (StepKind::User, _) => "you".into(),
            (_, id) => {
                let prompt = step.prompt.as_deref().filter(|prompt| !prompt.is_empty());
                format!("{id:<4} {}", headline(prompt.unwrap_or(&step.title), AUTHOR_WIDTH))
            }
        };
        authors.insert(step.id, name);
    }

    let width = authors.values().map(|name| name.chars().count()).max().unwrap_or(1);
    let digits = blame.lines.len().to_string().len();
    for line in &blame.lines {
        let author = line.step.and_then(|id| authors.get(&id)).map_or("-", String::as_str);
        writeln!(output, "{author:<width$}  {:>digits$}  {}", line.line, show_line(&line.text))?;
    }
    Ok(())
}
