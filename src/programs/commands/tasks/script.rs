//! Starting the code of a task, parts of which may be unknown.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::files::temporary_directory;
use super::{Env, variable};
use crate::programs::{Call, Spawn, Stop};
use crate::value::{Arg, Hole, Item, Text, Unit};

/// A child that may be skipped, so that what it finds on standard input is not known.
pub(super) fn child(call: &mut Call, argv: Vec<Arg>, env: &Env) -> Spawn {
    call.may_read_stdin();
    Spawn { env: env.clone(), unknown_streams: vec![0], ..Spawn::program(argv) }
}

/// `shell` is the program and its options, up to the `-c`. `after` are `$0` and the arguments.
pub(super) fn in_shell(
    call: &mut Call,
    shell: &[Text],
    code: &Text,
    after: &[Arg],
    env: &Env,
) -> Spawn {
    let mut env = env.clone();
    let code = with_variables_for_holes(call, shell, code, &mut env);

    let words = shell.iter().chain([&code]).map(|word| call.arg(word));
    let argv = words.chain(after.iter().cloned()).collect();
    child(call, argv, &env)
}

/// Code that the runner puts in a scratch file, for an interpreter.
pub(super) fn in_file(
    call: &mut Call,
    interpreter: &[Text],
    code: &Text,
    extension: &str,
    args: &[Arg],
    env: &Env,
) -> Spawn {
    let mut env = env.clone();
    let code = with_variables_for_holes(call, interpreter, code, &mut env);

    // All scripts of one call seem to share a directory, so each needs a name of its own.
    let mut hasher = DefaultHasher::new();
    code.hash(&mut hasher);
    let start = temporary_directory(call).child("task");
    let directory = call.create_fresh(&start, &Text::default(), true, true);
    let file = directory.child(format!("{:x}{extension}", hasher.finish()));
    call.write_text(&file, &code, false);

    let words = interpreter.iter().chain([&file]).map(|word| call.arg(word));
    let argv = words.chain(args.iter().cloned()).collect();
    child(call, argv, &env)
}

/// The words of the `#!` line that `code` starts with.
pub(super) fn interpreter_of(code: &Text) -> Option<Vec<Text>> {
    let line = code.split(b'\n').next()?.strip_prefix("#!")?;
    let words = line.as_str().map(|line| line.split_ascii_whitespace().map(Text::from).collect());
    Some(words.unwrap_or_else(|| vec![Text::any()]))
}

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether a shell takes the word for itself.
pub(super) fn is_plain(word: &Text) -> bool {
    word.units().all(|unit| match unit {
        Unit::Byte(byte) => {
            byte.is_ascii_alphanumeric() || byte > 127 || b"_-./:=@%+,".contains(&byte)
        }
        Unit::Hole(hole) => hole.is_tame(),
    })
}

/// The word in single quotes.
pub(super) fn quoted(word: &Text) -> Text {
    let pieces: Vec<Text> = word.split(b'\'').collect();
    Text::from("'").plus(Text::joined(&pieces, br"'\''")).plus("'")
}

/// Adds arguments to the end of a script, quoted unless they are plain but for the bytes in `bare`.
/// Gives the script, and the arguments for its shell.
pub(super) fn with_arguments(
    call: &mut Call,
    script: &Text,
    args: &[Arg],
    bare: &[u8],
) -> (Text, Vec<Arg>) {
    if args.iter().any(|arg| arg.loose || !arg.is_tame()) {
        let reads_arguments = |pair: &[u8]| pair[0] == b'$' && b"0123456789@*#{".contains(&pair[1]);
        if script.outline().windows(2).any(reads_arguments) {
            let name = call.name;
            call.report(Stop::value(format!(
                "{name} gets an argument that is only known at run time"
            )));
        }
        return (script.plus(" \"$@\""), [&[call.arg("sh")], args].concat());
    }

    let mut code = script.clone();
    for arg in args {
        let mut rest = Text::default();
        let is_bare = |unit: &Unit| matches!(unit, Unit::Byte(byte) if bare.contains(byte));
        arg.units().filter(|unit| !is_bare(unit)).for_each(|unit| rest.push(unit));

        code.push_bytes(" ");
        code.push_text(&if is_plain(&rest) && !arg.is_empty() { arg.into() } else { quoted(arg) });
    }
    (code, Vec::new())
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    SingleQuotes,
    DoubleQuotes,
    Parentheses,
}

