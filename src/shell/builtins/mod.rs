//! The shell's own commands.

mod code;
mod declare;
mod directory;
mod flow;
pub(super) mod getopts;
mod input;
mod settings;
mod test;

pub(super) use declare::declare;
pub(super) use test::compare;

use super::state::{Opt, State, Stream};
use super::variables::is_name;
use super::{Attempt, Shell};
use crate::analysis::Reason;
use crate::jobs::JobSet;
use crate::shell::dialect::Difference;
use crate::value::{Arg, Text, Truth, printf};

/// Each function gets the builtin's name and its arguments.
pub(super) enum Builtin {
    /// Gives its status.
    Plain(fn(&mut Shell, &str, &[Arg]) -> Truth),
    /// Runs other code, and gives the states after that.
    Code(fn(&mut Shell, &str, &[Arg]) -> Attempt<Vec<State>>),
    /// Takes assignments for arguments.
    Declaration,
}

pub(super) fn is_declaration(name: &[u8]) -> bool {
    matches!(name, b"declare" | b"typeset" | b"local" | b"export" | b"readonly")
}

/// POSIX shells keep the assignments in front of these, and let no function hide them.
#[rustfmt::skip]
pub(super) fn is_special(name: &[u8]) -> bool {
    matches!(name,
        b":" | b"." | b"source" | b"break" | b"continue" | b"eval" | b"exec" | b"exit" | b"export"
        | b"readonly" | b"return" | b"set" | b"shift" | b"times" | b"trap" | b"unset")
}

pub(super) fn find(name: &str) -> Option<Builtin> {
    Some(Builtin::Plain(match name {
        _ if is_declaration(name.as_bytes()) => return Some(Builtin::Declaration),
        "eval" => return Some(Builtin::Code(code::eval)),
        "source" | "." => return Some(Builtin::Code(code::source)),
        "exec" => return Some(Builtin::Code(code::exec)),
        "command" | "builtin" => return Some(Builtin::Code(code::command)),
        ":" | "true" => |_, _, _| Truth::Yes,
        "false" => |_, _, _| Truth::No,
        "echo" => echo,
        "printf" => print_formatted,
        "cd" => directory::cd,
        "pushd" => directory::pushd,
        "popd" => directory::popd,
        "dirs" => directory::dirs,
        "pwd" => directory::pwd,
        "unset" => declare::unset,
        "let" => declare::evaluate,
        "read" => input::read,
        "mapfile" | "readarray" => input::mapfile,
        "getopts" => getopts::getopts,
        "set" => settings::set,
        "shopt" => settings::shopt,
        "shift" => settings::shift,
        "test" | "[" => test::test,
        "break" | "continue" => flow::leave_loop,
        "exit" | "logout" | "return" => flow::leave,
        "trap" => flow::trap,
        "type" | "umask" | "ulimit" | "times" | "help" | "bg" | "fg" | "caller" | "unalias"
        | "suspend" => |shell, name, args| harmless_without(shell, name, args, ""),
        "wait" => wait,
        "disown" => disown,
        "hash" => |shell, name, args| harmless_without(shell, name, args, "p="),
        "jobs" => |shell, name, args| harmless_without(shell, name, args, "x"),
        "history" => |shell, name, args| harmless_without(shell, name, args, "aw"),
        "alias" => |shell, name, args| harmless_without(shell, name, args, "="),
        "compgen" => |shell, name, args| harmless_without(shell, name, args, "CFWV"),
        "enable" | "fc" | "bind" | "complete" => |shell, name, _| not_followed(shell, name),
        _ => return None,
    }))
}

/// With arguments, it may leave out any job.
fn wait(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    if args.is_empty() {
        shell.state.jobs = JobSet::NONE;
    }
    harmless_without(shell, name, args, "p=")
}

fn disown(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    shell.world.jobs.abandon(shell.state.jobs);
    harmless_without(shell, name, args, "")
}

