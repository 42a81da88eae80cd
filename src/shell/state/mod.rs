//! One way that the shell may be at some point of the command. Copies share their parts.

mod channel;
mod join;
mod options;
mod shared_map;
mod table;
mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) use channel::{Channel, Input, Stream};
pub(super) use join::Loss;
pub(super) use options::{Opt, Options};
use shared_map::SharedMap;
use table::Table;
pub(super) use value::{Nature, Value, Variable, Variables};

use super::dialect::{Dialect, Difference};
use crate::jobs::JobSet;
use crate::syntax::Command;
use crate::value::{Item, Text, Truth};
use crate::view::Cwd;

/// Where the shell goes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Break(usize),
    Continue(usize),
    Return,
    /// After some errors, bash drops the rest of the line and reads on.
    Abort,
    Exit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Directory {
    pub physical: Cwd,
    /// What `pwd` prints, once that is no longer the starting directory's path.
    pub logical: Option<Text>,
    /// What `pushd` has saved, latest last, if that is known.
    pub stack: Option<Vec<Text>>,
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    pub body: Rc<Command>,
    /// It comes from a string or a file, so its spans are not the command's.
    pub is_foreign: bool,
    /// The file that it was defined in.
    pub source: Option<Text>,
    pub exported: bool,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body)
            && (self.exported, &self.source) == (other.exported, &other.source)
    }
}

impl Eq for Function {}

/// When a trap runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Exit,
    Error,
    Signal(Vec<u8>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Definitions {
    pub functions: SharedMap<Vec<u8>, Function>,
    pub traps: BTreeMap<Event, Text>,
    /// `$0`, if it is known.
    pub shell_name: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct State {
    pub flow: Flow,
    /// Whether the last command succeeded.
    pub status: Truth,
    pub options: Options,
    pub directory: Rc<Directory>,
    pub variables: Rc<Variables>,
    /// `$1` and on.
    pub arguments: Rc<Vec<Item>>,
    pub definitions: Rc<Definitions>,
    /// Those that are not as the command found them.
    pub descriptors: Table<Stream>,
    /// These are shared with subshells, which hand them back when they end.
    pub channels: Table<Rc<Channel>>,
    /// Those that this process may have started, and not yet waited for.
    pub jobs: JobSet,
}

impl State {
    pub fn new(dialect: Dialect, has_whole_env: bool) -> Self {
        let directory = Directory { physical: Cwd::Start, logical: None, stack: Some(Vec::new()) };
        // A host may run the command inside a wrapper of its own, which has arguments.
        let arguments = if dialect.has(Difference::StartsAsUserLeftIt) {
            vec![Item::anything()]
        } else {
            Vec::new()
        };
        Self {
            flow: Flow::Next,
            status: Truth::Yes,
            options: Options::new(dialect),
            directory: Rc::new(directory),
            variables: Rc::new(Variables::new(has_whole_env)),
            arguments: Rc::new(arguments),
            definitions: Rc::default(),
            descriptors: Table::new(),
            channels: Table::new(),
            jobs: JobSet::NONE,
        }
    }

    pub fn with_status(self, status: Truth) -> Self {
        Self { status, ..self }
    }

    pub fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    pub fn is_running(&self) -> bool {
        self.flow == Flow::Next
    }

    pub fn has_signal_or_exit_trap(&self) -> bool {
        self.definitions.traps.keys().any(|event| *event != Event::Error)
    }

    pub fn variables_mut(&mut self) -> &mut Variables {
        Rc::make_mut(&mut self.variables)
    }

    pub fn definitions_mut(&mut self) -> &mut Definitions {
        Rc::make_mut(&mut self.definitions)
    }

    /// The state that a subshell starts in.
    pub fn forked(&self) -> Self {
        let mut child = Self { jobs: JobSet::NONE, ..self.clone() };
        if !child.definitions.traps.is_empty() {
            child.definitions_mut().traps.retain(|event, _| *event == Event::Error);
        }
        child
    }

    /// This state once a child process has ended in `end`.
    pub fn after_child(&self, end: &Self) -> Self {
        let channels = match end.channels.len() == self.channels.len() {
            true => end.channels.clone(),
            false => end.channels.limited_to(&self.channels),
        };
        Self { channels, status: end.status, ..self.clone() }
    }
}

/// Sorts states into those where the last command may have succeeded, and all others. One that may
/// have gone either way is in both.
pub(super) fn split_by_status(states: Vec<State>, success: bool) -> (Vec<State>, Vec<State>) {
    let wanted = Truth::from(success);
    let (mut taken, mut others) = (Vec::new(), Vec::new());
    for state in states {
        if !state.is_running() || state.status == !wanted {
            others.push(state);
            continue;
        }
        if state.status == Truth::Maybe {
            others.push(state.clone().with_status(!wanted));
        }
        taken.push(state.with_status(wanted));
    }
    (taken, others)
}
