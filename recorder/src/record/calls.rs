//! The two hooks around a call.

use std::path::{Path, PathBuf};

use super::observation::{Findings, Occasion};
use super::unkept::forfeited;
use super::{Asking, NewCall, Recorder, Reply};
use crate::base::clock::now;
use crate::base::error::Result;
use crate::decide::{Moment, is_named_as_a_log, names};
use crate::journal::{Flag, next_call_id};
use crate::model::{
    Call, Cause, Gap, Life, OpenCall, Place, Processes, Reach, Session, Title, TurnId, Watch,
};
use crate::observe::{Imminent, git, processes};
use crate::words::{files_without_copy, gap_sentence};

impl Recorder {
    /// Gives warnings, or a question. Without a `turn`, the call belongs to the conversation's last.
    pub(super) fn begin_call(
        &self,
        session: &Session,
        turn: Option<TurnId>,
        new: NewCall,
    ) -> Result<Reply> {
        let (store, root) = (&self.store, &session.workspace.root);
        let flag = Flag::open_call(&store.directory, &session.host, &session.key, &new.key);
        if flag.is_set() && !new.may_have_twin {
            // The id has come round again, so its last use is over.
            self.settle(session, Moment::default(), |open| open.key == new.key)?;
        }
        flag.set()?;

        let (is_complete, job) = (new.scope.is_complete(), new.scope.job());
        let (unlinked, opening) = (new.scope.unlinked(), new.scope.opening(root));
        let (mut watches, gaps) = new.scope.watches(root);
        for repository in new.scope.repositories() {
            // It goes or comes back as a whole with the turn, so all that git writes in it counts.
            if self.was_changed_in_last_turn(session, &repository)? {
                watches.push(Watch::new(repository, Reach::WholeTree));
                watches.sort_unstable();
                watches.dedup();
            }
        }

        let moment = Moment { session: Some(session.id), ..Moment::default() };
        let occasion = Occasion::Call(Imminent { holder: flag.name(), unlinked: &unlinked });
        let copied: Vec<Watch> = watches.iter().chain(new.scope.at_risk()).cloned().collect();
        self.observe_for(occasion, &session.workspace, &copied, moment, |findings, others| {
            let mut reply = self.ask_about_unkept(session, &new, &findings).unwrap_or_default();
            if reply.holds_back() {
                if others.iter().all(|twin| twin.flag != flag.name()) {
                    store.release_links(flag.name())?;
                    flag.clear();
                }
                self.tell_once(session, findings.losses(root));
                return Ok(reply);
            }

            for scan in watches.iter().filter(|watch| watch.reach.is_scan()) {
                store.use_workspace(&scan.path, None)?;
            }

            let (id, head) = (next_call_id(others), git::head(root));
            let may_leave_a_job = !is_complete || job.is_some();
            let mut open = OpenCall {
                call: Call {
                    id,
                    tool: new.tool,
                    title: self.discreet(new.title, &watches, root),
                    head,
                    is_complete,
                    ..Call::default()
                },
                workspace: session.workspace.id,
                session: session.id,
                time: now(),
                key: new.key,
                flag: flag.name().into(),
                life: new.life,
                gaps,
                processes: if may_leave_a_job {
                    processes::from_now_on()
                } else {
                    Processes::Unknown
                },
                watches: watches.clone(),
                job,
                opening,
                only_removes: new.scope.only_removes(),
                has_links: findings.has_held,
                is_in_question: new.is_in_question || reply.asking == Asking::ThenRun,
                given_up: new.scope.given_up(),
                ..OpenCall::default()
            };
            (open.turn, open.is_late) = match turn {
                Some(turn) => (turn, false),
                None => self.turn_for(&open)?,
            };
            findings.respelled.extend(&mut open.watches);
            open.gaps.extend(findings.blind_spots(root, |_| true));
            open.watches.extend(findings.blind.keys().map(|path| Watch::new(path, Reach::Blind)));
            store.save_call(&open)?;

            self.tell_once(session, findings.losses(root));
            self.tell_once(session, open.gaps.iter().map(gap_sentence));
            reply.for_user.extend(files_without_copy(
                &findings.uncopied,
                "cannot be protected",
                root,
            ));
            Ok(reply)
        })
    }

    /// A command that fills an excluded file holds its content, so it is known by the file's name.
    fn discreet(&self, title: Title, watches: &[Watch], root: &Path) -> Title {
        let may_hold_content =
            matches!(&title, Title::Command(text) if text.contains(['>', '<', '=']));
        let excluded = self.config.exclude.in_workspace(root);
        let mut files =
            watches.iter().filter(|watch| may_hold_content && watch.reach == Reach::Entry);
        let secret = files.find(|watch| excluded.has(&watch.path, false));
        secret.map_or(title, |watch| Title::Paths(vec![Place::new(&watch.path, root)]))
    }

