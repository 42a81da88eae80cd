//! Running commands: lists and chains here, and each other construct in a file of its own.

mod branches;
mod code;
mod function;
mod history;
mod jobs;
pub(super) mod last_argument;
mod loops;
mod pipeline;
mod process;
mod redirect;
mod regex;
mod removals;
mod simple;
mod traps;

use super::Shell;
use super::state::{Flow, Opt, State, split_by_status};
use crate::analysis::Reason;
use crate::limits::{MAX_RUN_DEPTH, MAX_STATES};
use crate::shell::dialect::Difference;
use crate::syntax::{Chain, Command, CommandKind, Connector, List, Pipeline};
use crate::value::Truth;

/// Whether zsh runs this even while a `return`, `break` or `continue` is under way.
fn ignores_jumps(pipeline: &Pipeline) -> bool {
    matches!(pipeline.stages.as_slice(), [only] if match &only.kind {
        CommandKind::Simple { words, .. } => words.is_empty(),
        kind => !matches!(kind, CommandKind::Group(_) | CommandKind::Subshell(_)),
    })
}

fn has_jumped(state: &State) -> bool {
    matches!(state.flow, Flow::Return | Flow::Break(_) | Flow::Continue(_))
}

impl Shell<'_, '_> {
    pub(super) fn run_list(&mut self, list: &List, mut states: Vec<State>) -> Vec<State> {
        for chain in list {
            if !states.iter().any(State::is_running) {
                break;
            }
            states = self.run_chain(chain, states);
        }
        states
    }

    fn run_chain(&mut self, chain: &Chain, states: Vec<State>) -> Vec<State> {
        let states = self.merge(states);
        match chain.background {
            true => {
                let ends = self.for_running(states, |shell, state| shell.run_job(chain, &state));
                self.forget_last_argument(ends)
            }
            false => self.run_pipelines(&chain.first, &chain.rest, states),
        }
    }

    fn run_pipelines(
        &mut self,
        first: &Pipeline,
        rest: &[(Connector, Pipeline)],
        mut states: Vec<State>,
    ) -> Vec<State> {
        let watches_jumps =
            self.may(Difference::RunsAfterJump) && rest.iter().any(|(_, it)| ignores_jumps(it));
        let mut jumped_before: Vec<_> =
            states.extract_if(.., |it| watches_jumps && has_jumped(it)).collect();
        // Up to the first `||`, a pipeline runs only if all before it have succeeded.
        let needed = rest.iter().take_while(|(connector, _)| *connector == Connector::And).count();
        let cleared_before = self.world.unlinks.cleared.len();
        states = self.run_clearing(first, states, needed > 0);
        // One `read` may end in a state for each line, and those are best kept apart.
        let bearable = MAX_STATES.max(2 * states.len());
        let mut skipping = Vec::new();
        let mut previous = None;
        for (index, (connector, pipeline)) in rest.iter().enumerate() {
            if index == needed {
                self.world.unlinks.cleared.truncate(cleared_before);
            }
            if previous.replace(*connector) != Some(*connector) {
                states.append(&mut skipping);
            }
            let wanted = *connector == Connector::And;
            let goes_on = |it: &State| has_jumped(it) && it.status != Truth::from(!wanted);
            if watches_jumps
                && ignores_jumps(pipeline)
                && states.iter().chain(&skipping).any(goes_on)
            {
                self.give_up_on(Difference::RunsAfterJump, Reason::Syntax);
            }
            let (mut taken, mut others) = split_by_status(states, wanted);
            skipping.append(&mut others);
            for group in [&mut taken, &mut skipping] {
                if group.len() <= MAX_STATES || group.len() > bearable {
                    *group = self.merge(std::mem::take(group));
                }
            }
            states = self.run_clearing(pipeline, taken, index + 1 < needed);
        }
        self.world.unlinks.cleared.truncate(cleared_before);
        states = self.after_failures(states);
        states.append(&mut skipping);
        states.append(&mut jumped_before);
        states
    }

    /// Adds what `set -e` and a trap on `ERR` may do. Neither is taken to be sure.
    fn after_failures(&mut self, mut states: Vec<State>) -> Vec<State> {
        for index in 0..states.len() {
            let state = &states[index];
            let exits = state.options.get(Opt::ErrExit).is_possible();
            let is_watched = exits || !state.definitions.traps.is_empty();
            if is_watched && state.is_running() && state.status != Truth::Yes {
                let failed = state.clone().with_status(Truth::No);
                let mut trapped = self.run_error_trap(&failed);
                states.extend(trapped.iter().cloned());
                trapped.push(failed);
                states.extend(
                    trapped.into_iter().filter(|_| exits).map(|it| it.with_flow(Flow::Exit)),
                );
            }
        }
        states
    }

