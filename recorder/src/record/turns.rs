//! What each event does, and the beginnings and ends of turns.

use std::collections::HashMap;

use super::calls::new_blind_spots;
use super::events::MAX_TITLE_BYTES;
use super::unkept::forfeited;
use super::{Event, Kind, Recorder, Reply};
use crate::base::clock::DAY;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::{physical, project_of};
use crate::base::text::some_of;
use crate::compare::counts_of_turn;
use crate::decide::{Ending, Fate, Moment, fate};
use crate::journal::{Access, Readers};
use crate::model::{
    CallId, Life, OpenCall, Session, Status, StepKind, Turn, TurnId, Undone, Watch,
};
use crate::observe::{git, identity_at, processes};
use crate::words::{gap_sentence, note_for_model, repository_sentences};

/// A call that has been open this long is taken to be over, whoever made it.
const MAX_CALL_SECONDS: i64 = DAY;
/// On repositories, in a summary.
const MOST_SENTENCES: usize = 3;

impl Recorder {
    pub(crate) fn record(&self, event: Event) -> Result<Reply> {
        // Not at a conversation's end, when nobody would hear of what is dropped.
        let ends_something = matches!(
            event.kind,
            Kind::TurnStart { .. } | Kind::TurnEnd(_) | Kind::TurnEndBeside(_)
        );
        let session = self.session_for(&event)?;

        let lock = self.lock(session.workspace.id, Access::Shared)?;
        // Some hosts send no prompts.
        let more_may_come = ends_something || matches!(event.kind, Kind::SessionStart);
        if more_may_come || matches!(event.kind, Kind::SessionEnd) {
            self.fetch_readers(&session, more_may_come)?;
        }
        let mut reply = self.handle(&session, event.kind)?;
        drop(lock);

        if ends_something {
            self.take_notices_left(&session.workspace.root);
        }
        if ends_something || self.store.has_grown() {
            self.tidy()?;
        }
        reply.for_user.append(&mut self.notices.borrow_mut());
        Ok(reply)
    }

    /// Moves the calls that only read into the journal.
    fn fetch_readers(&self, session: &Session, more_may_come: bool) -> Result {
        let store = &self.store;
        let readers = Readers::of(&store.directory, &session.host, &session.key);
        let calls = readers.calls();
        if !calls.is_empty() || !more_may_come {
            readers.clear();
        }
        if more_may_come {
            readers.listen();
        }

        let Some(turn) = store.last_turn(session.id)?.filter(|_| !calls.is_empty()) else {
            return Ok(());
        };
        store.write(|| calls.iter().try_for_each(|call| store.add_quiet_call(turn.id, call, &[])))
    }

    fn session_for(&self, event: &Event) -> Result<Session> {
        let find = || self.store.session_by_key(&event.host, &event.session);
        let project = || project_of(&physical(&event.cwd));
        match find()? {
            Some(session) if session.workspace.is_in_place() => return Ok(session),
            Some(session) => {
                self.workspace_now_at(&project())?;
                self.workspace_now_at(&session.workspace.root)?;
            }
            None => {
                let workspace = self.workspace_to_record(&project())?;
                self.store.add_session(&event.host, &event.session, workspace)?;
            }
        }
        find()?.ok_or_else(|| ErrorKind::System.error("the conversation could not be stored"))
    }

