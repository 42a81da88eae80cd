//! A new shell, with its code in an argument, a file or standard input.

use crate::programs::{Call, Code, Interpreter, Outcome, Program, Spawn, Stop};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(super) const SHELL: Program = Program {
    names: &["bash", "sh", "dash", "zsh"],
    about: "the code of `-c`, a script or standard input, unless a start-up file would run",
    options: None,
    run: shell,
};

#[derive(Default)]
struct Invocation<'a> {
    has_command: bool,
    from_stdin: bool,
    is_login: bool,
    is_posix: bool,
    only_parses: bool,
    skips_start_up: bool,
    options: Vec<(String, bool)>,
    operands: &'a [Arg],
}

fn shell(call: &mut Call) -> Outcome {
    let invocation = read_arguments(call)?;
    if invocation.only_parses {
        return Ok(());
    }
    check_start_up(call, &invocation);
    let mut args = invocation.operands.to_vec();
    let own_name = Text::from(call.name);
    if invocation.has_command {
        let code = call.take_first(&mut args).ok_or(Stop::Done)?;
        let source = known_code(call.name, &code)?;
        let name = call.take_first(&mut args).map_or(own_name, |arg| arg.text);
        return call.exec(invocation.spawn(call.name, source, name, args, false));
    }
    let file = if invocation.from_stdin { None } else { call.take_first(&mut args) };
    match file.filter(|file| !file.is("/dev/stdin")) {
        Some(file) => run_file(call, &invocation, &file, args),
        None => {
            let code = call.stdin();
            let source = known_code(call.name, &code)?;
            let stdin_is_code = source.trim_ascii().contains(&b'\n');
            let spawn = invocation.spawn(call.name, source, own_name, args, false);
            let stdin = if stdin_is_code { code } else { Text::any() };
            call.exec(Spawn { stdin_is_code, ..spawn.with_stdin(stdin) })
        }
    }
}

fn run_file(call: &mut Call, invocation: &Invocation, file: &Text, args: Vec<Arg>) -> Outcome {
    let source = call.read_code(file)?;
    // What `<(…)` gives is gone once read.
    let before = (!file.starts_with("/dev/")).then(|| call.contents(file));
    call.exec(invocation.spawn(call.name, source, file.clone(), args, true))?;
    // A shell reads its script as it goes.
    match before.is_some_and(|it| call.all_known_so_far() && it != call.contents(file)) {
        true => Err(Stop::code(format!("{file} may be rewritten while it runs"))),
        false => Ok(()),
    }
}

impl Invocation<'_> {
    fn spawn(
        &self,
        shell: &str,
        source: Vec<u8>,
        name: Text,
        args: Vec<Arg>,
        is_file: bool,
    ) -> Spawn {
        let interpreter = match shell {
            "bash" if !self.is_posix => Interpreter::Bash,
            "zsh" => Interpreter::Zsh,
            _ => Interpreter::Sh,
        };
        let options = self.options.clone();
        Spawn::new(Code::Script { source, interpreter, name, args, options, is_file })
    }
}

fn known_code(shell: &str, code: &Text) -> Outcome<Vec<u8>> {
    let unknown = || Stop::code(format!("{shell} runs code that is only known at run time"));
    code.known().map(<[u8]>::to_vec).ok_or_else(unknown)
}

