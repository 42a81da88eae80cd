//! The answer as one line of JSON.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use bashpaths::{Analysis, Effect, Op, Reason, Scope, Unknown};
use serde::Serialize;
use serde_json::value::RawValue;

const VERSION: u32 = 1;

#[derive(Default, Serialize)]
struct Answer<'a> {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Box<RawValue>>,
    complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    files: Vec<&'a str>,
    dirs: Vec<&'a str>,
    effects: Vec<JsonEffect<'a>>,
    unknown: Vec<JsonUnknown<'a>>,
}

#[derive(Serialize)]
struct JsonEffect<'a> {
    path: &'a str,
    op: &'static str,
    scope: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern: Option<&'a str>,
    by: &'a str,
    span: [usize; 2],
}

#[derive(Serialize)]
struct JsonUnknown<'a> {
    reason: &'static str,
    message: &'a str,
    span: [usize; 2],
    cwd: Option<&'a str>,
}

pub fn write_answer(out: impl Write, id: Option<&RawValue>, analysis: &Analysis) -> io::Result<()> {
    let (files, dirs) = files_and_dirs(analysis);
    let effects = analysis.effects().iter().map(JsonEffect::from).collect();
    let unknown = analysis.unknown().iter().map(JsonUnknown::from).collect();
    let complete = analysis.is_complete();
    write(out, id, Answer { complete, files, dirs, effects, unknown, ..Answer::default() })
}

pub fn write_error(out: impl Write, id: Option<&RawValue>, problem: &str) -> io::Result<()> {
    write(out, id, Answer { error: Some(problem), ..Answer::default() })
}

fn write(mut out: impl Write, id: Option<&RawValue>, answer: Answer) -> io::Result<()> {
    // In JSON a line break can only stand between tokens, so dropping it changes no value.
    let id = id.map(|id| RawValue::from_string(id.get().replace(['\n', '\r'], ""))).transpose()?;
    serde_json::to_writer(&mut out, &Answer { version: VERSION, id, ..answer })?;
    out.write_all(b"\n")
}

/// JSON cannot spell a name that is not UTF-8, so the nearest directory that it can stands in.
fn spelled(path: &Path) -> &str {
    path.ancestors().find_map(Path::to_str).unwrap_or("/")
}

fn files_and_dirs(analysis: &Analysis) -> (Vec<&str>, Vec<&str>) {
    let unspellable = analysis.files().iter().filter(|file| file.to_str().is_none());
    let trees: BTreeSet<&str> =
        analysis.dirs().iter().chain(unspellable).map(|dir| spelled(dir)).collect();
    let is_covered = |path: &Path| path.ancestors().any(|above| trees.contains(spelled(above)));
    let files = analysis.files().iter().filter(|file| !is_covered(file)).map(|file| spelled(file));
    let dirs = trees.iter().copied().filter(|dir| !Path::new(dir).parent().is_some_and(is_covered));
    (files.collect(), dirs.collect())
}

impl<'a> From<&'a Effect> for JsonEffect<'a> {
    fn from(effect: &'a Effect) -> Self {
        let (scope, pattern) = match &effect.scope {
            _ if effect.path.to_str().is_none() => ("tree", None),
            Scope::Entry => ("entry", None),
            Scope::Children { pattern, .. } => ("children", Some(pattern.as_str())),
            Scope::Worktree => ("worktree", None),
            _ => ("tree", None),
        };
        let op = match effect.op {
            Op::Delete => "delete",
            Op::Metadata => "metadata",
            _ => "write",
        };
        let span = [effect.span.start, effect.span.end];
        Self { path: spelled(&effect.path), op, scope, pattern, by: &effect.by, span }
    }
}

impl<'a> From<&'a Unknown> for JsonUnknown<'a> {
    fn from(unknown: &'a Unknown) -> Self {
        let reason = match unknown.reason {
            Reason::Value => "value",
            Reason::Code => "code",
            Reason::Syntax => "syntax",
            Reason::Limit => "limit",
            _ => "program",
        };
        let span = [unknown.span.start, unknown.span.end];
        Self { reason, message: &unknown.message, span, cwd: unknown.cwd.as_deref().map(spelled) }
    }
}