    fn was_changed_in_last_turn(&self, session: &Session, path: &Path) -> Result<bool> {
        let Some(change) = self.store.latest_change(path)? else { return Ok(false) };
        let turn = self.store.step(change.step)?.and_then(|step| step.turn);
        Ok(turn.is_some() && turn == self.store.last_turn(session.id)?.map(|turn| turn.id))
    }

    /// Nothing is known of the moment before it, so what it may have changed is filed as the user's,
    /// and its turn says so.
    pub(super) fn note_unannounced(&self, session: &Session, new: NewCall) -> Result {
        let (store, root) = (&self.store, &session.workspace.root);
        let Some(turn) = store.last_turn(session.id)?.filter(|turn| turn.end.is_none()) else {
            return Ok(());
        };
        let (is_complete, flag) = (
            new.scope.is_complete(),
            Flag::open_call(&store.directory, &session.host, &session.key, &new.key),
        );
        let (mut watches, _) = new.scope.watches(root);
        watches.retain(|watch| watch.path.starts_with(root));

        let id = store.write(|| {
            let call = Call {
                id: next_call_id(&store.open_calls()?),
                tool: new.tool,
                title: new.title,
                is_complete,
                ..Call::default()
            };
            let (workspace, session, flag) = (session.workspace.id, session.id, flag.name().into());
            let open = OpenCall {
                call,
                workspace,
                session,
                turn: turn.id,
                time: now(),
                flag,
                watches,
                ..OpenCall::default()
            };
            store.save_call(&open).map(|()| open.call.id)
        })?;
        self.settle(session, Moment { lacks_a_hook: true, ..Moment::default() }, |open| {
            open.call.id == id
        })
    }

    pub(super) fn note_outage(&self, session: &Session) -> Result {
        let Some(turn) = self.store.last_turn(session.id)? else { return Ok(()) };
        let mut open = OpenCall {
            call: Call { id: next_call_id(&[]), tool: "ssh".into(), ..Call::default() },
            workspace: session.workspace.id,
            session: session.id,
            turn: turn.id,
            is_late: true,
            ..OpenCall::default()
        };
        self.store.write(|| self.add_gaps(&mut open, &[Gap::Outage]))
    }

    /// For a job whose turn has ended. From now on, only what it named and has not done yet is its work.
    pub(super) fn keep_lasting_watches(&self, open: &mut OpenCall, root: &Path) -> Result {
        let mut changed = Vec::new();
        if !open.opening.is_empty() {
            for step in self.store.steps(open.workspace, Some(open.turn))? {
                if step.call().is_some_and(|call| call.id == open.call.id) {
                    changed.append(&mut self.store.changes(step.id)?);
                }
            }
        }

        let (done, undone): (Vec<PathBuf>, Vec<PathBuf>) = (open.opening.drain(..))
            .map(|place| root.join(&place.0))
            .partition(|path| changed.iter().any(|change| change.path.starts_with(path)));
        open.watches.retain(|watch| !watch.reach.is_broad() && !done.contains(&watch.path));
        open.unlikely.extend(undone.into_iter().map(Place));
        Ok(())
    }

    /// The turn of a new call, and whether that has ended. An agent that goes on after the end of
    /// its turn, as when a job has finished, begins another. A subagent still works for the old one.
    fn turn_for(&self, open: &OpenCall) -> Result<(TurnId, bool)> {
        match self.store.last_turn(open.session)? {
            Some(turn) if turn.end.is_none() || open.life == Life::Subagent => {
                Ok((turn.id, turn.end.is_some()))
            }
            ended => {
                let prompt = ended.map(|turn| turn.prompt).unwrap_or_default();
                Ok((self.store.add_turn(open.session, &prompt, open.call.head.as_ref())?, false))
            }
        }
    }

