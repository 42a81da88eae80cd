//! Whether a filter reads standard input, and so takes it from what comes later.

use crate::programs::{Call, Outcome};
use crate::value::Arg;
use crate::view::{Follow, Kinds};

/// Letters of options that take no value in grep or in jq.
const SWITCHES: &[u8] = b"EFHPchilnoqrsvwx";

/// Reads standard input, unless the program surely has only other `files` to read.
pub(crate) fn read_input(call: &mut Call, files: &[Arg]) {
    if call.stdin_matters()
        && (files.iter().all(|file| file.loose)
            || call.args.iter().any(may_name_stdin)
            || files.iter().any(|file| call.kinds(file, Follow::Yes).may_be(Kinds::SPECIAL)))
    {
        call.stdin();
    }
}

/// As [`read_input`], where the options are not parsed. `leading` operands come before the files.
pub(crate) fn read_unless_given_file(call: &mut Call, leading: usize) -> Outcome {
    if call.stdin_matters() && !ends_in_file(call, leading) {
        call.stdin();
    }
    Ok(())
}

/// Whether the last argument is surely an operand that names a file, and none names the input.
fn ends_in_file(call: &mut Call, leading: usize) -> bool {
    let args = call.args;
    let Some((file, before)) = args.split_last() else { return false };
    let is_switches = |arg: &Arg| {
        let letters = arg.known().and_then(|word| word.strip_prefix(b"-"));
        letters.is_some_and(|letters| letters.iter().all(|letter| SWITCHES.contains(letter)))
    };
    let operands = before.iter().skip_while(|arg| is_switches(arg));
    let is_operand = match leading {
        // A number or one character may be an option's value.
        0 => file.len() > 1 && !file.outline()[0].is_ascii_digit() && !file.starts_with("+"),
        _ => {
            operands.clone().all(|arg| !arg.may_start_with_dash())
                && operands.filter(|arg| !arg.loose).count() >= leading
        }
    };
    is_operand
        && !file.loose
        && !file.may_start_with_dash()
        && !args.iter().any(may_name_stdin)
        && call.kinds(file, Follow::Yes).without(Kinds::MISSING) == Kinds::FILE
}

/// Whether a program may take the argument, or the value in it, for standard input.
fn may_name_stdin(arg: &Arg) -> bool {
    let is_dash = arg.ends_with("-") && !arg.is("--") && (arg.len() == 1 || arg.starts_with("-"));
    is_dash || !arg.is_tame() || arg.ends_with("/stdin") || arg.ends_with("/fd/0")
}
