//! `go build`, `go install` and `go test -c`, which compile and run nothing.

use Role::*;

use super::{directory_in, load_packages, module_roots, parse_flags};
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::framework::common::paths::{tidied, way_between};
use crate::programs::framework::common::surroundings::{
    in_config_home, refuse_mentions, refuse_settings, texts_of, upwards,
};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Parsed, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Hole, Text};
use crate::view::{Follow, Kinds};

roles! {
    enum Role { Output, ToolFlags, ModuleMode, Overlay, OnlyCompiles }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-a, -n, -v, -x, -p=, -race, -msan, -asan, -cover, -tags=, -trimpath, -buildvcs, -json,
     -installsuffix=, -vet=",
)
.with(meanings! {
    "-o=" => Output,
    "-ldflags=, -gcflags=" => ToolFlags,
    "-mod=" => ModuleMode,
    "-overlay=" => Overlay,
    "-c" => OnlyCompiles,
});

/// Those of the linker and the compiler that name no file and no program.
const PLAIN_TOOL_FLAGS: &str = "-s -w -X -N -l -m -S -e -buildid= -linkmode -extldflags -static";

/// Which of the packages leave a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    /// A `main` package, if it is the only one that is built.
    LoneProgram,
    Programs,
    Tests,
}

pub(super) fn build(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = parse_flags(call, &OPTIONS, args)?;
    let output = parsed.value(Output).filter(|output| !output.is_empty());
    let kept = if output.is_some() { Kept::Programs } else { Kept::LoneProgram };
    compile(call, &parsed, output.map(|output| &output.text), kept)
}

pub(super) fn test(call: &mut Call, args: &[Arg]) -> Outcome {
    let runs = || Stop::program("go test runs project code");
    let parsed = parse_flags(call, &OPTIONS, args).map_err(|_| runs())?;

    // A word after the packages and an option ends the options, and the rest is for the tests.
    let after_packages = parsed.options.iter().map(|given| given.position).find(|at| *at > 0);
    let is_cut_short = after_packages.is_some_and(|at| at < parsed.operands.len());
    if !parsed.has(OnlyCompiles) || is_cut_short {
        return Err(runs());
    }

    let output = parsed.value(Output).filter(|output| !output.is_empty());
    compile(call, &parsed, output.map(|output| &output.text), Kept::Tests)
}

pub(super) fn install(call: &mut Call, args: &[Arg]) -> Outcome {
    let mut parsed = parse_flags(call, &OPTIONS, args)?;
    for package in &mut parsed.operands {
        let without_version = package.split(b'@').next().unwrap_or_default();
        package.text = without_version;
    }

    // Programs for another system go into a directory of their own.
    refuse_settings(call, &["GOOS", "GOARCH"]);
    let files = in_config_home(call, "go/env");
    refuse_mentions(call, &files, &["gobin", "goarch"]);

    let directory = call
        .setting("GOBIN")
        .filter(|path| !path.is_empty())
        .or_else(|| Some(directory_in(call, &"GOPATH".into())?.split(b':').next()?.child("bin")));
    let directory = directory.ok_or(Stop::value("where go installs programs is not known"))?;
    compile(call, &parsed, Some(&directory.plus("/")), Kept::Programs)
}

fn compile(call: &mut Call, parsed: &Parsed<Role>, output: Option<&Text>, kept: Kept) -> Outcome {
    if let Some(flags) = parsed.values(ToolFlags).find(|flags| !are_plain(flags)) {
        call.report(Stop::program(format!("go passes on {flags}, which is not known")));
    }
    compiles(call);

    // It stamps a program with the state of its repository.
    call.spawn(Spawn::program(["git", "-P", "status"].map(|word| call.arg(word)).into()));

    let mut files = Vec::new();
    match output {
        Some(output) if output.is("/dev/null") => {}
        Some(output) => {
            let kinds = call.kinds(output, Follow::Yes);
            if output.ends_with("/") || kinds.may_be(Kinds::DIR) {
                let names = program_names(call, parsed, kept)?;
                files.extend(names.iter().map(|name| tidied(&output.child(name))));
            }
            if !output.ends_with("/") && kinds != Kinds::DIR {
                files.push(output.clone());
                // For tests, `..` is taken out before a symlink is followed.
                files.extend((kept == Kept::Tests).then(|| tidied(output)));
            }
        }
        None => files = program_names(call, parsed, kept)?,
    }

    for file in files {
        call.create_dirs(&file.dirname());
        call.write(&file);
        call.replace(&file);
    }
    load_packages(call, parsed.value(ModuleMode))
}