    /// Gives warnings. If it `goes_on`, that is in the background. `stray` is a file that it wrote
    /// and had not named.
    pub(super) fn end_call(
        &self,
        session: &Session,
        key: &str,
        goes_on: bool,
        exit: Option<i64>,
        stray: Option<&Path>,
    ) -> Result<Vec<String>> {
        let (store, root) = (&self.store, &session.workspace.root);
        let mut calls = store.open_calls()?;
        calls.retain(|open| open.session == session.id && open.key == key);
        let Some(returning) = calls.iter().min_by_key(|open| !open.life.is_at_work()) else {
            let flag = Flag::open_call(&store.directory, &session.host, &session.key, key);
            let was_missed = flag.is_set();
            store.release_links(flag.name())?;
            flag.clear();
            let warning = "the last call was not protected: its snapshot did not finish";
            return Ok(Vec::from_iter(was_missed.then(|| warning.into())));
        };

        // Before the disk is looked at: a process that has ended by now can write no more.
        let survivors = processes::left_behind(returning, root);
        if returning.has_links && !goes_on && returning.job.is_none() {
            store.release_links(&returning.flag)?;
        }

        let id = returning.call.id;
        let moment = Moment { session: Some(session.id), returning: Some(id), ..Moment::default() };
        let (occasion, watches) = (Occasion::Return { exit }, &returning.watches);
        self.observe_for(occasion, &session.workspace, watches, moment, |findings, calls| {
            let Some(open) = calls.iter_mut().find(|open| open.call.id == id) else {
                return Ok(Vec::new());
            };
            if let Some(step) = returning.step.filter(|_| exit.is_some()) {
                store.update_call(step, &open.call)?;
            }
            if returning.step.is_some() && open.life.is_at_work() || goes_on {
                self.confirm_named_changes(open, goes_on)?;
            }

            let mut gaps = new_blind_spots(open, &findings, root);
            gaps.extend(forfeited(open, root));
            gaps.extend(self.stray_write(open, stray, root)?);
            gaps.extend(self.shared_while_abandoned(open)?);
            self.add_gaps(open, &gaps)?;
            self.let_return(open, goes_on, survivors)?;

            Ok(gaps.iter().map(gap_sentence).chain(findings.losses(root)).collect())
        })
    }

    /// What other hooks saw while it ran was only observed, since it might not have run at all. If it
    /// `goes_on`, its log is a server's, and no work.
    fn confirm_named_changes(&self, open: &OpenCall, goes_on: bool) -> Result {
        if let Some(step) =
            open.step.filter(|_| open.watches.iter().any(|watch| watch.reach == Reach::Repository))
        {
            self.store.confirm_pieces(step)?;
        }
        for mut change in open.step.map_or(Ok(Vec::new()), |step| self.store.changes(step))? {
            let is_servers_log =
                goes_on && is_named_as_a_log(&change.path) && !change.before.exists();
            let is_named = !is_servers_log && (change.is_named || names(open, &change.path, true));
            if change.is_named != is_named || is_servers_log {
                (change.is_named, change.is_log) = (is_named, change.is_log || is_servers_log);
                self.store.update_change(&change)?;
                self.store.outdate_counts_of(change.id)?;
            }
        }
        Ok(())
    }

    /// `None` if a scan has found the write after all.
    fn stray_write(
        &self,
        open: &OpenCall,
        path: Option<&Path>,
        root: &Path,
    ) -> Result<Option<Gap>> {
        let Some(path) = path else { return Ok(None) };
        let latest = self.store.latest_change(path)?;
        let was_found = latest.is_some_and(|change| Some(change.step) == open.step);
        Ok((!was_found).then(|| Gap::Stray(Place::new(path, root))))
    }

    /// It was running after all, so what was taken for the user's may have been its work.
    fn shared_while_abandoned(&self, open: &OpenCall) -> Result<Vec<Gap>> {
        let Life::Abandoned(last) = open.life else { return Ok(Vec::new()) };
        let steps = self.store.steps_after(open.workspace, last)?;
        let users = steps.iter().filter(|step| step.cause == Cause::User);
        Ok(users.map(|step| Gap::SharedWith(step.id)).collect())
    }

    pub(super) fn add_gaps(&self, open: &mut OpenCall, gaps: &[Gap]) -> Result {
        gaps.iter().try_for_each(|gap| self.store.add_gap(self.store.step_for(open)?, gap))
    }

    /// Closes a call that has returned, unless it may have left a job.
    fn let_return(
        &self,
        open: &mut OpenCall,
        goes_on: bool,
        survivors: Option<Vec<u32>>,
    ) -> Result {
        let is_unread_command = !open.call.is_complete && open.call.command().is_some();
        let has_survivors = survivors.as_ref().map_or(is_unread_command, |ids| !ids.is_empty());
        if goes_on {
            open.life = Life::Background;
        } else if !open.life.is_job() && (open.job.is_some() || has_survivors) {
            open.life = Life::Lingering;
            open.watches.retain(|watch| watch.reach >= Reach::Scan);
            open.watches.extend(open.job.take().unwrap_or_default());
        } else {
            return self.store.close_call(open);
        }

        if open.is_late {
            open.watches.retain(|watch| !watch.reach.is_broad());
        }
        open.is_late = true;
        open.processes = survivors.map_or(Processes::Unknown, Processes::Left);
        self.store.save_call(open)
    }
}

/// What has gone out of the call's sight since it began.
pub(super) fn new_blind_spots(open: &OpenCall, findings: &Findings, root: &Path) -> Vec<Gap> {
    let is_new = |path: &Path| {
        let above = || open.watches.iter().filter(|watch| path.starts_with(&watch.path));
        above().any(|watch| watch.reach != Reach::Blind)
            && !above().any(|watch| watch.reach == Reach::Blind && watch.path == path)
    };
    findings.blind_spots(root, is_new)
}
