//! The abstract interpreter.
//!
//! Variables follow the flow of control. Containers do too while they have one
//! [known history](edits), and otherwise only ever gain members. Whatever gets to where
//! it is no longer followed *escapes*: a container may from then on hold anything, and a function
//! may be called at any time, with anything. [`timing`] has how such code is followed.

mod dicts;
mod edits;
mod expressions;
mod functions;
mod heap;
mod loops;
mod modules;
mod statements;
mod timing;
mod variables;
mod walks;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use dicts::Entry;
pub use heap::Members;

use super::library::listing::Snapshot;
use super::tree::Script;
use super::{Atom, Language, Value};
use crate::analysis::Reason;
use crate::limits::{MAX_SCRIPT_DEPTH, MAX_SCRIPT_STEPS, MAX_SETTLING_ROUNDS};
use crate::programs::{Call, Spawn, Stop};
use crate::value::{Item, Text};
use variables::{Key, Scope, State};

/// How the interpreter was started.
pub struct Launch<'l> {
    pub language: &'l dyn Language,
    pub argv: Vec<Item>,
    /// Where Python looks for modules first.
    pub search_path: Vec<Text>,
    pub may_be_python2: bool,
}

/// What is kept from one run of the program to the next.
#[derive(Default)]
pub struct Memory {
    /// By their source. Sites are addresses in these.
    scripts: BTreeMap<Text, Result<Rc<Script>, String>>,
    races: timing::Races,
    pub snapshot: Snapshot,
    /// Going by the contents of files has proved too much work.
    pub skips_contents: bool,
}

/// States that wait at the end of a loop's round, a loop or a function.
#[derive(Default)]
struct Jumps {
    continued: State,
    broken: State,
    returned: State,
    result: Value,
    yielded: BTreeSet<Value>,
}

pub struct Machine<'m, 'a, 'c> {
    pub call: &'m mut Call<'a, 'c>,
    pub launch: &'m Launch<'m>,
    pub memory: &'m mut Memory,
    /// A trial neither reads nor changes the tree. It is enough for code that only prints.
    is_trial: bool,
    is_stuck: bool,
    stops: Vec<Stop>,
    state: State,
    jumps: Jumps,
    scopes: Vec<Scope>,
    scope: usize,
    modules: Vec<modules::Module>,
    /// What the innermost `try` has assigned so far.
    assigned: Option<BTreeMap<Key, Value>>,
    pub heap: heap::Heap,
    timing: timing::Timing,
    running: Vec<functions::Running>,
    /// Every directory that the code may have moved to.
    pub visited: Vec<Text>,
    /// How many directories have been listed, and bytes of files been read.
    pub listed: usize,
    pub bytes_read: usize,
    steps: usize,
    depth: usize,
}

/// Follows the program, as often as it takes to be sure of it.
pub fn run(call: &mut Call, launch: &Launch) {
    let mut memory = Memory::default();
    let (mut is_trial, mut is_repeating) = (true, false);
    let mut stops = Vec::new();

    let is_done = (0..2 * MAX_SETTLING_ROUNDS).any(|_| {
        let before = (call.view_version(), memory.races.count());
        let mut machine = Machine::new(call, launch, &mut memory, is_trial);
        launch.language.start(&mut machine);
        let Machine { is_stuck, bytes_read, mut timing, stops: found, .. } = machine;
        stops = found;
        memory.races.learn(&mut timing);

        if is_stuck && is_trial {
            // With the tree in sight, less is unknown, and so less may race.
            (is_trial, memory.races) = (false, timing::Races::default());
            return false;
        }
        if is_stuck {
            return bytes_read == 0 || std::mem::replace(&mut memory.skips_contents, true);
        }
        if timing.is_unordered && !is_repeating {
            is_repeating = true;
            call.set_repeating(true);
            return false;
        }
        memory.races.count() == before.1 && (!is_repeating || call.view_version() == before.0)
    });

    if is_repeating {
        call.set_repeating(false);
    }
    if !is_done {
        let name = launch.language.name();
        stops.push(Stop::value(format!("{name}'s code may keep acting on what it makes")));
    }
    stops.into_iter().for_each(|stop| call.report(stop));
}

