//! Subcommands that report. They have hundreds of options, of which only those named here write a
//! file or run a program.

use super::repository::inside;
use super::triggers::Trigger::{Diff, Index, Merge, Signature};
use super::{Git, before_dashes, has, may_have, may_start_with, output};
use crate::programs::Outcome;
use crate::value::{Arg, Text};

/// Those that take the options of `git log` and `git diff`.
pub(super) fn revisions(git: &mut Git, args: &[Arg]) -> Outcome {
    output_option(git, args)?;
    let mut triggers = vec![Signature];
    let is_log = matches!(git.name.as_str(), "log" | "shortlog" | "rev-list" | "reflog");
    let shows_patches = "-p -u -U -c -m -L -S -G --patch --patch-with-stat --patch-with-raw \
        --unified --cc --dd --diff-merges --remerge-diff --word-diff --word-diff-regex \
        --color-words --binary --function-context -W --ext-diff --textconv --check";
    if !is_log || may_have(args, shows_patches) {
        let is_plain = has(args, "--no-ext-diff") && has(args, "--no-textconv");
        triggers.extend((!is_plain || may_have(args, "--ext-diff --textconv")).then_some(Diff));
    }
    if !is_log && git.name != "show" {
        triggers.push(Index);
    }
    if may_have(args, "--remerge-diff --diff-merges") {
        triggers.push(Merge);
    }
    if is_log && !may_have(args, "--show-signature") && triggers == [Signature] {
        // Only a configured format would ask for signatures, and that needs the repository.
        triggers.retain(|_| git.repository().is_ok());
    }
    git.check(&triggers)?;
    output::print(git, args);
    Ok(())
}

/// `--output`, which cannot be shortened.
pub(super) fn output_option(git: &mut Git, args: &[Arg]) -> Outcome {
    let options = before_dashes(args).len();
    for (at, arg) in args.iter().enumerate() {
        let files: Vec<Text> = if arg.is("--output") {
            let rest = args.iter().skip(at + 1);
            let count = rest.clone().take_while(|arg| arg.loose).count() + 1;
            rest.take(count).map(Text::from).collect()
        } else if let Some(file) = arg.strip_prefix("--output=") {
            vec![file]
        } else {
            if at < options
                && !is_value(args, at)
                && arg.known().is_none()
                && may_start_with(arg, "--output")
            {
                git.call.report(git.unknown_value("an argument"));
            }
            continue;
        };
        for file in files {
            git.call.write(&file);
            // Not every subcommand remembers where it was started.
            if git.name != "diff"
                && let Some(root) = &git.repository()?.root
            {
                inside(git.call, root, |call| call.write(&file));
            }
        }
    }
    Ok(())
}

/// Whether the argument at `at` is surely the value of the option before it.
fn is_value(args: &[Arg], at: usize) -> bool {
    const WITH_VALUE: &str =
        "--grep --author --committer --since --until --after --before -S -G -L -n";
    let takes_value = |arg: &Arg| has(std::slice::from_ref(arg), WITH_VALUE);
    match args.get(..=at) {
        Some([before @ .., option, value]) => {
            takes_value(option) && !value.loose && !before.last().is_some_and(takes_value)
        }
        _ => false,
    }
}

/// Those that look at the index.
pub(super) fn status(git: &mut Git, args: &[Arg]) -> Outcome {
    let shows_diff = git.name == "status" && may_have(args, "-v --verbose");
    git.check(if shows_diff { &[Index, Diff] } else { &[Index] })?;
    output::print(git, args);
    Ok(())
}

pub(super) fn plain(git: &mut Git, args: &[Arg]) -> Outcome {
    let signs = matches!(git.name.as_str(), "verify-commit" | "verify-tag" | "commit-tree");
    git.check(if signs { &[Signature] } else { &[] })?;
    output::print(git, args);
    Ok(())
}

pub(super) fn objects(git: &mut Git, args: &[Arg]) -> Outcome {
    match git.name.as_str() {
        "cat-file" if !may_have(args, "--textconv --filters") => git.check(&[])?,
        "cat-file" => git.check(&[Index, Diff])?,
        "merge-tree" => git.check(&[Index, Merge])?,
        _ => git.check(&[Index])?,
    }
    output::print(git, args);
    Ok(())
}

pub(super) fn grep(git: &mut Git, args: &[Arg]) -> Outcome {
    // A pattern after `-e` is no option, whatever it looks like.
    let mut options = Vec::new();
    let mut rest = args.iter();
    while let Some(arg) = rest.next() {
        options.push(arg.clone());
        if arg.is("-e") && !arg.loose {
            options.extend(rest.next().filter(|it| it.loose).cloned());
        }
    }
    git.refuse(&options, "-O --open-files-in-pager");
    git.check(if may_have(&options, "--textconv") { &[Index, Diff] } else { &[Index] })?;
    output::print(git, args);
    Ok(())
}

pub(super) fn help(git: &mut Git, args: &[Arg]) -> Outcome {
    git.refuse(args, "-w --web -i --info");
    git.check(&[])
}
