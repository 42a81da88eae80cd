//! Whole texts of code: the command itself, and what comes from strings and files.

use std::rc::Rc;

use crate::analysis::Reason;
use crate::shell::Shell;
use crate::shell::dialect::Difference;
use crate::shell::state::{Flow, State};
use crate::syntax::{self, Chain, Script, SyntaxError};
use crate::value::{Text, Truth};
use crate::view::{Cwd, Follow, Kinds};

/// Parsing this much text counts as one step.
const BYTES_PER_STEP: usize = 4;

/// What parsing any text costs on top of that.
const STEPS_PER_PARSE: usize = 64;

impl Shell<'_, '_> {
    /// Runs a shell from its start to its end.
    pub(in crate::shell) fn run_shell(
        &mut self,
        source: &[u8],
        script: &Script,
        start: State,
    ) -> Vec<State> {
        let states = self.explore(start, self.span, |shell| Ok(shell.read_environment()));
        let ends = self.run_script(source, script, states);
        self.run_exit_traps(ends)
    }

    /// Runs the shell that a program has started.
    pub(super) fn start_shell(&mut self, source: &[u8], options: &[(String, bool)]) -> Vec<State> {
        for (name, on) in options {
            self.set_option(name, *on);
        }

        let has_functions = self.state.definitions.functions.iter().next().is_some();
        if has_functions && self.takes(Difference::LacksExportedFunctions) {
            self.state.definitions_mut().functions = Default::default();
        }
        let start = self.state.clone();
        self.as_foreign(source, |shell, script| shell.run_shell(source, script, start))
    }

    /// Runs code in this shell, as `eval` does.
    pub(in crate::shell) fn run_text(&mut self, code: &Text, by: &str) -> Vec<State> {
        let Some(source) = code.known() else {
            self.unknown(Reason::Code, format!("{by} runs code that is only known at run time"));
            self.guess_at_jobs(code.outline());
            self.expect_unseen_variables();
            return self.finish(Truth::Maybe);
        };
        let start = self.finish(Truth::Maybe);
        let mut ends =
            self.as_foreign(source, |shell, script| shell.run_script(source, script, start));
        let aborted = ends.iter().filter(|end| end.flow == Flow::Abort);
        let resumed: Vec<State> = aborted.map(|end| end.clone().with_flow(Flow::Next)).collect();
        ends.extend(resumed);
        ends
    }

    /// Parses code that is not the command's own. What it does is put down to the current command.
    fn as_foreign(
        &mut self,
        source: &[u8],
        run: impl FnOnce(&mut Self, &Script) -> Vec<State>,
    ) -> Vec<State> {
        let is_new = !self.scripts.contains_key(source);
        let steps = source.len() / BYTES_PER_STEP;
        if !self.spend(if is_new { STEPS_PER_PARSE + steps } else { steps / 512 }) {
            return Vec::new();
        }
        if is_new {
            self.scripts.insert(source.to_vec(), Rc::new(syntax::parse(source)));
        }
        let script = Rc::clone(&self.scripts[source]);
        self.as_call(|shell| shell.put_down_to_here(|shell| run(shell, &script)))
    }

    pub(in crate::shell) fn put_down_to_here<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.world.outer_span;
        self.world.outer_span = outer.or(Some(self.span));
        let result = run(self);
        self.world.outer_span = outer;
        result
    }

    fn run_script(&mut self, source: &[u8], script: &Script, mut states: Vec<State>) -> Vec<State> {
        let may_be_refused = self.survey(source, script, &states);
        let mut refused = Vec::new();
        let mut previous_end = 0;
        for chain in &script.list {
            let (start, end) = extent(chain).unwrap_or((previous_end, previous_end));
            if states.iter().any(|state| state.flow == Flow::Abort) {
                // Only bash goes on with the next line.
                let aborted = states
                    .iter()
                    .filter(|it| it.flow == Flow::Abort && self.may(Difference::ErrorsAreFatal));
                refused.extend(aborted.cloned());
                resume_after(source.get(previous_end..start).unwrap_or(b"\\\n"), &mut states);
            }
            previous_end = end;
            // At the top, and with no trap, a shell that gives up only does less.
            let matters =
                self.calls > 0 || states.iter().any(|it| !it.definitions.traps.is_empty());
            if matters && may_be_refused {
                let running = states.iter().filter(|state| state.flow == Flow::Next).cloned();
                refused.extend(running.map(|it| it.with_status(Truth::No).with_flow(Flow::Abort)));
                refused = self.merge(refused);
            }
            states = self.run_chain(chain, states);
        }
        if let Some(error) = &script.error {
            let cwd = states.first().unwrap_or(&self.state).directory.physical.clone();
            self.report_syntax(error, &cwd);
            self.guess_at_jobs(source.get(previous_end..).unwrap_or_default());
        }
        states.append(&mut refused);
        states
    }

    pub(in crate::shell) fn report_syntax(&mut self, error: &SyntaxError, cwd: &Cwd) {
        let reason = if error.over_limit { Reason::Limit } else { Reason::Syntax };
        self.world.unknown(reason, error.message.clone(), error.span, cwd);
    }

    /// What a shell does on account of its environment, before it reads its first command.
    fn read_environment(&mut self) -> Vec<State> {
        for variable in ["SHELLOPTS", "BASHOPTS"] {
            for name in self.setting(variable).iter().flat_map(|names| names.split(b':')) {
                self.set_option(&name.to_string(), true);
            }
        }
        let Some(file) = self.setting("BASH_ENV").filter(|file| !file.is_empty()) else {
            return self.finish(Truth::Yes);
        };
        let cwd = self.state.directory.physical.clone();
        let kinds = self.world.view.kinds_at(&cwd, &file, Follow::Yes);
        if file.outline().iter().any(|byte| b"$`~\\".contains(byte)) {
            self.unknown(
                Reason::Code,
                "BASH_ENV names a file to run, in a way that is not followed",
            );
        }
        let mut ends = Vec::new();
        if kinds != Kinds::MISSING {
            ends = self.run_file(&file, None, "BASH_ENV");
        }
        if kinds.may_be(Kinds::MISSING) || self.may(Difference::LacksBashEnv) {
            ends.append(&mut self.finish(Truth::Yes));
        }
        ends
    }
}

fn extent(chain: &Chain) -> Option<(usize, usize)> {
    let last = chain.rest.last().map_or(&chain.first, |(_, pipeline)| pipeline);
    Some((chain.first.stages.first()?.span.start, last.stages.last()?.span.end))
}

/// Where bash has dropped the rest of a line, it reads on from the next. Other shells end there.
fn resume_after(gap: &[u8], states: &mut Vec<State>) {
    for index in (0..states.len()).filter(|_| gap.contains(&b'\n')) {
        if states[index].flow == Flow::Abort {
            states.push(states[index].clone().with_flow(Flow::Next));
            if !gap.contains(&b'\\') {
                states[index].flow = Flow::Exit;
            }
        }
    }
}
