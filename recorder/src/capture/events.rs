//! The few events that every host's payloads come down to, and what each one does.

use std::path::{Path, PathBuf};

use super::jobs::leaves_a_job;
use super::{Gaps, Occasion, Scope, notes};
use crate::Recorder;
use crate::diff::Tally;
use crate::disk::{git, is_scannable, physical, project_of};
use crate::error::{Error, Result};
use crate::store::{Flag, Life, OpenCall, Reach, Session, Step, StepKind, Watch, now};
use crate::text::show_relative;

/// Of a prompt or a command, the start is enough to know it by.
const MAX_TITLE_BYTES: usize = 4096;
/// A call that has been open this long is taken to be over, whoever made it.
const MAX_CALL_SECONDS: i64 = 24 * 60 * 60;

#[derive(Debug)]
pub(crate) struct Event {
    pub host: String,
    pub session: String,
    pub cwd: PathBuf,
    pub kind: Kind,
}

#[derive(Debug)]
pub(crate) enum Kind {
    SessionStart,
    TurnStart {
        prompt: String,
    },
    Before(Call),
    /// A call has returned. If it `goes_on`, that is in the background.
    After {
        call: String,
        goes_on: bool,
    },
    /// A call has returned, and has written to `path`, which it did not name.
    Strayed {
        call: String,
        path: PathBuf,
    },
    /// These calls have returned or were denied. Those in the background go on.
    Returned {
        calls: Vec<String>,
    },
    /// These calls are over, even those in the background.
    Over {
        calls: Vec<String>,
    },
    /// The calls whose ids start with `prefix` are over.
    SubagentEnd {
        prefix: String,
    },
    /// If the host `is_busy`, background commands or subagents are still at work.
    TurnEnd {
        is_busy: bool,
    },
    SessionEnd,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub id: String,
    pub tool: String,
    pub title: String,
    pub scope: Scope,
    pub life: Life,
    pub leaves_a_job: bool,
    /// Another call with the same id may be running, so neither proves the other over.
    pub may_have_twin: bool,
}

#[derive(Debug)]
pub(crate) enum Action {
    Command(Vec<u8>, bashpaths::Shell),
    Patch(String),
    /// Files, or directories with all below them.
    Paths(Vec<PathBuf>),
    /// It may change anything.
    Unknown,
}

impl Call {
    pub fn new(id: String, tool: &str, action: &Action, cwd: &Path) -> Self {
        let title = match action {
            Action::Command(text, _) => {
                String::from_utf8_lossy(text.get(..MAX_TITLE_BYTES).unwrap_or(text)).into_owned()
            }
            Action::Paths(paths) => {
                let paths = paths
                    .iter()
                    .take(3)
                    .map(|path| format!(" {}", path.strip_prefix(cwd).unwrap_or(path).display()));
                std::iter::once(tool.to_owned()).chain(paths).collect()
            }
            _ => tool.to_owned(),
        };
        let scope = Scope::of(action, cwd);
        let leaves_a_job = !scope.is_empty()
            && matches!(action, Action::Command(text, _) if leaves_a_job(&String::from_utf8_lossy(text)));
        Self {
            id,
            tool: tool.to_owned(),
            title,
            scope,
            leaves_a_job,
            life: Life::Foreground,
            may_have_twin: false,
        }
    }
}

/// What the host should pass on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// Lines for the user: what could not be protected, and the summary when a turn ends.
    pub for_user: Vec<String>,
    /// The note for the model, at the start of its first turn after an undo.
    pub for_model: Option<String>,
}

/// False if the event needs no store: most calls only read, and should cost next to nothing.
pub(crate) fn may_matter(event: &Event, store: &Path) -> bool {
    let is_open =
        |call: &String| Flag::open_call(store, &event.host, &event.session, call).is_set();
    match &event.kind {
        Kind::Before(call) => !call.scope.is_empty(),
        Kind::After { call, .. } | Kind::Strayed { call, .. } => is_open(call),
        Kind::Returned { calls } => calls.iter().any(is_open),
        _ => true,
    }
}

