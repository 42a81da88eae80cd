//! `mv`.

use super::backup::Backup;
use super::transfer::Role::{self, *};
use super::transfer::{Destination, Layout, Transfer, is_spared, stripped_operands};
use crate::programs::Common::{Prints, Prompts};
use crate::programs::{Call, Options, Outcome, Program, Unlinking, meanings};
use crate::view::Follow;

pub(super) const MV: Program = Program {
    names: &["mv"],
    about: "the sources, where they end up, and backups",
    options: Some(&OPTIONS.untyped()),
    run: mv,
};

const OPTIONS: Options<Role> = Options::standard("--no-copy, -Z --context").with(meanings! {
    "-t --target-directory=" => IntoDirectory,
    "-T --no-target-directory" => AsName,
    "-b, --backup[=]" => BacksUp,
    "-S --suffix=" => Suffix,
    "-h" => LinkIsName,
    "--strip-trailing-slashes" => StripsSlashes,
    "-f --force" => Force,
    "-n --no-clobber" => NoClobber,
    "-u, --update[=]" => Update,
    "-i --interactive" => Prompts,
    "--exchange" => Exchange,
    "-v --verbose, --debug" => Prints,
});

fn mv(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    let may_leave = parsed.has([NoClobber, Update]) || parsed.has(Prompts);
    call.set_unlinking(if may_leave { Unlinking::Selective } else { Unlinking::Plain });
    call.print("");
    let backup = Backup::of(call, &parsed);
    let follow = if parsed.has(LinkIsName) { Follow::No } else { Follow::Yes };
    let layout =
        Layout { makes_directories: true, ..Layout::new(Destination::of(&parsed, follow)) };
    for Transfer { from, to } in layout.transfers(call, stripped_operands(&parsed)) {
        if parsed.has(Exchange) {
            call.rename(&to, &from);
        } else if is_spared(call, &parsed, &to) {
            continue;
        }
        if let Some(backup) = &backup {
            backup.make(call, &to);
        }
        call.rename(&from, &to);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn both_ends_are_listed() {
        check("mv a.txt docs out", "a.txt docs/ out/a.txt out/docs/");
        check("mv b.txt link.lnk", "b.txt link.lnk");
        check("mv -bT docs src", "docs/ src/ src~/");
        check("mv --strip-trailing-slashes liblink/ new", "liblink new");
        case("mv -h a.txt liblink").userland(Userland::Bsd).check("a.txt liblink");
    }

    #[test]
    fn the_last_of_force_and_no_clobber_wins() {
        check("mv -fn a.txt b.txt", "");
        check("mv -nf a.txt b.txt", "a.txt b.txt");
    }

    #[test]
    fn a_moved_symlink_is_still_one() {
        check("mv link.lnk new; echo x > new", "a.txt link.lnk new");
    }
}
