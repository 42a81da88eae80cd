//! Other processes: subshells, substitutions, background jobs and the children of programs.

use std::rc::Rc;

use super::pipeline::prints_last;
use crate::analysis::Reason;
use crate::jobs::JobSet;
use crate::limits::{MAX_COMBINATIONS, MAX_RUNS_FOR_OUTPUTS};
use crate::programs::{Code, Interpreter, Spawn, launch};
use crate::shell::dialect::Dialect;
use crate::shell::dialect::Difference;
use crate::shell::state::{
    Channel, Definitions, Directory, Event, Input, Opt, Options, State, Stream, Value, Variable,
    Variables,
};
use crate::shell::variables::SOURCE;
use crate::shell::{Attempt, Nesting, Shell, builtins};
use crate::syntax::{Chain, CommandKind, Descriptor, List, Redirect, RedirectOp, Span, Word};
use crate::value::{Arg, Item, Text, Truth};
use crate::view::Cwd;

/// Bash numbers the descriptors of process substitutions down from here.
const HIGHEST_SUBSTITUTED: u32 = 63;

/// These change nothing before they read their input, or leave both to what they run.
const READ_FIRST: &[&str] =
    &["xargs", "gxargs", "bash", "sh", "dash", "zsh", "env", "sudo", "timeout", "nice"];

/// These work on text alone, so they have succeeded if they print what they should.
const ONLY_PRINT: &[&str] = &["basename", "dirname"];

impl Shell<'_, '_> {
    /// Runs `body` in a copy of the shell, and gives the parent's states after it.
    pub(super) fn subshell(
        &mut self,
        parent: &State,
        mut child: State,
        body: impl FnOnce(&mut Self, Vec<State>) -> Vec<State>,
    ) -> Vec<State> {
        if self.nesting.in_error_trap {
            child.definitions_mut().traps.remove(&Event::Error);
        }
        let nesting = Nesting { in_trap: false, in_error_trap: false, ..self.nesting.apart() };
        let mut ends = self.within(nesting, |shell| {
            let ends = body(shell, vec![child]);
            shell.run_exit_traps(ends)
        });
        self.abandon_jobs(&ends);

        // A pipe that is closed early ends the subshell, and not its parent.
        for end in ends.iter_mut().filter(|_| self.is_signalled || self.nesting.is_beside) {
            end.status = end.status.and(Truth::Maybe);
        }
        self.merge(ends.iter().map(|end| parent.after_child(end)).collect())
    }

    /// All that a list prints, run in a subshell. The state's status becomes the list's.
    fn capture(&mut self, list: &List) -> Attempt<Text> {
        let id = self.state.open_channel(Channel::pipe());
        self.become_one_of(|shell| {
            let parent = shell.state.clone();
            let mut child = parent.forked();
            child.set_stream(1, Stream::Channel(id));
            let mut ends =
                shell.subshell(&parent, child, |shell, child| shell.run_list(list, child));
            if shell.groups.has_inner && parent.options.get(Opt::ExtGlob) != Truth::Yes {
                ends.push(parent.with_status(Truth::No));
            }
            ends
        })?;
        Ok(self.state.take_channel(id).map_or_else(Text::any, |channel| channel.text()))
    }

    /// All that a list prints while the shell goes on, and may use the same channels.
    fn capture_beside(&mut self, list: &List) -> Attempt<Text> {
        let nesting = Nesting { is_beside: true, ..self.nesting };
        loop {
            let earlier = self.state.clone();
            let text = self.within(nesting, |shell| shell.capture(list))?;
            let end = std::mem::replace(&mut self.state, earlier.clone());
            earlier.channels_used(&[end]).into_iter().for_each(|id| self.state.lose_track(id));
            if self.state.channels == earlier.channels {
                return Ok(text);
            }
        }
    }

    /// `$(…)`
    pub(in crate::shell) fn substitute_command(&mut self, list: &List) -> Attempt<Text> {
        let Some(file) = lone_input_file(list) else {
            let output = self.capture(list)?;
            let output = self.substituted(&output);
            return Ok(if self.world.unseen.empties(&output) { Text::default() } else { output });
        };
        let earlier = Rc::clone(&self.state.variables);
        let paths = self.expand_words(std::slice::from_ref(file))?;
        self.doubt_changes_since(&earlier);
        self.state.status = Truth::Maybe;
        let contents = match paths.as_slice() {
            _ if self.may(Difference::LacksFileSubstitution) => None,
            [path] if !path.loose && self.world.goes_deep() => {
                self.as_program("<", |call| Ok(call.read(path).unwrap_or_default()))
            }
            _ => None,
        };
        Ok(self.substituted(&contents.unwrap_or_else(Text::any)))
    }

