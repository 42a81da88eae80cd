//! What an agent may see and take back without a person: the calls of its own conversation.

use std::path::Path;

use super::lookup::calls_our_tool;
use crate::Recorder;
use crate::base::error::{ErrorKind, Result};
use crate::base::places::physical;
use crate::base::text::show;
use crate::hosts::Caller;
use crate::model::{Id, Session, Status, Step, StepId, Verb};

/// Which of its steps an agent means.
pub(crate) enum Choice<'c> {
    /// The last that has not been taken back.
    Last,
    Ids(&'c [Id]),
    SinceMark(&'c str),
}

impl Recorder {
    /// The conversation that is calling our MCP tool `tool`. A server outlives the conversation that
    /// started it, so the hook before the call is asked first, and the environment only then.
    pub(crate) fn conversation_calling(
        &self,
        tool: &str,
        directory: &Path,
        name: Option<&str>,
    ) -> Result<Session> {
        if let Some(here) = name.map_or(Ok(None), |_| self.here(directory, name, Verb::Undo))? {
            return Ok(here.session);
        }

        let mut sessions = Vec::new();
        for open in self.store.open_calls()? {
            if calls_our_tool(&open.call)
                && open.call.tool.ends_with(tool)
                && open.life.is_at_work()
            {
                sessions.extend(self.store.session(open.session)?);
            }
        }
        sessions.retain(|session| physical(directory).starts_with(&session.workspace.root));
        sessions.sort_by_key(|session| session.id);
        sessions.dedup_by_key(|session| session.id);

        // The conversation that the environment names may since have been cleared for a later one.
        if let [key, ..] = &Caller::of_this_process().unwrap_or_default().keys[..] {
            let starter = self.store.session_with_key(key)?;
            let may_follow = |it: &Session| starter.as_ref().is_some_and(|own| own.host == it.host);
            sessions.retain(may_follow);
            if sessions.len() != 1 {
                let is_calling = |own: &Session| sessions.iter().any(|it| it.id == own.id);
                let is_at_work = |own: &Session| {
                    self.store
                        .last_turn(own.id)
                        .is_ok_and(|turn| turn.is_some_and(|it| it.end.is_none()))
                };
                sessions = Vec::from_iter(
                    starter.filter(|own| is_calling(own) || sessions.is_empty() && is_at_work(own)),
                );
            }
        }
        sessions.pop().filter(|_| sessions.is_empty()).ok_or_else(|| {
            ErrorKind::Refused.error(
                "it is not clear which conversation is calling; try again, and if that does not help, \
                 ask the user to run `takeback doctor`",
            )
        })
    }

    /// Never empty, since to a request no ids mean the last turn.
    pub(crate) fn own_steps(&self, session: &Session, choice: &Choice) -> Result<Vec<Id>> {
        let is_own = |step: &Step| step.session == Some(session.id) && step.call().is_some();
        let all_after = |last: StepId| -> Result<Vec<Step>> {
            let steps = self.store.steps_after(session.workspace.id, last)?;
            Ok(steps.into_iter().filter(is_own).collect())
        };

        let mut steps = Vec::new();
        match *choice {
            Choice::Last => {
                for step in all_after(StepId(0))?.into_iter().rev() {
                    if self.still_stands(&step)? {
                        steps.push(step);
                        break;
                    }
                }
            }
            Choice::Ids(ids) => {
                for &id in ids {
                    let mut own = self.steps_of(id)?;
                    if !own.iter().all(is_own) {
                        let why =
                            format!("{id} is not one of your calls, so it is the user's to decide");
                        return Err(ErrorKind::Refused.error(why));
                    }
                    steps.append(&mut own);
                }
            }
            Choice::SinceMark(name) => {
                let missing =
                    || ErrorKind::NotFound.error(format!("there is no mark {}", show(name)));
                let mark =
                    self.bookmark_named(&session.workspace.root, name)?.ok_or_else(missing)?;
                steps = all_after(mark.id)?;
            }
        }

        if steps.is_empty() {
            return Err(ErrorKind::NotFound.error("none of your calls has a change there"));
        }
        Ok(steps.iter().map(|step| Id::step(step.id)).collect())
    }

    fn still_stands(&self, step: &Step) -> Result<bool> {
        let is_live = |status| matches!(status, Status::Live | Status::Partial);
        Ok(self.store.changes(step.id)?.iter().any(|it| it.is_work() && is_live(it.status))
            || self.store.pieces(step.id)?.iter().any(|it| is_live(it.status))
            || !step.is_loss_told && step.gaps.iter().any(|gap| gap.is_loss()))
    }
}
