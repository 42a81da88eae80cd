//! Info-ZIP's `zip` and `unzip`.

use Role::*;

use super::extract::{Extraction, read_archive};
use super::formats::{self, Nature};
use super::refuse_options_in;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const ZIP: Program = Program {
    names: &["zip"],
    about: "the archive, and with `-m` what goes into it",
    options: None,
    run: zip,
};

pub(super) const UNZIP: Program = Program {
    names: &["unzip"],
    about: "the members that it unpacks (else their directory)",
    options: None,
    run: unzip,
};

roles! {
    enum Role {
        Patterns,
        Moves,
        /// It takes in files that are not its operands.
        FindsFiles,
        OnlyPrints,
        Flattens,
        Directory,
    }
}

/// `zip` has options of two letters, such as `-lf`. No pair of these letters is one that writes.
const ZIP_OPTIONS: Options<Role> = Options::anywhere(
    "-r --recurse-paths, -q --quiet, -v --verbose, -j --junk-paths, -d --delete, -g --grow,
     -y --symlinks, -X, -D, -o, -e --encrypt, -P --password=, -n=, -Z=,
     -0 -1 -2 -3 -4 -5 -6 -7 -8 -9, -h --help --version",
)
.with(meanings! {
    "-x --exclude, -i --include" => Patterns,
    "-m --move" => Moves,
    "-@, -R, -u --update, -f --freshen, -FS" => FindsFiles,
});

const UNZIP_OPTIONS: Options<Role> =
    Options::anywhere("-1, -q, -o, -n, -u, -f, -a, -b, -C, -D, -X, -K, -x, -P=").with(meanings! {
        "-l, -t, -p, -c, -z, -v, -Z, -h --help" => OnlyPrints,
        "-j" => Flattens,
        "-d=" => Directory,
    });

fn zip(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["ZIPOPT", "ZIP"])?;
    let parsed = ZIP_OPTIONS.parse(call)?;
    call.stdin();
    if parsed.given(Patterns).any(|given| given.position == 0) {
        return Err(Stop::program("zip gets patterns before the name of its archive"));
    }
    let mut operands = parsed.operands.clone();
    let Some(archive) = call.take_first(&mut operands) else { return Ok(()) };
    let name = archive.basename();
    let mut paths = Vec::new();
    if name.known().is_none() || name.outline().contains(&b'.') {
        paths.push(archive.text.clone());
    }
    if !name.outline().contains(&b'.') && !archive.is("-") {
        paths.push(archive.plus(".zip"));
    }
    for path in &paths {
        call.write(path);
        call.create_file(path);
    }
    if parsed.has(Moves) {
        for operand in &operands {
            // It matches patterns itself, and goes through symlinks.
            let is_pattern = operand.outline().iter().any(|byte| b"*?[\\".contains(byte));
            let is_linked = call.kinds(operand, Follow::No).may_be(Kinds::LINK)
                || call.holds_links(operand).is_possible();
            if is_pattern || is_linked {
                call.report(Stop::value(format!("zip -m may remove more than {}", operand.text)));
            }
            call.remove_tree(operand);
        }
        if parsed.has(FindsFiles) {
            return Err(Stop::value("zip -m removes files that are only known at run time"));
        }
    }
    Ok(())
}

fn unzip(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["UNZIP", "UNZIPOPT"])?;
    let parsed = UNZIP_OPTIONS.parse(call)?;
    call.stdin();
    // After the archive's name, these are patterns.
    let leads = |role: Role| parsed.given(role).any(|given| given.position == 0);
    if leads(OnlyPrints) {
        return Ok(());
    }
    let Some(archive) = call.take_first(&mut parsed.operands.clone()) else { return Ok(()) };
    let mut members = None;
    if !archive.outline().iter().any(|byte| b"*?[\\".contains(byte)) {
        // It turns to the longer names if the first is missing or is no archive.
        let mut paths = vec![archive.text.clone(), archive.plus(".zip"), archive.plus(".ZIP")];
        paths.retain(|path| call.kinds(path, Follow::Yes).may_be(Kinds::FILE | Kinds::SPECIAL));
        let path = call.pick(paths).unwrap_or(archive.text);
        members = read_archive(call, &path)?.known().and_then(formats::zip_members);
    }
    if let Some(members) = members.as_mut().filter(|_| leads(Flattens)) {
        members.retain(|member| member.nature != Nature::Dir);
        for member in members {
            member.name = Text::from(member.name.as_slice()).basename().prefix().to_vec();
        }
    }
    let into = parsed.values(Directory).next().map_or_else(|| ".".into(), Text::from);
    call.create_dirs(&into);
    Extraction { into, overwrites: true, ..Extraction::default() }.run(call, members.as_deref())
}
