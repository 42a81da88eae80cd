//! The few events that every host's payloads come down to.

use std::path::{Path, PathBuf};

use super::Asking;
use super::scope::Scope;
use crate::decide::Ending;
use crate::journal::{Flag, Readers};
use crate::model::{Life, OpenCall, Place, Title};

/// Of a prompt or a command, the start is enough to know it by.
pub(super) const MAX_TITLE_BYTES: usize = 4096;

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
        /// The host has made it up, so it is no answer to a question.
        is_injected: bool,
    },
    Before(NewCall),
    /// A call has returned. If it `goes_on`, that is in the background.
    After {
        call: String,
        goes_on: bool,
        exit: Option<i64>,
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
    /// A call has returned whose beginning was never reported.
    Unannounced(NewCall),
    /// A hook on another machine could not report some calls.
    Outage,
    TurnEnd(Ending),
    /// The user has said no to the call that the agent was waiting for, and that ends the turn.
    Declined,
    /// The reply is finished, and only this goes on.
    TurnEndBeside(Tasks),
    SessionEnd,
}

impl Kind {
    /// Whether it begins something for which the workspace is scanned.
    pub fn begins_with_a_scan(&self) -> bool {
        match self {
            Self::SessionStart | Self::TurnStart { .. } => true,
            Self::Before(call) => !call.scope.is_complete(),
            _ => false,
        }
    }
}

/// The work that a host says is still running.
#[derive(Debug)]
pub(crate) struct Tasks {
    /// `None` for one that is not given.
    pub commands: Vec<Option<String>>,
    pub has_subagents: bool,
}

impl Tasks {
    pub(super) fn lack(&self, open: &OpenCall) -> bool {
        let own =
            open.call.command().unwrap_or_default().trim_end_matches(char::REPLACEMENT_CHARACTER);
        let may_be_it =
            |command: &Option<String>| command.as_ref().is_none_or(|it| it.starts_with(own));
        !self.has_subagents
            && (open.life == Life::Subagent
                || open.life == Life::Background && !self.commands.iter().any(may_be_it))
    }
}

#[derive(Debug)]
pub(crate) struct NewCall {
    /// The host's id for it.
    pub key: String,
    pub tool: String,
    pub title: Title,
    pub scope: Scope,
    pub life: Life,
    /// Another call with the same id may be running, so neither proves the other over.
    pub may_have_twin: bool,
    pub asking: Asking,
    /// The host is about to ask whether it may run.
    pub is_in_question: bool,
}

#[derive(Debug)]
pub(crate) enum Action {
    Command(Vec<u8>, bashpaths::Shell),
    Patch(String),
    /// Files, or directories with all below them.
    Paths(Vec<PathBuf>),
    /// A linked work tree's top level, and its repository. Its branch may go too.
    RemoveWorkTree(PathBuf, PathBuf),
    /// It may change anything.
    Unknown,
}

impl NewCall {
    pub fn new(key: String, tool: &str, action: &Action, cwd: &Path) -> Self {
        let title = match action {
            Action::Command(text, _) => {
                let start = text.get(..MAX_TITLE_BYTES).unwrap_or(text);
                Title::Command(String::from_utf8_lossy(start).into_owned())
            }
            Action::Paths(paths) => {
                Title::Paths(paths.iter().take(3).map(|path| Place::new(path, cwd)).collect())
            }
            Action::Patch(_) | Action::RemoveWorkTree(..) | Action::Unknown => Title::Tool,
        };

        let scope = Scope::of(action, cwd);
        Self {
            key,
            tool: tool.into(),
            title,
            scope,
            life: Life::Foreground,
            may_have_twin: false,
            asking: Asking::default(),
            is_in_question: false,
        }
    }
}

/// What the host should pass on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// Lines for the user: what could not be protected, and the summary when a turn ends.
    pub for_user: Vec<String>,
    /// The note for the model, at the start of its first turn after an undo, and with a call that is stopped.
    pub for_model: Option<String>,
    /// The call would destroy something that could not be brought back. This sentence says what, and
    /// the user should agree before the call runs. It is in `for_user` too.
    pub question: Option<String>,
    pub(crate) asking: Asking,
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

/// For an event that needs no store, and that `log --calls` still tells of.
pub(crate) fn note_in_passing(event: &Event, store: &Path) {
    let readers = || Readers::of(store, &event.host, &event.session);
    match &event.kind {
        Kind::Before(call) => readers().begin(&call.key, &call.tool, &call.title),
        Kind::After { call, exit: Some(exit), .. } => readers().end(call, *exit),
        _ => {}
    }
}
