//! Pipelines, whose stages run side by side.

use std::rc::Rc;

use crate::analysis::Reason;
use crate::jobs::JobSet;
use crate::limits::MAX_SETTLING_ROUNDS;
use crate::shell::dialect::Difference;
use crate::shell::state::{Channel, Input, Opt, State, Stream};
use crate::shell::{Nesting, Shell, builtins};
use crate::syntax::{Command, CommandKind, Pipeline, Span};
use crate::value::{Text, Truth};

/// Programs whose output to a pipe stays in their buffer until it is full or they end.
const BUFFERING: &[&[u8]] = &[b"ls", b"find", b"grep", b"git"];

/// Words that make one of them write sooner.
const FLUSHING: &[&[u8]] = &[b"-exec", b"-execdir", b"--line-buffered"];

/// The smallest such buffer.
const BUFFER_BYTES: usize = 4096;

/// Whether the first of these stages has done all its reading of the tree before the last one
/// prints anything, if that is no more than `output`.
pub(super) fn prints_last(stages: &[Command], output: &Text) -> bool {
    let is_simple = |stage: &Command| matches!(stage.kind, CommandKind::Simple { .. });
    let Some(CommandKind::Simple { words, .. }) = stages.first().map(|first| &first.kind) else {
        return false;
    };
    let mut literals = words.iter().map(|word| word.as_bare());
    literals.next().flatten().is_some_and(|name| BUFFERING.contains(&name))
        && !literals.flatten().any(|word| FLUSHING.contains(&word))
        && stages.iter().all(is_simple)
        && output.most_len().is_some_and(|length| length < BUFFER_BYTES)
}

/// The stages before the last, once they have run.
struct Fed {
    /// In each, the pipe's channel holds what the last stage gets.
    states: Vec<State>,
    /// The view's version when the first stage ended.
    version: usize,
    first_prints_last: bool,
}

impl Shell<'_, '_> {
    pub(super) fn run_pipeline(&mut self, pipeline: &Pipeline, states: Vec<State>) -> Vec<State> {
        if pipeline.timed && self.may(Difference::TimeIsProgram) {
            self.check_timed(pipeline, &states);
        }
        let mut ends = match pipeline.stages.as_slice() {
            [] => self.for_running(states, |_, state| vec![state.with_status(Truth::Yes)]),
            [command] => self.run_command(command, states),
            [feeders @ .., last] => {
                self.for_running(states, |shell, state| shell.run_stages(feeders, last, state))
            }
        };
        if !matches!(&pipeline.stages[..], [Command { kind: CommandKind::Simple { .. }, .. }]) {
            ends = self.forget_last_argument(ends);
        }
        for end in ends.iter_mut().filter(|end| pipeline.negated && end.is_running()) {
            end.status = !end.status;
        }
        ends
    }

    /// As a program, `time` finds no function or builtin.
    fn check_timed(&mut self, pipeline: &Pipeline, states: &[State]) {
        let Some(command) = pipeline.stages.first() else { return };
        for state in states.iter().filter(|state| state.is_running()) {
            let is_program = command.name().is_some_and(|name| {
                !state.definitions.functions.contains_key(name)
                    && builtins::find(&String::from_utf8_lossy(name)).is_none()
            });
            if !is_program {
                let message = Difference::TimeIsProgram.message().to_owned();
                self.world.unknown(Reason::Code, message, command.span, &state.directory.physical);
            }
        }
    }

    /// A stage may see what a later one does, so they are repeated until that changes nothing.
    fn run_stages(&mut self, feeders: &[Command], last: &Command, mut state: State) -> Vec<State> {
        let pipe = state.open_channel(Channel::pipe());
        let (repeating, outer_read) = (self.world.repeating, self.first_read);
        let (mut ends, mut previous) = (Vec::new(), None);
        let is_settled = (0..MAX_SETTLING_ROUNDS).any(|_| {
            let before = self.version();
            let mut fed = self.feed(feeders, &state, pipe);
            while lose_shared_channels(&mut state, &fed.states) {
                fed = self.feed(feeders, &state, pipe);
            }
            if self.version() == before && previous.as_ref() == Some(&fed.states) {
                return true;
            }
            self.first_read = None;
            ends = self.for_running(fed.states.clone(), |shell, fed| shell.drain(last, fed, pipe));
            previous = Some(fed.states);
            self.world.repeating = repeating + 1;
            self.version() == fed.version
                || fed.first_prints_last && self.first_read == Some(fed.version)
                || !self.world.is_complete()
        });
        self.world.repeating = repeating;
        self.first_read = outer_read.or(self.first_read);
        if !is_settled {
            let span = Span { start: feeders[0].span.start, end: last.span.end };
            let message = "this pipeline may read the files that it is making".to_owned();
            self.world.unknown(Reason::Value, message, span, &state.directory.physical);
        }
        ends
    }

