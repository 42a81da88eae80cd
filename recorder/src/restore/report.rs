//! A plan as text and as JSON.

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::plan::{Item, Plan, Verdict};
use crate::disk::git;
use crate::state::State;
use crate::store::StepKind;
use crate::text::{count, show_relative};

/// Paths that a section lists, unless all are asked for with `{:#}`.
const MOST_LINES: usize = 30;

impl Item {
    fn action(&self) -> Option<&'static str> {
        Some(match &self.verdict {
            Verdict::Conflict(_) => "conflict",
            Verdict::Left(_) => "skip",
            Verdict::Kept => "keep",
            _ if !self.is_written() => return None,
            Verdict::Merged => "merge",
            Verdict::Forced => "overwrite",
            Verdict::Fine if !self.want.exists() => "remove",
            Verdict::Fine if !self.now.exists() => "restore",
            Verdict::Fine => "revert",
        })
    }

    fn reason(&self) -> Option<&str> {
        match &self.verdict {
            Verdict::Conflict(why) | Verdict::Left(why) => Some(why),
            Verdict::Kept => {
                Some("it holds files that these steps did not make, or that were not watched")
            }
            _ => None,
        }
    }

    fn is_dir(&self) -> bool {
        if self.want.exists() { &self.want } else { &self.now }.is_dir()
    }
}

impl Plan {
    fn root(&self) -> &Path {
        self.workspace.as_ref().map_or(Path::new("/"), |workspace| &workspace.root)
    }

    /// Whether it has anything to write, or to record as taken back.
    pub(crate) fn has_items(&self) -> bool {
        !self.items.is_empty()
    }

    /// Whether some of what was asked for cannot be taken back.
    pub(crate) fn is_partial(&self) -> bool {
        self.items.iter().any(|item| matches!(item.verdict, Verdict::Left(_)))
    }

    /// Why it cannot be applied, if it has conflicts.
    pub(super) fn refusal(&self) -> Option<String> {
        let first = self.items.iter().find(|it| matches!(it.verdict, Verdict::Conflict(_)))?;
        let (path, why) = (show_relative(&first.path, self.root()), first.reason()?);
        let advice = match self.is_forced || git::repository_holding(&first.path).is_some() {
            true => "even --force never overwrites a repository in use",
            false => "undo the later step first, or go ahead with --force",
        };
        Some(format!(
            "later changes are in the way, so nothing was written ({path}: {why}); {advice}"
        ))
    }

    /// "3 files", or "2 folders" if that is all that it writes.
    pub(crate) fn extent(&self) -> String {
        let is_file = |state: &State| state.exists() && !state.is_dir();
        let written = || self.items.iter().filter(|item| item.is_written());
        match written().filter(|item| is_file(&item.now) || is_file(&item.want)).count() {
            0 => count(written().count(), "folder"),
            files => count(files, "file"),
        }
    }

    fn section(
        &self,
        f: &mut fmt::Formatter,
        heading: &str,
        belongs: impl Fn(&Item) -> bool,
    ) -> fmt::Result {
        let mut items = self
            .items
            .iter()
            .filter(|item| belongs(item))
            .filter_map(|it| Some((it, it.action()?)))
            .peekable();
        if items.peek().is_some() && !heading.is_empty() {
            writeln!(f, "{heading}")?;
        }
        for (item, action) in
            items.by_ref().take(if f.alternate() { usize::MAX } else { MOST_LINES })
        {
            let (path, slash) =
                (show_relative(&item.path, self.root()), if item.is_dir() { "/" } else { "" });
            let reason = item.reason().map(|why| format!("  ({why})")).unwrap_or_default();
            writeln!(f, "  {action:<9} {path}{slash}{reason}")?;
        }
        match items.count() {
            0 => Ok(()),
            more => writeln!(f, "  … and {more} more (--dry-run lists them all)"),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.kind {
            StepKind::Redo => "Redo",
            StepKind::Rewind => "Rewind",
            _ => "Undo",
        };
        match (self.has_items(), self.title.as_str()) {
            (true, title) if self.kind == StepKind::Redo => writeln!(f, "Redo: take back {title}")?,
            (true, title) => writeln!(f, "{verb} {title}")?,
            (false, _) if self.workspace.is_none() => {
                writeln!(f, "Nothing has been recorded here.")?
            }
            (false, "") => writeln!(f, "Nothing to {}.", verb.to_lowercase())?,
            (false, title) => writeln!(
                f,
                "Nothing is left to {} {}{title}",
                verb.to_lowercase(),
                if self.kind == StepKind::Rewind { "" } else { "in " }
            )?,
        }
        if self.has_items() && self.items.iter().all(|item| item.action().is_none()) {
            writeln!(f, "  There is nothing to write.")?;
        }
        let is_done = |item: &Item| item.reason().is_none();
        self.section(f, "", |item| is_done(item) && item.is_named)?;
        let observed =
            "Observed, so these could be your own edits (--named-only leaves them out of an undo):";
        self.section(f, observed, |item| is_done(item) && !item.is_named)?;
        let is_conflict = |item: &Item| matches!(item.verdict, Verdict::Conflict(_));
        self.section(f, "Not taken back:", |item| !is_done(item) && !is_conflict(item))?;
        self.section(f, "In the way:", is_conflict)?;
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
            title: &'j str,
            paths: Vec<Entry<'j>>,
            notices: &'j [String],
        }
        let paths = self.items.iter().filter_map(|item| {
            let (path, action) = (item.path.to_string_lossy(), item.action()?);
            Some(Entry {
                path,
                action,
                directory: item.is_dir(),
                observed: !item.is_named,
                reason: item.reason(),
            })
        });
        Json { title: &self.title, paths: paths.collect(), notices: &self.notices }
            .serialize(serializer)
    }
}
