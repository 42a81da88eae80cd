//! awk, in its usual implementations.

mod effects;
mod output;
#[cfg(test)]
mod tests;
mod tokens;

use Role::*;

use crate::programs::framework::common::editing::{edit_in_place, filter_input, script_file};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};
use effects::Assignments;
use tokens::{Token, tokenize, unescape};

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["awk", "gawk", "mawk", "nawk"],
    about: "`-i inplace`, and output to files with fixed names; running a command is unknown",
    options: Some(&OPTIONS.untyped()),
    run: awk,
}];

roles! {
    enum Role {
        Separator,
        Assign,
        Source,
        File,
        Include,
        LoadsCode,
        Extension,
        DumpsVariables,
        Profiles,
    }
}

const OPTIONS: Options<Role> = Options::leading(
    "-b --characters-as-bytes, -c --traditional, -g --gen-pot, -k --csv, -L --lint[=],
     -M --bignum, -n --non-decimal-data, -N --use-lc-numeric, -O --optimize, -P --posix,
     -r --re-interval, -s --no-optimize, -S --sandbox, -t --lint-old, -I --trace, -C --copyright,
     -h --help, -V --version, -version",
)
.with(meanings! {
    "-F --field-separator=" => Separator,
    "-v --assign=" => Assign,
    "-e --source=" => Source,
    "-f --file=" => File,
    "-i --include=" => Include,
    "-E --exec=, -l --load=, -D --debug[=]" => LoadsCode,
    "-W=" => Extension,
    "-d --dump-variables[=]" => DumpsVariables,
    "-o --pretty-print[=], -p --profile[=]" => Profiles,
});

/// gawk's options that write a report, each with the file that it takes by default.
const REPORTS: [(Role, &str); 2] = [(DumpsVariables, "awkvars.out"), (Profiles, "awkprof.out")];

fn awk(call: &mut Call) -> Outcome {
    let name = call.name;
    let fewer = without_foreign_options(call.args).filter(|_| name == "awk" && call.is_bsds_own());
    let mut parsed = OPTIONS.parse_args(call, fewer.as_deref().unwrap_or(call.args))?;
    let is_harmless = |value: &Arg| value.is("version") || value.is("interactive");
    if parsed.has(LoadsCode) || !parsed.values(Extension).all(is_harmless) {
        return Err(Stop::code(format!("{name} gets an option that may load other code")));
    }
    for (role, default) in REPORTS {
        for given in parsed.given(role) {
            call.write(given.value.as_deref().unwrap_or(&default.into()));
        }
    }
    let is_in_place = is_in_place(call, &parsed);
    let source = source(call, &mut parsed)?;
    let (assignments, files) = assignments(&parsed);
    let tokens = tokenize(&source);
    match &tokens {
        Some(tokens) => {
            effects::list(call, tokens, assignments.as_ref().unwrap_or(&Assignments::new()))
        }
        None if source.known().is_some() => {
            call.report(Stop::code(format!("{name}: the program is not understood")))
        }
        None => {
            call.report(Stop::value(format!("part of {name}'s program is only known at run time")))
        }
    }
    let tokens = tokens.unwrap_or_default();
    if is_in_place {
        edit(call, &tokens, assignments.as_ref(), &files);
    }
    if tokens.iter().any(|token| token.is("getline ARGV ARGC")) && call.stdin_matters() {
        call.stdin();
    }
    let is_plain = parsed.has_only(Separator)
        && fewer.is_none()
        && parsed.understood
        && !tokens.is_empty()
        && files.len() == parsed.operands.len();
    if let Some(input) = filter_input(call, &files).filter(|_| is_plain) {
        let separator = parsed.value(Separator).map(|value| unescape(value));
        call.print(output::printed(&tokens, separator.as_ref(), &input).unwrap_or_else(Text::any));
    }
    Ok(())
}

