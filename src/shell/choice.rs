//! Running one command once for each combination of the things that may happen in it.

use std::mem;
use std::panic::Location;
use std::rc::Rc;

use super::dialect::Dialect;
use super::state::{Flow, State};
use super::{Aborted, Attempt, Shell};
use crate::limits::MAX_COMBINATIONS;
use crate::syntax::Span;
use crate::value::Truth;

type Site = &'static Location<'static>;

struct Choice {
    site: Site,
    taken: usize,
    count: usize,
    /// The product of the counts up to here.
    runs: usize,
    /// What a command substitution ended in, so that it runs only once.
    ends: Option<Rc<[State]>>,
}

/// The choices of the current run of the current command.
#[derive(Default)]
pub(super) struct Tape {
    choices: Vec<Choice>,
    position: usize,
    /// The shells that this run stands for, once a difference has parted them.
    pub dialect: Option<Dialect>,
    /// States in which the command may have ended early.
    early_ends: Vec<State>,
}

impl Tape {
    pub fn choose(&mut self, count: usize, site: Site) -> usize {
        if count <= 1 {
            return 0;
        }
        // An earlier run may have added possibilities to the view. Then this choice starts over.
        let replayed = self.choices.get(self.position);
        if !replayed.is_some_and(|it| it.count == count && it.site == site && it.ends.is_none()) {
            self.choices.truncate(self.position);
            let runs = self.runs_with(count);
            self.choices.push(Choice { site, taken: 0, count, runs, ends: None });
        }
        self.position += 1;
        self.choices[self.position - 1].taken
    }

    /// How many runs the choices so far take, with one more among `count`.
    fn runs_with(&self, count: usize) -> usize {
        let made = &self.choices[..self.position.min(self.choices.len())];
        made.last().map_or(count, |last| last.runs.saturating_mul(count))
    }

    /// Moves on to the next combination, if there is one.
    fn advance(&mut self) -> bool {
        self.choices.truncate(mem::take(&mut self.position));
        self.dialect = None;
        while let Some(last) = self.choices.last_mut() {
            last.taken += 1;
            if last.taken < last.count {
                return true;
            }
            self.choices.pop();
        }
        false
    }
}

impl Shell<'_, '_> {
    /// Runs `command` on `state` for every combination of its choices, and gives all the results.
    pub(super) fn explore(
        &mut self,
        state: State,
        span: Span,
        mut command: impl FnMut(&mut Self) -> Attempt<Vec<State>>,
    ) -> Vec<State> {
        let outer_state = mem::replace(&mut self.state, state.clone());
        let (outer_tape, outer_span) = (mem::take(&mut self.tape), self.span);
        let mut ends = Vec::new();
        loop {
            self.span = span;
            match command(self) {
                Ok(states) if ends.is_empty() => ends = states,
                Ok(states) => ends.extend(states),
                Err(Aborted) => self.may_abort(),
            }
            ends.append(&mut self.tape.early_ends);
            if !self.tape.advance() || !self.spend(1) {
                break;
            }
            self.state = state.clone();
        }
        (self.state, self.tape, self.span) = (outer_state, outer_tape, outer_span);
        ends
    }

    /// [`Self::explore`] for each state that is still running.
    pub(super) fn explore_each(
        &mut self,
        states: Vec<State>,
        span: Span,
        mut command: impl FnMut(&mut Self) -> Attempt<Vec<State>>,
    ) -> Vec<State> {
        self.for_running(states, |shell, state| shell.explore(state, span, &mut command))
    }

    pub(super) fn for_running(
        &mut self,
        states: Vec<State>,
        mut step: impl FnMut(&mut Self, State) -> Vec<State>,
    ) -> Vec<State> {
        let mut ends = Vec::new();
        for state in states {
            match state.flow {
                Flow::Next if ends.is_empty() => ends = step(self, state),
                Flow::Next => ends.append(&mut step(self, state)),
                _ => ends.push(state),
            }
        }
        ends
    }

    /// Takes on one of the states that `run` ends in. The others get runs of their own.
    #[track_caller]
    pub(super) fn become_one_of(
        &mut self,
        run: impl FnOnce(&mut Self) -> Vec<State>,
    ) -> Attempt<()> {
        let (site, position) = (Location::caller(), self.tape.position);
        if self.tape.choices.get(position).is_none_or(|choice| choice.ends.is_none()) {
            let ends = run(self);
            let ends = if self.can_afford(ends.len()) { ends } else { self.join(ends) };
            self.tape.choices.truncate(position);
            let (count, ends) = (ends.len(), Some(ends.into()));
            let runs = self.tape.runs_with(count);
            self.tape.choices.push(Choice { site, taken: 0, count, runs, ends });
        }
        self.tape.position += 1;
        let Choice { ends, taken, .. } = &self.tape.choices[position];
        self.state = ends.as_deref().and_then(|ends| ends.get(*taken)).ok_or(Aborted)?.clone();
        Ok(())
    }

    #[track_caller]
    pub(super) fn choose(&mut self, count: usize) -> usize {
        self.tape.choose(count, Location::caller())
    }

    #[track_caller]
    pub(super) fn pick<T>(&mut self, mut options: Vec<T>) -> Option<T> {
        let index = self.choose(options.len());
        (index < options.len()).then(|| options.swap_remove(index))
    }

    /// Whether it holds in this run. What is not known gets a run for each answer.
    #[track_caller]
    pub(super) fn decide(&mut self, truth: Truth) -> bool {
        truth == Truth::Yes || truth == Truth::Maybe && self.choose(2) == 1
    }

    /// Whether the command can bear one more choice among `count`.
    pub(super) fn can_afford(&self, count: usize) -> bool {
        self.tape.runs_with(count) <= MAX_COMBINATIONS
    }

    /// Notes that the shell may give up here after an error, and goes on as if it did not.
    pub(super) fn may_abort(&mut self) {
        self.may_leave(if self.heeds_guards() { Flow::Exit } else { Flow::Abort }, Truth::No);
    }

    /// Notes an error that ends the shell, or only the command that it is in.
    pub(super) fn may_err(&mut self) {
        self.may_abort();
        self.may_leave(Flow::Next, Truth::No);
    }

    /// Notes that the command may also end here in this way.
    pub(super) fn may_leave(&mut self, flow: Flow, status: Truth) {
        self.tape.early_ends.push(State { flow, status, ..self.state.clone() });
    }

    /// Notes that the command may also end in these states.
    pub(super) fn may_end_in(&mut self, ends: Vec<State>) {
        self.tape.early_ends.extend(ends);
    }

    /// Runs `body`, with the states in which it may end early among its results, so that the
    /// caller can undo in all of them what it has set up.
    pub(super) fn gather(
        &mut self,
        body: impl FnOnce(&mut Self) -> Attempt<Vec<State>>,
    ) -> Vec<State> {
        let earlier = self.tape.early_ends.len();
        let mut ends = body(self).unwrap_or_else(|Aborted| {
            self.may_abort();
            Vec::new()
        });
        ends.extend(self.tape.early_ends.drain(earlier..));
        ends
    }
}
