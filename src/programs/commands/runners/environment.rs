//! Wrappers that change the environment of the command.

use Role::*;

use crate::programs::{Call, Code, Options, Outcome, Program, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(super) const ENV: Program = Program {
    names: &["env", "genv"],
    about: "the command, with its variables and directory",
    options: Some(&ENV_OPTIONS.untyped()),
    run: env,
};

roles! {
    enum Role {
        Clears,
        Null,
        Unsets,
        Directory,
        Splits,
        ReadsPassword,
        Background,
        Informs,
    }
}

static ENV_OPTIONS: Options<Role> = Options::leading(
    "-v --debug, --block-signal[=], --default-signal[=], --ignore-signal[=],
     --list-signal-handling, --help, --version",
)
.with(meanings! {
    "-i --ignore-environment" => Clears,
    "-0 --null" => Null,
    "-u --unset=" => Unsets,
    "-C --chdir=" => Directory,
    "-S --split-string=" => Splits,
});

fn env(call: &mut Call) -> Outcome {
    let args = split_first_string(call)?;
    let mut parsed = ENV_OPTIONS.parse_args(call, &args)?;
    if parsed.has(Splits) {
        return Err(Stop::program("env -S is only followed as the first option"));
    }
    let mut operands = std::mem::take(&mut parsed.operands);
    let has_dash = operands.first().is_some_and(|first| first.is("-"));
    operands.drain(..usize::from(has_dash));
    let mut env = Vec::new();
    for name in parsed.values(Unsets) {
        env.push((variable_name(call, name)?, None));
    }
    env.extend(take_assignments(call, &mut operands)?);
    if operands.is_empty() {
        return Ok(());
    }
    // Only some versions take that with a command.
    if parsed.has(Null) && call.either() {
        return Err(Stop::Done);
    }
    if let Some(directory) = parsed.value(Directory) {
        if call.kinds(directory, Follow::Yes) != Kinds::DIR && call.either() {
            return Err(Stop::Done);
        }
        call.chdir(directory);
    }
    call.exec(Spawn { clear_env: has_dash || parsed.has(Clears), env, ..Spawn::program(operands) })
}

/// The arguments, with a leading `-S` split as it is in a `#!` line.
fn split_first_string(call: &mut Call) -> Outcome<Vec<Arg>> {
    let (string, rest) = match call.args {
        [option, string, rest @ ..] if option.is("-S") && !string.loose => {
            (string.text.clone(), rest)
        }
        [option, rest @ ..] if option.starts_with("-S") && option.len() > 2 && !option.loose => {
            (option.slice(2..option.len()), rest)
        }
        args => return Ok(args.to_vec()),
    };
    let plain = string.as_str().filter(|it| !it.contains(['\'', '"', '\\', '$', '#', '\x0b']));
    let plain = plain.ok_or_else(|| Stop::value("env -S is only followed for plain words"))?;
    Ok(plain.split_ascii_whitespace().map(|word| call.arg(word)).chain(rest.to_vec()).collect())
}

/// Removes the leading `NAME=value` operands.
fn take_assignments(call: &Call, operands: &mut Vec<Arg>) -> Outcome<Vec<(String, Option<Text>)>> {
    let mut assignments = Vec::new();
    for operand in operands.iter() {
        let Some(equals) = operand.outline().iter().position(|&byte| byte == b'=') else { break };
        if operand.loose {
            return Err(unknown_variable(call));
        }
        let name = variable_name(call, &operand.slice(0..equals))?;
        assignments.push((name, Some(operand.slice(equals + 1..operand.len()))));
    }
    operands.drain(..assignments.len());
    match operands.first() {
        // It may turn out to be one more assignment.
        Some(first) if first.known().is_none() => Err(unknown_variable(call)),
        _ => Ok(assignments),
    }
}

fn variable_name(call: &Call, name: &Text) -> Outcome<String> {
    name.as_str().map(str::to_owned).ok_or_else(|| unknown_variable(call))
}

fn unknown_variable(call: &Call) -> Stop {
    Stop::value(format!("{} gets a variable or program that is only known at run time", call.name))
}

pub(super) const SUDO: Program = Program {
    names: &["sudo", "doas"],
    about: "the command, whose variables are unknown; not `-i`, `-s` or `-e`",
    options: None,
    run: sudo,
};

static SUDO_OPTIONS: Options<Role> = Options::leading(
    "-u --user=, -g --group=, -p --prompt=, -E, --preserve-env[=], -H --set-home,
     -n --non-interactive, -P --preserve-groups, -k --reset-timestamp, -K --remove-timestamp,
     -v --validate",
)
.with(meanings! {
    "-D --chdir=" => Directory,
    "-S --stdin" => ReadsPassword,
    "-b --background" => Background,
    "-l --list, -V --version, --help" => Informs,
});

fn sudo(call: &mut Call) -> Outcome {
    let mut parsed = SUDO_OPTIONS.parse(call)?;
    let mut operands = std::mem::take(&mut parsed.operands);
    let env = take_assignments(call, &mut operands)?;
    if !parsed.understood || parsed.has(Informs) || operands.is_empty() {
        return Ok(());
    }
    if let Some(directory) = parsed.value(Directory) {
        call.chdir(directory);
    }
    // Whether the first line is taken for a password depends on the last time that one was given.
    let stdin = parsed.has(ReadsPassword).then(|| call.stdin()).map(|_| Text::any());
    // Which variables pass depends on the machine's policy: one run keeps all, the other knows none.
    let hides_env = call.either();
    let runs_beside = parsed.has(Background);
    call.exec(Spawn { env, stdin, hides_env, runs_beside, ..Spawn::new(Code::Program(operands)) })
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn env() {
        check("env", "");
        check("env A=1 B=2 sh -c 'touch $A$B'", "12");
        check("export A=1 B=2; env -u A sh -c 'touch x$A$B'; env - sh -c 'touch y$A'", "x2 y");
        check("env -C src touch x", "src/x");
        check("env -S 'touch a' b", "a b");
        check("env -S 'touch ${HOME}'", "?value");
        check("env LD_PRELOAD=x.so touch a", "a ?code");
    }

    #[test]
    fn sudo() {
        let check = |command, answer| case(command).analysis_only().check(answer);
        check("sudo -u root rm -r build", "build/");
        check("echo hi | sudo tee -a x", "x");
        check("sudo sh -c 'touch ~/x'", "~/x ?value");
        check("sudo -i touch x", "?program");
    }
}
