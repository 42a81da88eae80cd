//! `tar`.

use Role::*;

use super::extract::{Extraction, inflated, read_archive};
use super::formats::{self, GZIP_MAGIC, Member};
use super::{listing, refuse_options_in};
use crate::programs::Common::{NotFollowed, OnBsd, Overwrites, Prompts};
use crate::programs::framework::getopt::Takes;
use crate::programs::{Call, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};

pub(super) const TAR: Program = Program {
    names: &["tar", "gtar", "bsdtar"],
    about: "the archive that it writes, or the members that it unpacks (else their directory)",
    options: None,
    run: tar,
};

roles! {
    enum Role {
        Creates,
        Edits,
        Extracts,
        Informs,
        Archive,
        Directory,
        ToStdout,
        NamesFrom,
        Compressor,
        Local,
        RemovesFiles,
        FollowsLinks,
        /// Members may have names other than the usual ones, which may lead anywhere.
        Renames,
        Strip,
        OpensFiles,
        Unlinks,
        LaxPatterns,
    }
}

/// Leaves out what runs commands, makes backups or volumes, or removes what is in the way.
const OPTIONS: Options<Role> = Options::anywhere(
    "-t --list, -d --diff --compare, --exclude=, --exclude-vcs, --exclude-vcs-ignores,
     --exclude-backups, --exclude-caches, --null, --no-recursion, --recursion, --wildcards,
     --no-wildcards, --anchored, -z --gzip --gunzip, -j --bzip2, -J --xz, --lzma, --lzip, --zstd,
     -Z --compress, -a --auto-compress, -v --verbose,
     -p --preserve-permissions --same-permissions, --no-same-permissions, --same-owner,
     -o --no-same-owner, --numeric-owner, --owner=, --group=, --mode=, --mtime=, --clamp-mtime,
     --sort=, -m --touch, -k --keep-old-files, --skip-old-files, --keep-newer-files,
     --no-overwrite-dir, --keep-directory-symlink, --hard-dereference, --format=, --posix,
     -b --blocking-factor=, -B --read-full-records, -i --ignore-zeros, -S --sparse,
     -N --newer --after-date=, --newer-mtime=, --one-file-system, --ignore-failed-read, --totals,
     --warning=, --checkpoint[=], --full-time, --utc, --acls, --no-acls, --xattrs, --no-xattrs,
     --no-mac-metadata, -W --verify",
)
.with(meanings! {
    "-c --create" => Creates,
    "-r --append, -u --update, -A --catenate --concatenate, --delete" => Edits,
    "-x --extract --get" => Extracts,
    "--help --version --usage" => Informs,
    "-f --file=" => Archive,
    "-C --directory=" => Directory,
    "-O --to-stdout" => ToStdout,
    "-T --files-from=" => NamesFrom | Prompts,
    "-X --exclude-from=" => Prompts,
    "-I --use-compress-program=" => Compressor,
    "--force-local" => Local,
    "--remove-files" => RemovesFiles,
    "-h --dereference" => FollowsLinks,
    "-P --absolute-names, --transform --xform=" => Renames,
    "--strip-components --strip=" => Strip,
    "-g --listed-incremental=" => Overwrites | Renames,
    "--index-file=" => Overwrites,
    "--overwrite" => OpensFiles,
    "-U --unlink-first" => Unlinks,
    "--no-anchored, --ignore-case" => LaxPatterns,
    "-I=" => OnBsd | NamesFrom | Prompts,
    "-W=" => OnBsd | NotFollowed,
});

const COMPRESSORS: &[&str] = &["gzip", "pigz", "bzip2", "pbzip2", "xz", "zstd", "unzstd", "lz4"];

fn tar(call: &mut Call) -> Outcome {
    refuse_options_in(call, &["TAR_OPTIONS", "TAPE"])?;
    let is_bsdtar = call.name == "bsdtar" || call.name == "tar" && call.is_bsds_own();
    if is_bsdtar {
        call.assume_bsd()
    } else {
        call.assume_gnu()
    }

    let args = with_dashes(call)?;
    let options = if is_bsdtar { OPTIONS.as_leading() } else { OPTIONS };
    let parsed = options.parse_args(call, &args)?;
    if parsed.has(Informs) {
        return Ok(());
    }
    let is_compressor = |it: &Arg| it.as_str().is_some_and(|name| COMPRESSORS.contains(&name));
    if let Some(program) = parsed.values(Compressor).find(|program| !is_compressor(program)) {
        call.report(Stop::program(format!("tar runs {}", program.text)));
    }
    let archive = parsed.value(Archive).map(Text::from).filter(|path| !path.is("-"));
    let host = archive.as_ref().and_then(|path| path.split(b'/').next());
    if host.is_some_and(|it| it.outline().contains(&b':')) && !parsed.has(Local) {
        call.report(Stop::program("tar may reach its archive through a remote shell"));
    }

    if parsed.has(Extracts) && !parsed.has(ToStdout) {
        return extract(call, &parsed, archive.as_ref());
    }
    if archive.is_none() && !parsed.has(Creates) {
        call.stdin();
    }
    if parsed.has([Edits, Creates]) {
        create(call, &parsed, archive.as_ref())?;
    }
    Ok(())
}

