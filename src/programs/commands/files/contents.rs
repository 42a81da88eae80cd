//! Programs that write into files where they are: `tee`, `truncate`, `shred` and `dd`.

use Role::*;

use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const TEE: Program = Program {
    names: &["tee"],
    about: "its operands; its input is passed on",
    options: Some(&TEE_OPTIONS.untyped()),
    run: tee,
};

pub(super) const TRUNCATE: Program = Program {
    names: &["truncate"],
    about: "its operands",
    options: Some(&TRUNCATE_OPTIONS.untyped()),
    run: truncate,
};

pub(super) const SHRED: Program = Program {
    names: &["shred"],
    about: "its operands",
    options: Some(&SHRED_OPTIONS.untyped()),
    run: shred,
};

pub(super) const DD: Program =
    Program { names: &["dd"], about: "the file in `of=`", options: Some(&DD_OPTIONS), run: dd };

roles! {
    enum Role {
        Append,
        NoCreate,
        Size,
        Force,
        Removes,
    }
}

const TEE_OPTIONS: Options<Role> =
    Options::standard("-i --ignore-interrupts, -p, --output-error[=]").with(meanings! {
        "-a --append" => Append,
    });
const TRUNCATE_OPTIONS: Options<Role> =
    Options::standard("-o --io-blocks, -r --reference=").with(meanings! {
        "-c --no-create" => NoCreate,
        "-s --size=" => Size,
    });
const SHRED_OPTIONS: Options<Role> = Options::standard(
    "-n --iterations=, --random-source=, -s --size=, -v --verbose, -x --exact, -z --zero",
)
.with(meanings! {
    "-f --force" => Force,
    "-u, --remove[=]" => Removes,
});
const DD_OPTIONS: Options = Options::standard("");

fn tee(call: &mut Call) -> Outcome {
    let parsed = TEE_OPTIONS.parse(call)?;
    let (input, append) = (call.stdin(), parsed.has(Append));
    let unknown = Text::any();
    for path in &parsed.operands {
        // A file that is named twice is appended to twice.
        call.write_text(path, if append && path.loose { &unknown } else { &input }, append);
    }
    call.print(input);
    Ok(())
}

fn truncate(call: &mut Call) -> Outcome {
    let parsed = TRUNCATE_OPTIONS.parse(call)?;
    let empties = parsed.value(Size).is_some_and(|size| size.is("0"));
    let contents = if empties { Text::default() } else { Text::any() };
    for path in &parsed.operands {
        if !parsed.has(NoCreate) || call.may_exist(path, Follow::Yes) {
            call.write_text(path, &contents, false);
        }
    }
    call.print("");
    Ok(())
}

fn shred(call: &mut Call) -> Outcome {
    // macOS has none of its own.
    call.assume_gnu();
    let parsed = SHRED_OPTIONS.parse(call)?;
    for path in &parsed.operands {
        if path.is("-") {
            call.write(&"/dev/stdout".into());
        } else if call.may_exist(path, Follow::Yes) {
            // It first tries to make writable whatever it is given.
            if parsed.has(Force) {
                call.change_metadata(path, Follow::Yes);
            }
            call.write(path);
            if parsed.has(Removes) && call.kinds(path, Follow::Yes) != Kinds::DIR {
                call.remove(path);
            }
        }
    }
    Ok(())
}

fn dd(call: &mut Call) -> Outcome {
    let mut reads_input = true;
    for operand in &DD_OPTIONS.parse(call)?.operands {
        if let Some(path) = operand.strip_prefix("of=") {
            call.write(&path);
        } else if let Some(path) = operand.strip_prefix("if=") {
            reads_input = call.stdin_matters()
                && (operand.loose || call.kinds(&path, Follow::Yes).may_be(Kinds::SPECIAL));
        } else if operand.known().is_none() && !operand.prefix().contains(&b'=') {
            let name = call.name;
            call.report(Stop::value(format!("{name} gets an operand only known at run time")));
        }
    }
    if reads_input {
        call.stdin();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn tee_writes_and_passes_on_its_input() {
        check("echo hi | tee -a link.lnk - /dev/null docs", "a.txt -");
        check("rm $(echo b.txt | tee new)", "b.txt new");
        check("echo b.txt | tee new; rm -f $(cat new)", "b.txt new");
    }

    #[test]
    fn truncate_creates_unless_told_not_to() {
        check("truncate -s -1 link.lnk new", "a.txt new");
        check("truncate -cr c.txt a.txt new", "a.txt");
    }

    #[test]
    fn shred_writes_the_target_and_removes_the_link() {
        check("shred -n 1 link.lnk missing", "a.txt");
        check("shred -un 1 link.lnk docs", "a.txt link.lnk");
    }

    #[test]
    fn dd_writes_only_its_output() {
        check("dd if=b.txt of=new \"count=$(id -u)1\"", "new");
        check("dd if=b.txt \"o$(uname -v)\"", "?value");
    }
}
