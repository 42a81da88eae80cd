//! Node, for short programs that compute, print, and use `fs` on paths that can be followed.
//!
//! The code is walked with abstract values. What can do harm (`fs`, `require`, `process`) is a
//! [`value::Value::Builtin`], which may be named and called but never handed to code that is not
//! followed. So a value that is not followed is harmless, with the exception in [`value::Hazards`].

mod builtins;
mod expressions;
mod files;
mod functions;
mod machine;
mod methods;
mod statements;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop};
use crate::value::{Arg, Text};
use crate::view::Follow;
use machine::Script;

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["node", "nodejs"],
    about: "short programs that compute, print, and use `fs` on paths that can be followed",
    options: None,
    run: node,
}];

/// Only those that neither load code nor write.
const OPTIONS: Options = Options::leading(
    "-e --eval -pe=, -p --print, -c --check, -v --version, -h --help, --input-type=,
     --no-warnings, --no-deprecation, --trace-warnings, --trace-uncaught, --enable-source-maps,
     --max-old-space-size[=], --stack-size[=], --unhandled-rejections=",
);

/// Variables that make Node write files of its own, or load native code.
const WRITING_VARIABLES: &[&str] =
    &["NODE_V8_COVERAGE", "NODE_REDIRECT_WARNINGS", "NODE_COMPILE_CACHE", "OPENSSL_CONF"];

fn node(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    if !parsed.understood || parsed.has("-v -h") {
        return Ok(());
    }
    check_environment(call);
    if parsed.has("-c") {
        call.stdin();
        return Ok(());
    }
    let script = find_script(call, &parsed)?;
    call.may_read_stdin();
    machine::run(call, &script)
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

fn find_script(call: &mut Call, parsed: &Parsed) -> Outcome<Script> {
    let mut operands = parsed.operands.clone();
    let code = match parsed.value("-e") {
        Some(code) => Some(code.clone()),
        None if parsed.has("-p") => {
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
    let known = |text: &Text| {
        let unknown = || Stop::value("part of node's code is only known at run time");
        text.known().map(<[u8]>::to_vec).ok_or_else(unknown)
    };
    let (source, file) = match (code, operands.first()) {
        (Some(code), _) => (known(&code)?, None),
        (None, Some(first)) if first.loose => {
            return Err(Stop::value("node's script is only known at run time"));
        }
        (None, Some(first)) if !first.is("-") => {
            let (source, file) = read_script(call, first)?;
            (source, Some(file))
        }
        (None, _) => (known(&call.stdin())?, None),
    };
    let source = String::from_utf8(source).map_err(|_| Stop::code("node's code is not UTF-8"))?;
    let argv = operands.iter().all(|arg| !arg.loose).then(|| {
        // Node's own path comes first, and it makes the script's path absolute.
        let unknown = 1 + usize::from(file.is_some());
        let rest = operands.iter().skip(unknown - 1).map(|arg| arg.text.clone());
        std::iter::repeat_n(Text::any(), unknown).chain(rest).collect()
    });
    Ok(Script { source, file, argv })
}

/// The source, and the physical path of its file.
fn read_script(call: &mut Call, path: &Arg) -> Outcome<(Vec<u8>, Text)> {
    let opaque = || Stop::code(format!("node runs {path}, which is not a readable script"));
    if path.is("inspect") {
        return Err(opaque());
    }
    let path = files::absolute(call, path);
    let source = call.read_code(&path)?;
    let files = call.physical(&path, Follow::Yes).ok_or_else(opaque)?;
    let file = call.pick(files).ok_or_else(opaque)?;
    let is_javascript = [".js", ".cjs", ".mjs"].iter().any(|end| file.ends_with(end))
        || !file.basename().outline().contains(&b'.');
    if is_javascript && !files::has_stand_in(call, &path) {
        Ok((source, file))
    } else {
        Err(opaque())
    }
}