    /// Zsh keeps a NUL in a value, and a path then ends there.
    fn substituted(&mut self, output: &Text) -> Text {
        if output.outline().contains(&0) && self.takes(Difference::KeepsNul) {
            Text::any()
        } else {
            output.substituted()
        }
    }

    /// `<(…)`, or `>(…)` if the list `reads`. Gives the path that stands in its place.
    pub(in crate::shell) fn substitute_process(
        &mut self,
        list: &List,
        reads: bool,
    ) -> Attempt<Text> {
        let before = self.version();
        let stream = if reads {
            let parent = self.state.clone();
            self.state = self.detached(|shell| {
                shell.run_beside(&parent, true, |shell, child| shell.run_list(list, child))
            });
            self.concurrent_since.get_or_insert(before);
            Stream::Null
        } else {
            let text = self.capture_beside(list)?;
            let is_over = matches!(list.as_slice(), [chain]
                if chain.rest.is_empty() && prints_last(&chain.first.stages, &text));
            if !is_over || self.version() != before {
                self.concurrent_since.get_or_insert(before);
            }
            let input = Input { produced_at: Some(before), ..Input::of(text) };
            Stream::Channel(self.state.open_channel(Channel::Input(input)))
        };
        let is_free = |number: &u32| !self.state.descriptors.contains_key(number);
        let Some(descriptor) = (20..=HIGHEST_SUBSTITUTED).rev().find(is_free) else {
            return Ok(Text::any());
        };
        self.state.set_stream(descriptor, stream);
        Ok(format!("/dev/fd/{descriptor}").into())
    }

    /// Closes what the process substitutions of a command that began in `start` have opened.
    pub(super) fn close_substitutions(&mut self, start: &State, expanded: &State, end: &mut State) {
        for (descriptor, stream) in expanded.descriptors.iter() {
            if !start.descriptors.contains_key(descriptor) {
                end.set_stream(*descriptor, Stream::Inherited);
                if let Stream::Channel(id) = stream {
                    self.close_channel(end, *id);
                }
            }
        }
    }

    /// `… &`
    pub(super) fn run_job(&mut self, chain: &Chain, parent: &State) -> Vec<State> {
        let version = self.version();
        self.concurrent_since.get_or_insert(version);

        let span = chain.first.stages.first().map_or(self.span, |stage| stage.span);
        let job = self.world.jobs.written_at(self.world.outer_span, span);
        let mut after = self.as_job(job, parent, |shell| {
            shell.run_beside(parent, false, |shell, child| {
                shell.inheriting_exit_trap(parent, |shell| {
                    shell.run_pipelines(&chain.first, &chain.rest, child)
                })
            })
        });
        after.jobs |= job;

        let mut ends = vec![after.with_status(Truth::Yes)];
        // Zsh makes a job of only the last pipeline, and runs the others itself.
        if let Some((_, before_last)) =
            chain.rest.split_last().filter(|_| self.may(Difference::JobIsLastPipeline))
        {
            let own = self.run_pipelines(&chain.first, before_last, ends.clone());
            ends.extend(own.into_iter().map(|end| end.with_status(Truth::Maybe)));
        }
        ends
    }

    /// Runs a subshell that the parent does not wait for, so that their reads and writes mix.
    fn run_beside(
        &mut self,
        parent: &State,
        has_own_input: bool,
        mut body: impl FnMut(&mut Self, Vec<State>) -> Vec<State>,
    ) -> State {
        let mut after = parent.clone();
        let mut run = |shell: &mut Self, parent: &State| {
            let mut child = parent.forked();
            if has_own_input {
                child.set_stream(0, Stream::Inherited);
            }
            let nesting = Nesting { is_beside: true, ..shell.nesting };
            shell.within(nesting, |shell| shell.subshell(parent, child, &mut body))
        };
        // Where both use a channel, it is not known who gets to it first.
        loop {
            let earlier = after.clone();
            let ends = run(self, &earlier);
            earlier.channels_used(&ends).into_iter().for_each(|id| after.lose_track(id));
            if after.channels == earlier.channels {
                return after;
            }
        }
    }

