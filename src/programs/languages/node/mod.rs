//! Node: inline code and scripts, followed through what is known to be safe.
//!
//! What can do harm, such as `fs`, `require` and `process`, may be named and called, but never
//! handed to code that is not followed. So a value that is not followed is harmless, with the
//! exception in [`library::properties`].

mod language;
mod library;
mod syntax;
#[cfg(test)]
mod tests;

use super::scripting::library::paths::{join, normalize};
use super::scripting::{self, Launch};
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Item, Text};
use crate::view::Follow;
use language::JavaScript;

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["node", "nodejs"],
    about: "`-e`, `-p`, standard input and [scripts](scripts.md) that keep to their own modules and the common libraries",
    options: None,
    run: node,
}];

roles! {
    enum Role { Code, PrintsResult, OnlyChecks, Informs }
}

/// Only those that neither load code nor write.
const OPTIONS: Options<Role> = Options::leading(
    "--input-type=, --no-warnings, --no-deprecation, --trace-warnings, --trace-uncaught,
     --enable-source-maps, --max-old-space-size[=], --stack-size[=], --unhandled-rejections=",
)
.with(meanings! {
    "-e --eval -pe=" => Role::Code,
    "-p --print" => Role::PrintsResult,
    "-c --check" => Role::OnlyChecks,
    "-v --version, -h --help" => Role::Informs,
});

/// Variables that make Node write files of its own, or load native code.
const WRITING_VARIABLES: &[&str] =
    &["NODE_V8_COVERAGE", "NODE_REDIRECT_WARNINGS", "NODE_COMPILE_CACHE", "OPENSSL_CONF"];

fn node(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    if !parsed.understood || parsed.has(Role::Informs) {
        return Ok(());
    }
    check_environment(call);
    if parsed.has(Role::OnlyChecks) {
        call.stdin();
        return Ok(());
    }
    let (program, argv) = find_program(call, &parsed)?;
    call.may_read_stdin();
    let launch =
        Launch { language: &program, argv, search_path: Vec::new(), may_be_python2: false };
    scripting::run(call, &launch);
    Ok(())
}

fn check_environment(call: &mut Call) {
    let is_harmless = |option: &str| {
        let name = option.split('=').next().unwrap_or_default().replace('_', "-");
        OPTIONS.find(name.as_bytes()).is_some()
    };
    let options = call.setting("NODE_OPTIONS").unwrap_or_default();
    if !options.as_str().is_some_and(|options| options.split_whitespace().all(is_harmless)) {
        call.report(Stop::code("NODE_OPTIONS may load other code into node"));
    }
    refuse_settings(call, WRITING_VARIABLES);
}

/// Gives `process.argv` too.
fn find_program(call: &mut Call, parsed: &Parsed<Role>) -> Outcome<(JavaScript, Vec<Item>)> {
    let mut operands = parsed.operands.clone();
    let code = match parsed.value(Role::Code) {
        Some(code) => Some(code.clone()),
        None if parsed.has(Role::PrintsResult) => {
            // The code is the value of `-p`, so it must come right after, and options may follow.
            let code = call.take_first(&mut operands);
            let follows_option = |code: &Arg| {
                let before = call.args.iter().rev().nth(operands.len() + 1);
                before.is_some_and(|it| it.is("-p") || it.is("--print"))
                    && !code.is_empty()
                    && !code.may_start_with_dash()
            };
            if !code.as_ref().is_none_or(follows_option)
                || operands.first().is_some_and(|next| next.may_start_with_dash())
            {
                return Err(Stop::program(
                    "node: -p is only read as the last option, right before its code",
                ));
            }
            code
        }
        None => None,
    };

    // Node's own path comes first.
    let mut argv = vec![Item::sure(Text::from("/").plus(Text::any()))];
    let (source, file) = match (code, operands.first()) {
        (Some(code), _) => (code.text, None),
        (None, Some(first)) if first.loose => {
            return Err(Stop::value("node's script is only known at run time"));
        }
        (None, Some(first)) if !first.is("-") => {
            let (path, file) = find_script(call, first)?;
            argv.push(Item::sure(path));
            (call.read_code(&file)?.into(), Some(file))
        }
        (None, _) => (call.stdin(), None),
    };
    if source.known().is_none() {
        return Err(Stop::value("part of node's code is only known at run time"));
    }
    argv.extend(operands.iter().skip(argv.len() - 1).map(Arg::item));
    Ok((JavaScript { source, file }, argv))
}

/// The script's absolute path, and the physical path of its file.
fn find_script(call: &mut Call, written: &Arg) -> Outcome<(Text, Text)> {
    let opaque = || Stop::code(format!("node runs {written}, which is not a readable script"));
    let path = match call.physical(&".".into(), Follow::Yes).as_deref() {
        _ if written.is("inspect") => return Err(opaque()),
        Some([cwd]) => normalize(&join(cwd, written)),
        _ => normalize(&join(&Text::any(), written)),
    };

    let files = library::candidates(call, &path, false).ok_or_else(opaque)?;
    let file = call.pick(files).unwrap_or_else(|| path.clone());
    let is_javascript = [".js", ".cjs", ".mjs"].iter().any(|end| file.ends_with(end))
        || !file.basename().outline().contains(&b'.');
    if is_javascript { Ok((path, file)) } else { Err(opaque()) }
}
