//! A plan as text and as JSON.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use serde_json::json;

use super::Plan;
use super::pieces::PlannedPiece;
use crate::base::text::{count, show_relative};
use crate::model::{Key, State, Value, Verb, repository_holding};
use crate::plan::{Item, Obstacle, Verdict};

/// Paths that a section lists, unless all are asked for with `{:#}`.
const MOST_LINES: usize = 30;

/// `None` if there is nothing to say of it.
fn action(item: &Item) -> Option<&'static str> {
    Some(match &item.verdict {
        Verdict::Conflict(_) => "conflict",
        Verdict::Left(_) => "skip",
        Verdict::Kept | Verdict::Spared => "keep",
        _ if !item.is_written() => return None,
        Verdict::Merged => "merge",
        Verdict::Marked => "mark",
        Verdict::Forced => "overwrite",
        Verdict::WithItsFolder => return None,
        Verdict::Fine if !item.want.exists() => "remove",
        Verdict::Fine if !item.now.exists() => "restore",
        Verdict::Fine => "revert",
    })
}

fn piece_action(PlannedPiece { item, .. }: &PlannedPiece) -> Option<&'static str> {
    Some(match (&item.now, &item.want) {
        _ if item.is_conflict() => "conflict",
        _ if !item.is_written() => item.hindrance.as_ref().map(|_| "skip")?,
        _ if matches!(item.key, Key::Stash | Key::Submodules) => "revert",
        (_, Value::Absent) => "remove",
        (Value::Absent, _) => "restore",
        _ => "revert",
    })
}

fn is_dir(item: &Item) -> bool {
    if item.want.exists() { &item.want } else { &item.now }.is_dir()
}

impl Plan {
    pub(crate) fn root(&self) -> &Path {
        self.workspace.as_ref().map_or(Path::new("/"), |workspace| &workspace.root)
    }

    /// Why an item does not simply go back.
    pub(super) fn reason(&self, item: &Item) -> Option<&str> {
        match &item.verdict {
            Verdict::Conflict(_) | Verdict::Left(_) => {
                self.reasons.get(&item.path).map(String::as_str)
            }
            Verdict::Kept => {
                Some("it holds files that these steps did not make, or that were not watched")
            }
            Verdict::Spared => Some("a log or a cache"),
            Verdict::Marked => Some("conflict markers in it are left to resolve"),
            Verdict::Fine | Verdict::Merged | Verdict::Forced | Verdict::WithItsFolder => None,
        }
    }

    /// Why it cannot be applied, if it has conflicts.
    pub(super) fn refusal(&self) -> Option<String> {
        if let Some(PlannedPiece { name, reason, .. }) =
            self.pieces.iter().find(|piece| piece.item.is_conflict())
        {
            return Some(format!(
                "later changes are in the way, so nothing was written ({name}: {}); go ahead with --force, \
                 or leave git as it is with --files-only",
                reason.as_deref().unwrap_or_default()
            ));
        }

        let first = self.items.iter().find(|item| item.is_conflict())?;
        let (path, why) =
            (show_relative(&first.path, self.root()), self.reason(first).unwrap_or_default());
        let advice = match first.verdict {
            Verdict::Conflict(Obstacle::Respelled(_)) => "move it away, or undo all of its rename",
            Verdict::Conflict(Obstacle::Replacing) => {
                "undo the move first, or remove the file with --force"
            }
            _ if self.is_forced || repository_holding(&first.path).is_some() => {
                "even --force never overwrites a repository in use"
            }
            Verdict::Conflict(Obstacle::Contested(_)) => {
                "undo both turns together, or go ahead with --force"
            }
            _ if self.writes_markers || !first.now.exists() => {
                "undo the later change first, or overwrite it with --force"
            }
            _ => {
                "undo the later change first, write conflict markers with --merge, or overwrite it with --force"
            }
        };
        Some(format!(
            "later changes are in the way, so nothing was written ({path}: {why}); {advice}"
        ))
    }

    /// "3 files", or "2 folders" if that is all that it writes.
    pub(crate) fn extent(&self) -> String {
        let is_file = |state: &State| state.exists() && !state.is_dir();
        let written = || self.items.iter().filter(|item| item.is_written());
        let paths = match written().filter(|item| is_file(&item.now) || is_file(&item.want)).count()
        {
            0 => count(written().count(), "folder"),
            files => count(files, "file"),
        };
        match (written().count(), self.pieces.iter().any(|piece| piece.item.is_written())) {
            (0, true) => "git's state".into(),
            (_, true) => format!("{paths} and git's state"),
            _ => paths,
        }
    }

    /// The files that get conflict markers, and the repositories in which something stays.
    pub(crate) fn half_done(&self) -> HashSet<PathBuf> {
        let marked = self.items.iter().filter(|item| item.verdict == Verdict::Marked);
        let held = self.pieces.iter().filter(|piece| piece.reason.is_some());
        marked.map(|item| &item.path).chain(held.map(|piece| &piece.repository)).cloned().collect()
    }

    /// A rewind goes to its target, and the others take theirs back.
    fn heading(&self) -> String {
        let to = if self.verb == Verb::Rewind { "to " } else { "" };
        format!("{to}{}", self.title)
    }