/// A builtin that changes nothing unless it is given one of these options, or with `=`, a definition.
fn harmless_without(shell: &mut Shell, name: &str, args: &[Arg], letters: &str) -> Truth {
    let is_risky = |arg: &Arg| {
        let has = |letter: u8| {
            arg.outline().contains(&letter) && (letter == b'=' || arg.starts_with("-"))
        };
        !letters.is_empty() && !arg.is_tame() || letters.bytes().any(has)
    };
    if args.iter().any(is_risky) {
        return not_followed(shell, name);
    }
    if name != "wait" {
        shell.print(Text::any());
    }
    Truth::Maybe
}

fn not_followed(shell: &mut Shell, name: &str) -> Truth {
    shell.unknown(Reason::Code, format!("what {name} does here to the shell is not followed"));
    shell.expect_unseen_variables();
    shell.print(Text::any());
    Truth::Maybe
}

fn unknown_argument(shell: &mut Shell, name: &str) -> Truth {
    shell.unknown(Reason::Value, format!("an argument of {name} is only known at run time"));
    shell.expect_unseen_variables();
    shell.print(Text::any());
    Truth::Maybe
}

/// The options in front of a builtin's operands.
struct Flags<'a> {
    given: Vec<(u8, Text)>,
    operands: &'a [Arg],
}

impl<'a> Flags<'a> {
    /// `None` if an option may be there that is not known, or is not among `letters`. A letter
    /// that takes a value has a `:` after it.
    fn parse(mut args: &'a [Arg], letters: &str) -> Option<Self> {
        let mut given = Vec::new();
        while let [arg, rest @ ..] = args
            && arg.may_start_with_dash()
            && !arg.is("-")
        {
            args = rest;
            if arg.is("--") && !arg.loose {
                break;
            }
            for (at, &letter) in
                arg.outline().iter().enumerate().skip(usize::from(arg.starts_with("-")))
            {
                let place =
                    letters.bytes().position(|it| it == letter && it != b':' && !arg.loose)?;
                if letters.as_bytes().get(place + 1) != Some(&b':') {
                    given.push((letter, Text::default()));
                    continue;
                }
                let mut value = arg.slice(at + 1..arg.len());
                if value.is_empty() {
                    let (next, rest) = args.split_first().filter(|(next, _)| !next.loose)?;
                    (value, args) = (next.text.clone(), rest);
                }
                given.push((letter, value));
                break;
            }
        }
        Some(Self { given, operands: args })
    }

    fn value(&self, letter: u8) -> Option<&Text> {
        self.given.iter().rev().find(|given| given.0 == letter).map(|given| &given.1)
    }

    fn has(&self, letters: &str) -> bool {
        letters.bytes().any(|letter| self.value(letter).is_some())
    }
}

/// A variable or one of its elements, as a builtin is told of it.
struct Target {
    name: String,
    index: Option<Text>,
}

/// Reads `name` or `name[index]`. `None` means that bash refuses it, or that it has been reported.
fn target(shell: &mut Shell, by: &str, text: &Text) -> Option<Target> {
    let bracket = text.prefix().iter().position(|&byte| byte == b'[');
    let name = text.slice(0..bracket.unwrap_or(text.len()));
    let index = bracket.map(|at| text.slice(at + 1..text.len()));
    if name.known().is_none() || !text.is_tame() {
        unknown_argument(shell, by);
        return None;
    }
    let name = name.as_str().filter(|name| is_name(name.as_bytes()))?.to_owned();
    let Some(index) = index else { return Some(Target { name, index: None }) };
    let mut index = index.strip_suffix("]")?;
    // The builtin expands the subscript once more.
    if index.outline().iter().any(|byte| b"$`'\"\\".contains(byte)) {
        let word = index.known().map(crate::syntax::parse_expansions);
        let expanded =
            word.and_then(|word| shell.put_down_to_here(|shell| shell.expand_text(&word).ok()));
        let is_quoted = index.outline().iter().any(|byte| b"'\"\\".contains(byte));
        index = expanded.filter(|_| !is_quoted).unwrap_or_else(Text::any);
    }
    Some(Target { name, index: Some(index) })
}