    fn handle(&self, session: &Session, kind: Kind) -> Result<Reply> {
        let mut reply = Reply::default();
        match kind {
            Kind::SessionStart => {
                if let Some((watcher, scan)) = self.watcher().zip(session.workspace.scan()) {
                    watcher.prepare(&scan.path);
                }
            }
            Kind::TurnStart { prompt, .. } => {
                reply.for_model = self.start_turn(session, &prompt)?
            }
            Kind::Before(call) => reply = self.begin_call(session, None, call)?,
            Kind::After { call, goes_on, exit } => {
                reply.for_user = self.end_call(session, &call, goes_on, exit, None)?;
            }
            Kind::Strayed { call, path } => {
                reply.for_user = self.end_call(session, &call, false, None, Some(&path))?;
            }
            Kind::Returned { calls } => {
                self.withdraw(session, |open| calls.contains(&open.key))?;
                let denied = Moment { lacks_a_hook: true, ..Moment::default() };
                self.settle(session, denied, |open| {
                    !open.life.is_job() && calls.contains(&open.key)
                })?;
            }
            Kind::Declined => {
                self.withdraw(session, |open| open.life == Life::Foreground)?;
                let ending = Ending::Interrupt { commands_go_on: false };
                return self.handle(session, Kind::TurnEnd(ending));
            }
            Kind::Unannounced(call) => self.note_unannounced(session, call)?,
            Kind::Outage => self.note_outage(session)?,
            Kind::TurnEndBeside(tasks) => {
                self.settle(session, Moment::default(), |open| tasks.lack(open))?;
                return self.handle(session, Kind::TurnEnd(Ending::Stop { is_busy: true }));
            }
            Kind::Over { calls } => {
                self.settle(session, Moment::default(), |open| calls.contains(&open.key))?;
                // The model answers this news as it would a prompt.
                reply.for_model = self.store.write(|| self.take_note_for_model(session))?;
            }
            Kind::SubagentEnd { prefix } => {
                self.settle(session, Moment::default(), |open| open.key.starts_with(&prefix))?;
            }
            Kind::TurnEnd(ending) => {
                let turn = self.store.last_turn(session.id)?.map(|turn| turn.id);
                let summary = self.end_turn(session, turn, ending, |_| true)?;
                reply.for_user.extend(summary.filter(|_| matches!(ending, Ending::Stop { .. })));
            }
            Kind::SessionEnd => {
                let unended = self.unended_turn(session)?;
                self.settle(session, Moment::after_silence(unended.is_some()), |_| true)?;
                self.end_silently(session, unended)?;
            }
        }
        Ok(reply)
    }

    fn start_turn(&self, session: &Session, prompt: &str) -> Result<Option<String>> {
        let unended = self.unended_turn(session)?;
        let fates = self.fates(session, Ending::Prompt, |_| true)?;
        let scan = session.workspace.scan();

        self.carry_out(session, &fates, scan, Moment::after_silence(unended.is_some()), || {
            self.end_silently(session, unended)?;
            self.add_turn(session, prompt)?;
            self.take_note_for_model(session)
        })
    }

    pub(super) fn add_turn(&self, session: &Session, prompt: &str) -> Result<TurnId> {
        let root = &session.workspace.root;
        self.store.use_workspace(root, identity_at(root))?;

        let prompt = &prompt[..prompt.floor_char_boundary(MAX_TITLE_BYTES)];
        self.store.add_turn(session.id, prompt, git::head(root).as_ref())
    }

    fn unended_turn(&self, session: &Session) -> Result<Option<Turn>> {
        Ok(self.store.last_turn(session.id)?.filter(|turn| turn.end.is_none()))
    }

    /// Nobody said when it ended, so that was with its last change.
    fn end_silently(&self, session: &Session, turn: Option<Turn>) -> Result {
        let Some(turn) = turn else { return Ok(()) };
        let last = self.store.last_change_of_turn(session.workspace.id, turn.id)?;
        self.store.end_turn(turn.id, last.unwrap_or(turn.start))
    }

    /// Gives the summary of the turn, if it has changed something.
    pub(super) fn end_turn(
        &self,
        session: &Session,
        turn: Option<TurnId>,
        ending: Ending,
        concerns: impl Fn(&OpenCall) -> bool,
    ) -> Result<Option<String>> {
        let fates = self.fates(session, ending, concerns)?;
        self.carry_out(session, &fates, session.workspace.scan(), Moment::default(), || {
            turn.map_or(Ok(()), |turn| self.store.end_turn(turn, self.store.last_change()?))
        })?;

        let Some(turn) = turn else { return Ok(None) };
        let counts = counts_of_turn(&self.store, session.workspace.id, turn)?;
        let has_files = counts.tally.files > 0 && counts.undone != Undone::Yes;
        let mut pieces =
            self.store.pieces_of(&self.store.steps(session.workspace.id, Some(turn))?)?;
        pieces.retain(|change| change.status != Status::Undone);

        let in_git =
            some_of(repository_sentences(&pieces, &session.workspace.root), MOST_SENTENCES);
        let parts = has_files
            .then(|| counts.tally.to_string())
            .into_iter()
            .chain((!in_git.is_empty()).then_some(in_git));
        Ok(Some(Vec::from_iter(parts).join("; ")).filter(|summary| !summary.is_empty()))
    }

