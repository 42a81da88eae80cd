//! The history for the page: all conversations, and of each step only its first files.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Key;
use crate::Recorder;
use crate::api::history::{ChangeEntry, Query, StepEntry};
use crate::base::error::Result;
use crate::base::text::show_relative;

const FILES_PER_STEP: usize = 3;

#[derive(Deserialize)]
pub(super) struct Filter {
    /// Of turns.
    most: usize,
    /// Part of a path, a prompt or a command, in any case.
    #[serde(default)]
    search: String,
    /// Only this file's history, across renames.
    path: Option<Key>,
}

impl Recorder {
    pub(super) fn timeline(&self, directory: &Path, filter: &Filter) -> Result<Value> {
        self.finish_restore_at(directory)?;
        let search = filter.search.trim().to_lowercase();
        let query = Query {
            all_sessions: true,
            with_steps: true,
            paths: filter.path.iter().map(Key::path).collect(),
            most: if search.is_empty() { filter.most } else { usize::MAX },
            ..Query::default()
        };
        let mut history = self.history(directory, &query)?;
        let (root, mut steps) =
            (history.workspace.take(), history.steps.take().unwrap_or_default());
        let top = root.as_deref().unwrap_or(directory);

        let matches = |text: &str| search.is_empty() || text.to_lowercase().contains(&search);
        let names =
            |change: &ChangeEntry| search.is_empty() || matches(&show_relative(&change.path, top));
        let prompts = history.turns.iter().filter(|turn| matches(&turn.prompt));
        let by_prompt: HashSet<_> = prompts.map(|turn| turn.id).collect();
        steps.retain(|step| {
            step.turn.is_some_and(|turn| by_prompt.contains(&turn))
                || matches(&step.title)
                || step.changes.iter().any(names)
        });

        let with_steps: HashSet<_> = steps.iter().filter_map(|step| step.turn).collect();
        history.turns.retain(|turn| with_steps.contains(&turn.id));
        let surplus = history.turns.len().saturating_sub(filter.most);
        let earlier: HashSet<_> = history.turns.drain(..surplus).map(|turn| turn.id).collect();
        steps.retain(|step| step.turn.is_none_or(|turn| !earlier.contains(&turn)));

        let steps = steps.into_iter().map(|step| brief(step, top, &names));
        Ok(json!({
            "recorded": root.is_some(),
            "turns": history.turns,
            "steps": steps.collect::<Result<Vec<_>>>()?,
            "more": history.more || surplus > 0,
            "running": history.running,
            "notices": self.notices.take(),
        }))
    }
}

/// The files that are searched for come first.
fn brief(
    mut step: StepEntry,
    root: &Path,
    is_wanted: &dyn Fn(&ChangeEntry) -> bool,
) -> Result<Value> {
    let mut changes = std::mem::take(&mut step.changes);
    if changes.iter().any(|change| !change.directory) {
        changes.retain(|change| !change.directory);
    }
    changes.sort_by_cached_key(|change| !is_wanted(change));

    let first = changes.iter().take(FILES_PER_STEP).map(|ChangeEntry { path, change, .. }| {
        json!({"key": Key::of(path), "name": show_relative(path, root), "change": change})
    });
    let mut entry = serde_json::to_value(step)?;
    (entry["changes"], entry["count"]) = (first.collect(), changes.len().into());
    Ok(entry)
}
