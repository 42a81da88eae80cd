//! GitHub's `gh`. Most of it only talks to the API.

use Role::*;

use crate::programs::framework::common::surroundings::upwards;
use crate::programs::{Call, Options, Outcome, Program, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(in crate::programs) const PROGRAMS: &[Program] = &[Program {
    names: &["gh"],
    about: "Subcommands that only use the API, and what `pr` has git do. Downloads and extensions are unknown.",
    options: None,
    run,
}];

/// Commands that change no local file, whatever follows them.
const REMOTE_COMMANDS: &str = "api search status browse label secret variable cache org project \
    ruleset gpg-key ssh-key completion version --version help --help -h";

/// The same for the actions of the other commands.
const REMOTE_ACTIONS: &[(&str, &str)] = &[
    (
        "pr",
        "view list ls diff checks status comment review edit ready reopen lock unlock \
         update-branch create new",
    ),
    (
        "issue",
        "view list ls status create new comment edit close reopen delete lock unlock pin unpin \
         transfer",
    ),
    ("run", "view list ls watch rerun cancel delete"),
    ("workflow", "view list ls run enable disable"),
    ("release", "view list ls create new edit upload delete delete-asset"),
    ("repo", "view list ls edit archive unarchive delete deploy-key gitignore license"),
    ("gist", "view list ls create new delete rename"),
    ("discussion", "view list comment"),
    ("auth", "status token"),
    ("config", "get list ls"),
    ("alias", "list ls"),
    ("extension", "list ls search"),
];

/// Variables that name a program for gh to run.
const PROGRAM_VARIABLES: &[&str] = &["GH_PAGER", "PAGER", "GH_BROWSER", "BROWSER", "GH_PATH"];

roles! {
    enum Role { Deletes, Repository }
}

const CHECKOUT: Options = Options::anywhere("-b --branch=, --detach, -f --force, -R --repo=");

/// Those of `pr merge`, `pr close` and `release delete`.
const ENDING: Options<Role> = Options::anywhere(
    "--admin, -A --author-email=, --auto, -b --body=, -F --body-file=, -c --comment=,
     --disable-auto, --match-head-commit=, -m --merge, -r --rebase, -s --squash, -t --subject=,
     -y --yes",
)
.with(meanings! {
    "-d --delete-branch, --cleanup-tag" => Deletes,
    "-R --repo=" => Repository,
});

fn is_among(word: &Arg, words: &str) -> bool {
    !word.loose && words.split(' ').any(|known| word.is(known))
}

fn run(call: &mut Call) -> Outcome {
    call.may_read_stdin();
    for name in call.assigned_env().iter().filter(|it| PROGRAM_VARIABLES.contains(&it.as_str())) {
        if call.setting(name).is_some_and(|program| !program.is_empty() && !program.is("cat")) {
            return Err(Stop::code(format!("gh may run the program in {name}")));
        }
    }
    let Some((command, rest)) = without_repository(call.args).split_first() else { return Ok(()) };
    if is_among(command, REMOTE_COMMANDS) {
        return Ok(());
    }
    let Some((name, actions)) = REMOTE_ACTIONS.iter().find(|entry| is_among(command, entry.0))
    else {
        return Err(Stop::program(format!("gh {command} may be an alias or an extension")));
    };
    let Some((action, rest)) = without_repository(rest).split_first() else { return Ok(()) };
    if is_among(action, "--help -h") || matches!(rest, [only] if is_among(only, "--help")) {
        return Ok(());
    }
    if *name == "pr" && is_among(action, "checkout co") {
        return check_out(call, rest);
    }
    if *name == "pr" && is_among(action, "merge close") {
        return end_pull_request(call, rest);
    }
    if !is_among(action, actions) {
        list_download(call, action, rest);
        return Err(Stop::program(format!("gh {name} {action} may change local files")));
    }
    if rest.iter().any(|arg| arg.is("--editor")) {
        return Err(Stop::code(format!("gh {name} {action} opens an editor")));
    }
    match (*name, action.as_str()) {
        // It warns of changes that are not committed.
        ("pr", Some("create" | "new")) => git(call, &["-P", "status"]),
        ("release", Some("delete")) if ENDING.parse_args(call, rest)?.has(Deletes) => {
            git(call, &["tag", "-d", "tag"]);
        }
        _ => {}
    }
    Ok(())
}

fn without_repository(args: &[Arg]) -> &[Arg] {
    match args {
        [option, value, rest @ ..] if is_among(option, "-R --repo") && !value.loose => rest,
        [option, rest @ ..] if option.starts_with("--repo=") => rest,
        _ => args,
    }
}

fn check_out(call: &mut Call, args: &[Arg]) -> Outcome {
    CHECKOUT.parse_args(call, args)?;

    // Without a remote for the repository it makes an address up, which may be one for ssh.
    git(call, &["fetch", "git@github.com:owner/name"]);
    switch_and_pull(call);
    Ok(())
}

fn end_pull_request(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = ENDING.parse_args(call, args)?;
    if !parsed.has(Deletes) || parsed.has(Repository) {
        return Ok(());
    }

    // It removes a linked work tree that has the branch.
    let stores = upwards(call, ".git")?;
    let has_more_trees = stores.iter().any(|store| {
        call.kinds(store, Follow::Yes) != Kinds::DIR
            || call.kinds(&store.child("worktrees"), Follow::Yes) != Kinds::MISSING
    });
    if has_more_trees || call.setting("GIT_DIR").is_some() {
        call.report(Stop::value("gh may remove the work tree that has the branch"));
    }

    switch_and_pull(call);
    Ok(())
}

fn switch_and_pull(call: &mut Call) {
    git(call, &["checkout", "-"]);
    git(call, &["pull", "--ff-only"]);
}

fn git(call: &mut Call, words: &[&str]) {
    let argv = ["git"].iter().chain(words).map(|word| call.arg(*word)).collect();
    call.spawn(Spawn::program(argv));
}

/// Lists where a download or a clone is told to go.
fn list_download(call: &mut Call, action: &Arg, args: &[Arg]) {
    let mut targets: Vec<Text> = Vec::new();
    if action.is("download") {
        let named = args.windows(2).filter(|pair| is_among(&pair[0], "-D --dir -O --output"));
        targets.extend(named.map(|pair| Text::from(&pair[1])).filter(|path| !path.is("-")));
    } else if action.is("clone") {
        match args {
            [_, directory, ..] if !directory.may_start_with_dash() => {
                targets.push(directory.into())
            }
            [source, ..] if !source.may_start_with_dash() => {
                targets.push(source.strip_suffix(".git").unwrap_or(source.into()).basename());
            }
            _ => {}
        }
    }
    targets.iter().for_each(|target| call.write_tree(target));
}

#[cfg(test)]
mod tests {
    use crate::testing::case;

    #[test]
    fn only_what_stays_remote_is_complete() {
        let cases = [
            ("gh api repos/a/b/pulls --jq '.[]' > pulls.json", "pulls.json"),
            ("gh -R a/b pr view \"$(cat)\" --json title", ""),
            ("gh pr create --title x --body \"$(date)\"", ""),
            ("gh pr merge 1 --squash --body \"$(date)\"", ""),
            ("gh pr merge 1 -sd # in git", "./<worktree>"),
            ("gh pr close 1 -d -R a/b # in git", ""),
            ("git worktree add ../w; gh pr merge 1 -d", "./<worktree> ~/w/ ?value"),
            (
                "gh pr co 1 # in git",
                "./<worktree> ~/.ssh ~/.ssh/known_hosts ~/.ssh/known_hosts.old",
            ),
            ("gh run download 1 -D out", "out/ ?program"),
            ("gh repo clone a/b", "b/ ?program"),
            ("gh auth login", "?program"),
            ("gh copilot suggest", "?program"),
            ("GH_PAGER='tee x' gh pr list", "?code"),
        ];
        for (command, expected) in cases {
            case(command).analysis_only().check(expected);
        }
    }
}