    pub(in crate::shell) fn run_program(&mut self, word: &Arg, args: &[Arg]) -> Vec<State> {
        let span = self.span;
        self.is_signalled |= ["kill", "killall", "timeout"].iter().any(|it| word.ends_with(it));
        let was_unread = self.first_read.is_none();
        let output = launch(self, word, args, span);
        // A program such as `tee` makes its files before it reads.
        if was_unread
            && self.first_read.is_some()
            && !READ_FIRST.iter().any(|it| word.basename().is(it))
        {
            self.first_read = Some(self.version());
        }
        let succeeds = ONLY_PRINT.iter().any(|name| word.is(name))
            && output.is_tame()
            && !output.is_empty()
            && self.follows_output()
            && !self.state.variables.visible.contains_key("PATH");
        self.print(output);
        self.finish(if succeeds { Truth::Yes } else { Truth::Maybe })
    }

    /// Runs what a program starts, and gives what that prints.
    pub(in crate::shell) fn run_child(&mut self, spawn: &Spawn, cwd: &Cwd, span: Span) -> Text {
        let mut parent = self.state.clone();
        let is_read = spawn.capture || self.follows_output();
        let files = self.state.channel_on(1).filter(|_| !spawn.capture);
        let files = files.map(|(_, channel)| Rc::clone(channel.files())).unwrap_or_default();
        let output = Channel::Output { text: Some(Text::default()), files };
        let output = is_read.then(|| parent.open_channel(output));
        let mut child = self.child_state(&parent, spawn, cwd);
        if let Some(id) = output {
            child.set_stream(1, Stream::Channel(id));
        }
        for descriptor in &spawn.unknown_streams {
            child.set_stream(*descriptor, Stream::Unknown);
        }
        let mut own_code = None;
        if let Some(text) = &spawn.stdin {
            let id = child.open_channel(Channel::Input(Input::of(text.clone())));
            child.set_stream(0, Stream::Channel(id));
            own_code = spawn.stdin_is_code.then(|| (id, child.channels.get(&id).cloned()));
        }

        let run = |shell: &mut Self| match shell.spend(2) {
            true => shell.deeper(vec![child], |shell, children| {
                shell.for_running(children, |shell, child| shell.run_code(&spawn.code, child, span))
            }),
            false => Vec::new(),
        };
        let was_captured = self.world.is_captured;
        self.world.is_captured |= spawn.capture;
        let ends = if spawn.runs_beside {
            let version = self.version();
            self.concurrent_since.get_or_insert(version);
            self.detached(run)
        } else {
            run(self)
        };
        let is_captured = std::mem::replace(&mut self.world.is_captured, was_captured);
        self.abandon_jobs(&ends);

        if let Some((id, unread)) = own_code
            && ends.iter().any(|end| end.channels.get(&id) != unread.as_ref())
        {
            self.unknown(Reason::Code, "a command may read the script that its shell is reading");
        }
        let chosen = output.filter(|_| is_captured).and_then(|id| self.one_output(&ends, id));
        let ends = self.join(ends.iter().map(|end| parent.after_child(end)).collect());
        let Some(end) = ends.into_iter().next() else { return Text::any() };
        self.state = end;
        let channel = output.and_then(|id| self.state.take_channel(id));
        chosen.or_else(|| Some(channel?.text())).unwrap_or_else(Text::any)
    }

    /// One of the things that a child may have printed. The others get runs of their own.
    fn one_output(&mut self, ends: &[State], id: u32) -> Option<Text> {
        let texts = ends.iter().map(|end| Some(end.channels.get(&id)?.text()));
        let mut texts: Vec<Text> = texts.collect::<Option<_>>()?;
        texts.sort_unstable();
        texts.dedup();

        let is_affordable =
            self.can_afford(texts.len() * (MAX_COMBINATIONS / MAX_RUNS_FOR_OUTPUTS));
        if is_affordable && texts.iter().all(Text::is_tame) { self.pick(texts) } else { None }
    }

