//! When the code of a trap runs.

use std::collections::BTreeSet;

use crate::shell::state::{Event, Flow, State};
use crate::shell::{Nesting, Shell};
use crate::value::{Text, Truth};

impl Shell<'_, '_> {
    /// Ends a shell. A signal is taken to come, if at all, at the end or from a `kill`.
    pub(super) fn run_exit_traps(&mut self, states: Vec<State>) -> Vec<State> {
        if states.iter().all(|state| state.definitions.traps.is_empty()) {
            return states;
        }
        let mut states =
            self.merge(states.into_iter().map(|it| it.with_flow(Flow::Next)).collect());
        states = self.run_signal_traps(states);
        let mut ends = Vec::new();
        for state in states {
            match state.definitions.traps.get(&Event::Exit).cloned() {
                Some(code) => ends.append(&mut self.run_trap(&code, &state)),
                None => ends.push(state),
            }
        }
        ends
    }

    /// Adds the states in which a trapped signal has come.
    pub(super) fn run_signal_traps(&mut self, mut states: Vec<State>) -> Vec<State> {
        for index in 0..states.len() {
            let state = states[index].clone();
            let traps = state.definitions.traps.iter();
            let signals = traps.filter(|(event, _)| matches!(event, Event::Signal(_)));
            for code in signals.map(|(_, code)| code).collect::<BTreeSet<_>>() {
                if !self.nesting.in_trap {
                    states.append(&mut self.run_trap(code, &state));
                }
            }
        }
        states
    }

    pub(super) fn run_error_trap(&mut self, state: &State) -> Vec<State> {
        match state.definitions.traps.get(&Event::Error) {
            Some(code) if !self.nesting.in_trap => self.run_trap(code, state),
            _ => Vec::new(),
        }
    }

    fn run_trap(&mut self, code: &Text, state: &State) -> Vec<State> {
        let ends = self.within(Nesting { in_trap: true, ..self.nesting }, |shell| {
            shell.deeper(|shell| {
                shell.explore(state.clone().with_flow(Flow::Next), shell.span, |shell| {
                    Ok(shell.run_text(code, "trap"))
                })
            })
        });
        ends.into_iter().map(|end| end.with_status(Truth::Maybe)).collect()
    }
}
