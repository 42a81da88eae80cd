//! What git prints, where a command can use that: names of files, hashes, branches and the top.

use super::config::Setting;
use super::pathspec::is_within;
use super::repository::{locate, sure_content};
use super::{Git, before_dashes, has};
use crate::value::{Arg, Hole, Item, Text};

pub(super) fn print(git: &mut Git, args: &[Arg]) {
    if git.call.wants_output()
        && let Some(text) = output(git, args)
    {
        git.call.print(text);
    }
}

/// Whether every option is one of `names`. One that ends in `=` takes any value.
fn only(args: &[Arg], names: &str) -> bool {
    let is_count = |arg: &Arg| arg.is_number() && names.contains("-NUM");
    let is_listed = |arg: &Arg| {
        names.split(' ').any(|name| arg.is(name) || name.ends_with('=') && arg.starts_with(name))
    };
    let mut options = before_dashes(args).iter().filter(|arg| super::may_start_with(arg, "-"));
    options.all(|arg| !arg.loose && (is_listed(arg) || is_count(arg)))
}

/// Any number of lines like this one: git prints none when it fails.
fn lines(line: impl Into<Text>) -> Text {
    Text::from_records([Item::loose(line)], b'\n')
}

/// Unlike a list, one word can be part of another, as in `$base..HEAD`.
fn word_or_nothing(git: &mut Git) -> Text {
    if git.call.either() { Text::default() } else { Text::from(Hole::Name).plus("\n") }
}

fn output(git: &mut Git, args: &[Arg]) -> Option<Text> {
    const WALKING: &str = "-NUM -n --max-count= --reverse --first-parent --no-merges --merges \
        --all --max-parents= --since= --until= --grep= --author= --count --format=%H --format=%h \
        --pretty=%H --pretty=%h";
    let words: Vec<&str> = args.iter().map(|arg| arg.as_str().unwrap_or("?")).collect();
    match (git.name.clone().as_str(), &words[..]) {
        ("rev-parse", ["--show-toplevel"]) => {
            let root = git.repository().ok()?.root.as_ref().map(|root| root.to_text().plus("\n"));
            Some(root.unwrap_or_default())
        }
        ("rev-parse", ["--git-dir" | "--absolute-git-dir"]) => {
            let repository = git.repository().ok()?;
            let own = &repository.store.as_ref()?.own;
            let is_at_top = locate(git.call, &".".into()).ok()?.child(b".git") == *own;
            let path = match &git.git_dir {
                _ if words[0] != "--git-dir" => own.to_text(),
                Some(given) => given.clone(),
                None if is_at_top => ".git".into(),
                None => repository.root.as_ref().map(|_| own.to_text())?,
            };
            Some(path.plus("\n"))
        }
        ("describe", _) if only(args, "--tags --always --dirty --long --abbrev= --exact-match") => {
            let has_plain_tags =
                git.repository().ok()?.store.as_ref()?.has_only_plain_tags(git.call);
            let names_commit = args.iter().all(|arg| arg.starts_with("-") || arg.is("HEAD"));
            (has_plain_tags && names_commit && args.iter().filter(|arg| arg.is("HEAD")).count() < 2)
                .then(|| word_or_nothing(git))
        }
        ("rev-parse", ["--abbrev-ref", "HEAD"])
        | ("branch", ["--show-current"])
        | ("symbolic-ref", ["--short", "HEAD"]) => branch(git),
        ("rev-parse", ["HEAD"] | ["--short", "HEAD"]) => Some(word_or_nothing(git)),
        ("rev-parse", _) if only(args, "--short --short= --verify -q --quiet") => {
            let is_verified = args.iter().any(|it| it.is("--verify") || it.starts_with("--short"));
            // A word that names no commit is printed as it is.
            let echoed = args.iter().filter(|arg| !is_verified && !arg.starts_with("-"));
            let ranges = args.iter().any(|arg| arg.outline().windows(2).any(|pair| pair == b".."));
            let items = echoed.map(|arg| Item::loose(&arg.text)).chain([Item::loose(Hole::Name)]);
            (!ranges && !words.contains(&"--")).then(|| Text::from_records(items, b'\n'))
        }
        ("merge-base", _) if only(args, "--fork-point --octopus") => Some(word_or_nothing(git)),
        ("merge-base" | "write-tree" | "hash-object" | "commit-tree", _) => Some(lines(Hole::Name)),
        ("rev-list", _) if only(args, WALKING) => Some(lines(Hole::Name)),
        ("log", _)
            if only(args, WALKING)
                && has(args, "--format=%H --format=%h --pretty=%H --pretty=%h")
                && !git.repository().ok()?.config.may_be_on("log.showsignature") =>
        {
            Some(lines(Hole::Name))
        }
        ("ls-files", _)
            if only(args, "-z -c --cached -m --modified -d --deleted --exclude-standard") =>
        {
            let operands: Vec<Arg> =
                args.iter().filter(|it| !it.starts_with("-")).cloned().collect();
            let is_plain = operands.len() + usize::from(words.contains(&"--"))
                >= args.len() - before_dashes(args).len();
            names(git, if is_plain { &operands } else { &[] }, args, true)
        }
        ("grep", _) if has(args, "-l --files-with-matches --name-only") => {
            let flags = "-l --files-with-matches --name-only -z -i -w -E -F -P -I -e --cached";
            // A second word may be a commit, whose name would lead each line.
            let words = before_dashes(args).iter().filter(|arg| !arg.starts_with("-") || arg.loose);
            let is_plain = only(args, flags)
                && matches!(words.collect::<Vec<_>>()[..], [pattern] if !pattern.loose)
                && !args.windows(2).any(|pair| pair[0].is("-e") && pair[1].starts_with("-"))
                && !git.repository().ok()?.config.may_be_on("grep.fullname");
            is_plain.then(|| names(git, after_dashes(args), args, true))?
        }
        ("diff" | "diff-index", _)
            if has(args, "--name-only") && has(args, "--cached --staged") =>
        {
            staged_names(git, args)
        }
        // Against a commit, it would also name files that the index no longer has.
        ("diff", _) if has(args, "--name-only") && only(args, "--name-only -z --diff-filter=") => {
            let is_plain = before_dashes(args).iter().all(|arg| arg.starts_with("-"))
                && !git.repository().ok()?.config.may_be_on("diff.relative");
            is_plain.then(|| names(git, after_dashes(args), args, false))?
        }
        _ => None,
    }
}

