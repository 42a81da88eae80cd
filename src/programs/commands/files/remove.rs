//! `rm`, `rmdir` and `unlink`.

use Role::*;

use crate::programs::Common::{Prints, Prompts};
use crate::programs::{Call, Options, Outcome, Program, Unlinking, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const RM: Program = Program {
    names: &["rm"],
    about: "its operands, and with `-r` the trees below them",
    options: Some(&RM_OPTIONS.untyped()),
    run: rm,
};

pub(super) const RMDIR: Program = Program {
    names: &["rmdir"],
    about: "its operands, and with `-p` the parents that may become empty",
    options: Some(&RMDIR_OPTIONS.untyped()),
    run: rmdir,
};

pub(super) const UNLINK: Program = Program {
    names: &["unlink"],
    about: "its operand",
    options: Some(&UNLINK_OPTIONS),
    run: unlink,
};

roles! {
    enum Role {
        Recursive,
        Directories,
        Parents,
        /// `rm` may succeed and leave the file: the answer is no, or it is told to bring files back.
        MayKeep,
        /// It overwrites the file first.
        Shreds,
    }
}

const RM_OPTIONS: Options<Role> =
    Options::standard("-f --force, -x --one-file-system, --no-preserve-root, --preserve-root[=]")
        .with(meanings! {
            "-r -R --recursive" => Recursive,
            "-d --dir" => Directories,
            "-i, -I, --interactive[=]" => Prompts | MayKeep,
            "-W" => MayKeep,
            "-P" => Shreds,
            "-v --verbose" => Prints,
        });
const RMDIR_OPTIONS: Options<Role> =
    Options::standard("--ignore-fail-on-non-empty").with(meanings! {
        "-p --parents" => Parents,
        "-v --verbose" => Prints,
    });
const UNLINK_OPTIONS: Options = Options::standard("");

fn rm(call: &mut Call) -> Outcome {
    let parsed = RM_OPTIONS.parse(call).inspect_err(|_| call.clears(&[]))?;
    call.clears(if parsed.has(MayKeep) { &[] } else { &parsed.operands });
    if !parsed.has(Shreds) {
        call.set_unlinking(Unlinking::Plain);
    }
    call.print("");

    let (recursive, takes_directories) = (parsed.has(Recursive), parsed.has(Directories));
    for path in &parsed.operands {
        // FreeBSD's does not see the dots before a slash, and empties the directory.
        if ends_in_dots(path) && !(recursive && path.ends_with("/") && call.is_bsd()) {
            continue;
        }
        if recursive {
            call.remove_tree(path);
        } else if takes_directories {
            call.remove(path);
        } else {
            remove_unless_directory(call, path);
        }
    }
    Ok(())
}

fn rmdir(call: &mut Call) -> Outcome {
    let parsed = RMDIR_OPTIONS.parse(call)?;
    call.set_unlinking(Unlinking::Plain);
    call.print("");

    for operand in &parsed.operands {
        let mut path = operand.text.clone();
        while !ends_in_dots(&path)
            && call.kinds(&path, Follow::No).may_be(Kinds::DIR | Kinds::MISSING)
        {
            call.remove(&path);
            let parent = path.dirname();
            if !parsed.has(Parents) || parent.len() >= path.len() || stays_occupied(call, &parent) {
                break;
            }
            path = parent;
        }
    }
    Ok(())
}

fn unlink(call: &mut Call) -> Outcome {
    call.set_unlinking(Unlinking::Plain);
    for path in &UNLINK_OPTIONS.parse(call)?.operands {
        remove_unless_directory(call, path);
    }
    call.print("");
    Ok(())
}

fn remove_unless_directory(call: &mut Call, path: &Text) {
    if call.kinds(path, Follow::No).without(Kinds::MISSING) != Kinds::DIR {
        call.remove(path);
    }
}

/// No program removes `.` or `..` by that name.
fn ends_in_dots(path: &Text) -> bool {
    let name = path.basename();
    name.is(".") || name.is("..")
}

fn stays_occupied(call: &mut Call, directory: &Text) -> bool {
    let entries = call.list(directory).unwrap_or_default();
    entries.iter().any(|entry| !entry.kinds.may_be(Kinds::MISSING))
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn rm_takes_directories_only_when_told_to() {
        check("rm a.txt docs", "a.txt");
        check("rm -d out", "out");
        check("rm docs a.txt --rec", "a.txt docs/");
        check("rm -rf . src/.. docs/./", "");
        case("rm -rf src/. docs/./").userland(Userland::Bsd).check("docs/");
    }

    #[test]
    fn a_symlink_is_followed_only_by_a_slash() {
        check("rm -rf liblink link.lnk", "liblink link.lnk");
        check("rm -rf liblink/", "liblink src/lib/");
        check("unlink link.lnk", "link.lnk");
    }

    #[test]
    fn options_after_an_operand_may_be_files_to_bsd() {
        case("rm docs -r").userland(Userland::Bsd).check("-r docs/");
        case("grm docs -r").userland(Userland::Bsd).check("docs/");
    }

    #[test]
    fn rmdir_climbs_while_parents_may_be_empty() {
        check("rmdir out a.txt liblink", "out");
        case("rmdir -p src/x/y").setup("mkdir -p src/x/y").check("src/x src/x/y");
        case("rmdir -p x/y x/z").setup("mkdir -p x/y x/z").check("x x/y x/z");
    }

    #[test]
    fn a_prompt_uses_up_input() {
        check("{ rm a.txt; read f; rm \"$f\"; } < list.txt", "a.txt b.txt");
        check("{ rm -i a.txt; read f; rm \"$f\"; } < list.txt", "a.txt ?value");
    }
}
