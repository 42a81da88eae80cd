//! Wrappers that run their operands as a command, and change only how it is run.

use Role::*;

use crate::programs::Common::Overwrites;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

roles! {
    enum Role {
        /// Older versions refuse it.
        Recent,
        /// It acts on a process that is running already.
        NoCommand,
        Waits,
        NoShell,
    }
}

const fn wrapper(
    names: &'static [&'static str],
    options: &'static Options,
    run: fn(&mut Call) -> Outcome,
) -> Program {
    Program { names, about: "the command", options: Some(options), run }
}

fn run(call: &mut Call, command: Vec<Arg>) -> Outcome {
    if command.is_empty() { Ok(()) } else { call.exec(Spawn::program(command)) }
}

/// For a wrapper with no operand of its own.
fn run_operands(call: &mut Call, options: &'static Options) -> Outcome {
    let parsed = options.parse(call)?;
    run(call, parsed.operands)
}

fn run_after_first(call: &mut Call, mut parsed: Parsed<Role>) -> Outcome {
    call.take_first(&mut parsed.operands);
    run(call, parsed.operands)
}

pub(super) const TIMEOUT: Program =
    wrapper(&["timeout", "gtimeout"], &TIMEOUT_OPTIONS.untyped(), |call| {
        let parsed = TIMEOUT_OPTIONS.parse(call)?;
        // Older versions refuse these letters.
        if parsed.has(Recent) && call.either() {
            return Err(Stop::Done);
        }
        run_after_first(call, parsed)
    });

const TIMEOUT_OPTIONS: Options<Role> = Options::leading(
    "-k --kill-after=, -s --signal=, -v --verbose, --help, --version",
)
.with(meanings! {
    "-p --preserve-status, -f --foreground" => Recent,
});

pub(super) const NICE: Program =
    wrapper(&["nice"], &NICE_OPTIONS, |call| run_operands(call, &NICE_OPTIONS));

const NICE_OPTIONS: Options = Options::leading("-n --adjustment=, -NUM, --help, --version");

pub(super) const STDBUF: Program =
    wrapper(&["stdbuf", "gstdbuf"], &STDBUF_OPTIONS, |call| run_operands(call, &STDBUF_OPTIONS));

const STDBUF_OPTIONS: Options =
    Options::leading("-i --input=, -o --output=, -e --error=, --help, --version");

pub(super) const CAFFEINATE: Program =
    wrapper(&["caffeinate"], &CAFFEINATE_OPTIONS, |call| run_operands(call, &CAFFEINATE_OPTIONS));

const CAFFEINATE_OPTIONS: Options = Options::leading("-d, -i, -m, -s, -u, -t=, -w=");

pub(super) const IONICE: Program = wrapper(&["ionice"], &IONICE_OPTIONS.untyped(), |call| {
    let parsed = IONICE_OPTIONS.parse(call)?;
    if parsed.has(NoCommand) { Ok(()) } else { run(call, parsed.operands) }
});

const IONICE_OPTIONS: Options<Role> = Options::leading(
    "-c --class=, -n --classdata=, -t --ignore, -h --help, -V --version",
)
.with(meanings! {
    "-p --pid=, -P --pgid=, -u --uid=" => NoCommand,
});

pub(super) const TASKSET: Program = wrapper(&["taskset"], &TASKSET_OPTIONS.untyped(), |call| {
    let parsed = TASKSET_OPTIONS.parse(call)?;
    if parsed.has(NoCommand) { Ok(()) } else { run_after_first(call, parsed) }
});

const TASKSET_OPTIONS: Options<Role> =
    Options::leading("-a --all-tasks, -c --cpu-list, -h --help, -V --version").with(meanings! {
        "-p --pid" => NoCommand,
    });

pub(super) const SETSID: Program = wrapper(&["setsid"], &SETSID_OPTIONS.untyped(), |call| {
    let parsed = SETSID_OPTIONS.parse(call)?;
    call.exec(Spawn { runs_beside: !parsed.has(Waits), ..Spawn::program(parsed.operands) })
});

const SETSID_OPTIONS: Options<Role> =
    Options::leading("-c --ctty, -f --fork, -h --help, -V --version").with(meanings! {
        "-w --wait" => Waits,
    });

pub(super) const NOHUP: Program = Program {
    about: "the command, and `nohup.out` unless the output is redirected",
    ..wrapper(&["nohup"], &NOHUP_OPTIONS, nohup)
};

