//! Reading and writing variables, including those that the shell keeps itself.

use std::rc::Rc;

use super::Shell;
use super::dialect::Difference;
use super::run::last_argument;
use super::state::{Nature, Opt, Value, Variable, Variables};
use crate::analysis::Reason;
use crate::expansion::edits;
use crate::limits::MAX_CANDIDATES_IN_LOOPS;
use crate::value::{Hole, Item, Text, Truth};

/// Numbers that the shell keeps up to date, whatever is assigned to them.
#[rustfmt::skip]
const COUNTERS: &[&str] = &[
    "RANDOM", "SRANDOM", "BASHPID", "PPID", "UID", "EUID", "SECONDS", "LINENO", "EPOCHSECONDS",
    "BASH_SUBSHELL", "HISTCMD",
];

/// Other variables that the shell keeps up to date.
#[rustfmt::skip]
const RUNNING_VALUES: &[&str] = &[
    "EPOCHREALTIME", "FUNCNAME", "GROUPS", "DIRSTACK", "SHELLOPTS", "BASHOPTS", "BASH_COMMAND",
     "BASH_LINENO", "BASH_ARGV", "BASH_ARGC",
];

/// What zsh keeps up to date, or ties to something else.
#[rustfmt::skip]
const ZSH_RUNNING_VALUES: &[&str] =
    &["MATCH", "match", "MBEGIN", "MEND", "mbegin", "mend", "pipestatus", "USERNAME", "ARGC"];

/// The shell gives these a value when the environment has none.
#[rustfmt::skip]
const PRESET: &[&str] = &[
    "PATH", "SHELL", "TERM", "HOSTNAME", "HOSTTYPE", "OSTYPE", "MACHTYPE", "PS1", "PS2", "PS4",
    "OPTERR", "COLUMNS", "LINES", "COMP_WORDBREAKS",
];

/// A login or the shell sets these, whether or not the environment at hand shows them.
const ALWAYS_SET: &[&str] = &["HOME", "USER", "LOGNAME", "PWD", "OLDPWD"];

/// Assigning to these changes how later commands are read or found.
#[rustfmt::skip]
const STEERING: &[&str] = &[
    "BASH_CMDS", "BASH_ALIASES", "BASH_XTRACEFD", "BASH_COMPAT", "BASH_ARGV0", "POSIXLY_CORRECT",
    "EXECIGNORE", "FUNCNEST", "DIRSTACK", "TMOUT",
];

#[rustfmt::skip]
const ZSH_STEERING: &[&str] = &[
    "argv", "commands", "functions", "aliases", "galiases", "saliases", "options", "nameddirs",
    "NULLCMD", "READNULLCMD", "chpwd_functions", "zshexit_functions", "ARGV0", "STTY",
];

/// Those of the counters that came after bash 3.2.
const NEW_COUNTERS: &[&str] = &["BASHPID", "SRANDOM", "EPOCHSECONDS"];

pub(super) const SOURCE: &str = "BASH_SOURCE";

const DEFAULT_IFS: &str = " \t\n";

pub(super) fn is_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

fn may_be_unset(name: &str) -> bool {
    let is_shells = name.starts_with("BASH") || name.starts_with("ZSH_") || PRESET.contains(&name);
    !is_shells && !ALWAYS_SET.contains(&name)
}

/// The shape of `5.2.15(1)-release`.
fn bash_version() -> Text {
    let numbered = |text: Text, mark| text.plus(Hole::Digits).plus(mark);
    [".", ".", "(", ")-"].into_iter().fold(Text::default(), numbered).plus(Hole::Name)
}

impl Shell<'_, '_> {
    pub(super) fn variable(&self, name: &str) -> Variable {
        self.variable_in(&self.state.variables, name)
    }

