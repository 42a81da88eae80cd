//! Keeping the number of states down, by putting one state in the place of several.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Directory, Flow, State, Variable};
use crate::analysis::Reason;
use crate::limits::{MAX_CANDIDATES, MAX_JOINED_RECORDS, MAX_STATES};
use crate::shell::Shell;
use crate::value::{Item, Text};
use crate::view::Cwd;

/// How much may be forgotten about what differs from the first state of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::shell) enum Loss {
    /// Which values go together.
    Pairing,
    /// The parts in which texts differ.
    Details,
    /// All of it, the working directory too.
    Everything,
}

/// Comparing this many parts of states counts as one step.
const COMPARISONS_PER_STEP: usize = 256;

/// How many parts a state has.
fn size(state: &State) -> usize {
    let definitions = state.definitions.functions.len() + state.definitions.traps.len();
    state.variables.visible.len() + state.arguments.len() + state.channels.len() + definitions
}

/// Whether one state can stand for both.
fn is_same_kind(a: &State, b: &State, loss: Loss) -> bool {
    let (ours, theirs) = (&a.variables, &b.variables);
    a.flow == b.flow
        && (loss == Loss::Everything || a.directory == b.directory)
        && a.definitions == b.definitions
        && a.descriptors == b.descriptors
        && a.channels.keys().eq(b.channels.keys())
        && (ours.inherits, &ours.frames) == (theirs.inherits, &theirs.frames)
}

/// Of a shell that has exited with no trap to run, only the status, the output and the jobs count.
fn level_ended(states: &mut [State]) {
    let mut ended = states
        .iter_mut()
        .filter(|state| state.flow == Flow::Exit && state.definitions.traps.is_empty());
    let Some(first) = ended.next() else { return };
    for state in ended {
        state.options = first.options;
        state.directory = Rc::clone(&first.directory);
        state.variables = Rc::clone(&first.variables);
        state.arguments = Rc::clone(&first.arguments);
        state.definitions = Rc::clone(&first.definitions);
    }
}

/// Drops the states that differ from an earlier one only in their status and their jobs.
fn without_repeats(states: Vec<State>) -> Vec<State> {
    let mut kept: Vec<State> = Vec::with_capacity(states.len());
    for mut state in states {
        let (status, jobs) = (state.status, state.jobs);
        let repeated = kept.iter_mut().find(|other| {
            (state.status, state.jobs) = (other.status, other.jobs);
            state == **other
        });
        match repeated {
            Some(other) => {
                other.status = other.status.join(status);
                other.jobs |= jobs;
            }
            None => kept.push(State { status, jobs, ..state }),
        }
    }
    kept
}

impl Shell<'_, '_> {
    /// Loses nothing, unless there are too many states.
    pub(in crate::shell) fn merge(&mut self, mut states: Vec<State>) -> Vec<State> {
        if let [first, _, ..] = states.as_slice() {
            let compared = states.len() * states.len().min(MAX_STATES) * (size(first) + 8);
            if !self.spend(compared / COMPARISONS_PER_STEP) {
                return Vec::new();
            }
        }
        if !self.nesting.in_trap && !self.nesting.may_inherit_trap {
            level_ended(&mut states);
        }
        if (2..=4 * MAX_STATES).contains(&states.len()) {
            states = without_repeats(states);
        }

        // Under `set -e` most have exited, and those that go on are best kept apart.
        if states.len() > MAX_STATES {
            let exited = states.extract_if(.., |state| state.flow == Flow::Exit).collect();
            states.append(&mut self.join(exited));
        }
        if states.len() > MAX_STATES { self.join(states) } else { states }
    }

    /// Leaves one state of each kind.
    pub(in crate::shell) fn join(&mut self, states: Vec<State>) -> Vec<State> {
        self.join_losing(states, Loss::Pairing)
    }