const NOHUP_OPTIONS: Options = Options::leading("--help, --version");

fn nohup(call: &mut Call) -> Outcome {
    let parsed = NOHUP_OPTIONS.parse(call)?;
    if !parsed.operands.is_empty() && call.may_print_to_terminal() {
        call.write(&"nohup.out".into());
        if let Some(home) = call.env("HOME") {
            call.write(&home.child("nohup.out"));
        }
    }
    run(call, parsed.operands)
}

pub(super) const TIME: Program = Program {
    names: &["time", "gtime"],
    about: "the command, and the file of `-o`",
    options: None,
    run: |call| run_operands(call, &TIME_OPTIONS),
};

const TIME_OPTIONS: Options = Options::leading(
    "-a --append, -f --format=, -p --portability, -q --quiet, -v --verbose, -l, -h, -V --version,
     --help",
)
.with(meanings! {
    "-o --output=" => Overwrites,
});

pub(super) const FLOCK: Program = Program {
    names: &["flock"],
    about: "the command, and the lock file if it is new",
    options: None,
    run: flock,
};

const FLOCK_OPTIONS: Options = Options::leading(
    "-s --shared, -x -e --exclusive, -u --unlock, -n --nb --nonblock --nonblocking,
     -w --wait --timeout=, -E --conflict-exit-code=, -o --close, -F --no-fork, --verbose, -h --help,
     -V --version",
);

fn flock(call: &mut Call) -> Outcome {
    let mut command = FLOCK_OPTIONS.parse(call)?.operands;
    // A lone operand is a descriptor.
    let lock = call.take_first(&mut command).filter(|_| !command.is_empty()).ok_or(Stop::Done)?;
    if call.kinds(&lock, Follow::Yes).may_be(Kinds::MISSING) {
        call.touch(&lock);
    }
    match command.as_slice() {
        [option, code] if option.is("-c") || option.is("--command") => {
            let shell = call.setting("SHELL").filter(|it| !it.is_empty());
            let shell = call.arg(shell.unwrap_or("/bin/sh".into()));
            run(call, vec![shell, call.arg("-c"), code.clone()])
        }
        _ => run(call, command),
    }
}

pub(super) const WATCH: Program = Program {
    names: &["watch"],
    about: "the command, any number of times",
    options: None,
    run: watch,
};

const WATCH_OPTIONS: Options<Role> = Options::leading(
    "-b --beep, -c --color, -C --no-color, -d --differences[=], -e --errexit, -g --chgexit,
     -q --equexit=, -n --interval=, -p --precise, -r --no-rerun, -t --no-title, -w --no-wrap,
     -h --help, -v --version",
)
.with(meanings! {
    "-x --exec" => NoShell,
});

fn watch(call: &mut Call) -> Outcome {
    let parsed = WATCH_OPTIONS.parse(call)?;
    let code = Text::joined(parsed.operands.iter().map(|word| &word.text), b" ");
    let spawn = match code.known().filter(|_| parsed.operands.iter().all(|word| !word.loose)) {
        _ if parsed.has(NoShell) => Spawn::program(parsed.operands),
        Some(code) => Spawn::sh(code),
        None => return Err(Stop::code("watch runs code that is only known at run time")),
    };
    call.until_settled(|call| {
        call.spawn(spawn.clone());
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn the_command_is_followed_through_several_wrappers() {
        check("timeout -s KILL 5 nice -n 5 stdbuf -oL rm -r build", "build/");
        check("touch $(timeout 5 echo x)", "x");
        check("timeout 5 unheard-of", "?program");
        check("nice -5 cd src; touch x", "x ?program");
    }

    #[test]
    fn timeout_sends_a_signal() {
        check("timeout 0.1 bash -c 'trap \"touch x\" TERM; sleep 1; trap - TERM'", "x");
    }

    #[test]
    fn nohup_writes_only_in_the_place_of_a_terminal() {
        check("nohup touch x > log 2>&1", "log x");
        check("nohup touch x", "x nohup.out ~/nohup.out");
    }

    #[test]
    fn wrappers_with_files_of_their_own() {
        let check = |command, answer| case(command).analysis_only().check(answer);
        check("flock lock rm a.txt", "lock a.txt");
        check("flock b.txt -c 'cd src; touch x'", "src/x");
        check("flock -n 9", "");
        check("/usr/bin/time -o times touch x", "times x");
        check("watch -n 1 'date >' x", "x");
    }
}
