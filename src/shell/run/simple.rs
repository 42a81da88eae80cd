//! Simple commands: assignments, and calls of functions, builtins and programs.

use std::rc::Rc;

use super::function::exit_from_inside;
use super::process::is_lone_input;
use crate::analysis::Reason;
use crate::shell::builtins::{self, Builtin};
use crate::shell::dialect::Difference;
use crate::shell::expand::Elements;
use crate::shell::state::{Flow, Nature, State, Value, Variable};
use crate::shell::{Aborted, Attempt, Shell};
use crate::syntax::{Assignment, Redirect, Word};
use crate::value::{Arg, Text, Truth};

/// Expanding this many plain words counts as one step.
const WORDS_PER_STEP: usize = 8;

impl Shell<'_, '_> {
    pub(super) fn run_simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        redirects: &[Redirect],
    ) -> Attempt<Vec<State>> {
        self.spend((words.len() + assignments.len()) / WORDS_PER_STEP);
        let start = self.state.clone();
        self.state.status = Truth::Yes;
        let (mut args, arrays) = self.expand_command(words)?;
        self.state.forget_last_argument();
        let expanded = self.state.clone();
        let Some(word) = self.take_command_word(&mut args) else {
            return self.run_assignments(assignments, redirects);
        };
        if word.is("exec")
            && args.is_empty()
            && !self.state.definitions.functions.contains_key(&b"exec"[..])
        {
            self.assign_before(redirects, |shell| shell.run_assignments_apart(assignments))?;
            return self.redirect_for_good(redirects);
        }
        let settings =
            self.assign_before(redirects, |shell| shell.run_assignments_apart(assignments))?;
        self.state.status = start.status.join(self.state.status);
        let mut ends = self.with_redirects(redirects, |shell| {
            Ok(shell.with_settings(&settings, &word, |shell| shell.dispatch(&word, &args, &arrays)))
        });
        if start.descriptors != expanded.descriptors {
            ends.iter_mut().for_each(|end| self.close_substitutions(&start, &expanded, end));
        }
        self.remember_last_argument(&word, &args, &mut ends);
        Ok(ends)
    }

    /// Removes the word that names the command. Each loose one that may be first gets a run.
    pub(in crate::shell) fn take_command_word(&mut self, args: &mut Vec<Arg>) -> Option<Arg> {
        if args.first().is_some_and(|first| !first.loose) {
            return Some(args.remove(0));
        }
        self.as_program("", |call| Ok(call.take_first(args))).flatten()
    }

    fn run_assignments(
        &mut self,
        assignments: &[Assignment],
        redirects: &[Redirect],
    ) -> Attempt<Vec<State>> {
        self.assign_before(redirects, |shell| {
            assignments.iter().try_for_each(|assignment| shell.assign(assignment))
        })?;
        if redirects.is_empty() {
            return Ok(vec![self.state.clone()]);
        }
        Ok(self.with_redirects(redirects, |shell| {
            if assignments.is_empty() && shell.may(Difference::RunsCatForNothing) {
                let input = shell.read_rest(0);
                shell.print(if input.is_empty() { input } else { Text::any() });
            } else if assignments.is_empty()
                && is_lone_input(redirects)
                && shell.follows_output()
                && shell.choose(2) == 1
            {
                // As the last command of a text that a substitution runs, it prints the file.
                let input = shell.read_rest(0);
                shell.print(input);
            }
            Ok(shell.finish(Truth::Maybe))
        }))
    }

    /// Bash assigns and then redirects. Other shells redirect first: with the variables as they were,
    /// and even if an assignment then fails.
    fn assign_before<T>(
        &mut self,
        redirects: &[Redirect],
        assign: impl FnOnce(&mut Self) -> Attempt<T>,
    ) -> Attempt<T> {
        if !self.may(Difference::RedirectsFirst) || redirects.is_empty() {
            return assign(self);
        }
        let earlier = Rc::clone(&self.state.variables);
        let outcome = assign(self);
        self.doubt_changes_since(&earlier);
        if outcome.is_err() {
            let ends = self.with_redirects(redirects, |_| Err(Aborted));
            self.may_end_in(ends);
        }
        outcome
    }

    /// Works out the assignments in front of a command, and leaves the shell's variables alone.
    fn run_assignments_apart<'a>(
        &mut self,
        assignments: &'a [Assignment],
    ) -> Attempt<Vec<(&'a str, Variable)>> {
        if assignments.is_empty() {
            return Ok(Vec::new());
        }
        let frame = self.state.variables.frames.len();
        self.state.variables_mut().enter(false);
        let mut settings = Vec::new();
        let outcome = assignments.iter().try_for_each(|assignment| {
            let name = assignment.name.as_str();
            if self.variable(name).nature == Nature::Readonly {
                return self.expand_assigned(&assignment.value).map(|_| self.may_abort());
            }
            self.state.variables_mut().hide(name, frame);
            self.assign(assignment)?;
            // Attributes such as `-i` apply here only in some cases.
            let Variable { value, nature, .. } = self.variable(name);
            let is_plain = nature == Nature::Plain && !value.is_array();
            let value = if is_plain { value } else { Value::Unknown };
            settings.push((name, Variable::exported(value)));
            Ok(())
        });
        self.state.variables_mut().leave();
        outcome.map(|()| settings)
    }

    fn with_settings(
        &mut self,
        settings: &[(&str, Variable)],
        word: &Arg,
        body: impl FnOnce(&mut Self) -> Attempt<Vec<State>>,
    ) -> Vec<State> {
        if settings.is_empty() {
            return self.gather(body);
        }
        let name = word.as_str().unwrap_or_default();
        let is_function = self.state.definitions.functions.contains_key(name.as_bytes());
        let runs_code = matches!(name, "eval" | "." | "source" | "builtin" | "exec")
            || (name == "command" || is_function) && self.may(Difference::StayInsideFunctions);
        // For code that they run themselves, the other shells may not export them.
        let exported = Truth::from(
            !self.may(Difference::AssignmentsStayInside) || !runs_code || self.decide(Truth::Maybe),
        );
        let variables = self.state.variables_mut();
        let frame = variables.frames.len();
        variables.enter(false);
        for (name, variable) in settings {
            variables.hide(name, frame);
            variables.put(name, Some(Variable { exported, ..variable.clone() }));
        }
        let may_stay = builtins::is_declaration(name.as_bytes())
            || self.may(Difference::AssignmentsStay)
                && (is_function || builtins::is_special(name.as_bytes()));
        let mut ends = self.gather(body);
        let mut exits: Vec<State> = ends.iter().filter_map(exit_from_inside).collect();
        for end in &mut ends {
            let inside = Rc::clone(&end.variables);
            end.variables_mut().leave();
            for (name, given) in settings {
                let last = self.variable_in(&inside, name);
                if may_stay || last != *given {
                    let both = [self.variable_in(&end.variables, name), last];
                    end.variables_mut().put(name, Some(Variable::join(&both, false)));
                }
            }
        }
        ends.append(&mut exits);
        ends
    }

    fn dispatch(&mut self, word: &Arg, args: &[Arg], arrays: &Elements) -> Attempt<Vec<State>> {
        let functions = &self.state.definitions.functions;
        match word.known().and_then(|name| functions.get(name)).cloned() {
            Some(function) => Ok(self.call_function(&function, args)),
            None => {
                if let Some(name) = word.as_str()
                    && self.setting(&["BASH_FUNC_", name, "%%"].concat()).is_some()
                {
                    self.unknown(
                        Reason::Code,
                        format!("{name} is a function from the environment"),
                    );
                }
                self.run_builtin_or_program(word, args, arrays)
            }
        }
    }

    pub(in crate::shell) fn run_builtin_or_program(
        &mut self,
        word: &Arg,
        args: &[Arg],
        arrays: &Elements,
    ) -> Attempt<Vec<State>> {
        let name = word.as_str().unwrap_or_default();
        let Some(builtin) = builtins::find(name) else { return Ok(self.run_program(word, args)) };
        if self.may_lack(name, args) {
            self.may_leave(Flow::Next, Truth::No);
            self.may_abort();
        }
        let (status, is_vital) = match builtin {
            Builtin::Plain(run) => (run(self, name, args), matches!(name, "shift" | "set")),
            Builtin::Declaration => (builtins::declare(self, name, args, arrays), true),
            Builtin::Code(run) => return run(self, name, args),
        };
        // The other shells may give up when one of these fails.
        if is_vital && status != Truth::Yes && self.may(Difference::ErrorsAreFatal) {
            self.may_abort();
        }
        Ok(self.finish(status))
    }

    /// Whether a shell that may be running lacks this builtin, or one of these options.
    fn may_lack(&self, name: &str, args: &[Arg]) -> bool {
        let has_option = |letters: &[u8]| {
            let options = args.iter().filter(|arg| arg.starts_with("-"));
            options.flat_map(|arg| arg.outline()).any(|letter| letters.contains(letter))
        };
        let has_no_name = || args.iter().all(|arg| arg.loose || arg.may_start_with_dash());

        self.may(match name {
            "mapfile" | "readarray" => Difference::LacksMapfile,
            "read" if has_option(b"iN") => Difference::LacksMapfile,
            "shopt" => Difference::LacksBashOptions,
            "read" if has_option(b"anp") => Difference::LacksBashOptions,
            "export" if has_option(b"fn") => Difference::LacksBashOptions,
            "source" | "declare" | "typeset" | "let" | "pushd" | "popd" | "builtin" => {
                Difference::LacksBashBuiltins
            }
            "read" if has_option(b"dstu") || has_no_name() => Difference::LacksBashBuiltins,
            "printf" if has_option(b"v") => Difference::LacksBashBuiltins,
            _ => return false,
        })
    }
}
