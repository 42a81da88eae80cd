//! Defining variables and looking them up.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::lines::{Assignment, Operator, split_assignment, trim};
use super::options::Invocation;
use super::{Make, builtin, words};
use crate::programs::Outcome;
use crate::programs::framework::common::words::is_among;
use crate::value::Text;
use crate::work;

/// Where a value comes from. A later one wins over an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Default,
    Environment,
    File,
    EnvironmentOverride,
    CommandLine,
    Override,
    Automatic,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub value: Text,
    /// The value is expanded each time that it is used.
    pub is_recursive: bool,
    pub origin: Origin,
    /// For a target: it is added to the value from further out.
    pub appends: bool,
    /// What `export`, `unexport` or the environment has said of it.
    pub is_exported: Option<bool>,
}

impl Variable {
    pub fn simple(value: impl Into<Text>, origin: Origin) -> Self {
        Self { value: value.into(), is_recursive: false, origin, appends: false, is_exported: None }
    }
}

/// `None` is left by `undefine`.
pub(super) type Scope = BTreeMap<String, Option<Variable>>;

/// The words in front of an assignment.
#[derive(Clone, Copy, Default)]
pub(super) struct Modifiers {
    pub exports: bool,
    pub overrides: bool,
}

impl Modifiers {
    pub fn origin(self) -> Origin {
        if self.overrides { Origin::Override } else { Origin::File }
    }
}

/// Setting one of these changes how make works in a way that is not followed.
const STEERING: &str =
    ".EXTRA_PREREQS .LIBPATTERNS GNUMAKEFLAGS GPATH MAKEFILES MAKELEVEL MAKEOVERRIDES";

