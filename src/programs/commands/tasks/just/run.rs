//! Running recipes.

use std::collections::BTreeSet;

use super::evaluate::{Just, Scope};
use super::tree::{Dependency, Expression, Recipe};
use crate::programs::commands::tasks::files::{not_followed, not_found, refuse};
use crate::programs::commands::tasks::script::{in_file, in_shell, interpreter_of};
use crate::programs::commands::tasks::{ascend, descend, in_any_order, variable, word};
use crate::programs::framework::common::surroundings::under;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop};
use crate::value::{Arg, Text};

const ATTRIBUTES: &str = "confirm default doc dragonfly env exit-message extension freebsd group linux
    macos metadata netbsd no-cd no-exit-message no-quiet openbsd parallel positional-arguments private
    script unix windows working-directory";

/// The recipes that have run, with their arguments.
type Ran = BTreeSet<(String, Vec<Text>)>;

impl<'j> Just<'j> {
    /// Each recipe takes as many of the words after it as it can.
    pub(super) fn run_words(&mut self, call: &mut Call, mut words: &[Arg]) -> Outcome {
        let mut ran = Ran::new();
        if words.is_empty() {
            let recipe =
                self.recipe(call, self.justfile.default.as_deref().unwrap_or("a first recipe"))?;
            return self.run(call, recipe, &[], &mut ran);
        }

        while let [name, rest @ ..] = words {
            let name = word(call, name)?;
            let recipe = self.recipe(call, name)?;
            let takes_all = recipe.parameters.iter().any(|parameter| parameter.is_variadic);
            let (args, rest) = rest.split_at(if takes_all {
                rest.len()
            } else {
                rest.len().min(recipe.parameters.len())
            });
            if args.iter().any(|arg| arg.loose) {
                return Err(Stop::value("just gets an argument that is only known at run time"));
            }

            self.run(call, recipe, &args.iter().map(Text::from).collect::<Vec<_>>(), &mut ran)?;
            words = rest;
        }
        Ok(())
    }