impl Recorder {
    pub(crate) fn record(&self, event: Event) -> Result<Reply> {
        let tidies =
            matches!(event.kind, Kind::TurnStart { .. } | Kind::TurnEnd { .. } | Kind::SessionEnd);
        let lock = self.lock_shared()?;
        let session = self.session_for(&event)?;
        let mut reply = Reply::default();
        let in_session = |call: &OpenCall| call.step.session == Some(session.id);
        match event.kind {
            Kind::SessionStart => {}
            Kind::TurnStart { prompt } => reply.for_model = self.start_turn(&session, &prompt)?,
            Kind::Before(call) => reply.for_user = self.begin_call(&session, call)?,
            Kind::After { call, goes_on } => {
                reply.for_user = self.end_call(&session, &call, goes_on, None)?
            }
            Kind::Strayed { call, path } => {
                reply.for_user = self.end_call(&session, &call, false, Some(&path))?
            }
            Kind::Returned { calls } => {
                let is_over = |call: &OpenCall| {
                    in_session(call) && call.life < Life::Lingering && calls.contains(&call.key)
                };
                self.settle(&session, false, is_over, || Ok(()))?;
            }
            Kind::Over { calls } => {
                let is_over = |call: &OpenCall| in_session(call) && calls.contains(&call.key);
                // The model answers this news as it would a prompt.
                let note = || notes::for_model(&self.store, &session);
                reply.for_model = self.settle(&session, false, is_over, note)?;
            }
            Kind::SubagentEnd { prefix } => {
                let is_over = |call: &OpenCall| in_session(call) && call.key.starts_with(&prefix);
                self.settle(&session, false, is_over, || Ok(()))?;
            }
            Kind::TurnEnd { is_busy } => {
                let is_over =
                    |call: &OpenCall| in_session(call) && !(is_busy && outlives_turn(call));
                self.settle(&session, true, is_over, || Ok(()))?;
                reply.for_user.extend(self.summary(&session)?);
            }
            Kind::SessionEnd => self.settle(&session, false, in_session, || Ok(()))?,
        }
        drop(lock);
        if (tidies || self.store.has_grown())
            && self.store.needs_collecting(&self.config)?
            && let Some(_lock) = self.store.lock_if_idle()
            && self.store.unfinished_step()?.is_none()
        {
            self.store.collect(&self.config)?;
        }
        reply.for_user.append(&mut self.notices.borrow_mut());
        Ok(reply)
    }

    fn session_for(&self, event: &Event) -> Result<Session> {
        if let Some(session) = self.store.session_by_key(&event.host, &event.session)? {
            return Ok(session);
        }
        let root = project_of(&physical(&event.cwd));
        crate::store::check_place(&self.store.directory, &root)?;
        self.store.add_session(&event.host, &event.session, &root)?;
        self.store
            .session_by_key(&event.host, &event.session)?
            .ok_or_else(|| Error::new("the conversation could not be stored"))
    }

    /// Looks at what the calls that `is_over` picks have done, and closes them.
    fn settle<T>(
        &self,
        session: &Session,
        scans: bool,
        is_over: impl Fn(&OpenCall) -> bool,
        then: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let workspace = &session.workspace;
        let mut over = self.store.open_calls()?;
        over.retain(is_over);
        let mut watches: Vec<Watch> =
            over.iter_mut().flat_map(|call| std::mem::take(&mut call.watches)).collect();
        watches.extend(
            (scans && is_scannable(&workspace.root))
                .then(|| Watch::new(&workspace.root, Reach::Scan)),
        );
        let occasion =
            Occasion { workspace, session: Some(session.id), after: None, is_bounded: true };
        self.observe(&watches, occasion, |gaps, calls| {
            for call in calls.iter_mut().filter(|call| over.iter().any(|it| it.id == call.id)) {
                let sentences = self.note_blindness(call, &gaps, &workspace.root)?;
                self.tell_once(session, sentences);
                self.store.close_call(call)?;
            }
            self.tell_once(session, notes::losses(&gaps, &workspace.root));
            then()
        })
    }

    fn start_turn(&self, session: &Session, prompt: &str) -> Result<Option<String>> {
        let root = &session.workspace.root;
        let is_over = |call: &OpenCall| {
            call.step.session == Some(session.id) && !outlives_turn(call)
                || call.step.workspace == session.workspace.id
                    && now() - call.step.time > MAX_CALL_SECONDS
        };
        let prompt = &prompt[..prompt.floor_char_boundary(MAX_TITLE_BYTES)];
        self.settle(session, true, is_over, || {
            self.store.use_workspace(root)?;
            self.store.add_turn(session.id, prompt, git::head(root).as_deref())?;
            notes::for_model(&self.store, session)
        })
    }

    fn begin_call(&self, session: &Session, call: Call) -> Result<Vec<String>> {
        let (store, workspace) = (&self.store, &session.workspace);
        let flag = Flag::open_call(&store.directory, &session.host, &session.key, &call.id);
        if flag.is_set() && !call.may_have_twin {
            // The id has come round again, so its last use is over.
            self.settle(
                session,
                false,
                |it| it.step.session == Some(session.id) && it.key == call.id,
                || Ok(()),
            )?;
        }
        flag.set()?;
        let is_complete = call.scope.is_complete();
        let (watches, mut sentences) = call.scope.watches(&workspace.root);
        let occasion =
            Occasion { workspace, session: Some(session.id), after: None, is_bounded: true };
        let warnings = self.observe(&watches, occasion, |gaps, open| {
            let head = git::head(&workspace.root);
            let turn = match store.current_turn(session.id)? {
                Some(turn) => turn,
                None => store.add_turn(session.id, "", head.as_deref())?,
            };
            for scan in watches.iter().filter(|watch| watch.reach.is_scan()) {
                store.use_workspace(&scan.path)?;
            }
            sentences.extend(notes::blind_spots(&gaps, &workspace.root));
            let step = Step {
                id: 0,
                workspace: workspace.id,
                session: Some(session.id),
                turn: Some(turn),
                kind: StepKind::Call,
                tool: call.tool,
                title: call.title,
                time: now(),
                head,
                is_complete,
                gaps: sentences.iter().flat_map(|it| [it, "\n"]).collect(),
            };
            let mut watches = watches.clone();
            watches.extend(gaps.blind.keys().map(|path| Watch::new(path, Reach::Blind)));
            self.tell_once(session, notes::losses(&gaps, &workspace.root));
            let (key, life, leaves_a_job) = (call.id, call.life, call.leaves_a_job);
            store.add_call(
                &OpenCall { id: 0, key, flag, life, leaves_a_job, step, watches },
                open,
            )?;
            Ok(notes::unprotected("cannot be protected", &gaps.uncopied, &workspace.root))
        })?;
        self.tell_once(session, sentences);
        Ok(warnings)
    }

