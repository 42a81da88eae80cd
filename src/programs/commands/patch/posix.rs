//! `patch`.

use super::diff::{self, Section};
use super::names::Reader;
use super::{change_file, read_patch};
use crate::analysis::Scope;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop};
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

pub(super) const PATCH: Program = Program {
    names: &["patch", "gpatch"],
    about: "the files that the diff names, with their backups and rejects",
    options: Some(&OPTIONS),
    run: patch,
};

const OPTIONS: Options = Options::anywhere(
    "-p --strip=, -F --fuzz=, -l --ignore-whitespace, -c --context, -e --ed, -n --normal,
     -u --unified, -N --forward, -R --reverse, -i --input=, -o --output=, -r --reject-file=,
     -D --ifdef=, --merge[=], -E --remove-empty-files, -Z --set-utc, -T --set-time,
     --quoting-style=, -b --backup, --backup-if-mismatch, --no-backup-if-mismatch,
     -V --version-control=, -B --prefix=, -Y --basename-prefix=, -z --suffix=, -g --get=,
     -t --batch, -f --force, -s --quiet --silent, --verbose, --dry-run -C --check, --posix,
     -d --directory=, --reject-format=, --binary, --read-only=, --follow-symlinks,
     -v --version --help",
);

/// Past this length, the name of a backup or a reject may be cut to fit.
const LONGEST_SAFE_NAME: usize = 240;

fn patch(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    if parsed.has("-v") {
        return Ok(());
    }
    for directory in parsed.values("-d") {
        call.chdir(directory);
    }
    let output = parsed.value("-o").map(Text::from);
    if let Some(output) = output.as_ref().filter(|path| !path.is("-")) {
        call.write(output);
    }
    if parsed.has("--dry-run") {
        call.stdin();
        return Ok(());
    }
    let fetches = parsed.value("-g").map(Text::from).or_else(|| call.setting("PATCH_GET"));
    if fetches.is_some_and(|level| !level.is("0")) {
        call.report(Stop::program("patch may check files out of version control"));
    }
    if let Some(rejects) = parsed.value("-r").filter(|path| !path.is("-")) {
        call.create_dirs(&rejects.dirname());
        call.write(rejects);
        call.create_file(rejects);
    }
    if parsed.operands.len() > 2 && parsed.has("-b") {
        return Err(Stop::program("patch may take the word after -b for a suffix"));
    }
    let mut operands = parsed.operands.clone();
    let named = call.take_first(&mut operands).map(|arg| arg.text);
    let source = call.take_first(&mut operands).or_else(|| parsed.value("-i").cloned());
    if let Some(output) = &output {
        set_aside(call, &parsed, output);
    } else if let Some(named) = &named {
        change(call, &parsed, &Section::default(), named);
    }
    let text = read_patch(call, source.as_deref())?;
    let sections = diff::sections(call, &text, Reader::Patch, !parsed.has("-c -n"))?;
    if parsed.has("-e") || sections.iter().any(|section| section.is_ed_script) {
        call.report(Stop::code("patch hands this kind of diff to ed"));
    }
    for section in sections.iter().filter(|_| output.is_none()) {
        let mut paths: Vec<Text> = named.iter().cloned().collect();
        if named.is_none() || !section.bare_names.is_empty() {
            paths.append(&mut candidates(call, &parsed, section)?);
        }
        for path in &paths {
            change(call, &parsed, section, path);
        }
    }
    Ok(())
}

/// The files that `patch` may choose among for a section.
fn candidates(call: &mut Call, parsed: &Parsed, section: &Section) -> Outcome<Vec<Text>> {
    let mut paths = match parsed.value("-p") {
        Some(count) => section.stripped(super::git::strip_count(call, count)?),
        None => {
            let whole = section.stripped(0);
            let mut paths: Vec<Text> = whole.iter().map(Text::basename).collect();
            if call.is_bsd() {
                paths.extend(whole.into_iter().chain(section.stripped(1)));
            }
            paths
        }
    };
    let mut is_there = |path: &Text| call.kinds(path, Follow::No) != Kinds::MISSING;
    if section.only_edits() && paths.iter().any(&mut is_there) {
        paths.retain(is_there);
    }
    Ok(paths)
}

fn change(call: &mut Call, parsed: &Parsed, section: &Section, path: &Text) {
    // In batch mode, a patch that looks reversed is turned round.
    let reversed = parsed.has("-R");
    let may_remove = section.removes(reversed)
        || parsed.has("-t") && section.removes(!reversed)
        || parsed.has("-E");
    change_file(call, section, &Text::default(), path, may_remove);
    set_aside(call, parsed, path);
}

/// The rejects and the backup that patching `path` may leave.
fn set_aside(call: &mut Call, parsed: &Parsed, path: &Text) {
    let mut made = Vec::new();
    if !parsed.has("-r") {
        let rejects = path.plus(".rej");
        // A second batch of rejects is appended.
        call.write(&rejects);
        made.push(rejects);
    }
    let on_mismatch = parsed.last_of("--backup-if-mismatch --no-backup-if-mismatch");
    if parsed.has("-b -B -Y -z -V") || on_mismatch != Some("--no-backup-if-mismatch") {
        made.append(&mut backups(call, parsed, path));
    }
    for made in &made {
        if made.basename().len() > LONGEST_SAFE_NAME {
            call.report(Stop::value(format!("patch may cut the name {made} short")));
        }
        call.create_dirs(&made.dirname());
        if call.kinds(path, Follow::No).may_be(Kinds::LINK) {
            call.write_anything(made, Scope::Entry);
        }
        call.create_file(made);
    }
}

fn backups(call: &mut Call, parsed: &Parsed, path: &Text) -> Vec<Text> {
    let given = |option| parsed.value(option).map(Text::from).unwrap_or_default();
    let name = path.basename();
    let suffix = call.setting("SIMPLE_BACKUP_SUFFIX").filter(|suffix| !suffix.is_empty());
    let suffix = suffix.unwrap_or_else(|| ".orig".into());
    if parsed.has("-B -Y -z") {
        let directory = path.slice(0..path.len().saturating_sub(name.len()));
        let backup = given("-B").plus(directory).plus(given("-Y")).plus(name).plus(given("-z"));
        return vec![backup];
    }
    let mut backups = vec![path.plus(suffix)];
    let start = name.plus(".~");
    let has_numbered = call
        .list(&path.dirname())
        .is_none_or(|entries| entries.iter().any(|entry| entry.name.starts_with(start.prefix())));
    let controls = ["PATCH_VERSION_CONTROL", "VERSION_CONTROL"];
    if has_numbered || parsed.has("-V") || controls.iter().any(|it| call.setting(it).is_some()) {
        backups.push(path.plus(".~").plus(Hole::Digits).plus("~"));
    }
    backups
}
