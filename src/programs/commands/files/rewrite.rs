//! Small programs that rewrite a file whole: `sponge` and the line-end converters.

use Role::*;

use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};

pub(super) const SPONGE: Program =
    Program { names: &["sponge"], about: "its operand", options: None, run: sponge };

pub(super) const DOS2UNIX: Program = Program {
    names: &["dos2unix", "unix2dos", "mac2unix", "unix2mac"],
    about: "its operands, or with `-n` every second one",
    options: None,
    run: dos2unix,
};

roles! {
    enum Role {
        InPlace,
        /// Each input is followed by its output.
        Pairs,
        Informs,
        FollowsLinks,
    }
}

const SPONGE_OPTIONS: Options = Options::anywhere("-a, -h");
const DOS2UNIX_OPTIONS: Options<Role> = Options::anywhere(
    "-k --keepdate, -q --quiet, -v --verbose, -f --force, -s --safe, -b --keep-bom, -m --add-bom,
     -r --remove-bom, -l --newline, -e --add-eol, -c --convmode=, -ascii, -iso, -7,
     -R --replace-symlink, -S --skip-symlink, -h --help, -V --version",
)
.with(meanings! {
    "-n --newfile" => Pairs,
    "-o --oldfile" => InPlace,
    "-i --info[=]" => Informs,
    "-F --follow-symlink" => FollowsLinks,
});

fn sponge(call: &mut Call) -> Outcome {
    let parsed = SPONGE_OPTIONS.parse(call)?;
    call.stdin();
    for path in &parsed.operands {
        call.write(path);
    }
    Ok(())
}

fn dos2unix(call: &mut Call) -> Outcome {
    let parsed = DOS2UNIX_OPTIONS.parse(call)?;
    call.stdin();
    // A mode holds for the operands after it.
    let modes: Vec<_> = parsed.given([Pairs, InPlace, Informs]).collect();
    let mode = match modes[..] {
        [] => InPlace,
        [only] if only.position == 0 => parsed.latest([Pairs, InPlace, Informs]).unwrap_or(InPlace),
        _ => return Err(Stop::program(format!("{} changes mode among its files", call.name))),
    };
    let is_paired = mode == Pairs && !parsed.operands.iter().any(|operand| operand.loose);
    for (index, path) in parsed.operands.iter().enumerate() {
        if mode == Informs || is_paired && index % 2 == 0 {
            continue;
        }
        if parsed.has(FollowsLinks) {
            call.write(path);
        }
        if mode == Pairs { call.create_file(path) } else { call.replace(path) }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn sponge_writes_its_operand() {
        check("sort a.txt | sponge link.lnk", "a.txt");
    }

    #[test]
    fn converters_work_in_place_or_in_pairs() {
        check("unix2dos -k a.txt b.txt", "a.txt b.txt");
        check("dos2unix -n a.txt new b.txt c.txt", "new c.txt");
        check("dos2unix -ic a.txt", "");
    }
}