impl Make<'_, '_, '_> {
    pub(super) fn define_own_variables(&mut self, invocation: &Invocation) -> Outcome {
        let level = self.call.setting("MAKELEVEL").unwrap_or_else(|| "0".into());
        let flags = if self.flags.has_any { Text::any() } else { Text::default() };
        let own = [
            ("SHELL", "/bin/sh".into(), Origin::Default),
            (".SHELLFLAGS", "-c".into(), Origin::Default),
            ("MAKE_COMMAND", self.call.name.into(), Origin::Default),
            ("MAKELEVEL", level, Origin::Environment),
            ("MAKEFLAGS", flags.clone(), Origin::File),
            ("MFLAGS", flags, Origin::Environment),
            ("CURDIR", invocation.directory.clone(), Origin::File),
            (".DEFAULT_GOAL", Text::default(), Origin::File),
            ("MAKEFILE_LIST", Text::default(), Origin::File),
        ];
        for (name, value, origin) in own {
            self.globals.insert(name.to_owned(), Some(Variable::simple(value, origin)));
        }

        if self.call.setting("MAKE").is_none() {
            let command = Variable::simple("$(MAKE_COMMAND)", Origin::Default);
            self.define("MAKE", Variable { is_recursive: true, ..command });
        }
        if !invocation.goals.is_empty() {
            self.define(
                "MAKECMDGOALS",
                Variable::simple(Text::joined(&invocation.goals, b" "), Origin::Default),
            );
        }
        let directory = Variable::simple(&invocation.first_directory, self.origin_of_environment());
        self.globals
            .insert("PWD".to_owned(), Some(Variable { is_exported: Some(true), ..directory }));

        self.assign_from_command_line(&invocation.flags.assignments)
    }

    pub(super) fn assign_from_command_line(&mut self, assignments: &[Text]) -> Outcome {
        for assignment in assignments.iter().filter_map(split_assignment) {
            if let Some(name) = self.assign(&assignment, Origin::CommandLine)? {
                let passed =
                    self.global(&name).filter(|variable| variable.origin == Origin::CommandLine);
                self.progress.overrides.extend(passed.map(|variable| (name, variable)));
            }
        }
        Ok(())
    }

    pub(super) fn all_scopes(&self) -> impl Iterator<Item = &Scope> {
        self.scopes.iter().map(AsRef::as_ref).chain([&self.globals])
    }

    pub(super) fn global(&mut self, name: &str) -> Option<Variable> {
        work::charge(4 * work::LOOKUP);
        if let Some(defined) = self.globals.get(name) {
            return defined.clone();
        }
        if let Some(value) = self.call.setting(name) {
            let variable = Variable::simple(value, self.origin_of_environment());
            return Some(Variable { is_recursive: true, is_exported: Some(true), ..variable });
        }
        let (mut value, is_recursive) = builtin::variable(name, !self.flags.has('R'))?;
        if name == "ARFLAGS" && self.is_newest() {
            value = "-rv".into();
        }
        Some(Variable { is_recursive, ..Variable::simple(value, Origin::Default) })
    }

    /// The definition in force, and how many of the scopes lie outside it.
    fn definition_within(&mut self, name: &str, depth: usize) -> Option<(Variable, usize)> {
        let mut scopes = self.scopes[..depth].iter().enumerate().rev();
        let own = scopes.find_map(|(outside, scope)| Some((scope.get(name)?.clone()?, outside)));
        own.or_else(|| Some((self.global(name)?, 0)))
    }

    pub(super) fn definition(&mut self, name: &str) -> Option<Variable> {
        if let Some((whole, part)) = part_of_automatic(name) {
            let value = match part {
                b'D' => format!("$(patsubst %/,%,$(dir ${whole}))"),
                _ => format!("$(notdir ${whole})"),
            };
            let variable = Variable::simple(value, Origin::Automatic);
            return Some(Variable { is_recursive: true, ..variable });
        }
        match self.local(name) {
            Some(value) => Some(Variable::simple(value, Origin::Automatic)),
            None => Some(self.definition_within(name, self.scopes.len())?.0),
        }
    }

    fn local(&self, name: &str) -> Option<Text> {
        work::charge(work::SCANNED_BYTE * self.locals.len());
        let find = |name: &str| {
            self.locals.iter().rev().find(|(own, _)| own == name).map(|(_, value)| value)
        };

        match part_of_automatic(name) {
            Some((whole, part)) => Some(words::map(find(whole)?, |word| {
                let (directory, file) = words::split_directory(word);
                Some(if part == b'F' {
                    file
                } else {
                    directory.strip_suffix("/").unwrap_or(".".into())
                })
            })),
            None => find(name).cloned(),
        }
    }

    /// `$(name)`
    pub(super) fn value(&mut self, name: &str) -> Outcome<Text> {
        match self.local(name) {
            Some(value) => Ok(value),
            None => self.value_within(name, self.scopes.len()),
        }
    }

    fn value_within(&mut self, name: &str, depth: usize) -> Outcome<Text> {
        let Some((variable, outside)) = self.definition_within(name, depth) else {
            return Ok(Text::default());
        };
        let outer = match variable.appends {
            true => self.deeper(|make| make.value_within(name, outside))?,
            false => Text::default(),
        };

        let own =
            if variable.is_recursive { self.expand(&variable.value)? } else { variable.value };
        Ok(if outer.is_empty() { own } else { outer.plus(" ").plus(own) })
    }

    /// Sets a global variable, unless its value has a stronger origin.
    pub(super) fn define(&mut self, name: &str, variable: Variable) {
        let old = self.global(name);
        if old.as_ref().is_some_and(|old| old.origin > variable.origin) {
            return;
        }
        if let Some(set) = &mut self.set_in_recipe {
            set.push(name.to_owned());
        }
        let is_exported = old.and_then(|old| old.is_exported);
        self.globals.insert(name.to_owned(), Some(Variable { is_exported, ..variable }));
    }

    pub(super) fn set_exported(&mut self, name: &str, is_exported: bool) {
        if name == "MAKEFLAGS" && !is_exported || self.set_in_recipe.is_some() {
            self.refuse(format_args!("this way to export {name}"));
        }
        let variable = self.global(name).unwrap_or_else(|| Variable::simple("", Origin::File));
        self.globals
            .insert(name.to_owned(), Some(Variable { is_exported: Some(is_exported), ..variable }));
    }

    pub(super) fn variable_name(&mut self, written: &Text) -> Outcome<Option<String>> {
        let name = trim(&self.expand(written)?).as_str().map(str::to_owned);
        match &name {
            None => self.refuse_value("the name of a variable"),
            Some(name) if is_among(name, STEERING) => self.refuse(name),
            Some(_) => {}
        }
        Ok(name)
    }

    /// Gives the variable's name.
    pub(super) fn assign(
        &mut self,
        assignment: &Assignment,
        origin: Origin,
    ) -> Outcome<Option<String>> {
        let Some(name) = self.variable_name(&assignment.name)? else { return Ok(None) };
        if name == "MAKEFLAGS" {
            return self.add_flags(&assignment.value).map(|()| None);
        }

        let old = self.global(&name);
        if let Some(variable) = self.assigned(assignment, old, origin)? {
            self.define(&name, variable);
        }
        Ok(Some(name))
    }

    /// What an assignment makes of the variable `old`, if it changes that.
    fn assigned(
        &mut self,
        assignment: &Assignment,
        old: Option<Variable>,
        origin: Origin,
    ) -> Outcome<Option<Variable>> {
        let Assignment { operator, value, .. } = assignment;
        let recursive =
            |value: Text| Variable { is_recursive: true, ..Variable::simple(value, origin) };

        Ok(match (operator, old) {
            (Operator::Shell, _) if self.is_old() => None,
            (Operator::PosixSimple, _) if self.is_old() => {
                self.refuse("::= in make 3.81");
                None
            }
            (Operator::IfUnset, Some(_)) => None,
            (Operator::Simple | Operator::PosixSimple, _) => {
                Some(Variable::simple(self.expand(value)?, origin))
            }
            (Operator::Shell, _) => {
                let command = self.expand(value)?;
                Some(recursive(self.shell_output(&command, false)?))
            }
            (Operator::Append, Some(old)) => {
                let more = if old.is_recursive { value.clone() } else { self.expand(value)? };
                let is_gap_kept = !old.value.is_empty() && (!more.is_empty() || self.is_old());
                let value = old.value.plus(if is_gap_kept { " " } else { "" }).plus(more);
                Some(Variable { value, origin, ..old })
            }
            _ => Some(recursive(value.clone())),
        })
    }

    /// An assignment that holds for one target, whose variables are `scope`.
    pub(super) fn assign_in(
        &mut self,
        scope: &mut Rc<Scope>,
        assignment: &Assignment,
        modifiers: Modifiers,
    ) -> Outcome {
        let Some(name) = self.variable_name(&assignment.name)? else { return Ok(()) };
        if name == "MAKEFLAGS" || name == "VPATH" {
            self.refuse(format_args!("{name} for one target"));
        }
        let (own, global) = (scope.get(&name).cloned().flatten(), self.global(&name));
        let appends =
            assignment.operator == Operator::Append && own.as_ref().is_none_or(|own| own.appends);
        let old = if assignment.operator == Operator::IfUnset {
            own.clone().or(global.clone())
        } else {
            own.clone()
        };

        self.scopes.push(Rc::clone(scope));
        let assigned = self.assigned(assignment, old, modifiers.origin());
        self.scopes.pop();

        let given = global.filter(|global| {
            matches!(global.origin, Origin::CommandLine | Origin::EnvironmentOverride)
        });
        let variable = match (assigned?, given) {
            _ if own.is_some_and(|own| own.origin > modifiers.origin()) => return Ok(()),
            (_, Some(given)) if !modifiers.overrides => given,
            (Some(assigned), _) => Variable { appends, ..assigned },
            (None, _) if modifiers.exports => {
                self.refuse("export with ?= for one target");
                return Ok(());
            }
            (None, _) => return Ok(()),
        };
        let is_exported = modifiers.exports.then_some(true);
        Rc::make_mut(scope).insert(name, Some(Variable { is_exported, ..variable }));
        Ok(())
    }
}

/// Takes a name such as `@D` apart.
fn part_of_automatic(name: &str) -> Option<(&str, u8)> {
    match name.as_bytes() {
        [b'@' | b'%' | b'*' | b'<' | b'?' | b'^' | b'+', part @ (b'D' | b'F')] => {
            Some((&name[..1], *part))
        }
        _ => None,
    }
}