    pub(super) fn variable_in(&self, variables: &Variables, name: &str) -> Variable {
        if let Some(variable) = variables.visible.get(name) {
            return variable.clone();
        }
        let inherited = self.inherited(variables, name);
        let exported = inherited.is_some().into();
        let value = match (name, inherited) {
            ("IFS", _) => Value::scalar(DEFAULT_IFS),
            ("OPTIND", _) if !self.may(Difference::StartsAsUserLeftIt) => Value::scalar("1"),
            ("BASH_VERSINFO", _) => {
                let parts = [
                    Hole::Digits,
                    Hole::Digits,
                    Hole::Digits,
                    Hole::Digits,
                    Hole::Name,
                    Hole::Name,
                ];
                Value::list(parts.map(Item::sure).into())
            }
            ("BASH_VERSION", _) => Value::scalar(bash_version()),
            ("OPTIND" | "SHLVL", _) => Value::scalar(Hole::Digits),
            ("PWD" | last_argument::KEY, _) | ("OLDPWD", Some(_)) => Value::Unknown,
            (_, Some(text)) => Value::scalar(text),
            _ if self.world.unseen.emptied.includes(name) && may_be_unset(name) => Value::Unset,
            // An rc file may set any variable without exporting it.
            _ if !variables.is_whole || self.may(Difference::StartsAsUserLeftIt) => Value::Unknown,
            _ if name.starts_with("BASH") || PRESET.contains(&name) => Value::Unknown,
            _ => Value::Unset,
        };
        let nature = if name == "OPTIND" { Nature::Integer } else { Nature::Plain };
        Variable { value, exported, nature }
    }

