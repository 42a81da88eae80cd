//! `install`, whose options differ too much between GNU and macOS to share a table.

use super::backup::Backup;
use super::transfer::Role::{self, *};
use super::transfer::{Destination, Layout, Transfer};
use crate::programs::Common::{Prints, RunsCode};
use crate::programs::{Call, Copying, Options, Outcome, Parsed, Program, Stop, meanings};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const INSTALL: Program = Program {
    names: &["install"],
    about: "the copies, the directories that it makes, and backups",
    options: Some(&GNU_OPTIONS.untyped()),
    run: install,
};

const GNU_OPTIONS: Options<Role> = Options::standard(
    "-c, -C --compare, -g --group=, -m --mode=, -o --owner=, -p --preserve-timestamps,
     --preserve-context, -Z, --context[=]",
)
.with(meanings! {
    "-t --target-directory=" => IntoDirectory,
    "-T --no-target-directory" => AsName,
    "-b, --backup[=]" => BacksUp,
    "-S --suffix=" => Suffix,
    "-d --directory" => MakesDirectories,
    "-D" => Parents,
    "-s --strip" => Strips,
    "--strip-program=" => RunsCode,
    "-v --verbose, --debug" => Prints,
});
const BSD_OPTIONS: Options<Role> =
    Options::standard("-c, -f=, -g=, -m=, -o=, -S, -U").with(meanings! {
        "-b" => BacksUp,
        "-B=" => Suffix,
        "-C, -p" => Compares,
        "-D=, -T=" => OtherToGnu,
        "-d" => MakesDirectories,
        "-s" => Strips,
        "-v" => Prints,
    });

fn install(call: &mut Call) -> Outcome {
    if !call.is_bsd() {
        return gnu_install(call);
    }
    let parsed = BSD_OPTIONS.parse(call)?;
    // Ports of FreeBSD's read these as GNU's does.
    if parsed.has(OtherToGnu) && !call.is_bsds_own() {
        return gnu_install(call);
    }
    bsd_install(call, &parsed)
}

fn gnu_install(call: &mut Call) -> Outcome {
    let parsed = GNU_OPTIONS.parse(call)?;
    call.print("");
    let backup = Backup::of(call, &parsed);
    for transfer in plan(call, &parsed, Destination::of(&parsed, Follow::Yes)) {
        if parsed.has(Parents) {
            call.create_dirs(&transfer.to.dirname());
        }
        put(call, &parsed, &transfer, backup.as_ref());
    }
    Ok(())
}

fn bsd_install(call: &mut Call, parsed: &Parsed<Role>) -> Outcome {
    call.print("");
    if parsed.has(Strips) && call.setting("STRIPBIN").is_some() {
        call.report(Stop::code("install runs the program in STRIPBIN"));
    }
    let suffix = parsed.value(Suffix).map_or_else(|| ".old".into(), Text::from);
    let backup = parsed.has([BacksUp, Suffix]).then(|| Backup::simple(suffix));
    for transfer in plan(call, parsed, Destination::Either(Follow::Yes)) {
        // A file that is the same already is kept, even behind a symlink, and only given its mode.
        if parsed.has(Compares) {
            call.change_metadata(&transfer.to, Follow::Yes);
        }
        put(call, parsed, &transfer, backup.as_ref());
    }
    Ok(())
}

/// The files to install. With `-d` there are none, and the operands are made as directories.
fn plan(call: &mut Call, parsed: &Parsed<Role>, destination: Destination) -> Vec<Transfer> {
    if !parsed.has(MakesDirectories) {
        return Layout::new(destination).transfers(call, parsed.operands.clone());
    }
    for directory in &parsed.operands {
        call.create_dirs(directory);
        call.change_metadata(directory, Follow::Yes);
    }
    Vec::new()
}

fn put(call: &mut Call, parsed: &Parsed<Role>, transfer: &Transfer, backup: Option<&Backup>) {
    let Transfer { from, to } = transfer;
    if call.kinds(to, Follow::No) == Kinds::DIR {
        return;
    }
    if let Some(backup) = backup {
        backup.make(call, to);
    }
    call.copy(from, to, Copying { replace: true, ..Copying::default() });
    if parsed.has(Strips) {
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
        check("install -s --strip-program=./x a.txt new", "new ?program");
    }

    #[test]
    fn directories_are_made_and_given_a_mode() {
        check("install -D a.txt x/y/z", "x x/y x/y/z");
        check("install -Dt x/y a.txt", "x x/y x/y/a.txt");
        check("install -d -m 700 docs x/y", "docs x x/y");
    }

    #[test]
    fn bsd_has_its_own_backups() {
        case("install -D a.txt x/y").userland(Userland::Bsd).check("x x/y");
        case("install -S -b a.txt b.txt").userland(Userland::Bsd).check("b.txt b.txt.old");
    }
}
