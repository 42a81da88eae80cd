//! What to say about each part of a command.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use bashpaths::{Analysis, Effect, Op, Scope};

use super::excerpt::printable;

const MAX_LABELS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Change(Op),
    Unknown,
}

/// A part of the command to underline, with the lines to write beside it.
pub struct Mark {
    pub span: Range<usize>,
    pub kind: Kind,
    pub labels: Vec<String>,
}

/// The marks, in the order of the command. Paths below `cwd` are shown relative to it.
pub fn marks(analysis: &Analysis, cwd: &Path) -> Vec<Mark> {
    let changes = analysis
        .effects()
        .iter()
        .map(|effect| (&effect.span, Kind::Change(effect.op), describe(effect, cwd)));
    let unknowns = analysis.unknown().iter().map(|unknown| {
        (
            &unknown.span,
            Kind::Unknown,
            format!("unknown: {}", printable(unknown.message.as_bytes())),
        )
    });
    let mut groups: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (span, kind, label) in changes.chain(unknowns) {
        groups.entry((span.start, span.end, kind)).or_default().push(label);
    }
    let mark =
        |((start, end, kind), labels)| Mark { span: start..end, kind, labels: abridge(labels) };
    groups.into_iter().map(mark).collect()
}

fn abridge(mut labels: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    labels.retain(|label| seen.insert(label.clone()));
    if labels.len() > MAX_LABELS {
        let dropped = labels.drain(MAX_LABELS - 1..).count();
        labels.push(format!("and {dropped} more (--format paths lists them all)"));
    }
    labels
}

fn describe(effect: &Effect, cwd: &Path) -> String {
    let verb = match effect.op {
        Op::Delete => "deletes",
        Op::Metadata => "changes the metadata of",
        _ => "writes",
    };
    let path = effect.path.strip_prefix(cwd).unwrap_or(&effect.path);
    let name = match path.as_os_str().as_encoded_bytes() {
        b"" => ".".to_owned(),
        bytes => printable(bytes),
    };
    let dir = name.trim_end_matches('/');
    match &effect.scope {
        Scope::Entry => format!("{verb} {name}"),
        Scope::Children { pattern, .. } => {
            format!("{verb} what matches {dir}/{}", printable(pattern.as_bytes()))
        }
        Scope::Worktree => format!("{verb} files in {dir}/ that git does not ignore"),
        _ => format!("{verb} {dir}/**"),
    }
}