/// Assigns to what a builtin's argument names, and says whether that worked.
fn store(shell: &mut Shell, by: &str, name: &Text, text: Text) -> bool {
    target(shell, by, name)
        .is_some_and(|it| shell.assign_text(&it.name, it.index.as_ref(), text, false))
}

fn echo(shell: &mut Shell, _: &str, args: &[Arg]) -> Truth {
    if shell.follows_output() {
        let has_escapes = args.iter().any(|arg| arg.outline().contains(&b'\\'));
        let decodes = has_escapes && shell.decide(shell.option(Opt::XpgEcho));
        let is_odd = |arg: &Arg| arg.starts_with("-") && !arg.is("-n") && arg.len() <= 4;
        let has_odd_option = args.first().is_some_and(|first| {
            is_odd(first) && (!first.is("-e") || shell.may(Difference::EchoPrintsOptions))
        });
        let is_doubtful = shell.may(Difference::EchoReadsEscapes)
            && (has_odd_option || !printf::echo_is_portable(args))
            || has_escapes && has_new_escape(shell, args);
        shell.print(if is_doubtful { Text::any() } else { printf::echo(args, decodes) });
    }
    write_status(shell)
}

fn has_new_escape(shell: &Shell, args: &[Arg]) -> bool {
    let holds_one = |arg: &Arg| {
        arg.outline().windows(2).any(|pair| matches!(pair, [b'\\', b'u' | b'U' | b'e' | b'E']))
    };
    shell.may(Difference::LacksUnicodeEscapes) && args.iter().any(holds_one)
}

fn write_status(shell: &Shell) -> Truth {
    match shell.state.stream(1) {
        Stream::Inherited => Truth::Yes,
        Stream::Channel(_) if shell.follows_output() => Truth::Yes,
        _ => Truth::Maybe,
    }
}

fn print_formatted(shell: &mut Shell, name: &str, args: &[Arg]) -> Truth {
    let flags = match Flags::parse(args, "v:") {
        Some(flags) => flags,
        None if args.len() > 1 && !args[0].is_tame() || args[0].loose => {
            return unknown_argument(shell, name);
        }
        None => {
            shell.print(Text::any());
            return Truth::Maybe;
        }
    };
    let Some((format, values)) = flags.operands.split_first() else { return Truth::No };
    if assigns_count(format) && !values.is_empty() {
        return not_followed(shell, "printf %n");
    }
    let is_wanted = flags.has("v") || shell.follows_output();
    let is_unsure = || {
        format.loose
            || shell.may(Difference::OtherFormats) && !printf::is_portable(format, values)
            || has_new_escape(shell, flags.operands)
            || shell.may(Difference::OldPrintf)
                && format.outline().windows(2).any(|pair| pair == b"%(")
    };
    let mut text =
        if is_wanted && !is_unsure() { printf::printf(format, values) } else { Text::any() };
    if flags.has("v") && text.outline().contains(&0) && shell.may(Difference::KeepsNul) {
        text = Text::any();
    }
    let is_new = |variable: &Text| format.is_empty() || variable.outline().contains(&b'[');
    match flags.value(b'v') {
        Some(variable) if is_new(variable) && shell.takes(Difference::OldPrintf) => {}
        Some(variable) => _ = store(shell, name, variable, text.before_nul()),
        None => shell.print(text),
    }
    Truth::Maybe
}

/// Whether a format has `%n`, which sets a variable.
fn assigns_count(format: &Text) -> bool {
    let mut conversions = format.outline().split(|&byte| byte == b'%').skip(1);
    conversions
        .any(|rest| rest.iter().find(|byte| !b"-+ #0123456789.*'hlL".contains(byte)) == Some(&b'n'))
}
