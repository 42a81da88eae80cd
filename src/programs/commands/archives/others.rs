//! `cpio`, `ar` and 7-Zip, as far as they list or make archives.

use Role::*;

use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};

pub(super) const CPIO: Program = Program {
    names: &["cpio"],
    about: "listing, and the archive of `-o`",
    options: None,
    run: cpio,
};

pub(super) const AR: Program =
    Program { names: &["ar"], about: "listing, and the archive it edits", options: None, run: ar };

pub(super) const SEVEN_ZIP: Program = Program {
    names: &["7z", "7za", "7zr", "7zz"],
    about: "listing and testing",
    options: None,
    run: seven_zip,
};

roles! {
    enum Role {
        Create,
        Extract,
        PassThrough,
        OnlyPrints,
        Archive,
        Input,
    }
}

const CPIO_OPTIONS: Options<Role> = Options::anywhere(
    "-v --verbose, -V --dot, -0 --null, -B, -c, -H --format=, -L --dereference, -A --append,
     --quiet, -d --make-directories, -m --preserve-modification-time, -u --unconditional,
     -R --owner=, --help --version",
)
.with(meanings! {
    "-o --create" => Create,
    "-i --extract" => Extract,
    "-p --pass-through" => PassThrough,
    "-t --list, --to-stdout" => OnlyPrints,
    "-F --file -O=" => Archive,
    "-I=" => Input,
});

fn cpio(call: &mut Call) -> Outcome {
    let parsed = CPIO_OPTIONS.parse(call)?;
    call.stdin();
    if parsed.has(PassThrough) || parsed.has(Extract) && !parsed.has(OnlyPrints) {
        return Err(Stop::value(
            "cpio writes the files that its input names, which may be anywhere",
        ));
    }
    if parsed.values([Archive, Input]).any(|archive| archive.outline().contains(&b':')) {
        return Err(Stop::program("cpio may reach its archive through a remote shell"));
    }
    if let Some(archive) = parsed.value(Archive).filter(|_| parsed.has(Create)) {
        call.write(archive);
    }
    Ok(())
}

fn ar(call: &mut Call) -> Outcome {
    let is_plain = |arg: &Arg| !arg.may_start_with_dash() && !arg.starts_with("@") && arg.is_tame();
    let unknown = || Stop::program("ar is only followed as `ar LETTERS ARCHIVE FILE...`");
    let [letters, archive, members @ ..] = call.args else { return Err(unknown()) };
    if letters.loose || archive.loose || !is_plain(archive) || !members.iter().all(is_plain) {
        return Err(unknown());
    }
    let letters = letters.as_str().ok_or_else(unknown)?.trim_start_matches('-');
    if letters.chars().all(|letter| "tpv".contains(letter)) {
        return Ok(());
    }
    if !letters.chars().all(|letter| "rqdmscuvDUS".contains(letter)) {
        return Err(Stop::program(format!("what ar {letters} writes is not known")));
    }
    call.write(archive);
    call.create_file(archive);
    Ok(())
}

fn seven_zip(call: &mut Call) -> Outcome {
    call.stdin();
    let command = call.args.first().filter(|command| !command.loose).map(Text::from);
    match command.as_ref().and_then(Text::as_str) {
        Some("l" | "t" | "i" | "h") => Ok(()),
        _ => Err(Stop::program(format!("{} is only followed when it lists or tests", call.name))),
    }
}
