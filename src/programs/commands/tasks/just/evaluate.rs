//! Settings, variables and expressions.

use std::collections::BTreeMap;

use super::justfile::Justfile;
use super::tree::{Comparison, Expression};
use crate::programs::commands::tasks::files::{self, not_followed};
use crate::programs::commands::tasks::script::in_shell;
use crate::programs::commands::tasks::{Env, ascend, descend, dotenv, variable};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Spawn};
use crate::value::{Arg, Hole, Text, Truth};

/// Constants that are a terminal's escape sequences.
const STYLES: &str =
    "BLACK BLUE BOLD CYAN GREEN HIDE INVERT ITALIC MAGENTA NORMAL RED STRIKETHROUGH
    UNDERLINE WHITE YELLOW";

pub(super) struct Just<'j> {
    pub justfile: &'j Justfile,
    /// Where just was started.
    pub start: Text,
    /// Where recipes and backticks run.
    pub directory: Text,
    pub shell: Vec<Text>,
    pub dotenv: BTreeMap<String, Text>,
    variables: BTreeMap<String, Text>,
    pub is_dry: bool,
    pub skips_dependencies: bool,
}

/// What an expression sees, besides the justfile's variables.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub parameters: Vec<(String, Text)>,
    /// What its commands get, besides the variables of the `.env` file.
    pub env: Env,
}

impl<'j> Just<'j> {
    pub fn new(
        justfile: &'j Justfile,
        start: Text,
        directory: Text,
        overrides: Vec<(String, Text)>,
    ) -> Self {
        Self {
            justfile,
            start,
            directory,
            shell: vec!["sh".into(), "-cu".into()],
            dotenv: BTreeMap::new(),
            variables: overrides.into_iter().collect(),
            is_dry: false,
            skips_dependencies: false,
        }
    }

    /// Works out the settings and every variable, as just does before any recipe.
    pub fn prepare(&mut self, call: &mut Call) -> Outcome {
        if let Some(shell) = self.setting(call, "shell")? {
            self.shell = shell;
        }
        self.load_dotenv(call)?;
        if let Some(below) = self.single_setting(call, "working-directory")? {
            self.directory =
                if below.starts_with("/") { below } else { self.directory.child(below) };
        }

        self.justfile
            .assignments
            .keys()
            .try_for_each(|name| self.variable(call, name, &Scope::default()).map(drop))
    }

    pub fn setting(&mut self, call: &mut Call, name: &str) -> Outcome<Option<Vec<Text>>> {
        let values = self.justfile.settings.get(name);
        values.map(|values| self.evaluate_all(call, values, &Scope::default())).transpose()
    }

    fn single_setting(&mut self, call: &mut Call, name: &str) -> Outcome<Option<Text>> {
        Ok(self.setting(call, name)?.and_then(|mut values| values.pop()))
    }

    fn load_dotenv(&mut self, call: &mut Call) -> Outcome {
        let (path, name) = (
            self.single_setting(call, "dotenv-path")?,
            self.single_setting(call, "dotenv-filename")?,
        );
        let overrides = self.justfile.is_on("dotenv-override");
        if path.is_none()
            && name.is_none()
            && !overrides
            && !self.justfile.is_on("dotenv-load")
            && !self.justfile.is_on("dotenv-required")
        {
            return Ok(());
        }

        let name = name.unwrap_or_else(|| ".env".into());
        let searched =
            files::ancestors(&self.directory).map(|above| files::resolved(&above, &name));
        for path in
            path.map(|path| files::resolved(&self.directory, &path)).into_iter().chain(searched)
        {
            if let Some(mut variables) = dotenv::load(call, &path)? {
                variables.retain(|(name, _)| overrides || call.setting(name).is_none());
                self.dotenv = variables.into_iter().collect();
                break;
            }
        }
        Ok(())
    }

    /// The variables that recipes get from the justfile.
    pub fn exported(&self) -> Env {
        let exports_all = self.justfile.is_on("export");
        let exported = self
            .justfile
            .assignments
            .iter()
            .filter(|(_, (_, is_exported))| exports_all || *is_exported);
        exported.filter_map(|(name, _)| Some(variable(name, self.variables.get(name)?))).collect()
    }

