//! `chmod`, `chown` and `chgrp`.

use super::{prompts_with, silent_unless};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop};
use crate::view::Follow;

pub(super) const CHMOD: Program = Program {
    names: &["chmod"],
    about: "its operands, and with `-R` the trees below them",
    options: Some(&CHMOD_OPTIONS),
    run: chmod,
};

pub(super) const CHOWN: Program = Program {
    names: &["chown", "chgrp"],
    about: "as `chmod`",
    options: Some(&CHOWN_OPTIONS),
    run: chown,
};

/// The last entry is for modes that look like options, such as `-w`.
const CHMOD_OPTIONS: Options = Options::standard(
    "-c --changes, -f --silent --quiet, -v --verbose, --dereference, -h --no-dereference,
     --no-preserve-root, --preserve-root, --reference=, -R --recursive, -H, -L, -P,
     -C, -E, -i, -I, -N, -r -w -x -X -s -t -u -g -o -a -0 -1 -2 -3 -4 -5 -6 -7[=]",
);
const CHOWN_OPTIONS: Options = Options::standard(
    "-c --changes, -f --silent --quiet, -v --verbose, --dereference, -h --no-dereference, --from=,
     --no-preserve-root, --preserve-root, --reference=, -R --recursive, -H, -L, -P, -n, -x",
);

fn chmod(call: &mut Call) -> Outcome {
    let mut parsed = CHMOD_OPTIONS.parse(call)?;
    prompts_with(call, &parsed, "-E");
    // The capitals and `-i` are macOS's, for access control lists, and take no mode.
    if !parsed.has("--reference -w -C -E -i -I -N") {
        call.take_first(&mut parsed.operands);
    }
    change_operands(call, &parsed, Follow::Yes);
    Ok(())
}

fn chown(call: &mut Call) -> Outcome {
    let mut parsed = CHOWN_OPTIONS.parse(call)?;
    if !parsed.has("--reference") {
        call.take_first(&mut parsed.operands);
    }
    change_operands(call, &parsed, Follow::No);
    Ok(())
}

/// `by_default` is whether `-R` alone follows an operand that is a symlink.
fn change_operands(call: &mut Call, parsed: &Parsed, by_default: Follow) {
    silent_unless(call, parsed, "-c -v");
    let on_link = parsed.last_of("-h --dereference") == Some("-h");
    let traversal = parsed.last_of("-H -L -P");
    // Under `-H` too, GNU's chown changes what the symlinks in the tree point to.
    let leaves_tree = matches!(traversal, Some("-H" | "-L")) || parsed.has("--dereference");
    for path in &parsed.operands {
        if !parsed.has("-R") {
            call.change_metadata(path, if on_link { Follow::No } else { Follow::Yes });
            continue;
        }
        if on_link || traversal == Some("-P") {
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
        check("chown -RL me .", "./ ?value");
    }
}
