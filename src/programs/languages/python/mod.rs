//! Python: inline code, scripts and a few modules, followed through what is known to be safe.

mod language;
mod library;
mod shadowing;
mod syntax;
#[cfg(test)]
mod tests;

use super::scripting::library::paths::join;
use super::scripting::{self, Launch};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Arg, Item, Text};
use crate::view::Follow;
use language::{Python, Start};

#[rustfmt::skip]
pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &[
        "python", "python3", "python3.8", "python3.9", "python3.10", "python3.11", "python3.12",
        "python3.13", "python3.14",
    ],
    about: "`-c`, `-m`, standard input and [scripts](scripts.md) that keep to their own modules and the common standard library",
    options: None,
    run: python,
}];

const HARMLESS_VARIABLES: &str = "PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING
    PYTHONNOUSERSITE PYTHONSAFEPATH PYTHONUNBUFFERED PYTHONUTF8 PYTHONPATH";

enum Source {
    Code(Text),
    Module(Text),
    File(Text),
    Stdin(&'static str),
}

struct Invocation<'a> {
    source: Source,
    rest: &'a [Arg],
    /// With `-I` or `-P`, modules are not looked for beside the code.
    has_safe_path: bool,
}

fn python(call: &mut Call) -> Outcome {
    let Invocation { source, rest, has_safe_path } = read_options(call)?;
    let mut searched = check_environment(call);
    let beside = match &source {
        Source::File(file) => match call.physical(file, Follow::Yes) {
            Some(files) => files.iter().map(Text::dirname).collect(),
            None => vec![Text::any()],
        },
        _ => vec![".".into()],
    };
    searched.extend(beside.into_iter().filter(|_| !has_safe_path));
    let outcome = run(call, source, rest, &searched);
    call.may_read_stdin();
    outcome?;

    // Done last, so that files which the code itself writes are seen.
    searched.iter().for_each(|directory| shadowing::check(call, directory));
    Ok(())
}

fn run(call: &mut Call, source: Source, rest: &[Arg], searched: &[Text]) -> Outcome {
    let code = |code| Start::Code { code, file: None };
    let (start, name) = match source {
        Source::Module(module) => match run_module(call, &module, rest) {
            Some(outcome) => return outcome,
            None => (Start::Module(module), Text::any()),
        },
        Source::Code(text) => (code(text), "-c".into()),
        Source::Stdin(name) => (code(call.stdin()), name.into()),
        Source::File(path) => {
            // `__file__` is absolute since 3.9, which shows after a change of directory.
            let file = match call.physical(&".".into(), Follow::Yes).as_deref() {
                Some([cwd]) => join(cwd, &path),
                _ => Text::any(),
            };
            (Start::Code { code: call.read_code(&path)?.into(), file: Some(file) }, path)
        }
    };

    let argv = [Item::sure(name)].into_iter().chain(rest.iter().map(Arg::item)).collect();
    let (search_path, may_be_python2) = (searched.to_vec(), call.name == "python");
    scripting::run(call, &Launch { language: &Python(start), argv, search_path, may_be_python2 });
    Ok(())
}

fn read_options<'a>(call: &mut Call<'a, '_>) -> Outcome<Invocation<'a>> {
    let name = call.name;
    let unsure = || Stop::value(format!("an argument of {name} is only known at run time"));
    let mut args = call.args.iter();
    let mut has_safe_path = false;
    let source = 'options: loop {
        let Some(arg) = args.next() else { break Source::Stdin("") };
        if arg.loose || arg.may_start_with_dash() && arg.known().is_none() {
            return Err(unsure());
        }
        let letters = match arg.as_str() {
            Some("-") => break Source::Stdin("-"),
            Some("--version" | "--help" | "-V" | "-VV" | "-h") => return Err(Stop::Done),
            Some(option) if option.starts_with('-') => option.split_at(1).1,
            _ => break Source::File(arg.text.clone()),
        };
        for (at, letter) in letters.char_indices() {
            has_safe_path |= "IP".contains(letter);
            if "bBEIOPqsSu".contains(letter) {
                continue;
            }
            let refuse = || Stop::program(format!("{name} {arg} is not known to be safe"));
            let attached =
                letters.get(at + 1..).filter(|_| "cmWX".contains(letter)).ok_or_else(refuse)?;
            let value = match attached {
                "" => args.next().filter(|it| !it.loose).ok_or_else(unsure)?.text.clone(),
                _ => attached.into(),
            };
            match (letter, value.as_str()) {
                ('c', _) => break 'options Source::Code(value),
                ('m', _) => break 'options Source::Module(value),
                ('W', Some("ignore" | "error" | "default")) | ('X', Some("utf8")) => break,
                _ => return Err(refuse()),
            }
        }
    };
    Ok(Invocation { source, rest: args.as_slice(), has_safe_path })
}

/// Reports variables that may load other code, and gives the directories of `PYTHONPATH`.
fn check_environment(call: &mut Call) -> Vec<Text> {
    let mut assigned = call.assigned_env().into_iter();
    let loads_code = |name: &String| {
        name == "HOME" || name.starts_with("PYTHON") && !is_among(name, HARMLESS_VARIABLES)
    };
    if let Some(variable) = assigned.find(loads_code) {
        call.report(Stop::code(format!("{variable} may load other code into {}", call.name)));
    }
    if [".pth", "customize.py"].iter().any(|end| call.made_entry_ending(end)) {
        call.report(Stop::code(format!("{} may run a start-up file that is new", call.name)));
    }

    let directories = call.setting("PYTHONPATH").filter(|it| !it.is_empty());
    let directories = directories.iter().flat_map(|it| it.split(b':'));
    directories.map(|it| if it.is_empty() { ".".into() } else { it }).collect()
}

/// `None` unless it is one of the standard modules that are known.
fn run_module(call: &mut Call, module: &Text, args: &[Arg]) -> Option<Outcome> {
    match module.as_str()? {
        "json.tool" => return Some(json_tool(call, args)),
        // Python 3 compiles into `__pycache__`, and Python 2 beside the source.
        "py_compile" if call.name != "python" => {}
        "py_compile" if !args.iter().any(|it| it.may_start_with_dash()) => {
            for ending in ["c", "o"] {
                args.iter().for_each(|file| call.write(&file.plus(ending)));
            }
        }
        "ast" | "base64" | "calendar" | "platform" | "tokenize" => {}
        _ => return None,
    }
    Some(Ok(()))
}

fn json_tool(call: &mut Call, args: &[Arg]) -> Outcome {
    const FLAGS: &str = "--compact --json-lines --no-ensure-ascii --no-indent --sort-keys --tab";
    let mut files = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.as_str() {
            Some("--indent") if args.next().is_some_and(|it| !it.loose) => {}
            Some(flag) if is_among(flag, FLAGS) || flag.starts_with("--indent=") => {}
            // The last word of all cannot be both a file to read and one to write.
            _ if files.is_empty() && !arg.loose && args.len() == 0 => {}
            _ if arg.is("-") || !arg.may_start_with_dash() => files.push(arg),
            _ => return Err(Stop::program(format!("json.tool's option {arg} is not known"))),
        }
    }
    let skipped = usize::from(files.first().is_some_and(|it| !it.loose));
    files.iter().skip(skipped).for_each(|file| call.write(file));
    Ok(())
}
