//! sed, in its GNU and its macOS form.

mod evaluate;
mod script;
#[cfg(test)]
mod tests;

use Role::*;

use crate::limits::MAX_PATH_BYTES;
use crate::programs::Common::Prints;
use crate::programs::framework::common::editing::{
    backup_path, edit_in_place, filter_input, script_file,
};
use crate::programs::framework::common::posix_regex::Dialect;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};
use script::{Fault, Script};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    Program {
        names: &["sed"],
        about: "`-i` with its backups, and `w` in the script; `e` is unknown",
        options: Some(&GNU.untyped()),
        run: |call| if call.is_bsd() { bsd(call) } else { gnu(call, &GNU) },
    },
    Program {
        names: &["gsed"],
        about: "as GNU's sed",
        options: Some(&GNU.untyped()),
        run: |call| match call.setting("POSIXLY_CORRECT") {
            Some(_) => gnu(call, &GNU),
            None => gnu(call, &GNU.as_anywhere()),
        },
    },
];

roles! {
    enum Role {
        Quiet,
        Expression,
        File,
        InPlace,
        Extended,
        Zero,
        FollowsLinks,
        Sandbox,
        Informs,
        /// What it prints is not worked out.
        OtherOutput,
    }
}

const GNU: Options<Role> = Options::standard(
    "-l --line-length=, -s --separate, -u --unbuffered, -b --binary",
)
.with(meanings! {
    "-n --quiet --silent" => Quiet,
    "-e --expression=" => Expression,
    "-f --file=" => File,
    "-i --in-place[=]" => InPlace,
    "-E -r --regexp-extended" => Extended,
    "-z --null-data --zero-terminated" => Zero,
    "--follow-symlinks" => FollowsLinks,
    "--sandbox" => Sandbox,
    "--debug" => Prints | OtherOutput,
    "--posix" => OtherOutput,
    "--help, --version" => Informs | OtherOutput,
});
const BSD: Options<Role> = Options::standard("-a, -l, -u").with(meanings! {
    "-n" => Quiet,
    "-e=" => Expression,
    "-f=" => File,
    "-i -I=" => InPlace,
    "-E -r" => Extended,
    "-H" => OtherOutput,
});

fn gnu(call: &mut Call, options: &Options<Role>) -> Outcome {
    let mut parsed = options.parse(call)?;
    let only_informs = parsed.has(Informs);
    if only_informs && !parsed.has([Expression, File]) {
        return Ok(());
    }
    let source = source(call, &mut parsed, false)?;
    let script = script::parse(&source, false);
    // Each piece of script is compiled when its option is read, so `--sandbox` guards only later ones.
    if parsed.given([Expression, File, Sandbox]).next().is_none_or(|first| !first.is(Sandbox)) {
        act(call, &source, &script, b"wWe");
    }
    if let Some(in_place) = parsed.given(InPlace).next_back().filter(|_| !only_informs) {
        let suffix = in_place.value.as_deref();
        // macOS's `-i ''` is an empty script here, which makes the real one a file's name.
        let is_bsd_form = source.is_empty();
        for file in &parsed.operands {
            if !(is_bsd_form && is_surely_missing(call, file)) {
                edit_as_gnu(call, file, suffix, parsed.has(FollowsLinks));
            }
        }
        if script.written.is_empty() {
            call.print("");
        }
        return Ok(());
    }
    let is_plain = !parsed.has(OtherOutput);
    let mut late = parsed
        .given([Expression, File, Extended, Zero])
        .skip_while(|given| given.is([Extended, Zero]));
    let is_plain = is_plain && late.all(|given| given.is([Expression, File]));
    let is_plain = is_plain && call.setting("POSIXLY_CORRECT").is_none();
    let end = if parsed.has(Zero) { 0 } else { b'\n' };
    filter(call, &parsed, &source, &script, is_plain.then_some((true, end)));
    Ok(())
}

