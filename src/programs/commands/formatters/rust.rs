//! rustfmt, which follows `mod` declarations, and `cargo fmt`.

use Role::*;

use std::collections::BTreeSet;

use super::rewrite;
use super::survey::{Search, Survey, ancestors, holds, paths};
use crate::limits::MAX_PATH_BYTES;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Parsed, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

roles! {
    enum Role { Emits, OnlyChecks, ConfigFile, Setting, Manifest, OtherPackages }
}

const RUSTFMT: Options<Role> = Options::anywhere(
    "--edition=, --style-edition=, --color=, -l --files-with-diff, -v --verbose, -q --quiet,
     --unstable-features, --skip-children, --error-on-unformatted",
)
.with(meanings! {
    "--check, -V --version, -h --help" => OnlyChecks,
    "--emit=" => Emits,
    "--config-path=" => ConfigFile,
    "--config=" => Setting,
});

const CARGO_FMT: Options<Role> = Options::anywhere("-q --quiet, -v --verbose, --message-format=")
    .with(meanings! {
        "--version, --check, -h --help" => OnlyChecks,
        "-p --package=, --all" => OtherPackages,
        "--manifest-path=" => Manifest | OtherPackages,
    });

const SOURCES: Search = Search {
    configs: "rustfmt.toml .rustfmt.toml rust-toolchain",
    skipped: ".git node_modules",
    follows_directory_links: true,
    ..Search::for_files(".rs")
};

pub(super) fn rustfmt(call: &mut Call) -> Outcome {
    let parsed = RUSTFMT.parse(call)?;
    call.may_read_stdin();
    let survey = SOURCES.run(call, &paths(&parsed.operands));
    check_configs(call, &parsed, &survey);
    if writes(&parsed) {
        let files = with_modules(call, survey.files);
        rewrite(call, &files);
    }
    Ok(())
}

/// `args` are those after `fmt`.
pub(in crate::programs) fn cargo_fmt(call: &mut Call, args: &[Arg]) -> Outcome {
    let (own, passed) =
        args.split_at(args.iter().position(|arg| arg.is("--")).unwrap_or(args.len()));
    let parsed = CARGO_FMT.parse_args(call, own)?;
    let passed = RUSTFMT.parse_args(call, passed.get(1..).unwrap_or_default())?;
    refuse_settings(call, &["RUSTFMT", "RUSTC", "RUSTC_WRAPPER"]);
    let start = parsed.value(Manifest).map_or(".".into(), |path| path.dirname());
    let mut survey = SOURCES.run(call, &paths(&passed.operands));
    SOURCES.climb(call, &start, &mut survey);
    if writes(&passed) && !parsed.has(OnlyChecks) {
        let roots = crate_roots(call, &start, parsed.has(OtherPackages))?;
        let mut found = SOURCES.run(call, &roots);
        survey.configs.append(&mut found.configs);
        found.files.append(&mut survey.files);
        let files = with_modules(call, found.files);
        rewrite(call, &files);
    }
    check_configs(call, &passed, &survey);
    Ok(())
}

fn writes(parsed: &Parsed<Role>) -> bool {
    let prints = parsed
        .value(Emits)
        .is_some_and(|mode| ["stdout", "json", "checkstyle"].iter().any(|it| mode.is(it)));
    !prints && !parsed.has(OnlyChecks)
}

fn check_configs(call: &mut Call, parsed: &Parsed<Role>, survey: &Survey) {
    let writing = ["emit_mode", "make_backup"];
    let is_writing =
        |text: &Text| text.known().is_none_or(|text| writing.iter().any(|key| holds(text, key)));
    let named = parsed.value(ConfigFile).map_or(Vec::new(), |path| {
        [path.text.clone(), path.child("rustfmt.toml"), path.child(".rustfmt.toml")]
            .iter()
            .flat_map(|file| call.contents(file))
            .collect()
    });
    if parsed.values(Setting).map(|arg| &arg.text).chain(&named).any(is_writing) {
        call.report(Stop::code("rustfmt's settings may change what it writes"));
    }
    // A toolchain's `path` picks the program itself.
    if let Some(file) = survey.config_setting(call, &["emit_mode", "make_backup", "path"]) {
        call.report(Stop::code(format!("{file} may change what rustfmt writes or runs")));
    }
}

