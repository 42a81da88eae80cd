//! What has been recorded, as `status` and `log` show it. The field names are those of their JSON.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use crate::Recorder;
use crate::diff::{Edit, Tally, change_word, edits};
use crate::error::Result;
use crate::id::Id;
use crate::lookup::{is_under, meant_paths};
use crate::store::{Change, Session, Status, Step, StepKind};

#[derive(Default)]
pub(crate) struct Query {
    pub session: Option<String>,
    /// All conversations of the workspace, not only one.
    pub all_sessions: bool,
    pub paths: Vec<PathBuf>,
    /// The most turns to give, counted from the newest.
    pub most: usize,
    pub with_steps: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct History {
    #[serde(serialize_with = "optional_path")]
    pub workspace: Option<PathBuf>,
    /// Oldest first. Turns that changed nothing are left out.
    pub turns: Vec<TurnEntry>,
    /// There are earlier turns than these.
    pub more: bool,
    /// Oldest first: those of the turns, and the external and restoring ones among them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<StepEntry>>,
    /// The commands of calls that are not known to be over.
    pub running: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct TurnEntry {
    pub id: Id,
    pub session: Id,
    pub host: String,
    pub prompt: String,
    pub time: i64,
    /// What it changed and has not been taken back, or all that it changed if all has been.
    #[serde(flatten)]
    pub tally: Tally,
    pub undone: Undone,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Undone {
    No,
    Partly,
    Yes,
}

#[derive(Serialize)]
pub(crate) struct StepEntry {
    pub id: Id,
    pub turn: Option<Id>,
    pub kind: StepKind,
    pub tool: String,
    pub title: String,
    pub time: i64,
    pub complete: bool,
    pub undone: Undone,
    pub changes: Vec<ChangeEntry>,
    pub gaps: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct ChangeEntry {
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    pub change: &'static str,
    pub directory: bool,
    pub observed: bool,
    /// Why there is no copy from before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<&'static str>,
}

fn lossy_path<S: Serializer>(path: &Path, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    path.to_string_lossy().serialize(serializer)
}

fn optional_path<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

impl Undone {
    fn of(changes: &[Change]) -> Self {
        match changes.iter().filter(|change| change.status == Status::Undone).count() {
            0 if changes.iter().any(|change| change.status == Status::Partial) => Self::Partly,
            0 => Self::No,
            undone if undone == changes.len() => Self::Yes,
            _ => Self::Partly,
        }
    }
}

impl Recorder {
    pub(crate) fn history(&self, directory: &Path, query: &Query) -> Result<History> {
        let _lock = self.lock_shared()?;
        let mut history = History { steps: query.with_steps.then(Vec::new), ..History::default() };
        let Some(Session { workspace, .. }) =
            self.session_in(directory, query.session.as_deref())?
        else {
            return Ok(history);
        };
        history.running =
            self.refresh(&workspace, &[])?.into_iter().map(|call| call.step.title).collect();
        let sessions = match query.all_sessions {
            true => self.store.sessions(workspace.id)?,
            false => self.session_in(directory, query.session.as_deref())?.into_iter().collect(),
        };
        let mut turns = Vec::new();
        for session in &sessions {
            turns.extend(
                self.store.turns(session.id)?.into_iter().map(|turn| (turn, &session.host)),
            );
        }
        turns.sort_by_key(|(turn, _)| -turn.id);
        let paths = meant_paths(directory, &query.paths);
        let (mut steps, mut since) = (Vec::new(), i64::MIN);
        for (turn, host) in turns {
            let mut changes = self.store.changes_of_turn(workspace.id, turn.id)?;
            changes.retain(|change| is_under(&change.path, &paths));
            let mut own = self.store.steps(workspace.id, Some(turn.id))?;
            if changes.is_empty() && (own.is_empty() || !paths.is_empty()) {
                continue;
            } else if history.turns.len() == query.most {
                (history.more, since) =
                    (true, steps.iter().map(|step: &Step| step.id).min().unwrap_or(i64::MAX));
                break;
            }
            let undone = Undone::of(&changes);
            let tally = if undone == Undone::Yes { Tally::of } else { Tally::of_live }(
                &self.store,
                changes,
            );
            let (id, session, host) = (Id::turn(turn.id), Id::session(turn.session), host.clone());
            history.turns.push(TurnEntry {
                id,
                session,
                host,
                prompt: turn.prompt,
                time: turn.time,
                tally,
                undone,
            });
            steps.append(&mut own);
        }
        history.turns.reverse();
        if let Some(entries) = &mut history.steps {
            steps.extend(
                self.store.steps(workspace.id, None)?.into_iter().filter(|step| step.id >= since),
            );
            steps.sort_by_key(|step| step.id);
            for step in steps {
                entries.extend(self.step_entry(step, &paths)?);
            }
        }
        history.workspace = Some(workspace.root);
        Ok(history)
    }

    fn step_entry(&self, step: Step, paths: &[PathBuf]) -> Result<Option<StepEntry>> {
        let mut changes = self.store.changes(step.id)?;
        changes.retain(|change| is_under(&change.path, paths));
        let is_shown = !changes.is_empty() || paths.is_empty();
        Ok(is_shown.then(|| StepEntry {
            id: Id::step(step.id),
            turn: step.turn.map(Id::turn),
            kind: step.kind,
            title: step.label(),
            time: step.time,
            complete: step.is_complete,
            undone: Undone::of(&changes),
            changes: edits(changes)
                .into_iter()
                .filter(|edit| edit.before != edit.after)
                .map(ChangeEntry::of)
                .collect(),
            gaps: step.gaps.lines().map(Into::into).collect(),
            tool: step.tool,
        }))
    }
}

impl ChangeEntry {
    fn of(Edit { path, before, after, is_named, .. }: Edit) -> Self {
        let change = change_word(before.exists(), after.exists());
        let directory = if after.exists() { &after } else { &before }.is_dir();
        Self {
            path,
            change,
            directory,
            observed: !is_named,
            unprotected: before.uncopied().map(|why| why.text()),
        }
    }
}