fn after_dashes(args: &[Arg]) -> &[Arg] {
    args.get(before_dashes(args).len() + 1..).unwrap_or_default()
}

fn branch(git: &mut Git) -> Option<Text> {
    let repository = git.repository().ok()?;
    let head = sure_content(git.call, &repository.store.as_ref()?.own, "HEAD")?;
    // With references in a table, the file holds a name that no branch can have.
    head.strip_prefix("ref: refs/heads/").filter(|name| !name.starts_with("."))
}

/// A superset of the tracked files that are printed.
fn names(git: &mut Git, operands: &[Arg], args: &[Arg], is_relative: bool) -> Option<Text> {
    let paths = git.tracked()?.into_iter().map(|file| file.path).collect();
    selected(git, paths, operands, args, is_relative)
}

fn staged_names(git: &mut Git, args: &[Arg]) -> Option<Text> {
    let words = before_dashes(args).iter().filter(|arg| !arg.starts_with("-"));
    // A pattern cannot name a commit.
    let (commits, patterns): (Vec<Arg>, Vec<Arg>) =
        words.cloned().partition(|word| !word.starts_with("*"));
    let is_plain =
        only(args, "--name-only --cached --staged -z --diff-filter= --no-renames --no-ext-diff")
            && matches!(&commits[..], [] | [_])
            && commits.iter().all(|commit| commit.is("HEAD"))
            && !git.repository().ok()?.config.may_be_on("diff.relative");
    let staged = is_plain.then(|| git.staged())??;

    let filters: Vec<Text> =
        args.iter().filter_map(|arg| arg.strip_prefix("--diff-filter=")).collect();
    let hides_deleted = match &filters[..] {
        [filter] => filter.as_str().is_some_and(|letters| {
            letters == "d"
                || !letters.is_empty() && letters.chars().all(|letter| "ACMRTUXB".contains(letter))
        }),
        _ => false,
    };
    let mut paths = Vec::from_iter(staged.changed);
    if !hides_deleted {
        paths.extend(staged.deleted?);
    }
    selected(git, paths, &[patterns.as_slice(), after_dashes(args)].concat(), args, false)
}

/// Any of the paths that the operands may select, as git prints them.
fn selected(
    git: &mut Git,
    paths: Vec<Vec<u8>>,
    operands: &[Arg],
    args: &[Arg],
    is_relative: bool,
) -> Option<Text> {
    let repository = git.repository().ok()?;
    let is_forced = |setting: &Setting| setting.section() == "color" && setting.value.is("always");
    if repository.config.in_force().any(is_forced)
        || repository.config.may_be_on("submodule.recurse")
    {
        return None;
    }

    let mut operands = operands.to_vec();
    if operands.iter().all(|arg| arg.loose) {
        operands.push(git.call.arg(if is_relative { "." } else { ":/" }));
    }
    let specs = git.pathspecs(&operands).ok()?;
    let prefix = if is_relative { git.prefix().ok()? } else { Vec::new() };
    let end = if has(args, "-z") { 0 } else { b'\n' };
    if !git.call.spend(specs.len().saturating_mul(paths.len()) / 64) {
        return None;
    }

    let mut items = Vec::new();
    for path in paths.iter().filter(|path| specs.iter().any(|spec| spec.matches(path))) {
        let is_quoted = |byte: &u8| !(b' '..=b'~').contains(byte) || b"\"\\".contains(byte);
        if !is_within(path, &prefix) || end != 0 && path.iter().any(is_quoted) {
            return None;
        }
        items.push(Item::loose(path.get(prefix.len() + usize::from(!prefix.is_empty())..)?));
    }
    Some(Text::from_records(items, end))
}
