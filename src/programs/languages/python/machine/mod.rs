//! The abstract interpreter.
//!
//! Variables follow the flow of control. Containers only ever gain members. Whatever gets to where
//! it is no longer followed *escapes*: a container may from then on hold anything, and a function
//! must be harmless whenever, and with whatever, it is called.

mod expressions;
mod functions;
mod heap;
mod loops;
mod statements;
mod variables;

use std::collections::BTreeMap;

pub use heap::Members;

use super::syntax::tree::Script;
use super::value::{Atom, Value};
use crate::analysis::Reason;
use crate::limits::{MAX_PYTHON_DEPTH, MAX_PYTHON_STEPS};
use crate::programs::{Call, Stop};
use crate::value::{Item, Text};
use variables::{Capture, Key, Scope, State};

/// How the interpreter was started.
pub struct Launch {
    pub argv: Vec<Item>,
    pub file: Option<Text>,
    pub may_be_python2: bool,
}

/// States that wait at the end of a loop's round, a loop or a function.
#[derive(Default)]
struct Jumps {
    continued: State,
    broken: State,
    returned: State,
    result: Value,
}

pub struct Machine<'m, 'a, 'c> {
    pub call: &'m mut Call<'a, 'c>,
    pub launch: &'m Launch,
    script: &'m Script,
    /// A trial neither reads nor changes the tree. It is enough for code that only prints.
    is_trial: bool,
    is_stuck: bool,
    state: State,
    jumps: Jumps,
    scopes: Vec<Scope>,
    scope: usize,
    captures: BTreeMap<Key, Capture>,
    /// What the innermost `try` has assigned so far.
    assigned: Option<BTreeMap<Key, Value>>,
    pub heap: heap::Heap,
    /// In code that runs at an unknown time: the first scope that is its own.
    deferred_from: Option<usize>,
    /// The functions that are running, each with whether it has escaped.
    running: Vec<(usize, usize, bool)>,
    /// Every directory that the code may have moved to.
    pub visited: Vec<Text>,
    steps: usize,
    depth: usize,
}

/// Follows the script, and gives the directories that it may move to.
pub fn run(call: &mut Call, script: &Script, launch: &Launch) -> Vec<Text> {
    let mut trial = Machine::new(call, script, launch, true);
    trial.block(&script.body);
    if !trial.is_stuck {
        return Vec::new();
    }
    let mut machine = Machine::new(call, script, launch, false);
    machine.block(&script.body);
    machine.visited
}

impl<'m, 'a, 'c> Machine<'m, 'a, 'c> {
    fn new(
        call: &'m mut Call<'a, 'c>,
        script: &'m Script,
        launch: &'m Launch,
        is_trial: bool,
    ) -> Self {
        Self {
            call,
            launch,
            script,
            is_trial,
            is_stuck: false,
            state: State::initial(),
            jumps: Jumps::default(),
            scopes: vec![Scope::default()],
            scope: 0,
            captures: BTreeMap::new(),
            assigned: None,
            heap: heap::Heap::default(),
            deferred_from: None,
            running: Vec::new(),
            visited: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn report(&mut self, stop: Stop) {
        if self.is_trial { self.is_stuck = true } else { self.call.report(stop) }
    }

    /// Makes the answer incomplete, and gives a value to go on with.
    pub fn refuse(&mut self, what: &str) -> Value {
        let message = format!("Python's code uses {what}, which is not known to be safe");
        self.report(Stop::code(message));
        Value::data()
    }

    pub fn is_deferred(&self) -> bool {
        self.deferred_from.is_some()
    }

    /// Whether the tree and the working directory are as the code will find them.
    pub fn sees_tree(&self) -> bool {
        !self.is_trial && self.deferred_from.is_none()
    }

    /// Whether a change can be followed here. If not, that has been reported.
    pub fn may_act(&mut self) -> bool {
        if !self.sees_tree() {
            let message = "Python's code may change files from a callback, generator or recursion";
            self.report(Stop::code(message));
        }
        self.sees_tree()
    }

    /// Counts work. On false, give up: the limit has been reported.
    pub fn spend(&mut self, steps: usize) -> bool {
        if self.is_stuck {
            return false;
        }
        const STEPS_PER_SHELL_STEP: usize = 2;
        let before = self.steps / STEPS_PER_SHELL_STEP;
        self.steps += steps;
        let due = self.steps / STEPS_PER_SHELL_STEP - before;
        if self.steps > MAX_PYTHON_STEPS || due > 0 && !self.call.spend(due) {
            self.give_up();
        }
        !self.is_stuck
    }

    fn give_up(&mut self) {
        self.report(Stop::Unknown(Reason::Limit, "Python's code is too involved to follow".into()));
        self.is_stuck = true;
    }

    fn nested<T: Default>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_PYTHON_DEPTH {
            self.give_up();
        }
        if !self.spend(1) {
            return T::default();
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    /// Applies `combine` to each pair of atoms.
    pub fn product(
        &mut self,
        left: &Value,
        right: &Value,
        mut combine: impl FnMut(&mut Self, &Atom, &Atom) -> Value,
    ) -> Value {
        left.flat_map(|a| {
            right.flat_map(|b| {
                let weight = |it: &Atom| if let Atom::Str(text) = it { text.len() } else { 0 };
                match self.spend(1 + (weight(a) + weight(b)) / 1024) {
                    true => combine(self, a, b),
                    false => Value::data(),
                }
            })
        })
    }
}
