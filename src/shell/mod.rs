//! The abstract interpreter: variables, expansion, the working directory and control flow.
//!
//! Commands map a set of [`State`]s to a set of states. Inside one command, the code works on one
//! state and asks [`Shell::choose`] wherever several things may happen; the command is then run
//! again for each other answer.

mod builtins;
mod choice;
mod dialect;
mod expand;
mod host;
mod if_empty;
mod run;
mod state;
mod streams;
mod variables;

use std::collections::BTreeMap;
use std::rc::Rc;

use choice::Tape;
use dialect::{Dialect, Groups};
use state::{Opt, State};

use crate::analysis::Reason;
use crate::context::{self, Context};
use crate::jobs::{JobSet, seems_to_hold_job};
use crate::limits::MAX_SETTLING_ROUNDS;
use crate::programs::{self, Call, Outcome};
use crate::syntax::{self, Script, Span};
use crate::unseen::{ARGUMENTS, Emptied};
use crate::value::{Text, Truth};
use crate::work::{self, Budget};
use crate::world::{Effort, Findings, World};

/// What encloses the command that is being run.
#[derive(Clone, Copy, Debug)]
struct Nesting {
    dialect: Dialect,
    depth: usize,
    /// Loops in the same function and process.
    loops: usize,
    /// There is a loop further out, which only some shells let `break` reach.
    has_outer_loop: bool,
    can_return: bool,
    in_trap: bool,
    in_error_trap: bool,
    /// A shell that exits here may still run its parent's trap on EXIT.
    may_inherit_trap: bool,
    /// Another process runs beside this one, and may end it with a signal or by closing a pipe.
    is_beside: bool,
    /// The nearest command that is a stage of a pipeline.
    stage: Option<Span>,
}

impl Nesting {
    fn new(dialect: Dialect, depth: usize) -> Self {
        Self {
            dialect,
            depth,
            loops: 0,
            has_outer_loop: false,
            can_return: false,
            in_trap: false,
            in_error_trap: false,
            may_inherit_trap: false,
            is_beside: false,
            stage: None,
        }
    }

    /// For the inside of a function or a subshell.
    fn apart(self) -> Self {
        Self { loops: 0, has_outer_loop: self.in_loop(), ..self }
    }

    fn in_loop(self) -> bool {
        self.has_outer_loop || self.loops > 0
    }
}

/// The shell gave up on the command after an error, as for `${unset:?}`.
struct Aborted;

type Attempt<T> = Result<T, Aborted>;

struct Shell<'w, 'c> {
    world: &'w mut World<'c>,
    /// The one state that the current command works on.
    state: State,
    tape: Tape,
    /// The current command.
    span: Span,
    nesting: Nesting,
    /// Code from strings and files, so that a loop parses it once and defines the same functions.
    scripts: BTreeMap<Vec<u8>, Rc<Script>>,
    /// The view's version when something first began to run beside the rest of the command.
    concurrent_since: Option<usize>,
    /// The view's version when the last stage of a pipeline first read from its pipe.
    first_read: Option<usize>,
    /// A program that sends signals has been started.
    is_signalled: bool,
    /// How many functions and texts of code are being run.
    calls: usize,
    /// They have nested too deep, so no more are entered until all have returned.
    is_unwinding: bool,
    follows_last_argument: bool,
    groups: Groups,
}

/// Finds all that `command` may do.
pub(crate) fn interpret(command: &[u8], context: &Context) -> Findings {
    let script = syntax::parse(command);
    let _budget = Budget::open(context.max_work);
    let mut world = World::new(context, Effort::Quick);
    read(command, &script, &mut world);
    if world.effort_mattered() {
        world = world.deepened();
        read(command, &script, &mut world);
    }
    if let Some(literal) = programs::with_literal_body(command) {
        world.outer_span = Some(Span { start: 0, end: command.len() });
        read(&literal, &syntax::parse(&literal), &mut world);
    }
    if work::is_spent() && seems_to_hold_job(command) {
        world.jobs.abandon(JobSet::DETACHED);
    }

    let readings = world.unseen.readings();
    let mut findings = world.finish(Span { start: 0, end: command.len() });
    findings.if_empty =
        if_empty::destruction(command, &script, context, readings, &findings.effects);
    findings
}

