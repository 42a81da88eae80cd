//! `cp`.

use super::backup::Backup;
use super::transfer::Role::{self, *};
use super::transfer::{Destination, Layout, Transfer, is_spared, last_name, stripped_operands};
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::Common::{OnBsd, Prints, Prompts};
use crate::programs::{Call, Copying, Options, Outcome, Parsed, Program, meanings};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const CP: Program = Program {
    names: &["cp"],
    about: "each copy, file by file where it merges into a directory, and backups",
    options: Some(&OPTIONS.untyped()),
    run: cp,
};

const OPTIONS: Options<Role> = Options::standard(
    "-c, --copy-contents, --keep-directory-symlink, -N, --reflink[=], --sparse=, -u,
     -x --one-file-system, -X, -Z, --context[=]",
)
.with(meanings! {
    "-t --target-directory=" => IntoDirectory,
    "-T --no-target-directory" => AsName,
    "-b, --backup[=]" => BacksUp,
    "-S --suffix=" => Suffix,
    "--strip-trailing-slashes" => StripsSlashes,
    "-f --force" => Force | MayReplaceLink,
    "-n --no-clobber" => NoClobber,
    "--update[=]" => Update,
    "-i --interactive" => Prompts,
    "-R --recursive" => Recursive,
    "-r" => Recursive | OldRecursive,
    "-a --archive" => Recursive | FollowsNone | Preserves | MayReplaceLink,
    "-L --dereference" => FollowsAll,
    "-H" => FollowsNamed,
    "-P --no-dereference" => FollowsNone,
    "-d" => FollowsNone | MayReplaceLink,
    "-p, --no-preserve=" => Preserves,
    "--preserve[=]" => Preserves | MayReplaceLink,
    "--remove-destination" => Replaces,
    "-l --link" => HardLinks | Replaces,
    "-s --symbolic-link" => Symlinks,
    "--parents" => Parents,
    "--attributes-only" => AttributesOnly,
    "-v --verbose, --debug" => Prints,
    "-c" => OnBsd | Replaces,
    "-S" => OnBsd,
});

fn cp(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    call.print("");
    let backup = Backup::of(call, &parsed);
    let how = copying(call, &parsed, backup.is_some());
    // It strips slashes only when it copies into a directory.
    let keeps_slashes = parsed.has(StripsSlashes) && call.either();
    let operands = if keeps_slashes { parsed.operands.clone() } else { stripped_operands(&parsed) };
    for Transfer { from, to } in layout(call, &parsed).transfers(call, operands) {
        // Older BSD versions put a symlink there whatever `-n` says.
        let is_link = |call: &mut Call| {
            how.keep_named_link && call.kinds(&from, Follow::No).may_be(Kinds::LINK)
        };
        if is_spared(call, &parsed, &to) && !(is_link(call) && call.is_bsd()) {
            continue;
        }
        if parsed.has(Parents) {
            make_parents(call, &from, &to, how.preserve);
        }
        if backup.is_some() || parsed.has(MayReplaceLink) {
            clear_the_way(call, &from, &to, how, backup.as_ref());
        }
        copy(call, &parsed, &from, &to, how);
    }
    Ok(())
}

fn copying(call: &mut Call, parsed: &Parsed<Role>, backs_up: bool) -> Copying {
    let recursive = parsed.has(Recursive);
    // BSD's `-r` follows all symlinks. Versions differ in whether a later option undoes that.
    let is_last =
        parsed.latest([FollowsAll, FollowsNamed, FollowsNone, OldRecursive]) == Some(OldRecursive);
    let follows_all = parsed.has(OldRecursive) && call.is_bsd() && (is_last || call.either());
    let (follows_named, follows_inner) =
        match parsed.latest([FollowsAll, FollowsNamed, FollowsNone]) {
            _ if follows_all => (true, true),
            Some(FollowsAll) => (true, true),
            Some(FollowsNamed) => (true, false),
            // BSD's `-P` counts only in some versions unless the copy is recursive.
            Some(_) => (!recursive && call.is_bsd() && call.either(), false),
            None => {
                let follows = !recursive || parsed.has(HardLinks) && !call.is_bsd();
                (follows, follows)
            }
        };

    Copying {
        recursive,
        keep_named_link: !follows_named,
        follow_inner_links: follows_inner,
        replace: backs_up || parsed.has(Replaces),
        preserve: parsed.has(Preserves),
    }
}

fn layout(call: &mut Call, parsed: &Parsed<Role>) -> Layout {
    let makes_directories = parsed.has(Recursive);
    let mut layout = Layout {
        makes_directories,
        if_empty: Some("."),
        ..Layout::new(Destination::of(parsed, Follow::Yes))
    };
    let ends_in_target =
        parsed.operands.last().is_some_and(|last| !last.loose) && !parsed.has(IntoDirectory);
    let mut sources = parsed.operands.iter().rev().skip(ends_in_target.into());
    let has_slash = sources.any(|source| source.ends_with("/"));

    if parsed.has(Parents) {
        layout.name = Text::clone;
        if !parsed.has(IntoDirectory) {
            layout.destination = Destination::LastDirectory;
        }
    } else if has_slash && call.is_bsd() {
        layout.name = |source| if source.ends_with("/") { ".".into() } else { last_name(source) };
    }
    layout
}

