//! `ln` and `link`.

use super::backup::Backup;
use super::transfer::Role::{self, *};
use super::transfer::{Destination, Layout, Transfer};
use crate::programs::Common::{Prints, Prompts};
use crate::programs::framework::common::paths::way_between;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Unlinking, meanings};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const LN: Program = Program {
    names: &["ln"],
    about: "the links, which later parts of the command are followed through, and backups",
    options: Some(&LN_OPTIONS.untyped()),
    run: ln,
};

pub(super) const LINK: Program =
    Program { names: &["link"], about: "the new name", options: Some(&LINK_OPTIONS), run: link };

const LN_OPTIONS: Options<Role> = Options::standard("-d --directory, -w").with(meanings! {
    "-t --target-directory=" => IntoDirectory,
    "-T --no-target-directory" => AsName,
    "-b, --backup[=]" => BacksUp,
    "-S --suffix=" => Suffix,
    "-n -h --no-dereference" => LinkIsName,
    "-f --force" => Force,
    "-i --interactive" => Prompts | Replaces,
    "-F" => ReplacesDirectory,
    "-s --symbolic" => Symlinks,
    "-r --relative" => Relative,
    "-L --logical" => FollowsAll,
    "-P --physical" => FollowsNone,
    "-v --verbose" => Prints,
});
const LINK_OPTIONS: Options = Options::standard("");

fn ln(call: &mut Call) -> Outcome {
    let parsed = LN_OPTIONS.parse(call)?;
    call.print("");
    let backup = Backup::of(call, &parsed);
    let replaces_directories = parsed.has(ReplacesDirectory) && call.is_bsd();
    let replaces = backup.is_some() || parsed.has([Force, Replaces]) || replaces_directories;
    let is_forced = parsed.latest([Force, Replaces]) == Some(Force);
    call.set_unlinking(if is_forced { Unlinking::Plain } else { Unlinking::Selective });
    let destination = destination(call, &parsed, replaces_directories);
    let layout = Layout { if_empty: Some("/"), ..Layout::new(destination) };

    for Transfer { from, to } in layout.transfers(call, parsed.operands.clone()) {
        let there = call.kinds(&to, Follow::No);
        let is_taken = !replaces && !there.may_be(Kinds::MISSING) && call.all_known_so_far();
        if is_taken || there == Kinds::DIR && !replaces_directories {
            continue;
        }
        let targets = match parsed.has(Relative) {
            true => relative_targets(call, &from, &to),
            false => vec![from.text.clone()],
        };
        if let Some(backup) = &backup {
            backup.make(call, &to);
        }
        if parsed.has(Symlinks) {
            targets.iter().for_each(|target| call.symlink(&to, target));
        } else {
            hard_link(call, &from, &to, parsed.latest([FollowsAll, FollowsNone]));
        }
    }
    Ok(())
}

fn link(call: &mut Call) -> Outcome {
    let operands = LINK_OPTIONS.parse(call)?.operands;
    for Transfer { from, to } in Layout::new(Destination::Name).transfers(call, operands) {
        hard_link(call, &from, &to, None);
    }
    call.print("");
    Ok(())
}

fn destination(call: &mut Call, parsed: &Parsed<Role>, replaces_directories: bool) -> Destination {
    let sure = parsed.operands.iter().filter(|operand| !operand.loose).count();
    let may_be_alone = sure <= 1 && !parsed.has([IntoDirectory, AsName]);
    if may_be_alone && (parsed.operands.len() == sure || call.either()) {
        Destination::Directory(".".into())
    } else if replaces_directories && call.either() {
        Destination::NameOfEach
    } else {
        Destination::of(parsed, if parsed.has(LinkIsName) { Follow::No } else { Follow::Yes })
    }
}

fn hard_link(call: &mut Call, from: &Text, to: &Text, option: Option<Role>) {
    let follows = match option {
        Some(option) => option == FollowsAll,
        None => call.kinds(from, Follow::No).may_be(Kinds::LINK) && call.is_bsds_own(),
    };
    call.hard_link(to, from, if follows { Follow::Yes } else { Follow::No });
}

/// What `ln -r` may put in a symlink at `link` for it to lead to `target`.
fn relative_targets(call: &mut Call, target: &Text, link: &Text) -> Vec<Text> {
    let targets = call.physical(target, Follow::Yes).unwrap_or_default();
    let starts = call.physical(&link.dirname(), Follow::Yes).unwrap_or_default();
    let ways = starts.iter().flat_map(|start| targets.iter().map(|end| way_between(start, end)));
    let ways: Vec<Text> = ways.collect();
    if ways.is_empty() { vec![Text::any()] } else { ways }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn one_operand_is_linked_into_the_working_directory() {
        check("ln -s src/main.py", "main.py");
        check("ln src/main.py src/util.py out", "out/main.py out/util.py");
    }

    #[test]
    fn only_force_replaces() {
        check("ln -s a.txt b.txt", "");
        check("ln -sf b.txt link.lnk", "link.lnk");
        check("ln -sf docs liblink", "src/lib/docs");
        check("ln -sfn docs liblink", "liblink");
        check("ln -sfn docs liblink/", "src/lib/docs");
        check("ln -sfT docs out", "");
    }

    #[test]
    fn later_writes_go_through_the_link() {
        check("ln -s b.txt out/l; echo x > out/l", "out/b.txt out/l");
        check("ln -sr b.txt out/l; echo x > out/l", "b.txt out/l");
        check("ln -sr b.txt out/l; mv out/l l; echo x > l", "~/b.txt l out/l");
        check("link b.txt new; echo x > new", "b.txt new");
    }

    #[test]
    fn bsd_may_replace_a_directory_for_each_source() {
        case("ln -sF a b out").userland(Userland::Bsd).check("out out/a out/b");
    }
}
