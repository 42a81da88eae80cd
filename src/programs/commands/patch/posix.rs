//! `patch`.

use Role::*;

use super::backups::{back_up_rejects, leave_scratch_unless_there, set_aside};
use super::diff::{self, Section};
use super::names::{self, Reader};
use super::{change_file, read_patch};
use crate::programs::Common::OnBsd;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const PATCH: Program = Program {
    names: &["patch", "gpatch"],
    about: "the files that the diff names, with their backups and rejects",
    options: Some(&OPTIONS.untyped()),
    run: patch,
};

roles! {
    pub(super) enum Role {
        Strip,
        NotUnified,
        Ed,
        Reverse,
        /// A patch that looks reversed is turned round.
        MayReverse,
        RemovesEmpty,
        Input,
        Output,
        Rejects,
        Directory,
        Fetches,
        DryRun,
        Informs,
        BacksUp,
        Method,
        Prefix,
        NamePrefix,
        Suffix,
        OnMismatch,
        NotOnMismatch,
        NeverAsks,
        Posix,
    }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-F --fuzz=, -l --ignore-whitespace, -u --unified, -N --forward, -D --ifdef=, --merge[=],
     -Z --set-utc, -T --set-time, --quoting-style=, -s --quiet --silent, --verbose,
     --reject-format=, --binary, --read-only=, --follow-symlinks",
)
.with(meanings! {
    "-p --strip=" => Strip,
    "-c --context, -n --normal" => NotUnified,
    "-e --ed" => Ed,
    "-R --reverse" => Reverse,
    "-t --batch" => MayReverse | NeverAsks,
    "-f --force" => NeverAsks,
    "--posix" => Posix,
    "-E --remove-empty-files" => RemovesEmpty,
    "-i --input=" => Input,
    "-o --output=" => Output,
    "-r --reject-file=" => Rejects,
    "-d --directory=" => Directory,
    "-g --get=" => Fetches,
    "--dry-run -C --check" => DryRun,
    "-v --version --help" => Informs,
    "-b --backup" => BacksUp,
    "-b[=]" => OnBsd | BacksUp | Suffix,
    "-V --version-control=" => BacksUp | Method,
    "-B --prefix=" => BacksUp | Prefix,
    "-Y --basename-prefix=" => BacksUp | NamePrefix,
    "-z --suffix=" => BacksUp | Suffix,
    "--backup-if-mismatch" => OnMismatch,
    "--no-backup-if-mismatch" => NotOnMismatch,
});