    fn recipe(&self, call: &mut Call, name: &str) -> Outcome<&'j Recipe> {
        let name = self.justfile.aliases.get(name).map_or(name, String::as_str);
        self.justfile.recipes.get(name).ok_or_else(|| {
            // The run with the command's own version of the file has it.
            let is_outdated = call.was_written(&self.justfile.path);
            if is_outdated && !self.justfile.is_on("fallback") {
                Stop::Done
            } else {
                not_found(call, name)
            }
        })
    }

    fn run(&mut self, call: &mut Call, recipe: &Recipe, args: &[Text], ran: &mut Ran) -> Outcome {
        let key = (recipe.name.clone(), args.to_vec());
        if ran.contains(&key) {
            return Ok(());
        }
        if let Some(other) = recipe.attributes.iter().find(|own| !is_among(&own.name, ATTRIBUTES)) {
            refuse(call, format_args!("[{}]", other.name));
        }

        descend(call)?;
        let outcome = self.bind(call, recipe, args).and_then(|(scope, positional)| {
            self.run_dependencies(call, recipe, &recipe.before, &scope, ran)?;
            self.run_body(call, recipe, &scope, &positional)?;
            self.run_dependencies(call, recipe, &recipe.after, &scope, &mut Ran::new())
        });
        ascend(call);

        // Two texts with holes may differ, however alike they look.
        ran.extend(args.iter().all(|arg| arg.known().is_some()).then_some(key));
        outcome
    }

    /// Gives the recipe's scope, and the words for `$1` and on.
    fn bind(
        &mut self,
        call: &mut Call,
        recipe: &Recipe,
        args: &[Text],
    ) -> Outcome<(Scope, Vec<Arg>)> {
        let mut scope = Scope { parameters: Vec::new(), env: self.exported() };
        let (mut positional, mut exported) = (Vec::new(), Vec::new());

        for (index, parameter) in recipe.parameters.iter().enumerate() {
            let given =
                args.iter().skip(index).take(if parameter.is_variadic { args.len() } else { 1 });
            let mut values: Vec<Text> = given.cloned().collect();
            match &parameter.default {
                Some(default) if values.is_empty() => {
                    values.push(self.evaluate(call, default, &scope)?)
                }
                None if values.is_empty() && !parameter.is_variadic => return Err(Stop::Done),
                _ => {}
            }

            let value = Text::joined(&values, b" ");
            positional.extend(values.into_iter().map(|value| call.arg(value)));
            exported.extend(
                (parameter.is_exported || self.justfile.is_on("export"))
                    .then(|| variable(&parameter.name, &value)),
            );
            scope.parameters.push((parameter.name.clone(), value));
        }
        scope.env.extend(exported);

        // Versions differ in which of two such settings wins, and in what else sees it.
        for attribute in recipe.attributes.iter().filter(|own| own.name == "env") {
            if let [name, value] = attribute.values.as_slice() {
                let is_also_set = self.env(&scope).iter().any(|(own, _)| own == name);
                scope.env.push(variable(
                    name,
                    if is_also_set { Text::any() } else { value.as_str().into() },
                ));
            }
        }
        Ok((scope, positional))
    }

    fn run_dependencies(
        &mut self,
        call: &mut Call,
        of: &Recipe,
        dependencies: &[Dependency],
        scope: &Scope,
        ran: &mut Ran,
    ) -> Outcome {
        let mut runs = Vec::new();
        for dependency in
            dependencies.iter().filter(|_| !self.skips_dependencies).collect::<Vec<_>>()
        {
            runs.push((
                self.recipe(call, &dependency.recipe)?,
                self.evaluate_all(call, &dependency.args, scope)?,
            ));
        }

        if of.attribute("parallel").is_some() {
            return in_any_order(call, &runs, |call, (recipe, args)| {
                self.run(call, recipe, args, &mut ran.clone())
            });
        }
        runs.iter().try_for_each(|(recipe, args)| self.run(call, recipe, args, ran))
    }

    fn run_body(
        &mut self,
        call: &mut Call,
        recipe: &Recipe,
        scope: &Scope,
        args: &[Arg],
    ) -> Outcome {
        let has_positional = self.justfile.is_on("positional-arguments")
            || recipe.attribute("positional-arguments").is_some();
        let args = if has_positional { args } else { &[] };
        let directory = match (recipe.attribute("no-cd"), recipe.attribute("working-directory")) {
            (Some(_), _) => self.start.clone(),
            (_, Some([below])) if below.starts_with('/') => below.as_str().into(),
            (_, Some([below])) => self.directory.child(below.as_str()),
            _ => self.directory.clone(),
        };

        if recipe.attribute("script").is_some()
            || recipe.lines.first().is_some_and(|first| starts_with(first, "#!"))
        {
            return self.run_script(call, recipe, scope, args, &directory);
        }
        let after = if has_positional {
            [&[call.arg(recipe.name.as_str())], args].concat()
        } else {
            Vec::new()
        };

        let mut lines = recipe.lines.iter();
        while let Some(line) = lines.next() {
            if self.justfile.is_on("ignore-comments") && starts_with(line, "#") {
                continue;
            }
            let command = self.command(call, line, &mut lines, scope)?;
            if !self.is_dry && !command.is_empty() {
                call.chdir(&directory);
                let spawn = in_shell(call, &self.shell, &command, &after, &self.env(scope));
                call.spawn(spawn);
            }
        }
        Ok(())
    }

    /// A line with those that it goes on in, and without its `@` and `-`.
    fn command<'l>(
        &mut self,
        call: &mut Call,
        first: &'l [Expression],
        more: &mut impl Iterator<Item = &'l Vec<Expression>>,
        scope: &Scope,
    ) -> Outcome<Text> {
        let marks = ["@-", "-@", "@", "-"]
            .into_iter()
            .find(|marks| starts_with(first, marks))
            .unwrap_or_default();
        let (mut command, mut next) = (Text::default(), Some(first));

        while let Some(line) = next.take() {
            let mut parts = self.evaluate_all(call, line, scope)?;
            if let (Some(start), Some(Expression::Literal(text))) =
                (parts.first_mut(), line.first())
            {
                *start = if std::ptr::eq(line, first) {
                    &text[marks.len()..]
                } else {
                    text.trim_start()
                }
                .into();
            }
            if let Some(end) = parts.last_mut()
                && let Some(cut) = end.strip_suffix("\\")
            {
                (*end, next) = (cut, more.next().map(Vec::as_slice));
            }
            command.push_text(&Text::joined(&parts, b""));
        }
        Ok(command)
    }

    fn run_script(
        &mut self,
        call: &mut Call,
        recipe: &Recipe,
        scope: &Scope,
        args: &[Arg],
        directory: &Text,
    ) -> Outcome {
        let mut code = Text::default();
        for line in &recipe.lines {
            code.push_text(&Text::joined(&self.evaluate_all(call, line, scope)?, b""));
            code.push_bytes("\n");
        }

        let interpreter = match recipe.attribute("script") {
            None => interpreter_of(&code).ok_or_else(|| not_followed(call, "this #! line"))?,
            Some([]) => self
                .setting(call, "script-interpreter")?
                .unwrap_or_else(|| vec!["sh".into(), "-eu".into()]),
            Some(words) => words.iter().map(|word| word.as_str().into()).collect(),
        };
        if !self.is_dry {
            let extension = recipe
                .attribute("extension")
                .and_then(<[String]>::first)
                .map_or("", String::as_str);
            // The script itself is gone afterwards, but not its directory.
            if let Some(scripts) = under(call, "XDG_RUNTIME_DIR", "just") {
                call.create_dirs(&scripts);
            }

            call.chdir(directory);
            let spawn = in_file(call, &interpreter, &code, extension, args, &self.env(scope));
            call.spawn(spawn);
        }
        Ok(())
    }
}

fn starts_with(line: &[Expression], start: &str) -> bool {
    matches!(line.first(), Some(Expression::Literal(text)) if text.starts_with(start))
}