impl<'m, 'a, 'c> Machine<'m, 'a, 'c> {
    fn new(
        call: &'m mut Call<'a, 'c>,
        launch: &'m Launch<'m>,
        memory: &'m mut Memory,
        is_trial: bool,
    ) -> Self {
        let depth = *call.script_depth();
        Self {
            call,
            launch,
            memory,
            is_trial,
            is_stuck: false,
            stops: Vec::new(),
            state: State::initial(),
            jumps: Jumps::default(),
            scopes: vec![Scope::default()],
            scope: 0,
            modules: Vec::new(),
            assigned: None,
            heap: heap::Heap::default(),
            timing: timing::Timing::default(),
            running: Vec::new(),
            visited: Vec::new(),
            listed: 0,
            bytes_read: 0,
            steps: 0,
            depth,
        }
    }

    pub fn language(&self) -> &'m dyn Language {
        self.launch.language
    }

    /// Only the last run's reports count: it covers those before it.
    pub fn report(&mut self, stop: Stop) {
        const MAX_STOPS: usize = 32;
        if self.is_live() && self.stops.len() < MAX_STOPS {
            self.is_stuck |= self.is_trial;
            self.stops.push(stop);
        }
    }

    pub fn has_reported(&self) -> bool {
        !self.stops.is_empty()
    }

    /// Makes the answer incomplete, and gives a value to go on with.
    pub fn refuse(&mut self, what: &str) -> Value {
        let name = self.language().name();
        self.report(Stop::code(format!(
            "{name}'s code uses {what}, which is not known to be safe"
        )));
        Value::data()
    }

    /// Whether the code can get here.
    pub fn is_live(&self) -> bool {
        self.state.is_live() && !self.is_stuck
    }

    /// Ends this way through the code, as an exception or an exit does.
    pub fn stop(&mut self) -> Value {
        self.state = State::default();
        Value::default()
    }

    /// Whether the tree can be looked at. If not, what it holds is unknown.
    pub fn may_look(&mut self) -> bool {
        self.timing.note_look();
        !self.is_trial && self.is_live()
    }

    /// As [`Self::may_look`], for code that cannot do without. This ends a trial.
    pub fn must_look(&mut self) -> bool {
        if self.is_live() {
            self.end_trial();
        }
        self.may_look()
    }

    /// Gives whether this was a trial.
    pub fn end_trial(&mut self) -> bool {
        self.is_stuck |= self.is_trial;
        self.is_trial
    }

    /// Whether a change is to be made here.
    pub fn may_act(&mut self) -> bool {
        let may_act = self.must_look();
        if may_act {
            self.note_change();
        }
        may_act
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
        if self.steps > MAX_SCRIPT_STEPS || due > 0 && !self.call.spend(due) {
            self.give_up();
        }
        !self.is_stuck
    }

    fn give_up(&mut self) {
        if !std::mem::replace(&mut self.is_stuck, true) {
            let message = format!("{}'s code is too involved to follow", self.language().name());
            self.stops.push(Stop::Unknown(Reason::Limit, message));
        }
    }

    pub fn nested<T: Default>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_SCRIPT_DEPTH {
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

    /// Starts a child process. A script that it runs shares the limit on depth, and so the stack.
    pub fn spawn(&mut self, spawn: Spawn) -> Text {
        let outer = std::mem::replace(self.call.script_depth(), self.depth);
        let output = self.call.spawn(spawn);
        *self.call.script_depth() = outer;
        output
    }

    /// Follows each of several things, one of which happens.
    pub fn either<T>(
        &mut self,
        options: &[T],
        mut run: impl FnMut(&mut Self, &T) -> Value,
    ) -> Value {
        if let [only] = options {
            return run(self, only);
        }

        let (start, site) = (self.state.clone(), self.heap.site);
        let mut results = Vec::new();
        for (index, option) in options.iter().enumerate() {
            let earlier = std::mem::replace(&mut self.state, start.clone());
            self.heap.site = site;
            results.push(run(self, option));
            if index > 0 {
                self.join(earlier);
            }
        }
        Value::any_of(results)
    }

    /// Applies `combine` to each pair of atoms.
    pub fn product(
        &mut self,
        left: &Value,
        right: &Value,
        mut combine: impl FnMut(&mut Self, &Atom, &Atom) -> Value,
    ) -> Value {
        let weight = |atom: &Atom| if let Atom::Str(text) = atom { text.len() } else { 0 };
        left.flat_map(|a| {
            right.flat_map(|b| match self.spend(1 + (weight(a) + weight(b)) / 1024) {
                true => combine(self, a, b),
                false => Value::data(),
            })
        })
    }
}
