//! The module `child_process`.

use super::paths;
use super::properties::{has_only, option};
use super::strings::is_utf8;
use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::scripting::library::processes::Child;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::value::Truth;

const OPTIONS: &str = "cwd encoding env input killSignal maxBuffer shell stdio timeout windowsHide";

pub(super) fn function(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    let function = name.strip_prefix("child_process.")?;
    let (is_promised, function) =
        function.strip_prefix("promises.").map_or((false, function), |it| (true, it));
    let (is_sync, function) =
        function.strip_suffix("Sync").map_or((false, function), |it| (true, it));

    let mut given = arguments.plain()?.to_vec();
    let callback = given.pop_if(|last| matches!(last.only(), Some(Atom::Function(_))));
    let mut given = given.into_iter().peekable();
    let program = given.next()?;
    let is_list = |value: &Value| {
        value
            .atoms()
            .iter()
            .all(|atom| matches!(atom, Atom::Container(id) if machine.shape(*id) == Shape::List))
    };
    let words = given.next_if(|value| function != "exec" && is_list(value));
    let options = given.next().unwrap_or_else(Value::none);
    (given.next().is_none() && has_only(machine, &options, OPTIONS)).then_some(())?;

    let [cwd, encoding, env, shell, stdio] =
        ["cwd", "encoding", "env", "shell", "stdio"].map(|name| option(machine, &options, name));
    let mut line = Members::exact(vec![program]);
    line.append(words.map_or(Members::exact(Vec::new()), |words| machine.members(&words)));
    let line = machine.container(Shape::List, line);
    let (command, in_shell) = match (function, shell.only()?) {
        ("exec" | "execFile" | "spawn", Atom::Str(_)) => {
            let code = machine.joined(&line, &Value::str(" "));
            (machine.list_of([shell.clone(), Value::str("-c"), code]), Truth::No)
        }
        ("exec", Atom::None | Atom::Bool(_)) | ("execFile" | "spawn", Atom::Bool(true)) => {
            (machine.joined(&line, &Value::str(" ")), Truth::Yes)
        }
        ("execFile" | "spawn", Atom::None | Atom::Bool(false)) => (line, Truth::No),
        _ => return None,
    };

    let runs_beside = !(is_sync || is_promised && arguments.is_awaited);
    let (cwd, redirected) = (paths::file(machine, &cwd), redirected(machine, &stdio));
    let child = Child { command, in_shell, cwd, env, redirected, runs_beside };
    let printed = machine.run_child(&child);
    if let Some(callback) = callback {
        machine.later(|machine| machine.call_back(&callback, [(); 3].map(|()| Value::data())));
    }

    Some(match function {
        _ if is_promised => Value::data().promised(),
        _ if !is_sync => Value::library("child"),
        "exec" | "execFile" if stdio.is_none() && is_utf8(&encoding) => printed,
        "exec" | "execFile" if stdio.is_none() && encoding.is_none() => {
            Value::object("buffer", printed)
        }
        _ => Value::data(),
    })
}

/// The descriptors after standard input for which `stdio` may give a file.
fn redirected(machine: &mut Machine, stdio: &Value) -> Vec<u32> {
    let is_mode = |atom: &Atom| matches!(atom, Atom::None | Atom::Null | Atom::Str(_));
    let streams = machine.members(&stdio.filter(|atom| !is_mode(atom)));
    let may_be_file =
        |descriptor: &u32| !streams.at(Some(i64::from(*descriptor))).atoms().iter().all(is_mode);
    let count = if streams.is_exact { streams.values.len() } else { MAX_SCRIPT_CANDIDATES };
    (1..).take(count).filter(may_be_file).collect()
}