/// cgo starts the C compiler.
pub(super) fn compiles(call: &mut Call) {
    refuse_settings(
        call,
        &["CC", "CXX", "CGO_CFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS", "PKG_CONFIG"],
    );
}

fn are_plain(flags: &Text) -> bool {
    let is_one_word = |hole: &Hole| match hole {
        Hole::Records { items, .. } => items.iter().all(|item| item.as_hole() == Some(&Hole::Name)),
        hole => hole.is_tame(),
    };
    let flags = flags.strip_prefix("all=").unwrap_or_else(|| flags.clone());
    let is_plain = |word: &[u8]| {
        let word = word.strip_prefix(b"'").or(word.strip_prefix(b"\"")).unwrap_or(word);
        let word = word.strip_suffix(b"'").or(word.strip_suffix(b"\"")).unwrap_or(word);
        !word.starts_with(b"@")
            && (!word.windows(2).any(|pair| pair == b"=-") || word.starts_with(b"-X"))
            && (!word.starts_with(b"-")
                || word.starts_with(b"-X=")
                || is_among(word, PLAIN_TOOL_FLAGS))
    };
    flags.holes().all(is_one_word) && flags.outline().split(u8::is_ascii_whitespace).all(is_plain)
}

/// What the files may be called that the packages among the operands leave.
fn program_names(call: &mut Call, parsed: &Parsed<Role>, kept: Kept) -> Outcome<Vec<Text>> {
    if parsed.has(Overlay) {
        return Err(Stop::value("go build: the packages under an overlay are not known"));
    }

    let operands = &parsed.operands;
    let mut patterns: Vec<Text> = operands.iter().map(Text::from).collect();
    if operands.iter().all(|operand| operand.loose) {
        patterns.push(".".into());
    }

    let mut names = Vec::new();
    for pattern in &patterns {
        let unknown = || Stop::value(format!("go build: the packages of {pattern} are not known"));
        let written = pattern.as_str().ok_or_else(unknown)?;
        let directory = written.strip_suffix("/...").unwrap_or(written);
        let is_path = [".", ".."].contains(&directory)
            || ["./", "../", "/"].iter().any(|start| directory.starts_with(start));

        if let Some(file) = pattern.strip_suffix(".go") {
            // Tests are named after what the file calls its package.
            names.push(if kept == Kept::Tests { Text::any() } else { file.basename() });
        }
        if directory.contains("...") || ["all", "std", "cmd", "tool", "work"].contains(&written) {
            return Err(unknown());
        } else if is_path {
            let is_deep = directory != written;
            let mut search = Search { is_deep, kept, programs: Vec::new(), sure_packages: 0 };
            search.run(call, &tidied(&directory.into()))?;
            names.extend(search.names(call)?);
        } else if directory != written {
            return Err(unknown());
        } else if !written.ends_with(".go") {
            names.push(name_of(written).into());
        }
    }

    if kept == Kept::Tests {
        names = names.iter().map(|name| name.plus(".test")).collect();
    }
    let system = call.setting("GOOS");
    if system.is_some_and(|system| system.equals(&"windows".into()).is_possible()) {
        names.extend(names.clone().iter().map(|name| name.plus(".exe")));
    }
    Ok(names)
}

/// The last name of an import path, but for a version such as `v2`.
fn name_of(import_path: &str) -> &str {
    let is_version = |name: &str| {
        name.strip_prefix('v').is_some_and(|number| {
            !["", "1"].contains(&number)
                && !number.starts_with('0')
                && number.bytes().all(|byte| byte.is_ascii_digit())
        })
    };
    let mut names = import_path.trim_end_matches('/').rsplit('/');
    let last = names.next().unwrap_or_default();
    names.next().filter(|_| is_version(last)).unwrap_or(last)
}

/// A search for the packages at or below one directory.
struct Search {
    is_deep: bool,
    kept: Kept,
    /// The directories that may hold a package that leaves a file.
    programs: Vec<Text>,
    /// Those that hold a package for every system and with all tags.
    sure_packages: usize,
}

impl Search {
    fn is_settled(&self) -> bool {
        self.kept == Kept::LoneProgram && self.sure_packages > 1
    }

