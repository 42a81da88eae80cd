//! Child processes that the code waits for.

use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::python::machine::Machine;
use crate::programs::languages::python::value::{Arguments, Atom, Value};
use crate::programs::{Spawn, Stop};
use crate::value::{Text, Truth};

const KEYWORDS: &str =
    "args capture_output check cwd encoding errors input shell stderr stdin stdout
    text timeout universal_newlines";

impl Machine<'_, '_, '_> {
    pub(super) fn process_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let in_shell = match name {
            "os.system" => Truth::Yes,
            _ if name.starts_with("subprocess.") && arguments.fit(1, KEYWORDS) => {
                arguments.keyword("shell").map_or(Truth::No, |it| it.truth())
            }
            _ => return None,
        };
        let cwd = arguments.keyword("cwd").unwrap_or(Atom::None.into());
        let directories = self
            .targets(&cwd.map(|it| if *it == Atom::None { Atom::str(".") } else { it.clone() }));
        for command in arguments.need(0, "args").atoms() {
            let Some(spawns) = self.spawns(command, in_shell) else {
                self.report(Stop::value(
                    "Python's code runs a command that is only known at run time",
                ));
                continue;
            };
            for directory in &directories {
                let start = self.call.cwd.clone();
                self.call.chdir(directory);
                for spawn in &spawns {
                    self.call.spawn(spawn.clone().with_stdin(Text::any()));
                }
                self.call.cwd = start;
            }
        }
        Some(Value::data())
    }

    fn spawns(&mut self, command: &Atom, in_shell: Truth) -> Option<Vec<Spawn>> {
        let members = match (command, in_shell) {
            (Atom::Str(source), Truth::Yes) => return Some(vec![Spawn::sh(source.known()?)]),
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
            let words: Vec<_> = member.atoms().iter().map(|it| self.call.arg(it.text())).collect();
            let longer = |line: Vec<_>| {
                words.iter().map(move |word| [&line[..], std::slice::from_ref(word)].concat())
            };
            lines = lines.into_iter().flat_map(longer).collect();
        }
        Some(lines.into_iter().filter(|line| !line.is_empty()).map(Spawn::program).collect())
    }
}
