//! The C and C++ compilers.

use Role::*;

use crate::programs::Common::Outputs;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::framework::common::words::is_among;
use crate::programs::framework::getopt::Takes;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(super) const CC: Program = Program {
    names: &["gcc", "g++", "cc", "c++", "clang", "clang++"],
    about: "programs, objects and lists of dependencies; unknown with plugins, dumps or profiles",
    options: None,
    run: compile,
};

roles! {
    enum Role { Output, Compiles, Assembly, OnlyPrints, OnlyChecks, Dependencies, DependencyFile, Language, Debugs }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-I=, -D=, -U=, -L=, -l=, -isystem=, -iquote=, -idirafter=, -isysroot=, -include=, -MT=, -MQ=,
     -MP, -MG, -P, -C, -s, -v, -w, -dM, -arch=, -framework=, -ansi, -pedantic, -pedantic-errors,
     -pipe, -pthread, -shared --shared, -static, -static-libgcc, -static-libstdc++, -rdynamic, -pie, -no-pie,
     -nostdlib, -nostdinc, -nostartfiles, -dynamiclib",
)
.with(meanings! {
    "-o=" => Output,
    "-c" => Compiles,
    "-S" => Assembly,
    "-E, -M, -MM" => OnlyPrints,
    "-fsyntax-only, --version, -dumpversion, -dumpfullversion, -dumpmachine" => OnlyChecks,
    "-MD, -MMD" => Dependencies,
    "-MF=" => DependencyFile | Outputs,
    "-x=" => Language,
    "-g, -g0, -g1, -g2, -g3, -ggdb, -ggdb3" => Debugs,
});

/// Features that make no file of their own, without `-f` or `-fno-`, and up to any `=`.
const FEATURES: &str = "PIC pic PIE pie common exceptions rtti builtin inline inline-functions wrapv
    trapv openmp plt lto visibility visibility-inlines-hidden sanitize sanitize-recover fast-math
    strict-aliasing strict-overflow omit-frame-pointer stack-protector stack-protector-all
    stack-protector-strong stack-clash-protection cf-protection function-sections data-sections
    unroll-loops signed-char unsigned-char freestanding diagnostics-color color-diagnostics
    max-errors message-length permissive asynchronous-unwind-tables file-prefix-map debug-prefix-map";

const LINKER_FLAGS: &str = "--as-needed --no-as-needed --gc-sections --no-undefined --start-group
    --end-group --whole-archive --no-whole-archive --export-dynamic -E -O1 -s -z -rpath -soname
    -Bstatic -Bdynamic -Bsymbolic -dead_strip -install_name --version-script";

const SOURCES: &str = "c cc cpp cxx c++ C m mm i ii s S";
const HEADERS: &str = "h hh hpp hxx";

const VARIABLES: &[&str] = &[
    "DEPENDENCIES_OUTPUT",
    "SUNPRO_DEPENDENCIES",
    "GCC_EXEC_PREFIX",
    "GCC_COMPARE_DEBUG",
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
    "CC_PRINT_OPTIONS_FILE",
    "CC_PRINT_HEADERS_FILE",
    "CC_LOG_DIAGNOSTICS_FILE",
];

/// Whether it is of one of the open families of options, and only bears on the code or on warnings.
fn is_tuning(word: &str) -> bool {
    let before_value = |word| str::split(word, '=').next().unwrap_or_default();
    if let Some(flags) = word.strip_prefix("-Wl,") {
        let is_value = |flag: &str| !flag.starts_with(['-', '@']);
        return flags
            .split(',')
            .all(|flag| is_value(flag) || is_among(before_value(flag), LINKER_FLAGS));
    }
    if let Some(feature) = word.strip_prefix("-fno-").or(word.strip_prefix("-f")) {
        return is_among(before_value(feature), FEATURES);
    }

    word.starts_with("-W") && !word.contains(',')
        || word.strip_prefix("-O").is_some_and(|level| level.len() < 2 || level == "fast")
        || ["-std=", "-stdlib=", "-march=", "-mtune=", "-mcpu=", "-msse", "-mavx", "-mmacosx-"]
            .iter()
            .any(|start| word.starts_with(start))
        || is_among(word, "-m32 -m64")
}