/// Spells out a first argument such as `czf`, whose letters take their values in turn.
fn with_dashes(call: &mut Call) -> Outcome<Vec<Arg>> {
    let Some((first, rest)) = call.args.split_first().filter(|it| !it.0.starts_with("-")) else {
        return Ok(call.args.to_vec());
    };
    let unknown = || Stop::value("tar gets options that are only known at run time");
    let mut rest = rest.iter();
    let mut args = Vec::new();
    for &letter in first.known().filter(|_| !first.loose).ok_or_else(unknown)? {
        args.push(call.arg(vec![b'-', letter]));
        if OPTIONS.find(&[b'-', letter]).is_some_and(|entry| entry.takes == Takes::Value) {
            let value = rest.next();
            if value.is_some_and(|value| value.loose) {
                return Err(unknown());
            }
            args.extend(value.cloned());
        }
    }
    args.extend(rest.cloned());
    Ok(args)
}

fn from(directory: &Text, path: &Text) -> Text {
    if path.starts_with("/") { path.clone() } else { directory.child(path) }
}

/// Where the `-C` options before the operand at `position` lead.
fn directory_at(parsed: &Parsed<Role>, position: usize) -> Text {
    let before = parsed.given(Directory).filter(|given| given.position <= position);
    before.filter_map(|given| given.value.as_ref()).fold(".".into(), |at, next| from(&at, next))
}

fn create(call: &mut Call, parsed: &Parsed<Role>, archive: Option<&Text>) -> Outcome {
    let is_wanted = if archive.is_some() { call.goes_deep() } else { call.wants_output() };
    let contents = is_wanted.then(|| describe(call, parsed)).flatten().unwrap_or_else(Text::any);
    match archive {
        Some(archive) => call.write_text(archive, &contents, false),
        None => call.print(contents),
    }
    if parsed.has(RemovesFiles) {
        let is_escaped = |operand: &Arg| operand.outline().contains(&b'\\');
        if parsed.has([NamesFrom, FollowsLinks]) || parsed.operands.iter().any(is_escaped) {
            return Err(Stop::value("tar removes files that are only known at run time"));
        }
        for (position, operand) in parsed.operands.iter().enumerate() {
            call.remove_tree(&from(&directory_at(parsed, position), operand));
        }
    }
    Ok(())
}

fn describe(call: &mut Call, parsed: &Parsed<Role>) -> Option<Text> {
    if !parsed.understood || parsed.has([Edits, NamesFrom, FollowsLinks, Renames, Strip]) {
        return None;
    }
    let mut members = Vec::new();
    for (position, operand) in parsed.operands.iter().enumerate() {
        // bsdtar takes `-C` among its operands.
        if operand.starts_with("@")
            || operand.starts_with("-C")
            || operand.outline().contains(&b'\\')
        {
            return None;
        }
        let path = from(&directory_at(parsed, position), operand);
        let slashes = operand.prefix().iter().take_while(|&&byte| byte == b'/').count();
        listing::collect(call, &path, &operand.slice(slashes..operand.len()), &mut members)?;
    }
    listing::describe(&members)
}

fn extract(call: &mut Call, parsed: &Parsed<Role>, archive: Option<&Text>) -> Outcome {
    if parsed.has([NamesFrom, Renames]) {
        return Err(Stop::program("tar may unpack anywhere with -P, -T, -g or --transform"));
    }
    let strip = parsed.value(Strip).map_or(Some(0), |count| count.as_str()?.parse().ok());
    let strip =
        strip.ok_or_else(|| Stop::value("tar: --strip-components is not a known number"))?;
    let contents = match archive {
        Some(path) => read_archive(call, path)?,
        None => call.stdin(),
    };
    if contents.known().is_none() && !call.goes_deep() {
        return Err(Stop::value("tar unpacks an archive that is only known at run time"));
    }
    let mut members = members(call, &contents);
    if let Some(members) = members.as_mut().filter(|_| !parsed.has(LaxPatterns)) {
        members.retain(|member| may_be_chosen(member, &parsed.operands));
    }
    let mut directories: Vec<_> =
        (0..parsed.operands.len()).map(|position| directory_at(parsed, position)).collect();
    directories.push(directory_at(parsed, usize::MAX));
    directories.dedup();
    for into in directories {
        let (overwrites, unlinks) = (parsed.has(OpensFiles), parsed.has(Unlinks));
        Extraction { into, strip, overwrites, is_bsdtar: call.is_bsd(), unlinks }
            .run(call, members.as_deref())?;
    }
    Ok(())
}

fn members(call: &mut Call, archive: &Text) -> Option<Vec<Member>> {
    match archive.known() {
        None => listing::members_in(archive),
        Some(bytes) if bytes.starts_with(GZIP_MAGIC) => {
            formats::tar_members(&inflated(call, bytes)?)
        }
        Some(bytes) => formats::tar_members(bytes),
    }
}

fn may_be_chosen(member: &Member, operands: &[Arg]) -> bool {
    let chooses = |operand: &Arg| {
        let last = operand.basename();
        let is_plain = |name: &&[u8]| !name.iter().any(|byte| b"*?[\\^".contains(byte));
        let mut parts = member.name.split(|&byte| byte == b'/');
        let name = last.known().filter(is_plain).filter(|name| !matches!(*name, b"" | b"." | b"/"));
        name.is_none_or(|name| parts.any(|part| part == name))
    };
    operands.iter().all(|operand| operand.loose) || operands.iter().any(chooses)
}
