//! Commands that a person runs through takeback. Each is a turn, and several may run at once.

use std::path::Path;
use std::process;

use bashpaths::Shell;
use rustix::process::{Pid, test_kill_process};

use super::{Action, Asking, NewCall, Recorder, Reply};
use crate::base::config::WhenUnprotected;
use crate::base::error::{ErrorKind, Result};
use crate::decide::{Ending, Moment};
use crate::journal::{Access, Stops, reading_call};
use crate::model::{Call, OpenCall, Session, TurnId};

/// All runs in a workspace are one conversation, of this host.
pub(crate) const RUN_HOST: &str = "run";

pub(crate) struct Run {
    session: Session,
    turn: TurnId,
    /// If it only reads.
    unwatched: Option<Call>,
}

/// A call's id is its process, so that one which was killed can be told from one that runs beside us.
fn own_key() -> String {
    process::id().to_string()
}

fn is_running(open: &OpenCall) -> bool {
    let process = open.key.parse().ok().and_then(Pid::from_raw);
    open.life.is_at_work() && process.is_some_and(|id| test_kill_process(id).is_ok())
}

impl NewCall {
    /// For a command that starts in `directory`. The reply is that of [`Self::screen`].
    pub fn of_run(
        command: &[u8],
        directory: &Path,
        store: Option<&Path>,
        is_agreed: bool,
    ) -> (Self, Reply) {
        let action = Action::Command(command.to_vec(), Shell::Bash);
        let asking = if is_agreed { Asking::Done } else { Asking::ThenRepeat };
        let mut call = Self { asking, ..Self::new(own_key(), RUN_HOST, &action, directory) };

        let stops = Stops { store, host: RUN_HOST, session: "" };
        let reply = call.screen(directory, &stops, WhenUnprotected::of_user);
        (call, reply)
    }
}

impl Recorder {
    /// For a command in the workspace at `root`. If the reply has a question, the call is not begun.
    pub(crate) fn begin_run(
        &self,
        root: &Path,
        command: &[u8],
        call: NewCall,
    ) -> Result<(Run, Reply)> {
        let session = self.session_of_runs(root)?;
        let _lock = self.lock(session.workspace.id, Access::Shared)?;

        let fates = self.fates(&session, Ending::Prompt, |open| !is_running(open))?;
        let add_turn = || self.add_turn(&session, &String::from_utf8_lossy(command));
        let scan = session.workspace.scan();
        let turn = self.carry_out(
            &session,
            &fates,
            scan,
            Moment::after_silence(fates.abandons_one()),
            add_turn,
        )?;

        if call.scope.is_empty() {
            let unwatched = Some(reading_call(&call.tool, &call.title));
            return Ok((Run { session, turn, unwatched }, Reply::default()));
        }
        let reply = self.begin_call(&session, Some(turn), call)?;
        Ok((Run { session, turn, unwatched: None }, reply))
    }

    /// Gives the summary of what it changed.
    pub(crate) fn end_run(&self, run: Run, exit: Option<i64>) -> Result<Option<String>> {
        let Run { session, turn, unwatched } = run;
        let lock = self.lock(session.workspace.id, Access::Shared)?;
        if let Some(call) = unwatched {
            self.store.add_quiet_call(turn, &Call { exit, ..call }, &[])?;
        }
        let mut warnings = self.end_call(&session, &own_key(), false, exit, None)?;
        self.notices.borrow_mut().append(&mut warnings);

        let ending = Ending::Stop { is_busy: false };
        let summary =
            self.end_turn(&session, Some(turn), ending, |open| !open.life.is_at_work())?;
        drop(lock);

        self.tidy()?;
        Ok(summary)
    }

    pub(crate) fn session_of_runs(&self, root: &Path) -> Result<Session> {
        let workspace = self.workspace_to_record(root)?;
        let find = || -> Result<Option<Session>> {
            Ok(self.store.sessions(workspace)?.into_iter().find(|own| own.host == RUN_HOST))
        };

        if find()?.is_none() {
            self.store.add_session(RUN_HOST, &format!("workspace-{}", workspace.0), workspace)?;
        }
        find()?.ok_or_else(|| ErrorKind::System.error("the conversation could not be stored"))
    }
}