    /// Of those of the conversation's calls that this `concerns`, and of the workspace's very old ones.
    pub(super) fn fates(
        &self,
        session: &Session,
        ending: Ending,
        concerns: impl Fn(&OpenCall) -> bool,
    ) -> Result<Fates> {
        let mut fates = Fates::default();
        for open in self.store.open_calls()? {
            if open.workspace == session.workspace.id
                && self.store.has_been_open_for(&open, MAX_CALL_SECONDS)?
            {
                fates.add(open, Fate::Over);
            } else if open.session == session.id && concerns(&open) {
                let has_processes = open.life == Life::Lingering
                    && processes::left_behind(&open, &session.workspace.root)
                        .is_some_and(|ids| !ids.is_empty());
                let fate = fate(&open, ending, has_processes);
                fates.add(open, fate);
            }
        }
        Ok(fates)
    }

    /// Looks at what the conversation's calls that `is_over` picks have done, and closes them.
    pub(super) fn settle(
        &self,
        session: &Session,
        moment: Moment,
        is_over: impl Fn(&OpenCall) -> bool,
    ) -> Result {
        let mut fates = Fates::default();
        for open in self.store.open_calls()? {
            if open.session == session.id && is_over(&open) {
                fates.add(open, Fate::Over);
            }
        }
        self.carry_out(session, &fates, None, moment, || Ok(()))
    }

    /// Records what the calls have done, and gives each its fate. `then` runs in the same transaction.
    pub(super) fn carry_out<T>(
        &self,
        session: &Session,
        fates: &Fates,
        scan: Option<Watch>,
        moment: Moment,
        then: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (store, root) = (&self.store, &session.workspace.root);
        let watches: Vec<Watch> = fates.watches.iter().cloned().chain(scan).collect();
        let moment = Moment { session: Some(session.id), ..moment };
        fates.holders.iter().try_for_each(|holder| store.release_links(holder))?;

        self.observe(&session.workspace, &watches, moment, |findings, calls| {
            for open in calls {
                let Some(&fate) = fates.by_call.get(&open.call.id) else { continue };
                if open.life.is_at_work() && fate != Fate::GoesOn {
                    let gaps = new_blind_spots(open, &findings, root);
                    self.add_gaps(open, &gaps)?;
                    self.tell_once(session, gaps.iter().map(gap_sentence));
                }

                let lost = Vec::from_iter(forfeited(open, root));
                self.add_gaps(open, &lost)?;

                match fate {
                    Fate::Over => {
                        store.close_call(open)?;
                        continue;
                    }
                    Fate::GoesOn => {}
                    Fate::Job(life) => {
                        open.life = life;
                        self.keep_lasting_watches(open, root)?;
                    }
                    Fate::Abandoned => {
                        if open.life == Life::Foreground && !moment.is_after_silence {
                            open.watches.retain(|watch| !watch.reach.is_broad());
                        }
                        open.life = Life::Abandoned(store.last_step(open.workspace)?)
                    }
                }
                open.is_late = true;
                store.save_call(open)?;
            }

            self.tell_once(session, findings.losses(root));
            then()
        })
    }

    /// What has been taken back since the model was last told.
    fn take_note_for_model(&self, session: &Session) -> Result<Option<String>> {
        let (mut changes, mut pieces, mut is_only_redone) = (Vec::new(), Vec::new(), true);
        for id in self.store.take_notes(session.id)? {
            is_only_redone &=
                self.store.step(id)?.is_some_and(|step| step.kind() == StepKind::Redo);
            changes.push(self.store.changes(id)?);
            pieces.append(&mut self.store.pieces(id)?);
        }
        let root = &session.workspace.root;
        Ok(note_for_model(changes, &repository_sentences(&pieces, root), is_only_redone, root))
    }
}

/// What is to become of some open calls.
#[derive(Default)]
pub(super) struct Fates {
    by_call: HashMap<CallId, Fate>,
    /// What has to be looked at first.
    watches: Vec<Watch>,
    /// The flags of those that have links in the store, and will remove no more.
    holders: Vec<String>,
}

impl Fates {
    fn add(&mut self, mut open: OpenCall, fate: Fate) {
        self.by_call.insert(open.call.id, fate);
        if open.has_links && matches!(fate, Fate::Over | Fate::Abandoned) {
            self.holders.push(open.flag);
        }
        if !open.life.is_abandoned() {
            self.watches.append(&mut open.watches);
        }
    }

    pub fn abandons_one(&self) -> bool {
        self.by_call.values().any(|fate| *fate == Fate::Abandoned)
    }
}
