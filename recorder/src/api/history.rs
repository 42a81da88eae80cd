//! What has been recorded, as `status` and `log` show it. The field names are those of their JSON.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::changeset::Changeset;
use super::past::{Span, Subjects};
use crate::Recorder;
use crate::base::error::Result;
use crate::compare::{change_word, counts_of_turn};
use crate::journal::Readers;
use crate::model::{
    Call, CallId, Change, ChangeId, Counts, Edit, Id, Of, Session, Status, Step, StepId, StepKind,
    Tally, Turn, TurnId, Undone, Verb, Workspace, edits,
};
use crate::words::{gap_sentence, repository_sentences};

#[derive(Default)]
pub(crate) struct Query {
    pub session: Option<String>,
    /// All conversations of the workspace, not only one.
    pub all_sessions: bool,
    pub paths: Vec<PathBuf>,
    /// Only these, or only what lies in the span.
    pub ids: Vec<Id>,
    pub span: Option<Span>,
    /// The most turns to give, counted from the newest.
    pub most: usize,
    pub with_steps: bool,
    /// Also the calls that left no step, and their turns.
    pub with_calls: bool,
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
    /// Oldest first: those that left no step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<CallEntry>>,
    /// How many conversations have changed something here, and are left out.
    pub other_conversations: usize,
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
    pub exit: Option<i64>,
    pub undone: Undone,
    pub changes: Vec<ChangeEntry>,
    /// What it did to a repository besides.
    pub repository: Vec<String>,
    pub gaps: Vec<String>,
    /// What `changes` are made from.
    #[serde(skip)]
    pub recorded: Vec<ChangeId>,
}

#[derive(Serialize)]
pub(crate) struct CallEntry {
    pub call: CallId,
    pub turn: Id,
    pub tool: String,
    pub title: String,
    pub time: i64,
    pub exit: Option<i64>,
}

/// The part of the history that ids or a span stand for.
#[derive(Default)]
struct Extract {
    steps: BTreeSet<StepId>,
    turns: BTreeSet<TurnId>,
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

pub(super) fn lossy_path<S: Serializer>(
    path: &Path,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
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
        let (steps, calls) = (query.with_steps.then(Vec::new), query.with_calls.then(Vec::new));
        let mut history = History { steps, calls, ..History::default() };
        let session = self.session_asked_for(query)?;
        let Some((here, running, _lock)) = self.enter(directory, session.as_deref(), Verb::Undo)?
        else {
            return Ok(history);
        };
        history.running = running.iter().map(|open| open.call.label()).collect();

        let workspace = &here.session.workspace;
        let extract = self.extract(workspace, query)?;
        let sessions = self.store.sessions(workspace.id)?;
        let mut turns = Vec::new();
        for session in &sessions {
            if query.all_sessions || extract.is_some() || session.id == here.session.id {
                turns.extend(self.store.turns(session.id)?.into_iter().map(|turn| (turn, session)));
            } else {
                history.other_conversations += usize::from(self.store.has_steps(session)?);
            }
        }
        turns.retain(|(turn, _)| extract.as_ref().is_none_or(|it| it.turns.contains(&turn.id)));
        turns.sort_by_key(|(turn, _)| std::cmp::Reverse(turn.id));

        let subjects = self.subjects(directory, &query.paths)?;
        let (mut steps, mut calls) = (Vec::new(), Vec::new());
        for (turn, session) in turns {
            let mut own = self.store.steps(workspace.id, Some(turn.id))?;
            let mut quiet =
                if query.with_calls { self.quiet_entries(session, turn.id)? } else { Vec::new() };
            if own.is_empty() && quiet.is_empty() {
                continue;
            }
            let Some(entry) = self.turn_entry(turn, session, &own, &subjects, query.with_steps)?
            else {
                continue;
            };
            if history.turns.len() == query.most {
                history.more = true;
                break;
            }
            history.turns.push(entry);
            steps.append(&mut own);
            calls.append(&mut quiet);
        }
        history.turns.reverse();
        calls.sort_by_key(|entry| entry.call);
        history.calls = query.with_calls.then_some(calls);

        if let Some(entries) = &mut history.steps {
            let first = steps.iter().map(|step| step.id).min().unwrap_or(StepId(i64::MAX));
            let others = self.store.steps(workspace.id, None)?.into_iter();
            steps.extend(others.filter(|step| !history.more || step.id >= first));
            steps.retain(|step| extract.as_ref().is_none_or(|it| it.steps.contains(&step.id)));
            steps.sort_by_key(|step| step.id);
            for step in steps {
                entries.extend(self.step_entry(&step, &subjects, &workspace.root)?);
            }
        }
        history.workspace = Some(workspace.root.clone());
        Ok(history)
    }