    fn run_code(&mut self, code: &Code, mut child: State, span: Span) -> Vec<State> {
        match code {
            Code::Program(argv) => self.explore(child, span, |shell| {
                let mut args = argv.clone();
                Ok(match shell.take_command_word(&mut args) {
                    Some(word) => shell.run_program(&word, &args),
                    None => shell.finish(Truth::Maybe),
                })
            }),
            Code::Script { source, interpreter, name, args, options, is_file } => {
                let userland = self.world.context.userland;
                let is_posix = child.variables.visible.contains_key("POSIXLY_CORRECT")
                    || self.setting("POSIXLY_CORRECT").is_some();
                let dialect = match interpreter {
                    Interpreter::Bash if !is_posix => Dialect::bash(userland),
                    Interpreter::Bash | Interpreter::Sh => Dialect::sh(userland),
                    Interpreter::Zsh => Dialect::zsh(),
                };
                child.options = Options::new(dialect);
                child.arguments = Rc::new(args.iter().map(Arg::item).collect());
                child.definitions_mut().shell_name = Some(name.clone());
                child.variables = Rc::new(environment(&child.variables));
                let sources = Value::list(is_file.then(|| Item::sure(name)).into_iter().collect());
                child.variables_mut().put(SOURCE, Some(Variable::plain(sources)));
                let Nesting { depth, is_beside, .. } = self.nesting;
                self.within(Nesting { is_beside, ..Nesting::new(dialect, depth) }, |shell| {
                    shell.explore(child, span, |shell| Ok(shell.start_shell(source, options)))
                })
            }
        }
    }

    fn child_state(&mut self, parent: &State, spawn: &Spawn, cwd: &Cwd) -> State {
        let mut child = State { jobs: JobSet::NONE, ..parent.clone() };
        let functions = parent.definitions.functions.iter();
        let functions = functions
            .filter(|(_, function)| function.exported && !spawn.clear_env && !spawn.hides_env);
        let functions = functions.map(|(name, it)| (name.clone(), it.clone())).collect();
        child.definitions = Rc::new(Definitions { functions, ..Definitions::default() });
        if spawn.clear_env || spawn.hides_env {
            let variables = Variables { inherits: false, ..Variables::new(spawn.clear_env) };
            child.variables = Rc::new(variables);
        }
        for (name, text) in &spawn.env {
            let value = text.as_ref().map_or(Value::Unset, Value::scalar);
            child.variables_mut().put(name, Some(Variable::exported(value)));
        }
        let mut logical = parent.directory.logical.clone();
        if *cwd != parent.directory.physical || spawn.clear_env || spawn.hides_env {
            let place = self.world.view.locate(cwd).filter(|(_, is_doubtful)| !is_doubtful);
            logical = Some(place.map_or_else(Text::any, |(place, _)| place.to_text()));
        }
        // A new shell spells its directory by `PWD`, which the command may have set.
        if let Some(pwd) = child.variables.visible.get("PWD")
            && logical.as_ref().is_none_or(|it| pwd.value != Value::scalar(it))
            && logical != Some(self.physical_text(cwd))
        {
            logical = Some(Text::any());
        }
        let (physical, stack) = (cwd.clone(), Some(Vec::new()));
        child.directory = Rc::new(Directory { physical, logical, stack });
        child
    }
}

/// The variables that a new shell starts with.
fn environment(variables: &Variables) -> Variables {
    let mut passed = Variables { frames: Vec::new(), ..variables.clone() };
    for name in ["IFS", "PWD", "OPTIND", builtins::getopts::PROGRESS] {
        passed.visible.remove(name);
    }
    // `cd` exports it, and a new shell keeps it only if it is a directory.
    if let Some(previous) = passed.visible.get_mut("OLDPWD") {
        previous.exported = Truth::Maybe;
    }
    for variable in passed.visible.values_mut() {
        *variable = match variable.exported {
            _ if variable.value.is_array() => Variable::plain(Value::Unknown),
            Truth::Yes if matches!(variable.value, Value::Scalar(_)) => {
                Variable::exported(variable.value.clone())
            }
            // The mark of an exported name does not travel without a value.
            Truth::Yes if variable.value == Value::Unset => Variable::plain(Value::Unset),
            Truth::No if variables.is_whole => Variable::plain(Value::Unset),
            // It may have been in the environment that was not seen.
            _ => Variable::join(
                &[Variable::exported(variable.value.clone()), Variable::plain(Value::Unset)],
                false,
            ),
        };
    }
    passed
}

/// The file in `$(< file)`.
fn lone_input_file(list: &List) -> Option<&Word> {
    let [Chain { first, rest, background: false }] = list.as_slice() else { return None };
    let ([command], []) = (first.stages.as_slice(), rest.as_slice()) else { return None };
    let CommandKind::Simple { assignments, words } = &command.kind else { return None };
    let is_alone = words.is_empty() && assignments.is_empty() && is_lone_input(&command.redirects);
    command.redirects.first().map(|only| &only.target).filter(|_| is_alone)
}

pub(super) fn is_lone_input(redirects: &[Redirect]) -> bool {
    matches!(redirects, [only] if only.op == RedirectOp::Read
        && matches!(only.descriptor, Descriptor::Default | Descriptor::Number(0)))
}
