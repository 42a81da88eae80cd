//! clang-format, shfmt, shellcheck, taplo and `terraform fmt`.

use super::survey::{Search, paths, paths_or_here};
use super::{rewrite, unknown_subcommand};
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Stop};

const CLANG_FORMAT: Options = Options::anywhere(
    "-i, -n --dry-run -dry-run, --Werror -Werror, --style -style=, --fallback-style -fallback-style=,
     --assume-filename -assume-filename=, --lines -lines=, --offset -offset=, --length -length=,
     --sort-includes -sort-includes, --dump-config -dump-config, --ferror-limit -ferror-limit=,
     --output-replacements-xml -output-replacements-xml, --verbose -verbose, --version -version,
     -h --help -help",
);

const SHFMT: Options = Options::leading(
    "-w --write, -l --list, -d --diff, -s --simplify, -mn --minify, -ln --language-dialect=,
     -p --posix, --filename -filename=, -i --indent=, -bn --binary-next-line, -ci --case-indent,
     -sr --space-redirects, -kp --keep-padding, -fn --func-next-line, -f --find, --apply-ignore,
     --to-json, --from-json, --version -version, -h --help",
);

const TAPLO: Options = Options::anywhere(
    "--check, --diff, -f --force, -o --option=, -c --config=, --no-auto-config, --colors=,
     --stdin-filepath=, --verbose, -h --help",
);

const TERRAFORM_FMT: Options =
    Options::leading("-check, -diff, -recursive, -no-color, -list[=], -write[=]");

pub(super) fn clang_format(call: &mut Call) -> Outcome {
    let parsed = CLANG_FORMAT.parse(call)?;
    call.may_read_stdin();
    if parsed.operands.iter().any(|arg| arg.starts_with("@")) {
        return Err(Stop::value("clang-format reads more arguments from a file"));
    }
    let only_checks = parsed.given("-n").next_back().is_some_and(|given| given.value.is_none());
    if parsed.has("-i") && !only_checks {
        rewrite(call, &paths(&parsed.operands));
    }
    Ok(())
}

pub(super) fn shfmt(call: &mut Call) -> Outcome {
    let parsed = SHFMT.parse(call)?;
    call.may_read_stdin();
    if parsed.has("-w") {
        let endings = ".sh .bash .mksh .bats .zsh";
        let search =
            Search { skipped: ".git", interpreter: Some("sh"), ..Search::for_files(endings) };
        let survey = search.run(call, &paths(&parsed.operands));
        rewrite(call, &survey.files);
    }
    Ok(())
}

pub(super) fn shellcheck(call: &mut Call) -> Outcome {
    call.may_read_stdin();
    Ok(())
}

pub(super) fn taplo(call: &mut Call) -> Outcome {
    let Some((subcommand, args)) = call.args.split_first() else { return Ok(()) };
    match subcommand.as_str() {
        Some("fmt" | "format") => {}
        Some("--version" | "-V" | "--help" | "-h") => return Ok(()),
        _ => return Err(unknown_subcommand(call)),
    }
    let parsed = TAPLO.parse_args(call, args)?;
    call.may_read_stdin();
    if parsed.has("--check -h") {
        return Ok(());
    }
    let has_glob =
        parsed.operands.iter().any(|arg| arg.outline().iter().any(|byte| b"*?[".contains(byte)));
    let search = Search {
        configs: "taplo.toml .taplo.toml",
        follows_directory_links: true,
        ..Search::for_files(".toml")
    };
    let survey = search.run(call, &paths_or_here(&parsed.operands));
    let has_config =
        parsed.has("-c") || call.setting("TAPLO_CONFIG").is_some() || !survey.configs.is_empty();
    if has_glob || has_config && parsed.operands.iter().all(|arg| arg.loose) {
        call.report(Stop::value("taplo's files come from a glob or from its config"));
    }
    rewrite(call, &survey.files);
    Ok(())
}

pub(super) fn terraform(call: &mut Call) -> Outcome {
    let args = call.args.split_first().filter(|(first, _)| first.is("fmt"));
    let (_, args) = args.ok_or_else(|| unknown_subcommand(call))?;
    let parsed = TERRAFORM_FMT.parse_args(call, args)?;
    call.may_read_stdin();
    refuse_settings(call, &["TF_CLI_ARGS", "TF_CLI_ARGS_fmt", "TF_LOG_PATH"]);
    let last = |name| parsed.given(name).next_back();
    let only_checks = last("-check").is_some_and(|given| given.value.is_none())
        || last("-write")
            .is_some_and(|given| given.value.as_ref().is_some_and(|value| value.is("false")));
    if !only_checks {
        let search = Search {
            recursive: parsed.has("-recursive"),
            skipped: ".git .terraform",
            ..Search::for_files(".tf .tfvars .tofu .hcl")
        };
        let survey = search.run(call, &paths_or_here(&parsed.operands));
        rewrite(call, &survey.files);
    }
    Ok(())
}