/// Where the targets of the package at `start` lie, with those of its workspace if that is meant.
fn crate_roots(call: &mut Call, start: &Text, is_wide: bool) -> Outcome<Vec<Text>> {
    let has_manifest =
        |call: &mut Call, directory: &Text| call.kinds(&directory.child("Cargo.toml"), Follow::Yes);
    let mut pending = Vec::new();
    for directory in ancestors(call, start) {
        let kinds = has_manifest(call, &directory);
        if kinds.has(Kinds::OPAQUE) {
            return Err(Stop::value(
                "cargo fmt: which Cargo.toml applies is only known at run time",
            ));
        }
        pending.push(directory);
        if kinds == Kinds::FILE {
            break;
        }
    }
    let (mut seen, mut roots) = (BTreeSet::new(), Vec::new());
    while let Some(package) = pending.pop() {
        let physical = call.physical(&package, Follow::Yes);
        if !call.spend(4)
            || !has_manifest(call, &package).may_be(Kinds::FILE)
            || !seen.insert(physical)
        {
            continue;
        }
        for above in if is_wide { ancestors(call, &package) } else { Vec::new() } {
            let is_workspace =
                |text: &Text| text.known().is_none_or(|text| holds(text, "workspace"));
            if call.contents(&above.child("Cargo.toml")).iter().any(is_workspace) {
                pending.push(above);
            }
        }
        let usual =
            ["src", "tests", "examples", "benches", "build.rs"].map(|name| package.child(name));
        roots.extend(
            usual.into_iter().filter(|path| call.kinds(path, Follow::Yes) != Kinds::MISSING),
        );
        let manifest = package.child("Cargo.toml");
        for text in call.contents(&manifest) {
            let text = text.as_str().ok_or_else(|| {
                Stop::value(format!("cargo fmt: {manifest} cannot be read beforehand"))
            })?;
            let has_members = is_wide
                || text.contains("[workspace")
                || text.contains("members")
                || !text.contains("[package]");
            // Any string may be a target's file, a member or a dependency's directory.
            for word in
                text.split(['"', '\'']).filter(|word| !word.is_empty() && !word.contains('\n'))
            {
                let found = expand(call, &package, word)?;
                match word.ends_with(".rs") {
                    true => roots.extend(found),
                    false if has_members => pending.extend(found),
                    false => {}
                }
            }
        }
    }
    Ok(roots)
}

/// The existing paths that `pattern` may mean. A name with a wildcard stands for every name.
fn expand(call: &mut Call, base: &Text, pattern: &str) -> Outcome<Vec<Text>> {
    if pattern.contains("**/") || pattern.ends_with("/**") {
        let search =
            Search { skipped: ".git target node_modules", ..Search::for_files("cargo.toml") };
        let start = pattern.split(['*', '?', '[']).next().unwrap_or_default();
        let start = base.child(start.rsplit_once('/').map_or("", |it| it.0));
        return Ok(search.run(call, &[start]).files.iter().map(Text::dirname).collect());
    }
    let mut found = vec![if pattern.starts_with('/') { "/".into() } else { base.clone() }];
    for name in pattern.split('/').filter(|name| !name.is_empty()) {
        let is_wild = name.contains(['*', '?', '[']) && !name.contains(['=', ',']);
        for directory in std::mem::take(&mut found) {
            if !is_wild {
                found.push(directory.child(name));
                continue;
            }
            let unknown =
                || Stop::value(format!("cargo fmt: {directory} cannot be listed beforehand"));
            let entries = call.list(&directory).ok_or_else(unknown)?;
            found.extend(entries.iter().map(|entry| directory.child(&entry.name)));
        }
        if !call.spend(found.len()) {
            return Ok(Vec::new());
        }
        found.retain(|path| call.kinds(path, Follow::Yes) != Kinds::MISSING);
    }
    Ok(found)
}