/// Shells take `+x` too, and the value of `-o` is always the next argument, so getopt does not fit.
fn read_arguments<'a>(call: &mut Call<'a, '_>) -> Outcome<Invocation<'a>> {
    let (mut found, mut args, shell) = (Invocation::default(), call.args, call.name);
    let unsure = || Stop::value(format!("{shell} gets an argument that is only known at run time"));
    let unknown =
        |option: &str| Stop::program(format!("{shell}: the option {option} is not known"));
    while let [arg, rest @ ..] = args
        && (arg.may_start_with_dash() || arg.starts_with("+"))
    {
        let word = arg.as_str().filter(|_| !arg.loose).ok_or_else(unsure)?;
        args = rest;
        match word {
            "-" | "--" => break,
            "--version" | "--help" => return Err(Stop::Done),
            "--login" => found.is_login = true,
            "--posix" => found.is_posix = true,
            "--noprofile" | "--no-rcs" => found.skips_start_up = true,
            "--norc" | "--noediting" | "--verbose" => {}
            _ if word.starts_with("--") => return Err(unknown(word)),
            _ => {
                let on = word.starts_with('-');
                for letter in word.chars().skip(1) {
                    match letter {
                        'c' => found.has_command = true,
                        's' => found.from_stdin = true,
                        'l' => found.is_login = true,
                        'n' => found.only_parses = on,
                        'f' if shell == "zsh" => found.skips_start_up = on,
                        'i' => return Err(Stop::code(format!("{shell} -i runs the rc files"))),
                        'o' | 'O' => {
                            let [name, rest @ ..] = args else { continue };
                            let name = name.as_str().filter(|_| !name.loose).ok_or_else(unsure)?;
                            found.options.push((name.to_owned(), on));
                            args = rest;
                        }
                        _ => found.options.push((letter.to_string(), on)),
                    }
                }
            }
        }
    }
    // `+o noexec` would undo `-n`.
    found.only_parses &= found.options.iter().all(|(name, _)| !name.contains("exec"));
    Ok(Invocation { operands: args, ..found })
}

/// Makes the answer incomplete if the shell would run code of the user's before the given code.
fn check_start_up(call: &mut Call, invocation: &Invocation) {
    let is_zsh = call.name == "zsh";
    if is_zsh && call.setting("ZDOTDIR").is_some() {
        call.report(Stop::code("zsh runs the start-up files in ZDOTDIR first"));
    }
    let files: &[&str] = match (is_zsh, invocation.is_login) {
        _ if invocation.skips_start_up => &[],
        (true, true) => &[".zshenv", ".zprofile", ".zlogin", ".zlogout"],
        (true, false) => &[".zshenv"],
        (false, true) => &[".bash_profile", ".bash_login", ".profile", ".bash_logout"],
        (false, false) => &[],
    };
    for file in files {
        let home = call.env("HOME").unwrap_or_else(Text::any);
        if call.kinds(&home.child(*file), Follow::Yes) != Kinds::MISSING {
            return call.report(Stop::code(format!("{} runs ~/{file} first", call.name)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn code_in_an_argument() {
        check("bash -c 'cd src && touch $0 \"$1\"' x y", "src/x src/y");
        check("f=a; sh -ec 'touch x$f'; f=b sh -c 'touch y$f'", "x yb");
        check("bash -o pipefail -O dotglob -c 'rm *.csv *env'", ".env data.csv");
        check("bash -c 'cd src'; touch x", "x");
        check("bash -n -c 'rm a.txt'", "");
        check("bash -c \"$(unheard-of)\"", "?value ?program");
    }

    #[test]
    fn scripts() {
        check("echo 'touch $1' > s.sh && bash s.sh x", "s.sh x");
        case("./s.sh x").setup("printf '#!/usr/bin/env bash\\nrm a.txt' > s.sh").check("a.txt");
        case("sh s.sh").setup("echo 'echo rm a.txt >> s.sh' > s.sh").check("s.sh ?code");
        check("bash absent.sh", "?code");
    }

    #[test]
    fn code_on_standard_input() {
        check("echo 'touch $1' | sh -s x", "x");
        check("bash <<E\ncd src\ntouch x\nE", "src/x");
        // `read` takes the next line away from the shell.
        check("bash <<E\nread\ncd src\ntouch x\nE", "src/x ?code");
    }

    #[test]
    fn start_up_files() {
        check("bash -lc 'touch x'", "x");
        case("bash -lc 'touch x'").setup("touch ~/.profile").check("x ?code");
        case("BASH_ENV=rc bash -c 'touch x'").setup("echo rm a.txt > rc").check("a.txt x");
        check("bash -ic 'touch x'", "?code");
    }
}