    pub fn env(&self, scope: &Scope) -> Env {
        let from_file = self.dotenv.iter().map(|(name, value)| variable(name, value));
        let unset = self.justfile.unexported.iter().map(|name| (name.clone(), None));
        from_file.chain(unset).chain(scope.env.iter().cloned()).collect()
    }

    fn variable(&mut self, call: &mut Call, name: &str, scope: &Scope) -> Outcome<Text> {
        let parameter =
            scope.parameters.iter().find(|(own, _)| own == name).map(|(_, value)| value);
        if let Some(value) = parameter.or(self.variables.get(name)) {
            return Ok(value.clone());
        }
        let Some((expression, _)) = self.justfile.assignments.get(name) else {
            return match is_among(name.trim_start_matches("BG_"), STYLES) {
                true => Ok(Text::from("\x1b[").plus(Hole::Digits).plus("m")),
                false => Err(not_followed(call, name)),
            };
        };

        let value = self.evaluate(call, expression, &Scope::default())?;
        self.variables.insert(name.to_owned(), value.clone());
        Ok(value)
    }

    pub fn evaluate_all(
        &mut self,
        call: &mut Call,
        expressions: &[Expression],
        scope: &Scope,
    ) -> Outcome<Vec<Text>> {
        expressions.iter().map(|expression| self.evaluate(call, expression, scope)).collect()
    }

    pub fn evaluate(
        &mut self,
        call: &mut Call,
        expression: &Expression,
        scope: &Scope,
    ) -> Outcome<Text> {
        descend(call)?;
        let value = self.evaluate_here(call, expression, scope);
        ascend(call);
        value
    }

    fn evaluate_here(
        &mut self,
        call: &mut Call,
        expression: &Expression,
        scope: &Scope,
    ) -> Outcome<Text> {
        match expression {
            Expression::Literal(text) => Ok(text.as_str().into()),
            Expression::Expanded(text) => Ok(match text.strip_prefix("~/") {
                Some(below) if !below.contains('$') => files::home(call).plus("/").plus(below),
                _ => Text::any(),
            }),
            Expression::Backtick(_) if self.is_dry => Ok(Text::any()),
            Expression::Backtick(code) => {
                Ok(self.output_of(call, &code.as_str().into(), &[], scope))
            }
            Expression::Variable(name) => self.variable(call, name, scope),
            Expression::Concatenation(parts) => {
                Ok(Text::joined(&self.evaluate_all(call, parts, scope)?, b""))
            }
            Expression::Call(name, args) => {
                let args = self.evaluate_all(call, args, scope)?;
                self.apply(call, name, &args, scope)
            }
            Expression::Conditional(comparison, parts) => {
                let [left, right, then, otherwise] = &**parts;
                let are_equal =
                    self.evaluate(call, left, scope)?.equals(&self.evaluate(call, right, scope)?);
                let holds = match comparison {
                    Comparison::Equal => are_equal,
                    Comparison::Different => !are_equal,
                    Comparison::Regex => Truth::Maybe,
                };
                let branch = if decide(call, holds) { then } else { otherwise };
                self.evaluate(call, branch, scope)
            }
            Expression::And(sides) | Expression::Or(sides) => {
                let left = self.evaluate(call, &sides[0], scope)?;
                match (expression, decide(call, left.equals(&Text::default()))) {
                    (Expression::And(_), true) => Ok(Text::default()),
                    (Expression::Or(_), false) => Ok(left),
                    _ => self.evaluate(call, &sides[1], scope),
                }
            }
        }
    }

    /// What a backtick gives.
    pub fn output_of(&self, call: &mut Call, code: &Text, args: &[Arg], scope: &Scope) -> Text {
        call.chdir(&self.directory);
        let spawn = in_shell(call, &self.shell, code, args, &self.env(scope));
        let output = call.spawn(Spawn { capture: true, ..spawn });

        output.strip_suffix("\r\n").or_else(|| output.strip_suffix("\n")).unwrap_or(output)
    }
}

pub(super) fn decide(call: &mut Call, truth: Truth) -> bool {
    truth == Truth::Yes || truth == Truth::Maybe && call.either()
}
