//! Loops. Rounds that are sure to happen are run one by one; any number of rounds in any order are
//! run until nothing new turns up.

use crate::analysis::Reason;
use crate::limits::{MAX_LOOP_ROUNDS, MAX_QUICK_ROUNDS, MAX_SETTLING_ROUNDS, MAX_STATES};
use crate::shell::state::{Flow, Loss, State, Value, split_by_status};
use crate::shell::{Attempt, Nesting, Shell};
use crate::syntax::{List, Word};
use crate::value::{Item, Text, Truth};

/// What one round of a loop leads to.
#[derive(Default)]
struct Round {
    again: Vec<State>,
    /// By a condition that no longer holds.
    finished: Vec<State>,
    /// By `break`, `return` and the like.
    left: Vec<State>,
}

/// A loop whose condition can go either way gets this many rounds of their own.
const UNDECIDED_ROUNDS: usize = 2;

impl Shell<'_, '_> {
    pub(super) fn run_while(
        &mut self,
        until: bool,
        condition: &List,
        body: &List,
        states: Vec<State>,
    ) -> Vec<State> {
        self.repeat(states, |shell, states| {
            let tested = shell.in_loop(|shell| shell.run_list(condition, states));
            shell.run_round(tested, !until, body)
        })
    }

    pub(super) fn run_counting_loop(
        &mut self,
        [init, condition, step]: [&Word; 3],
        body: &List,
        states: Vec<State>,
    ) -> Vec<State> {
        let (states, mut ends) = states.into_iter().partition(State::is_running);
        let states = self.run_step(init, states, &mut ends);
        let is_endless = condition.is_blank();
        let repeated = self.repeat(states, |shell, states| {
            let tested = match is_endless {
                true => states.into_iter().map(|it| it.with_status(Truth::Yes)).collect(),
                false => shell.in_header(|shell| shell.run_arithmetic(condition, states)),
            };
            let mut round = shell.run_round(tested, true, body);
            round.again = shell.run_step(step, round.again, &mut round.left);
            round
        });
        ends.extend(repeated);
        ends
    }

