//! What an option may mean, in the same way for any program.

use crate::programs::{Call, Parsed, Stop};

/// Writes the files that the options in `names` are given.
pub(crate) fn write_values(call: &mut Call, parsed: &Parsed, names: &str) {
    parsed.values(names).for_each(|path| call.write(path));
}

/// Makes the answer incomplete if one of the options in `names` is given, which `does` something.
pub(crate) fn refuse(call: &mut Call, parsed: &Parsed, names: &str, does: &str) {
    if let Some(option) = parsed.last_of(names) {
        call.report(Stop::program(format!("{} {option} {does}", call.name)));
    }
}

/// As [`write_values`], where `-` stands for standard output.
pub(crate) fn write_outputs(call: &mut Call, parsed: &Parsed, names: &str) {
    parsed.values(names).filter(|path| !path.is("-")).for_each(|path| call.write(path));
}
