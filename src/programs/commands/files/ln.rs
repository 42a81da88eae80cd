//! `ln` and `link`.

use super::backup::Backup;
use super::transfer::{Destination, Layout, Transfer};
use super::{prompts_with, silent_unless};
use crate::programs::framework::common::paths::way_between;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Unlinking};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const LN: Program = Program {
    names: &["ln"],
    about: "the links, which later parts of the command are followed through, and backups",
    options: Some(&LN_OPTIONS),
    run: ln,
};

pub(super) const LINK: Program =
    Program { names: &["link"], about: "the new name", options: Some(&LINK_OPTIONS), run: link };

const LN_OPTIONS: Options = Options::standard(
    "--backup[=], -b, -d --directory, -F, -f --force, -i --interactive, -L --logical,
     -n -h --no-dereference, -P --physical, -r --relative, -s --symbolic, -S --suffix=,
     -t --target-directory=, -T --no-target-directory, -v --verbose, -w",
);
const LINK_OPTIONS: Options = Options::standard("");

fn ln(call: &mut Call) -> Outcome {
    let parsed = LN_OPTIONS.parse(call)?;
    silent_unless(call, &parsed, "-v");
    prompts_with(call, &parsed, "-i");
    let backup = Backup::of(call, &parsed);
    let replaces_directories = parsed.has("-F") && call.is_bsd();
    let replaces = backup.is_some() || parsed.has("-f -i") || replaces_directories;
    let is_forced = parsed.last_of("-f -i") == Some("-f");
    call.set_unlinking(if is_forced { Unlinking::Plain } else { Unlinking::Selective });
    let layout = Layout::new(destination(call, &parsed, replaces_directories));
    for Transfer { from, to } in layout.transfers(call, parsed.operands.clone()) {
        let there = call.kinds(&to, Follow::No);
        let is_taken = !replaces && !there.may_be(Kinds::MISSING) && call.all_known_so_far();
        if is_taken || there == Kinds::DIR && !replaces_directories {
            continue;
        }
        let targets = match parsed.has("-r") {
            true => relative_targets(call, &from, &to),
            false => vec![from.text.clone()],
        };
        if let Some(backup) = &backup {
            backup.make(call, &to);
        }
        if parsed.has("-s") {
            targets.iter().for_each(|target| call.symlink(&to, target));
        } else {
            hard_link(call, &from, &to, parsed.last_of("-L -P"));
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

fn destination(call: &mut Call, parsed: &Parsed, replaces_directories: bool) -> Destination {
    let sure = parsed.operands.iter().filter(|operand| !operand.loose).count();
    let may_be_alone = sure <= 1 && !parsed.has("-t -T");
    if may_be_alone && (parsed.operands.len() == sure || call.either()) {
        Destination::Directory(".".into())
    } else if replaces_directories && call.either() {
        Destination::Name
    } else {
        Destination::of(parsed, if parsed.has("-n") { Follow::No } else { Follow::Yes })
    }
}

fn hard_link(call: &mut Call, from: &Text, to: &Text, option: Option<&str>) {
    let follows = match option {
        Some(option) => option == "-L",
        None => call.kinds(from, Follow::No).may_be(Kinds::LINK) && call.is_bsd(),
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
    use crate::testing::check;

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
}