    /// To a `break` in one of the header's substitutions, the loop has already begun.
    fn in_header<T>(&mut self, expand: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Nesting { has_outer_loop: true, ..self.nesting }, expand)
    }

    /// The first or the last expression of a counting loop. An error in it ends the loop.
    fn run_step(&mut self, step: &Word, states: Vec<State>, left: &mut Vec<State>) -> Vec<State> {
        let stepped = self.explore_each(states, self.span, |shell| {
            let expression = shell.in_header(|shell| shell.expand_text(step))?;
            shell.arithmetic(&expression);
            Ok(shell.finish(Truth::Maybe))
        });
        let (running, failed): (_, Vec<_>) = stepped.into_iter().partition(State::is_running);
        let aborted = failed.iter().filter(|it| it.flow == Flow::Abort);
        left.extend(aborted.map(|it| it.clone().with_flow(Flow::Next)));
        left.extend(failed);
        running
    }

    pub(super) fn run_for(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &List,
        select: bool,
    ) -> Attempt<Vec<State>> {
        let mut items: Vec<Item> = match words {
            Some(words) => self
                .in_header(|shell| shell.expand_words(words))?
                .iter()
                .map(|arg| arg.item())
                .collect(),
            None => self.state.arguments.to_vec(),
        };
        if select {
            items = Item::all_loose(items.into_iter().chain([Item::sure("")]));
            self.read_rest(0);
            self.set_value("REPLY", Value::Unknown);
        }
        if items.len() > MAX_QUICK_ROUNDS && !self.world.goes_deep() {
            items = vec![Item::anything()];
        }
        let mut states = self.finish(if select { Truth::Maybe } else { Truth::Yes });
        let mut ends = Vec::new();
        for run in items.chunk_by(|a, b| a.loose && b.loose) {
            let each_item = |shell: &mut Self, states: Vec<State>| {
                let mut round = Round::default();
                for item in run {
                    shell.run_item(name, &item.text, body, states.clone(), &mut round);
                }
                round
            };
            if run[0].loose {
                states = self.settle(states, &mut ends, each_item);
            } else {
                let mut round = each_item(self, states);
                ends.append(&mut round.left);
                states = self.merge(round.again);
            }
            if ends.len() > MAX_STATES {
                ends = self.merge(ends);
            }
        }
        ends.append(&mut states);
        Ok(ends)
    }

    fn run_item(
        &mut self,
        name: &str,
        item: &Text,
        body: &List,
        states: Vec<State>,
        round: &mut Round,
    ) {
        let states = self.explore_each(states, self.span, |shell| {
            if !shell.set_text(name, item) {
                shell.state.flow = Flow::Break(1);
            }
            Ok(shell.finish(Truth::Maybe))
        });
        let ends = self.in_loop(|shell| shell.run_list(body, states));
        round.sort(ends);
    }

    fn in_loop<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Nesting { loops: self.nesting.loops + 1, ..self.nesting }, body)
    }

    fn run_round(&mut self, tested: Vec<State>, wanted: bool, body: &List) -> Round {
        let (entering, others) = split_by_status(tested, wanted);
        let (finished, interrupted): (Vec<_>, _) = others.into_iter().partition(State::is_running);
        // The loop's status is that of its last round, which the condition has replaced.
        let finished = finished.into_iter().map(|it| it.with_status(Truth::Maybe)).collect();
        let mut round = Round { finished, ..Round::default() };
        round.sort(interrupted);
        // Each on its own: joined, the lines that `read` may have got would lose their fields' pairing.
        for state in entering {
            let ends = self.in_loop(|shell| shell.run_list(body, vec![state]));
            round.sort(ends);
        }
        round
    }

    /// Runs a loop that has a condition.
    fn repeat(
        &mut self,
        states: Vec<State>,
        mut one_round: impl FnMut(&mut Self, Vec<State>) -> Round,
    ) -> Vec<State> {
        let (mut states, mut ends): (Vec<_>, _) = states.into_iter().partition(State::is_running);
        let (mut undecided, mut interrupted) = (0, 0);
        for count in 0..MAX_LOOP_ROUNDS {
            if states.is_empty() || count == MAX_QUICK_ROUNDS && !self.world.goes_deep() {
                break;
            }
            let mut round = one_round(self, states.clone());
            undecided += usize::from(!round.finished.is_empty());
            interrupted += usize::from(round.left.iter().any(State::is_running));
            ends.append(&mut round.finished);
            ends.append(&mut round.left);
            ends = self.merge(ends);
            let again = self.merge(round.again);
            let is_stuck = again == states;
            states = again;
            if is_stuck || undecided >= UNDECIDED_ROUNDS || interrupted > MAX_STATES {
                break;
            }
        }
        if !states.is_empty() {
            let heads = self.settle(states, &mut ends, one_round);
            // A loop with no way out ends by a signal, as in front of `| head`.
            if !ends.iter().any(State::is_running) {
                ends.extend(
                    heads.into_iter().map(|it| it.with_flow(Flow::Exit).with_status(Truth::No)),
                );
            }
        }
        ends
    }

    /// Gives states that cover any number of rounds, and adds those that leave the loop to `ends`.
    fn settle(
        &mut self,
        states: Vec<State>,
        ends: &mut Vec<State>,
        mut one_round: impl FnMut(&mut Self, Vec<State>) -> Round,
    ) -> Vec<State> {
        self.world.repeating += 1;
        let mut heads = self.join(states);
        let is_settled = (0..2 * MAX_SETTLING_ROUNDS).any(|count| {
            let version = self.version();
            let mut round = one_round(self, heads.clone());
            round.finished.append(&mut round.left);
            ends.append(&mut self.merge(round.finished));
            let loss = match count {
                0 => Loss::Pairing,
                _ if count < MAX_SETTLING_ROUNDS / 2 => Loss::Details,
                _ => Loss::Everything,
            };
            let all = heads.iter().cloned().chain(round.again).collect();
            let grown = self.join_losing(all, loss);
            let is_settled = grown == heads && version == self.version();
            heads = grown;
            is_settled
        });
        self.world.repeating -= 1;
        if !is_settled {
            self.unknown(
                Reason::Value,
                "each round of this loop may act on what the last one made",
            );
        }
        heads
    }
}

impl Round {
    /// Takes in the states at the end of the loop's body.
    fn sort(&mut self, states: Vec<State>) {
        for state in states {
            match state.flow {
                Flow::Next | Flow::Continue(1) => self.again.push(state.with_flow(Flow::Next)),
                Flow::Break(1) => self.left.push(state.with_flow(Flow::Next)),
                Flow::Break(count) => self.left.push(state.with_flow(Flow::Break(count - 1))),
                Flow::Continue(count) => self.left.push(state.with_flow(Flow::Continue(count - 1))),
                Flow::Return | Flow::Abort | Flow::Exit => self.left.push(state),
            }
        }
    }
}