fn copy(call: &mut Call, parsed: &Parsed<Role>, from: &Text, to: &Text, how: Copying) {
    let follow = if how.keep_named_link { Follow::No } else { Follow::Yes };
    if parsed.has(Symlinks) {
        let kinds = call.kinds(from, follow);
        if how.recursive && kinds.may_be(Kinds::DIR) {
            call.write_tree(to);
        }
        if kinds != Kinds::DIR {
            call.symlink(to, from);
        }
        // BSD's copies a symlink that it does not follow.
        if kinds.may_be(Kinds::LINK) && call.is_bsd() {
            call.copy(from, to, how);
        }
    } else if parsed.has(HardLinks) && !call.kinds(from, follow).may_be(Kinds::DIR) {
        call.hard_link(to, from, follow);
        // FreeBSD's links the symlink itself.
        if call.kinds(from, Follow::No).may_be(Kinds::LINK) && call.is_bsd() {
            call.hard_link(to, from, Follow::No);
        }
    } else {
        call.copy(from, to, how);
        // Each file in the copy is one with its source.
        if parsed.has(HardLinks) && how.recursive {
            call.hard_link(to, from, follow);
            call.write_tree(to);
        }
        // A new file is left empty, and one that is there keeps its contents.
        if parsed.has(AttributesOnly) {
            match how.recursive && call.kinds(from, follow).may_be(Kinds::DIR) {
                true => call.write_tree(to),
                false => call.write(to),
            }
        }
    }
}

/// `--parents` makes the directories that the source's path names, and may give them its modes.
fn make_parents(call: &mut Call, from: &Text, to: &Text, preserve: bool) {
    call.create_dirs(&to.dirname());
    let depth = from.split(b'/').filter(|name| !name.is_empty()).count();
    let parents = std::iter::successors(Some(to.dirname()), |path| Some(path.dirname()));
    for parent in parents.take(if preserve { depth.saturating_sub(1) } else { 0 }) {
        call.change_metadata(&parent, Follow::Yes);
    }
}

/// Deals with each entry that the copy runs into. It is backed up; or else a symlink is replaced:
/// under `-f` if its file cannot be opened, and where links are preserved if that has other names.
fn clear_the_way(call: &mut Call, from: &Text, to: &Text, how: Copying, backup: Option<&Backup>) {
    let mut pending = vec![(from.clone(), to.clone(), 0)];
    let mut obstacles = Vec::new();
    while let Some((from, to, depth)) = pending.pop() {
        let there = call.kinds(&to, Follow::No);
        if there == Kinds::MISSING || !call.spend(1) {
            continue;
        }
        // What cannot be listed is copied as a whole tree, which covers all that is done here.
        if how.recursive && depth < MAX_TREE_DEPTH && there.may_be(Kinds::DIR | Kinds::LINK) {
            let entries = call.list(&from).unwrap_or_default();
            let inside = entries.iter().map(|it| (from.child(&it.name), to.child(&it.name)));
            pending.extend(inside.map(|(from, to)| (from, to, depth + 1)));
        }
        if there != Kinds::DIR && !to.ends_with("/.") {
            obstacles.push((to, there));
        }
    }
    for (path, kinds) in obstacles {
        match backup {
            Some(backup) => backup.make(call, &path),
            None if kinds.has(Kinds::LINK) => call.replace(&path),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn a_symlink_at_the_destination_is_written_through() {
        check("cp b.txt link.lnk", "a.txt");
        check("cp -f b.txt link.lnk", "a.txt link.lnk");
        check("cp --remove-destination b.txt link.lnk", "link.lnk");
        case("cp -r docs/. out").setup("ln -s ../a.txt out/api.md").check("a.txt out/guide.md");
    }

    #[test]
    fn a_symlink_as_the_source_is_kept_only_when_asked() {
        check("cp link.lnk new; echo x > new", "new");
        check("cp -P link.lnk new; echo x > new", "a.txt new");
        check("cp -r liblink new", "new");
        check("cp -rH liblink new", "new/");
    }

    #[test]
    fn directories_are_merged() {
        check("cp docs out", "");
        check("cp -r docs out", "out/docs/");
        check("cp -rT docs out", "out/api.md out/guide.md");
        check("cp -a docs/. out", "out out/api.md out/guide.md");
        check("cp -r src/lib/.. out", "out/app.js out/lib/ out/main.py out/util.py");
        let merged = "out/api.md out/api.md~ out/guide.md";
        case("cp -rb docs/. out").setup("touch out/api.md").check(merged);
    }

    #[test]
    fn bsd_copies_the_contents_of_a_source_with_a_slash() {
        check("cp -R docs/ out", "out/docs/");
        case("cp -R docs/ out").userland(Userland::Bsd).check("out/api.md out/guide.md");
    }

    #[test]
    fn parents_are_made() {
        check("cp --parents src/lib/core.py out", "out/src out/src/lib out/src/lib/core.py");
    }

    #[test]
    fn links_lead_back_to_the_source() {
        check("cp -s b.txt new; echo x > new", "b.txt new");
        check("cp -l b.txt new; echo x > new", "b.txt new");
        check("cp -rs \"$PWD/docs\" new; echo x > new/api.md", "new/ ?value");
    }

    #[test]
    fn bsd_reads_some_options_in_its_own_way() {
        let check = |command, answer| case(command).userland(Userland::Bsd).check(answer);
        check("cp -R docs/ ''", "api.md guide.md");
        check("cp -c b.txt link.lnk", "link.lnk");
        check("cp -S a.txt new", "new");
        check("cp -Pr liblink new", "new/");
        check("cp -Rn link.lnk b.txt", "b.txt");
    }
}
