//! What make gives to the commands that it runs.

use std::collections::BTreeSet;

use super::lines::{first_word, trim};
use super::options::{Flags, escaped_flag};
use super::variables::{Origin, Variable};
use super::{Make, words};
use crate::programs::commands::tasks::script::{in_shell, is_variable_name};
use crate::programs::commands::tasks::{Env, variable};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Outcome, Spawn};
use crate::value::{Hole, Item, Text};
use crate::work;

impl Make<'_, '_, '_> {
    /// An assignment to `MAKEFLAGS`. Whatever its operator, the options so far stay.
    pub(super) fn add_flags(&mut self, written: &Text) -> Outcome {
        let earlier = self.globals.insert("MAKEFLAGS".to_owned(), None);
        let value = self.expand(written);
        self.globals.insert("MAKEFLAGS".to_owned(), earlier.flatten());
        self.define("MAKEFLAGS", Variable::simple(Text::any(), Origin::File));

        let mut added = Flags::default();
        added.read_variable(self.call, &value?)?;
        let only_tunes = added.letters.chars().all(|letter| "BikrRsw".contains(letter));
        if !only_tunes
            || !added.assignments.is_empty()
            || !added.include_directories.is_empty()
            || self.set_in_recipe.is_some()
        {
            self.refuse("what the makefile adds to MAKEFLAGS");
            return Ok(());
        }

        // Before make 4.4, they only count once all is read.
        self.flags.is_parallel |= added.is_parallel;
        let is_late = !added.has('R') || !self.is_newest();
        let letters =
            if is_late { &mut self.progress.late_letters } else { &mut self.flags.letters };
        letters.push_str(&added.letters);
        Ok(())
    }

    /// The variables that differ from make's own environment.
    fn exported(&mut self) -> Outcome<Env> {
        let names: BTreeSet<String> =
            self.all_scopes().flat_map(|scope| scope.keys().cloned()).collect();
        work::charge(4 * work::LOOKUP * names.len());

        let mut env = Env::new();
        for name in names
            .into_iter()
            .filter(|name| !["MAKEFLAGS", "MFLAGS", "MAKELEVEL"].contains(&name.as_str()))
        {
            let own = self.definition(&name);
            let said = own
                .as_ref()
                .and_then(|own| own.is_exported)
                .or_else(|| self.global(&name)?.is_exported);
            let origin = own.map(|own| own.origin);
            let by_default = is_variable_name(&name)
                && name != "SHELL"
                && (origin == Some(Origin::CommandLine)
                    || self.exports_all && origin > Some(Origin::Default));

            let is_unchanged =
                matches!(origin, Some(Origin::Environment | Origin::EnvironmentOverride));
            if origin.is_some() && said.unwrap_or(by_default) {
                if !is_unchanged {
                    env.push(variable(&name, self.value(&name)?));
                }
            } else if name != "SHELL" && self.call.setting(&name).is_some() {
                env.push((name, None));
            }
        }
        Ok(env)
    }

    pub(super) fn recipe_environment(&mut self) -> Outcome<Env> {
        let mut env = self.exported()?;
        env.extend(self.for_inner_makes());
        Ok(env)
    }

    fn for_inner_makes(&mut self) -> Env {
        let mut flags = vec![Text::from(self.flags.letters.as_str())];
        flags.extend(self.flags.is_parallel.then(|| "-j".into()));
        flags.extend(
            self.flags
                .include_directories
                .iter()
                .map(|directory| Text::from("-I").plus(escaped_flag(directory))),
        );
        flags.extend((!self.progress.overrides.is_empty()).then(|| "--".into()));
        for (name, Variable { value, is_recursive, .. }) in &self.progress.overrides {
            let operator = if *is_recursive { "=" } else { ":=" };
            flags.push(escaped_flag(&Text::from(name.as_str()).plus(operator).plus(value)));
        }

        let own_level = self
            .call
            .setting("MAKELEVEL")
            .map_or(Some(0_u32), |level| level.as_str()?.parse().ok());
        let level = own_level
            .map_or(Hole::Digits.into(), |level| Text::from(level.saturating_add(1).to_string()));
        let mut env =
            vec![variable("MAKEFLAGS", Text::joined(&flags, b" ")), variable("MAKELEVEL", level)];
        env.push(variable(
            "MFLAGS",
            if self.flags.has_any { Text::any() } else { Text::default() },
        ));
        env
    }

    /// Make runs a plain command without the usual shell, and so finds even `echo` on the `PATH`.
    pub(super) fn child(&mut self, shell: &[Text], command: &Text, env: &Env) -> Spawn {
        let is_usual = matches!(shell, [program, flags]
            if program.is("/bin/sh") && (flags.is("-c") || flags.is("-ec")));
        let is_direct = is_usual
            && is_among(first_word(command).0.outline(), "echo false kill printf pwd true")
            && !command.outline().iter().any(|byte| b"#;\"*?[]&|<>(){}$`^~!".contains(byte));

        let command = if !is_direct {
            command.clone()
        } else if trim(command).is("pwd") && self.call.is_bsd() {
            // BSD's keeps symlinks, as a shell's does, and GNU's may come first.
            if self.call.either() { "pwd" } else { "pwd -P" }.into()
        } else {
            Text::from("exec ").plus(command)
        };
        in_shell(self.call, shell, &command, &[], env)
    }

    /// The shell and its options, up to the `-c`.
    pub(super) fn shell(&mut self) -> Outcome<Vec<Text>> {
        let mut flags = self.value(".SHELLFLAGS")?;
        if !flags.is("-c") && self.is_old() {
            flags = "-c".into();
        }

        let line = self.value("SHELL")?.plus(" ").plus(flags);
        if line.outline().iter().any(|byte| b"'\"\\".contains(byte)) {
            self.refuse("a quote in SHELL or .SHELLFLAGS");
        }
        let word = |item: Item| if item.loose { Text::any() } else { item.text };
        Ok(words::words(&line).into_iter().map(word).collect())
    }

    /// What `$(shell)` or `!=` gives. Only the first takes more than one newline off the end.
    pub(super) fn shell_output(&mut self, command: &Text, trims_all: bool) -> Outcome<Text> {
        let shell = self.shell()?;
        let env = self.shell_environment(command)?;
        let spawn = self.child(&shell, command, &env);
        let output = self.call.spawn(Spawn { capture: true, ..spawn });

        if output.outline().iter().any(|byte| b"\r\0".contains(byte))
            || !trims_all && output.ends_with("\n\n")
        {
            return Ok(Text::any());
        }
        Ok(words::joined(output.substituted().records(b'\n')))
    }

    /// From make 4.4 on, `$(shell)` gets the exported variables too.
    fn shell_environment(&mut self, command: &Text) -> Outcome<Env> {
        let is_set_and_exported = |variable: &Variable| {
            variable.origin == Origin::CommandLine
                || variable.is_exported.is_some() && variable.origin != Origin::Environment
        };
        work::charge(work::SCANNED_BYTE * self.globals.len());
        let has_exports = self.exports_all
            || self
                .all_scopes()
                .flat_map(|scope| scope.values().flatten())
                .any(is_set_and_exported);
        let starts_make =
            self.flags.has_any && memchr::memmem::find(command.outline(), b"make").is_some();
        if self.is_exporting || !has_exports && !starts_make || !self.is_newest() {
            return Ok(Env::new());
        }

        self.is_exporting = true;
        let env = self.recipe_environment();
        self.is_exporting = false;
        env
    }
}