    /// For what holds for call after call, or for as long as a background command runs.
    fn tell_once(&self, session: &Session, mut sentences: Vec<String>) {
        sentences.retain(|it| Flag::told(&self.store.directory, &session.key, it).set_first());
        self.notices.borrow_mut().append(&mut sentences);
    }

    fn end_call(
        &self,
        session: &Session,
        key: &str,
        goes_on: bool,
        stray: Option<&Path>,
    ) -> Result<Vec<String>> {
        let (store, workspace) = (&self.store, &session.workspace);
        let is_it = |call: &OpenCall| call.step.session == Some(session.id) && call.key == key;
        let Some(OpenCall { id, watches, step: Step { id: earlier, .. }, .. }) =
            store.open_calls()?.into_iter().find(is_it)
        else {
            let flag = Flag::open_call(&store.directory, &session.host, &session.key, key);
            let was_missed = flag.is_set();
            flag.clear();
            return Ok(Vec::from_iter(was_missed.then(|| {
                "the last call was not protected: its snapshot did not finish".to_owned()
            })));
        };
        let occasion =
            Occasion { workspace, session: Some(session.id), after: Some(id), is_bounded: true };
        self.observe(&watches, occasion, |gaps, calls| {
            let Some(call) = calls.iter_mut().find(|call| call.id == id) else {
                return Ok(Vec::new());
            };
            // What other hooks saw while it ran was not late after all.
            for mut change in if earlier == 0 { Vec::new() } else { store.changes(earlier)? } {
                if !change.is_named && call.life < Life::Lingering && call.names(&change.path, true)
                {
                    change.is_named = true;
                    store.update_change(&change)?;
                }
            }
            let mut warnings = self.note_blindness(call, &gaps, &workspace.root)?;
            if let Some(path) = stray {
                warnings.extend(self.note_stray(call, path, &workspace.root)?);
            }
            match goes_on {
                true => store.set_life(id, Life::Background)?,
                false if call.leaves_a_job => store.set_life(id, Life::Lingering)?,
                false => store.close_call(call)?,
            }
            warnings.extend(notes::losses(&gaps, &workspace.root));
            Ok(warnings)
        })
    }

    /// Adds to the call's step what has gone out of sight since it began.
    fn note_blindness(&self, call: &mut OpenCall, gaps: &Gaps, root: &Path) -> Result<Vec<String>> {
        let is_watched = |path: &Path| {
            call.watches.iter().any(|it| it.reach != Reach::Blind && path.starts_with(&it.path))
        };
        let is_new = |path: &Path| {
            !call.watches.iter().any(|it| it.reach == Reach::Blind && it.path == path)
        };
        let blind = gaps.blind.iter().filter(|(path, _)| is_watched(path) && is_new(path));
        let blind = blind.map(|(path, skip)| (path.clone(), *skip)).collect();
        let sentences = notes::blind_spots(&Gaps { blind, ..Gaps::default() }, root);
        for sentence in &sentences {
            self.store.add_gap(self.store.step_for(call)?, sentence)?;
        }
        Ok(sentences)
    }

    /// Adds to the call's step that its write to `path` was missed, unless a scan has found it.
    fn note_stray(&self, call: &mut OpenCall, path: &Path, root: &Path) -> Result<Option<String>> {
        let step = self.store.step_for(call)?;
        if self.store.changes(step)?.iter().any(|change| *change.path == *path) {
            return Ok(None);
        }
        let sentence = format!(
            "{} was written in place of the file that the call named, and cannot be taken back",
            show_relative(path, root)
        );
        self.store.add_gap(step, &sentence)?;
        Ok(Some(sentence))
    }

    fn summary(&self, session: &Session) -> Result<Option<String>> {
        let Some(turn) = self.store.current_turn(session.id)? else { return Ok(None) };
        let tally =
            Tally::of_live(&self.store, self.store.changes_of_turn(session.workspace.id, turn)?);
        Ok((tally.files > 0).then(|| tally.to_string()))
    }
}

fn outlives_turn(call: &OpenCall) -> bool {
    matches!(call.life, Life::Subagent | Life::Background)
}