    pub(in crate::shell) fn join_losing(&mut self, states: Vec<State>, loss: Loss) -> Vec<State> {
        let mut kinds: Vec<Vec<State>> = Vec::new();
        let mut states = states.into_iter();
        while let Some(mut state) = states.next() {
            if state.flow == Flow::Exit && state.definitions.traps.is_empty() {
                state.directory = Rc::clone(&self.state.directory);
            }
            match kinds.iter_mut().find(|kind| is_same_kind(&kind[0], &state, loss)) {
                Some(kind) => kind.push(state),
                None => kinds.push(vec![state]),
            }
            if kinds.len() <= MAX_STATES {
                continue;
            }
            if loss < Loss::Everything {
                let all = kinds.into_iter().flatten().chain(states).collect();
                return self.join_losing(all, Loss::Everything);
            }
            self.unknown(Reason::Limit, format!("the shell may be in over {MAX_STATES} states"));
            kinds.pop();
            break;
        }
        kinds.into_iter().map(|kind| self.join_kind(kind, loss)).collect()
    }

    fn join_kind(&mut self, kind: Vec<State>, loss: Loss) -> State {
        let mut joined = kind[0].clone();
        for state in &kind[1..] {
            joined.status = joined.status.join(state.status);
            joined.jobs |= state.jobs;
            joined.options = joined.options.join(state.options);
            if state.directory != joined.directory {
                let (physical, logical) = (Cwd::Unknown, Some(Text::any()));
                joined.directory = Rc::new(Directory { physical, logical, stack: None });
            }
        }
        if kind.iter().any(|state| state.arguments != joined.arguments) {
            let all = kind.iter().flat_map(|state| state.arguments.iter().cloned());
            joined.arguments = Rc::new(match loss {
                Loss::Everything => vec![Item::anything()],
                _ => Item::all_loose(all),
            });
        }
        self.join_channels(&mut joined, &kind, loss);
        if kind.iter().any(|state| state.variables != joined.variables) {
            self.join_variables(&mut joined, &kind, loss);
        }
        joined
    }

    fn join_channels(&mut self, joined: &mut State, kind: &[State], loss: Loss) {
        for (id, first) in kind[0].channels.iter() {
            let channels = kind.iter().filter_map(|state| state.channels.get(id));
            if channels.clone().all(|channel| channel == first) {
                continue;
            }
            let is_affordable = first.text().records(b'\n').len() * kind.len() < MAX_JOINED_RECORDS;
            let text = match is_affordable && loss < Loss::Everything {
                true => Text::join_streams(channels.map(|channel| channel.text())),
                false => Text::any(),
            };
            joined.set_channel(*id, first.with_text(text));
        }
    }

    fn join_variables(&mut self, joined: &mut State, kind: &[State], loss: Loss) {
        let names: BTreeSet<&Rc<str>> =
            kind.iter().flat_map(|state| state.variables.visible.keys()).collect();
        joined.variables_mut().is_whole = kind.iter().all(|state| state.variables.is_whole);
        self.spend(names.len() * kind.len() / 4);
        for name in names {
            let mut all: Vec<Variable> =
                kind.iter().map(|state| self.variable_in(&state.variables, name)).collect();
            all.dedup();
            let size: usize = all.iter().map(|variable| variable.value.size()).sum();
            let is_affordable = size < MAX_JOINED_RECORDS && self.spend((size + kind.len()) / 16);
            let values = if is_affordable { &all[..] } else { &[] };
            let mut variable = Variable::join(values, false);
            let has_grown = variable.value != all[0].value;
            if !is_affordable || has_grown && loss == Loss::Everything {
                all.iter_mut().for_each(|variable| variable.value = variable.value.forgotten());
                variable = Variable::join(&all, false);
            } else if has_grown && loss == Loss::Details
                || variable.value.candidates().len() > MAX_CANDIDATES
            {
                variable = Variable::join(&all, true);
            }
            joined.variables_mut().put(name, Some(variable));
        }
    }
}