fn parse(call: &mut Call) -> Outcome<Parsed<Role>> {
    let (mut words, mut is_value) = (Vec::new(), false);
    for arg in call.args {
        let entry = arg.known().and_then(|word| OPTIONS.find(word));
        let is_joined = ["-I", "-D", "-U", "-L", "-l"].iter().any(|start| arg.starts_with(start));
        if arg.starts_with("@") {
            return Err(Stop::value(format!("{} reads more arguments from a file", call.name)));
        } else if is_value || entry.is_some() || !arg.starts_with("-") || arg.is("-") {
            words.push(arg.clone());
        } else if !(is_joined && arg.least_len() > 2 || arg.as_str().is_some_and(is_tuning)) {
            call.report(Stop::program(format!("{}: the option {arg} is not known", call.name)));
        }
        is_value = !is_value && entry.is_some_and(|entry| entry.takes == Takes::Value);
    }
    OPTIONS.parse_args(call, &words)
}

fn compile(call: &mut Call) -> Outcome {
    let parsed = parse(call)?;
    call.may_read_stdin();
    refuse_settings(call, VARIABLES);
    if parsed.values(Language).any(|language| !is_among(language.outline(), "c c++ assembler none"))
    {
        return Err(Stop::program(format!("{} -x is only known for C and C++", call.name)));
    }

    let named = parsed.value(Output).map(Text::from);
    let links = !parsed.has([Compiles, Assembly, OnlyPrints, OnlyChecks]);
    let mut outputs = Vec::from_iter(named.clone());
    let mut lists = Vec::from_iter(named.iter().map(|file| split_ending(file).0.plus(".d")));
    for input in &parsed.operands {
        let (stem, ending) = split_ending(&input.basename());
        if is_among(ending.outline(), HEADERS) && !parsed.has([OnlyPrints, OnlyChecks]) {
            outputs.extend(named.is_none().then(|| input.plus(".gch")));
        } else if !is_among(ending.outline(), SOURCES) && !parsed.has([Language, OnlyPrints]) {
            check_other_input(call, input, &ending);
            continue;
        }

        if named.is_none() {
            outputs.extend(parsed.has(Compiles).then(|| stem.plus(".o")));
            outputs.extend(parsed.has(Assembly).then(|| stem.plus(".s")));
            lists.push(stem.plus(".d"));
            if !parsed.has([Compiles, Assembly]) {
                lists.extend([Text::from("a-").plus(&stem).plus(".d"), "a.d".into()]);
            }
        }
    }

    if links && named.is_none() && !parsed.operands.is_empty() {
        outputs.push("a.out".into());
    }
    if links && parsed.has(Debugs) && call.is_bsd() {
        outputs.iter().for_each(|file| call.write_tree(&file.plus(".dSYM")));
    }
    if parsed.has(Dependencies) && !parsed.has(DependencyFile) {
        outputs.append(&mut lists);
    }

    // One stage writes through a symlink, and another removes it first.
    for file in outputs.iter().filter(|file| !(file.is("-") && parsed.has([Assembly, OnlyPrints])))
    {
        call.write(file);
        if call.kinds(file, Follow::No).may_be(Kinds::LINK) {
            call.replace(file);
        }
    }
    Ok(())
}

/// Other languages make files of their own, such as Fortran's modules.
fn check_other_input(call: &mut Call, input: &Arg, ending: &Text) {
    let is_linked = ending.is_empty() && input.known().is_some()
        || ending.is_number()
        || is_among(ending.outline(), "o a so lo dylib")
        || is_among(ending.outline(), HEADERS);
    if !is_linked {
        call.report(Stop::value(format!("what {} makes of {input} is not known", call.name)));
    }
}

/// A path without the ending of its last name, and that ending.
fn split_ending(path: &Text) -> (Text, Text) {
    match path.outline().iter().rposition(|byte| b"./".contains(byte)) {
        Some(dot) if path.outline()[dot] == b'.' => {
            (path.slice(0..dot), path.slice(dot + 1..path.len()))
        }
        _ => (path.clone(), Text::default()),
    }
}
