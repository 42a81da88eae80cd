//! Programs that mostly read and print, but are more than [`super::readers`]: an option or an
//! operand makes them write or run code, or what they print is followed.

mod filters;
mod printers;
mod system;
mod viewers;

use super::readers::may_name_stdin;
use super::{Call, Parsed, Program, Stop};
use crate::value::Arg;
use crate::view::{Follow, Kinds};

pub(super) const PROGRAMS: &[Program] = &[
    printers::CAT,
    printers::ECHO,
    printers::PRINTF,
    printers::TRUE,
    filters::SORT,
    filters::UNIQ,
    filters::SHUF,
    filters::XXD,
    filters::BASE64,
    filters::ICONV,
    filters::DIFF3,
    filters::SDIFF,
    viewers::TREE,
    viewers::LESS,
    viewers::FILE,
    viewers::RG,
    viewers::ZGREP,
    viewers::NM,
    system::DATE,
    system::HOSTNAME,
    system::ARCH,
    system::SS,
    system::LSOF,
    system::TOP,
];

/// Writes the files that the options in `names` are given.
pub(super) fn write_values(call: &mut Call, parsed: &Parsed, names: &str) {
    parsed.values(names).for_each(|path| call.write(path));
}

/// Makes the answer incomplete if one of the options in `names` is given, which `does` something.
pub(super) fn refuse(call: &mut Call, parsed: &Parsed, names: &str, does: &str) {
    if let Some(option) = parsed.last_of(names) {
        call.report(Stop::program(format!("{} {option} {does}", call.name)));
    }
}

/// Makes the answer incomplete if a variable is set that can add options or name a program.
pub(super) fn refuse_settings(call: &mut Call, variables: &[&str]) {
    for variable in variables {
        if call.setting(variable).is_some_and(|value| !value.is_empty()) {
            call.report(Stop::code(format!("{variable} may make {} run other code", call.name)));
        }
    }
}

/// Reads standard input, unless the program surely has only other `files` to read.
pub(super) fn read_input(call: &mut Call, files: &[Arg]) {
    if call.stdin_matters()
        && (files.iter().all(|file| file.loose)
            || call.args.iter().any(may_name_stdin)
            || files.iter().any(|file| call.kinds(file, Follow::Yes).may_be(Kinds::SPECIAL)))
    {
        call.stdin();
    }
}