    fn section(
        &self,
        f: &mut fmt::Formatter,
        heading: &str,
        belongs: impl Fn(&Item) -> bool,
    ) -> fmt::Result {
        let items = self.items.iter().filter(|item| belongs(item));
        let mut lines = items.filter_map(|item| Some((item, action(item)?))).peekable();
        if lines.peek().is_some() && !heading.is_empty() {
            writeln!(f, "{heading}")?;
        }

        let most = if f.alternate() { usize::MAX } else { MOST_LINES };
        for (item, action) in lines.by_ref().take(most) {
            let path = show_relative(&item.path, self.root());
            let slash = if is_dir(item) { "/" } else { "" };
            let reason = self.reason(item).map(|why| format!("  ({why})")).unwrap_or_default();
            writeln!(f, "  {action:<9} {path}{slash}{reason}")?;
        }
        match lines.count() {
            0 => Ok(()),
            more => writeln!(f, "  … and {more} more (--dry-run lists them all)"),
        }
    }

    fn git_section(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut lines: Vec<_> =
            self.pieces.iter().filter_map(|piece| Some((piece, piece_action(piece)?))).collect();
        // What stays must not be cut off.
        lines.sort_by_key(|(piece, _)| piece.reason.is_none());
        if !lines.is_empty() {
            writeln!(f, "In git (--files-only leaves it as it is):")?;
        }

        let most = if f.alternate() { usize::MAX } else { MOST_LINES };
        for (PlannedPiece { name, deed, reason, item, .. }, action) in lines.iter().take(most) {
            let observed =
                if item.is_named || self.verb == Verb::Rewind { "" } else { "observed: " };
            let detail = reason.clone().or(deed.as_ref().map(|deed| format!("{observed}{deed}")));
            writeln!(
                f,
                "  {action:<9} {name}{}",
                detail.map(|text| format!("  ({text})")).unwrap_or_default()
            )?;
        }
        match lines.len().saturating_sub(most) {
            0 => Ok(()),
            more => writeln!(f, "  … and {more} more (--dry-run lists them all)"),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.heading();
        let (start, verb, preposition) = match self.verb {
            Verb::Undo => ("Undo", "undo", "in "),
            Verb::Redo => ("Redo: take back", "redo", "in "),
            Verb::Rewind => ("Rewind", "rewind", ""),
        };
        if self.workspace.is_none() {
            writeln!(f, "Nothing has been recorded here.")?;
        } else if title.is_empty() {
            writeln!(f, "Nothing to {verb}.")?;
        } else if !self.has_work() {
            writeln!(f, "Nothing is left to {verb} {preposition}{title}")?;
        } else {
            writeln!(f, "{start} {title}")?;
            if self.items.iter().all(|item| action(item).is_none())
                && self.pieces.iter().all(|piece| piece_action(piece).is_none())
            {
                writeln!(f, "  There is nothing to write.")?;
            }
        }

        let is_done = |item: &Item| self.reason(item).is_none();
        // A rewind takes everybody's changes.
        let is_meant = |item: &Item| item.is_named || self.verb == Verb::Rewind;
        self.section(f, "", |item| is_done(item) && is_meant(item))?;
        let observed =
            "Observed, so these could be your own edits (--named-only leaves them out of an undo):";
        self.section(f, observed, |item| is_done(item) && !is_meant(item))?;
        self.section(f, "Taken back in part:", |item| item.verdict == Verdict::Marked)?;
        let stays = |item: &Item| !is_done(item) && item.verdict != Verdict::Marked;
        self.section(f, "Not taken back:", |item| stays(item) && !item.is_conflict())?;
        self.section(f, "In the way:", Item::is_conflict)?;
        self.git_section(f)?;
        self.notices.iter().try_for_each(|notice| writeln!(f, "Note: {notice}"))
    }
}

#[derive(Serialize)]
struct Entry<'e> {
    path: std::borrow::Cow<'e, str>,
    action: &'static str,
    directory: bool,
    observed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'e str>,
}

impl Serialize for Plan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'j> {
            id: String,
            title: String,
            exact: bool,
            paths: Vec<Entry<'j>>,
            repository: Vec<serde_json::Value>,
            notices: &'j [String],
        }

        let paths = self.items.iter().filter_map(|item| {
            Some(Entry {
                path: item.path.to_string_lossy(),
                action: action(item)?,
                directory: is_dir(item),
                observed: !item.is_named,
                reason: self.reason(item),
            })
        });
        let repository = self.pieces.iter().filter_map(|piece| {
            Some(json!({
                "path": piece.repository.to_string_lossy(),
                "subject": piece.name,
                "action": piece_action(piece)?,
                "change": piece.deed,
                "observed": !piece.item.is_named,
                "reason": piece.reason,
            }))
        });
        let (id, title, exact) = (self.id(), self.heading(), self.is_exact());
        Json {
            id,
            title,
            exact,
            paths: paths.collect(),
            repository: repository.collect(),
            notices: &self.notices,
        }
        .serialize(serializer)
    }
}
