//! Programs that scripts use to run one another.

use super::manifest::Package;
use super::runner::{USER_AGENT, check_node};
use crate::programs::commands::tasks::files::{not_followed, refuse, working_directory};
use crate::programs::commands::tasks::script::{child, in_shell, is_plain, is_variable_name};
use crate::programs::commands::tasks::{in_any_order, variable, word};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::{Arg, Pattern, Syntax, Text};

pub(in crate::programs::commands::tasks) const RUN_ALL: Program = Program {
    names: &["npm-run-all", "run-s", "run-p"],
    about: "the scripts that its patterns match",
    options: None,
    run: run_all,
};

pub(in crate::programs::commands::tasks) const CONCURRENTLY: Program = Program {
    names: &["concurrently", "conc"],
    about: "its commands",
    options: None,
    run: concurrently,
};

pub(in crate::programs::commands::tasks) const CROSS_ENV: Program = Program {
    names: &["cross-env", "cross-env-shell"],
    about: "the command, with its variables",
    options: None,
    run: cross_env,
};

const QUIET_IN_RUN_ALL: &str = "-c --continue-on-error -l --print-label -n --print-name -r --race
    --silent --color --no-color --aggregate-output";

fn run_all(call: &mut Call) -> Outcome {
    check_node(call);
    let directory = working_directory(call)?;
    let package = Package::at(call, &directory)?;

    // Each step holds scripts whose order is not known.
    let mut steps: Vec<Vec<Vec<Arg>>> = vec![Vec::new()];
    let mut is_parallel = call.name == "run-p";
    for arg in call.args {
        match word(call, arg)? {
            "--" => break,
            "-s" if call.name != "npm-run-all" => {}
            group @ ("-s" | "--serial" | "--sequential" | "-p" | "--parallel") => {
                is_parallel = group == "-p" || group == "--parallel";
                steps.push(Vec::new());
            }
            quiet if is_among(quiet, QUIET_IN_RUN_ALL) => {}
            option if option.starts_with('-') => {
                return Err(Stop::program(format!(
                    "{}: the option {option} is not known",
                    call.name
                )));
            }
            task => {
                let runs = runs_of(call, &package, task)?;
                match steps.last_mut().filter(|_| is_parallel) {
                    Some(step) => step.extend(runs),
                    None => steps.push(runs),
                }
            }
        }
    }

    steps.iter().try_for_each(|step| {
        in_any_order(call, step, |call, argv| {
            let spawn = child(call, argv.clone(), &Vec::new());
            call.spawn(spawn);
            Ok(())
        })
    })
}

/// The command line for each script that a pattern, with any arguments after it, stands for.
fn runs_of(call: &mut Call, package: &Package, task: &str) -> Outcome<Vec<Vec<Arg>>> {
    let mut words = task.split_ascii_whitespace();
    let pattern = words.next().unwrap_or_default();
    let args: Vec<Arg> = words.map(|word| call.arg(word)).collect();
    if !is_plain(&pattern.replace(['*', '?'], "").into()) || !args.iter().all(|arg| is_plain(arg)) {
        return Err(not_followed(call, format_args!("the pattern {task}")));
    }

    let agent = call.setting(USER_AGENT).unwrap_or_else(|| "npm/".into());
    let manager = agent.split(b'/').next().unwrap_or_default();
    let compiled = Pattern::new(pattern.replace(":**", "*").as_bytes(), Syntax::default());
    // Only `**` goes past a colon.
    let is_match = |name: &&str| {
        compiled.matches_bytes(name.as_bytes()).is_possible()
            && (pattern.contains("**") || name.matches(':').count() == pattern.matches(':').count())
    };

    let mut names: Vec<&str> = package.script_names().filter(is_match).collect();
    if names.is_empty() && is_among(pattern, "env restart") {
        names.push(pattern);
    }
    let command =
        |name: &str| [&[call.arg(&manager), call.arg("run"), call.arg(name)], &args[..]].concat();
    Ok(names.into_iter().map(command).collect())
}