    pub(super) fn has_utf8_locale(&self) -> bool {
        let mut names =
            ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|it| self.setting(it));
        let is_utf8 = |name: Text| [".UTF-8", ".utf8"].iter().any(|end| name.ends_with(end));
        names.find(|name| !name.is_empty()).is_some_and(is_utf8)
    }

    fn inherited(&self, variables: &Variables, name: &str) -> Option<Text> {
        let value = variables.inherits.then(|| self.world.context.var(name))??;
        Some(value.as_encoded_bytes().into())
    }

    /// The variable's value in this run. It is never a [`Value::OneOf`].
    pub(super) fn value(&mut self, name: &str) -> Value {
        let is_missing = match name {
            SOURCE | "BASH_VERSINFO" | "BASH_VERSION" => self.takes(Difference::LacksBashVariables),
            _ => NEW_COUNTERS.contains(&name) && self.takes(Difference::LacksNewCounters),
        };
        if is_missing {
            return if name == SOURCE {
                Value::Unset
            } else {
                self.setting(name).map_or(Value::Unset, Value::scalar)
            };
        }

        // Once it is unset or local, a counter is an ordinary variable.
        let counts = || {
            let given = self.state.variables.visible.get(name).map(|it| &it.value);
            given.is_none_or(|it| matches!(it, Value::Scalar(text) if text.is_number()))
        };
        if COUNTERS.contains(&name) && !self.may(Difference::LacksCounters) && counts() {
            return Value::scalar(Hole::Digits);
        }
        if name == "_" {
            return self.last_argument();
        }
        if name == "PIPESTATUS" {
            return Value::bag([Item::loose(Hole::Digits)], false);
        }
        let is_zshs = self.may(Difference::OwnVariables) && ZSH_RUNNING_VALUES.contains(&name);
        if is_zshs || RUNNING_VALUES.contains(&name) || COUNTERS.contains(&name) {
            return Value::Unknown;
        }
        if name == "PWD" && !self.state.variables.visible.contains_key(name) {
            return Value::scalar(self.logical_directory());
        }
        let mut variable = self.variable(name);
        if variable.value == Value::Unknown && may_be_unset(name) {
            self.world.unseen.note_read(name);
        }
        let count = variable.value.candidates().len();
        if count == 1 {
            return variable.value;
        }
        let is_repeated = self.world.repeating > 0 && count > MAX_CANDIDATES_IN_LOOPS;
        if is_repeated || !self.can_afford(count) {
            return match Value::join([&variable.value], true) {
                Value::OneOf(_) => Value::Unknown,
                value => value,
            };
        }
        variable.value = variable.value.candidates()[self.choose(count)].clone();
        self.state.variables_mut().put(name, Some(variable.clone()));
        variable.value
    }

    /// `$name`, or `None` if it is unset.
    pub(super) fn text(&mut self, name: &str) -> Option<Text> {
        match self.value(name) {
            Value::Unset => None,
            Value::Scalar(text) => Some(Rc::unwrap_or_clone(text)),
            _ => Some(Text::any()),
        }
    }

    /// A variable that changes behaviour. The promise takes those as unset unless they are seen.
    pub(super) fn setting(&self, name: &str) -> Option<Text> {
        let Some(variable) = self.state.variables.visible.get(name) else {
            return self.inherited(&self.state.variables, name);
        };
        match &variable.value {
            Value::Unset => None,
            Value::Scalar(text) => Some(Text::clone(text)),
            _ => Some(Text::any()),
        }
    }

    /// The field separators, if they are known and each is one byte.
    pub(super) fn separators(&mut self) -> Option<Vec<u8>> {
        let separators = self.text("IFS").unwrap_or(DEFAULT_IFS.into());
        separators.known().filter(|bytes| bytes.is_ascii()).map(<[u8]>::to_vec)
    }

    /// Gives a variable a whole new value. False if it is read-only.
    pub(super) fn set_value(&mut self, name: &str, value: Value) -> bool {
        let mut variable = self.variable(name);
        match variable.nature {
            Nature::Readonly => return false,
            Nature::Unsure => {
                self.unknown(Reason::Value, format!("{name} may be read-only or an integer"));
            }
            _ => {}
        }
        self.note_assignment(name, &value);
        self.spend(value.size() / 16 + self.state.variables.visible.len() / 8);
        variable.exported = variable.exported.or(self.option(Opt::AllExport));
        variable.value = value;
        self.state.variables_mut().put(name, Some(variable));
        true
    }

    /// `name=text`. For an array, that sets its first element.
    pub(super) fn set_text(&mut self, name: &str, text: impl Into<Text>) -> bool {
        let text = text.into();
        if self.variable(name).value.is_array() {
            return self.set_first_element(name, text, false);
        }
        let text = self.convert(name, text);
        self.set_value(name, Value::scalar(text))
    }

    /// What `declare -i`, `-l` or `-u` makes of a text that is assigned.
    pub(super) fn convert(&mut self, name: &str, text: Text) -> Text {
        match self.variable(name).nature {
            Nature::Integer => self.arithmetic_text(&text),
            Nature::Lower => edits::change_case(&text, &Text::default(), false, true),
            Nature::Upper => edits::change_case(&text, &Text::default(), true, true),
            _ => text,
        }
    }

    fn note_assignment(&mut self, name: &str, value: &Value) {
        let may_expand = |item: &Item| {
            !item.text.is_tame() || item.text.outline().iter().any(|byte| b"$`".contains(byte))
        };
        let is_zshs = self.may(Difference::OwnVariables) && ZSH_STEERING.contains(&name);
        if is_zshs
            || STEERING.contains(&name)
            || name == "PS4" && value.items().iter().any(may_expand)
        {
            self.unknown(Reason::Code, format!("{name} changes how the shell runs commands"));
        }
        if matches!(name, "UID" | "EUID" | "PPID" | "SHELLOPTS" | "BASHOPTS" | "BASH_VERSINFO") {
            self.may_abort();
        }
        // Setting it turns `dotglob` on, and unsetting it turns that off.
        if name == "GLOBIGNORE" {
            self.state.options.set(Opt::DotGlob, Truth::Maybe);
        }
        if name == "HISTFILESIZE" && *value != Value::Unset {
            self.truncate_history();
        }
        if name == "OPTIND" {
            self.state.move_getopts(value);
        }
        // Bash takes these as arithmetic, which can assign and run code.
        if let ("RANDOM" | "SRANDOM" | "OPTIND" | "HISTCMD", Value::Scalar(text)) = (name, value) {
            self.arithmetic_text(text);
        }
        if matches!(name, "path" | "cdpath") && self.takes(Difference::OwnVariables) {
            let items = value.items();
            let joined = match items.iter().any(|item| item.loose) {
                true => Text::any(),
                false => Text::joined(items.iter().map(|item| &item.text), b":"),
            };
            self.set_value(&name.to_uppercase(), Value::scalar(joined));
        }
    }

    /// After code that could not be followed, any variable may have been set.
    pub(super) fn expect_unseen_variables(&mut self) {
        if self.state.variables.is_whole {
            self.state.variables_mut().is_whole = false;
        }
    }

    /// Lets each variable that has changed since `earlier` have its old value too.
    pub(super) fn doubt_changes_since(&mut self, earlier: &Rc<Variables>) {
        let later = Rc::clone(&self.state.variables);
        for (name, variable) in later.visible.iter().filter(|_| !Rc::ptr_eq(earlier, &later)) {
            if earlier.visible.get(name) != Some(variable) {
                let both = [self.variable_in(earlier, name), variable.clone()];
                self.state.variables_mut().put(name, Some(Variable::join(&both, false)));
            }
        }
    }

    pub(super) fn is_exported(&self, name: &str) -> Truth {
        let variable = self.variable(name);
        if variable.value.is_array() { Truth::No } else { variable.exported }
    }
}
