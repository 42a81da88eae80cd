//! The environment, and child processes.

use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Machine, Members, Value};
use crate::programs::{Spawn, Stop};
use crate::value::{Hole, Text, Truth, Unit};

/// What the program has assigned to its own environment.
const ASSIGNED: &str = "environment";

/// Variables that the interpreters or their libraries go by.
const SETTINGS: &str = "HOME PATH TMPDIR TEMP TMP OPENSSL_CONF SSLKEYLOGFILE";

/// How a child process is started.
pub struct Child {
    /// One word, a list of words, or code for `sh`.
    pub command: Value,
    pub in_shell: Truth,
    /// These are `None` for the program's own.
    pub cwd: Value,
    pub env: Value,
    /// The descriptors after standard input for which it may be given a file.
    pub redirected: Vec<u32>,
    /// The program goes on while it runs.
    pub runs_beside: bool,
}

impl Machine<'_, '_, '_> {
    /// As the key of a dict, it stands for all variables of the environment.
    pub fn is_environment(atom: &Atom) -> bool {
        atom.is_library("os.environ") || atom.is_library("process.env")
    }

    fn assigned_variables(&mut self) -> usize {
        self.single(ASSIGNED, Shape::Dict, |_| Members::default())
    }

    pub fn environment(&mut self, name: &Value, default: &Value) -> Value {
        let given = name.flat_map(|name| match name.as_str().map(|name| self.call.env(name)) {
            Some(None) => default.clone(),
            Some(Some(text)) if text.is_tame() => Value::outside(text),
            _ => default.or(&Value::data()),
        });
        let assigned = self.assigned_variables();
        given.or(&self.look_up(assigned, name))
    }

    pub fn set_environment(&mut self, name: &Value, value: &Value) {
        let is_setting = |name: &str| {
            let is_own =
                name.starts_with("PYTHON") || name.starts_with("NODE_") && name != "NODE_ENV";
            is_own || is_among(name, SETTINGS)
        };
        if name.as_str().is_none_or(is_setting) {
            self.refuse("a change to its own settings");
        }

        // Node makes a string of it, and a removed variable may be found as the default.
        self.escape(value);
        let value =
            value.map(|atom| if let Atom::Str(_) = atom { atom.clone() } else { Atom::Data });
        let assigned = self.assigned_variables();
        self.store_in(assigned, name, &value);
    }

    /// Gives what the child prints, if that is known.
    pub fn run_child(&mut self, child: &Child) -> Value {
        if child.runs_beside {
            self.later(|this| this.start_child(child));
            return Value::data();
        }
        self.start_child(child)
    }

    fn start_child(&mut self, child: &Child) -> Value {
        let here = |atom: &Atom| {
            if atom.is_missing() == Truth::Yes { Atom::str(".") } else { atom.clone() }
        };
        let directories = self.targets(&child.cwd.map(here));
        let mut printed = Vec::new();

        for command in child.command.atoms().iter().filter(|atom| **atom != Atom::None) {
            let spawns = self.spawns(command, child.in_shell);
            let Some(spawns) = spawns.and_then(|spawns| self.with_environment(spawns, &child.env))
            else {
                let name = self.language().name();
                let message =
                    format!("{name}'s code runs a command that is only known at run time");
                self.report(Stop::value(message));
                printed.push(Value::data());
                continue;
            };
            for directory in &directories {
                let start = self.call.cwd.clone();
                self.call.chdir(directory);
                for spawn in &spawns {
                    let output = self.spawn(Spawn {
                        runs_beside: child.runs_beside,
                        capture: true,
                        unknown_streams: [&[0], &child.redirected[..]].concat(),
                        ..spawn.clone()
                    });
                    let plain = output.as_str().filter(|text| !text.contains('\r'));
                    printed.push(plain.map_or_else(Value::data, Value::str));
                }
                self.call.cwd = start;
            }
        }
        if printed.is_empty() { Value::data() } else { Value::any_of(printed) }
    }

    fn with_environment(&mut self, mut spawns: Vec<Spawn>, env: &Value) -> Option<Vec<Spawn>> {
        let assigned = self.assigned_variables();
        let mut entries = self.entries_of(&Atom::Container(assigned).into());
        let mut inherits = true;
        if env.test(Atom::is_missing) != Truth::Yes {
            let mut given = self.entries_of(env);
            let marker =
                given.iter().position(|it| it.key.only().is_some_and(Self::is_environment));
            inherits = marker.is_some();
            if env.only().is_none() || marker.is_some_and(|at| !given.remove(at).is_sure) {
                return None;
            }
            entries.retain(|_| inherits);
            entries.append(&mut given);
        }

        let mut variables = Vec::new();
        for entry in entries {
            let text =
                entry.value.only().filter(|_| entry.is_sure).map_or_else(Text::any, Atom::text);
            variables.push((entry.key.as_str()?.to_owned(), Some(text)));
        }
        for spawn in &mut spawns {
            spawn.clear_env = !inherits;
            spawn.env.extend(variables.iter().cloned());
        }
        Some(spawns)
    }

    fn spawns(&mut self, command: &Atom, in_shell: Truth) -> Option<Vec<Spawn>> {
        let members = match (command, in_shell) {
            (Atom::Str(source), Truth::Yes) => return Some(vec![shell_code(source)?]),
            (Atom::Str(_) | Atom::Path(_), Truth::No) => vec![command.clone().into()],
            (Atom::Container(_) | Atom::Tuple(_), Truth::No) => {
                Some(self.members(&command.clone().into())).filter(|it| it.is_exact)?.values
            }
            _ => return None,
        };
        let mut lines = vec![Vec::new()];
        for member in &members {
            if lines.len() * member.atoms().len() > MAX_SCRIPT_CANDIDATES
                || !self.spend(lines.len())
            {
                return None;
            }
            let word = |atom: &Atom| {
                let is_interpreter =
                    atom.is_library("sys.executable") || atom.is_library("process.execPath");
                self.call.arg(if is_interpreter { self.call.name.into() } else { atom.text() })
            };
            let words: Vec<_> = member.atoms().iter().map(word).collect();
            let longer = |line: Vec<_>| {
                words.iter().map(move |word| [&line[..], std::slice::from_ref(word)].concat())
            };
            lines = lines.into_iter().flat_map(longer).collect();
        }
        Some(lines.into_iter().filter(|line| !line.is_empty()).map(Spawn::program).collect())
    }
}

/// Numbers and fresh names reach the shell as variables, where nothing keeps those from expanding.
fn shell_code(text: &Text) -> Option<Spawn> {
    if let Some(source) = text.known() {
        return Some(Spawn::sh(source));
    }

    let (mut source, mut env) = (Vec::new(), Vec::new());
    for unit in text.units() {
        match unit {
            Unit::Byte(b'\'' | b'\\' | b'$' | b'`' | b'<' | b'{' | b'~' | b'=') => return None,
            Unit::Byte(byte) => source.push(byte),
            Unit::Hole(hole @ (Hole::Digits | Hole::Fresh(_))) => {
                let name = format!("UNKNOWN_PART_{}", env.len());
                source.extend(format!("${{{name}}}").bytes());
                env.push((name, Some(hole.clone().into())));
            }
            Unit::Hole(_) => return None,
        }
    }
    Some(Spawn { env, ..Spawn::sh(source) })
}