const CONCURRENTLY_OPTIONS: Options = Options::anywhere(
    "-k --kill-others, --kill-others-on-fail, -r --raw, -g --group, --no-color, --timings, --pad-prefix,
     -n --names=, --name-separator=, -c --prefix-colors=, -p --prefix=, -l --prefix-length=,
     -t --timestamp-format=, -m --max-processes=, -s --success=, --hide=, --restart-tries=,
     --restart-after=",
);

fn concurrently(call: &mut Call) -> Outcome {
    check_node(call);
    if let Some(name) = call.env_names().iter().find(|name| name.starts_with("CONCURRENTLY")) {
        refuse(call, name);
    }

    let mut commands = Vec::new();
    for operand in &CONCURRENTLY_OPTIONS.parse(call)?.operands {
        let written = word(call, operand)?;
        let unquoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
        commands.extend(with_scripts_spelled_out(call, unquoted.unwrap_or(written))?);
    }

    // Even a single command may be restarted.
    call.until_settled(|call| {
        for command in &commands {
            let spawn = in_shell(
                call,
                &["/bin/sh".into(), "-c".into()],
                &command.as_str().into(),
                &[],
                &Vec::new(),
            );
            call.spawn(spawn);
        }
        Ok(())
    })
}

/// `npm:build` is short for `npm run build`, and a `*` in the name stands for each script that fits.
fn with_scripts_spelled_out(call: &mut Call, command: &str) -> Outcome<Vec<String>> {
    const MANAGERS: &str = "npm pnpm yarn bun";
    let command = match command.split_once(':') {
        Some((manager, rest)) if is_among(manager, MANAGERS) => format!("{manager} run {rest}"),
        _ => command.to_owned(),
    };

    let words: Vec<&str> = command.split(' ').collect();
    let has_pattern = |pair: &[&str]| is_among(pair[0], "run --run task") && pair[1].contains('*');
    if !words.windows(2).any(has_pattern) {
        return Ok(vec![command]);
    }
    let (manager, pattern, args) = match words.as_slice() {
        [manager, "run", pattern, args @ ..]
            if is_among(manager, MANAGERS) && !command.contains(['&', '(']) =>
        {
            (manager, pattern, args.join(" "))
        }
        _ => return Err(not_followed(call, format_args!("the pattern in {command}"))),
    };

    let directory = working_directory(call)?;
    let package = Package::at(call, &directory)?;
    let (start, end) = pattern.split_once('*').unwrap_or((pattern, ""));
    let names =
        package.script_names().filter(|name| name.starts_with(start) && name.ends_with(end));
    Ok(names.map(|name| format!("{manager} run {name} {args}")).collect())
}

fn cross_env(call: &mut Call) -> Outcome {
    check_node(call);
    let (mut env, mut words) = (Vec::new(), call.args);
    while let [first, rest @ ..] = words
        && let Some(equals) = first.outline().iter().position(|&byte| byte == b'=')
    {
        let (name, value) = (first.slice(0..equals), first.slice(equals + 1..first.len()));
        let Some(name) = name.as_str().filter(|name| is_variable_name(name) && !first.loose) else {
            return Err(not_followed(call, format_args!("the assignment {first}")));
        };
        let is_literal = !value.outline().iter().any(|byte| b"$\\'\"\n".contains(byte));
        env.push(variable(name, if is_literal { value } else { Text::any() }));
        words = rest;
    }

    // It takes quotes, backslashes and empty words out.
    let is_kept = |word: &Arg| {
        word.is_tame()
            && !word.is_empty()
            && !word.outline().iter().any(|byte| b"'\\".contains(byte))
    };
    if !words.iter().all(is_kept) {
        call.report(Stop::value(format!("{} may change an argument", call.name)));
    }

    let spawn = if call.name == "cross-env-shell" {
        words.iter().try_for_each(|part| word(call, part).map(drop))?;
        let code = Text::joined(words.iter().map(|word| &word.text), b" ");
        in_shell(call, &["/bin/sh".into(), "-c".into()], &code, &[], &env)
    } else {
        child(call, words.to_vec(), &env)
    };
    call.exec(spawn)
}
