//! What the page's buttons mean. Nothing is applied without the id of the plan that was shown.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::files::file_in;
use super::{Key, Name};
use crate::base::clock::now;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{show, show_path, show_relative};
use crate::model::Verb;
use crate::{Plan, Recorder, Request};

/// A turn that has gone on for longer is taken to have been abandoned.
const LONGEST_TURN_SECONDS: i64 = 6 * 3600;

#[derive(Deserialize)]
pub(super) struct Action {
    #[serde(flatten)]
    deed: Deed,
    #[serde(default)]
    paths: Vec<Key>,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
#[serde(tag = "verb", rename_all = "snake_case")]
enum Deed {
    Undo {
        id: Name,
    },
    /// Of the first of the paths. The second is the name that the file had. The hunk is given by its first run.
    UndoHunk {
        id: Name,
        hunk: [usize; 4],
    },
    Redo,
    Rewind {
        id: Name,
    },
    RewindBefore {
        id: Name,
    },
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Force,
    Merge,
    NamedOnly,
    FilesOnly,
}

impl Recorder {
    fn plan_action(
        &self,
        directory: &Path,
        action: &Action,
        shown: Option<String>,
    ) -> Result<Plan> {
        let request = match &action.deed {
            Deed::Undo { id } | Deed::UndoHunk { id, .. } => Request::undo().with_ids([id.id()?]),
            Deed::Redo => Request::redo(),
            Deed::Rewind { id } => Request::rewind(id.id()?),
            Deed::RewindBefore { id } => Request::rewind_before(id.id()?),
        };
        let paths: Vec<PathBuf> = action.paths.iter().map(Key::path).collect();
        let has = |choice| action.options.contains(&choice);
        let request = shown
            .into_iter()
            .fold(request, Request::with_plan)
            .with_paths(&paths)
            .with_force(has(Choice::Force))
            .with_merge(has(Choice::Merge))
            .with_named_only(has(Choice::NamedOnly))
            .with_files_only(has(Choice::FilesOnly));

        match (&action.deed, paths.first()) {
            (Deed::UndoHunk { id, hunk }, Some(path)) => {
                let changeset = self.changes_of(directory, id.id()?, &paths)?;
                self.plan_hunk(directory, &request, file_in(&changeset, path)?, *hunk)
            }
            (Deed::UndoHunk { .. }, None) => Err(ErrorKind::Input.error("a hunk needs its file")),
            (Deed::Rewind { .. } | Deed::RewindBefore { .. }, Some(path)) if paths.len() == 1 => {
                self.plan_version(directory, &request, path)
            }
            _ => self.plan(directory, &request),
        }
    }

    pub(super) fn show_plan(&self, directory: &Path, action: &Action) -> Result<Value> {
        self.finish_restore_at(directory)?;
        let plan = self.plan_action(directory, action, None)?;

        let mut answer = serde_json::to_value(&plan)?;
        for entry in answer["paths"].as_array_mut().into_iter().flatten() {
            entry["path"] =
                show_relative(entry["path"].as_str().unwrap_or_default().as_ref(), plan.root())
                    .into();
        }
        answer["conflicts"] = plan.has_conflicts().into();
        answer["work"] = plan.has_work().into();
        answer["working"] = self.agents_at_work(directory)?.into();
        Ok(answer)
    }

    pub(super) fn apply_plan(
        &self,
        directory: &Path,
        action: &Action,
        shown: String,
    ) -> Result<Value> {
        let plan = self.plan_action(directory, action, Some(shown))?;
        let extent = plan.extent();
        let outcome = self.apply(plan)?;

        let left = outcome.left.iter().map(|(path, why)| format!("{}: {why}", show_path(path)));
        Ok(json!({"step": outcome.step, "extent": extent, "left": Vec::from_iter(left)}))
    }

    /// The hosts whose replies here have not ended.
    fn agents_at_work(&self, directory: &Path) -> Result<Vec<String>> {
        let Some(here) = self.here(directory, None, Verb::Undo)? else { return Ok(Vec::new()) };
        let mut hosts = Vec::new();
        for session in self.store.sessions(here.session.workspace.id)? {
            let turn = self.store.last_turn(session.id)?;
            if turn
                .is_some_and(|turn| turn.end.is_none() && now() - turn.time < LONGEST_TURN_SECONDS)
            {
                hosts.push(show(&session.host));
            }
        }
        Ok(hosts)
    }
}