/// A shell needs known code, so each hole becomes a variable in `env`. Where the hole could be
/// read as code, the answer is incomplete, and the rest is still listed.
fn with_variables_for_holes(call: &mut Call, shell: &[Text], code: &Text, env: &mut Env) -> Text {
    let is_shell = |word: &Text| ["sh", "bash", "dash"].iter().any(|name| word.basename().is(name));
    if code.known().is_some() || !shell.iter().any(is_shell) {
        return code.clone();
    }

    let bytes = code.outline();
    let (mut known, mut within, mut is_escaped) = (Text::default(), Vec::new(), false);
    // These have rules of their own for quotes.
    let mut is_followed = !bytes.windows(2).any(|pair| pair == b"<<" || pair == b"$'");

    for (at, unit) in code.units().enumerate() {
        let innermost = within.last().copied();
        match unit {
            Unit::Byte(byte) => {
                known.push(unit);
                if std::mem::take(&mut is_escaped) {
                    continue;
                }
                is_escaped = byte == b'\\' && innermost != Some(Within::SingleQuotes);
                is_followed &= step(&mut within, &bytes[..at], &bytes[at..]);
            }
            Unit::Hole(hole) => {
                let is_quoted =
                    matches!(innermost, Some(Within::SingleQuotes | Within::DoubleQuotes));
                let is_gap =
                    |byte: Option<&u8>| byte.is_none_or(|byte| b" \t\n;&|)".contains(byte));
                let is_apart =
                    !is_quoted && is_gap(bytes[..at].last()) && is_gap(bytes.get(at + 1));
                let value = value_of(hole, is_apart);

                let is_joined = std::mem::take(&mut is_escaped) || continues_name(&bytes[..at]);
                if !is_followed || is_joined || value.is_none() {
                    let name = call.name;
                    call.report(Stop::value(format!(
                        "part of what {name} runs is only known at run time"
                    )));
                }

                let name = format!("{PART}{at}");
                known.push_bytes(match innermost {
                    Some(Within::SingleQuotes) => format!("'\"${{{name}}}\"'"),
                    _ => format!("${{{name}}}"),
                });
                env.push(variable(&name, value.unwrap_or_else(Text::any)));
            }
        }
    }
    known
}

/// How the names of those variables start.
const PART: &str = "task_part_";

/// Follows the quoting past the first byte of `rest`. False if that can no longer be done.
fn step(within: &mut Vec<Within>, before: &[u8], rest: &[u8]) -> bool {
    match (within.last(), rest[0]) {
        (Some(Within::SingleQuotes), b'\'')
        | (Some(Within::DoubleQuotes), b'"')
        | (Some(Within::Parentheses), b')') => drop(within.pop()),
        (Some(Within::SingleQuotes), _) => {}
        (_, b'`') => return false,
        (Some(Within::DoubleQuotes), b'(') if before.ends_with(b"$") => {
            within.push(Within::Parentheses);
        }
        (Some(Within::DoubleQuotes), _) => {}
        (_, b'\'') => within.push(Within::SingleQuotes),
        (_, b'"') => within.push(Within::DoubleQuotes),
        (_, b'(') => within.push(Within::Parentheses),
        // A quote in a comment is none.
        (_, b'#') => {
            let mut comment = rest.iter().take_while(|byte| **byte != b'\n');
            return !comment.any(|byte| b"'\"".contains(byte));
        }
        _ => {}
    }
    true
}

/// Whether what comes next would be part of the name after a `$`, `${` or `~`.
fn continues_name(before: &[u8]) -> bool {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_{".contains(byte);
    before.iter().rev().find(|byte| !is_in_name(byte)).is_some_and(|byte| b"$~".contains(byte))
}

/// What the variable for a hole holds, if the hole cannot be code.
fn value_of(hole: &Hole, is_apart: bool) -> Option<Text> {
    match hole {
        Hole::Records { items, end: b' ', .. } if items.iter().all(is_plain) => {
            Some(match is_apart {
                true => Text::from_records(items.iter().map(Item::loose), b'\n').substituted(),
                false => Text::any(),
            })
        }
        hole => hole.is_tame().then(|| hole.clone().into()),
    }
}
