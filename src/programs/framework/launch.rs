//! From a command's first word to the program that it runs.

use super::{bins, daemons, described, link_counts};
use crate::analysis::Reason;
use crate::programs::{Call, Host, Outcome, Spawn, Stop};
use crate::syntax::Span;
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};
use crate::work;

/// Where a program is taken to be what its name says.
const STANDARD_DIRECTORIES: &[&str] =
    &["/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"];

/// Variables that load foreign code into any program.
const INJECTING: &[&str] = &["BASH_FUNC_", "DYLD_", "GCONV_PATH", "LD_"];

/// Runs a program, and gives what it prints.
pub(crate) fn launch(host: &mut dyn Host, word: &Arg, args: &[Arg], span: Span) -> Text {
    work::charge(args.iter().map(|arg| work::TEXT + work::SCANNED_BYTE * arg.len()).sum());
    let name = word.basename();
    let name = String::from_utf8_lossy(name.known().unwrap_or(b"the command"));
    let mut call = Call::new(host, &name, args, span);
    if link_counts::are_read_by(&name, args) {
        call.disturbs_links(&"/".into());
    }

    let outcome = run(&mut call, word);
    let detaches = matches!(outcome, Err(Stop::Unknown(..))) && daemons::may_detach(&name, args);
    let outcome = match outcome {
        Err(stop @ Stop::Unknown(Reason::Program, _)) => described::run_or(&mut call, word, stop),
        outcome => outcome,
    };
    let output = call.finish(outcome);

    if detaches {
        host.detach();
    }
    output
}

fn run(call: &mut Call, word: &Arg) -> Outcome {
    let Some(written) = word.known() else {
        return Err(Stop::value("the program to run is only known at run time"));
    };
    let injecting = |start: &&str| call.assigned_env_starting(start).into_iter().next();
    if let Some(variable) = INJECTING.iter().find_map(injecting) {
        call.report(Stop::code(format!("{variable} may load other code into {}", call.name)));
    }
    let file = match written.contains(&b'/') {
        true => Some(word.text.clone())
            .filter(|path| !is_standard(call, path) && !bins::is_known_tool(call, path)),
        false => search_path(call, written)?,
    };
    match (file, crate::programs::find(call.name)) {
        (Some(file), _) => run_file(call, &file),
        (None, Some(program)) => (program.run)(call),
        // No program has such a name: the shell only prints "command not found".
        (None, None) if written.is_empty() || written.contains(&b' ') => Ok(()),
        (None, None) => Err(Stop::program(format!("{word} is not a known program"))),
    }
}

fn is_standard(call: &mut Call, path: &Text) -> bool {
    let directory = path.dirname();
    STANDARD_DIRECTORIES.iter().any(|standard| directory.is(standard))
        && !(call.made_entry_named(call.name.as_bytes()) && call.was_written(path))
}

/// The file that `PATH` may lead to instead of the standard program.
fn search_path(call: &mut Call, name: &[u8]) -> Outcome<Option<Text>> {
    let Some(path) = call.shell_variable("PATH") else { return Ok(None) };
    let was_made = call.made_entry_named(name);
    let changed = call.shell_changed("PATH");
    let is_absolute = |directory: &[u8]| directory.starts_with(b"/");
    if !changed && !was_made && path.outline().split(|&byte| byte == b':').all(is_absolute) {
        return Ok(None);
    }
    let inherited = call.inherited("PATH").unwrap_or_default();
    let mut found = Vec::new();
    for directory in path.split(b':') {
        let file =
            if directory.is_empty() { Text::from(".") } else { directory.clone() }.child(name);
        let is_trusted = directory.starts_with("/")
            && inherited.split(b':').any(|it| it == directory)
            || STANDARD_DIRECTORIES.iter().any(|standard| directory.is(standard));
        if is_trusted && !(was_made && call.was_written(&file)) {
            continue;
        }
        let kinds = call.kinds(&file, Follow::Yes);
        if kinds.has(Kinds::OPAQUE) {
            let message = format!("with this PATH, {} may be another program", call.name);
            call.report(Stop::value(message));
        } else if kinds.has(Kinds::FILE) && !bins::is_known_tool(call, &file) {
            found.push(Some(file));
        }
    }

    // A file that is not executable is passed over.
    if found.is_empty() || crate::programs::find(call.name).is_some() || is_installed(call, name) {
        found.insert(0, None);
    }
    Ok(call.pick(found).flatten())
}

fn is_installed(call: &mut Call, name: &[u8]) -> bool {
    let inherited = call.inherited("PATH").unwrap_or_default();
    let standard = STANDARD_DIRECTORIES.iter().copied().map(Text::from);
    let mut directories =
        inherited.split(b':').filter(|path| path.starts_with("/")).chain(standard);

    directories.any(|directory| call.kinds(&directory.child(name), Follow::Yes) != Kinds::MISSING)
}

/// Runs a script by its `#!` line. Anything else is project code.
fn run_file(call: &mut Call, file: &Text) -> Outcome {
    let opaque = || Stop::program(format!("{file} is not a standard program or a readable script"));
    if file.starts_with("/") && !call.kinds(file, Follow::Yes).may_be(Kinds::FILE) {
        return Err(opaque());
    }
    let was_written = call.was_written(file);
    let source = call.read_code(file).map_err(|stop| if was_written { stop } else { opaque() })?;
    let first_line = source.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if first_line.contains(&0) {
        return Err(opaque());
    }
    // The kernel passes on all after the interpreter's name as one argument.
    let line = first_line.strip_prefix(b"#!").map_or(&b"/bin/sh"[..], <[u8]>::trim_ascii_start);
    let blank = line.iter().position(|byte| b" \t".contains(byte)).unwrap_or(line.len());
    let (interpreter, argument) = line.split_at(blank);
    let mut argv = vec![call.arg(interpreter)];
    if call.is_bsd() {
        let words = argument.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        argv.extend(words.map(|word| call.arg(word)));
    } else if !argument.trim_ascii().is_empty() {
        argv.push(call.arg(argument.trim_ascii()));
    }
    argv.push(call.arg(file));
    argv.extend_from_slice(call.args);
    call.exec(Spawn::program(argv))
}