    fn run_command(&mut self, command: &Command, states: Vec<State>) -> Vec<State> {
        if !states.iter().any(State::is_running) {
            return states;
        }
        if !self.world.spend(states.len(), command.span) {
            return Vec::new();
        }
        let outer = std::mem::replace(&mut self.span, command.span);
        let ends = self.deeper(states, |shell, states| match &command.kind {
            CommandKind::Simple { assignments, words } => {
                shell.explore_each(states, command.span, |shell| {
                    shell.run_simple(assignments, words, &command.redirects)
                })
            }
            kind if command.redirects.is_empty() => shell.run_compound(kind, states),
            kind => shell.explore_each(states, command.span, |shell| {
                Ok(shell.with_redirects(&command.redirects, |shell| {
                    Ok(shell.run_compound(kind, vec![shell.state.clone()]))
                }))
            }),
        });
        let ends = self.after_signals(ends);
        self.span = outer;
        ends
    }

    /// Guards the stack against code that calls itself.
    fn deeper(
        &mut self,
        states: Vec<State>,
        body: impl FnOnce(&mut Self, Vec<State>) -> Vec<State>,
    ) -> Vec<State> {
        if self.nesting.depth >= MAX_RUN_DEPTH {
            self.unknown(Reason::Limit, format!("commands nest more than {MAX_RUN_DEPTH} deep"));
            self.is_unwinding = self.calls > 0;
            return states.into_iter().map(|it| it.with_status(Truth::Maybe)).collect();
        }
        self.nested(|shell| body(shell, states))
    }

    /// Runs code that may call itself. If it does so twice, going to the limit each time would
    /// take exponential time.
    fn as_call(&mut self, body: impl FnOnce(&mut Self) -> Vec<State>) -> Vec<State> {
        if self.is_unwinding {
            return self.finish(Truth::Maybe);
        }
        self.calls += 1;
        let ends = body(self);
        self.calls -= 1;
        self.is_unwinding &= self.calls > 0;
        self.merge(ends)
    }

    fn run_compound(&mut self, kind: &CommandKind, states: Vec<State>) -> Vec<State> {
        let (span, states) = (self.span, self.forget_last_argument(states));
        match kind {
            CommandKind::Simple { .. } => states,
            CommandKind::Group(list) => self.run_list(list, states),
            CommandKind::Subshell(list) => self.for_running(states, |shell, state| {
                shell.subshell(&state, state.forked(), |shell, child| shell.run_list(list, child))
            }),
            CommandKind::If { branches, otherwise } => {
                self.run_if(branches, otherwise.as_ref(), states)
            }
            CommandKind::Case { subject, arms } => {
                self.explore_each(states, span, |shell| shell.run_case(subject, arms))
            }
            CommandKind::While { until, condition, body } => {
                self.run_while(*until, condition, body, states)
            }
            CommandKind::For { select, name, words, body } => {
                self.explore_each(states, span, |shell| {
                    shell.run_for(name, words.as_deref(), body, *select)
                })
            }
            CommandKind::ArithmeticFor { init, condition, step, body } => {
                self.run_counting_loop([init, condition, step], body, states)
            }
            CommandKind::Function { name, body } => {
                self.explore_each(states, span, |shell| Ok(shell.define_function(name, body)))
            }
            CommandKind::Arithmetic(word) => self.run_arithmetic(word, states),
            CommandKind::Test(test) => self.explore_each(states, span, |shell| {
                let may_be_missing = shell.may(Difference::LacksConditional);
                if may_be_missing {
                    shell.may_leave(Flow::Next, Truth::No);
                }
                let status = shell.test(test)?;
                Ok(shell.finish(if may_be_missing { status.and(Truth::Maybe) } else { status }))
            }),
            CommandKind::Coproc(command) => self.explore_each(states, span, |shell| {
                shell.unknown(Reason::Code, "a coprocess is not followed");
                shell.expect_unseen_variables();
                shell.detached(|shell| shell.run_command(command, vec![shell.state.clone()]));
                Ok(shell.finish(Truth::Maybe))
            }),
        }
    }
}