fn patch(call: &mut Call) -> Outcome {
    if call.name == "gpatch" {
        call.assume_gnu();
    }
    let parsed = OPTIONS.parse(call)?;
    if parsed.has(Informs) {
        return Ok(());
    }
    for directory in parsed.values(Directory) {
        call.chdir(directory);
    }
    let output = parsed.value(Output).map(Text::from);
    if let Some(output) = output.as_ref().filter(|path| !path.is("-")) {
        call.write(output);
    }
    if parsed.has(DryRun) {
        call.stdin();
        return Ok(());
    }
    let fetches = parsed.value(Fetches).map(Text::from).or_else(|| call.setting("PATCH_GET"));
    if fetches.is_some_and(|level| !level.is("0")) {
        call.report(Stop::program("patch may check files out of version control"));
    }
    if let Some(rejects) = parsed.value(Rejects).filter(|path| !path.is("-")) {
        leave_scratch_unless_there(call, &rejects.dirname());
        call.create_dirs(&rejects.dirname());
        back_up_rejects(call, &parsed, rejects);
        call.write(rejects);
        call.create_file(rejects);
    }
    if parsed.operands.len() > 2 && parsed.given(BacksUp).any(|given| given.value.is_none()) {
        return Err(Stop::program("patch may take the word after -b for a suffix"));
    }
    let mut operands = parsed.operands.clone();
    let named = call.take_first(&mut operands).map(|arg| arg.text);
    let source = call.take_first(&mut operands).or_else(|| parsed.value(Input).cloned());
    if let Some(output) = &output {
        set_aside(call, &parsed, output, parsed.has(Rejects));
    } else if let Some(named) = &named {
        change(call, &parsed, &Section::default(), named, parsed.has(Rejects));
    }
    let text = read_patch(call, source.as_deref())?;
    let sections = diff::sections(call, &text, Reader::Patch, !parsed.has(NotUnified))?;
    if parsed.has(Ed) || sections.iter().any(|section| section.is_ed_script) {
        call.report(Stop::code("patch hands this kind of diff to ed"));
    }
    for section in sections.iter().filter(|_| output.is_none()) {
        let mut paths: Vec<Text> = named.iter().cloned().collect();
        if named.is_none() || !section.bare_names.is_empty() {
            paths.append(&mut candidates(call, &parsed, section)?);
        }
        for path in &paths {
            change(call, &parsed, section, path, parsed.has(Rejects));
        }
    }

    // BSD's makes a new file empty first, even if the result goes elsewhere.
    for section in sections.iter().filter(|section| output.is_some() && !section.only_edits()) {
        if call.is_bsd() {
            for path in named.iter().cloned().chain(candidates(call, &parsed, section)?) {
                change_file(call, section, &Text::default(), &path, true);
            }
        }
    }
    if diff::has_unportable_header(&text) && call.is_bsd() {
        call.report(Stop::code("patch on macOS may read a name in this diff differently"));
    }
    // To BSD's, the operand, `-o` and `-r` hold only for the first file in the patch.
    let is_directed = named.is_some() || parsed.has([Output, Rejects]);
    if sections.len() > 1 && is_directed && call.is_bsd() {
        for section in &sections[1..] {
            for path in &candidates(call, &parsed, section)? {
                change(call, &parsed, section, path, false);
            }
        }
    }
    Ok(())
}

/// The files that `patch` may choose among for a section.
fn candidates(call: &mut Call, parsed: &Parsed<Role>, section: &Section) -> Outcome<Vec<Text>> {
    let mut paths = match parsed.value(Strip) {
        Some(count) => {
            let count = super::git::strip_count(call, count)?;
            let mut paths = section.stripped(count);
            // BSD's keeps the last component of a name that has too few.
            let mut short =
                section.names.iter().filter(|name| names::strip(name, count).is_none()).peekable();
            if short.peek().is_some() && call.is_bsd() {
                paths.extend(short.map(|name| Text::from(name.as_slice()).basename()));
            }
            paths
        }
        None => {
            let whole = section.stripped(0);
            let mut paths: Vec<Text> = whole.iter().map(Text::basename).collect();
            if call.is_bsd() {
                paths.extend(whole.into_iter().chain(section.stripped(1)));
            }
            paths
        }
    };

    // When BSD's skips a section for which it has no name, it makes one up for the rejects.
    let is_strict = parsed.has(Posix) || call.setting("POSIXLY_CORRECT").is_some();
    if (paths.is_empty() || is_strict) && parsed.has(NeverAsks) && call.is_bsd() {
        set_aside(call, parsed, &"Oops".into(), false);
    }

    let mut is_there = |path: &Text| call.kinds(path, Follow::No) != Kinds::MISSING;
    if section.only_edits() && paths.iter().any(&mut is_there) {
        paths.retain(is_there);
    }
    Ok(paths)
}

fn change(
    call: &mut Call,
    parsed: &Parsed<Role>,
    section: &Section,
    path: &Text,
    has_rejects_file: bool,
) {
    // With nobody to ask, BSD's always turns round a patch that looks reversed.
    let reversed = parsed.has(Reverse);
    let may_remove = section.removes(reversed)
        || section.removes(!reversed) && (parsed.has(MayReverse) || call.is_bsd())
        || parsed.has(RemovesEmpty);

    // From another file system, BSD's copies the result through a symlink.
    if call.kinds(path, Follow::No).may_be(Kinds::LINK) && call.is_bsd() {
        call.write(path);
    }
    if section.only_edits() || section.removes(reversed) {
        leave_scratch_unless_there(call, &path.dirname());
    }

    change_file(call, section, &Text::default(), path, may_remove);
    set_aside(call, parsed, path, has_rejects_file);
}