/// The awk of macOS passes over the options that it lacks, and takes their values for operands.
/// `None` if there are none.
fn without_foreign_options(args: &[Arg]) -> Option<Vec<Arg>> {
    let (mut kept, mut rest) = (Vec::new(), args);
    while let [option, after @ ..] = rest
        && let [b'-', letter, ..] = option.prefix()
        && !option.is("--")
    {
        let is_own = b"Ffv".contains(letter);
        let (own, after) = match is_own && option.len() == 2 {
            true => rest.split_at(rest.len().min(2)),
            false => (&rest[..usize::from(is_own)], after),
        };
        kept.extend(own);
        rest = after;
    }
    (kept.len() + rest.len() < args.len()).then(|| kept.into_iter().chain(rest).cloned().collect())
}

/// gawk looks for a library in the working directory before its own.
fn is_in_place(call: &mut Call, parsed: &Parsed<Role>) -> bool {
    let is_the_library = |value: &Arg| value.is("inplace") || value.is("inplace.awk");
    if !parsed.has(Include) {
        return false;
    }
    let is_local =
        |file: &str| !call.kinds(&file.into(), Follow::Yes).must_be(Kinds::MISSING | Kinds::DIR);
    if ["inplace", "inplace.awk"].into_iter().any(is_local)
        || !parsed.values(Include).all(is_the_library)
        || call.assigned_env().iter().any(|name| name == "AWKPATH" || name == "AWKLIBPATH")
    {
        call.report(Stop::code(format!("{} includes code that is not read", call.name)));
    }
    parsed.values(Include).any(is_the_library)
}

fn source(call: &mut Call, parsed: &mut Parsed<Role>) -> Outcome<Text> {
    if !parsed.has([Source, File]) {
        return call.take_first(&mut parsed.operands).map(|arg| arg.text).ok_or(Stop::Done);
    }
    let mut pieces = Vec::new();
    for given in parsed.given([Source, File]) {
        let Some(value) = &given.value else { continue };
        let is_searched = !value.outline().contains(&b'/') && call.setting("AWKPATH").is_some();
        pieces.push(match given.is(Source) {
            true => value.text.clone(),
            false if is_searched => Text::any(),
            false => script_file(call, value),
        });
    }
    Ok(Text::joined(&pieces, b"\n"))
}

/// Tells assignments from files. There are no assignments to go by if an argument may be one to
/// any variable.
fn assignments(parsed: &Parsed<Role>) -> (Option<Assignments>, Vec<Arg>) {
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_:".contains(byte);
    let (mut assignments, mut files, mut are_known) = (Assignments::new(), Vec::new(), true);
    let options = parsed.values(Assign).map(|arg| (arg, false));
    for (arg, is_operand) in options.chain(parsed.operands.iter().map(|arg| (arg, true))) {
        let known = arg.prefix();
        let (name, rest) = known.split_at(known.iter().take_while(is_name_byte).count());
        let is_name =
            name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_');
        are_known &= !rest.is_empty() || arg.known().is_some();
        if is_name && rest.starts_with(b"=") {
            let values = assignments
                .entry(name.strip_prefix(b"awk::").unwrap_or(name).to_vec())
                .or_default();
            // Before an operand takes effect, the variable is empty.
            values.extend((is_operand && values.is_empty()).then(Text::default));
            values.push(unescape(&arg.slice(name.len() + 1..arg.len())));
        }
        // With a colon it is an assignment only to an awk that has namespaces.
        if is_operand && !(is_name && rest.starts_with(b"=") && !name.contains(&b':')) {
            files.push(arg.clone());
        }
    }
    (are_known.then_some(assignments), files)
}

fn edit(call: &mut Call, tokens: &[Token], assignments: Option<&Assignments>, files: &[Arg]) {
    let name = call.name;
    if tokens.iter().any(|token| token.is("ARGV SYMTAB INPLACE_SUFFIX inplace")) {
        call.report(Stop::code(format!("{name}'s program may choose which files are edited")));
    }
    if assignments.is_none() {
        call.report(Stop::value(format!("{name} gets an argument that may set a backup suffix")));
    }
    let suffixes = [&b"INPLACE_SUFFIX"[..], b"inplace::suffix"].map(|name| assignments?.get(name));
    for file in files {
        for suffix in suffixes.iter().flatten().copied().flatten() {
            edit_in_place(call, file, Some(file.plus(suffix)));
        }
        edit_in_place(call, file, None);
    }
}
