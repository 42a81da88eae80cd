//! When the code of a trap runs.

use std::collections::BTreeSet;

use crate::shell::state::{Event, Flow, State};
use crate::shell::{Nesting, Shell};
use crate::value::{Text, Truth};

impl Shell<'_, '_> {
    /// Ends a shell. A signal from outside the command is taken to come, if at all, at the end.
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

    /// In the process for a job or a stage, an error in a word runs the parent's trap on EXIT.
    pub(super) fn inheriting_exit_trap(
        &mut self,
        parent: &State,
        body: impl FnOnce(&mut Self) -> Vec<State>,
    ) -> Vec<State> {
        let Some(code) = parent.definitions.traps.get(&Event::Exit) else { return body(self) };
        let mut ends = self.within(Nesting { may_inherit_trap: true, ..self.nesting }, body);

        let may_have_erred = |end: &&State| {
            end.flow == Flow::Abort || end.flow == Flow::Exit && end.status != Truth::Yes
        };
        let mut trapped: Vec<State> = ends.iter().filter(may_have_erred).cloned().collect();
        for end in &mut trapped {
            end.definitions_mut().traps.insert(Event::Exit, code.clone());
        }
        ends.append(&mut trapped);
        ends
    }

    /// Adds the states in which a signal from the command itself has come after one of its parts.
    pub(super) fn after_signals(&mut self, states: Vec<State>) -> Vec<State> {
        let may_come = (self.is_signalled || self.nesting.is_beside) && !self.nesting.in_trap;
        let is_exposed = |state: &State| state.is_running() && state.has_signal_or_exit_trap();
        if !may_come || !states.iter().any(is_exposed) {
            return states;
        }
        let (exposed, mut ends): (Vec<_>, Vec<_>) = states.into_iter().partition(is_exposed);
        ends.extend(
            exposed.iter().map(|it| it.clone().with_flow(Flow::Exit).with_status(Truth::No)),
        );
        ends.append(&mut self.run_signal_traps(exposed));
        self.merge(ends)
    }

    /// Adds the states in which a trapped signal has come.
    fn run_signal_traps(&mut self, mut states: Vec<State>) -> Vec<State> {
        for index in 0..states.len() {
            let state = states[index].clone();
            let traps = state.definitions.traps.iter();
            let signals = traps.filter(|(event, _)| matches!(event, Event::Signal(_)));
            for code in signals.map(|(_, code)| code).collect::<BTreeSet<_>>() {
                if !self.nesting.in_trap && self.spend(1) {
                    states.append(&mut self.run_trap(code, &state));
                }
            }
        }
        states
    }

    pub(super) fn run_error_trap(&mut self, state: &State) -> Vec<State> {
        match state.definitions.traps.get(&Event::Error) {
            Some(code) if !self.nesting.in_error_trap => {
                let nesting = Nesting { in_error_trap: true, ..self.nesting };
                self.within(nesting, |shell| shell.run_trap(code, state))
            }
            _ => Vec::new(),
        }
    }

    fn run_trap(&mut self, code: &Text, state: &State) -> Vec<State> {
        let ends = self.within(Nesting { in_trap: true, ..self.nesting }, |shell| {
            shell.deeper(vec![state.clone().with_flow(Flow::Next)], |shell, states| {
                shell.explore_each(states, shell.span, |shell| Ok(shell.run_text(code, "trap")))
            })
        });
        ends.into_iter().map(|end| end.with_status(Truth::Maybe)).collect()
    }
}