    fn run(&mut self, call: &mut Call, start: &Text) -> Outcome {
        let unknown = || Stop::value(format!("go build: the packages in {start} are not known"));
        // A module can have directories left out.
        let modules = upwards(call, "go.mod")?;
        let ignores = |text: &Text| text.as_str().is_none_or(|text| text.contains("ignore"));
        let counts_all = !modules.iter().any(|file| call.contents(file).iter().any(ignores));

        let mut pending = vec![(start.clone(), 0, counts_all)];
        while let Some((directory, depth, counts)) = pending.pop().filter(|_| !self.is_settled()) {
            let entries =
                call.list(&directory).filter(|_| depth < MAX_TREE_DEPTH).ok_or_else(unknown)?;
            if !call.spend(entries.len()) {
                return Err(Stop::Done);
            }

            let is_module = depth > 0 && entries.iter().any(|entry| entry.name.is("go.mod"));
            let counts = counts && !is_module;
            let (mut may_be_program, mut is_sure) = (false, false);
            for entry in &entries {
                let name = entry.name.as_str().ok_or_else(unknown)?;
                let path = directory.child(name);
                if name.starts_with(['.', '_']) || name == "testdata" {
                    continue;
                }

                let is_test = name.ends_with("_test.go");
                if self.kept == Kept::Tests {
                    // For coverage, a package without tests is built too.
                    may_be_program |= name.ends_with(".go");
                } else if name.ends_with(".go") && !is_test && !(is_sure && counts) {
                    let versions = call.contents(&path);
                    may_be_program |= versions.iter().any(may_be_main);
                    is_sure |= entry.kinds == Kinds::FILE
                        && !name.contains('_')
                        && versions.iter().all(is_always_built);
                }
                if self.is_deep && entry.kinds.may_be(Kinds::DIR) {
                    pending.push((path, depth + 1, counts && name != "vendor"));
                }
            }

            self.sure_packages += usize::from(is_sure && counts);
            self.programs.extend(may_be_program.then_some(directory));
        }
        Ok(())
    }

    fn names(&self, call: &mut Call) -> Outcome<Vec<Text>> {
        let mut names = Vec::new();
        for directory in self.programs.iter().filter(|_| !self.is_settled()) {
            if call.kinds(directory, Follow::No).may_be(Kinds::LINK) {
                names.push(name_of(&directory.to_string()).into());
            }

            let outer = call.cwd.clone();
            call.chdir(directory);
            let paths = import_paths(call);
            call.cwd = outer;
            names.extend(paths?.iter().map(|path| Text::from(name_of(path))));
        }
        Ok(names)
    }
}

/// Those that the working directory may have. Outside a module it has none, and is not built.
fn import_paths(call: &mut Call) -> Outcome<Vec<String>> {
    let unknown = || Stop::value("go build: the name of the module is not known");
    let here = call
        .physical(&".".into(), Follow::Yes)
        .and_then(|mut all| all.pop())
        .ok_or_else(unknown)?;

    let mut paths = Vec::new();
    for root in module_roots(call)? {
        let below = way_between(&root, &here);
        let below = below.as_str().ok_or_else(unknown)?;
        if below != "." && name_of(&format!("_/{below}")) != "_" {
            paths.push(format!("_/{below}"));
            continue;
        }

        for text in texts_of(call, &[root.child("go.mod")])? {
            let line = text.lines().find_map(|line| line.trim_start().strip_prefix("module"));
            let Some(word) = line.and_then(|line| line.split("//").next()) else { continue };
            let module = word.trim().trim_matches(['"', '`']);
            if module.is_empty() || module.contains(['(', '\\']) {
                return Err(unknown());
            }
            paths.push(if below == "." { module.to_owned() } else { format!("{module}/{below}") });
        }
    }
    Ok(paths)
}

fn may_be_main(source: &Text) -> bool {
    source.as_str().is_none_or(|source| {
        let mut clauses = source.split("package").skip(1).map(str::trim_start);
        clauses.any(|rest| rest.starts_with("main") || rest.starts_with('/'))
    })
}

fn is_always_built(source: &Text) -> bool {
    let conditions = ["go:build", "+build", "\"C\"", "package documentation"];
    source.as_str().is_some_and(|source| !conditions.iter().any(|word| source.contains(word)))
}
