//! `rsync`.

use Role::*;

use super::network::ssh_config;
use crate::analysis::Scope;
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::Common::Overwrites;
use crate::programs::{Call, Copying, Options, Outcome, Parsed, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["rsync"],
    about: "what it copies, deletes and backs up on this machine, and its log",
    options: None,
    run: rsync,
}];

roles! {
    enum Role {
        Recursive,
        Relative,
        FollowsLinks,
        DryRun,
        NamesFrom,
        RemovesSources,
        MakesPath,
        InPlace,
        Deletes,
        /// An entry that the source has may count as absent.
        Hides,
        BacksUp,
        BackupDirectory,
        Suffix,
        RemoteShell,
    }
}

/// Leaves out what follows symlinks at the destination, links to other trees, or keeps batches.
const OPTIONS: Options<Role> = Options::anywhere(
    "-l --links, -H --hard-links, -p --perms, -E --executability, -A --acls, -X --xattrs,
     -o --owner, -g --group, -D --devices --specials, -t --times, -O --omit-dir-times,
     -J --omit-link-times,
     --no-perms --no-p --no-owner --no-o --no-group --no-g --no-times --no-t --no-links, --chmod=,
     --chown=, --numeric-ids, --safe-links, -S --sparse, -W --whole-file, -c --checksum,
     -u --update, -I --ignore-times, --size-only, --existing, --ignore-existing, --max-size=,
     --min-size=, --modify-window=, --partial, -P --progress, -v --verbose, -q --quiet,
     -h --human-readable, -i --itemize-changes, --stats, --info=, --out-format=, -8,
     -z --compress, --compress-level=, --bwlimit=, --timeout=, --port=, -4 -6, -s --protect-args,
     --exclude=, --include=, --exclude-from=, --include-from=, -0 --from0, --force,
     --ignore-errors, --max-delete=, --log-file-format=, --rsync-path=, --password-file=",
)
.with(meanings! {
    "-a --archive, -r --recursive, -d --dirs" => Recursive,
    "-R --relative" => Relative,
    "-L --copy-links" => FollowsLinks | Hides,
    "-n --dry-run, --list-only, --help -V --version" => DryRun,
    "--files-from=" => NamesFrom,
    "--remove-source-files --remove-sent-files" => RemovesSources,
    "--mkpath" => MakesPath,
    "--inplace, --append --append-verify" => InPlace,
    "--delete --del --delete-before --delete-during --delete-delay --delete-after" => Deletes,
    "--delete-excluded" => Deletes | Hides,
    "-f --filter=, -F, -m --prune-empty-dirs, -x --one-file-system, -C --cvs-exclude" => Hides,
    "-b --backup" => BacksUp,
    "--backup-dir=" => BackupDirectory,
    "--suffix=" => Suffix,
    "-e --rsh=" => RemoteShell,
    "--log-file=" => Overwrites,
});

fn rsync(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;
    call.stdin();
    if parsed.operands.iter().any(|operand| host_of(operand).is_some()) {
        connect(call, &parsed);
    }
    let mut sources = parsed.operands.clone();
    let Some(target) = call.take_last(&mut sources) else { return Ok(()) };
    if parsed.has(DryRun) || sources.is_empty() {
        return Ok(());
    }
    let is_upload = host_of(&target).is_some();
    if parsed.has(NamesFrom) && (!is_upload || parsed.has(RemovesSources)) {
        return Err(Stop::value("rsync takes the names of its files from a list"));
    }
    if !is_upload {
        let target = if target.is_empty() { ".".into() } else { target.text };
        receive(call, &parsed, &sources, &target)?;
    }
    if parsed.has(RemovesSources) {
        if parsed.has(FollowsLinks) {
            call.report(Stop::value("rsync -L may remove files through symlinks"));
        }
        sources.iter().filter(|it| host_of(it).is_none()).for_each(|it| call.remove_tree(it));
    }
    Ok(())
}

fn host_of(operand: &Text) -> Option<Text> {
    let operand = operand
        .strip_prefix("rsync://")
        .map_or(operand.clone(), |rest| rest.split(b'/').next().unwrap_or_default().plus(":"));
    let end = operand.outline().iter().position(|byte| b":/".contains(byte))?;
    let host = operand.slice(0..end);
    (operand.outline()[end] == b':' && host.is_tame()).then(|| host.split(b'@').last())?
}

