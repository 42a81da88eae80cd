//! `install`, whose options differ too much between GNU and macOS to share a table.

use super::backup::Backup;
use super::silent_unless;
use super::transfer::{Destination, Layout, Transfer};
use crate::programs::{Call, Copying, Options, Outcome, Parsed, Program, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const INSTALL: Program = Program {
    names: &["install"],
    about: "the copies, the directories that it makes, and backups",
    options: Some(&GNU_OPTIONS),
    run: install,
};

const GNU_OPTIONS: Options = Options::standard(
    "--backup[=], -b, -c, -C --compare, -d --directory, -D, --debug, -g --group=, -m --mode=,
     -o --owner=, -p --preserve-timestamps, -s --strip, --strip-program=, -S --suffix=,
     -t --target-directory=, -T --no-target-directory, -v --verbose, --preserve-context, -Z,
     --context[=]",
);
const BSD_OPTIONS: Options =
    Options::leading("-b, -B=, -c, -C, -d, -D=, -f=, -g=, -m=, -o=, -p, -s, -S, -T=, -U, -v");

fn install(call: &mut Call) -> Outcome {
    if call.is_bsd() { bsd_install(call) } else { gnu_install(call) }
}

fn gnu_install(call: &mut Call) -> Outcome {
    let parsed = GNU_OPTIONS.parse(call)?;
    silent_unless(call, &parsed, "-v --debug");
    if let Some(program) = parsed.value("--strip-program") {
        call.report(Stop::code(format!("{} runs {program}", call.name)));
    }
    let backup = Backup::of(call, &parsed);
    for transfer in plan(call, &parsed, Destination::of(&parsed, Follow::Yes)) {
        if parsed.has("-D") {
            call.create_dirs(&transfer.to.dirname());
        }
        put(call, &parsed, &transfer, backup.as_ref());
    }
    Ok(())
}

fn bsd_install(call: &mut Call) -> Outcome {
    let parsed = BSD_OPTIONS.parse(call)?;
    silent_unless(call, &parsed, "-v");
    if parsed.has("-s") && call.setting("STRIPBIN").is_some() {
        call.report(Stop::code("install runs the program in STRIPBIN"));
    }
    let suffix = parsed.value("-B").map_or_else(|| ".old".into(), Text::from);
    let backup = parsed.has("-b -B").then(|| Backup::simple(suffix));
    for transfer in plan(call, &parsed, Destination::Either(Follow::Yes)) {
        // A file that is the same already is kept, even behind a symlink, and only given its mode.
        if parsed.has("-C -p") {
            call.change_metadata(&transfer.to, Follow::Yes);
        }
        put(call, &parsed, &transfer, backup.as_ref());
    }
    Ok(())
}

/// The files to install. With `-d` there are none, and the operands are made as directories.
fn plan(call: &mut Call, parsed: &Parsed, destination: Destination) -> Vec<Transfer> {
    if !parsed.has("-d") {
        return Layout::new(destination).transfers(call, parsed.operands.clone());
    }
    for directory in &parsed.operands {
        call.create_dirs(directory);
        call.change_metadata(directory, Follow::Yes);
    }
    Vec::new()
}

fn put(call: &mut Call, parsed: &Parsed, transfer: &Transfer, backup: Option<&Backup>) {
    let Transfer { from, to } = transfer;
    if call.kinds(to, Follow::No) == Kinds::DIR {
        return;
    }
    if let Some(backup) = backup {
        backup.make(call, to);
    }
    call.copy(from, to, Copying { replace: true, ..Copying::default() });
    if parsed.has("-s") {
        call.replace(to);
    }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn a_file_replaces_what_is_there() {
        check("install -m 755 b.txt link.lnk", "link.lnk");
        check("install a.txt docs out", "out/a.txt");
        check("install -s --strip-program=./x a.txt new", "new ?code");
    }

    #[test]
    fn directories_are_made_and_given_a_mode() {
        check("install -D a.txt x/y/z", "x x/y x/y/z");
        check("install -Dt x/y a.txt", "x x/y x/y/a.txt");
        check("install -d -m 700 docs x/y", "docs x x/y");
    }

    #[test]
    fn bsd_has_its_own_backups() {
        case("install -S -b a.txt b.txt").userland(Userland::Bsd).check("b.txt b.txt.old");
    }
}