/// The files, and all that their `mod` declarations may lead to.
fn with_modules(call: &mut Call, mut pending: Vec<Text>) -> Vec<Text> {
    let (mut seen, mut files) = (BTreeSet::new(), Vec::new());
    while let Some(file) = pending.pop() {
        let place = (call.physical(&file.dirname(), Follow::Yes), file.basename());
        if !call.spend(1) || !seen.insert(place) {
            continue;
        }
        for text in call.contents(&file) {
            match text.known() {
                Some(text) => pending.extend(modules(call, &file, &String::from_utf8_lossy(text))),
                None => call.report(Stop::value(format!(
                    "the modules of {file} are only known at run time"
                ))),
            }
        }
        files.push(file);
    }
    files
}

fn modules(call: &mut Call, file: &Text, source: &str) -> Vec<Text> {
    let Declared { files, directories } = Declared::read(source);
    let mut found = Vec::new();
    let mut pending = vec![file.dirname()];
    pending.extend(file.strip_suffix(".rs"));
    let mut seen = BTreeSet::new();
    while let Some(directory) = pending.pop().filter(|_| !files.is_empty()) {
        let is_new = call.kinds(&directory, Follow::Yes).may_be(Kinds::DIR)
            && seen.insert(call.physical(&directory, Follow::Yes));
        if is_new && call.spend(files.len() + directories.len()) {
            let inside = |name: &String| {
                if name.starts_with('/') {
                    name.as_str().into()
                } else {
                    directory.child(name.as_str())
                }
            };
            pending.extend(directories.iter().map(inside));
            found.extend(
                files
                    .iter()
                    .map(inside)
                    .filter(|path| call.kinds(path, Follow::Yes).may_be(Kinds::FILE)),
            );
        }
    }
    found
}

/// What a source file may declare. Comments and strings count too, which can only add.
#[derive(Default)]
struct Declared {
    files: BTreeSet<String>,
    /// Those of inline modules.
    directories: BTreeSet<String>,
}

impl Declared {
    fn read(source: &str) -> Self {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let after = |word: &'static str| {
            let starts = source
                .match_indices(word)
                .filter(move |(at, _)| !source[..*at].ends_with(is_in_name));
            starts
                .map(move |(at, _)| &source[at + word.len()..])
                .filter(move |rest| !rest.starts_with(is_in_name))
                .map(skip_blanks)
        };
        let mut declared = Self::default();
        for rest in after("mod") {
            let rest = rest.strip_prefix("r#").unwrap_or(rest);
            let (name, rest) =
                rest.split_at(rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len()));
            match skip_blanks(rest).chars().next() {
                Some(';') => {
                    declared.files.extend([format!("{name}.rs"), format!("{name}/mod.rs")])
                }
                Some('{') => drop(declared.directories.insert(name.to_owned())),
                _ => {}
            }
        }
        if !declared.files.is_empty() {
            for rest in after("path").filter_map(|rest| rest.strip_prefix('=')) {
                let literal = skip_blanks(rest).trim_start_matches(['r', '#']).strip_prefix('"');
                let path = literal.and_then(|literal| literal.split('"').next());
                declared.files.extend(path.map(str::to_owned));
                declared.directories.extend(path.map(str::to_owned));
            }
        }
        declared
    }
}

/// Skips white space and comments, as far as a declaration may reasonably hold them.
fn skip_blanks(text: &str) -> &str {
    let mut rest = &text[..text.floor_char_boundary(MAX_PATH_BYTES)];
    loop {
        rest = rest.trim_start();
        let end = if rest.starts_with("//") {
            "\n"
        } else if rest.starts_with("/*") {
            "*/"
        } else {
            return rest;
        };
        rest = rest.split_once(end).map_or("", |it| it.1);
    }
}
