//! What each event does.

use super::events::MAX_TITLE_BYTES;
use super::{Event, Kind, Occasion, Reply, notes};
use crate::Recorder;
use crate::clock::{DAY, now};
use crate::diff::Tally;
use crate::disk::git;
use crate::error::{Error, Result};
use crate::places::{is_scannable, physical, project_of};
use crate::store::{Flag, Life, OpenCall, Reach, Session, Watch, check_place};

/// A call that has been open this long is taken to be over, whoever made it.
const MAX_CALL_SECONDS: i64 = DAY;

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
        check_place(&self.store.directory, &root)?;
        self.store.add_session(&event.host, &event.session, &root)?;
        self.store
            .session_by_key(&event.host, &event.session)?
            .ok_or_else(|| Error::new("the conversation could not be stored"))
    }

    /// Looks at what the calls that `is_over` picks have done, and closes them.
    pub(super) fn settle<T>(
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

    /// For what holds for call after call, or for as long as a background command runs.
    pub(super) fn tell_once(&self, session: &Session, mut sentences: Vec<String>) {
        sentences.retain(|it| Flag::told(&self.store.directory, &session.key, it).set_first());
        self.notices.borrow_mut().append(&mut sentences);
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