/// Finds all that applying `patch` may do.
pub(crate) fn interpret_patch(patch: &[u8], context: &Context) -> Findings {
    let _budget = Budget::open(context.max_work);
    let mut world = World::new(context, Effort::Full);
    let dialect = Dialect::bash(context.userland);
    let start = State::new(dialect, context.has_whole_env());
    Shell::new(&mut world, start, dialect, patch)
        .as_program("apply_patch", |call| programs::apply_any_patch(call, patch));
    world.finish(Span { start: 0, end: patch.len() })
}

fn read(command: &[u8], script: &Script, world: &mut World) {
    let userland = world.context.userland;
    let dialect = match world.context.shell {
        context::Shell::User => Dialect::user(userland),
        context::Shell::Bash if world.context.var("POSIXLY_CORRECT").is_some() => {
            Dialect::sh(userland)
        }
        context::Shell::Bash => Dialect::bash(userland),
    };
    let mut start = State::new(dialect, world.context.has_whole_env());
    if world.unseen.emptied.includes(ARGUMENTS) {
        start.arguments = Rc::default();
    }
    let mut shell = Shell::new(world, start.clone(), dialect, command);
    // A background job may see what later commands do. The view keeps that for another reading.
    for _ in 0..MAX_SETTLING_ROUNDS {
        let ends = shell.run_shell(command, script, start.clone());
        shell.abandon_jobs(&ends);
        let since = shell.concurrent_since.take();
        if since.is_none_or(|since| since == shell.version()) || !shell.world.is_complete() {
            return;
        }
        (shell.world.repeating, shell.is_signalled) = (1, false);
    }
    shell.unknown(Reason::Value, "commands that run side by side keep making files for each other");
}

impl<'w, 'c> Shell<'w, 'c> {
    fn new(world: &'w mut World<'c>, state: State, dialect: Dialect, command: &[u8]) -> Self {
        Self {
            world,
            state,
            tape: Tape::default(),
            span: Span { start: 0, end: command.len() },
            nesting: Nesting::new(dialect, 0),
            scripts: BTreeMap::new(),
            concurrent_since: None,
            first_read: None,
            is_signalled: false,
            calls: 0,
            is_unwinding: false,
            follows_last_argument: run::last_argument::is_mentioned(command),
            groups: Groups::default(),
        }
    }

    /// Records that the current command is not understood.
    fn unknown(&mut self, reason: Reason, message: impl Into<String>) {
        self.world.unknown(reason, message.into(), self.span, &self.state.directory.physical);
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.world.spend(steps, self.span)
    }

    fn version(&self) -> usize {
        self.world.view.version()
    }

    fn option(&self, option: Opt) -> Truth {
        self.state.options.get(option)
    }

    /// Whether this reading asks what would happen with empty variables. There a guard has to hold,
    /// where other readings may go on past it to be safe.
    fn heeds_guards(&self) -> bool {
        self.world.unseen.emptied != Emptied::None
    }

    fn within<T>(&mut self, nesting: Nesting, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.nesting, nesting);
        let result = body(self);
        self.nesting = outer;
        result
    }

    /// Counts one more level of recursion towards the depth at which commands are no longer run.
    fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Nesting { depth: self.nesting.depth + 1, ..self.nesting }, body)
    }

    /// Lets the shell itself use the file system as a program does. `by` names it in the answer.
    fn as_program<T>(
        &mut self,
        by: &str,
        body: impl FnOnce(&mut Call<'_, 'c>) -> Outcome<T>,
    ) -> Option<T> {
        let span = self.span;
        let mut call = Call::new(self, by, &[], span);
        body(&mut call).map_err(|stop| call.report(stop)).ok()
    }

    /// The current state, as the only result of a command.
    fn finish(&mut self, status: Truth) -> Vec<State> {
        vec![self.state.clone().with_status(status)]
    }

    fn print(&mut self, text: impl Into<Text>) {
        self.write_descriptor(1, &text.into());
    }
}