fn connect(call: &mut Call, parsed: &Parsed<Role>) {
    let shell = parsed.value(RemoteShell).map(Text::from).or_else(|| call.setting("RSYNC_RSH"));
    let is_plain = |word: &str| !word.starts_with('-') || ["-p", "-i", "-l", "-q"].contains(&word);
    let is_ssh = |shell: &str| {
        let mut words = shell.split_whitespace();
        words.next() == Some("ssh") && words.all(|it| is_plain(it) && !it.contains(['"', '\'']))
    };
    let is_proxied = call.setting("RSYNC_CONNECT_PROG").is_some();
    if is_proxied || shell.is_some_and(|shell| !shell.as_str().is_some_and(is_ssh)) {
        call.report(Stop::program("rsync connects through a command that is not plain ssh"));
    }
    let hosts: Vec<Text> = parsed.operands.iter().filter_map(|operand| host_of(operand)).collect();
    if let Err(stop) = ssh_config::connect(call, None, &hosts) {
        call.report(stop);
    }
}

fn receive(call: &mut Call, parsed: &Parsed<Role>, sources: &[Arg], target: &Text) -> Outcome {
    let there = call.kinds(target, Follow::Yes);
    let recurses = parsed.has(Recursive);
    if parsed.has(MakesPath) {
        call.create_dirs(&target.dirname());
    }
    let inside = target.child(".");
    for source in sources {
        let is_remote = host_of(source).is_some();
        let kinds = if is_remote { Kinds::OPAQUE } else { call.kinds(source, Follow::Yes) };
        let is_file = kinds != Kinds::DIR || call.kinds(source, Follow::No) != Kinds::DIR;
        // The other sources may be missing or skipped, which leaves this one alone.
        let may_rename = is_file && !target.ends_with("/") && there != Kinds::DIR;
        let mut places = Vec::new();
        if may_rename {
            places.push(target.clone());
        }
        // With `-R`, the directories above a source are sent along.
        let is_several = sources.len() > 1 || parsed.has(Relative);
        if !may_rename || there.may_be(Kinds::DIR) || kinds.may_be(Kinds::DIR) || is_several {
            call.create_dir(target);
            // An empty directory, sent alone, takes the place of a dangling link.
            let is_link = call.kinds(target, Follow::No).may_be(Kinds::LINK);
            if is_link && there.may_be(Kinds::MISSING) && kinds.may_be(Kinds::DIR) {
                call.put_dir(target);
            }
            places.push(place_inside(call, parsed, source, &inside)?);
        }
        for to in places {
            let sync = Sync::new(parsed, if to == *target { to.dirname() } else { inside.clone() });
            if is_remote {
                sync.download(call, &to, recurses);
                continue;
            }
            let from = if means_contents(source) { source.child(".") } else { source.text.clone() };
            sync.clear_way(call, &from, &to, 0)?;
            let follows = parsed.has(FollowsLinks);
            let how = Copying {
                recursive: recurses,
                keep_named_link: !follows,
                follow_inner_links: follows,
                replace: true,
                preserve: true,
            };
            call.copy(&from, &to, how);
            if parsed.has(InPlace) && !kinds.may_be(Kinds::DIR) {
                call.write(&to);
            }
        }
    }
    Ok(())
}

fn means_contents(source: &Text) -> bool {
    source.ends_with("/") || source.basename().is(".") || source.basename().is("..")
}

/// The path that a source gets in the directory `inside`.
fn place_inside(
    call: &mut Call,
    parsed: &Parsed<Role>,
    source: &Text,
    inside: &Text,
) -> Outcome<Text> {
    if host_of(source).is_some() {
        let name = source.basename();
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
        let is_named = name.known().is_some_and(|name| name.iter().all(is_plain))
            && !source.outline().iter().any(|byte| b" {".contains(byte))
            && !source.starts_with("rsync://");
        let is_one = is_named && !means_contents(source) && !parsed.has(Relative);
        return Ok(if is_one { inside.child(name) } else { inside.clone() });
    }
    if !parsed.has(Relative) {
        return Ok(if means_contents(source) {
            inside.clone()
        } else {
            inside.child(source.basename())
        });
    }
    let kept = memchr::memmem::find(source.outline(), b"/./").map_or(0, |at| at + 3);
    let mut path = inside.clone();
    for name in source.slice(kept..source.len()).split(b'/').filter(|name| !name.is_empty()) {
        if name.is("..") || parsed.has([BacksUp, BackupDirectory]) {
            return Err(Stop::value(format!("where rsync -R puts {source} is not known")));
        }
        call.put_dir(&path);
        path = path.child(name);
    }
    Ok(path)
}

/// What happens to the entries that are at the destination already.
struct Sync {
    deletes: bool,
    /// Even an entry that the source has may be deleted.
    hides: bool,
    follow: Follow,
    suffix: Option<Text>,
    backup_dir: Option<Text>,
}