fn bsd(call: &mut Call) -> Outcome {
    let mut parsed = BSD.parse(call)?;
    let source = source(call, &mut parsed, true)?;
    let script = script::parse(&source, true);
    let suffix = parsed.value(InPlace);
    // GNU's `-i SCRIPT FILE` makes the script a suffix here, and sed stops at the file's name.
    let is_gnu_form =
        |suffix: &Arg| !suffix.is_empty() && script::parse(suffix, false).fault.is_none();
    if script.fault == Some(Fault::Malformed) && suffix.is_some_and(is_gnu_form) {
        script.written.iter().for_each(|file| call.write(file));
        return Ok(());
    }
    act(call, &source, &script, b"w");
    match suffix {
        Some(suffix) => {
            for file in &parsed.operands {
                edit_in_place(call, file, Some(file.plus(suffix)));
            }
        }
        None => filter(
            call,
            &parsed,
            &source,
            &script,
            (!parsed.has(OtherOutput)).then_some((false, b'\n')),
        ),
    }
    Ok(())
}

/// The script: the pieces of `-e` and `-f` a line each, or else the first operand.
fn source(call: &mut Call, parsed: &mut Parsed<Role>, is_bsds: bool) -> Outcome<Text> {
    if !parsed.has([Expression, File]) {
        return call.take_first(&mut parsed.operands).map(|arg| arg.text).ok_or(Stop::Done);
    }
    let mut pieces = Vec::new();
    for given in parsed.given([Expression, File]) {
        let Some(value) = &given.value else { continue };
        pieces.push(if given.is(File) {
            script_file(call, value)
        } else if is_bsds && value.ends_with("\\") && call.either() {
            // Most versions end it with an empty line, so the next piece is not the text of `i\`.
            value.plus("\n")
        } else {
            value.text.clone()
        });
    }
    Ok(Text::joined(&pieces, b"\n"))
}

/// Lists what the script itself does. One that cannot be parsed is harmless only if it holds none of
/// the `letters` that write or run something.
fn act(call: &mut Call, source: &Text, script: &Script, letters: &[u8]) {
    let name = call.name;
    for file in
        script.written.iter().filter(|file| !file.is("/dev/stdout") && !file.is("/dev/stderr"))
    {
        call.write(file);
    }
    if script.runs_commands {
        call.report(Stop::code(format!("{name} runs a command with `e`")));
    }
    match (script.fault, source.known()) {
        (None, _) => {}
        (Some(_), Some(bytes)) if !bytes.iter().any(|byte| letters.contains(byte)) => {}
        (Some(_), Some(_)) => {
            call.report(Stop::code(format!("{name}: the script is not understood")))
        }
        (Some(_), None) => {
            call.report(Stop::value(format!("part of {name}'s script is only known at run time")));
        }
    }
}

fn is_surely_missing(call: &mut Call, file: &Text) -> bool {
    file.is_tame() && file.len() > MAX_PATH_BYTES || !call.may_exist(file, Follow::No)
}

fn edit_as_gnu(call: &mut Call, file: &Text, suffix: Option<&Text>, follows_links: bool) {
    if !(follows_links && call.kinds(file, Follow::No).may_be(Kinds::LINK)) {
        return edit_in_place(call, file, suffix.map(|suffix| backup_path(file, suffix)));
    }
    for target in call.physical(file, Follow::Yes).unwrap_or_else(|| vec![Text::any()]) {
        // What `*` then stands for depends on how the links are spelled.
        let has_star = |suffix: &Text| suffix.outline().contains(&b'*');
        let backup =
            suffix.map(|it| if has_star(it) { Text::any() } else { backup_path(&target, it) });
        edit_in_place(call, &target, backup);
    }
}

/// Reads the input and prints. `style` says whether this is GNU's sed and what ends a record, unless
/// an option makes the output differ from the usual.
fn filter(
    call: &mut Call,
    parsed: &Parsed<Role>,
    source: &Text,
    script: &Script,
    style: Option<(bool, u8)>,
) {
    let (Some(input), Some((gnu, end))) = (filter_input(call, &parsed.operands), style) else {
        return;
    };
    let is_simple = script.fault.is_none() && script.written.is_empty() && !script.runs_commands;
    if parsed.understood && is_simple && !source.starts_with("#n") {
        let dialect = Dialect { extended: parsed.has(Extended), ignore_case: false, gnu };
        let mode = evaluate::Mode { quiet: parsed.has(Quiet), dialect, end };
        let exact = source.known().is_some();
        let output = evaluate::output(call, &script.commands, exact, mode, &input);
        call.print(output);
    }
}
