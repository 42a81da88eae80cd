//! An analysis as the fields of `docs/json.md`.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Serialize, Serializer};

use crate::analysis::{Analysis, Effect, Op, Reason, Scope, Unknown};

#[derive(Serialize)]
struct JsonAnalysis<'a> {
    complete: bool,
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

/// As the binary's answer, without `version` and `id`.
impl Serialize for Analysis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (files, dirs) = files_and_dirs(self);
        let effects = self.effects().iter().map(JsonEffect::from).collect();
        let unknown = self.unknown().iter().map(JsonUnknown::from).collect();
        JsonAnalysis { complete: self.is_complete(), files, dirs, effects, unknown }
            .serialize(serializer)
    }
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
            Scope::Tree => ("tree", None),
        };
        let op = match effect.op {
            Op::Delete => "delete",
            Op::Metadata => "metadata",
            Op::Write => "write",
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
            Reason::Program => "program",
        };
        let span = [unknown.span.start, unknown.span.end];
        Self { reason, message: &unknown.message, span, cwd: unknown.cwd.as_deref().map(spelled) }
    }
}