    fn feed(&mut self, feeders: &[Command], start: &State, pipe: u32) -> Fed {
        let mut fed = Fed { states: vec![start.clone()], version: 0, first_prints_last: true };
        for (index, stage) in feeders.iter().enumerate() {
            let states = self.for_running(fed.states, |shell, mut parent| {
                let input = parent.channels.get(&pipe).map(|channel| channel.text());
                parent.set_channel(pipe, Channel::pipe());
                let mut child = parent.forked();
                child.set_stream(1, Stream::Channel(pipe));
                if let Some(input) = input.filter(|_| index > 0) {
                    connect(&mut child, input);
                }
                shell.within(Nesting { is_beside: true, ..shell.nesting }, |shell| {
                    shell.run_stage_apart(stage, &parent, child)
                })
            });
            fed.states = self.merge(states);
            if index == 0 {
                fed.version = self.version();
                let outputs = fed.states.iter().filter_map(|state| state.channels.get(&pipe));
                let mut outputs = outputs.map(|channel| channel.text());
                fed.first_prints_last = outputs.all(|output| prints_last(feeders, &output));
            }
        }
        fed
    }

    fn run_stage(&mut self, stage: &Command, states: Vec<State>) -> Vec<State> {
        let nesting = Nesting { stage: Some(stage.span), ..self.nesting };
        self.within(nesting, |shell| shell.run_command(stage, states))
    }

    fn run_stage_apart(&mut self, stage: &Command, parent: &State, child: State) -> Vec<State> {
        self.subshell(parent, child, |shell, child| {
            shell.inheriting_exit_trap(parent, |shell| shell.run_stage(stage, child))
        })
    }

    fn drain(&mut self, last: &Command, mut parent: State, pipe: u32) -> Vec<State> {
        let input = parent.take_channel(pipe).map_or_else(Text::any, |channel| channel.text());
        let in_this_shell = parent.options.get(Opt::LastPipe);
        let mut child = if in_this_shell == Truth::No { parent.forked() } else { parent.clone() };
        let id = connect(&mut child, input);
        let mut ends = if in_this_shell == Truth::No {
            self.run_stage_apart(last, &parent, child)
        } else {
            // It may be a subshell after all, whose jobs and `wait` are its own.
            let mut ends = self.run_stage(last, vec![State { jobs: JobSet::NONE, ..child }]);
            self.abandon_jobs(&ends);
            let changed_traps = |end: &&State| end.definitions.traps != parent.definitions.traps;
            self.run_exit_traps(ends.iter().filter(changed_traps).cloned().collect());
            for end in &mut ends {
                end.jobs = parent.jobs;
                end.set_stream(0, parent.stream(0));
                self.close_channel(end, id);
            }
            // Even with the option, it takes a subshell when job control is on.
            let apart: Vec<State> = ends.iter().map(|end| parent.after_child(end)).collect();
            self.merge([ends, apart].concat())
        };
        for end in ends.iter_mut().filter(|end| end.options.get(Opt::PipeFail).is_possible()) {
            end.status = end.status.and(Truth::Maybe);
        }
        ends
    }
}

/// Gives up on the channels that the first stages have used and that another stage can reach too,
/// as it is not known who comes first. Says whether there were any.
fn lose_shared_channels(start: &mut State, fed: &[State]) -> bool {
    let earlier = start.clone();
    for id in earlier.channels_used(fed) {
        let mut others = earlier.descriptors.iter().filter(|(descriptor, _)| **descriptor > 0);
        if others.any(|(_, stream)| *stream == Stream::Channel(id)) {
            start.lose_track(id);
        }
    }
    start.channels != earlier.channels
}

fn connect(child: &mut State, text: Text) -> u32 {
    let input = Input { text: Some(Rc::new(text)), is_pipe: true, ..Input::default() };
    let id = child.open_channel(Channel::Input(input));
    child.set_stream(0, Stream::Channel(id));
    id
}
