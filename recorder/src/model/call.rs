//! An agent's tool calls, and what is watched while one is open.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CallId, ChangeId, Gap, Head, Place, SessionId, StepId, TurnId, WorkspaceId};

/// What is remembered of a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub id: CallId,
    pub tool: String,
    pub title: Title,
    /// Where git's `HEAD` was when it began.
    pub head: Option<Head>,
    /// It named all that it could change.
    pub is_complete: bool,
    /// It could change nothing, and so was not watched.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_reads: bool,
    /// Its command's status, if the host gave that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<i64>,
}

/// What a call is known by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Title {
    /// Its start, if it is long.
    Command(String),
    /// The first few that an edit tool named.
    Paths(Vec<Place>),
    /// Only the tool's name.
    #[default]
    Tool,
    /// `takeback forget` has erased the command.
    Erased,
    /// A repair has made up the call.
    Lost,
}

impl CallId {
    /// When the call began.
    pub fn time(self) -> i64 {
        self.0 / 1_000_000
    }
}

impl Call {
    pub fn command(&self) -> Option<&str> {
        if let Title::Command(text) = &self.title { Some(text) } else { None }
    }
}

/// A call that has begun and is not known to be over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenCall {
    pub call: Call,
    pub workspace: WorkspaceId,
    pub session: SessionId,
    pub turn: TurnId,
    pub time: i64,
    /// The host's id for it.
    pub key: String,
    /// The name of the flag that is set while it is open.
    pub flag: String,
    pub life: Life,
    /// It has returned or its turn has ended, so what it changes now goes in later steps.
    pub is_late: bool,
    /// For its first step.
    pub gaps: Vec<Gap>,
    pub processes: Processes,
    /// What it changes once, on its way to a program that may run for long.
    pub opening: Vec<Place>,
    /// What it had not yet changed of that when its turn ended. Most likely it never will.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlikely: Vec<Place>,
    /// It can neither make nor edit a file.
    #[serde(default)]
    pub only_removes: bool,
    /// The store has second links to files that it removes.
    pub has_links: bool,
    /// The user is being asked whether it may run.
    #[serde(default)]
    pub is_in_question: bool,
    /// Some of the paths that it may remove, and that nobody has tried to keep.
    #[serde(default)]
    pub given_up: Vec<Place>,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub saves: Vec<Save>,

    /// Its newest step.
    #[serde(skip)]
    pub step: Option<StepId>,
    /// That step may take more changes.
    #[serde(skip)]
    pub is_step_open: bool,
    /// Sorted.
    #[serde(skip)]
    pub watches: Vec<Watch>,
    /// If its command starts a job: what that job names.
    #[serde(skip)]
    pub job: Option<Vec<Watch>>,
}

/// A file as the watcher found it while a call was open, and its command did not seem to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Save {
    pub path: Place,
    /// In milliseconds. Files that were found together have the same.
    pub time: i64,
    /// The journal's last change then.
    pub after: ChangeId,
    /// As the journal has what is known of a path.
    pub seen: Vec<u8>,
}

/// Where a call stands, and so what proves that it is over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Life {
    /// Its after-hook, or the end of the turn.
    #[default]
    Foreground,
    /// Its after-hook, or the end of a turn that leaves no work running.
    Subagent,
    /// It has returned, and left a job that the host does not know of. The end of its processes.
    Lingering,
    /// It has returned, and the host knows that it goes on. The host's word.
    Background,
    /// The conversation went on without word of it, when this was the newest step. It gets no more
    /// changes, unless its after-hook comes after all.
    Abandoned(StepId),
}

impl Life {
    /// The agent is waiting for it.
    pub fn is_at_work(self) -> bool {
        matches!(self, Self::Foreground | Self::Subagent)
    }

    pub fn is_job(self) -> bool {
        matches!(self, Self::Lingering | Self::Background)
    }

    pub fn is_abandoned(self) -> bool {
        matches!(self, Self::Abandoned(_))
    }
}

/// What is known of the processes that a call started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Processes {
    #[default]
    Unknown,
    /// They are newer than this one.
    After(u32),
    /// These were still running when it returned.
    Left(Vec<u32>),
}

/// How much of a path is watched. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reach {
    Entry = 0,
    /// All at and below it, except the insides of repositories that are already there.
    Tree = 1,
    /// All at and below it.
    WholeTree = 2,
    /// The children whose names match the pattern, each as a whole tree.
    Children = 3,
    /// What a scan sees.
    Scan = 4,
    /// What a scan sees, for a call that named the work tree.
    Worktree = 5,
    /// Nothing: it lies in what the call named, but could not be looked into.
    Blind = 6,
    /// The state of the repository that it lies in.
    Repository = 7,
}

impl Reach {
    pub const ALL: [Self; 8] = [
        Self::Entry,
        Self::Tree,
        Self::WholeTree,
        Self::Children,
        Self::Scan,
        Self::Worktree,
        Self::Blind,
        Self::Repository,
    ];

    /// It would take in the user's work too, so a call keeps it only while the agent is at work.
    pub fn is_broad(self) -> bool {
        self.is_scan() || self == Self::Repository
    }

    pub fn is_scan(self) -> bool {
        matches!(self, Self::Scan | Self::Worktree)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Watch {
    pub path: PathBuf,
    pub reach: Reach,
    pub pattern: String,
}

impl Watch {
    pub fn new(path: impl Into<PathBuf>, reach: Reach) -> Self {
        Self { path: path.into(), reach, pattern: String::new() }
    }

    /// Whether it names `path`.
    pub fn covers(&self, path: &std::path::Path) -> bool {
        let Ok(below) = path.strip_prefix(&self.path) else { return false };
        match self.reach {
            Reach::Entry => below.as_os_str().is_empty(),
            Reach::Tree | Reach::WholeTree => true,
            Reach::Children => {
                below.iter().next().is_some_and(|child| self.matches(child.as_ref()))
            }
            Reach::Scan | Reach::Worktree | Reach::Blind | Reach::Repository => false,
        }
    }

    /// Whether the name of `child` matches the pattern of a [`Reach::Children`].
    pub fn matches(&self, child: &std::path::Path) -> bool {
        let name = child.file_name().unwrap_or_default().to_string_lossy();
        // In doubt, watch it.
        name.contains(char::REPLACEMENT_CHARACTER)
            || glob::Pattern::new(&self.pattern).map_or(true, |pattern| pattern.matches(&name))
    }
}
