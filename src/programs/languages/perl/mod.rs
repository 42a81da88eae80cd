//! perl, for one-liners that only filter their input.

mod code;
mod interpolation;
mod switches;
#[cfg(test)]
mod tests;

use crate::programs::framework::common::editing::{backup_path, edit_in_place};
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Hole, Text, Unit};
use code::Usage;
use switches::Switches;

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["perl"],
    about: "`-i` with its backups, for one-liners that only compute and print",
    options: None,
    run: perl,
}];

/// Variables that say where modules are found. The user's own values are trusted, as `PATH` is.
const SEARCH_PATHS: &[&str] = &["PERL5LIB", "PERLLIB", "PERL_USE_UNSAFE_INC", "PERLIO"];

fn perl(call: &mut Call) -> Outcome {
    check_environment(call);
    let switches = Switches::read(call)?;
    let reads_files = match judge(&switches) {
        Ok(usage) => switches.loops || usage.reads_files,
        Err(stop) => {
            call.report(stop);
            true
        }
    };
    call.may_read_stdin();
    for file in switches.operands.iter().filter(|_| reads_files) {
        if may_be_more_than_a_name(file) {
            let message = format!("perl may take the name {file} for a command or a file to write");
            call.report(if file.known().is_some() {
                Stop::code(message)
            } else {
                Stop::value(message)
            });
        }
        if let Some(suffix) = &switches.in_place {
            edit_in_place(call, file, Some(backup_path(file, suffix)));
        }
    }
    Ok(())
}

fn check_environment(call: &mut Call) {
    let has_options = call.setting("PERL5OPT").is_some_and(|options| !options.is_empty());
    let assigned = call.assigned_env().into_iter().find(|name| SEARCH_PATHS.contains(&&name[..]));
    if let Some(variable) = has_options.then_some("PERL5OPT").or(assigned.as_deref()) {
        call.report(Stop::code(format!("{variable} may load other code into perl")));
    }
}

fn judge(switches: &Switches) -> Outcome<Usage> {
    if switches.code.is_empty() {
        return Err(Stop::code("perl runs a script"));
    }
    let source = Text::joined(&switches.code, b"\n");
    let bytes = source.units().map(|unit| match unit {
        Unit::Byte(byte) => Some(byte),
        Unit::Hole(hole) => (*hole == Hole::Digits).then_some(b'1'),
    });
    let Some(bytes) = bytes.collect::<Option<Vec<u8>>>() else {
        return Err(Stop::value("part of perl's code is only known at run time"));
    };
    let refuse =
        |what: &str| Stop::code(format!("perl's code uses {what}, which is not known to be safe"));
    let usage = code::check(&bytes, 0).map_err(|what| refuse(&what))?;
    if usage.names_arguments && (usage.reads_files || switches.loops) {
        return Err(refuse("@ARGV while it reads those files"));
    }
    Ok(usage)
}

/// `<>` opens its operands as the two-argument `open` does: `>x` is written, and `x|` is run.
fn may_be_more_than_a_name(file: &Text) -> bool {
    let is_mark = |unit: Option<Unit>, marks: &[u8]| match unit {
        Some(Unit::Byte(byte)) => marks.contains(&byte),
        Some(Unit::Hole(hole)) => !matches!(hole, Hole::Digits | Hole::Fresh(_)),
        None => false,
    };
    let units = || file.units().filter(|unit| !matches!(unit, Unit::Byte(b' ' | b'\t'..=b'\r')));
    is_mark(units().next(), b">+|") || is_mark(units().last(), b"|")
}