    /// An id leads to its workspace from anywhere.
    fn session_asked_for(&self, query: &Query) -> Result<Option<String>> {
        let in_span = query.span.and_then(|span| span.from.or(span.to));
        let Some(id) = query.ids.first().copied().or(in_span) else {
            return Ok(query.session.clone());
        };
        let sessions = self.store.sessions(self.workspace_of(id)?.id)?;
        Ok(sessions.first().map(|session| Id::session(session.id).to_string()))
    }

    /// `None` if the query is not limited so.
    fn extract(&self, workspace: &Workspace, query: &Query) -> Result<Option<Extract>> {
        let (store, mut extract, mut steps) = (&self.store, Extract::default(), Vec::new());
        for &id in &query.ids {
            steps.append(&mut self.steps_of(id)?);
            match id.0 {
                Of::Turn(turn) => extract.turns.extend([turn]),
                Of::Session(id) => extract.turns.extend(store.turns(id)?.iter().map(|it| it.id)),
                Of::Step(_) => {}
            }
        }
        if let Some(span) = query.span {
            let mut ends = self.ends_of(workspace, span)?;
            ends.sort_unstable();
            for id in store.steps_between(workspace.id, ends)? {
                steps.extend(store.step(id)?);
            }
        }

        extract.turns.extend(steps.iter().filter_map(|step| step.turn));
        extract.steps.extend(steps.iter().map(|step| step.id));
        Ok((query.span.is_some() || !query.ids.is_empty()).then_some(extract))
    }

    fn quiet_entries(&self, session: &Session, turn: TurnId) -> Result<Vec<CallEntry>> {
        let store = &self.store;
        let mut calls = Vec::from_iter(store.quiet_calls(turn)?.into_iter().map(|it| it.call));
        if store.last_turn(session.id)?.is_some_and(|last| last.id == turn) {
            calls.append(&mut Readers::of(&store.directory, &session.host, &session.key).calls());
        }

        let entry = |call: Call| CallEntry {
            call: call.id,
            turn: Id::turn(turn),
            title: call.label(),
            tool: call.tool,
            time: call.id.time(),
            exit: call.exit,
        };
        Ok(calls.into_iter().map(entry).collect())
    }

    /// `None` if it has nothing to show. One that only wrote to logs is shown if `shows_logs`.
    fn turn_entry(
        &self,
        turn: Turn,
        session: &Session,
        steps: &[Step],
        subjects: &Subjects,
        shows_logs: bool,
    ) -> Result<Option<TurnEntry>> {
        let (store, workspace, paths) = (&self.store, session.workspace.id, &subjects.paths);
        let counts = if paths.is_empty() {
            counts_of_turn(store, workspace, turn.id)?
        } else {
            let mut changes = store.changes_of_turn(workspace, turn.id)?;
            changes.retain(|change| subjects.has(change));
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

    fn step_entry(
        &self,
        step: &Step,
        subjects: &Subjects,
        root: &Path,
    ) -> Result<Option<StepEntry>> {
        let mut changes = self.store.changes(step.id)?;
        changes.retain(|change| subjects.has(change));
        if changes.is_empty() && !subjects.paths.is_empty() {
            return Ok(None);
        }

        let pieces = self.store.pieces(step.id)?;
        let undone =
            Undone::with_pieces((!changes.is_empty()).then(|| Undone::of(&changes)), &pieces);
        let recorded = changes.iter().map(|change| change.id).collect();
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
            exit: step.call().and_then(|call| call.exit),
            recorded,
            undone,
            changes: edits.map(ChangeEntry::of).collect(),
            repository: repository_sentences(&pieces, root),
            gaps: step.gaps.iter().map(gap_sentence).collect(),
        }))
    }

    /// The lines that a step of a history has changed.
    pub(crate) fn changeset_of_entry(
        &self,
        root: &Path,
        entry: &StepEntry,
    ) -> Result<Changeset<'_>> {
        let Of::Step(step) = entry.id.0 else { return self.changeset_of(root, Vec::new()) };
        let mut changes = self.store.changes(step)?;
        changes.retain(|change| entry.recorded.binary_search(&change.id).is_ok());
        self.changeset_of(root, changes)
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
