//! `chmod`, `chown` and `chgrp`.

use Role::*;

use crate::programs::Common::{Prints, Prompts};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::view::{Follow, Kinds};

pub(super) const CHMOD: Program = Program {
    names: &["chmod"],
    about: "its operands, and with `-R` the trees below them",
    options: Some(&CHMOD_OPTIONS.untyped()),
    run: chmod,
};

pub(super) const CHOWN: Program = Program {
    names: &["chown", "chgrp"],
    about: "as `chmod`",
    options: Some(&CHOWN_OPTIONS.untyped()),
    run: chown,
};

roles! {
    enum Role {
        /// The option says what the mode or the owner becomes, so all operands are files.
        NoFirstOperand,
        Recursive,
        OnLink,
        OnTarget,
        FollowsAll,
        FollowsNamed,
        FollowsNone,
    }
}

/// `-w` and its kin are modes that look like options. `-C`, `-E`, `-i`, `-I` and `-N` are macOS's, for
/// access control lists.
const CHMOD_OPTIONS: Options<Role> =
    Options::standard("-f --silent --quiet, --no-preserve-root, --preserve-root").with(meanings! {
        "-R --recursive" => Recursive,
        "-h --no-dereference" => OnLink,
        "--dereference" => OnTarget,
        "-H" => FollowsNamed,
        "-L" => FollowsAll,
        "-P" => FollowsNone,
        "-c --changes, -v --verbose" => Prints,
        "--reference=, -C, -i, -I, -N, -r -w -x -X -s -t -u -g -o -a -0 -1 -2 -3 -4 -5 -6 -7[=]" =>
            NoFirstOperand,
        "-E" => NoFirstOperand | Prompts,
    });
const CHOWN_OPTIONS: Options<Role> =
    Options::standard("-f --silent --quiet, --from=, --no-preserve-root, --preserve-root, -n, -x")
        .with(meanings! {
            "-R --recursive" => Recursive,
            "-h --no-dereference" => OnLink,
            "--dereference" => OnTarget,
            "-H" => FollowsNamed,
            "-L" => FollowsAll,
            "-P" => FollowsNone,
            "-c --changes, -v --verbose" => Prints,
            "--reference=" => NoFirstOperand,
        });

fn chmod(call: &mut Call) -> Outcome {
    let mut parsed = CHMOD_OPTIONS.parse(call)?;
    if !parsed.has(NoFirstOperand) {
        call.take_first(&mut parsed.operands);
    }
    change_operands(call, &parsed, Follow::Yes);
    Ok(())
}

fn chown(call: &mut Call) -> Outcome {
    let mut parsed = CHOWN_OPTIONS.parse(call)?;
    if !parsed.has(NoFirstOperand) {
        call.take_first(&mut parsed.operands);
    }
    change_operands(call, &parsed, Follow::No);
    Ok(())
}

/// `by_default` is whether `-R` alone follows an operand that is a symlink.
fn change_operands(call: &mut Call, parsed: &Parsed<Role>, by_default: Follow) {
    call.print("");
    let on_link = parsed.latest([OnLink, OnTarget]) == Some(OnLink);
    let traversal = parsed.latest([FollowsNamed, FollowsAll, FollowsNone]);
    // Under `-H` too, GNU's chown changes what the symlinks in the tree point to.
    let leaves_tree = matches!(traversal, Some(FollowsNamed | FollowsAll)) || parsed.has(OnTarget);

    for path in &parsed.operands {
        // BSD's change the symlink itself if it is broken, or if `-R` does not follow it.
        let may_stay = call.kinds(path, Follow::No).may_be(Kinds::LINK)
            && (parsed.has(Recursive) && !leaves_tree
                || call.kinds(path, Follow::Yes).may_be(Kinds::MISSING));
        if may_stay && call.is_bsd() {
            call.change_metadata(path, Follow::No);
        }
        if !parsed.has(Recursive) {
            call.change_metadata(path, if on_link { Follow::No } else { Follow::Yes });
            continue;
        }
        if on_link || traversal == Some(FollowsNone) {
            call.change_metadata(path, Follow::No);
        }
        call.change_tree_metadata(path, if leaves_tree { Follow::Yes } else { by_default });
        if leaves_tree && call.holds_links(path).is_possible() {
            call.report(Stop::value(format!("{} may follow a symlink below {path}", call.name)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn the_mode_is_not_a_file() {
        check("chmod +x a.txt docs", "a.txt docs");
        check("chmod -w,o+x a.txt b.txt", "a.txt b.txt");
        check("chmod a.txt -v -022", "a.txt");
        check("chmod -- -w a.txt", "a.txt");
        check("chmod --reference=docs a.txt b.txt", "a.txt b.txt");
        case("chmod -N a.txt").userland(Userland::Bsd).check("a.txt");
    }

    #[test]
    fn each_program_has_its_way_with_symlinks() {
        check("chmod 600 link.lnk", "a.txt");
        check("chmod -R go-r liblink", "src/lib/");
        check("chown -h \"+$(id -u)\" link.lnk", "link.lnk");
        check("chgrp -R \"+$(id -g)\" liblink docs", "liblink docs/");
        case("chmod -R go-r liblink").userland(Userland::Bsd).check("liblink src/lib/");
        check("chown -RL me .", "./ ?value");
    }
}
