//! Builtins that run other code: `eval`, `source`, `exec`, `command` and `builtin`.

use super::{Flags, find, not_followed, unknown_argument};
use crate::programs::Spawn;
use crate::shell::dialect::Difference;
use crate::shell::state::{Flow, State};
use crate::shell::{Attempt, Shell};
use crate::value::{Arg, Text, Truth};
use crate::view::{Follow, Kinds};

fn after_dashes(args: &[Arg]) -> &[Arg] {
    &args[usize::from(args.first().is_some_and(|first| first.is("--")))..]
}

pub(super) fn eval(shell: &mut Shell, name: &str, args: &[Arg]) -> Attempt<Vec<State>> {
    let code = match args.iter().any(|arg| arg.loose) {
        true => Text::any(),
        false => Text::joined(after_dashes(args).iter().map(|arg| &arg.text), b" "),
    };
    Ok(shell.run_text(&code, name))
}

pub(super) fn source(shell: &mut Shell, name: &str, args: &[Arg]) -> Attempt<Vec<State>> {
    let mut args = after_dashes(args).to_vec();
    let Some(file) = shell.take_command_word(&mut args) else { return Ok(shell.finish(Truth::No)) };
    let mut files = vec![file.text.clone()];
    // A bare name is looked for in PATH first.
    if !file.outline().contains(&b'/') {
        let cwd = shell.state.directory.physical.clone();
        let path = shell.setting("PATH").unwrap_or_default();
        let found = path.split(b':').map(|directory| directory.child(&file));
        let mut is_there =
            |path: &Text| shell.world.view.kinds_at(&cwd, path, Follow::Yes).may_be(Kinds::FILE);
        files.extend(found.filter(|path| *path != file.text && is_there(path)));
    }
    let file = shell.pick(files).unwrap_or_default();
    if file.starts_with("/dev/") && shell.may(Difference::SourceSkipsPipes) {
        shell.may_leave(Flow::Next, Truth::Yes);
    }
    Ok(shell.run_file(&file, Some(args.as_slice()).filter(|args| !args.is_empty()), name))
}

pub(super) fn exec(shell: &mut Shell, name: &str, args: &[Arg]) -> Attempt<Vec<State>> {
    // Under another name, a program may be another program.
    let flags = Flags::parse(args, "c").filter(|flags| !flags.operands.is_empty());
    let Some(flags) = flags else {
        let status = not_followed(shell, name);
        return Ok(shell.finish(status));
    };
    let spawn = Spawn { clear_env: flags.has("c"), ..Spawn::program(flags.operands.to_vec()) };
    let cwd = shell.state.directory.physical.clone();
    let output = shell.run_child(&spawn, &cwd, shell.span);
    shell.print(output);
    if flags.operands.iter().all(|operand| operand.loose) {
        shell.may_leave(Flow::Next, Truth::Yes);
    }
    shell.state.flow = Flow::Exit;
    Ok(shell.finish(Truth::Maybe))
}

pub(super) fn command(shell: &mut Shell, name: &str, mut args: &[Arg]) -> Attempt<Vec<State>> {
    let mut name = name;
    loop {
        let Some(flags) = Flags::parse(args, if name == "command" { "pvV" } else { "" }) else {
            let status = unknown_argument(shell, name);
            return Ok(shell.finish(status));
        };
        if flags.has("vV") {
            shell.print(Text::any());
            return Ok(shell.finish(Truth::Maybe));
        }
        args = flags.operands;
        let again = ["command", "builtin"]
            .into_iter()
            .find(|it| args.first().is_some_and(|first| first.is(it)));
        match again {
            Some(next) => (name, args) = (next, &args[1..]),
            None => break,
        }
    }
    let mut args = args.to_vec();
    let Some(word) = shell.take_command_word(&mut args) else {
        return Ok(shell.finish(Truth::Yes));
    };
    let is_builtin = word.as_str().and_then(find).is_some();

    if is_builtin && shell.may(Difference::CommandSkipsBuiltins) {
        shell.may_leave(Flow::Next, Truth::Maybe);
    }
    if name == "builtin" && !is_builtin && word.known().is_some() {
        return Ok(shell.finish(Truth::Maybe));
    }
    shell.run_builtin_or_program(&word, &args, &Vec::new())
}
