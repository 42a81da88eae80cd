//! Subcommands that talk to another repository.

use Role::*;

use super::config::{Setting, edited};
use super::receiving::push_locally;
use super::triggers::Trigger::{Hooks, Index, Network, References, Signature};
use super::triggers::trigger_of;
use super::{Git, action};
use crate::programs::commands::network::ssh_config;
use crate::programs::{Options, Outcome, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::Kinds;

roles! {
    enum Role { SeveralRemotes, SkipsHooks, RunsHooks, Fetches }
}

static FETCH: Options<Role> = Options::anywhere(
    "-v --verbose, -q --quiet, --all, --set-upstream, -a --append, --atomic, -f --force,
     -t --tags, -n --no-tags, -j --jobs=, -p --prune, --no-prune, -P --prune-tags,
     --recurse-submodules[=], --no-recurse-submodules, --dry-run, --porcelain, -k --keep,
     --no-write-fetch-head, -u --update-head-ok, --progress, --no-progress, --depth=, --deepen=,
     --shallow-since=, --shallow-exclude=, --unshallow, --refetch, --update-shallow, --refmap=,
     --filter=, -4, -6, --no-auto-gc, --no-auto-maintenance, -h --heads, -b --branches, --refs,
     --get-url, --sort=, --exit-code, --symref",
)
.with(meanings! {
    "-m --multiple" => SeveralRemotes,
});

static PUSH: Options<Role> = Options::anywhere(
    "-v --verbose, -q --quiet, --all --branches, --mirror, -d --delete, --tags, -n --dry-run,
     --porcelain, -f --force, --force-with-lease[=], --force-if-includes, --thin, --no-thin,
     -u --set-upstream, --progress, --no-progress, --prune, --follow-tags, --no-follow-tags,
     --signed[=], --atomic, -o --push-option=, -4, -6",
)
.with(meanings! {
    "--no-verify" => SkipsHooks,
    "--verify" => RunsHooks,
});

static REMOTE: Options<Role> = Options::anywhere(
    "-v --verbose, --tags, --no-tags, -t --track=, -m --master=, --mirror[=], --push, --add,
     --delete, --all",
)
.with(meanings! {
    "-f --fetch" => Fetches,
});

#[derive(PartialEq, Eq)]
enum Transport {
    Network,
    /// To this host.
    Ssh(Text),
    Local,
    /// A helper program, or one that is not known.
    Other,
}

fn transport(url: &Text) -> Transport {
    let known = url.prefix();
    let end = known.iter().position(|byte| b":/".contains(byte));
    match known.split_at(end.unwrap_or(known.len())) {
        (b"http" | b"https" | b"git", [b':', b'/', b'/', ..]) => Transport::Network,
        (b"ssh", [b':', b'/', b'/', ..]) => {
            Transport::Ssh(url.split(b'/').nth(2).unwrap_or_else(Text::any))
        }
        (b"file", [b':', b'/', b'/', ..]) | (_, [b'/', ..]) => Transport::Local,
        (_, [b':', b':', ..] | [b':', b'/', b'/', ..]) => Transport::Other,
        (host, [b':', _, _, ..]) => Transport::Ssh(host.into()),
        _ if url.known().is_none() => Transport::Other,
        (_, []) => Transport::Local,
        (host, _) => Transport::Ssh(host.into()),
    }
}

/// Checks the way to `remote`, which is a name or an address; without one, to every remote.
pub(super) fn connect(git: &mut Git, remote: Option<&Arg>, pushes: bool) -> Outcome {
    let repository = git.repository()?;
    let config = &repository.config;
    let is_address = |it: &&Setting| it.section() == "remote" && it.name().ends_with("url");
    let all: Vec<&Setting> = config.in_force().filter(is_address).collect();
    // A fetch may also get a group of remotes.
    let is_spelled_out = |name: &Arg| name.prefix().contains(&b':');
    let name = remote
        .filter(|name| !name.loose && (pushes || is_spelled_out(name)))
        .and_then(|name| name.as_str());
    let is_named = |it: &Setting, name: &str| it.key == format!("remote.{name}.{}", it.name());
    let chosen = all.iter().filter(|it| name.is_none_or(|name| is_named(it, name)));
    let mut urls: Vec<Text> = chosen.map(|setting| setting.value.clone()).collect();
    let mut words: Vec<&Text> = remote.iter().map(|arg| &arg.text).collect();
    let is_default = |it: &&Setting| matches!(it.name(), "remote" | "pushremote" | "pushdefault");
    words.extend(
        config.in_force().filter(is_default).filter(|_| name.is_none()).map(|it| &it.value),
    );
    let is_remote =
        |word: &Text| all.iter().any(|it| word.as_str().is_some_and(|w| is_named(it, w)));
    urls.extend(words.into_iter().filter(|word| !is_remote(word) && !word.is(".")).cloned());
    for rule in config.settings.iter().filter(|setting| setting.section() == "url") {
        let base = rule.key.strip_prefix("url.").and_then(|rest| rest.rsplit_once('.'));
        let rests: Vec<Text> =
            urls.iter().filter_map(|it| it.strip_prefix(rule.value.prefix())).collect();
        urls.extend(rests.iter().take(8).filter_map(|rest| Some(Text::from(base?.0).plus(rest))));
    }
    let has_submodules = match &repository.root {
        Some(root) => super::repository::kinds_in(git.call, root, ".gitmodules").has(Kinds::FILE),
        None => false,
    };
    for helper in config.in_force().filter(|it| it.section() == "credential") {
        let is_used = |host: &str| {
            let host = host.to_lowercase();
            let may_name =
                |url: &Text| url.as_str().is_none_or(|it| it.to_lowercase().contains(&host));
            has_submodules || urls.iter().any(may_name)
        };
        if trigger_of(helper).is_some() && helper.host().is_some_and(is_used) {
            return Err(Stop::code(format!(
                "git {} may run the program in {}",
                git.name, helper.key
            )));
        }
    }

    let mut hosts = Vec::new();
    for url in urls {
        match transport(&url) {
            Transport::Other if url.known().is_none() => return Err(git.unknown_value("a remote")),
            Transport::Other => {
                return Err(Stop::code(format!("git {} runs a helper to reach {url}", git.name)));
            }
            Transport::Local if pushes => push_locally(git, &url)?,
            Transport::Ssh(host) => hosts.push(host),
            _ => {}
        }
    }
    // Submodules have addresses of their own.
    if !hosts.is_empty() || has_submodules {
        ssh_config::connect(git.call, None, &hosts)?;
    }

    git.check(&[Network, References])
}

pub(super) fn fetch(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = FETCH.parse_args(git.call, args)?;
    git.changes_references()?;
    git.gets_commits()?;
    for remote in parsed.operands.iter().skip(1).filter(|_| parsed.has(SeveralRemotes)) {
        connect(git, Some(remote), false)?;
    }
    connect(git, parsed.operands.first(), false)?;
    if git.name == "fetch" { git.check(&[Index]) } else { Ok(()) }
}

pub(super) fn push(git: &mut Git, args: &[Arg]) -> Outcome {
    let mut parsed = PUSH.parse_args(git.call, args)?;
    let remote = git.call.take_first(&mut parsed.operands);
    git.changes_references()?;
    if remote.as_ref().is_some_and(|remote| remote.is(".")) {
        return Err(Stop::code("git push . runs this repository's receiving hooks"));
    }

    // The hook may change where the push goes, or what meets it there.
    let verifies = parsed.latest([SkipsHooks, RunsHooks]) != Some(SkipsHooks);
    let hooked = git.run_hooks(&[Hooks(if verifies { "pre-push" } else { "" })]);
    connect(git, remote.as_ref(), true)?;
    git.check(&[Signature]).and(hooked)
}

pub(super) fn remote(git: &mut Git, args: &[Arg]) -> Outcome {
    let flags = args.iter().take_while(|arg| arg.is("-v") || arg.is("--verbose")).count();
    match action(git, args.get(flags..).unwrap_or_default())? {
        ("", []) | ("get-url", _) => git.check(&[]),
        ("show" | "prune" | "update" | "set-head", rest) => {
            git.changes_references()?;
            let mut remotes = rest.iter().filter(|arg| !arg.starts_with("-"));
            remotes.try_for_each(|remote| connect(git, Some(remote), false))?;
            connect(git, None, false)
        }
        ("remove" | "rm" | "set-branches", _) => {
            git.configure(edited(None))?;
            git.check(&[References])
        }
        ("rename", _) => {
            git.configure(Text::any())?;
            git.check(&[References])
        }
        ("add" | "set-url", rest) => {
            let parsed = REMOTE.parse_args(git.call, rest)?;
            let [name, url, ..] = &parsed.operands[..] else { return Ok(()) };
            let key = name.as_str().filter(|_| !name.loose && !url.loose);
            let setting = key.map(|name| Setting::new(&format!("remote.{name}.url"), url.into()));
            git.configure(setting.map_or_else(Text::any, |setting| edited(Some(&setting))))?;
            if parsed.has(Fetches) { connect(git, Some(url), false) } else { Ok(()) }
        }
        (other, _) => Err(git.unknown_action(other)),
    }
}

/// Its input names the host, so the helper of any may run.
pub(super) fn credential(git: &mut Git, _: &[Arg]) -> Outcome {
    let repository = git.repository()?;
    let mut helpers = repository.config.in_force().filter(|entry| entry.section() == "credential");
    if let Some(helper) = helpers.find(|helper| trigger_of(helper).is_some()) {
        return Err(Stop::code(format!("git credential may run the program in {}", helper.key)));
    }
    git.check(&[Network])
}