impl Sync {
    fn new(parsed: &Parsed<Role>, root: Text) -> Self {
        let deletes = parsed.has(Deletes);
        let backup_dir = parsed.value(BackupDirectory).map(|it| match it.starts_with("/") {
            true => it.text.clone(),
            false => root.child(it),
        });
        let suffix = parsed.value(Suffix).map_or_else(|| "~".into(), Text::from);
        Self {
            deletes,
            hides: deletes && parsed.has(Hides),
            follow: if parsed.has(FollowsLinks) { Follow::Yes } else { Follow::No },
            suffix: (parsed.has(BacksUp) && backup_dir.is_none()).then_some(suffix),
            backup_dir,
        }
    }

    fn back_up(&self, call: &mut Call, path: &Text) {
        if let Some(suffix) = self.suffix.as_ref().filter(|_| !path.basename().is(".")) {
            call.write_anything(&path.plus(suffix), Scope::Tree);
        }
        if let Some(directory) = &self.backup_dir {
            call.create_dirs(directory);
            call.write_tree(directory);
        }
    }

    fn download(&self, call: &mut Call, to: &Text, recurses: bool) {
        self.back_up(call, to);
        if to.basename().is(".") {
            call.write_tree(to);
        } else {
            let is_tree = recurses || call.kinds(to, Follow::No).may_be(Kinds::DIR);
            call.write_anything(to, if is_tree { Scope::Tree } else { Scope::Entry });
        }
    }

    /// Deletes and backs up what is at `to` and below, for `from` to take its place.
    fn clear_way(&self, call: &mut Call, from: &Text, to: &Text, depth: usize) -> Outcome {
        let there = call.kinds(to, Follow::No);
        if there == Kinds::MISSING || !call.spend(2) {
            return Ok(());
        }
        let source = call.kinds(from, self.follow);
        let is_deleted = self.deletes && depth > 0 && (self.hides || source.may_be(Kinds::MISSING));
        let gives_way =
            there.may_be(Kinds::DIR) && source.may_be(Kinds::FILE | Kinds::LINK | Kinds::SPECIAL);
        if is_deleted || gives_way || there != Kinds::DIR && source != Kinds::MISSING {
            self.back_up(call, to);
        }
        if is_deleted || gives_way {
            call.remove_tree(to);
        } else if there.may_be(Kinds::DIR) && source.may_be(Kinds::DIR) {
            let Some(entries) = call.list(to).filter(|_| depth < MAX_TREE_DEPTH) else {
                self.download(call, to, true);
                return Ok(());
            };
            for entry in entries {
                self.clear_way(call, &from.child(&entry.name), &to.child(&entry.name), depth + 1)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn a_slash_means_the_contents() {
        check("rsync -a docs/ out/", "out out/api.md out/guide.md");
        check("rsync -a docs out", "out/docs/");
        check("rsync -a docs/ liblink", "src/lib src/lib/api.md src/lib/guide.md");
        check("rsync b.txt link.lnk", "link.lnk");
        check("rsync a.txt b.txt new", "new/");
        case("rsync -r out gone")
            .setup("ln -s nowhere gone")
            .check("gone gone/out/ nowhere nowhere/out/");
        check("rsync -R src/./lib/core.py out", "out out/lib out/lib/core.py");
        check("rsync -an --log-file=log docs/ out", "log");
    }

    #[test]
    fn deletions_and_backups() {
        let copied = "logs logs/api.md logs/guide.md logs/app.log logs/old.log";
        check("rsync -a --delete docs/ logs/", copied);
        check("rsync -ab --del --backup-dir=../old docs/ logs", &format!("{copied} old/"));
        check("rsync -b --suffix=.1 a.txt b.txt", "b.txt b.txt.1/");
        check("rsync --remove-source-files a.txt out", "a.txt out/a.txt");
    }

    #[test]
    fn only_this_machine_counts() {
        let remote = |command, expected| {
            let records = "~/.ssh ~/.ssh/known_hosts ~/.ssh/known_hosts.old";
            case(command).analysis_only().check(&format!("{records} {expected}"));
        };
        remote("rsync -az -e 'ssh -p 22' --delete src/ me@example.com:app", "");
        remote("rsync -a example.com:app/ out", "out/");
        remote("rsync example.com:app/x.log out", "out/x.log");
        remote("rsync -e ./tunnel a.txt example.com:", "?program");
        remote("rsync a.txt localhost:b", "?program");
    }

    #[test]
    fn the_settings_of_ssh_count() {
        let setup = "mkdir ~/.ssh; echo 'ProxyCommand touch x' > ~/.ssh/config";
        let upload = case("rsync a.txt example.com:").setup(setup).analysis_only();
        upload.check("~/.ssh/known_hosts ~/.ssh/known_hosts.old ?code");
    }
}
