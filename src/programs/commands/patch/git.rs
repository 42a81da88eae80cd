//! `git apply`.

use Role::*;

use super::diff::{self, Section};
use super::names::Reader;
use super::{below, change_file, read_patch};
use crate::programs::Common::NotFollowed;
use crate::programs::{Call, Options, Outcome, Parsed, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

roles! {
    enum Role {
        Strip,
        Directory,
        Reverse,
        Rejects,
        UsesIndex,
        /// It prints instead, unless `Applies` is given too.
        Reports,
        Applies,
        LeavesTree,
    }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "--exclude=, --include=, --no-add, --add, -N --intent-to-add, --unsafe-paths, --no-3way,
     --ours, --theirs, --union, -z, -C=, --whitespace=, --ignore-space-change,
     --ignore-whitespace, --no-ignore-whitespace, --unidiff-zero, --allow-overlap, -v --verbose,
     -q --quiet, --inaccurate-eof, --recount, --allow-empty, --binary, --allow-binary-replacement",
)
.with(meanings! {
    "-p=" => Strip,
    "--directory=" => Directory,
    "-R --reverse" => Reverse,
    "--reject" => Rejects,
    "--index, -3 --3way" => UsesIndex,
    "--stat, --numstat, --summary, --check" => Reports,
    "--apply" => Applies,
    "--cached, -h" => LeavesTree,
    "--build-fake-ancestor=" => NotFollowed,
});

/// What `git apply ARGS` does to the work tree. Hooks, filters and drivers are the caller's concern.
pub(in crate::programs) fn git_apply(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = OPTIONS.parse_args(call, args)?;
    let only_reports = parsed.has(Reports) && !parsed.has(Applies);
    if only_reports || parsed.has(LeavesTree) {
        call.stdin();
        return Ok(());
    }
    let mut sections = Vec::new();
    let mut sources: Vec<_> = parsed.operands.iter().map(|arg| Some(&arg.text)).collect();
    if parsed.operands.iter().all(|arg| arg.loose) {
        sources.push(None);
    }
    for source in sources {
        match read_patch(call, source) {
            Ok(text) => sections.append(&mut diff::sections(call, &text, Reader::Git, true)?),
            Err(stop) => call.report(stop),
        }
    }
    let tops = top_levels(call)?;
    let counts = match parsed.value(Strip) {
        Some(count) => vec![strip_count(call, count)?],
        None => guessed_counts(&sections, &tops),
    };
    // Git removes before it creates, so a file may give way to a directory that is named earlier.
    sections.sort_by_key(|section| !section.removes(parsed.has(Reverse)));
    for section in &mut sections {
        let mut files = Vec::new();
        for name in counts.iter().flat_map(|&count| section.stripped(count)) {
            let name = match parsed.value(Directory).filter(|it| !it.is_empty()) {
                Some(directory) => directory.child(name),
                None => name,
            };
            for top in &tops {
                files.push(match section.is_git {
                    true => (top.path.clone(), name.clone()),
                    false => (top.path.clone(), below(&top.prefix, &name)),
                });
            }
        }
        apply(call, &parsed, section, &files);
    }
    Ok(())
}

fn apply(call: &mut Call, parsed: &Parsed<Role>, section: &mut Section, files: &[(Text, Text)]) {
    // With no mode in the patch, a symlink stays one. The index may hold one that the tree lacks.
    let is_link = |(top, name): &(Text, Text)| {
        let kinds = call.kinds(&below(top, name), Follow::No);
        kinds.may_be(Kinds::LINK)
            || kinds == Kinds::MISSING && section.only_edits() && parsed.has(UsesIndex)
    };
    section.has_odd_mode |= files.iter().any(is_link);
    for (top, name) in files {
        change_file(call, section, top, name, section.removes(parsed.has(Reverse)));
        if parsed.has(Rejects) {
            call.create_file(&below(top, name).plus(".rej"));
        }
    }
}

pub(super) fn strip_count(call: &Call, count: &Text) -> Outcome<usize> {
    let number = count.as_str().and_then(|count| count.parse().ok());
    number.ok_or_else(|| Stop::value(format!("{}: -p {count} is not a known number", call.name)))
}

/// Without `-p`, git guesses from the names in a plain diff, and keeps its guess for the rest.
fn guessed_counts(sections: &[Section], tops: &[TopLevel]) -> Vec<usize> {
    let mut counts = vec![1];
    for name in sections.iter().filter(|it| !it.is_git).flat_map(|section| &section.names) {
        let mut add = |count| counts.extend((!counts.contains(&count)).then_some(count));
        let Some(tail) = super::names::strip(name, 1) else {
            add(0);
            continue;
        };
        for prefix in tops.iter().map(|top| &top.prefix).filter(|prefix| !prefix.is_empty()) {
            let depth = prefix.split(b'/').count();
            for (text, count) in [(name.as_slice(), depth), (tail, depth + 1)] {
                if text.starts_with(prefix.prefix()) {
                    add(count);
                }
            }
        }
    }
    counts
}

/// A directory that may be the top of the work tree.
struct TopLevel {
    path: Text,
    /// The way down from it to the working directory.
    prefix: Text,
}

fn top_levels(call: &mut Call) -> Outcome<Vec<TopLevel>> {
    let here = call.physical(&".".into(), Follow::Yes).and_then(|paths| call.pick(paths));
    let unknown = || Stop::value("git apply runs in a directory that is only known at run time");
    let here = here.ok_or_else(unknown)?;
    let mut tops = Vec::new();
    let mut path = here.clone();
    loop {
        let marker = path.child(".git");
        let kinds = call.kinds(&marker, Follow::Yes);
        // A directory that the command has made may have become a repository too.
        if kinds != Kinds::MISSING || call.was_written(&path) {
            let start = (path.len() + usize::from(!path.is("/"))).min(here.len());
            tops.push(TopLevel { path: path.clone(), prefix: here.slice(start..here.len()) });
        }
        if kinds == Kinds::FILE || call.kinds(&marker.child("HEAD"), Follow::Yes) == Kinds::FILE {
            return Ok(tops);
        }
        if path.len() <= 1 {
            // Outside a repository, names start at the working directory.
            tops.push(TopLevel { path: here, prefix: Text::default() });
            return Ok(tops);
        }
        path = path.dirname();
    }
}
