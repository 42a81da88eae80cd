//! What has been recorded, as `status` and `log` show it. The field names are those of their JSON.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::lookup::meant_paths;
use crate::Recorder;
use crate::base::error::Result;
use crate::compare::{change_word, counts_of_turn};
use crate::model::{
    CallId, Change, Counts, Edit, Id, Of, Session, Status, Step, StepId, StepKind, Tally, Turn,
    Undone, Verb, Workspace, edits, is_under,
};
use crate::words::{gap_sentence, repository_sentences};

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
    /// Oldest first: those of the turns, and the user's and the restoring ones among them.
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
    /// The same for repositories, in words.
    pub repository: Vec<String>,
    pub undone: Undone,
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
    /// The steps of one call have the same number.
    pub call: Option<CallId>,
    /// Its call had returned, or its turn had ended.
    pub later: bool,
    pub undone: Undone,
    pub changes: Vec<ChangeEntry>,
    /// What it did to a repository besides.
    pub repository: Vec<String>,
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

impl Recorder {
    pub(crate) fn history(&self, directory: &Path, query: &Query) -> Result<History> {
        let mut history = History { steps: query.with_steps.then(Vec::new), ..History::default() };
        let Some((here, running, _lock)) =
            self.enter(directory, query.session.as_deref(), Verb::Undo)?
        else {
            return Ok(history);
        };
        history.running = running.iter().map(|open| open.call.label()).collect();

        let workspace = here.session.workspace.clone();
        let sessions = if query.all_sessions {
            self.store.sessions(workspace.id)?
        } else {
            vec![here.session]
        };
        let mut turns = Vec::new();
        for session in &sessions {
            turns.extend(self.store.turns(session.id)?.into_iter().map(|turn| (turn, session)));
        }
        turns.sort_by_key(|(turn, _)| std::cmp::Reverse(turn.id));

        let paths = meant_paths(&self.store, directory, &query.paths)?;
        let mut steps: Vec<Step> = Vec::new();
        for (turn, session) in turns {
            let mut own = self.store.steps(workspace.id, Some(turn.id))?;
            let Some(entry) = self.turn_entry(turn, session, &own, &paths, query.with_steps)?
            else {
                continue;
            };
            if history.turns.len() == query.most {
                history.more = true;
                break;
            }
            history.turns.push(entry);
            steps.append(&mut own);
        }
        history.turns.reverse();

        if let Some(entries) = &mut history.steps {
            let first = steps.iter().map(|step| step.id).min().unwrap_or(StepId(i64::MAX));
            let others = self.store.steps(workspace.id, None)?.into_iter();
            steps.extend(others.filter(|step| !history.more || step.id >= first));
            steps.sort_by_key(|step| step.id);
            for step in steps {
                entries.extend(self.step_entry(&step, &paths, &workspace.root)?);
            }
        }
        history.workspace = Some(workspace.root);
        Ok(history)
    }

    /// `None` if it has nothing to show. One that only wrote to logs is shown if `shows_logs`.
    fn turn_entry(
        &self,
        turn: Turn,
        session: &Session,
        steps: &[Step],
        paths: &[PathBuf],
        shows_logs: bool,
    ) -> Result<Option<TurnEntry>> {
        let (store, workspace) = (&self.store, session.workspace.id);
        if steps.is_empty() {
            return Ok(None);
        }

        let counts = if paths.is_empty() {
            counts_of_turn(store, workspace, turn.id)?
        } else {
            let mut changes = store.changes_of_turn(workspace, turn.id)?;
            changes.retain(|change| is_under(&change.path, paths));
            if changes.is_empty() {
                return Ok(None);
            }
            Counts::of(store, changes)
        };

        let has_gaps = steps.iter().any(|step| !step.gaps.is_empty());
        let mut pieces = if paths.is_empty() { store.pieces_of(steps)? } else { Vec::new() };
        let undone = Undone::with_pieces(
            (counts.has_work || pieces.is_empty()).then_some(counts.undone),
            &pieces,
        );
        pieces.retain(|change| undone == Undone::Yes || change.status != Status::Undone);
        let repository = repository_sentences(&pieces, &session.workspace.root);
        let tally = if counts.undone == Undone::Yes && undone != Undone::Yes {
            Tally::default()
        } else {
            counts.tally
        };

        Ok((counts.has_work || !repository.is_empty() || has_gaps || shows_logs).then(|| {
            TurnEntry {
                id: Id::turn(turn.id),
                session: Id::session(session.id),
                host: session.host.clone(),
                prompt: turn.prompt,
                time: turn.time,
                tally,
                repository,
                undone,
            }
        }))
    }

    fn step_entry(&self, step: &Step, paths: &[PathBuf], root: &Path) -> Result<Option<StepEntry>> {
        let mut changes = self.store.changes(step.id)?;
        changes.retain(|change| is_under(&change.path, paths));
        if changes.is_empty() && !paths.is_empty() {
            return Ok(None);
        }

        let pieces = self.store.pieces(step.id)?;
        let undone =
            Undone::with_pieces((!changes.is_empty()).then(|| Undone::of(&changes)), &pieces);
        let edits = edits(changes).into_iter().filter(|edit| edit.before != edit.after);
        Ok(Some(StepEntry {
            id: Id::step(step.id),
            turn: step.turn.map(Id::turn),
            kind: step.kind(),
            tool: step.call().map(|call| call.tool.clone()).unwrap_or_default(),
            title: self.label_of(step)?,
            time: step.time,
            complete: step.call().is_none_or(|call| call.is_complete),
            call: step.call().map(|call| call.id),
            later: step.is_late(),
            undone,
            changes: edits.map(ChangeEntry::of).collect(),
            repository: repository_sentences(&pieces, root),
            gaps: step.gaps.iter().map(gap_sentence).collect(),
        }))
    }

    /// All that a turn or a step has changed, whether or not it was taken back.
    pub(crate) fn edits_of(&self, workspace: &Workspace, id: Id) -> Result<Vec<Edit>> {
        let changes: Vec<Change> = match id.0 {
            Of::Turn(turn) => self.store.changes_of_turn(workspace.id, turn)?,
            Of::Step(step) => self.store.changes(step)?,
            Of::Session(_) => Vec::new(),
        };
        Ok(edits(changes))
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
            unprotected: before.unprotected().map(|why| why.text()),
        }
    }
}
