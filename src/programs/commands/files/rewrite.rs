//! Small programs that rewrite a file whole: `sponge` and the line-end converters.

use crate::programs::{Call, Options, Outcome, Program, Stop};

pub(super) const SPONGE: Program =
    Program { names: &["sponge"], about: "its operand", options: None, run: sponge };

pub(super) const DOS2UNIX: Program = Program {
    names: &["dos2unix", "unix2dos", "mac2unix", "unix2mac"],
    about: "its operands, or with `-n` every second one",
    options: None,
    run: dos2unix,
};

const SPONGE_OPTIONS: Options = Options::anywhere("-a, -h");
const DOS2UNIX_OPTIONS: Options = Options::anywhere(
    "-n --newfile, -o --oldfile, -k --keepdate, -q --quiet, -v --verbose, -f --force, -s --safe,
     -b --keep-bom, -m --add-bom, -r --remove-bom, -l --newline, -e --add-eol, -c --convmode=,
     -ascii, -iso, -7, -i --info[=], -F --follow-symlink, -R --replace-symlink, -S --skip-symlink,
     -h --help, -V --version",
);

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
    let modes: Vec<_> = parsed.given("-n -o -i").collect();
    let mode = match modes[..] {
        [] => "-o",
        [only] if only.position == 0 => parsed.last_of("-n -o -i").unwrap_or("-o"),
        _ => return Err(Stop::program(format!("{} changes mode among its files", call.name))),
    };
    let is_paired = mode == "-n" && !parsed.operands.iter().any(|operand| operand.loose);
    for (index, path) in parsed.operands.iter().enumerate() {
        if mode == "-i" || is_paired && index % 2 == 0 {
            continue;
        }
        if parsed.has("-F") {
            call.write(path);
        }
        if mode == "-n" { call.create_file(path) } else { call.replace(path) }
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
