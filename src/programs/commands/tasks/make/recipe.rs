//! Running one recipe.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::functions::first_of;
use super::lines::{from, logical_lines};
use super::rules::{Prerequisite, Recipe};
use super::variables::{Origin, Scope, Variable};
use super::{Make, words};
use crate::limits::MAX_SETTLING_ROUNDS;
use crate::programs::commands::tasks::Env;
use crate::programs::commands::tasks::files::not_followed;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Outcome, Stop};
use crate::value::{Item, Text, Truth};
use crate::view::{Follow, Kinds};

const BOURNE_SHELLS: &str = "ash bash dash ksh rksh sh zsh";

/// A recipe with all that its automatic variables are made of.
pub(super) struct Job {
    pub target: Text,
    pub prerequisites: Vec<Prerequisite>,
    pub recipe: Recipe,
    pub stem: Option<Text>,
    pub group: Vec<Item>,
    pub scopes: Vec<Rc<Scope>>,
    /// The target may be out of date.
    pub is_due: bool,
}

impl Make<'_, '_, '_> {
    pub(super) fn run_until_settled(&mut self, jobs: &[Job]) -> Outcome {
        self.call.set_repeating(true);
        let is_settled = (0..MAX_SETTLING_ROUNDS).any(|_| {
            let before = self.call.view_version();
            jobs.iter().for_each(|job| self.run_job(job));
            self.call.view_version() == before || !self.call.all_known_so_far()
        });
        self.call.set_repeating(false);

        is_settled
            .then_some(())
            .ok_or_else(|| Stop::value("make's jobs may keep acting on each other's files"))
    }

    /// Whatever stops the recipe, make may have skipped it, and so goes on.
    pub(super) fn run_job(&mut self, job: &Job) {
        let outer = std::mem::replace(&mut self.scopes, job.scopes.clone());
        self.locals = self.automatic_variables(job);
        self.set_in_recipe = Some(Vec::new());

        if let Err(stop) = self.run_recipe(job) {
            self.call.report(stop);
        }
        self.clean_up(job);

        for name in self.set_in_recipe.take().unwrap_or_default() {
            let is_exported = self.global(&name).and_then(|set| set.is_exported);
            self.globals.insert(
                name,
                Some(Variable { is_exported, ..Variable::simple(Text::any(), Origin::File) }),
            );
        }
        self.locals.clear();
        self.scopes = outer;
    }

    fn automatic_variables(&mut self, job: &Job) -> Vec<(String, Text)> {
        let of_kind = |is_order_only| {
            let needed = job
                .prerequisites
                .iter()
                .filter(move |needed| needed.is_order_only == is_order_only);
            needed.map(|needed| needed.name.clone())
        };
        let mut seen = BTreeSet::new();
        let mut is_first = |name: &Item| {
            !seen.contains(&name.text) && (name.loose || seen.insert(name.text.clone()))
        };
        let distinct: Vec<Item> = of_kind(false).filter(&mut is_first).collect();
        let order_only: Vec<Item> = of_kind(true).filter(&mut is_first).collect();

        let are_all_newer = self.call.kinds(&job.target, Follow::Yes).exists() == Truth::No;
        let newer =
            if are_all_newer { distinct.clone() } else { Item::all_loose(distinct.clone()) };
        let by_suffix = || {
            self.rules.suffixes.iter().find_map(|suffix| job.target.strip_suffix(suffix.outline()))
        };
        let is_default = matches!((&job.recipe, self.rules.recipe_of(&".DEFAULT".into())),
            (Recipe::Lines(own), Some(Recipe::Lines(default))) if Rc::ptr_eq(own, &default));

        let values = [
            ("@", job.target.clone()),
            ("%", Text::default()),
            ("<", if is_default { job.target.clone() } else { first_of(of_kind(false)) }),
            ("^", words::joined(distinct)),
            ("+", words::joined(of_kind(false))),
            ("?", words::joined(newer)),
            ("|", words::joined(order_only)),
            ("*", job.stem.clone().or_else(by_suffix).unwrap_or_default()),
        ];
        values.map(|(name, value)| (name.to_owned(), value)).into()
    }

    fn run_recipe(&mut self, job: &Job) -> Outcome {
        let Recipe::Lines(lines) = &job.recipe else {
            return Err(not_followed(
                self.call,
                format_args!("the built-in rule for {}", job.target),
            ));
        };
        let is_one_shell = self.rules.has(".ONESHELL") && !self.is_old();
        let written =
            if is_one_shell { vec![Text::joined(lines.iter(), b"\n")] } else { lines.to_vec() };

        // All lines are expanded before the first one runs.
        let expanded: Vec<Text> =
            written.iter().map(|line| self.expand(line)).collect::<Outcome<_>>()?;
        // Only for a Bourne shell are the marks taken off the inner lines too.
        let is_verbatim =
            is_one_shell && !is_among(self.value("SHELL")?.basename().outline(), BOURNE_SHELLS);
        let mut env = None;
        for (written, expanded) in written.iter().zip(expanded) {
            let mentions =
                |reference: &[u8]| memchr::memmem::find(written.outline(), reference).is_some();
            let mut always_runs = mentions(b"$(MAKE)") || mentions(b"${MAKE}");

            let lines = if is_verbatim { vec![expanded] } else { logical_lines(&expanded) };

            let mut commands = Vec::new();
            for line in lines {
                let marks =
                    line.outline().iter().take_while(|byte| b" \t@-+".contains(byte)).count();
                let command = from(&line, marks);
                // An unknown part may hold a `+` of its own, on a line of its own.
                always_runs |=
                    line.outline()[..marks].contains(&b'+') || !words::is_inert(&command);
                if always_runs || !self.flags.skips_recipes() {
                    commands.push(command);
                }
            }

            if is_one_shell {
                commands = vec![Text::joined(&commands, b"\n")];
            }
            for command in commands.iter().filter(|command| !command.is_empty()) {
                self.run_command(command, &mut env)?;
            }
        }
        Ok(())
    }

    /// `env` is worked out for the first command of a recipe, and kept for the others.
    fn run_command(&mut self, command: &Text, env: &mut Option<Env>) -> Outcome {
        let shell = self.shell()?;
        let env = match env {
            Some(env) => env,
            None => env.insert(self.recipe_environment()?),
        };
        let spawn = self.child(&shell, command, env);
        self.call.spawn(spawn);
        Ok(())
    }

    /// What make itself does to the targets of a recipe.
    fn clean_up(&mut self, job: &Job) {
        for target in job.group.iter().map(|other| &other.text).chain([&job.target]) {
            if self.rules.phony.holds(target) == Truth::Yes
                || self.flags.has('n') && !self.call.was_written(target)
            {
                continue;
            }
            if self.flags.has('t') {
                self.call.touch(target);
            }

            // It deletes a target that has changed if the recipe fails, or in any case if that is killed.
            let kinds = self.call.kinds(target, Follow::No);
            let is_deleted = kinds.has(Kinds::LINK)
                || self.rules.has(".DELETE_ON_ERROR") && kinds.has(Kinds::FILE);
            if is_deleted && self.call.may_have_changed(target) {
                self.call.remove(target);
            }
        }
    }
}
